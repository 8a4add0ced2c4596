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
            env,
            command_line,
            full_paths,
            memory,
        }
    }

    fn remember(&self, id: &str) -> (Arc<Memory>, bool) {
        let mut known = self.0.lock();
        let found = known
            .iter()
            .position(|(other, _)| other == id)
            .and_then(|index| known.remove(index));
        let is_new = found.is_none();
        if known.len() >= MAX_REMEMBERED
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
