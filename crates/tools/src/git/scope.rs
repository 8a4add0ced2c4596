//! What `path` points at: a file, perhaps with lines or a symbol, or a folder, perhaps with a glob.

use git::{Glob, Lines, Skipped};
use protocol::Omissions;
use protocol::tools::{GitArguments, GitOp};
use vfs::{Location, RelPath};
use workspace::text::LineRange;
use workspace::{Error, Kind, Part, Request, Result, Target, newer_end, range_ends, select_symbol};

use crate::omissions;

#[derive(Default)]
pub(super) struct GitScope {
    pub path: Option<RelPath>,
    pub part: Option<Part>,
    /// The glob as the caller wrote it, and as it narrows `path`.
    glob: Option<(String, Glob)>,
}

impl GitScope {
    /// A revision in `path@REV` moves to `arguments.rev`.
    pub fn parse(request: &Request, arguments: &mut GitArguments) -> Result<Self> {
        let bad = |message: String| Err(Error::bad_params(message));
        let file_at_rev = arguments
            .rev
            .as_deref()
            .filter(|_| arguments.op == GitOp::Show)
            .and_then(|rev| rev.split_once(':'));
        if let Some((rev, path)) =
            file_at_rev.filter(|(rev, _)| !rev.is_empty() && !rev.contains('{'))
        {
            return bad(format!(
                "show gives a commit. For the file, read {path}@{rev}"
            ));
        }
        // A command line's lone word comes as `rev`.
        if arguments.path.is_none() {
            arguments.path = arguments
                .rev
                .take_if(|rev| {
                    rev.contains('*') && !rev.contains("^{") && !rev.starts_with(':')
                        || rev.starts_with('#')
                            && !rev.contains(['~', '^'])
                            && !rev.contains("..")
                            && !git::is_ref(request.root(), rev)
                })
                .map(Into::into);
        }
        let Some(text) = arguments.path.as_deref() else {
            return Ok(Self::default());
        };
        let (location, rev, part) = match request.target(text)? {
            Target::Path {
                location,
                rev,
                part,
            } => (location, rev, part),
            Target::Definitions(name) => (
                file_defining(request, arguments, &name)?,
                None,
                Some(Part::Symbol(name)),
            ),
            Target::DefinitionsAt { name, rev } => (
                request.file_defining_at(&name, &rev)?,
                Some(rev),
                Some(Part::Symbol(name)),
            ),
            Target::Glob(_) | Target::GlobAt { .. } if arguments.op == GitOp::Blame => {
                return bad(format!(
                    "blame takes one file; read {text} lists those that match"
                ));
            }
            Target::GlobAt { glob, rev } => {
                set_revision(arguments, Some(rev))?;
                return Self::matching(request, glob);
            }
            Target::Glob(glob) => return Self::matching(request, glob),
            Target::Changes | Target::Jobs | Target::Log { .. } => {
                return bad(format!(
                    "{text} is not a file or a folder. Give one, such as src/, **/*.rs, a.rs, a.rs:10-40 or #symbol"
                ));
            }
        };
        set_revision(arguments, rev)?;
        Ok(Self {
            path: Some(request.repository_path(location)),
            part,
            glob: None,
        })
    }

    /// The glob's leading folders become the path. They need not exist any more.
    fn matching(request: &Request, text: String) -> Result<Self> {
        // This reports a bad glob in the words of `read` and `grep`.
        vfs::Globs::new(std::slice::from_ref(&text))?;
        let is_literal = |folder: &str| {
            !folder.is_empty() && !folder.contains(['*', '?', '[', '{', '!'])
                || request.resolve(folder).is_ok_and(|it| it.real.is_dir())
        };
        let split = text
            .rmatch_indices('/')
            .map(|(at, _)| text.split_at(at))
            .find(|(folder, _)| is_literal(folder));
        let (folder, glob) = match split {
            Some((folder, glob)) => (
                RelPath::within(request.root(), &request.resolve(folder)?.real),
                glob,
            ),
            None => (request.folder().clone(), &text[..]),
        };
        let glob = Glob::new(glob)?;
        // With the slash, a submodule's folder means the files in it.
        let path = (!folder.is_root()).then(|| folder.with_slash());
        Ok(Self {
            path,
            part: None,
            glob: Some((text, glob)),
        })
    }

    pub fn glob(&self) -> Option<&Glob> {
        self.glob.as_ref().map(|(_, glob)| glob)
    }

    /// Returns `path` without a final slash, or the root if there is none.
    pub fn folder(&self) -> RelPath {
        let path = self.path.as_ref().map_or(&b""[..], RelPath::as_bytes);
        RelPath::from_bytes(path.strip_suffix(b"/").unwrap_or(path))
    }

    /// Whether a file under `path` passes the glob, by its name or by the one that it had.
    pub fn covers(&self, path: &RelPath, from: Option<&RelPath>) -> bool {
        self.glob().is_none_or(|glob| {
            let folder = self.folder();
            from.into_iter()
                .chain([path])
                .any(|path| glob.matches(&folder, path))
        })
    }

    /// Finds the lines that the part names, in the file at `rev` or else in the worktree.
    pub fn lines(&self, request: &Request, rev: Option<&str>) -> Result<Option<Lines>> {
        let Some(path) = &self.path else {
            return Ok(None);
        };
        if rev.is_none() && matches!(self.part, Some(Part::Symbol(_))) {
            self.check_exists(request)?;
        }
        self.lines_in(request, path, rev)
    }

    /// Works as [`Self::lines`] does, for the file under a name that it had.
    pub fn lines_in(
        &self,
        request: &Request,
        path: &RelPath,
        rev: Option<&str>,
    ) -> Result<Option<Lines>> {
        let name = match &self.part {
            None => return Ok(None),
            Some(Part::Lines(range)) => return Ok(Some(range.for_git())),
            Some(Part::Symbol(name)) => name,
        };
        let bytes = content(request, path, rev)?;
        let outline = request.outline(path, &vfs::text::decode(&bytes).text)?;
        let symbol = select_symbol(&outline, &request.show(path), name)?;
        Ok(Some(LineRange::of(symbol).for_git()))
    }

    /// Names those of the things that a result skipped which the glob may match.
    pub fn omitted(&self, request: &Request, skipped: &[Skipped]) -> Omissions {
        let is_in_scope = |skipped: &&Skipped| match skipped {
            Skipped::AssumedUnchanged(path) | Skipped::Sparse(path) => self.covers(path, None),
            _ => true,
        };
        request.git_omissions(&Vec::from_iter(skipped.iter().filter(is_in_scope).cloned()))
    }

    /// Words an empty status or diff, such as "clean in src", with what it did not cover.
    pub fn claim(&self, request: &Request, statement: &str, skipped: &[Skipped]) -> Result<String> {
        let omitted = self.omitted(request, skipped);
        if omitted.is_empty() {
            self.check_exists(request)?;
        }
        let statement = statement.to_owned() + &self.suffix(request);
        Ok(omissions::claim(&statement, &omitted))
    }

    /// Explains an empty answer, since a path that does not exist is more likely a slip than unchanged.
    fn check_exists(&self, request: &Request) -> Result<()> {
        let path = self.path.as_ref().filter(|_| self.glob.is_none());
        path.map_or(Ok(()), |path| request.check_in_worktree(path))
    }

    /// Words the scope of an empty answer as " in PATH", or as nothing for the whole root.
    pub fn suffix(&self, request: &Request) -> String {
        if let Some((text, _)) = &self.glob {
            let matches_a_file = || {
                let folder = request.resolve_listed(&self.folder()).ok()?;
                let scope = request.list(Some(&folder), &[]).ok()?;
                scope
                    .files()
                    .any(|(path, _)| self.covers(path, None))
                    .then_some(())
            };
            let note = matches_a_file().map_or(", which matches no file now", |()| "");
            return format!(" in {text}{note}");
        }
        self.path
            .as_ref()
            .filter(|path| !path.is_root())
            .map_or_else(String::new, |path| format!(" in {}", request.show(path)))
    }
}

fn set_revision(arguments: &mut GitArguments, rev: Option<String>) -> Result<()> {
    if rev.is_some() && arguments.rev.is_some() && rev != arguments.rev {
        return Err(Error::bad_params(
            "`path` and `rev` name different revisions. Give one",
        ));
    }
    arguments.rev = arguments.rev.take().or(rev);
    Ok(())
}

/// Finds the file that defines `name` in the worktree, or else in a commit that the call is about.
fn file_defining(request: &Request, arguments: &GitArguments, name: &str) -> Result<Location> {
    let error = match request.file_defining(name) {
        Err(error) if error.kind == Kind::NotFound => error,
        found => return found,
    };
    let rev = arguments.rev.as_deref().unwrap_or("HEAD");
    let parent = (arguments.op == GitOp::Show).then(|| format!("{rev}^"));
    for commit in range_ends(rev).into_iter().rev().chain(parent.as_deref()) {
        match request.file_defining_at(name, commit) {
            Err(error) if error.kind != Kind::Ambiguous => {}
            found => return found,
        }
    }
    Err(error)
}

/// Reads the file at `rev`, or else in the worktree.
pub(super) fn content(request: &Request, path: &RelPath, rev: Option<&str>) -> Result<Vec<u8>> {
    match rev {
        Some(rev) => request.git_file(newer_end(rev), path),
        None => request.read_listed(path),
    }
}
