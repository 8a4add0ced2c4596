//! Questions about the lines around an entry.

use std::ops::Range;

pub(crate) fn line_start(text: &str, at: usize) -> usize {
    memchr::memrchr(b'\n', &text.as_bytes()[..at]).map_or(0, |end| end + 1)
}

/// Returns the offset after the line end that follows `at`, or the end of the text.
pub(crate) fn next_line(text: &str, at: usize) -> usize {
    memchr::memchr(b'\n', &text.as_bytes()[at..]).map_or(text.len(), |end| at + end + 1)
}

/// Returns the indentation before `at`, if nothing else precedes it on its line.
pub(crate) fn indentation(text: &str, at: usize) -> Option<&str> {
    let before = text[..at].trim_end_matches([' ', '\t']);
    (before.is_empty() || before.ends_with('\n')).then(|| &text[before.len()..at])
}

/// Returns the comment after `at`, with the space before it, if only that and a comma are left on
/// the line. Without a comment, the range holds at most white space.
pub(crate) fn trailing_comment(text: &str, at: usize) -> Option<Range<usize>> {
    let rest = text[at..].trim_start_matches([' ', '\t']);
    let tail = rest.strip_prefix(',').unwrap_or(&text[at..]);
    let (start, rest) = (
        text.len() - tail.len(),
        tail.trim_start_matches([' ', '\t']),
    );
    if !rest.is_empty()
        && !["\r", "\n", "#", "//", "/*"]
            .iter()
            .any(|it| rest.starts_with(it))
    {
        return None;
    }
    let line = text[start..next_line(text, start)].trim_end_matches(['\r', '\n']);
    let ends_line = |close: usize| line[close + 2..].trim().is_empty();
    (!rest.starts_with("/*") || line.find("*/").is_some_and(ends_line))
        .then(|| start..start + line.len())
}

/// Returns whether the entry at `bytes` shares its lines with no other.
pub fn fills_its_lines(text: &str, bytes: &Range<usize>) -> bool {
    indentation(text, bytes.start).is_some() && trailing_comment(text, bytes.end).is_some()
}

/// Returns the start of the comment lines directly above the line at `start`, none before `floor`.
/// A comment that opens the file is about all of it, and does not count.
pub(crate) fn comments_above(text: &str, start: usize, floor: usize) -> usize {
    let mut first = start;
    while first > floor {
        let above = line_start(text, first - 1);
        let line = text[above..first].trim();
        let opening = match line.ends_with("*/") && !line.starts_with(['#', '/']) {
            true => text[floor..first].rfind("/*").map(|it| floor + it),
            false => (line.starts_with('#') || line.starts_with("//") || line.starts_with("/*"))
                .then_some(above),
        };
        match opening.and_then(|at| Some(at - indentation(text, at)?.len())) {
            Some(at) if at >= floor => first = at,
            _ => break,
        }
    }
    if first == 0 { start } else { first }
}

/// Returns the line before the one at `start`, if it is blank.
pub(crate) fn blank_line_before(text: &str, start: usize) -> Option<Range<usize>> {
    let line = line_start(text, start.checked_sub(1)?)..start;
    text[line.clone()].trim().is_empty().then_some(line)
}

/// Returns the line at `start`, if it is blank.
pub(crate) fn blank_line_at(text: &str, start: usize) -> Option<Range<usize>> {
    let line = start..next_line(text, start);
    (!line.is_empty() && text[line.clone()].trim().is_empty()).then_some(line)
}
