//! Arranges a command's own view of the file system.
//!
//! Landlock can only grant access. Mounts take access away again inside a grant, and read-only
//! mounts also guard modes, owners and times, which Landlock does not.

use std::collections::HashMap;
use std::ffi::CStr;
use std::fs::{self, File};
use std::io;
use std::os::fd::OwnedFd;
use std::path::Path;

use rustix::fs::{CWD, FileType, Mode, OFlags, fstat, open};
use rustix::mount::{
    MountFlags, MountPropagationFlags, MoveMountFlags, OpenTreeFlags, mount, mount_change,
    mount_remount, move_mount, open_tree,
};

use super::sys;
use crate::error::Context;
use crate::plan::{Access, Plan, Rule};
use crate::wire::StepResult;

pub(super) fn arrange(plan: &Plan, overlays: Vec<OwnedFd>) -> StepResult {
    let mut overlays =
        HashMap::<_, _>::from_iter(plan.overlays.iter().map(Path::new).zip(overlays));
    let private = MountPropagationFlags::PRIVATE | MountPropagationFlags::REC;
    mount_change("/", private).during("mount in a user namespace")?;

    // The mounts are copied first, while they are still writable and nothing covers them.
    let mut copies = Vec::new();
    for rule in &plan.rules {
        let copy = needs_copy(rule).then(|| copy_tree(rule.path())).transpose();
        let overlay = overlays
            .remove(rule.path())
            .filter(|_| rule.access == Access::Private);
        let copy = unless_gone(rule, copy);
        copies.push(overlay.or(copy.during(format_args!("bind {}", rule.path().display()))?));
    }
    let all_writable = |rule: &Rule| rule.access == Access::Write && is_top(rule.path());
    if !plan.rules.iter().any(all_writable) {
        let top = open("/", OFlags::PATH | OFlags::CLOEXEC, Mode::empty()).during("open /")?;
        sys::restrict_mount(top, libc::MOUNT_ATTR_RDONLY).during("make / read-only")?;
    }
    let inert = MountFlags::NOSUID | MountFlags::NOEXEC;
    let proc = inert | MountFlags::NODEV | MountFlags::RDONLY;
    mount("proc", "/proc", "proc", proc, None).during("mount /proc")?;
    if plan.terminals {
        let options = c"newinstance,ptmxmode=0666,mode=0620";
        mount("devpts", "/dev/pts", "devpts", inert, options).during("mount /dev/pts")?;
    }
    for (rule, copy) in plan.rules.iter().zip(copies) {
        unless_gone(rule, apply(rule, copy))
            .during(format_args!("mount {}", rule.path().display()))?;
    }
    // A write to a hidden folder must fail, not seem to work. Its mount points have been made by now.
    let is_hidden_folder = |rule: &&Rule| rule.access == Access::Hide && rule.path().is_dir();
    for rule in plan.rules.iter().filter(is_hidden_folder) {
        let flags = MountFlags::BIND | MountFlags::RDONLY | MountFlags::NOSUID | MountFlags::NODEV;
        mount_remount(rule.path(), flags, "")
            .during(format_args!("hide {}", rule.path().display()))?;
    }
    Ok(())
}

/// A file in `/tmp` may go at any moment, and then there is nothing to show or to hide.
fn unless_gone<T: Default>(rule: &Rule, result: io::Result<T>) -> io::Result<T> {
    let is_gone = |error: &io::Error| match rule.access {
        Access::Read => error.kind() == io::ErrorKind::NotFound,
        Access::Hide => !rule.path().exists(),
        _ => false,
    };
    result.or_else(|error| {
        if is_gone(&error) {
            Ok(T::default())
        } else {
            Err(error)
        }
    })
}

fn is_top(path: &Path) -> bool {
    path.parent().is_none()
}

fn is_covered(rule: &Rule) -> bool {
    matches!(
        rule.within,
        Some(Access::Private | Access::Hide | Access::Scratch)
    )
}

fn needs_copy(rule: &Rule) -> bool {
    match rule.access {
        Access::Read => is_covered(rule),
        Access::Write | Access::Pin | Access::Protect => !is_top(rule.path()),
        Access::Private | Access::Hide | Access::Scratch => false,
    }
}

fn apply(rule: &Rule, copy: Option<OwnedFd>) -> io::Result<()> {
    let path = rule.path();
    match (rule.access, copy) {
        (access, Some(copy)) => {
            if matches!(access, Access::Read | Access::Protect) {
                sys::restrict_mount(&copy, libc::MOUNT_ATTR_RDONLY)?;
            }
            if is_covered(rule) {
                make_mount_point(path, FileType::from_raw_mode(fstat(&copy)?.st_mode))?;
            }
            attach(copy, path)
        }
        (Access::Scratch, None) if is_covered(rule) => {
            fs::create_dir_all(path).and_then(|()| empty_folder(path, c"mode=0700"))
        }
        (Access::Hide | Access::Scratch, None) if path.is_dir() => empty_folder(path, c"mode=0700"),
        // A device that may not be opened refuses even root, which an empty file would not.
        (Access::Hide, None) if path.exists() => {
            let device = copy_tree(Path::new("/dev/null"))?;
            sys::restrict_mount(&device, libc::MOUNT_ATTR_NODEV | libc::MOUNT_ATTR_RDONLY)?;
            attach(device, path)
        }
        _ => Ok(()),
    }
}

fn empty_folder(path: &Path, options: &CStr) -> io::Result<()> {
    let flags = MountFlags::NOSUID | MountFlags::NODEV;
    Ok(mount("tmpfs", path, "tmpfs", flags, options)?)
}

fn make_mount_point(path: &Path, kind: FileType) -> io::Result<()> {
    if kind == FileType::Directory {
        return fs::create_dir_all(path);
    }
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    path.symlink_metadata()
        .map(drop)
        .or_else(|_| File::create_new(path).map(drop))
}

fn copy_tree(path: &Path) -> io::Result<OwnedFd> {
    let flags = OpenTreeFlags::OPEN_TREE_CLONE
        | OpenTreeFlags::OPEN_TREE_CLOEXEC
        | OpenTreeFlags::AT_RECURSIVE
        | OpenTreeFlags::AT_SYMLINK_NOFOLLOW;
    Ok(open_tree(CWD, path, flags)?)
}

fn attach(tree: OwnedFd, path: &Path) -> io::Result<()> {
    let flags = MoveMountFlags::MOVE_MOUNT_F_EMPTY_PATH;
    Ok(move_mount(tree, "", CWD, path, flags)?)
}
