//! Writes one file's patch, byte for byte as `git diff` does by default.

use bstr::ByteSlice;
use git2::{DiffOptions, Oid, Patch};

use crate::error::Result;
use crate::object::{Change, Object, blob_id, is_binary};
use crate::paths;

/// Writes the patch from `old` to `new`. `binary` overrides the guess from those contents.
pub fn write(change: &Change, old: &[u8], new: &[u8], binary: Option<bool>) -> Result<Vec<u8>> {
    if change.letter() == b'T' {
        let deletion = Change::new(change.path.clone(), change.old, None);
        let creation = Change::new(change.path.clone(), None, change.new);
        let deleted = write(&deletion, old, b"", binary)?;
        return Ok([deleted, write(&creation, b"", new, binary)?].concat());
    }
    let [a, b] = side_names(change.old_path(), &change.path);
    let mut header = format!("diff --git {a} {b}\n") + &extended_header(change);
    if old == new {
        return Ok(header.into_bytes());
    }

    let a = change.old.map_or("/dev/null", |_| &a);
    let b = change.new.map_or("/dev/null", |_| &b);
    if binary.unwrap_or_else(|| is_binary(old) || is_binary(new)) {
        header += &format!("Binary files {a} and {b} differ\n");
        return Ok(header.into_bytes());
    }
    header += &format!("--- {}\n+++ {}\n", terminated(a), terminated(b));
    let text = line_diff(old, new, 3)?.to_buf()?;
    let mut patch = header.into_bytes();
    let lines = text.lines_with_terminator();
    for line in lines.skip_while(|line| !line.starts_with(b"@@ ")) {
        // libgit2 can leave a space where it cut a long function name.
        if line.starts_with(b"@@ ") {
            patch.extend([line.trim_ascii_end(), b"\n"].concat());
        } else {
            patch.extend_from_slice(line);
        }
    }
    Ok(patch)
}

/// Writes the patch that creates an untracked file.
pub fn creation(path: &[u8], mode: u32, content: &[u8]) -> Result<Vec<u8>> {
    let id = blob_id(content)?;
    let change = Change::new(path.to_vec(), None, Some(Object { mode, id }));
    write(&change, b"", content, None)
}

/// Compares two texts with git's default algorithm.
pub fn line_diff<'a>(old: &'a [u8], new: &'a [u8], context_lines: u32) -> Result<Patch<'a>> {
    let mut options = DiffOptions::new();
    options.indent_heuristic(true).force_text(true);
    options.context_lines(context_lines);
    Ok(Patch::from_buffers(
        old,
        None,
        new,
        None,
        Some(&mut options),
    )?)
}

/// Puts `folder` before the paths in a nested repository's patch, so that it applies at the root.
pub fn prefix_paths(patch: Vec<u8>, folder: &[u8], old: &[u8], new: &[u8]) -> Vec<u8> {
    if folder.is_empty() {
        return patch;
    }
    let [old, new] = [old, new].map(|path| paths::join(folder, path));
    let [a, b] = side_names(&old, &new);
    let headers = [
        ("diff --git ", format!("{a} {b}")),
        ("--- ", terminated(&a)),
        ("+++ ", terminated(&b)),
        ("rename from ", paths::quote(&old)),
        ("rename to ", paths::quote(&new)),
        ("copy from ", paths::quote(&old)),
        ("copy to ", paths::quote(&new)),
    ];
    let (mut renamed, mut in_hunks) = (Vec::with_capacity(patch.len()), false);
    for line in patch.lines_with_terminator() {
        in_hunks = line.starts_with(b"@@ ") || in_hunks && !line.starts_with(b"diff --git ");
        let is_named = !in_hunks && !matches!(line, b"--- /dev/null\n" | b"+++ /dev/null\n");
        match headers
            .iter()
            .find(|(key, _)| is_named && line.starts_with_str(key))
        {
            Some((key, name)) => renamed.extend(format!("{key}{name}\n").bytes()),
            None => renamed.extend_from_slice(line),
        }
    }
    renamed
}

/// Writes the lines that give the modes, the rename and the object ids.
fn extended_header(change: &Change) -> String {
    let [old_mode, new_mode] = [change.old, change.new].map(|side| side.map(|it| it.mode));
    let mut header = match (old_mode, new_mode) {
        (Some(old), Some(new)) if old != new => format!("old mode {old:06o}\nnew mode {new:06o}\n"),
        (Some(old), None) => format!("deleted file mode {old:06o}\n"),
        (None, Some(new)) => format!("new file mode {new:06o}\n"),
        _ => String::new(),
    };
    if let Some((from, percent)) = &change.from {
        let (from, to) = (paths::quote(from), paths::quote(&change.path));
        header += &format!("similarity index {percent}%\nrename from {from}\nrename to {to}\n");
    }
    let [old_id, new_id] = [change.old, change.new].map(|side| side.map(|it| it.id));
    if old_id != new_id {
        let [old, new] = [old_id, new_id].map(|id| id.unwrap_or(Oid::ZERO_SHA1).to_string());
        header += &match old_mode.filter(|_| old_mode == new_mode) {
            Some(mode) => format!("index {old:.7}..{new:.7} {mode:06o}\n"),
            None => format!("index {old:.7}..{new:.7}\n"),
        };
    }
    header
}

fn side_names(old: &[u8], new: &[u8]) -> [String; 2] {
    [[b"a/", old], [b"b/", new]].map(|parts| paths::quote(&parts.concat()))
}

/// Appends the tab that marks the end of a name with a space, on a `---` or `+++` line.
fn terminated(name: &str) -> String {
    format!("{name}{}", if name.contains(' ') { "\t" } else { "" })
}
