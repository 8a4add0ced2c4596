//! Brings the snapshot up to date with the disk.
//!
//! Invariant: an event only marks a path as dirty, and the disk says what is there. In any doubt
//! the whole project is dirty. A path that cannot be examined keeps its entry, so that an error
//! never looks like a deletion.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs::{self, Metadata};
use std::io::{self, ErrorKind};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use vfs::watch::{Backend, Event, Watcher};
use vfs::{Cursor, RelPath, Vfs};

use crate::blobs::Blobs;
use crate::capture::{Capture, stamp_of};
use crate::coverage::{Folder, RULE_FILES};
use crate::disk::Disk;
use crate::git_files::{GitFile, OUTER_GIT_DIR, Role, is_git_data, role};
use crate::limits::Limits;
use crate::node::{Kept, Node, below, join, parents};
use crate::repositories::{Repository, RepositoryCache};
use crate::snapshot::{Entry, Snapshot};

pub(crate) struct Scanner {
    pub disk: Disk,
    pub snapshot: Snapshot,
    pub blobs: Blobs,
    /// Maps each object folder that may have changed to its dirty subfolders. `None` means all.
    pub dirty_objects: BTreeMap<RelPath, Option<Vec<String>>>,
    /// Says why the last scan could not keep something that is within the limits.
    pub failure: Option<io::Error>,
    /// An index has changed, so git may no longer hold what the snapshot says that it does.
    pub doubts_git: bool,
    limits: Limits,
    /// mcp-cli's own state, which may lie inside the root.
    excluded: PathBuf,
    backend: Backend,
    watcher: Option<Box<dyn Watcher>>,
    cursor: Option<Cursor>,
    folders: BTreeMap<RelPath, Folder>,
    pub repositories: RepositoryCache,
    dirty: BTreeSet<RelPath>,
    newly_skipped: Vec<RelPath>,
}

impl Scanner {
    pub fn new(
        disk: Disk,
        snapshot: Snapshot,
        blobs: Blobs,
        limits: Limits,
        excluded: PathBuf,
        backend: Backend,
    ) -> Self {
        Self {
            disk,
            snapshot,
            blobs,
            dirty_objects: BTreeMap::new(),
            failure: None,
            doubts_git: true,
            limits,
            excluded,
            backend,
            watcher: None,
            cursor: None,
            folders: BTreeMap::new(),
            repositories: RepositoryCache::default(),
            dirty: BTreeSet::new(),
            newly_skipped: Vec::new(),
        }
    }

    pub fn mark_dirty(&mut self, path: RelPath) {
        self.dirty.insert(path);
    }

    pub fn repository_of(&self, path: &RelPath) -> Option<&Repository> {
        parents(path)
            .find_map(|folder| self.folders.get(&folder))?
            .repository
            .as_deref()
    }

    pub fn repositories(&self) -> impl Iterator<Item = &Repository> {
        self.folders
            .iter()
            .filter_map(|(path, folder)| folder.repository.as_deref().filter(|it| it.top == *path))
    }

    pub fn refresh(&mut self, vfs: &Vfs) {
        self.failure = None;
        for path in self.events(vfs) {
            self.mark_changed(path);
        }
        let widen = |mut path: RelPath| {
            while !path.is_root() && !self.folders.contains_key(&path.parent()) {
                path = path.parent();
            }
            path
        };
        let dirty: BTreeSet<_> = std::mem::take(&mut self.dirty)
            .into_iter()
            .map(widen)
            .collect();
        for path in dirty
            .iter()
            .filter(|path| !parents(path).any(|it| dirty.contains(&it)))
        {
            self.scan(path);
        }
        self.repositories.end_scan();
    }

    fn events(&mut self, vfs: &Vfs) -> BTreeSet<RelPath> {
        let mut paths = BTreeSet::new();
        let Some(watcher) = &mut self.watcher else {
            tracing::debug!("a checkpoint scans the whole project: it is not watched yet");
            self.watcher = self.backend.start_broad().ok();
            self.cursor = self
                .watcher
                .as_ref()
                .and_then(|_| vfs.latest().ok())
                .map(|it| it.cursor());
            return [RelPath::default()].into();
        };
        let mut is_complete = true;
        watcher.drain(&mut |event| match event {
            Event::Written(path) | Event::Touched(path) | Event::Entry(path) => {
                paths.extend(self.disk.relative(&path))
            }
            Event::Overflow => is_complete = false,
        });
        // The change log also has the writes that raise no event, such as those through a hard link.
        if let Ok(view) = vfs.latest()
            && let Some(cursor) = self.cursor.replace(view.cursor())
        {
            let log = view.changes_since(cursor);
            is_complete &= !log.overflowed;
            paths.extend(log.changes.into_iter().map(|(path, _)| path));
        }
        if !is_complete {
            tracing::info!("a checkpoint scans the whole project: file events were lost");
            paths.insert(RelPath::default());
        }
        paths
    }

    fn mark_changed(&mut self, path: RelPath) {
        let in_git = GitFile::of(&path);
        if let Some(file) = &in_git
            && let Some(rest) = file.name.strip_prefix(b"objects/")
        {
            let name = rest.split(|byte| *byte == b'/').next().unwrap_or_default();
            let name = String::from_utf8_lossy(name).into_owned();
            let objects = file.sibling("objects");
            self.watch(&join(&objects, &name));
            if let Some(names) = self
                .dirty_objects
                .entry(objects)
                .or_insert(Some(Vec::new()))
                && !names.contains(&name)
            {
                names.push(name);
            }
            return;
        }
        // A change of the ignore rules, or of where a repository begins, concerns a whole folder.
        let has_rules = RULE_FILES
            .iter()
            .any(|it| it.as_bytes() == path.file_name());
        let owner = match (&in_git, path.file_name()) {
            (None, name) if name == b".git" || has_rules => Some(path.parent()),
            (Some(file), _) if matches!(file.name, b"HEAD" | b"objects" | b"info/exclude") => {
                Some(file.git_dir.parent())
            }
            _ => None,
        };
        if let Some(owner) = owner.filter(|it| !is_git_data(it)) {
            let known = self
                .folders
                .get(&owner)
                .and_then(|it| it.repository.as_deref())
                .filter(|it| it.top == owner);
            if has_rules
                || path.file_name() == b"exclude"
                || known != Repository::at(&self.disk, &owner).as_ref()
            {
                self.dirty.insert(owner);
            }
        }
        self.dirty.insert(path);
    }

    /// Marks the files that git no longer holds, and the ignored folders that now have tracked files.
    pub fn check_against_indexes(&mut self) {
        if !std::mem::take(&mut self.doubts_git) {
            return;
        }
        for (path, entry) in &mut self.snapshot.entries {
            let in_git = entry.node.file().filter(|file| file.kept == Kept::InGit);
            if in_git.is_none() && entry.node != Node::SkippedFolder {
                continue;
            }
            let repository = self
                .folders
                .get(&path.parent())
                .and_then(|it| it.repository.as_deref());
            let index =
                repository.map(|it| (self.repositories.index(&self.disk, it), it.git_path(path)));
            let is_stale = match in_git {
                Some(file) => {
                    index.and_then(|(index, name)| index.blob(&name)) != Some(file.id.oid())
                }
                None => index.is_some_and(|(index, name)| index.tracks_below(&name)),
            };
            if is_stale {
                entry.stamp = None;
                self.dirty.insert(path.clone());
            }
        }
    }

    pub fn has_dirty_paths(&self) -> bool {
        !self.dirty.is_empty()
    }

    /// Returns what `path` holds now, also inside a skipped folder. A file's content is kept.
    pub fn probe(&mut self, path: &RelPath) -> Option<Node> {
        if let Some(node) = self.snapshot.node(path) {
            return Some(node.clone());
        }
        let is_skipped = |folder| self.snapshot.node(&folder) == Some(&Node::SkippedFolder);
        parents(path)
            .any(is_skipped)
            .then(|| self.disk.place(path).ok())??;
        let metadata = self.disk.absolute(path).symlink_metadata().ok()?;
        match metadata.is_dir() {
            true => Some(Node::SkippedFolder),
            false => self
                .examine(path, &metadata, &Folder::default())
                .map(|entry| entry.node),
        }
    }

    fn watch(&mut self, folder: &RelPath) {
        if let Some(Err(error)) = self
            .watcher
            .as_mut()
            .map(|it| it.add(&self.disk.absolute(folder)))
        {
            tracing::warn!("each checkpoint will scan the whole project: {error}");
            (self.watcher, self.backend) = (None, Backend::None);
        }
    }

    /// Replaces the entries at and below `start`.
    fn scan(&mut self, start: &RelPath) {
        let parent = self
            .folders
            .get(&start.parent())
            .filter(|_| !start.is_root())
            .cloned();
        let mut old_folders: Vec<_> = self
            .folders
            .extract_if(below(start), |_, _| true)
            .map(|it| it.0)
            .collect();
        old_folders.extend(self.folders.remove_entry(start).map(|it| it.0));
        let (mut seen, mut unknown) = (HashSet::new(), Vec::new());
        // The flag marks the entries of a folder that was skipped until now, which are not new.
        let mut pending = vec![(
            start.clone(),
            parent.unwrap_or_default(),
            self.snapshot.entries.is_empty(),
        )];
        if start.is_root() && self.disk.outer_git_dir.is_some() {
            let is_new =
                self.snapshot.node(&OUTER_GIT_DIR.into()).is_none() && old_folders.is_empty();
            pending.push((OUTER_GIT_DIR.into(), Folder::default(), is_new));
        }
        while let Some((path, parent, is_revealed)) = pending.pop() {
            let absolute = self.disk.absolute(&path);
            let metadata = match absolute.symlink_metadata() {
                Ok(_) if role(&path) == Some(Role::Transient) || absolute == self.excluded => {
                    continue;
                }
                Ok(metadata) => metadata,
                Err(error)
                    if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
                {
                    continue;
                }
                Err(_) => {
                    unknown.push(path);
                    continue;
                }
            };
            let old = self.snapshot.entries.get(&path).map(|it| it.node.clone());
            let entry = if metadata.is_dir() {
                let was_scanned = matches!(old, Some(Node::Folder { .. }));
                let (folder, is_skipped) = parent.enter(&path, &self.disk, &mut self.repositories);
                let mut node = Node::Folder {
                    mode: metadata.mode() & 0o7777,
                };
                // A folder that has just become ignored is compared once more before it is dropped.
                match (!is_skipped || was_scanned).then(|| self.list(&path)) {
                    Some(Ok(children)) => {
                        let is_revealed = is_revealed || old == Some(Node::SkippedFolder);
                        pending.extend(
                            children
                                .into_iter()
                                .map(|it| (it, folder.clone(), is_revealed)),
                        );
                        self.folders.insert(path.clone(), folder);
                        self.newly_skipped.extend(is_skipped.then(|| path.clone()));
                    }
                    Some(Err(_)) if was_scanned => unknown.push(path.clone()),
                    _ => node = Node::SkippedFolder,
                }
                Some(Entry {
                    node,
                    stamp: None,
                    is_ignored: is_skipped,
                    author: None,
                })
                .filter(|it| Some(&it.node) != old.as_ref())
            } else if !metadata.is_file() && !metadata.is_symlink() {
                continue;
            } else if self
                .snapshot
                .entries
                .get(&path)
                .is_some_and(|it| it.stamp == Some(stamp_of(&metadata)))
            {
                None
            } else {
                self.examine(&path, &metadata, &parent)
            };
            seen.insert(path.clone());
            if entry.is_some() {
                self.update(path, entry, is_revealed);
            }
        }
        let known = self
            .snapshot
            .entries
            .get_key_value(start)
            .into_iter()
            .chain(self.snapshot.entries.range(below(start)));
        let gone = known
            .map(|it| it.0)
            .filter(|path| !seen.contains(*path) && !unknown.iter().any(|it| path.is_within(it)));
        for path in gone.cloned().collect::<Vec<_>>() {
            self.update(path, None, false);
        }
        if let Some(watcher) = &mut self.watcher {
            let gone = old_folders
                .iter()
                .filter(|it| !self.folders.contains_key(*it));
            gone.for_each(|folder| watcher.remove(&self.disk.absolute(folder)));
        }
    }

    fn update(&mut self, path: RelPath, entry: Option<Entry>, is_revealed: bool) {
        match role(&path) {
            Some(Role::Objects) => drop(self.dirty_objects.insert(path.clone(), None)),
            Some(Role::Index) => self.doubts_git = true,
            _ => {}
        }
        match is_revealed {
            true => self.snapshot.set_silently(path, entry, &self.blobs),
            false => self.snapshot.set(path, entry, &self.blobs),
        }
    }

    /// Forgets what is in the folders that have become ignored. Take the changes first.
    pub fn drop_skipped_folders(&mut self) {
        for folder in std::mem::take(&mut self.newly_skipped) {
            let inside: Vec<_> = self
                .snapshot
                .entries
                .range(below(&folder))
                .map(|it| it.0.clone())
                .collect();
            inside
                .into_iter()
                .for_each(|path| self.update(path, None, true));
            self.folders.retain(|path, _| !path.is_within(&folder));
            if self.folders.contains_key(&folder.parent()) {
                let entry = Entry {
                    node: Node::SkippedFolder,
                    stamp: None,
                    is_ignored: true,
                    author: None,
                };
                self.update(folder, Some(entry), true);
            }
        }
        self.snapshot.take_changes();
    }

    /// Watches a folder, and returns its entries. Those of an object folder are not scanned.
    fn list(&mut self, folder: &RelPath) -> io::Result<Vec<RelPath>> {
        self.watch(folder);
        let entries = fs::read_dir(self.disk.absolute(folder))?;
        let paths = entries.map(|entry| Ok(join(folder, entry?.file_name().as_bytes())));
        let paths: Vec<_> = paths.collect::<io::Result<_>>()?;
        if role(folder) != Some(Role::Objects) {
            return Ok(paths);
        }
        paths.iter().for_each(|path| self.watch(path));
        self.dirty_objects.insert(folder.clone(), None);
        Ok(Vec::new())
    }

    /// Describes a file or a link. One whose copy failed is tried again by the next scan.
    fn examine(&mut self, path: &RelPath, metadata: &Metadata, folder: &Folder) -> Option<Entry> {
        let capture = Capture {
            path,
            metadata,
            folder,
            disk: &self.disk,
            snapshot: &self.snapshot,
            limits: self.limits,
        };
        let (entry, stored) = capture.entry(&mut self.blobs, &mut self.repositories)?;
        if let Err(error) = stored {
            self.failure = Some(error);
            self.dirty.insert(path.clone());
        }
        Some(entry)
    }
}
