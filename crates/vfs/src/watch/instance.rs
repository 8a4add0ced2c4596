//! The process's two inotify instances, which all its watchers share. A user has only 128.
//!
//! One is read only when a watcher is drained. The other also has a thread, which wakes the
//! watchers that wait for events, and keeps a build's output from overflowing the queue.

use std::ffi::OsStr;
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use rustix::event::{PollFd, PollFlags};
use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
use rustix::io::Errno;
use rustix::time::{ClockId, clock_gettime};

use super::mailbox::{Change, Kind, Mailbox, Routes};
use super::watcher::Error;

/// This is more than a default queue holds. The limit keeps a busy writer from stalling a drain.
const MAX_EVENTS_PER_READ: usize = 1 << 17;
/// Removing a watch queues an event, so the queue is read after this many removals.
const REMOVALS_PER_READ: usize = 1024;
/// The thread pauses this many times as long as it has worked, which keeps it under 1% of a core.
const PAUSE_PER_WORK: u32 = 100;
const MIN_PAUSE: Duration = Duration::from_millis(50);
const MAX_PAUSE: Duration = Duration::from_secs(3);

pub(super) struct Instance {
    queue: OwnedFd,
    /// Events are delivered under this lock, so a drain cannot overtake those that another thread has read.
    state: Mutex<State>,
}

struct State {
    buffer: Vec<MaybeUninit<u8>>,
    routes: Routes<i32>,
    removals: usize,
}

/// Returns the instance that nothing reads between drains, or the other if the user has no more.
pub(super) fn on_demand() -> Result<Arc<Instance>, Error> {
    static INSTANCE: Mutex<Option<Arc<Instance>>> = Mutex::new(None);
    get_or_start(&INSTANCE, Instance::open).or_else(|_| background())
}

/// Returns the instance that a thread reads.
pub(super) fn background() -> Result<Arc<Instance>, Error> {
    static INSTANCE: Mutex<Option<Arc<Instance>>> = Mutex::new(None);
    get_or_start(&INSTANCE, || {
        let instance = Instance::open()?;
        let reader = instance.clone();
        std::thread::Builder::new()
            .name("inotify".into())
            .spawn(move || reader.read_forever())?;
        Ok(instance)
    })
}

fn get_or_start(
    slot: &Mutex<Option<Arc<Instance>>>,
    start: impl FnOnce() -> Result<Arc<Instance>, Error>,
) -> Result<Arc<Instance>, Error> {
    let mut slot = slot.lock();
    let instance = slot.take().map_or_else(start, Ok)?;
    Ok(slot.insert(instance).clone())
}

impl Instance {
    fn open() -> Result<Arc<Self>, Error> {
        let queue = match inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK) {
            Err(Errno::MFILE) => return Err(Error::NoInstances),
            other => other.map_err(std::io::Error::from)?,
        };
        let state = Mutex::new(State {
            buffer: vec![MaybeUninit::uninit(); 64 << 10],
            routes: Routes::new(),
            removals: 0,
        });
        Ok(Arc::new(Self { queue, state }))
    }

    /// Sends the events of `path` to `mailbox` too, and returns the number of the watch.
    pub fn subscribe(
        &self,
        path: &Path,
        flags: WatchFlags,
        mailbox: &Arc<Mailbox<i32>>,
    ) -> rustix::io::Result<i32> {
        let mut state = self.state.lock();
        // Replacing a watch's mask would narrow it for others, and briefly clears it in the kernel.
        let watch = inotify::add_watch(&self.queue, path, flags | WatchFlags::MASK_ADD)?;
        state.routes.subscribe(watch, mailbox);
        Ok(watch)
    }

    pub fn unsubscribe(&self, watch: i32, mailbox: &Arc<Mailbox<i32>>) {
        let mut state = self.state.lock();
        if state.routes.unsubscribe(&watch, mailbox) {
            // This fails if the folder's deletion has removed the watch already.
            inotify::remove_watch(&self.queue, watch).ok();
            state.removals += 1;
            if state.removals.is_multiple_of(REMOVALS_PER_READ) {
                drop(state);
                self.read();
            }
        }
    }

    /// Moves every queued event to its mailboxes.
    pub fn read(&self) {
        let State { buffer, routes, .. } = &mut *self.state.lock();
        let mut reader = inotify::Reader::new(&self.queue, buffer);
        for _ in 0..MAX_EVENTS_PER_READ {
            let event = match reader.next() {
                Ok(event) => event,
                Err(Errno::AGAIN) => return,
                Err(Errno::INTR) => continue,
                Err(_) => break,
            };
            let flags = event.events();
            if flags.contains(ReadFlags::QUEUE_OVERFLOW) {
                routes.overflow();
            }
            routes.deliver(&Change {
                watch: event.wd(),
                name: (event.file_name()).map(|it| OsStr::from_bytes(it.to_bytes()).into()),
                kind: match flags {
                    ReadFlags::MODIFY => Kind::Written,
                    ReadFlags::ATTRIB | ReadFlags::CLOSE_WRITE => Kind::Touched,
                    _ => Kind::Entry,
                },
            });
        }
        routes.overflow();
    }

    fn read_forever(&self) {
        let worked = || Duration::try_from(clock_gettime(ClockId::ThreadCPUTime));
        loop {
            // After an error, the pause below makes this loop poll.
            rustix::event::poll(&mut [PollFd::new(&self.queue, PollFlags::IN)], None).ok();
            let before = worked().unwrap_or_default();
            self.read();
            let work = worked().unwrap_or_default().saturating_sub(before);
            std::thread::sleep((work * PAUSE_PER_WORK).clamp(MIN_PAUSE, MAX_PAUSE));
        }
    }
}
