//! The `edit` tool, and the way into the edit engine that it shares with the RPC methods.

mod context;
mod items;
mod new_errors;
mod reply;

use std::collections::{BTreeMap, HashSet};

use edit::Editor;
pub use edit::{Action, Outcome};
use protocol::methods::edit::EditItem;
use serde::Deserialize;

use crate::{Call, Error, Kind, Project, Result, Service};
use context::Knowledge;

pub struct Engine(Result<Editor>);

impl Engine {
    /// Takes back an edit that a crash interrupted, before any call can see it.
    pub(crate) fn open(project: &Project) -> Self {
        let store = project.home.project_dir(project.root()).join("undo");
        Self(Editor::open(project.root(), &store).map_err(Error::from))
    }

    fn editor(&self) -> Result<&Editor> {
        self.0.as_ref().map_err(Clone::clone)
    }
}

impl Service for Engine {
    /// Lets an edit that is under way finish, so that a clean stop leaves nothing to take back.
    fn shut_down(&self) {
        self.0.iter().for_each(Editor::close);
    }
}

pub enum Work<'a> {
    Edits(&'a [EditItem]),
    Patch(&'a str),
}

/// What keeps a caller from replacing text that it does not know.
pub enum Guard {
    Versions(BTreeMap<String, String>),
    WhatWasShown,
}

pub struct Written {
    pub outcome: Outcome,
    /// What was replaced by line numbers that the agent's own earlier edit had moved.
    renumbered: Vec<String>,
}

pub fn write(call: &Call, work: Work, guard: Guard) -> Result<Written> {
    let knowledge = Knowledge::new(call, matches!(guard, Guard::WhatWasShown));
    let expected: Vec<_> = match guard {
        Guard::Versions(versions) => versions.into_iter().collect(),
        Guard::WhatWasShown => Vec::new(),
    };
    let request = edit::Call {
        vfs: &call.vfs,
        caller: &call.session.id,
        expected: &expected,
        context: &knowledge,
    };
    let editor = call.edit.editor()?;
    let outcome = match work {
        Work::Edits(edits) => {
            items::parse(call, edits).and_then(|items| editor.edit(&request, &items))
        }
        Work::Patch(patch) => editor.apply_patch(&request, patch),
    };
    let outcome = outcome.map_err(|error| explain(call, error))?;
    let written: HashSet<&str> = match work {
        Work::Edits(edits) => edits
            .iter()
            .filter_map(|item| item.new.as_deref())
            .flat_map(str::lines)
            .map(str::trim)
            .collect(),
        Work::Patch(patch) => patch
            .lines()
            .filter_map(|line| line.strip_prefix('+'))
            .map(str::trim)
            .collect(),
    };
    follow(call, &outcome, &written);
    Ok(Written {
        outcome,
        renumbered: knowledge.into_renumbered(),
    })
}

pub fn undo(call: &Call, transaction: Option<&str>) -> Result<Outcome> {
    let editor = call.edit.editor()?;
    let not_found = |problem: String| Error::new(Kind::NotFound, format!("{problem}. {UNTOUCHED}"));
    let transaction = match transaction {
        Some(id) => id
            .parse()
            .map_err(|_| not_found(format!("there is no transaction {id:?}")))?,
        None => {
            let caller = (!call.session.command_line).then_some(call.session.id.as_str());
            editor.last_edit(caller).ok_or_else(|| match editor.last_edit(None) {
                Some(other) => not_found(format!("this caller has no edit to undo; the project's last is transaction {other}, by another")),
                None => not_found("there is no edit to undo".to_owned()),
            })?
        }
    };
    let outcome = editor
        .undo(&call.vfs, &call.session.id, transaction)
        .map_err(|error| explain(call, error))?;
    follow(call, &outcome, &HashSet::new());
    Ok(outcome)
}

/// Carries what the caller has seen through its own edit.
fn follow(call: &Call, outcome: &Outcome, written: &HashSet<&str>) {
    let edits = outcome.files.iter().filter_map(|file| {
        let source = match &file.action {
            Action::MovedFrom(source) => source,
            _ => &file.location,
        };
        Some(crate::seen::OwnEdit {
            source,
            file: &file.location,
            before: file.before.as_deref().unwrap_or_default(),
            after: file.after.as_deref()?,
        })
    });
    call.session
        .seen
        .follow_edits(edits, |line| written.contains(line.trim()));
}

#[derive(Deserialize)]
pub(crate) struct Arguments {
    #[serde(default)]
    edits: Vec<EditItem>,
    patch: Option<String>,
    #[serde(default)]
    undo: bool,
    transaction: Option<String>,
    /// One item, sent as to a tool that makes a single edit.
    #[serde(flatten)]
    lone: EditItem,
}

pub(crate) fn tool(call: &Call, arguments: Arguments) -> Result<String> {
    let Arguments {
        mut edits,
        patch,
        undo: wants_undo,
        transaction,
        lone,
    } = arguments;
    // A path beside `edits` is the path of every item that has none.
    edits
        .iter_mut()
        .filter(|item| item.path.is_empty())
        .for_each(|item| item.path.clone_from(&lone.path));
    if lone
        != (EditItem {
            path: lone.path.clone(),
            ..EditItem::default()
        })
    {
        edits.push(lone);
    }
    let guard = if call.session.command_line {
        Guard::Versions(BTreeMap::new())
    } else {
        Guard::WhatWasShown
    };
    let written = match (
        &edits[..],
        patch.filter(|patch| !patch.is_empty() || (edits.is_empty() && !wants_undo)),
        wants_undo,
    ) {
        ([_, ..], None, false) => write(call, Work::Edits(&edits), guard)?,
        ([], Some(patch), false) => write(call, Work::Patch(&patch), guard)?,
        ([], None, true) => Written {
            outcome: undo(call, transaction.as_deref())?,
            renumbered: Vec::new(),
        },
        _ => {
            return Err(Error::new(
                Kind::BadParams,
                format!("give one of edits, patch and undo. {UNTOUCHED}"),
            ));
        }
    };
    Ok(reply::render(call, &written))
}

const UNTOUCHED: &str = "Nothing was written";

/// Names files as this caller must, and adds the nearest paths to a missing one.
fn explain(call: &Call, mut error: edit::Error) -> Error {
    let nearest = match error.cause() {
        edit::Error::Missing { path } => call.vfs.nearest_paths(path),
        _ => Vec::new(),
    };
    if call.session.full_paths {
        error.show_in_full(call.root());
    }
    let mut error = Error::from(error);
    if !nearest.is_empty() {
        let nearest: Vec<_> = nearest.iter().map(|path| call.show(path)).collect();
        error.message += &format!(". Nearest: {}", nearest.join(", "));
    }
    error
}

impl From<edit::Error> for Error {
    fn from(error: edit::Error) -> Self {
        let mut message = error.to_string();
        if error.nothing_was_written() {
            // Any lines after the first quote the file, and must end the message as they are.
            let first_line = message.find('\n').unwrap_or(message.len());
            match message[..first_line].ends_with(':') {
                true => message.insert_str(first_line - 1, " (nothing was written)"),
                false => message.insert_str(first_line, &format!(". {UNTOUCHED}")),
            }
        }
        Error::new(kind_of(error), message)
    }
}

fn kind_of(error: edit::Error) -> Kind {
    use edit::Error as E;
    match error {
        E::InItem { source, .. } => kind_of(*source),
        E::Vfs(error) => Error::from(error).kind,
        E::BadRequest(_) => Kind::BadParams,
        E::BadPatch { .. } => Kind::BadPatch,
        E::Missing { .. } | E::NotFound(_) => Kind::NotFound,
        E::Exists { .. } | E::Conflict(_) => Kind::Conflict,
        E::NotAFile { .. } | E::NotText { .. } => Kind::NotText,
        E::Protected { .. } => Kind::Denied,
        E::OutsideRoot { .. } => Kind::OutsideRoot,
        E::TooLarge(_) => Kind::TooLarge,
        E::NoMatch { .. } => Kind::NoMatch,
        E::Ambiguous { .. }
        | E::Symbol {
            ambiguous: true, ..
        } => Kind::Ambiguous,
        E::Symbol { .. } => Kind::NotFound,
        E::Closed => Kind::Cancelled,
        E::Io { source, .. } if source.kind() == std::io::ErrorKind::PermissionDenied => {
            Kind::Denied
        }
        E::Io { .. } | E::Stranded { .. } => Kind::Io,
    }
}
