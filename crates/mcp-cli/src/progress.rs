//! Shows a person why a call is slow.

use std::io::IsTerminal;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::JoinHandle;
use std::time::Duration;

use client::Endpoint;
use indicatif::{ProgressBar, ProgressStyle};
use protocol::methods::Empty;
use protocol::methods::daemon::{DaemonStatus, IndexState};

const QUIET_FOR: Duration = Duration::from_millis(250);
const REFRESH: Duration = Duration::from_millis(100);

/// Dropping this clears the bar.
pub(crate) struct Bar(Option<(mpsc::Sender<()>, JoinHandle<()>)>);

/// On a terminal, shows the index's progress once the call has taken a while.
pub(crate) fn while_indexing(endpoint: Endpoint) -> Bar {
    if !std::io::stderr().is_terminal() {
        return Bar(None);
    }
    let (done, waiting) = mpsc::channel();
    let draw = move || {
        let style = ProgressStyle::with_template(
            "searching while the index builds {wide_bar} {pos}/{len} files",
        );
        let bar = ProgressBar::no_length()
            .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
        let mut pause = QUIET_FOR;
        while waiting.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
            pause = REFRESH;
            let status = endpoint
                .ask_running::<DaemonStatus>(&Empty {})
                .and_then(Result::ok);
            if let Some(status) = status.filter(|status| status.index == IndexState::Building) {
                bar.set_length(status.files as u64);
                bar.set_position(status.files.saturating_sub(status.unindexed_files) as u64);
            }
        }
        bar.finish_and_clear();
    };
    Bar(Some((done, std::thread::spawn(draw))))
}

impl Drop for Bar {
    fn drop(&mut self) {
        if let Some((done, thread)) = self.0.take() {
            drop(done);
            thread.join().ok();
        }
    }
}
