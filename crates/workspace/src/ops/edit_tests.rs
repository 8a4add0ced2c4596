//! Looks for the tests that reach what an edit changed, without holding the edit up.
//!
//! The search has a thread of its own. If the reply cannot wait for it, it goes on for a while, so
//! that what it parses is cached for the next edit.

use std::ops::RangeInclusive;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::{Duration, Instant};

use edit::EditedFile;
use search::{Phase, Search};
use syntax::{Definition, Language, Project, Reach, ReachingTest, Syntax};
use vfs::{Cancel, RelPath, Vfs};

use super::search::ProjectSearch;
use super::test_command::{Limits, TestRun};
use crate::Request;

/// The reply waits until this long after the files were written.
const REPLY_TIMEOUT: Duration = Duration::from_millis(40);
/// A small project is searched quickly even when cold, so there the reply waits for the answer.
const SMALL_PROJECT_FILES: usize = 500;
const SMALL_PROJECT_TIMEOUT: Duration = Duration::from_secs(1);
const SEARCH_TIMEOUT: Duration = Duration::from_secs(3);
const MAX_SEARCHES: usize = 2;
/// A larger edit gets no search, since no short line could name its tests.
const MAX_FILES: usize = 16;
const MAX_SYMBOLS: usize = 32;
const COMMAND_LIMITS: Limits = Limits { tests: 4, files: 3 };

static SEARCHES: AtomicUsize = AtomicUsize::new(0);

/// Counts as a running search until it is dropped.
struct Slot;

impl Drop for Slot {
    fn drop(&mut self) {
        SEARCHES.fetch_sub(1, SeqCst);
    }
}

pub struct NearestTests {
    /// The list is not empty.
    pub found: Vec<ReachingTest>,
    pub run: Option<TestRun>,
}

/// A search that is under way.
pub struct PendingTests {
    answer: Receiver<Option<NearestTests>>,
    deadline: Instant,
    cancel: Cancel,
}

struct Lookup {
    syntax: Arc<Syntax>,
    search: Arc<Search>,
    vfs: Vfs,
    cancel: Cancel,
    changes: Vec<(RelPath, Arc<str>, Vec<RangeInclusive<usize>>)>,
}

impl Request<'_> {
    /// Starts to look for the nearest tests of the symbols that an edit changed in `files`.
    pub fn start_nearest_tests(&self, files: &[EditedFile]) -> Option<PendingTests> {
        let is_code = |it: &&EditedFile| {
            let text = it.after.as_deref().unwrap_or_default();
            Language::of_text(&it.location.real, text).is_some_and(Language::is_code)
        };
        let files = Some(files).filter(|it| it.len() <= MAX_FILES)?;
        let changes = Vec::from_iter(files.iter().filter(is_code).filter_map(|file| {
            let text = file
                .after
                .as_deref()
                .filter(|_| file.after != file.before)?;
            let text = Some(text).filter(|it| it.len() <= syntax::MAX_PARSE_BYTES)?;
            let lines = match file.before {
                Some(_) => file.changed_lines.clone(),
                None => vec![1..=usize::MAX],
            };
            let path = RelPath::within(self.root(), &file.location.real);
            Some((path, text.into(), lines))
        }));
        if changes.is_empty() {
            return None;
        }
        let is_small = !self.has_more_files_than(SMALL_PROJECT_FILES);
        // Without the index, each step would read the whole tree.
        if !is_small && self.workspace.search.status().phase != Phase::Ready {
            return None;
        }
        let (others, slot) = (SEARCHES.fetch_add(1, SeqCst), Slot);
        if others >= MAX_SEARCHES {
            return None;
        }
        let ((sender, answer), cancel) = (channel(), Cancel::new());
        let lookup = Lookup {
            syntax: self.workspace.syntax.clone(),
            search: self.workspace.search.clone(),
            vfs: self.vfs.clone(),
            cancel: cancel.clone(),
            changes,
        };
        let work = move || {
            let found = lookup.run();
            drop(slot);
            sender.send(found).ok();
        };
        parallel::spawn("nearest tests", work).ok()?;
        Some(PendingTests {
            answer,
            deadline: Instant::now()
                + if is_small {
                    SMALL_PROJECT_TIMEOUT
                } else {
                    REPLY_TIMEOUT
                },
            cancel,
        })
    }
}

impl PendingTests {
    /// Returns `None` if there is no test, or if the search takes too long.
    pub fn finish(self) -> Option<NearestTests> {
        let left = self.deadline.saturating_duration_since(Instant::now());
        match self.answer.recv_timeout(left) {
            Err(RecvTimeoutError::Timeout) => {
                tracing::debug!("naming no tests: the search for them takes too long");
                let cancel = self.cancel.clone();
                let stop_later = move || {
                    self.answer.recv_timeout(SEARCH_TIMEOUT).ok();
                    self.cancel.cancel();
                };
                if std::thread::Builder::new().spawn(stop_later).is_err() {
                    cancel.cancel();
                }
                None
            }
            answer => answer.ok().flatten(),
        }
    }
}

impl Lookup {
    fn run(&self) -> Option<NearestTests> {
        let outlines = parallel::map(&self.changes, |(path, text, _)| {
            self.syntax.outline_for_calls(path.as_path(), text)
        });
        let mut symbols = Vec::new();
        for ((path, text, ranges), outline) in self.changes.iter().zip(outlines) {
            let Ok(outline) = outline else { continue };
            let changed = ranges
                .iter()
                .flat_map(|it| outline.innermost_on(it.clone()));
            symbols.extend(changed.map(|symbol| Definition {
                path: path.clone(),
                text: text.clone(),
                outline: outline.clone(),
                symbol: symbol.clone(),
            }));
        }
        symbols.retain(|it| it.symbol.kind.is_definition() || it.symbol.kind == syntax::Kind::Test);
        symbols.dedup_by_key(|it| (it.path.clone(), it.symbol.name_offset));
        if !(1..=MAX_SYMBOLS).contains(&symbols.len()) {
            return None;
        }
        let search = ProjectSearch {
            engine: &self.search,
            vfs: &self.vfs,
            cancel: &self.cancel,
        };
        let project = Project::new(&self.syntax, &self.vfs, search, &self.cancel).ok()?;
        let found = project.tests_reaching(&symbols, Reach::Nearest).ok()?.found;
        (!found.is_empty()).then(|| NearestTests {
            run: TestRun::of(&project, &self.vfs, &found, COMMAND_LIMITS),
            found,
        })
    }
}
