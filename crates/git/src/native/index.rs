//! Reads git's index file, versions 2 to 4.
//!
//! libgit2's reader does not give out the cached trees, which let a comparison with a commit
//! skip every unchanged folder.

use std::collections::HashMap;
use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::ops::Range;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::Path;

use bstr::ByteSlice;
use git2::Oid;

use super::objects::{Item, SUBMODULE};
use crate::paths;

/// Seconds and nanoseconds, cut to 32 bits as the index stores them.
type Time = (u32, u32);

const ID_BYTES: usize = 20;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub path: Box<[u8]>,
    pub item: Item,
    /// 0, or during a conflict 1 for the base, 2 for ours and 3 for theirs.
    pub stage: u8,
    /// `assume-unchanged` or `skip-worktree`: git does not look at the file.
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
    /// Sorted by path, then stage.
    pub entries: Vec<Entry>,
    /// For a folder, the tree that its entries would make, where git has noted it.
    pub trees: HashMap<Vec<u8>, Oid>,
    /// What makes this index one for the `git` program.
    pub unsupported: Option<&'static str>,
    pub version: Version,
    /// The paths of the submodules.
    pub submodules: Vec<Vec<u8>>,
}

/// `None` without a file. The checksum tells apart two files that got the same inode within one clock tick.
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
        let read = paths::open_regular(path, true).and_then(|mut file| {
            index.version = version(&file)?;
            file.read_to_end(&mut bytes)
        });
        let absent = read.is_err_and(|error| error.kind() == io::ErrorKind::NotFound);
        if !absent && index.parse(&bytes).is_none() {
            index
                .unsupported
                .get_or_insert("an index in an unknown format");
        }
        index
    }

    pub fn is_current(&self, path: &Path) -> bool {
        match paths::open_regular(path, true).and_then(|file| version(&file)) {
            Ok(version) => version == self.version,
            Err(_) => self.version.is_none() && self.unsupported.is_none() && !path.exists(),
        }
    }

    /// Whether the file could have changed again within the tick in which its stat was taken.
    pub fn is_racy(&self, entry: &Entry) -> bool {
        self.version
            .is_none_or(|(written, _)| written.mtime <= entry.stat.mtime)
    }

    /// The entries for exactly this path: one, or during a conflict up to three.
    pub fn at(&self, path: &[u8]) -> &[Entry] {
        let rest = &self.entries[self.entries.partition_point(|entry| *entry.path < *path)..];
        &rest[..rest.iter().take_while(|entry| *entry.path == *path).count()]
    }

    /// The entries below `folder`.
    pub fn below(&self, folder: &[u8]) -> &[Entry] {
        if folder.is_empty() {
            return &self.entries;
        }
        let Range { start, end } = bounds_below(folder);
        let position = |bound: &[u8]| self.entries.partition_point(|entry| *entry.path < *bound);
        &self.entries[position(&start)..position(&end)]
    }

    fn parse(&mut self, bytes: &[u8]) -> Option<()> {
        let mut input = Input(
            bytes
                .get(..bytes.len().checked_sub(ID_BYTES)?)?
                .strip_prefix(b"DIRC")?,
        );
        let format = input.u32().filter(|format| (2..=4).contains(format))?;
        let count = input.u32()? as usize;
        self.entries.reserve(count.min(bytes.len() / 62));
        let mut path = Vec::new();
        for _ in 0..count {
            let before = input.0.len();
            let mut words = [0; 10];
            for word in &mut words {
                *word = input.u32()?;
            }
            let [
                ctime,
                ctime_ns,
                mtime,
                mtime_ns,
                _device,
                inode,
                mode,
                _user,
                _group,
                size,
            ] = words;
            let id = input.id()?;
            let flags = input.u16()?;
            let extended = if flags & 0x4000 != 0 { input.u16()? } else { 0 };
            // Version 4 stores how much of the previous path to drop; the others pad to 8 bytes.
            path.truncate(if format == 4 {
                path.len().checked_sub(input.varint()?)?
            } else {
                0
            });
            path.extend_from_slice(input.until(0)?);
            if format < 4 {
                input.take((before - input.0.len()).wrapping_neg() % 8)?;
            }
            if extended & 0x2000 != 0 {
                self.unsupported = Some("intent-to-add");
            }
            if mode == SUBMODULE && flags & 0x3000 == 0 {
                self.submodules.push(path.clone());
            }
            self.entries.push(Entry {
                path: path.as_slice().into(),
                item: Item { mode, id },
                stage: (flags >> 12 & 3) as u8,
                assumed_clean: flags & 0x8000 != 0 || extended & 0x4000 != 0,
                stat: Stat {
                    ctime: (ctime, ctime_ns),
                    mtime: (mtime, mtime_ns),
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
        // Folders come depth first; each open one has a count of children still to come.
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
            if valid {
                self.trees.insert(path.clone(), input.id()?);
            }
            open.push((path, children));
        }
        Some(())
    }
}

/// The bytewise range of the paths below a folder other than the top: `0` follows `/`.
pub fn bounds_below(folder: &[u8]) -> Range<Vec<u8>> {
    [folder, b"/"].concat()..[folder, b"0"].concat()
}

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
