//! Compares tracked files with the index, by their stat where that decides and else by content.

use std::collections::BTreeMap;
use std::path::Path;

use git2::{ObjectType, Oid};

use super::walk::Folder;
use crate::backend::Caller;
use crate::disk::skip_inaccessible;
use crate::error::{Error, Result};
use crate::layout::Layout;
use crate::native::attributes::{Attributes, Conversion};
use crate::native::content;
use crate::native::index::{Entry, Stat};
use crate::native::request::Request;
use crate::object::{Object, SUBMODULE, blob_id};
use crate::program::Program;
use crate::{paths, probe};

/// Fewer entries than this are not worth a thread.
const ENTRIES_PER_THREAD: usize = 2000;
const ENTRIES_PER_BATCH: usize = 500;

#[derive(Default)]
pub struct TrackedFiles {
    /// Maps each path that differs from the index to what is on disk, if anything.
    pub changed: BTreeMap<Vec<u8>, Option<Object>>,
    pub skipped_filters: Vec<String>,
    /// Records whether the repository was trusted when a filter was last needed.
    filtered_with_trust: Option<bool>,
}

/// What the stat of a file shows, if it does not prove the file unchanged.
enum StatResult {
    Missing,
    Changed { mode: u32 },
    NeedsHash,
}

impl TrackedFiles {
    /// Returns true if the results came from filters that ran, or did not, under a different trust.
    pub fn forget_filters_if_trust_changed(&mut self, caller: &Caller<'_>) -> bool {
        let is_stale = self
            .filtered_with_trust
            .is_some_and(|was| was != (caller.trusted)());
        if is_stale {
            (self.filtered_with_trust, self.skipped_filters) = (None, Vec::new());
        }
        is_stale
    }

    /// Replaces the results at and below `path`, whose `folders` must just have been walked.
    pub fn compare(
        &mut self,
        request: &Request<'_>,
        folders: &BTreeMap<Vec<u8>, Folder>,
        path: &[u8],
    ) -> Result<()> {
        paths::remove_within(&mut self.changed, path);
        let mut results = stat_entries(request, folders, request.index.at(path));
        results.extend(stat_entries(request, folders, request.index.below(path)));
        if results.is_empty() {
            return Ok(());
        }

        let mut attributes = Attributes::new(request);
        let mut filtered = Vec::new();
        for (entry, result) in results {
            request.caller.check_cancelled()?;
            let Object { mode, id } = entry.object;
            match result {
                StatResult::Missing => self.record(entry, None),
                StatResult::Changed { mode } => self.record(entry, Some(mode)),
                StatResult::NeedsHash => match attributes.conversion(&entry.path, mode) {
                    Conversion::External => filtered.push(entry),
                    conversion if hash(request, &entry.path, conversion)? == Some(id) => {}
                    _ => self.record(entry, Some(mode)),
                },
            }
        }
        if !filtered.is_empty() {
            self.filtered_with_trust = Some((request.caller.trusted)());
            let files: Vec<_> = filtered.iter().map(|entry| &*entry.path).collect();
            let program = Program::new(request.caller, "a touched file needs a filter or recoding");
            let (ids, skipped) = program.hash_files(&files)?;
            self.skipped_filters = skipped;
            for (entry, id) in filtered.into_iter().zip(ids) {
                if entry.object.id.to_string() != id {
                    self.record(entry, Some(entry.object.mode));
                }
            }
        }
        Ok(())
    }

    /// Records a changed entry, with its mode on disk if it exists.
    fn record(&mut self, entry: &Entry, mode: Option<u32>) {
        let on_disk = mode.map(|mode| match mode {
            SUBMODULE if entry.object.mode == SUBMODULE => entry.object,
            mode => Object::unhashed(mode),
        });
        self.changed.insert(entry.path.to_vec(), on_disk);
    }
}

/// Returns a file's blob id, or `None` if it cannot be read, which git too reports as a change.
fn hash(request: &Request<'_>, path: &[u8], conversion: Conversion) -> Result<Option<Oid>> {
    match content::read_converted(request, path, conversion) {
        Err(Error::Io { path, source }) => skip_inaccessible(&path, Err(source)),
        Err(error) => Err(error),
        Ok(Some(bytes)) => blob_id(&bytes).map(Some),
        Ok(None) if conversion == Conversion::None => {
            let file = request.caller.layout.on_disk(path);
            let stat = || file.symlink_metadata().ok().map(|meta| Stat::of(&meta));
            let before = stat();
            match Oid::hash_file(ObjectType::Blob, &file) {
                Err(_) if before.is_none() || stat() != before => Ok(None),
                id => Ok(Some(id?)),
            }
        }
        Ok(None) => {
            let program = Program::new(request.caller, "a huge file needs its line ends converted");
            Ok(program.hash_files(&[path])?.0.concat().parse().ok())
        }
    }
}

/// Checks the stat of each entry, and returns those that it does not prove unchanged, in order.
fn stat_entries<'a>(
    Request {
        caller,
        settings,
        index,
        ..
    }: &Request<'_>,
    folders: &BTreeMap<Vec<u8>, Folder>,
    entries: &'a [Entry],
) -> Vec<(&'a Entry, StatResult)> {
    let layout = caller.layout;
    let check = |entry: &Entry| {
        if entry.assumed_clean || !paths::is_within(&entry.path, &layout.prefix) {
            return None;
        }
        // A folder that the walk did not enter may be a link, and git never looks through one.
        let is_folder = |path: &[u8]| {
            let metadata = layout.on_disk(path).symlink_metadata();
            metadata.is_ok_and(|it| it.is_dir())
        };
        let is_reachable = folders.contains_key(paths::split(&entry.path).0)
            || settings.has_spellings() && paths::parents(&entry.path).all(is_folder);
        let file = layout.on_disk(&entry.path);
        let meta = match is_reachable.then(|| skip_inaccessible(&file, file.symlink_metadata())) {
            Some(Ok(Some(meta))) => meta,
            // Hashing the file will either work or report this error.
            Some(Err(_)) => return Some(StatResult::NeedsHash),
            _ => return Some(StatResult::Missing),
        };
        let indexed = entry.object;
        let mode = match content::mode_of(&meta, Some(indexed), settings) {
            Some(mode) => mode,
            None if meta.is_dir() && (indexed.mode == SUBMODULE || has_commit(&file)) => SUBMODULE,
            None => return Some(StatResult::Missing),
        };
        let stat = Stat::of(&meta);
        // Git records a size of zero for an entry whose stat it could not trust.
        let is_resized = mode != SUBMODULE && stat.size != entry.stat.size && entry.stat.size != 0;
        if entry.stage != 0 || mode != indexed.mode || is_resized {
            return Some(StatResult::Changed { mode });
        }
        let is_unproven = stat != entry.stat || stat.size == 0 || index.is_racy(entry);
        (mode != SUBMODULE && is_unproven).then_some(StatResult::NeedsHash)
    };
    let batches = parallel::Batches::new(entries.len(), ENTRIES_PER_BATCH);
    let shares = parallel::run(entries.len() / ENTRIES_PER_THREAD, |_| {
        let claimed = std::iter::from_fn(|| batches.take()).flat_map(|batch| &entries[batch]);
        Vec::from_iter(claimed.filter_map(|entry| Some((entry, check(entry)?))))
    });
    let mut results: Vec<_> = shares.into_iter().flatten().collect();
    results.sort_by_key(|(entry, _)| (&entry.path, entry.stage));
    results
}

/// Returns whether `folder` is a repository with a commit, which git would add as a submodule.
fn has_commit(folder: &Path) -> bool {
    let repo = Layout::at(folder).and_then(|layout| probe::open(&layout).ok());
    repo.is_some_and(|repo| repo.head().is_ok())
}
