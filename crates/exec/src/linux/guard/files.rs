//! The guard's own file operations. It is not confined, so it follows no link that a command could plant.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::os::fd::OwnedFd;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::OnceLock;
use std::time::SystemTime;

use rustix::fs::{
    AtFlags, CWD, MemfdFlags, Mode, OFlags, ResolveFlags, memfd_create, openat, openat2, unlinkat,
};

const MAX_BYTES: u64 = 1 << 30;

/// This is `/` as it is outside the command's mounts.
static REAL_ROOT: OnceLock<File> = OnceLock::new();

pub(super) fn remember_real_root() -> io::Result<()> {
    File::open("/").map(|root| drop(REAL_ROOT.set(root)))
}

/// Changes a file in place though it is mounted read-only. A rename would end that mount, in every command.
pub(super) fn overwrite_protected(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let (root, inside) = REAL_ROOT
        .get()
        .zip(path.strip_prefix("/").ok())
        .ok_or(io::ErrorKind::InvalidInput)?;
    let flags = OFlags::WRONLY | OFlags::CLOEXEC | OFlags::NONBLOCK;
    write_over(
        openat2(
            root,
            inside,
            flags,
            Mode::empty(),
            ResolveFlags::NO_SYMLINKS,
        )?
        .into(),
        bytes,
        SystemTime::now(),
    )
}

/// Opens a regular file with a command's `flags`, though its folder is mounted read-only.
pub(super) fn open_outside(path: &Path, flags: i32) -> io::Result<File> {
    let (folder, name) = real_folder_of(path)?;
    let asked = OFlags::from_bits_retain(flags as u32);
    let kept = asked & (OFlags::RWMODE | OFlags::CREATE | OFlags::EXCL | OFlags::APPEND);
    let flags = kept | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
    let file = File::from(openat(folder, name, flags, Mode::RUSR | Mode::WUSR)?);
    let meta = file.metadata()?;
    if !meta.is_file() || meta.nlink() > 1 {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    if asked.contains(OFlags::TRUNC) {
        file.set_len(0)?;
    }
    Ok(file)
}

/// Removes a file, though its folder is mounted read-only.
pub(super) fn remove_outside(path: &Path) -> io::Result<()> {
    let (folder, name) = real_folder_of(path)?;
    Ok(unlinkat(folder, name, AtFlags::empty())?)
}

fn real_folder_of(path: &Path) -> io::Result<(OwnedFd, &OsStr)> {
    let parts = || {
        Some((
            REAL_ROOT.get()?,
            path.parent()?.strip_prefix("/").ok()?,
            path.file_name()?,
        ))
    };
    let (root, folder, name) = parts().ok_or(io::ErrorKind::InvalidInput)?;
    let flags = OFlags::DIRECTORY | OFlags::CLOEXEC;
    let folder = openat2(
        root,
        folder.join("."),
        flags,
        Mode::empty(),
        ResolveFlags::NO_SYMLINKS,
    )?;
    Ok((folder, name))
}

fn open(path: &Path, flags: OFlags) -> io::Result<File> {
    let flags = flags | OFlags::CLOEXEC | OFlags::NONBLOCK;
    Ok(openat2(CWD, path, flags, Mode::empty(), ResolveFlags::NO_SYMLINKS)?.into())
}

/// Returns a regular file's bytes and its modification time.
pub(super) fn read(path: &Path) -> Option<(Vec<u8>, SystemTime)> {
    let mut file = open(path, OFlags::RDONLY).ok()?;
    let meta = file
        .metadata()
        .ok()
        .filter(|it| it.is_file() && it.len() <= MAX_BYTES)?;
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes).ok()?;
    Some((bytes, meta.modified().ok()?))
}

/// Puts a new file at `path`, so that no descriptor or link that the command holds leads to it.
pub(super) fn replace(path: &Path, bytes: &[u8]) -> io::Result<File> {
    let (folder, name) = path
        .parent()
        .zip(path.file_name())
        .ok_or(io::ErrorKind::InvalidInput)?;
    let folder = open(folder, OFlags::DIRECTORY)?;
    unlinkat(&folder, name, AtFlags::empty()).ok();
    let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
    let mut file = File::from(openat(folder, name, flags, Mode::from_raw_mode(0o666))?);
    file.write_all(bytes)?;
    Ok(file)
}

/// Changes a file in place, which keeps its owner and its mode. It must have no other name.
pub(super) fn overwrite(path: &Path, bytes: &[u8], modified: SystemTime) -> io::Result<()> {
    write_over(open(path, OFlags::WRONLY)?, bytes, modified)
}

fn write_over(mut file: File, bytes: &[u8], modified: SystemTime) -> io::Result<()> {
    if rustix::fs::fstat(&file)?.st_nlink != 1 {
        return Err(io::ErrorKind::TooManyLinks.into());
    }
    file.write_all(bytes)?;
    file.set_len(bytes.len() as u64)?;
    file.set_modified(modified)
}

pub(super) fn remove(path: &Path) -> io::Result<()> {
    let (folder, name) = path
        .parent()
        .zip(path.file_name())
        .ok_or(io::ErrorKind::InvalidInput)?;
    Ok(unlinkat(
        open(folder, OFlags::DIRECTORY)?,
        name,
        AtFlags::empty(),
    )?)
}

pub(super) fn in_memory(bytes: &[u8], modified: SystemTime) -> io::Result<File> {
    let mut file = File::from(memfd_create("mcp-cli", MemfdFlags::CLOEXEC)?);
    file.write_all(bytes)?;
    file.rewind()?;
    file.set_modified(modified)?;
    Ok(file)
}
