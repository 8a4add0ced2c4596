//! One round of indexing. A pending file takes the document of its content from any segment of the
//! repository, and only what no segment has is indexed.

use std::sync::Arc;
use std::time::{Duration, Instant};

use foldhash::{HashMap, HashSet};
use parking_lot::Mutex;
use vfs::{Reader, RelPath, Retain};

use super::Index;
use super::folder::Lock;
use super::foreground::Pause;
use super::manifest::{KnownFiles, SegmentId};
use super::merging::{self, SEGMENT_BYTES};
use super::shard::{FileState, Member};
use super::store::{Store, StoredSegment};
use crate::content::{ContentId, MAX_FILE_BYTES, indexed_part};
use crate::segment::Builder;

/// Even an empty file takes a signature's worth of work and space.
const MIN_FILE_BYTES: u64 = 4 << 10;
const MAX_THREADS: usize = 8;
const FILES_PER_BATCH: usize = 256;
const LOCK_RETRY: Duration = Duration::from_millis(50);
/// A daemon that holds the lock for this long and adds no segment is taken to be stopped.
const LOCK_TIMEOUT: Duration = Duration::from_secs(20);

/// A file that is to get a document.
#[derive(Clone)]
struct File {
    path: RelPath,
    state: FileState,
    content: Option<ContentId>,
}

pub(super) struct Update<'a> {
    index: &'a Index,
    store: &'a Store,
    is_large: bool,
}

impl<'a> Update<'a> {
    pub(super) fn new(index: &'a Index, store: &'a Store) -> Self {
        let is_large = index.catalog.lock().has_much_due();
        Self {
            index,
            store,
            is_large,
        }
    }

    /// Places the files that an earlier daemon identified, and that have not changed since.
    pub(super) fn restore(&self, known: &KnownFiles) {
        let pending = self.index.catalog.lock().current.pending.clone();
        let unchanged = pending.iter().filter(|(_, state)| state.changed_at == 0);
        let files = unchanged.map(|(path, state)| File {
            path: path.clone(),
            state: *state,
            content: known.get(path, &state.stamp),
        });
        let mut files = Vec::from_iter(files);
        drop(pending);
        self.place(&mut files, &self.store.segments());
    }

    /// Returns whether files were left for later because they have only just changed.
    pub(super) fn run(&self) -> bool {
        let mut catalog = self.index.catalog.lock();
        catalog.is_indexing_much = self.is_large;
        let file = |(path, state): (&RelPath, &FileState)| File {
            path: path.clone(),
            state: *state,
            content: None,
        };
        let mut files = Vec::from_iter(catalog.current.pending.iter().map(file));
        drop(catalog);
        // A later daemon judges a file by its stamp alone, so a racy stamp must not be recorded.
        let racy = files.extract_if(.., |it| it.state.stamp.is_racy()).count();
        let mut has_changed = !files.is_empty();
        let mut lock = self.reuse(&mut files);
        // A file that keeps changing may take a document at once, but must wait for a new one.
        let mut catalog = self.index.catalog.lock();
        files.retain(|it| catalog.backoff.is_due(&it.path, &it.state.stamp));
        catalog.begin_indexing(files.iter().map(|it| (&it.path, &it.state)));
        drop(catalog);
        lock = lock.or_else(|| self.store.try_lock());
        if lock.is_some() {
            has_changed |= self.add_moving_files(&mut files);
        }
        self.build(files);
        if !self.index.is_stopped() {
            self.record(has_changed);
            lock.inspect(|lock| self.store.remove_unused(lock));
        }
        self.index.catalog.lock().is_indexing_much = false;
        racy > 0
    }

    /// Places the files whose contents are indexed already. If some remain, it waits for the lock,
    /// since the daemon that holds it may be indexing just those.
    fn reuse(&self, files: &mut Vec<File>) -> Option<Lock> {
        let (mut seen, mut lock) = (HashSet::<SegmentId>::default(), None);
        let (total, mut last_progress) = (files.len(), Instant::now());
        while !files.is_empty() && !self.index.is_stopped() {
            let mut segments = self.store.segments();
            segments.retain(|it| seen.insert(it.id));
            if !segments.is_empty() {
                self.identify(files, &segments);
                self.place(files, &segments);
                last_progress = Instant::now();
            } else if lock.is_some() {
                break;
            } else if last_progress.elapsed() > LOCK_TIMEOUT {
                tracing::warn!("indexing without the lock: the daemon that has it does not go on");
                break;
            } else {
                lock = self.store.try_lock();
                if lock.is_none() {
                    std::thread::sleep(LOCK_RETRY);
                }
            }
        }
        if files.len() < total {
            tracing::info!("{} files were indexed already", total - files.len());
        }
        lock
    }

    /// Finds the content of each file that has the size of some document in `segments`.
    fn identify(&self, files: &mut [File], segments: &[Arc<StoredSegment>]) {
        let documents = segments.iter().flat_map(|it| &it.segment.documents);
        let sizes = HashSet::from_iter(documents.map(|it| it.size));
        let threads = files.len().div_ceil(FILES_PER_BATCH).min(MAX_THREADS);
        let batches = Mutex::new(files.chunks_mut(FILES_PER_BATCH));
        parallel::run(threads, |_| {
            let (mut reader, mut pause) = (self.index.vfs.contents().reader(), Pause::short());
            let own = std::iter::from_fn(|| batches.lock().next()).flatten();
            for file in own.take_while(|_| !self.index.is_stopped()) {
                if file.content.is_none() && sizes.contains(&file.state.stamp.size) {
                    self.index.foreground.wait_until_idle(&mut pause);
                    file.content = read(&mut reader, file, ContentId::of);
                }
            }
        });
    }

    /// Gives each file the first document in `segments` that has its content, and leaves the others.
    fn place(&self, files: &mut Vec<File>, segments: &[Arc<StoredSegment>]) {
        let contents = files.iter().filter_map(|it| it.content);
        let mut places = HashMap::with_capacity_and_hasher(files.len(), Default::default());
        places.extend(contents.map(|content| (content, None::<(u32, u32)>)));
        for (stored, segment) in segments.iter().zip(0..) {
            for (document, index) in stored.segment.documents.iter().zip(0..) {
                if let Some(place @ None) = places.get_mut(&document.content) {
                    *place = stored.verify().then_some((segment, index));
                }
            }
        }
        let mut members = Vec::from_iter(segments.iter().map(|_| Vec::new()));
        files.retain(|file| {
            let place = file.content.and_then(|content| places[&content]);
            if let Some((segment, document)) = place {
                members[segment as usize].push(Member::new(
                    file.path.clone(),
                    file.state,
                    document,
                ));
            }
            place.is_none()
        });
        // A file that was written while it was read has a new state by now.
        let Ok(view) = self.index.vfs.latest() else {
            return;
        };
        self.index.catalog.lock().advance(&view);
        drop(view);
        for (stored, members) in segments.iter().zip(members) {
            if !members.is_empty() {
                self.index.catalog.lock().adopt(stored.clone(), members);
            }
        }
    }

    /// Adds the files of the shards that are to be merged or compacted. Returns whether there were any.
    fn add_moving_files(&self, files: &mut Vec<File>) -> bool {
        let shards = self.index.catalog.lock().current.shards.clone();
        let batch = (!files.is_empty()).then(|| files.iter().map(|it| it.state.stamp.size).sum());
        let leaving = merging::shards_to_move(shards.values(), &self.store.used_by_others(), batch);
        let Some(newest) = leaving.iter().map(|shard| shard.stored.id).max() else {
            return false;
        };
        let mut moving = Vec::new();
        for shard in leaving {
            moving.extend(shard.live().map(|member| File {
                path: member.path.clone(),
                state: member.state,
                content: Some(shard.document_of(member).content),
            }));
        }
        // Another worktree may have moved them already. Older segments would send them in circles.
        let mut segments = self.store.segments();
        segments.retain(|it| it.id >> 32 > newest >> 32);
        self.place(&mut moving, &segments);
        files.append(&mut moving);
        files.sort_by(|a, b| a.path.cmp(&b.path));
        true
    }

    /// Indexes each distinct content once.
    fn build(&self, mut files: Vec<File>) {
        if files.is_empty() {
            return;
        }
        tracing::info!(
            "indexing {} files, which are new, changed or in segments to merge",
            files.len()
        );
        let groups = split(&mut files);
        let (threads, groups) = (
            groups.len().min(MAX_THREADS),
            Mutex::new(groups.into_iter()),
        );
        let claimed = Mutex::default();
        let shares = parallel::run(threads, |_| {
            let mut pause = if self.is_large {
                Pause::long()
            } else {
                Pause::short()
            };
            let (mut built, mut copies) = (Vec::new(), Vec::new());
            while let Some(group) = { groups.lock().next() } {
                let stored = self.segment_of(group, &claimed, &mut pause);
                let mut group =
                    Vec::from_iter(group.iter().filter(|it| it.content.is_some()).cloned());
                self.place(&mut group, stored.as_slice());
                built.extend(stored);
                copies.append(&mut group);
            }
            (built, copies)
        });
        let (built, copies): (Vec<_>, Vec<_>) = shares.into_iter().unzip();
        self.place(&mut copies.concat(), &built.concat());
    }

    /// Identifies the files, and indexes those whose contents nobody has `claimed`.
    fn segment_of(
        &self,
        files: &mut [File],
        claimed: &Mutex<HashSet<ContentId>>,
        pause: &mut Pause,
    ) -> Option<Arc<StoredSegment>> {
        let (mut builder, mut copy) = (Builder::new(), Vec::new());
        let mut reader = self.index.vfs.contents().reader();
        for file in files {
            self.index.foreground.wait_until_idle(pause);
            if self.index.is_stopped() {
                return None;
            }
            // A document must be of the very bytes that its id is, and mapped ones may change.
            let size = read(&mut reader, file, |indexed, size| {
                indexed.clone_into(&mut copy);
                size
            });
            file.content = size.map(|size| ContentId::of(&copy, size));
            match file.content.zip(size) {
                Some((content, size)) => {
                    let is_new = claimed.lock().insert(content);
                    if is_new {
                        builder.add(content, size, &copy);
                    }
                }
                None => self
                    .index
                    .catalog
                    .lock()
                    .mark_unindexable(&file.path, file.state),
            }
        }
        (!builder.is_empty()).then(|| self.store.save(builder.finish()))?
    }

    /// Tells the store what this worktree uses now.
    fn record(&self, has_changed: bool) {
        let mut catalog = self.index.catalog.lock();
        catalog.recorded = catalog.extent();
        let (shards, is_behind) = (catalog.current.shards.clone(), catalog.is_behind());
        drop(catalog);
        let files = shards.values().flat_map(|shard| {
            let live = shard.live();
            live.map(|it| (&it.path, &it.state.stamp, shard.document_of(it).content))
        });
        let known_files =
            (has_changed || !self.store.has_known_files()).then(|| KnownFiles::encode(files));
        let live = Vec::from_iter(shards.values().map(|it| (it.stored.clone(), it.live_bytes)));
        let problem = self.store.record(&live, is_behind, known_files).err();
        if let Some(problem) = &problem {
            tracing::warn!("keeping the index in memory: {problem}");
        }
        self.index.catalog.lock().problem = problem;
    }
}

/// Calls `visit` with the indexed part of a file and its size, unless it is too large or unreadable.
fn read<T>(reader: &mut Reader, file: &File, mut visit: impl FnMut(&[u8], u64) -> T) -> Option<T> {
    let visit = |bytes: &[u8]| Some(visit(indexed_part(bytes)?, bytes.len() as u64));
    let visited = reader.with_file(&file.path, &file.state.stamp, Retain::No, visit);
    visited.ok()?
}

/// Splits the files into runs, one for each segment.
fn split(files: &mut [File]) -> Vec<&mut [File]> {
    let weight = |file: &File| file.state.stamp.size.clamp(MIN_FILE_BYTES, MAX_FILE_BYTES);
    let (mut runs, mut rest) = (Vec::new(), files);
    while !rest.is_empty() {
        let mut bytes = 0;
        let last = rest.iter().position(|file| {
            bytes += weight(file);
            bytes >= SEGMENT_BYTES
        });
        let length = last.map_or(rest.len(), |last| last + 1);
        runs.extend(rest.split_off_mut(..length));
    }
    runs
}
