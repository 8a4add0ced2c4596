//! Reads and rewrites the entries of git's index file, in versions 2 to 4.

use std::collections::BTreeSet;

use sha1::{Digest, Sha1};
use sha2::Sha256;

const STAT_BYTES: usize = 40;
const SHA1_BYTES: usize = 20;
const SHA256_BYTES: usize = 32;
const HAS_EXTENDED_FLAGS: u16 = 0x4000;
const SKIP_WORKTREE: u16 = 0x4000;

pub(crate) struct Index<'a> {
    /// Version 4 stores each path as a change to the one before.
    is_compressed: bool,
    id_bytes: usize,
    pub entries: Vec<Entry<'a>>,
    extensions: Vec<&'a [u8]>,
}

pub(crate) struct Entry<'a> {
    pub path: Vec<u8>,
    stat: [u8; STAT_BYTES],
    id: &'a [u8],
    flags: u16,
    extended_flags: u16,
    stored_path: &'a [u8],
}

impl<'a> Index<'a> {
    /// The file does not say which hash its repository uses, so both are tried.
    pub fn parse(bytes: &'a [u8]) -> Option<Self> {
        Self::parse_with(bytes, SHA1_BYTES).or_else(|| Self::parse_with(bytes, SHA256_BYTES))
    }

    fn parse_with(bytes: &'a [u8], id_bytes: usize) -> Option<Self> {
        let mut rest = bytes
            .get(..bytes.len().checked_sub(id_bytes)?)?
            .strip_prefix(b"DIRC")?;
        let version =
            Some(u32::from_be_bytes(take(&mut rest)?)).filter(|it| (2..=4).contains(it))?;
        let mut index = Self {
            is_compressed: version == 4,
            id_bytes,
            entries: Vec::new(),
            extensions: Vec::new(),
        };
        for _ in 0..u32::from_be_bytes(take(&mut rest)?) {
            let entry = index.parse_entry(&mut rest)?;
            index.entries.push(entry);
        }
        while !rest.is_empty() {
            let length = u32::from_be_bytes(take(&mut rest.get(4..)?)?) as usize;
            let extension = rest.split_off(..length + 8)?;
            // These two hold offsets of entries, which a rewrite moves. Git does without them.
            if !matches!(&extension[..4], b"EOIE" | b"IEOT") {
                index.extensions.push(extension);
            }
        }
        Some(index)
    }

    fn parse_entry(&self, rest: &mut &'a [u8]) -> Option<Entry<'a>> {
        const MAX_PATH_BYTES: usize = 4096;
        let before = rest.len();
        let (stat, id) = (take(rest)?, rest.split_off(..self.id_bytes)?);
        let flags = u16::from_be_bytes(take(rest)?);
        let extended_flags = if flags & HAS_EXTENDED_FLAGS == 0 {
            0
        } else {
            u16::from_be_bytes(take(rest)?)
        };
        let (start, mut path) = (*rest, Vec::new());
        if self.is_compressed {
            let previous = self.entries.last().map_or(&[][..], |it| &it.path);
            path.extend(&previous[..previous.len().checked_sub(take_varint(rest)?)?]);
        }
        path.extend(rest.split_off(..memchr::memchr(0, rest)?)?);
        let stored_path = &start[..start.len() - rest.len()];
        rest.split_off(..self.padding(before - rest.len()))?;
        (path.len() <= MAX_PATH_BYTES).then_some(Entry {
            path,
            stat,
            id,
            flags,
            extended_flags,
            stored_path,
        })
    }

    /// Returns the number of NULs that end an entry of this length.
    fn padding(&self, length: usize) -> usize {
        if self.is_compressed {
            1
        } else {
            8 - length % 8
        }
    }

    pub fn paths(self) -> BTreeSet<Vec<u8>> {
        self.entries.into_iter().map(|entry| entry.path).collect()
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let has_extended_flags = self.entries.iter().any(|entry| entry.extended_flags != 0);
        let version = if self.is_compressed {
            4
        } else {
            2 + u32::from(has_extended_flags)
        };
        let mut bytes = [
            *b"DIRC",
            version.to_be_bytes(),
            (self.entries.len() as u32).to_be_bytes(),
        ]
        .concat();
        for entry in &self.entries {
            let start = bytes.len();
            bytes.extend(entry.stat);
            bytes.extend(entry.id);
            if entry.extended_flags == 0 {
                bytes.extend((entry.flags & !HAS_EXTENDED_FLAGS).to_be_bytes());
            } else {
                bytes.extend((entry.flags | HAS_EXTENDED_FLAGS).to_be_bytes());
                bytes.extend(entry.extended_flags.to_be_bytes());
            }
            bytes.extend(entry.stored_path);
            bytes.resize(bytes.len() + self.padding(bytes.len() - start), 0);
        }
        bytes.extend(self.extensions.concat());
        bytes.extend(hash(self.id_bytes, &bytes));
        bytes
    }
}

impl Entry<'_> {
    pub fn skips_worktree(&self) -> bool {
        self.extended_flags & SKIP_WORKTREE != 0
    }

    pub fn set_skips_worktree(&mut self, skips: bool) {
        self.extended_flags =
            self.extended_flags & !SKIP_WORKTREE | if skips { SKIP_WORKTREE } else { 0 };
    }

    pub fn is_in_conflict(&self) -> bool {
        self.flags & 0x3000 != 0
    }

    pub fn mtime_seconds(&self) -> u32 {
        u32::from_be_bytes([self.stat[8], self.stat[9], self.stat[10], self.stat[11]])
    }

    /// Zeroes the recorded size, which is git's own way to have the file's content compared.
    pub fn distrust_stat(&mut self) {
        self.stat[STAT_BYTES - 4..].fill(0);
    }

    /// Whether git's object for this entry holds exactly `content`.
    pub fn holds(&self, content: &[u8]) -> bool {
        let blob = [format!("blob {}\0", content.len()).as_bytes(), content].concat();
        hash(self.id.len(), &blob) == self.id
    }
}

fn hash(id_bytes: usize, bytes: &[u8]) -> Vec<u8> {
    match id_bytes {
        SHA1_BYTES => Sha1::digest(bytes).to_vec(),
        _ => Sha256::digest(bytes).to_vec(),
    }
}

fn take<const N: usize>(rest: &mut &[u8]) -> Option<[u8; N]> {
    rest.split_off(..N)?.try_into().ok()
}

fn take_varint(rest: &mut &[u8]) -> Option<usize> {
    let mut value = 0usize;
    loop {
        let [byte] = take(rest)?;
        value |= usize::from(byte & 0x7f);
        if byte & 0x80 == 0 {
            return Some(value);
        }
        value = value.checked_add(1)?.checked_mul(0x80)?;
    }
}
