//! Who is on each connection, and what is remembered of a caller that returns.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;
use protocol::methods::daemon::SessionParams;
use protocol::methods::mcp::ToolSet;
use tools::Memory;
use workspace::{Caller, Workspace};

/// Past this many ids, the least recently opened one that has no connection is forgotten.
const MAX_REMEMBERED: usize = 64;

/// One connection's caller.
pub(crate) struct Session {
    pub caller: Caller,
    /// Whether tools print paths in full, for a caller whose own root is another.
    pub full_paths: bool,
    pub full_ids: bool,
    pub tools: ToolSet,
    /// This outlives the connection, for the same id.
    pub memory: Arc<Memory>,
}

impl Session {
    /// Makes the session of a connection that has not said who it is.
    pub(crate) fn anonymous() -> Self {
        Self {
            caller: Caller::new(format!("connection-{:016x}", fastrand::u64(..)), None),
            full_paths: false,
            full_ids: false,
            tools: ToolSet::default(),
            memory: Arc::default(),
        }
    }
}

#[derive(Default)]
pub(crate) struct Sessions(Mutex<VecDeque<(String, Arc<Memory>)>>);

impl Sessions {
    pub(crate) fn open(
        &self,
        params: SessionParams,
        earlier: &Session,
        workspace: &Workspace,
    ) -> Session {
        let (memory, is_new) = self.remember(&params.id);
        if is_new && !params.resumed {
            *memory.changes.lock() = Some(workspace.cursor());
        }
        let caller = Caller {
            read_only: params.read_only || earlier.caller.read_only,
            command_line: params.command_line,
            ..Caller::new(params.id, params.env)
        };
        workspace.parse_ahead(&caller);
        Session {
            caller,
            full_paths: params.full_paths,
            full_ids: params.full_ids,
            tools: params.tools,
            memory,
        }
    }

    /// Returns the memory that the lines shown to all remembered callers take.
    pub(crate) fn shown_bytes(&self) -> u64 {
        self.0
            .lock()
            .iter()
            .map(|(_, memory)| memory.shown_bytes())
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
