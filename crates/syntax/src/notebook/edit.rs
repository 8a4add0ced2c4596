//! Changes, adds and deletes a notebook's cells, and leaves every other byte as it was.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::cells::{NotANotebook, Notebook};
use super::strings::Spelling;
use crate::data::edit::change::{Change, Entries, Fate, Refusal, Splice, apply, join, overlap};
use crate::data::edit::flow;
use crate::data::layout::indentation;
use crate::data::tree::Tree;

/// A notebook that is being edited. Cells keep the indexes that they had before any edit.
pub struct NotebookDraft<'a> {
    text: &'a str,
    tree: Tree,
    pub notebook: Notebook,
    spelling: Spelling<'a>,
    ids: HashSet<String>,
    /// The changes are keyed by their cells' nodes. Those of a notebook without cells are at 0.
    changes: BTreeMap<usize, Change>,
    splices: Vec<Splice>,
}

impl<'a> NotebookDraft<'a> {
    pub fn parse(text: &'a str) -> Result<Self, NotANotebook> {
        let (notebook, tree) = Notebook::with_tree(text)?;
        let cells = &tree.nodes[notebook.cells_node];
        let level = indentation(text, cells.bytes.start);
        let indent = match notebook.cells.first() {
            Some(first) => {
                indentation(text, tree.nodes[first.node + 1].bytes.start).map(Into::into)
            }
            None => level.map(|it| it.repeat(3)),
        };
        let is_escaped = |(at, _)| {
            !text[at..].starts_with("\\u00") || text.as_bytes().get(at + 4) >= Some(&b'8')
        };
        let spelling = Spelling {
            indent: indent.map(|keys| (keys, level.unwrap_or(" "))),
            gap: if text[cells.head_end..].starts_with(' ') {
                " "
            } else {
                ""
            },
            escapes_non_ascii: text.is_ascii() && text.match_indices("\\u").any(is_escaped),
        };
        Ok(Self {
            text,
            ids: notebook
                .cells
                .iter()
                .filter_map(|it| it.id.clone())
                .collect(),
            tree,
            notebook,
            spelling,
            changes: BTreeMap::new(),
            splices: Vec::new(),
        })
    }

    /// Gives a cell another source. Its outputs stay, as they do when it is edited in Jupyter.
    pub fn set_source(&mut self, edit: usize, cell: usize, source: &str) -> Result<(), Refusal> {
        let cell = &self.notebook.cells[cell];
        let Some(range) = cell.source_bytes.clone() else {
            let reason = "that cell has no source".to_owned();
            return Err(Refusal { edit, reason });
        };
        if cell.source != source {
            let new = self.spelling.encode(source, &self.text[range.clone()]);
            self.splices.push(Splice { edit, range, new });
        }
        Ok(())
    }

    pub fn delete(&mut self, edit: usize, cells: Range<usize>) -> Result<(), Refusal> {
        for cell in &self.notebook.cells[cells] {
            let change = self.changes.entry(cell.node).or_default();
            if matches!(change.fate, Fate::Deleted) {
                return Err(overlap(change.edit, edit));
            }
            (change.edit, change.fate) = (edit, Fate::Deleted);
        }
        Ok(())
    }

    /// Adds a cell after the first `position` cells, and after any that were added there already.
    pub fn insert(&mut self, edit: usize, position: usize, cell_type: &str, source: &str) {
        let new = self.new_cell(cell_type, source);
        let neighbour = self.notebook.cells.get(position.saturating_sub(1));
        let change = self
            .changes
            .entry(neighbour.map_or(0, |it| it.node))
            .or_default();
        change.edit = edit;
        match position {
            0 => change.before.push(new),
            _ => change.after.push(new),
        }
    }

    /// Returns the splices, in order, that make all the edits.
    pub fn finish(mut self) -> Result<Vec<Splice>, Refusal> {
        let list = &self.tree.nodes[self.notebook.cells_node];
        if !self.notebook.cells.is_empty() {
            let parent = Some(self.notebook.cells_node);
            (self.splices).extend(flow::splices(self.text, &self.tree, parent, &self.changes));
        } else if let Some(change) = self.changes.get(&0) {
            let (open, close) = match &self.spelling.indent {
                Some((_, level)) => (format!("\n{level}{level}"), format!("\n{level}")),
                None => Default::default(),
            };
            let cells = Vec::from_iter(change.before.iter().map(|it| &it.text[..]));
            let (gap, cells) = (self.spelling.gap, cells.join(&format!(",{open}")));
            let new = format!("{gap}[{open}{cells}{close}]");
            (self.splices).push(change.splice(list.head_end..list.bytes.end, new));
        }
        join(self.splices)
    }

    /// Writes the keys in Jupyter's own order, so that its next save changes nothing.
    fn new_cell(&mut self, cell_type: &str, source: &str) -> Entries {
        let is_code = cell_type == "code";
        let id = self.notebook.has_ids.then(|| self.new_id(source));
        let first = self
            .notebook
            .cells
            .first()
            .and_then(|it| it.source_bytes.clone());
        let is_one_string = first.is_some_and(|it| self.text[it].starts_with('"'));
        let source = (self.spelling).encode(source, if is_one_string { "\"\"" } else { "[]" });
        let fields = [
            ("cell_type", Some(format!("\"{cell_type}\""))),
            ("execution_count", is_code.then(|| "null".to_owned())),
            ("id", id.map(|id| format!("\"{id}\""))),
            ("metadata", Some("{}".to_owned())),
            ("outputs", is_code.then(|| "[]".to_owned())),
            ("source", Some(source)),
        ];
        let gap = self.spelling.gap;
        let fields = fields
            .into_iter()
            .filter_map(|(key, value)| Some(format!("\"{key}\":{gap}{}", value?)));
        let fields = Vec::from_iter(fields);
        let text = match &self.spelling.indent {
            Some((keys, level)) => {
                let outer = keys.strip_suffix(level).unwrap_or(keys);
                format!(
                    "{{\n{keys}{}\n{outer}}}",
                    fields.join(&format!(",\n{keys}"))
                )
            }
            None => format!("{{{}}}", fields.join(&format!(",{gap}"))),
        };
        Entries {
            text,
            tail: String::new(),
        }
    }

    fn new_id(&mut self, source: &str) -> String {
        let mut seed = (self.text.len() + self.ids.len()) as u64;
        loop {
            let id = format!("{:08x}", xxh3_64_with_seed(source.as_bytes(), seed) as u32);
            if self.ids.insert(id.clone()) {
                return id;
            }
            seed += 1;
        }
    }
}

/// Returns a new Python notebook with the cells of `text`, as [`split_cells`] finds them.
pub fn new_notebook(text: &str) -> Option<String> {
    const EMPTY: &str = r#"{
 "cells": [],
 "metadata": {
  "kernelspec": {
   "display_name": "Python 3",
   "language": "python",
   "name": "python3"
  }
 },
 "nbformat": 4,
 "nbformat_minor": 5
}
"#;
    let mut draft = NotebookDraft::parse(EMPTY).ok()?;
    for (cell_type, source) in split_cells(text)? {
        draft.insert(0, 0, cell_type, &source);
    }
    Some(apply(EMPTY, &draft.finish().ok()?))
}

/// Splits a text that starts with a line such as `# %% [markdown]` at each such line, and returns
/// each cell's type and source. This is the percent format of Jupytext and of several editors.
pub fn split_cells(text: &str) -> Option<Vec<(&'static str, String)>> {
    let mut cells: Vec<(_, String)> = Vec::new();
    for line in text.split_inclusive('\n') {
        match line.trim_end().strip_prefix("# %%").map(str::trim) {
            Some("" | "[code]") => cells.push(("code", String::new())),
            Some("[markdown]" | "[md]") => cells.push(("markdown", String::new())),
            Some("[raw]") => cells.push(("raw", String::new())),
            _ => cells.last_mut()?.1.push_str(line),
        }
    }
    for (_, source) in &mut cells {
        source.truncate(source.trim_end_matches(['\r', '\n']).len());
    }
    Some(cells).filter(|it| !it.is_empty())
}
