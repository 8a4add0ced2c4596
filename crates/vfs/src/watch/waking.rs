//! A watcher that compares stamps, and that the system's events wake.
//!
//! FSEvents allows a process few roots, and restarts its stream for each new one. So only the
//! outermost folders are watched, recursively, and their events are filtered by folder.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

use super::stamps::{Detail, Stamps};
use super::watcher::{Error, Event, Wake, Watcher};

/// Takes the path of an event, or `None` if events were lost.
pub(super) type OnEvent = Box<dyn Fn(Option<&Path>) + Send>;

/// A source of events for whole trees. They may come late.
pub(super) trait Stream: Send + Sized {
    fn start(on_event: OnEvent) -> Result<Self, Error>;
    fn watch(&mut self, root: &Path) -> Result<(), Error>;
    fn unwatch(&mut self, root: &Path);
}

pub(super) struct Waking<S> {
    stamps: Stamps,
    stream: S,
    /// No root lies in another.
    roots: Vec<PathBuf>,
    /// Maps each watched folder to its real path, by which events name it. The stream's calls wait
    /// for its thread, so they are never made under this lock.
    folders: Arc<Mutex<HashMap<PathBuf, PathBuf>>>,
}

impl<S: Stream> Waking<S> {
    pub fn new(wake: Wake) -> Result<Self, Error> {
        let folders = Arc::new(Mutex::new(HashMap::<PathBuf, PathBuf>::new()));
        let watched = folders.clone();
        let stream = S::start(Box::new(move |path| {
            let concerns = |folder: &PathBuf| {
                path.is_none_or(|it| it.parent() == Some(folder) || folder.starts_with(it))
            };
            if watched.lock().values().any(concerns) {
                wake();
            }
        }))?;
        Ok(Self {
            stamps: Stamps::new(Detail::Contents),
            stream,
            roots: Vec::new(),
            folders,
        })
    }
}

impl<S: Stream> Watcher for Waking<S> {
    fn add(&mut self, folder: &Path) -> Result<(), Error> {
        let Ok(real) = folder.canonicalize() else {
            return Ok(());
        };
        self.folders.lock().insert(folder.to_owned(), real.clone());
        if !self.roots.iter().any(|root| real.starts_with(root)) {
            self.stream.watch(&real)?;
            for covered in self.roots.extract_if(.., |root| root.starts_with(&real)) {
                self.stream.unwatch(&covered);
            }
            self.roots.push(real);
        }
        self.stamps.add(folder)
    }

    fn remove(&mut self, folder: &Path) {
        self.stamps.remove(folder);
        let mut folders = self.folders.lock();
        folders.remove(folder);
        let is_unused = |root: &mut PathBuf| !folders.values().any(|it| it.starts_with(&*root));
        let unused = Vec::from_iter(self.roots.extract_if(.., is_unused));
        drop(folders);
        unused.iter().for_each(|root| self.stream.unwatch(root));
    }

    fn drain(&mut self, on_event: &mut dyn FnMut(Event)) {
        self.stamps.drain(on_event);
    }

    fn folders(&self) -> usize {
        self.stamps.folders()
    }
}

#[cfg(not(target_os = "linux"))]
impl Stream for notify::RecommendedWatcher {
    fn start(on_event: OnEvent) -> Result<Self, Error> {
        let handler = move |event: notify::Result<notify::Event>| match event {
            Ok(event) if !event.need_rescan() => {
                event.paths.iter().for_each(|path| on_event(Some(path)))
            }
            _ => on_event(None),
        };
        Ok(notify::recommended_watcher(handler).map_err(std::io::Error::other)?)
    }

    fn watch(&mut self, root: &Path) -> Result<(), Error> {
        let watched = notify::Watcher::watch(self, root, notify::RecursiveMode::Recursive);
        Ok(watched.map_err(std::io::Error::other)?)
    }

    fn unwatch(&mut self, root: &Path) {
        notify::Watcher::unwatch(self, root).ok();
    }
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;

    /// Has the limit that FSEvents has by default, and delivers only what a test tells it to.
    struct Fake {
        on_event: OnEvent,
        roots: usize,
        restarts: usize,
    }

    impl Stream for Fake {
        fn start(on_event: OnEvent) -> Result<Self, Error> {
            Ok(Self {
                on_event,
                roots: 0,
                restarts: 0,
            })
        }

        fn watch(&mut self, _: &Path) -> Result<(), Error> {
            if self.roots == 21 {
                return Err(Error::NoWatches);
            }
            (self.roots, self.restarts) = (self.roots + 1, self.restarts + 1);
            Ok(())
        }

        fn unwatch(&mut self, _: &Path) {
            (self.roots, self.restarts) = (self.roots - 1, self.restarts + 1);
        }
    }

    #[test]
    fn a_tree_takes_one_root_and_a_drain_waits_for_no_event() {
        let temporary = tempfile::tempdir().unwrap();
        let top = temporary.path().canonicalize().unwrap();
        let wakes = Arc::new(AtomicUsize::new(0));
        let count = wakes.clone();
        let wake = move || _ = count.fetch_add(1, Ordering::Relaxed);
        let mut watcher = Waking::<Fake>::new(Box::new(wake)).unwrap();
        let inner = Vec::from_iter((0..100).map(|it| top.join(it.to_string())));
        inner.iter().for_each(|it| fs::create_dir(it).unwrap());
        for folder in [&inner[0], &top].into_iter().chain(&inner) {
            watcher.add(folder).unwrap();
        }
        assert_eq!((watcher.stream.roots, watcher.stream.restarts), (1, 3));

        let (file, mut events) = (inner[99].join("file"), Vec::new());
        fs::write(&file, "").unwrap();
        watcher.drain(&mut |event| events.push(event));
        assert_eq!(events, [Event::Entry(file.clone())]);

        let unwatched = top.join("build/out");
        for (path, total) in [(Some(&*unwatched), 0), (Some(&*file), 1), (None, 2)] {
            (watcher.stream.on_event)(path);
            assert_eq!(wakes.load(Ordering::Relaxed), total, "{path:?}");
        }
        inner.iter().chain([&top]).for_each(|it| watcher.remove(it));
        assert_eq!(watcher.stream.roots, 0);
    }
}
