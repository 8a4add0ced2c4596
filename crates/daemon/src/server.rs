//! Accepts connections until the daemon is idle or told to stop.
//!
//! Invariant: idleness loses no call. A client either cannot send it, or gets its answer.

use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::watch;
use tokio::time::sleep;

use crate::connection;
use crate::socket::Listener;
use crate::state::Daemon;

const BUSY_RECHECK: Duration = Duration::from_secs(10);
/// The daemon of a root that is gone, as a removed worktree is, stays idle for only this long.
const ORPHAN_TIMEOUT: Duration = Duration::from_secs(15);
/// Running requests get this long to finish at a stop.
const GRACE: Duration = Duration::from_secs(2);

pub(crate) fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    let (mut terminate, mut interrupt) = (
        signal(SignalKind::terminate())?,
        signal(SignalKind::interrupt())?,
    );
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

/// Makes a write past `ulimit -f` fail with an error, instead of ending the process. A handler
/// lasts as long as the process, and unlike an ignored signal it does not pass to children.
pub(crate) fn survive_file_size_limit() -> io::Result<()> {
    signal(SignalKind::from_raw(rustix::process::Signal::XFSZ.as_raw())).map(drop)
}

pub(crate) async fn serve(
    daemon: Arc<Daemon>,
    mut listener: Listener,
    idle_timeout: Option<Duration>,
    stop: impl Future<Output = ()>,
) {
    let (drain, mut stop) = (watch::Sender::new(()), std::pin::pin!(stop));
    let admit = |stream| {
        daemon.activity.touch();
        tokio::spawn(connection::serve(daemon.clone(), stream, drain.subscribe()));
    };
    let reason = loop {
        tokio::select! {
            accepted = listener.accept() => match accepted {
                Ok(stream) => admit(stream),
                Err(error) => {
                    tracing::warn!("cannot accept a connection: {error}");
                    sleep(Duration::from_millis(100)).await;
                }
            },
            () = &mut stop => break "told to stop",
            () = until_drained(&daemon, idle_timeout, &drain) => {
                let latecomers = listener.unlink();
                if latecomers.is_empty() {
                    break "idle";
                }
                latecomers.into_iter().for_each(admit);
            }
        }
    };
    tracing::info!("stopping: {reason}");
    drop(listener);
    daemon.stopping.send_replace(true);
    // This lets each connection cancel its calls before the engines wait for them.
    sleep(Duration::from_millis(1)).await;
    daemon.workspace.shut_down();
    let started = Instant::now();
    while daemon.activity.idle_for().is_none() && started.elapsed() < GRACE {
        sleep(Duration::from_millis(2)).await;
    }
}

/// Returns when the daemon is idle, and no connection can bring another call.
async fn until_drained(daemon: &Daemon, timeout: Option<Duration>, drain: &watch::Sender<()>) {
    let Some(timeout) = timeout else {
        return std::future::pending().await;
    };
    loop {
        let timeout = until_idle(daemon, timeout).await;
        drain.send_replace(());
        // A client that never reads its replies may keep its connection from ending.
        tokio::time::timeout(GRACE, drain.closed()).await.ok();
        let is_idle = daemon.activity.idle_for().is_some_and(|it| it >= timeout);
        if is_idle && !daemon.workspace.has_running_jobs() {
            return;
        }
        tracing::info!("not stopping: a call arrived as the idle time ran out");
    }
}

/// Returns the idle time that has passed.
async fn until_idle(daemon: &Daemon, timeout: Duration) -> Duration {
    loop {
        if daemon.workspace.has_running_jobs() {
            let _counts_as_activity = daemon.activity.begin();
            sleep(timeout.min(BUSY_RECHECK)).await;
            continue;
        }
        let timeout = match daemon.workspace.root().exists() {
            true => timeout,
            false => timeout.min(ORPHAN_TIMEOUT),
        };
        match timeout.checked_sub(daemon.activity.idle_for().unwrap_or_default()) {
            Some(left) => sleep(left.min(ORPHAN_TIMEOUT)).await,
            None => return timeout,
        }
    }
}
