//! Collects a diff's files. Both backends use it, so the deny list and the size limits apply here.

use std::collections::BTreeSet;

use bstr::ByteSlice;

use crate::backend::Caller;
use crate::error::Result;
use crate::model::{Diff, FileDiff, MAX_PATCH_BYTES, Skipped, Withheld};
use crate::patch;

pub struct DiffBuilder<'a> {
    caller: &'a Caller<'a>,
    files: Vec<FileDiff>,
    remaining_bytes: usize,
}

impl<'a> DiffBuilder<'a> {
    pub fn new(caller: &'a Caller<'a>) -> Self {
        Self {
            caller,
            files: Vec::new(),
            remaining_bytes: MAX_PATCH_BYTES,
        }
    }

    /// Adds a file. `make_patch` is not called if it is denied, and gives `None` if it is too large.
    pub fn push(
        &mut self,
        path: &[u8],
        from: Option<&[u8]>,
        status: u8,
        make_patch: impl FnOnce() -> Result<Option<Vec<u8>>>,
    ) -> Result<()> {
        let caller = self.caller;
        caller.check_cancelled()?;
        let patch = if caller.denies(path) || from.is_some_and(|from| caller.denies(from)) {
            Err(Withheld::Denied)
        } else {
            make_patch()?
                .map(|text| patch::prefix_paths(text, caller.mount, from.unwrap_or(path), path))
                .ok_or(Withheld::TooLarge)
        };
        let mut file = FileDiff {
            path: caller.rel_path(path),
            from: from.map(|from| caller.rel_path(from)),
            status: status.into(),
            unmerged: false,
            added: 0,
            removed: 0,
            binary: false,
            patch,
        };
        if let Ok(patch) = &file.patch {
            let mut in_hunks = false;
            for line in patch.split_str("\n") {
                match line.first() {
                    Some(b'@') => in_hunks = true,
                    Some(b'd') => in_hunks = false,
                    Some(b'B') => file.binary = true,
                    Some(b'+') if in_hunks => file.added += 1,
                    Some(b'-') if in_hunks => file.removed += 1,
                    _ => {}
                }
            }
            match self.remaining_bytes.checked_sub(patch.len()) {
                Some(remaining) => self.remaining_bytes = remaining,
                None => file.patch = Err(Withheld::OverLimit),
            }
        }
        self.files.push(file);
        Ok(())
    }

    /// Marks the files that are in conflict, and lists those of them that have no patch.
    pub fn finish(
        mut self,
        unmerged: impl IntoIterator<Item = impl AsRef<[u8]>>,
        skipped_filters: Vec<String>,
        skipped: Vec<Skipped>,
    ) -> Diff {
        let unmerged = unmerged.into_iter();
        let mut unmerged =
            BTreeSet::from_iter(unmerged.map(|it| self.caller.rel_path(it.as_ref())));
        for file in &mut self.files {
            file.unmerged = unmerged.remove(&file.path);
        }
        self.files.extend(unmerged.into_iter().map(|path| FileDiff {
            path,
            from: None,
            status: 'U',
            unmerged: true,
            added: 0,
            removed: 0,
            binary: false,
            patch: Err(Withheld::Unmerged),
        }));
        self.files.sort_by(|a, b| a.path.cmp(&b.path));
        Diff {
            files: self.files,
            skipped_filters,
            skipped,
            ..Diff::default()
        }
    }
}
