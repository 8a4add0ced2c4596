//! Paths as git stores them: bytes, relative to the top of the worktree, which is the empty path.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use bstr::ByteSlice;

pub fn os(path: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(path))
}

pub fn join(folder: &[u8], name: &[u8]) -> Vec<u8> {
    if folder.is_empty() {
        name.to_vec()
    } else {
        [folder, b"/", name].concat()
    }
}

/// Splits a path into its folder and its name.
pub fn split(path: &[u8]) -> (&[u8], &[u8]) {
    path.rsplit_once_str("/").unwrap_or((b"", path))
}

/// Returns the folders that hold `path`, from its parent up to the top.
pub fn parents(path: &[u8]) -> impl Iterator<Item = &[u8]> {
    let ends = memchr::memrchr_iter(b'/', path).chain((!path.is_empty()).then_some(0));
    ends.map(|end| &path[..end])
}

/// Returns `path` relative to `folder`, which is empty when they are the same.
pub fn strip<'a>(path: &'a [u8], folder: &[u8]) -> Option<&'a [u8]> {
    match path.strip_prefix(folder)? {
        rest if folder.is_empty() || rest.is_empty() => Some(rest),
        rest => rest.strip_prefix(b"/"),
    }
}

pub fn is_within(path: &[u8], folder: &[u8]) -> bool {
    strip(path, folder).is_some()
}

/// Returns whether `path` is within `scope`, or is a folder on the way there.
pub fn overlaps(path: &[u8], scope: &[u8]) -> bool {
    is_within(path, scope) || is_within(scope, path)
}

/// Returns the bytewise range of the paths below a folder other than the top. `0` follows `/`.
pub fn bounds_below(folder: &[u8]) -> Range<Vec<u8>> {
    [folder, b"/"].concat()..[folder, b"0"].concat()
}

/// Removes the entries at and below `path` from a map, and returns their keys.
pub fn remove_within<V>(map: &mut BTreeMap<Vec<u8>, V>, path: &[u8]) -> Vec<Vec<u8>> {
    if path.is_empty() {
        return std::mem::take(map).into_keys().collect();
    }
    let itself = map.remove_entry(path);
    let below = map.extract_if(bounds_below(path), |_, _| true);
    below.chain(itself).map(|(key, _)| key).collect()
}

/// Quotes a path as git does in a patch, which is in more cases than [`vfs::RelPath`] does.
pub fn quote(path: &[u8]) -> String {
    gix_quote::ansi_c::quote(path.into()).to_string()
}

/// Reverses [`quote`]. Text that is not validly quoted is returned as it is.
pub fn unquote(text: &[u8]) -> Vec<u8> {
    gix_quote::ansi_c::undo(text.into()).map_or_else(|_| text.to_vec(), |(path, _)| path.to_vec())
}
