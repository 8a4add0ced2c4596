//! `notify` delivers events from a thread of its own, so the barrier is a
//! cookie: create a file, and wait until its event has come through.

use std::collections::HashSet;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};
use std::{fs, io};

use notify::event::{EventKind, ModifyKind};
use notify::{EventKindMask, RecursiveMode, Watcher as _};

use super::{Error, Event, Watcher};

const COOKIE_PREFIX: &str = ".mcp-cli-cookie-";
const COOKIE_TIMEOUT: Duration = Duration::from_secs(2);
const QUEUE_LENGTH: usize = 16 << 10;

pub(super) struct Portable {
    watcher: notify::RecommendedWatcher,
    events: mpsc::Receiver<notify::Event>,
    lost: Arc<AtomicBool>,
    folders: HashSet<PathBuf>,
    /// Cookies are created outside the project, so that they do not disturb it.
    cookie_folder: tempfile::TempDir,
    cookies: u64,
}

impl Portable {
    pub(super) fn new() -> Result<Self, Error> {
        let (sender, events) = mpsc::sync_channel(QUEUE_LENGTH);
        let lost = Arc::new(AtomicBool::new(false));
        let handler = {
            let lost = lost.clone();
            move |event: notify::Result<notify::Event>| {
                if !event.is_ok_and(|event| sender.try_send(event).is_ok()) {
                    lost.store(true, Ordering::SeqCst);
                }
            }
        };
        let config = notify::Config::default()
            .with_follow_symlinks(false)
            .with_event_kinds(EventKindMask::CORE);
        let mut watcher = notify::RecommendedWatcher::new(handler, config).map_err(convert)?;
        let cookie_folder = tempfile::Builder::new().prefix(COOKIE_PREFIX).tempdir()?;
        watcher
            .watch(cookie_folder.path(), RecursiveMode::NonRecursive)
            .map_err(convert)?;
        Ok(Self {
            watcher,
            events,
            lost,
            folders: HashSet::new(),
            cookie_folder,
            cookies: 0,
        })
    }

    /// Reports events up to a new cookie's. Returns `None` if that one did not come.
    fn drain_to_cookie(&mut self, on_event: &mut dyn FnMut(Event)) -> Option<()> {
        self.cookies += 1;
        let name = format!("{COOKIE_PREFIX}{}", self.cookies);
        let cookie = self.cookie_folder.path().join(&name);
        fs::write(&cookie, b"")
            .and_then(|()| fs::remove_file(&cookie))
            .ok()?;
        let deadline = Instant::now() + COOKIE_TIMEOUT;
        loop {
            let remaining = deadline.checked_duration_since(Instant::now())?;
            let event = self.events.recv_timeout(remaining).ok()?;
            if event.need_rescan() {
                on_event(Event::Overflow);
            }
            for path in event.paths {
                match path.file_name().map(OsStrExt::as_bytes) {
                    Some(seen) if seen == name.as_bytes() => return Some(()),
                    Some(seen) if seen.starts_with(COOKIE_PREFIX.as_bytes()) => {}
                    _ if matches!(event.kind, EventKind::Modify(ModifyKind::Data(_))) => {
                        on_event(Event::Written(path))
                    }
                    _ => on_event(Event::Entry(path)),
                }
            }
        }
    }
}

impl Watcher for Portable {
    fn add(&mut self, folder: &Path) -> Result<(), Error> {
        match self.watcher.watch(folder, RecursiveMode::NonRecursive) {
            Ok(()) => drop(self.folders.insert(folder.to_owned())),
            Err(_) if folder.read_dir().is_err() => {}
            Err(error) => return Err(convert(error)),
        }
        Ok(())
    }

    fn remove(&mut self, folder: &Path) {
        if self.folders.remove(folder) {
            self.watcher.unwatch(folder).ok();
        }
    }

    fn drain(&mut self, on_event: &mut dyn FnMut(Event)) {
        let complete = self.drain_to_cookie(on_event).is_some();
        if !complete {
            tracing::warn!("taking file events as lost: the cookie's event did not come");
        }
        if self.lost.swap(false, Ordering::SeqCst) || !complete {
            on_event(Event::Overflow);
        }
    }

    fn folders(&self) -> usize {
        self.folders.len()
    }
}

fn convert(error: notify::Error) -> Error {
    match error.kind {
        notify::ErrorKind::MaxFilesWatch => Error::NoWatches,
        _ => Error::Io(io::Error::other(error)),
    }
}
