//! `notify` delivers events from a thread of its own, so the barrier is a
//! cookie: create a file, and wait until its event has come through.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::time::Duration;
use std::{fs, io};

use notify::event::{EventKind, ModifyKind};
use notify::{EventKindMask, RecursiveMode, Watcher as _};
use parking_lot::{Condvar, Mutex};

use super::mailbox::{Change, Kind, Mailbox, Routes, Wake};
use super::watcher::{Error, Event, Watcher};

const COOKIE_PREFIX: &str = ".mcp-cli-cookie-";
const COOKIE_TIMEOUT: Duration = Duration::from_secs(2);

/// The one `notify` watcher of this process, which lasts as long as anything uses it.
struct Source {
    /// Its calls wait for the thread that delivers, so they are never made under that one's locks.
    watcher: Mutex<notify::RecommendedWatcher>,
    delivery: Arc<Delivery>,
    /// Cookies are created outside the project, so that they do not disturb it.
    cookie_folder: tempfile::TempDir,
    last_cookie: Mutex<u64>,
}

/// The part that `notify`'s thread uses.
struct Delivery {
    routes: Mutex<Routes<PathBuf>>,
    /// The number of the last cookie whose event has come.
    seen_cookie: Mutex<u64>,
    cookie_came: Condvar,
}

impl Source {
    fn shared() -> Result<Arc<Self>, Error> {
        static SOURCE: Mutex<Weak<Source>> = Mutex::new(Weak::new());
        let mut slot = SOURCE.lock();
        let source = slot.upgrade().map_or_else(Self::start, Ok)?;
        *slot = Arc::downgrade(&source);
        Ok(source)
    }

    fn start() -> Result<Arc<Self>, Error> {
        let delivery = Arc::new(Delivery {
            routes: Mutex::new(Routes::new()),
            seen_cookie: Mutex::new(0),
            cookie_came: Condvar::new(),
        });
        let handler = {
            let delivery = delivery.clone();
            move |event| delivery.deliver(event)
        };
        let config = notify::Config::default()
            .with_follow_symlinks(false)
            .with_event_kinds(EventKindMask::CORE);
        let mut watcher = notify::RecommendedWatcher::new(handler, config).map_err(convert)?;
        let cookie_folder = tempfile::Builder::new().prefix(COOKIE_PREFIX).tempdir()?;
        watcher
            .watch(cookie_folder.path(), RecursiveMode::NonRecursive)
            .map_err(convert)?;
        Ok(Arc::new(Self {
            watcher: Mutex::new(watcher),
            delivery,
            cookie_folder,
            last_cookie: Mutex::new(0),
        }))
    }

    /// Waits until every earlier event has been delivered. Returns `None` if that is not known.
    fn pass_cookie(&self) -> Option<()> {
        let number = {
            let mut last = self.last_cookie.lock();
            *last += 1;
            let cookie = (self.cookie_folder.path()).join(format!("{COOKIE_PREFIX}{last}"));
            fs::write(&cookie, b"")
                .and_then(|()| fs::remove_file(&cookie))
                .ok()?;
            *last
        };
        let mut seen = self.delivery.seen_cookie.lock();
        (self.delivery.cookie_came).wait_while_for(&mut seen, |it| *it < number, COOKIE_TIMEOUT);
        (*seen >= number).then_some(())
    }
}

impl Delivery {
    fn deliver(&self, event: notify::Result<notify::Event>) {
        let routes = self.routes.lock();
        let Some(event) = event.ok().filter(|it| !it.need_rescan()) else {
            return routes.overflow();
        };
        let kind = match event.kind {
            EventKind::Modify(ModifyKind::Data(_)) => Kind::Written,
            _ => Kind::Entry,
        };
        for path in event.paths {
            if let Some(number) = cookie_number(&path) {
                let mut seen = self.seen_cookie.lock();
                *seen = number.max(*seen);
                self.cookie_came.notify_all();
                continue;
            }
            if let Some((folder, name)) = path.parent().zip(path.file_name()) {
                let (watch, name) = (folder.to_owned(), Some(name.into()));
                routes.deliver(&Change { watch, name, kind });
            }
            let (watch, name) = (path, None);
            routes.deliver(&Change { watch, name, kind });
        }
    }
}

fn cookie_number(path: &Path) -> Option<u64> {
    let name = path.file_name()?.to_str()?;
    path.parent()?
        .file_name()?
        .to_str()?
        .strip_prefix(COOKIE_PREFIX)?;
    name.strip_prefix(COOKIE_PREFIX)?.parse().ok()
}

pub(super) struct Portable {
    source: Arc<Source>,
    mailbox: Arc<Mailbox<PathBuf>>,
    folders: HashSet<PathBuf>,
}

impl Portable {
    pub(super) fn new(wake: Option<Wake>) -> Result<Self, Error> {
        Ok(Self {
            source: Source::shared()?,
            mailbox: Mailbox::new(wake),
            folders: HashSet::new(),
        })
    }
}

impl Watcher for Portable {
    fn add(&mut self, folder: &Path) -> Result<(), Error> {
        let mut watcher = self.source.watcher.lock();
        match watcher.watch(folder, RecursiveMode::NonRecursive) {
            Ok(()) => {
                let mut routes = self.source.delivery.routes.lock();
                routes.subscribe(folder.to_owned(), &self.mailbox);
                self.folders.insert(folder.to_owned());
            }
            Err(_) if folder.read_dir().is_err() => {}
            Err(error) => return Err(convert(error)),
        }
        Ok(())
    }

    fn remove(&mut self, folder: &Path) {
        let Some(folder) = self.folders.take(folder) else {
            return;
        };
        let (mut watcher, routes) = (self.source.watcher.lock(), &self.source.delivery.routes);
        let is_unused = routes.lock().unsubscribe(&folder, &self.mailbox);
        if is_unused {
            watcher.unwatch(&folder).ok();
        }
    }

    fn drain(&mut self, on_event: &mut dyn FnMut(Event)) {
        let passed = self.source.pass_cookie();
        if passed.is_none() {
            tracing::warn!("taking file events as lost: the cookie's event did not come");
        }
        let Some(changes) = passed.and(self.mailbox.take()) else {
            return on_event(Event::Overflow);
        };
        for Change { watch, name, kind } in changes {
            on_event(kind.at(name.map_or_else(|| watch.clone(), |it| watch.join(&*it))));
        }
    }

    fn folders(&self) -> usize {
        self.folders.len()
    }
}

impl Drop for Portable {
    fn drop(&mut self) {
        for folder in self.folders.clone() {
            self.remove(&folder);
        }
    }
}

fn convert(error: notify::Error) -> Error {
    match error.kind {
        notify::ErrorKind::MaxFilesWatch => Error::NoWatches,
        _ => Error::Io(io::Error::other(error)),
    }
}
