//! Gives a project's commands a `/tmp` of their own, in which the machine's files can still be read.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use policy::Policy;

use crate::{Overlay, Profile, Sandbox};

const TMP: &str = "/tmp";
/// Where `/tmp` cannot be overlaid, this many of its newest entries are mounted one by one.
const MAX_MOUNTED_ENTRIES: usize = 128;

/// What commands write goes to `upper`. Call this once the rest of `profile` is complete.
pub(super) fn arrange(sandbox: &Sandbox, profile: &mut Profile, policy: &Policy, upper: &Path) {
    let store = upper.parent().unwrap_or(upper).to_owned();
    let mut overlay = Overlay {
        folder: TMP.into(),
        store,
        shows_original: true,
    };
    // A project that is /tmp itself, or a grant of it, means the real one.
    if profile.can_write(&overlay.folder)
        || overlay.folder.starts_with(policy.root())
        || overlay.folder.is_symlink()
    {
        return;
    }
    // The kernel refuses an overlay of a folder that has a mount in it.
    overlay.shows_original = sandbox.mount(&overlay);
    if !sandbox.mount(&overlay) {
        return;
    }
    drop_outdated(upper);
    // An entry that a rule is about stays the real one, so that no command can replace it.
    let (home, overlays) = (
        policy.environment().home(),
        profile.overlays.iter().map(|it| &it.folder),
    );
    let named = [&profile.read, &profile.write, &profile.hide, &profile.deny]
        .into_iter()
        .flatten()
        .chain(&home)
        .chain(overlays);
    let mut entries = BTreeSet::from_iter(
        named.filter_map(|it| Some(Path::new(TMP).join(it.strip_prefix(TMP).ok()?.iter().next()?))),
    );
    if !overlay.shows_original {
        entries.extend(newest_entries());
    }
    profile.read.extend(
        entries
            .into_iter()
            .filter(|it| !profile.scratch.contains(it)),
    );
    profile.overlays.push(overlay);
}

/// Removes a private file once the machine has a newer one of its name, as an agent's own tools may write.
fn drop_outdated(upper: &Path) {
    for entry in upper.read_dir().into_iter().flatten().flatten() {
        let modified = |path: &Path| {
            path.symlink_metadata()
                .ok()
                .filter(|it| !it.is_dir())?
                .modified()
                .ok()
        };
        let original = modified(&Path::new(TMP).join(entry.file_name()));
        if original.is_some_and(|original| {
            modified(&entry.path()).is_some_and(|private| private < original)
        }) {
            fs::remove_file(entry.path()).ok();
        }
    }
}

fn newest_entries() -> impl Iterator<Item = PathBuf> {
    let entries = Path::new(TMP).read_dir().into_iter().flatten().flatten();
    let by_age = entries.filter_map(|it| {
        let metadata = it
            .metadata()
            .ok()
            .filter(|it| it.is_dir() || it.is_file())?;
        Some((metadata.modified().ok()?, it.path()))
    });
    BTreeSet::from_iter(by_age)
        .into_iter()
        .rev()
        .take(MAX_MOUNTED_ENTRIES)
        .map(|(_, path)| path)
}
