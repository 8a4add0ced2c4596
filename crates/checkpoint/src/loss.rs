//! Decides which of a job's changes destroyed work. Every change can be undone, reported or not.

use std::collections::{BTreeMap, HashMap, HashSet};

use bstr::ByteSlice;
use git2::Oid;
use vfs::RelPath;

use crate::author::{Author, extension, is_build_product};
use crate::git_files::{GitFile, Role, is_git_data, logged_commit};
use crate::history::{History, LostHistory};
use crate::merge;
use crate::node::{BlobId, Change, FileNode, Kept, Node, file_of, is_folder, same_content};
use crate::repositories::{Repository, RepositoryCache};
use crate::scanner::Scanner;
use crate::snapshot::Observed;

#[derive(Debug, Default)]
pub struct Losses {
    /// Files whose uncommitted or staged content was overwritten or deleted.
    pub work: Vec<RelPath>,
    pub history: Vec<LostHistory>,
    /// What was destroyed with no copy kept. A folder's path ends with a slash.
    pub not_kept: Vec<RelPath>,
}

pub(crate) struct Assessor<'a> {
    scanner: &'a Scanner,
    changes: &'a BTreeMap<RelPath, Observed>,
    command: &'a str,
    author: Author,
    /// The content that the job put at some path, which a move therefore did not destroy.
    written: HashSet<BlobId>,
    histories: HashMap<RelPath, Option<History>>,
    indexes: &'a mut RepositoryCache,
}

impl<'a> Assessor<'a> {
    pub fn new(
        scanner: &'a Scanner,
        indexes: &'a mut RepositoryCache,
        changes: &'a BTreeMap<RelPath, Observed>,
        command: &'a str,
    ) -> Self {
        let written = changes
            .values()
            .filter(|it| !is_git_data(&it.change.path))
            .filter_map(|it| file_of(&it.change.after));
        Self {
            written: written.map(|file| file.id).collect(),
            author: Author::of(command),
            histories: HashMap::new(),
            scanner,
            changes,
            command,
            indexes,
        }
    }

    /// `pruned` lists the object folders that lost objects.
    pub fn losses(mut self, pruned: &[RelPath], is_denied: &dyn Fn(&RelPath) -> bool) -> Losses {
        let mut losses = Losses::default();
        let mut removed: Vec<RelPath> = pruned.iter().map(RelPath::parent).collect();
        removed.retain(|git_dir| self.history(git_dir).is_none_or(|it| it.is_damaged()));
        for Observed { change, .. } in self.changes.values() {
            let head =
                GitFile::of(&change.path).filter(|it| it.name == b"HEAD" && change.after.is_none());
            removed.extend(
                head.filter(|it| it.common_dir() == it.git_dir)
                    .map(|it| it.git_dir),
            );
        }
        removed.sort();
        removed.dedup_by(|inner, outer| inner.is_within(outer));
        for observed in self.changes.values() {
            let Change {
                path,
                before,
                after,
            } = &observed.change;
            let Some(node) = before.as_ref().filter(|_| !same_content(before, after)) else {
                continue;
            };
            match (GitFile::of(path), node) {
                (_, Node::SkippedFolder) if path.file_name() == b"__pycache__" => {}
                (_, Node::SkippedFolder) => losses.not_kept.push(path.with_slash()),
                (Some(_), _) if removed.iter().any(|git_dir| path.is_within(git_dir)) => {}
                (Some(file), _) => self.add_git_losses(&file, &observed.change, &mut losses),
                (None, Node::File(file)) if self.destroys_work(observed, file, is_denied(path)) => {
                    match file.kept {
                        Kept::Nowhere => losses.not_kept.push(path.clone()),
                        _ => losses.work.push(path.clone()),
                    }
                }
                (None, Node::Link(target))
                    if !observed.was_ignored && !self.link_survives(path, target) =>
                {
                    losses.work.push(path.clone())
                }
                _ => {}
            }
        }
        for git_dir in removed {
            losses.history.push(LostHistory::Repository(git_dir));
        }
        losses.work.sort();
        losses.work.dedup();
        losses
    }

    fn history(&mut self, common_dir: &RelPath) -> Option<&mut History> {
        let open = || {
            let changes: Vec<_> = self
                .changes
                .values()
                .map(|it| &it.change)
                .filter(|it| it.path.is_within(common_dir))
                .collect();
            History::open(self.scanner, common_dir, &changes)
        };
        self.histories
            .entry(common_dir.clone())
            .or_insert_with(open)
            .as_mut()
    }

    fn destroys_work(&mut self, observed: &Observed, file: &FileNode, is_denied: bool) -> bool {
        let Change { path, after, .. } = &observed.change;
        // What was only staged is reported when it leaves the index.
        if file.kept == Kept::InGit
            || file.size == 0
            || self.written.contains(&file.id)
            || is_build_product(path)
        {
            return false;
        }
        let is_rewritten = file_of(after).is_some_and(|it| it.size > 0);
        let is_own_output = observed.author.is_some_and(|earlier| {
            earlier.is_same_command(self.author)
                || is_rewritten && earlier.is_same_program(self.author)
                || observed.was_ignored && earlier.is_program() && file.kept != Kept::Nowhere
        });
        let is_log = extension(path) == b"log" && after.is_some();
        // Builds rewrite ignored files all the time, but not those that they are told about.
        let is_named = self.command.as_bytes().contains_str(path.file_name());
        let is_rebuilt = observed.was_ignored && is_rewritten && !is_named;
        if !is_denied && (is_own_output || is_log || is_rebuilt)
            || self.git_holds(path, file.id.oid())
        {
            return false;
        }
        let Some(old) = self.scanner.blobs.read(file.id) else {
            return true;
        };
        // Git may hold the file with its line ends converted.
        if old.contains_str("\r\n")
            && self.git_holds(path, BlobId::of(&old.replace("\r\n", "\n")).oid())
        {
            return false;
        }
        file_of(after).is_none() || !only_adds(&old, &merge::text(&self.scanner.blobs, after))
    }

    fn link_survives(&mut self, path: &RelPath, target: &[u8]) -> bool {
        let is_moved =
            |it: &Observed| matches!(&it.change.after, Some(Node::Link(new)) if new == target);
        self.git_holds(path, BlobId::of(target).oid()) || self.changes.values().any(is_moved)
    }

    fn git_holds(&mut self, path: &RelPath, blob: Oid) -> bool {
        let Some(repository) = self.scanner.repository_of(path) else {
            return false;
        };
        let name = repository.git_path(path);
        self.indexes
            .index(&self.scanner.disk, repository)
            .blob(&name)
            == Some(blob)
            || self
                .history(&repository.common_dir)
                .is_some_and(|it| it.holds(&name, blob))
    }

    fn file_holds(&self, path: &RelPath, blob: Oid) -> bool {
        match self.scanner.snapshot.node(path) {
            Some(Node::File(file)) => file.id.oid() == blob,
            Some(Node::Link(target)) => BlobId::of(target).oid() == blob,
            _ => false,
        }
    }

    fn add_git_losses(&mut self, file: &GitFile, change: &Change, losses: &mut Losses) {
        let scanner = self.scanner;
        match file.role() {
            Role::Ref if !is_folder(&change.before) => {
                losses.history.extend(
                    self.history(&file.common_dir())
                        .and_then(|it| it.lost_by(file.name, change)),
                );
            }
            Role::Index => {
                let repository = scanner.repositories().find(|it| it.git_dir == file.git_dir);
                losses.work.extend(
                    repository
                        .and_then(|it| self.unstaged_work(it, change))
                        .into_iter()
                        .flatten(),
                );
            }
            Role::StashLog => {
                let [old, new] =
                    [&change.before, &change.after].map(|it| merge::text(&scanner.blobs, it));
                if merge::stashes_not_in(&old, &new)
                    .any(|line| !self.was_applied(&file.git_dir, logged_commit(line)))
                {
                    losses.history.push(LostHistory::Stash);
                }
            }
            _ => {}
        }
    }

    /// Lists the files whose staged content has left the index, and is nowhere else.
    fn unstaged_work(&mut self, repository: &Repository, change: &Change) -> Option<Vec<RelPath>> {
        let old = git::IndexFile::load(
            self.scanner
                .blobs
                .path(change.before.as_ref()?.stored()?.id),
        );
        let mut lost = Vec::new();
        for (name, blob) in old.blobs() {
            if self
                .indexes
                .index(&self.scanner.disk, repository)
                .blob(name)
                == Some(blob)
            {
                continue;
            }
            let Some(path) = repository.project_path(name) else {
                continue;
            };
            // Staging a newer version of a file replaces the older one on purpose.
            let newer = self
                .indexes
                .index(&self.scanner.disk, repository)
                .blob(name);
            let is_superseded = !self.changes.contains_key(&path)
                && newer.is_some_and(|it| {
                    self.file_holds(&path, it)
                        && !self
                            .history(&repository.common_dir)
                            .is_some_and(|history| history.held_before(name, it))
                });
            let survives = self.written.contains(&blob.into())
                || self.file_holds(&path, blob)
                || blob == BlobId::of(b"").oid();
            if !is_superseded
                && !survives
                && !self.history(&repository.common_dir)?.holds(name, blob)
            {
                lost.push(path);
            }
        }
        Some(lost)
    }

    /// Returns whether the worktree now has what a dropped stash held, as after `git stash pop`.
    fn was_applied(&mut self, common_dir: &RelPath, stash: &[u8]) -> bool {
        let scanner = self.scanner;
        let repository = scanner
            .repositories()
            .find(|it| it.common_dir == *common_dir);
        let files = self
            .history(common_dir)
            .and_then(|it| it.stashed_files(stash));
        let Some((repository, files)) = repository.zip(files) else {
            return false;
        };
        files.iter().all(|(name, blob)| {
            repository.project_path(name).is_some_and(|path| {
                let is_uncovered = || {
                    scanner.snapshot.node(&path).is_none() && scanner.disk.absolute(&path).exists()
                };
                self.changes.contains_key(&path) || self.file_holds(&path, *blob) || is_uncovered()
            })
        })
    }
}

/// Returns whether `new` starts with `old`, or has all of its lines in their order.
fn only_adds(old: &[u8], new: &[u8]) -> bool {
    let mut lines = new.lines();
    new.starts_with(old) || old.lines().all(|line| lines.any(|it| it == line))
}
