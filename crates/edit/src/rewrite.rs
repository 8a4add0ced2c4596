//! Applies changes that were worked out beforehand, such as a language server's.
//!
//! Invariant: a change is made only to the text that it was worked out for. Its range is followed
//! through the call's other items, and where one of those has replaced it, that item's text wins.

use std::ops::Range;

use crate::plan::{FileId, Plan};
use crate::request::{FileRewrite, Rewrite};
use crate::text::{Splice, line_ends};
use crate::{Error, Result};

/// A file's ranges are in its text's `scopes`, from `first_scope` on.
pub(crate) struct Tracked {
    file: FileId,
    first_scope: usize,
}

/// Checks each file's text, and starts to follow the ranges. Nothing may have been changed yet.
pub(crate) fn track(plan: &mut Plan, rewrite: &Rewrite) -> Result<Vec<Tracked>> {
    let track = |planned: &FileRewrite| {
        let file = plan.content(&planned.path)?;
        let draft = plan.draft(file);
        let path = draft.path().clone();
        let text = draft.text()?;
        if text.string != *planned.text {
            let problem = " changed while its edits were being worked out; send the call again";
            return Err(Error::conflict("", &path, problem));
        }
        let first_scope = text.scopes.len();
        (text.scopes).extend(planned.changes.iter().map(|(range, _)| range.clone()));
        Ok(Tracked { file, first_scope })
    };
    rewrite.files.iter().map(track).collect()
}

/// Makes the changes, wherever their files are by now.
pub(crate) fn apply(plan: &mut Plan, rewrite: &Rewrite, tracked: &[Tracked]) -> Result<()> {
    for (planned, Tracked { file, first_scope }) in rewrite.files.iter().zip(tracked) {
        let file = plan.moved(*file);
        let draft = plan.draft(file);
        // A file that was deleted, or written anew, has lost its text or its ranges.
        let Some((text, ranges)) = draft.text.as_ref().and_then(|it| {
            let ranges = it
                .scopes
                .get(*first_scope..first_scope + planned.changes.len())?;
            Some((&it.string, ranges))
        }) else {
            continue;
        };
        let changes = Vec::from_iter(ranges.iter().zip(&planned.changes));
        let mut splices: Vec<Splice> = Vec::new();
        for group in changes.chunk_by(|a, b| a.0 == b.0) {
            let now = group[0].0;
            let is_intact = |(_, (then, _)): &(_, &(Range<usize>, String))| {
                text[now.clone()] == planned.text[then.clone()]
            };
            let places = match &rewrite.name {
                _ if group.iter().all(is_intact) && (group.len() == 1 || now.is_empty()) => {
                    vec![now.clone(); group.len()]
                }
                // An item that kept each use of the name gets them renamed all the same.
                Some(name) if group.iter().all(|it| planned.text[it.1.0.clone()] == *name) => {
                    occurrences(text, now, name)
                }
                _ => continue,
            };
            if places.len() != group.len() {
                continue;
            }
            for (place, (_, (_, new))) in places.into_iter().zip(group) {
                if splices.last().is_none_or(|it| it.range.end <= place.start) {
                    splices.push(line_ends::splice(text, place, new));
                }
            }
        }
        draft.splice(&splices)?;
    }
    Ok(())
}

fn occurrences(text: &str, within: &Range<usize>, name: &str) -> Vec<Range<usize>> {
    let is_letter = |c: char| c.is_alphanumeric() || c == '_' || c == '$';
    let starts = text[within.clone()].match_indices(name);
    let ranges = starts.map(|(at, _)| within.start + at..within.start + at + name.len());
    let is_whole = |it: &Range<usize>| {
        !text[..it.start].ends_with(is_letter) && !text[it.end..].starts_with(is_letter)
    };
    ranges.filter(is_whole).collect()
}
