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
use crate::first_walk::{FirstWalk, Publisher};
use crate::hard_links::HardLinks;
use crate::open::Stamper;
use crate::polled::PolledFile;
use crate::racy::RacyHash;
use crate::view::{FileSet, Restriction, below};
use crate::walk::{self, Gap, IgnoreRules, RULE_NAMES, Walk, Walked, WalkedFile};
use crate::watch::{self, Backend, Event, Watcher};
use crate::{Contents, Cursor, Error, FileEntry, RelPath, Result, Stamp, View};

/// The pause between sweeps grows with the tree, which keeps them under 1% of a core.
const MIN_SWEEP_PAUSE: Duration = Duration::from_secs(5);
const SWEEP_PAUSE_PER_FILE: Duration = Duration::from_micros(400);
/// The request that finds a sweep due is mostly over by then.
const SWEEP_DELAY: Duration = Duration::from_millis(100);

const NO_WATCHER: &str = "there is no watcher";

#[derive(Clone, Debug)]
pub struct WatchStatus {
    pub folders: usize,
    /// Says why every sync must walk the tree, and gives the remedy.
    pub degraded: Option<String>,
    pub full_walks: u64,
}

/// Holds all that reports changes. The walker's threads add to it.
struct Watches {
    watcher: Result<Box<dyn Watcher>, watch::Error>,
    folders: BTreeSet<RelPath>,
    rule_files: BTreeMap<PathBuf, PolledFile>,
}

pub(crate) struct Tracker {
    root: PathBuf,
    root_identity: Option<(u64, u64)>,
    contents: Arc<Contents>,
    watches: Arc<Mutex<Watches>>,
    set: Arc<FileSet>,
    /// The newest shared deny list, which the set leaves out. It is `None` before the first sync.
    deny: Option<Arc<DenyList>>,
    /// Holds the reason for a full walk at the next sync, if one is due.
    pending_rescan: Option<&'static str>,
    /// Each other deny list that is in use has a restriction, which hides its files.
    restrictions: Vec<Arc<Restriction>>,
    full_walks: u64,
    last_sweep: Instant,
    /// A sweep found these files changed, and the next sync looks at them.
    swept: Vec<RelPath>,
    hard_links: HardLinks,
    /// The first sync takes this, whether or not it succeeds.
    publisher: Option<Publisher>,
}

/// The paths that one sync has to look at.
#[derive(Default)]
struct DirtyPaths {
    /// These files and folders may have joined or left the set.
    walk: BTreeSet<RelPath>,
    /// These files may have changed. The flag is set for one that was certainly written.
    restat: BTreeMap<RelPath, bool>,
}

impl Tracker {
    pub(crate) fn new(root: PathBuf, backend: Backend, contents: Arc<Contents>) -> Self {
        let watcher = backend.start().inspect_err(log_no_watcher);
        let watches = Watches {
            watcher,
            folders: BTreeSet::new(),
            rule_files: BTreeMap::new(),
        };
        Self {
            root,
            root_identity: None,
            contents,
            watches: Arc::new(Mutex::new(watches)),
            set: Arc::new(FileSet {
                files: BTreeMap::new(),
                denied: BTreeSet::new(),
                gaps: BTreeMap::new(),
                log: ChangeLog::new(),
            }),
            deny: None,
            pending_rescan: Some("this is the first walk"),
            restrictions: Vec::new(),
            full_walks: 0,
            last_sweep: Instant::now(),
            swept: Vec::new(),
            hard_links: HardLinks::default(),
            publisher: Some(Publisher::default()),
        }
    }

    pub(crate) fn first_walk(&self) -> Weak<FirstWalk> {
        (self.publisher.as_ref()).map_or_else(Weak::new, Publisher::subscribe)
    }

    pub(crate) fn cursor(&self) -> Cursor {
        self.set.log.cursor()
    }

    pub(crate) fn heap_bytes(&self) -> usize {
        let entry = |path: &RelPath| size_of::<(RelPath, FileEntry)>() + path.heap_bytes();
        self.set.files.keys().map(entry).sum::<usize>() + self.set.log.heap_bytes()
    }

    pub(crate) fn status(&self) -> WatchStatus {
        let watches = self.watches.lock();
        WatchStatus {
            folders: watches.watcher.as_ref().map_or(0, |it| it.folders()),
            degraded: watches.watcher.as_ref().err().map(ToString::to_string),
            full_walks: self.full_walks,
        }
    }

    /// A request that began before the rules changed brings an older list, which the set ignores.
    pub(crate) fn sync(&mut self, deny: &Arc<DenyList>) -> Result<View> {
        let publisher = self.publisher.take();
        let newest = self.deny.as_ref().filter(|it| it.serial() >= deny.serial());
        let deny_changed = newest.is_none();
        let deny = self.deny.insert(newest.unwrap_or(deny).clone()).clone();
        let root_identity = Stamp::at(&self.root).ok().map(|stamp| stamp.identity());
        if root_identity.is_none() {
            self.root_identity = None;
            return Err(Error::RootGone(self.root.display().to_string()));
        }
        let root_changed =
            std::mem::replace(&mut self.root_identity, root_identity) != root_identity;
        let mut watches = self.watches.lock();
        let rules_changed = watches.rule_files.values_mut().any(PolledFile::changed);
        let reason = (self.pending_rescan)
            .or(deny_changed.then_some("the deny list changed"))
            .or(root_changed.then_some("the root was replaced"))
            .or(watches.watcher.is_err().then_some(NO_WATCHER))
            .or(rules_changed.then_some("an ignore file changed"));
        drop(watches);
        self.pending_rescan = reason;
        self.refresh(&deny, publisher)
    }

    /// Returns `None` before the first sync.
    pub(crate) fn follow_events(&mut self) -> Option<Result<View>> {
        let deny = self.deny.clone()?;
        Some(self.refresh(&deny, None))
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

    fn refresh(&mut self, deny: &Arc<DenyList>, publisher: Option<Publisher>) -> Result<View> {
        let dirty = self.collect_dirty_paths();
        // The events are gone from the queue, so a failure below must lead to a full walk.
        self.pending_rescan = Some("the last walk failed");
        // This gathers the changed inodes that have several hard links, flagged as in `restat`.
        let mut linked = BTreeMap::new();
        let walked = self.rewalk(&dirty.walk, deny, &mut linked, publisher);
        for (path, written) in dirty.restat {
            // The other names of a file that is followed are followed too.
            let is_followed = self.hard_links.follows(&path);
            if let Some(metadata) = self.restat(&path, written)
                && metadata.nlink() > 1
                && !is_followed
            {
                *linked.entry(Stamp::of(&metadata).identity()).or_default() |= written;
            }
        }
        self.restat_hard_links(&linked);
        walked?;
        self.pending_rescan = None;
        Ok(View {
            set: self.set.clone(),
            restriction: None,
        })
    }

    fn collect_dirty_paths(&mut self) -> DirtyPaths {
        let mut dirty = DirtyPaths::default();
        let swept = self.swept.drain(..).chain(self.hard_links.take_due());
        dirty.restat.extend(swept.map(|path| (path, false)));
        if let Ok(watcher) = &mut self.watches.lock().watcher {
            watcher.drain(&mut |event| {
                let (Event::Written(path) | Event::Touched(path) | Event::Entry(path)) = &event
                else {
                    self.pending_rescan.get_or_insert("file events were lost");
                    return;
                };
                let path = RelPath::within(&self.root, path);
                if RULE_NAMES.map(str::as_bytes).contains(&path.file_name()) {
                    tracing::debug!("walking the folder of {path}: its ignore rules may differ");
                    dirty.walk.insert(path.parent());
                }
                if let Event::Entry(_) = event {
                    dirty.walk.insert(path);
                } else {
                    *dirty.restat.entry(path).or_default() |= matches!(event, Event::Written(_));
                }
            });
        }
        let has_root = dirty.walk.contains(&RelPath::default());
        let root_reason = has_root.then_some("the root or its ignore rules changed");
        if let Some(reason) = self.pending_rescan.or(root_reason) {
            match reason {
                NO_WATCHER => tracing::debug!("walking the whole tree: {reason}"),
                _ => tracing::info!("walking the whole tree: {reason}"),
            }
            dirty.walk.insert(RelPath::default());
        }
        dirty
    }

    fn rewalk(
        &mut self,
        paths: &BTreeSet<RelPath>,
        deny: &Arc<DenyList>,
        linked: &mut BTreeMap<(u64, u64), bool>,
        publisher: Option<Publisher>,
    ) -> Result<()> {
        if paths.is_empty() {
            return Ok(());
        }
        let everything = BTreeSet::from([RelPath::default()]);
        let is_full = paths.contains(&RelPath::default());
        let paths = if is_full { &everything } else { paths };
        let Walked { files: found, gaps } =
            self.walk_and_watch(paths, is_full, deny, publisher.as_ref())?;
        if let Some(publisher) = publisher {
            publisher.complete(self.cursor());
        }
        self.replace_gaps(paths, gaps);
        self.full_walks += u64::from(is_full);
        let (denied, listed): (Vec<_>, Vec<_>) = found.iter().partition(|it| it.is_denied);

        if is_full && self.full_walks == 1 {
            let entry = |&WalkedFile {
                             ref path, stamp, ..
                         }: &WalkedFile| {
                // Checking first saves building the absolute path of nearly every file.
                let racy_hash = match stamp.is_racy() {
                    true => RacyHash::take(&self.root.join(path.as_path()), &stamp),
                    false => RacyHash::NotNeeded,
                };
                FileEntry {
                    stamp,
                    changed_at: 0,
                    racy_hash,
                }
            };
            let files = listed.iter().map(|it| (it.path.clone(), entry(it)));
            Arc::make_mut(&mut self.set).files = files.collect();
            for file in listed.iter().filter(|it| it.is_linked) {
                self.follow_hard_links(&file.path, true);
            }
        } else {
            let still_listed: HashSet<&RelPath> = listed.iter().map(|it| &it.path).collect();
            let files = &self.set.files;
            let known = paths
                .iter()
                .flat_map(|path| files.range(below(path)).chain(files.get_key_value(path)));
            let gone: Vec<_> = known
                .map(|(path, _)| path)
                .filter(|path| !still_listed.contains(path))
                .cloned()
                .collect();
            for path in gone {
                self.remove(&path);
            }
            for file in &listed {
                if self.update(&file.path, file.stamp, file.is_linked, false) && file.is_linked {
                    linked.entry(file.stamp.identity()).or_default();
                }
            }
        }

        let mut all_denied = self.set.denied.clone();
        all_denied.retain(|known| !paths.iter().any(|path| known.is_within(path)));
        all_denied.extend(denied.iter().map(|it| it.path.clone()));
        if all_denied != self.set.denied {
            Arc::make_mut(&mut self.set).denied = all_denied;
        }
        Ok(())
    }

    /// Makes `found` the gaps at and under `paths`.
    fn replace_gaps(&mut self, paths: &BTreeSet<RelPath>, mut found: BTreeMap<RelPath, Gap>) {
        let gaps = &self.set.gaps;
        let known = paths
            .iter()
            .flat_map(|path| gaps.range(below(path)).chain(gaps.get_key_value(path)));
        let known = BTreeMap::from_iter(known.map(|(path, gap)| (path.clone(), gap.clone())));
        if known != found {
            let gaps = &mut Arc::make_mut(&mut self.set).gaps;
            gaps.retain(|path, _| !known.contains_key(path));
            gaps.append(&mut found);
        }
    }

    /// Lists the files at and under `paths`, and makes the watches there match the folders found.
    fn walk_and_watch(
        &self,
        paths: &BTreeSet<RelPath>,
        is_full: bool,
        deny: &Arc<DenyList>,
        publisher: Option<&Publisher>,
    ) -> Result<Walked> {
        let mut earlier_folders = Vec::new();
        {
            let mut watches = self.watches.lock();
            for path in paths {
                earlier_folders.extend(watches.folders.take(path));
                earlier_folders.extend(watches.folders.extract_if(below(path), |_| true));
            }
            if is_full {
                let outside = walk::rule_files_outside(&self.root).into_iter();
                watches.rule_files = outside
                    .map(|path| (path.clone(), PolledFile::new(path)))
                    .collect();
            }
        }
        let (root, watches) = (self.root.clone(), self.watches.clone());
        let walk = Walk {
            root: &self.root,
            top: &self.root,
            deny: deny.clone(),
            rules: IgnoreRules::All,
            only: (!is_full).then_some(paths),
            publisher,
        };
        let found = walk.run(move |folder| watch_folder(&watches, &root, folder));

        let watches = &mut *self.watches.lock();
        earlier_folders.retain(|folder| !watches.folders.contains(folder));
        if let Ok(watcher) = &mut watches.watcher {
            for folder in earlier_folders {
                watcher.remove(&self.root.join(folder.as_path()));
            }
        }
        found
    }

    /// Updates a file's entry from its metadata, without adding or removing the file.
    fn restat(&mut self, path: &RelPath, written: bool) -> Option<Metadata> {
        let absolute = self.root.join(path.as_path());
        let metadata = absolute.symlink_metadata().ok().filter(Metadata::is_file)?;
        if self.set.files.contains_key(path) {
            self.update(path, Stamp::of(&metadata), metadata.nlink() > 1, written);
        }
        Some(metadata)
    }

    fn restat_hard_links(&mut self, linked: &BTreeMap<(u64, u64), bool>) {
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

    /// Records a file's new state, and returns whether it changed. With `written`, it has changed
    /// even if its stamp has not, since a long write sets the stamp only at its start.
    fn update(&mut self, path: &RelPath, stamp: Stamp, is_linked: bool, written: bool) -> bool {
        let known = self.set.files.get(path).copied();
        let same_stamp = known.filter(|known| known.stamp == stamp && !written);
        if same_stamp.is_some_and(|known| known.racy_hash == RacyHash::NotNeeded) {
            return false;
        }
        let absolute = self.root.join(path.as_path());
        let racy_hash = RacyHash::take(&absolute, &stamp);
        let unchanged = same_stamp.filter(|known| known.racy_hash.confirms(&absolute, &stamp));
        let set = Arc::make_mut(&mut self.set);
        let changed_at = unchanged.map_or_else(
            || set.log.record(path.clone(), known.is_some()),
            |known| known.changed_at,
        );
        let entry = FileEntry {
            stamp,
            changed_at,
            racy_hash,
        };
        set.files.insert(path.clone(), entry);
        let is_replaced = known.is_none_or(|known| known.stamp.identity() != stamp.identity());
        let is_followed = self.hard_links.follows(path);
        if is_linked != is_followed || is_linked && is_replaced {
            self.follow_hard_links(path, is_linked);
        }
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
        if self.hard_links.follows(path) {
            self.follow_hard_links(path, false);
        }
    }

    /// Without a watcher this does nothing, since every sync then compares every stamp.
    fn follow_hard_links(&mut self, path: &RelPath, is_linked: bool) {
        if let Ok(watcher) = &mut self.watches.lock().watcher {
            self.hard_links
                .set(&self.root, path, is_linked, watcher.as_mut());
        }
    }

    /// Returns whether a sweep is due. If so, the caller must start it.
    pub(crate) fn take_sweep_turn(&mut self) -> bool {
        let pause = MIN_SWEEP_PAUSE.max(SWEEP_PAUSE_PER_FILE * self.set.files.len() as u32);
        let is_due = self.last_sweep.elapsed() >= pause;
        if is_due {
            self.last_sweep = Instant::now();
        }
        is_due
    }
}

fn log_no_watcher(error: &watch::Error) {
    tracing::warn!("walking the tree for every request from now on: {error}");
}

fn watch_folder(watches: &Mutex<Watches>, root: &Path, folder: &Path) {
    {
        let mut watches = watches.lock();
        watches.folders.insert(RelPath::within(root, folder));
        if let Ok(watcher) = &mut watches.watcher
            && let Err(error) = watcher.add(folder)
        {
            log_no_watcher(&error);
            watches.watcher = Err(error);
        }
    }
    for path in walk::unwatched_rule_files(folder) {
        watches
            .lock()
            .rule_files
            .entry(path.clone())
            .or_insert_with(|| PolledFile::new(path));
    }
}

/// Compares every stamp, to find writes that raised no event because they went through a mapping or
/// through a hard link that was made from outside since the file was last seen.
pub(crate) fn sweep_in_background(tracker: Weak<Mutex<Tracker>>) {
    let sweep = move || {
        std::thread::sleep(SWEEP_DELAY);
        let Some((root, set)) = tracker.upgrade().map(|it| {
            let tracker = it.lock();
            (tracker.root.clone(), tracker.set.clone())
        }) else {
            return;
        };
        let stamps = set.files.iter().map(|(path, it)| (path.clone(), it.stamp));
        let (mut changed, mut stamper) = (Vec::from_iter(stamps), Stamper::default());
        drop(set);
        changed.retain(|(path, stamp)| {
            let now = stamper.stat(&root.join(path.as_path()));
            now.is_some_and(|(now, _)| now != *stamp)
        });
        if !changed.is_empty() {
            tracing::info!(
                "a sweep found {} files changed since the last sync",
                changed.len()
            );
        }
        let changed = changed.into_iter().map(|(path, _)| path);
        if let Some(tracker) = tracker.upgrade() {
            tracker.lock().swept.extend(changed);
        }
    };
    let thread = std::thread::Builder::new().name("sweep".into());
    if let Err(error) = thread.spawn(sweep) {
        tracing::warn!("skipping a sweep: {error}");
    }
}
