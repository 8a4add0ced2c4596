//! Who is calling, and what we remember of them.

use std::ops::Deref;
use std::sync::Arc;

use parking_lot::Mutex;
use protocol::tools::ToolSet;
use vfs::Cursor;

use crate::read::List;
use crate::seen::Seen;
use crate::{Error, Kind, Result};

/// One connection's caller.
#[derive(Default)]
pub struct Session {
    /// From `session.open`; without it, unique to the connection.
    pub id: String,
    pub read_only: bool,
    pub tools: ToolSet,
    pub env: policy::Environment,
    pub command_line: bool,
    pub full_paths: bool,
    pub full_ids: bool,
    pub memory: Arc<Memory>,
}

/// What outlives a connection, for the same id.
#[derive(Default)]
pub struct Memory {
    pub seen: Seen,
    /// Where `changes:` goes on from. `None` if an earlier daemon held that.
    pub changes: Mutex<Option<Cursor>>,
    /// A list of changes that was cut. Its later pages come from here, so that no row shifts out of sight.
    pub(crate) unfinished_changes: Mutex<Option<List>>,
}

impl Session {
    pub fn check_may_write(&self, what: &str) -> Result<()> {
        if self.read_only {
            return Err(Error::new(
                Kind::Denied,
                format!(
                    "{what} is refused, because this session is read-only. Nothing was changed"
                ),
            ));
        }
        Ok(())
    }
}

impl Deref for Session {
    type Target = Memory;

    fn deref(&self) -> &Memory {
        &self.memory
    }
}
