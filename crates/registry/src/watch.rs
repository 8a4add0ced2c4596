//! Tells when the set of tools may have changed, without polling.
//!
//! Answers never depend on this: they reread the manifests. It exists so that
//! clients can be told to ask again.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use vfs::watch::{self, Event, Watcher};

use crate::catalog::subfolders;
use crate::layout::Layout;
use crate::{disk, manifest};

/// This delay lets an editor finish saving before the manifest is read.
const DEBOUNCE: Duration = Duration::from_millis(40);

enum Wake {
    Changed,
    Stop,
}

/// A watch on the tools' folders, which ends when it is dropped.
pub(crate) struct Watch(mpsc::Sender<Wake>);

impl Drop for Watch {
    fn drop(&mut self) {
        let _ = self.0.send(Wake::Stop);
    }
}

impl Watch {
    /// Calls `on_change` once soon, for whatever came before the watches, and then after every change.
    pub(crate) fn start(
        layout: Layout,
        mut on_change: impl FnMut() + Send + 'static,
    ) -> io::Result<Self> {
        let (wake, woken) = mpsc::channel();
        let mut watches = Watches::new(layout, wake.clone()).map_err(io::Error::other)?;
        thread::Builder::new()
            .name("registry-watch".into())
            .spawn(move || {
                loop {
                    thread::sleep(DEBOUNCE);
                    watches.renew();
                    on_change();
                    while !watches.has_changed() {
                        let Ok(Wake::Changed) = woken.recv() else {
                            return;
                        };
                    }
                }
            })?;
        Ok(Self(wake))
    }
}

/// The paths whose changes matter. Most of them need not exist.
#[derive(Default, PartialEq)]
struct WatchSet {
    /// These are the manifests, the trust file and the two folders of tools.
    paths: BTreeSet<PathBuf>,
    /// Every entry of these folders matters.
    listings: BTreeSet<PathBuf>,
}

impl WatchSet {
    fn of(layout: &Layout) -> Self {
        let is_trusted = layout.trust_file.exists();
        let project = layout.project_tools().filter(|_| is_trusted);
        let mut watch_set = Self::default();
        watch_set.paths.insert(layout.trust_file.clone());
        for tools in [layout.user_tools()].into_iter().chain(project) {
            let real = disk::resolve(&tools);
            for folder in subfolders(&real).iter().filter(|folder| folder.is_dir()) {
                let manifest = disk::resolve(folder).join(manifest::FILE_NAME);
                watch_set.paths.extend([disk::resolve(&manifest), manifest]);
            }
            watch_set.paths.insert(tools);
            watch_set.listings.insert(real);
        }
        watch_set
    }

    fn covers(&self, changed: &Path) -> bool {
        let is_listed = |folder| self.listings.contains::<Path>(folder);
        self.paths.iter().any(|path| path.starts_with(changed))
            || changed.parent().is_some_and(is_listed)
    }

    /// Lists the folders to watch. A missing path is watched through its nearest existing ancestor.
    fn folders(&self) -> BTreeSet<PathBuf> {
        let parent = |path: &PathBuf| Some(path.ancestors().skip(1).find(|it| it.is_dir())?.into());
        let parents = self.paths.iter().filter_map(parent);
        let listings = self.listings.iter().filter(|folder| folder.is_dir());
        parents.chain(listings.cloned()).collect()
    }
}

struct Watches {
    layout: Layout,
    watcher: Box<dyn Watcher>,
    watch_set: WatchSet,
    watched: BTreeSet<PathBuf>,
}

impl Watches {
    fn new(layout: Layout, wake: mpsc::Sender<Wake>) -> Result<Self, watch::Error> {
        Ok(Self {
            layout,
            watcher: watch::start_waking(move || drop(wake.send(Wake::Changed)))?,
            watch_set: WatchSet::default(),
            watched: BTreeSet::new(),
        })
    }

    /// Takes the events so far, and returns whether any matters.
    fn has_changed(&mut self) -> bool {
        let mut has_changed = false;
        self.watcher.drain(&mut |event| match event {
            Event::Written(path) | Event::Touched(path) | Event::Entry(path) => {
                has_changed |= self.watch_set.covers(&path)
            }
            Event::Overflow => {
                tracing::debug!("rereading the tools: the watcher lost events");
                has_changed = true;
            }
        });
        has_changed
    }

    /// Sets the watches, and repeats until no folder appeared meanwhile.
    fn renew(&mut self) {
        self.watcher.drain(&mut drop);
        let mut is_first = true;
        loop {
            let watch_set = WatchSet::of(&self.layout);
            let folders = watch_set.folders();
            if !is_first && watch_set == self.watch_set && folders == self.watched {
                return;
            }
            for folder in self.watched.difference(&folders) {
                self.watcher.remove(folder);
            }
            // A folder may have been replaced under its name, so every watch is set anew.
            for folder in &folders {
                // The final slash makes the watch follow a symbolic link.
                if let Err(error) = self.watcher.add(&folder.join("")) {
                    tracing::warn!(
                        "tool changes in {} will not be announced: {error}",
                        folder.display()
                    );
                }
            }
            (self.watch_set, self.watched, is_first) = (watch_set, folders, false);
        }
    }
}
