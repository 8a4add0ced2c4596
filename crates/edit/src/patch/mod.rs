//! Parses and applies a patch, which is a unified diff or in Codex's `*** Begin Patch` format.

mod apply;
mod codex;
mod exercise;
mod hunks;
mod places;
mod unified;

pub(crate) use apply::plan;
pub use exercise::exercise_patch;

use crate::Error;
use crate::text::lines::split_end;

#[derive(Debug)]
struct FilePatch<'a> {
    operation: Operation,
    path: String,
    hunks: Vec<Hunk<'a>>,
    executable: Option<bool>,
    /// Git's own diffs name files from the root, wherever they are applied.
    starts_at_root: bool,
}

#[derive(Debug)]
enum Operation {
    Update,
    /// A plain diff gives two names. This updates `path` if that exists, and else the other name.
    UpdateEither(String),
    Create,
    /// Creates the file, or replaces it.
    Overwrite,
    /// The hunks, if there are any, must remove all of the text.
    Delete,
    MoveTo(String),
    CopyFrom(String),
}

#[derive(Debug, Default)]
struct Hunk<'a> {
    /// Holds the index of the first old line, if the patch states it.
    position: Option<usize>,
    /// These lines are found first, one after another, and the hunk lies below the last.
    anchors: Vec<&'a str>,
    at_end: bool,
    lines: Vec<HunkLine<'a>>,
}

impl<'a> Hunk<'a> {
    /// Yields the lines that the file must have: the context, and those that are removed.
    fn old_lines(&self) -> impl Iterator<Item = &HunkLine<'a>> {
        self.lines.iter().filter(|line| line.sign != Sign::Add)
    }
}

#[derive(Debug, Clone, Copy)]
struct HunkLine<'a> {
    sign: Sign,
    /// The text lacks its `\n`, but keeps any `\r`.
    text: &'a str,
    has_newline: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Sign {
    Keep,
    Remove,
    Add,
}

impl<'a> HunkLine<'a> {
    fn body(&self) -> &'a str {
        self.text.strip_suffix('\r').unwrap_or(self.text)
    }

    fn verbatim(&self) -> String {
        format!("{}{}", self.text, if self.has_newline { "\n" } else { "" })
    }

    /// An empty line is context whose leading space was trimmed away.
    fn parse(line: &'a str) -> Option<Self> {
        let (sign, text) = match line.as_bytes().first() {
            Some(b' ') => (Sign::Keep, &line[1..]),
            Some(b'-') => (Sign::Remove, &line[1..]),
            Some(b'+') => (Sign::Add, &line[1..]),
            _ if line.is_empty() || line == "\r" => (Sign::Keep, line),
            _ => return None,
        };
        Some(HunkLine {
            sign,
            text,
            has_newline: true,
        })
    }
}

/// The lines of a patch, read one at a time.
struct Reader<'a> {
    lines: Vec<&'a str>,
    next: usize,
}

impl<'a> Reader<'a> {
    fn new(patch: &'a str) -> Self {
        let patch = patch.strip_prefix('\u{feff}').unwrap_or(patch);
        // If the first line ends in CRLF, the CRs belong to the patch and not to the files.
        let saved_with_crlf = patch
            .split_once('\n')
            .is_some_and(|(first, _)| first.ends_with('\r'));
        let body = |line: &'a str| match saved_with_crlf {
            true => split_end(line).0,
            false => line.strip_suffix('\n').unwrap_or(line),
        };
        Reader {
            lines: patch.split_inclusive('\n').map(body).collect(),
            next: 0,
        }
    }

    fn peek(&self, ahead: usize) -> Option<&'a str> {
        self.lines.get(self.next + ahead).copied()
    }

    fn skip_empty_lines(&mut self) {
        while self.peek(0) == Some("") {
            self.next += 1;
        }
    }

    /// Takes the next line if it starts with `prefix`, and gives the rest of it.
    fn take(&mut self, prefix: &str) -> Option<&'a str> {
        let rest = self.peek(0)?.strip_prefix(prefix)?;
        self.next += 1;
        Some(rest)
    }

    fn error(&self, problem: impl Into<String>) -> Error {
        Error::BadPatch {
            line: (self.next + 1).min(self.lines.len()),
            problem: problem.into(),
        }
    }
}
