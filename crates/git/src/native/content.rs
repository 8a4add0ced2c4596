//! Gives a worktree file's mode and bytes as git would store them.

use std::fs::Metadata;

use bstr::ByteSlice;

use super::attributes::Conversion;
use super::request::Request;
use crate::disk;
use crate::error::Result;
use crate::object::{self, FILE, Object, SYMLINK};
use crate::probe::Settings;

/// Returns the mode that git would record for a file or a link, given its entry in the index.
pub fn mode_of(meta: &Metadata, indexed: Option<Object>, settings: &Settings) -> Option<u32> {
    let mode = object::mode_of(meta)?;
    Some(match indexed {
        Some(indexed) if indexed.mode == SYMLINK && !settings.symlinks => SYMLINK,
        _ if mode == SYMLINK || settings.file_mode => mode,
        Some(indexed) if indexed.is_file() => indexed.mode,
        _ => FILE,
    })
}

/// Reads a file as [`disk::read_raw`] does, and converts its line ends.
pub fn read_converted(
    request: &Request<'_>,
    path: &[u8],
    conversion: Conversion,
) -> Result<Option<Vec<u8>>> {
    let Some(bytes) = disk::read_raw(&request.caller.layout.on_disk(path))? else {
        return Ok(None);
    };
    let converts = match conversion {
        Conversion::None | Conversion::External => false,
        Conversion::Text => bytes.contains_str("\r\n"),
        Conversion::Auto => is_crlf_text(&bytes) && !is_staged_with_crlf(request, path)?,
    };
    let converted = converts.then(|| bytes.replace("\r\n", "\n"));
    Ok(converted.or(Some(bytes)))
}

fn is_staged_with_crlf(request: &Request<'_>, path: &[u8]) -> Result<bool> {
    let mut stages = request.index.at(path).iter();
    let ours = stages.find(|entry| matches!(entry.stage, 0 | 2) && entry.object.is_file());
    let Some(entry) = ours else { return Ok(false) };
    let staged = request.objects.blob(entry.object.id)?;
    Ok(staged.is_some_and(|staged| is_crlf_text(&staged)))
}

/// Returns whether `bytes` holds a CRLF and passes git's test for `text=auto`: it has no NUL, no
/// lone CR, and few control characters.
fn is_crlf_text(bytes: &[u8]) -> bool {
    let pairs = bytes.find_iter("\r\n").count();
    if pairs == 0 || bytes.contains(&0) || memchr::memchr_iter(b'\r', bytes).count() > pairs {
        return false;
    }
    let body = bytes.strip_suffix(b"\x1a").unwrap_or(bytes);
    let control = body
        .iter()
        .filter(|byte| byte.is_ascii_control() && !b"\x08\t\n\x0c\r\x1b".contains(byte))
        .count();
    let printable = body.len() - control - pairs - memchr::memchr_iter(b'\n', body).count();
    printable >> 7 >= control
}
