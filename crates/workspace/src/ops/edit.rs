//! Edits, patches and undo.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use checkpoint::{Scope, Source};
use edit::{EditContext, Outcome, ReplaceGuard};
use protocol::methods::edit::EditItem;
use syntax::{Language, Lines, Outline};
use vfs::{Location, RelPath};

use super::checkpoints::JobUndo;
use super::edit_structure::Structures;
use super::refactor::{self, Refactored};
use super::symbols::{select_replaceable, symbol_error};
use crate::error::UNTOUCHED;
use crate::{Error, Kind, Request, Result};

#[derive(Clone, Copy)]
pub enum Change<'a> {
    Items(&'a [EditItem]),
    Patch(&'a str),
}

/// A change that was refused.
pub struct EditFailure {
    pub error: Error,
    /// The indexes of the items at fault, if there were several and the fault lies in some.
    pub items: Vec<usize>,
}

impl From<Error> for EditFailure {
    fn from(error: Error) -> Self {
        let items = Vec::new();
        Self { error, items }
    }
}

impl From<EditFailure> for Error {
    fn from(failure: EditFailure) -> Self {
        failure.error
    }
}

pub enum Undo {
    Edit(Outcome),
    Job(JobUndo),
}

impl Request<'_> {
    /// Makes all of a change, or none of it. Each path in `expected` must still have that version.
    pub fn edit(
        &self,
        change: Change,
        expected: &[(String, String)],
        guard: Option<ReplaceGuard>,
    ) -> Result<(Outcome, Refactored), EditFailure> {
        let editor = self.editor()?;
        let outlines = RefCell::default();
        let context = EditContext {
            vfs: &self.vfs,
            caller: &self.caller.id,
            expected,
            find_symbol: &|file, text, name| self.symbol_bytes(&outlines, file, text, name),
            find_comment: |file, text, line| {
                let language = Language::of_text(file.path.as_path(), text)?;
                let is_prose = !language.is_code() && !syntax::is_data(file.path.as_path());
                syntax::preamble_above(language, &Lines::new(text), line).filter(|_| !is_prose)
            },
            find_annotations: |file, text, line| {
                let language = Language::of_text(file.path.as_path(), text)?;
                syntax::annotations_above(language, text, line)
            },
            find_literals: |file, text| {
                syntax::non_code_in_fragment(file.path.as_path(), text).unwrap_or_default()
            },
            guard,
            cancel: self.cancel,
            around_write: &|write| {
                // A call that is planned again has other texts.
                outlines.take();
                self.apart_from_jobs(write, |it| it.as_ref().ok()?.as_ref())
            },
        };
        let failure = |error: edit::Error| EditFailure {
            items: match change {
                Change::Items(_) => error.failed_items(),
                Change::Patch(_) => Vec::new(),
            },
            error: self.explain_edit(error),
        };
        let edits = match change {
            Change::Items(edits) => edits,
            Change::Patch(patch) => {
                let outcome = editor.apply_patch(&context, patch).map_err(failure)?;
                return Ok((outcome, Refactored::default()));
            }
        };
        let mut items = self.edit_items(edits).map_err(failure)?;
        let plan = (self.plan_refactoring(edits, &mut items)).map_err(
            |(index, Error { kind, message })| {
                let mut failure =
                    failure(edit::Error::BadRequest(message.into()).in_item(index, edits.len()));
                failure.error.kind = kind;
                failure
            },
        )?;
        let structures = Structures {
            request: self,
            guard,
        };
        let outcome = refactor::apply(&mut items, |items| {
            editor.edit_structured(&context, Some(&structures), items)
        })
        .map_err(failure)?;
        let refactored = self.finish_refactoring(plan, &outcome);
        Ok((outcome, refactored))
    }

    /// Reverses a transaction. The default is this caller's last, or for the command line the root's last.
    pub fn undo(&self, transaction: Option<&str>) -> Result<Undo> {
        let editor = self.editor()?;
        let own = (!self.caller.command_line).then_some(self.caller.id.as_str());
        let transaction = match transaction {
            Some(id) => id.parse().map_err(|_| format!("there is no transaction {id:?}")),
            None => editor.last_edit(own).ok_or_else(|| match editor.last_edit(None) {
                Some(other) => format!("this caller has no edit to undo; the project's last is transaction {other}, by another"),
                None => "there is no edit to undo".to_owned(),
            }),
        };
        let transaction = transaction
            .map_err(|problem| Error::new(Kind::NotFound, format!("{problem}. {UNTOUCHED}")))?;
        if editor.is_external(transaction) {
            return self
                .restore(Source::Transaction(transaction), Scope::All)
                .map(Undo::Job);
        }
        let undo = || editor.undo(&self.vfs, &self.caller.id, transaction);
        let outcome = self.apart_from_jobs(undo, |it| it.as_ref().ok());
        Ok(Undo::Edit(outcome.map_err(|it| self.explain_edit(it))?))
    }

    /// Runs a transaction so that no running job is charged with its changes.
    fn apart_from_jobs<T>(
        &self,
        edit: impl FnOnce() -> T,
        outcome: fn(&T) -> Option<&Outcome>,
    ) -> T {
        let written = |result: &T| {
            let files = outcome(result).into_iter().flat_map(|it| &it.files);
            files
                .flat_map(|it| {
                    [
                        it.location.path.clone(),
                        RelPath::within(self.root(), &it.location.real),
                    ]
                })
                .collect()
        };
        self.workspace.checkpoints.exclude_edit(edit, written)
    }

    /// Names files as this caller must, and adds the nearest paths to a missing one.
    fn explain_edit(&self, mut error: edit::Error) -> Error {
        let nearest = match error.cause() {
            edit::Error::Missing(path) => self.nearest_paths(path),
            _ => None,
        };
        error.show_paths(&self.vfs);
        let mut error = Error::from(error);
        error
            .message
            .extend(nearest.map(|nearest| format!(". {nearest}")));
        error
    }

    /// Symbols are found before any text is changed, so `outlines` holds for a whole plan.
    fn symbol_bytes(
        &self,
        outlines: &RefCell<HashMap<RelPath, Result<Arc<Outline>>>>,
        file: &Location,
        text: &str,
        name: &str,
    ) -> edit::Result<Range<usize>> {
        let outline = (outlines.borrow_mut().entry(file.path.clone()))
            .or_insert_with(|| self.outline(&file.path, text))
            .clone();
        let bytes = outline.and_then(|it| {
            Ok(select_replaceable(&it, &self.show(&file.path), name)?
                .bytes
                .clone())
        });
        bytes.map_err(symbol_error)
    }
}
