//! Words `deps` and `rdeps`.

use protocol::{OmissionReason, Omissions};
use syntax::{Dependencies, Direction};
use workspace::text::count;
use workspace::{ImportGraph, Request, Result};

use crate::budget::{self, Page};
use crate::listing::window;
use crate::omissions;

const EXTERNAL_PER_LINE: usize = 20;

pub(super) fn text(
    request: &Request,
    target: &str,
    direction: Direction,
    depth: Option<usize>,
    page: Page,
) -> Result<String> {
    let ImportGraph {
        start,
        found,
        omitted,
    } = request.dependencies(target, direction, depth)?;
    let verb = match direction {
        Direction::Forward => "imports",
        Direction::Reverse => "is imported by",
    };
    // Each line comes with the heading that it belongs under, which is empty for a note.
    let mut lines: Vec<(String, String)> = Vec::new();
    for edge in &found.edges {
        let (subject, other) = match direction {
            Direction::Forward => (&edge.from, &edge.to),
            Direction::Reverse => (&edge.to, &edge.from),
        };
        lines.push((
            format!("{} {verb}\n", request.show(subject)),
            format!(" {}", request.show(other)),
        ));
    }
    // Unresolved imports have lines of their own.
    let is_listed = (omitted.iter()).all(|it| it.reason == OmissionReason::UnresolvedImport);
    let verdict = match lines.is_empty() {
        true => Some(no_edges(&request.show(&start), direction, &omitted)),
        false => (!is_listed).then(|| format!("there may be more{}", omissions::suffix(&omitted))),
    };
    lines.extend(
        verdict
            .into_iter()
            .chain(notes(request, &found))
            .map(|note| (String::new(), note)),
    );

    let mut last_heading = "";
    let wanted = page.select(&lines).map(|(heading, line)| {
        match std::mem::replace(&mut last_heading, heading) == heading {
            true => line.clone(),
            false => format!("{heading}{line}"),
        }
    });
    let mut text = String::new();
    let shown = budget::push_lines(&mut text, page.budget, wanted);
    if shown < lines.len() {
        let totals = format!(
            "{}, {} unresolved",
            count(found.edges.len(), "import"),
            found.unresolved.len()
        );
        let rest = page.next_call(shown, lines.len());
        text += &format!("{shown} of {} ({totals}){rest}", count(lines.len(), "line"));
    }
    Ok(text)
}

fn no_edges(start: &str, direction: Direction, omitted: &Omissions) -> String {
    let statement = match (direction, omitted.is_empty()) {
        (Direction::Forward, true) => format!("{start} imports no file of this project"),
        (Direction::Reverse, true) => format!("{start} is imported by no file of this project"),
        (Direction::Forward, false) => format!("{start} has no confirmed import of a project file"),
        (Direction::Reverse, false) => format!("{start} has no confirmed importer"),
    };
    omissions::claim(&statement, omitted)
}

fn notes(request: &Request, found: &Dependencies) -> Vec<String> {
    let cycles = found.cycles.iter().map(|cycle| {
        let files: Vec<_> = cycle
            .iter()
            .chain(cycle.first())
            .map(|file| request.show(file))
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
            request.show(&it.path),
            it.line
        )
    });
    let possible = found.possible.iter().map(|it| {
        let text = window(it.text.trim(), 0);
        format!(
            "unconfirmed: {}:{}: {text}",
            request.show(&it.path),
            it.line
        )
    });
    cycles
        .chain(external)
        .chain(unresolved)
        .chain(possible)
        .collect()
}
