//! Finds the files that differ between two sides, and reads their contents for patches.

use std::cell::RefCell;
use std::collections::BTreeMap;

use git2::Oid;

use super::attributes::{Attributes, Conversion};
use super::request::Request;
use super::worktree::Worktree;
use super::{content, rename};
use crate::backend::{Comparison, Reader, Target};
use crate::diff_builder::DiffBuilder;
use crate::error::Result;
use crate::model::Diff;
use crate::object::{Change, Object, SUBMODULE, blob_id};
use crate::program::Program;
use crate::{patch, paths};

/// Builds a diff. `worktree` must be empty unless it is the comparison's target.
pub fn diff(
    request: &Request<'_>,
    comparison: &Comparison,
    worktree: Worktree,
    scope: &[u8],
) -> Result<Diff> {
    let caller = request.caller;
    let base = comparison.base.as_ref().map(|id| request.tree_of(id));
    let differ = Differ {
        request,
        base: base.transpose()?,
        target: &comparison.target,
        worktree: &worktree,
        attributes: RefCell::new(Attributes::new(request)),
    };
    let mut changes = differ.candidates(scope)?;
    if !differ.hash(&mut changes)? {
        return Program::new(caller, "a changed file needs a filter or recoding")
            .diff(comparison, scope);
    }
    if request.settings.diff_renames {
        differ.detect_renames(&mut changes)?;
        differ.detect_renames_across(scope, &mut changes)?;
    }
    let mut builder = DiffBuilder::new(caller);
    for change in &changes {
        match differ.push(change, &mut builder) {
            Err(error) if error.is_vanished_file() && change.old.is_none() => {}
            Err(error) if error.is_vanished_file() => {
                let deletion = Change::new(change.old_path().to_vec(), change.old, None);
                differ.push(&deletion, &mut builder)?;
            }
            result => result?,
        }
    }
    let (unmerged, skipped) = match comparison.target {
        Target::Commit(_) => (&[][..], Vec::new()),
        Target::Index => (&request.index.unmerged[..], Vec::new()),
        Target::Worktree => (
            &request.index.unmerged[..],
            worktree.skipped(request, scope),
        ),
    };
    let unmerged = unmerged.iter().filter(|path| paths::is_within(path, scope));
    Ok(builder.finish(unmerged, worktree.skipped_filters.clone(), skipped))
}

/// The two sides of one diff.
struct Differ<'a> {
    request: &'a Request<'a>,
    base: Option<Oid>,
    target: &'a Target,
    worktree: &'a Worktree,
    attributes: RefCell<Attributes<'a>>,
}

impl Differ<'_> {
    /// Lists the files within `scope` that may differ. Those on disk have no id yet.
    fn candidates(&self, scope: &[u8]) -> Result<Vec<Change>> {
        let Self { request, base, .. } = *self;
        match self.target {
            Target::Commit(id) => {
                request
                    .objects
                    .diff_trees(base, Some(request.tree_of(id)?), scope)
            }
            Target::Index => request.staged_changes(base, scope),
            Target::Worktree => worktree_candidates(request, base, self.worktree, scope),
        }
    }

    /// Gives the files on disk their ids, and drops those that do not differ after all. Returns
    /// false if one needs a conversion that only git can do.
    fn hash(&self, changes: &mut Vec<Change>) -> Result<bool> {
        for change in changes.iter_mut() {
            self.request.caller.check_cancelled()?;
            match self.conversion(change) {
                Some(Conversion::External) => return Ok(false),
                Some(conversion) => hash_new_side(self.request, change, conversion)?,
                None => {}
            }
        }
        changes.retain(|change| change.old != change.new || self.is_dirty(change));
        Ok(true)
    }

    fn detect_renames(&self, changes: &mut Vec<Change>) -> Result<()> {
        rename::detect(changes, &|change| match change.old {
            _ if change.on_disk && self.request.caller.denies(&change.path) => Ok(None),
            Some(_) => self.request.stored_content(change),
            None => match self.new_content(change) {
                Err(error) if error.is_vanished_file() => Ok(None),
                content => content,
            },
        })
    }

    /// Pairs the files that were added or deleted within `scope` with those outside it.
    fn detect_renames_across(&self, scope: &[u8], changes: &mut Vec<Change>) -> Result<()> {
        let root = &self.request.caller.layout.prefix;
        let is_added = |change: &Change| change.old.is_none();
        let is_deleted = |change: &Change| change.new.is_none();
        let (has_added, has_deleted) =
            (changes.iter().any(is_added), changes.iter().any(is_deleted));
        if scope == root || !has_added && !has_deleted {
            return Ok(());
        }
        let mut outside = self.candidates(root)?;
        outside.retain(|it| !paths::is_within(&it.path, scope) && is_added(it) != is_deleted(it));
        // A file that only git can convert cannot be compared here.
        outside.retain(|it| self.conversion(it) != Some(Conversion::External));
        if !(has_added && outside.iter().any(is_deleted)
            || has_deleted && outside.iter().any(is_added))
        {
            return Ok(());
        }
        self.hash(&mut outside)?;
        changes.extend(outside);
        changes.sort_by(|a, b| a.path.cmp(&b.path));
        self.detect_renames(changes)?;
        changes.retain(|it| {
            paths::is_within(&it.path, scope) || paths::is_within(it.old_path(), scope)
        });
        Ok(())
    }

    fn push(&self, change: &Change, builder: &mut DiffBuilder<'_>) -> Result<()> {
        let from = change.from.as_ref().map(|(from, _)| from.as_slice());
        builder.push(&change.path, from, change.letter(), || {
            if change.old.map(|old| old.id) == change.new.map(|new| new.id)
                && !self.is_dirty(change)
            {
                return patch::write(change, b"", b"", None).map(Some);
            }
            let old = self.request.objects.patch_side(change.old, false)?;
            let sides = old.zip(self.new_content(change)?);
            let binary = self.attributes.borrow_mut().is_binary(&change.path);
            sides
                .map(|(old, new)| patch::write(change, &old, &new, binary))
                .transpose()
        })
    }

    /// Returns `None` unless the new side is a file or a link in the worktree.
    fn conversion(&self, change: &Change) -> Option<Conversion> {
        let new = change
            .new
            .filter(|new| change.on_disk && new.mode != SUBMODULE)?;
        Some(
            self.attributes
                .borrow_mut()
                .conversion(&change.path, new.mode),
        )
    }

    fn new_content(&self, change: &Change) -> Result<Option<Vec<u8>>> {
        match self.conversion(change) {
            Some(conversion) => content::read_converted(self.request, &change.path, conversion),
            None => self
                .request
                .objects
                .patch_side(change.new, self.is_dirty(change)),
        }
    }

    fn is_dirty(&self, change: &Change) -> bool {
        self.worktree.dirty_submodules.contains(&change.path)
    }
}

/// Lists every path where the worktree may differ from `tree`. Files on disk have no id yet.
fn worktree_candidates(
    request: &Request<'_>,
    tree: Option<Oid>,
    worktree: &Worktree,
    scope: &[u8],
) -> Result<Vec<Change>> {
    let mut changes = BTreeMap::new();
    for change in request.objects.diff_index(tree, &request.index, scope)? {
        changes.insert(change.path.clone(), change);
    }
    let mut found_on_disk = |path: &[u8], new: Option<Object>| {
        let change = changes.entry(path.to_vec()).or_insert_with(|| {
            let indexed = request.index.at(path).first().filter(|it| it.stage == 0);
            Change::new(path.to_vec(), indexed.map(|entry| entry.object), None)
        });
        (change.new, change.on_disk) = (new, true);
    };
    let in_scope = |path: &&Vec<u8>| paths::is_within(path, scope);
    for (path, new) in worktree.changed.iter().filter(|(path, _)| in_scope(path)) {
        found_on_disk(path, *new);
    }
    for path in worktree.untracked.iter().filter(in_scope) {
        let meta = request.caller.layout.on_disk(path).symlink_metadata().ok();
        if let Some(mode) = meta.and_then(|meta| content::mode_of(&meta, None, request.settings)) {
            found_on_disk(path, Some(Object::unhashed(mode)));
        }
    }
    Ok(changes.into_values().collect())
}

/// Gives a worktree file its id, unless it is too large, or is denied and unreadable.
fn hash_new_side(request: &Request<'_>, change: &mut Change, conversion: Conversion) -> Result<()> {
    match content::read_converted(request, &change.path, conversion) {
        Ok(Some(bytes)) => {
            let id = blob_id(&bytes)?;
            change.new = change.new.map(|new| Object { id, ..new });
        }
        Err(error) if error.is_vanished_file() => change.new = None,
        Err(error) if !request.caller.denies(&change.path) => return Err(error),
        _ => {}
    }
    Ok(())
}
