//! Finds the spelling in which a path is stored.
//!
//! A Mac's filesystem ignores letter case and Unicode normalisation, so many spellings open one
//! file. Everything else compares paths by their bytes, and so must get the one that listings give.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};
use std::sync::OnceLock;

use policy::fold_path;

/// What is known of how the root's filesystem compares names.
#[derive(Default)]
pub(crate) struct Spelling {
    ignores_case: OnceLock<bool>,
}

impl Spelling {
    pub fn ignores_case(&self, root: &Path) -> bool {
        let known = self.ignores_case.get().copied();
        let tried = || try_other_case(root).map(|found| *self.ignores_case.get_or_init(|| found));
        known.or_else(tried).unwrap_or(false)
    }

    /// Respells the parts of `path` that exist. A relative one starts at `root`. Returns `None` if
    /// nothing changes.
    pub fn stored(&self, root: &Path, path: &Path) -> Option<PathBuf> {
        if cfg!(target_os = "macos") {
            // There `realpath` gives the stored spelling, so the usual case needs no listing.
            let absolute = root.join(path);
            if absolute.canonicalize().is_ok_and(|real| real == absolute) {
                return None;
            }
        } else if !self.ignores_case(root) {
            return None;
        }
        let (mut stored, rest) = match path.strip_prefix(root) {
            Ok(rest) => (root.to_owned(), rest),
            Err(_) => (PathBuf::new(), path),
        };
        for part in rest.components() {
            let listed = match part {
                Component::Normal(name) => other_spelling(&root.join(&stored), name),
                _ => None,
            };
            stored.push(listed.as_deref().unwrap_or(part.as_os_str()));
        }
        (stored != path).then_some(stored)
    }
}

fn identity(path: &Path) -> Option<(u64, u64)> {
    let metadata = path.symlink_metadata().ok()?;
    Some((metadata.dev(), metadata.ino()))
}

/// Returns the name under which `folder` lists the entry that `name` opens, if that is another.
fn other_spelling(folder: &Path, name: &OsStr) -> Option<OsString> {
    let (opened, folded) = (identity(&folder.join(name))?, fold_path(name.as_ref()));
    let mut found = None;
    for entry in folder.read_dir().ok()?.flatten() {
        let listed = entry.file_name();
        if listed == name {
            return None;
        }
        if fold_path(listed.as_ref()) == folded && identity(&entry.path()) == Some(opened) {
            found = Some(listed);
        }
    }
    found
}

/// Opens an entry of `root`, or else the root itself, in another case. Returns `None` if no name
/// has a letter.
fn try_other_case(root: &Path) -> Option<bool> {
    let device = |path: &Path| identity(path).map(|it| it.0);
    let itself = Some(root.to_owned()).filter(|_| root.parent().and_then(device) == device(root));
    let entries = root.read_dir().ok()?.flatten().map(|entry| entry.path());
    entries.chain(itself).find_map(|path| {
        let mut name = path.file_name()?.as_bytes().to_vec();
        *name.iter_mut().find(|it| it.is_ascii_alphabetic())? ^= b'a' ^ b'A';
        let is_found = other_spelling(path.parent()?, OsStr::from_bytes(&name)).is_some();
        // An entry that has just gone proves nothing.
        identity(&path).map(|_| is_found)
    })
}
