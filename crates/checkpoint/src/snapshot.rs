//! What every covered path held at the last scan, in memory and as a log of updates on disk.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use vfs::RelPath;

use crate::author::Author;
use crate::blobs::{Blobs, footprint};
use crate::frames::{self, HEADER};
use crate::git_files::{GitFile, Role, packed_refs, role};
use crate::node::{Change, Node, below, is_folder, join, path_bytes};

/// The log is written anew when its updates outgrow both this and its first frame.
const MIN_REWRITE_BYTES: u64 = 256 << 10;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub node: Node,
    /// A hash of the file's stat, or `None` if the next scan must read the file whatever its stat.
    pub stamp: Option<u64>,
    pub is_ignored: bool,
    pub author: Option<Author>,
}

/// A change, with what was known of the file before it.
#[derive(Clone)]
pub(crate) struct Observed {
    pub change: Change,
    pub was_ignored: bool,
    pub author: Option<Author>,
}

/// The jobs that are running, as pairs of a record's number and a job's id.
pub(crate) type Running = Vec<(u64, u64)>;

#[derive(Serialize, Deserialize)]
struct Frame {
    updates: Vec<Update>,
    running: Running,
    outer_git_dir: Option<Vec<u8>>,
}

#[derive(Serialize, Deserialize)]
struct Update {
    #[serde(with = "path_bytes")]
    path: RelPath,
    entry: Option<Entry>,
}

#[derive(Default)]
pub(crate) struct Snapshot {
    pub entries: BTreeMap<RelPath, Entry>,
    /// The space that the copies of the current files take.
    pub stored_bytes: u64,
    /// The refs in `packed-refs` files, under the paths that they would have as loose refs.
    packed: BTreeMap<RelPath, Node>,
    /// What each path that was set since [`Snapshot::take_changes`] held before.
    earlier: BTreeMap<RelPath, Observed>,
    unsaved: Vec<RelPath>,
    path: PathBuf,
    log: Option<File>,
    bytes_until_rewrite: u64,
}

impl Snapshot {
    /// Also returns the jobs that were running when it was last saved, and the outer git directory.
    pub fn load(path: PathBuf, blobs: &Blobs) -> (Self, Running, Option<Vec<u8>>) {
        let (mut entries, mut last) = (BTreeMap::new(), Default::default());
        for frame in frames::read::<Frame>(&path) {
            last = (frame.running, frame.outer_git_dir);
            entries.extend(frame.updates.into_iter().map(|it| (it.path, it.entry)));
        }
        let mut snapshot = Self {
            path,
            ..Self::default()
        };
        for (path, entry) in entries {
            let Some(mut entry) = entry else { continue };
            let is_missing = entry
                .node
                .stored()
                .is_some_and(|file| !blobs.has(file.id, file.size));
            entry.stamp = entry.stamp.filter(|_| !is_missing);
            snapshot.set_silently(path, Some(entry), blobs);
        }
        snapshot.earlier.clear();
        (snapshot, last.0, last.1)
    }

    /// Returns what `path` holds. For a ref, that may come from `packed-refs`.
    pub fn node(&self, path: &RelPath) -> Option<&Node> {
        self.entries
            .get(path)
            .map(|it| &it.node)
            .or_else(|| self.packed.get(path))
    }

    /// Yields the paths below `folder`, packed refs included.
    pub fn nodes_below(
        &self,
        folder: &RelPath,
    ) -> impl Iterator<Item = (&RelPath, &Node)> + use<'_> {
        let packed = self
            .packed
            .range(below(folder))
            .filter(|(path, _)| !self.entries.contains_key(*path));
        self.entries
            .range(below(folder))
            .map(|(path, entry)| (path, &entry.node))
            .chain(packed)
    }

    pub fn set(&mut self, path: RelPath, entry: Option<Entry>, blobs: &Blobs) {
        self.remember(&path);
        self.set_silently(path, entry, blobs);
    }

    /// Sets a path that has come into view or gone out of it, which is no change.
    pub fn set_silently(&mut self, path: RelPath, entry: Option<Entry>, blobs: &Blobs) {
        if let Some(file) = GitFile::of(&path).filter(|it| it.role() == Role::PackedRefs) {
            self.set_packed_refs(&file.git_dir, entry.as_ref(), blobs);
        }
        let bytes = |entry: &Option<Entry>| {
            entry
                .as_ref()
                .and_then(|it| it.node.stored())
                .map_or(0, |it| footprint(it.size))
        };
        self.stored_bytes += bytes(&entry);
        self.unsaved.push(path.clone());
        self.stored_bytes -= bytes(&match entry {
            Some(entry) => self.entries.insert(path, entry),
            None => self.entries.remove(&path),
        });
    }

    fn set_packed_refs(&mut self, git_dir: &RelPath, entry: Option<&Entry>, blobs: &Blobs) {
        let text = match entry.and_then(|it| it.node.file()) {
            Some(file) => blobs.read(file.id),
            None => Some(Vec::new()),
        };
        // Refs that cannot be read must not look deleted.
        let Some(text) = text else { return };
        let old: Vec<_> = self
            .packed
            .range(below(&join(git_dir, "refs")))
            .map(|(path, _)| path.clone())
            .collect();
        for path in old {
            self.remember(&path);
            self.packed.remove(&path);
        }
        for (name, value) in packed_refs(&text) {
            let path = join(git_dir, name);
            self.remember(&path);
            self.packed.insert(path, Node::Ref(value.to_owned()));
        }
    }

    fn remember(&mut self, path: &RelPath) {
        if !self.earlier.contains_key(path) {
            let entry = self.entries.get(path);
            let observed = Observed {
                change: Change {
                    path: path.clone(),
                    before: self.node(path).cloned(),
                    after: None,
                },
                was_ignored: entry.is_some_and(|it| it.is_ignored),
                author: entry.and_then(|it| it.author),
            };
            self.earlier.insert(path.clone(), observed);
        }
    }

    pub fn set_author(&mut self, path: &RelPath, author: Author) {
        if let Some(entry) = self.entries.get_mut(path) {
            entry.author = Some(author);
            self.unsaved.push(path.clone());
        }
    }

    /// Returns the changes since the last call. Packing a ref is none, and nor is ignoring a folder.
    pub fn take_changes(&mut self) -> Vec<Observed> {
        let changes = std::mem::take(&mut self.earlier)
            .into_values()
            .filter_map(|mut observed| {
                let Change {
                    path,
                    before,
                    after,
                } = &mut observed.change;
                *after = self.node(path).cloned();
                let is_skipped = [&*before, &*after].contains(&&Some(Node::SkippedFolder));
                let is_same =
                    before == after || is_skipped && is_folder(before) && is_folder(after);
                (!is_same && role(path) != Some(Role::PackedRefs)).then_some(observed)
            });
        changes.collect()
    }

    /// Returns whether the store was deleted while it was in use.
    pub fn is_deleted(&self) -> bool {
        self.log
            .as_ref()
            .is_some_and(|log| log.metadata().is_ok_and(|it| it.nlink() == 0))
    }

    pub fn save(&mut self, running: Running, outer_git_dir: Option<Vec<u8>>) -> io::Result<()> {
        // After a failure there is no log, so the next call writes everything.
        let log = self.log.take().filter(|_| self.bytes_until_rewrite > 0);
        let mut paths = std::mem::take(&mut self.unsaved);
        if log.is_none() {
            paths = self.entries.keys().cloned().collect();
        }
        let updates = paths.into_iter().map(|path| Update {
            entry: self.entries.get(&path).cloned(),
            path,
        });
        let frame = frames::encode(&Frame {
            updates: updates.collect(),
            running,
            outer_git_dir,
        })?;
        let size = frame.len() as u64;
        self.log = Some(match log {
            Some(mut log) => {
                self.bytes_until_rewrite = self.bytes_until_rewrite.saturating_sub(size);
                log.write_all(&frame).map(|()| log)?
            }
            None => {
                self.bytes_until_rewrite = size.max(MIN_REWRITE_BYTES);
                frames::write_private(&self.path, &[HEADER, &frame])?
            }
        });
        Ok(())
    }
}
