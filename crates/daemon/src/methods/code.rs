//! The `code` methods.

use std::collections::BTreeSet;

use protocol::frame::{self, MAX_PAYLOAD_BYTES};
use protocol::methods::Strings;
use protocol::methods::code::{
    CodeDefinitions, CodeDependencies, CodeFold, CodeOutline, CodeReferences, Definition,
    DefinitionsParams, DefinitionsReply, DependenciesParams, DependenciesReply, Edge, FoldParams,
    FoldReply, OutlineParams, OutlineReply, Reference, ReferencesParams, ReferencesReply, Symbol,
};
use syntax::{Detail, Direction, Lines, Outline};
use tools::Result;
use tools::code::{self, Source};

use super::{listed_length, page};
use crate::dispatch::{Context, Methods};

const DEFAULT_DEFINITIONS: usize = 50;
const DEFAULT_REFERENCES: usize = 100;
/// A symbol's keys and numbers.
const SYMBOL_OVERHEAD: usize = 100;

pub(super) fn register(methods: &mut Methods) {
    methods
        .add::<CodeOutline>(outline)
        .add::<CodeFold>(fold)
        .add::<CodeDefinitions>(definitions)
        .add::<CodeReferences>(references)
        .add::<CodeDependencies>(dependencies);
}

fn outline(context: &Context, params: OutlineParams) -> Result<OutlineReply> {
    let source = Source::read(context, &context.vfs.resolve(&params.path)?)?;
    let symbols = source
        .outline
        .symbols()
        .iter()
        .map(|symbol| describe(&source.outline, symbol));
    let bytes = |it: &Symbol| {
        SYMBOL_OVERHEAD
            + frame::escaped_length(&it.name)
            + it.parent.as_deref().map_or(0, frame::escaped_length)
    };
    let (symbols, truncated) = page(symbols, None, usize::MAX, bytes);
    Ok(OutlineReply { symbols, truncated })
}

fn fold(context: &Context, params: FoldParams) -> Result<FoldReply> {
    let location = context.vfs.resolve(&params.path)?;
    let source = Source::read(context, &location)?;
    let mut open = Vec::new();
    for name in Strings::slice(&params.open) {
        open.extend(code::find(
            &source.outline,
            &context.show(&location.path),
            name,
        )?);
    }
    let lines = Lines::new(&source.text);
    let folded = syntax::render(
        &lines,
        &syntax::fold(&lines, &source.outline, Detail::Signatures, &open),
    );
    context.meter.compacted(source.text.len(), folded.len());
    let content = frame::fitting_prefix(&folded, MAX_PAYLOAD_BYTES);
    Ok(FoldReply {
        content: content.to_owned(),
        truncated: content.len() < folded.len(),
    })
}

fn definitions(context: &Context, params: DefinitionsParams) -> Result<DefinitionsReply> {
    let name = params.name.strip_prefix('#').unwrap_or(&params.name);
    let project = code::project(context)?;
    let all = project.definitions(name)?;
    let described = all.found.iter().map(|it| Definition {
        path: it.path.to_string(),
        symbol: describe(&it.outline, &it.symbol),
    });
    let (definitions, was_cut) = page(
        described,
        params.skip,
        params.limit.unwrap_or(DEFAULT_DEFINITIONS),
        listed_length,
    );
    Ok(DefinitionsReply {
        definitions,
        total: all.found.len(),
        truncated: was_cut || all.is_partial,
        nearest: if all.found.is_empty() {
            project.nearest_names(name, code::NEAREST_NAMES)?
        } else {
            Vec::new()
        },
        unparsed: strings(&all.unparsed),
    })
}

fn references(context: &Context, params: ReferencesParams) -> Result<ReferencesReply> {
    let limit = params.limit.unwrap_or(DEFAULT_REFERENCES);
    let uses = code::uses(
        context,
        &params.target,
        limit.saturating_add(params.skip.unwrap_or(0)),
    )?;
    let found = uses.references.found.into_iter();
    let described = found.map(|it| Reference {
        path: it.path.to_string(),
        line: it.line,
        text: it.text,
        within: it.within,
    });
    let (references, truncated) = page(described, params.skip, limit, listed_length);
    let unparsed = strings(&uses.references.unparsed);
    Ok(ReferencesReply {
        references,
        precise: uses.caveat.is_none(),
        truncated,
        note: uses.caveat.or(uses.exact),
        unparsed,
    })
}

fn dependencies(context: &Context, params: DependenciesParams) -> Result<DependenciesReply> {
    let direction = if params.reverse {
        Direction::Reverse
    } else {
        Direction::Forward
    };
    let (_, found) = code::dependencies(context, &params.path, direction, params.depth)?;
    let edges = found.edges.iter().map(|edge| Edge {
        from: edge.from.to_string(),
        to: edge.to.to_string(),
    });
    // Half of the frame is left for the other lists.
    let (edges, truncated) = page(edges, None, usize::MAX, |edge| 2 * listed_length(edge));
    Ok(DependenciesReply {
        edges,
        truncated,
        external: strings(&found.external),
        unresolved: strings(
            found
                .unresolved
                .iter()
                .map(|it| &it.import)
                .collect::<BTreeSet<_>>(),
        ),
        cycles: found.cycles.iter().map(strings).collect(),
        unparsed: strings(&found.unparsed),
    })
}

fn describe(outline: &Outline, symbol: &syntax::Symbol) -> Symbol {
    Symbol {
        name: symbol.name.clone(),
        kind: symbol.kind.as_str().to_owned(),
        start_line: symbol.start_line,
        end_line: symbol.end_line,
        parent: outline.owner(symbol).map(str::to_owned),
    }
}

fn strings(items: impl IntoIterator<Item = impl ToString>) -> Vec<String> {
    items.into_iter().map(|item| item.to_string()).collect()
}
