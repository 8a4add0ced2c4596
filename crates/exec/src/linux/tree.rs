//! Finds every process of a command, wherever it has moved its group or session.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rustix::process::{Pid, Signal, getpid, kill_process, kill_process_group, set_child_subreaper};

use crate::Level;
use crate::activity::Activity;
use crate::wire::LauncherKind;

/// Keeps orphans in the tree where there is no process namespace to do so.
pub(super) fn adopt_orphans() -> rustix::io::Result<()> {
    set_child_subreaper(Some(getpid()))
}

/// This is always false on Linux, where orphans become the supervisor's children.
pub(crate) fn has_orphans(_command: Pid) -> bool {
    false
}

pub(crate) fn signal_tree(kind: LauncherKind, _command: Pid, signal: Signal) {
    if kind.level == Level::Full && getpid().is_init() {
        // This is `kill(-1)`, which reaches every other process in the command's namespace.
        let _ = kill_process_group(Pid::INIT, signal);
        return;
    }
    for pid in descendants(getpid()) {
        let _ = kill_process(pid, signal);
    }
}

/// Returns this process's pid as its caller sees it. Call it before `/proc` is mounted afresh.
pub(crate) fn outer_pid() -> Option<i32> {
    fs::read_link("/proc/self").ok()?.to_str()?.parse().ok()
}

pub(crate) fn tree_memory(supervisor: i32) -> Option<u64> {
    let resident = |pid: Pid| {
        let status = fs::read_to_string(format!("/proc/{}/status", pid.as_raw_pid())).ok()?;
        let (_, rest) = status.split_once("\nVmRSS:")?;
        rest.split_whitespace().next()?.parse::<u64>().ok()
    };
    let tree = descendants(Pid::from_raw(supervisor)?);
    Some(tree.into_iter().filter_map(resident).sum::<u64>() << 10)
}

pub(crate) fn tree_activity(supervisor: i32) -> Option<Activity> {
    /// `/proc` counts time in hundredths of a second on every architecture.
    const TICK: Duration = Duration::from_millis(10);
    let mut activity = Activity::default();
    for pid in descendants(Pid::from_raw(supervisor)?) {
        let folder = folder_of(pid);
        let fields = stat_fields(&folder).unwrap_or_default();
        let times = fields.split_whitespace().skip(11).take(4);
        activity.cpu += times.filter_map(|it| Some(TICK * it.parse().ok()?)).sum();
        let mut threads = fs::read_dir(folder.join("task"))
            .into_iter()
            .flatten()
            .flatten();
        activity.is_running |=
            threads.any(|it| stat_fields(&it.path()).is_some_and(|it| it.starts_with('R')));
    }
    Some(activity)
}

/// Lists the inodes of the sockets that a command's processes have open.
pub(crate) fn tree_sockets(supervisor: i32) -> BTreeSet<u64> {
    let tree = Pid::from_raw(supervisor)
        .map(descendants)
        .unwrap_or_default();
    let descriptors = tree
        .iter()
        .flat_map(|pid| fs::read_dir(format!("/proc/{}/fd", pid.as_raw_pid())))
        .flatten()
        .flatten();
    let inode = |target: &str| {
        target
            .strip_prefix("socket:[")?
            .strip_suffix(']')?
            .parse()
            .ok()
    };
    descriptors
        .filter_map(|it| inode(it.path().read_link().ok()?.to_str()?))
        .collect()
}

pub(super) fn descendants(ancestor: Pid) -> Vec<Pid> {
    let mut children = children_by_parent();
    let mut found = Vec::new();
    let mut pending = children.remove(&ancestor).unwrap_or_default();
    while let Some(pid) = pending.pop() {
        found.push(pid);
        pending.extend(children.remove(&pid).unwrap_or_default());
    }
    found
}

fn children_by_parent() -> HashMap<Pid, Vec<Pid>> {
    let mut children = HashMap::<Pid, Vec<Pid>>::new();
    for entry in fs::read_dir("/proc").into_iter().flatten().flatten() {
        let pid = entry.file_name().to_str().and_then(parse_pid);
        if let Some((pid, parent)) = pid.and_then(|pid| Some((pid, parent_of(pid)?))) {
            children.entry(parent).or_default().push(pid);
        }
    }
    children
}

fn parent_of(pid: Pid) -> Option<Pid> {
    parse_pid(stat_fields(&folder_of(pid))?.split_whitespace().nth(1)?)
}

fn folder_of(pid: Pid) -> PathBuf {
    format!("/proc/{}", pid.as_raw_pid()).into()
}

/// Returns the `stat` of a process or a thread, from its state on.
fn stat_fields(folder: &Path) -> Option<String> {
    let stat = fs::read(folder.join("stat")).ok()?;
    // The name, in brackets, may hold any bytes.
    let after_name = &stat[memchr::memrchr(b')', &stat)? + 1..];
    Some(str::from_utf8(after_name).ok()?.trim_start().to_owned())
}

fn parse_pid(text: &str) -> Option<Pid> {
    Pid::from_raw(text.parse().ok()?)
}
