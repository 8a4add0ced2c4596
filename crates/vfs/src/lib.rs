//! The root, the file set, mapped contents, the watcher and the change log.
//!
//! Invariant: what [`Vfs::sync`] and [`Vfs::read`] return reflects every write
//! that finished before they were called.

mod cancel;
mod changes;
mod contents;
mod error;
mod first_walk;
mod globs;
mod hard_links;
mod hidden_files;
mod lines;
mod location;
mod mapping;
mod naming;
mod nearest;
mod open;
pub mod paged;
mod path;
mod polled;
pub mod progress;
mod racy;
mod scope;
mod spelling;
mod stamp;
pub mod text;
mod tracker;
mod view;
mod walk;
pub mod watch;

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::{Mutex, MutexGuard};
use policy::{DenyList, FileId, Policy, TempFolders};

pub use cancel::Cancel;
pub use changes::{ChangeKind, Changes, Cursor};
pub use contents::{Content, Contents, MAX_READ_BYTES, Reader, Retain, Version, read_small};
pub use error::{Error, Result};
pub use first_walk::FirstWalk;
pub use globs::Globs;
pub use lines::LineTable;
pub use location::Location;
pub use mapping::{Mapping, TruncationGuard};
pub use naming::Naming;
pub use paged::PagedFile;
pub use path::RelPath;
pub use polled::PolledFile;
pub use scope::{Scope, ScopeSource, Unlisted};
pub use stamp::Stamp;
pub use tracker::WatchStatus;
pub use view::{FileEntry, View};

use hidden_files::HiddenFiles;
use spelling::Spelling;
use tracker::Tracker;

/// A caller that can do without the file set waits this long for a running walk.
const WALK_TIMEOUT: Duration = Duration::from_millis(100);

/// One project's files, as one policy allows them. Clones share the file set and the mappings.
#[derive(Clone)]
pub struct Vfs {
    policy: Policy,
    naming: Naming,
    spelling: Arc<Spelling>,
    contents: Arc<Contents>,
    /// There is no tracker if the root is too broad to crawl.
    tracker: Option<Arc<Mutex<Tracker>>>,
    first_walk: Weak<FirstWalk>,
    last_cursor: Arc<Mutex<Cursor>>,
    hidden_files: Arc<Mutex<HiddenFiles>>,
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
        let tracker = (!worktree::is_too_broad(&root))
            .then(|| Tracker::new(root.clone(), backend, contents.clone()));
        let cursor = tracker.as_ref().map(Tracker::cursor).unwrap_or_default();
        Ok(Self {
            policy: Policy::new(&root, Default::default())?,
            naming: Naming::default(),
            spelling: Arc::default(),
            contents,
            first_walk: tracker
                .as_ref()
                .map(Tracker::first_walk)
                .unwrap_or_default(),
            tracker: tracker.map(|tracker| Arc::new(Mutex::new(tracker))),
            last_cursor: Arc::new(Mutex::new(cursor)),
            hidden_files: Arc::new(Mutex::new(HiddenFiles::new(root, backend))),
        })
    }

    /// Returns the root, with symbolic links resolved.
    pub fn root(&self) -> &Path {
        self.policy.root()
    }

    /// Returns whether the root is `/` or a home folder, which is never crawled or changed.
    pub fn is_too_broad(&self) -> bool {
        self.tracker.is_none()
    }

    /// Returns the same files under another policy, which must be for the same root.
    pub fn with_policy(&self, policy: Policy) -> Self {
        Self {
            policy,
            naming: self.naming.clone(),
            spelling: self.spelling.clone(),
            contents: self.contents.clone(),
            tracker: self.tracker.clone(),
            first_walk: self.first_walk.clone(),
            last_cursor: self.last_cursor.clone(),
            hidden_files: self.hidden_files.clone(),
        }
    }

    /// Returns the same files for a caller that names them in this way.
    pub fn with_naming(self, naming: Naming) -> Self {
        Self { naming, ..self }
    }

    pub fn naming(&self) -> &Naming {
        &self.naming
    }

    /// Turns a path from the root into the one that the caller can pass back to [`Vfs::resolve`].
    pub fn show(&self, path: &RelPath) -> RelPath {
        let in_private_tmp =
            |it: &Arc<TempFolders>| path.as_path().strip_prefix(&it.private_tmp).ok();
        match self
            .policy
            .temp_folders
            .as_ref()
            .filter(|_| path.is_outside_root())
            .and_then(in_private_tmp)
        {
            Some(rest) if path.as_bytes().ends_with(b"/") => {
                RelPath::from_path(&Path::new("/tmp").join(rest).join(""))
            }
            Some(rest) => RelPath::from_path(&Path::new("/tmp").join(rest)),
            None => self.naming.shown(self.root(), path),
        }
    }

    /// Turns a caller's glob into one that starts at the root.
    pub fn rooted_glob(&self, glob: &str) -> String {
        self.naming.rooted_glob(glob)
    }

    pub fn policy(&self) -> &Policy {
        &self.policy
    }

    /// Checks only the name against the deny list. [`Vfs::resolve`] also follows links.
    pub fn is_denied(&self, path: &RelPath) -> bool {
        self.policy.deny_list().denies(path.as_path())
    }

    /// Checks a caller's path against the root and the deny list. It need not exist.
    pub fn resolve(&self, path: &str) -> Result<Location> {
        self.resolve_path(
            &self
                .naming
                .rooted(&self.policy, RelPath::parse(path).as_path()),
        )
    }

    /// Works as [`Vfs::resolve`] does, for an unquoted path that is absolute or starts at the root.
    pub fn resolve_path(&self, path: &Path) -> Result<Location> {
        location::resolve(&self.policy, &self.naming, &self.spelling, path)
    }

    /// Returns whether names that differ only in case are one entry in the root, as on a Mac.
    pub fn ignores_case(&self) -> bool {
        self.spelling.ignores_case(self.root())
    }

    /// Returns whether `path` opens an entry that its folder lists under another spelling.
    pub fn is_misspelt(&self, path: &Path) -> bool {
        let stored = self.spelling.stored(self.root(), path);
        stored.is_some_and(|it| it.file_name() != path.file_name())
    }

    /// Returns a regular file's current bytes with its secrets masked, so they must never be written
    /// back. The version is that of the bytes on disk.
    pub fn read(&self, location: &Location) -> Result<Content> {
        let mut content = self
            .contents
            .read(location)
            .map_err(|error| error.about(self.show(&location.path)))?;
        text::mask(&self.policy.masker, &mut content.bytes);
        Ok(content)
    }

    /// Works as [`Vfs::read`] does, if the file is small, was read lately and has not changed since.
    pub fn read_cached(&self, location: &Location) -> Option<Content> {
        let mut content = self.contents.read_cached(location)?;
        text::mask(&self.policy.masker, &mut content.bytes);
        Some(content)
    }

    /// Works as [`Vfs::resolve_path`] and then [`Vfs::read`] do, in fewer steps, for a file that is
    /// read once. Returns `None` unless it is an allowed file of the root, with no link on its way.
    pub fn read_plain(&self, path: &RelPath, max_bytes: u64) -> Option<(Location, Vec<u8>)> {
        let is_name = |part: &[u8]| !matches!(part, b"" | b"." | b"..");
        if !path.as_bytes().split(|&byte| byte == b'/').all(is_name) || self.is_denied(path) {
            return None;
        }
        let (path, real) = (path.clone(), self.root().join(path.as_path()));
        let _whole = self.contents.exclude_rewrites();
        let (file, stamp) = open::regular(&real)
            .ok()
            .filter(|it| it.1.size <= max_bytes)?;
        let mut bytes = Vec::with_capacity(stamp.size as usize);
        file.take(stamp.size).read_to_end(&mut bytes).ok()?;
        text::mask(&self.policy.masker, &mut bytes);
        Some((Location { path, real }, bytes))
    }

    /// Opens a regular file of any size, whose `real` path holds no symbolic link.
    pub fn open_paged(&self, real: &Path, cancel: &Cancel) -> std::io::Result<PagedFile> {
        let (file, stamp) = open::regular(real)?;
        PagedFile::new(file, stamp.size, self.policy.masker.clone(), cancel.clone())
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

    /// Returns the current file set. This is the freshness barrier: every finished write is in it.
    pub fn sync(&self) -> Result<View> {
        let shared = self.tracker()?;
        let mut tracker = shared.lock();
        let view = tracker.sync(self.policy.shared_deny_list())?;
        *self.last_cursor.lock() = view.cursor();
        if tracker.take_sweep_turn() {
            tracker::sweep_in_background(Arc::downgrade(shared));
        }
        Ok(tracker.restrict(view, self.policy.deny_list()))
    }

    /// Returns the first walk, unless it is over. It begins with the first [`Vfs::sync`].
    pub fn first_walk(&self) -> Option<Arc<FirstWalk>> {
        self.first_walk.upgrade()
    }

    /// Lists the files of the set that `list` denies. Each call after the first costs little.
    pub fn files_matching(&self, list: &Arc<DenyList>) -> Result<Vec<RelPath>> {
        let view = self.latest()?;
        let view = self.tracker()?.lock().restrict(view, list);
        Ok(view
            .denied()
            .filter(|path| list.denies(path.as_path()))
            .cloned()
            .collect())
    }

    /// Returns the whole file set as of the events so far, without the barrier's other checks.
    ///
    /// It tells a caller that has passed the barrier what changed while it worked. It may list files
    /// that this policy denies.
    pub fn latest(&self) -> Result<View> {
        let view = self.tracker()?.lock().follow_events();
        view.unwrap_or_else(|| Ok(self.sync()?.unrestricted()))
    }

    /// Lists the real paths of the files that this policy's deny list hides from commands.
    pub fn hidden_files(&self) -> Vec<(PathBuf, FileId)> {
        self.hidden_files.lock().matching(self.policy.deny_list())
    }

    /// Estimates the memory of the file set and the change log. It is 0 during a long walk.
    pub fn heap_bytes(&self) -> u64 {
        self.try_lock_tracker()
            .map_or(0, |it| it.heap_bytes() as u64)
    }

    /// Returns unless another thread is stuck in the barrier.
    pub fn wait_while_stuck(&self) {
        if let Some(tracker) = &self.tracker {
            progress::wait_unless_walking(tracker);
        }
    }

    fn tracker(&self) -> Result<&Arc<Mutex<Tracker>>> {
        self.tracker
            .as_ref()
            .ok_or_else(|| Error::TooBroad(self.root().display().to_string()))
    }

    /// Returns the end of the change log. If a walk is running, it returns the last known end.
    pub fn cursor(&self) -> Cursor {
        let is_free = self.try_lock_tracker().is_some();
        match is_free.then(|| self.sync()) {
            Some(Ok(view)) => view.cursor(),
            _ => self.last_cursor(),
        }
    }

    /// Returns the end of the change log as of the last barrier.
    pub fn last_cursor(&self) -> Cursor {
        *self.last_cursor.lock()
    }

    fn try_lock_tracker(&self) -> Option<MutexGuard<'_, Tracker>> {
        self.tracker.as_ref()?.try_lock_for(WALK_TIMEOUT)
    }

    /// Returns `None` while a walk is running, or if the root is too broad to crawl.
    pub fn watch_status(&self) -> Option<WatchStatus> {
        Some(self.try_lock_tracker()?.status())
    }

    /// Returns the files whose names are closest to one that does not exist.
    pub fn nearest_paths(&self, missing: &RelPath) -> Vec<RelPath> {
        self.sync()
            .map(|view| nearest::paths(&view, missing))
            .unwrap_or_default()
    }
}
