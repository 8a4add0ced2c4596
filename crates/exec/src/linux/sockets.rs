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
    if level == Level::Full && sys::landlock_abi() < ruleset::SOCKETS {
        hide_bound(profile);
    }
}

fn hide_bound(profile: &mut Profile) {
    let table = std::fs::read("/proc/net/unix").unwrap_or_default();
    let mut sockets: Vec<PathBuf> = table.split(|&b| b == b'\n').filter_map(path_of).collect();
    sockets.sort();
    sockets.dedup();
    // A container gets Docker's socket from another network namespace, so the table omits it.
    sockets.push("/var/run/docker.sock".into());
    let granted = Vec::from_iter(profile.write.iter().flat_map(|path| path.canonicalize()));
    let ungranted = |socket: &PathBuf| !granted.iter().any(|path| socket.starts_with(path));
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
        hide_bound(&mut profile);
        assert!(profile.hide.contains(&shut) && !profile.hide.contains(&open));
    }
}
