//! What `path` points at: a file or folder, and perhaps some lines or a symbol in it.

use git::Lines;
use vfs::{Location, RelPath};

use super::{Arguments, Op};
use crate::target::{self, Part, Target};
use crate::text::LineRange;
use crate::{Call, Error, Kind, Result, code};

#[derive(Default)]
pub(super) struct Place {
    pub(super) path: Option<RelPath>,
    pub(super) part: Option<Part>,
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
        let Some(text) = &arguments.path else {
            return Ok(Self::default());
        };
        let Target::Path {
            location,
            rev,
            part,
        } = target::parse(&call.vfs, text)?
        else {
            return bad(format!(
                "{text} is not a file or a folder. Give one, such as src/, a.rs, a.rs:10-40 or a.rs#symbol"
            ));
        };
        if rev.is_some() && arguments.rev.is_some() && rev != arguments.rev {
            return bad("`path` and `rev` name different revisions. Give one".to_owned());
        }
        arguments.rev = arguments.rev.take().or(rev);
        Ok(Self {
            path: Some(repository_path(call, location)),
            part,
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
            Some(path) if !call.root().join(path.as_path()).is_symlink() => {
                call.locate(&path.to_string()).map(drop)
            }
            _ => Ok(()),
        }
    }

    /// " in PATH", or nothing for the whole root.
    pub(super) fn suffix(&self, call: &Call) -> String {
        self.path
            .as_ref()
            .filter(|path| !path.is_root())
            .map_or_else(String::new, |path| format!(" in {}", call.show(path)))
    }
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
