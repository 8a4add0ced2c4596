//! Finds what the user has changed in an installed tool's folder.
//!
//! An install leaves a checksum of each file in the folder. A tool that was made by hand, or
//! installed by release 0.1.0, has none, and then any of its files may be the user's own.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use crate::error::{IoContext, Result};
use crate::{disk, record};

/// The key is a file's path inside the tool's folder.
pub(super) type Checksums = BTreeMap<String, String>;

/// Sums up each file and link below `dir`, except our own records.
pub(super) fn checksums(dir: &Path) -> Result<Checksums> {
    let (mut sums, mut pending) = (Checksums::new(), vec![dir.to_owned()]);
    while let Some(folder) = pending.pop() {
        for entry in fs::read_dir(&folder).cannot("read", &folder)? {
            let path = entry.cannot("read", &folder)?.path();
            let name = path
                .strip_prefix(dir)
                .unwrap_or(&path)
                .to_string_lossy()
                .into_owned();
            let metadata = path.symlink_metadata().cannot("read", &path)?;
            let sum = if record::OWN_FILES.contains(&&*name) {
                continue;
            } else if metadata.is_file() {
                let is_executable = metadata.permissions().mode() & 0o100 != 0;
                let content = fs::read(&path).cannot("read", &path)?;
                disk::digest(&content) + if is_executable { "x" } else { "" }
            } else if metadata.is_symlink() {
                let target = fs::read_link(&path).cannot("read", &path)?;
                disk::digest(target.as_os_str().as_bytes()) + "l"
            } else if metadata.is_dir() && !path.ends_with(".git") {
                pending.push(path);
                continue;
            } else {
                // Nothing of this kind is ever installed.
                String::new()
            };
            sums.insert(name, sum);
        }
    }
    Ok(sums)
}

/// Returns the checksums that the install left in `dir`.
pub(super) fn recorded(dir: &Path) -> Option<Checksums> {
    serde_json::from_slice(&fs::read(dir.join(record::CHECKSUMS_FILE_NAME)).ok()?).ok()
}

/// Lists the files that were changed, added or deleted between two states of a folder.
pub(super) fn between<'a>(old: &'a Checksums, new: &'a Checksums) -> BTreeSet<&'a str> {
    let names = old.keys().chain(new.keys());
    let changed = names.filter(|name| old.get(*name) != new.get(*name));
    changed.map(String::as_str).collect()
}
