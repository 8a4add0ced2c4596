//! Runs the matcher over candidates' current bytes.

use std::borrow::Cow;
use std::io;
use std::ops::Range;

use parallel::Batches;
use vfs::{Cancel, FirstWalk, Reader, RelPath, Retain, Stamp, Vfs};

use crate::counts::{Counts, FileHits, Note, Span};
use crate::pattern::{Scanner, line_end_after, searchable, without_line_end};
use crate::ranking::{HitLines, Ranking};
use crate::stream::{LongLines, MAX_MAPPED_BYTES};
use crate::{Error, Pattern, Result};

/// Opening a file costs about as much as scanning this many bytes.
const OPEN_COST_BYTES: usize = 64 << 10;
/// Finding a file's mapping costs about this much.
const LOOKUP_COST_BYTES: usize = 8 << 10;
/// Less work than this does not repay waking a thread.
const BYTES_PER_THREAD: usize = 128 << 10;
/// A large file is scanned in pieces of this size, which stay in the processor's cache from the
/// check for NULs to the search.
const PIECE_BYTES: usize = 128 << 10;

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
        let file = match self.retain {
            Retain::Yes => LOOKUP_COST_BYTES,
            Retain::No => OPEN_COST_BYTES,
        };
        file + match &self.extent {
            Extent::Blocks(ranges, _) => ranges.iter().map(ExactSizeIterator::len).sum(),
            _ => self.stamp.size as usize,
        }
    }
}

/// What every file of one search is confirmed with.
#[derive(Clone, Copy)]
pub(crate) struct Confirmer<'a> {
    pub(crate) vfs: &'a Vfs,
    pub(crate) pattern: &'a Pattern,
    pub(crate) ranking: Option<&'a dyn Ranking>,
    pub(crate) cancel: &'a Cancel,
}

impl<'a> Confirmer<'a> {
    pub(crate) fn wants(&self, path: &RelPath) -> bool {
        self.ranking.is_none_or(|ranking| ranking.wants(path))
    }

    /// Counts the matching lines of each task's file, on as many threads as the work repays.
    pub(crate) fn count(self, tasks: &[Task]) -> Result<Counts> {
        if tasks.is_empty() {
            return Ok(Counts::default());
        }
        let threads = tasks.iter().map(Task::cost).sum::<usize>() / BYTES_PER_THREAD;
        let batches = Batches::new(tasks.len(), (tasks.len() / 128).clamp(1, 32));
        self.on_threads(threads.min(tasks.len()), |counter| {
            let batch = &tasks[batches.take()?];
            batch.iter().for_each(|task| counter.add(task));
            Some(())
        })
    }

    /// Counts the files of the first walk that are `wanted`, as it finds them.
    pub(crate) fn count_walked(
        self,
        walk: &FirstWalk,
        wanted: impl Fn(&RelPath) -> bool + Sync,
    ) -> Result<Counts> {
        let numbers = Batches::new(usize::MAX / 2, 1);
        self.on_threads(usize::MAX, |counter| {
            for (path, stamp) in walk.batch(numbers.take()?.start)?.iter() {
                if wanted(path) {
                    counter.add(&Task::whole(path, *stamp));
                }
            }
            Some(())
        })
    }

    /// Each thread calls `step` until it returns `None`.
    fn on_threads(
        self,
        threads: usize,
        step: impl Fn(&mut Counter<'a>) -> Option<()> + Sync,
    ) -> Result<Counts> {
        let shares = parallel::run(threads, |is_helper| {
            let mut counter = Counter {
                search: self,
                reader: self.vfs.contents().reader(),
                hits: Hits {
                    pattern: self.pattern,
                    scanner: self.pattern.scanner(),
                    lines: self.ranking.map(|_| HitLines::default()),
                },
                counts: Counts::default(),
            };
            if is_helper {
                counter.hits.scanner.use_own_scratch();
            }
            while !self.cancel.is_cancelled() && step(&mut counter).is_some() {}
            counter.counts
        });
        match self.cancel.is_cancelled() {
            true => Err(Error::Cancelled),
            false => Ok(Counts::joined(shares)),
        }
    }
}

/// One thread's part of a search.
struct Counter<'a> {
    search: Confirmer<'a>,
    reader: Reader<'a>,
    hits: Hits<'a>,
    counts: Counts,
}

/// Finds the hits of one file after another.
struct Hits<'a> {
    pattern: &'a Pattern,
    scanner: Scanner<'a>,
    /// The file's hits so far, if they are to be graded.
    lines: Option<HitLines>,
}

impl Hits<'_> {
    fn start_file(&mut self) {
        self.forget_after(0);
    }

    fn forget_after(&mut self, kept: usize) {
        if let Some(lines) = &mut self.lines {
            lines.truncate(kept);
        }
    }

    /// Counts the lines that match once they are masked. Only text that has hits is checked for secrets.
    fn count(&mut self, bytes: &[u8]) -> u64 {
        let earlier = self.lines.as_ref().map_or(0, HitLines::len);
        let count = self.count_as_is(bytes);
        match (count > 0 || self.pattern.seeks_marker).then(|| self.pattern.masker.bytes(bytes)) {
            Some(Cow::Owned(masked)) => {
                self.forget_after(earlier);
                self.count_as_is(&masked)
            }
            _ => count,
        }
    }

    fn count_as_is(&mut self, bytes: &[u8]) -> u64 {
        let mut count = 0;
        self.scanner.search(bytes, |line| {
            count += 1;
            if let Some(lines) = &mut self.lines {
                lines.push(without_line_end(&bytes[line]));
            }
            true
        });
        count
    }
}

#[derive(Default)]
struct Counted {
    count: u64,
    span: Option<Span>,
    note: Option<Note>,
}

impl Counter<'_> {
    fn add(&mut self, task: &Task) {
        if !self.search.wants(task.path) {
            return;
        }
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
        self.counts
            .notes
            .extend(note.map(|note| (task.path.clone(), note)));
        if count > 0 {
            let Hits { scanner, lines, .. } = &self.hits;
            let grade = self
                .search
                .ranking
                .zip(lines.as_ref())
                .map(|(ranking, lines)| {
                    ranking.grade(
                        task.path,
                        &mut lines.iter().map(|it| (it, scanner.column(it))),
                    )
                });
            self.counts.files.push(FileHits {
                path: task.path.clone(),
                count,
                grade: grade.unwrap_or_default(),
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
        self.reader
            .with_ranges(path, stamp, ranges, task.retain, |bytes_of| {
                self.hits.start_file();
                let mut counted = Counted::default();
                for (index, range) in ranges.iter().enumerate() {
                    let count = self.hits.count(bytes_of(index));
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
        let Confirmer {
            vfs,
            pattern,
            cancel,
            ..
        } = self.search;
        let _whole = vfs.contents().exclude_rewrites();
        let mut file = vfs.open_paged(&vfs.root().join(task.path.as_path()), cancel)?;
        self.hits.start_file();
        let (mut counted, mut long_lines) = (Counted::default(), LongLines::default());
        while let Some(piece) = file.next_piece()? {
            let is_start = piece.first_line == 1 && !piece.starts_mid_line;
            counted.note = note(task, pattern, &piece.bytes, is_start).or(counted.note);
            if counted.note == Some(Note::Binary) {
                counted.count = 0;
                break;
            }
            counted.count += match piece.is_part() {
                false => self.hits.count(&piece.bytes),
                true if !LongLines::can_search(pattern) => return Ok(None),
                true => long_lines.hit(pattern, &piece).is_some().into(),
            };
        }
        Ok(Some(counted))
    }

    fn count_whole(&mut self, task: &Task) -> io::Result<Counted> {
        let Confirmer {
            pattern, cancel, ..
        } = self.search;
        if task.stamp.size > MAX_MAPPED_BYTES
            && !pattern.multiline
            && let Some(counted) = self.count_in_pieces(task)?
        {
            return Ok(counted);
        }
        self.reader
            .with_file(task.path, &task.stamp, task.retain, |bytes| {
                self.hits.start_file();
                let (bytes, mut counted) = (searchable(bytes), Counted::default());
                let mut start = 0;
                while start < bytes.len() && !cancel.is_cancelled() {
                    let end = match pattern.multiline {
                        true => bytes.len(),
                        false => line_end_after(&bytes, start + PIECE_BYTES),
                    };
                    let piece = &bytes[start..end];
                    counted.note = note(task, pattern, piece, start == 0).or(counted.note);
                    if counted.note == Some(Note::Binary) {
                        counted.count = 0;
                        break;
                    }
                    counted.count += self.hits.count(piece);
                    start = end;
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
