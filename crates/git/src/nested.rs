//! Finds the submodule, or other repository inside the worktree, that holds a path.

use std::path::Path;

use vfs::RelPath;

use crate::backend::Content;
use crate::error::{Error, Result};
use crate::layout::Layout;
use crate::session::Session;

pub struct Nested {
    pub layout: Layout,
    /// The top of its worktree, relative to the root.
    pub folder: RelPath,
}

/// Finds the innermost repository above `path`. A path that ends in a slash is inside that folder.
pub fn find(root: &Path, path: &RelPath) -> Option<Nested> {
    if path.is_outside_root() {
        return None;
    }
    let path = path.as_bytes();
    memchr::memrchr_iter(b'/', path).find_map(|end| {
        let folder = RelPath::from_bytes(&path[..end]);
        let layout = Layout::at(&root.join(folder.as_path()))?;
        // A repository that is reached through a link may lie outside the root.
        (layout.top.canonicalize().ok()? == layout.top).then_some(Nested { layout, folder })
    })
}

impl Nested {
    /// Returns whether this repository answers for `path`. It does not if the outer one tracks it.
    pub fn answers_for(&self, outer: Session<'_>, path: &RelPath) -> Result<bool> {
        if !path.as_bytes().ends_with(b"/")
            && let Some(head) = outer.reader.commit_id("HEAD")?
            && let path = outer.caller.git_path(Some(path))?
            && outer.reader.content_at(&head, &path)? != Content::Missing
        {
            return Ok(false);
        }
        if self.has_local_git_dir(outer.caller.layout) {
            return Ok(true);
        }
        let folder = &self.folder;
        Err(Error::BadRequest(format!(
            "{path} belongs to {folder}, a worktree of a repository that lies elsewhere; run `git -C {folder} …` as a command"
        )))
    }

    /// Returns whether the git directory is in this worktree, or among the outer one's submodules.
    ///
    /// A `.git` file may name any repository, and so lead past the root and the deny list.
    fn has_local_git_dir(&self, outer: &Layout) -> bool {
        let modules = |git_dir: &Path| Some(git_dir.canonicalize().ok()?.join("modules"));
        let allowed = [
            self.layout.top.canonicalize().ok(),
            modules(&outer.git_dir),
            modules(&outer.common_dir),
        ];
        let is_allowed = |path: &Path| {
            path.canonicalize()
                .is_ok_and(|path| allowed.iter().flatten().any(|top| path.starts_with(top)))
        };
        is_allowed(&self.layout.git_dir) && is_allowed(&self.layout.common_dir)
    }
}
