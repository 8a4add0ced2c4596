//! Parses a project's code while its agent thinks, so that a first question finds the outlines and
//! imports cached. No answer depends on it, and it gives way to every request.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use search::{Pause, Search};
use syntax::{Language, Origin, Syntax};
use vfs::{Cursor, RelPath, Vfs, View};

use crate::known_secrets::KnownSecrets;
use crate::settings::Settings;
use crate::{Caller, Result, Variables};

/// With less code than this, any question can parse what it needs in a moment.
const MIN_PROJECT_BYTES: u64 = 256 << 10;
/// A pass parses at most this much, which takes some tens of seconds on one core.
const BUDGET_BYTES: u64 = 32 << 20;
/// With more code than this, the budget would cover too few of the files that a question needs.
const MAX_PROJECT_BYTES: u64 = 8 * BUDGET_BYTES;
/// A parse cannot pause, so a larger file would hold a core for too long.
const MAX_FILE_BYTES: u64 = 1 << 20;
/// A language with a smaller share of the code does not repay the memory that its grammar takes.
const MIN_LANGUAGE_PERCENT: u64 = 5;
const INDEX_RECHECK: Duration = Duration::from_millis(50);

pub(crate) struct ParseAhead {
    pub settings: Arc<Settings>,
    pub secrets: Arc<KnownSecrets>,
    pub search: Arc<Search>,
    pub syntax: Arc<Syntax>,
    pub vfs: Vfs,
    pub state: Mutex<State>,
}

#[derive(Default)]
pub(crate) enum State {
    #[default]
    NotStarted,
    Running,
    Done(Covered),
    /// The project is too small or too large, or a pass has panicked.
    Off,
}

/// The files of these languages have been parsed as they were at the cursor.
pub(crate) struct Covered {
    languages: Vec<&'static str>,
    cursor: Cursor,
}

/// A file of the project's own code.
struct SourceFile {
    path: RelPath,
    language: &'static str,
    bytes: u64,
}

impl ParseAhead {
    /// Starts a pass in the background, unless one runs or no file is known to have changed.
    pub fn start(self: &Arc<Self>, caller: &Caller) {
        let mut state = self.state.lock();
        let earlier = match std::mem::replace(&mut *state, State::Running) {
            State::NotStarted => None,
            State::Done(covered) if covered.cursor < self.vfs.last_cursor() => Some(covered),
            other => return *state = other,
        };
        let (this, variables) = (self.clone(), caller.variables.clone());
        let work = move || {
            let pass = std::panic::AssertUnwindSafe(|| this.pass(earlier.as_ref(), &variables));
            let next = match std::panic::catch_unwind(pass) {
                Ok(Ok(Some(covered))) => State::Done(covered),
                // The cause, such as a broken setting, may be gone by the next call.
                Ok(Err(error)) => {
                    tracing::debug!("parsing ahead later: {}", error.message);
                    earlier.map_or(State::NotStarted, State::Done)
                }
                Ok(Ok(None)) | Err(_) => State::Off,
            };
            *this.state.lock() = next;
        };
        if let Err(error) = parallel::spawn("parse ahead", work) {
            tracing::warn!("parsing files only when they are asked about: {error}");
            *state = State::Off;
        }
    }

    pub fn is_running(&self) -> bool {
        matches!(*self.state.lock(), State::Running)
    }

    /// Returns `None` if the project's size rules parsing ahead out.
    fn pass(&self, earlier: Option<&Covered>, variables: &Variables) -> Result<Option<Covered>> {
        std::thread::sleep(INDEX_RECHECK);
        while self.search.is_indexing() {
            std::thread::sleep(INDEX_RECHECK);
        }
        let give_way = |pause: &mut Pause| self.search.give_way(pause);
        give_way(&mut Pause::unbounded());
        let view = self.current_vfs(variables)?.sync()?;
        let (cursor, is_first) = (view.cursor(), earlier.is_none());
        let mut files = source_files(&view, earlier.map(|it| it.cursor));
        drop(view);

        let total: u64 = files.iter().map(|it| it.bytes).sum();
        if is_first && total < MIN_PROJECT_BYTES {
            return Ok(None);
        }
        let languages =
            earlier.map_or_else(|| main_languages(&files, total), |it| it.languages.clone());
        files.retain(|it| languages.contains(&it.language));
        Syntax::compile_queries(files.iter().map(|it| it.path.as_path()));
        if total > MAX_PROJECT_BYTES {
            return Ok(None);
        }
        // A large file is both the slowest to parse and the likeliest to hold a hit.
        files.sort_by_key(|it| (Origin::of(it.path.as_path()), Reverse(it.bytes)));
        let mut spent = 0;
        files.retain(|it| {
            spent += it.bytes;
            spent <= BUDGET_BYTES
        });
        tracing::debug!("parsing {} files ahead", files.len());
        let threads = parallel::cores() / 2;
        parallel::map_with(&files, threads, Pause::unbounded, |pause, file| {
            give_way(pause);
            if let Ok(vfs) = self.current_vfs(variables)
                && let Some((_, bytes)) = vfs.read_plain(&file.path, MAX_FILE_BYTES)
            {
                let text = vfs::text::decode(&bytes).text;
                self.syntax.parse_ahead(file.path.as_path(), &text);
            }
        });
        Ok(Some(Covered { languages, cursor }))
    }

    /// Returns the files as a request would see them now, so that no secret reaches the cache.
    fn current_vfs(&self, variables: &Variables) -> Result<Vfs> {
        let (_, mut policy) = self.settings.load()?;
        policy.masker = self.secrets.refresh(Some(variables));
        Ok(self.vfs.with_policy(policy))
    }
}

/// Lists the project's own code and tests, or only those files that have changed `since`.
fn source_files(view: &View, since: Option<Cursor>) -> Vec<SourceFile> {
    let source_file = |(path, entry): (&RelPath, &vfs::FileEntry)| {
        let language = Language::of(path.as_path()).filter(|it| it.is_code())?;
        let is_wanted = match Origin::of(path.as_path()) {
            Origin::Source | Origin::Test => true,
            // Questions about its neighbours need such a file too.
            Origin::Generated => language.has_folder_scope(),
            Origin::Document | Origin::Vendored => false,
        };
        (is_wanted && entry.stamp.size <= MAX_FILE_BYTES).then(|| SourceFile {
            path: path.clone(),
            language: language.name,
            bytes: entry.stamp.size,
        })
    };
    match since.map(|it| view.changes_since(it)) {
        Some(log) if !log.overflowed => (log.changes.iter())
            .filter_map(|(path, _)| source_file((path, view.get(path)?)))
            .collect(),
        _ => view.files().filter_map(source_file).collect(),
    }
}

fn main_languages(files: &[SourceFile], total: u64) -> Vec<&'static str> {
    let mut sizes = BTreeMap::<_, u64>::new();
    for file in files {
        *sizes.entry(file.language).or_default() += file.bytes;
    }
    sizes.retain(|_, bytes| *bytes * 100 >= total * MIN_LANGUAGE_PERCENT);
    sizes.into_keys().collect()
}
