//! Files' bytes, from a bounded cache of mappings.
//!
//! A mapping shows its inode's current bytes, so it can only be wrong about
//! which inode a path names and how long it is. The stamp settles both.

use std::fmt;
use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::ops::Range;
use std::os::unix::fs::{FileExt, FileTypeExt};
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Arc;

use parking_lot::RwLock;
use quick_cache::sync::{Cache, DefaultLifecycle};
use quick_cache::{UnitWeighter, Weighter};
use rustix::fs::{Mode, OFlags};

use crate::mapping::Mapping;
use crate::{Error, Location, RelPath, Result, Stamp};

pub const MAX_READ_BYTES: u64 = 256 << 20;
/// Well under Linux's default limit of 65,530 for a process.
const MAX_MAPPINGS: u64 = 48 << 10;
const MAX_MAPPED_BYTES: u64 = MAX_MAPPINGS * MIN_WEIGHT;
const MIN_WEIGHT: u64 = 256 << 10;
/// From here on, mapping for a single use beats copying.
const MAX_COPIED_BYTES: usize = 1 << 20;
/// Copying a file this small in vain costs little, so it is done before its path is looked at.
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

impl FromStr for Version {
    type Err = std::num::ParseIntError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        u128::from_str_radix(text, 16).map(Self)
    }
}

#[derive(Debug)]
pub struct Content {
    pub bytes: Vec<u8>,
    pub version: Version,
}

impl Content {
    fn of(bytes: Vec<u8>) -> Self {
        Self {
            version: Version::of(&bytes),
            bytes,
        }
    }
}

/// Whether a file that is not mapped yet should be, for next time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Retain {
    Yes,
    No,
}

struct Mapped {
    stamp: Stamp,
    mapping: Mapping,
}

/// The floor on each weight bounds the number of mappings too.
#[derive(Clone)]
struct BySize;

impl Weighter<(u64, u64), Arc<Mapped>> for BySize {
    fn weight(&self, _: &(u64, u64), mapped: &Arc<Mapped>) -> u64 {
        mapped.stamp.size.max(MIN_WEIGHT)
    }
}

pub struct Contents {
    root: PathBuf,
    mapped: Cache<(u64, u64), Arc<Mapped>, BySize, foldhash::fast::RandomState>,
    /// What each path held when it was last read. Only a guess, until the stamp confirms it.
    last_read: Cache<RelPath, Stamp, UnitWeighter, foldhash::fast::RandomState>,
    /// Maps a file's stamp, and the log position of its last change, to the hash of its bytes.
    hashes: Cache<(Stamp, u64), Version>,
    rewrites: RwLock<()>,
}

impl Contents {
    pub(crate) fn new(root: PathBuf) -> Self {
        let mapped = Cache::with(
            1024,
            MAX_MAPPED_BYTES,
            BySize,
            Default::default(),
            DefaultLifecycle::default(),
        );
        Self {
            root,
            mapped,
            last_read: Cache::with(
                GUESSES,
                GUESSES as u64,
                UnitWeighter,
                Default::default(),
                DefaultLifecycle::default(),
            ),
            hashes: Cache::new(MAX_HASHES),
            rewrites: RwLock::default(),
        }
    }

    pub fn mappings(&self) -> usize {
        self.mapped.len()
    }

    /// Holds off our own readers of whole files while one is rewritten in place. Do not read through us meanwhile.
    pub fn exclude_readers(&self) -> impl Sized + '_ {
        self.rewrites.write()
    }

    pub(crate) fn forget(&self, stamp: &Stamp) {
        self.mapped.remove(&stamp.identity());
    }

    pub(crate) fn read(&self, location: &Location) -> Result<Content> {
        let Location { path, real } = location;
        let _whole = self.rewrites.read_recursive();
        let failed = |source| Error::io(path, source);
        let guess = self
            .last_read
            .get(path)
            .and_then(|stamp| Some((stamp, self.cached(&stamp)?.mapping.with(<[u8]>::to_vec)?)));
        let mut metadata = real.symlink_metadata().map_err(failed)?;
        if let Some((_, bytes)) = guess.filter(|(stamp, _)| *stamp == Stamp::of(&metadata)) {
            return Ok(Content::of(bytes));
        }
        for _ in 0..3 {
            check_readable(path, &metadata)?;
            let stamp = Stamp::of(&metadata);
            let Some(mapped) = self
                .cached(&stamp)
                .or_else(|| self.map(real, Retain::Yes).ok())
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
                _ => self.forget(&stamp),
            }
        }
        // Empty, not mappable, or changing all the time: take what `cat` would.
        let mut bytes = Vec::new();
        open_regular(real)
            .and_then(|(file, _)| file.take(MAX_READ_BYTES).read_to_end(&mut bytes))
            .map_err(failed)?;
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

    /// Lends a listed file's bytes to `read`. `stamp` finds its mapping; a file that has been
    /// replaced since is still lent whole. `path` must be free of links.
    ///
    /// `read` may run twice, and only the last result counts. It must not assume that the bytes hold still.
    pub fn with_file<T>(
        &self,
        path: &RelPath,
        stamp: &Stamp,
        retain: Retain,
        buffer: &mut Vec<u8>,
        mut read: impl FnMut(&[u8]) -> T,
    ) -> io::Result<T> {
        let _whole = self.rewrites.read_recursive();
        if let Some(mapped) = self.mapping_for(path, stamp, stamp.size as usize, retain) {
            match mapped.mapping.with(&mut read) {
                Some(result) => return Ok(result),
                None => self.forget(&mapped.stamp),
            }
        }
        let (file, found) = open_regular(&self.root.join(path.as_path()))?;
        let whole = 0..found.size as usize;
        let ends = copy(&file, std::slice::from_ref(&whole), buffer)?;
        Ok(read(&buffer[..ends[1]]))
    }

    /// Like [`Contents::with_file`], for parts of a file: `read` gets a way to fetch each of `ranges` by its index.
    /// `None` if the file is no longer the one stamped, so that the ranges mean nothing.
    pub fn with_ranges<T>(
        &self,
        path: &RelPath,
        stamp: &Stamp,
        ranges: &[Range<usize>],
        retain: Retain,
        buffer: &mut Vec<u8>,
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
        let (file, found) = open_regular(&self.root.join(path.as_path()))?;
        if found != *stamp {
            return Ok(None);
        }
        let ends = copy(&file, ranges, buffer)?;
        Ok(Some(read(&|index| &buffer[ends[index]..ends[index + 1]])))
    }

    /// The cached mapping, or a new one where that beats copying `wanted` bytes.
    fn mapping_for(
        &self,
        path: &RelPath,
        stamp: &Stamp,
        wanted: usize,
        retain: Retain,
    ) -> Option<Arc<Mapped>> {
        let should_map = stamp.size > 0 && (retain == Retain::Yes || wanted > MAX_COPIED_BYTES);
        self.cached(stamp).or_else(|| {
            should_map.then(|| self.map(&self.root.join(path.as_path()), retain).ok())?
        })
    }

    fn cached(&self, stamp: &Stamp) -> Option<Arc<Mapped>> {
        self.mapped
            .get(&stamp.identity())
            .filter(|mapped| mapped.stamp == *stamp)
    }

    fn map(&self, absolute: &Path, retain: Retain) -> io::Result<Arc<Mapped>> {
        let (file, stamp) = open_regular(absolute)?;
        if stamp.size == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        let mapped = Arc::new(Mapped {
            stamp,
            mapping: Mapping::new(&file, stamp.size as usize)?,
        });
        if retain == Retain::Yes {
            self.mapped.insert(stamp.identity(), mapped.clone());
        }
        Ok(mapped)
    }
}

/// Copies the ranges one after another. Returns 0, then where each one ends in `buffer`.
fn copy(file: &File, ranges: &[Range<usize>], buffer: &mut Vec<u8>) -> io::Result<Vec<usize>> {
    let wanted: usize = ranges.iter().map(ExactSizeIterator::len).sum();
    if wanted as u64 > MAX_READ_BYTES {
        return Err(io::Error::other(
            "it is too large to copy, and cannot be mapped",
        ));
    }
    buffer.resize(wanted.max(buffer.len()), 0);
    let mut ends = vec![0];
    for range in ranges {
        let start = ends[ends.len() - 1];
        ends.push(
            start
                + read_up_to(
                    file,
                    &mut buffer[start..start + range.len()],
                    range.start as u64,
                )?,
        );
    }
    Ok(ends)
}

fn read_up_to(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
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

/// A settings file or the like, if it is a regular file.
pub fn read_small(path: &Path) -> Option<Vec<u8>> {
    let (file, _) = open_regular(&path.canonicalize().ok()?).ok()?;
    let mut bytes = Vec::new();
    file.take(16 << 20).read_to_end(&mut bytes).ok()?;
    Some(bytes)
}

pub(crate) fn open_regular(real: &Path) -> io::Result<(File, Stamp)> {
    let file = open_without_links(real)?;
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::other("not a regular file"));
    }
    Ok((file, Stamp::of(&metadata)))
}

/// Never blocks, and fails if a link was swapped in after the path was checked.
fn open_without_links(real: &Path) -> io::Result<File> {
    let flags =
        OFlags::RDONLY | OFlags::CLOEXEC | OFlags::NONBLOCK | OFlags::NOFOLLOW | OFlags::NOCTTY;
    #[cfg(target_os = "linux")]
    match rustix::fs::openat2(
        rustix::fs::CWD,
        real,
        flags,
        Mode::empty(),
        rustix::fs::ResolveFlags::NO_SYMLINKS,
    ) {
        // Old kernels and some container filters lack `openat2`.
        Err(rustix::io::Errno::NOSYS | rustix::io::Errno::PERM) => {}
        result => return Ok(result?.into()),
    }
    Ok(rustix::fs::open(real, flags, Mode::empty())?.into())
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
            let (contents, path, mut buffer) = (Contents::new(root), "a".into(), Vec::new());
            let whole = contents.with_file(&path, &stamp, retain, &mut buffer, <[u8]>::to_vec);
            assert_eq!(whole.unwrap(), b"new and longer");
            let parts =
                contents.with_ranges(&path, &stamp, &[0..1, 2..3], retain, &mut buffer, |_| ());
            assert_eq!(parts.unwrap(), None);
        }
    }
}
