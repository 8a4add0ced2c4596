//! Linux queues an event before the write that caused it returns, so reading
//! the queue to its end is a barrier.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustix::fs::inotify::WatchFlags;
use rustix::io::Errno;

use super::instance::Instance;
use super::mailbox::{Change, Mailbox};
use super::watcher::{Error, Event, Wake, Watcher};

/// Other machines can write to these `statfs` types without an event: NFS, SMB, CIFS, SMB2, 9P,
/// FUSE, Ceph, AFS, Lustre, VirtualBox and WSL's drives.
const REMOTE_FILESYSTEMS: [u32; 11] = [
    0x6969,
    0x517B,
    0xFF53_4D42,
    0xFE53_4D42,
    0x0102_1997,
    0x6573_5546,
    0x00C3_6400,
    0x5346_414F,
    0x0BD0_0BD0,
    0x786F_4256,
    0x5346_4846,
];

pub(super) struct Inotify {
    instance: Arc<Instance>,
    mailbox: Arc<Mailbox<i32>>,
    /// Whether to refuse a folder in which some changes would raise no event.
    needs_every_event: bool,
    watches: HashMap<PathBuf, i32>,
    /// A watch belongs to an inode, which a rename or a bind mount gives several names.
    names: HashMap<i32, Vec<PathBuf>>,
    /// These paths of `watches` are files.
    files: HashSet<PathBuf>,
}

impl Inotify {
    pub(super) fn new(instance: Arc<Instance>, wake: Option<Wake>) -> Self {
        Self {
            instance,
            needs_every_event: wake.is_none(),
            mailbox: Mailbox::new(wake),
            watches: HashMap::new(),
            names: HashMap::new(),
            files: HashSet::new(),
        }
    }

    fn record(&mut self, path: &Path, watch: i32) {
        if self.watches.get(path) != Some(&watch) {
            self.remove(path);
            self.watches.insert(path.to_owned(), watch);
            self.names.entry(watch).or_default().push(path.to_owned());
        }
    }
}

impl Watcher for Inotify {
    fn add(&mut self, folder: &Path) -> Result<(), Error> {
        if self.needs_every_event
            && rustix::fs::statfs(folder)
                .is_ok_and(|filesystem| REMOTE_FILESYSTEMS.contains(&(filesystem.f_type as u32)))
        {
            return Err(Error::NoEvents(folder.to_owned()));
        }
        let flags = WatchFlags::MODIFY
            | WatchFlags::ATTRIB
            | WatchFlags::CLOSE_WRITE
            | WatchFlags::CREATE
            | WatchFlags::DELETE
            | WatchFlags::MOVE
            | WatchFlags::DELETE_SELF
            | WatchFlags::MOVE_SELF
            | WatchFlags::ONLYDIR
            | WatchFlags::DONT_FOLLOW;
        match self.instance.subscribe(folder, flags, &self.mailbox) {
            Ok(watch) => self.record(folder, watch),
            Err(Errno::NOENT | Errno::NOTDIR | Errno::ACCESS | Errno::NAMETOOLONG) => {
                self.remove(folder)
            }
            Err(Errno::NOSPC) => return Err(Error::NoWatches),
            Err(other) => return Err(Error::Io(other.into())),
        }
        Ok(())
    }

    fn add_file(&mut self, file: &Path) -> bool {
        let flags = WatchFlags::MODIFY
            | WatchFlags::ATTRIB
            | WatchFlags::CLOSE_WRITE
            | WatchFlags::MOVE_SELF
            | WatchFlags::DONT_FOLLOW;
        let Ok(watch) = self.instance.subscribe(file, flags, &self.mailbox) else {
            return false;
        };
        self.record(file, watch);
        self.files.insert(file.to_owned());
        true
    }

    fn remove_file(&mut self, file: &Path) {
        if self.files.contains(file) {
            self.remove(file);
        }
    }

    fn remove(&mut self, folder: &Path) {
        self.files.remove(folder);
        let Some(watch) = self.watches.remove(folder) else {
            return;
        };
        let names = self.names.entry(watch).or_default();
        names.retain(|name| name != folder);
        if names.is_empty() {
            self.names.remove(&watch);
            self.instance.unsubscribe(watch, &self.mailbox);
        }
    }

    fn drain(&mut self, on_event: &mut dyn FnMut(Event)) {
        self.instance.read();
        let Some(changes) = self.mailbox.take() else {
            return on_event(Event::Overflow);
        };
        for Change { watch, name, kind } in changes {
            for watched in self.names.get(&watch).into_iter().flatten() {
                on_event(match &name {
                    Some(name) => kind.at(watched.join(&**name)),
                    None if self.files.contains(watched) => kind.at(watched.clone()),
                    None => Event::Entry(watched.clone()),
                });
            }
        }
    }

    fn folders(&self) -> usize {
        self.watches.len() - self.files.len()
    }
}

impl Drop for Inotify {
    fn drop(&mut self) {
        for &watch in self.names.keys() {
            self.instance.unsubscribe(watch, &self.mailbox);
        }
    }
}
