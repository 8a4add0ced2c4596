//! The interface that each backend implements.

use std::io;
use std::path::{Path, PathBuf};

pub(super) type Wake = Box<dyn Fn() + Send + Sync>;

#[derive(Debug, PartialEq, Eq)]
pub enum Event {
    /// This file's bytes were written.
    Written(PathBuf),
    /// This file's metadata changed, a writer closed it, or its stamp cannot rule out a write.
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

pub trait Watcher: Send {
    /// Watches a folder's own entries. Call it before listing the folder, and again if the folder
    /// was replaced. A missing or unreadable folder is no error, as its parent reports its return.
    fn add(&mut self, folder: &Path) -> Result<(), Error>;
    fn remove(&mut self, folder: &Path);
    /// Watches one file under all of its names, and returns whether it could.
    fn add_file(&mut self, _file: &Path) -> bool {
        false
    }
    fn remove_file(&mut self, _file: &Path) {}
    /// Reports each change since the last drain at least once, in no particular order.
    fn drain(&mut self, on_event: &mut dyn FnMut(Event));
    fn folders(&self) -> usize;
}
