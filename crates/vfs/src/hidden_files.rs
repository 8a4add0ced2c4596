//! Finds the files that a deny list hides from commands, wherever they lie and whatever ignores them.
//!
//! The folders are walked once for each list, and then watched, so that a command pays for no walk.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use policy::{Area, DenyList, FileId, is_needed_by_programs};

use crate::watch::{Backend, Event, Watcher};

/// Dependencies and build output get this many watches, which leaves the rest to other programs.
const MAX_GENERATED_WATCHES: usize = 16_384;
/// A pattern outside the root is followed through this many folders, the nearest first.
const MAX_OUTSIDE_FOLDERS: usize = 4096;
const KERNEL_FOLDERS: [&str; 3] = ["/dev", "/proc", "/sys"];
/// A folder that holds one of these was made by a tool.
const GENERATED_MARKS: [&str; 2] = ["CACHEDIR.TAG", "pyvenv.cfg"];

pub(crate) struct HiddenFiles {
    root: PathBuf,
    backend: Backend,
    /// Without a watcher, each call walks.
    watcher: Option<Box<dyn Watcher>>,
    /// Each watched folder comes with the number of levels below it that are walked.
    watched: BTreeMap<PathBuf, Visit>,
    generated_watches: usize,
    lists: Vec<Matches>,
    /// The folders outside the root that the last walk started at.
    areas: Vec<Area>,
}

#[derive(Clone, Copy)]
struct Visit {
    depth: usize,
    is_generated: bool,
}

struct Matches {
    deny: Arc<DenyList>,
    /// Maps each denied name to the file that it leads to.
    files: BTreeMap<PathBuf, (PathBuf, FileId)>,
}

impl HiddenFiles {
    pub fn new(root: PathBuf, backend: Backend) -> Self {
        let (watched, lists, areas) = Default::default();
        Self {
            root,
            backend,
            watcher: None,
            watched,
            generated_watches: 0,
            lists,
            areas,
        }
    }

    pub fn matching(&mut self, deny: &Arc<DenyList>) -> Vec<(PathBuf, FileId)> {
        // A list that only this holds belongs to no policy any more.
        self.lists.retain(|it| Arc::strong_count(&it.deny) > 1);
        let known = self.lists.iter().position(|it| Arc::ptr_eq(&it.deny, deny));
        let position = known.unwrap_or(self.lists.len());
        self.lists.extend(known.is_none().then(|| Matches {
            deny: deny.clone(),
            files: BTreeMap::new(),
        }));
        let areas = self.lists.iter().flat_map(|it| it.deny.areas());
        let areas = Vec::from_iter(
            areas
                .filter(|it| it.depth > 0 && !it.top.starts_with(&self.root) && it.top.is_dir())
                .cloned(),
        );
        let has_new_area = areas.iter().any(|it| !self.areas.contains(it));
        self.areas = areas;
        if known.is_none() || has_new_area || !self.follow_events() {
            self.walk_all();
        }
        self.lists[position].files.values().cloned().collect()
    }

    /// Returns false if the events do not tell all that has changed.
    fn follow_events(&mut self) -> bool {
        let (mut changed, mut is_complete) = (BTreeSet::new(), true);
        let Some(watcher) = &mut self.watcher else {
            return false;
        };
        watcher.drain(&mut |event| match event {
            Event::Entry(path) => drop(changed.insert(path)),
            Event::Overflow => is_complete = false,
            Event::Written(_) | Event::Touched(_) => {}
        });
        if !is_complete
            || changed.contains(&self.root)
            || self.areas.iter().any(|it| changed.contains(&it.top))
        {
            return false;
        }
        // Everything is forgotten first, since a folder that was moved keeps its watch.
        changed.iter().for_each(|path| self.forget(path));
        for path in changed {
            let parent = path.parent().and_then(|it| self.watched.get(it)).copied();
            if let Some((parent, meta)) = parent.zip(path.symlink_metadata().ok()) {
                let folder = self.look_at(path, meta.is_dir(), parent);
                self.walk(folder);
            }
        }
        true
    }

    fn forget(&mut self, path: &Path) {
        fn take_within<T>(map: &mut BTreeMap<PathBuf, T>, top: &Path) -> Vec<(PathBuf, T)> {
            let within = Vec::from_iter(
                map.range(top.to_owned()..)
                    .map(|it| it.0)
                    .take_while(|it| it.starts_with(top))
                    .cloned(),
            );
            within
                .iter()
                .filter_map(|it| map.remove_entry(it))
                .collect()
        }
        self.lists
            .iter_mut()
            .for_each(|it| drop(take_within(&mut it.files, path)));
        for (folder, visit) in take_within(&mut self.watched, path) {
            self.generated_watches -= usize::from(visit.is_generated);
            self.watcher.iter_mut().for_each(|it| it.remove(&folder));
        }
    }

    fn walk_all(&mut self) {
        tracing::debug!("looking for denied files: the rules changed, or events do not tell");
        self.forget(Path::new("/"));
        if self.watcher.is_none() {
            self.watcher = self.backend.start_for_names().ok();
        }
        self.watcher.iter_mut().for_each(|it| it.drain(&mut drop));
        let root = Some(Area {
            top: self.root.clone(),
            depth: usize::MAX,
        })
        .filter(|it| !worktree::is_too_broad(&it.top));
        let mut areas = Vec::from_iter(root.into_iter().chain(self.areas.clone()));
        // The deeper of two walks of one folder must come last, since it decides what events lead to.
        areas.sort_by_key(|it| it.depth);
        for Area { top, depth } in areas {
            self.walk(Some((
                top,
                Visit {
                    depth,
                    is_generated: false,
                },
            )));
        }
    }

    fn walk(&mut self, start: Option<(PathBuf, Visit)>) {
        let (mut pending, mut outside) = (VecDeque::from_iter(start), 0);
        while let Some((folder, mut visit)) = pending.pop_front() {
            outside += usize::from(!folder.starts_with(&self.root));
            if outside > MAX_OUTSIDE_FOLDERS {
                tracing::info!(
                    "a deny pattern outside the root covers too many folders to follow all"
                );
                return;
            }
            self.watch(&folder, visit);
            let entries = Vec::from_iter(folder.read_dir().into_iter().flatten().flatten());
            visit.is_generated |= entries
                .iter()
                .any(|it| GENERATED_MARKS.iter().any(|mark| it.file_name() == *mark));
            for entry in entries {
                let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
                pending.extend(self.look_at(entry.path(), is_folder, visit));
            }
        }
    }

    fn watch(&mut self, folder: &Path, visit: Visit) {
        if visit.is_generated && self.generated_watches >= MAX_GENERATED_WATCHES {
            return;
        }
        let earlier = self.watched.insert(folder.to_owned(), visit);
        self.generated_watches += usize::from(visit.is_generated);
        self.generated_watches -= usize::from(earlier.is_some_and(|it| it.is_generated));
        let failure = self.watcher.as_mut().and_then(|it| it.add(folder).err());
        if let Some(error) =
            failure.filter(|_| folder.starts_with(&self.root) && !visit.is_generated)
        {
            tracing::debug!("the next command will walk the tree for denied files: {error}");
            self.watcher = None;
        }
    }

    /// Records an entry if it is a denied file, and returns it if it is a folder to walk.
    fn look_at(
        &mut self,
        path: PathBuf,
        is_folder: bool,
        parent: Visit,
    ) -> Option<(PathBuf, Visit)> {
        if is_folder {
            let is_skipped = path.ends_with(".git")
                || path == self.root
                || KERNEL_FOLDERS.iter().any(|it| path == Path::new(it));
            if is_skipped || self.lists.iter().any(|it| it.deny.is_own_state(&path)) {
                return None;
            }
            let is_denied = || self.lists.iter().any(|it| it.deny.denies(&path));
            let depth = Some(parent.depth - 1)
                .filter(|it| *it > 0)
                .or_else(|| is_denied().then_some(usize::MAX))?;
            let is_generated = parent.is_generated || path.ends_with("node_modules");
            return Some((
                path,
                Visit {
                    depth,
                    is_generated,
                },
            ));
        }
        // Another list's pattern may have led the walk here.
        let is_in_reach = |deny: &DenyList| {
            path.starts_with(&self.root) || deny.areas().iter().any(|it| path.starts_with(&it.top))
        };
        for list in &mut self.lists {
            if list.deny.denies(&path) && !is_needed_by_programs(&path) && is_in_reach(&list.deny) {
                list.files
                    .extend(regular_file(&path).map(|file| (path.clone(), file)));
            }
        }
        None
    }
}

fn regular_file(path: &Path) -> Option<(PathBuf, FileId)> {
    let meta = path.metadata().ok().filter(|it| it.is_file())?;
    let real = if path.is_symlink() {
        path.canonicalize().ok()?
    } else {
        path.to_owned()
    };
    Some((real, (meta.dev(), meta.ino())))
}
