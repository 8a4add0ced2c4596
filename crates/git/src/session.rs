//! One call's view of a repository, with the checks that log, blame and reads share.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use vfs::RelPath;

use crate::backend::{Caller, Content, Reader};
use crate::error::{Error, Result};
use crate::model::{Lines, MAX_FILE_BYTES};
use crate::{disk, lines, probe};

#[derive(Clone, Copy)]
pub struct Session<'a> {
    pub caller: &'a Caller<'a>,
    pub reader: &'a dyn Reader,
    pub config_fingerprint: u64,
}

impl Session<'_> {
    /// Hashes everything, besides commit ids, that a log or a blame depends on.
    pub fn history_fingerprint(&self) -> u64 {
        let layout = self.caller.layout;
        let files = [".mailmap", ".git-blame-ignore-revs"]
            .map(|name| disk::read_config(&layout.top.join(name), false).ok());
        let parts = (
            self.config_fingerprint,
            probe::replace_refs_stamp(layout),
            files,
            self.caller.vfs.map(|vfs| vfs.policy().deny_list().serial()),
        );
        BuildHasherDefault::<DefaultHasher>::new().hash_one(parts)
    }

    /// Returns whether HEAD has `path`, as a file, a folder or a submodule.
    pub fn is_in_head(&self, path: &[u8]) -> Result<bool> {
        Ok(match self.reader.commit_id("HEAD")? {
            Some(head) => self.reader.content_at(&head, path)? != Content::Missing,
            None => false,
        })
    }

    pub fn is_tracked(&self, path: &[u8]) -> Result<bool> {
        Ok(self.reader.is_in_index(path)? || self.is_in_head(path)?)
    }

    /// Describes the merge, rebase or similar operation that has stopped half way, if any.
    pub fn operation_in_progress(&self) -> Result<Option<String>> {
        let layout = self.caller.layout;
        // These two are refs, so a reftable holds them in place of files.
        if layout.git_dir.join("reftable").is_dir() && !layout.is_rebasing() {
            for (name, operation) in [
                ("CHERRY_PICK_HEAD", "cherry-pick"),
                ("REVERT_HEAD", "revert"),
            ] {
                if self.reader.commit_id(name)?.is_some() {
                    return Ok(Some(operation.to_owned()));
                }
            }
        }
        Ok(layout.operation_in_progress())
    }

    /// Returns git's name for `path`, or an error if its content may not be shown.
    pub fn readable_path(&self, path: &RelPath) -> Result<Vec<u8>> {
        let git_path = self.caller.git_path(Some(path))?;
        if self.caller.denies(&git_path) {
            return Err(Error::Denied(self.caller.shown(&git_path).to_string()));
        }
        Ok(git_path)
    }

    /// Reads a file at `commit`. Errors call the commit `rev`, as the caller did.
    pub fn file_at(&self, commit: &str, rev: &str, path: &[u8]) -> Result<Vec<u8>> {
        let name = self.caller.shown(path);
        match self.reader.content_at(commit, path)? {
            Content::File(bytes) => Ok(bytes),
            Content::Folder => Err(Error::BadRequest(format!(
                "{name} is a folder or a submodule at {rev}; name a file, or list it with {name}/**@{rev}"
            ))),
            Content::Missing => Err(Error::NotFound(format!(
                "{name} does not exist at {rev}; its log shows when it did"
            ))),
            Content::TooLarge => Err(Error::TooLarge {
                what: format!("{name} at {rev}"),
                limit: MAX_FILE_BYTES,
                remedy: "use `git show` in a command",
            }),
        }
    }

    /// Cuts a range at the end of `text`, the content of `path`. The range must start inside it.
    pub fn clamp(&self, lines: &Lines, path: &[u8], text: &[u8]) -> Result<Lines> {
        let (start, end, count) = (*lines.start(), *lines.end(), lines::count(text));
        if start == 0 || start > end.min(count) {
            let name = self.caller.shown(path);
            return Err(Error::BadRequest(format!(
                "{name} has {count} lines; give a rising range that starts within 1-{count}"
            )));
        }
        Ok(start..=end.min(count))
    }
}
