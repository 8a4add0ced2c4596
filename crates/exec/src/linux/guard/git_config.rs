//! Lets git change a repository's configuration, in the settings that run no program.

use std::path::Path;

use super::files;
use super::verdict::{PROTECTED, Verdict};

/// The keys of each section that a command may add, change or remove.
const HARMLESS: &[(&str, &str)] = &[
    ("branch", "merge pushremote rebase remote"),
    ("commit", "gpgsign"),
    (
        "core",
        "autocrlf bare eol filemode ignorecase logallrefupdates precomposeunicode repositoryformatversion sparsecheckout sparsecheckoutcone symlinks",
    ),
    (
        "extensions",
        "objectformat refstorage relativeworktrees worktreeconfig",
    ),
    ("fetch", "prune"),
    ("gpg", "format"),
    ("index", "sparse"),
    ("lfs", "repositoryformatversion"),
    ("pull", "ff rebase"),
    ("push", "autosetupremote default"),
    ("rebase", "autosquash autostash"),
    ("remote", "fetch prune push pushdefault pushurl tagopt url"),
    ("rerere", "enabled"),
    ("submodule", "active branch url"),
    ("tag", "gpgsign"),
    ("user", "email name signingkey"),
];
/// For any other scheme, git runs a program of that name.
const SCHEMES: [&str; 5] = ["file", "git", "http", "https", "ssh"];

/// Carries out git's rename of `lock` over `config`, if the two differ only in harmless settings.
pub(super) fn replace(lock: &Path, config: &Path) -> Verdict {
    let (new, old) = (
        files::read(lock).map(|it| it.0),
        files::read(config).map(|it| it.0),
    );
    let written = new
        .filter(|new| other_lines(new) == other_lines(old.as_deref().unwrap_or_default()))
        .map(|new| match old {
            Some(_) => files::overwrite_protected(config, &new),
            None => files::replace(config, &new).map(drop),
        });
    match written {
        Some(Ok(())) if files::remove(lock).is_ok() => Verdict::Done,
        _ => PROTECTED,
    }
}

/// Lists each line that is not plainly harmless, with the header above it. Only the form that git
/// itself writes counts as plain, so that git cannot read a line otherwise than we do.
fn other_lines(config: &[u8]) -> Vec<(&[u8], &[u8])> {
    let (mut header, mut keys, mut is_continued, mut others) = (&[][..], "", false, Vec::new());
    for line in config.split(|byte| *byte == b'\n') {
        let plain = str::from_utf8(line)
            .ok()
            .filter(|it| !is_continued && !it.contains(['\\', '\r', '\0']))
            .map(str::trim_ascii);
        let is_harmless = match plain {
            Some(text) if text.starts_with('[') => {
                let section = text[1..]
                    .split([' ', ']'])
                    .next()
                    .filter(|_| text.find(']') == Some(text.len() - 1));
                (header, keys) = (
                    line,
                    HARMLESS
                        .iter()
                        .find(|row| Some(row.0) == section)
                        .map_or("", |row| row.1),
                );
                !keys.is_empty()
            }
            Some(text) if text.is_empty() || text.starts_with(['#', ';']) => true,
            Some(text) => is_harmless_setting(text, keys),
            // A line that we cannot read may hold a header.
            None if line.contains(&b'[') => {
                (header, keys) = (line, "");
                false
            }
            None => false,
        };
        others.extend((!is_harmless).then_some((header, line)));
        is_continued = line.trim_ascii_end().ends_with(b"\\");
    }
    others
}

fn is_harmless_setting(line: &str, keys: &str) -> bool {
    let (key, value) = line.split_once('=').unwrap_or((line, ""));
    let value = value.replace('"', "");
    let has_known_scheme = value
        .trim_ascii()
        .split_once("://")
        .is_none_or(|(scheme, _)| SCHEMES.contains(&scheme));
    // A URL with `::` names a program to fetch with.
    keys.split_whitespace()
        .any(|it| it.eq_ignore_ascii_case(key.trim_ascii()))
        && has_known_scheme
        && !value.contains("::")
}

#[cfg(test)]
mod tests {
    use super::other_lines;

    #[test]
    fn only_harmless_settings_may_differ() {
        let old = "[core]\n\tpager = less \\\n-R\n[alias]\n\tbare = !x\n";
        let is_allowed = |new: &str| other_lines(new.as_bytes()) == other_lines(old.as_bytes());
        assert!(is_allowed(&format!(
            "[core]\n\tbare = false\n{old}[remote \"origin\"]\n\turl = ssh://host/a\n"
        )));
        for added in [
            "[core]\n\tfsmonitor = x\n",
            "[core] fsmonitor = x\n",
            "[core] [alias]\n\tbare = !x\n",
            "\turl = !x\n",
            "[include]\n\tpath = x\n",
            "[remote \"a\"]\n\turl = ext:\"\":x\n",
            "[remote \"a\"]\n\turl = evil://x\n",
        ] {
            assert!(!is_allowed(&format!("{old}{added}")), "{added}");
        }
        assert!(
            !is_allowed(&old.replace("\\\n", "\\\n\n"))
                && !is_allowed(&old.replace("[alias]", "[core]"))
                && !is_allowed("")
        );
    }
}
