//! Finds `old` as it is written, taking LF and CRLF for the same.

use std::ops::Range;

use memchr::memmem;

/// Where `old`, which is not empty, stands in `text`. With `overlapping`, `aa` stands twice in `aaa`.
pub(crate) fn find(text: &str, old: &str, overlapping: bool) -> Vec<Range<usize>> {
    if !old.contains('\n') || !(text.contains('\r') || old.contains('\r')) {
        return occurrences(text, old, overlapping);
    }
    // Where each CRLF's newline is, once the CRs are gone.
    let folded: Vec<usize> = memmem::find_iter(text.as_bytes(), b"\r\n")
        .enumerate()
        .map(|(before, at)| at - before)
        .collect();
    let original = |offset: usize| offset + folded.partition_point(|&at| at < offset);
    occurrences(
        &text.replace("\r\n", "\n"),
        &old.replace("\r\n", "\n"),
        overlapping,
    )
    .into_iter()
    .map(|range| original(range.start)..original(range.end))
    .collect()
}

fn occurrences(text: &str, old: &str, overlapping: bool) -> Vec<Range<usize>> {
    let finder = memmem::Finder::new(old);
    let mut found = Vec::new();
    let mut from = 0;
    while let Some(at) = finder.find(&text.as_bytes()[from..]) {
        let start = from + at;
        found.push(start..start + old.len());
        // One overlap proves the text ambiguous; looking for them all would be quadratic.
        from = start
            + if overlapping && found.len() == 1 {
                1
            } else {
                old.len()
            };
    }
    found
}
