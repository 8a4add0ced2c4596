//! Exact references.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::json;
use vfs::{Location, RelPath};

use crate::Reason;
use crate::connection::Deadline;
use crate::documents::{MAX_OPEN, Session, builds_what_is_open};
use crate::position::{self, Index, Position, Range};
use crate::server::wait_until_loaded;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub path: RelPath,
    /// Counted from 1.
    pub line: usize,
    /// The bytes before it on its decoded line.
    pub column: usize,
}

#[derive(Debug)]
pub struct References {
    pub server: String,
    /// In the project, by path and position, without the declaration.
    pub places: Vec<Place>,
    pub caveat: Option<String>,
}

#[derive(Deserialize)]
struct RawLocation {
    uri: String,
    range: Range,
}

pub(crate) fn find(
    session: &mut Session,
    file: &Location,
    offset: usize,
    mentions: &dyn Fn() -> Vec<RelPath>,
    indexed_by: Deadline,
    deadline: Deadline,
) -> Result<References, Reason> {
    let text = session.open(file)?;
    let mentions = if session.spec.searches_project {
        Vec::new()
    } else {
        mentions()
    };
    open_mentions(session, &mentions)?;
    // A server that builds documents in the background indexes each as it publishes for it.
    if builds_what_is_open(session.spec, session.connection) {
        let open: Vec<_> = session.documents.open.keys().cloned().collect();
        let root = session.vfs.root();
        let involved = open
            .iter()
            .filter(|real| **real == file.real || mentions.contains(&RelPath::within(root, real)));
        session.refresh(&involved.collect::<Vec<_>>(), deadline)?;
        open.iter()
            .try_for_each(|real| session.published(real, deadline).map(drop))?;
    }
    session.connection.round_trip(deadline)?;
    wait_until_loaded(session.connection, indexed_by, true)?;

    let units = session.connection.state().units;
    let position = Index::new(&text, units).position(offset);
    let found = ask(session, file, position, false, deadline)?;
    // A server that cannot place the symbol says the same as one that finds no use of it.
    if found.is_empty() && ask(session, file, position, true, deadline)?.is_empty() {
        return Err(Reason::Failed(
            "does not know this symbol; its file may not be part of the build".into(),
        ));
    }

    let mut by_file: BTreeMap<String, Vec<Position>> = BTreeMap::new();
    for RawLocation { uri, range } in found {
        by_file.entry(uri).or_default().push(range.start);
    }
    let mut places = Vec::new();
    for (uri, positions) in by_file {
        // What is denied, outside the project or gone is left out.
        let Some(location) =
            position::path(&uri).and_then(|real| session.vfs.resolve_path(&real).ok())
        else {
            continue;
        };
        let Ok(content) = session.vfs.read(&location) else {
            continue;
        };
        let text = vfs::text::decode(&content.bytes).text;
        let index = Index::new(&text, units);
        let spots = positions.into_iter().map(|position| index.spot(position));
        places.extend(spots.map(|spot| Place {
            path: location.path.clone(),
            line: spot.line,
            column: spot.bytes,
        }));
    }
    places.sort();
    places.dedup();
    Ok(References {
        server: session.spec.name.clone(),
        places,
        caveat: session.caveat(),
    })
}

/// Some servers look only at what is open, or at the projects of what is open.
fn open_mentions(session: &mut Session, mentions: &[RelPath]) -> Result<(), Reason> {
    let (spec, vfs) = (session.spec, session.vfs);
    let mentions: Vec<_> = mentions
        .iter()
        .filter(|path| spec.language_of(path.as_path()).is_some())
        .collect();
    if mentions.len() > MAX_OPEN && !spec.index_needs.is_empty() {
        if spec
            .index_needs
            .iter()
            .any(|name| vfs.root().join(name).exists())
        {
            return Ok(());
        }
        return Err(Reason::Failed(format!(
            "needs {} to search more than {MAX_OPEN} files",
            spec.index_needs[0]
        )));
    }
    for location in mentions
        .iter()
        .filter_map(|path| vfs.resolve_path(path.as_path()).ok())
    {
        // One that has gone, or is too large, is left to the server.
        let _ = session.open(&location);
    }
    Ok(())
}

fn ask(
    session: &Session,
    file: &Location,
    position: Position,
    declaration: bool,
    deadline: Deadline,
) -> Result<Vec<RawLocation>, Reason> {
    let params = json!({
        "textDocument": { "uri": position::uri(&file.real) },
        "position": position,
        "context": { "includeDeclaration": declaration },
    });
    let answer = session
        .connection
        .request("textDocument/references", params, deadline)?;
    let found = Option::<Vec<RawLocation>>::deserialize(answer);
    found
        .map(Option::unwrap_or_default)
        .map_err(|error| Reason::Failed(format!("gave a malformed answer: {error}")))
}
