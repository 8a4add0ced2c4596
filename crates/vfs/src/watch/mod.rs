//! Reports the changes in single folders, on demand.
//!
//! Invariants:
//! - [`Watcher::drain`] reports every change, in a watched folder, that finished before it was
//!   called, or else [`Event::Overflow`]. Draining one watcher takes nothing from another.
//! - A process has at most two inotify instances, however many watchers it starts.

#[cfg(target_os = "linux")]
mod inotify;
#[cfg(target_os = "linux")]
mod instance;
#[cfg(target_os = "linux")]
mod mailbox;
mod stamps;
#[cfg(any(not(target_os = "linux"), test))]
mod waking;
mod watcher;

use stamps::{Detail, Stamps};
use watcher::Wake;
pub use watcher::{Error, Event, Watcher};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Backend {
    /// Uses inotify on Linux, and is `Portable` elsewhere.
    #[default]
    Native,
    /// Compares the stamps of all that is watched at each drain.
    Portable,
    /// Reports nothing, so every sync walks the tree.
    None,
}

impl Backend {
    /// Starts a watcher for folders that are not ignored. It costs no CPU between drains.
    pub fn start(self) -> Result<Box<dyn Watcher>, Error> {
        Ok(match self {
            Self::None => return Err(Error::TurnedOff),
            #[cfg(target_os = "linux")]
            Self::Native => Box::new(inotify::Inotify::new(instance::on_demand()?, None)),
            _ => Box::new(Stamps::new(Detail::Contents)),
        })
    }

    /// Starts a watcher that may also cover ignored folders, such as a build's output. Its events
    /// neither slow nor overflow the watchers of [`Backend::start`].
    pub fn start_broad(self) -> Result<Box<dyn Watcher>, Error> {
        match self {
            #[cfg(target_os = "linux")]
            Self::Native => Ok(Box::new(inotify::Inotify::new(
                instance::background()?,
                None,
            ))),
            _ => self.start(),
        }
    }

    /// Works as [`Backend::start_broad`] does, for a user that needs only [`Event::Entry`].
    pub fn start_for_names(self) -> Result<Box<dyn Watcher>, Error> {
        match self {
            Self::None => Err(Error::TurnedOff),
            #[cfg(target_os = "linux")]
            Self::Native => self.start_broad(),
            _ => Ok(Box::new(Stamps::new(Detail::Names))),
        }
    }
}

/// Starts a watcher that calls `wake`, on any thread, soon after it has something to drain. `wake`
/// must neither block nor use a watcher.
///
/// Its events are hints, so it also accepts a folder on a network filesystem.
pub fn start_waking(wake: impl Fn() + Send + Sync + 'static) -> Result<Box<dyn Watcher>, Error> {
    let wake: Wake = Box::new(wake);
    #[cfg(target_os = "linux")]
    let watcher = inotify::Inotify::new(instance::background()?, Some(wake));
    #[cfg(not(target_os = "linux"))]
    let watcher = waking::Waking::<notify::RecommendedWatcher>::new(wake)?;
    Ok(Box::new(watcher))
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::path::Path;

    use super::*;

    fn has_event_for(watcher: &mut Box<dyn Watcher>, file: &Path) -> bool {
        let mut found = false;
        watcher.drain(&mut |event| found |= event == Event::Entry(file.to_owned()));
        found
    }

    #[test]
    fn watchers_of_one_folder_take_nothing_from_each_other() {
        for backend in [Backend::Native, Backend::Portable] {
            let temporary = tempfile::tempdir().unwrap();
            let folder = temporary.path().canonicalize().unwrap();
            let [mut first, mut second, mut third, mut other] =
                [(); 4].map(|()| backend.start().unwrap());
            for watcher in [&mut first, &mut second, &mut third] {
                watcher.add(&folder).unwrap();
            }
            let create = |name| {
                fs::write(folder.join(name), "").unwrap();
                folder.join(name)
            };
            let file = create("a");
            assert!(!has_event_for(&mut other, &file));
            assert!(has_event_for(&mut first, &file) && has_event_for(&mut second, &file));
            assert!(!has_event_for(&mut first, &file));

            first.remove(&folder);
            drop(third);
            let file = create("b");
            assert!(!has_event_for(&mut first, &file) && has_event_for(&mut second, &file));
        }
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn a_watcher_that_is_never_drained_overflows_alone() {
        let temporary = tempfile::tempdir().unwrap();
        let folder = temporary.path().canonicalize().unwrap();
        let [mut neglected, mut drained] = [(); 2].map(|()| Backend::Native.start().unwrap());
        neglected.add(&folder).unwrap();
        drained.add(&folder).unwrap();
        fs::write(folder.join("0"), "").unwrap();
        for number in 0..=mailbox::CAPACITY {
            let [old, new] = [number, number + 1].map(|it| folder.join(it.to_string()));
            fs::rename(old, new).unwrap();
            if number % 1000 == 0 {
                drained.drain(&mut |event| assert_ne!(event, Event::Overflow));
            }
        }
        let mut events = Vec::new();
        neglected.drain(&mut |event| events.push(event));
        assert_eq!(events, [Event::Overflow]);
    }
}
