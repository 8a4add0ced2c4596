//! The backend that works inside this process.
//!
//! libgit2 supplies objects, refs, configuration and line diffs. Where its own status, ignore
//! rules, rename detection or history walk differ from git's, the modules here follow git. The
//! few jobs that only git can do are passed to the `program` backend.

mod attributes;
mod commits;
mod content;
mod diff;
mod graph;
mod handles;
mod index;
mod log;
mod memo;
mod objects;
mod rename;
mod request;
mod status;
mod worktree;

use std::sync::{Arc, Once};

use git2::{ErrorClass, ErrorCode, Oid, Repository};
use parking_lot::Mutex;
use vfs::{TruncationGuard, watch};

pub use self::index::{Index, Stat};
pub use self::worktree::{Ignores, StatusQuery, Submodule};

use self::attributes::{Attributes, Conversion};
use self::handles::Handles;
use self::memo::Memo;
use self::objects::Objects;
use self::request::Request;
use self::worktree::{NewSubmodule, Tracker, Worktree};
use crate::backend::{Caller, Comparison, Content, Reader, Target, TreeEntry, Walk};
use crate::error::{Error, Result};
use crate::model::{Backend, BlameHunk, Commit, Diff, Lines, Status};
use crate::object::{FILE, FOLDER, SUBMODULE};
use crate::probe::{self, Settings};
use crate::program::Program;

/// What this backend keeps for one repository between calls.
#[derive(Default)]
pub struct Cache {
    handles: Handles,
    index: Mutex<Arc<Index>>,
    tracker: Arc<Mutex<Tracker>>,
    status: status::Memos,
    has_replace_refs: Memo<u64, bool>,
}

impl Cache {
    /// `reason` tells the log why the first status has to scan the whole worktree.
    pub fn new(watch: watch::Backend, reason: &'static str) -> Self {
        static TUNED: Once = Once::new();
        TUNED.call_once(|| {
            // Git does not hash each object that it reads either. zlib's checksum still applies.
            git2::opts::strict_hash_verification(false);
            // Walks here read no object twice, and this cache would grow to 256 MB.
            git2::opts::enable_caching(false);
        });
        Self {
            tracker: Arc::new(Mutex::new(Tracker::new(watch, reason))),
            ..Self::default()
        }
    }

    /// Keeps the status, but drops the libgit2 handles, which hold the old configuration.
    pub fn reopened(&self) -> Self {
        Self {
            tracker: self.tracker.clone(),
            index: Mutex::new(self.index.lock().clone()),
            ..Self::default()
        }
    }

    /// Runs `work` with this backend, or with the `git` program if the index or the refs need it.
    pub fn read<T>(
        &self,
        caller: &Caller<'_>,
        settings: &Settings,
        new_submodule: NewSubmodule,
        work: impl FnOnce(&dyn Reader) -> Result<T>,
    ) -> Result<T> {
        let guard = TruncationGuard::enter();
        let handle = self.handles.take(caller.layout)?;
        let repo = &handle.repo;
        let index = self.current_index(caller);
        let stamp = probe::replace_refs_stamp(caller.layout);
        let has_replace_refs = self.has_replace_refs.get(stamp, || {
            Ok(repo.references_glob("refs/replace/*")?.next().is_some())
        })?;
        let result = match index
            .unsupported
            .or(has_replace_refs.then_some("replace refs"))
        {
            Some(reason) => work(&Program::new(caller, reason)),
            None => work(&Native {
                request: &Request {
                    caller,
                    settings,
                    repo,
                    objects: Objects::of(repo)?,
                    index,
                },
                cache: self,
                new_submodule,
            }),
        };
        if guard.saw_truncation() {
            self.handles.close_all();
            let cause = "one of its files was truncated while it was being read";
            return Err(Error::Corrupt(cause.to_owned()));
        }
        // A submodule's handle is not kept, since each repository that keeps one needs a timer.
        if caller.vfs.is_some() && !matches!(result, Err(Error::Corrupt(_))) {
            self.handles.put_back(handle);
        }
        result
    }

    fn current_index(&self, caller: &Caller<'_>) -> Arc<Index> {
        let file = caller.layout.git_dir.join("index");
        let mut index = self.index.lock();
        if !index.is_current(&file) {
            *index = Arc::new(Index::load(&file));
        }
        index.clone()
    }
}

struct Native<'a> {
    request: &'a Request<'a>,
    cache: &'a Cache,
    new_submodule: NewSubmodule,
}

impl Native<'_> {
    fn worktree(&self) -> Result<Worktree> {
        let mut tracker = self.cache.tracker.lock();
        tracker.refresh(self.request, self.new_submodule)
    }

    fn program(&self, reason: &'static str) -> Program<'_> {
        Program::new(self.request.caller, reason)
    }
}

/// Tells a ref whose commit cannot be read from a name that means nothing, such as a wrong id.
fn is_damage(repo: &Repository, name: &str, error: &git2::Error) -> bool {
    let is_unreadable = |id| repo.find_object(id, None).is_err();
    match repo.resolve_reference_from_short_name(name) {
        _ if name == "HEAD" => error.code() != ErrorCode::UnbornBranch,
        Ok(reference) => reference.target().is_some_and(is_unreadable),
        Err(_) => error.class() == ErrorClass::Zlib,
    }
}

impl Reader for Native<'_> {
    fn backend(&self) -> Backend {
        Backend::Libgit2
    }

    fn commit_id(&self, name: &str) -> Result<Option<String>> {
        let repo = self.request.repo;
        // HEAD needs no search through object ids and ref prefixes.
        let found = match name {
            "HEAD" => repo.head().and_then(|head| head.peel_to_commit()),
            _ => repo
                .revparse_single(name)
                .and_then(|it| it.peel_to_commit()),
        };
        match found {
            Ok(commit) => Ok(Some(commit.id().to_string())),
            // libgit2 lacks `@{push}` and some forms of date. It also calls a short id ambiguous
            // when only a tree or a blob shares it.
            Err(error) if name.contains("@{") || error.code() == ErrorCode::Ambiguous => {
                self.program("an unusual revision").commit_id(name)
            }
            Err(error) if is_damage(repo, name, &error) => Err(Error::Corrupt(format!(
                "the commit of {name} is missing or damaged ({})",
                error.message()
            ))),
            Err(_) => Ok(None),
        }
    }

    fn ref_names(&self) -> Result<Vec<String>> {
        let refs = self.request.repo.references()?.flatten();
        Ok(refs
            .flat_map(|it| it.shorthand().map(String::from))
            .collect())
    }

    fn merge_bases(&self, a: &str, b: &str) -> Result<Vec<String>> {
        match self.request.repo.merge_bases(a.parse()?, b.parse()?) {
            Err(error) if error.code() == ErrorCode::NotFound => Ok(Vec::new()),
            bases => Ok(bases?.iter().map(Oid::to_string).collect()),
        }
    }

    fn status(&self, scope: &[u8]) -> Result<Status> {
        status::status(self.request, &self.cache.status, self.worktree()?, scope)
    }

    fn is_in_index(&self, path: &[u8]) -> Result<bool> {
        let request = self.request;
        Ok(!request.entries_at(path).is_empty() || !request.entries_below(path).is_empty())
    }

    fn diff(&self, comparison: &Comparison, scope: &[u8]) -> Result<Diff> {
        let worktree = match comparison.target {
            Target::Worktree => self.worktree()?,
            _ => Worktree::default(),
        };
        diff::diff(self.request, comparison, worktree, scope)
    }

    fn log(&self, walk: &Walk) -> Result<Vec<Commit>> {
        if walk.lines.is_some() || walk.glob.is_some() {
            return self.program("the log of lines or of a glob").log(walk);
        }
        if !walk.filter.is_empty() {
            return self.program("a log with a filter").log(walk);
        }
        commits::describe(self.request.repo, &log::walk(self.request, walk)?)
    }

    fn commit(&self, id: &str) -> Result<Commit> {
        Ok(commits::describe(self.request.repo, &[id.parse()?])?.remove(0))
    }

    fn blame(&self, commit: Option<&str>, path: &[u8], lines: &Lines) -> Result<Vec<BlameHunk>> {
        let result = self
            .program("its blame is faster")
            .blame(commit, path, lines);
        if let (Err(Error::NoProgram), Some(commit)) = (&result, commit) {
            tracing::debug!("falling back to libgit2's blame: git is not installed");
            return commits::blame(self.request.repo, commit, path, lines);
        }
        result
    }

    fn content_at(&self, commit: &str, path: &[u8]) -> Result<Content> {
        let objects = &self.request.objects;
        Ok(match objects.lookup(self.request.tree_of(commit)?, path)? {
            None => Content::Missing,
            Some(object) if matches!(object.mode, FOLDER | SUBMODULE) => Content::Folder,
            Some(file) => objects
                .blob(file.id)?
                .map_or(Content::TooLarge, Content::File),
        })
    }

    fn entries(&self, commit: &str, scope: &[u8]) -> Result<Vec<TreeEntry>> {
        let tree = Some(self.request.tree_of(commit)?);
        let added = self.request.objects.diff_trees(None, tree, scope)?;
        let entries = added.into_iter().filter_map(|change| {
            Some(TreeEntry {
                mode: change.new?.mode,
                id: change.new?.id.to_string(),
                path: change.path,
            })
        });
        Ok(entries.collect())
    }

    fn sizes(&self, blobs: &[&str]) -> Result<Vec<u64>> {
        let size = |id: &&str| Ok(self.request.objects.size(id.parse()?)? as u64);
        blobs.iter().map(size).collect()
    }

    fn read_blobs(&self, blobs: &[&str], visit: &mut dyn FnMut(Option<Vec<u8>>)) -> Result<()> {
        for id in blobs {
            self.request.caller.check_cancelled()?;
            visit(self.request.objects.blob(id.parse()?)?);
        }
        Ok(())
    }

    fn worktree_blob(&self, path: &[u8]) -> Result<Option<Vec<u8>>> {
        match Attributes::new(self.request).conversion(path, FILE) {
            Conversion::External => Ok(None),
            conversion => content::read_converted(self.request, path, conversion),
        }
    }
}
