//! Mounts overlays in the process that holds them.

use std::ffi::CString;
use std::fs::{self, File, Permissions};
use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::sync::OnceLock;

use rustix::fs::CWD;
use rustix::mount::{MountFlags, OpenTreeFlags, mount_bind, mount_remount, open_tree};

use super::sys;

const FLAGS: MountFlags = MountFlags::NOSUID.union(MountFlags::NODEV);

pub(super) fn mount(lower: Option<&Path>, store: &Path) -> io::Result<()> {
    // The new namespace is a slave of the machine's, so these mounts show nowhere else.
    static UNSHARED: OnceLock<bool> = OnceLock::new();
    if !*UNSHARED.get_or_init(|| sys::unshare(libc::CLONE_NEWNS).is_ok()) {
        return Err(io::ErrorKind::Unsupported.into());
    }
    let [upper, work, view] = ["upper", "work", "view"].map(|name| store.join(name));
    [&upper, &work, &view]
        .into_iter()
        .try_for_each(fs::create_dir_all)?;
    let Some(lower) = lower else {
        return Ok(mount_bind(&upper, &view)?);
    };
    fs::set_permissions(&upper, lower.metadata()?.permissions())?;
    // Descriptors name the folders, since the options cannot quote a comma or a colon.
    let folders = [File::open(lower)?, File::open(&upper)?, File::open(&work)?];
    let [lower, upper, work_path] = folders
        .each_ref()
        .map(|it| format!("/proc/self/fd/{}", it.as_raw_fd()));
    let options = CString::new(format!(
        "lowerdir={lower},upperdir={upper},workdir={work_path},userxattr"
    ))?;
    rustix::mount::mount("overlay", &view, "overlay", FLAGS, &*options)?;
    // The kernel leaves this folder with no permissions, which would keep the user from deleting the store.
    fs::set_permissions(work.join("work"), Permissions::from_mode(0o700))
}

pub(super) fn copy(store: &Path) -> io::Result<OwnedFd> {
    let view = store.join("view");
    // An overlay caches what it has looked up in the user's folder, and a remount drops that.
    mount_remount(&view, FLAGS, "").ok();
    Ok(open_tree(
        CWD,
        &view,
        OpenTreeFlags::OPEN_TREE_CLONE | OpenTreeFlags::OPEN_TREE_CLOEXEC,
    )?)
}
