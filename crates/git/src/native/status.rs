//! Builds a status from HEAD, the index and the worktree's differences.

use std::collections::BTreeMap;
use std::sync::Arc;

use bstr::ByteSlice;
use git2::Oid;

use super::memo::Memo;
use super::request::Request;
use super::worktree::Worktree;
use super::{index, rename};
use crate::error::Result;
use crate::model::{Entry, Status, Upstream};
use crate::object::Change;
use crate::paths;

/// A conflict's code. The position has a bit for each stage that is present: base, ours, theirs.
const CONFLICTS: [&[u8; 2]; 8] = [b"  ", b"DD", b"AU", b"UD", b"UA", b"DU", b"AA", b"UU"];

/// The parts of the last status that do not depend on the worktree.
#[derive(Default)]
pub struct Memos {
    staged: Memo<StagedKey, Arc<[Change]>>,
    ahead_behind: Memo<(Oid, Oid), (usize, usize)>,
}

/// The staged changes depend on HEAD's tree, the index and the scope.
type StagedKey = (Option<Oid>, index::Version, Vec<u8>);

pub fn status(
    request: &Request<'_>,
    memos: &Memos,
    worktree: Worktree,
    scope: &[u8],
) -> Result<Status> {
    let Request { caller, index, .. } = request;
    let head = request.repo.find_reference("HEAD")?;
    let branch = head.symbolic_target_bytes().map(ByteSlice::to_str_lossy);
    let commit = head.resolve().ok().map(|head| head.peel_to_commit());
    let (commit, tree) = commit
        .transpose()?
        .map(|it| (it.id(), it.tree_id()))
        .unzip();

    let key = (tree, index.version, scope.to_vec());
    let staged = memos.staged.get(key, || {
        let mut changes = request.staged_changes(tree, scope)?;
        if request.settings.status_renames {
            rename::detect(&mut changes, &|change| request.stored_content(change))?;
        }
        Ok(changes.into())
    })?;
    let entry = |path: &[u8], xy| Entry {
        path: caller.rel_path(path),
        xy,
        from: None,
    };
    let mut tracked = BTreeMap::new();
    for change in staged.iter() {
        let mut entry = entry(&change.path, [change.letter(), b' ']);
        entry.from = change.from.as_ref().map(|(from, _)| caller.rel_path(from));
        tracked.insert(&change.path, entry);
    }
    let in_scope = |path: &&Vec<u8>| paths::is_within(path, scope);
    for (path, new) in worktree.changed.iter().filter(|(path, _)| in_scope(path)) {
        let Entry { xy, .. } = tracked.entry(path).or_insert_with(|| entry(path, *b"  "));
        match index.at(path) {
            [old] if old.stage == 0 => {
                xy[1] = Change::new(Vec::new(), Some(old.object), *new).letter()
            }
            stages => *xy = *CONFLICTS[stages.iter().fold(0, |bits, it| bits | 1 << it.stage >> 1)],
        }
    }
    let untracked = worktree.untracked.iter().filter(in_scope);
    let untracked = untracked.map(|path| entry(path, *b"??"));

    Ok(Status {
        upstream: match &branch {
            Some(branch) => upstream(request, memos, branch, commit)?,
            None => None,
        },
        branch: branch.map(|name| name.strip_prefix("refs/heads/").unwrap_or(&name).to_owned()),
        head: commit.map(|id| id.to_string()),
        operation: None,
        entries: tracked.into_values().chain(untracked).collect(),
        skipped: worktree.skipped(request, scope),
        skipped_filters: worktree.skipped_filters,
    })
}

fn upstream(
    Request { repo, .. }: &Request<'_>,
    memos: &Memos,
    branch: &str,
    head: Option<Oid>,
) -> Result<Option<Upstream>> {
    let Ok(name) = repo.branch_upstream_name(branch) else {
        return Ok(None);
    };
    let name = name.to_str_lossy();
    let ahead_behind = head
        .zip(repo.refname_to_id(&name).ok())
        .map(|(ours, theirs)| {
            let count = || Ok(repo.graph_ahead_behind(ours, theirs)?);
            memos.ahead_behind.get((ours, theirs), count)
        });
    let short = name
        .strip_prefix("refs/remotes/")
        .or_else(|| name.strip_prefix("refs/heads/"));
    Ok(Some(Upstream {
        name: short.unwrap_or(&name).to_owned(),
        ahead_behind: ahead_behind.transpose()?,
    }))
}
