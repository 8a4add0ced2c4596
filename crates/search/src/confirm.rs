//! Runs the matcher over candidates' current bytes.

use std::io;
use std::ops::Range;

use parallel::Batches;
use vfs::{Cancel, Contents, RelPath, Retain, Stamp, Vfs};

use crate::found::{FileHits, Note, Tally};
use crate::pattern::{Scanner, searchable};
use crate::{Error, Line, Pattern, Result};

/// Fetching a file costs about as much as scanning this many bytes.
const FILE_COST_BYTES: usize = 8 << 10;
/// Less work than this does not repay starting a thread.
const BYTES_PER_THREAD: usize = 1 << 20;
/// Cancellation is noticed between pieces of this size.
const PIECE_BYTES: usize = 4 << 20;

/// Whole lines of a file, as the index last saw it.
#[derive(Clone, Debug)]
pub(crate) struct Span {
    pub(crate) bytes: Range<usize>,
    pub(crate) first_line: u64,
}

pub(crate) enum Extent {
    /// Not indexed, so it may be binary.
    Unknown,
    /// Searched even if binary.
    Named,
    /// Known to be text, and searched whole.
    Text,
    /// Byte ranges, and the number of each one's first line.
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

    pub(crate) fn named(path: &'a RelPath, stamp: Stamp) -> Self {
        Self {
            extent: Extent::Named,
            ..Self::whole(path, stamp)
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

pub(crate) fn count(
    vfs: &Vfs,
    pattern: &Pattern,
    tasks: &[Task],
    cancel: &Cancel,
) -> Result<Tally> {
    if tasks.is_empty() {
        return Ok(Tally::default());
    }
    let threads =
        (tasks.iter().map(Task::cost).sum::<usize>() / BYTES_PER_THREAD).clamp(1, tasks.len());
    let batches = Batches::new(tasks.len(), (tasks.len() / 256).clamp(1, 32));
    let tallies = parallel::run(threads, |is_helper| {
        let scanner = pattern.counting_scanner();
        let scanner = if is_helper {
            scanner.with_own_scratch()
        } else {
            scanner
        };
        let mut counter = Counter {
            contents: vfs.contents(),
            pattern,
            scanner,
            cancel,
            buffer: Vec::new(),
        };
        let mut tally = Tally::default();
        while let Some(batch) = batches.take().filter(|_| !cancel.is_cancelled()) {
            tasks[batch]
                .iter()
                .for_each(|task| counter.add(task, &mut tally));
        }
        tally
    });
    if cancel.is_cancelled() {
        return Err(Error::Cancelled);
    }
    let mut all = Tally::default();
    for tally in tallies {
        all.files.extend(tally.files);
        all.notes.extend(tally.notes);
    }
    all.files.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(all)
}

struct Counter<'a> {
    contents: &'a Contents,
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
    fn add(&mut self, task: &Task, tally: &mut Tally) {
        let counted = match &task.extent {
            Extent::Blocks(ranges, first_lines) => {
                let counted = self.count_blocks(task, ranges, first_lines).transpose();
                counted.unwrap_or_else(|| self.count_whole(&Task::whole(task.path, task.stamp)))
            }
            _ => self.count_whole(task),
        };
        let Counted { count, span, note } = counted.unwrap_or_else(|error| {
            // A file that is gone since the barrier has no hits to miss.
            Counted {
                note: (error.kind() != io::ErrorKind::NotFound).then_some(Note::Unreadable),
                ..Counted::default()
            }
        });
        tally
            .notes
            .extend(note.map(|note| (task.path.clone(), note)));
        if count > 0 {
            tally.files.push(FileHits {
                path: task.path.clone(),
                count,
                stamp: task.stamp,
                span,
                real: None,
            });
        }
    }

    /// `None` if the file has changed since it was indexed.
    fn count_blocks(
        &mut self,
        task: &Task,
        ranges: &[Range<usize>],
        first_lines: &[u32],
    ) -> io::Result<Option<Counted>> {
        self.contents.with_ranges(
            task.path,
            &task.stamp,
            ranges,
            task.retain,
            &mut self.buffer,
            |bytes_of| {
                let mut counted = Counted::default();
                for (index, range) in ranges.iter().enumerate() {
                    let count = self.scanner.count(bytes_of(index));
                    if count > 0 {
                        counted.count += count;
                        counted
                            .span
                            .get_or_insert(Span {
                                bytes: range.clone(),
                                first_line: first_lines[index].into(),
                            })
                            .bytes
                            .end = range.end;
                    }
                }
                counted
            },
        )
    }

    fn count_whole(&mut self, task: &Task) -> io::Result<Counted> {
        self.contents.with_file(
            task.path,
            &task.stamp,
            task.retain,
            &mut self.buffer,
            |bytes| {
                let bytes = searchable(bytes);
                if matches!(task.extent, Extent::Unknown) && memchr::memchr(0, &bytes).is_some() {
                    return Counted {
                        note: Some(Note::Binary),
                        ..Counted::default()
                    };
                }
                let is_unclassified =
                    !matches!(task.extent, Extent::Text) && !self.pattern.is_ascii;
                let note = (is_unclassified && std::str::from_utf8(&bytes).is_err())
                    .then_some(Note::NotUtf8);
                let (mut rest, mut count) = (&bytes[..], 0);
                while !rest.is_empty() && !self.cancel.is_cancelled() {
                    let piece;
                    (piece, rest) = rest.split_at(if self.pattern.multiline {
                        rest.len()
                    } else {
                        line_end_after(rest, PIECE_BYTES)
                    });
                    count += self.scanner.count(piece);
                }
                Counted {
                    count,
                    span: None,
                    note,
                }
            },
        )
    }
}

/// The end of the line that holds the byte at `offset`.
pub(crate) fn line_end_after(bytes: &[u8], offset: usize) -> usize {
    bytes
        .get(offset..)
        .and_then(|rest| memchr::memchr(b'\n', rest))
        .map_or(bytes.len(), |newline| offset + newline + 1)
}

pub(crate) fn lines(vfs: &Vfs, pattern: &Pattern, file: &FileHits, limit: usize) -> Vec<Line> {
    let path = file.real.as_ref().unwrap_or(&file.path);
    let Ok(stamp) = Stamp::at(&vfs.root().join(path.as_path())) else {
        return Vec::new();
    };
    let (contents, mut buffer) = (vfs.contents(), Vec::new());
    let in_span = file
        .span
        .as_ref()
        .filter(|_| stamp == file.stamp)
        .and_then(|span| {
            let ranges = std::slice::from_ref(&span.bytes);
            let lines =
                contents.with_ranges(path, &stamp, ranges, Retain::No, &mut buffer, |bytes_of| {
                    let mut lines = Vec::new();
                    pattern.numbering_scanner().collect(
                        bytes_of(0),
                        span.first_line,
                        limit,
                        &mut lines,
                    );
                    lines
                });
            lines.ok()?
        });
    let in_whole = || {
        contents
            .with_file(path, &stamp, Retain::No, &mut buffer, |bytes| {
                pattern.lines_in(bytes, limit)
            })
            .ok()
    };
    in_span.or_else(in_whole).unwrap_or_default()
}
