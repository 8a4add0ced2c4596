//! The pieces of text that git's operations share.

use protocol::Omissions;
use workspace::text::count;

use crate::budget::{self, Page};
use crate::omissions;

/// This many digits keep an id unique in the largest repositories.
const SHORT_ID: usize = 10;

pub(super) fn short(id: &str) -> &str {
    id.get(..SHORT_ID).unwrap_or(id)
}

/// Prints `id day author: subject`.
pub(super) fn headline(commit: &git::Commit) -> String {
    format!(
        "{} {} {}: {}",
        short(&commit.id),
        commit.date.day(),
        commit.author,
        commit.subject
    )
}

/// Appends the rows after `page.skip` that fit, and a notice if that is not all of them.
pub(super) fn push_page(text: &mut String, page: Page, rows: &[impl AsRef<str>], noun: &str) {
    let wanted = rows
        .iter()
        .skip(page.skip)
        .map(|row| clip(row.as_ref(), page.budget / 2));
    let shown = budget::push_lines(text, page.budget, wanted);
    if shown < rows.len() {
        *text += &format!("{shown} of {} shown", count(rows.len(), noun));
        let next = page.skip + shown;
        text.extend((next < rows.len()).then(|| format!("; skip={next} gives more")));
        text.push('\n');
    }
}

/// Cuts a line that would crowd out all others.
pub(super) fn clip(line: &str, budget: usize) -> String {
    match line.split_at(line.floor_char_boundary(budget.max(200))) {
        (_, "") => line.to_owned(),
        (kept, rest) => format!("{kept}… [{} more bytes]", rest.len()),
    }
}

/// Returns the line that ends a partial answer, or nothing after a complete one.
pub(super) fn skipped_line(omitted: &Omissions) -> String {
    omissions::list(omitted).map_or_else(String::new, |list| format!("skipped {list}\n"))
}

/// Prints `+3 -1`, with a space before each number that is not zero.
pub(super) fn counts(added: usize, removed: usize) -> String {
    [('+', added), ('-', removed)]
        .iter()
        .filter(|(_, count)| *count > 0)
        .map(|(sign, count)| format!(" {sign}{count}"))
        .collect()
}

pub(super) fn filter_notice(skipped: &[String]) -> String {
    if skipped.is_empty() {
        return String::new();
    }
    let names = skipped.join(", ");
    format!(
        "This repository's own filters ({names}) did not run, so their files may look changed. The user can allow them with `mcp-cli trust`\n"
    )
}
