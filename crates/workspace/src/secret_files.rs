//! Finds the files that hold secrets, and reads them again when they change.
//!
//! Most of them are ignored by git or lie outside the project, so the change log does not cover
//! them. They have a watcher of their own, which costs a request one system call.

use std::collections::{BTreeMap, BTreeSet, HashSet, VecDeque};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use secrets::{Format, Secret};
use vfs::Stamp;
use vfs::watch::{Backend, Event, Watcher};
use worktree::GitDirs;

/// These hold other people's code, or what was built.
const SKIPPED_FOLDERS: [&str; 7] = [
    ".git",
    ".hg",
    ".jj",
    "node_modules",
    "site-packages",
    "target",
    "__pycache__",
];
const MAX_WALKED_ENTRIES: usize = 1_000_000;
const MAX_FILE_BYTES: u64 = 1 << 20;
/// Without a watcher, a project of up to this many entries is walked for every request.
const SMALL_PROJECT_ENTRIES: usize = 200;
/// A larger one is walked after a pause this many times as long as the last walk.
const PAUSE_PER_WALK: u32 = 50;

pub(crate) struct SecretFiles {
    root: PathBuf,
    state_dir: PathBuf,
    watcher: Option<Box<dyn Watcher>>,
    /// The project's folders that are watched.
    folders: BTreeSet<PathBuf>,
    /// Each file has the stamp at which it was read, if that stamp can be trusted.
    files: BTreeMap<PathBuf, (Format, Option<Stamp>)>,
    /// The files, what they link to, and the folders above both.
    dependencies: HashSet<PathBuf>,
    /// Whether some file may have changed since they were last read.
    is_dirty: bool,
    /// Whether some file's folder cannot be watched, so that every request compares stamps.
    must_poll: bool,
    /// When the whole project is walked next. With a watcher, that is only once.
    next_walk: Option<Instant>,
}

impl SecretFiles {
    pub fn new(root: &Path, state_dir: &Path, backend: Backend) -> Self {
        // The portable watcher's barrier takes longer than comparing the stamps does.
        let is_quick = cfg!(target_os = "linux") && backend == Backend::Native;
        let failed = |error: &_| tracing::warn!("checking secret files by their stamps: {error}");
        Self {
            root: root.to_owned(),
            state_dir: state_dir.to_owned(),
            watcher: is_quick
                .then(|| backend.start_broad().inspect_err(failed).ok())
                .flatten(),
            folders: BTreeSet::new(),
            files: BTreeMap::new(),
            dependencies: HashSet::new(),
            is_dirty: false,
            must_poll: false,
            next_walk: Some(Instant::now()),
        }
    }

    /// Follows a file, which need not exist.
    pub fn add(&mut self, path: PathBuf, format: Format) {
        self.files.entry(path).or_insert_with(|| {
            self.is_dirty = true;
            (format, None)
        });
    }

    /// Follows the files that a folder outside the project has now.
    pub fn add_from(&mut self, folder: &Path) {
        let entries = folder.read_dir().into_iter().flatten().flatten();
        for path in entries
            .map(|it| it.path())
            .filter(|it| policy::holds_secrets(it))
        {
            self.add(path.clone(), Format::of(&path));
        }
    }

    /// Makes the next [`Self::read_changed`] find every new file, even without a watcher.
    pub fn expect_new_files(&mut self) {
        self.next_walk = self.next_walk.map(|_| Instant::now());
    }

    /// Returns the secrets of every file that has changed since the last call.
    pub fn read_changed(&mut self) -> Vec<Secret> {
        self.follow_events();
        if self.next_walk.is_some_and(|due| due <= Instant::now()) {
            let started = Instant::now();
            let pause = match self.walk(self.root.clone()) {
                ..=SMALL_PROJECT_ENTRIES => Duration::ZERO,
                _ => started.elapsed() * PAUSE_PER_WALK,
            };
            self.next_walk = self.watcher.is_none().then(|| Instant::now() + pause);
        }
        let is_dirty = std::mem::take(&mut self.is_dirty);
        if is_dirty {
            self.watch_files();
        } else if self.watcher.is_some() && !self.must_poll {
            return Vec::new();
        }
        let mut secrets = Vec::new();
        for (path, (format, known)) in &mut self.files {
            let stamp = Stamp::at(path).ok().filter(|it| it.size <= MAX_FILE_BYTES);
            if let Some(stamp) = stamp.filter(|it| Some(*it) != *known) {
                let is_racy = stamp.is_racy();
                let bytes = vfs::read_small(path).unwrap_or_default();
                secrets.extend(format.secrets(path, &vfs::text::decode(&bytes).text));
                *known = (!is_racy).then_some(stamp);
            }
        }
        secrets
    }

    fn follow_events(&mut self) {
        let Some(watcher) = &mut self.watcher else {
            return;
        };
        let mut entries = BTreeSet::new();
        watcher.drain(&mut |event| match event {
            Event::Written(path) | Event::Touched(path) => {
                self.is_dirty |= self.dependencies.contains(&path)
            }
            Event::Entry(path) => drop(entries.insert(path)),
            Event::Overflow => {
                tracing::info!("looking for secret files again: file events were lost");
                (self.is_dirty, self.next_walk) = (true, Some(Instant::now()));
            }
        });
        for path in entries {
            self.is_dirty |= self.dependencies.contains(&path);
            let is_in_project = path.parent().is_some_and(|it| self.folders.contains(it));
            if is_in_project || path == self.root {
                self.unwatch(&path);
                let is_folder = path.symlink_metadata().is_ok_and(|it| it.is_dir());
                if self.visit(&path, is_folder) {
                    self.walk(path);
                }
            }
        }
    }

    fn unwatch(&mut self, top: &Path) {
        let from_top = self.folders.range(top.to_owned()..);
        let below: Vec<_> = from_top
            .take_while(|it| it.starts_with(top))
            .cloned()
            .collect();
        for folder in below {
            self.folders.remove(&folder);
            self.watcher.iter_mut().for_each(|it| it.remove(&folder));
        }
    }

    /// Takes note of a folder's entry, and returns whether it is a folder to search.
    fn visit(&mut self, path: &Path, is_folder: bool) -> bool {
        vfs::progress::step();
        let bytes = path.as_os_str().as_encoded_bytes();
        let name = bytes.rsplit(|&byte| byte == b'/').next().unwrap_or(bytes);
        if let Some(top) = (name == b".git").then(|| path.parent()).flatten() {
            let common = GitDirs::of(top).map_or_else(|| path.to_owned(), |it| it.common);
            self.add(common.join("config"), Format::Git);
        } else if is_folder {
            let is_skipped =
                SKIPPED_FOLDERS.iter().any(|it| name == it.as_bytes()) || path == self.state_dir;
            return !is_skipped || path == self.root;
        } else if policy::holds_secrets(path) {
            self.add(path.to_owned(), Format::of(path));
        }
        false
    }

    /// Searches and watches the folders at and below `top`, shallowest first. Returns how many
    /// entries they have.
    fn walk(&mut self, top: PathBuf) -> usize {
        let device = |path: &Path| path.symlink_metadata().ok().map(|it| it.dev());
        let (own_device, descends) = (device(&self.root), !worktree::is_too_broad(&self.root));
        let (mut queue, mut total) = (VecDeque::from([top]), 0);
        while let Some(folder) = queue.pop_front().filter(|_| total < MAX_WALKED_ENTRIES) {
            // Listing a mount of the registry would call this daemon, and wait for this walk.
            if folder != self.root && (!descends || device(&folder) != own_device) {
                continue;
            }
            self.watch_folder(&folder);
            for entry in folder.read_dir().into_iter().flatten().flatten() {
                let is_folder = entry.file_type().is_ok_and(|it| it.is_dir());
                let path = entry.path();
                queue.extend(self.visit(&path, is_folder).then_some(path));
                total += 1;
            }
        }
        total
    }

    fn watch_folder(&mut self, folder: &Path) {
        let Some(watcher) = &mut self.watcher else {
            return;
        };
        match watcher.add(folder) {
            Ok(()) => drop(self.folders.insert(folder.to_owned())),
            Err(error) => {
                tracing::warn!("checking secret files by their stamps: {error}");
                (self.watcher, self.next_walk) = (None, Some(Instant::now()));
            }
        }
    }

    /// Watches the nearest folder that exists above each file, and above what it links to.
    fn watch_files(&mut self) {
        let Some(watcher) = &mut self.watcher else {
            return;
        };
        let mut watched = HashSet::new();
        for file in self.files.keys() {
            for path in [Some(file.clone()), policy::follow_links("/".into(), file)]
                .into_iter()
                .flatten()
            {
                let real_folder = |named: &Path| {
                    Some((named.canonicalize().ok()?, path.strip_prefix(named).ok()?))
                };
                let Some((folder, rest)) = path.ancestors().skip(1).find_map(real_folder) else {
                    continue;
                };
                let real = folder.join(rest);
                self.dependencies
                    .extend(real.ancestors().chain(path.ancestors()).map(Path::to_owned));
                if watched.insert(folder.clone())
                    && let Err(error) = watcher.add(&folder)
                    && !std::mem::replace(&mut self.must_poll, true)
                {
                    tracing::info!("checking secret files by their stamps: {error}");
                }
            }
        }
    }
}
