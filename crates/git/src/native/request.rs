//! The open repository that the parts of the native backend share during one call.

use std::sync::Arc;

use git2::{Oid, Repository};

use super::index::Index;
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
