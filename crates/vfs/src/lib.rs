//! The root, the file set, mapped contents, the watcher and the change log.
//!
//! Invariant: what [`Vfs::sync`] and [`Vfs::read`] return reflects every write
//! that finished before they were called.

mod cancel;
mod changes;
mod contents;
mod error;
mod location;
mod mapping;
mod nearest;
mod path;
mod scope;
mod sentinel;
mod stamp;
pub mod text;
mod tree;
mod view;
mod walk;
pub mod watch;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use policy::Policy;

pub use cancel::Cancel;
pub use changes::{ChangeKind, Changes, Cursor};
pub use contents::{Content, Contents, MAX_READ_BYTES, Retain, Version, read_small};
pub use error::{Error, Result};
pub use location::Location;
pub use mapping::Mapping;
pub use path::RelPath;
pub use scope::{Globs, Scope, Source};
pub use stamp::Stamp;
pub use tree::WatchStatus;
pub use view::{FileEntry, View};

use tree::Tree;

const CRAWL_PATIENCE: Duration = Duration::from_millis(100);

/// One project's files, as one policy allows them. Clones share the file set and the mappings.
#[derive(Clone)]
pub struct Vfs {
    policy: Policy,
    contents: Arc<Contents>,
    /// The tree is absent where the root is too broad to crawl.
    tree: Option<Arc<Mutex<Tree>>>,
    last_cursor: Arc<Mutex<Cursor>>,
}

impl Vfs {
    /// Opens a root under the default policy. Nothing is crawled until the first [`Vfs::sync`].
    pub fn open(root: impl AsRef<Path>, backend: watch::Backend) -> Result<Self> {
        let named = root.as_ref();
        let root = named
            .canonicalize()
            .map_err(|source| Error::io(named.display(), source))?;
        if !root.is_dir() {
            return Err(Error::NotAFolder(root.display().to_string()));
        }
        let contents = Arc::new(Contents::new(root.clone()));
        let tree = (!worktree::is_too_broad(&root)).then(|| {
            Arc::new(Mutex::new(Tree::new(
                root.clone(),
                backend,
                contents.clone(),
            )))
        });
        let policy = Policy::new(&root, Default::default())?;
        let last_cursor = Mutex::new(
            tree.as_ref()
                .map(|tree| tree.lock().cursor())
                .unwrap_or_default(),
        );
        Ok(Self {
            policy,
            contents,
            tree,
            last_cursor: Arc::new(last_cursor),
        })
    }

    /// The root, with links resolved.
    pub fn root(&self) -> &Path {
        self.policy.root()
    }

    /// Whether the root is `/` or a home folder, which is never crawled or changed.
    pub fn is_too_broad(&self) -> bool {
        self.tree.is_none()
    }

    /// Returns the same files under another policy, which must be for the same root.
    pub fn with_policy(&self, policy: Policy) -> Self {
        Self {
            policy,
            contents: self.contents.clone(),
            tree: self.tree.clone(),
            last_cursor: self.last_cursor.clone(),
        }
    }

    pub fn policy(&self) -> &Policy {
        &self.policy
    }

    /// Judges the name alone; [`Vfs::resolve`] also follows links.
    pub fn is_denied(&self, path: &RelPath) -> bool {
        self.policy.deny_list().denies(path.as_path())
    }

    /// Checks a caller's path against the root and the deny list. It need not exist.
    pub fn resolve(&self, path: &str) -> Result<Location> {
        self.resolve_path(RelPath::parse(path).as_path())
    }

    /// [`Vfs::resolve`] for a path that is not in quoted form.
    pub fn resolve_path(&self, path: &Path) -> Result<Location> {
        location::resolve(&self.policy, path)
    }

    /// A copy of a regular file's current bytes.
    pub fn read(&self, location: &Location) -> Result<Content> {
        self.contents.read(location)
    }

    /// Returns the hash that [`Vfs::read`] would give for a file of `view`. It is computed on first
    /// use, and costs one `stat` from then until the file changes.
    ///
    /// The result is `None` if the file is not listed, has changed since `view` was taken, or was
    /// written too recently for its stamp to be trusted. The caller must then read the file.
    pub fn content_hash(&self, view: &View, path: &RelPath) -> Option<Version> {
        let entry = view.get(path)?;
        self.contents.hash(path, entry.stamp, entry.changed_at)
    }

    pub fn contents(&self) -> &Contents {
        &self.contents
    }

    /// The freshness barrier: the file set as of now.
    pub fn sync(&self) -> Result<View> {
        let shared = self.tree()?;
        let mut tree = shared.lock();
        let view = tree.sync(self.policy.shared_deny_list())?;
        *self.last_cursor.lock() = view.cursor();
        if tree.take_sweep_turn() {
            tree::sweep_in_background(Arc::downgrade(shared), view.clone());
        }
        Ok(tree.restrict(view, self.policy.deny_list()))
    }

    /// Returns the whole file set as of the events so far, without the barrier's other checks.
    ///
    /// It tells a caller that has passed the barrier what changed while it worked. It may list files
    /// that this policy denies.
    pub fn latest(&self) -> Result<View> {
        let view = self.tree()?.lock().follow_events();
        view.unwrap_or_else(|| Ok(self.sync()?.unrestricted()))
    }

    fn tree(&self) -> Result<&Arc<Mutex<Tree>>> {
        self.tree
            .as_ref()
            .ok_or_else(|| Error::TooBroad(self.root().display().to_string()))
    }

    /// Where the log stands now, without waiting long for a crawl: what that finds counts as earlier.
    pub fn cursor(&self) -> Cursor {
        let is_free = self
            .tree
            .as_ref()
            .is_some_and(|tree| tree.try_lock_for(CRAWL_PATIENCE).is_some());
        is_free
            .then(|| self.sync().ok())
            .flatten()
            .map_or_else(|| *self.last_cursor.lock(), |view| view.cursor())
    }

    /// `None` while a crawl is under way, or where there will be none.
    pub fn watch_status(&self) -> Option<WatchStatus> {
        Some(self.tree.as_ref()?.try_lock_for(CRAWL_PATIENCE)?.status())
    }

    /// The listed files whose names are closest to one that does not exist.
    pub fn nearest_paths(&self, missing: &RelPath) -> Vec<RelPath> {
        self.sync()
            .map(|view| nearest::paths(&view, missing))
            .unwrap_or_default()
    }
}
