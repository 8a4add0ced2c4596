//! Divides a file into the runs of lines that are ranked.
//!
//! Invariant: chunks are in order and never overlap, and each line that is not blank is in one.

use syntax::{Kind, Lines, Outline, Symbol};

/// A longer symbol is ranked in parts.
const MAX_SYMBOL_LINES: usize = 80;
/// Those parts, and the windows of text outside symbols, have between these many lines.
const MIN_WINDOW_LINES: usize = 12;
const MAX_WINDOW_LINES: usize = 40;
/// A shorter constant or declaration is ranked together with its neighbours.
const MIN_DATA_LINES: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Chunk {
    pub first: usize,
    pub last: usize,
    /// The position in the outline of the symbol that these lines are, or are part of.
    pub symbol: Option<usize>,
}

/// `lines` holds the text's lines. Without an outline, all chunks are windows.
pub(crate) fn chunks(text: &str, lines: &[&str], outline: Option<&Outline>) -> Vec<Chunk> {
    let symbols = outline.map_or(&[][..], Outline::symbols);
    let mut has_members = vec![false; symbols.len()];
    let mut is_ranked = vec![false; symbols.len()];
    for (position, symbol) in symbols.iter().enumerate() {
        let is_open = |parent: usize| is_ranked[parent] && is_divisible(&symbols[parent]);
        is_ranked[position] = stands_alone(symbol) && symbol.parent.is_none_or(is_open);
        if let Some(parent) = symbol.parent {
            has_members[parent] |= is_ranked[position];
        }
    }
    // Symbols come before their members, so each line ends up with the innermost.
    let mut owners = vec![None; lines.len()];
    let table = outline.map(|_| Lines::new(text));
    for (position, symbol) in symbols.iter().enumerate().filter(|it| is_ranked[it.0]) {
        let table = table.as_ref().filter(|_| symbol.kind != Kind::Heading);
        let comment = table.and_then(|it| syntax::comment_above(it, symbol.start_line));
        let (first, last) = (comment.unwrap_or(symbol.start_line), symbol.end_line);
        if let Some(owners) = owners.get_mut(first - 1..last.min(lines.len())) {
            owners.fill(Some(position));
        }
    }
    let (mut chunks, mut first) = (Vec::new(), 1);
    for run in owners.chunk_by(|a, b| a == b) {
        let (last, symbol) = (first + run.len() - 1, run[0]);
        let is_whole = symbol.is_some_and(|it| !has_members[it]) && run.len() <= MAX_SYMBOL_LINES;
        while first <= last {
            let end = if is_whole {
                last
            } else {
                window_end(lines, first, last)
            };
            let mut filled = (first..=end).filter(|it| !lines[it - 1].trim_ascii().is_empty());
            if let Some(first) = filled.next() {
                let last = filled.next_back().unwrap_or(first);
                chunks.push(Chunk {
                    first,
                    last,
                    symbol,
                });
            }
            first = end + 1;
        }
    }
    chunks
}

fn line_count(symbol: &Symbol) -> usize {
    symbol.end_line + 1 - symbol.start_line
}

fn stands_alone(symbol: &Symbol) -> bool {
    let is_titled = matches!(symbol.kind, Kind::Heading | Kind::Test);
    symbol.kind.is_callable() || is_titled || line_count(symbol) >= MIN_DATA_LINES
}

/// The members of a type are ranked apart, but a function's inner ones only if it is long.
fn is_divisible(symbol: &Symbol) -> bool {
    let is_one_piece = symbol.kind.is_callable()
        || matches!(
            symbol.kind,
            Kind::Enum | Kind::Type | Kind::Constant | Kind::Variable
        );
    !is_one_piece || line_count(symbol) > MAX_SYMBOL_LINES
}

/// Ends a window before the least indented line that follows a blank one, which likely starts a block.
fn window_end(lines: &[&str], first: usize, last: usize) -> usize {
    if last - first < MAX_WINDOW_LINES {
        return last;
    }
    let ends =
        first + MIN_WINDOW_LINES - 1..(first + MAX_WINDOW_LINES).min(last - MIN_WINDOW_LINES / 2);
    let cost = |end: &usize| {
        let (next, code) = (lines[*end], lines[*end].trim_ascii_start());
        let is_closing = code.is_empty() || code.starts_with(['}', ')', ']']) || code == "end";
        let follows_code = !lines[end - 1].trim_ascii().is_empty();
        (is_closing, follows_code, next.len() - code.len())
    };
    ends.rev().min_by_key(cost).unwrap_or(last)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_line_with_text_is_in_one_chunk_of_a_bounded_size() {
        let (mut rng, syntax) = (fastrand::Rng::with_seed(1), syntax::Syntax::new(None));
        let parts = [
            "class A:",
            "def f():",
            "    def g():",
            "        x = 1",
            "",
            "# c",
            "y = [",
        ];
        for _ in 0..60 {
            let mut lines = Vec::new();
            for _ in 0..rng.usize(..12) {
                let longest = if rng.bool() { 2 } else { 100 };
                lines.extend([parts[rng.usize(..parts.len())]].repeat(rng.usize(1..longest)));
            }
            let text = lines.join("\n") + "\n";
            let outline = syntax.outline("a.py".as_ref(), &text).ok();
            let chunks = chunks(&text, &lines, outline.as_deref().filter(|_| rng.bool()));
            assert!(
                chunks
                    .iter()
                    .all(|it| it.last - it.first < MAX_SYMBOL_LINES)
            );
            let has_text = |line: &usize| !lines[line - 1].is_empty();
            let covered = chunks.iter().flat_map(|it| it.first..=it.last);
            assert!(
                covered
                    .filter(has_text)
                    .eq((1..=lines.len()).filter(has_text))
            );
        }
    }
}
