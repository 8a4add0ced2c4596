//! Finds the top-level statements around some lines of C, without reading the rest of the file.
//!
//! It goes by layout: a `}` in the first column ends a definition, and outside braces so does an
//! empty line. Wherever the layout leaves a doubt, it gives up.

use std::ops::Range;

use memchr::{memchr, memmem, memrchr, memrchr_iter};

use super::tokens::Tokens;

/// What follows one of these cannot be judged without what precedes it.
const FAR_REACHING: [&str; 3] = ["if 0", "if\t0", "<<<<<<<"];
const CPP_SCOPES: [&str; 3] = ["namespace", "class", "template"];

/// Parts of a file, joined.
pub struct Excerpts {
    pub text: String,
    /// Each part's offset in `text`, and its offset in the file.
    starts: Vec<(usize, usize)>,
}

impl Excerpts {
    /// `lines` holds the offsets at which the lines start, in order.
    pub fn around(file: &str, lines: &[usize]) -> Option<Self> {
        let (mut text, mut starts, mut end) = (String::new(), Vec::new(), 0);
        for &line in lines {
            if line >= end && line < file.len() {
                let range = statements(&file.as_bytes()[end..], line - end)?;
                starts.push((text.len(), end + range.start));
                text += &file[end + range.start..end + range.end];
                end += range.end;
            }
        }
        let has = |mark: &&str| memmem::find(&file.as_bytes()[..end], mark.as_bytes()).is_some();
        (!FAR_REACHING.iter().any(has)).then_some(Self { text, starts })
    }

    /// Returns whether each part closes its own brackets, as whole statements do.
    pub fn are_balanced(&self, tokens: &Tokens) -> bool {
        let part = |index| self.part_of(tokens.bytes(index).start);
        tokens
            .outer(0..tokens.len())
            .all(|index| match tokens.text(index) {
                "{" | "(" => {
                    let last = tokens.after(index) - 1;
                    last > index && part(last) == part(index)
                }
                other => other != "}" && other != ")",
            })
    }

    fn part_of(&self, offset: usize) -> (usize, usize) {
        let parts = self.starts.partition_point(|&(start, _)| start <= offset);
        self.starts[..parts].last().copied().unwrap_or_default()
    }

    pub fn original_offset(&self, offset: usize) -> usize {
        let (start, original) = self.part_of(offset);
        original + offset - start
    }
}

/// Returns false if a header plainly has no scope of C++, whose members may start in any column.
pub fn may_be_cpp(file: &str) -> bool {
    let starts_line = |at: usize| {
        let before = file[line_start(file.as_bytes(), at)..at].trim();
        matches!(before, "" | "inline" | "export")
    };
    let opens_scope = |word: &&str| memmem::find_iter(file.as_bytes(), word).any(starts_line);
    CPP_SCOPES.iter().any(opens_scope) || memmem::find(file.as_bytes(), b"std::").is_some()
}

/// Returns whole statements that cover the line at `line`. `text` starts at the top level.
fn statements(text: &[u8], line: usize) -> Option<Range<usize>> {
    let mut closers = memrchr_iter(b'}', &text[..line]);
    let closed = closers.find_map(|at| definition_end(text, at)).unwrap_or(0);
    let open = memchr(b'{', &text[closed..line]).map(|at| closed + at);
    let mut start = line_start(text, open.unwrap_or(line));
    loop {
        while start > closed && !is_boundary(text, start) {
            start = line_start(text, start - 1);
        }
        match open_comment(&text[..start]) {
            Some(comment) if comment < closed => return None,
            Some(comment) => start = line_start(text, comment),
            None => break,
        }
    }
    let (mut end, mut has_braces) = (line, open.is_some());
    while !has_braces && end < text.len() {
        let next = line_end(text, end);
        has_braces = memchr(b'{', &text[end..next]).is_some();
        if !has_braces {
            end = next;
            if is_boundary(text, end) && open_comment(&text[start..end]).is_none() {
                break;
            }
        }
    }
    if has_braces {
        let mut closers = memchr::memchr_iter(b'}', &text[end..]);
        end = (closers.find_map(|at| definition_end(text, end + at))).unwrap_or(text.len());
    }
    let is_cut_off = |at: usize| text[at..].trim_ascii_start().starts_with(b"{");
    // An empty line between two lines of a body is no boundary.
    let is_inside = |at: usize| {
        let next = text.len() - text[at..].trim_ascii_start().len();
        next < text.len() && (line_start(text, next) < next || text[next] == b'}')
    };
    let is_indented = matches!(text[start], b' ' | b'\t') || is_inside(start);
    let is_doubtful = is_indented || is_cut_off(start) || is_cut_off(end);
    (!is_doubtful && open_comment(&text[start..end]).is_none()).then_some(start..end)
}

/// Returns the end of the line, if the `}` at `at` ends a top-level definition there.
fn definition_end(text: &[u8], at: usize) -> Option<usize> {
    if !text[..at].ends_with(b"\n") {
        return None;
    }
    let end = line_end(text, at);
    let is_end = match text[at..end].trim_ascii_end() {
        // A name may follow a type's body on the next line.
        b"}" => {
            let next = text[end..line_end(text, end)].trim_ascii_end();
            next.is_empty() || next.ends_with(b");") && !next.starts_with(b"__")
        }
        line => line.ends_with(b";") && !line.contains(&b'{'),
    };
    is_end.then_some(end)
}

/// Returns whether, outside braces and comments, a statement starts with the line at `line`.
fn is_boundary(text: &[u8], line: usize) -> bool {
    let previous = text[line_start(text, line - 1)..line].trim_ascii_end();
    let is_macro = |line: &[u8]| line.starts_with(b"#define");
    previous.is_empty()
        || is_macro(&text[line..]) && is_macro(previous) && !previous.ends_with(b"\\")
}

/// Returns the start of the comment that `text` seems to end in.
fn open_comment(text: &[u8]) -> Option<usize> {
    memrchr_iter(b'/', text).find_map(|at| match text[..at].ends_with(b"*") {
        true => Some(None),
        false => text[at..].starts_with(b"/*").then_some(Some(at)),
    })?
}

fn line_start(text: &[u8], at: usize) -> usize {
    memrchr(b'\n', &text[..at]).map_or(0, |newline| newline + 1)
}

fn line_end(text: &[u8], at: usize) -> usize {
    memchr(b'\n', &text[at..]).map_or(text.len(), |newline| at + newline + 1)
}
