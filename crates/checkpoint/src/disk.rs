//! Reads and writes the project and its git directory without following a symbolic link.
//!
//! Invariant: no content outside the two is read or written, even if a command swaps a folder for
//! a link meanwhile. Each path is walked by descriptor.

use std::ffi::OsStr;
use std::fs::{File, FileTimes, Permissions};
use std::io::{self, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use rustix::fs::{self, AtFlags, FileType, Mode, OFlags};
use rustix::io::Errno;
use vfs::RelPath;

use crate::git_files::OUTER_GIT_DIR;

const NO_LINK: OFlags = OFlags::CLOEXEC
    .union(OFlags::NOFOLLOW)
    .union(OFlags::NONBLOCK);
const FOLDER: OFlags = NO_LINK.union(OFlags::DIRECTORY);
const TEMP_NAME: &str = ".mcp-cli-undo.tmp";

#[derive(Clone)]
pub(crate) struct Disk {
    pub root: PathBuf,
    /// The real place of [`OUTER_GIT_DIR`].
    pub outer_git_dir: Option<PathBuf>,
}

impl Disk {
    fn split<'a>(&'a self, path: &'a RelPath) -> (&'a Path, &'a Path) {
        match path.as_path().strip_prefix(OUTER_GIT_DIR) {
            // Nothing exists below /dev/null.
            Ok(rest) => (
                self.outer_git_dir
                    .as_deref()
                    .unwrap_or("/dev/null/.git".as_ref()),
                rest,
            ),
            Err(_) => (&self.root, path.as_path()),
        }
    }

    pub fn absolute(&self, path: &RelPath) -> PathBuf {
        match self.split(path) {
            (base, rest) if rest.as_os_str().is_empty() => base.to_owned(),
            (base, rest) => base.join(rest),
        }
    }

    pub fn relative(&self, path: &Path) -> Option<RelPath> {
        if let Ok(rest) = path.strip_prefix(&self.root) {
            return Some(RelPath::from_path(rest));
        }
        let rest = path.strip_prefix(self.outer_git_dir.as_ref()?).ok()?;
        Some(RelPath::from_path(
            &Path::new(OUTER_GIT_DIR)
                .join(rest)
                .components()
                .collect::<PathBuf>(),
        ))
    }

    /// Opens the folder that holds `path`.
    pub fn place<'a>(&'a self, path: &'a RelPath) -> io::Result<Place<'a>> {
        self.walk(path, false)
    }

    /// Like [`Disk::place`], but creates the folders that are missing.
    pub fn make_place<'a>(&'a self, path: &'a RelPath) -> io::Result<Place<'a>> {
        self.walk(path, true)
    }

    fn walk<'a>(&'a self, path: &'a RelPath, create: bool) -> io::Result<Place<'a>> {
        let (base, rest) = self.split(path);
        if create && !base.exists() {
            std::fs::create_dir(base)?;
        }
        let mut folder = fs::open(base, FOLDER, Mode::empty())?;
        if rest.iter().any(|name| name == ".." || name == "/") {
            return Err(io::ErrorKind::InvalidInput.into());
        }
        for name in rest.parent().into_iter().flatten() {
            let place = Place { folder, name };
            if create && !place.exists() {
                place.make_folder()?;
            }
            folder = fs::openat(&place.folder, name, FOLDER, Mode::empty())?;
        }
        Ok(Place {
            folder,
            name: rest.file_name().unwrap_or(".".as_ref()),
        })
    }

    pub fn read(&self, path: &RelPath, limit: u64) -> io::Result<Vec<u8>> {
        let file = self.place(path)?.open()?;
        let mut bytes = Vec::with_capacity(file.metadata()?.len().min(limit) as usize + 1);
        file.take(limit + 1).read_to_end(&mut bytes)?;
        match bytes.len() as u64 > limit {
            true => Err(io::ErrorKind::FileTooLarge.into()),
            false => Ok(bytes),
        }
    }
}

/// A name in an open folder.
pub(crate) struct Place<'a> {
    folder: OwnedFd,
    name: &'a OsStr,
}

impl Place<'_> {
    pub fn exists(&self) -> bool {
        fs::statat(&self.folder, self.name, AtFlags::SYMLINK_NOFOLLOW).is_ok()
    }

    fn open(&self) -> io::Result<File> {
        let file = File::from(fs::openat(&self.folder, self.name, NO_LINK, Mode::empty())?);
        match file.metadata()?.is_file() {
            true => Ok(file),
            false => Err(io::Error::other("not a regular file")),
        }
    }

    /// Replaces the entry in one step. Without a `mode`, the file gets the default one.
    pub fn write(
        &self,
        mut content: impl Read,
        mode: Option<u32>,
        mtime: Option<SystemTime>,
    ) -> io::Result<()> {
        self.replace(|| {
            let flags = NO_LINK | OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL;
            let first_mode = Mode::from_raw_mode(if mode.is_some() { 0o600 } else { 0o666 });
            let mut file = File::from(fs::openat(&self.folder, TEMP_NAME, flags, first_mode)?);
            io::copy(&mut content, &mut file)?;
            file.flush()?;
            self.give_to_folder_owner(TEMP_NAME.as_ref());
            // Not every filesystem has modes to set.
            let _ = mode.map(|mode| file.set_permissions(Permissions::from_mode(mode)));
            mtime.map_or(Ok(()), |time| {
                file.set_times(FileTimes::new().set_modified(time))
            })
        })
    }

    pub fn write_link(&self, target: &[u8]) -> io::Result<()> {
        self.replace(|| Ok(fs::symlinkat(target, &self.folder, TEMP_NAME)?))
    }

    fn replace(&self, stage: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
        self.discard_temp();
        stage()
            .and_then(|()| {
                Ok(fs::renameat(
                    &self.folder,
                    TEMP_NAME,
                    &self.folder,
                    self.name,
                )?)
            })
            .inspect_err(|_| self.discard_temp())
    }

    pub fn discard_temp(&self) {
        let _ = fs::unlinkat(&self.folder, TEMP_NAME, AtFlags::empty());
    }

    /// Root often works in a project that belongs to someone else, as in a container.
    fn give_to_folder_owner(&self, name: &OsStr) {
        if rustix::process::geteuid().is_root()
            && let Ok(stat) = fs::fstat(&self.folder)
        {
            let (user, group) = (
                fs::Uid::from_raw(stat.st_uid),
                fs::Gid::from_raw(stat.st_gid),
            );
            let _ = fs::chownat(
                &self.folder,
                name,
                Some(user),
                Some(group),
                AtFlags::SYMLINK_NOFOLLOW,
            );
        }
    }

    pub fn make_folder(&self) -> io::Result<()> {
        match fs::mkdirat(&self.folder, self.name, Mode::from_raw_mode(0o777)) {
            Ok(()) => self.give_to_folder_owner(self.name),
            Err(Errno::EXIST) => {}
            Err(errno) => return Err(errno.into()),
        }
        Ok(())
    }

    pub fn set_mode(&self, mode: u32) -> io::Result<()> {
        let mode = Mode::from_raw_mode(mode as _);
        match fs::openat(&self.folder, self.name, NO_LINK, Mode::empty()) {
            Ok(file) => Ok(fs::fchmod(file, mode)?),
            // A link fails with another error, so this is an entry that its owner cannot read.
            Err(Errno::ACCESS) => Ok(fs::chmodat(
                &self.folder,
                self.name,
                mode,
                AtFlags::empty(),
            )?),
            Err(errno) => Err(errno.into()),
        }
    }

    /// Removes a file, a link or an empty folder.
    pub fn remove(&self) -> io::Result<()> {
        let stat = match fs::statat(&self.folder, self.name, AtFlags::SYMLINK_NOFOLLOW) {
            Err(Errno::NOENT) => return Ok(()),
            other => other?,
        };
        let flags = match FileType::from_raw_mode(stat.st_mode) {
            FileType::Directory => AtFlags::REMOVEDIR,
            _ => AtFlags::empty(),
        };
        Ok(fs::unlinkat(&self.folder, self.name, flags)?)
    }

    pub fn link_to(&self, new_name: &Path) -> io::Result<()> {
        Ok(fs::linkat(
            &self.folder,
            self.name,
            fs::CWD,
            new_name,
            AtFlags::empty(),
        )?)
    }

    pub fn copy_to(&self, new_name: &Path) -> io::Result<u64> {
        let temp = new_name.with_file_name("writing");
        let copied =
            File::create(&temp).and_then(|mut copy| io::copy(&mut self.open()?, &mut copy));
        copied
            .and_then(|size| std::fs::rename(&temp, new_name).map(|()| size))
            .inspect_err(|_| drop(std::fs::remove_file(&temp)))
    }

    /// Gives this name to a file of the store, or to a copy of it. An existing entry stays.
    pub fn link_from(&self, source: &Path) -> io::Result<()> {
        match fs::linkat(fs::CWD, source, &self.folder, self.name, AtFlags::empty()) {
            Err(_) if !self.exists() => self.write(File::open(source)?, Some(0o444), None),
            _ => Ok(()),
        }
    }
}
