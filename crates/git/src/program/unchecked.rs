//! Finds the entries of the index that git's status and diff say little or nothing about.

use bstr::ByteSlice;

use super::filters::Filters;
use super::run::{git, retry_while_files_vanish};
use crate::backend::Caller;
use crate::error::Result;
use crate::model::Skipped;

/// This many paths go on one command line.
pub const PATHS_PER_COMMAND: usize = 200;

#[derive(Default)]
pub struct Unchecked {
    pub unmerged: Vec<Vec<u8>>,
    submodules: Vec<Vec<u8>>,
    assume_unchanged: Vec<Vec<u8>>,
    skip_worktree: Vec<Vec<u8>>,
}

impl Unchecked {
    pub fn read(caller: &Caller<'_>, scope: &[u8]) -> Result<Self> {
        let listing = git(caller, "ls-files -v --stage -z").path(scope).run()?;
        let mut found = Self::default();
        // A row has a tag, the mode, the id and the stage, and then a tab and the path.
        for (fields, path) in listing
            .split_str("\0")
            .filter_map(|it| it.split_once_str("\t"))
        {
            let list = match fields {
                _ if !fields.ends_with(b" 0") => &mut found.unmerged,
                [b'S' | b's', ..] => &mut found.skip_worktree,
                [b'h', ..] => &mut found.assume_unchanged,
                _ if fields.starts_with(b"H 160000 ") => &mut found.submodules,
                _ => continue,
            };
            list.push(path.to_vec());
        }
        Ok(found)
    }

    /// Lists what may differ in the worktree without a status or a diff showing how.
    pub fn skipped(&self, caller: &Caller<'_>, filters: &Filters) -> Result<Vec<Skipped>> {
        let mut skipped = Vec::new();
        for batch in self.submodules.chunks(PATHS_PER_COMMAND) {
            let output = retry_while_files_vanish(|| {
                let words =
                    "status --porcelain=v2 -z --no-renames -unormal --ignore-submodules=none";
                git(caller, words)
                    .config(&filters.overrides)
                    .paths(batch)
                    .run()
            })?;
            for record in output.split_str("\0") {
                // The third column has flags for a new commit, modified files and untracked files.
                if let [_, _, [b'S', _, b'M', _] | [b'S', _, _, b'U'], .., path] =
                    Vec::from_iter(record.splitn_str(9, " "))[..]
                {
                    skipped.push(Skipped::Submodule(caller.rel_path(path)));
                }
            }
        }
        let is_sparse = !self.skip_worktree.is_empty() && {
            let setting = git(caller, "config --type=bool core.sparseCheckout");
            setting.allow_exit_code_1().lines()? == ["true"]
        };
        let assumed = self.assume_unchanged.iter().map(|it| caller.rel_path(it));
        skipped.extend(assumed.map(Skipped::AssumedUnchanged));
        let marked = self.skip_worktree.iter().map(|it| caller.rel_path(it));
        skipped.extend(marked.map(match is_sparse {
            true => Skipped::Sparse,
            false => Skipped::AssumedUnchanged,
        }));
        Ok(skipped)
    }
}

/// Picks the repositories out of a list of untracked paths, where they end with a slash.
pub fn repositories<'a>(
    caller: &Caller<'_>,
    untracked: impl Iterator<Item = &'a [u8]>,
) -> Vec<Skipped> {
    let folders = untracked.filter_map(|path| path.strip_suffix(b"/"));
    folders
        .map(|folder| Skipped::Repository(caller.rel_path(folder)))
        .collect()
}
