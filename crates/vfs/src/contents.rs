//! Reads files' bytes through a bounded cache of mappings.
//!
//! A mapping shows its inode's current bytes, so it can only be wrong about which inode a path
//! names and how long it is. The file's stamp checks both.

use std::fmt;
use std::fs::{File, Metadata};
use std::hash::Hash;
use std::io::{self, Read};
use std::ops::Range;
use std::os::unix::fs::{FileExt, FileTypeExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::RwLock;
use quick_cache::sync::{Cache, DefaultLifecycle};
use quick_cache::{UnitWeighter, Weighter};

use crate::mapping::Mapping;
use crate::open::{self, Opener};
use crate::{Error, Location, RelPath, Result, Stamp};

pub const MAX_READ_BYTES: u64 = 256 << 20;
/// This is well under Linux's default limit of 65,530 mappings for a process.
const MAX_MAPPINGS: u64 = 48 << 10;
const MAX_MAPPED_BYTES: u64 = MAX_MAPPINGS * MIN_WEIGHT;
const MIN_WEIGHT: u64 = 256 << 10;
/// Above this size, mapping a file for a single use is quicker than copying it.
const MAX_COPIED_BYTES: usize = 1 << 20;
/// A larger file is read without a mapping, which would double the memory that it takes.
const MAX_MAPPED_READ_BYTES: u64 = 16 << 20;
/// A file this small is copied before its stamp is checked, since a wasted copy costs little.
const MAX_GUESSED_BYTES: u64 = 64 << 10;
const GUESSES: usize = 4096;
const MAX_HASHES: usize = 128 << 10;

/// A hash of a whole file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Version(pub u128);

impl Version {
    pub fn of(bytes: &[u8]) -> Self {
        Self(xxhash_rust::xxh3::xxh3_128(bytes))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", self.0)
    }
}

#[derive(Debug)]
pub struct Content {
    pub bytes: Vec<u8>,
    pub version: Version,
}

impl Content {
    pub fn of(bytes: Vec<u8>) -> Self {
        Self {
            version: Version::of(&bytes),
            bytes,
        }
    }
}

/// Says whether to map a file and keep the mapping for later reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Retain {
    Yes,
    No,
}

struct Mapped {
    stamp: Stamp,
    mapping: Mapping,
}

/// Weighs a mapping by its size. The minimum weight also bounds the number of mappings.
#[derive(Clone)]
struct BySize;

impl Weighter<(u64, u64), Arc<Mapped>> for BySize {
    fn weight(&self, _: &(u64, u64), mapped: &Arc<Mapped>) -> u64 {
        mapped.stamp.size.max(MIN_WEIGHT)
    }
}

type FastCache<K, V, W> = Cache<K, V, W, foldhash::fast::RandomState>;

fn new_cache<K: Eq + Hash, V: Clone, W: Weighter<K, V> + Clone>(
    items: usize,
    weight: u64,
    weighter: W,
) -> FastCache<K, V, W> {
    let hasher = Default::default();
    Cache::with(items, weight, weighter, hasher, DefaultLifecycle::default())
}

pub struct Contents {
    root: PathBuf,
    mapped: FastCache<(u64, u64), Arc<Mapped>, BySize>,
    /// Holds each path's stamp at its last read, which is a guess until a new stamp confirms it.
    last_read: FastCache<RelPath, Stamp, UnitWeighter>,
    /// Maps a file's stamp, and the log position of its last change, to the hash of its bytes.
    hashes: Cache<(Stamp, u64), Version>,
    rewrites: RwLock<()>,
}

impl Contents {
    pub(crate) fn new(root: PathBuf) -> Self {
        Self {
            root,
            mapped: new_cache(1024, MAX_MAPPED_BYTES, BySize),
            last_read: new_cache(GUESSES, GUESSES as u64, UnitWeighter),
            hashes: Cache::new(MAX_HASHES),
            rewrites: RwLock::default(),
        }
    }

    pub fn mappings(&self) -> usize {
        self.mapped.len()
    }

    /// Blocks this cache's readers of whole files until the guard is dropped, so that none sees
    /// half of a rewrite in place. The caller must not read through the cache meanwhile.
    pub fn exclude_readers(&self) -> impl Sized + '_ {
        self.rewrites.write()
    }

    /// Keeps rewrites in place from starting until the guard is dropped.
    pub fn exclude_rewrites(&self) -> impl Sized + '_ {
        self.rewrites.read_recursive()
    }

    pub(crate) fn forget(&self, stamp: &Stamp) {
        self.mapped.remove(&stamp.identity());
    }

    pub(crate) fn read_cached(&self, Location { path, real }: &Location) -> Option<Content> {
        let _whole = self.rewrites.read_recursive();
        let stamp = self.last_read.get(path)?;
        let bytes = self.cached(&stamp)?.mapping.with(<[u8]>::to_vec)?;
        (Stamp::of(&real.symlink_metadata().ok()?) == stamp).then(|| Content::of(bytes))
    }

    pub(crate) fn read(&self, location: &Location) -> Result<Content> {
        if let Some(content) = self.read_cached(location) {
            return Ok(content);
        }
        let Location { path, real } = location;
        let _whole = self.rewrites.read_recursive();
        let failed = |source| Error::io(path, source);
        let mut metadata = real.symlink_metadata().map_err(failed)?;
        for _ in 0..3 {
            check_readable(path, &metadata)?;
            let stamp = Stamp::of(&metadata);
            if stamp.size > MAX_MAPPED_READ_BYTES {
                let bytes = read_regular(real, MAX_READ_BYTES).map_err(failed)?;
                metadata = real.symlink_metadata().map_err(failed)?;
                if Stamp::of(&metadata) == stamp {
                    return Ok(Content::of(bytes));
                }
                continue;
            }
            let Some(mapped) = self
                .cached(&stamp)
                .or_else(|| self.map(open::regular(real).ok()?, Retain::Yes))
            else {
                break;
            };
            let copy = mapped.mapping.with(<[u8]>::to_vec);
            metadata = real.symlink_metadata().map_err(failed)?;
            match copy {
                Some(bytes) if mapped.stamp == Stamp::of(&metadata) => {
                    if mapped.stamp.size <= MAX_GUESSED_BYTES {
                        self.last_read.insert(path.clone(), mapped.stamp);
                    }
                    return Ok(Content::of(bytes));
                }
                _ => {
                    tracing::debug!("reading {path} again: it changed during the read");
                    self.forget(&stamp);
                }
            }
        }
        // The file is empty, cannot be mapped or keeps changing, so it is read as `cat` would.
        let bytes = read_regular(real, MAX_READ_BYTES).map_err(failed)?;
        Ok(Content::of(bytes))
    }

    /// See [`crate::Vfs::content_hash`]. The stamp alone does not vouch for a hash, because a long
    /// write sets it at its start. That write's end moves `changed_at`.
    pub(crate) fn hash(&self, path: &RelPath, stamp: Stamp, changed_at: u64) -> Option<Version> {
        // If the stamp is trusted before the read and unchanged after it, no write began between.
        if stamp.is_racy() || stamp.size > MAX_READ_BYTES {
            return None;
        }
        let known = self.hashes.get(&(stamp, changed_at));
        let read = || self.with_file(path, &stamp, Retain::Yes, &mut Vec::new(), Version::of);
        let hash = known.or_else(|| read().ok())?;
        if Stamp::at(&self.root.join(path.as_path())).ok()? != stamp {
            return None;
        }
        if known.is_none() {
            self.hashes.insert((stamp, changed_at), hash);
        }
        Some(hash)
    }

    /// Returns a reader, which is quicker than [`Self::with_file`] for several files. It keeps
    /// folders open, so it must not outlive its request.
    pub fn reader(&self) -> Reader<'_> {
        Reader {
            contents: self,
            opener: Opener::new(&self.root),
            buffer: Vec::new(),
        }
    }

    /// Works as [`Reader::with_file`] does, for one file.
    pub fn with_file<T>(
        &self,
        path: &RelPath,
        stamp: &Stamp,
        retain: Retain,
        buffer: &mut Vec<u8>,
        read: impl FnMut(&[u8]) -> T,
    ) -> io::Result<T> {
        let mut reader = self.reader();
        std::mem::swap(&mut reader.buffer, buffer);
        let result = reader.with_file(path, stamp, retain, read);
        *buffer = reader.buffer;
        result
    }

    fn cached(&self, stamp: &Stamp) -> Option<Arc<Mapped>> {
        self.mapped
            .get(&stamp.identity())
            .filter(|mapped| mapped.stamp == *stamp)
    }

    /// Returns `None` if the file is empty or cannot be mapped. The caller then reads it instead.
    fn map(&self, (file, stamp): (File, Stamp), retain: Retain) -> Option<Arc<Mapped>> {
        let length = Some(stamp.size as usize).filter(|&length| length > 0)?;
        let mapping = Mapping::new(&file, length)
            .inspect_err(|error| tracing::debug!("reading a file unmapped: {error}"))
            .ok()?;
        let mapped = Arc::new(Mapped { stamp, mapping });
        if retain == Retain::Yes {
            self.mapped.insert(stamp.identity(), mapped.clone());
        }
        Some(mapped)
    }
}

/// Reads one file after another, on one thread. Files of one folder are best read together.
pub struct Reader<'a> {
    contents: &'a Contents,
    opener: Opener<'a>,
    buffer: Vec<u8>,
}

impl Reader<'_> {
    /// Calls `read` with the bytes of a file, whose `path` must hold no symbolic link. `stamp`
    /// finds its mapping. If the file has been replaced since, `read` gets all of the new one.
    ///
    /// `read` may run twice, and only its last result counts. The bytes may change while it runs.
    pub fn with_file<T>(
        &mut self,
        path: &RelPath,
        stamp: &Stamp,
        retain: Retain,
        mut read: impl FnMut(&[u8]) -> T,
    ) -> io::Result<T> {
        let _whole = self.contents.rewrites.read_recursive();
        if let Some(mapped) = self.mapping_for(path, stamp, stamp.size as usize, retain) {
            if let Some(result) = mapped.mapping.with(&mut read) {
                return Ok(result);
            }
            tracing::debug!("reading {path} again, unmapped: it shrank during the read");
            self.contents.forget(&mapped.stamp);
        }
        let (file, size) = (self.opener.open_unchecked(path)?, stamp.size as usize);
        if size <= MAX_COPIED_BYTES {
            // Asking for one byte more shows that the file still has its size, and saves an `fstat`.
            self.buffer.resize(self.buffer.len().max(size + 1), 0);
            let length = file.read_at(&mut self.buffer[..=size], 0);
            if length.is_ok_and(|length| length == size) {
                return Ok(read(&self.buffer[..size]));
            }
        }
        let (file, found) = open::with_stamp(file)?;
        let whole = 0..found.size as usize;
        let ends = copy(&file, std::slice::from_ref(&whole), &mut self.buffer)?;
        Ok(read(&self.buffer[..ends[1]]))
    }

    /// Works as [`Reader::with_file`] does, but `read` gets a function that fetches each of
    /// `ranges` by its index. Returns `None` if the file no longer has `stamp`.
    pub fn with_ranges<T>(
        &mut self,
        path: &RelPath,
        stamp: &Stamp,
        ranges: &[Range<usize>],
        retain: Retain,
        mut read: impl for<'a> FnMut(&'a dyn Fn(usize) -> &'a [u8]) -> T,
    ) -> io::Result<Option<T>> {
        let wanted = ranges.iter().map(ExactSizeIterator::len).sum();
        if let Some(mapped) = self.mapping_for(path, stamp, wanted, retain) {
            let lend =
                |bytes: &[u8]| read(&|index| bytes.get(ranges[index].clone()).unwrap_or_default());
            return Ok((mapped.stamp == *stamp)
                .then(|| mapped.mapping.with(lend))
                .flatten());
        }
        let (file, found) = self.opener.open(path)?;
        if found != *stamp {
            return Ok(None);
        }
        let ends = copy(&file, ranges, &mut self.buffer)?;
        let buffer = &self.buffer;
        Ok(Some(read(&|index| &buffer[ends[index]..ends[index + 1]])))
    }

    /// Returns the cached mapping, or a new one if it is to be kept or beats copying `wanted`
    /// bytes.
    fn mapping_for(
        &mut self,
        path: &RelPath,
        stamp: &Stamp,
        wanted: usize,
        retain: Retain,
    ) -> Option<Arc<Mapped>> {
        let contents = self.contents;
        let should_map = stamp.size > 0 && (retain == Retain::Yes || wanted > MAX_COPIED_BYTES);
        let map = || contents.map(self.opener.open(path).ok()?, retain);
        contents.cached(stamp).or_else(|| should_map.then(map)?)
    }
}

/// Copies the ranges one after another. Returns 0, then where each one ends in `buffer`.
fn copy(file: &File, ranges: &[Range<usize>], buffer: &mut Vec<u8>) -> io::Result<Vec<usize>> {
    let wanted: usize = ranges.iter().map(ExactSizeIterator::len).sum();
    if wanted as u64 > MAX_READ_BYTES {
        let problem = "it is too large to copy, and cannot be mapped";
        return Err(io::Error::other(problem));
    }
    buffer.resize(wanted.max(buffer.len()), 0);
    let mut ends = vec![0];
    for range in ranges {
        let start = ends[ends.len() - 1];
        let part = &mut buffer[start..start + range.len()];
        ends.push(start + read_up_to(file, part, range.start as u64)?);
    }
    Ok(ends)
}

pub(crate) fn read_up_to(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
    let mut filled = 0;
    while filled < buffer.len() {
        match file.read_at(&mut buffer[filled..], offset + filled as u64) {
            Ok(0) => break,
            Ok(count) => filled += count,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(filled)
}

fn check_readable(path: &RelPath, metadata: &Metadata) -> Result<()> {
    let what = match metadata.file_type() {
        kind if kind.is_file() && metadata.len() <= MAX_READ_BYTES => return Ok(()),
        kind if kind.is_file() => {
            return Err(Error::TooLarge {
                path: path.to_string(),
                size: metadata.len(),
                limit: MAX_READ_BYTES,
            });
        }
        kind if kind.is_dir() => "a folder",
        kind if kind.is_fifo() => "a FIFO",
        kind if kind.is_socket() => "a socket",
        kind if kind.is_symlink() => "a symbolic link",
        _ => "a device",
    };
    Err(Error::NotAFile {
        path: path.to_string(),
        what,
    })
}

/// Reads a regular file of a modest size, such as settings. Symbolic links are followed.
pub fn read_small(path: &Path) -> Option<Vec<u8>> {
    read_regular(&path.canonicalize().ok()?, 16 << 20).ok()
}

/// Reads at most `limit` bytes of a regular file, whose path must hold no symbolic link.
pub(crate) fn read_regular(real: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let (file, stamp) = open::regular(real)?;
    let mut bytes = Vec::with_capacity(stamp.size.min(limit) as usize + 1);
    file.take(limit).read_to_end(&mut bytes)?;
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hash_is_reused_only_while_the_stamp_and_the_log_agree() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        std::fs::write(root.join("a"), "old").unwrap();
        let stamp = Stamp::at(&root.join("a")).unwrap();
        let (contents, path) = (Contents::new(root.clone()), "a".into());
        let planted = Version::of(b"planted");
        contents.hashes.insert((stamp, 0), planted);
        while contents.hash(&path, stamp, 0).is_none() {
            std::thread::sleep(std::time::Duration::from_millis(5));
        }
        assert!(!stamp.is_racy(), "a racy stamp gives no hash");
        assert_eq!(contents.hash(&path, stamp, 0), Some(planted));
        assert_eq!(contents.hash(&path, stamp, 1), Some(Version::of(b"old")));
        std::fs::write(root.join("a"), "new").unwrap();
        assert_eq!(contents.hash(&path, stamp, 1), None);
    }

    #[test]
    fn a_file_replaced_after_the_barrier_is_never_read_by_its_old_offsets() {
        for retain in [Retain::No, Retain::Yes] {
            let folder = tempfile::tempdir().unwrap();
            let root = folder.path().canonicalize().unwrap();
            std::fs::write(root.join("a"), "old").unwrap();
            let stamp = Stamp::at(&root.join("a")).unwrap();
            std::fs::write(root.join("b"), "new and longer").unwrap();
            std::fs::rename(root.join("b"), root.join("a")).unwrap();
            let (contents, path) = (Contents::new(root), "a".into());
            let mut reader = contents.reader();
            let whole = reader.with_file(&path, &stamp, retain, <[u8]>::to_vec);
            assert_eq!(whole.unwrap(), b"new and longer");
            let parts = reader.with_ranges(&path, &stamp, &[0..1, 2..3], retain, |_| ());
            assert_eq!(parts.unwrap(), None);
        }
    }
}
