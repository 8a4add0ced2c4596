//! Reads a notebook's cells.

use std::ops::Range;
use std::path::Path;

use super::outputs::{Json, Outputs};
use super::strings::decode;
use crate::data::json;
use crate::data::tree::{MAX_KEYS, Tree};

/// The deepest key that is read is `cells[0].outputs[0].data.TYPE`.
const LEVELS: usize = 6;

pub fn is_notebook(path: &Path) -> bool {
    let ending = path.as_os_str().as_encoded_bytes().last_chunk::<6>();
    ending.is_some_and(|it| it.eq_ignore_ascii_case(b".ipynb"))
}

#[derive(Clone, Debug)]
pub struct Cell {
    /// This is `code`, `markdown` or `raw`.
    pub cell_type: String,
    pub id: Option<String>,
    pub source: String,
    pub outputs: Outputs,
    /// The cell's bytes in the notebook's JSON.
    pub bytes: Range<usize>,
    pub(super) node: usize,
    /// A later format may have types of cell without a source.
    pub(super) source_bytes: Option<Range<usize>>,
}

#[derive(Clone, Debug)]
pub struct Notebook {
    pub cells: Vec<Cell>,
    pub language: Option<String>,
    /// From format 4.5 on, every cell has an id, and before it none may.
    pub(super) has_ids: bool,
    pub(super) cells_node: usize,
}

/// The reason why a file cannot be read as cells.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NotANotebook {
    #[error("its JSON breaks at line {0}")]
    Syntax(usize),
    #[error("it has over {MAX_KEYS} keys and lines")]
    TooLarge,
    #[error("it is in format 3 or older; `jupyter nbconvert --to notebook` converts it")]
    OldFormat,
    #[error("it has no list of cells")]
    NoCells,
    #[error("its cell {0} has no type, or a source that is not text")]
    BadCell(usize),
}

impl Notebook {
    pub fn parse(text: &str) -> Result<Self, NotANotebook> {
        Ok(Self::with_tree(text)?.0)
    }

    pub(super) fn with_tree(text: &str) -> Result<(Self, Tree), NotANotebook> {
        let tree = json::parse(text, LEVELS);
        match tree.error {
            Some(_) if tree.is_full() => return Err(NotANotebook::TooLarge),
            Some(at) => {
                let ends = memchr::memchr_iter(b'\n', &text.as_bytes()[..at]);
                return Err(NotANotebook::Syntax(ends.count() + 1));
            }
            None => {}
        }
        let json = Json { text, tree: &tree };
        let cells_node = json
            .get(None, "cells")
            .filter(|&at| json.value(at).starts_with('['));
        let cells_node = cells_node.ok_or_else(|| match json.get(None, "worksheets") {
            Some(_) => NotANotebook::OldFormat,
            None => NotANotebook::NoCells,
        })?;
        let cell = |node: usize| {
            let source = json.get(Some(node), "source");
            Some(Cell {
                cell_type: json.string(node, "cell_type")?,
                id: json.string(node, "id"),
                source: source.map_or(Some(String::new()), |at| decode(json.value(at)))?,
                outputs: Outputs::of(&json, node),
                bytes: tree.nodes[node].bytes.clone(),
                node,
                source_bytes: source.map(|at| json.value_bytes(at)),
            })
        };
        let cells = (tree.children(Some(cells_node)).zip(1..))
            .map(|(node, number)| cell(node).ok_or(NotANotebook::BadCell(number)))
            .collect::<Result<_, _>>()?;
        let setting =
            |group, key| json.string(json.get(Some(json.get(None, "metadata")?), group)?, key);
        let minor = json.get(None, "nbformat_minor");
        let notebook = Self {
            cells,
            language: setting("language_info", "name")
                .or_else(|| setting("kernelspec", "language")),
            has_ids: minor.is_some_and(|at| json.value(at).parse().is_ok_and(|it: u32| it >= 5)),
            cells_node,
        };
        Ok((notebook, tree))
    }

    pub fn heap_bytes(&self) -> usize {
        let size = |it: &Cell| size_of::<Cell>() + it.source.len() + it.outputs.text.len();
        self.cells.iter().map(size).sum()
    }
}
