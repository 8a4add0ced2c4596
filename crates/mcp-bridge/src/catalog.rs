//! The tools that the client has been told of, and news of changes to them.

use parking_lot::Mutex;
use protocol::methods::mcp::ToolSet;
use protocol::tools;
use serde_json::Value;
use tokio::sync::watch;

pub(crate) struct Catalog {
    /// Whether the session has all the built-in tools, to which a daemon may add the registry's.
    pub can_grow: bool,
    state: Mutex<State>,
    announce: watch::Sender<()>,
    /// This is never read, so that a clone of it also learns of changes from before it was made.
    changes: watch::Receiver<()>,
}

struct State {
    tools: Vec<Value>,
    client_has_them: bool,
}

impl Catalog {
    pub(crate) fn new(set: ToolSet, read_only: bool) -> Self {
        let (announce, changes) = watch::channel(());
        let state = State {
            tools: tools::definitions(set, read_only),
            client_has_them: false,
        };
        Self {
            can_grow: set != ToolSet::Rpc && !read_only,
            state: Mutex::new(state),
            announce,
            changes,
        }
    }

    /// Returns the tools, and notes that the client is about to be sent them.
    pub(crate) fn hand_out(&self) -> Vec<Value> {
        let mut state = self.state.lock();
        state.client_has_them = true;
        state.tools.clone()
    }

    pub(crate) fn update(&self, tools: Vec<Value>) {
        let mut state = self.state.lock();
        if state.tools != tools {
            state.tools = tools;
            if std::mem::take(&mut state.client_has_them) {
                self.announce.send_replace(());
            }
        }
    }

    /// Returns a channel that changes whenever the client's list goes out of date.
    pub(crate) fn changes(&self) -> watch::Receiver<()> {
        self.changes.clone()
    }
}
