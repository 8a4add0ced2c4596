//! Fills the table, and brings it up to date from the change log.

use std::path::Path;
use std::sync::Arc;

use foldhash::HashMap;
use parking_lot::Mutex;
use vfs::{Cancel, ChangeKind, RelPath, Stamp, Vfs, View};

use super::scan::{Failure, Scan, Scanner};
use super::table::{Group, Polled, Table};
use crate::cache::Cache;
use crate::declarations::{DeclarationRules, Declarations};
use crate::error::ProjectError;
use crate::import::Import;
use crate::language::CodeRules;
use crate::outline::Outline;
use crate::reads::{Changed, Fact};
use crate::resolve::{Files, Resolved, Sources, folders_above};

/// After more changes than this, as from a checkout, changed files are read only when needed.
const MAX_COMPARED_FILES: usize = 64;
/// The nodes of removed files are kept until there are this many, and they are half of all.
const MAX_REMOVED_FILES: usize = 4096;
/// Each thread works out the resolvers' shared values for itself, which needs this many files to pay.
const FILES_PER_RESOLVER: usize = 256;

type Result<T> = std::result::Result<T, ProjectError>;

/// One request's means of changing a table. A cancelled call leaves the table sound.
pub struct Loader<'a> {
    pub vfs: &'a Vfs,
    /// The view must be no older than the table.
    pub view: View,
    pub imports: &'a Cache<Vec<Import>>,
    /// Reads texts and outlines under the request's policy.
    pub sources: &'a (dyn Sources + Sync),
    pub cancel: &'a Cancel,
}

impl Loader<'_> {
    /// Drops all that the changes since the table's cursor have outdated.
    pub fn update(&mut self, table: &mut Table, polls_unlisted: bool) -> Result<()> {
        // Another request may have come later, but taken the table first.
        if self.view.cursor() < table.cursor {
            self.view = self.vfs.sync()?;
        }
        let log = self.view.changes_since(table.cursor);
        if log.overflowed || table.removed_files > MAX_REMOVED_FILES.max(table.len() / 2) {
            if table.len() > 0 {
                tracing::info!("reading imports again: too many files have changed");
            }
            *table = Table::default();
            table.cursor = self.view.cursor();
            return Ok(());
        }
        let mut changes = log.changes;
        let is_new = |path: &&RelPath| changes.binary_search_by(|it| it.0.cmp(path)).is_err();
        let retried = table.unreadable.iter().filter(is_new);
        let retried = Vec::from_iter(retried.map(|it| (it.clone(), ChangeKind::Modified)));
        changes.extend(retried);

        let has_scan = |path: &&RelPath| table.find(path).is_some_and(|it| it.scan.is_some());
        let mut compared = Vec::from_iter(changes.iter().map(|it| &it.0).filter(has_scan));
        compared.retain(|it| self.view.get(it).is_some());
        compared.truncate(MAX_COMPARED_FILES);
        let scans = self.scan_each(&compared)?;
        let mut scans = HashMap::from_iter(compared.into_iter().zip(scans));

        let mut changed = Changed::default();
        for (path, _) in changes.iter().filter(|_| table.len() > 0) {
            changed.add_keys(self.declared_in(path).unwrap_or_default());
        }
        self.check_cancelled()?;
        if polls_unlisted {
            table.unlisted.retain(|path, known| {
                let is_same = *known != Polled::Racy && *known == self.poll(path);
                if !is_same {
                    changed.add(Fact::Content(path));
                }
                is_same
            });
        }
        let mut unlinked = Vec::new();
        for (path, kind) in &changes {
            changed.add(Fact::Content(path));
            if *kind != ChangeKind::Modified {
                changed.add(Fact::FilesNamed(path.file_name()));
                changed.add(Fact::FoldersNamed(path.parent().file_name()));
                folders_above(path).for_each(|it| changed.add(Fact::Listing(&it)));
            }
            let old = table.find(path).and_then(|it| it.scan.as_ref());
            let both = old.zip(scans.get(path));
            if !both.is_some_and(|(old, new)| old.has_same_imports(new)) {
                changed.add(Fact::Imports(path));
                unlinked.push(path);
            }
        }
        if !changed.is_empty() {
            table.unlink(&unlinked, &mut changed);
        }
        for (path, kind) in &changes {
            table.unreadable.remove(path);
            if table.find(path).is_some() {
                table.removed_files += usize::from(*kind == ChangeKind::Removed);
                store(table, path, scans.remove(path));
            }
            if table.complete.iter().any(|it| it.contains(path)) {
                table.pending.insert(path.clone());
            }
        }
        table.cursor = self.view.cursor();
        Ok(())
    }

    /// Loads every file of `group`, so that the importers from it are all listed.
    pub fn complete(&self, table: &mut Table, group: Group) -> Result<()> {
        let is_member = |path: &&RelPath| group.contains(path);
        let files: Vec<_> = match table.is_complete(group) {
            true => table.pending.iter().filter(is_member).cloned().collect(),
            false => {
                let all = self.view.files().map(|it| it.0);
                all.filter(is_member).cloned().collect()
            }
        };
        self.load(table, &files)?;
        match table.is_complete(group) {
            true => table.pending.retain(|it| !group.contains(it)),
            false => table.complete.push(group),
        }
        Ok(())
    }

    /// Gives each of `files` that is listed a scan, and links if it is code. None may be repeated.
    pub fn load(&self, table: &mut Table, files: &[RelPath]) -> Result<()> {
        self.scan(table, files)?;
        let resolving = Resolving {
            loader: self,
            table,
            scans: Mutex::default(),
            unlisted: Mutex::default(),
        };
        let nodes = files.iter().filter_map(|it| resolving.table.find(it));
        let unlinked = nodes.filter(|it| it.links.is_none());
        let jobs = unlinked.filter_map(|it| Some((&it.path, it.rules?, it.scan.as_ref()?)));
        let jobs = Vec::from_iter(jobs);
        let new_files = || Files::new(&resolving);
        let threads = jobs.len() / FILES_PER_RESOLVER;
        let resolved = parallel::map_with(&jobs, threads, new_files, |files, job| {
            let (path, rules, scan) = *job;
            let resolve = |import| match &rules.resolver {
                Some(resolver) => (resolver.resolve)(files, path, import),
                None => Resolved::Unresolved,
            };
            let imports = (!self.cancel.is_cancelled()).then(|| scan.imports())?;
            let resolve_all = || Vec::from_iter(imports.iter().map(resolve));
            Some((path.clone(), files.record(resolve_all)))
        });
        // After a cancellation, resolvers have been given empty texts.
        self.check_cancelled()?;
        let (scans, unlisted) = (resolving.scans, resolving.unlisted);
        for (path, scan) in scans.into_inner() {
            store(table, &path, Some(scan));
        }
        for (path, polled) in unlisted.into_inner() {
            table.unlisted.entry(path).or_insert(polled);
        }
        for (path, (resolved, reads)) in resolved.into_iter().flatten() {
            table.link(&path, resolved, reads);
        }
        Ok(())
    }

    /// Gives each of `files` that is listed a scan.
    fn scan(&self, table: &mut Table, files: &[RelPath]) -> Result<()> {
        let is_new = |path: &&RelPath| {
            table.find(path).is_none_or(|it| it.scan.is_none()) && self.view.get(path).is_some()
        };
        let new = Vec::from_iter(files.iter().filter(is_new));
        for (path, scan) in new.iter().zip(self.scan_each(&new)?) {
            store(table, path, Some(scan));
        }
        Ok(())
    }

    fn scan_each(&self, files: &[&RelPath]) -> Result<Vec<Arc<Scan>>> {
        let new_scanner = || Scanner::new(self.vfs, self.imports);
        let scans = parallel::map_with(files, files.len() / 2, new_scanner, |scanner, path| {
            let entry = self.view.get(path).filter(|_| !self.cancel.is_cancelled());
            Arc::new(entry.map_or_else(Scan::default, |it| scanner.scan(path, &it.stamp)))
        });
        self.check_cancelled()?;
        Ok(scans)
    }

    /// Returns the keys of the facts that say what a file declares now.
    fn declared_in(&self, path: &RelPath) -> Option<Vec<u64>> {
        let rules = CodeRules::of(path)?.resolver.as_ref()?.declarations?;
        let text = rules.cover(path).then(|| self.sources.text(path))??;
        Some(rules.skim(path, &text).keys)
    }

    fn poll(&self, path: &RelPath) -> Polled {
        match Stamp::at(&self.vfs.root().join(path.as_path())) {
            Err(_) => Polled::Absent,
            Ok(_) if self.vfs.resolve_path(path.as_path()).is_err() => Polled::Absent,
            Ok(stamp) if stamp.is_racy() => Polled::Racy,
            Ok(stamp) => Polled::At(stamp),
        }
    }

    fn check_cancelled(&self) -> Result<()> {
        match self.cancel.is_cancelled() {
            true => Err(ProjectError::Cancelled),
            false => Ok(()),
        }
    }
}

fn store(table: &mut Table, path: &RelPath, scan: Option<Arc<Scan>>) {
    if (scan.as_ref()).is_some_and(|it| it.failure == Some(Failure::Unreadable)) {
        table.unreadable.insert(path.clone());
    }
    table.set_scan(path, scan);
}

/// The project as resolvers see it. They get every file's imports as the table has or will have
/// them, so that comparing a new scan with the old one tells whether their results hold.
struct Resolving<'a> {
    loader: &'a Loader<'a>,
    table: &'a Table,
    scans: Mutex<HashMap<RelPath, Arc<Scan>>>,
    unlisted: Mutex<HashMap<RelPath, Polled>>,
}

impl Sources for Resolving<'_> {
    fn root(&self) -> &Path {
        self.loader.vfs.root()
    }

    fn view(&self) -> &View {
        &self.loader.view
    }

    fn text(&self, path: &RelPath) -> Option<Arc<str>> {
        if self.view().get(path).is_none() {
            let polled = self.loader.poll(path);
            self.unlisted.lock().entry(path.clone()).or_insert(polled);
        }
        self.loader.sources.text(path)
    }

    fn imports(&self, path: &RelPath) -> Arc<Vec<Import>> {
        let Loader { vfs, imports, .. } = self.loader;
        let kept = self.table.find(path).and_then(|it| it.scan.clone());
        let read = || {
            let entry = self.view().get(path)?;
            let is_wanted = !self.loader.cancel.is_cancelled();
            let scan = is_wanted.then(|| Scanner::new(vfs, imports).scan(path, &entry.stamp))?;
            let mut scans = self.scans.lock();
            Some(scans.entry(path.clone()).or_insert(Arc::new(scan)).clone())
        };
        let scan = kept.or_else(|| self.scans.lock().get(path).cloned());
        Arc::new(scan.or_else(read).map_or_else(Vec::new, |it| it.imports()))
    }

    fn outline(&self, path: &RelPath) -> Arc<Outline> {
        self.loader.sources.outline(path)
    }

    fn declarations(&self, rules: &DeclarationRules, view: &View) -> Arc<Declarations> {
        self.loader.sources.declarations(rules, view)
    }
}
