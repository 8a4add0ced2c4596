//! Reads trees and blobs from libgit2's object database, and compares trees.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use bstr::ByteSlice;
use git2::{Odb, OdbObject, Oid, Repository};

use super::index::Index;
use crate::error::{Error, Result};
use crate::model::MAX_FILE_BYTES;
use crate::object::{Change, FILE, FOLDER, Object, SUBMODULE, file_mode};
use crate::paths;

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

    /// Returns a blob's content, or `None` past [`MAX_FILE_BYTES`].
    pub fn blob(&self, id: Oid) -> Result<Option<Vec<u8>>> {
        if self.size(id)? > MAX_FILE_BYTES {
            return Ok(None);
        }
        Ok(Some(self.read(id)?.data().to_vec()))
    }

    /// Returns the text that a patch shows for one side, or `None` if it is too large.
    pub fn patch_side(&self, side: Option<Object>, is_dirty: bool) -> Result<Option<Vec<u8>>> {
        match side {
            None => Ok(Some(Vec::new())),
            Some(Object { mode, id }) if mode == SUBMODULE => {
                let suffix = if is_dirty { "-dirty" } else { "" };
                Ok(Some(format!("Subproject commit {id}{suffix}\n").into()))
            }
            Some(file) => self.blob(file.id),
        }
    }

    pub fn child(&self, tree: Oid, name: &[u8]) -> Result<Option<Object>> {
        tree_entries(self.read(tree)?.data())
            .find(|entry| entry.name == name)
            .map(TreeEntry::object)
            .transpose()
    }

    /// Finds `path` in the tree `id`.
    pub fn lookup(&self, id: Oid, path: &[u8]) -> Result<Option<Object>> {
        let mut object = Some(Object { mode: FOLDER, id });
        for name in path.split_str("/").filter(|name| !name.is_empty()) {
            let Some(folder) = object.filter(|object| object.is_folder()) else {
                return Ok(None);
            };
            object = self.child(folder.id, name)?;
        }
        Ok(object)
    }

    /// Lists the files within `scope` that differ, sorted by path. `None` is the empty tree.
    pub fn diff_trees(
        &self,
        old: Option<Oid>,
        new: Option<Oid>,
        scope: &[u8],
    ) -> Result<Vec<Change>> {
        let mut changes = Vec::new();
        let mut pending = vec![(Vec::new(), old, new)];
        while let Some((folder, old, new)) = pending.pop() {
            let old = old.map(|id| self.read(id)).transpose()?;
            let new = new.map(|id| self.read(id)).transpose()?;
            let [mut old, mut new] = [&old, &new]
                .map(|tree| tree_entries(tree.as_ref().map_or(&[], OdbObject::data)).peekable());
            loop {
                let order = match (old.peek(), new.peek()) {
                    (Some(a), Some(b)) => a.order(b),
                    (Some(_), None) => Ordering::Less,
                    _ => Ordering::Greater,
                };
                let a = old.next_if(|_| order.is_le());
                let b = new.next_if(|_| order.is_ge());
                let Some(entry) = a.or(b) else { break };
                if a == b {
                    continue;
                }
                let path = paths::join(&folder, entry.name);
                let a = a.map(TreeEntry::object).transpose()?;
                let b = b.map(TreeEntry::object).transpose()?;
                if entry.is_folder() {
                    if paths::overlaps(&path, scope) {
                        pending.push((path, a.map(|object| object.id), b.map(|object| object.id)));
                    }
                } else if a != b && paths::is_within(&path, scope) {
                    changes.push(Change::new(path, a, b));
                }
            }
        }
        changes.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(changes)
    }

    /// Lists the files that differ between `tree` and the index, sorted by path. A path in
    /// conflict counts as absent from the index.
    pub fn diff_index(
        &self,
        tree: Option<Oid>,
        index: &Index,
        scope: &[u8],
    ) -> Result<Vec<Change>> {
        let mut committed = BTreeMap::new();
        // The index's cached trees prove these runs of its entries to be unchanged.
        let mut unchanged = Vec::new();
        let mut pending: Vec<_> = tree.map(|id| (Vec::new(), id)).into_iter().collect();
        while let Some((folder, id)) = pending.pop() {
            if index.trees.get(&folder) == Some(&id) {
                unchanged.push(index.positions_below(&folder));
                continue;
            }
            for entry in tree_entries(self.read(id)?.data()) {
                let (path, object) = (paths::join(&folder, entry.name), entry.object()?);
                if !object.is_folder() {
                    committed.insert(path, object);
                } else if paths::overlaps(&path, scope) {
                    pending.push((path, object.id));
                }
            }
        }
        unchanged.sort_by_key(|range| range.start);
        unchanged.push(index.entries.len()..index.entries.len());

        let (mut changes, mut next) = (Vec::new(), 0);
        for range in unchanged {
            let between = index.entries.get(next..range.start).unwrap_or_default();
            let merged = between.iter().filter(|entry| entry.stage == 0);
            for entry in merged.filter(|entry| paths::is_within(&entry.path, scope)) {
                let old = committed.remove(&*entry.path);
                if old != Some(entry.object) {
                    changes.push(Change::new(entry.path.to_vec(), old, Some(entry.object)));
                }
            }
            next = range.end;
        }
        for (path, old) in committed.extract_if(.., |path, _| paths::is_within(path, scope)) {
            changes.push(Change::new(path, Some(old), None));
        }
        changes.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(changes)
    }
}

/// An entry of a tree, borrowed unparsed from the tree's bytes.
#[derive(Clone, Copy, PartialEq, Eq)]
struct TreeEntry<'a> {
    mode: &'a [u8],
    name: &'a [u8],
    id: &'a [u8],
}

fn tree_entries(mut tree: &[u8]) -> impl Iterator<Item = TreeEntry<'_>> {
    std::iter::from_fn(move || {
        let space = tree.iter().position(|&byte| byte == b' ')?;
        let nul = space + memchr::memchr(0, &tree[space..])?;
        let entry = TreeEntry {
            mode: &tree[..space],
            name: &tree[space + 1..nul],
            id: tree.get(nul + 1..nul + 21)?,
        };
        tree = &tree[nul + 21..];
        Some(entry)
    })
}

impl TreeEntry<'_> {
    fn is_folder(&self) -> bool {
        self.mode.ends_with(b"40000")
    }

    /// Compares two entries as git sorts them: a folder sorts as if its name ended with a slash.
    fn order(&self, other: &Self) -> Ordering {
        if self.name == other.name {
            return self.is_folder().cmp(&other.is_folder());
        }
        let [a, b] =
            [self, other].map(|entry| entry.name.iter().chain(entry.is_folder().then_some(&b'/')));
        a.cmp(b)
    }

    fn object(self) -> Result<Object> {
        let mode = u32::from_str_radix(&self.mode.to_str_lossy(), 8);
        let mode = match mode.map_err(|_| Error::Corrupt("a tree is malformed".to_owned()))? {
            // Early versions of git stored more permission bits.
            mode if mode >> 12 == FILE >> 12 => file_mode(mode),
            mode => mode,
        };
        let id = Oid::from_bytes(self.id)?;
        Ok(Object { mode, id })
    }
}
