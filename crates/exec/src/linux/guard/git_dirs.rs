//! Lets `git init` and `git worktree add` create git directories that run nothing.

use std::path::Path;
use std::time::SystemTime;

use super::calls::{Action, Call};
use super::verdict::{PROTECTED, Verdict};
use super::{files, git_config};

/// Judges a change to `inside`, a folded path relative to a git directory that `is_new` or not.
pub(super) fn judge(call: &Call, inside: &Path, is_new: bool) -> Verdict {
    let names = Vec::from_iter(inside.iter().map(|name| name.as_encoded_bytes()));
    let (names, is_linked) = match &names[..] {
        [b"worktrees"] => (&[][..], true),
        [b"worktrees", _, rest @ ..] => (rest, true),
        _ if is_new => (&names[..], false),
        _ => return Verdict::Continue,
    };
    match (names, &call.action) {
        (_, Action::Remove | Action::ChangeMode) | ([] | [b"hooks"], Action::MakeFolder) => {
            Verdict::Continue
        }
        ([b"hooks", name], _) if name.ends_with(b".sample") => Verdict::Continue,
        (
            [b"config" | b"config.worktree"],
            Action::Rename {
                from,
                exchanges: false,
            },
        ) => git_config::replace(from, &call.path),
        // Git always writes this text there. The guard writes it instead, so that it can be no other.
        ([b"commondir"], Action::Write) if is_linked && call.is_by_git() => {
            let sink = files::replace(&call.path, b"../..\n")
                .and_then(|_| files::in_memory(&[], SystemTime::now()));
            sink.map_or(PROTECTED, Verdict::Open)
        }
        ([b"gitdir"], Action::Write) if is_linked && !call.is_by_git() => PROTECTED,
        ([] | [b"hooks", ..] | [b"config" | b"config.worktree" | b"commondir"], _) => PROTECTED,
        _ => Verdict::Continue,
    }
}
