//! Recognises comments by the marks that most languages share.

use std::ops::Range;

/// Returns the bytes of the strings and comments in a new text, in order.
pub(super) type Literals<'a> = &'a dyn Fn(&str) -> Vec<Range<usize>>;

/// Splits a new text before the comment that ends it, and the space before that.
pub(super) fn split_comment<'a>(text: &'a str, literals: Literals) -> (&'a str, &'a str) {
    let last_line = text.rfind('\n').map_or(0, |it| it + 1);
    let may_have_one = text[last_line..].contains(['/', '#', '-']);
    let comment = may_have_one.then(|| literals(text).pop()).flatten();
    let comment = comment.filter(|it| {
        it.start > last_line && it.end >= text.len() && is_trailing_comment(&text[it.start..])
    });
    text.split_at(comment.map_or(text.len(), |it| text[..it.start].trim_end().len()))
}

/// Returns whether a line starts or continues a comment.
pub(super) fn is_comment(line: &str) -> bool {
    let marks = ["//", "/*", "* ", "*/", "**", "# ", "##", "-- ", "---"];
    let line = line.trim();
    matches!(line, "*" | "#" | "--") || marks.iter().any(|mark| line.starts_with(mark))
}

/// Returns whether the rest of a line is one comment, with no code after it.
pub(super) fn is_trailing_comment(rest: &str) -> bool {
    let rest = rest.trim();
    ["//", "# ", "-- "].iter().any(|it| rest.starts_with(it))
        || rest.starts_with("/*") && rest.find("*/") == Some(rest.len() - 2)
}

/// Returns a line without what looks like its trailing comment, and the space before that.
pub(super) fn code_of(line: &str) -> &str {
    let is_outside_quotes = |at: usize| {
        let count = |mark: &str| line[..at].matches(mark).count();
        // Rust's lifetimes start with an apostrophe too.
        let apostrophes = count("'") - count("&'") - count("<'");
        count("\"").is_multiple_of(2) && apostrophes.is_multiple_of(2)
    };
    let mut spaces = line.match_indices([' ', '\t']).map(|it| it.0);
    let comment = spaces.find(|&at| is_trailing_comment(&line[at + 1..]) && is_outside_quotes(at));
    line[..comment.unwrap_or(line.len())].trim_end()
}
