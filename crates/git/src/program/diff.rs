//! Splits the output of `git diff` into files, and adds the untracked ones.

use std::collections::{BTreeSet, HashMap};
use std::io::ErrorKind;

use bstr::ByteSlice;

use super::filters::Filters;
use super::run::{GitCommand, git, retry_while_files_vanish};
use super::unchecked::{self, PATHS_PER_COMMAND, Unchecked};
use crate::backend::{Caller, Comparison, Target};
use crate::diff_builder::DiffBuilder;
use crate::error::{Error, Result};
use crate::model::{Diff, MAX_FILE_BYTES};
use crate::{disk, object, patch, paths};

const HEADER: &[u8] = b"diff --git ";

/// These options give git's default form of patch, whatever the configuration says.
const DIFF: &str = "diff --patch --no-ext-diff --no-textconv --no-color --no-relative \
    --src-prefix=a/ --dst-prefix=b/ --submodule=short --abbrev=7 --unified=3 \
    --inter-hunk-context=0 --diff-algorithm=myers --indent-heuristic -O/dev/null";

pub fn diff(caller: &Caller<'_>, comparison: &Comparison, scope: &[u8]) -> Result<Diff> {
    let base = match &comparison.base {
        Some(commit) => commit.clone(),
        None => git(caller, "hash-object -t tree /dev/null")
            .lines()?
            .concat(),
    };
    let (target, filters) = match &comparison.target {
        Target::Worktree => (None, Filters::read(caller, true)?),
        Target::Index => (Some("--cached"), Filters::default()),
        Target::Commit(id) => (Some(id.as_str()), Filters::default()),
    };
    let command = |words| {
        git(caller, words)
            .args([&base])
            .args(target)
            .config(&filters.overrides)
    };
    let mut patches = split_patches(&match command(DIFF).path(scope).run() {
        Err(error) if error.is_vanished_file() => diff_in_parts(&command, scope)?,
        output => output?,
    })?;
    if scope != caller.layout.prefix {
        add_renames_across(command(DIFF), &caller.layout.prefix, scope, &mut patches)?;
    }

    let others = if comparison.target == Target::Worktree {
        git(caller, "ls-files --others --exclude-standard -z")
            .path(scope)
            .run()?
    } else {
        Vec::new()
    };
    let mut untracked: BTreeSet<&[u8]> = others.split_str("\0").collect();
    untracked.remove(&b""[..]);
    // After `git rm --cached`, git lists a file as both deleted and untracked. Compare it once.
    let unstaged: BTreeSet<_> = patches
        .extract_if(.., |it| it.status == b'D' && untracked.remove(&it.path[..]))
        .map(|patch| patch.path)
        .collect();
    if !unstaged.is_empty() {
        patches.extend(compare_unstaged(caller, &base, scope, &unstaged, &filters)?);
    }

    let mut builder = DiffBuilder::new(caller);
    for patch in patches {
        let text = Some(patch.text).filter(|text| text.len() <= MAX_FILE_BYTES);
        builder.push(&patch.path, patch.from.as_deref(), patch.status, || {
            Ok(text)
        })?;
    }
    if !untracked.is_empty() {
        add_untracked(caller, &untracked, &filters, &mut builder)?;
    }
    let (mut unchecked, mut skipped) = (Unchecked::default(), Vec::new());
    if !matches!(comparison.target, Target::Commit(_)) {
        unchecked = Unchecked::read(caller, scope)?;
    }
    if comparison.target == Target::Worktree {
        skipped = unchecked::repositories(caller, untracked.iter().copied());
        skipped.extend(unchecked.skipped(caller, &filters)?);
    }
    Ok(builder.finish(unchecked.unmerged, filters.skipped, skipped))
}

/// Compares ever fewer files at a time, since git gives up on all of them when one vanishes.
fn diff_in_parts<'a>(
    command: &impl Fn(&'static str) -> GitCommand<'a>,
    scope: &[u8],
) -> Result<Vec<u8>> {
    tracing::debug!("running git diff in parts: files are changing under it");
    let list = || {
        command("diff --name-only -z --no-renames --no-relative")
            .path(scope)
            .run()
    };
    let names = retry_while_files_vanish(list)?;
    let names: Vec<_> = names.split_str("\0").filter(|it| !it.is_empty()).collect();
    let (mut output, mut pending) = (Vec::new(), Vec::from_iter(names.chunks(PATHS_PER_COMMAND)));
    while let Some(part) = pending.pop() {
        let run = || command(DIFF).paths(part).run();
        match part.split_at(part.len() / 2) {
            ([], _) => output.extend(retry_while_files_vanish(run)?),
            (first, second) => match run() {
                Err(error) if error.is_vanished_file() => pending.extend([first, second]),
                patches => output.extend(patches?),
            },
        }
    }
    Ok(output)
}

/// Replaces each addition or deletion within `scope` that is half of a rename within `root`.
fn add_renames_across(
    diff: GitCommand<'_>,
    root: &[u8],
    scope: &[u8],
    patches: &mut [FilePatch],
) -> Result<()> {
    let is_half = |patch: &&mut FilePatch| matches!(patch.status, b'A' | b'D');
    let halves = patches.iter_mut().filter(is_half);
    let mut halves: HashMap<_, _> = halves.map(|it| (it.path.clone(), it)).collect();
    if halves.is_empty() {
        return Ok(());
    }
    let renames = match diff.args(["--diff-filter=R"]).path(root).run() {
        // Files outside the scope, which a partial clone may lack, must not fail the call.
        Err(error @ (Error::Program { .. } | Error::TooLarge { .. })) => {
            tracing::debug!("not looking for renames outside the path: {error}");
            return Ok(());
        }
        output => split_patches(&output?)?,
    };
    for rename in renames {
        let (to, from) = (&rename.path[..], rename.from.as_deref().unwrap_or_default());
        let inner = match (paths::is_within(from, scope), paths::is_within(to, scope)) {
            (true, false) => from,
            (false, true) => to,
            _ => continue,
        };
        if let Some(half) = halves.remove(inner) {
            *half = rename;
        }
    }
    Ok(())
}

/// Compares files that are in `base` and on disk, but not in the index, through a temporary index.
fn compare_unstaged(
    caller: &Caller<'_>,
    base: &str,
    scope: &[u8],
    paths: &BTreeSet<Vec<u8>>,
    filters: &Filters,
) -> Result<Vec<FilePatch>> {
    let tree = git(caller, "ls-tree -r -z")
        .args([base])
        .path(scope)
        .run()?;
    let rows = tree.split_str("\0").filter(|row| {
        row.split_once_str("\t")
            .is_some_and(|(_, path)| paths.contains(path))
    });
    let folder = tempfile::tempdir().map_err(|error| Error::io(&std::env::temp_dir(), error))?;
    let index = folder.path().join("index");
    // A split index would write to the repository. The others would hide files from the diff.
    let mut config = filters.overrides.clone();
    for key in [
        "core.splitIndex",
        "core.sparseCheckout",
        "core.ignoreStat",
        "index.sparse",
    ] {
        config.insert(key.into(), "false".into());
    }
    let with_index = |words| {
        git(caller, words)
            .env("GIT_INDEX_FILE", &index)
            .config(&config)
    };
    with_index("update-index -z --index-info")
        .input(nul_terminated(rows))
        .run()?;
    split_patches(&retry_while_files_vanish(|| with_index(DIFF).run())?)
}

fn nul_terminated<'a>(rows: impl Iterator<Item = &'a [u8]>) -> Vec<u8> {
    rows.flat_map(|row| row.iter().chain(b"\0"))
        .copied()
        .collect()
}

/// Writes each untracked file's patch. It starts git only for a file that may need converting.
fn add_untracked(
    caller: &Caller<'_>,
    untracked: &BTreeSet<&[u8]>,
    filters: &Filters,
    builder: &mut DiffBuilder<'_>,
) -> Result<()> {
    let query = "check-attr -z --stdin filter ident working-tree-encoding diff";
    let listing = nul_terminated(untracked.iter().copied());
    let attributes = git(caller, query).input(listing).run()?;
    // Each of a path's four attributes comes as the path, the attribute's name and its value.
    for fields in Vec::from_iter(attributes.split_str("\0")).as_chunks().0 {
        let [path, _, filter, _, _, ident, _, _, encoding, _, _, diff] = *fields;
        let is_plain = [filter, ident, encoding] == [b"unspecified"; 3] && diff != b"unset";
        let file = caller.layout.on_disk(path);
        let Some(mode) = file
            .symlink_metadata()
            .ok()
            .and_then(|it| object::mode_of(&it))
        else {
            continue;
        };
        let pushed = builder.push(path, None, b'A', || match disk::read_raw(&file)? {
            None => Ok(None),
            Some(bytes) if mode == object::SYMLINK || is_plain && !bytes.contains_str("\r\n") => {
                patch::creation(path, mode, &bytes).map(Some)
            }
            Some(_) => {
                // With `--no-index`, a lone `-` means standard input.
                let name = paths::os(if path == b"-" { b"./-" } else { path });
                let command = git(caller, DIFF).config(&filters.overrides);
                let command = command.args(["--no-index", "--", "/dev/null"]).args([name]);
                match command.allow_exit_code_1().run()? {
                    // Git's exit code is the same for a file that it cannot find.
                    patch if patch.is_empty() => Err(Error::io(&file, ErrorKind::NotFound.into())),
                    patch => Ok(Some(patch)),
                }
            }
        });
        match pushed {
            Err(error) if error.is_vanished_file() => {}
            result => result?,
        }
    }
    Ok(())
}

/// Splits a diff into one patch for each file.
fn split_patches(output: &[u8]) -> Result<Vec<FilePatch>> {
    let mut texts: Vec<Vec<u8>> = Vec::new();
    for line in output.lines_with_terminator() {
        match texts.last_mut() {
            _ if line.starts_with(b"* Unmerged path ") => {}
            // A change of type has two parts, which repeat the same first line.
            Some(last) if !line.starts_with(HEADER) || last.starts_with(line) => last.extend(line),
            _ => texts.push(line.to_vec()),
        }
    }
    let patches: Option<_> = texts.into_iter().map(FilePatch::parse).collect();
    patches.ok_or_else(|| Error::Program {
        command: "diff".to_owned(),
        message: "a patch has a header of unknown form".to_owned(),
    })
}

struct FilePatch {
    path: Vec<u8>,
    from: Option<Vec<u8>>,
    status: u8,
    text: Vec<u8>,
}

impl FilePatch {
    fn parse(text: Vec<u8>) -> Option<Self> {
        let field = |key: &str| {
            text.lines()
                .find_map(|line| line.strip_prefix(key.as_bytes()))
        };
        let (status, from, path) = if let Some(from) = field("rename from ") {
            (b'R', Some(from), paths::unquote(field("rename to ")?))
        } else if let Some(from) = field("copy from ") {
            (b'C', Some(from), paths::unquote(field("copy to ")?))
        } else {
            let status = match (field("deleted file mode "), field("new file mode ")) {
                (Some(_), Some(_)) => b'T',
                (Some(_), None) => b'D',
                (None, Some(_)) => b'A',
                (None, None) => b'M',
            };
            // Both names are the same, so the first is half of the line.
            let names = text.lines().next()?.strip_prefix(HEADER)?;
            let name = paths::unquote(&names[..names.len() / 2]);
            (status, None, name.strip_prefix(b"a/")?.to_vec())
        };
        Some(Self {
            path,
            from: from.map(paths::unquote),
            status,
            text,
        })
    }
}
