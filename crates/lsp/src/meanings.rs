//! Asks a server what the mentions of a name mean, to check its list of references.

use std::path::PathBuf;

use gen_lsp_types::{self as lsp, Position};
use serde_json::Value;
use vfs::Location;

use crate::error::Reason;
use crate::messages::{Definitions, RawLocation};
use crate::position::{self, LineIndex, document_id};
use crate::server::MAX_OPEN;
use crate::session::Session;

/// One call asks about at most this many mentions.
const MAX_MENTIONS: usize = 1000;

/// A name at a byte offset of a file.
#[derive(Clone, Copy)]
pub struct Mention<'a> {
    pub file: &'a Location,
    pub offset: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    /// One of the symbols that were asked about.
    Symbol,
    /// Something else, which the mention's own file declares.
    Local,
    /// Something else, in another file.
    Other,
    /// The server does not know.
    Unknown,
    /// There were too many mentions, or too little time.
    NotAsked,
}

/// A file, and a position in it as the server counts.
pub(crate) type Place = (PathBuf, Position);

/// Fills in the meaning of each mention, until a limit or the deadline. `symbols` are the
/// definitions of `name`. The mentions of one file must be adjacent.
pub(crate) fn resolve(
    session: &mut Session,
    name: &str,
    symbols: &[Mention],
    mentions: &mut [(Mention, &mut Meaning)],
) -> Result<(), Reason> {
    let encoding = session.connection.state().encoding;
    let mut own = Vec::new();
    for Mention { file, offset } in symbols {
        let position = LineIndex::new(&session.open(file)?, encoding).position(*offset);
        own.push((file.real.clone(), position));
        // In C, a use may lead to the prototype, which the definition leads to as well.
        if session.spec.guesses_definitions {
            own.extend(definitions(session, file, position)?);
        }
    }
    let count = mentions.len().min(MAX_MENTIONS);
    let mut opened = 0;
    for group in mentions[..count].chunk_by_mut(|a, b| a.0.file.real == b.0.file.real) {
        let file = group[0].0.file;
        opened += usize::from(!session.documents.open.contains_key(&file.real));
        if opened > MAX_OPEN {
            break;
        }
        let Ok(text) = session.open(file) else {
            continue;
        };
        let index = LineIndex::new(&text, encoding);
        for (Mention { offset, .. }, meaning) in group {
            // The file may have changed since the mention was found.
            if !text.get(*offset..).is_some_and(|it| it.starts_with(name)) {
                continue;
            }
            let position = index.position(*offset);
            let found = definitions(session, file, position)?;
            **meaning = if found.is_empty() || is_guess(session, file, position)? {
                Meaning::Unknown
            } else if found.iter().any(|it| own.contains(it)) {
                Meaning::Symbol
            } else if found.iter().all(|(path, _)| *path == file.real) {
                Meaning::Local
            } else {
                Meaning::Other
            };
        }
    }
    Ok(())
}

pub(crate) fn definitions(
    session: &Session,
    file: &Location,
    at: Position,
) -> Result<Vec<Place>, Reason> {
    let params = lsp::DefinitionParams {
        text_document_position_params: place(file, at),
        work_done_progress_params: Default::default(),
        partial_result_params: Default::default(),
    };
    let found = match or_nothing(session.request::<lsp::DefinitionRequest, _>(params))? {
        Some(Definitions::Several(all)) => all,
        Some(Definitions::One(only)) => vec![only],
        None => Vec::new(),
    };
    let place = |it: RawLocation| Some((position::path(&it.uri)?, it.range.start));
    Ok(found.into_iter().filter_map(place).collect())
}

/// Returns whether the name at `offset` leads to itself.
pub(crate) fn is_definition(
    session: &Session,
    file: &Location,
    text: &str,
    offset: usize,
) -> Result<bool, Reason> {
    let position = session.line_index(text).position(offset);
    Ok(definitions(session, file, position)?.contains(&(file.real.clone(), position)))
}

/// A server that guesses a definition has nothing to show on hovering there.
fn is_guess(session: &Session, file: &Location, at: Position) -> Result<bool, Reason> {
    let params = lsp::HoverParams {
        text_document_position_params: place(file, at),
        work_done_progress_params: Default::default(),
    };
    let hover = || or_nothing::<Value>(session.request::<lsp::HoverRequest, _>(params));
    Ok(session.spec.guesses_definitions && hover()?.is_none())
}

/// A server refuses to answer for a file that is not part of the build.
fn or_nothing<T>(answer: Result<Option<T>, Reason>) -> Result<Option<T>, Reason> {
    match answer {
        Err(Reason::Failed(_)) => Ok(None),
        other => other,
    }
}

pub(crate) fn place(file: &Location, at: Position) -> lsp::TextDocumentPositionParams {
    lsp::TextDocumentPositionParams::new(document_id(&file.real), at)
}
