//! Paths as git stores them: bytes, relative to the top of the worktree, which is the empty path.

use std::ffi::OsStr;
use std::fs::{File, OpenOptions};
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::OpenOptionsExt;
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

/// The folder and the name.
pub fn split(path: &[u8]) -> (&[u8], &[u8]) {
    path.rsplit_once_str("/").unwrap_or((b"", path))
}

/// `path` relative to `folder`; empty when they are the same.
pub fn strip<'a>(path: &'a [u8], folder: &[u8]) -> Option<&'a [u8]> {
    match path.strip_prefix(folder)? {
        rest if folder.is_empty() || rest.is_empty() => Some(rest),
        rest => rest.strip_prefix(b"/"),
    }
}

pub fn is_within(path: &[u8], folder: &[u8]) -> bool {
    strip(path, folder).is_some()
}

/// Whether `path` is within `scope`, or is a folder on the way there.
pub fn touches(path: &[u8], scope: &[u8]) -> bool {
    is_within(path, scope) || is_within(scope, path)
}

/// The letters that stand for the bytes 7 to 13 after a backslash.
const ESCAPES: &[u8] = b"abtnvfr";

/// The path as git writes it in a patch, which is quoted in more cases than a [`vfs::RelPath`].
pub fn quote(path: &[u8]) -> String {
    let escaped: String = path
        .iter()
        .map(|&byte| match byte {
            b'"' | b'\\' => format!("\\{}", byte as char),
            7..=13 => format!("\\{}", ESCAPES[usize::from(byte) - 7] as char),
            b' '..=b'~' => (byte as char).into(),
            _ => format!("\\{byte:03o}"),
        })
        .collect();
    if escaped.len() == path.len() {
        escaped
    } else {
        format!("\"{escaped}\"")
    }
}

/// Takes a C-quoted string off the front of `text`, and gives the rest too.
pub fn unquote(text: &[u8]) -> Option<(Vec<u8>, &[u8])> {
    let mut bytes = text.strip_prefix(b"\"")?.iter();
    let mut out = Vec::new();
    loop {
        out.push(match *bytes.next()? {
            b'"' => return Some((out, bytes.as_slice())),
            b'\\' => match *bytes.next()? {
                high @ b'0'..=b'3' => {
                    (high & 3) << 6 | (bytes.next()? & 7) << 3 | bytes.next()? & 7
                }
                letter => ESCAPES.find_byte(letter).map_or(letter, |at| at as u8 + 7),
            },
            byte => byte,
        });
    }
}

/// Opens a regular file, and never waits on a FIFO.
pub fn open_regular(path: &Path, follow_links: bool) -> io::Result<File> {
    let flags = libc::O_NONBLOCK | if follow_links { 0 } else { libc::O_NOFOLLOW };
    let file = OpenOptions::new()
        .read(true)
        .custom_flags(flags)
        .open(path)?;
    if file.metadata()?.is_file() {
        Ok(file)
    } else {
        Err(io::Error::other("not a regular file"))
    }
}

/// The content of a file of settings or rules; git too passes over one that it cannot read.
pub fn read_rules(path: &Path, follow_links: bool) -> Option<Vec<u8>> {
    try_read_rules(path, follow_links).ok()
}

pub fn try_read_rules(path: &Path, follow_links: bool) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    open_regular(path, follow_links)?
        .take(crate::MAX_FILE_BYTES as u64)
        .read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The lines of an ignore or attributes file, without a BOM or line ends.
pub fn rule_lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.strip_prefix(b"\xef\xbb\xbf").unwrap_or(text).lines()
}

/// Whether a pattern from a file in `folder` matches `path`.
pub fn matches(pattern: &gix_glob::Pattern, folder: &[u8], path: &[u8], is_folder: bool) -> bool {
    strip(path, folder).is_some_and(|path| {
        pattern.matches_repo_relative_path(
            path.as_bstr(),
            path.rfind_byte(b'/').map(|slash| slash + 1),
            Some(is_folder),
            gix_glob::pattern::Case::Sensitive,
            gix_glob::wildmatch::Mode::NO_MATCH_SLASH_LITERAL,
        )
    })
}
