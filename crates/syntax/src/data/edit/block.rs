//! Edits the entries that line ends set apart: YAML's blocks, and TOML's keys and tables.

use std::collections::BTreeMap;

use super::change::{Change, Entries, Fate, Splice};
use crate::data::format::Format;
use crate::data::layout::{
    blank_line_at, blank_line_before, comments_above, indentation, line_start, next_line,
    trailing_comment,
};
use crate::data::tree::{Node, Style, Tree};
use crate::symbol::Kind;

/// Returns the splices for the `changes` of the children of `parent`.
pub(super) fn splices(
    format: Format,
    text: &str,
    tree: &Tree,
    parent: Option<usize>,
    changes: &BTreeMap<usize, Change>,
) -> Vec<Splice> {
    let children = Vec::from_iter(tree.children(parent));
    let owner = parent.map(|at| &tree.nodes[at]);
    let is_gone = |at| changes.get(at).is_some_and(Change::leaves_nothing);
    // A template's tags may still give the owner entries.
    let has_tags = |owner: &Node| {
        let ends = children.first().zip(children.last());
        ends.is_some_and(|(&first, &last)| {
            let above = &text[owner.head_end..tree.nodes[first].bytes.start];
            owner.bytes.end > tree.nodes[last].bytes.end
                || above.lines().any(|it| it.trim_start().starts_with('{'))
        })
    };
    let emptied = owner.filter(|it| {
        format == Format::Yaml
            && it.kind != Kind::Document
            && children.iter().all(is_gone)
            && !has_tags(it)
    });
    let mut splices = Vec::new();
    for (position, at) in children.iter().enumerate() {
        let Some(change) = changes.get(at) else {
            continue;
        };
        let sibling = |position: usize| children.get(position).map(|&at| &tree.nodes[at]);
        let (node, last) = (&tree.nodes[*at], &tree.nodes[change.last.unwrap_or(*at)]);
        let previous = position.checked_sub(1).and_then(sibling);
        let entry = Entry {
            text,
            node,
            change,
            end: last.bytes.end,
            floor: (previous.map(|it| it.bytes.end))
                .or(owner.map(|it| it.head_end))
                .unwrap_or(0),
            is_spaced: node.style == Style::Table
                || match (previous, sibling(position + 1)) {
                    (Some(previous), _) => is_spaced(text, previous, node),
                    (_, next) => next.is_some_and(|next| is_spaced(text, node, next)),
                },
        };
        let next = children
            .get(position + 1)
            .filter(|it| !changes.contains_key(it));
        if let Some(owner) = emptied.filter(|_| position == 0) {
            splices.push(entry.empty_collection(owner));
        }
        match change.leaves_nothing() {
            true => splices.push(entry.delete(
                next.map(|&at| &tree.nodes[at]),
                position == 0,
                position + 1 == children.len(),
            )),
            false => entry.rewrite(&mut splices),
        }
    }
    // A file that ends without a line end still does, unless that would change a block scalar.
    if let ([only], 1) = (&mut splices[..], changes.len())
        && only.new.is_empty()
        && only.range.end == text.len()
        && !text.ends_with('\n')
        && let Some(kept) = text[..only.range.start].strip_suffix('\n')
        && !opens_block_scalar(kept)
    {
        only.range.start = kept.strip_suffix('\r').unwrap_or(kept).len();
    }
    splices
}

/// The comment after an entry of several lines is about its last key, and goes if that key does.
fn has_other_last_key(old: &str, new: &str) -> bool {
    fn last_key(text: &str) -> Option<&str> {
        Some(text.rsplit_once('\n')?.1.split_once([':', '='])?.0.trim())
    }
    last_key(old).is_some_and(|it| Some(it) != last_key(new))
}

/// Returns whether an empty line follows `first`, and `second` has several lines as well.
fn is_spaced(text: &str, first: &Node, second: &Node) -> bool {
    blank_line_at(text, next_line(text, first.bytes.end)).is_some()
        && [first, second]
            .iter()
            .all(|it| text[it.bytes.clone()].contains('\n'))
}

struct Entry<'a> {
    text: &'a str,
    node: &'a Node,
    change: &'a Change,
    end: usize,
    /// No comment before this offset belongs to the entry.
    floor: usize,
    /// An empty line goes between this entry and a new one.
    is_spaced: bool,
}

impl Entry<'_> {
    fn rewrite(&self, splices: &mut Vec<Splice>) {
        let (&Self { text, end, .. }, change) = (self, self.change);
        let mut put = |range, new: &str| splices.push(change.splice(range, new));
        let start = self.node.bytes.start;
        let own_line = indentation(text, start);
        let indent =
            own_line.map_or_else(|| " ".repeat(start - line_start(text, start)), Into::into);
        let blank = if self.is_spaced { "\n" } else { "" };
        let separator = format!("\n{blank}{indent}");
        let joined = |all: &mut dyn Iterator<Item = &Entries>| {
            let texts = Vec::from_iter(all.map(|it| [&it.text[..], &it.tail].concat()));
            (!texts.is_empty()).then(|| texts.join(&separator))
        };
        let comment = trailing_comment(text, end).unwrap_or(end..end);
        if let Fate::Deleted = change.fate {
            let new = joined(&mut change.before.iter().chain(&change.after));
            return put(start..comment.end, &new.unwrap_or_default());
        }
        match (joined(&mut change.before.iter()), own_line) {
            (Some(new), Some(_)) if self.node.kind == Kind::Document => {
                let new = match self.node.head_end > start {
                    true => new + "\n",
                    false => format!("{}\n---\n", new.strip_prefix("---\n").unwrap_or(&new)),
                };
                put(start..start, &new);
            }
            (Some(new), Some(indent)) => {
                let at = comments_above(text, start - indent.len(), self.floor);
                put(at..at, &format!("{indent}{new}\n{blank}"));
            }
            (Some(new), None) => put(start..start, &(new + &separator)),
            (None, _) => {}
        }
        if let Fate::Replaced(Entries { text: new, tail }) = &change.fate {
            // A comment after a block scalar would be part of it, so it moves up to the header.
            let old = &text[comment.clone()];
            match new.split_once('\n') {
                _ if !tail.is_empty() => put(start..comment.end, &[&new[..], tail].concat()),
                Some((header, rest)) if opens_block_scalar(new) && !old.trim().is_empty() => {
                    put(start..comment.end, &format!("{header}{old}\n{rest}"));
                }
                _ if has_other_last_key(&text[start..end], new) => put(start..comment.end, new),
                _ => put(start..end, new),
            }
        }
        if let Some(new) = joined(&mut change.after.iter()) {
            let at = next_line(text, end);
            match at > end && text[..at].ends_with('\n') {
                true => put(at..at, &format!("{blank}{indent}{new}\n")),
                false => put(at..at, &[&separator[..], &new].concat()),
            }
        }
    }

    /// `next` is the entry after this one, if no edit names it.
    fn delete(&self, next: Option<&Node>, is_first: bool, is_last: bool) -> Splice {
        let (&Self { text, end, .. }, start) = (self, self.node.bytes.start);
        let Some(indent) = indentation(text, start) else {
            // The entry follows a `-`, and the next one moves up to take its place.
            let end = trailing_comment(text, end).map_or(end, |it| it.end);
            let next = next.map(|it| it.bytes.start);
            let next = next.filter(|&it| text[end..it].trim().is_empty());
            return self.change.splice(start..next.unwrap_or(end), "");
        };
        let lines = start - indent.len()..next_line(text, end);
        // A file that starts without `---` still does.
        if (self.node.kind, self.node.head_end) == (Kind::Document, start)
            && let Some(next) = next.filter(|it| it.bytes.end > it.head_end)
            && let end = next_line(text, next.bytes.start)
            && text.get(lines.end..end).map(str::trim) == Some("---")
        {
            return self.change.splice(lines.start..end, "");
        }
        let opens_block = is_first && !is_last && next_line(text, self.floor) == lines.start;
        let (above, below) = (
            blank_line_before(text, lines.start),
            blank_line_at(text, lines.end),
        );
        let range = match (above.filter(|it| it.start > self.floor), below) {
            // What is inserted after the entry's owner goes before the empty line below.
            (Some(above), Some(_)) if is_last => above.start..lines.end,
            (above, Some(below)) if above.is_some() || lines.start == 0 || opens_block => {
                lines.start..below.end
            }
            (Some(above), None) if lines.end == text.len() => above.start..lines.end,
            _ => lines,
        };
        self.change.splice(range, "")
    }

    /// Writes `[]` or `{}` for the value of `owner`, which would otherwise become null.
    fn empty_collection(&self, owner: &Node) -> Splice {
        let empty = if self.node.kind == Kind::Item {
            "[]"
        } else {
            "{}"
        };
        let start = self.node.bytes.start;
        if indentation(self.text, start).is_none() {
            return self.change.splice(start..start, empty);
        }
        // It goes after any anchor or tag, and before any comment.
        let line = self.text[owner.head_end..start].lines().next();
        let properties = line.unwrap_or_default().split(" #").next();
        let at = owner.head_end + properties.unwrap_or_default().trim_end().len();
        self.change.splice(at..at, format!(" {empty}"))
    }
}

/// Returns the text of an entry with the `-` that strips its block scalar's final line end, unless
/// it has that already or is no block scalar.
pub(super) fn with_strip_indicator(text: &str, node: &Node) -> Option<String> {
    let mut words = text[node.head_end..node.bytes.end]
        .lines()
        .flat_map(|line| (line.split_whitespace()).take_while(|it| !it.starts_with('#')));
    let header = words.find(|it| !it.starts_with(['&', '!']))?;
    let start = text.as_bytes().element_offset(header.as_bytes().first()?)?;
    let (before, after) = (
        &text[node.bytes.start..start],
        &text[start + header.len()..node.bytes.end],
    );
    (header.starts_with(['|', '>']) && !header.contains('-'))
        .then(|| format!("{before}{}-{after}", header.replace('+', "")))
}

pub(super) fn opens_block_scalar(text: &str) -> bool {
    let is_indicator = |c: char| matches!(c, '+' | '-' | '0'..='9');
    (text.lines()).any(|line| line.trim_end_matches(is_indicator).ends_with(['|', '>']))
}
