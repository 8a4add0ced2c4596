//! Decides which of a connection's threads reads its next frame.
//!
//! One thread holds the lock at a time. On Linux, releasing it wakes nobody unless another
//! frame is there, so a lone call costs one wake-up: a hand-off would cost more than a warm read.

#[cfg(target_os = "linux")]
pub(super) use by_epoll::ReadLock;
#[cfg(not(target_os = "linux"))]
pub(super) use by_mutex::ReadLock;

#[cfg(target_os = "linux")]
mod by_epoll {
    use std::io;
    use std::mem::MaybeUninit;
    use std::os::fd::OwnedFd;
    use std::os::unix::net::UnixStream;

    use rustix::event::epoll::{self, CreateFlags, EventData, EventFlags};

    const READABLE_ONCE: EventFlags = EventFlags::IN.union(EventFlags::ONESHOT);

    pub struct ReadLock(OwnedFd);

    impl ReadLock {
        pub fn new(socket: &UnixStream) -> io::Result<Self> {
            let epoll = epoll::create(CreateFlags::CLOEXEC)?;
            epoll::add(&epoll, socket, EventData::new_u64(0), READABLE_ONCE)?;
            Ok(Self(epoll))
        }

        pub fn acquire(&self) -> io::Result<()> {
            let wait = || epoll::wait(&self.0, &mut [MaybeUninit::uninit()], None).map(drop);
            Ok(rustix::io::retry_on_intr(wait)?)
        }

        pub fn release(&self, socket: &UnixStream) {
            // Changing an entry that exists cannot fail.
            epoll::modify(&self.0, socket, EventData::new_u64(0), READABLE_ONCE).ok();
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod by_mutex {
    use std::io;
    use std::os::unix::net::UnixStream;

    use parking_lot::{Condvar, Mutex};

    #[derive(Default)]
    pub struct ReadLock {
        is_taken: Mutex<bool>,
        released: Condvar,
    }

    impl ReadLock {
        pub fn new(_: &UnixStream) -> io::Result<Self> {
            Ok(Self::default())
        }

        pub fn acquire(&self) -> io::Result<()> {
            let mut is_taken = self.is_taken.lock();
            self.released
                .wait_while(&mut is_taken, |is_taken| *is_taken);
            *is_taken = true;
            Ok(())
        }

        pub fn release(&self, _: &UnixStream) {
            *self.is_taken.lock() = false;
            self.released.notify_one();
        }
    }
}
