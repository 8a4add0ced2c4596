//! Words what an answer left out.
//!
//! Invariant: a reply that says "none" or "exact" says it through [`claim`], so it is never bare
//! while something was left out.

use protocol::{Omission, OmissionReason, Omissions};

/// Returns `statement` alone only if nothing was left out.
pub(crate) fn claim(statement: &str, omitted: &Omissions) -> String {
    match list(omitted) {
        Some(list) => format!("{statement} in what was covered; skipped {list}"),
        None => statement.to_owned(),
    }
}

/// Returns the words that follow a partial answer's totals, or nothing after a complete one.
pub(crate) fn suffix(omitted: &Omissions) -> String {
    list(omitted).map_or_else(String::new, |list| format!("; skipped {list}"))
}

pub(crate) fn list(omitted: &Omissions) -> Option<String> {
    (!omitted.is_empty()).then(|| Vec::from_iter(omitted.iter().map(describe)).join(", "))
}

fn describe(omission: &Omission) -> String {
    let (one, several, remedy) = wording(omission.reason);
    let noun = if omission.count == 1 { one } else { several };
    let mut names = omission.examples.join(", ");
    if (1..omission.count).contains(&omission.examples.len()) {
        names += ", …";
    }
    let details = Vec::from_iter([&names, remedy].into_iter().filter(|it| !it.is_empty()));
    match details.join("; ").as_str() {
        "" => format!("{} {noun}", omission.count),
        details => format!("{} {noun} ({details})", omission.count),
    }
}

/// Returns the singular, the plural, and what the caller can do.
fn wording(reason: OmissionReason) -> (&'static str, &'static str, &'static str) {
    match reason {
        OmissionReason::UnparsedLanguage => (
            "file in an unparsed language",
            "files in unparsed languages",
            "",
        ),
        OmissionReason::ParseFailed => (
            "file that could not be parsed",
            "files that could not be parsed",
            "use grep there",
        ),
        OmissionReason::UnresolvedImport => ("unresolved import", "unresolved imports", ""),
        OmissionReason::IndirectImport => ("indirect import", "indirect imports", ""),
        OmissionReason::UseWithoutImport => (
            "kind of use",
            "kinds of use",
            "refs finds a name's other uses",
        ),
        OmissionReason::UnconfirmedMention => ("unconfirmed mention", "unconfirmed mentions", ""),
        OmissionReason::UncheckedMentions => (
            "file with unchecked mentions",
            "files with unchecked mentions",
            "grep lists them",
        ),
        OmissionReason::UnfollowedName => ("name's other callers", "names' other callers", ""),
        OmissionReason::UncheckedImporter => ("importer", "importers", ""),
        OmissionReason::UnknownImporters => {
            ("file's importers", "files' importers", "rdeps lists them")
        }
        OmissionReason::UncheckedName => ("name", "names", "give a column"),
        OmissionReason::Binary => ("binary file", "binary files", ""),
        OmissionReason::ChangedFiles => ("changed file", "changed files", ""),
        OmissionReason::ErrorLines => ("line with an error", "lines with errors", ""),
        OmissionReason::LostChanges => (
            "list of changed files",
            "lists of changed files",
            "the record was lost; git status shows what is uncommitted",
        ),
        OmissionReason::LostOutput => (
            "part of the output",
            "parts of the output",
            "the log could not keep it",
        ),
        OmissionReason::Denied => ("denied file", "denied files", ""),
        OmissionReason::TooLargeToCheck => {
            ("file too large to parse", "files too large to parse", "")
        }
        OmissionReason::TooLargeToRank => (
            "very large file",
            "very large files",
            "grep searches any size",
        ),
        OmissionReason::UnparsedLines => (
            "range that could not be parsed",
            "ranges that could not be parsed",
            "",
        ),
        OmissionReason::Unreadable => ("unreadable file", "unreadable files", ""),
        OmissionReason::UnreadableFolder => ("unreadable folder", "unreadable folders", ""),
        OmissionReason::Link => (
            "symbolic link",
            "symbolic links",
            "not followed unless named",
        ),
        OmissionReason::NestedRepository => (
            "nested repository",
            "nested repositories",
            "give its folder as path",
        ),
        OmissionReason::Submodule => ("submodule", "submodules", "give FOLDER/** as path"),
        OmissionReason::IgnoredByGit => ("path that git ignores", "paths that git ignores", ""),
        OmissionReason::AssumedUnchanged => (
            "file marked assume-unchanged or skip-worktree",
            "files marked assume-unchanged or skip-worktree",
            "",
        ),
        OmissionReason::SparseCheckout => (
            "file outside the sparse checkout",
            "files outside the sparse checkout",
            "",
        ),
        OmissionReason::ShallowHistory => (
            "shallow clone's older history",
            "shallow clones' older histories",
            "`git fetch --unshallow` gets it",
        ),
        OmissionReason::MergeCommit => ("merge", "merges", "op=show gives its changes"),
        OmissionReason::Unmerged => ("unmerged file", "unmerged files", ""),
        OmissionReason::TooLargeForGit => {
            ("file over the size limit", "files over the size limit", "")
        }
    }
}
