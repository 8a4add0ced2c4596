//! Wakes the daemon when a file may have lost its name.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Notify;
use vfs::watch::{self, Watcher};

/// The file is polled only where there are no events.
const POLL_INTERVAL: Duration = Duration::from_secs(5);

pub(crate) struct UnlinkWatch {
    watcher: Option<Box<dyn Watcher>>,
    changed: Arc<Notify>,
}

impl UnlinkWatch {
    pub(crate) fn watch(path: &Path) -> Self {
        let changed = Arc::new(Notify::new());
        let wake = changed.clone();
        let mut watcher = watch::start_waking(move || wake.notify_one()).ok();
        watcher.take_if(|it| !it.add_file(path));
        Self { watcher, changed }
    }

    pub(crate) async fn noticed(&mut self) {
        match &mut self.watcher {
            Some(watcher) => {
                self.changed.notified().await;
                watcher.drain(&mut drop);
            }
            None => tokio::time::sleep(POLL_INTERVAL).await,
        }
    }
}
