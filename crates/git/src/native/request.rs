//! The open repository that the parts of the native backend share during one call.

use std::sync::Arc;

use git2::{Oid, Repository};

use super::index::{Entry, Index};
use super::objects::Objects;
use crate::backend::Caller;
use crate::error::Result;
use crate::object::Change;
use crate::probe::Settings;

pub struct Request<'a> {
    pub caller: &'a Caller<'a>,
    pub settings: &'a Settings,
    pub repo: &'a Repository,
    pub objects: Objects<'a>,
    pub index: Arc<Index>,
}

impl Request<'_> {
    pub fn tree_of(&self, commit: &str) -> Result<Oid> {
        Ok(self.repo.find_commit(commit.parse()?)?.tree_id())
    }

    /// Returns the entries that git takes for a file on disk.
    pub fn entries_at(&self, path: &[u8]) -> &[Entry] {
        self.look_up(path, Index::at)
    }

    /// Returns the entries that git takes to lie below a folder on disk.
    pub fn entries_below(&self, folder: &[u8]) -> &[Entry] {
        self.look_up(folder, Index::below)
    }

    fn look_up(&self, path: &[u8], find: for<'i> fn(&'i Index, &[u8]) -> &'i [Entry]) -> &[Entry] {
        let exact = find(&self.index, path);
        if !exact.is_empty() || !self.settings.ignores_case {
            return exact;
        }
        let others = (self.index.spellings(path)).filter(|it| it.eq_ignore_ascii_case(path));
        let mut found = others.map(|it| find(&self.index, it));
        found.find(|it| !it.is_empty()).unwrap_or_default()
    }

    /// Lists the changes from `tree` to the index, without the paths that are in conflict.
    pub fn staged_changes(&self, tree: Option<Oid>, scope: &[u8]) -> Result<Vec<Change>> {
        let mut changes = self.objects.diff_index(tree, &self.index, scope)?;
        changes.retain(|change| change.new.is_some() || self.index.at(&change.path).is_empty());
        Ok(changes)
    }

    /// Reads the stored content of an added or a deleted file, for rename detection.
    pub fn stored_content(&self, change: &Change) -> Result<Option<Vec<u8>>> {
        self.caller.check_cancelled()?;
        self.objects.patch_side(change.old.or(change.new), false)
    }
}
