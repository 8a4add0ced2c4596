//! Writes one file's patch, byte for byte as `git diff` does by default.

use bstr::ByteSlice;

use super::content::blob_id;
use super::objects::{Change, Item, is_binary};
use crate::{Result, paths};

/// `binary` overrides the guess from the contents.
pub(super) fn write(
    change: &Change,
    old: &[u8],
    new: &[u8],
    binary: Option<bool>,
) -> Result<Vec<u8>> {
    if change.letter() == b'T' {
        let deleted = write(
            &Change {
                new: None,
                ..change.clone()
            },
            old,
            b"",
            binary,
        )?;
        return Ok([
            deleted,
            write(
                &Change {
                    old: None,
                    ..change.clone()
                },
                b"",
                new,
                binary,
            )?,
        ]
        .concat());
    }
    let a = paths::quote(&[b"a/", change.old_path()].concat());
    let b = paths::quote(&[b"b/", &change.path[..]].concat());
    let mut header = format!("diff --git {a} {b}\n");
    let mut line = |text: std::fmt::Arguments<'_>| header += &format!("{text}\n");
    let mut shared_mode = String::new();
    match (
        change.old.map(|item| item.mode),
        change.new.map(|item| item.mode),
    ) {
        (Some(old), Some(new)) if old == new => shared_mode = format!(" {old:06o}"),
        (Some(old), Some(new)) => line(format_args!("old mode {old:06o}\nnew mode {new:06o}")),
        (Some(old), None) => line(format_args!("deleted file mode {old:06o}")),
        (None, new) => line(format_args!(
            "new file mode {:06o}",
            new.unwrap_or_default()
        )),
    }
    if let Some((from, percent)) = &change.from {
        let (from, to) = (paths::quote(from), paths::quote(&change.path));
        line(format_args!(
            "similarity index {percent}%\nrename from {from}\nrename to {to}"
        ));
    }
    let [old_id, new_id] = [change.old, change.new]
        .map(|side| side.map_or_else(|| "0".repeat(7), |item| item.id.to_string()));
    if old_id != new_id {
        line(format_args!(
            "index {}..{}{shared_mode}",
            &old_id[..7],
            &new_id[..7]
        ));
    }
    if old == new {
        return Ok(header.into_bytes());
    }

    let a = if change.old.is_some() {
        &a
    } else {
        "/dev/null"
    };
    let b = if change.new.is_some() {
        &b
    } else {
        "/dev/null"
    };
    if binary.unwrap_or_else(|| is_binary(old) || is_binary(new)) {
        line(format_args!("Binary files {a} and {b} differ"));
        return Ok(header.into_bytes());
    }
    // A tab marks the end of a name that holds a space.
    let [a_end, b_end] = [a, b].map(|name| if name.contains(' ') { "\t" } else { "" });
    line(format_args!("--- {a}{a_end}\n+++ {b}{b_end}"));
    let mut options = git2::DiffOptions::new();
    options.indent_heuristic(true).force_text(true);
    let text = git2::Patch::from_buffers(old, None, new, None, Some(&mut options))?.to_buf()?;
    let mut patch = header.into_bytes();
    for line in text
        .lines_with_terminator()
        .skip_while(|line| !line.starts_with(b"@@ "))
    {
        // libgit2 can leave a space where it cut a long function name.
        if line.starts_with(b"@@ ") {
            patch.extend([line.trim_ascii_end(), b"\n"].concat());
        } else {
            patch.extend_from_slice(line);
        }
    }
    Ok(patch)
}

/// The patch that creates an untracked file.
pub fn creation(path: &[u8], mode: u32, content: &[u8]) -> Result<Vec<u8>> {
    write(
        &Change::new(
            path.to_vec(),
            None,
            Some(Item {
                mode,
                id: blob_id(content)?,
            }),
        ),
        b"",
        content,
        None,
    )
}
