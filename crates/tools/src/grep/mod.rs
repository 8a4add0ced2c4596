//! The `grep` tool. It lists hits by file and symbol, the most wanted first, within a budget.

mod bodies;
mod callers;
mod context;
mod file_hits;
mod fill;
mod grade;
pub(crate) mod import_lines;
mod layout;
mod parts;
mod query;
mod rank;
mod revision;
mod searched;

use protocol::methods::search::GrepMode;
use protocol::tools::GrepArguments;
use search::{Found, Pattern};
use vfs::RelPath;
use workspace::text::{LineRange, count};
use workspace::{Error, Part, RawDocument, Request, Result, RevisionFiles, find_symbols};

use self::file_hits::{LoadedHits, Selection};
use self::grade::Grader;
use self::layout::Layout;
use self::query::{GrepQuery, Subject};
use self::revision::AtRevision;
use self::searched::{InWorktree, Searched};
use crate::budget::{self, Page};
use crate::styled::Styled;
use crate::{Memory, omissions};

const DEFAULT_TOKENS: usize = 2000;
const DEFAULT_BODY_TOKENS: usize = 6000;

pub(crate) fn tool(
    request: &Request,
    memory: &Memory,
    arguments: &GrepArguments,
) -> Result<Styled> {
    let mode = arguments.mode.unwrap_or_default();
    if arguments.callers && mode != GrepMode::Lines {
        return Err(Error::bad_params(
            "callers are those of the hits shown, so it needs mode=lines",
        ));
    }
    let default_tokens = match (arguments.body, arguments.callers) {
        (Some(true), _) => DEFAULT_BODY_TOKENS,
        (_, true) => 2 * DEFAULT_TOKENS,
        // Context takes the place of the hits' code, and so gets part of its budget.
        _ if Layout::context_of(arguments) != [0, 0] => 2 * DEFAULT_TOKENS,
        _ => DEFAULT_TOKENS,
    };
    let whole = Page::new(arguments.paging, default_tokens);
    // The hits leave half of the budget to their callers.
    let page = Page {
        budget: whole.budget / (1 + usize::from(arguments.callers)),
        ..whole
    };
    let mut layout = Layout::new(request, memory, arguments, page);
    let (mut query, subject) = GrepQuery::new(request, arguments)?;
    let summary = match subject {
        Subject::Files => in_files(request, mode, &mut query, &mut layout)?,
        Subject::Revision(listed) => at_revision(request, mode, &mut query, &mut layout, listed)?,
        Subject::Text(raw, part) => in_text(request, mode, &mut query, &mut layout, raw, part)?,
    };
    let adds_bodies =
        arguments.body.is_none() && !arguments.callers && !layout.has_context() && page.skip == 0;
    let mut reply = layout.listing.reply;
    let ending = query
        .notes
        .iter()
        .fold(summary, |text, note| format!("{text}\n{note}"));
    if adds_bodies {
        let limit = budget::bytes(arguments.paging.max, usize::MAX)
            .saturating_sub(reply.text.len() + ending.len());
        reply.append(
            &layout
                .bodies
                .render(request, memory, !layout.is_full, limit),
        );
        reply.end_line();
    }
    reply.text += &ending;
    if arguments.callers && layout.shown > 0 {
        let budget = whole.budget.saturating_sub(reply.text.len());
        reply.append(&callers::text(request, &layout.enclosing_symbols, budget)?);
    }
    Ok(reply)
}

/// Searches files, lays out what fits, and returns the text that follows it.
fn in_files(
    request: &Request,
    mode: GrepMode,
    query: &mut GrepQuery,
    layout: &mut Layout,
) -> Result<String> {
    let grader = grader(mode, query);
    let mut found = query.run(|query| request.grep_ranked(query, Some(&grader)))?;
    let only_in_json = request.search_cells(&query.search, &grader, &mut found)?;
    let json_note = json_note(&only_in_json, |path| request.show(path));
    if found.files().is_empty() {
        return Ok(no_hits(request, query, &found) + &json_note);
    }
    let searched = InWorktree {
        request,
        found: &found,
    };
    let text = lay_out(request, &searched, mode, &grader, layout)?;
    Ok(
        text + &omissions::suffix(&request.omitted_by(&found))
            + &encoding_note(&found)
            + &json_note,
    )
}

/// Does what [`in_files`] does, for the files of a commit.
fn at_revision(
    request: &Request,
    mode: GrepMode,
    query: &mut GrepQuery,
    layout: &mut Layout,
    mut listed: RevisionFiles,
) -> Result<String> {
    listed.retain(|path| query.has_type(path));
    let mut found = query.run(|query| request.grep_at(&listed, query))?;
    let only_in_json = request.search_cells_at(&listed, &mut found)?;
    let mut text = if found.files.is_empty() {
        let place = request.show_at(&listed.top, &listed.rev);
        omissions::claim(&format!("no hits in {place}"), &found.omitted)
    } else {
        let searched = AtRevision {
            request,
            listed: &listed,
            found: &found,
        };
        lay_out(request, &searched, mode, &grader(mode, query), layout)?
            + &omissions::suffix(&found.omitted)
    };
    text.extend(found.not_utf8.filter(|&files| files > 0).map(not_utf8_note));
    text += &json_note(&only_in_json, |path| request.show_at(path, &listed.rev));
    if listed.all().is_empty() {
        text += "\nNo file is in scope at that revision: check path and glob";
    }
    Ok(text)
}

fn grader(mode: GrepMode, query: &GrepQuery) -> Grader {
    Grader::new(
        &query.search.pattern,
        query.file_type.clone(),
        mode != GrepMode::Count,
    )
}

/// Ranks the files with hits, lists what `mode` asks for, and returns the totals.
fn lay_out<S: Searched>(
    request: &Request,
    searched: &S,
    mode: GrepMode,
    grader: &Grader,
    layout: &mut Layout,
) -> Result<String> {
    let files = searched.files();
    let (page, hits) = (layout.page, files.iter().map(S::count).sum());
    let (hit_count, file_count) = (count(hits, "hit"), count(files.len(), "file"));
    Ok(match mode {
        GrepMode::Count => format!("{hit_count} in {file_count}"),
        GrepMode::Files => {
            let files = rank::files(searched, grader, layout)?;
            let row = |file: &&S::File| format!("{} ({})", searched.name(file), S::count(file));
            let rows = page.select(&files).map(row);
            let shown = budget::push_lines(&mut layout.listing.reply.text, page.budget, rows);
            summary(
                shown,
                page.skip,
                files.len(),
                &format!("{file_count} with {hit_count}"),
            )
        }
        GrepMode::Lines => {
            let ranked = rank::hits(searched, grader, layout)?;
            let rest = fill::page(request, searched, ranked, layout)?;
            let totals = format!("{hit_count} in {file_count}");
            let summary = summary(layout.shown, page.skip, hits, &totals);
            match layout.has_default_size() {
                true => fill::next_files(searched, &rest) + &summary,
                false => summary,
            }
        }
    })
}

/// Does what [`in_files`] does, for a log, a revision or part of a file.
fn in_text(
    request: &Request,
    mode: GrepMode,
    query: &mut GrepQuery,
    layout: &mut Layout,
    raw: RawDocument,
    part: Option<Part>,
) -> Result<String> {
    let pattern = query.run(|query| Ok(Pattern::new(query)?))?;
    let is_binary = vfs::text::looks_binary(&raw.bytes);
    let place = part
        .iter()
        .fold(raw.name.clone(), |name, part| format!("{name}{part}"));
    if let Some(parts) = parts::of_target(request, &raw, part.as_ref())? {
        let (hits, skip) = (LoadedHits::of_parts(parts, &pattern), layout.page.skip);
        let total = hits.parts.iter().map(|it| it.hits.len()).sum();
        return Ok(match (total, mode) {
            (0, _) => format!("no hits in {place}"),
            (_, GrepMode::Lines) => {
                layout.add(&hits, skip);
                summary(layout.shown, skip, total, &count(total, "hit"))
            }
            _ => format!("{} in {place}", count(total, "hit")),
        });
    }
    let ranges = match part {
        None => vec![LineRange::ALL],
        Some(Part::Lines(lines)) => vec![lines],
        Some(Part::Symbol(name)) => {
            let document = raw.clone().decode();
            let outline = request.outline_of(&document)?;
            find_symbols(&outline, &document.name, &name)?
                .into_iter()
                .map(LineRange::of)
                .collect()
        }
    };
    let in_scope = |line: u64| ranges.iter().any(|range| range.contains(line as usize));
    let (total, skip) = (pattern.count_in(&raw.bytes, in_scope), layout.page.skip);
    Ok(match (total, mode) {
        (0, _) if is_binary => format!("no hits in {place}{}", searched_as_bytes()),
        (0, _) => format!("no hits in {place}"),
        (_, GrepMode::Lines) => {
            let wanted = layout.wanted(skip);
            let hits =
                LoadedHits::in_text(request, raw, &pattern, in_scope, Selection::All, wanted);
            layout.add(&hits, skip);
            summary(layout.shown, skip, total, &count(total, "hit"))
        }
        _ => format!("{} in {place}", count(total, "hit")),
    })
}

/// `totals` starts with the number `total`.
fn summary(shown: usize, skip: usize, total: usize, totals: &str) -> String {
    match skip.saturating_add(shown) {
        _ if shown >= total => totals.to_owned(),
        _ if skip >= total => format!("skip={skip} is past the end: there are {totals}"),
        next if next >= total => format!("the last {shown} of {totals}"),
        next => {
            format!("{shown} of {totals}; skip={next} gets the next, or narrow with path or glob")
        }
    }
}

fn no_hits(request: &Request, query: &GrepQuery, found: &Found) -> String {
    let is_one_file = query
        .search
        .path
        .as_ref()
        .is_some_and(|it| it.real.is_file());
    let ignored = (!is_one_file).then(|| "ignored files, unless named as path".to_owned());
    let left_out = Vec::from_iter(
        omissions::list(&request.omitted_by(found))
            .into_iter()
            .chain(ignored),
    );
    let mut text = "no hits".to_owned();
    if !left_out.is_empty() {
        text += &format!(". Not searched: {}", left_out.join(", "));
    }
    text += &encoding_note(found);
    text.extend(
        query
            .hint_for_no_hits(request)
            .map(|hint| format!("\n{hint}")),
    );
    text
}

/// Names the notebooks in which the pattern matches the JSON, but no cell.
fn json_note(notebooks: &[RelPath], show: impl Fn(&RelPath) -> String) -> String {
    notebooks.first().map_or_else(String::new, |path| {
        let (total, path) = (count(notebooks.len(), "notebook"), show(path));
        format!("\nOnly the JSON matches, and no cell, in {total}; path={path}:1- searches that")
    })
}

fn searched_as_bytes() -> String {
    format!("\nThe file was searched as bytes: {}", vfs::text::NOT_TEXT)
}

fn not_utf8_note(files: usize) -> String {
    format!(
        "\n{} not UTF-8, where this pattern cannot match as typed",
        count(files, "file")
    )
}

fn encoding_note(found: &Found) -> String {
    match found.not_utf8() {
        Some(files @ 1..) => not_utf8_note(files),
        _ if found.searched_as_bytes() => searched_as_bytes(),
        _ => String::new(),
    }
}
