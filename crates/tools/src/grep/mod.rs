//! The `grep` tool: hits by file and symbol, the most wanted first, within a budget.

mod callers;
mod page;
mod rank;
mod request;

use std::fmt::Write;

use search::{FileHits, Found, Pattern};
use serde::Deserialize;

use self::page::{FileView, Page};
use self::request::{Request, Subject};
use crate::document::Raw;
use crate::target::Part;
use crate::text::{LineRange, count};
use crate::{Call, Error, Kind, Result, budget, code};

const DEFAULT_TOKENS: usize = 2000;
const DEFAULT_BODY_TOKENS: usize = 6000;
/// Files are opened side by side, this many at a time.
const BATCH_FILES: usize = 8;

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Mode {
    #[default]
    Lines,
    Files,
    Count,
}

/// `numbers` is taken and ignored: hits always have theirs.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Arguments {
    pattern: String,
    path: Option<String>,
    glob: Vec<String>,
    #[serde(rename = "type")]
    file_type: Option<String>,
    ignore_case: bool,
    fixed: bool,
    word: bool,
    multiline: bool,
    context: usize,
    before: Option<usize>,
    after: Option<usize>,
    body: bool,
    callers: bool,
    mode: Mode,
    max: Option<usize>,
    skip: usize,
    limit: Option<usize>,
}

impl Arguments {
    fn budget(&self) -> usize {
        let default = match (self.body, self.callers) {
            (true, _) => DEFAULT_BODY_TOKENS,
            (_, true) => 2 * DEFAULT_TOKENS,
            _ => DEFAULT_TOKENS,
        };
        budget::bytes(self.max, default)
    }

    /// For the hits, which leave half to their callers.
    fn room(&self) -> usize {
        self.budget() / (1 + usize::from(self.callers))
    }

    fn limit(&self) -> usize {
        self.limit.filter(|&limit| limit > 0).unwrap_or(usize::MAX)
    }
}

pub(crate) fn tool(call: &Call, arguments: Arguments) -> Result<String> {
    if arguments.callers && arguments.mode != Mode::Lines {
        let message = "callers are those of the hits shown, so it needs mode=lines";
        return Err(Error::new(Kind::BadParams, message));
    }
    let mut request = Request::new(&arguments)?;
    let mut page = Page::new(call, &arguments);
    let mut text = match request.subject(call, &arguments)? {
        Subject::Files => in_files(call, &arguments, &mut request, &mut page)?,
        Subject::Text(raw, part) => in_text(call, &arguments, &mut request, &mut page, raw, part)?,
    };
    text.extend(request.notes.iter().map(|note| format!("\n{note}")));
    if arguments.callers && page.shown > 0 {
        let room = arguments.budget().saturating_sub(text.len());
        text += &callers::text(call, &page.holders, room)?;
    }
    Ok(text)
}

fn in_files(
    call: &Call,
    arguments: &Arguments,
    request: &mut Request,
    page: &mut Page,
) -> Result<String> {
    let found = request.run(|query| call.search.grep(&call.vfs, query, call.cancel))?;
    if found.from_cache {
        call.meter.cache_hit();
    }
    let mut files: Vec<&FileHits> = found
        .files()
        .iter()
        .filter(|file| request.has_type(&file.path))
        .collect();
    if files.is_empty() {
        return Ok(no_hits(call, request, &found));
    }
    let hits = files.iter().map(|file| file.count as usize).sum();
    let totals = format!("{} in {}", count(hits, "hit"), count(files.len(), "file"));
    let mut text = match arguments.mode {
        Mode::Count => totals,
        Mode::Files => {
            rank::sort(call, &found, &mut files, &arguments.pattern);
            file_counts(call, arguments, &files, hits)
        }
        Mode::Lines => {
            rank::sort(call, &found, &mut files, &arguments.pattern);
            fill_page(call, arguments, &found, &files, page)?;
            with_summary(
                &page.listing.text,
                page.shown,
                arguments.skip,
                hits,
                &totals,
            )
        }
    };
    let skipped = skipped(&found);
    if !skipped.is_empty() {
        let _ = write!(text, "; skipped {}", skipped.join(", "));
    }
    Ok(text + &encoding_note(&found))
}

fn fill_page(
    call: &Call,
    arguments: &Arguments,
    found: &Found,
    mut files: &[&FileHits],
    page: &mut Page,
) -> Result<()> {
    let mut skip = arguments.skip;
    while let Some((first, rest)) = files
        .split_first()
        .filter(|(first, _)| first.count as usize <= skip)
    {
        (skip, files) = (skip - first.count as usize, rest);
    }
    while !files.is_empty() {
        call.check_cancelled()?;
        // No file is opened that the hits before it leave no room for.
        let most = skip + page.capacity();
        let hits_before = |index: usize| {
            files[..index]
                .iter()
                .map(|file| file.count as usize)
                .sum::<usize>()
        };
        let needed = (1..files.len().min(BATCH_FILES))
            .take_while(|&index| hits_before(index) < most)
            .count()
            + 1;
        let (batch, rest) = files.split_at(needed);
        for view in parallel::map(batch, |file| {
            FileView::open(call, arguments, found, file, most)
        }) {
            if !page.add(&view, std::mem::take(&mut skip)) {
                return Ok(());
            }
        }
        files = rest;
    }
    Ok(())
}

fn file_counts(call: &Call, arguments: &Arguments, files: &[&FileHits], hits: usize) -> String {
    let wanted = files.iter().skip(arguments.skip).take(arguments.limit());
    let mut text = String::new();
    let shown = budget::push_lines(
        &mut text,
        arguments.room(),
        wanted.map(|it| format!("{} ({})", call.show(&it.path), it.count)),
    );
    let totals = format!("{} with {}", count(files.len(), "file"), count(hits, "hit"));
    with_summary(&text, shown, arguments.skip, files.len(), &totals)
}

/// Searches a log, a revision or part of a file.
fn in_text(
    call: &Call,
    arguments: &Arguments,
    request: &mut Request,
    page: &mut Page,
    raw: Raw,
    part: Option<Part>,
) -> Result<String> {
    let mut hits = request.run(Pattern::new)?.lines_in(&raw.bytes, usize::MAX);
    let document = raw.decode();
    let place = match &part {
        None => document.name.clone(),
        Some(Part::Lines(lines)) if lines.last == usize::MAX => {
            format!("{}:{}-", document.name, lines.first)
        }
        Some(Part::Lines(lines)) => format!("{}:{}-{}", document.name, lines.first, lines.last),
        Some(Part::Symbol(name)) => format!("{}#{name}", document.name),
    };
    let ranges = match part {
        None => vec![LineRange::ALL],
        Some(Part::Lines(lines)) => vec![lines],
        Some(Part::Symbol(name)) => {
            let outline = document.outline(call)?;
            let symbols = code::find(&outline, &document.name, &name)?;
            symbols
                .iter()
                .map(|it| LineRange {
                    first: it.start_line,
                    last: it.end_line,
                })
                .collect()
        }
    };
    hits.retain(|hit| {
        ranges
            .iter()
            .any(|range| (range.first..=range.last).contains(&(hit.number as usize)))
    });
    let total = hits.len();
    if total == 0 {
        return Ok(format!("no hits in {place}"));
    }
    if arguments.mode != Mode::Lines {
        return Ok(format!("{} in {place}", count(total, "hit")));
    }
    page.add(
        &FileView::of(call, arguments, document, hits),
        arguments.skip,
    );
    Ok(with_summary(
        &page.listing.text,
        page.shown,
        arguments.skip,
        total,
        &count(total, "hit"),
    ))
}

/// `totals` starts with the number `total`.
fn with_summary(list: &str, shown: usize, skip: usize, total: usize, totals: &str) -> String {
    match skip + shown {
        _ if shown >= total => format!("{list}{totals}"),
        _ if skip >= total => format!("skip={skip} is past the end: there are {totals}"),
        next if next >= total => format!("{list}the last {shown} of {totals}"),
        next => format!(
            "{list}{shown} of {totals}; skip={next} gets the next, or narrow with path or glob"
        ),
    }
}

fn no_hits(call: &Call, request: &Request, found: &Found) -> String {
    let query = &request.query;
    let is_one_file = query
        .path
        .as_ref()
        .is_some_and(|location| location.real.is_file());
    let mut left_out = skipped(found);
    if !is_one_file {
        left_out.push("ignored files, unless named as path".to_owned());
    }
    let mut text = "no hits".to_owned();
    if !left_out.is_empty() {
        let _ = write!(text, ". Not searched: {}", left_out.join(", "));
    }
    text + &encoding_note(found)
        + &request
            .hint_for_no_hits(call)
            .map_or(String::new(), |hint| format!("\n{hint}"))
}

fn skipped(found: &Found) -> Vec<String> {
    let skipped = found.skipped();
    let counts = [
        (skipped.binary, "binary file"),
        (skipped.denied, "denied file"),
        (skipped.unreadable, "unreadable file"),
    ];
    counts
        .iter()
        .filter(|(files, _)| *files > 0)
        .map(|&(files, noun)| count(files, noun))
        .collect()
}

fn encoding_note(found: &Found) -> String {
    let files = found.not_utf8().filter(|&files| files > 0);
    files.map_or(String::new(), |files| {
        format!(
            "\n{} not UTF-8, where this pattern cannot match as typed",
            count(files, "file")
        )
    })
}
