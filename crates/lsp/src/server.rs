//! One running server.

use std::time::Instant;

use parking_lot::Mutex;
use vfs::Vfs;

use crate::connection::{Connection, Deadline};
use crate::documents::{Documents, Session};
use crate::{Reason, Spec};

pub(crate) struct Server {
    pub spec: Spec,
    pub connection: Connection,
    pub documents: Mutex<Documents>,
    pub started: Instant,
}

impl Server {
    /// Waits for the server to load, then for this call's turn, and tells it of every change so far.
    pub fn session<'a>(
        &'a self,
        vfs: &'a Vfs,
        loaded_by: Deadline,
        deadline: Deadline,
    ) -> Result<Session<'a>, Reason> {
        wait_until_loaded(&self.connection, loaded_by, false)?;
        let documents = loop {
            match self.documents.try_lock_until(deadline.next_look()) {
                Some(documents) => break documents,
                None if deadline.has_passed() => return Err(Reason::Busy),
                None => {}
            }
        };
        let mut session = Session {
            documents,
            connection: &self.connection,
            spec: &self.spec,
            vfs,
        };
        let before = session.documents.generation;
        session.catch_up()?;
        // A new file or a changed manifest may set it loading again. This also
        // lets a server that has just started say what it offers.
        if session.documents.generation != before || session.documents.open.is_empty() {
            self.connection.round_trip(deadline)?;
            wait_until_loaded(&self.connection, deadline, false)?;
        }
        Ok(session)
    }
}

/// With `indexed`, also waits for all work that the server has reported.
pub(crate) fn wait_until_loaded(
    connection: &Connection,
    deadline: Deadline,
    indexed: bool,
) -> Result<(), Reason> {
    let trouble = connection.wait(deadline, |state| {
        (state.is_loaded() && (!indexed || state.progress.is_empty()))
            .then(|| state.trouble.clone())
    });
    match trouble {
        Ok(Some((message, true))) => Err(Reason::Failed(format!(
            "could not load the project: {message}"
        ))),
        Ok(_) => Ok(()),
        Err(Reason::Busy) => Err(Reason::Loading(connection.state().activity())),
        Err(other) => Err(other),
    }
}

impl Session<'_> {
    /// What the server says limits its answers.
    pub fn caveat(&self) -> Option<String> {
        self.connection
            .state()
            .trouble
            .as_ref()
            .map(|(message, _)| format!("{} warns: {message}", self.spec.name))
    }
}
