//! Answers without a process.
//!
//! libgit2 supplies objects, refs, configuration and line diffs. Where its own status, ignore
//! rules, rename detection or history walk differ from git's, the modules here follow git.

mod attributes;
mod commits;
pub mod content;
mod diff;
mod graph;
mod index;
mod log;
mod objects;
pub mod patch;
mod rename;
mod status;
mod worktree;

use std::sync::{Arc, Once};

use git2::{ErrorCode, Oid, Repository};
use parking_lot::Mutex;
use vfs::watch;

use self::attributes::{Attributes, Conversion};
use self::index::Index;
use self::objects::Objects;
use crate::backend::{Answers, Caller, Comparison, Stored, Walk};
use crate::layout::Layout;
use crate::probe::{self, Settings};
use crate::program::Program;
use crate::revision::Names;
use crate::{Commit, Diff, Result, Status};

/// Each handle has caches of its own, so only a few are kept.
const IDLE_HANDLES: usize = 2;

/// What lasts between calls.
#[derive(Default)]
pub struct Native {
    /// A libgit2 repository serves one thread at a time.
    idle: Mutex<Vec<Repository>>,
    index: Mutex<Arc<Index>>,
    tracker: Arc<Mutex<worktree::Tracker>>,
    staged: Last<StagedKey, Arc<[objects::Change]>>,
    distance: Last<(Oid, Oid), (usize, usize)>,
    has_replacements: Last<u64, bool>,
}

/// HEAD's tree, the index and the scope.
type StagedKey = (Option<Oid>, index::Version, Vec<u8>);

/// Remembers the answer for the latest key.
struct Last<K, V>(Mutex<Option<(K, V)>>);

impl<K, V> Default for Last<K, V> {
    fn default() -> Self {
        Self(Mutex::new(None))
    }
}

impl<K: PartialEq, V: Clone> Last<K, V> {
    fn get(&self, key: K, compute: impl FnOnce() -> Result<V>) -> Result<V> {
        if let Some((_, value)) = self.0.lock().as_ref().filter(|(known, _)| *known == key) {
            return Ok(value.clone());
        }
        let value = compute()?;
        *self.0.lock() = Some((key, value.clone()));
        Ok(value)
    }
}

impl Native {
    pub fn new(watch: watch::Backend) -> Self {
        // Git does not hash each object that it reads either; zlib's checksum still applies.
        static TUNED: Once = Once::new();
        TUNED.call_once(|| {
            git2::opts::strict_hash_verification(false);
            // Walks here read no object twice, and this cache would grow to 256 MB.
            git2::opts::enable_caching(false);
        });
        Self {
            tracker: Arc::new(Mutex::new(worktree::Tracker::new(watch))),
            ..Self::default()
        }
    }

    /// The same status, with libgit2's view of the configuration dropped.
    pub fn reopened(&self) -> Self {
        Self {
            tracker: self.tracker.clone(),
            index: Mutex::new(self.index.lock().clone()),
            ..Self::default()
        }
    }

    pub fn handle(&self, layout: &Layout) -> Result<Handle<'_>> {
        let idle = self.idle.lock().pop();
        Ok(Handle {
            repo: Some(idle.map_or_else(|| probe::open(layout), Ok)?),
            home: self,
        })
    }

    pub fn request<'a>(
        &'a self,
        handle: &'a Handle<'_>,
        settings: &'a Settings,
        program: &'a Program<'a>,
    ) -> Result<Request<'a>> {
        let Program { layout, caller } = *program;
        let repo = handle.repo.as_ref().expect("taken only on drop");
        let file = layout.git_dir.join("index");
        let mut index = self.index.lock();
        if !index.is_current(&file) {
            *index = Arc::new(Index::load(&file));
        }
        Ok(Request {
            layout,
            caller,
            settings,
            program,
            repo,
            objects: Objects::of(repo)?,
            index: index.clone(),
            kept: self,
        })
    }
}

/// A libgit2 repository on loan.
pub struct Handle<'a> {
    repo: Option<Repository>,
    home: &'a Native,
}

impl Drop for Handle<'_> {
    fn drop(&mut self) {
        let mut idle = self.home.idle.lock();
        if idle.len() < IDLE_HANDLES {
            idle.extend(self.repo.take());
        }
    }
}

/// One call.
pub struct Request<'a> {
    layout: &'a Layout,
    caller: &'a Caller<'a>,
    settings: &'a Settings,
    program: &'a Program<'a>,
    repo: &'a Repository,
    objects: Objects<'a>,
    index: Arc<Index>,
    kept: &'a Native,
}

impl Request<'_> {
    /// What, beyond the configuration, calls for the `git` program now.
    pub fn unsupported(&self) -> Result<Option<&'static str>> {
        let stamp = probe::replacements_stamp(self.layout);
        let replaced = self.kept.has_replacements.get(stamp, || {
            Ok(self
                .repo
                .references_glob("refs/replace/*")?
                .next()
                .is_some())
        })?;
        Ok(self
            .index
            .unsupported
            .or(replaced.then_some("replace refs")))
    }

    fn attributes(&self) -> Attributes<'_> {
        Attributes::new(self)
    }

    fn tree_of(&self, commit: &str) -> Result<Oid> {
        Ok(self.repo.find_commit(commit.parse()?)?.tree_id())
    }
}

impl Names for Request<'_> {
    fn commit_id(&self, name: &str) -> Result<Option<String>> {
        // HEAD and its like need no search through object ids and ref prefixes.
        let found = match name {
            "HEAD" => self.repo.head().and_then(|head| head.peel_to_commit()),
            _ => self
                .repo
                .revparse_single(name)
                .and_then(|object| object.peel_to_commit()),
        };
        match found {
            Ok(commit) => Ok(Some(commit.id().to_string())),
            // libgit2 lacks `@{push}` and some forms of date, and counts trees against a short id.
            Err(error) if name.contains("@{") || error.code() == ErrorCode::Ambiguous => {
                self.program.commit_id(name)
            }
            Err(_) => Ok(None),
        }
    }

    fn ref_names(&self) -> Result<Vec<String>> {
        Ok(self
            .repo
            .references()?
            .flatten()
            .filter_map(|name| name.shorthand().ok().map(str::to_owned))
            .collect())
    }

    fn merge_bases(&self, a: &str, b: &str) -> Result<Vec<String>> {
        match self.repo.merge_bases(a.parse()?, b.parse()?) {
            Err(error) if error.code() == ErrorCode::NotFound => Ok(Vec::new()),
            bases => Ok(bases?.iter().map(Oid::to_string).collect()),
        }
    }
}

impl Answers for Request<'_> {
    fn status(&self, scope: &[u8]) -> Result<Status> {
        status::status(self, scope)
    }

    fn diff(&self, comparison: &Comparison, scope: &[u8]) -> Result<Diff> {
        diff::diff(self, comparison, scope)
    }

    fn log(&self, walk: &Walk) -> Result<Vec<Commit>> {
        self.describe(&log::walk(self, walk)?)
    }

    fn commit(&self, id: &str) -> Result<Commit> {
        Ok(self.describe(&[id.parse()?])?.remove(0))
    }

    fn stored(&self, commit: &str, path: &[u8]) -> Result<Stored> {
        Ok(match self.objects.lookup(self.tree_of(commit)?, path)? {
            None => Stored::Nothing,
            Some(item) if item.is_folder() || item.mode == objects::SUBMODULE => Stored::Folder,
            Some(item) => self
                .objects
                .blob(item.id)?
                .map_or(Stored::TooLarge, Stored::File),
        })
    }

    fn would_store(&self, path: &[u8]) -> Result<Option<Vec<u8>>> {
        match self.attributes().conversion(path) {
            Conversion::External => Ok(None),
            conversion => self.read_converted(path, conversion),
        }
    }
}
