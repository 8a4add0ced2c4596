//! Finds the submodule, or other repository inside the worktree, that holds a path.

use std::path::Path;

use vfs::RelPath;

use crate::backend::Stored;
use crate::layout::Layout;
use crate::repository::Session;
use crate::{Error, Result};

pub struct Nested {
    pub layout: Layout,
    /// Its top, relative to the root.
    pub folder: RelPath,
}

/// The innermost one. A path that ends in a slash stands for what lies in that folder.
pub fn around(root: &Path, path: &RelPath) -> Option<Nested> {
    if path.is_outside_root() {
        return None;
    }
    let path = path.as_bytes();
    memchr::memrchr_iter(b'/', path).find_map(|end| {
        let folder = RelPath::from_bytes(&path[..end]);
        let layout = Layout::at(&root.join(folder.as_path()))?;
        // Behind a link, it may lie outside the root.
        (layout.top.canonicalize().ok()? == layout.top).then_some(Nested { layout, folder })
    })
}

impl Nested {
    /// False for a file that the outer repository tracks all the same.
    pub fn answers_for(&self, outer: &Session<'_>, path: &RelPath) -> Result<bool> {
        if !path.as_bytes().ends_with(b"/")
            && let Some(head) = outer.answers.commit_id("HEAD")?
            && !matches!(
                outer.answers.stored(&head, &outer.scope(Some(path))?)?,
                Stored::Nothing
            )
        {
            return Ok(false);
        }
        if self.has_own_data(outer.layout) {
            return Ok(true);
        }
        let folder = &self.folder;
        Err(Error::BadRequest(format!(
            "{path} belongs to {folder}, a worktree of a repository that lies elsewhere; run `git -C {folder} …` as a command"
        )))
    }

    /// A `.git` file may name any repository, and so lead past the root and the deny list.
    fn has_own_data(&self, outer: &Layout) -> bool {
        let modules = |git_dir: &Path| Some(git_dir.canonicalize().ok()?.join("modules"));
        let homes = [
            self.layout.top.canonicalize().ok(),
            modules(&outer.git_dir),
            modules(&outer.common_dir),
        ];
        [&self.layout.git_dir, &self.layout.common_dir]
            .into_iter()
            .all(|folder| {
                folder
                    .canonicalize()
                    .is_ok_and(|folder| homes.iter().flatten().any(|home| folder.starts_with(home)))
            })
    }
}
