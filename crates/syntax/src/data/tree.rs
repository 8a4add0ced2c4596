//! The entries of a data file, and where each lies in its text.

use std::ops::Range;

use crate::outline::Outline;
use crate::symbol::{Kind, Symbol};

/// A file with more entries than this has no outline, which bounds its memory.
pub const MAX_KEYS: usize = 1_000_000;
pub const MAX_DATA_BYTES: usize = 32 << 20;
/// Entries nest at most this deep, which bounds the stack.
pub(crate) const MAX_DEPTH: usize = 200;

/// Says what sets an entry apart from the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Style {
    /// The entry lies between brackets, and a comma ends it.
    Flow,
    /// A line end ends the entry.
    Block,
    /// The entry is a TOML table, which the next header ends.
    Table,
}

/// A key with its value, an item of an array, or one of several YAML documents.
#[derive(Debug)]
pub(crate) struct Node {
    pub parent: Option<usize>,
    /// The path from the parent, as [`super::path`] prints it.
    pub name: String,
    pub kind: Kind,
    pub style: Style,
    /// The range ends with the last token, so it holds no comma or comment after the value.
    pub bytes: Range<usize>,
    /// The offset just after the `:`, `=`, `-`, `---` or table header.
    pub head_end: usize,
    pub comma: Option<usize>,
}

/// A parser could not go on from this offset.
pub(crate) struct Stop(pub usize);

/// The nodes are in order of position, so each comes after its parent.
#[derive(Default)]
pub(crate) struct Tree {
    pub nodes: Vec<Node>,
    /// Parsing stopped here. The nodes that were still open reach to the end of the text.
    pub error: Option<usize>,
}

impl Tree {
    /// Adds a node whose end is not yet known, and returns its index.
    pub fn open(
        &mut self,
        parent: Option<usize>,
        name: String,
        (kind, style): (Kind, Style),
        head: Range<usize>,
    ) -> Result<usize, Stop> {
        if self.is_full() {
            return Err(Stop(head.start));
        }
        self.nodes.push(Node {
            parent,
            name,
            kind,
            style,
            bytes: head.start..usize::MAX,
            head_end: head.end,
            comma: None,
        });
        Ok(self.nodes.len() - 1)
    }

    pub fn is_full(&self) -> bool {
        self.nodes.len() >= MAX_KEYS
    }

    /// Takes a parser's result, and ends the nodes that it left open.
    pub fn finish(mut self, text: &str, result: Result<(), Stop>) -> Self {
        self.error = result.err().map(|Stop(at)| at.min(text.len()));
        for node in &mut self.nodes {
            node.bytes.end = node.bytes.end.min(text.len());
        }
        self
    }

    /// Yields the indexes of the nodes directly inside `parent`, or of those at the top.
    pub fn children(&self, parent: Option<usize>) -> impl Iterator<Item = usize> {
        children(&self.nodes, parent, |it| (it.parent, &it.bytes))
    }

    /// Returns the outline, whose symbols have the indexes of the nodes.
    pub fn outline(&self, text: &str) -> Outline {
        let ends = Vec::from_iter(memchr::memchr_iter(b'\n', text.as_bytes()));
        let line_at = |offset: usize| ends.partition_point(|&end| end < offset) + 1;
        let symbols = self.nodes.iter().map(|node| {
            let line = line_at(node.bytes.start);
            Symbol {
                name: node.name.clone(),
                kind: node.kind,
                scope: None,
                parent: node.parent,
                bytes: node.bytes.clone(),
                name_offset: node.bytes.start,
                start_line: line,
                name_line: line,
                signature_end_line: line,
                arity: None,
                end_line: line_at(node.bytes.end.saturating_sub(1)).max(line),
            }
        });
        let last = line_at(text.len().saturating_sub(1));
        let unparsed = self.error.map(|at| line_at(at).min(last)..=last);
        Outline::of_keys(symbols.collect(), unparsed)
    }
}

/// Yields the children of `parent` among entries in order of position, and skips their contents.
pub(crate) fn children<T>(
    entries: &[T],
    parent: Option<usize>,
    place: fn(&T) -> (Option<usize>, &Range<usize>),
) -> impl Iterator<Item = usize> {
    let is_child = move |at: &usize| entries.get(*at).is_some_and(|it| place(it).0 == parent);
    let first = Some(parent.map_or(0, |it| it + 1)).filter(is_child);
    std::iter::successors(first, move |&at| {
        let end = place(&entries[at]).1.end;
        let inside = entries[at + 1..].partition_point(|it| place(it).1.start < end);
        Some(at + 1 + inside).filter(is_child)
    })
}
