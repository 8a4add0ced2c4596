//! Asks what a repository still holds after a job.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use bstr::ByteSlice;
use git2::{Commit, Oid, Repository};
use vfs::RelPath;

use crate::git_files::{GitFile, logged_commit};
use crate::node::{Change, Node, join};
use crate::objects::open_odb;
use crate::scanner::Scanner;

/// This many new commits are searched for content that left the worktree.
const MAX_SEARCHED_COMMITS: usize = 50;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LostHistory {
    /// A git directory, or objects that it needs.
    Repository(RelPath),
    Branch(String),
    Tag(String),
    /// Commits that only this branch, or a detached `HEAD`, led to.
    Commits(String),
    Stash,
}

/// One repository as it is now.
pub(crate) struct History {
    objects: Repository,
    /// What the refs, other than the stash, and each detached `HEAD` name.
    tips: Vec<Oid>,
    /// The trees where content that left the worktree is likely to be.
    trees: Vec<Oid>,
    /// Those of them that were committed before the job.
    earlier_trees: Vec<Oid>,
    /// Maps a tree and a folder in it to the ids of the folder's entries.
    folders: HashMap<(Oid, Vec<u8>), HashMap<Vec<u8>, Oid>>,
}

fn commit_id(node: &Option<Node>) -> Option<Oid> {
    node.as_ref()?.ref_value()?.parse().ok()
}

impl History {
    pub fn open(scanner: &Scanner, common_dir: &RelPath, changes: &[&Change]) -> Option<Self> {
        let odb = open_odb([scanner.disk.absolute(common_dir).join("objects")])?;
        let is_own =
            |path: &RelPath| GitFile::of(path).is_some_and(|it| it.common_dir() == *common_dir);
        let refs: Vec<_> = scanner
            .snapshot
            .nodes_below(common_dir)
            .filter(|(path, node)| node.ref_value().is_some() && is_own(path))
            .collect();
        let lasting = refs
            .iter()
            .filter(|(path, _)| !path.as_bytes().ends_with(b"/refs/stash"));
        let tips: Vec<Oid> = lasting
            .filter_map(|(_, node)| node.ref_value()?.parse().ok())
            .collect();
        let stash_log = scanner
            .snapshot
            .node(&join(common_dir, "logs/refs/stash"))
            .cloned();
        let stash_log = crate::merge::text(&scanner.blobs, &stash_log);
        let stashes: Vec<Oid> = stash_log
            .lines()
            .rev()
            .filter_map(|line| logged_commit(line).to_str().ok()?.parse().ok())
            .collect();

        let moved = changes
            .iter()
            .filter(|it| is_own(&it.path))
            .flat_map(|it| [(&it.after, true), (&it.before, false)]);
        let moved = moved.filter_map(|(node, is_new)| Some((node.as_ref()?, is_new)));
        let heads = refs
            .iter()
            .filter(|(path, _)| path.file_name() == b"HEAD")
            .map(|(_, node)| (*node, false));
        let mut history = Self {
            objects: Repository::from_odb(odb).ok()?,
            tips,
            trees: Vec::new(),
            earlier_trees: Vec::new(),
            folders: HashMap::new(),
        };
        let (mut commits, mut new_commits) = (Vec::new(), Vec::new());
        for (node, is_new) in moved.take(MAX_SEARCHED_COMMITS).chain(heads) {
            let Some(value) = node.ref_value() else {
                continue;
            };
            let named = value
                .strip_prefix("ref: ")
                .and_then(|name| scanner.snapshot.node(&join(common_dir, name)));
            let id = commit_id(&named.or(Some(node)).cloned());
            // A commit that a branch has left counts, since its loss is reported by itself.
            commits.extend(id);
            new_commits.extend(id.filter(|_| is_new));
        }
        let earlier = commits.iter().filter(|id| !new_commits.contains(id));
        history.earlier_trees = earlier
            .filter_map(|id| Some(history.commit(*id)?.tree_id()))
            .collect();
        new_commits.extend(stashes.iter().take(3));
        let mut at = 0;
        while let Some(id) = new_commits.get(at).filter(|_| at < MAX_SEARCHED_COMMITS) {
            let parents = history
                .commit(*id)
                .map(|it| it.parent_ids().collect::<Vec<_>>());
            new_commits.extend(parents.into_iter().flatten());
            at += 1;
        }
        let mut seen = HashSet::new();
        let trees = commits
            .into_iter()
            .chain(new_commits)
            .filter_map(|id| Some(history.commit(id)?.tree_id()));
        history.trees = trees.filter(|tree| seen.insert(*tree)).collect();
        Some(history)
    }

    fn commit(&self, id: Oid) -> Option<Commit<'_>> {
        self.objects
            .find_object(id, None)
            .ok()?
            .peel_to_commit()
            .ok()
    }

    /// Returns whether a recent commit or a stash has `blob` at `path`.
    pub fn holds(&mut self, path: &[u8], blob: Oid) -> bool {
        self.search(self.trees.clone(), path, blob)
    }

    /// Returns whether `blob` is at `path` in a commit that was checked out, or in one that a ref has left.
    pub fn held_before(&mut self, path: &[u8], blob: Oid) -> bool {
        self.search(self.earlier_trees.clone(), path, blob)
    }

    fn search(&mut self, trees: Vec<Oid>, path: &[u8], blob: Oid) -> bool {
        let (folder, name) = path.rsplit_once_str("/").unwrap_or((b"", path));
        trees.iter().any(|root| {
            let entries = self
                .folders
                .entry((*root, folder.to_vec()))
                .or_insert_with(|| {
                    let tree = self.objects.find_tree(*root).and_then(|root| match folder {
                        b"" => Ok(root),
                        _ => self
                            .objects
                            .find_tree(root.get_path(OsStr::from_bytes(folder).as_ref())?.id()),
                    });
                    tree.iter()
                        .flatten()
                        .map(|entry| (entry.name_bytes().to_vec(), entry.id()))
                        .collect()
                });
            entries.get(name) == Some(&blob)
        })
    }

    pub fn is_damaged(&self) -> bool {
        self.tips
            .iter()
            .any(|id| self.objects.find_object(*id, None).is_err())
    }

    fn is_reachable(&self, id: Oid) -> bool {
        let search = || {
            let mut walk = self.objects.revwalk()?;
            walk.push(id)?;
            self.tips.iter().for_each(|tip| drop(walk.hide(*tip)));
            walk.next().transpose()
        };
        self.tips.contains(&id) || search().is_ok_and(|unreachable| unreachable.is_none())
    }

    /// Says what was lost when a ref was deleted or moved. An amended or rebased commit is not lost.
    pub fn lost_by(&self, name: &[u8], change: &Change) -> Option<LostHistory> {
        let (name, old, new) = (
            name.to_str_lossy(),
            commit_id(&change.before)?,
            commit_id(&change.after),
        );
        if let Some(tag) = name.strip_prefix("refs/tags/") {
            return Some(LostHistory::Tag(tag.to_owned()));
        }
        let branch = name
            .strip_prefix("refs/heads/")
            .or((name == "HEAD").then_some("HEAD"))?
            .to_owned();
        let descends = |new, old| self.objects.graph_descendant_of(new, old).unwrap_or(false);
        let authored = |id| self.commit(id).map(|it| it.author().when());
        let is_rewritten =
            |new| !descends(old, new) && authored(new).is_some() && authored(new) == authored(old);
        if new.is_some_and(|new| descends(new, old) || is_rewritten(new)) || self.is_reachable(old)
        {
            return None;
        }
        Some(if change.after.is_none() {
            LostHistory::Branch(branch)
        } else {
            LostHistory::Commits(branch)
        })
    }

    /// Lists the paths that a stash changes, each with its blob there.
    pub fn stashed_files(&self, stash: &[u8]) -> Option<Vec<(Vec<u8>, Oid)>> {
        let commit = self.commit(stash.to_str().ok()?.parse().ok()?)?;
        let tree_of_parent = |number| commit.parent(number).and_then(|it| it.tree()).ok();
        let mut files = Vec::new();
        // The third parent, if there is one, holds the untracked files.
        for (old, new) in [
            (tree_of_parent(0), commit.tree().ok()),
            (None, tree_of_parent(2)),
        ] {
            let diff = self
                .objects
                .diff_tree_to_tree(old.as_ref(), new.as_ref(), None)
                .ok()?;
            files.extend(
                diff.deltas().filter_map(|it| {
                    Some((it.new_file().path_bytes()?.to_vec(), it.new_file().id()))
                }),
            );
        }
        Some(files)
    }
}
