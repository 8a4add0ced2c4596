//! Wakes the daemon when a file may have lost its name.

use std::os::fd::OwnedFd;
use std::path::Path;
use std::time::Duration;

use tokio::net::unix::pipe::Receiver;

/// The file is polled only where there are no events.
const POLL_INTERVAL: Duration = Duration::from_secs(5);

pub(crate) struct UnlinkWatch(Option<Receiver>);

impl UnlinkWatch {
    pub(crate) fn watch(path: &Path) -> Self {
        Self(event_queue(path).and_then(|queue| Receiver::from_owned_fd_unchecked(queue).ok()))
    }

    pub(crate) async fn noticed(&self) {
        if let Some(queue) = &self.0
            && queue.readable().await.is_ok()
        {
            while queue.try_read(&mut [0; 1024]).is_ok() {}
        } else {
            tokio::time::sleep(POLL_INTERVAL).await;
        }
    }
}

#[cfg(target_os = "linux")]
fn event_queue(path: &Path) -> Option<OwnedFd> {
    use rustix::fs::inotify::{self, CreateFlags, WatchFlags};
    let queue = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok()?;
    inotify::add_watch(&queue, path, WatchFlags::ATTRIB | WatchFlags::MOVE_SELF).ok()?;
    Some(queue)
}

#[cfg(not(target_os = "linux"))]
fn event_queue(_: &Path) -> Option<OwnedFd> {
    None
}
