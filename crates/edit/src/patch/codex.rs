//! Reads the format of Codex's `apply_patch`.

use super::{FilePatch, Hunk, HunkLine, Operation, Reader, Sign};
use crate::Result;

const BEGIN: &str = "*** Begin Patch";
const END: &str = "*** End Patch";
const MOVE: &str = "*** Move to:";
const HEADERS: [&str; 3] = ["*** Add File:", "*** Delete File:", "*** Update File:"];

/// Returns whether this format begins before any unified diff. A heredoc round it is ignored.
pub(super) fn recognises(reader: &Reader) -> bool {
    let opens_diff = |line: &str| line.starts_with("diff ") || line.starts_with("--- ");
    let mut preamble = reader.lines.iter().take_while(|line| !opens_diff(line));
    preamble.any(|line| opens(line))
}

fn opens(line: &str) -> bool {
    line.trim() == BEGIN || HEADERS.iter().any(|header| line.starts_with(header))
}

pub(super) fn parse<'a>(reader: &mut Reader<'a>) -> Result<Vec<FilePatch<'a>>> {
    // A padded end marker looks like context, so it counts only where no more of the patch follows.
    let is_patch = |line: &&mut &str| {
        !line.trim().is_empty() && line.starts_with([' ', '\t', '+', '-', '@', '*'])
    };
    if let Some(last) = reader
        .lines
        .iter_mut()
        .rfind(is_patch)
        .filter(|line| line.trim() == END)
    {
        *last = END;
    }
    let mut files = Vec::new();
    let mut inside = false;
    let mut awaits_end = false;
    while let Some(line) = reader.peek(0) {
        if let Some(file) = file(reader)? {
            files.push(file);
            inside = true;
            continue;
        }
        match line.trim() {
            BEGIN => (inside, awaits_end) = (true, true),
            END => (inside, awaits_end) = (false, false),
            other if other.is_empty() || !inside => {}
            _ => return Err(reader.error("expected `*** Add File:`, `*** Update File:`, `*** Delete File:`, `@@`, or a line that starts with a space, `-` or `+`")),
        }
        reader.next += 1;
    }
    if awaits_end {
        let problem = format!("it stops before `{END}`, so it may have been cut short");
        return Err(reader.error(problem));
    }
    Ok(files)
}

fn file<'a>(reader: &mut Reader<'a>) -> Result<Option<FilePatch<'a>>> {
    let [add, delete, update] = HEADERS;
    unpad(reader, &HEADERS);
    let (path, operation, hunks) = if let Some(path) = reader.take(add) {
        let added = reader.lines[reader.next..]
            .iter()
            .take_while(|line| line.starts_with('+'))
            .count();
        reader.next += added;
        unpad(reader, &HEADERS);
        reader.next -= added;
        let mut hunk = body(reader, Hunk::default());
        if hunk.old_lines().any(|line| !line.text.is_empty()) {
            return Err(reader.error("every line of an added file must start with `+`"));
        }
        hunk.lines.iter_mut().for_each(|line| line.sign = Sign::Add);
        (path, Operation::Overwrite, vec![hunk])
    } else if let Some(path) = reader.take(delete) {
        (path, Operation::Delete, Vec::new())
    } else if let Some(path) = reader.take(update) {
        unpad(reader, &[MOVE]);
        let to = reader.take(MOVE);
        let hunks = hunks(reader);
        if hunks.is_empty() && to.is_none() {
            return Err(reader
                .error("expected a hunk: `@@`, then lines that start with a space, `-` or `+`"));
        }
        let operation = to.map_or(Operation::Update, |to| Operation::MoveTo(to.trim().into()));
        (path, operation, hunks)
    } else {
        return Ok(None);
    };
    Ok(Some(FilePatch {
        operation,
        path: path.trim().into(),
        hunks,
        executable: None,
        starts_at_root: false,
    }))
}

/// Strips the padding before the next line if it is one of `markers`. Call it only where no context can be.
fn unpad(reader: &mut Reader, markers: &[&str]) {
    if let Some(line) = reader.lines.get_mut(reader.next)
        && markers
            .iter()
            .any(|marker| line.trim_start().starts_with(marker))
    {
        *line = line.trim_start();
    }
}

fn hunks<'a>(reader: &mut Reader<'a>) -> Vec<Hunk<'a>> {
    let mut hunks = Vec::new();
    loop {
        let start = reader.next;
        let mut hunk = Hunk::default();
        while let Some(header) = reader.take("@@") {
            match super::unified::HunkRange::parse(header) {
                Some(range) => hunk.position = Some(range.position()),
                None => hunk.anchors.extend(
                    Some(header.trim().trim_end_matches("@@").trim_end())
                        .filter(|anchor| !anchor.is_empty()),
                ),
            }
        }
        let mut hunk = body(reader, hunk);
        hunk.at_end = reader.take("*** End of File").is_some();
        if reader.next == start {
            return hunks;
        }
        if !hunk.lines.is_empty() {
            hunks.push(hunk);
        }
    }
}

fn body<'a>(reader: &mut Reader<'a>, mut hunk: Hunk<'a>) -> Hunk<'a> {
    let mut trailing_gaps = 0;
    while let Some(raw) = reader.peek(0)
        && let Some(line) = HunkLine::parse(raw)
    {
        trailing_gaps = if raw.is_empty() { trailing_gaps + 1 } else { 0 };
        hunk.lines.push(line);
        reader.next += 1;
    }
    hunk.lines.truncate(hunk.lines.len() - trailing_gaps);
    hunk
}
