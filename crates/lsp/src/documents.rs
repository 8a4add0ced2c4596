//! Keeps a server's picture of the project in step with the change log.
//!
//! A server reads a changed file from disk in its own time, but takes an open document's
//! text at once. So each changed file in its languages is opened, as well as announced.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::json;
use vfs::{ChangeKind, Cursor, Location, RelPath, Vfs};

use crate::connection::Connection;
use crate::position::uri;
use crate::{Diagnostic, Dialect, Reason, Spec};

/// How many documents stay open between calls.
pub(crate) const MAX_OPEN: usize = 64;
/// With more changed files than this, a restart is the quicker way to catch up.
const MAX_CHANGED: usize = 500;
/// A larger file is not sent.
const MAX_BYTES: u64 = 4 << 20;

pub(crate) struct Document {
    pub text: Arc<str>,
    pub version: i64,
    /// The generation at which the server last knew everything around this document.
    pub current_at: u64,
    /// The last diagnostics that were known to be for some text, and that text.
    pub last_checked: Option<(Arc<str>, Vec<Diagnostic>)>,
    last_used: u64,
}

pub(crate) struct Documents {
    cursor: Cursor,
    /// By real path.
    pub open: HashMap<PathBuf, Document>,
    /// Rises with every change that the server is told of.
    pub generation: u64,
    /// One sequence for all documents, so that a reopened one never repeats a version.
    versions: i64,
    uses: u64,
}

/// The documents of one server, held by one call.
pub(crate) struct Session<'a> {
    pub documents: parking_lot::MutexGuard<'a, Documents>,
    pub connection: &'a Connection,
    pub spec: &'a Spec,
    pub vfs: &'a Vfs,
}

impl Documents {
    /// `cursor` must be from before the server started to read the project.
    pub fn new(cursor: Cursor) -> Self {
        Documents {
            cursor,
            open: HashMap::new(),
            generation: 0,
            versions: 0,
            uses: 0,
        }
    }

    /// Whether catching up would cost more than a restart, or cannot be done.
    pub fn too_far_behind(&self, view: &vfs::View, spec: &Spec, connection: &Connection) -> bool {
        let changes = view.changes_since(self.cursor);
        let own = changes
            .changes
            .iter()
            .filter(|(path, _)| spec.language_of(path.as_path()).is_some());
        changes.overflowed
            || own.count()
                > if builds_what_is_open(spec, connection) {
                    MAX_OPEN
                } else {
                    MAX_CHANGED
                }
    }
}

pub(crate) fn read_text(vfs: &Vfs, location: &Location) -> Result<Arc<str>, Reason> {
    if location
        .real
        .metadata()
        .is_ok_and(|file| file.len() > MAX_BYTES)
    {
        return Err(Reason::Failed(format!(
            "is not sent files over {} MiB",
            MAX_BYTES >> 20
        )));
    }
    Ok(vfs::text::decode(&vfs.read(location)?.bytes).text.into())
}

impl Session<'_> {
    /// Tells the server of every change up to now.
    pub fn catch_up(&mut self) -> Result<(), Reason> {
        self.close_least_used();
        let root = self.vfs.root();
        let view = self.vfs.sync()?;
        let changes = view.changes_since(self.documents.cursor);
        if changes.overflowed {
            return Err(Reason::Busy);
        }
        self.documents.cursor = view.cursor();
        // The change log knows nothing of ignored files, which can still be open.
        let unlisted = self
            .documents
            .open
            .keys()
            .filter(|real| view.get(&RelPath::within(root, real)).is_none());
        let mut stale: Vec<PathBuf> = unlisted.cloned().collect();
        drop(view);

        let mut events = Vec::new();
        for (path, kind) in &changes.changes {
            let real = root.join(path.as_path());
            let kind = match kind {
                ChangeKind::Created => 1,
                ChangeKind::Modified => 2,
                ChangeKind::Removed => 3,
            };
            events.push(json!({ "uri": uri(&real), "type": kind }));
            match self.spec.language_of(&real) {
                Some(_) => stale.push(real),
                None => self.documents.generation += 1,
            }
            if kind != 2 {
                self.documents.generation += 1;
            }
        }
        for real in stale {
            let was_open = self.documents.open.contains_key(&real);
            if self
                .vfs
                .resolve_path(&real)
                .map_err(Reason::from)
                .and_then(|location| self.open(&location))
                .is_err()
            {
                self.close(&real);
                self.documents.generation += 1;
            } else if !was_open {
                self.note_change_of(&real);
            }
        }
        if !events.is_empty() {
            self.connection.notify(
                "workspace/didChangeWatchedFiles",
                json!({ "changes": events }),
            );
        }
        Ok(())
    }

    /// Has the server hold the file's current text, and returns that.
    pub fn open(&mut self, location: &Location) -> Result<Arc<str>, Reason> {
        let text = read_text(self.vfs, location)?;
        self.set_text(&location.real, &text);
        Ok(text)
    }

    /// Leaves the server holding the file's current text, or none.
    pub fn open_or_close(&mut self, location: &Location) {
        if self.open(location).is_err() {
            self.close(&location.real);
        }
    }

    pub fn set_text(&mut self, real: &Path, text: &Arc<str>) {
        let documents = &mut *self.documents;
        documents.uses += 1;
        let Some(document) = documents.open.get_mut(real) else {
            let document = Document {
                text: text.clone(),
                version: 0,
                current_at: 0,
                last_checked: None,
                last_used: documents.uses,
            };
            documents.open.insert(real.into(), document);
            return self.announce(real);
        };
        document.last_used = documents.uses;
        if document.text != *text {
            documents.versions += 1;
            (document.text, document.version) = (text.clone(), documents.versions);
            if self.spec.dialect == Dialect::Standard {
                self.connection.state().published.remove(real);
            }
            let id = json!({ "uri": uri(real), "version": document.version });
            self.connection.notify(
                "textDocument/didChange",
                json!({ "textDocument": id, "contentChanges": [{ "text": text }] }),
            );
            self.note_change_of(real);
        }
    }

    /// A document's change outdates every other document, but not itself.
    fn note_change_of(&mut self, real: &Path) {
        let generation = self.documents.generation;
        self.documents.generation += 1;
        if let Some(document) = self
            .documents
            .open
            .get_mut(real)
            .filter(|document| document.current_at == generation)
        {
            document.current_at += 1;
        }
    }

    /// Sends `didOpen` for a document that we hold and the server does not.
    pub fn announce(&mut self, real: &Path) {
        let documents = &mut *self.documents;
        let Some(document) = documents.open.get_mut(real) else {
            return;
        };
        documents.versions += 1;
        (document.version, document.current_at) = (documents.versions, documents.generation);
        let language = self.spec.language_of(real).unwrap_or("plaintext");
        let item = json!({ "uri": uri(real), "languageId": language, "version": document.version, "text": document.text });
        self.connection
            .notify("textDocument/didOpen", json!({ "textDocument": item }));
    }

    pub fn retract(&self, real: &Path) {
        self.connection.notify(
            "textDocument/didClose",
            json!({ "textDocument": { "uri": uri(real) } }),
        );
    }

    fn close(&mut self, real: &Path) {
        if self.documents.open.remove(real).is_some() {
            self.retract(real);
        }
    }

    fn close_least_used(&mut self) {
        let mut by_age: Vec<_> = self
            .documents
            .open
            .iter()
            .map(|(real, document)| (document.last_used, real.clone()))
            .collect();
        by_age.sort();
        let excess = by_age.len().saturating_sub(MAX_OPEN);
        // A server that indexes a changed document by building it must get to finish.
        let builds = builds_what_is_open(self.spec, self.connection);
        for (_, real) in by_age.iter().take(excess) {
            if !builds || self.connection.state().published.contains_key(real) {
                self.close(real);
            }
        }
    }
}

/// Whether the server builds each open document unasked, and publishes its diagnostics then.
pub(crate) fn builds_what_is_open(spec: &Spec, connection: &Connection) -> bool {
    spec.dialect == Dialect::Standard && !connection.state().offers_pull
}
