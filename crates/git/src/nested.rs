//! Finds the submodules, and the other repositories, that lie inside the root.

use std::collections::VecDeque;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use vfs::{RelPath, Vfs};

use crate::layout::Layout;
use crate::paths;

/// A search for repositories goes this many folders down, and opens this many in all.
pub const SEARCH_DEPTH: usize = 4;
const MAX_SEARCHED_FOLDERS: usize = 2000;

pub struct Nested {
    pub layout: Layout,
    /// The top of its worktree, relative to the root.
    pub folder: RelPath,
}

/// Lists the repositories that start at `path` or on the way there, outermost first.
pub fn along(root: &Path, path: &RelPath) -> Vec<Nested> {
    if path.is_outside_root() || matches!(path.as_bytes(), b"" | b".") {
        return Vec::new();
    }
    let path = path.as_bytes();
    let whole = (!path.ends_with(b"/")).then_some(path.len());
    let nested = |end| {
        let folder = RelPath::from_bytes(&path[..end]);
        let layout = Layout::at(&root.join(folder.as_path()))?;
        // A repository that is reached through a link may lie outside the root.
        (layout.top.canonicalize().ok()? == layout.top).then_some(Nested { layout, folder })
    };
    let ends = memchr::memchr_iter(b'/', path).chain(whole);
    ends.filter_map(nested).collect()
}

/// Lists the outermost repositories up to `depth` folders below `folder`, by path.
pub fn below(vfs: &Vfs, folder: &RelPath, depth: usize) -> Vec<RelPath> {
    let start = folder.as_bytes();
    let start = RelPath::from_bytes(start.strip_suffix(b"/").unwrap_or(start));
    let (mut found, mut pending) = (Vec::new(), VecDeque::from([(start, 1)]));
    for _ in 0..MAX_SEARCHED_FOLDERS {
        let Some((folder, level)) = pending.pop_front() else {
            break;
        };
        let entries = fs::read_dir(vfs.root().join(folder.as_path()));
        for entry in entries.into_iter().flatten().flatten() {
            let name = entry.file_name();
            if !entry.file_type().is_ok_and(|kind| kind.is_dir()) || name == ".git" {
                continue;
            }
            let path = RelPath::from_bytes(paths::join(folder.as_bytes(), name.as_bytes()));
            if Layout::at(&entry.path()).is_some() {
                found.extend((!vfs.is_denied(&path)).then_some(path));
            } else if level < depth && name != "node_modules" {
                pending.push_back((path, level + 1));
            }
        }
    }
    found.sort();
    found
}

impl Nested {
    /// Returns whether the git directory is in this worktree, or among the submodules of `outer`.
    ///
    /// A `.git` file may name any repository, and so lead past the root and the deny list.
    pub fn has_local_git_dir(&self, outer: Option<&Layout>) -> bool {
        let modules = |git_dir: &Path| Some(git_dir.canonicalize().ok()?.join("modules"));
        let allowed = [
            self.layout.top.canonicalize().ok(),
            outer.and_then(|outer| modules(&outer.git_dir)),
            outer.and_then(|outer| modules(&outer.common_dir)),
        ];
        let is_allowed = |path: &Path| {
            path.canonicalize()
                .is_ok_and(|path| allowed.iter().flatten().any(|top| path.starts_with(top)))
        };
        is_allowed(&self.layout.git_dir) && is_allowed(&self.layout.common_dir)
    }
}
