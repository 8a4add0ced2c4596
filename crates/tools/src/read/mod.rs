//! The `read` tool. Each target becomes a section, and the sections share one budget.

mod binary;
mod callees;
mod definitions;
mod excerpt;
mod image;
mod list;
mod main_symbols;
mod map;
mod reader;
mod revision;
mod section;
mod texts;

use protocol::methods::mcp::{Content, ToolReply};
use protocol::tools::ReadArguments;
use workspace::{Error, Request, Result};

use self::callees::Callees;
pub(crate) use self::list::split_glob;
use self::reader::Reader;
pub(crate) use self::revision::matching as matching_at;
use self::section::{Section, abridged};
use crate::styled::Styled;
use crate::{Memory, budget, instructions};

const DEFAULT_TOKENS: usize = 8000;
/// This holds a header, a notice and a line or two, besides the target's name in both.
const MIN_SECTION_BYTES: usize = 240;

/// A section, with the fewest bytes that are of any use to it and the bytes that it would like.
struct Planned {
    section: Section,
    least: usize,
    want: usize,
}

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
    let (budget, targets) = (
        budget::bytes(arguments.max, DEFAULT_TOKENS),
        &arguments.targets,
    );
    let (mut plan, taken) = plan(reader, budget)?;
    if taken == targets.len() {
        check_some_succeeded(&plan)?;
    }
    if arguments.callees {
        let excerpts = plan.iter().flat_map(|it| it.section.excerpts(reader));
        let section = Section::Callees(Callees::of(request, &Vec::from_iter(excerpts))?);
        let want = section.want(reader);
        plan.push(Planned {
            section,
            least: want.min(MIN_SECTION_BYTES),
            want,
        });
    }

    let spare = budget.saturating_sub(plan.iter().map(|it| it.least).sum());
    let extra = budget::share(
        spare,
        &Vec::from_iter(plan.iter().map(|it| it.want - it.least)),
    );
    let (mut reply, mut pictures) = (Styled::default(), Vec::new());
    let (mut files, mut shown_whole) = (Vec::new(), Vec::new());
    for (planned, extra) in plan.into_iter().zip(extra) {
        for excerpt in planned.section.excerpts(reader) {
            let (document, _) = excerpt.span();
            let path = document.location.as_ref().map(|it| it.path.clone());
            let is_whole =
                excerpt.is_whole() && planned.least + extra >= planned.want && !arguments.fold;
            shown_whole.extend(path.clone().filter(|_| is_whole));
            files.extend(path);
        }
        reply.end_line();
        reply.append(&planned.section.render(reader, planned.least + extra));
        if let Section::Binary(_, picture) = planned.section {
            pictures.extend(picture);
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
    instructions::append(request, memory, &files, &shown_whole, &mut reply);
    Ok((reply, pictures))
}

/// Plans as many targets as can each get something, and also returns how many targets those are.
fn plan(reader: &Reader, budget: usize) -> Result<(Vec<Planned>, usize)> {
    let mut plan: Vec<Planned> = Vec::new();
    let (mut spent, mut picture_budget) = (0, binary::MAX_PICTURE_BYTES);
    for (taken, target) in reader.arguments.targets.iter().enumerate() {
        reader.request.check_cancelled()?;
        if reader.texts.is_full() {
            return Ok((plan, taken));
        }
        let section = Section::of(reader, target, &mut picture_budget)
            .unwrap_or_else(|error| Section::Failure(target.0.clone(), error));
        if let Some(earlier) = plan
            .iter_mut()
            .find_map(|it| it.section.absorb(&section).then_some(it))
        {
            earlier.want = earlier.section.want(reader).max(earlier.least);
            continue;
        }
        let want = section.want(reader);
        let least = match section {
            Section::Binary(..) | Section::Failure(..) => want,
            _ => want.min(MIN_SECTION_BYTES + 2 * reader.request.show(&target[..].into()).len()),
        };
        spent += least;
        if spent > budget && taken > 0 {
            return Ok((plan, taken));
        }
        plan.push(Planned {
            section,
            least,
            want,
        });
    }
    Ok((plan, reader.arguments.targets.len()))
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
