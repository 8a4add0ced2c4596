//! Gathers a diff's files. Every patch passes through here, where the deny list and the limits apply.

use bstr::ByteSlice;

use crate::backend::Caller;
use crate::layout::Layout;
use crate::{Diff, FileDiff, MAX_PATCH_BYTES, Result, Withheld, paths};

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
            path: self.caller.name(self.layout, path),
            from: from.map(|from| self.caller.name(self.layout, from)),
            status: status.into(),
            added: 0,
            removed: 0,
            binary: false,
            patch: if denied {
                Err(Withheld::Denied)
            } else {
                let patch = patch()?
                    .map(|patch| mounted(patch, self.caller.mount, from.unwrap_or(path), path));
                patch.ok_or(Withheld::TooLarge)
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

/// Names a nested repository's file from the root, so that the patch applies there.
fn mounted(patch: Vec<u8>, mount: &[u8], old: &[u8], new: &[u8]) -> Vec<u8> {
    if mount.is_empty() {
        return patch;
    }
    let [old, new] = [old, new].map(|path| paths::join(mount, path));
    let [a, b] = [(b"a/", &old), (b"b/", &new)]
        .map(|(side, path)| paths::quote(&[&side[..], path].concat()));
    // A tab marks the end of a name that holds a space.
    let ended = |name: &str| format!("{name}{}", if name.contains(' ') { "\t" } else { "" });
    let (old, new) = (paths::quote(&old), paths::quote(&new));
    let headers = [
        ("diff --git ", format!("{a} {b}")),
        ("--- ", ended(&a)),
        ("+++ ", ended(&b)),
        ("rename from ", old.clone()),
        ("rename to ", new.clone()),
        ("copy from ", old),
        ("copy to ", new),
    ];
    let (mut renamed, mut in_hunks) = (Vec::with_capacity(patch.len()), false);
    for line in patch.lines_with_terminator() {
        in_hunks = line.starts_with(b"@@ ") || in_hunks && !line.starts_with(b"diff --git ");
        let header = headers.iter().find(|(key, _)| {
            !in_hunks
                && line
                    .strip_prefix(key.as_bytes())
                    .is_some_and(|name| name != b"/dev/null\n")
        });
        match header {
            Some((key, name)) => renamed.extend(format!("{key}{name}\n").bytes()),
            None => renamed.extend_from_slice(line),
        }
    }
    renamed
}
