//! Describes the change of a notebook as changes of its cells.

use edit::{Action, EditedFile, LineIndex};
use syntax::{Notebook, cell_name, is_notebook};
use vfs::Version;

use super::document::part_location;
use crate::Request;

pub struct EditedCells {
    /// Each cell whose source or number changed, as a file. A deleted one has its old number.
    pub cells: Vec<EditedFile>,
    pub total: usize,
    /// Cells from this index on may have other numbers than they had.
    pub first_renumbered: Option<usize>,
}

impl Request<'_> {
    /// Returns `None` unless the file is a notebook in which some cell's source changed, came or went.
    pub fn edited_cells(&self, file: &EditedFile) -> Option<EditedCells> {
        if !is_notebook(file.location.path.as_path()) || !matches!(file.action, Action::Modified) {
            return None;
        }
        let texts = [file.before.as_deref()?, file.after.as_deref()?];
        let (old, new) = (self.notebook(texts[0]).ok()?, self.notebook(texts[1]).ok()?);
        let location = |index| part_location(&file.location, &cell_name(index, false));
        let (mut cells, mut first_renumbered) = (Vec::new(), None);
        for (from, to) in pairs((texts[0], &old), (texts[1], &new)) {
            let before = from.map(|at| old.cells[at].source.clone());
            let after = to.map(|at| new.cells[at].source.clone());
            let action = match (from, to) {
                (None, _) => Action::Created,
                (_, None) => Action::Deleted,
                (Some(from), Some(to)) if from != to => {
                    first_renumbered.get_or_insert(to);
                    Action::MovedFrom(location(from))
                }
                _ if before == after => continue,
                _ => Action::Modified,
            };
            let [was, is] =
                [&before, &after].map(|it| LineIndex::new(it.as_deref().unwrap_or_default()));
            let changed = was.align(&is).into_iter().filter(|(.., is_same)| !is_same);
            let last = is.count().max(1);
            let lines = changed
                .map(|(_, it, _)| (it.start + 1).min(last)..=it.end.max(it.start + 1).min(last));
            cells.push(EditedFile {
                location: location(to.or(from)?),
                action,
                version: None,
                changed_lines: lines.collect(),
                inexact: file.inexact,
                before,
                after,
            });
        }
        (cells.iter().any(|it| it.before != it.after)).then_some(EditedCells {
            cells,
            total: new.cells.len(),
            first_renumbered,
        })
    }
}

/// Pairs the index of each cell before with its index after. A cell that came or went lacks one.
fn pairs(old: (&str, &Notebook), new: (&str, &Notebook)) -> Vec<(Option<usize>, Option<usize>)> {
    let [old_hashes, new_hashes] = [old, new].map(|(text, notebook)| {
        let hash =
            |it: &syntax::Cell| format!("{}\n", Version::of(text[it.bytes.clone()].as_bytes()));
        String::from_iter(notebook.cells.iter().map(hash))
    });
    let (old, new) = (&old.1.cells, &new.1.cells);
    let mut pairs = Vec::new();
    for (mut from, to, _) in LineIndex::new(&old_hashes).align(&LineIndex::new(&new_hashes)) {
        for at in to {
            let is_same = |it: &usize| {
                (&old[*it].id, &old[*it].cell_type) == (&new[at].id, &new[at].cell_type)
            };
            let earlier = from.clone().find(is_same);
            if let Some(earlier) = earlier {
                pairs.extend((from.start..earlier).map(|gone| (Some(gone), None)));
                from.start = earlier + 1;
            }
            pairs.push((earlier, Some(at)));
        }
        pairs.extend(from.map(|gone| (Some(gone), None)));
    }
    pairs
}
