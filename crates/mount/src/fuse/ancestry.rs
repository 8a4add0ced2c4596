//! Identifies a caller by its process ancestry, so that a result reaches its writer's nearest
//! relative.

use std::fs;

/// A pid, with the start time that tells it from a later process of the same number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Process {
    pid: u32,
    started: u64,
}

struct Stat {
    process: Process,
    parent: u32,
    session: u32,
    ended: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Ancestry {
    session: u32,
    /// This lists the caller first, and then its ancestors for as long as they are in its session.
    chain: Vec<Process>,
}

/// The distance between a reader and a writer in the process tree.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Distance {
    reader_to_ancestor: usize,
    /// Processes that have exited, as `tee` does, are not counted: their result passes to their
    /// parent.
    living_below_ancestor: usize,
}

impl Ancestry {
    /// Callers that cannot be seen, as from outside a container, all count as one.
    pub fn of(thread: u32) -> Self {
        let Some(own) = stat(thread) else {
            return Self::default();
        };
        let mut chain = vec![own.process];
        let mut next = process_of(thread)
            .filter(|&pid| pid != thread)
            .unwrap_or(own.parent);
        while let Some(above) = stat(next).filter(|above| above.session == own.session) {
            chain.push(above.process);
            next = above.parent;
        }
        let session = own.session;
        Self { session, chain }
    }

    /// Returns `None` if the two are in different sessions.
    pub fn distance_to(&self, writer: &Self) -> Option<Distance> {
        if self.session != writer.session {
            return None;
        }
        let shared = self.chain.iter().position(|it| writer.chain.contains(it));
        let is_unshared = |theirs: &&Process| !self.chain.contains(theirs);
        let below = writer.chain.iter().take_while(is_unshared);
        let is_alive = |process: &&Process| {
            stat(process.pid).is_some_and(|now| now.process == **process && !now.ended)
        };
        Some(Distance {
            reader_to_ancestor: shared.unwrap_or(usize::MAX),
            living_below_ancestor: below.filter(is_alive).count(),
        })
    }
}

fn stat(pid: u32) -> Option<Stat> {
    let text = fs::read(format!("/proc/{pid}/task/{pid}/stat")).ok()?;
    // The name, in brackets, may hold any bytes. proc_pid_stat(5) lists the fields after it.
    let after_name = text.rsplit(|&byte| byte == b')').next()?;
    let fields = Vec::from_iter(str::from_utf8(after_name).ok()?.split_whitespace());
    let started = fields.get(19)?.parse().ok()?;
    Some(Stat {
        process: Process { pid, started },
        parent: fields[1].parse().ok()?,
        session: fields[3].parse().ok()?,
        ended: fields[0] == "Z",
    })
}

fn process_of(thread: u32) -> Option<u32> {
    let status = fs::read(format!("/proc/{thread}/status")).ok()?;
    let status = String::from_utf8_lossy(&status);
    let id = status.lines().find_map(|line| line.strip_prefix("Tgid:"))?;
    id.trim().parse().ok()
}
