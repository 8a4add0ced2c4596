//! Finds the Unix sockets to hide on kernels whose Landlock does not guard them.
//!
//! A read-only mount does not stop `connect`, and behind such a socket may be a service that
//! runs anything: Docker, the session bus, tmux.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::{ruleset, sys};
use crate::{Level, Profile};

pub(super) fn hide_sockets(level: Level, profile: &mut Profile) {
    // Landlock opens the sockets in an overlay, and with them those in what is mounted inside it.
    let is_in_overlay = |path: &PathBuf| {
        profile
            .overlays
            .iter()
            .any(|it| path.starts_with(&it.folder))
    };
    if level == Level::Full
        && (sys::landlock_abi() < ruleset::SOCKETS || profile.read.iter().any(is_in_overlay))
    {
        hide_bound(profile, sys::landlock_abi() >= ruleset::SOCKETS);
    }
}

fn hide_bound(profile: &mut Profile, has_landlock: bool) {
    let table = std::fs::read("/proc/net/unix").unwrap_or_default();
    let mut sockets: Vec<PathBuf> = table.split(|&b| b == b'\n').filter_map(path_of).collect();
    sockets.sort();
    sockets.dedup();
    // A container gets Docker's socket from another network namespace, so the table omits it.
    sockets.push("/var/run/docker.sock".into());
    let granted = Vec::from_iter(profile.write.iter().flat_map(|path| path.canonicalize()));
    let ungranted = |socket: &PathBuf| !granted.iter().any(|path| socket.starts_with(path));
    let is_open = |socket: &PathBuf| !has_landlock || profile.can_write(socket);
    let is_covered = |socket: &PathBuf| profile.scratch.iter().any(|it| socket.starts_with(it));
    let in_overlay = |path: &Path| {
        profile
            .overlays
            .iter()
            .any(|it| path.starts_with(&it.folder))
    };
    // An overlay does not pass a connection on to the socket beneath it.
    let is_dead = |socket: &PathBuf| {
        in_overlay(socket)
            && !profile
                .read
                .iter()
                .any(|it| in_overlay(it) && socket.starts_with(it))
    };
    sockets.retain(|it| is_open(it) && !is_covered(it) && !is_dead(it));
    let real = sockets.into_iter().flat_map(|socket| socket.canonicalize());
    profile.hide.extend(real.filter(ungranted));
}

/// Returns the row's last column if it is an absolute path. No earlier column holds `/` or `@`.
fn path_of(row: &[u8]) -> Option<PathBuf> {
    let start = row.iter().position(|byte| b"/@".contains(byte))?;
    let path = Path::new(OsStr::from_bytes(&row[start..]));
    (path.is_absolute() && row[..start].ends_with(b" ")).then(|| path.into())
}

#[cfg(test)]
mod tests {
    use std::os::unix::net::UnixListener;

    use super::*;

    #[test]
    fn bound_sockets_are_hidden_unless_granted() {
        let folder = tempfile::tempdir().unwrap();
        let [open, shut] = ["granted", "a service"].map(|name| folder.path().join(name));
        let _listeners = [&open, &shut].map(|path| UnixListener::bind(path).unwrap());
        let mut profile = Profile::default();
        profile.write.push(open.clone());
        hide_bound(&mut profile, false);
        assert!(profile.hide.contains(&shut) && !profile.hide.contains(&open));
    }
}
