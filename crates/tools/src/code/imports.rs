//! Words `deps` and `rdeps`.

use protocol::{OmissionReason, Omissions};
use syntax::{Direction, Reference, Unresolved};
use vfs::RelPath;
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
    // Unresolved imports have lines of their own.
    let is_listed = (omitted.iter()).all(|it| it.reason == OmissionReason::UnresolvedImport);
    let verdict = match found.edges.is_empty() {
        true => Some(no_edges(&request.show(&start), direction, &omitted)),
        false => (!is_listed).then(|| format!("there may be more{}", omissions::suffix(&omitted))),
    };
    // A large graph has far more lines than a page, so each is worded only when it is shown.
    let edges = found.edges.iter().map(|edge| match direction {
        Direction::Forward => Line::Edge(&edge.from, &edge.to),
        Direction::Reverse => Line::Edge(&edge.to, &edge.from),
    });
    let lines = edges
        .chain(verdict.as_deref().map(Line::Verdict))
        .chain(found.cycles.iter().map(|it| Line::Cycle(it)));
    let external = Vec::from_iter(found.external.iter().map(String::as_str));
    let lines = lines
        .chain(external.chunks(EXTERNAL_PER_LINE).map(Line::External))
        .chain(found.unresolved.iter().map(Line::Unresolved))
        .chain(found.possible.iter().map(Line::Unconfirmed));
    let total = lines.clone().count();

    let mut last_subject = None;
    let wanted = page.select(lines).map(|line| match line {
        Line::Edge(subject, _) if last_subject.replace(subject) != Some(subject) => {
            format!("{} {verb}\n{}", request.show(subject), line.text(request))
        }
        _ => line.text(request),
    });
    let mut text = String::new();
    let shown = budget::push_lines(&mut text, page.budget, wanted);
    if shown < total {
        let totals = format!(
            "{}, {} unresolved",
            count(found.edges.len(), "import"),
            found.unresolved.len()
        );
        let rest = page.next_call(shown, total);
        text += &format!("{shown} of {} ({totals}){rest}", count(total, "line"));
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

#[derive(Clone, Copy)]
enum Line<'a> {
    /// Holds the file that heads the line, and the file on it.
    Edge(&'a RelPath, &'a RelPath),
    Verdict(&'a str),
    Cycle(&'a [RelPath]),
    External(&'a [&'a str]),
    Unresolved(&'a Unresolved),
    Unconfirmed(&'a Reference),
}

impl Line<'_> {
    fn text(self, request: &Request) -> String {
        match self {
            Self::Edge(_, other) => format!(" {}", request.show(other)),
            Self::Verdict(text) => text.to_owned(),
            Self::Cycle(files) => {
                let files = files.iter().chain(files.first());
                let files = Vec::from_iter(files.map(|file| request.show(file)));
                format!("cycle: {}", files.join(" > "))
            }
            Self::External(names) => format!("external: {}", names.join(", ")),
            Self::Unresolved(it) => {
                let path = request.show(&it.path);
                format!("unresolved: {} at {path}:{}", it.import, it.line)
            }
            Self::Unconfirmed(it) => {
                let (path, text) = (request.show(&it.path), window(it.text.trim(), 0));
                format!("unconfirmed: {path}:{}: {text}", it.line)
            }
        }
    }
}
