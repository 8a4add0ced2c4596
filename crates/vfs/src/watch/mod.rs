//! Events from single folders, collected on demand.
//!
//! Invariant: [`Watcher::drain`] reports every change, in a watched folder,
//! that finished before it was called, or else [`Event::Overflow`]. Nothing
//! runs between drains, so an idle watcher costs no CPU.

#[cfg(target_os = "linux")]
mod inotify;
mod portable;

use std::io;
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Backend {
    /// inotify on Linux; `Portable` elsewhere.
    #[default]
    Native,
    /// The `notify` crate, with a cookie file as the barrier.
    Portable,
    /// No events: every barrier walks the tree.
    None,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Event {
    /// This file's bytes were written.
    Written(PathBuf),
    /// This file's metadata changed, or a writer closed it.
    Touched(PathBuf),
    /// A file or folder of this name came, went or was replaced; or a folder's mode changed.
    Entry(PathBuf),
    /// Events were lost.
    Overflow,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "no inotify watches are left. Raise the limit: sysctl fs.inotify.max_user_watches=524288"
    )]
    NoWatches,
    #[error(
        "no inotify instances are left. Raise the limit: sysctl fs.inotify.max_user_instances=1024"
    )]
    NoInstances,
    #[error("{0} is on a filesystem that does not report changes. A local disk would be faster")]
    NoEvents(PathBuf),
    #[error("watching is turned off in config.toml")]
    TurnedOff,
    #[error("cannot watch for changes: {0}")]
    Io(#[from] io::Error),
}

trait Source: Send {
    fn add(&mut self, folder: &Path) -> Result<(), Error>;
    fn remove(&mut self, folder: &Path);
    fn drain(&mut self, on_event: &mut dyn FnMut(Event));
    fn folders(&self) -> usize;
}

pub struct Watcher(Box<dyn Source>);

impl Watcher {
    pub fn new() -> Result<Self, Error> {
        Self::with_backend(Backend::Native)
    }

    pub fn with_backend(backend: Backend) -> Result<Self, Error> {
        Ok(Self(match backend {
            Backend::None => return Err(Error::TurnedOff),
            #[cfg(target_os = "linux")]
            Backend::Native => Box::new(inotify::Inotify::new()?),
            _ => Box::new(portable::Portable::new()?),
        }))
    }

    /// Watches a folder's own entries. Call it before listing the folder, and again if it was replaced.
    /// A folder that is gone or unreadable is no error: its parent reports its return.
    pub fn add(&mut self, folder: &Path) -> Result<(), Error> {
        self.0.add(folder)
    }

    pub fn remove(&mut self, folder: &Path) {
        self.0.remove(folder);
    }

    pub fn drain(&mut self, mut on_event: impl FnMut(Event)) {
        self.0.drain(&mut on_event);
    }

    pub fn folders(&self) -> usize {
        self.0.folders()
    }
}
