//! References from a language server, in the shape that syntax gives them.

use syntax::{Origin, Reference, Symbol};
use vfs::{Location, RelPath};

use crate::{Call, Result};

/// A name with more definitions than this is too vague to be worth a request for each.
const MAX_DEFINITIONS: usize = 8;

pub(crate) struct Exact {
    pub found: Vec<Reference>,
    /// Who answered, and anything that limits the answer.
    pub note: String,
}

/// The uses of all these definitions; or why syntax must answer, and what would change that.
/// `mentions` gives the files in which their name occurs.
pub(crate) fn exact_uses(
    call: &Call,
    definitions: &[(Location, Symbol)],
    mentions: &dyn Fn() -> Vec<RelPath>,
) -> Result<Result<Exact, String>> {
    // An `impl` block goes by its type's name, but defines nothing of that name.
    let defines = |symbol: &Symbol| symbol.kind != syntax::Kind::Impl;
    let has_own = definitions.iter().any(|(_, symbol)| defines(symbol));
    let definitions: Vec<_> = definitions
        .iter()
        .filter(|(_, symbol)| defines(symbol) || !has_own)
        .collect();
    if definitions.len() > MAX_DEFINITIONS {
        return Ok(Err(
            "name one, as path#Type.name, for an exact answer".to_owned()
        ));
    }
    let answers = super::with_servers(call, |servers, lsp| {
        let ask = |(file, symbol): &&(Location, Symbol)| {
            servers.references(lsp, file, symbol.name_offset, mentions)
        };
        definitions.iter().map(ask).collect::<Result<Vec<_>, _>>()
    })?;
    call.check_cancelled()?;
    let answers = match answers {
        Ok(answers) => answers,
        Err(why) => return Ok(Err(why.to_string())),
    };
    let mut servers: Vec<_> = answers
        .iter()
        .map(|answer| answer.server.as_str())
        .collect();
    servers.dedup();
    let mut note = format!("exact, from {}", servers.join(" and "));
    if definitions.len() > 1 {
        note += &format!(", for all {} definitions of that name", definitions.len());
    }
    note.extend(
        answers
            .iter()
            .find_map(|answer| Some(format!("; {}", answer.caveat.as_ref()?))),
    );

    let mut places: Vec<_> = answers
        .iter()
        .flat_map(|answer| &answer.places)
        .map(|place| (&place.path, place.line))
        .collect();
    places.sort_by_cached_key(|&(path, line)| (Origin::of(path.as_path()), path, line));
    places.dedup();
    let found = places
        .chunk_by(|a, b| a.0 == b.0)
        .flat_map(|places| describe(call, places).unwrap_or_default());
    Ok(Ok(Exact {
        found: found.collect(),
        note,
    }))
}

/// `places` are all in one file. `None` if that has just gone.
fn describe(call: &Call, places: &[(&RelPath, usize)]) -> Option<Vec<Reference>> {
    let path = places.first()?.0;
    let bytes = call
        .vfs
        .read(&call.vfs.resolve_path(path.as_path()).ok()?)
        .ok()?
        .bytes;
    let text = vfs::text::decode(&bytes).text;
    let (lines, outline) = (
        syntax::Lines::new(&text),
        call.code.syntax.outline(path.as_path(), &text).ok(),
    );
    let reference =
        |&(_, line): &(&RelPath, usize)| Reference::at(path, &lines, outline.as_deref(), line);
    Some(places.iter().map(reference).collect())
}
