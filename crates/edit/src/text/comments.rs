//! Recognises comments by the marks that most languages share.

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

/// Returns a line without its trailing comment and space.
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
