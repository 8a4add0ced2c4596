//! Finds Markdown's headings. They are plain from the lines alone, so no grammar is needed.

use crate::Kind;
use crate::symbol::Found;

/// Each heading, with its section: up to the next heading of its level or a higher one.
pub fn headings(text: &str) -> Vec<Found> {
    let mut found: Vec<Found> = Vec::new();
    let mut open: Vec<(usize, usize)> = Vec::new();
    for (level, start, title) in titles(text) {
        while let Some((_, index)) = open.pop_if(|(open_level, _)| *open_level >= level) {
            found[index].bytes.end = text[..start].trim_end().len();
        }
        open.push((level, found.len()));
        found.push(Found::new(
            title,
            Kind::Heading,
            start..text.trim_end().len(),
            start,
        ));
    }
    found
}

/// The level, offset and text of each heading outside code blocks and front matter.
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
        } else if let Some((level, title)) = hashed(line) {
            titles.push((level, start, title));
        } else if let Some(level) = underline_level(line) {
            titles.extend(above.map(|(start, title)| (level, start, title)));
        } else if !["- ", "* ", "+ ", ">", "|", "<"]
            .iter()
            .any(|mark| line.starts_with(mark))
        {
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

fn hashed(line: &str) -> Option<(usize, &str)> {
    let rest = line.trim_start_matches('#');
    let level = line.len() - rest.len();
    let unclosed = rest.trim_end_matches('#');
    let title = if unclosed.ends_with(' ') {
        unclosed.trim()
    } else {
        rest.trim()
    };
    ((1..=6).contains(&level) && rest.starts_with([' ', '\t']) && !title.is_empty())
        .then_some((level, title))
}

fn underline_level(line: &str) -> Option<usize> {
    b"=-"
        .iter()
        .position(|mark| line.bytes().all(|byte| byte == *mark))
        .map(|index| index + 1)
}
