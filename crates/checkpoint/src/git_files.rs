//! Tells the files of a git directory apart, by their paths alone.

use bstr::ByteSlice;
use vfs::RelPath;

use crate::node::join;

/// Represents the git directory of a root whose repository lies outside it.
pub(crate) const OUTER_GIT_DIR: &str = "/.git";

/// A submodule's name may hold slashes, and ends where one of these begins.
const TOP_NAMES: [&str; 13] = [
    "refs",
    "objects",
    "logs",
    "hooks",
    "info",
    "modules",
    "worktrees",
    "lfs",
    "reftable",
    "rebase-merge",
    "rebase-apply",
    "sequencer",
    "rr-cache",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Ref,
    PackedRefs,
    Index,
    Objects,
    StashLog,
    /// A lock, or a socket's folder, which exists only while a program runs.
    Transient,
    /// A cache that is too large to copy.
    Cache,
    /// Git rewrites it in passing, so a later change to it does not stop an undo.
    Bookkeeping,
    Other,
}

pub(crate) struct GitFile<'a> {
    pub git_dir: RelPath,
    /// The path within `git_dir`.
    pub name: &'a [u8],
}

impl<'a> GitFile<'a> {
    /// Returns `None` unless `path` lies below a `.git`.
    pub fn of(path: &'a RelPath) -> Option<Self> {
        let bytes = path.as_bytes();
        let mut name = bytes
            .strip_prefix(b".git/")
            .or_else(|| Some(bytes.split_once_str("/.git/")?.1))?;
        while let Some(rest) = name
            .strip_prefix(b"worktrees/")
            .or(name.strip_prefix(b"modules/"))
            && let Some((_, mut inner)) = rest.split_once_str("/")
        {
            while name.starts_with(b"modules/")
                && !TOP_NAMES
                    .iter()
                    .any(|top| inner.split_str("/").next() == Some(top.as_bytes()))
                && let Some((_, deeper)) = inner.split_once_str("/")
            {
                inner = deeper;
            }
            name = inner;
        }
        let git_dir = RelPath::from_bytes(&bytes[..bytes.len() - name.len() - 1]);
        Some(Self { git_dir, name })
    }

    pub fn role(&self) -> Role {
        match self.name {
            name if name.ends_with(b".lock") || name.starts_with(b"fsmonitor--daemon") => {
                Role::Transient
            }
            b"packed-refs.new" | b"gc.pid" => Role::Transient,
            b"packed-refs" => Role::PackedRefs,
            b"index" => Role::Index,
            b"objects" => Role::Objects,
            b"lfs" => Role::Cache,
            b"logs/refs/stash" => Role::StashLog,
            name if name == b"HEAD" || name.starts_with(b"refs/") => Role::Ref,
            b"COMMIT_EDITMSG" | b"ORIG_HEAD" | b"FETCH_HEAD" | b"AUTO_MERGE" | b"info/refs" => {
                Role::Bookkeeping
            }
            name if name.starts_with(b"logs/") => Role::Bookkeeping,
            _ => Role::Other,
        }
    }

    /// Returns the git directory that holds the objects and the branches of this one.
    pub fn common_dir(&self) -> RelPath {
        match self.git_dir.parent() {
            parent if parent.file_name() == b"worktrees" => parent.parent(),
            _ => self.git_dir.clone(),
        }
    }

    pub fn sibling(&self, name: &str) -> RelPath {
        join(&self.git_dir, name)
    }
}

pub(crate) fn role(path: &RelPath) -> Option<Role> {
    GitFile::of(path).map(|file| file.role())
}

pub(crate) fn is_git_data(path: &RelPath) -> bool {
    path.file_name() == b".git" || GitFile::of(path).is_some()
}

/// Yields each ref's name and value. A name that could lead out of `refs` is left out.
pub(crate) fn packed_refs(text: &[u8]) -> impl Iterator<Item = (&[u8], &str)> {
    text.lines().filter_map(|line| {
        let (value, name) = line.split_once_str(" ")?;
        let is_plain = name.starts_with(b"refs/") && !name.contains_str("/.");
        is_plain.then_some((name, value.to_str().ok()?))
    })
}

/// Returns the text of `packed-refs` without one ref, and without the peeled value that follows it.
pub(crate) fn without_packed_ref(text: &[u8], name: &[u8]) -> Vec<u8> {
    let mut is_dropped = false;
    let kept = text.lines_with_terminator().filter(|line| {
        if !line.starts_with(b"^") {
            is_dropped = packed_refs(line).any(|(listed, _)| listed == name);
        }
        !is_dropped
    });
    bstr::concat(kept)
}

/// Returns the commit that a line of a reflog moved its ref to.
pub(crate) fn logged_commit(line: &[u8]) -> &[u8] {
    line.fields().nth(1).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_split_at_its_innermost_git_directory() {
        for (path, git_dir, role) in [
            (".git/refs/heads/objects", ".git", Role::Ref),
            (
                "/.git/worktrees/side/index",
                "/.git/worktrees/side",
                Role::Index,
            ),
            (
                "a/.git/modules/lib/x/objects",
                "a/.git/modules/lib/x",
                Role::Objects,
            ),
            (
                ".git/modules/x/modules/y/refs/stash",
                ".git/modules/x/modules/y",
                Role::Ref,
            ),
            (
                ".git/modules/x/logs/HEAD",
                ".git/modules/x",
                Role::Bookkeeping,
            ),
        ] {
            let path = RelPath::from(path);
            let file = GitFile::of(&path).unwrap();
            assert_eq!(
                (file.git_dir.to_string().as_str(), file.role()),
                (git_dir, role)
            );
        }
        assert!(GitFile::of(&"x.git/index".into()).is_none());
    }
}
