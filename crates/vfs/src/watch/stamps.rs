//! Finds changes by comparing stamps at each drain, which works on any system and filesystem.
//!
//! macOS's events cannot make a barrier: they may come after a later write's, and a write may be
//! reported only when its file is closed. A drain costs one `stat` for each entry instead.

use std::collections::HashMap;
use std::ffi::{CStr, OsStr};
use std::hash::{BuildHasher, Hash};
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use foldhash::quality::FixedState;
use rustix::fs::{AtFlags, Dir, FileType, Mode, OFlags, Stat};
use rustix::io::{Errno, Result};

use super::watcher::{Error, Event, Watcher};
use crate::Stamp;

/// Fewer folders than this are not worth a thread.
const FOLDERS_PER_THREAD: usize = 32;

/// What a watcher's user needs to hear of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Detail {
    /// Only the entries that come and go, which costs one `stat` for each folder.
    Names,
    Contents,
}

pub(super) struct Stamps {
    detail: Detail,
    folders: HashMap<PathBuf, Listing>,
}

/// A folder that is missing has the default listing.
#[derive(Default)]
struct Listing {
    own: State,
    /// These are ordered by name.
    entries: Vec<(Box<CStr>, State)>,
}

/// What was last seen of a file or a folder. Hashes take a third of a stamp's memory.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct State {
    /// A change of this makes it another entry.
    identity: u64,
    version: u64,
    /// Another write could have followed without changing the version.
    is_racy: bool,
}

impl State {
    fn of(stat: &Stat) -> Self {
        let (stamp, kind) = (Stamp::of_stat(stat), FileType::from_raw_mode(stat.st_mode));
        let identity = match kind {
            FileType::RegularFile => hash(stamp.identity()),
            FileType::Directory => hash((stamp.identity(), stat.st_mode)),
            // A new link often gets the inode of the one that it replaces.
            _ => hash(stamp),
        };
        Self {
            identity,
            version: hash(stamp),
            is_racy: stamp.is_racy(),
        }
    }

    /// A folder's own listing tells what changes inside it.
    fn of_entry(folder: &OwnedFd, name: &CStr) -> Result<Option<Self>> {
        let stat = tolerate(rustix::fs::statat(folder, name, AtFlags::SYMLINK_NOFOLLOW))?;
        Ok(stat.map(|stat| {
            let state = Self::of(&stat);
            match FileType::from_raw_mode(stat.st_mode) {
                FileType::Directory => Self::known_by(state.identity),
                _ => state,
            }
        }))
    }

    fn known_by(identity: u64) -> Self {
        Self {
            identity,
            ..Self::default()
        }
    }

    fn still_holds(self, now: Self) -> bool {
        self == now && !self.is_racy
    }
}

fn hash(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}

/// Leaves out what is gone or closed to us. Any other failure, such as a lack of descriptors, must
/// not be taken for that.
fn tolerate<T>(result: Result<T>) -> Result<Option<T>> {
    result.map(Some).or_else(|error| match error {
        Errno::NOENT | Errno::NOTDIR | Errno::LOOP | Errno::NAMETOOLONG => Ok(None),
        Errno::ACCESS | Errno::PERM => Ok(None),
        _ => Err(error),
    })
}

fn open(folder: &Path) -> Result<Option<OwnedFd>> {
    let flags = OFlags::DIRECTORY | OFlags::CLOEXEC;
    tolerate(rustix::fs::open(folder, flags, Mode::empty()))
}

fn own_state(folder: &Path) -> Result<State> {
    let stat = tolerate(rustix::fs::stat(folder))?;
    Ok(stat.map(|it| State::of(&it)).unwrap_or_default())
}

impl Listing {
    fn read(path: &Path, detail: Detail) -> Result<Self> {
        // The folder's stamp is taken first, so that an entry which comes meanwhile changes it.
        let (own, mut entries) = (own_state(path)?, Vec::new());
        let Some(folder) = open(path)? else {
            return Ok(Self { own, entries });
        };
        for entry in tolerate(Dir::read_from(&folder))?.into_iter().flatten() {
            let Some(entry) = tolerate(entry)? else { break };
            let (name, kind) = (entry.file_name(), entry.file_type());
            let state = match kind {
                _ if name == c"." || name == c".." => None,
                FileType::RegularFile if detail == Detail::Names => {
                    Some(State::known_by(entry.ino()))
                }
                _ => State::of_entry(&folder, name)?,
            };
            entries.extend(state.map(|state| (name.into(), state)));
        }
        entries.sort_unstable_by(|a: &(Box<CStr>, _), b| a.0.cmp(&b.0));
        Ok(Self { own, entries })
    }

    /// Checks the usual case without listing the folder.
    fn is_current(&self, path: &Path, detail: Detail) -> Result<bool> {
        if !self.own.still_holds(own_state(path)?) {
            return Ok(false);
        }
        if detail == Detail::Names || self.entries.is_empty() {
            return Ok(true);
        }
        let Some(folder) = open(path)? else {
            return Ok(false);
        };
        for (name, known) in &self.entries {
            if !State::of_entry(&folder, name)?.is_some_and(|now| known.still_holds(now)) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn get(&self, name: &CStr) -> Option<State> {
        let at = self.entries.binary_search_by(|it| (*it.0).cmp(name));
        at.ok().map(|at| self.entries[at].1)
    }

    fn report_changes(&self, now: &Self, folder: &Path, on_event: &mut dyn FnMut(Event)) {
        let path = |name: &CStr| folder.join(OsStr::from_bytes(name.to_bytes()));
        if self.own.identity != now.own.identity {
            on_event(Event::Entry(folder.components().collect()));
        }
        for (name, _) in self.entries.iter().filter(|it| now.get(&it.0).is_none()) {
            // After a rename that changes only case, the old name still opens the file. Only a
            // listing shows that it is gone.
            if path(name).symlink_metadata().is_ok() {
                on_event(Event::Entry(folder.components().collect()));
            }
            on_event(Event::Entry(path(name)));
        }
        for (name, state) in &now.entries {
            match self.get(name).filter(|it| it.identity == state.identity) {
                None => on_event(Event::Entry(path(name))),
                Some(known) if known.still_holds(*state) => {}
                Some(_) => on_event(Event::Touched(path(name))),
            }
        }
    }
}

impl Stamps {
    pub fn new(detail: Detail) -> Self {
        let folders = HashMap::new();
        Self { detail, folders }
    }
}

impl Watcher for Stamps {
    fn add(&mut self, folder: &Path) -> std::result::Result<(), Error> {
        let identity = own_state(folder).map_err(std::io::Error::from)?.identity;
        // A listing that is kept still has its changes to report.
        if (self.folders.get(folder)).is_none_or(|known| known.own.identity != identity) {
            let listing = Listing::read(folder, self.detail).map_err(std::io::Error::from)?;
            self.folders.insert(folder.to_owned(), listing);
        }
        Ok(())
    }

    fn remove(&mut self, folder: &Path) {
        self.folders.remove(folder);
    }

    fn drain(&mut self, on_event: &mut dyn FnMut(Event)) {
        let (detail, folders) = (self.detail, Vec::from_iter(&self.folders));
        let reread = |(): &mut (), &(path, known): &(&PathBuf, &Listing)| -> Result<_> {
            crate::progress::step();
            Ok(match known.is_current(path, detail)? {
                true => None,
                false => Some((path.clone(), Listing::read(path, detail)?)),
            })
        };
        let threads = folders.len() / FOLDERS_PER_THREAD;
        for result in parallel::map_with(&folders, threads, || (), reread) {
            match result {
                Ok(None) => {}
                Ok(Some((path, now))) => {
                    self.folders[&path].report_changes(&now, &path, on_event);
                    self.folders.insert(path, now);
                }
                Err(error) => {
                    tracing::warn!("taking file changes as lost: {error}");
                    on_event(Event::Overflow);
                }
            }
        }
    }

    fn folders(&self) -> usize {
        self.folders.len()
    }
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::io::Write;
    use std::os::unix::fs::symlink;

    use super::*;

    fn drain(watcher: &mut Stamps) -> Vec<Event> {
        let mut events = Vec::new();
        watcher.drain(&mut |event| events.push(event));
        events
    }

    #[test]
    fn each_write_to_a_file_that_stays_open_is_in_the_next_drain() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("log");
        let mut file = fs::File::create(&path).unwrap();
        let mut watcher = Stamps::new(Detail::Contents);
        watcher.add(folder.path()).unwrap();
        for round in 0..50u8 {
            std::io::Seek::rewind(&mut file).unwrap();
            file.write_all(&[round]).unwrap();
            // A walk adds a folder again, which must lose nothing.
            watcher.add(folder.path()).unwrap();
            assert_eq!(drain(&mut watcher), [Event::Touched(path.clone())]);
        }
    }

    #[test]
    fn entries_that_come_go_or_are_replaced_are_reported() {
        for detail in [Detail::Names, Detail::Contents] {
            let folder = tempfile::tempdir().unwrap();
            let at = |name| folder.path().join(name);
            let mut watcher = Stamps::new(detail);
            watcher.add(folder.path()).unwrap();
            let mut check = |done: std::io::Result<()>, name| {
                done.unwrap();
                assert!(drain(&mut watcher).contains(&Event::Entry(at(name))));
            };
            check(fs::write(at("a"), ""), "a");
            check(fs::write(at("b"), ""), "b");
            check(fs::rename(at("b"), at("a")), "a");
            check(fs::remove_file(at("a")), "a");
            check(fs::create_dir(at("a")), "a");
            check(symlink("a", at("link")), "link");
            fs::remove_file(at("link")).unwrap();
            check(symlink("other", at("link")), "link");
        }
    }
}
