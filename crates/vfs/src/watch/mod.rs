//! Reports the changes in single folders, on demand.
//!
//! Invariant: [`Watcher::drain`] reports every change, in a watched folder,
//! that finished before it was called, or else [`Event::Overflow`]. Nothing
//! runs between drains, so an idle watcher costs no CPU.

#[cfg(target_os = "linux")]
mod inotify;
mod portable;
mod watcher;

pub use watcher::{Error, Event, Watcher};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Backend {
    /// Uses inotify on Linux, and is `Portable` elsewhere.
    #[default]
    Native,
    /// Uses the `notify` crate.
    Portable,
    /// Reports nothing, so every sync walks the tree.
    None,
}

impl Backend {
    pub fn start(self) -> Result<Box<dyn Watcher>, Error> {
        Ok(match self {
            Self::None => return Err(Error::TurnedOff),
            #[cfg(target_os = "linux")]
            Self::Native => Box::new(inotify::Inotify::new()?),
            _ => Box::new(portable::Portable::new()?),
        })
    }
}
