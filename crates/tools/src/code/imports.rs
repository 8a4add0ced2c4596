//! Words `deps` and `rdeps`.

use syntax::{Dependencies, Direction};
use workspace::text::count;
use workspace::{Request, Result};

use crate::budget::{self, Page};

const EXTERNAL_PER_LINE: usize = 20;

pub(super) fn text(
    request: &Request,
    target: &str,
    direction: Direction,
    depth: Option<usize>,
    page: Page,
) -> Result<String> {
    let (start, found) = request.dependencies(target, direction, depth)?;
    let (verb, nothing) = match direction {
        Direction::Forward => ("imports", "imports no file of this project"),
        Direction::Reverse => ("is imported by", "is imported by no file of this project"),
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
    let none = lines
        .is_empty()
        .then(|| format!("{} {nothing}", request.show(&start)));
    lines.extend(
        none.into_iter()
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
    cycles
        .chain(external)
        .chain(unresolved)
        .chain(request.unparsed_notice(&found.unparsed))
        .collect()
}
