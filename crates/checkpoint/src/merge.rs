//! Takes a job's part out of the index or the list of stashes, and leaves what others did since.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::io;

use bstr::ByteSlice;
use git2::{Index, IndexEntry, Oid};
use vfs::RelPath;

use crate::blobs::Blobs;
use crate::git_files::logged_commit;
use crate::node::{BlobId, FileNode, Kept, Node, file_of};

/// Maps a path to its entries: one, or during a conflict up to three.
pub(crate) type IndexEntries = BTreeMap<Vec<u8>, Vec<IndexEntry>>;

/// Returns `None` for an index that libgit2 cannot read. A missing one is empty.
pub(crate) fn index_entries(blobs: &Blobs, node: &Option<Node>) -> Option<IndexEntries> {
    let mut entries = IndexEntries::new();
    if let Some(node) = node {
        let file = node.stored().filter(|file| blobs.has(file.id, file.size))?;
        for entry in Index::open(&blobs.path(file.id)).ok()?.iter() {
            entries.entry(entry.path.clone()).or_default().push(entry);
        }
    }
    Some(entries)
}

/// Describes what is staged at a path. The cached stat is left out, since `git status` rewrites it.
fn staged(entries: &IndexEntries, path: &[u8]) -> Vec<(Oid, u32, u16)> {
    let stages = entries.get(path).into_iter().flatten();
    stages
        .map(|entry| (entry.id, entry.mode, entry.flags >> 12))
        .collect()
}

pub(crate) enum MergedIndex {
    Unchanged,
    /// Nothing else was staged since, so the earlier file can be put back whole.
    Earlier,
    Merged(Node),
    /// These of git's paths were staged again. There are none if an index is unreadable.
    Conflict(Vec<RelPath>),
}

pub(crate) fn index(
    blobs: &mut Blobs,
    before: &Option<Node>,
    after: &Option<Node>,
    now: &Option<Node>,
) -> io::Result<MergedIndex> {
    let [Some(old), Some(new), Some(mut current)] =
        [before, after, now].map(|it| index_entries(blobs, it))
    else {
        return Ok(MergedIndex::Conflict(Vec::new()));
    };
    let differences = |a: &IndexEntries, b: &IndexEntries| -> Vec<Vec<u8>> {
        let paths = a
            .keys()
            .chain(b.keys().filter(|path| !a.contains_key(*path)));
        paths
            .filter(|path| staged(a, path) != staged(b, path))
            .cloned()
            .collect()
    };
    let mut paths = differences(&old, &new);
    paths.retain(|path| staged(&current, path) != staged(&old, path));
    let conflicts = paths
        .iter()
        .filter(|path| staged(&current, path) != staged(&new, path));
    let conflicts: Vec<_> = conflicts.map(RelPath::from_bytes).collect();
    if !conflicts.is_empty() {
        return Ok(MergedIndex::Conflict(conflicts));
    }
    let Some(file) = file_of(now).filter(|_| !paths.is_empty()) else {
        return Ok(if paths.is_empty() {
            MergedIndex::Unchanged
        } else {
            MergedIndex::Earlier
        });
    };
    if differences(&new, &current).is_empty() {
        return Ok(MergedIndex::Earlier);
    }
    let mut old = old;
    for path in paths {
        current.remove(&path);
        current.extend(old.remove_entry(&path));
    }
    let temp = blobs.path(file.id).with_file_name("merging");
    let write = || {
        let mut index = Index::open(&temp)?;
        index.clear()?;
        current
            .values()
            .flatten()
            .try_for_each(|entry| index.add(entry))?;
        index.write()
    };
    let bytes = write()
        .map_err(io::Error::other)
        .and_then(|()| fs::read(&temp));
    let _ = fs::remove_file(&temp);
    let mtime_ns = file_of(before).map_or(file.mtime_ns, |old| old.mtime_ns.min(file.mtime_ns));
    Ok(MergedIndex::Merged(store(
        blobs,
        &bytes?,
        FileNode { mtime_ns, ..*file },
    )?))
}

fn store(blobs: &mut Blobs, bytes: &[u8], like: FileNode) -> io::Result<Node> {
    let id = BlobId::of(bytes);
    blobs.put(id, bytes)?;
    Ok(Node::File(FileNode {
        id,
        kept: Kept::InStore,
        size: bytes.len() as u64,
        ..like
    }))
}

pub(crate) fn text(blobs: &Blobs, node: &Option<Node>) -> Vec<u8> {
    file_of(node)
        .and_then(|file| blobs.read(file.id))
        .unwrap_or_default()
}

/// Yields the lines of a stash's log whose commits `other` does not list.
pub(crate) fn stashes_not_in<'a>(log: &'a [u8], other: &'a [u8]) -> impl Iterator<Item = &'a [u8]> {
    let listed: HashSet<_> = other.lines().map(logged_commit).collect();
    log.lines_with_terminator()
        .filter(move |line| !listed.contains(logged_commit(line)))
}

/// Returns the log without the stashes that a job added and with those that it dropped, and the
/// value that `refs/stash` must then have.
pub(crate) fn stashes(
    blobs: &mut Blobs,
    before: &Option<Node>,
    after: &Option<Node>,
    now: &Option<Node>,
) -> io::Result<[Option<Node>; 2]> {
    let [old, new, current] = [before, after, now].map(|it| text(blobs, it));
    let dropped = bstr::concat(stashes_not_in(&old, &new));
    let added = bstr::concat(stashes_not_in(&new, &old));
    let mut lines: Vec<_> = stashes_not_in(&dropped, &current)
        .chain(stashes_not_in(&current, &added))
        .collect();
    // The stashes that existed before keep their order, and later ones follow them.
    lines.sort_by_key(|line| {
        old.lines()
            .position(|it| logged_commit(it) == logged_commit(line))
            .unwrap_or(usize::MAX)
    });
    let (Some(newest), Some(like)) = (lines.last(), file_of(now).or(file_of(before))) else {
        return Ok([None, None]);
    };
    let value = Node::Ref(logged_commit(newest).to_str_lossy().into_owned());
    // Each line begins with the commit of the line before, and git reads `stash@{1}` from there.
    let zeros = vec![b'0'; logged_commit(newest).len()];
    let previous = std::iter::once(&zeros[..]).chain(lines.iter().map(|line| logged_commit(line)));
    let chained = previous
        .zip(&lines)
        .flat_map(|(id, line)| [id, line.get(id.len()..).unwrap_or_default()]);
    Ok([
        Some(store(blobs, &bstr::concat(chained), *like)?),
        Some(value),
    ])
}
