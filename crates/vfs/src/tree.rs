//! Keeps the file set current.
//!
//! An event only says where to look; the filesystem says what is there. In any
//! doubt the whole tree is walked and compared by stamp, so even lost events
//! leave the change log complete.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use policy::DenyList;

use crate::changes::ChangeLog;
use crate::sentinel::Sentinel;
use crate::stamp::Witness;
use crate::view::{FileSet, Restriction, below};
use crate::walk::{self, RULE_NAMES, Walk};
use crate::watch::{self, Backend, Event, Watcher};
use crate::{Contents, Cursor, FileEntry, RelPath, Result, Stamp, View};

/// The pause between sweeps grows with the tree, which keeps them under 1% of a core.
const MIN_SWEEP_PAUSE: Duration = Duration::from_secs(5);
const SWEEP_PAUSE_PER_FILE: Duration = Duration::from_micros(400);

const NO_WATCHER: &str = "there is no watcher";

#[derive(Clone, Debug)]
pub struct WatchStatus {
    pub folders: usize,
    /// Why every barrier walks the tree, with the remedy.
    pub degraded: Option<String>,
    pub full_walks: u64,
}

/// Shared with the walker's threads.
struct Coverage {
    watcher: Result<Watcher, watch::Error>,
    folders: BTreeSet<RelPath>,
    rule_files: BTreeMap<PathBuf, Sentinel>,
}

pub(crate) struct Tree {
    root: PathBuf,
    root_identity: Option<(u64, u64)>,
    contents: Arc<Contents>,
    coverage: Arc<Mutex<Coverage>>,
    set: Arc<FileSet>,
    /// The newest shared deny list, which the set leaves out. It is `None` before the first sync.
    deny: Option<Arc<DenyList>>,
    /// The reason for a full walk at the next barrier, if one is due.
    pending_rescan: Option<&'static str>,
    /// What each other deny list that is in use takes out of the set.
    restrictions: Vec<Arc<Restriction>>,
    full_walks: u64,
    last_sweep: Instant,
    /// What a sweep found changed, for the next barrier.
    swept: Vec<RelPath>,
}

/// What one barrier has to look at.
#[derive(Default)]
struct Suspects {
    /// Files and folders that may have joined or left the set.
    walk: BTreeSet<RelPath>,
    /// Files that may have changed, each with whether it surely was written.
    restat: BTreeMap<RelPath, bool>,
}

impl Tree {
    pub(crate) fn new(root: PathBuf, backend: Backend, contents: Arc<Contents>) -> Self {
        let coverage = Coverage {
            watcher: Watcher::with_backend(backend),
            folders: BTreeSet::new(),
            rule_files: BTreeMap::new(),
        };
        Self {
            root,
            root_identity: None,
            contents,
            coverage: Arc::new(Mutex::new(coverage)),
            set: Arc::new(FileSet {
                files: BTreeMap::new(),
                denied: BTreeSet::new(),
                log: ChangeLog::new(),
            }),
            deny: None,
            pending_rescan: Some("this is the first walk"),
            restrictions: Vec::new(),
            full_walks: 0,
            last_sweep: Instant::now(),
            swept: Vec::new(),
        }
    }

    pub(crate) fn cursor(&self) -> Cursor {
        self.set.log.cursor()
    }

    pub(crate) fn status(&self) -> WatchStatus {
        let coverage = self.coverage.lock();
        WatchStatus {
            folders: coverage.watcher.as_ref().map_or(0, Watcher::folders),
            degraded: coverage.watcher.as_ref().err().map(ToString::to_string),
            full_walks: self.full_walks,
        }
    }

    /// A request that began before the rules changed brings an older list, which the set ignores.
    pub(crate) fn sync(&mut self, deny: &Arc<DenyList>) -> Result<View> {
        let newest = self
            .deny
            .as_ref()
            .filter(|known| known.serial() >= deny.serial());
        let deny_changed = newest.is_none();
        let deny = self.deny.insert(newest.unwrap_or(deny).clone()).clone();
        let root_identity = Stamp::at(&self.root).ok().map(|stamp| stamp.identity());
        let root_changed =
            std::mem::replace(&mut self.root_identity, root_identity) != root_identity;
        let mut coverage = self.coverage.lock();
        let reasons = [
            (deny_changed, "the deny list changed"),
            (root_changed, "the root was replaced"),
            (coverage.watcher.is_err(), NO_WATCHER),
            (
                coverage.rule_files.values_mut().any(Sentinel::changed),
                "an ignore file changed",
            ),
        ];
        drop(coverage);
        let reason = reasons
            .iter()
            .find(|(holds, _)| *holds)
            .map(|(_, reason)| *reason);
        self.pending_rescan = self.pending_rescan.or(reason);
        self.refresh(&deny)
    }

    /// Returns `None` before the first sync.
    pub(crate) fn follow_events(&mut self) -> Option<Result<View>> {
        let deny = self.deny.clone()?;
        Some(self.refresh(&deny))
    }

    /// Takes the files that `deny` denies out of `view`, unless the set has left them out already.
    pub(crate) fn restrict(&mut self, view: View, deny: &Arc<DenyList>) -> View {
        if self.deny.as_ref().is_some_and(|own| Arc::ptr_eq(own, deny)) {
            return view;
        }
        let earlier = self
            .restrictions
            .extract_if(.., |it| Arc::ptr_eq(&it.deny, deny))
            .next();
        let restriction = Restriction::update(earlier, deny, &view);
        // A list that only its restriction holds belongs to no policy any more.
        self.restrictions
            .retain(|it| Arc::strong_count(&it.deny) > 1);
        self.restrictions.push(restriction.clone());
        View {
            restriction: Some(restriction),
            ..view
        }
    }

    fn refresh(&mut self, deny: &Arc<DenyList>) -> Result<View> {
        let suspects = self.collect_suspects();
        // The events are gone from the queue, so a failure below must lead to a full walk.
        self.pending_rescan = Some("the last walk failed");
        // Inodes with several names that changed, each with whether it surely was written.
        let mut linked = BTreeMap::new();
        let walked = if suspects.walk.is_empty() {
            Ok(())
        } else {
            self.rewalk(&suspects.walk, deny, &mut linked)
        };
        for (path, written) in suspects.restat {
            if let Some(metadata) = self
                .restat(&path, written)
                .filter(|metadata| metadata.nlink() > 1)
            {
                *linked.entry(Stamp::of(&metadata).identity()).or_default() |= written;
            }
        }
        self.restat_other_names(&linked);
        walked?;
        self.pending_rescan = None;
        Ok(View {
            set: self.set.clone(),
            restriction: None,
        })
    }

    fn collect_suspects(&mut self) -> Suspects {
        let mut suspects = Suspects::default();
        suspects
            .restat
            .extend(self.swept.drain(..).map(|path| (path, false)));
        if let Ok(watcher) = &mut self.coverage.lock().watcher {
            watcher.drain(|event| {
                let (Event::Written(path) | Event::Touched(path) | Event::Entry(path)) = &event
                else {
                    self.pending_rescan.get_or_insert("file events were lost");
                    return;
                };
                let path = RelPath::within(&self.root, path);
                if RULE_NAMES
                    .iter()
                    .any(|name| name.as_bytes() == path.file_name())
                {
                    suspects.walk.insert(path.parent());
                }
                match event {
                    Event::Entry(_) => drop(suspects.walk.insert(path)),
                    _ => {
                        *suspects.restat.entry(path).or_default() |=
                            matches!(event, Event::Written(_))
                    }
                }
            });
        }
        if let Some(reason) = self.pending_rescan {
            match reason {
                NO_WATCHER => tracing::debug!("walking the whole tree: {reason}"),
                _ => tracing::info!("walking the whole tree: {reason}"),
            }
            suspects.walk.insert(RelPath::default());
        }
        suspects
    }

    fn rewalk(
        &mut self,
        paths: &BTreeSet<RelPath>,
        deny: &Arc<DenyList>,
        linked: &mut BTreeMap<(u64, u64), bool>,
    ) -> Result<()> {
        let everything = BTreeSet::from([RelPath::default()]);
        let is_full = paths.contains(&RelPath::default());
        let paths = if is_full { &everything } else { paths };
        let found = self.walk_and_watch(paths, is_full, deny)?;
        self.full_walks += u64::from(is_full);
        let (denied, listed): (Vec<_>, Vec<_>) = found
            .iter()
            .partition(|(path, _)| deny.denies(path.as_path()));

        if is_full && self.full_walks == 1 {
            let entry = |path: &RelPath, metadata| {
                let stamp = Stamp::of(metadata);
                let witness = if stamp.is_racy() {
                    Witness::take(&self.root.join(path.as_path()), &stamp)
                } else {
                    Witness::NotNeeded
                };
                FileEntry {
                    stamp,
                    changed_at: 0,
                    witness,
                }
            };
            let files = listed
                .iter()
                .map(|(path, metadata)| (path.clone(), entry(path, metadata)))
                .collect();
            Arc::make_mut(&mut self.set).files = files;
        } else {
            let still_listed: HashSet<&RelPath> = listed.iter().map(|(path, _)| path).collect();
            let known = paths.iter().flat_map(|path| {
                self.set
                    .files
                    .get_key_value(path)
                    .into_iter()
                    .chain(self.set.files.range(below(path)))
            });
            let gone: Vec<_> = known
                .map(|(path, _)| path)
                .filter(|path| !still_listed.contains(path))
                .cloned()
                .collect();
            for path in gone {
                self.remove(&path);
            }
            for (path, metadata) in &listed {
                if self.update(path, metadata, false) && metadata.nlink() > 1 {
                    linked.entry(Stamp::of(metadata).identity()).or_default();
                }
            }
        }

        let elsewhere = self
            .set
            .denied
            .iter()
            .filter(|known| !paths.iter().any(|path| known.is_within(path)));
        let denied: BTreeSet<_> = elsewhere
            .chain(denied.iter().map(|(path, _)| path))
            .cloned()
            .collect();
        if denied != self.set.denied {
            Arc::make_mut(&mut self.set).denied = denied;
        }
        Ok(())
    }

    /// Lists the files at and under `paths`, and makes the watches there match the folders found.
    fn walk_and_watch(
        &self,
        paths: &BTreeSet<RelPath>,
        is_full: bool,
        deny: &Arc<DenyList>,
    ) -> Result<Vec<(RelPath, Metadata)>> {
        let mut earlier_folders = Vec::new();
        {
            let mut coverage = self.coverage.lock();
            for path in paths {
                earlier_folders.extend(coverage.folders.take(path));
                earlier_folders.extend(coverage.folders.extract_if(below(path), |_| true));
            }
            if is_full {
                let outside = walk::rule_files_outside(&self.root).into_iter();
                coverage.rule_files = outside
                    .map(|path| (path.clone(), Sentinel::new(path)))
                    .collect();
            }
        }
        let (root, coverage) = (self.root.clone(), self.coverage.clone());
        let walk = Walk {
            root: &self.root,
            top: &self.root,
            deny: deny.clone(),
            obey_ignore_rules: true,
            only: (!is_full).then_some(paths),
        };
        let found = walk.run(move |folder| cover(&coverage, &root, folder));

        let Coverage {
            watcher, folders, ..
        } = &mut *self.coverage.lock();
        if let Ok(watcher) = watcher {
            for folder in earlier_folders
                .iter()
                .filter(|folder| !folders.contains(*folder))
            {
                watcher.remove(&self.root.join(folder.as_path()));
            }
        }
        found
    }

    /// Looks again at a file whose place in the set is settled.
    fn restat(&mut self, path: &RelPath, written: bool) -> Option<Metadata> {
        let metadata = self
            .root
            .join(path.as_path())
            .symlink_metadata()
            .ok()
            .filter(Metadata::is_file)?;
        if self.set.files.contains_key(path) {
            self.update(path, &metadata, written);
        }
        Some(metadata)
    }

    fn restat_other_names(&mut self, linked: &BTreeMap<(u64, u64), bool>) {
        if linked.is_empty() {
            return;
        }
        let names = self.set.files.iter().filter_map(|(path, entry)| {
            Some((path.clone(), *linked.get(&entry.stamp.identity())?))
        });
        for (path, written) in names.collect::<Vec<_>>() {
            self.restat(&path, written);
        }
    }

    /// Returns whether the file changed. A long write sets the stamp at its start, so `written` overrules the stamp.
    fn update(&mut self, path: &RelPath, metadata: &Metadata, written: bool) -> bool {
        let stamp = Stamp::of(metadata);
        let known = self.set.files.get(path).copied();
        let same_stamp = known.filter(|known| known.stamp == stamp && !written);
        if same_stamp.is_some_and(|known| known.witness == Witness::NotNeeded) {
            return false;
        }
        let absolute = self.root.join(path.as_path());
        let witness = Witness::take(&absolute, &stamp);
        let unchanged = same_stamp.filter(|known| known.witness.confirms(&absolute, &stamp));
        let set = Arc::make_mut(&mut self.set);
        let changed_at = unchanged.map_or_else(
            || set.log.record(path.clone(), known.is_some()),
            |known| known.changed_at,
        );
        set.files.insert(
            path.clone(),
            FileEntry {
                stamp,
                changed_at,
                witness,
            },
        );
        if let Some(known) = known.filter(|known| known.stamp != stamp) {
            self.contents.forget(&known.stamp);
        }
        unchanged.is_none()
    }

    fn remove(&mut self, path: &RelPath) {
        let set = Arc::make_mut(&mut self.set);
        if let Some(known) = set.files.remove(path) {
            set.log.record(path.clone(), true);
            self.contents.forget(&known.stamp);
        }
    }

    /// Whether a sweep is due; if so, the caller must start it.
    pub(crate) fn take_sweep_turn(&mut self) -> bool {
        let pause = MIN_SWEEP_PAUSE.max(SWEEP_PAUSE_PER_FILE * self.set.files.len() as u32);
        let is_due = self.last_sweep.elapsed() >= pause;
        if is_due {
            self.last_sweep = Instant::now();
        }
        is_due
    }
}

fn cover(coverage: &Mutex<Coverage>, root: &Path, folder: &Path) {
    {
        let mut coverage = coverage.lock();
        coverage.folders.insert(RelPath::within(root, folder));
        if let Ok(watcher) = &mut coverage.watcher
            && let Err(error) = watcher.add(folder)
        {
            tracing::warn!("walking the tree for every request from now on: {error}");
            coverage.watcher = Err(error);
        }
    }
    for path in walk::unwatched_rule_files(folder) {
        coverage
            .lock()
            .rule_files
            .entry(path.clone())
            .or_insert_with(|| Sentinel::new(path));
    }
}

/// Finds writes that raised no event: through a mapping, or through a hard link from outside.
pub(crate) fn sweep_in_background(tree: Weak<Mutex<Tree>>, view: View) {
    let sweep = move || {
        let Some(root) = tree.upgrade().map(|tree| tree.lock().root.clone()) else {
            return;
        };
        let files: Vec<_> = view
            .files()
            .map(|(path, entry)| (path.clone(), entry.stamp))
            .collect();
        drop(view);
        let differs = |(path, stamp): &(RelPath, Stamp)| {
            Stamp::at(&root.join(path.as_path())).is_ok_and(|now| now != *stamp)
        };
        let changed: Vec<_> = files
            .into_iter()
            .filter(differs)
            .map(|(path, _)| path)
            .collect();
        if let Some(tree) = tree.upgrade() {
            tree.lock().swept.extend(changed);
        }
    };
    if let Err(error) = std::thread::Builder::new()
        .name("sweep".into())
        .spawn(sweep)
    {
        tracing::warn!("skipping a sweep: {error}");
    }
}
