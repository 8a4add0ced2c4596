//! Compares tracked files with the index: by stat where that decides, else by content.

use std::collections::BTreeMap;
use std::thread;

use git2::{ObjectType, Oid};

use super::{Found, Tracker};
use crate::error::unless_unreachable;
use crate::layout::Layout;
use crate::native::attributes::Conversion;
use crate::native::index::{Entry, Index, Stat};
use crate::native::objects::{Item, SUBMODULE};
use crate::native::{Request, content};
use crate::probe::Settings;
use crate::{Error, Result, paths};

/// Fewer entries than this are not worth a thread.
const ENTRIES_PER_THREAD: usize = 2000;

/// What a stat shows for an entry that is not plainly clean.
enum Verdict {
    Gone,
    Changed {
        mode: u32,
    },
    /// Only the content can tell.
    Unsure,
}

impl Tracker {
    /// Takes the entries at and below `path`, whose folders have just been walked.
    pub(super) fn compare(&mut self, request: &Request<'_>, path: &[u8]) -> Result<()> {
        let inspector = Inspector {
            layout: request.layout,
            settings: request.settings,
            index: &request.index,
            folders: &self.folders,
        };
        let mut verdicts = inspector.inspect(request.index.at(path));
        verdicts.extend(inspector.inspect_in_parallel(request.index.below(path)));
        if verdicts.is_empty() {
            return Ok(());
        }

        let mut attributes = request.attributes();
        let mut filtered = Vec::new();
        for (entry, verdict) in verdicts {
            crate::error::check(request.caller.cancel)?;
            match verdict {
                Verdict::Gone => self.note(entry, None),
                Verdict::Changed { mode } => self.note(entry, Some(mode)),
                Verdict::Unsure => match attributes.conversion(&entry.path) {
                    Conversion::External if entry.item.is_file() => filtered.push(entry),
                    conversion => {
                        let conversion = if entry.item.is_file() {
                            conversion
                        } else {
                            Conversion::None
                        };
                        if hash(request, &entry.path, conversion)? != Some(entry.item.id) {
                            self.note(entry, Some(entry.item.mode));
                        }
                    }
                },
            }
        }
        if !filtered.is_empty() {
            self.filtered_with = Some((request.caller.trusted)());
            let (ids, skipped) = request
                .program
                .hash_files(filtered.iter().map(|entry| &*entry.path))?;
            self.state.skipped_filters = skipped;
            for (entry, _) in filtered
                .into_iter()
                .zip(ids)
                .filter(|(entry, id)| entry.item.id.to_string() != *id)
            {
                self.note(entry, Some(entry.item.mode));
            }
        }
        Ok(())
    }

    fn note(&mut self, entry: &Entry, mode: Option<u32>) {
        let item = mode.map(|mode| Item {
            mode,
            id: if mode == entry.item.mode && mode == SUBMODULE {
                entry.item.id
            } else {
                Oid::ZERO_SHA1
            },
        });
        self.state.changed.insert(
            entry.path.to_vec(),
            Found {
                item,
                edited_inside: false,
            },
        );
    }
}

/// `None` if the file cannot be read, which git too reports as a change.
fn hash(request: &Request<'_>, path: &[u8], conversion: Conversion) -> Result<Option<Oid>> {
    match request.read_converted(path, conversion) {
        Err(Error::Io { path, source }) => unless_unreachable(&path, Err(source)),
        Err(error) => Err(error),
        Ok(Some(bytes)) => content::blob_id(&bytes).map(Some),
        Ok(None) if conversion == Conversion::None => Ok(Some(Oid::hash_file(
            ObjectType::Blob,
            request.layout.on_disk(path),
        )?)),
        Ok(None) => Ok(request
            .program
            .hash_files([path].into_iter())?
            .0
            .first()
            .and_then(|id| id.parse().ok())),
    }
}

/// The part of a request that threads can share.
struct Inspector<'a, 'f> {
    layout: &'a Layout,
    settings: &'a Settings,
    index: &'a Index,
    folders: &'f BTreeMap<Vec<u8>, super::walk::Folder>,
}

impl<'a> Inspector<'a, '_> {
    fn inspect_in_parallel(&self, entries: &'a [Entry]) -> Vec<(&'a Entry, Verdict)> {
        if entries.len() < 2 * ENTRIES_PER_THREAD {
            return self.inspect(entries);
        }
        let threads = thread::available_parallelism().map_or(1, usize::from);
        thread::scope(|scope| {
            let shares = entries.chunks(entries.len().div_ceil(threads).max(ENTRIES_PER_THREAD));
            let workers: Vec<_> = shares
                .map(|share| scope.spawn(|| self.inspect(share)))
                .collect();
            workers
                .into_iter()
                .flat_map(|worker| {
                    worker
                        .join()
                        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
                })
                .collect()
        })
    }

    fn inspect(&self, entries: &'a [Entry]) -> Vec<(&'a Entry, Verdict)> {
        let wanted = entries.iter().filter(|entry| {
            !entry.assumed_clean && paths::is_within(&entry.path, &self.layout.prefix)
        });
        wanted
            .filter_map(|entry| Some((entry, self.verdict(entry)?)))
            .collect()
    }

    fn verdict(&self, entry: &Entry) -> Option<Verdict> {
        // A folder that is not known may be a link, and git never looks through one.
        let reachable = self.folders.contains_key(paths::split(&entry.path).0);
        let file = self.layout.on_disk(&entry.path);
        let meta = match reachable.then(|| unless_unreachable(&file, file.symlink_metadata())) {
            Some(Ok(Some(meta))) => meta,
            // Reading the file then either works, or reports the fault.
            Some(Err(_)) => return Some(Verdict::Unsure),
            _ => return Some(Verdict::Gone),
        };
        let mode = match content::mode_of(&meta, Some(entry.item), self.settings) {
            Some(mode) => mode,
            None if meta.is_dir() && (entry.item.mode == SUBMODULE || holds_commit(&file)) => {
                SUBMODULE
            }
            None => return Some(Verdict::Gone),
        };
        let stat = Stat::of(&meta);
        // Git zeroes the size of an entry that it could not vouch for.
        let resized = mode != SUBMODULE && stat.size != entry.stat.size && entry.stat.size != 0;
        if entry.stage != 0 || mode != entry.item.mode || resized {
            return Some(Verdict::Changed { mode });
        }
        (mode != SUBMODULE && (stat != entry.stat || stat.size == 0 || self.index.is_racy(entry)))
            .then_some(Verdict::Unsure)
    }
}

fn holds_commit(folder: &std::path::Path) -> bool {
    Layout::at(folder)
        .is_some_and(|layout| crate::probe::open(&layout).is_ok_and(|repo| repo.head().is_ok()))
}
