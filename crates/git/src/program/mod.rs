//! The backend that runs the `git` program.
//!
//! Invariants: revisions reach git as commit ids, and paths as literals or escaped globs after
//! `--`. Git runs nothing that the repository configures, unless the user trusts it.

mod diff;
mod filters;
mod history;
mod objects;
mod run;
mod status;
mod unchecked;

use bstr::ByteSlice;

use self::filters::Filters;
use self::run::git;
use crate::backend::{Caller, Comparison, Content, Reader, TreeEntry, Walk};
use crate::error::{Error, Result};
use crate::model::{Backend, BlameHunk, Commit, Date, Diff, Lines, MAX_FILE_BYTES, Status};
use crate::{disk, paths};

pub struct Program<'a> {
    caller: &'a Caller<'a>,
    reason: &'static str,
}

impl<'a> Program<'a> {
    /// Logs `reason`, which says why the native backend cannot do the work.
    pub fn new(caller: &'a Caller<'a>, reason: &'static str) -> Self {
        tracing::debug!("falling back to the git program: {reason}");
        Self { caller, reason }
    }

    /// Returns the ids that the files get through their filters, and the filters that did not run.
    /// The id of a file that has vanished is empty.
    pub fn hash_files(&self, files: &[&[u8]]) -> Result<(Vec<String>, Vec<String>)> {
        let filters = Filters::read(self.caller, false)?;
        let (mut ids, mut pending) = (Vec::new(), vec![files]);
        while let Some(part) = pending.pop() {
            let list: String = part.iter().map(|path| paths::quote(path) + "\n").collect();
            let command = git(self.caller, "hash-object --stdin-paths").config(&filters.overrides);
            match command.input(list.into()).lines() {
                Err(error) if error.is_vanished_file() => match part.split_at(part.len() / 2) {
                    ([], _) => ids.push(String::new()),
                    (first, second) => pending.extend([second, first]),
                },
                lines => ids.extend(lines?),
            }
        }
        Ok((ids, filters.skipped))
    }

    /// Returns the instant that git takes a date for.
    pub fn instant(&self, date: &str) -> Result<Date> {
        let command = git(self.caller, "rev-parse").args([format!("--since={date}")]);
        let option = command.lines()?.concat();
        let seconds = option
            .strip_prefix("--max-age=")
            .and_then(|it| it.parse().ok());
        let seconds =
            seconds.ok_or_else(|| Error::BadRequest(format!("{date:?} is not a date")))?;
        Ok(Date {
            seconds,
            offset_minutes: 0,
        })
    }
}

impl Reader for Program<'_> {
    fn backend(&self) -> Backend {
        Backend::Program(self.reason)
    }

    fn commit_id(&self, name: &str) -> Result<Option<String>> {
        let verify = |name: &str| -> Result<_> {
            let command = git(self.caller, "rev-parse --verify --quiet --end-of-options");
            let is_id = |id: &String| id.bytes().all(|byte| byte.is_ascii_hexdigit());
            match command.args([name]).allow_exit_code_1().lines() {
                // A missing upstream or reflog entry is a fatal error, even with `--quiet`.
                Err(Error::Program { .. }) if name.contains("@{") => Ok(None),
                lines => Ok(lines?.pop().filter(is_id)),
            }
        };
        // After a colon, `^{commit}` would become part of the path or of the search text.
        let name = if name.contains(':') {
            verify(name)?
        } else {
            Some(name.to_owned())
        };
        let Some(name) = name else { return Ok(None) };
        let commit = verify(&format!("{name}^{{commit}}"))?;
        // A ref whose object cannot be read must not pass for a branch without commits.
        if commit.is_none()
            && !name.bytes().all(|byte| byte.is_ascii_hexdigit())
            && let Some(id) = verify(&name)?
            && verify(&format!("{id}^{{object}}"))?.is_none()
        {
            return Err(Error::Corrupt(format!(
                "the object {id} is missing or damaged"
            )));
        }
        Ok(commit)
    }

    fn ref_names(&self) -> Result<Vec<String>> {
        git(self.caller, "for-each-ref --format=%(refname:short)").lines()
    }

    fn merge_bases(&self, a: &str, b: &str) -> Result<Vec<String>> {
        let command = git(self.caller, "merge-base --all").args([a, b]);
        command.allow_exit_code_1().lines()
    }

    fn status(&self, scope: &[u8]) -> Result<Status> {
        status::status(self.caller, scope)
    }

    fn is_in_index(&self, path: &[u8]) -> Result<bool> {
        Ok(!git(self.caller, "ls-files -z").path(path).run()?.is_empty())
    }

    fn diff(&self, comparison: &Comparison, scope: &[u8]) -> Result<Diff> {
        diff::diff(self.caller, comparison, scope)
    }

    fn log(&self, walk: &Walk) -> Result<Vec<Commit>> {
        history::log(self.caller, walk)
    }

    fn commit(&self, id: &str) -> Result<Commit> {
        let walk = Walk {
            tips: vec![id.to_owned()],
            count: 1,
            ..Walk::default()
        };
        let commit = self.log(&walk)?.pop();
        commit.ok_or_else(|| Error::Corrupt(format!("commit {id} is missing")))
    }

    fn blame(&self, commit: Option<&str>, path: &[u8], lines: &Lines) -> Result<Vec<BlameHunk>> {
        history::blame(self.caller, commit, path, lines)
    }

    fn content_at(&self, commit: &str, path: &[u8]) -> Result<Content> {
        if path.is_empty() {
            return Ok(Content::Folder);
        }
        let command = git(self.caller, "ls-tree --long -z").args([commit]);
        let row = command.path(path).run()?;
        let is_too_large = |size: &str| size.parse().is_ok_and(|size: usize| size > MAX_FILE_BYTES);
        Ok(
            match Vec::from_iter(row.to_str_lossy().split_whitespace())[..] {
                [_mode, kind, ..] if kind != "blob" => Content::Folder,
                [_mode, _, _, size, ..] if is_too_large(size) => Content::TooLarge,
                [_mode, _, id, ..] => {
                    Content::File(git(self.caller, "cat-file blob").args([id]).run()?)
                }
                _ => Content::Missing,
            },
        )
    }

    fn entries(&self, commit: &str, scope: &[u8]) -> Result<Vec<TreeEntry>> {
        objects::entries(self.caller, commit, scope)
    }

    fn sizes(&self, blobs: &[&str]) -> Result<Vec<u64>> {
        objects::sizes(self.caller, blobs)
    }

    fn read_blobs(&self, blobs: &[&str], visit: &mut dyn FnMut(Option<Vec<u8>>)) -> Result<()> {
        objects::read_blobs(self.caller, blobs, visit)
    }

    fn worktree_blob(&self, path: &[u8]) -> Result<Option<Vec<u8>>> {
        let query = "check-attr -z filter ident working-tree-encoding";
        let attributes = git(self.caller, query).path(path).run()?;
        let mut values = attributes.split_str("\0").skip(2).step_by(3);
        let is_plain = values.all(|value| value == b"unspecified" || value == b"unset");
        let bytes = disk::read_raw(&self.caller.layout.on_disk(path))?;
        Ok(bytes.filter(|bytes| is_plain && !bytes.contains_str("\r\n")))
    }
}
