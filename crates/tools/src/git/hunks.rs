//! Hunk headers: the lines that they cover, and the symbols that they change.

use std::ops::Range;

use git::Lines;
use syntax::Outline;

const NAMES_PER_HUNK: usize = 3;

/// One of the two versions that a diff compares.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Side {
    Old,
    New,
}

/// Whether the hunk with this `@@` line overlaps `lines` of that version.
pub(super) fn touches(header: &str, side: Side, lines: &Lines) -> bool {
    let covered = lines_under(header, side);
    covered.start <= *lines.end() as usize && covered.end > *lines.start() as usize
}

/// Cuts the one hunk of a deleted file down to some of its lines.
pub(super) fn part_of_deletion(hunk: &str, lines: &Lines) -> String {
    let (first, count) = (*lines.start() as usize, lines.clone().count());
    let rows: Vec<_> = hunk.split_inclusive('\n').skip(first).take(count).collect();
    format!("@@ -{first},{} +0,0 @@\n{}", rows.len(), rows.concat())
}

/// The lines of one version under this `@@` line.
fn lines_under(header: &str, side: Side) -> Range<usize> {
    let field = header.split(' ').nth(if side == Side::Old { 1 } else { 2 });
    let side = field.unwrap_or_default().trim_start_matches('-');
    let (start, count) = side.split_once(',').unwrap_or((side, "1"));
    let start: usize = start.parse().unwrap_or(0);
    start..start.saturating_add(count.parse().unwrap_or(1))
}

/// Ends each header with the symbols that its hunk changes, in place of git's guess at a function.
///
/// `outline` is that of `text`. `None` if the hunks do not lead to that text.
pub(super) fn label(hunks: &str, text: &str, outline: &Outline) -> Option<String> {
    let source: Vec<_> = text.lines().collect();
    let rows: Vec<_> = hunks.split_inclusive('\n').collect();
    let mut labelled = String::new();
    for hunk in rows.chunk_by(|_, next| !next.starts_with("@@ ")) {
        let (header, body) = hunk.split_first()?;
        let mut line = lines_under(header, Side::New).start;
        let mut names = Vec::new();
        for row in body {
            let (sign, content) = row.split_at_checked(1)?;
            let symbol = match sign {
                "+" => outline.enclosing(line),
                // What was removed just above a symbol was not part of it.
                "-" => outline
                    .enclosing(line)
                    .filter(|symbol| symbol.start_line < line),
                _ => None,
            };
            let name = symbol
                .filter(|_| !content.trim().is_empty())
                .map(|symbol| format!("#{}", outline.qualified_name(symbol)));
            names.extend(name.filter(|name| !names.contains(name)));
            if matches!(sign, "+" | " ") {
                if source.get(line.checked_sub(1)?)?.trim_end()
                    != content.trim_start_matches('\u{feff}').trim_end()
                {
                    return None;
                }
                line += 1;
            }
        }
        if names.len() > NAMES_PER_HUNK {
            names.splice(NAMES_PER_HUNK.., ["…".to_owned()]);
        }
        match header.split_once(" @@") {
            Some((ranges, _)) if !names.is_empty() => {
                labelled += &format!("{ranges} @@ {}\n", names.join(" "))
            }
            _ => labelled += header,
        }
        labelled.extend(body.iter().copied());
    }
    Some(labelled)
}
