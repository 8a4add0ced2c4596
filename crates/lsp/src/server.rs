//! One running server, and what it has been told about the project.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;
use vfs::{Cursor, View};

use crate::connection::Connection;
use crate::report::Diagnostic;

/// At most this many documents stay open between calls.
pub(crate) const MAX_OPEN: usize = 64;
/// With more changed files than this, a restart is the quicker way to catch up.
const MAX_CHANGED: usize = 500;

pub(crate) struct Server {
    pub connection: Connection,
    /// A call holds this lock for its whole length, so calls take turns.
    pub documents: Mutex<Documents>,
    pub started: Instant,
}

#[derive(Default)]
pub(crate) struct Documents {
    /// The server has been told of every change up to this point in the change log.
    pub cursor: Cursor,
    /// The open documents, by their real paths.
    pub open: HashMap<PathBuf, Document>,
    /// The generation rises with every change that the server is told of.
    pub generation: u64,
    /// All documents share one sequence of versions, so that a reopened one never repeats any.
    pub last_version: i32,
}

pub(crate) struct Document {
    pub text: Arc<str>,
    pub version: i32,
    /// The text has been changed since the document was last opened.
    pub was_edited: bool,
    /// The last generation at which the server's build of this document saw every other file.
    pub current_at: u64,
    /// The last text whose diagnostics were received, with those diagnostics.
    pub last_checked: Option<(Arc<str>, Vec<Diagnostic>)>,
    pub last_used: Instant,
}

impl Server {
    /// `cursor` must be from before the server started to read the project.
    pub fn new(connection: Connection, cursor: Cursor) -> Self {
        Self {
            connection,
            documents: Mutex::new(Documents {
                cursor,
                ..Documents::default()
            }),
            started: Instant::now(),
        }
    }

    /// Returns whether catching up would cost more than a restart, or cannot be done.
    pub fn is_far_behind(&self, view: &View) -> bool {
        let Some(documents) = self.documents.try_lock() else {
            return false;
        };
        let (log, spec) = (view.changes_since(documents.cursor), self.connection.spec());
        let served = log.changes.iter().filter(|it| spec.serves(it.0.as_path()));
        let publishes = self.connection.publishes_diagnostics();
        log.overflowed || served.count() > if publishes { MAX_OPEN } else { MAX_CHANGED }
    }
}
