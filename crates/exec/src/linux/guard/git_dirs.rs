//! Lets `git init` and `git worktree add` create git directories that run nothing.

use std::path::Path;
use std::time::SystemTime;

use super::calls::{Action, Call};
use super::files;
use super::verdict::{PROTECTED, Verdict};

/// The keys, by section, that a new git directory's configuration may hold.
const HARMLESS: &[(&str, &[&str])] = &[
    ("branch", &["merge", "rebase", "remote"]),
    (
        "core",
        &[
            "autocrlf",
            "bare",
            "filemode",
            "ignorecase",
            "logallrefupdates",
            "precomposeunicode",
            "repositoryformatversion",
            "sparsecheckout",
            "sparsecheckoutcone",
            "symlinks",
        ],
    ),
    ("extensions", &["objectformat", "refstorage"]),
    ("remote", &["fetch", "tagopt", "url"]),
    ("user", &["email", "name"]),
];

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
        ) => {
            let config = files::read(from).filter(|(config, _)| is_harmless(config));
            let written = config.and_then(|(config, _)| files::replace(&call.path, &config).ok());
            written
                .and_then(|_| files::remove(from).ok())
                .map_or(PROTECTED, |()| Verdict::Done)
        }
        // Git always writes this text there. The guard writes it instead, so that it can be no other.
        ([b"commondir"], Action::Write) if is_linked && call.is_by_git() => {
            let sink = files::replace(&call.path, b"../..\n")
                .and_then(|_| files::in_memory(&[], SystemTime::now()));
            sink.map_or(PROTECTED, Verdict::Open)
        }
        ([] | [b"hooks", ..] | [b"config" | b"config.worktree" | b"commondir"], _) => PROTECTED,
        _ => Verdict::Continue,
    }
}

/// Accepts only the plain form that git writes, with one header or one key on each line.
fn is_harmless(config: &[u8]) -> bool {
    let mut keys: &[&str] = &[];
    let is_harmless = |line: &str| match line.trim_ascii().strip_prefix('[') {
        Some(header) => {
            let section = header.split([' ', ']']).next();
            keys = HARMLESS
                .iter()
                .find(|row| Some(row.0) == section)
                .map_or(&[], |row| row.1);
            header.find(']').is_some_and(|end| end + 1 == header.len())
        }
        None => {
            let key = line
                .split('=')
                .next()
                .unwrap_or_default()
                .trim_ascii()
                .to_ascii_lowercase();
            // A URL with `::` names a program to fetch with.
            line.is_empty() || keys.contains(&key.as_str()) && !line.replace('"', "").contains("::")
        }
    };
    str::from_utf8(config)
        .is_ok_and(|text| !text.contains(['\\', '\r']) && text.lines().all(is_harmless))
}

#[cfg(test)]
mod tests {
    use super::is_harmless;

    #[test]
    fn a_configuration_that_can_run_a_program_is_not_harmless() {
        assert!(is_harmless(
            b"[core]\n\tbare = false\n[remote \"origin\"]\n\turl = ../other\n"
        ));
        for config in [
            "[core]\n\tfsmonitor = x\n",
            "[core] fsmonitor = x\n",
            "[core] [alias]\n\tbare = !x\n",
            "[include]\n\tpath = x\n",
            "[remote \"a\"]\n\turl = ext:\"\":x\n",
        ] {
            assert!(!is_harmless(config.as_bytes()), "{config}");
        }
    }
}
