//! Finds the files that differ between two sides, and reads their contents for patches.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io::ErrorKind;

use git2::Oid;

use super::attributes::Conversion;
use super::objects::{Change, Item, SUBMODULE, SYMLINK};
use super::worktree::{Found, Worktree};
use super::{Request, content, patch, rename};
use crate::backend::{Answers, Comparison};
use crate::files::Files;
use crate::{Diff, Error, Result, paths};

pub fn diff(request: &Request<'_>, comparison: &Comparison, scope: &[u8]) -> Result<Diff> {
    let tree = |commit: &Option<String>| {
        commit
            .as_deref()
            .map(|commit| request.tree_of(commit))
            .transpose()
    };
    let attributes = RefCell::new(request.attributes());
    let conversion = |path: &[u8], item: Item| match item.mode {
        SYMLINK | SUBMODULE => Conversion::None,
        _ => attributes.borrow_mut().conversion(path),
    };
    let mut worktree = Worktree::default();
    let mut changes = match comparison {
        Comparison::Commits(old, new) => {
            request
                .objects
                .diff_trees(tree(old)?, Some(request.tree_of(new)?), scope)?
        }
        Comparison::Index(base) => request.staged_changes(tree(base)?, scope)?,
        Comparison::Worktree(base) => {
            worktree = request.worktree()?;
            let mut changes = Vec::new();
            for mut change in candidates(request, tree(base)?, &worktree, scope)? {
                crate::error::check(request.caller.cancel)?;
                if let Some(item) = change
                    .new
                    .filter(|item| change.on_disk && item.mode != SUBMODULE)
                {
                    let conversion = conversion(&change.path, item);
                    if conversion == Conversion::External {
                        return request.program.diff(comparison, scope);
                    }
                    change.new = match request.read_converted(&change.path, conversion) {
                        Err(Error::Io { source, .. }) if source.kind() == ErrorKind::NotFound => {
                            None
                        }
                        Ok(Some(bytes)) => Some(Item {
                            id: content::blob_id(&bytes)?,
                            ..item
                        }),
                        Ok(None) => Some(item),
                        Err(_) if request.caller.denies(request.layout, &change.path) => Some(item),
                        Err(error) => return Err(error),
                    };
                }
                if change.old != change.new || worktree.has_edited_submodule(&change.path) {
                    changes.push(change);
                }
            }
            changes
        }
    };

    let new_content = |change: &Change| match change.new {
        Some(item) if change.on_disk && item.mode != SUBMODULE => {
            request.read_converted(&change.path, conversion(&change.path, item))
        }
        item => request.content(item, worktree.has_edited_submodule(&change.path)),
    };
    if request.settings.diff_renames {
        rename::detect(&mut changes, &|change| match change.old {
            _ if change.on_disk && request.caller.denies(request.layout, &change.path) => Ok(None),
            Some(_) => request.stored_side(change),
            None => new_content(change),
        })?;
    }
    let mut files = Files::new(request.layout, request.caller);
    for change in &changes {
        let from = change.from.as_ref().map(|(from, _)| from.as_slice());
        files.push(&change.path, from, change.letter(), || {
            let unchanged = change.old.map(|item| item.id) == change.new.map(|item| item.id);
            if unchanged && !worktree.has_edited_submodule(&change.path) {
                return patch::write(change, b"", b"", None).map(Some);
            }
            let (Some(old), Some(new)) =
                (request.content(change.old, false)?, new_content(change)?)
            else {
                return Ok(None);
            };
            let binary = attributes.borrow_mut().is_binary(&change.path);
            patch::write(change, &old, &new, binary).map(Some)
        })?;
    }
    Ok(files.finish(worktree.skipped_filters))
}

/// Every path where the worktree may differ from `tree`. Files on disk have no id yet.
fn candidates(
    request: &Request<'_>,
    tree: Option<Oid>,
    worktree: &Worktree,
    scope: &[u8],
) -> Result<Vec<Change>> {
    let staged = request.objects.diff_index(tree, &request.index, scope)?;
    let mut changes: BTreeMap<_, _> = staged
        .into_iter()
        .map(|change| (change.path.clone(), change))
        .collect();
    let mut found_on_disk = |path: &Vec<u8>, item: Option<Item>| {
        let indexed = request
            .index
            .at(path)
            .first()
            .filter(|entry| entry.stage == 0)
            .map(|entry| entry.item);
        let change = changes
            .entry(path.clone())
            .or_insert_with(|| Change::new(path.clone(), indexed, None));
        (change.new, change.on_disk) = (item, true);
    };
    for (path, Found { item, .. }) in worktree
        .changed
        .iter()
        .filter(|(path, _)| paths::is_within(path, scope))
    {
        found_on_disk(path, *item);
    }
    for path in worktree
        .untracked
        .iter()
        .filter(|path| paths::is_within(path, scope))
    {
        let meta = request.layout.on_disk(path).symlink_metadata().ok();
        if let Some(mode) = meta.and_then(|meta| content::mode_of(&meta, None, request.settings)) {
            found_on_disk(
                path,
                Some(Item {
                    mode,
                    id: Oid::ZERO_SHA1,
                }),
            );
        }
    }
    Ok(changes.into_values().collect())
}

impl Request<'_> {
    /// From `tree` to the index, without the paths that are in conflict.
    pub(super) fn staged_changes(&self, tree: Option<Oid>, scope: &[u8]) -> Result<Vec<Change>> {
        let mut changes = self.objects.diff_index(tree, &self.index, scope)?;
        changes.retain(|change| change.new.is_some() || self.index.at(&change.path).is_empty());
        Ok(changes)
    }

    /// The content of an added or deleted object.
    pub(super) fn stored_side(&self, change: &Change) -> Result<Option<Vec<u8>>> {
        crate::error::check(self.caller.cancel)?;
        self.content(change.old.or(change.new), false)
    }

    /// What a patch shows for one side; `None` if it is too large.
    pub(super) fn content(&self, item: Option<Item>, edited: bool) -> Result<Option<Vec<u8>>> {
        match item {
            None => Ok(Some(Vec::new())),
            Some(Item {
                mode: SUBMODULE,
                id,
            }) => Ok(Some(
                format!(
                    "Subproject commit {id}{}\n",
                    if edited { "-dirty" } else { "" }
                )
                .into_bytes(),
            )),
            Some(item) => self.objects.blob(item.id),
        }
    }
}
