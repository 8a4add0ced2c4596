//! Finds `old` exactly as it is written, except that LF and CRLF match each other.

use std::ops::Range;

use memchr::memmem;

/// Returns where the non-empty `old` occurs. With `overlapping`, `aa` occurs twice in `aaa`.
pub(crate) fn find(text: &str, old: &str, overlapping: bool) -> Vec<Range<usize>> {
    if !old.contains('\n') || !(text.contains('\r') || old.contains('\r')) {
        return occurrences(text, old, overlapping);
    }
    // These are the offsets of the CRLFs' newlines in the text without its CRs.
    let folded: Vec<usize> = memmem::find_iter(text.as_bytes(), b"\r\n")
        .enumerate()
        .map(|(before, at)| at - before)
        .collect();
    let original = |offset: usize| offset + folded.partition_point(|&at| at < offset);
    let [text, old] = [text, old].map(|it| it.replace("\r\n", "\n"));
    occurrences(&text, &old, overlapping)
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
        let may_overlap = overlapping && found.len() == 1;
        from = start + if may_overlap { 1 } else { old.len() };
    }
    found
}
