//! Reads and searches notebooks as cells.

use std::collections::BTreeMap;
use std::sync::Arc;

use search::{Found, Line, Pattern, Query, Ranking};
use syntax::{CellPart, NotANotebook, Notebook, cell_name, is_notebook};
use vfs::text::Encoding;
use vfs::{RelPath, Stamp};

use super::document::{Document, part_location};
use super::revision::{RevisionFiles, RevisionHits};
use crate::text::count;
use crate::{Error, Kind, Request, Result};

impl Request<'_> {
    /// Parses a notebook's masked text. JSON's escapes can hide a secret, so each cell is masked again.
    pub fn notebook(&self, text: &str) -> Result<Notebook, NotANotebook> {
        let (mut notebook, masker) = (Notebook::parse(text)?, &self.policy().masker);
        for cell in &mut notebook.cells {
            masker.mask_text(&mut cell.source);
            masker.mask_text(&mut cell.outputs.text);
        }
        Ok(notebook)
    }

    /// Returns the cells of some bytes of the file `path`, if it is a notebook and they can be read.
    pub fn cells_in(&self, path: &RelPath, bytes: &[u8]) -> Option<Notebook> {
        let text = is_notebook(path.as_path()).then(|| vfs::text::decode(bytes).text)?;
        self.notebook(&text).ok()
    }

    /// Returns the current cells of a file that an engine listed.
    pub fn listed_notebook(&self, path: &RelPath) -> Option<Arc<Notebook>> {
        let location = is_notebook(path.as_path()).then(|| self.resolve_listed(path).ok())??;
        let read = || {
            self.cells_in(path, &self.vfs.read(&location).ok()?.bytes)
                .map(Arc::new)
        };
        let stamp = Stamp::at(&location.real).ok()?;
        (self.workspace.notebooks).cells((path, stamp), self.policy().masker.serial(), read)
    }

    /// Counts the hits of each notebook that `query` covers in its cells, instead of in its JSON.
    /// Returns the notebooks that had hits only in their JSON.
    pub fn search_cells(
        &self,
        query: &Query,
        ranking: &dyn Ranking,
        found: &mut Found,
    ) -> Result<Vec<RelPath>> {
        let is_ruled_out = match &query.path {
            Some(place) if !place.real.is_dir() => !is_notebook(place.path.as_path()),
            _ if !found.is_of_file_set() => false,
            _ => !self.workspace.notebooks.exist_in(&self.vfs.latest()?),
        };
        if is_ruled_out {
            return Ok(Vec::new());
        }
        let scope = self.list(query.path.as_ref(), &query.globs)?;
        let files = Vec::from_iter(
            scope
                .files()
                .filter(|(path, _)| is_notebook(path.as_path()) && ranking.wants(path)),
        );
        let counts = parallel::map(&files, |&(path, stamp)| {
            let notebook = self
                .listed_notebook(path)
                .filter(|_| !self.cancel.is_cancelled())?;
            let hits = hits_in_cells(found.pattern(), &notebook);
            let mut lines = hits.iter().map(|it| (it.text.as_bytes(), it.column));
            let grade = ranking.grade(path, &mut lines.by_ref().take(search::MAX_GRADED_HITS));
            Some((path.clone(), *stamp, hits.len() as u64, grade))
        });
        self.check_cancelled()?;
        let counts = Vec::from_iter(counts.into_iter().flatten());
        let had_hits = |path| {
            found
                .files()
                .binary_search_by(|it| it.path.cmp(path))
                .is_ok()
        };
        let only_in_json = counts
            .iter()
            .filter(|(path, _, hits, _)| *hits == 0 && had_hits(path));
        let only_in_json = only_in_json.map(|(path, ..)| path.clone()).collect();
        found.recount(counts);
        Ok(only_in_json)
    }

    /// Works as [`Self::search_cells`] does, at a revision.
    pub fn search_cells_at(
        &self,
        listed: &RevisionFiles,
        found: &mut RevisionHits,
    ) -> Result<Vec<RelPath>> {
        let files = listed.all().iter();
        let files = Vec::from_iter(files.filter(|it| is_notebook(it.path.as_path())));
        let counts = self.map_at(listed, &files, |file, bytes| {
            let notebook = self.cells_in(&file.path, &bytes?)?;
            Some((file.clone(), hits_in_cells(&found.pattern, &notebook).len()))
        })?;
        let counted = found.files.drain(..).map(|it| (it.0.path.clone(), it));
        let (mut by_path, mut only_in_json) = (BTreeMap::from_iter(counted), Vec::new());
        for (file, hits) in counts.into_iter().flatten() {
            match hits {
                0 => only_in_json.extend(by_path.remove(&file.path).map(|_| file.path)),
                _ => drop(by_path.insert(file.path.clone(), (file, hits))),
            }
        }
        found.files.extend(by_path.into_values());
        Ok(only_in_json)
    }
}

/// Returns the matching lines of the sources and the outputs.
fn hits_in_cells(pattern: &Pattern, notebook: &Notebook) -> Vec<Line> {
    let texts = || (notebook.cells.iter()).flat_map(|it| [&it.source[..], &it.outputs.text]);
    let hits = |text: &str| pattern.lines_in(text.as_bytes(), 0, usize::MAX, |_| true);
    // Most notebooks have no hit, and one search shows that.
    let joined = String::from_iter(texts().flat_map(|it| [it, "\n"]));
    match pattern.count_in(joined.as_bytes(), |_| true) {
        0 => Vec::new(),
        _ => texts().filter(|it| !it.is_empty()).flat_map(hits).collect(),
    }
}

/// Fails if `part` reaches past the last cell of the notebook `name`.
pub fn check_cells(notebook: &Notebook, part: &CellPart, name: &str) -> Result<()> {
    let total = notebook.cells.len();
    if part.cells.end <= total {
        return Ok(());
    }
    let hint = match total {
        0 => format!("To add one, insert after {name}"),
        _ => format!("They are #cell1 to #cell{total}"),
    };
    let message = format!("{name} has {}. {hint}", count(total, "cell"));
    Err(Error::new(Kind::NotFound, message))
}

impl Document {
    /// Returns the source or the output of one of this notebook's cells, as a text of its own.
    pub fn cell(&self, notebook: &Notebook, index: usize, is_output: bool) -> Self {
        let (cell, name) = (&notebook.cells[index], cell_name(index, is_output));
        let location = self.location.as_ref().filter(|_| !is_output);
        Self {
            name: format!("{}#{name}", self.name),
            text: (if is_output {
                &cell.outputs.text[..]
            } else {
                &cell.source
            })
            .into(),
            encoding: Encoding::Utf8,
            path: None,
            location: location.map(|it| part_location(it, &name)),
        }
    }
}
