//! Runs the matcher over candidates' current bytes.

use std::borrow::Cow;
use std::io;
use std::ops::Range;

use parallel::Batches;
use vfs::{Cancel, RelPath, Retain, Stamp, Vfs};

use crate::counts::{Counts, FileHits, Note, Span};
use crate::pattern::{Scanner, searchable};
use crate::stream::{LongLines, MAX_MAPPED_BYTES};
use crate::{Error, Pattern, Result};

/// Opening a file costs about as much as scanning this many bytes.
const FILE_COST_BYTES: usize = 8 << 10;
/// Less work than this does not repay starting a thread.
const BYTES_PER_THREAD: usize = 1 << 20;
/// A large file is scanned in pieces of this size, with a check for cancellation between them.
const PIECE_BYTES: usize = 4 << 20;

/// Says which part of a file to search, and what is known of the file.
pub(crate) enum Extent {
    /// The file is not indexed, so it is searched whole unless it proves to be binary.
    Unknown,
    /// The caller named the file, so it is searched even if it is binary.
    Named,
    /// The file is known to be text, and is searched whole.
    Text,
    /// Only these byte ranges are searched. Each comes with the number of its first line.
    Blocks(Vec<Range<usize>>, Vec<u32>),
}

pub(crate) struct Task<'a> {
    pub(crate) path: &'a RelPath,
    pub(crate) stamp: Stamp,
    pub(crate) extent: Extent,
    pub(crate) retain: Retain,
}

impl<'a> Task<'a> {
    pub(crate) fn whole(path: &'a RelPath, stamp: Stamp) -> Self {
        Self {
            path,
            stamp,
            extent: Extent::Unknown,
            retain: Retain::No,
        }
    }

    fn cost(&self) -> usize {
        FILE_COST_BYTES
            + match &self.extent {
                Extent::Blocks(ranges, _) => ranges.iter().map(ExactSizeIterator::len).sum(),
                _ => self.stamp.size as usize,
            }
    }
}

/// Counts the matching lines of each task's file, on as many threads as the work repays.
pub(crate) fn count(
    vfs: &Vfs,
    pattern: &Pattern,
    tasks: &[Task],
    cancel: &Cancel,
) -> Result<Counts> {
    if tasks.is_empty() {
        return Ok(Counts::default());
    }
    let threads =
        (tasks.iter().map(Task::cost).sum::<usize>() / BYTES_PER_THREAD).clamp(1, tasks.len());
    let batches = Batches::new(tasks.len(), (tasks.len() / 256).clamp(1, 32));
    let shares = parallel::run(threads, |is_helper| {
        let mut scanner = pattern.scanner(false);
        if is_helper {
            scanner.use_own_scratch();
        }
        let mut counter = Counter {
            vfs,
            pattern,
            scanner,
            cancel,
            buffer: Vec::new(),
        };
        let mut counts = Counts::default();
        while let Some(batch) = batches.take().filter(|_| !cancel.is_cancelled()) {
            for task in &tasks[batch] {
                counter.add(task, &mut counts);
            }
        }
        counts
    });
    if cancel.is_cancelled() {
        return Err(Error::Cancelled);
    }
    let mut all = Counts::default();
    for counts in shares {
        all.files.extend(counts.files);
        all.notes.extend(counts.notes);
    }
    all.files.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(all)
}

struct Counter<'a> {
    vfs: &'a Vfs,
    pattern: &'a Pattern,
    scanner: Scanner<'a>,
    cancel: &'a Cancel,
    buffer: Vec<u8>,
}

#[derive(Default)]
struct Counted {
    count: u64,
    span: Option<Span>,
    note: Option<Note>,
}

impl Counter<'_> {
    fn add(&mut self, task: &Task, counts: &mut Counts) {
        let counted = match &task.extent {
            Extent::Blocks(ranges, first_lines) => {
                let counted = self.count_blocks(task, ranges, first_lines).transpose();
                counted.unwrap_or_else(|| {
                    tracing::debug!("searching all of {}: it changed since indexing", task.path);
                    self.count_whole(&Task::whole(task.path, task.stamp))
                })
            }
            _ => self.count_whole(task),
        };
        let Counted { count, span, note } = counted.unwrap_or_else(|error| {
            // A file that was deleted after it was listed has no hits, and is no error.
            Counted {
                note: (error.kind() != io::ErrorKind::NotFound).then_some(Note::Unreadable),
                ..Counted::default()
            }
        });
        counts
            .notes
            .extend(note.map(|note| (task.path.clone(), note)));
        if count > 0 {
            counts.files.push(FileHits {
                path: task.path.clone(),
                count,
                stamp: task.stamp,
                span,
                real: None,
            });
        }
    }

    /// Returns `None` if the file has changed since it was indexed.
    fn count_blocks(
        &mut self,
        task: &Task,
        ranges: &[Range<usize>],
        first_lines: &[u32],
    ) -> io::Result<Option<Counted>> {
        let (path, stamp) = (task.path, &task.stamp);
        let (contents, buffer) = (self.vfs.contents(), &mut self.buffer);
        contents.with_ranges(path, stamp, ranges, task.retain, buffer, |bytes_of| {
            let mut counted = Counted::default();
            for (index, range) in ranges.iter().enumerate() {
                let count = count_masked(&mut self.scanner, self.pattern, bytes_of(index));
                if count > 0 {
                    counted.count += count;
                    let span = counted.span.get_or_insert(Span {
                        bytes: range.clone(),
                        first_line: first_lines[index].into(),
                    });
                    span.bytes.end = range.end;
                }
            }
            counted
        })
    }

    /// Returns `None` if the search needs the whole file at once.
    fn count_in_pieces(&mut self, task: &Task) -> io::Result<Option<Counted>> {
        let _whole = self.vfs.contents().exclude_rewrites();
        let real = self.vfs.root().join(task.path.as_path());
        let mut file = self.vfs.open_paged(&real, self.cancel)?;
        let (mut counted, mut long_lines) = (Counted::default(), LongLines::default());
        while let Some(piece) = file.next_piece()? {
            let is_start = piece.first_line == 1 && !piece.starts_mid_line;
            counted.note = note(task, self.pattern, &piece.bytes, is_start).or(counted.note);
            if counted.note == Some(Note::Binary) {
                counted.count = 0;
                break;
            }
            counted.count += match piece.is_part() {
                false => count_masked(&mut self.scanner, self.pattern, &piece.bytes),
                true if !LongLines::can_search(self.pattern) => return Ok(None),
                true => long_lines.hit(self.pattern, &piece).is_some().into(),
            };
        }
        Ok(Some(counted))
    }

    fn count_whole(&mut self, task: &Task) -> io::Result<Counted> {
        if task.stamp.size > MAX_MAPPED_BYTES
            && !self.pattern.multiline
            && let Some(counted) = self.count_in_pieces(task)?
        {
            return Ok(counted);
        }
        let (contents, buffer) = (self.vfs.contents(), &mut self.buffer);
        contents.with_file(task.path, &task.stamp, task.retain, buffer, |bytes| {
            let (bytes, mut counted) = (searchable(bytes), Counted::default());
            counted.note = note(task, self.pattern, &bytes, true);
            if counted.note == Some(Note::Binary) {
                return counted;
            }
            let mut rest = &bytes[..];
            while !rest.is_empty() && !self.cancel.is_cancelled() {
                let end = match self.pattern.multiline {
                    true => rest.len(),
                    false => line_end_after(rest, PIECE_BYTES),
                };
                counted.count += count_masked(&mut self.scanner, self.pattern, &rest[..end]);
                rest = &rest[end..];
            }
            counted
        })
    }
}

/// Returns what these bytes of the task's file show to be in the way of its search.
fn note(task: &Task, pattern: &Pattern, bytes: &[u8], is_start: bool) -> Option<Note> {
    if matches!(task.extent, Extent::Unknown) && memchr::memchr(0, bytes).is_some() {
        return Some(Note::Binary);
    }
    let is_unclassified = !matches!(task.extent, Extent::Text) && !pattern.is_ascii;
    if is_unclassified && std::str::from_utf8(bytes).is_err() {
        return Some(Note::NotUtf8);
    }
    let is_named = matches!(task.extent, Extent::Named);
    (is_named && is_start && vfs::text::looks_binary(bytes)).then_some(Note::SearchedAsBytes)
}

/// Counts the lines that match once they are masked. Only text that has hits is checked for secrets.
fn count_masked(scanner: &mut Scanner, pattern: &Pattern, lines: &[u8]) -> u64 {
    let count = scanner.count(lines);
    match (count > 0 || pattern.seeks_marker).then(|| pattern.masker.bytes(lines)) {
        Some(Cow::Owned(masked)) => scanner.count(&masked),
        _ => count,
    }
}

/// Returns the end of the line that holds the byte at `offset`.
pub(crate) fn line_end_after(bytes: &[u8], offset: usize) -> usize {
    bytes
        .get(offset..)
        .and_then(|rest| memchr::memchr(b'\n', rest))
        .map_or(bytes.len(), |newline| offset + newline + 1)
}
