//! Allows one daemon for each root, by a lock that the kernel drops when we die.

use std::fs::{File, TryLockError};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Context;
use config::Home;

#[derive(Debug, thiserror::Error)]
#[error("a daemon already serves {}. `mcp-cli stop` ends it", .0.display())]
pub struct AlreadyRunning(PathBuf);

/// The lock lasts as long as the file stays open.
pub(crate) fn acquire(home: &Home, root: &Path, socket: &Path) -> anyhow::Result<File> {
    let open = |path: &Path| {
        File::options()
            .create(true)
            .append(true)
            .mode(0o600)
            .open(path)
    };
    let path = home.lock_file(root);
    let mut file = Home::create_private(&home.project_dir(root))
        .and_then(|()| open(&path))
        .or_else(|_| File::open(&path))
        // Reading and searching need no state folder.
        .or_else(|_| {
            crate::socket::prepare_default_folder()
                .and_then(|()| open(&home.socket(root).with_extension("lock")))
        })
        .with_context(|| format!("cannot create {}", path.display()))?;
    if !try_lock(&file).with_context(|| format!("cannot lock {}", path.display()))? {
        return Err(AlreadyRunning(root.to_owned()).into());
    }
    // Both are hints for clients, which work without them.
    file.set_len(0)
        .and_then(|()| file.write_all(socket.as_os_str().as_bytes()))
        .ok();
    home.register(root).ok();
    Ok(file)
}

/// A client that checks the lock holds it for a moment, so one refusal proves nothing.
fn try_lock(file: &File) -> io::Result<bool> {
    for _ in 0..5 {
        match file.try_lock() {
            Ok(()) => return Ok(true),
            Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(4)),
            Err(TryLockError::Error(error)) => return Err(error),
        }
    }
    Ok(false)
}
