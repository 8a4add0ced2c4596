//! Gathers a diff's files. Every patch passes through here, where the deny list and the limits apply.

use bstr::ByteSlice;

use crate::backend::Caller;
use crate::layout::Layout;
use crate::{Diff, FileDiff, MAX_PATCH_BYTES, Result, Withheld};

pub struct Files<'a> {
    layout: &'a Layout,
    caller: &'a Caller<'a>,
    files: Vec<FileDiff>,
    room: usize,
}

impl<'a> Files<'a> {
    pub fn new(layout: &'a Layout, caller: &'a Caller<'a>) -> Self {
        Self {
            layout,
            caller,
            files: Vec::new(),
            room: MAX_PATCH_BYTES,
        }
    }

    /// `patch` is not called for a denied file, and gives `None` for one that is too large.
    pub fn push(
        &mut self,
        path: &[u8],
        from: Option<&[u8]>,
        status: u8,
        patch: impl FnOnce() -> Result<Option<Vec<u8>>>,
    ) -> Result<()> {
        crate::error::check(self.caller.cancel)?;
        let denied = from
            .into_iter()
            .chain([path])
            .any(|path| self.caller.denies(self.layout, path));
        let mut file = FileDiff {
            path: self.layout.relative(path),
            from: from.map(|from| self.layout.relative(from)),
            status: status.into(),
            added: 0,
            removed: 0,
            binary: false,
            patch: if denied {
                Err(Withheld::Denied)
            } else {
                patch()?.ok_or(Withheld::TooLarge)
            },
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
            match self.room.checked_sub(patch.len()) {
                Some(room) => self.room = room,
                None => file.patch = Err(Withheld::NoRoom),
            }
        }
        self.files.push(file);
        Ok(())
    }

    pub fn finish(mut self, skipped_filters: Vec<String>) -> Diff {
        self.files.sort_by(|a, b| a.path.cmp(&b.path));
        Diff {
            files: self.files,
            skipped_filters,
        }
    }
}
