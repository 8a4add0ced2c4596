//! The `read` tool. Each target becomes a section, and the sections share one budget.

mod binary;
mod callees;
mod cells;
mod definitions;
mod destinations;
mod excerpt;
mod image;
mod keys;
mod list;
mod main_symbols;
mod map;
mod plan;
mod reader;
mod revision;
mod section;
mod texts;

use protocol::methods::mcp::{Content, ToolReply};
use protocol::tools::ReadArguments;
use vfs::RelPath;
use workspace::{Error, Request, Result};

use self::callees::Callees;
pub(crate) use self::destinations::render as destinations;
pub(crate) use self::list::split_glob;
use self::plan::Planned;
use self::reader::Reader;
pub(crate) use self::revision::matching as matching_at;
use self::section::{Section, abridged};
use crate::styled::Styled;
use crate::{Memory, budget, instructions, related};

const DEFAULT_TOKENS: usize = 8000;
/// A file that is cut from a batch is usually read again, so a batch gets all that a reply can hold.
const BATCH_TOKENS: usize = 10_000;
const MIN_BATCH_TARGETS: usize = 4;
/// A name with more definitions than this is still being looked for, and gets no neighbours.
const MAX_FOLLOWED_DEFINITIONS: usize = 2;

pub(crate) fn tool(
    request: &Request,
    memory: &Memory,
    arguments: &ReadArguments,
) -> Result<ToolReply> {
    let (text, pictures) = render(request, memory, arguments)?;
    let mut reply = ToolReply::from(text);
    reply.content.extend(pictures);
    Ok(reply)
}

/// Returns the reply's text and its pictures.
pub(crate) fn render(
    request: &Request,
    memory: &Memory,
    arguments: &ReadArguments,
) -> Result<(Styled, Vec<Content>)> {
    let reader = &Reader {
        request,
        memory,
        arguments,
        texts: Default::default(),
    };
    let targets = &arguments.targets;
    let default_tokens = match targets.len() {
        ..MIN_BATCH_TARGETS => DEFAULT_TOKENS,
        _ => BATCH_TOKENS,
    };
    let budget = budget::bytes(arguments.max, default_tokens);
    let (mut plan, taken) = plan::sections(reader, budget)?;
    if taken == targets.len() {
        check_some_succeeded(&plan)?;
    }
    plan = plan::open_globs(reader, plan, budget);
    if arguments.callees == Some(true) {
        let excerpts = plan.iter().flat_map(|it| it.section.excerpts(reader));
        let section = Section::Callees(Callees::of(request, &Vec::from_iter(excerpts))?);
        plan.push(Planned::new(reader, section));
    }

    let shares = plan::shares(&plan, budget);
    let (mut reply, mut pictures) = (Styled::default(), Vec::new());
    let (mut files, mut shown_whole) = (Vec::new(), Vec::new());
    for (planned, share) in plan.iter_mut().zip(shares) {
        for excerpt in planned.section.excerpts(reader) {
            let (document, _) = excerpt.span();
            let path = document.location.as_ref().map(|it| it.path.clone());
            let is_whole = excerpt.is_whole() && share >= planned.want && !arguments.fold;
            shown_whole.extend(path.clone().filter(|_| is_whole));
            files.extend(path);
        }
        reply.end_line();
        reply.append(&planned.section.render(reader, share));
        files.extend(planned.section.structured_file());
        match &mut planned.section {
            Section::Binary(_, picture) => pictures.extend(picture.take()),
            Section::Cells(cells) => pictures.append(&mut cells.pictures),
            _ => {}
        }
    }
    if let Some(next) = targets.get(taken) {
        reply.end_line();
        reply.text += &format!(
            "[{taken} of {} targets fit; read the rest again, from {}]",
            targets.len(),
            abridged(next)
        );
    }
    if arguments.callees.is_none() && !arguments.fold {
        let neighbours = neighbours(reader, &plan, budget.saturating_sub(reply.text.len()));
        if !neighbours.text.is_empty() {
            reply.end_line();
            reply.append(&neighbours);
        }
    }
    instructions::append(request, memory, &files, &shown_whole, &mut reply);
    Ok((reply, pictures))
}

/// Words what the symbols that were read use, and who uses them.
fn neighbours(reader: &Reader, plan: &[Planned], limit: usize) -> Styled {
    let symbols = plan.iter().flat_map(|it| match &it.section {
        Section::Definitions(all) if all.current.len() <= MAX_FOLLOWED_DEFINITIONS => {
            &all.current[..]
        }
        _ => &[],
    });
    let is_shown = |path: &RelPath, line| {
        let mut spans = plan
            .iter()
            .flat_map(|it| it.section.excerpts(reader))
            .map(|it| it.span());
        spans.any(|(document, lines)| {
            lines.contains(&line)
                && document
                    .location
                    .as_ref()
                    .is_some_and(|it| it.path == *path)
        })
    };
    related::render(reader.request, &Vec::from_iter(symbols), is_shown, limit)
}

/// One bad target does not fail the others, but a call with nothing else does fail.
fn check_some_succeeded(plan: &[Planned]) -> Result<()> {
    let mut errors = Vec::new();
    for planned in plan {
        let Section::Failure(_, error) = &planned.section else {
            return Ok(());
        };
        errors.push(error);
    }
    let messages: Vec<_> = errors.iter().map(|error| error.message.as_str()).collect();
    Err(match errors.first() {
        Some(first) => Error::new(first.kind, messages.join("\nerror: ")),
        None => Error::bad_params("`targets` is empty. Name a file, or . for a map of the project"),
    })
}
