//! Reads unified diffs, with git's extended headers.
//!
//! Models miscount, so a hunk's counts are used only where they fit its lines.

use super::{FilePatch, Hunk, HunkLine, Operation, Reader, Sign};
use crate::Result;

const ABSENT: &str = "/dev/null";

/// Holds the numbers of `@@ -start,old +start,new @@`.
pub(super) struct HunkRange {
    start: usize,
    old: usize,
    new: usize,
}

impl HunkRange {
    /// `header` is what follows the first `@@`.
    pub fn parse(header: &str) -> Option<HunkRange> {
        let mut words = header.split_whitespace();
        let mut side = |sign| {
            let numbers: &str = words.next()?.strip_prefix(sign)?;
            let (start, count) = numbers.split_once(',').unwrap_or((numbers, "1"));
            let number = |text: &str| Some(text.parse::<u32>().ok()? as usize);
            number(start).zip(number(count))
        };
        let ((start, old), (_, new)) = (side('-')?, side('+')?);
        Some(HunkRange { start, old, new })
    }

    /// Returns the index of the first old line. A diff numbers an empty range by the line above it.
    pub fn position(&self) -> usize {
        self.start.saturating_sub(usize::from(self.old > 0))
    }
}

pub(super) fn parse<'a>(reader: &mut Reader<'a>) -> Result<Vec<FilePatch<'a>>> {
    let mut files = Vec::new();
    while let Some(line) = reader.peek(0) {
        if line.starts_with("diff --git ") || at_file_names(reader) {
            files.push(file(reader)?);
        } else if line.starts_with("@@") {
            return Err(reader.error("this hunk follows no `---` and `+++` lines, or a line above it lacks its leading space, `-` or `+`"));
        } else if line.starts_with("Binary files ") {
            return Err(reader.error(BINARY));
        } else {
            reader.next += 1;
        }
    }
    Ok(files)
}

const BINARY: &str = "binary patches are not supported; apply it with `git apply`";

fn at_file_names(reader: &Reader) -> bool {
    let starts = |ahead, prefix| reader.peek(ahead).is_some_and(|it| it.starts_with(prefix));
    starts(0, "--- ") && starts(1, "+++ ") && starts(2, "@@")
}

fn file<'a>(reader: &mut Reader<'a>) -> Result<FilePatch<'a>> {
    let git_names = reader.take("diff --git ");
    let mut header = GitHeader::default();
    while git_names.is_some() && header.read_line(reader)? {}
    let names = if at_file_names(reader) {
        let mut name = |prefix| file_name(reader.take(prefix).unwrap_or_default());
        Some((name("--- "), name("+++ ")))
    } else {
        git_names.and_then(equal_halves)
    };
    let (path, operation) = match (header.from, header.to, names) {
        (Some(from), Some(to), _) if header.copy => (to.into(), Operation::CopyFrom(from.into())),
        (Some(from), Some(to), _) => (from.into(), Operation::MoveTo(to.into())),
        (_, _, Some((old, new))) => match without_prefixes(old, new) {
            (old, new) if header.created || old == ABSENT => (new, Operation::Create),
            (old, new) if header.deleted || new == ABSENT => (old, Operation::Delete),
            (old, new) if old == new => (new, Operation::Update),
            (old, new) => (new, Operation::UpdateEither(old)),
        },
        _ => return Err(reader.error("expected `---` and `+++` lines, then a hunk")),
    };
    let mut hunks = Vec::new();
    while let Some(header) = reader.take("@@") {
        hunks.push(hunk(reader, header)?);
    }
    if hunks.is_empty() && header.executable.is_none() && matches!(operation, Operation::Update) {
        return Err(reader.error("expected `---` and `+++` lines, then a hunk"));
    }
    Ok(FilePatch {
        operation,
        path,
        hunks,
        executable: header.executable,
        starts_at_root: git_names.is_some(),
    })
}

#[derive(Default)]
struct GitHeader<'a> {
    from: Option<&'a str>,
    to: Option<&'a str>,
    copy: bool,
    created: bool,
    deleted: bool,
    executable: Option<bool>,
}

impl<'a> GitHeader<'a> {
    /// Reads one more line of the header, if there is one.
    fn read_line(&mut self, reader: &mut Reader<'a>) -> Result<bool> {
        let line = reader.peek(0).unwrap_or_default();
        let after =
            |prefixes: [&str; 2]| prefixes.iter().find_map(|prefix| line.strip_prefix(prefix));
        let is_mode_line = after(["index ", "old mode "])
            .or(after(["new ", "deleted file mode "]))
            .is_some();
        if is_mode_line && (line.ends_with(" 120000") || line.ends_with(" 160000")) {
            return Err(reader.error(
                "patches to links and submodules are not supported; apply it with `git apply`",
            ));
        }
        if after(["GIT binary patch", "Binary files "]).is_some() {
            return Err(reader.error(BINARY));
        }
        if let Some(mode) = after(["new mode ", "new file mode "]) {
            self.executable = Some(mode.trim().ends_with("755"));
            self.created |= line.starts_with("new file");
        } else if let Some(from) = after(["rename from ", "copy from "]) {
            self.from = Some(from);
            self.copy = line.starts_with("copy");
        } else if let Some(to) = after(["rename to ", "copy to "]) {
            self.to = Some(to);
        } else if line.starts_with("deleted file mode ") {
            self.deleted = true;
        } else if !is_mode_line && after(["similarity index ", "dissimilarity index "]).is_none() {
            return Ok(false);
        }
        reader.next += 1;
        Ok(true)
    }
}

/// Drops the tab and the time that may follow a name. Quotes stay, since paths may be quoted.
fn file_name(field: &str) -> &str {
    field
        .split_once('\t')
        .map_or(field.trim_end(), |(name, _)| name)
}

/// Splits the two names of a `diff --git` line that renames nothing. They may hold spaces.
fn equal_halves(names: &str) -> Option<(&str, &str)> {
    let (old, new) = names.split_at_checked(names.len() / 2)?;
    Some((old, new.strip_prefix(' ')?))
}

/// Drops `a/` and `b/`, or any other first folders that alone tell the two names apart.
fn without_prefixes(old: &str, new: &str) -> (String, String) {
    fn split(name: &str) -> Option<(&str, String)> {
        let quote = if name.starts_with('"') { "\"" } else { "" };
        let (first, rest) = name[quote.len()..].split_once('/')?;
        (!first.is_empty()).then(|| (first, format!("{quote}{rest}")))
    }
    match (split(old), split(new)) {
        (Some((a, old)), Some((b, new))) if (a != b && old == new) || (a, b) == ("a", "b") => {
            (old, new)
        }
        (None, Some(("b" | "i" | "w", new))) if old == ABSENT => (old.into(), new),
        (Some(("a" | "c" | "i", old)), None) if new == ABSENT => (old, new.into()),
        _ => (old.into(), new.into()),
    }
}

fn hunk<'a>(reader: &mut Reader<'a>, header: &str) -> Result<Hunk<'a>> {
    let range = HunkRange::parse(header);
    let start = reader.next;
    let counted = range
        .as_ref()
        .and_then(|range| counted_lines(reader, range));
    let lines = match counted {
        Some(lines) => lines,
        None => {
            reader.next = start;
            uncounted_lines(reader)?
        }
    };
    reader.skip_empty_lines();
    Ok(Hunk {
        position: range.map(|range| range.position()),
        lines,
        ..Hunk::default()
    })
}

/// Takes one line of a hunk, with the `\ No newline at end of file` that may follow it.
fn take_line<'a>(reader: &mut Reader<'a>) -> Option<HunkLine<'a>> {
    let mut line = HunkLine::parse(reader.peek(0)?)?;
    reader.next += 1;
    line.has_newline = reader.take("\\").is_none();
    Some(line)
}

/// Returns the hunk's lines, or `None` if they do not fit the counts in its header.
fn counted_lines<'a>(reader: &mut Reader<'a>, range: &HunkRange) -> Option<Vec<HunkLine<'a>>> {
    let (mut old, mut new) = (range.old, range.new);
    let mut lines = Vec::new();
    while old + new > 0 {
        let line = take_line(reader)?;
        old = old.checked_sub(usize::from(line.sign != Sign::Add))?;
        new = new.checked_sub(usize::from(line.sign != Sign::Remove))?;
        lines.push(line);
    }
    reader.skip_empty_lines();
    const MAIL_SIGNATURE: &str = "-- ";
    let ended = reader
        .peek(0)
        .is_none_or(|next| next == MAIL_SIGNATURE || HunkLine::parse(next).is_none());
    (ended || at_file_names(reader)).then_some(lines)
}

fn uncounted_lines<'a>(reader: &mut Reader<'a>) -> Result<Vec<HunkLine<'a>>> {
    let mut lines = Vec::new();
    while !at_file_names(reader)
        && let Some(line) = take_line(reader)
    {
        lines.push(line);
    }
    // Stopping at a stray line would silently drop the changes below it.
    let ends_hunk = |line: &str| {
        ["@@", "diff ", "--- ", "Index: ", "```"]
            .iter()
            .any(|start| line.starts_with(start))
    };
    if lines.is_empty() || !reader.peek(0).is_none_or(ends_hunk) {
        return Err(reader.error("each line of a hunk must start with a space, `-` or `+`"));
    }
    let gaps = reader.lines[..reader.next]
        .iter()
        .rev()
        .take_while(|line| line.is_empty())
        .count();
    lines.truncate(lines.len() - gaps);
    Ok(lines)
}
