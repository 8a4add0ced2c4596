//! `deps` and `rdeps`.

use syntax::{Dependencies, Direction, Edge};
use vfs::RelPath;

use super::{Page, unparsed_notice};
use crate::target::{self, Target};
use crate::text::count;
use crate::{Call, Error, Kind, Result, budget};

const EXTERNAL_PER_LINE: usize = 20;

/// The file or folder that `target` names, and the graph round it.
pub fn dependencies(
    call: &Call,
    target: &str,
    direction: Direction,
    depth: Option<usize>,
) -> Result<(RelPath, Dependencies)> {
    if depth == Some(0) {
        return Err(Error::new(
            Kind::BadParams,
            "depth counts from 1, which gives the direct imports",
        ));
    }
    let Target::Path {
        location,
        rev: None,
        ..
    } = target::parse(&call.vfs, target)?
    else {
        return Err(Error::new(
            Kind::BadParams,
            format!("{target} is not a file or a folder, which is what imports lead to"),
        ));
    };
    call.locate(&location.path.to_string())?;
    let start = RelPath::within(call.root(), &location.real);
    let project = super::project(call)?;
    let found = project.dependencies(&start, direction, depth.unwrap_or(1))?;
    Ok((start, found))
}

pub(super) fn text(
    call: &Call,
    target: &str,
    direction: Direction,
    depth: Option<usize>,
    page: Page,
) -> Result<String> {
    let (start, found) = dependencies(call, target, direction, depth)?;
    let ends = |edge: &'_ Edge| match direction {
        Direction::Forward => (edge.from.clone(), edge.to.clone()),
        Direction::Reverse => (edge.to.clone(), edge.from.clone()),
    };
    let (verb, nothing) = match direction {
        Direction::Forward => ("imports", "imports no file of this project"),
        Direction::Reverse => ("is imported by", "is imported by no file of this project"),
    };
    // With each line, the heading that it stands under.
    let mut lines: Vec<(Option<String>, String)> = Vec::new();
    for (subject, other) in found.edges.iter().map(ends) {
        lines.push((
            Some(format!("{} {verb}", call.show(&subject))),
            format!(" {}", call.show(&other)),
        ));
    }
    if lines.is_empty() {
        lines.push((None, format!("{} {nothing}", call.show(&start))));
    }
    lines.extend(notes(call, &found).into_iter().map(|note| (None, note)));

    let mut heading = None;
    let wanted = lines
        .iter()
        .skip(page.skip)
        .take(page.limit)
        .map(
            |(own, line)| match std::mem::replace(&mut heading, own.as_ref()) {
                previous if previous != heading => own
                    .iter()
                    .chain([line])
                    .cloned()
                    .collect::<Vec<_>>()
                    .join("\n"),
                _ => line.clone(),
            },
        );
    let mut text = String::new();
    let shown = budget::push_lines(&mut text, page.bytes, wanted);
    let next = page.skip.saturating_add(shown);
    if shown < lines.len() {
        let rest = if next < lines.len() {
            format!("; skip={next} gets the next")
        } else {
            String::new()
        };
        let totals = format!(
            "{}, {} unresolved",
            count(found.edges.len(), "import"),
            found.unresolved.len()
        );
        text.push_str(&format!(
            "{shown} of {} ({totals}){rest}",
            count(lines.len(), "line")
        ));
    }
    Ok(text)
}

fn notes(call: &Call, found: &Dependencies) -> Vec<String> {
    let cycles = found.cycles.iter().map(|cycle| {
        let files: Vec<_> = cycle
            .iter()
            .chain(cycle.first())
            .map(|file| call.show(file))
            .collect();
        format!("cycle: {}", files.join(" > "))
    });
    let external: Vec<_> = found.external.iter().map(String::as_str).collect();
    let external = external
        .chunks(EXTERNAL_PER_LINE)
        .map(|names| format!("external: {}", names.join(", ")));
    let unresolved = found.unresolved.iter().map(|it| {
        format!(
            "unresolved: {} at {}:{}",
            it.import,
            call.show(&it.path),
            it.line
        )
    });
    cycles
        .chain(external)
        .chain(unresolved)
        .chain(unparsed_notice(call, found.unparsed.iter()))
        .collect()
}
