//! Answers from the `git` program.
//!
//! Invariant: revisions reach git as commit ids and paths as literals or escaped globs after `--`, and git runs
//! nothing that the repository configures, unless the user trusts it.

mod diff;
mod filters;
mod history;
mod run;
mod status;

use bstr::ByteSlice;

pub use run::RELOCATING_VARIABLES;

use crate::backend::{Answers, Caller, Comparison, Stored, Walk};
use crate::layout::Layout;
use crate::native::content::read_raw;
use crate::revision::Names;
use crate::{Commit, Diff, Error, MAX_FILE_BYTES, Result, Status, paths};

pub struct Program<'a> {
    pub layout: &'a Layout,
    pub caller: &'a Caller<'a>,
}

fn text_lines(output: &[u8]) -> Vec<String> {
    output
        .lines()
        .map(|line| line.to_str_lossy().into_owned())
        .collect()
}

impl Program<'_> {
    /// The ids that the files would get, through their filters; and the filters that did not run.
    pub fn hash_files<'p>(
        &self,
        files: impl Iterator<Item = &'p [u8]>,
    ) -> Result<(Vec<String>, Vec<String>)> {
        let filters = self.filters(false)?;
        let list: String = files.map(|path| paths::quote(path) + "\n").collect();
        let output = self
            .git(["hash-object", "--stdin-paths"])
            .filters(&filters)
            .input(list.into_bytes())
            .run()?;
        Ok((text_lines(&output), filters.skipped))
    }
}

impl Names for Program<'_> {
    fn commit_id(&self, name: &str) -> Result<Option<String>> {
        let verify = |name: &str| -> Result<_> {
            let output = self
                .git(["rev-parse", "--verify", "--quiet", "--end-of-options", name])
                .may_find_nothing()
                .run();
            match output {
                // Git dies, not quietly, of a missing upstream or reflog entry.
                Err(Error::Program { .. }) if name.contains("@{") => Ok(None),
                output => Ok(text_lines(&output?)
                    .pop()
                    .filter(|id| id.bytes().all(|byte| byte.is_ascii_hexdigit()))),
            }
        };
        // A suffix would become part of a path or of a search text.
        let name = if name.contains(':') {
            verify(name)?
        } else {
            Some(name.to_owned())
        };
        name.map_or(Ok(None), |name| verify(&format!("{name}^{{commit}}")))
    }

    fn ref_names(&self) -> Result<Vec<String>> {
        Ok(text_lines(
            &self
                .git(["for-each-ref", "--format=%(refname:short)"])
                .run()?,
        ))
    }

    fn merge_bases(&self, a: &str, b: &str) -> Result<Vec<String>> {
        Ok(text_lines(
            &self
                .git(["merge-base", "--all", a, b])
                .may_find_nothing()
                .run()?,
        ))
    }
}

impl Answers for Program<'_> {
    fn status(&self, scope: &[u8]) -> Result<Status> {
        status::status(self, scope)
    }

    fn diff(&self, comparison: &Comparison, scope: &[u8]) -> Result<Diff> {
        diff::diff(self, comparison, scope)
    }

    fn log(&self, walk: &Walk) -> Result<Vec<Commit>> {
        history::log(self, walk)
    }

    fn commit(&self, id: &str) -> Result<Commit> {
        let walk = Walk {
            tips: vec![id.to_owned()],
            hidden: Vec::new(),
            path: Vec::new(),
            glob: None,
            follow: false,
            find: None,
            count: 1,
        };
        self.log(&walk)?
            .pop()
            .ok_or_else(|| Error::Corrupt(format!("commit {id} is missing")))
    }

    fn stored(&self, commit: &str, path: &[u8]) -> Result<Stored> {
        if path.is_empty() {
            return Ok(Stored::Folder);
        }
        let listing = self
            .git(["ls-tree", "--long", "-z", commit])
            .path(path)
            .run()?;
        let fields: Vec<_> = listing
            .fields()
            .take(4)
            .map(ByteSlice::to_str_lossy)
            .collect();
        Ok(match &fields[..] {
            [_, kind, ..] if kind != "blob" => Stored::Folder,
            [.., size] if size.parse().is_ok_and(|size: usize| size > MAX_FILE_BYTES) => {
                Stored::TooLarge
            }
            [_, _, id, _] => Stored::File(self.git(["cat-file", "blob", id]).run()?),
            _ => Stored::Nothing,
        })
    }

    fn would_store(&self, path: &[u8]) -> Result<Option<Vec<u8>>> {
        let attributes = self
            .git([
                "check-attr",
                "-z",
                "filter",
                "ident",
                "working-tree-encoding",
            ])
            .path(path)
            .run()?;
        let plain = attributes
            .split_str("\0")
            .skip(2)
            .step_by(3)
            .all(|value| value == b"unspecified" || value == b"unset");
        let bytes = read_raw(&self.layout.on_disk(path))?;
        Ok(bytes.filter(|bytes| plain && !bytes.contains_str("\r\n")))
    }
}
