//! Finds where the lines begin that lead up to a symbol without being part of it.

use crate::language::Language;
use crate::lines::Lines;
use crate::noise::comment_above;

/// In each language, a statement that starts with one of these describes the next definition.
const ANNOTATIONS: &[(&str, &[&str])] = &[
    ("Ruby", &["sig {", "sig do", "sig(", "desc "]),
    ("Elixir", &["attr ", "attr(", "slot ", "slot(", "@doc "]),
];

/// Returns the first line of the comments and annotations above `line`.
pub fn preamble_above(language: &Language, lines: &Lines, line: usize) -> Option<usize> {
    let Some((_, starts)) = ANNOTATIONS.iter().find(|it| it.0 == language.name) else {
        return comment_above(lines, line);
    };
    let above = |&line: &usize| {
        annotation_above(starts, lines, line).or_else(|| comment_above(lines, line))
    };
    std::iter::successors(above(&line), above).last()
}

/// Returns the first line of the annotations directly above `line`, which would pass to the next
/// definition if that line's were deleted.
pub fn annotations_above(language: &Language, text: &str, line: usize) -> Option<usize> {
    let (_, starts) = ANNOTATIONS.iter().find(|it| it.0 == language.name)?;
    let lines = Lines::new(text);
    let above = |&line: &usize| annotation_above(starts, &lines, line);
    std::iter::successors(above(&line), above).last()
}

/// An annotation's later lines are indented further than it, close it, or lie in a heredoc.
fn annotation_above(starts: &[&str], lines: &Lines, line: usize) -> Option<usize> {
    let depth = |text: &str| text.len() - text.trim_start().len();
    let (margin, mut is_in_heredoc) = (depth(lines.get(line)), false);
    for number in (1..line).rev() {
        let text = lines.get(number);
        let statement = text.trim();
        is_in_heredoc ^= statement.ends_with(r#"""""#);
        let is_closer = matches!(statement, "" | "end" | "}" | ")" | "]");
        if !is_in_heredoc && depth(text) <= margin && !is_closer {
            let is_annotation = starts.iter().any(|it| statement.starts_with(it));
            return (is_annotation && depth(text) == margin).then_some(number);
        }
    }
    None
}
