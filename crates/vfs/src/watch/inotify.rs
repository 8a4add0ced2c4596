//! Linux queues an event before the write that caused it returns, so reading
//! the queue to its end is a barrier.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
use rustix::io::Errno;

use super::{Error, Event, Watcher};

/// This is more than a default queue holds. The limit keeps a busy writer from stalling a drain.
const MAX_EVENTS_PER_DRAIN: usize = 1 << 17;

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
    queue: OwnedFd,
    buffer: Vec<MaybeUninit<u8>>,
    watches: HashMap<PathBuf, i32>,
    /// A watch belongs to an inode, which a rename or a bind mount gives several names.
    names: HashMap<i32, Vec<PathBuf>>,
    /// These paths of `watches` are files.
    files: HashSet<PathBuf>,
}

impl Inotify {
    pub(super) fn new() -> Result<Self, Error> {
        let queue = match inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK) {
            Err(Errno::MFILE) => return Err(Error::NoInstances),
            other => other.map_err(std::io::Error::from)?,
        };
        Ok(Self {
            queue,
            buffer: vec![MaybeUninit::uninit(); 64 << 10],
            watches: HashMap::new(),
            names: HashMap::new(),
            files: HashSet::new(),
        })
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
        if rustix::fs::statfs(folder)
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
        match inotify::add_watch(&self.queue, folder, flags) {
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
            | WatchFlags::DONT_FOLLOW;
        // The path may lead to a watched folder by now, whose events must not be narrowed.
        let Ok(watch) = inotify::add_watch(&self.queue, file, flags | WatchFlags::MASK_ADD) else {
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
            // This fails if the folder's deletion has removed the watch already.
            inotify::remove_watch(&self.queue, watch).ok();
        }
    }

    fn drain(&mut self, on_event: &mut dyn FnMut(Event)) {
        let mut reader = inotify::Reader::new(&self.queue, &mut self.buffer);
        for _ in 0..MAX_EVENTS_PER_DRAIN {
            let event = match reader.next() {
                Ok(event) => event,
                Err(Errno::AGAIN) => return,
                Err(Errno::INTR) => continue,
                Err(_) => break,
            };
            let flags = event.events();
            if flags.contains(ReadFlags::QUEUE_OVERFLOW) {
                on_event(Event::Overflow);
            }
            for folder in self.names.get(&event.wd()).into_iter().flatten() {
                let path = match event.file_name() {
                    Some(name) => folder.join(OsStr::from_bytes(name.to_bytes())),
                    None if self.files.contains(folder) => folder.clone(),
                    None => {
                        on_event(Event::Entry(folder.clone()));
                        continue;
                    }
                };
                on_event(if flags == ReadFlags::MODIFY {
                    Event::Written(path)
                } else if flags == ReadFlags::ATTRIB || flags == ReadFlags::CLOSE_WRITE {
                    Event::Touched(path)
                } else {
                    Event::Entry(path)
                });
            }
        }
        on_event(Event::Overflow);
    }

    fn folders(&self) -> usize {
        self.watches.len() - self.files.len()
    }
}
