//! Proves that edits left every other entry as it was.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use super::block::opens_block_scalar;
use super::change::{Change, Fate, Refusal, Splice, apply};
use crate::check::new_syntax_errors;
use crate::data::format::Format;
use crate::data::parse::{parse, without_markers};
use crate::data::tree::{Node, Tree};
use crate::parser::ErrorKind;
use crate::symbol::Kind;

pub(super) fn verify(
    (path, format): (&Path, Format),
    text: &str,
    tree: &Tree,
    changes: &BTreeMap<usize, Change>,
    splices: &[Splice],
) -> Result<(), Refusal> {
    let edited = apply(text, splices);
    // This holds where each splice ends in the edited text.
    let ends = Vec::from_iter(splices.iter().scan((0, 0), |(old, new), it| {
        (*old, *new) = (it.range.end, *new + it.range.start - *old + it.new.len());
        Some(*new)
    }));
    let refusal = |offset: usize, reason: String| {
        let started = (0..splices.len()).rfind(|&at| ends[at] - splices[at].new.len() <= offset);
        let edit = splices.get(started.unwrap_or(0)).map_or(0, |it| it.edit);
        Err(Refusal { edit, reason })
    };
    let [before, after] = [text, &edited].map(|it| without_markers(format, it));
    let errors = new_syntax_errors(path, &before, &after).unwrap_or_default();
    if let Some(error) = errors.iter().find(|it| it.kind != ErrorKind::Possible) {
        let offset = edited
            .split_inclusive('\n')
            .take(error.line)
            .map(str::len)
            .sum();
        let reason = format!("that would break the file's syntax: {}", error.message);
        return refusal(offset, reason);
    }
    let after = match parse(format, &edited) {
        Ok(after) if after.error.is_none() => after,
        Ok(after) => {
            let reason = "that would break the file's syntax".to_owned();
            return refusal(after.error.unwrap_or(0), reason);
        }
        Err(error) => return refusal(0, format!("the result could not be checked: {error}")),
    };
    for (splice, &end) in splices
        .iter()
        .zip(&ends)
        .filter(|it| opens_block_scalar(&it.0.new))
    {
        let last = after
            .nodes
            .partition_point(|it| it.bytes.start < end)
            .checked_sub(1);
        let last = last.map(|at| &after.nodes[at].bytes);
        let is_new = last.is_some_and(|it| it.start >= end - splice.new.len());
        if is_new
            && last
                .and_then(|it| edited.get(end..it.end))
                .is_some_and(|it| it.contains('#'))
        {
            let reason =
                "the indented comment below would become part of that text. Quote both as `old`";
            return refusal(end - 1, reason.to_owned());
        }
    }
    let moved = |offset: usize| {
        let passed = splices
            .partition_point(|it| it.range.end <= offset)
            .checked_sub(1);
        passed.map_or(offset, |at| ends[at] + offset - splices[at].range.end)
    };
    let by_start: HashMap<_, _> = (after.nodes.iter())
        .map(|it| ((it.bytes.start, it.kind as u8), it))
        .collect();
    let holders = holders_of_changes(tree, changes);
    let mut replaced_until = 0;
    for (at, node) in tree.nodes.iter().enumerate() {
        if let Some(change) = changes.get(&at).filter(|it| !matches!(it.fate, Fate::Kept)) {
            replaced_until = replaced_until.max(tree.nodes[change.last.unwrap_or(at)].bytes.end);
        }
        if node.bytes.start < replaced_until || node.kind == Kind::Document {
            continue;
        }
        let start = moved(node.bytes.start);
        let is_intact = by_start.get(&(start, node.kind as u8)).is_some_and(|now| {
            parent_start(&after, now) == parent_start(tree, node).map(moved)
                && (holders.contains(&at) || now.bytes.len() == node.bytes.len())
        });
        if !is_intact {
            let outline = tree.outline(text);
            let key = outline.key_path(&outline.symbols()[at]);
            let reason = format!(
                "that would change #{key} too. Check the indentation and the kind of `new`"
            );
            return refusal(start, reason);
        }
    }
    let (old, new) = (repeated_keys(tree), repeated_keys(&after));
    let is_new = |it: &&&Node| old.iter().all(|known| known.name != it.name);
    match (new.iter().find(is_new).or(new.last())).filter(|_| new.len() > old.len()) {
        Some(node) => {
            let reason = format!("there is a key {} already; replace that one", node.name);
            refusal(node.bytes.start, reason)
        }
        None => Ok(()),
    }
}

/// Documents are left out, since a file that is left with one no longer has a node for it.
fn parent_start(tree: &Tree, node: &Node) -> Option<usize> {
    let parent = &tree.nodes[node.parent?];
    (parent.kind != Kind::Document).then_some(parent.bytes.start)
}

fn holders_of_changes(tree: &Tree, changes: &BTreeMap<usize, Change>) -> HashSet<usize> {
    let parent = |at: &usize| tree.nodes[*at].parent;
    let ancestors = |at| std::iter::successors(parent(at), parent);
    changes.keys().flat_map(ancestors).collect()
}

fn repeated_keys(tree: &Tree) -> Vec<&Node> {
    let mut known = HashSet::new();
    let keys = tree.nodes.iter().filter(|it| it.kind == Kind::Key);
    keys.filter(|it| !known.insert((it.parent, &it.name)))
        .collect()
}
