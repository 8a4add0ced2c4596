//! Works out what undoing a record must write, and what conflicts with that.

use std::collections::{BTreeMap, HashSet};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::time::{Duration, UNIX_EPOCH};

use git2::Odb;
use vfs::RelPath;

use crate::blobs::Blobs;
use crate::git_files::{GitFile, Role, is_git_data, role};
use crate::merge::{self, MergedIndex};
use crate::node::{
    Change, FileNode, Kept, Node, below, file_of, is_folder, join, parents, same_content,
};
use crate::objects::has_object;
use crate::records::Record;
use crate::scanner::Scanner;

/// A file's times come from a clock that lags by up to a tick.
const CLOCK_TOLERANCE: Duration = Duration::from_millis(30);
/// A conflict carries the content of this many files, for showing how they changed.
const MAX_COMPARED: usize = 3;

/// Something that has changed again since the record was made.
#[derive(Debug)]
pub enum Conflict {
    File {
        path: RelPath,
        /// The content that the job left, and the present one. Git's own files have none.
        versions: Option<[Vec<u8>; 2]>,
        exists: bool,
    },
    /// `earlier` is the value that an undo would have given the ref.
    Ref {
        name: String,
        earlier: Option<String>,
    },
    /// These of git's paths were staged again.
    Index(Vec<RelPath>),
}

/// What a restore leaves as it is.
#[derive(Debug, Default)]
pub struct Left {
    pub changed_since: Vec<Conflict>,
    /// No copy of their earlier content is kept. A folder's path ends with a slash.
    pub not_kept: Vec<RelPath>,
    /// Their present content exists nowhere else.
    pub only_copies: Vec<RelPath>,
}

/// Reads content from the store, or else from git's objects.
pub(crate) fn content(blobs: &Blobs, objects: Option<&Odb>, file: &FileNode) -> Option<Vec<u8>> {
    blobs
        .read(file.id)
        .or_else(|| Some(objects?.read(file.id.oid()).ok()?.data().to_vec()))
}

pub(crate) struct Planner<'a> {
    pub scanner: &'a mut Scanner,
    pub objects: Option<&'a Odb<'a>>,
    pub record: &'a Record,
    /// Each step goes from what a path holds now to what it must hold.
    pub steps: BTreeMap<RelPath, Change>,
    pub left: Left,
}

impl Planner<'_> {
    pub fn plan(&mut self, is_wanted: impl Fn(&Change) -> bool) -> io::Result<()> {
        let earlier: HashSet<_> = self
            .record
            .changes
            .iter()
            .filter_map(|it| file_of(&it.before))
            .map(|it| it.id)
            .collect();
        // A stash's log comes before its ref, and may plan both.
        let mut planned = HashSet::new();
        for change in self.record.changes.iter().filter(|it| is_wanted(it)) {
            let now = self.scanner.probe(&change.path);
            let is_untouched = same_content(&now, &change.after);
            match GitFile::of(&change.path).map(|file| (file.role(), file)) {
                _ if now == change.before || planned.contains(&change.path) => {}
                Some((Role::Index, _)) if !is_untouched => self.merge_index(change, now)?,
                Some((Role::StashLog, file)) if !is_untouched => {
                    let [log, value] = merge::stashes(
                        &mut self.scanner.blobs,
                        &change.before,
                        &change.after,
                        &now,
                    )?;
                    let stash = file.sibling("refs/stash");
                    let current = self.scanner.probe(&stash);
                    self.add(&change.path, now, log);
                    self.add(&stash, current, value);
                    planned.insert(stash);
                }
                _ if !is_untouched => self.refuse(change, now),
                None if change.before.is_none()
                    && file_of(&now).is_some_and(|it| !earlier.contains(&it.id))
                    && self.was_moved_in(&change.path) =>
                {
                    self.left.only_copies.push(change.path.clone());
                }
                _ => self.revert(change, now),
            }
        }
        self.check_folders();
        Ok(())
    }

    fn add(&mut self, path: &RelPath, before: Option<Node>, after: Option<Node>) {
        if before != after {
            self.steps.insert(
                path.clone(),
                Change {
                    path: path.clone(),
                    before,
                    after,
                },
            );
        }
    }

    fn is_available(&self, node: &Node) -> bool {
        let in_git = |file: &FileNode| self.objects.is_some_and(|it| has_object(it, file.id.oid()));
        node.file().map_or(node.is_kept(), |file| {
            self.scanner.blobs.has(file.id, file.size) || file.kept == Kept::InGit && in_git(file)
        })
    }

    fn revert(&mut self, change: &Change, now: Option<Node>) {
        let Change {
            path,
            before,
            after,
        } = change;
        let mut target = before.clone();
        // A mode that was set since stays.
        if let (Some(Node::File(FileNode { mode, .. }) | Node::Folder { mode }), Some(current)) =
            (&mut target, now.as_ref().and_then(Node::mode))
            && after.as_ref().and_then(Node::mode) != Some(current)
        {
            *mode = current;
        }
        if same_content(&now, &target) {
            if now != Some(Node::SkippedFolder) {
                self.add(path, now, target);
            }
        } else if let Some(node) = target.as_ref().filter(|it| !self.is_available(it)) {
            self.left.not_kept.push(if node.is_folder() {
                path.with_slash()
            } else {
                path.clone()
            });
        } else if now.as_ref().is_some_and(|it| !self.is_available(it)) {
            // A build's new ignored folder is not worth a word.
            if target.is_some() || !is_folder(&now) {
                self.left.only_copies.push(path.clone());
            }
        } else {
            self.add(path, now, target);
        }
    }

    /// Returns whether a new file is older than the job, and so came from a place that is not covered.
    fn was_moved_in(&self, path: &RelPath) -> bool {
        let started = UNIX_EPOCH
            + Duration::from_millis(self.record.started_ms).saturating_sub(CLOCK_TOLERANCE);
        let is_older = |time: io::Result<_>| time.is_ok_and(|time| time < started);
        let metadata = self.scanner.disk.absolute(path).symlink_metadata();
        metadata
            .is_ok_and(|it| it.nlink() == 1 && is_older(it.created()) && is_older(it.modified()))
    }

    fn merge_index(&mut self, change: &Change, now: Option<Node>) -> io::Result<()> {
        match merge::index(&mut self.scanner.blobs, &change.before, &change.after, &now)? {
            MergedIndex::Unchanged => {}
            MergedIndex::Earlier => self.add(&change.path, now, change.before.clone()),
            MergedIndex::Merged(node) => self.add(&change.path, now, Some(node)),
            MergedIndex::Conflict(paths) => self.left.changed_since.push(Conflict::Index(paths)),
        }
        Ok(())
    }

    fn refuse(&mut self, change: &Change, now: Option<Node>) {
        let Change {
            path,
            before,
            after,
        } = change;
        let only_folders = [before, after, &now]
            .iter()
            .all(|it| it.is_none() || is_folder(it));
        if only_folders || same_content(&now, before) || is_bookkeeping(path) {
            return;
        }
        let conflict = match GitFile::of(path).filter(|it| it.role() == Role::Ref) {
            Some(file) => Conflict::Ref {
                name: String::from_utf8_lossy(file.name).into_owned(),
                earlier: before.as_ref().and_then(Node::ref_value).map(str::to_owned),
            },
            None => {
                let is_shown = !is_git_data(path) && self.left.changed_since.len() < MAX_COMPARED;
                let read = |node: &Option<Node>| match node {
                    None => Some(Vec::new()),
                    Some(node) => content(&self.scanner.blobs, self.objects, node.file()?),
                };
                let versions = (is_shown && now.is_some())
                    .then(|| Some([read(after)?, read(&now)?]))
                    .flatten();
                Conflict::File {
                    path: path.clone(),
                    versions,
                    exists: now.is_some(),
                }
            }
        };
        self.left.changed_since.push(conflict);
    }

    /// Drops the steps that need a folder where something else is, or that would remove later work.
    fn check_folders(&mut self) {
        let mut blocked = Vec::new();
        for step in self.steps.values() {
            let is_removed =
                |path: &RelPath| self.steps.get(path).is_some_and(|it| it.after.is_none());
            let is_no_folder = |path: &RelPath| {
                let planned = self.steps.get(path).map(|it| it.after.as_ref());
                planned
                    .unwrap_or(self.scanner.snapshot.node(path))
                    .is_some_and(|it| !it.is_folder())
            };
            let remaining = |folder: &RelPath| {
                let mut inside = self.scanner.snapshot.nodes_below(folder);
                inside
                    .find(|(path, node)| {
                        !(is_removed(path)
                            || is_git_data(path) && (node.is_folder() || is_bookkeeping(path)))
                    })
                    .map(|it| it.0.clone())
            };
            let obstacle = match (&step.before, &step.after) {
                (before, None) if is_folder(before) && role(&step.path) == Some(Role::Objects) => {
                    let git_dir = step.path.parent();
                    let emptied = if is_removed(&git_dir) {
                        git_dir.clone()
                    } else {
                        join(&git_dir, "refs")
                    };
                    remaining(&emptied)
                        .filter(|_| is_removed(&join(&git_dir, "HEAD")))
                        .map(|it| (git_dir, it))
                }
                (before, Some(after)) if is_folder(before) && !after.is_folder() => {
                    remaining(&step.path).map(|it| (step.path.clone(), it))
                }
                (_, Some(_)) => parents(&step.path)
                    .find(is_no_folder)
                    .map(|it| (step.path.clone(), it)),
                _ => None,
            };
            blocked.extend(obstacle);
        }
        let mut named = HashSet::new();
        for (path, obstacle) in blocked {
            self.steps.remove(&path);
            self.steps
                .extract_if(below(&path), |_, _| true)
                .for_each(drop);
            if named.insert(obstacle.clone()) {
                self.left.changed_since.push(Conflict::File {
                    path: obstacle,
                    versions: None,
                    exists: true,
                });
            }
        }
    }
}

fn is_bookkeeping(path: &RelPath) -> bool {
    GitFile::of(path).is_some_and(|file| {
        matches!(file.role(), Role::Bookkeeping | Role::PackedRefs)
            || file.name.starts_with(b"refs/remotes/")
    })
}
