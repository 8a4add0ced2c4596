//! The listening socket, for its owner alone.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::{FileTypeExt, MetadataExt, PermissionsExt};
use std::path::PathBuf;

use config::Home;
use protocol::{Error, Kind};
use tokio::net::{UnixListener, UnixStream};

use crate::unlink_watch::UnlinkWatch;

pub(crate) struct Listener {
    path: PathBuf,
    inner: UnixListener,
    inode: u64,
    unlink_watch: UnlinkWatch,
}

impl Listener {
    /// The caller holds the root's lock.
    pub(crate) fn bind(path: PathBuf) -> io::Result<Self> {
        match path.parent() {
            Some(folder) if folder == config::socket_dir() => prepare_default_folder()?,
            Some(folder) => Home::create_private(folder)?,
            None => {}
        }
        if let Ok(existing) = path.symlink_metadata() {
            if !existing.file_type().is_socket() {
                return Err(io::Error::other(
                    "a file that is not a socket has that name. Choose another --socket",
                ));
            }
            if std::os::unix::net::UnixStream::connect(&path).is_ok() {
                return Err(io::Error::other(
                    "another program listens there. Choose another --socket",
                ));
            }
            tracing::info!(
                "restarting: the last daemon left its socket behind, so it crashed or was killed"
            );
            fs::remove_file(&path)?;
        }
        let inner = UnixListener::bind(&path)?;
        fs::set_permissions(&path, Permissions::from_mode(0o600))?;
        Ok(Self {
            inode: path.metadata()?.ino(),
            unlink_watch: UnlinkWatch::watch(&path),
            path,
            inner,
        })
    }

    /// Binds again if the socket's file is deleted, as cleaners of `/tmp` do: we hold the lock, so nobody else can.
    pub(crate) async fn accept(&mut self) -> io::Result<UnixStream> {
        loop {
            if !self.is_in_place() {
                tracing::info!("listening again: the socket was deleted");
                *self = Self::bind(self.path.clone())?;
            }
            tokio::select! {
                accepted = self.inner.accept() => return Ok(accepted?.0),
                () = self.unlink_watch.noticed() => {}
            }
        }
    }

    /// Removes the socket's file, and returns the clients that had connected. Accepting again binds again.
    pub(crate) fn unlink(&self) -> Vec<UnixStream> {
        if self.is_in_place() {
            fs::remove_file(&self.path).ok();
        }
        let accept = || {
            let stream =
                std::os::unix::net::UnixStream::from(rustix::net::accept(&self.inner).ok()?);
            rustix::io::fcntl_setfd(&stream, rustix::io::FdFlags::CLOEXEC).ok()?;
            stream.set_nonblocking(true).ok()?;
            UnixStream::from_std(stream).ok()
        };
        std::iter::from_fn(accept).collect()
    }

    fn is_in_place(&self) -> bool {
        self.path
            .metadata()
            .is_ok_and(|metadata| metadata.ino() == self.inode)
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        if self.is_in_place() {
            fs::remove_file(&self.path).ok();
        }
    }
}

/// `/tmp` is shared, so someone else may have made the folder first.
pub(crate) fn prepare_default_folder() -> io::Result<()> {
    let folder = config::socket_dir();
    Home::create_private(&folder)?;
    let metadata = folder.symlink_metadata()?;
    if !metadata.is_dir()
        || metadata.uid() != rustix::process::geteuid().as_raw()
        || metadata.mode() & 0o022 != 0
    {
        return Err(io::Error::other(format!(
            "{} is not a folder of yours alone. Remove it, or pass --socket",
            folder.display()
        )));
    }
    Ok(())
}

pub(crate) fn check_peer(stream: &UnixStream) -> Result<(), Error> {
    let refuse = |reason| Err(Error::new(Kind::Denied, reason));
    match stream.peer_cred() {
        Ok(peer) if peer.uid() != rustix::process::geteuid().as_raw() => {
            refuse("this daemon serves only the user who started it")
        }
        Ok(peer) if peer.pid().is_some_and(|pid| exec::is_confined(pid as u32)) => {
            refuse("a sandboxed command may not call the daemon")
        }
        Ok(_) => Ok(()),
        Err(_) => refuse("cannot tell who is calling"),
    }
}
