//! Trees and blobs, read from libgit2's object database, and the differences between trees.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use bstr::ByteSlice;
use git2::{Odb, OdbObject, Oid, Repository};

use super::index::Index;
use crate::{Error, Result, paths};

pub const FOLDER: u32 = 0o040000;
pub const FILE: u32 = 0o100644;
pub const EXECUTABLE: u32 = 0o100755;
pub const SYMLINK: u32 = 0o120000;
pub const SUBMODULE: u32 = 0o160000;

/// What a tree or the index holds at a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Item {
    pub mode: u32,
    pub id: Oid,
}

impl Item {
    pub fn is_folder(self) -> bool {
        self.mode == FOLDER
    }

    pub fn is_file(self) -> bool {
        matches!(self.mode, FILE | EXECUTABLE)
    }

    pub fn is_same_kind(self, other: Self) -> bool {
        self.mode >> 12 == other.mode >> 12
    }
}

/// One file's difference. At least one side is present.
#[derive(Clone, Debug)]
pub struct Change {
    pub path: Vec<u8>,
    /// The old path, once a rename is found, and how alike the two are in percent.
    pub from: Option<(Vec<u8>, u32)>,
    pub old: Option<Item>,
    pub new: Option<Item>,
    /// The new content is in the worktree, and perhaps in no object.
    pub on_disk: bool,
}

impl Change {
    pub fn new(path: Vec<u8>, old: Option<Item>, new: Option<Item>) -> Self {
        Self {
            path,
            from: None,
            old,
            new,
            on_disk: false,
        }
    }

    pub fn old_path(&self) -> &[u8] {
        self.from.as_ref().map_or(&self.path, |(path, _)| path)
    }

    pub fn letter(&self) -> u8 {
        match (self.old, self.new) {
            _ if self.from.is_some() => b'R',
            (Some(old), Some(new)) if old.is_same_kind(new) => b'M',
            (Some(_), Some(_)) => b'T',
            (Some(_), None) => b'D',
            (None, _) => b'A',
        }
    }
}

pub struct Objects<'r>(Odb<'r>);

impl<'r> Objects<'r> {
    pub fn of(repo: &'r Repository) -> Result<Self> {
        Ok(Self(repo.odb()?))
    }

    pub fn read(&self, id: Oid) -> Result<OdbObject<'_>> {
        Ok(self.0.read(id)?)
    }

    pub fn size(&self, id: Oid) -> Result<usize> {
        Ok(self.0.read_header(id)?.0)
    }

    /// A blob's content, or `None` past [`MAX_FILE_BYTES`](crate::MAX_FILE_BYTES).
    pub fn blob(&self, id: Oid) -> Result<Option<Vec<u8>>> {
        if self.size(id)? > crate::MAX_FILE_BYTES {
            return Ok(None);
        }
        Ok(Some(self.read(id)?.data().to_vec()))
    }

    pub fn child(&self, tree: Oid, name: &[u8]) -> Result<Option<Item>> {
        rows(self.read(tree)?.data())
            .find(|row| row.name == name)
            .map(Row::item)
            .transpose()
    }

    pub fn lookup(&self, tree: Oid, path: &[u8]) -> Result<Option<Item>> {
        let mut item = Some(Item {
            mode: FOLDER,
            id: tree,
        });
        for name in path.split_str("/").filter(|name| !name.is_empty()) {
            let Some(folder) = item.filter(|item| item.is_folder()) else {
                return Ok(None);
            };
            item = self.child(folder.id, name)?;
        }
        Ok(item)
    }

    /// The files within `scope` that differ, sorted by path. `None` is the empty tree.
    pub fn diff_trees(
        &self,
        old: Option<Oid>,
        new: Option<Oid>,
        scope: &[u8],
    ) -> Result<Vec<Change>> {
        let mut changes = Vec::new();
        let mut pending = vec![(Vec::new(), old, new)];
        while let Some((folder, old, new)) = pending.pop() {
            let (old, new) = (
                old.map(|id| self.read(id)).transpose()?,
                new.map(|id| self.read(id)).transpose()?,
            );
            let [mut old, mut new] = [&old, &new]
                .map(|tree| rows(tree.as_ref().map_or(&[], OdbObject::data)).peekable());
            loop {
                let order = match (old.peek(), new.peek()) {
                    (Some(a), Some(b)) => a.order(b),
                    (Some(_), None) => Ordering::Less,
                    _ => Ordering::Greater,
                };
                let (a, b) = (
                    old.next_if(|_| order.is_le()),
                    new.next_if(|_| order.is_ge()),
                );
                let Some(row) = a.or(b) else { break };
                if a == b {
                    continue;
                }
                let path = paths::join(&folder, row.name);
                let (a, b) = (a.map(Row::item).transpose()?, b.map(Row::item).transpose()?);
                if row.is_folder() {
                    if paths::touches(&path, scope) {
                        pending.push((path, a.map(|item| item.id), b.map(|item| item.id)));
                    }
                } else if a != b && paths::is_within(&path, scope) {
                    changes.push(Change::new(path, a, b));
                }
            }
        }
        changes.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(changes)
    }

    /// As [`Self::diff_trees`], towards the index. A path in conflict counts as absent from it.
    pub fn diff_index(
        &self,
        tree: Option<Oid>,
        index: &Index,
        scope: &[u8],
    ) -> Result<Vec<Change>> {
        let mut committed = BTreeMap::new();
        let mut unchanged = Vec::new();
        let mut pending: Vec<_> = tree.map(|id| (Vec::new(), id)).into_iter().collect();
        while let Some((folder, id)) = pending.pop() {
            if index.trees.get(&folder) == Some(&id) {
                let below = index.below(&folder);
                let start = below
                    .first()
                    .and_then(|first| index.entries.element_offset(first));
                unchanged.extend(start.map(|start| start..start + below.len()));
                continue;
            }
            for row in rows(self.read(id)?.data()) {
                let (path, item) = (paths::join(&folder, row.name), row.item()?);
                if !item.is_folder() {
                    committed.insert(path, item);
                } else if paths::touches(&path, scope) {
                    pending.push((path, item.id));
                }
            }
        }
        unchanged.sort_by_key(|range| range.start);
        unchanged.push(index.entries.len()..index.entries.len());

        let (mut changes, mut next) = (Vec::new(), 0);
        for range in unchanged {
            let between = index.entries.get(next..range.start).unwrap_or_default();
            for entry in between
                .iter()
                .filter(|entry| entry.stage == 0 && paths::is_within(&entry.path, scope))
            {
                let old = committed.remove(&*entry.path);
                if old != Some(entry.item) {
                    changes.push(Change::new(entry.path.to_vec(), old, Some(entry.item)));
                }
            }
            next = range.end;
        }
        let deleted = committed
            .into_iter()
            .filter(|(path, _)| paths::is_within(path, scope));
        changes.extend(deleted.map(|(path, item)| Change::new(path, Some(item), None)));
        changes.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(changes)
    }
}

/// A tree's entry, still in the tree's own bytes.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Row<'a> {
    mode: &'a [u8],
    name: &'a [u8],
    id: &'a [u8],
}

fn rows(mut tree: &[u8]) -> impl Iterator<Item = Row<'_>> {
    std::iter::from_fn(move || {
        let space = tree.iter().position(|&byte| byte == b' ')?;
        let nul = space + memchr::memchr(0, &tree[space..])?;
        let row = Row {
            mode: &tree[..space],
            name: &tree[space + 1..nul],
            id: tree.get(nul + 1..nul + 21)?,
        };
        tree = &tree[nul + 21..];
        Some(row)
    })
}

impl Row<'_> {
    fn is_folder(&self) -> bool {
        self.mode.ends_with(b"40000")
    }

    /// A folder sorts as if its name ended with a slash.
    fn order(&self, other: &Self) -> Ordering {
        if self.name == other.name {
            return self.is_folder().cmp(&other.is_folder());
        }
        let [a, b] =
            [self, other].map(|row| row.name.iter().chain(row.is_folder().then_some(&b'/')));
        a.cmp(b)
    }

    fn item(self) -> Result<Item> {
        let mode = self
            .mode
            .to_str()
            .ok()
            .and_then(|mode| u32::from_str_radix(mode, 8).ok());
        let mode = match mode.ok_or_else(|| Error::Corrupt("a tree is malformed".to_owned()))? {
            // Early versions of git stored more permission bits.
            mode if mode >> 12 == FILE >> 12 => file_mode(mode),
            mode => mode,
        };
        Ok(Item {
            mode,
            id: Oid::from_bytes(self.id)?,
        })
    }
}

/// Git's mode for a regular file with these permissions.
pub fn file_mode(permissions: u32) -> u32 {
    if permissions & 0o100 != 0 {
        EXECUTABLE
    } else {
        FILE
    }
}

/// Git's test for content that gets no text diff.
pub fn is_binary(content: &[u8]) -> bool {
    memchr::memchr(0, &content[..content.len().min(8000)]).is_some()
}
