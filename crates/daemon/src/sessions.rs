//! Finds a returning caller's memory again.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;
use protocol::methods::daemon::SessionParams;
use tools::{Memory, Session};
use vfs::Vfs;

/// Past this, the least recently opened id that has no connection is forgotten.
const MAX_REMEMBERED: usize = 64;

#[derive(Default)]
pub(crate) struct Sessions(Mutex<VecDeque<(String, Arc<Memory>)>>);

impl Sessions {
    /// For a connection that has not said who it is.
    pub(crate) fn anonymous() -> Session {
        Session {
            id: format!("connection-{:016x}", fastrand::u64(..)),
            env: environment(None),
            ..Session::default()
        }
    }

    pub(crate) fn open(&self, params: SessionParams, earlier: &Session, vfs: &Vfs) -> Session {
        let SessionParams {
            id,
            read_only,
            tools,
            env,
            resumed,
            command_line,
            full_paths,
            full_ids,
            notify: _,
        } = params;
        let (memory, is_new) = self.remember(&id);
        if is_new && !resumed {
            *memory.changes.lock() = Some(vfs.cursor());
        }
        Session {
            id,
            read_only: read_only || earlier.read_only,
            tools,
            env: environment(env),
            command_line,
            full_paths,
            full_ids,
            memory,
        }
    }

    /// What the lines shown to all remembered callers take.
    pub(crate) fn shown_bytes(&self) -> u64 {
        self.0
            .lock()
            .iter()
            .map(|(_, memory)| memory.seen.bytes())
            .sum()
    }

    fn remember(&self, id: &str) -> (Arc<Memory>, bool) {
        let mut known = self.0.lock();
        let found = known
            .iter()
            .position(|(other, _)| other == id)
            .and_then(|index| known.remove(index));
        let is_new = found.is_none();
        while known.len() >= MAX_REMEMBERED
            && let Some(unused) = known
                .iter()
                .position(|(_, memory)| Arc::strong_count(memory) == 1)
        {
            known.remove(unused);
        }
        let entry = found.unwrap_or_else(|| (id.to_owned(), Arc::default()));
        (known.push_back_mut(entry).1.clone(), is_new)
    }
}

fn environment(given: Option<std::collections::BTreeMap<String, String>>) -> policy::Environment {
    let ours = |name: &str| Some((name.to_owned(), std::env::var(name).ok()?));
    match given {
        Some(variables) => variables.into_iter().collect(),
        None => ["PATH", "HOME", "LANG"]
            .into_iter()
            .filter_map(ours)
            .collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_oldest_sessions_without_a_connection_are_forgotten() {
        let sessions = Sessions::default();
        let open = |id: usize| sessions.remember(&id.to_string());
        let mut connected: Vec<_> = (0..2 * MAX_REMEMBERED).map(open).collect();
        assert_eq!(sessions.0.lock().len(), 2 * MAX_REMEMBERED);
        connected.truncate(1);
        open(1000);
        assert_eq!(sessions.0.lock().len(), MAX_REMEMBERED);
        let is_new = |id| open(id).1;
        assert!(!is_new(0) && !is_new(2 * MAX_REMEMBERED - 1) && is_new(1));
    }
}
