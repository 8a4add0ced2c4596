//! One call's turn with a server, which keeps its documents in step with the change log.
//!
//! A server reads a changed file from disk in its own time, but takes an open document's text at
//! once. So each changed file in its languages is opened, as well as reported as changed.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use gen_lsp_types as lsp;
use parking_lot::MutexGuard;
use serde::de::DeserializeOwned;
use vfs::{ChangeKind, Location, RelPath, Vfs};

use crate::connection::{Connection, Deadline};
use crate::error::Reason;
use crate::messages::RawDiagnostic;
use crate::position::{LineIndex, document_id, uri};
use crate::published;
use crate::report::{self, Diagnostic};
use crate::server::{Document, Documents, MAX_OPEN, Server};
use crate::spec::{Dialect, Spec, Toolchain};

/// A larger file is not sent to a server.
const MAX_BYTES: u64 = 4 << 20;

pub(crate) struct Session<'a> {
    pub documents: MutexGuard<'a, Documents>,
    pub connection: &'a Connection,
    pub spec: &'a Spec,
    pub vfs: &'a Vfs,
    pub deadline: Deadline<'a>,
}

impl<'a> Session<'a> {
    /// Waits for the server to load and for this call's turn, then tells it of every change so far.
    pub fn begin(
        server: &'a Server,
        vfs: &'a Vfs,
        loaded_by: Deadline,
        deadline: Deadline<'a>,
    ) -> Result<Self, Reason> {
        let connection = &server.connection;
        connection.wait_until_loaded(loaded_by, false)?;
        let documents = loop {
            match server.documents.try_lock_until(deadline.next_check()) {
                Some(documents) => break documents,
                None if deadline.has_passed() => return Err(Reason::Busy),
                None => {}
            }
        };
        let generation = documents.generation;
        let mut session = Self {
            documents,
            connection,
            spec: connection.spec(),
            vfs,
            deadline,
        };
        session.catch_up()?;
        // A new file or a changed manifest may make the server load again. The round trip also
        // lets a server that has just started register its capabilities.
        if session.documents.generation != generation || session.documents.open.is_empty() {
            connection.round_trip(deadline)?;
            connection.wait_until_loaded(deadline, false)?;
        }
        Ok(session)
    }

    /// Returns the server's own warning that its answers may be incomplete.
    pub fn caveat(&self) -> Option<String> {
        let problem = self.connection.state().problem.clone()?;
        Some(format!("{} warns: {}", self.spec.name, problem.message))
    }

    /// Sends a request, and reads its result as a `T` from [`crate::messages`].
    pub fn request<R: lsp::Request, T: DeserializeOwned>(
        &self,
        params: R::Params,
    ) -> Result<T, Reason> {
        serde_json::from_value(self.connection.request::<R>(params, self.deadline)?)
            .map_err(|error| Reason::Failed(format!("gave a malformed answer: {error}")))
    }

    /// Converts the diagnostics that the server gave for an open document.
    pub fn convert(&self, real: &Path, raw: Vec<RawDiagnostic>) -> Vec<Diagnostic> {
        let text = self.documents.open.get(real).map_or("", |it| &it.text);
        let index = LineIndex::new(text, self.connection.state().encoding);
        report::convert(raw, &index, &self.spec.name)
    }

    fn catch_up(&mut self) -> Result<(), Reason> {
        self.close_least_used();
        // Callers share the server, so it must also learn of changes that only this one is denied.
        let (root, view) = (self.vfs.root(), self.vfs.sync()?.unrestricted());
        let log = view.changes_since(self.documents.cursor);
        if log.overflowed {
            return Err(Reason::Busy);
        }
        self.documents.cursor = view.cursor();
        // The change log knows nothing of ignored files, which can still be open.
        let mut stale: Vec<PathBuf> = self.documents.open.keys().cloned().collect();
        stale.retain(|real| view.get(&RelPath::within(root, real)).is_none());
        drop(view);

        let mut changes = Vec::new();
        for (path, kind) in log.changes {
            let real = root.join(path.as_path());
            let change = match kind {
                ChangeKind::Created => lsp::FileChangeType::Created,
                ChangeKind::Modified => lsp::FileChangeType::Changed,
                ChangeKind::Removed => lsp::FileChangeType::Deleted,
            };
            changes.push(lsp::FileEvent::new(uri(&real), change));
            // A modified document raises the generation below, unless its text is the same.
            if kind != ChangeKind::Modified || !self.spec.serves(&real) {
                self.documents.generation += 1;
            }
            stale.extend(self.spec.serves(&real).then_some(real));
        }
        for real in stale {
            let was_open = self.documents.open.contains_key(&real);
            let location = self.vfs.resolve_path(&real);
            if !location.is_ok_and(|location| self.open(&location).is_ok()) {
                self.close(&real);
                self.documents.generation += 1;
            } else if !was_open {
                // Where an editable install leads to the file, pyright takes it for a library's, and
                // checks its importers again only after a change.
                if self.spec.toolchain == Toolchain::Python {
                    self.send_did_change(&real);
                }
                self.outdate_others(&real);
            }
        }
        if !changes.is_empty() {
            let params = lsp::DidChangeWatchedFilesParams { changes };
            self.connection
                .notify::<lsp::DidChangeWatchedFilesNotification>(params);
        }
        Ok(())
    }

    /// Gives the server the file's current text, and returns that text.
    pub fn open(&mut self, location: &Location) -> Result<Arc<str>, Reason> {
        if location
            .real
            .metadata()
            .is_ok_and(|it| it.len() > MAX_BYTES)
        {
            let limit = MAX_BYTES >> 20;
            return Err(Reason::Failed(format!(
                "is not sent files over {limit} MiB"
            )));
        }
        let text = vfs::text::decode(&self.vfs.read(location)?.bytes)
            .text
            .into();
        self.set_text(&location.real, &text);
        Ok(text)
    }

    /// Runs `work` while the server has other texts for some files, and then takes them back.
    pub fn with_texts<T>(
        &mut self,
        texts: &[(&Location, Arc<str>)],
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        for (file, text) in texts {
            if self.spec.toolchain == Toolchain::Python
                && !self.documents.open.contains_key(&file.real)
            {
                self.open(file).ok();
            }
            self.set_text(&file.real, text);
        }
        let result = work(self);
        for (file, _) in texts {
            if self.open(file).is_err() {
                self.close(&file.real);
            }
        }
        result
    }

    pub fn line_index<'t>(&self, text: &'t str) -> LineIndex<'t> {
        LineIndex::new(text, self.connection.state().encoding)
    }

    pub fn set_text(&mut self, real: &Path, text: &Arc<str>) {
        let documents = &mut *self.documents;
        let Some(document) = documents.open.get_mut(real) else {
            let document = Document {
                text: text.clone(),
                version: 0,
                was_edited: false,
                current_at: 0,
                last_checked: None,
                last_used: Instant::now(),
            };
            documents.open.insert(real.into(), document);
            return self.send_did_open(real);
        };
        document.last_used = Instant::now();
        if document.text == *text {
            return;
        }
        document.text = text.clone();
        if self.spec.tracks_changes || self.connection.publishes_diagnostics() {
            self.send_did_change(real);
        } else {
            self.send_did_close(real);
            self.send_did_open(real);
        }
        self.outdate_others(real);
    }

    fn send_did_change(&mut self, real: &Path) {
        let documents = &mut *self.documents;
        let Some(document) = documents.open.get_mut(real) else {
            return;
        };
        documents.last_version += 1;
        (document.version, document.was_edited) = (documents.last_version, true);
        if self.spec.dialect == Dialect::Standard && !self.spec.publishes_only_changes {
            self.connection.state().published.remove(real);
        }
        let id = lsp::VersionedTextDocumentIdentifier::new(document.version, document_id(real));
        let change = lsp::TextDocumentContentChangeWholeDocument::new(document.text.to_string());
        let params = lsp::DidChangeTextDocumentParams::new(id, vec![change.into()]);
        self.connection
            .notify::<lsp::DidChangeTextDocumentNotification>(params);
    }

    /// Records that a document has changed, which outdates every document but itself.
    fn outdate_others(&mut self, real: &Path) {
        let documents = &mut *self.documents;
        if let Some(document) = documents.open.get_mut(real)
            && document.current_at == documents.generation
        {
            document.current_at += 1;
        }
        documents.generation += 1;
    }

    fn send_did_open(&mut self, real: &Path) {
        let documents = &mut *self.documents;
        let Some(document) = documents.open.get_mut(real) else {
            return;
        };
        documents.last_version += 1;
        (document.version, document.current_at) = (documents.last_version, documents.generation);
        document.was_edited = false;
        let language = self.spec.language_of(real).unwrap_or("plaintext");
        let params = lsp::DidOpenTextDocumentParams::new(lsp::TextDocumentItem {
            uri: uri(real),
            language_id: language.to_owned().into(),
            version: document.version,
            text: document.text.to_string(),
        });
        self.connection
            .notify::<lsp::DidOpenTextDocumentNotification>(params);
    }

    fn send_did_close(&self, real: &Path) {
        let params = lsp::DidCloseTextDocumentParams::new(document_id(real));
        self.connection
            .notify::<lsp::DidCloseTextDocumentNotification>(params);
    }

    pub fn close(&mut self, real: &Path) {
        if self.documents.open.remove(real).is_some() {
            self.send_did_close(real);
        }
    }

    fn close_least_used(&mut self) {
        let open = self.documents.open.iter();
        let mut by_age: Vec<_> = open
            .map(|(real, it)| (it.last_used, real.clone()))
            .collect();
        by_age.sort();
        // A server that publishes indexes a document by building it, and must get to finish.
        let publishes =
            self.connection.publishes_diagnostics() && !self.spec.publishes_only_changes;
        for (_, real) in &by_age[..by_age.len().saturating_sub(MAX_OPEN)] {
            if !publishes || self.connection.state().published.contains_key(real) {
                self.close(real);
            }
        }
    }

    /// Makes the server rebuild each of these documents for which another file has changed, unless it
    /// does so when asked. They are reopened, as only that is sure to be answered if the diagnostics
    /// are the same.
    pub fn rebuild(&mut self, reals: &[&PathBuf]) -> Result<(), Reason> {
        let (open, generation) = (&self.documents.open, self.documents.generation);
        let mut outdated = reals.to_vec();
        outdated.retain(|&real| open.get(real).is_some_and(|it| it.current_at != generation));
        let is_automatic = self.spec.tracks_changes && !self.connection.publishes_diagnostics();
        if outdated.is_empty() || is_automatic {
            return Ok(());
        }
        outdated.iter().for_each(|real| self.send_did_close(real));
        // Closing is answered with an empty list, which must not be taken for the new one.
        let flushed = self.connection.round_trip(self.deadline);
        for real in outdated {
            if !self.spec.publishes_only_changes {
                self.connection.state().published.remove(real);
            }
            self.send_did_open(real);
        }
        flushed
    }

    /// Waits for the diagnostics that the server publishes for a document's current version.
    pub fn published(&self, real: &Path) -> Result<Vec<RawDiagnostic>, Reason> {
        published::wait(
            self.connection,
            real,
            self.documents.open.get(real),
            self.deadline,
        )
    }
}
