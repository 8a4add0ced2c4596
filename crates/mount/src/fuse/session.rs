//! Mounts and unmounts the filesystem.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, io};

use client::Endpoint;
use fuser::{Config, MountOption, Session};
use rustix::io::Errno;
use rustix::mount::UnmountFlags;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use super::filesystem::RegistryFs;
use super::remote::RegistryClient;
use crate::Error;

const NAME: &str = "mcp-cli";
const HELPERS: [&str; 2] = ["fusermount3", "fusermount"];
/// These threads wait only for the daemon's listings and files, never for a handler.
const THREADS: usize = 4;

/// Serves the tools of `daemon` at `folder` until it is unmounted, or a signal ends this process.
/// `ready` is called once the folder can be used.
pub fn serve(daemon: Endpoint, folder: &Path, ready: impl FnOnce(&Path)) -> Result<(), Error> {
    check()?;
    let failed = |source| Error::Mount {
        folder: folder.into(),
        source,
    };
    let folder = prepare(folder)?;
    let remote = RegistryClient::connect(daemon, &folder)?;
    let mut signals = Signals::new([SIGHUP, SIGINT, SIGTERM]).map_err(failed)?;

    let mut config = Config::default();
    config.mount_options = vec![MountOption::FSName(NAME.into()), MountOption::NoExec];
    config.n_threads = Some(THREADS);
    let session =
        Session::new(RegistryFs::new(remote).map_err(failed)?, &folder, &config).map_err(failed)?;
    ready(&folder);
    std::thread::spawn(move || {
        signals.forever().next();
        let _ = unmount(&folder);
        std::process::exit(0);
    });
    session.run().map_err(failed)
}

/// Frees the folder at once. Those who have a file open in it may finish first.
pub fn unmount(folder: &Path) -> Result<(), Error> {
    let failed = |source| Error::Unmount {
        folder: folder.into(),
        source,
    };
    let folder = resolve(folder).map_err(failed)?;
    if !is_mounted(&folder) {
        return Err(Error::NotMounted(folder));
    }
    match rustix::mount::unmount(&folder, UnmountFlags::DETACH) {
        Err(Errno::PERM) => {}
        result => return result.map_err(|errno| failed(errno.into())),
    }
    let mut helper = Command::new(helper().ok_or(Error::NoHelper)?);
    helper.args(["-u", "-z", "--"]).arg(&folder);
    let output = helper.output().map_err(failed)?;
    if output.status.success() {
        return Ok(());
    }
    let stderr = String::from_utf8_lossy(&output.stderr);
    Err(failed(io::Error::other(stderr.trim())))
}

/// Whether this machine has what a mount needs.
pub fn check() -> Result<(), Error> {
    let device = fs::File::options().read(true).write(true).open("/dev/fuse");
    device.map_err(Error::NoDevice)?;
    let can_mount = rustix::process::geteuid().is_root() || helper().is_some();
    can_mount.then_some(()).ok_or(Error::NoHelper)
}

fn helper() -> Option<&'static str> {
    let runs = |name: &&str| Command::new(name).arg("-V").output().is_ok();
    HELPERS.into_iter().find(runs)
}

/// Makes `folder` an empty folder, free of a mount whose process has died.
fn prepare(folder: &Path) -> Result<PathBuf, Error> {
    let failed = |source| Error::Mount {
        folder: folder.into(),
        source,
    };
    if resolve(folder).is_ok_and(|real| is_mounted(&real)) {
        match fs::read_dir(folder) {
            Ok(_) => return Err(Error::AlreadyMounted(folder.into())),
            Err(_) => unmount(folder)?,
        }
    }
    fs::create_dir_all(folder).map_err(failed)?;
    if fs::read_dir(folder).map_err(failed)?.next().is_some() {
        return Err(Error::NotEmpty(folder.into()));
    }
    folder.canonicalize().map_err(failed)
}

/// Resolves links in `folder`, even if it is a mount whose process has died.
fn resolve(folder: &Path) -> io::Result<PathBuf> {
    let folder = std::path::absolute(folder)?;
    match (folder.canonicalize(), folder.parent(), folder.file_name()) {
        (Err(_), Some(parent), Some(name)) => Ok(parent.canonicalize()?.join(name)),
        (resolved, ..) => resolved,
    }
}

fn is_mounted(folder: &Path) -> bool {
    let mut row = format!("{NAME} ").into_bytes();
    for &byte in folder.as_os_str().as_encoded_bytes() {
        match byte {
            b' ' | b'\t' | b'\n' | b'\\' => row.extend(format!("\\{byte:03o}").bytes()),
            _ => row.push(byte),
        }
    }
    row.extend(b" fuse");
    let table = fs::read("/proc/self/mounts").unwrap_or_default();
    table
        .split(|&byte| byte == b'\n')
        .any(|line| line.starts_with(&row))
}
