//! What `path` points at: a file, with perhaps some lines or a symbol in it, or a folder, with perhaps a glob.

use git::{Glob, Lines};
use vfs::{Location, RelPath};

use super::{Arguments, Op};
use crate::target::{self, Part, Target};
use crate::text::LineRange;
use crate::{Call, Error, Kind, Result, code};

#[derive(Default)]
pub(super) struct Place {
    pub(super) path: Option<RelPath>,
    pub(super) part: Option<Part>,
    /// As the caller wrote it, and as it narrows `path`.
    glob: Option<(String, Glob)>,
}

/// Git knows a link by its own name, and a file behind a linked folder by its real one.
pub fn repository_path(call: &Call, location: Location) -> RelPath {
    if call.root().join(location.path.as_path()).is_symlink() {
        location.path
    } else {
        RelPath::within(call.root(), &location.real)
    }
}

pub fn lines(range: LineRange) -> Lines {
    let narrow = |line| u32::try_from(line).unwrap_or(u32::MAX);
    narrow(range.first)..=narrow(range.last)
}

impl Place {
    /// A revision in `path@REV` moves to `arguments.rev`.
    pub(super) fn parse(call: &Call, arguments: &mut Arguments) -> Result<Self> {
        let bad = |message: String| Err(Error::new(Kind::BadParams, message));
        let file_at_rev = arguments
            .rev
            .as_deref()
            .filter(|_| arguments.op == Op::Show)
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
            arguments.path = arguments.rev.take_if(|rev| {
                rev.contains('*') && !rev.contains("^{") && !rev.starts_with(':')
                    || rev.starts_with('#')
                        && !rev.contains(['~', '^'])
                        && !rev.contains("..")
                        && !git::is_ref(call.root(), rev)
            });
        }
        let Some(text) = &arguments.path else {
            return Ok(Self::default());
        };
        let (location, rev, part) = match target::parse(&call.vfs, text)? {
            Target::Path {
                location,
                rev,
                part,
            } => (location, rev, part),
            Target::Definitions(name) => (
                target::file_defining(call, &name)?,
                None,
                Some(Part::Symbol(name)),
            ),
            Target::Glob(_) if arguments.op == Op::Blame => {
                return bad(format!(
                    "blame takes one file; read {text} lists those that match"
                ));
            }
            Target::Glob(glob) if ends_in_revision(call, &glob) => {
                return bad("a glob takes no @REV. Give the revision as `rev`".to_owned());
            }
            Target::Glob(glob) => return Self::matching(call, glob),
            Target::Changes | Target::Log { .. } => {
                return bad(format!(
                    "{text} is not a file or a folder. Give one, such as src/, **/*.rs, a.rs, a.rs:10-40 or #symbol"
                ));
            }
        };
        if rev.is_some() && arguments.rev.is_some() && rev != arguments.rev {
            return bad("`path` and `rev` name different revisions. Give one".to_owned());
        }
        arguments.rev = arguments.rev.take().or(rev);
        Ok(Self {
            path: Some(repository_path(call, location)),
            part,
            glob: None,
        })
    }

    /// The glob's leading folders become the path. They need not exist any more.
    fn matching(call: &Call, text: String) -> Result<Self> {
        // Reports a fault in it as `read` and `grep` do.
        vfs::Globs::new(std::slice::from_ref(&text))?;
        let is_literal = |folder: &str| {
            !folder.is_empty() && !folder.contains(['*', '?', '[', '{', '!'])
                || call.vfs.resolve(folder).is_ok_and(|it| it.real.is_dir())
        };
        let split = text
            .rmatch_indices('/')
            .map(|(at, _)| text.split_at(at))
            .find(|(folder, _)| is_literal(folder));
        let (folder, glob) = match split {
            Some((folder, glob)) => (
                RelPath::within(call.root(), &call.vfs.resolve(folder)?.real),
                glob,
            ),
            None => (RelPath::default(), &text[..]),
        };
        let glob = Glob::new(glob)?;
        // With the slash, a submodule's folder stands for the files in it.
        let path =
            (!folder.is_root()).then(|| RelPath::from_bytes([folder.as_bytes(), b"/"].concat()));
        Ok(Self {
            path,
            part: None,
            glob: Some((text, glob)),
        })
    }

    pub(super) fn glob(&self) -> Option<&Glob> {
        self.glob.as_ref().map(|(_, glob)| glob)
    }

    /// `path` without a final slash; the root if there is none.
    pub(super) fn folder(&self) -> RelPath {
        let path = self.path.as_ref().map_or(&b""[..], RelPath::as_bytes);
        RelPath::from_bytes(path.strip_suffix(b"/").unwrap_or(path))
    }

    /// Whether a file under `path` passes the glob, by its name or by the one that it had.
    pub(super) fn covers(&self, path: &RelPath, from: Option<&RelPath>) -> bool {
        self.glob().is_none_or(|glob| {
            let folder = self.folder();
            from.into_iter()
                .chain([path])
                .any(|path| glob.matches(&folder, path))
        })
    }

    /// The lines that the part names, in the file at `rev` or else in the worktree.
    pub(super) fn lines(&self, call: &Call, rev: Option<&str>) -> Result<Option<Lines>> {
        let (path, name) = match (&self.path, &self.part) {
            (_, Some(Part::Lines(range))) => return Ok(Some(lines(*range))),
            (Some(path), Some(Part::Symbol(name))) => (path, name),
            _ => return Ok(None),
        };
        if rev.is_none() {
            self.check_exists(call)?;
        }
        let bytes = content(call, path, rev)?;
        let outline = code::outline(call, path, &vfs::text::decode(&bytes).text)?;
        let symbol = code::select_one(&outline, &call.show(path), name)?;
        Ok(Some(lines(LineRange {
            first: symbol.start_line,
            last: symbol.end_line,
        })))
    }

    /// For an empty answer: a path that does not exist is more likely a slip than unchanged.
    pub(super) fn check_exists(&self, call: &Call) -> Result<()> {
        match &self.path {
            _ if self.glob.is_some() => Ok(()),
            Some(path) if !call.root().join(path.as_path()).is_symlink() => {
                call.locate(&path.to_string()).map(drop)
            }
            _ => Ok(()),
        }
    }

    /// For an empty answer: " in PATH", or nothing for the whole root.
    pub(super) fn suffix(&self, call: &Call) -> String {
        if let Some((text, _)) = &self.glob {
            let matches_a_file = || {
                let folder = call.vfs.resolve_path(self.folder().as_path()).ok()?;
                let scope = vfs::Scope::new(&call.vfs, Some(&folder), &[]).ok()?;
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
            .map_or_else(String::new, |path| format!(" in {}", call.show(path)))
    }
}

/// As `*.py@HEAD~` does, and `*@2x.png` does not.
fn ends_in_revision(call: &Call, glob: &str) -> bool {
    let rev = glob
        .split_once('@')
        .map(|(_, rev)| newer_end(rev).to_owned());
    let query = git::LogQuery {
        rev,
        ..Default::default()
    };
    query.rev.is_some() && call.git.log(&query, call.cancel).is_ok()
}

/// `B` of `A..B` or `A...B`; any other revision as it is.
fn newer_end(rev: &str) -> &str {
    match rev.rsplit_once("..") {
        Some((_, "")) => "HEAD",
        Some((_, end)) => end,
        None => rev.strip_suffix("^!").unwrap_or(rev),
    }
}

/// The file at `rev`, or else in the worktree.
pub(super) fn content(call: &Call, path: &RelPath, rev: Option<&str>) -> Result<Vec<u8>> {
    Ok(match rev {
        Some(rev) => call.git.read_at(newer_end(rev), path, call.cancel)?,
        None => call
            .vfs
            .read(&call.vfs.resolve_path(path.as_path())?)?
            .bytes
            .to_vec(),
    })
}
