//! Decides which of a connection's threads reads its next frame.
//!
//! One thread holds the turn at a time. On Linux, passing it wakes nobody unless another
//! frame is there, so a lone call costs one wake-up: a hand-off would cost more than a warm read.

#[cfg(target_os = "linux")]
pub(super) use by_epoll::Turn;
#[cfg(not(target_os = "linux"))]
pub(super) use by_lock::Turn;

#[cfg(target_os = "linux")]
mod by_epoll {
    use std::io;
    use std::mem::MaybeUninit;
    use std::os::fd::OwnedFd;
    use std::os::unix::net::UnixStream;

    use rustix::event::epoll::{self, CreateFlags, EventData, EventFlags};

    const READABLE_ONCE: EventFlags = EventFlags::IN.union(EventFlags::ONESHOT);

    pub struct Turn(OwnedFd);

    impl Turn {
        pub fn new(socket: &UnixStream) -> io::Result<Self> {
            let epoll = epoll::create(CreateFlags::CLOEXEC)?;
            epoll::add(&epoll, socket, EventData::new_u64(0), READABLE_ONCE)?;
            Ok(Self(epoll))
        }

        pub fn take(&self) -> io::Result<()> {
            let wait = || epoll::wait(&self.0, &mut [MaybeUninit::uninit()], None).map(drop);
            Ok(rustix::io::retry_on_intr(wait)?)
        }

        pub fn pass(&self, socket: &UnixStream) {
            // Changing an entry that exists cannot fail.
            epoll::modify(&self.0, socket, EventData::new_u64(0), READABLE_ONCE).ok();
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod by_lock {
    use std::io;
    use std::os::unix::net::UnixStream;

    use parking_lot::{Condvar, Mutex};

    #[derive(Default)]
    pub struct Turn {
        is_taken: Mutex<bool>,
        passed: Condvar,
    }

    impl Turn {
        pub fn new(_: &UnixStream) -> io::Result<Self> {
            Ok(Self::default())
        }

        pub fn take(&self) -> io::Result<()> {
            let mut is_taken = self.is_taken.lock();
            self.passed.wait_while(&mut is_taken, |is_taken| *is_taken);
            *is_taken = true;
            Ok(())
        }

        pub fn pass(&self, _: &UnixStream) {
            *self.is_taken.lock() = false;
            self.passed.notify_one();
        }
    }
}
