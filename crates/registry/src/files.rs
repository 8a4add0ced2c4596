//! A tool's plain files.
//!
//! The tool's folder is never written. A passthrough file lives in the state
//! folder from its first write on, and starts as a copy of what the tool ships.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::os::unix::fs::{FileExt, PermissionsExt};
use std::path::Path;

use rustix::fs::OFlags;

use crate::disk;
use crate::error::{Error, IoContext, Result};
use crate::manifest::{self, EndpointKind};
use crate::record;
use crate::tool::Tool;

pub const MAX_FILE_BYTES: u64 = 64 << 20;

/// One change to a passthrough file.
#[derive(Clone, Copy, Debug, Default)]
pub struct FileChange<'a> {
    /// The file is first cut or extended to this length.
    pub truncate: Option<u64>,
    /// `data` is written at this offset, or else at the end.
    pub offset: Option<u64>,
    pub data: &'a [u8],
}

fn open_if_present(base: &Path, path: &Path) -> Result<Option<File>> {
    match disk::open_beneath(base, path, OFlags::RDONLY) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        opened => opened.map(Some).cannot("read", &base.join(path)),
    }
}

/// Opens the file on disk that holds `path` now, if there is one.
pub(crate) fn open(tool: &Tool, path: &str) -> Result<Option<File>> {
    let declared_kind = tool.manifest.endpoint(path).map(|endpoint| endpoint.kind);
    if declared_kind != Some(EndpointKind::Readonly)
        && let Some(written) = open_if_present(&tool.state, path.as_ref())?
    {
        return Ok(Some(written));
    }
    open_if_present(&tool.dir, path.as_ref())
}

/// Returns the `content` that the manifest gives for a file.
pub(crate) fn inline<'a>(tool: &'a Tool, path: &str) -> Option<&'a [u8]> {
    Some(tool.manifest.endpoint(path)?.content.as_ref()?.as_bytes())
}

pub(crate) fn read(tool: &Tool, path: &str) -> Result<Option<Vec<u8>>> {
    let Some(mut file) = open(tool, path)? else {
        return Ok(inline(tool, path).map(Vec::from));
    };
    check_size(path, file.metadata().cannot("read", path.as_ref())?.len())?;
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes).cannot("read", path.as_ref())?;
    Ok(Some(bytes))
}

/// Opens `path` in the state folder for writing. The caller keeps other writers out.
pub(crate) fn open_in_state(tool: &Tool, path: &Path) -> Result<File> {
    let full = tool.state.join(path);
    match disk::open_beneath(&tool.state, path, OFlags::RDWR) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {}
        opened => return opened.cannot("open", &full),
    }
    let shipped = open_if_present(&tool.dir, path)?;
    disk::private_folder(&tool.state)?;
    let mut file = disk::open_beneath(&tool.state, path, OFlags::RDWR | OFlags::CREATE)
        .cannot("create", &full)?;
    let content = path.to_str().and_then(|name| inline(tool, name));
    let filled = match shipped {
        Some(mut shipped) => io::copy(&mut shipped, &mut file).map(drop),
        None => file.write_all(content.unwrap_or_default()),
    };
    filled.cannot("write", &full)?;
    Ok(file)
}

/// Applies `change` and gives the new length. The caller keeps other writers out.
pub(crate) fn write(tool: &Tool, path: &str, change: FileChange) -> Result<u64> {
    let end = |start: u64| start.saturating_add(change.data.len() as u64);
    check_size(path, end(change.offset.unwrap_or(0)))?;
    check_size(path, change.truncate.unwrap_or(0))?;
    let full = tool.state.join(path);
    let mut file = open_in_state(tool, path.as_ref())?;
    let length = match change.truncate {
        Some(length) => length,
        None => file.seek(io::SeekFrom::End(0)).cannot("write", &full)?,
    };
    let offset = change.offset.unwrap_or(length);
    check_size(path, end(offset))?;
    if change.truncate.is_some() {
        file.set_len(length).cannot("write", &full)?;
    }
    file.write_all_at(change.data, offset)
        .cannot("write", &full)?;
    Ok(file.metadata().cannot("write", &full)?.len())
}

/// Gives the file new content, all of it or none. The caller keeps other writers out.
pub(crate) fn replace(tool: &Tool, path: &str, data: &[u8]) -> Result<()> {
    const INCOMING: &str = ".mcp-cli-incoming";
    check_size(path, data.len() as u64)?;
    // This call refuses what is not a plain file, and creates the parent folders.
    open_in_state(tool, path.as_ref())?;
    let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
    let swap = || -> io::Result<()> {
        let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::TRUNC;
        let mut file = disk::open_beneath(&tool.state, &Path::new(folder).join(INCOMING), flags)?;
        file.write_all(data)?;
        file.sync_all()?;
        let folder = disk::folder_beneath(&tool.state, folder.as_ref(), false)?;
        Ok(rustix::fs::renameat(&folder, INCOMING, &folder, name)?)
    };
    swap().cannot("write", &tool.state.join(path))
}

fn check_size(path: &str, size: u64) -> Result<()> {
    if size > MAX_FILE_BYTES {
        let message = format!("`{path}` is limited to {} MiB", MAX_FILE_BYTES >> 20);
        return Err(Error::TooLarge(message));
    }
    Ok(())
}

/// Returns how a file of a tool behaves, or `None` if callers cannot see one of this name.
pub(crate) fn kind_of_file(tool: &Tool, path: &str) -> Option<EndpointKind> {
    if is_hidden(tool, path) {
        return None;
    }
    if let Some(endpoint) = tool.manifest.endpoint(path) {
        return Some(endpoint.kind);
    }
    if path.split('/').any(|part| matches!(part, "" | ".")) {
        return None;
    }
    let shipped = disk::open_beneath(&tool.dir, path.as_ref(), OFlags::RDONLY)
        .and_then(|file| file.metadata());
    match shipped {
        Ok(_) if [manifest::FILE_NAME, manifest::SCHEMA_FILE_NAME].contains(&path) => {
            Some(EndpointKind::Readonly)
        }
        Ok(metadata) if metadata.permissions().mode() & 0o111 != 0 => {
            Some(EndpointKind::WriteInvoke)
        }
        Ok(_) => Some(EndpointKind::Passthrough),
        Err(_) => disk::open_beneath(&tool.state, path.as_ref(), OFlags::RDONLY)
            .ok()
            .map(|_| EndpointKind::Passthrough),
    }
}

pub(crate) fn is_hidden(tool: &Tool, path: &str) -> bool {
    record::OWN_FILES.contains(&path) || tool.manifest.endpoint(path).is_some_and(|it| it.hidden)
}
