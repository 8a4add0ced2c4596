//! The system calls that the guard checks: the filter that pauses them, and what each one means.

use std::ffi::OsString;
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use libc::{BPF_ABS, BPF_JEQ, BPF_JMP, BPF_JSET, BPF_LD, BPF_RET, BPF_W, sock_filter};

use super::super::sys;

const MAX_LINKS: usize = 40;
const WRITING: i32 = libc::O_WRONLY | libc::O_RDWR | libc::O_CREAT | libc::O_TRUNC;
/// This call has one number on every architecture.
const SYS_FCHMODAT2: i64 = 452;

pub(super) struct Call {
    pub pid: u32,
    /// The path that the call opens, creates or removes, with the links that it follows resolved.
    pub path: PathBuf,
    pub action: Action,
    /// These are given if the call opens a file.
    pub open_flags: Option<i32>,
}

pub(super) enum Action {
    Read,
    Write,
    ChangeMode,
    Remove,
    MakeFolder,
    /// The call creates a symbolic link or a special file.
    MakeOther,
    Link {
        from: PathBuf,
    },
    Rename {
        from: PathBuf,
        exchanges: bool,
    },
}

impl Call {
    /// Whether git makes the call. Any program can take that name, so this must guard no secret.
    pub fn is_by_git(&self) -> bool {
        let program = std::fs::read_link(format!("/proc/{}/exe", self.pid)).unwrap_or_default();
        let name = program.file_name().unwrap_or_default().as_encoded_bytes();
        name == b"git" || name.starts_with(b"git-")
    }
}

/// The positions of a path's arguments: the folder that it starts at, if any, and its text.
type Place = (Option<usize>, usize);
const PLAIN: Place = (None, 0);
const AT: Place = (Some(0), 1);

/// The number in a variant is the position of the call's flags.
#[derive(Clone, Copy)]
enum Kind {
    Open(usize),
    Openat2,
    Write,
    ChangeMode,
    ChangeModeOfDescriptor,
    Remove,
    MakeFolder,
    MakeOther,
    Link(Place, Option<usize>),
    Rename(Place, Option<usize>),
}

const CALLS: &[(i64, Kind, Place)] = &[
    (libc::SYS_openat, Kind::Open(2), AT),
    (libc::SYS_openat2, Kind::Openat2, AT),
    (libc::SYS_truncate, Kind::Write, PLAIN),
    (libc::SYS_fchmod, Kind::ChangeModeOfDescriptor, AT),
    (libc::SYS_fchmodat, Kind::ChangeMode, AT),
    (SYS_FCHMODAT2, Kind::ChangeMode, AT),
    (libc::SYS_unlinkat, Kind::Remove, AT),
    (libc::SYS_mkdirat, Kind::MakeFolder, AT),
    (libc::SYS_mknodat, Kind::MakeOther, AT),
    (libc::SYS_symlinkat, Kind::MakeOther, (Some(1), 2)),
    (libc::SYS_linkat, Kind::Link(AT, Some(4)), (Some(2), 3)),
    (SYS_RENAMEAT, Kind::Rename(AT, None), (Some(2), 3)),
    (libc::SYS_renameat2, Kind::Rename(AT, Some(4)), (Some(2), 3)),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_open, Kind::Open(1), PLAIN),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_creat, Kind::Write, PLAIN),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_chmod, Kind::ChangeMode, PLAIN),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_unlink, Kind::Remove, PLAIN),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_rmdir, Kind::Remove, PLAIN),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_mkdir, Kind::MakeFolder, PLAIN),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_mknod, Kind::MakeOther, PLAIN),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_symlink, Kind::MakeOther, (None, 1)),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_link, Kind::Link(PLAIN, None), (None, 1)),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_rename, Kind::Rename(PLAIN, None), (None, 1)),
];

/// The libc crate lacks this number for some 64-bit ARM targets.
const SYS_RENAMEAT: i64 = if cfg!(target_arch = "x86_64") {
    264
} else {
    38
};

/// Compiles the filter, which pauses as few calls as it can. The launcher's own filter has already
/// ruled out other architectures.
pub(super) fn filter(
    checks_reads: bool,
    has_mounts: bool,
    socket_calls: &[i64],
) -> Vec<sock_filter> {
    let step = |code: u32, k: u32, jt: u8, jf: u8| sock_filter {
        code: code as u16,
        jt,
        jf,
        k,
    };
    let load_argument =
        |position: usize| step(BPF_LD | BPF_W | BPF_ABS, 16 + 8 * position as u32, 0, 0);
    let finish = |action: u32| step(BPF_RET, action, 0, 0);
    let (pause, allow) = (
        finish(libc::SECCOMP_RET_USER_NOTIF),
        finish(libc::SECCOMP_RET_ALLOW),
    );
    let mut program = vec![step(BPF_LD | BPF_W | BPF_ABS, 0, 0, 0)];
    let mut on = |number: i64, body: &[sock_filter]| {
        program.push(step(BPF_JMP | BPF_JEQ, number as u32, 0, body.len() as u8));
        program.extend(body);
    };
    for &(number, kind, _) in CALLS {
        match kind {
            Kind::Open(flags) => {
                let (bits, if_set, if_clear) = match checks_reads {
                    true => (libc::O_DIRECTORY | libc::O_PATH, allow, pause),
                    false => (WRITING, pause, allow),
                };
                on(
                    number,
                    &[
                        load_argument(flags),
                        step(BPF_JMP | BPF_JSET, bits as u32, 0, 1),
                        if_set,
                        if_clear,
                    ],
                );
            }
            Kind::ChangeMode | Kind::ChangeModeOfDescriptor if has_mounts => {}
            _ => on(number, &[pause]),
        }
    }
    socket_calls.iter().for_each(|number| on(*number, &[pause]));
    if !has_mounts {
        // The guard cannot read the paths of a process that is not dumpable, so that request does nothing.
        let is_dumpable = step(BPF_JMP | BPF_JEQ, libc::PR_SET_DUMPABLE as u32, 0, 1);
        on(
            libc::SYS_prctl,
            &[
                load_argument(0),
                is_dumpable,
                finish(libc::SECCOMP_RET_ERRNO),
                allow,
            ],
        );
    }
    program.push(allow);
    program
}

pub(super) fn decode(paused: &libc::seccomp_notif) -> io::Result<Call> {
    let (pid, arguments) = (paused.pid, paused.data.args);
    let row = CALLS.iter().find(|row| row.0 == i64::from(paused.data.nr));
    let &(_, kind, place) = row.ok_or(io::ErrorKind::Unsupported)?;
    let has = |position: Option<usize>, flag: i32| {
        position.is_some_and(|it| arguments[it] as i32 & flag != 0)
    };
    let locate = |(folder, text): Place, follows: bool| {
        let text = match kind {
            Kind::ChangeModeOfDescriptor => PathBuf::new(),
            _ => read_path(pid, arguments[text])?,
        };
        resolve(
            pid,
            folder.map_or(libc::AT_FDCWD, |it| arguments[it] as i32),
            &text,
            follows,
        )
    };
    let mut open_flags = None;
    let mut opening = |flags: i32| {
        open_flags = Some(flags);
        let action = if flags & WRITING == 0 {
            Action::Read
        } else {
            Action::Write
        };
        (action, flags & libc::O_NOFOLLOW == 0)
    };
    let (action, follows) = match kind {
        Kind::Open(flags) => opening(arguments[flags] as i32),
        Kind::Openat2 => {
            let mut flags = [0; 8];
            sys::read_memory(pid, arguments[2], &mut flags)?;
            opening(u64::from_ne_bytes(flags) as i32)
        }
        Kind::Write => (Action::Write, true),
        Kind::ChangeMode | Kind::ChangeModeOfDescriptor => (Action::ChangeMode, true),
        Kind::Remove => (Action::Remove, false),
        Kind::MakeFolder => (Action::MakeFolder, false),
        Kind::MakeOther => (Action::MakeOther, false),
        Kind::Link(from, flags) => (
            Action::Link {
                from: locate(from, has(flags, libc::AT_SYMLINK_FOLLOW))?,
            },
            false,
        ),
        Kind::Rename(from, flags) => {
            let exchanges = has(flags, libc::RENAME_EXCHANGE as i32);
            (
                Action::Rename {
                    from: locate(from, false)?,
                    exchanges,
                },
                false,
            )
        }
    };
    Ok(Call {
        pid,
        path: locate(place, follows)?,
        action,
        open_flags,
    })
}

fn read_path(pid: u32, mut address: u64) -> io::Result<PathBuf> {
    // A read stops at a multiple of this, so that it never crosses into a page that is not mapped.
    const CHUNK: u64 = 512;
    let mut text = Vec::new();
    while text.len() < libc::PATH_MAX as usize {
        let mut chunk = [0; CHUNK as usize];
        let chunk = &mut chunk[(address % CHUNK) as usize..];
        sys::read_memory(pid, address, chunk)?;
        let end = memchr::memchr(0, chunk);
        text.extend(&chunk[..end.unwrap_or(chunk.len())]);
        if end.is_some() {
            return Ok(OsString::from_vec(text).into());
        }
        address += chunk.len() as u64;
    }
    Err(io::ErrorKind::InvalidFilename.into())
}

/// Resolves a path as the kernel would for `pid`, to which `/proc/self` means another folder.
pub(super) fn resolve(
    pid: u32,
    folder: i32,
    path: &Path,
    follows_last: bool,
) -> io::Result<PathBuf> {
    let mut real = match folder {
        _ if path.is_absolute() => PathBuf::new(),
        libc::AT_FDCWD => std::fs::read_link(format!("/proc/{pid}/cwd"))?,
        _ => std::fs::read_link(format!("/proc/{pid}/fd/{folder}"))?,
    };
    let reversed = |path: &Path| path.iter().rev().map(OsString::from).collect::<Vec<_>>();
    let (mut pending, mut links) = (reversed(path), 0);
    while let Some(part) = pending.pop() {
        match part.as_encoded_bytes() {
            b"." => {}
            b".." => drop(real.pop()),
            b"/" => real = part.into(),
            b"self" | b"thread-self" if real == Path::new("/proc") => real.push(pid.to_string()),
            _ => {
                real.push(part);
                if (follows_last || !pending.is_empty())
                    && links < MAX_LINKS
                    && let Ok(target) = real.read_link()
                {
                    links += 1;
                    real.pop();
                    pending.extend(reversed(&target));
                }
            }
        }
    }
    Ok(real)
}
