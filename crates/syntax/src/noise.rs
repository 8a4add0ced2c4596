//! Finds the lines that tell a reader nothing: licences, data, generated and minified code.

use std::sync::LazyLock;

use regex::Regex;

use crate::excerpt::{Cut, Piece, pieces};
use crate::lines::Lines;

/// A comment is a licence only if it contains one of these phrases.
const LICENCE_PHRASES: &[&str] = &[
    "permission is hereby granted",
    "licensed under",
    "licensed to the",
    "general public license",
    "redistribution and use",
    "all rights reserved",
    "without warranty",
    "spdx-license-identifier",
    "mozilla public",
    "governed by a",
];
/// A paragraph belongs to the licence if it contains one of these.
const LEGAL_WORDS: &[&str] = &[
    "licen",
    "copyright",
    "warrant",
    "redistribut",
    "permission",
    "liab",
    "(c)",
    "rights",
];
const MIN_LICENCE_LINES: usize = 3;
/// A file must say within this many lines that it was generated.
const BANNER_LINES: usize = 12;
const MIN_GENERATED_LINES: usize = 20;
const MIN_DATA_LINES: usize = 8;
const MIN_DATA_BYTES: usize = 400;
const MINIFIED_LINE_BYTES: usize = 1000;
const BUNDLED_LINE_BYTES: usize = 300;

/// Every banner has this word.
static GENERATED: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("(?i-u)generated").expect("the pattern is valid"));

/// Divides a text into the lines to show and the noise to cut.
pub fn strip_noise(lines: &Lines) -> Vec<Piece> {
    let mut cuts: Vec<_> = lines.iter().map(line_noise).collect();
    for run in pieces(&cuts) {
        let bytes = lines.slice(run.first, run.last).len();
        let is_long = run.last - run.first + 1 >= MIN_DATA_LINES || bytes >= 2 * MIN_DATA_BYTES;
        if run.cut == Some(Cut::Data) && (!is_long || bytes < MIN_DATA_BYTES) {
            cuts[run.first - 1..run.last].fill(None);
        }
    }
    if let Some((first, last)) = licence(lines) {
        cuts[first - 1..last].fill(Some(Cut::Licence));
    }
    if let Some(banner) = generated_banner(lines)
        && lines.count() >= banner + MIN_GENERATED_LINES
    {
        cuts[banner - 1] = None;
        cuts[banner..].fill(Some(Cut::Generated));
    }
    pieces(&cuts)
}

/// Returns whether the text says that a program wrote it, or is minified.
pub fn is_generated(text: &str) -> bool {
    let head = &text[..text.floor_char_boundary(4 * MINIFIED_LINE_BYTES)];
    let is_minified =
        |line: &str| line.len() >= MINIFIED_LINE_BYTES && line_noise(line) == Some(Cut::Minified);
    // Every search asks this of every file that it shows, so cheap tests come first.
    let mut halves = head.as_bytes().chunks_exact(MINIFIED_LINE_BYTES / 2);
    let may_have_long_line = halves.any(|it| memchr::memchr(b'\n', it).is_none());
    let banner_end = memchr::memchr_iter(b'\n', head.as_bytes()).nth(BANNER_LINES - 1);
    let top = &head[..banner_end.unwrap_or(head.len())];
    GENERATED.is_match(top) && generated_banner(&Lines::new(top)).is_some()
        || may_have_long_line && head.lines().any(is_minified)
        || is_bundle(text)
}

/// Returns whether most of a text is long lines of code. A bundle may open with pages of licences,
/// and its lines may be wrapped.
pub(crate) fn is_bundle(text: &str) -> bool {
    let is_packed = |line: &&str| {
        let start = line.as_bytes().iter().take(MINIFIED_LINE_BYTES);
        let punctuation = start.filter(|byte| b";,{}()=".contains(byte));
        line.len() >= BUNDLED_LINE_BYTES
            && punctuation.count() * 20 > line.len().min(MINIFIED_LINE_BYTES)
    };
    // Every search asks this of every file that it shows, so a few samples rule out ordinary text.
    const SAMPLES: usize = 32;
    let is_in_long_line = |sample: usize| {
        let at = text.len() / SAMPLES * sample;
        let (before, after) = text.as_bytes().split_at(at);
        let before = &before[at.saturating_sub(BUNDLED_LINE_BYTES)..];
        let after = &after[..after.len().min(BUNDLED_LINE_BYTES)];
        let start = memchr::memrchr(b'\n', before).map_or(0, |it| it + 1);
        let end = memchr::memchr(b'\n', after).unwrap_or(after.len());
        before.len() - start + end >= BUNDLED_LINE_BYTES
    };
    if (0..SAMPLES).filter(|it| is_in_long_line(*it)).count() < SAMPLES / 8 {
        return false;
    }
    let packed_bytes: usize = text.lines().filter(is_packed).map(str::len).sum();
    packed_bytes >= 4 * MINIFIED_LINE_BYTES && 2 * packed_bytes > text.len()
}

/// Returns the first line of the comment that is directly above `line`.
pub fn comment_above(lines: &Lines, line: usize) -> Option<usize> {
    let above = (1..line).rev().map(|line| (line, lines.get(line).trim()));
    let mut in_block = false;
    let mut first = None;
    for (line, text) in above {
        in_block |= text.ends_with("*/");
        if in_block && text.contains("/*") {
            return text.starts_with("/*").then_some(line).or(first);
        }
        if !in_block {
            if !is_line_comment(text) || text.starts_with("//!") {
                break;
            }
            first = Some(line);
        }
    }
    first
}

fn is_line_comment(text: &str) -> bool {
    matches!(text, "#" | "--") || starts_with_any(text, &["//", "# ", "##", "-- ", ";;"])
}

fn starts_with_any(text: &str, marks: &[&str]) -> bool {
    marks.iter().any(|mark| text.starts_with(mark))
}

/// Returns the line of a comment which says that the file was generated.
fn generated_banner(lines: &Lines) -> Option<usize> {
    (1..=lines.count().min(BANNER_LINES)).find(|&line| {
        let text = lines.get(line).trim_start();
        if !is_line_comment(text) && !starts_with_any(text, &["/*", "*", "<!--"]) {
            return false;
        }
        let text = text.to_lowercase();
        let words = text.trim_start_matches(|c: char| !c.is_alphabetic());
        text.contains("@generated")
            || text.contains("generated") && text.contains("do not edit")
            || words.starts_with("automatically generated")
            || words.starts_with("this file") && words.contains("automatically generated")
    })
}

/// Returns the lines of the legal paragraphs in a file's opening comments. The paragraphs after
/// those are kept, since they may describe the file.
fn licence(lines: &Lines) -> Option<(usize, usize)> {
    let has_any = |it: &Paragraph, words: &[&str]| words.iter().any(|word| it.text.contains(word));
    let is_legal = |it: &Paragraph| has_any(it, LEGAL_WORDS);
    let is_short = |it: &Paragraph| it.text.split_whitespace().count() <= 3;
    let paragraphs = opening_paragraphs(lines);
    let rest = &paragraphs[paragraphs.iter().position(is_legal)?..];
    let run = || rest.iter().take_while(|it| is_legal(it) || is_short(it));
    let (mut first, mut last) = (rest[0].first, run().filter(|it| is_legal(it)).last()?.last);
    if lines.get(first - 1).trim().starts_with("/*") && lines.get(last + 1).trim() == "*/" {
        (first, last) = ((first - 1).max(1), last + 1);
    }
    let is_certain = run().any(|it| has_any(it, LICENCE_PHRASES));
    (is_certain && last - first + 1 >= MIN_LICENCE_LINES).then_some((first, last))
}

struct Paragraph {
    first: usize,
    last: usize,
    /// The words in lower case, on one line, without comment marks.
    text: String,
}

fn opening_paragraphs(lines: &Lines) -> Vec<Paragraph> {
    let mut paragraphs: Vec<Paragraph> = Vec::new();
    let mut in_block = false;
    for line in 1..=lines.count() {
        let text = lines.get(line).trim();
        if text.is_empty() || text.starts_with("#!") && line == 1 {
            continue;
        }
        in_block |= text.starts_with("/*") || text.starts_with("<!--");
        let closes = text.contains("*/") || text.contains("-->");
        let has_code = closes && !text.ends_with("*/") && !text.ends_with("-->");
        if has_code || !in_block && !is_line_comment(text) {
            break;
        }
        in_block &= !closes;
        let words = text.trim_start_matches(['/', '*', '#', '-', ';']);
        match paragraphs.last_mut() {
            _ if !words.contains(char::is_alphanumeric) => {}
            Some(paragraph) if paragraph.last + 1 == line => {
                paragraph.last = line;
                paragraph.text.push_str(&words.to_lowercase());
            }
            _ => paragraphs.push(Paragraph {
                first: line,
                last: line,
                text: words.to_lowercase(),
            }),
        }
    }
    paragraphs
}

fn line_noise(line: &str) -> Option<Cut> {
    let line = line.trim();
    if is_encoded(line) || is_numbers(line) {
        return Some(Cut::Data);
    }
    let count = |wanted: &[u8]| line.bytes().filter(|byte| wanted.contains(byte)).count();
    let is_minified = line.len() >= MINIFIED_LINE_BYTES
        && count(b" ") * 12 < line.len()
        && count(b";,{}():") * 30 > line.len();
    is_minified.then_some(Cut::Minified)
}

/// Returns whether nearly all of the line is one run of base64 or hexadecimal.
fn is_encoded(line: &str) -> bool {
    let runs = line.split(|c: char| !c.is_ascii_alphanumeric() && !"+/=\\".contains(c));
    runs.max_by_key(|run| run.len()).is_some_and(|run| {
        run.len() >= 40
            && run.len() * 4 >= line.len() * 3
            && run.contains(|c: char| c.is_ascii_digit() || c.is_ascii_uppercase())
            && (run.len() >= MIN_DATA_BYTES || run.matches('/').count() * 12 < run.len())
    })
}

fn is_numbers(line: &str) -> bool {
    let is_separator = |c: char| " \t,{}[]()".contains(c);
    let mut items = line.split(is_separator).filter(|it| !it.is_empty());
    let is_number = |item: &str| {
        let digits = item.trim_start_matches('-');
        digits.starts_with(|c: char| c.is_ascii_digit())
            && digits
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "._-+".contains(c))
    };
    line.contains(',') && items.next().is_some_and(is_number) && items.all(is_number)
}
