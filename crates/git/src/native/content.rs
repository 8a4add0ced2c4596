//! A worktree file's bytes and id, as git would store them.

use std::fs;
use std::io::{self, Read};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use bstr::ByteSlice;
use git2::{ObjectType, Oid};

use super::Request;
use super::attributes::Conversion;
use super::objects::{FILE, Item, SYMLINK, file_mode};
use crate::probe::Settings;
use crate::{Error, MAX_FILE_BYTES, Result, paths};

/// A file's bytes or a link's target, unconverted; `None` past [`MAX_FILE_BYTES`].
pub fn read_raw(file: &Path) -> Result<Option<Vec<u8>>> {
    let read = || -> io::Result<_> {
        let meta = fs::symlink_metadata(file)?;
        if meta.is_symlink() {
            return Ok(Some(fs::read_link(file)?.into_os_string().into_vec()));
        }
        if meta.len() > MAX_FILE_BYTES as u64 {
            return Ok(None);
        }
        let mut bytes = Vec::with_capacity(meta.len() as usize + 1);
        paths::open_regular(file, false)?
            .take(MAX_FILE_BYTES as u64 + 1)
            .read_to_end(&mut bytes)?;
        Ok((bytes.len() <= MAX_FILE_BYTES).then_some(bytes))
    };
    read().map_err(|source| Error::Io {
        path: file.to_owned(),
        source,
    })
}

/// The mode that git would record for a file or link, given the one that the index has.
pub fn mode_of(meta: &fs::Metadata, indexed: Option<Item>, settings: &Settings) -> Option<u32> {
    if meta.is_symlink() {
        return Some(SYMLINK);
    }
    meta.is_file().then(|| match indexed {
        Some(item) if item.mode == SYMLINK && !settings.symlinks => SYMLINK,
        Some(item) if item.is_file() && !settings.file_mode => item.mode,
        _ if !settings.file_mode => FILE,
        _ => file_mode(meta.mode()),
    })
}

pub fn blob_id(content: &[u8]) -> Result<Oid> {
    Ok(Oid::hash_object(ObjectType::Blob, content)?)
}

impl Request<'_> {
    /// As [`read_raw`], with line ends converted.
    pub(super) fn read_converted(
        &self,
        path: &[u8],
        conversion: Conversion,
    ) -> Result<Option<Vec<u8>>> {
        let Some(bytes) = read_raw(&self.layout.on_disk(path))? else {
            return Ok(None);
        };
        let convert = match conversion {
            Conversion::None | Conversion::External => false,
            Conversion::Text => bytes.contains_str("\r\n"),
            Conversion::Auto => is_crlf_text(&bytes) && !self.is_staged_with_crlf(path)?,
        };
        Ok(Some(if convert {
            bytes.replace("\r\n", "\n")
        } else {
            bytes
        }))
    }

    fn is_staged_with_crlf(&self, path: &[u8]) -> Result<bool> {
        let ours = self
            .index
            .at(path)
            .iter()
            .find(|entry| matches!(entry.stage, 0 | 2) && entry.item.is_file());
        let Some(entry) = ours else { return Ok(false) };
        Ok(self
            .objects
            .blob(entry.item.id)?
            .is_some_and(|staged| is_crlf_text(&staged)))
    }
}

/// Git's guess for `text=auto`: no NUL, no lone CR, and few control characters.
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
