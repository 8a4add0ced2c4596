//! Which files hold which terms. It is brought up to date by each question, and by nothing else.
//!
//! Invariant: a [`Selection`] holds each file of its scope once, as of the version that was listed.

mod batch;
mod segment;

use foldhash::HashMap;
use vfs::{Cancel, RelPath, Vfs};

use self::batch::Batch;
pub use self::batch::MAX_FILE_BYTES;
pub(crate) use self::batch::{Content, Listed};
pub(crate) use self::segment::Occurrences;
use crate::terms::Term;

/// Batches are no larger than this, which bounds the memory that building one takes.
const MAX_BATCH_BYTES: u64 = 24 << 20;
const MIN_BATCH_BYTES: u64 = 256 << 10;
/// The work is divided into this many batches where their sizes allow, to keep all cores busy.
const BATCHES: u64 = 8;
/// Edits leave small batches behind. Past this many, their files are read again together.
const MAX_SMALL_BATCHES: usize = 32;

#[derive(Default)]
pub(crate) struct Index {
    batches: Vec<Batch>,
    /// Maps a path to the batch that has its latest version, and its number there.
    places: HashMap<RelPath, (u32, u32)>,
    /// The serial number of the masker that the files were read through.
    masker: u64,
}

/// The index, as it concerns the files of one scope.
pub(crate) struct Selection<'a> {
    pub files: Vec<(&'a RelPath, Content)>,
    batches: &'a [Batch],
    /// For each file of each batch, this holds its position in `files`, if it has one.
    positions: Vec<Vec<Option<u32>>>,
}

impl Index {
    /// Indexes those of `files` that are new or have changed. With `are_all`, it forgets any others.
    ///
    /// Returns `None` if the request was cancelled. The batches that were finished are kept.
    pub fn select(
        &mut self,
        vfs: &Vfs,
        files: &[Listed],
        are_all: bool,
        cancel: &Cancel,
    ) -> Option<Selection<'_>> {
        let masker = vfs.policy().masker.serial();
        if std::mem::replace(&mut self.masker, masker) != masker && !self.batches.is_empty() {
            tracing::info!("indexing words again: the known secrets have changed");
            self.keep_batches(|_| false);
        }
        let mut places = self.places_of(files);
        if places.contains(&None) || are_all && self.places.len() > files.len() {
            self.drop_wasteful_batches(&places, are_all);
            let missing = files.iter().filter(|it| self.place_of(it).is_none());
            self.add(vfs, &Vec::from_iter(missing), cancel)?;
            places = Vec::from_iter(files.iter().map(|it| self.places.get(&it.path).copied()));
        }
        let mut selection = Selection {
            files: Vec::with_capacity(files.len()),
            batches: &self.batches,
            positions: Vec::from_iter(self.batches.iter().map(|it| vec![None; it.files.len()])),
        };
        for (batch, number) in places.into_iter().flatten() {
            let (batch, number) = (batch as usize, number as usize);
            let (file, content) = &self.batches[batch].files[number];
            selection.positions[batch][number] = Some(selection.files.len() as u32);
            selection.files.push((&file.path, *content));
        }
        Some(selection)
    }

    pub fn heap_bytes(&self) -> usize {
        let size = |it: &Batch| it.segment.heap_bytes() + size_of_val(&*it.files);
        let places = self.places.capacity() * size_of::<(RelPath, (u32, u32))>();
        self.batches.iter().map(size).sum::<usize>() + places
    }

    fn places_of(&self, files: &[Listed]) -> Vec<Option<(u32, u32)>> {
        files.iter().map(|it| self.place_of(it)).collect()
    }

    /// A file that could not be read is tried again, since it may become readable with no change.
    fn place_of(&self, file: &Listed) -> Option<(u32, u32)> {
        let (batch, number) = *self.places.get(&file.path)?;
        let (known, content) = &self.batches[batch as usize].files[number as usize];
        (known == file && *content != Content::Unreadable).then_some((batch, number))
    }

    /// Drops the batches that are mostly out of date, and the small ones if they are too many.
    fn drop_wasteful_batches(&mut self, current: &[Option<(u32, u32)>], are_all: bool) {
        if are_all {
            let current = foldhash::HashSet::from_iter(current.iter().flatten());
            self.places.retain(|_, place| current.contains(place));
        }
        let mut live_bytes = vec![0; self.batches.len()];
        for &(batch, number) in self.places.values() {
            let file = &self.batches[batch as usize].files[number as usize];
            live_bytes[batch as usize] += weight(&file.0);
        }
        let is_small = |bytes: &u64| *bytes < MIN_BATCH_BYTES;
        let has_too_many = live_bytes.iter().filter(|it| is_small(it)).count() > MAX_SMALL_BATCHES;
        let is_kept = Vec::from_iter(self.batches.iter().zip(&live_bytes).map(|(batch, live)| {
            let all: u64 = batch.files.iter().map(|it| weight(&it.0)).sum();
            2 * live > all && !(has_too_many && is_small(live))
        }));
        if is_kept.contains(&false) {
            self.keep_batches(|batch| is_kept[batch]);
        }
    }

    fn keep_batches(&mut self, is_kept: impl Fn(usize) -> bool) {
        let mut new_numbers = Vec::new();
        for (number, batch) in std::mem::take(&mut self.batches).into_iter().enumerate() {
            new_numbers.push(is_kept(number).then_some(self.batches.len() as u32));
            self.batches.extend(is_kept(number).then_some(batch));
        }
        self.places.retain(|_, (batch, _)| {
            let new_number = new_numbers[*batch as usize];
            new_number.inspect(|it| *batch = *it).is_some()
        });
    }

    fn add(&mut self, vfs: &Vfs, files: &[&Listed], cancel: &Cancel) -> Option<()> {
        tracing::debug!("indexing the words of {} files", files.len());
        let total: u64 = files.iter().map(|it| weight(it)).sum();
        let limit = (total / BATCHES).clamp(MIN_BATCH_BYTES, MAX_BATCH_BYTES);
        let mut bytes = 0;
        let groups = Vec::from_iter(files.split_inclusive(|file| {
            bytes = weight(file) + if bytes < limit { bytes } else { 0 };
            bytes >= limit
        }));
        let batches = parallel::map(&groups, |files| Batch::read(vfs, files, cancel));
        for batch in batches.into_iter().flatten() {
            for (number, (file, _)) in batch.files.iter().enumerate() {
                let place = (self.batches.len() as u32, number as u32);
                self.places.insert(file.path.clone(), place);
            }
            self.batches.push(batch);
        }
        (!cancel.is_cancelled()).then_some(())
    }
}

/// Estimates the work of indexing a file, in bytes.
fn weight(file: &Listed) -> u64 {
    1024 + file.stamp.size.min(MAX_FILE_BYTES)
}

impl Selection<'_> {
    /// Lists the files that hold `term`, by their positions in `files`.
    pub fn postings(&self, term: Term) -> Vec<(usize, Occurrences)> {
        let mut found = Vec::new();
        for (batch, positions) in self.batches.iter().zip(&self.positions) {
            batch.segment.postings(term, |number, occurrences| {
                found.extend(positions[number].map(|it| (it as usize, occurrences)));
            });
        }
        found
    }
}
