//! Plans a patch: a unified diff, or Codex's `*** Begin Patch` format.

mod codex;
mod hunks;
mod unified;

use crate::error::Message;
use crate::items::{Context, write_whole};
use crate::plan::Plan;
use crate::text::lines::split_end;
use crate::{Error, Result};

#[derive(Debug)]
struct FilePatch<'a> {
    operation: Operation,
    path: String,
    hunks: Vec<Hunk<'a>>,
    executable: Option<bool>,
}

#[derive(Debug)]
enum Operation {
    Update,
    /// Updates `path`, or this one if only it exists: the two names of a plain diff.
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
    /// The index of the first old line, where the patch states it.
    position: Option<usize>,
    /// Lines to find first, one after another.
    anchors: Vec<&'a str>,
    at_end: bool,
    lines: Vec<HunkLine<'a>>,
}

#[derive(Debug, Clone, Copy)]
struct HunkLine<'a> {
    sign: Sign,
    /// Without the `\n`, but with any `\r`.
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
        // Where the patch's own first line ends in CRLF, a CR is the patch's and not a file's.
        let saved_with_crlf = patch
            .split_once('\n')
            .is_some_and(|(first, _)| first.ends_with('\r'));
        let body = |line: &'a str| {
            if saved_with_crlf {
                split_end(line).0
            } else {
                line.strip_suffix('\n').unwrap_or(line)
            }
        };
        Reader {
            lines: patch.split_inclusive('\n').map(body).collect(),
            next: 0,
        }
    }

    fn peek(&self, ahead: usize) -> Option<&'a str> {
        self.lines.get(self.next + ahead).copied()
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

pub(crate) fn plan(plan: &mut Plan, patch: &str, context: &dyn Context) -> Result<()> {
    if patch.trim().is_empty() {
        return Err(Error::BadRequest("the patch is empty".into()));
    }
    let mut reader = Reader::new(patch);
    let files = if codex::recognises(&reader) {
        codex::parse(&mut reader)
    } else {
        unified::parse(&mut reader)
    }?;
    if files.is_empty() {
        return Err(reader.error("it names no file; send a unified diff with `---` and `+++` lines, or `*** Begin Patch`"));
    }
    files
        .iter()
        .try_for_each(|file| plan_file(plan, file, context))
}

fn plan_file(plan: &mut Plan, patch: &FilePatch, context: &dyn Context) -> Result<()> {
    let path = &patch.path;
    let file = match &patch.operation {
        Operation::Create | Operation::Overwrite => {
            if matches!(patch.operation, Operation::Create) {
                plan.vacant_entry(path)?;
            }
            let file = write_whole(plan, path, &hunks::new_text(&patch.hunks), context)?;
            patch
                .executable
                .inspect(|&executable| plan.draft(file).set_executable(executable));
            return Ok(());
        }
        Operation::Delete => {
            let file = plan.existing_entry(path)?;
            let draft = plan.draft(file);
            if !patch.hunks.is_empty() {
                hunks::apply(draft, &patch.hunks)?;
                if !draft.text()?.string.is_empty() {
                    let problem = Message::naming(
                        "the patch deletes ",
                        draft.path(),
                        ", which holds more than the patch removes; read it again",
                    );
                    return Err(Error::Conflict(problem));
                }
            }
            return plan.delete(path);
        }
        Operation::Update | Operation::MoveTo(_) => plan.content(path)?,
        Operation::UpdateEither(other) => match plan.content(path) {
            Ok(file) if plan.draft(file).exists() => file,
            _ => plan.content(other)?,
        },
        Operation::CopyFrom(source) => {
            let source = plan.existing_entry(source)?;
            let original = plan.draft(source).change.before.clone();
            let file = plan.vacant_entry(path)?;
            plan.draft(file).put(original);
            file
        }
    };
    let draft = plan.draft(file);
    if !draft.exists() {
        return Err(Error::Missing {
            path: draft.path().clone(),
        });
    }
    if !patch.hunks.is_empty() {
        hunks::apply(draft, &patch.hunks)?;
    }
    patch
        .executable
        .inspect(|&executable| draft.set_executable(executable));
    match &patch.operation {
        Operation::MoveTo(to) => plan.rename(path, to),
        _ => Ok(()),
    }
}
