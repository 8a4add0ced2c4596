//! The commands' temporary folder, and the removal of those that killed daemons left.
//!
//! Invariant: a folder in use is under a shared `flock`, which ends with its daemon however that
//! ends. Only a folder whose exclusive lock can be had, and that holds no mount, is removed.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

/// A process id and a dash follow this prefix. A folder without them may be unlocked yet in use.
const PREFIX: &str = "mcp-cli-run-";
const ATTEMPTS: usize = 3;

/// A locked temporary folder, which is removed when this is dropped.
pub(super) struct TempFolder {
    path: PathBuf,
    lock: File,
}

impl TempFolder {
    pub fn create_in(parent: &Path) -> io::Result<Self> {
        // Another daemon may take a folder for abandoned in the moment before it is locked.
        for _ in 0..ATTEMPTS {
            let path = tempfile::Builder::new()
                .prefix(&format!("{PREFIX}{}-", std::process::id()))
                .permissions(Permissions::from_mode(0o700))
                .tempdir_in(parent)?
                .keep();
            let lock = match open_folder(&path) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
                other => other?,
            };
            // Where locks do not work, nobody gets the exclusive one either.
            lock.lock_shared().ok();
            let folder = Self { path, lock };
            if folder.is_there() {
                return Ok(folder);
            }
        }
        Err(io::Error::other("another program keeps removing it"))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether the folder still exists. A cleaner of old files may have removed it.
    pub fn is_there(&self) -> bool {
        let identity = |meta: fs::Metadata| (meta.dev(), meta.ino());
        let named = self.path.symlink_metadata().map(identity).ok();
        named.is_some() && named == self.lock.metadata().map(identity).ok()
    }
}

impl Drop for TempFolder {
    fn drop(&mut self) {
        if self.is_there()
            && let Err(error) = remove(&self.path)
        {
            tracing::warn!("cannot remove {}: {error}", self.path.display());
        }
    }
}

/// Removes this user's temporary folders whose daemons are dead.
pub fn remove_abandoned_temp_folders(sockets: &Path) {
    remove_abandoned_in(sockets);
    remove_abandoned_in(&std::env::temp_dir());
}

fn remove_abandoned_in(parent: &Path) {
    for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
        let name = entry.file_name();
        let is_ours = name
            .to_str()
            .and_then(|name| name.strip_prefix(PREFIX)?.split_once('-'))
            .is_some_and(|(pid, _)| pid.parse::<u32>().is_ok());
        let path = entry.path();
        let Some(lock) = is_ours.then(|| open_folder(&path).ok()).flatten() else {
            continue;
        };
        let user = rustix::process::geteuid().as_raw();
        let is_candidate = |meta: fs::Metadata| meta.uid() == user && !holds_a_mount(&path, &meta);
        if lock.metadata().is_ok_and(is_candidate) && lock.try_lock().is_ok() {
            drop(TempFolder { path, lock });
        }
    }
}

/// A sandbox mounts a live `$TMPDIR` inside a stand-in for its parent, which nobody has locked.
fn holds_a_mount(folder: &Path, metadata: &fs::Metadata) -> bool {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries
        .filter_map(|entry| entry.metadata().ok())
        .any(|entry| entry.is_dir() && entry.dev() != metadata.dev())
}

fn open_folder(path: &Path) -> io::Result<File> {
    File::options()
        .read(true)
        .custom_flags(libc::O_DIRECTORY | libc::O_NOFOLLOW)
        .open(path)
}

/// Removes a tree without following links, even read-only folders such as Go's module cache.
fn remove(top: &Path) -> io::Result<()> {
    fs::remove_dir_all(top).or_else(|_| {
        let mut pending = vec![top.to_owned()];
        while let Some(folder) = pending.pop() {
            let writable = Permissions::from_mode(0o700);
            if open_folder(&folder).is_ok_and(|folder| folder.set_permissions(writable).is_ok()) {
                let entries = fs::read_dir(&folder)?.flatten();
                let folders = entries.filter(|entry| entry.file_type().is_ok_and(|it| it.is_dir()));
                pending.extend(folders.map(|entry| entry.path()));
            }
        }
        fs::remove_dir_all(top)
    })
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn only_unlocked_folders_of_ours_go_and_no_link_is_followed() {
        let parent = tempfile::tempdir().unwrap();
        let at = |name: &str| parent.path().join(name);
        let live = TempFolder::create_in(parent.path()).unwrap();
        for folder in ["mcp-cli-run-1-dead/fixed", "mcp-cli-run-Older1", "other"] {
            fs::create_dir_all(at(folder)).unwrap();
            fs::write(at(folder).join("file"), "").unwrap();
        }
        let read_only = Permissions::from_mode(0o500);
        fs::set_permissions(at("mcp-cli-run-1-dead/fixed"), read_only).unwrap();
        symlink(at("other"), at("mcp-cli-run-1-dead/link")).unwrap();
        symlink(at("other"), at("mcp-cli-run-2-link")).unwrap();

        remove_abandoned_in(parent.path());
        assert!(!at("mcp-cli-run-1-dead").exists() && live.is_there());
        assert!(at("mcp-cli-run-Older1/file").exists() && at("other/file").exists());
        let path = live.path().to_owned();
        drop(live);
        assert!(!path.exists());
    }
}
