//! What is kept between searches about a project's notebooks.

use std::sync::Arc;

use parking_lot::Mutex;
use quick_cache::Weighter;
use quick_cache::sync::Cache;
use syntax::{Notebook, is_notebook};
use vfs::{Cursor, RelPath, Stamp, View};

const MEMORY: u64 = 64 << 20;
/// A low estimate gives the cache one shard, and an entry larger than its shard is not kept.
const ESTIMATED_ENTRIES: usize = 32;

/// A file's cells, or `None` if it has none, with its stamp and its masker's serial when it was read.
type Entry = (Option<Arc<Notebook>>, Stamp, u64);

#[derive(Clone)]
struct ByBytes;

impl Weighter<RelPath, Entry> for ByBytes {
    fn weight(&self, _: &RelPath, (notebook, ..): &Entry) -> u64 {
        256 + notebook.as_ref().map_or(0, |it| it.heap_bytes() as u64)
    }
}

pub(crate) struct Notebooks {
    /// Whether the file set had any notebook at this point of the change log.
    exist: Mutex<Option<(Cursor, bool)>>,
    cells: Cache<RelPath, Entry, ByBytes>,
}

impl Default for Notebooks {
    fn default() -> Self {
        Self {
            exist: Mutex::default(),
            cells: Cache::with_weighter(ESTIMATED_ENTRIES, MEMORY, ByBytes),
        }
    }
}

impl Notebooks {
    /// Follows the change log, so that a project without notebooks pays nothing for each search.
    pub fn exist_in(&self, view: &View) -> bool {
        let (view, mut known) = (view.unrestricted(), self.exist.lock());
        let still_holds = |&(cursor, _): &(Cursor, bool)| {
            let since = view.changes_since(cursor);
            !since.overflowed
                && !since
                    .changes
                    .iter()
                    .any(|(path, _)| is_notebook(path.as_path()))
        };
        let exist = match known.filter(still_holds) {
            Some((_, exist)) => exist,
            None => view.files().any(|(path, _)| is_notebook(path.as_path())),
        };
        *known = Some((view.cursor(), exist));
        exist
    }

    /// `stamp` must have been taken before this call. One that is too recent to trust is not kept.
    pub fn cells(
        &self,
        (path, stamp): (&RelPath, Stamp),
        masker: u64,
        read: impl FnOnce() -> Option<Arc<Notebook>>,
    ) -> Option<Arc<Notebook>> {
        if let Some(entry) = self
            .cells
            .get(path)
            .filter(|it| (it.1, it.2) == (stamp, masker))
        {
            return entry.0;
        }
        let (is_racy, notebook) = (stamp.is_racy(), read());
        if !is_racy {
            self.cells
                .insert(path.clone(), (notebook.clone(), stamp, masker));
        }
        notebook
    }
}
