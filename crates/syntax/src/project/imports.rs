//! Gives a request the use of its policy's import table.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use itertools::Itertools;
use vfs::RelPath;

use super::context::{Project, Result};
use crate::import::Import;
use crate::import_table::{Link, Loader, Table};
use crate::resolve::Resolved;

/// A request that waits for the table checks this often whether it was cancelled.
const LOCK_INTERVAL: Duration = Duration::from_millis(20);

impl Project<'_> {
    /// Brings the table up to date, and keeps other requests from it while `work` runs.
    pub(super) fn with_table<T>(
        &self,
        work: impl FnOnce(&Loader, &mut Table) -> Result<T>,
    ) -> Result<T> {
        let shared = self.syntax.import_tables.for_policy(self.vfs);
        let mut table = loop {
            match shared.try_lock_for(LOCK_INTERVAL) {
                Some(table) => break table,
                None => self.check_cancelled()?,
            }
        };
        let mut loader = Loader {
            vfs: self.vfs,
            view: self.view.clone(),
            imports: &self.syntax.imports,
            sources: self,
            cancel: self.cancel,
        };
        loader.update(&mut table, !self.has_polled.load(Relaxed))?;
        self.has_polled.store(true, Relaxed);
        work(&loader, &mut table)
    }

    /// Lists once each file of code that any of `files` imports. None of those may be repeated.
    pub(super) fn imported_files(&self, files: &[RelPath]) -> Result<Vec<RelPath>> {
        self.with_table(|loader, table| {
            loader.load(table, files)?;
            let links = files.iter().filter_map(|it| table.find(it)?.links.as_ref());
            let nodes = links
                .flat_map(|it| it.files())
                .unique()
                .map(|id| table.node(id));
            Ok(nodes
                .filter(|it| it.rules.is_some())
                .map(|it| it.path.clone())
                .collect())
        })
    }

    /// Lists for each of `files` the others that it imports, each once. No file may be repeated.
    pub fn imports_of_each(&self, files: &[RelPath]) -> Result<Vec<Vec<RelPath>>> {
        self.with_table(|loader, table| {
            loader.load(table, files)?;
            let imported = |path: &RelPath| {
                let links = table.find(path).and_then(|it| it.links.as_ref());
                let ids = links.into_iter().flat_map(|it| it.files()).unique();
                let paths = ids.map(|id| &table.node(id).path);
                paths.filter(|it| *it != path).cloned().collect()
            };
            Ok(files.iter().map(imported).collect())
        })
    }

    /// Returns the imports of each file, with the places that they lead to. No file may be repeated.
    pub(super) fn resolved_imports(
        &self,
        files: &[RelPath],
    ) -> Result<Vec<Vec<(Import, Resolved)>>> {
        self.with_table(|loader, table| {
            loader.load(table, files)?;
            let resolved = |link: &Link| match link {
                Link::External(name) => Resolved::External(name.to_string()),
                Link::Unresolved => Resolved::Unresolved,
                _ => {
                    let path = |&id| table.node(id).path.clone();
                    Resolved::Files(link.files().iter().map(path).collect())
                }
            };
            let imports_of = |path| {
                let node = table.find(path)?;
                let imports = node.scan.as_ref()?.imports().into_iter();
                let links = node.links.as_ref()?.each.iter();
                Some(imports.zip(links.map(resolved)).collect())
            };
            let lists = files.iter().map(imports_of);
            Ok(lists.map(Option::unwrap_or_default).collect())
        })
    }
}
