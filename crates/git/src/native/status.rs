//! Puts a status together from HEAD, the index and the worktree's differences.

use std::collections::BTreeMap;
use std::sync::Arc;

use bstr::ByteSlice;
use git2::Oid;

use super::objects::Change;
use super::{Request, rename};
use crate::{Entry, Result, Status, Upstream, paths};

/// Indexed by a bit for each stage that is present: base, ours, theirs.
const CONFLICTS: [&[u8; 2]; 8] = [b"  ", b"DD", b"AU", b"UD", b"UA", b"DU", b"AA", b"UU"];

pub fn status(request: &Request<'_>, scope: &[u8]) -> Result<Status> {
    let Request {
        repo,
        index,
        layout,
        ..
    } = request;
    let head = repo.find_reference("HEAD")?;
    let branch = head.symbolic_target_bytes().map(ByteSlice::to_str_lossy);
    let commit = head
        .resolve()
        .ok()
        .map(|head| head.peel_to_commit())
        .transpose()?;
    let worktree = request.worktree()?;

    let mut tracked: BTreeMap<&[u8], _> = BTreeMap::new();
    let staged = staged(request, commit.as_ref().map(git2::Commit::tree_id), scope)?;
    for change in staged.iter() {
        tracked.insert(
            &change.path,
            (
                [change.letter(), b' '],
                change.from.as_ref().map(|(from, _)| from.as_slice()),
            ),
        );
    }
    for (path, found) in worktree
        .changed
        .iter()
        .filter(|(path, _)| paths::is_within(path, scope))
    {
        let (xy, _) = tracked.entry(path).or_insert((*b"  ", None));
        match index.at(path) {
            [entry] if entry.stage == 0 => {
                xy[1] = Change::new(Vec::new(), Some(entry.item), found.item).letter()
            }
            stages => {
                *xy = *CONFLICTS[stages
                    .iter()
                    .fold(0, |bits, entry| bits | 1 << entry.stage >> 1)]
            }
        }
    }
    let untracked = worktree
        .untracked
        .iter()
        .filter(|path| paths::is_within(path, scope));
    let entries = tracked
        .into_iter()
        .chain(untracked.map(|path| (path.as_slice(), (*b"??", None))));

    Ok(Status {
        upstream: branch
            .as_deref()
            .map(|name| upstream(request, name, commit.as_ref().map(git2::Commit::id)))
            .transpose()?
            .flatten(),
        branch: branch.map(|name| name.strip_prefix("refs/heads/").unwrap_or(&name).to_owned()),
        head: commit.map(|commit| commit.id().to_string()),
        operation: None,
        entries: entries
            .map(|(path, (xy, from))| Entry {
                path: request.caller.name(layout, path),
                xy,
                from: from.map(|from| request.caller.name(layout, from)),
            })
            .collect(),
        skipped_filters: worktree.skipped_filters.clone(),
    })
}

fn staged(request: &Request<'_>, tree: Option<Oid>, scope: &[u8]) -> Result<Arc<[Change]>> {
    request
        .kept
        .staged
        .get((tree, request.index.version, scope.to_vec()), || {
            let mut changes = request.staged_changes(tree, scope)?;
            if request.settings.status_renames {
                rename::detect(&mut changes, &|change| request.stored_side(change))?;
            }
            Ok(changes.into())
        })
}

fn upstream(request: &Request<'_>, branch: &str, head: Option<Oid>) -> Result<Option<Upstream>> {
    let Ok(name) = request.repo.branch_upstream_name(branch) else {
        return Ok(None);
    };
    let name = name.to_str_lossy();
    let distance = head
        .zip(request.repo.refname_to_id(&name).ok())
        .map(|(ours, theirs)| {
            request.kept.distance.get((ours, theirs), || {
                Ok(request.repo.graph_ahead_behind(ours, theirs)?)
            })
        });
    let short = name
        .strip_prefix("refs/remotes/")
        .or_else(|| name.strip_prefix("refs/heads/"))
        .unwrap_or(&name);
    Ok(Some(Upstream {
        name: short.to_owned(),
        distance: distance.transpose()?,
    }))
}
