//! Finds the disk devices that this user may read, since they hold every hidden file too.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use rustix::fs::{Access, access};

use crate::Profile;

/// This is empty except for root and the `disk` group.
static READABLE: LazyLock<Vec<PathBuf>> = LazyLock::new(|| {
    let devices = Path::new("/sys/class/block")
        .read_dir()
        .into_iter()
        .flatten()
        .flatten();
    let has_medium =
        |folder: PathBuf| std::fs::read(folder.join("size")).is_ok_and(|it| it != b"0\n");
    let paths = devices
        .filter(|it| has_medium(it.path()))
        .map(|it| Path::new("/dev").join(it.file_name()));
    paths
        .filter(|it| access(it, Access::READ_OK).is_ok())
        .collect()
});

pub(super) fn hide_disks(profile: &mut Profile) {
    let is_granted = |disk: &&PathBuf| profile.read.contains(disk) || profile.write.contains(disk);
    let ungranted = Vec::from_iter(READABLE.iter().filter(|it| !is_granted(it)).cloned());
    profile.hide.extend(ungranted);
}
