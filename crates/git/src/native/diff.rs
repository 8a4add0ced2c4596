//! Finds the files that differ between two sides, and reads their contents for patches.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io::ErrorKind;

use git2::Oid;

use super::attributes::{Attributes, Conversion};
use super::request::Request;
use super::worktree::Worktree;
use super::{content, rename};
use crate::backend::{Comparison, Reader, Target};
use crate::diff_builder::DiffBuilder;
use crate::error::{Error, Result};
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
    let Request {
        caller, objects, ..
    } = request;
    let base = comparison.base.as_ref().map(|id| request.tree_of(id));
    let base = base.transpose()?;
    let mut changes = match &comparison.target {
        Target::Commit(id) => objects.diff_trees(base, Some(request.tree_of(id)?), scope)?,
        Target::Index => request.staged_changes(base, scope)?,
        Target::Worktree => candidates(request, base, &worktree, scope)?,
    };

    let attributes = RefCell::new(Attributes::new(request));
    // This gives `None` unless the new side is a file or a link in the worktree.
    let conversion = |change: &Change| {
        let new = change
            .new
            .filter(|new| change.on_disk && new.mode != SUBMODULE)?;
        Some(attributes.borrow_mut().conversion(&change.path, new.mode))
    };
    for change in &mut changes {
        caller.check_cancelled()?;
        match conversion(change) {
            Some(Conversion::External) => {
                let program = Program::new(caller, "a changed file needs a filter or recoding");
                return program.diff(comparison, scope);
            }
            Some(conversion) => hash_new_side(request, change, conversion)?,
            None => {}
        }
    }
    let is_dirty = |change: &Change| worktree.dirty_submodules.contains(&change.path);
    changes.retain(|change| change.old != change.new || is_dirty(change));

    let new_content = |change: &Change| match conversion(change) {
        Some(conversion) => content::read_converted(request, &change.path, conversion),
        None => objects.patch_side(change.new, is_dirty(change)),
    };
    if request.settings.diff_renames {
        rename::detect(&mut changes, &|change| match change.old {
            _ if change.on_disk && caller.denies(&change.path) => Ok(None),
            Some(_) => request.stored_content(change),
            None => new_content(change),
        })?;
    }
    let mut builder = DiffBuilder::new(caller);
    for change in &changes {
        let from = change.from.as_ref().map(|(from, _)| from.as_slice());
        builder.push(&change.path, from, change.letter(), || {
            if change.old.map(|old| old.id) == change.new.map(|new| new.id) && !is_dirty(change) {
                return patch::write(change, b"", b"", None).map(Some);
            }
            let sides = objects
                .patch_side(change.old, false)?
                .zip(new_content(change)?);
            let binary = attributes.borrow_mut().is_binary(&change.path);
            sides
                .map(|(old, new)| patch::write(change, &old, &new, binary))
                .transpose()
        })?;
    }
    Ok(builder.finish(worktree.skipped_filters))
}

/// Lists every path where the worktree may differ from `tree`. Files on disk have no id yet.
fn candidates(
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
        Err(Error::Io { source, .. }) if source.kind() == ErrorKind::NotFound => change.new = None,
        Err(error) if !request.caller.denies(&change.path) => return Err(error),
        _ => {}
    }
    Ok(())
}
