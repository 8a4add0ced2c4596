//! Resolves symbolic links in a path that need not exist.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

const MAX_LINKS: usize = 40;

/// Follows `path` from the folder `real`, which must hold no links. Returns `None` for a loop.
pub fn follow_links(mut real: PathBuf, path: &Path) -> Option<PathBuf> {
    let reversed = |path: &Path| path.iter().rev().map(OsString::from).collect::<Vec<_>>();
    let mut pending = reversed(path);
    let mut links = 0;
    while let Some(part) = pending.pop() {
        match part.as_bytes() {
            b"." => {}
            b".." => drop(real.pop()),
            _ => {
                real.push(part);
                if let Ok(target) = real.read_link() {
                    links += 1;
                    if links > MAX_LINKS {
                        return None;
                    }
                    real.pop();
                    pending.extend(reversed(&target));
                }
            }
        }
    }
    Some(real)
}
