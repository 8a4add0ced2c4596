//! Asks a server for the exact references to a name.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use gen_lsp_types::{self as lsp, Position};
use vfs::{Location, RelPath};

use crate::connection::Deadline;
use crate::error::Reason;
use crate::meanings;
use crate::messages::RawLocation;
use crate::position::{self, LineIndex, document_id};
use crate::server::MAX_OPEN;
use crate::session::Session;
use crate::spec::Toolchain;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub path: RelPath,
    /// The line counts from 1.
    pub line: usize,
    /// The number of bytes before the name on its decoded line.
    pub column: usize,
}

#[derive(Debug)]
pub struct References {
    pub server: String,
    /// The uses in the project, by path and position. The declaration is not among them.
    pub places: Vec<Place>,
    /// The reason why there may be more references than these.
    pub caveat: Option<String>,
}

/// Opens `file`, and waits until the server can search all that may use one of its names.
pub(crate) fn prepare(
    session: &mut Session,
    file: &Location,
    mentions: &dyn Fn() -> Vec<RelPath>,
    indexed_by: Deadline,
) -> Result<Arc<str>, Reason> {
    let text = session.open(file)?;
    let mentions = match session.spec.searches_project {
        true => Vec::new(),
        false => mentions(),
    };
    open_mentions(session, &mentions)?;
    // A server that publishes has indexed a document once it has published for it.
    if session.connection.publishes_diagnostics() {
        let open: Vec<_> = session.documents.open.keys().cloned().collect();
        let (mut involved, root) = (Vec::from_iter(&open), session.vfs.root());
        involved.retain(|&it| *it == file.real || mentions.contains(&RelPath::within(root, it)));
        session.rebuild(&involved)?;
        for real in &open {
            match session.published(real) {
                Ok(_) | Err(Reason::Failed(_)) => {}
                Err(reason) => return Err(reason),
            }
        }
    }
    session.connection.round_trip(session.deadline)?;
    session.connection.wait_until_loaded(indexed_by, true)?;
    Ok(text)
}

pub(crate) fn find(
    session: &mut Session,
    file: &Location,
    offset: usize,
    mentions: &dyn Fn() -> Vec<RelPath>,
    indexed_by: Deadline,
) -> Result<References, Reason> {
    if !session.connection.state().offers_references {
        return Err(Reason::Failed("does not find references".into()));
    }
    let is_constant = |text: &str| {
        text.get(offset..)
            .is_some_and(|it| it.starts_with(char::is_uppercase))
    };
    if session.spec.finds_methods_by_name && !is_constant(&session.open(file)?) {
        return Err(Reason::Failed("does not tell methods apart".into()));
    }
    let text = prepare(session, file, mentions, indexed_by)?;
    let encoding = session.connection.state().encoding;
    let position = LineIndex::new(&text, encoding).position(offset);
    let mut found = ask(session, file, position, false)?;
    // An empty list means either no uses or an unknown symbol. A known one has a declaration.
    if found.is_empty() && ask(session, file, position, true)?.is_empty() {
        return Err(Reason::unknown_symbol());
    }

    if session.spec.toolchain == Toolchain::Python {
        add_uses_of_aliases(session, &mut found)?;
    }

    let mut by_file: HashMap<_, Vec<_>> = HashMap::new();
    for RawLocation { uri, range } in found {
        by_file.entry(uri).or_default().push(range.start);
    }
    let mut places = Vec::new();
    for (uri, positions) in by_file {
        // A file that is denied, outside the project or gone is left out.
        if let Some(real) = position::path(&uri)
            && let Ok(location) = session.vfs.resolve_path(&real)
            && let Ok(content) = session.vfs.read(&location)
        {
            let text = vfs::text::decode(&content.bytes).text;
            let index = LineIndex::new(&text, encoding);
            for (line, before) in positions.into_iter().map(|it| index.locate(it)) {
                let (path, column) = (location.path.clone(), before.len());
                places.push(Place { path, line, column });
            }
        }
    }
    places.sort();
    places.dedup();
    Ok(References {
        server: session.spec.name.clone(),
        places,
        caveat: session.caveat(),
    })
}

/// pyright stops at `import name as alias`, so this asks about each such alias too.
fn add_uses_of_aliases(session: &mut Session, found: &mut Vec<RawLocation>) -> Result<(), Reason> {
    let (mut texts, mut followed, mut next) = (HashMap::new(), HashSet::new(), 0);
    while let Some(RawLocation { uri, range }) = found.get(next) {
        next += 1;
        let (Some(real), start) = (position::path(uri), range.start) else {
            continue;
        };
        let known = texts.entry(real).or_insert_with_key(|real| {
            let file = session.vfs.resolve_path(real).ok()?;
            let text = vfs::text::decode(&session.vfs.read(&file).ok()?.bytes)
                .text
                .into_owned();
            text.contains(" as ").then_some((file, text))
        });
        let Some((file, text)) = known else {
            continue;
        };
        let line = text.lines().nth(start.line as usize).unwrap_or_default();
        let index = session.line_index(line);
        let name = &line[index.offset(Position::new(0, start.character))..];
        let after = name.trim_start_matches(|it: char| it.is_alphanumeric() || it == '_');
        let Some(alias) = after.strip_prefix(" as ") else {
            continue;
        };
        let alias = Position::new(
            start.line,
            index.position(line.len() - alias.len()).character,
        );
        // `with` and `except` have an `as` too, whose name is a variable.
        if followed.insert((file.real.clone(), alias))
            && session.open(file).is_ok()
            && meanings::definitions(session, file, alias)?
                == meanings::definitions(session, file, start)?
        {
            found.extend(ask(session, file, alias, false)?);
        }
    }
    Ok(())
}

/// Opens the files that mention the name, because some servers search only the open documents, or
/// the projects that those belong to.
fn open_mentions(session: &mut Session, mentions: &[RelPath]) -> Result<(), Reason> {
    let (spec, vfs) = (session.spec, session.vfs);
    let served = (mentions.iter().map(RelPath::as_path)).filter(|path| spec.serves(path));
    if let Some(needed) = spec.index_needs.first()
        && served.clone().count() > MAX_OPEN
    {
        let has_index = (spec.index_needs.iter()).any(|name| vfs.root().join(name).exists());
        let message = format!("needs {needed} to search more than {MAX_OPEN} files");
        return has_index.then_some(()).ok_or(Reason::Failed(message));
    }
    for location in served.flat_map(|path| vfs.resolve_path(path)) {
        // A file that has gone, or is too large, is left to the server.
        let _ = session.open(&location);
    }
    Ok(())
}

pub(crate) fn ask(
    session: &Session,
    file: &Location,
    position: Position,
    include_declaration: bool,
) -> Result<Vec<RawLocation>, Reason> {
    let name = lsp::TextDocumentPositionParams::new(document_id(&file.real), position);
    let params = lsp::ReferenceParams {
        text_document_position_params: name,
        context: lsp::ReferenceContext::new(include_declaration),
        work_done_progress_params: Default::default(),
        partial_result_params: Default::default(),
    };
    let found = session.request::<lsp::ReferencesRequest, Option<_>>(params)?;
    Ok(found.unwrap_or_default())
}
