//! The `read` tool: any number of targets, sharing one budget.

mod binary;
mod callees;
mod definitions;
mod list;
mod main_symbols;
mod map;
mod passage;
mod resolve;

use protocol::methods::mcp::{Content, ToolReply};
use serde::Deserialize;

use self::callees::Callees;
use self::definitions::Definitions;
pub(crate) use self::list::List;
pub(crate) use self::list::split_glob;
use self::map::Map;
use self::passage::Passage;
use crate::text::LineRange;
use crate::{Call, Error, Kind, Result, budget};

const DEFAULT_TOKENS: usize = 8000;
/// A map or a list is seldom read to its end, so it gets less unless `max` says otherwise.
const DEFAULT_LIST_TOKENS: usize = 2000;
/// Room for a header, a notice and a line or two, besides the target's name in both.
const MIN_SECTION_BYTES: usize = 240;

#[derive(Default, Deserialize)]
pub(crate) struct Arguments {
    targets: Vec<String>,
    #[serde(default)]
    fold: bool,
    #[serde(default)]
    numbers: bool,
    #[serde(default)]
    strip_noise: bool,
    #[serde(default)]
    callees: bool,
    max: Option<usize>,
    /// Entries of a list, or bytes of a line that is too long to show.
    #[serde(default)]
    skip: usize,
    offset: Option<usize>,
    end_line: Option<usize>,
    limit: Option<usize>,
}

impl Arguments {
    /// The lines that `offset`, `end_line` and `limit` ask for, as other tools take them.
    fn habitual_lines(&self) -> Result<Option<LineRange>> {
        let first = self.offset.unwrap_or(1).max(1);
        let last = self.end_line.or(self
            .limit
            .filter(|&limit| limit > 0)
            .map(|limit| first.saturating_add(limit - 1)));
        (first > 1 || last.is_some())
            .then(|| LineRange::new(first, last))
            .transpose()
    }
}

/// What one target gives, before it is cut to its share of the budget.
enum Section {
    Passage(Passage),
    Definitions(Definitions),
    Callees(Callees),
    List(List),
    Map(Map),
    /// A line that is always shown whole, and perhaps a picture.
    Note(String, Option<Content>),
    Failure(String, Error),
}

impl Section {
    /// The code that it shows.
    fn passages(&self, arguments: &Arguments) -> &[Passage] {
        match self {
            Self::Passage(passage) => std::slice::from_ref(passage),
            Self::Definitions(definitions) => definitions.in_full(arguments),
            _ => &[],
        }
    }

    /// The bytes that it would like.
    fn want(&self, call: &Call, arguments: &Arguments) -> usize {
        let list_room = budget::bytes(arguments.max, DEFAULT_LIST_TOKENS);
        match self {
            Self::Passage(passage) => passage.want(call, arguments),
            Self::Definitions(definitions) => definitions.want(call, arguments),
            Self::Callees(callees) => callees.want(call, arguments),
            Self::List(list) => list.want().min(list_room),
            Self::Map(_) => list_room,
            Self::Note(text, _) => text.len() + 1,
            Self::Failure(target, error) => failure(target, error).len() + 1,
        }
    }

    fn render(&self, call: &Call, arguments: &Arguments, room: usize) -> String {
        match self {
            Self::Passage(passage) => passage.render(call, arguments, room),
            Self::Definitions(definitions) => definitions.render(call, arguments, room),
            Self::Callees(callees) => callees.render(call, arguments, room),
            Self::List(list) => list.render(call, arguments, room),
            Self::Map(map) => map.render(call, arguments, room),
            Self::Note(text, _) => text.clone(),
            Self::Failure(target, error) => failure(target, error),
        }
    }
}

fn failure(target: &str, error: &Error) -> String {
    format!("==> {}\nerror: {error}", abridged(target))
}

fn abridged(target: &str) -> &str {
    &target[..target.floor_char_boundary(200)]
}

struct Planned {
    section: Section,
    /// Less than this is of no use.
    least: usize,
    want: usize,
}

pub(crate) fn tool(call: &Call, arguments: Arguments) -> Result<ToolReply> {
    let room = budget::bytes(arguments.max, DEFAULT_TOKENS);
    let (mut plan, taken) = plan(call, &arguments, room)?;
    check_some_succeeded(&plan, arguments.targets.len() - taken)?;
    if arguments.callees {
        plan.push(plan_callees(call, &arguments, &plan)?);
    }

    let spare = room.saturating_sub(plan.iter().map(|it| it.least).sum());
    let extra = budget::share(
        spare,
        &Vec::from_iter(plan.iter().map(|it| it.want - it.least)),
    );
    let (mut text, mut pictures) = (String::new(), Vec::new());
    for (planned, extra) in plan.into_iter().zip(extra) {
        end_line(&mut text);
        text += &planned
            .section
            .render(call, &arguments, planned.least + extra);
        if let Section::Note(_, picture) = planned.section {
            pictures.extend(picture);
        }
    }
    if let Some(next) = arguments.targets.get(taken) {
        end_line(&mut text);
        text += &format!(
            "[{taken} of {} targets fit; read the rest again, from {}]",
            arguments.targets.len(),
            abridged(next)
        );
    }
    let mut reply = ToolReply::text(text);
    reply.content.extend(pictures);
    Ok(reply)
}

/// The sections of as many targets as can each get something, and how many targets those are.
fn plan(call: &Call, arguments: &Arguments, room: usize) -> Result<(Vec<Planned>, usize)> {
    let mut plan: Vec<Planned> = Vec::new();
    let (mut spent, mut picture_room) = (0, binary::MAX_PICTURE_BYTES);
    for (taken, target) in arguments.targets.iter().enumerate() {
        call.check_cancelled()?;
        let section = resolve::section(call, arguments, target, &mut picture_room)
            .unwrap_or_else(|error| Section::Failure(target.clone(), error));
        if let Section::Passage(passage) = &section
            && let Some(earlier) = plan
                .iter_mut()
                .find_map(|it| it.absorb(passage).then_some(it))
        {
            earlier.want = earlier.section.want(call, arguments).max(earlier.least);
            continue;
        }
        let want = section.want(call, arguments);
        let is_fixed = matches!(section, Section::Note(..) | Section::Failure(..));
        let least = if is_fixed {
            want
        } else {
            want.min(MIN_SECTION_BYTES + 2 * call.show(&target.as_str().into()).len())
        };
        spent += least;
        if spent > room && taken > 0 {
            return Ok((plan, taken));
        }
        plan.push(Planned {
            section,
            least,
            want,
        });
    }
    Ok((plan, arguments.targets.len()))
}

fn plan_callees(call: &Call, arguments: &Arguments, plan: &[Planned]) -> Result<Planned> {
    let passages = plan.iter().flat_map(|it| it.section.passages(arguments));
    let section = Section::Callees(Callees::of(call, &Vec::from_iter(passages))?);
    let want = section.want(call, arguments);
    Ok(Planned {
        section,
        least: want.min(MIN_SECTION_BYTES),
        want,
    })
}

/// The text of `targets`, for another tool's reply.
pub(crate) fn text(call: &Call, targets: Vec<String>, tokens: usize) -> Result<String> {
    let arguments = Arguments {
        targets,
        max: Some(tokens),
        ..Arguments::default()
    };
    let texts = tool(call, arguments)?
        .content
        .into_iter()
        .filter_map(|content| match content {
            Content::Text { text } => Some(text),
            _ => None,
        });
    Ok(texts.collect())
}

impl Planned {
    fn absorb(&mut self, other: &Passage) -> bool {
        match &mut self.section {
            Section::Passage(own) => own.absorb(other),
            _ => false,
        }
    }
}

/// One bad target does not fail the others; a call with nothing else does fail.
fn check_some_succeeded(plan: &[Planned], left_over: usize) -> Result<()> {
    let failure = |planned: &Planned| match &planned.section {
        Section::Failure(_, error) => Some(error.clone()),
        _ => None,
    };
    let Some(errors) = plan
        .iter()
        .map(failure)
        .collect::<Option<Vec<_>>>()
        .filter(|_| left_over == 0)
    else {
        return Ok(());
    };
    let Some(first) = errors.first() else {
        return Err(Error::new(
            Kind::BadParams,
            "`targets` is empty. Name a file, or . for a map of the project",
        ));
    };
    let messages: Vec<_> = errors.iter().map(|error| error.message.as_str()).collect();
    Err(Error::new(first.kind, messages.join("\nerror: ")))
}

fn end_line(text: &mut String) {
    if !text.is_empty() && !text.ends_with('\n') {
        text.push('\n');
    }
}
