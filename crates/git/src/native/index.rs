//! Reads git's index file, versions 2 to 4.
//!
//! libgit2's reader does not give out the cached trees, which let a comparison with a commit
//! skip every unchanged folder. `gix-index` does, but it parses them by recursion, so a malformed
//! index could overflow the stack and abort the daemon.

use std::collections::HashMap;
use std::fs::{File, Metadata};
use std::hash::BuildHasher;
use std::io::{self, Read};
use std::ops::Range;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::Path;
use std::sync::OnceLock;

use bstr::ByteSlice;
use git2::Oid;

use crate::object::{Object, SUBMODULE};
use crate::{disk, paths, spelling};

/// A time in seconds and nanoseconds, each cut to 32 bits as the index stores them.
type Time = (u32, u32);

const ID_BYTES: usize = 20;
/// The cached trees are read only up to a path this long. The paths of a deeper chain of folders
/// would take memory that grows with the square of the file's size.
const MAX_TREE_PATH_BYTES: usize = 4096;

// These are bits of an entry's flags, and of its extended flags.
const ASSUME_UNCHANGED: u16 = 0x8000;
const HAS_EXTENDED_FLAGS: u16 = 0x4000;
const SKIP_WORKTREE: u16 = 0x4000;
const INTENT_TO_ADD: u16 = 0x2000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub path: Box<[u8]>,
    pub object: Object,
    /// The stage is 0, or during a conflict 1 for the base, 2 for ours and 3 for theirs.
    pub stage: u8,
    /// Git does not look at a file that is marked `assume-unchanged` or `skip-worktree`.
    pub assumed_clean: bool,
    pub stat: Stat,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stat {
    ctime: Time,
    mtime: Time,
    inode: u32,
    pub size: u32,
}

impl Stat {
    pub fn of(meta: &Metadata) -> Self {
        Self {
            ctime: (meta.ctime() as u32, meta.ctime_nsec() as u32),
            mtime: (meta.mtime() as u32, meta.mtime_nsec() as u32),
            inode: meta.ino() as u32,
            size: meta.size() as u32,
        }
    }
}

#[derive(Default)]
pub struct Index {
    /// The entries are sorted by path, then by stage.
    pub entries: Vec<Entry>,
    /// Git's cached trees, which map a folder to the id of the tree that its entries would make.
    pub trees: HashMap<Vec<u8>, Oid>,
    /// The feature of this index that only the `git` program supports, if any.
    pub unsupported: Option<&'static str>,
    pub version: Version,
    /// The paths of the submodules.
    pub submodules: Vec<Vec<u8>>,
    /// The paths that are in conflict.
    pub unmerged: Vec<Vec<u8>>,
    /// The paths of the entries with [`Entry::assumed_clean`].
    pub assumed_clean: Vec<Vec<u8>>,
    /// Each path and folder, as the hash of its folded form, an entry's position and a length.
    by_folded_path: OnceLock<Vec<(u64, u32, u32)>>,
}

/// Identifies an index file, and is `None` if there is none. The checksum tells apart two files
/// that got the same inode within one clock tick.
pub type Version = Option<(Stat, [u8; ID_BYTES])>;

fn version(file: &File) -> io::Result<Version> {
    let meta = file.metadata()?;
    let mut checksum = [0; ID_BYTES];
    file.read_exact_at(&mut checksum, meta.len().saturating_sub(ID_BYTES as u64))?;
    Ok(Some((Stat::of(&meta), checksum)))
}

impl Index {
    pub fn load(path: &Path) -> Self {
        let mut index = Self::default();
        let mut bytes = Vec::new();
        let read = disk::open_regular(path, true).and_then(|mut file| {
            index.version = version(&file)?;
            file.read_to_end(&mut bytes)
        });
        let absent = read.is_err_and(|error| error.kind() == io::ErrorKind::NotFound);
        if !absent && index.parse(&bytes).is_none() {
            index.unsupported = index.unsupported.or(Some("an index in an unknown format"));
        }
        index
    }

    pub fn is_current(&self, path: &Path) -> bool {
        match disk::open_regular(path, true).and_then(|file| version(&file)) {
            Ok(version) => version == self.version,
            Err(_) => self.version.is_none() && self.unsupported.is_none() && !path.exists(),
        }
    }

    /// Returns whether the file could have changed again in the clock tick of its recorded stat.
    pub fn is_racy(&self, entry: &Entry) -> bool {
        self.version
            .is_none_or(|(written, _)| written.mtime <= entry.stat.mtime)
    }

    /// Returns the entries for exactly this path: one, or during a conflict up to three.
    pub fn at(&self, path: &[u8]) -> &[Entry] {
        let rest = &self.entries[self.entries.partition_point(|entry| *entry.path < *path)..];
        &rest[..rest.iter().take_while(|entry| *entry.path == *path).count()]
    }

    /// Returns the entries below `folder`.
    pub fn below(&self, folder: &[u8]) -> &[Entry] {
        &self.entries[self.positions_below(folder)]
    }

    /// Yields the index's spellings of a file or folder, in any case and normalisation.
    pub fn spellings(&self, path: &[u8]) -> impl Iterator<Item = &[u8]> {
        let hash =
            |path: &[u8]| foldhash::quality::FixedState::default().hash_one(spelling::folded(path));
        let table = self.by_folded_path.get_or_init(|| {
            let (mut table, mut last) = (Vec::new(), &b""[..]);
            for (position, Entry { path, .. }) in (0..).zip(&self.entries) {
                let folders = paths::parents(path).take_while(|it| !paths::is_within(last, it));
                let starts = folders.chain([&**path]);
                table.extend(starts.map(|it| (hash(it), position, it.len() as u32)));
                last = path;
            }
            table.sort_unstable();
            table
        });
        let wanted = hash(path);
        let rest = table[table.partition_point(|it| it.0 < wanted)..].iter();
        rest.take_while(move |it| it.0 == wanted)
            .map(|&(_, position, length)| &self.entries[position as usize].path[..length as usize])
    }

    pub fn positions_below(&self, folder: &[u8]) -> Range<usize> {
        if folder.is_empty() {
            return 0..self.entries.len();
        }
        let Range { start, end } = paths::bounds_below(folder);
        let position = |bound: &[u8]| self.entries.partition_point(|entry| *entry.path < *bound);
        position(&start)..position(&end)
    }

    fn parse(&mut self, bytes: &[u8]) -> Option<()> {
        let (body, _checksum) = bytes.split_last_chunk::<ID_BYTES>()?;
        let mut input = Input(body.strip_prefix(b"DIRC")?);
        let format = input.u32().filter(|format| (2..=4).contains(format))?;
        let count = input.u32()? as usize;
        // An entry takes at least 62 bytes, so a false count cannot reserve much memory.
        self.entries.reserve(count.min(bytes.len() / 62));
        let mut path = Vec::new();
        for _ in 0..count {
            let before = input.0.len();
            let (ctime, mtime) = (input.time()?, input.time()?);
            let (_device, inode, mode) = (input.u32()?, input.u32()?, input.u32()?);
            let (_user, _group, size) = (input.u32()?, input.u32()?, input.u32()?);
            let (id, flags) = (input.id()?, input.u16()?);
            let extended = match flags & HAS_EXTENDED_FLAGS {
                0 => 0,
                _ => input.u16()?,
            };
            // Version 4 stores how much of the previous path to drop. The others pad to 8 bytes.
            let dropped = if format == 4 {
                input.varint()?
            } else {
                path.len()
            };
            path.truncate(path.len().checked_sub(dropped)?);
            path.extend_from_slice(input.until(0)?);
            if format < 4 {
                input.take((before - input.0.len()).wrapping_neg() % 8)?;
            }
            if extended & INTENT_TO_ADD != 0 {
                self.unsupported = Some("intent-to-add");
            }
            let stage = (flags >> 12 & 3) as u8;
            if mode == SUBMODULE && stage == 0 {
                self.submodules.push(path.clone());
            }
            if stage != 0 && self.unmerged.last() != Some(&path) {
                self.unmerged.push(path.clone());
            }
            let assumed_clean = flags & ASSUME_UNCHANGED != 0 || extended & SKIP_WORKTREE != 0;
            if assumed_clean {
                self.assumed_clean.push(path.clone());
            }
            self.entries.push(Entry {
                path: path.as_slice().into(),
                object: Object { mode, id },
                stage,
                assumed_clean,
                stat: Stat {
                    ctime,
                    mtime,
                    inode,
                    size,
                },
            });
        }
        while !input.0.is_empty() {
            let (name, size) = (input.take(4)?, input.u32()?);
            let data = input.take(size as usize)?;
            match name {
                b"TREE" => self.parse_trees(Input(data))?,
                b"link" => self.unsupported = Some("split index"),
                b"sdir" => self.unsupported = Some("sparse index"),
                // Only an extension that starts with a capital may be skipped.
                [first, ..] if first.is_ascii_uppercase() => {}
                _ => return None,
            }
        }
        Some(())
    }

    fn parse_trees(&mut self, mut input: Input<'_>) -> Option<()> {
        // Folders come depth first. Each open one has a count of the children still to come.
        let mut open: Vec<(Vec<u8>, usize)> = Vec::new();
        while !input.0.is_empty() {
            let name = input.until(0)?;
            let valid = !input.until(b' ')?.starts_with(b"-");
            let children = input.until(b'\n')?.to_str().ok()?.parse().ok()?;
            while open.pop_if(|(_, left)| *left == 0).is_some() {}
            let path = open.last_mut().map_or_else(Vec::new, |(parent, left)| {
                *left -= 1;
                paths::join(parent, name)
            });
            if path.len() > MAX_TREE_PATH_BYTES {
                break;
            }
            if valid {
                self.trees.insert(path.clone(), input.id()?);
            }
            open.push((path, children));
        }
        Some(())
    }
}

/// The bytes that remain to be parsed. Each method gives `None` if they end too early.
struct Input<'a>(&'a [u8]);

impl<'a> Input<'a> {
    fn take(&mut self, count: usize) -> Option<&'a [u8]> {
        self.0.split_off(..count)
    }

    fn until(&mut self, end: u8) -> Option<&'a [u8]> {
        let text = self.take(memchr::memchr(end, self.0)?)?;
        self.take(1).map(|_| text)
    }

    fn u16(&mut self) -> Option<u16> {
        Some(u16::from_be_bytes(self.take(2)?.try_into().ok()?))
    }

    fn u32(&mut self) -> Option<u32> {
        Some(u32::from_be_bytes(self.take(4)?.try_into().ok()?))
    }

    fn time(&mut self) -> Option<Time> {
        Some((self.u32()?, self.u32()?))
    }

    fn id(&mut self) -> Option<Oid> {
        Oid::from_bytes(self.take(ID_BYTES)?).ok()
    }

    fn varint(&mut self) -> Option<usize> {
        let mut value = 0usize;
        loop {
            let byte = self.take(1)?[0];
            value |= usize::from(byte & 0x7f);
            if byte & 0x80 == 0 {
                return Some(value);
            }
            value = value.checked_add(1)?.checked_mul(0x80)?;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_deep_chain_of_cached_trees_is_cut_off() {
        let chain = [&b"a\x001 1\n"[..], &[7; ID_BYTES]].concat().repeat(10_000);
        let mut index = Index::default();
        assert!(index.parse_trees(Input(&chain)).is_some());
        assert_eq!(index.trees.len(), 1 + MAX_TREE_PATH_BYTES / 2);
    }
}
