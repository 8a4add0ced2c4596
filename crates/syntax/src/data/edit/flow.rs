//! Edits the entries between a pair of brackets, and keeps their commas right.

use std::collections::BTreeMap;

use super::change::{Change, Entries, Fate, Splice};
use crate::data::layout::{comments_above, indentation, next_line, trailing_comment};
use crate::data::tree::{Node, Tree};

/// Returns the splices for the `changes` of the children of `parent`.
pub(crate) fn splices(
    text: &str,
    tree: &Tree,
    parent: Option<usize>,
    changes: &BTreeMap<usize, Change>,
) -> Vec<Splice> {
    let children = Vec::from_iter(tree.children(parent));
    let survives = |at: &usize| !changes.get(at).is_some_and(Change::leaves_nothing);
    let last_survivor = children.iter().copied().rfind(survives);
    let has_trailing_comma = (children.last()).is_some_and(|&at| tree.nodes[at].comma.is_some());
    let untouched = Change {
        edit: (children.iter().find_map(|at| changes.get(at))).map_or(0, |it| it.edit),
        ..Change::default()
    };
    // New entries within a line are spaced as their neighbour is, or else as the first entry is.
    let is_spaced = children.first().is_some_and(|&at| {
        let node = &tree.nodes[at];
        let probe = node.comma.map_or(node.head_end, |it| it + 1);
        let before = &text[..node.bytes.start];
        text[probe..].starts_with(char::is_whitespace)
            || node.comma.is_none() && before.trim_end_matches('[').ends_with(' ')
    });
    let (mut splices, mut floor) = (Vec::new(), 0);
    for &at in &children {
        let node = &tree.nodes[at];
        let before = &text[..node.bytes.start];
        let is_spaced = match node.comma {
            Some(comma) => text[comma + 1..].starts_with(char::is_whitespace),
            None if before.trim_end_matches(' ').ends_with(',') => before.ends_with(' '),
            None => is_spaced,
        };
        let entry = Entry {
            text,
            node,
            change: changes.get(&at).unwrap_or(&untouched),
            gap: if is_spaced { " " } else { "" },
            floor,
            is_followed: Some(at) < last_survivor || has_trailing_comma,
        };
        if !survives(&at) {
            entry.delete(Some(at) < last_survivor, children.len() == 1, &mut splices);
        } else if changes.contains_key(&at) || Some(at) == last_survivor {
            entry.rewrite(&mut splices);
        }
        floor = node.bytes.end;
    }
    splices
}

struct Entry<'a> {
    text: &'a str,
    node: &'a Node,
    change: &'a Change,
    /// This follows a comma within a line.
    gap: &'a str,
    /// The entry before this one ends here.
    floor: usize,
    /// Whatever ends up last here needs a comma.
    is_followed: bool,
}

impl Entry<'_> {
    fn separator(&self) -> String {
        match indentation(self.text, self.node.bytes.start) {
            Some(indent) => format!("\n{indent}"),
            None => self.gap.to_owned(),
        }
    }

    fn joined<'e>(&self, all: impl IntoIterator<Item = &'e Entries>) -> Option<Entries> {
        all.into_iter().cloned().reduce(|first, next| Entries {
            text: [&first.text, ",", &first.tail, &self.separator(), &next.text].concat(),
            tail: next.tail,
        })
    }

    fn rewrite(&self, splices: &mut Vec<Splice>) {
        let (&Self { text, node, .. }, change) = (self, self.change);
        let mut put = |range, new: &str| splices.push(change.splice(range, new));
        let (before, own, after) = match &change.fate {
            Fate::Deleted => (
                None,
                self.joined(change.before.iter().chain(&change.after)),
                None,
            ),
            fate => {
                let own = match fate {
                    Fate::Replaced(new) => Some(new.clone()),
                    _ => None,
                };
                (self.joined(&change.before), own, self.joined(&change.after))
            }
        };
        let (start, end) = (node.bytes.start, node.bytes.end);
        if let Some(Entries { text: new, tail }) = before {
            match indentation(text, start) {
                Some(indent) => {
                    let at = comments_above(text, start - indent.len(), self.floor);
                    put(at..at, &format!("{indent}{new},{tail}\n"));
                }
                None => put(start..start, &format!("{new},{tail}{}", self.gap)),
            }
        }
        if let Some(own) = &own {
            put(start..end, &own.text);
        }
        match (node.comma, self.is_followed || after.is_some()) {
            (None, true) => put(end..end, ","),
            (Some(comma), false) => put(comma..comma + 1, ""),
            _ => {}
        }
        let past_comma = node.comma.map_or(end, |it| it + 1);
        let comment = trailing_comment(text, end).filter(|it| it.start >= past_comma);
        if let Some(tail) = own.map(|it| it.tail).filter(|it| !it.is_empty()) {
            put(comment.clone().unwrap_or(past_comma..past_comma), &tail);
        }
        if let Some(Entries { text: new, tail }) = after {
            let own_line = comment.filter(|_| indentation(text, start).is_some());
            let at = own_line.map_or(past_comma, |it| it.end);
            let comma = if self.is_followed { "," } else { "" };
            put(at..at, &[&self.separator(), &new, comma, &tail].concat());
        }
    }

    fn delete(&self, has_successor: bool, is_only: bool, splices: &mut Vec<Splice>) {
        let &Self { text, node, .. } = self;
        let (start, end) = (node.bytes.start, node.bytes.end);
        let near_comma = node.comma.filter(|&it| text[end..it].trim().is_empty());
        let past = near_comma.map_or(end, |it| it + 1);
        let (before, after) = (&text[..start], &text[past..]);
        let blank = [' ', '\t'];
        let empties = is_only
            && before.trim_end().ends_with(['{', '['])
            && after.trim_start().starts_with(['}', ']']);
        let range = match indentation(text, start) {
            _ if empties => before.trim_end().len()..text.len() - after.trim_start().len(),
            Some(indent) if trailing_comment(text, end).is_some() => {
                start - indent.len()..next_line(text, end)
            }
            Some(_) => start..text.len() - after.trim_start_matches(blank).len(),
            None if has_successor => start..text.len() - after.trim_start_matches(blank).len(),
            None => before.trim_end_matches(blank).len()..past,
        };
        let far_comma = node.comma.filter(|&it| it >= range.end);
        splices.push(self.change.splice(range, ""));
        splices.extend(far_comma.map(|it| self.change.splice(it..it + 1, "")));
    }
}
