//! Markdown. Its headings can be told from their lines alone, so it needs no grammar.

use crate::language::{Content, FileType, Language};
use crate::parser::OutlineFunction;
use crate::symbol::{Kind, RawSymbol};

pub static MARKDOWN: Language = Language {
    name: "Markdown",
    file_types: &[
        FileType::new(Some("markdown"), &["md", "markdown"], &HEADINGS),
        FileType::new(Some("mdx"), &["mdx"], &HEADINGS),
    ],
    definition_keywords: &[],
    may_define: |_| false,
    content: Content::Document,
};

static HEADINGS: OutlineFunction = OutlineFunction(headings);

/// A line that starts with one of these is a list, a quote, a table or HTML, so it is not a title.
const BLOCK_MARKS: [&str; 6] = ["- ", "* ", "+ ", ">", "|", "<"];

/// Returns each heading with its section, which runs up to the next heading that is no deeper.
fn headings(text: &str) -> Vec<RawSymbol> {
    let mut found: Vec<RawSymbol> = Vec::new();
    let mut open: Vec<(usize, usize)> = Vec::new();
    for (level, start, title) in titles(text) {
        while let Some((_, index)) = open.pop_if(|(open_level, _)| *open_level >= level) {
            found[index].bytes.end = text[..start].trim_end().len();
        }
        open.push((level, found.len()));
        let section = start..text.trim_end().len();
        found.push(RawSymbol::new(title.into(), Kind::Heading, section, start));
    }
    found
}

/// Returns the level, offset and text of each heading outside code blocks and front matter.
fn titles(text: &str) -> Vec<(usize, usize, &str)> {
    let mut titles = Vec::new();
    let mut closing_fence: Option<&str> = None;
    let mut paragraph: Option<(usize, &str)> = None;
    let origin = text.len() - text.trim_start_matches('\u{feff}').len();
    let mut offset = origin;
    for raw in text[origin..].split_inclusive('\n') {
        let start = offset;
        offset += raw.len();
        let line = raw.trim();
        let is_indented = raw.starts_with("    ") || raw.starts_with('\t');
        let above = paragraph.take();
        if let Some(fence) = closing_fence {
            if line.starts_with(fence) && line.bytes().all(|byte| byte == fence.as_bytes()[0]) {
                closing_fence = None;
            }
        } else if let Some(fence) = opening_fence(line) {
            closing_fence = Some(fence);
        } else if start == origin && line == "---" && text[offset..].contains("\n---") {
            closing_fence = Some(line);
        } else if is_indented || line.is_empty() {
        } else if let Some((level, title)) = hash_heading(line) {
            titles.push((level, start, title));
        } else if let Some(level) = underline_level(line) {
            titles.extend(above.map(|(start, title)| (level, start, title)));
        } else if !BLOCK_MARKS.iter().any(|mark| line.starts_with(mark)) {
            paragraph = Some((start, line));
        }
    }
    titles
}

fn opening_fence(line: &str) -> Option<&str> {
    let mark = line.chars().next().filter(|c| matches!(c, '`' | '~'))?;
    let (fence, info) = line.split_at(line.len() - line.trim_start_matches(mark).len());
    (fence.len() >= 3 && !info.contains('`')).then_some(fence)
}

/// Returns the level and title of a line such as `## Title`.
fn hash_heading(line: &str) -> Option<(usize, &str)> {
    let rest = line.trim_start_matches('#');
    let level = line.len() - rest.len();
    let without_closing_marks = rest.trim_end_matches('#').strip_suffix(' ');
    let title = without_closing_marks.unwrap_or(rest).trim();
    ((1..=6).contains(&level) && rest.starts_with([' ', '\t']) && !title.is_empty())
        .then_some((level, title))
}

fn underline_level(line: &str) -> Option<usize> {
    let is_made_of = |mark: &u8| line.bytes().all(|byte| byte == *mark);
    Some(b"=-".iter().position(is_made_of)? + 1)
}
