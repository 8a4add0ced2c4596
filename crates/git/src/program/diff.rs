//! Splits the output of `git diff` into files, and adds the untracked ones.

use std::collections::BTreeSet;

use bstr::ByteSlice;

use super::Program;
use super::filters::Filters;
use crate::backend::Comparison;
use crate::files::Files;
use crate::native::{content, patch};
use crate::probe::Settings;
use crate::{Diff, Error, MAX_FILE_BYTES, Result, paths};

const HEADER: &[u8] = b"diff --git ";

/// Git's defaults, whatever the configuration says.
const FORM: [&str; 14] = [
    "--no-ext-diff",
    "--no-textconv",
    "--no-color",
    "--no-relative",
    "--src-prefix=a/",
    "--dst-prefix=b/",
    "--submodule=short",
    "--abbrev=7",
    "--unified=3",
    "--inter-hunk-context=0",
    "--diff-algorithm=myers",
    "--indent-heuristic",
    "-O/dev/null",
    "--patch",
];

pub fn diff(program: &Program<'_>, comparison: &Comparison, scope: &[u8]) -> Result<Diff> {
    let (Comparison::Worktree(base) | Comparison::Index(base) | Comparison::Commits(base, _)) =
        comparison;
    let base = match base {
        Some(commit) => commit.clone(),
        None => program
            .git(["hash-object", "-t", "tree", "/dev/null"])
            .run()?
            .trim()
            .to_str_lossy()
            .into_owned(),
    };
    let in_worktree = matches!(comparison, Comparison::Worktree(_));
    let filters = if in_worktree {
        program.filters(true)?
    } else {
        Filters::default()
    };
    let side = match comparison {
        Comparison::Worktree(_) => None,
        Comparison::Index(_) => Some("--cached"),
        Comparison::Commits(_, new) => Some(new.as_str()),
    };
    let output = program
        .git(["diff"])
        .args(FORM)
        .args([&base])
        .args(side)
        .filters(&filters)
        .path(scope)
        .run()?;

    let mut patches = sections(&output)?;
    let listing = if in_worktree {
        let others = ["ls-files", "--others", "--exclude-standard", "-z"];
        program.git(others).path(scope).run()?
    } else {
        Vec::new()
    };
    let mut untracked: BTreeSet<&[u8]> = listing.split_str("\0").collect();
    untracked.remove(&b""[..]);
    // After `git rm --cached`, git calls a file both deleted and untracked. It is neither.
    let mut unstaged = BTreeSet::new();
    patches.retain(|(header, _)| {
        let on_disk = (header.status == b'D')
            .then(|| untracked.take(&header.path[..]))
            .flatten();
        unstaged.extend(on_disk);
        on_disk.is_none()
    });
    if !unstaged.is_empty() {
        patches.extend(compare_unstaged(
            program, &base, scope, &unstaged, &filters,
        )?);
    }

    let mut files = Files::new(program.layout, program.caller);
    for (Header { path, from, status }, text) in patches {
        files.push(&path, from.as_deref(), status, || {
            Ok((text.len() <= MAX_FILE_BYTES).then_some(text))
        })?;
    }
    add_untracked(program, &untracked, &filters, &mut files)?;
    Ok(files.finish(filters.skipped))
}

/// Compares files that are in `base` and on disk, but not in the index, through an index of their own.
fn compare_unstaged(
    program: &Program<'_>,
    base: &str,
    scope: &[u8],
    paths: &BTreeSet<&[u8]>,
    filters: &Filters,
) -> Result<Vec<(Header, Vec<u8>)>> {
    let tree = program
        .git(["ls-tree", "-r", "-z", base])
        .path(scope)
        .run()?;
    let is_wanted = |row: &&[u8]| {
        row.split_once_str("\t")
            .is_some_and(|(_, path)| paths.contains(path))
    };
    let entries = nul_ended(tree.split_str("\0").filter(is_wanted));
    let folder = tempfile::tempdir().map_err(|source| Error::Io {
        path: std::env::temp_dir(),
        source,
    })?;
    let index = folder.path().join("index");
    // A split index would write to the repository; the others would hide files from the diff.
    let mut settings = filters.clone();
    for key in [
        "core.splitIndex",
        "core.sparseCheckout",
        "core.ignoreStat",
        "index.sparse",
    ] {
        settings.overrides.insert(key.into(), "false".into());
    }
    let git = |command| {
        program
            .git([command])
            .env("GIT_INDEX_FILE", &index)
            .filters(&settings)
    };
    git("update-index")
        .args(["-z", "--index-info"])
        .input(entries)
        .run()?;
    sections(&git("diff").args(FORM).run()?)
}

fn nul_ended<'a>(rows: impl Iterator<Item = &'a [u8]>) -> Vec<u8> {
    rows.flat_map(|row| row.iter().copied().chain([0]))
        .collect()
}

fn add_untracked(
    program: &Program<'_>,
    untracked: &BTreeSet<&[u8]>,
    filters: &Filters,
    files: &mut Files<'_>,
) -> Result<()> {
    if untracked.is_empty() {
        return Ok(());
    }
    let listing = nul_ended(untracked.iter().copied());
    let query = [
        "check-attr",
        "-z",
        "--stdin",
        "filter",
        "ident",
        "working-tree-encoding",
        "diff",
    ];
    let attributes = program.git(query).input(listing).run()?;
    let settings = Settings {
        file_mode: true,
        ..Settings::default()
    };
    // Each of a path's four attributes comes as the path, the attribute's name and its value.
    for answer in attributes
        .split_str("\0")
        .collect::<Vec<_>>()
        .as_chunks::<12>()
        .0
    {
        let (path, file) = (answer[0], program.layout.on_disk(answer[0]));
        let Some(mode) = file
            .symlink_metadata()
            .ok()
            .and_then(|meta| content::mode_of(&meta, None, &settings))
        else {
            continue;
        };
        let plain = [2, 5, 8]
            .iter()
            .all(|&value| answer[value] == b"unspecified")
            && answer[11] != b"unset";
        files.push(path, None, b'A', || match content::read_raw(&file)? {
            None => Ok(None),
            Some(bytes) if file.is_symlink() || plain && !bytes.contains_str("\r\n") => {
                patch::creation(path, mode, &bytes).map(Some)
            }
            Some(_) => {
                // To `--no-index`, a lone `-` is standard input.
                let name = if path == b"-" { b"./-" } else { path };
                let call = program
                    .git(["diff", "--no-index"])
                    .args(FORM)
                    .filters(filters)
                    .path(b"/dev/null");
                call.args([paths::os(name)])
                    .may_find_nothing()
                    .run()
                    .map(Some)
            }
        })?;
    }
    Ok(())
}

/// One text for each file. A change of type has two parts, under the same first line.
fn sections(output: &[u8]) -> Result<Vec<(Header, Vec<u8>)>> {
    let mut sections: Vec<Vec<u8>> = Vec::new();
    for line in output
        .lines_with_terminator()
        .filter(|line| !line.starts_with(b"* Unmerged path "))
    {
        match sections.last_mut() {
            Some(last) if !line.starts_with(HEADER) || last.starts_with(line) => {
                last.extend_from_slice(line)
            }
            _ => sections.push(line.to_vec()),
        }
    }
    let unreadable = || Error::Program {
        command: "diff".to_owned(),
        message: "a patch has a header of unknown form".to_owned(),
    };
    let parse = |text: Vec<u8>| Ok((Header::parse(&text).ok_or_else(unreadable)?, text));
    sections.into_iter().map(parse).collect()
}

struct Header {
    path: Vec<u8>,
    from: Option<Vec<u8>>,
    status: u8,
}

impl Header {
    fn parse(section: &[u8]) -> Option<Self> {
        let field = |key: &str| {
            section
                .split_str("\n")
                .find_map(|line| line.strip_prefix(key.as_bytes()))
        };
        for (from, to, status) in [
            ("rename from ", "rename to ", b'R'),
            ("copy from ", "copy to ", b'C'),
        ] {
            if let Some((from, to)) = field(from).zip(field(to)) {
                return Some(Self {
                    path: paths::unquote(to),
                    from: Some(paths::unquote(from)),
                    status,
                });
            }
        }
        // Both names are the same, so the first is half of the line.
        let names = section.split_str("\n").next()?.strip_prefix(HEADER)?;
        let path = paths::unquote(&names[..names.len() / 2])
            .strip_prefix(b"a/")?
            .to_vec();
        let status = match (
            field("deleted file mode ").is_some(),
            field("new file mode ").is_some(),
        ) {
            (true, true) => b'T',
            (true, false) => b'D',
            (false, true) => b'A',
            (false, false) => b'M',
        };
        Some(Self {
            path,
            from: None,
            status,
        })
    }
}
