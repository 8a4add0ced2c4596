//! The `code` methods.

use std::collections::BTreeSet;

use protocol::frame::{self, MAX_PAYLOAD_BYTES};
use protocol::methods::Strings;
use protocol::methods::code::{
    CodeDefinitions, CodeDependencies, CodeFold, CodeOutline, CodePath, CodeReferences, CodeTests,
    Definition, DefinitionsParams, DefinitionsReply, DependenciesParams, DependenciesReply, Edge,
    FoldParams, FoldReply, OutlineParams, OutlineReply, PathParams, PathReply, Reference,
    ReferencesParams, ReferencesReply, Step, Symbol, Test, TestsParams, TestsReply,
};
use syntax::{Detail, Direction, Lines, Outline};
use vfs::RelPath;
use workspace::{ImportGraph, Precision, Request, Result, RevisionDefinitions, find_symbols};

use super::paging::{fitting, page, within};
use crate::dispatch::Methods;

const DEFAULT_DEFINITIONS: usize = 50;
const DEFAULT_REFERENCES: usize = 100;
const DEFAULT_TESTS: usize = 100;
/// A line of minified code is cut to this length, so that every step fits in the frame.
const MAX_CALL_BYTES: usize = 4096;

pub(super) fn register(methods: &mut Methods) {
    methods
        .add::<CodeOutline>(outline)
        .add::<CodeFold>(fold)
        .add::<CodeDefinitions>(definitions)
        .add::<CodeReferences>(references)
        .add::<CodeDependencies>(dependencies)
        .add::<CodePath>(path)
        .add::<CodeTests>(tests);
}

fn outline(request: &Request, params: OutlineParams) -> Result<OutlineReply> {
    let location = request.resolve(&params.path)?;
    let source = request.source(&location)?;
    let symbols = source
        .outline
        .symbols()
        .iter()
        .map(|symbol| describe(&source.outline, symbol));
    let (symbols, truncated) = fitting(symbols);
    Ok(OutlineReply {
        symbols,
        truncated,
        omitted: request.omitted_from_outline(&location.path, &source.outline),
    })
}

fn fold(request: &Request, params: FoldParams) -> Result<FoldReply> {
    let location = request.resolve(&params.path)?;
    let source = request.source(&location)?;
    let mut open = Vec::new();
    for name in Strings::slice(&params.open) {
        open.extend(find_symbols(
            &source.outline,
            &request.show(&location.path),
            name,
        )?);
    }
    let lines = Lines::new(&source.text);
    let folded = syntax::render(
        &lines,
        &syntax::fold(&lines, &source.outline, Detail::Signatures, &open),
    );
    request.meter.compacted(source.text.len(), folded.len());
    let content = frame::fitting_prefix(&folded, MAX_PAYLOAD_BYTES);
    Ok(FoldReply {
        content: content.to_owned(),
        omitted: request.omitted_from_outline(&location.path, &source.outline),
        truncated: content.len() < folded.len(),
    })
}

fn definitions(request: &Request, params: DefinitionsParams) -> Result<DefinitionsReply> {
    let name = params.name.strip_prefix('#').unwrap_or(&params.name);
    let (all, omitted) = match &params.rev {
        Some(rev) => {
            let RevisionDefinitions { found, omitted } = request.definitions_at(name, rev)?;
            (
                syntax::Definitions {
                    found,
                    ..Default::default()
                },
                omitted,
            )
        }
        None => {
            let all = request.symbols()?.definitions(name)?;
            let omitted = request.omitted_from_definitions(&all);
            (all, omitted)
        }
    };
    let described = all.found.iter().map(|it| Definition {
        path: request.show(&it.path),
        symbol: describe(&it.outline, &it.symbol),
    });
    let (definitions, was_cut) = page(
        described,
        params.skip,
        params.limit.unwrap_or(DEFAULT_DEFINITIONS),
    );
    Ok(DefinitionsReply {
        definitions,
        total: all.found.len(),
        omitted,
        truncated: was_cut || all.is_partial,
        nearest: if all.found.is_empty() && params.rev.is_none() {
            request.nearest_names(name)?
        } else {
            Vec::new()
        },
        unparsed: paths(request, &all.unparsed),
    })
}

fn references(request: &Request, params: ReferencesParams) -> Result<ReferencesReply> {
    let limit = params.limit.unwrap_or(DEFAULT_REFERENCES);
    let uses = request.uses(
        &params.target,
        limit.saturating_add(params.skip.unwrap_or(0)),
    )?;
    let confirmed = uses
        .references
        .found
        .len()
        .saturating_sub(params.skip.unwrap_or(0));
    let unconfirmed = uses
        .unconfirmed
        .into_iter()
        .filter(|_| uses.references.unread_files == 0);
    let all = uses.references.found.into_iter().chain(unconfirmed);
    let (mut references, truncated) =
        page(all.map(|it| reference(request, it)), params.skip, limit);
    Ok(ReferencesReply {
        unconfirmed: references.split_off(confirmed.min(references.len())),
        references,
        precise: matches!(uses.precision, Precision::Confirmed { .. }),
        truncated,
        note: Some(tools::code::precision_note(&uses.precision, &uses.omitted)),
        omitted: uses.omitted,
        unparsed: paths(request, &uses.references.unparsed),
    })
}

fn dependencies(request: &Request, params: DependenciesParams) -> Result<DependenciesReply> {
    let direction = if params.reverse {
        Direction::Reverse
    } else {
        Direction::Forward
    };
    let ImportGraph { found, omitted, .. } =
        request.dependencies(&params.path, direction, params.depth)?;
    let edges = found.edges.iter().map(|edge| Edge {
        from: request.show(&edge.from),
        to: request.show(&edge.to),
    });
    // Half of the frame is left for the other lists.
    let (edges, truncated) = within(edges, usize::MAX, MAX_PAYLOAD_BYTES / 2);
    let possible = found.possible.into_iter().map(|it| reference(request, it));
    let (unconfirmed, was_cut) = within(possible, usize::MAX, MAX_PAYLOAD_BYTES / 4);
    Ok(DependenciesReply {
        edges,
        truncated: truncated || was_cut,
        unconfirmed,
        omitted,
        external: Vec::from_iter(found.external),
        unresolved: Vec::from_iter(BTreeSet::from_iter(
            found.unresolved.into_iter().map(|it| it.import),
        )),
        cycles: found
            .cycles
            .iter()
            .map(|cycle| paths(request, cycle))
            .collect(),
        unparsed: paths(request, &found.unparsed),
    })
}

fn path(request: &Request, params: PathParams) -> Result<PathReply> {
    let route = request.call_path(&params.target, &params.to)?;
    let step = |call: syntax::Call| Step {
        call: Reference {
            path: request.show(&call.path),
            line: call.line,
            text: frame::fitting_prefix(&call.text, MAX_CALL_BYTES).to_owned(),
            within: (call.caller).map(|it| it.outline.qualified_name(&it.symbol)),
        },
        callee: Definition {
            path: request.show(&call.callee.path),
            symbol: describe(&call.callee.outline, &call.callee.symbol),
        },
        certain: call.is_certain,
    };
    Ok(PathReply {
        found: route.steps.is_some(),
        steps: route.steps.into_iter().flatten().map(step).collect(),
        omitted: route.omitted,
    })
}

fn tests(request: &Request, params: TestsParams) -> Result<TestsReply> {
    let all = request.tests(&params.target)?;
    let described = all.found.iter().map(|it| Test {
        path: request.show(&it.path),
        symbol: (it.symbol.as_ref()).map(|symbol| describe(&it.outline, symbol)),
        steps: it.steps,
        through: it.through.clone(),
        certain: it.is_certain,
    });
    let (tests, truncated) = page(
        described,
        params.skip,
        params.limit.unwrap_or(DEFAULT_TESTS),
    );
    Ok(TestsReply {
        tests,
        total: all.found.len(),
        truncated,
        covered: all.run.as_ref().map_or(0, |it| it.tests),
        command: all.run.map(|it| it.command),
        omitted: all.omitted,
    })
}

pub(super) fn reference(request: &Request, found: syntax::Reference) -> Reference {
    Reference {
        path: request.show(&found.path),
        line: found.line,
        text: found.text,
        within: found.within,
    }
}

pub(super) fn describe(outline: &Outline, symbol: &syntax::Symbol) -> Symbol {
    Symbol {
        name: symbol.name.clone(),
        kind: symbol.kind.as_str().to_owned(),
        start_line: symbol.start_line,
        end_line: symbol.end_line,
        parent: outline.owner(symbol).map(str::to_owned),
    }
}

fn paths<'a>(request: &Request, paths: impl IntoIterator<Item = &'a RelPath>) -> Vec<String> {
    paths.into_iter().map(|path| request.show(path)).collect()
}
