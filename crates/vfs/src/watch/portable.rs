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

use super::{Error, Event, Source};

const COOKIE_PREFIX: &str = ".mcp-cli-cookie-";
const COOKIE_WAIT: Duration = Duration::from_secs(2);
const QUEUE_LENGTH: usize = 16 << 10;

pub(super) struct Portable {
    watcher: notify::RecommendedWatcher,
    events: mpsc::Receiver<notify::Event>,
    lost: Arc<AtomicBool>,
    folders: HashSet<PathBuf>,
    /// Watched apart from the project, which a cookie must not disturb.
    cookie_jar: tempfile::TempDir,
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
        let cookie_jar = tempfile::Builder::new().prefix(COOKIE_PREFIX).tempdir()?;
        watcher
            .watch(cookie_jar.path(), RecursiveMode::NonRecursive)
            .map_err(convert)?;
        Ok(Self {
            watcher,
            events,
            lost,
            folders: HashSet::new(),
            cookie_jar,
            cookies: 0,
        })
    }

    /// `None` if the cookie's event did not come.
    fn drain_to_cookie(&mut self, on_event: &mut dyn FnMut(Event)) -> Option<()> {
        self.cookies += 1;
        let name = format!("{COOKIE_PREFIX}{}", self.cookies);
        let cookie = self.cookie_jar.path().join(&name);
        fs::write(&cookie, b"")
            .and_then(|()| fs::remove_file(&cookie))
            .ok()?;
        let deadline = Instant::now() + COOKIE_WAIT;
        loop {
            let event = self
                .events
                .recv_timeout(deadline.checked_duration_since(Instant::now())?)
                .ok()?;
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

impl Source for Portable {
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
