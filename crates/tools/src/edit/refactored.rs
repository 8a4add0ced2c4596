//! Words what a rename or a move reached, and what it left.

use workspace::text::{abridged_list, count};
use workspace::{Leftover, LeftoverKind, Moved, Refactored, Renamed, Request};

use crate::listing::window;
use crate::omissions;

/// This many leftovers of each kind are listed.
const MAX_IN_CODE: usize = 20;
const MAX_ELSEWHERE: usize = 8;
const MAX_IMPORTERS: usize = 30;

/// Returns lines for the reply. There are none for an edit that renamed and broke nothing.
pub fn lines(request: &Request, refactored: &Refactored) -> Vec<String> {
    let renames = refactored
        .renames
        .iter()
        .flat_map(|it| renamed(request, it));
    renames.chain(moved(request, &refactored.moved)).collect()
}

fn renamed(request: &Request, rename: &Renamed) -> Vec<String> {
    let Renamed {
        old,
        new,
        leftovers,
        ..
    } = rename;
    let mut means = match &rename.server {
        Ok(server) => format!("by {server}"),
        Err(why) => format!("matched by name, not by type; {why}"),
    };
    means.extend(rename.caveat.iter().map(|it| format!("; {it}")));
    let mut summary = format!(
        "renamed {old} to {new} in {} ({means})",
        count(rename.places, "place")
    );
    summary += &match leftovers.is_empty() {
        true => format!(
            "; {}",
            omissions::claim("no mention is left", &rename.omitted)
        ),
        false => omissions::suffix(&rename.omitted),
    };
    let mut lines = vec![summary];
    for (places, what) in [
        (&rename.followed, "also renamed, for the types to match"),
        (
            &rename.guesses,
            "changed after a receiver of unknown type, which may be a library's",
        ),
    ] {
        let shown = (places.iter()).map(|(path, line)| format!("{}:{line}", request.show(path)));
        let shown = abridged_list(shown, MAX_ELSEWHERE);
        lines.extend((!places.is_empty()).then(|| format!("{what}: {shown}")));
    }
    for group in leftovers.chunk_by(|a, b| a.kind == b.kind) {
        let (place, limit) = match group[0].kind {
            LeftoverKind::Code => ("code that may mean it", MAX_IN_CODE),
            LeftoverKind::Text => ("strings and comments", MAX_ELSEWHERE),
            LeftoverKind::OtherFile => ("other files", MAX_ELSEWHERE),
        };
        lines.push(match group.len() {
            total if total > limit => {
                format!("not changed in {place} ({limit} of {total} lines; grep {old} gives all):")
            }
            _ => format!("not changed in {place}:"),
        });
        lines.extend(
            group
                .iter()
                .take(limit)
                .map(|it| leftover(request, it, old)),
        );
    }
    lines
}

fn moved(request: &Request, moved: &Moved) -> Vec<String> {
    let mut lines = Vec::from_iter(
        moved
            .servers
            .iter()
            .map(|it| format!("imports updated by {it}")),
    );
    let total = moved.broken.len();
    if total > 0 {
        let reasons = String::from_iter(moved.reasons.iter().map(|it| format!(" ({it})")));
        let cut = match total > MAX_IMPORTERS {
            true => format!("; the first {MAX_IMPORTERS}"),
            false => String::new(),
        };
        lines.push(format!(
            "{} not updated{reasons}{cut}:",
            count(total, "import")
        ));
        let listed = moved.broken.iter().take(MAX_IMPORTERS);
        lines.extend(listed.map(|it| leftover(request, it, "")));
    }
    lines.extend(
        omissions::list(&moved.omitted).map(|it| format!("not searched for imports: {it}")),
    );
    lines
}

fn leftover(request: &Request, it: &Leftover, name: &str) -> String {
    let text = it.text.trim();
    let text = window(text, text.find(name).unwrap_or(0));
    let cell = String::from_iter(it.cell.iter().map(|it| format!("#{it}")));
    format!("{}{cell}:{} {text}", request.show(&it.path), it.line)
}
