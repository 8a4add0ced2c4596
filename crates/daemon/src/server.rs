//! Accepts connections until the daemon is idle or told to stop.

use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::signal::unix::{SignalKind, signal};
use tokio::time::sleep;

use crate::connection;
use crate::socket::Listener;
use crate::state::Daemon;

const BUSY_RECHECK: Duration = Duration::from_secs(10);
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
    let accept = async {
        loop {
            match listener.accept().await {
                Ok(stream) => drop(tokio::spawn(connection::serve(daemon.clone(), stream))),
                Err(error) => {
                    tracing::warn!("cannot accept a connection: {error}");
                    sleep(Duration::from_millis(100)).await;
                }
            }
        }
    };
    let reason = tokio::select! {
        () = accept => "the socket closed",
        () = stop => "told to stop",
        () = until_idle(&daemon, idle_timeout) => "idle",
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

async fn until_idle(daemon: &Daemon, timeout: Option<Duration>) {
    let Some(timeout) = timeout else {
        return std::future::pending().await;
    };
    loop {
        if daemon.workspace.has_running_jobs() {
            let _counts_as_activity = daemon.activity.begin();
            sleep(timeout.min(BUSY_RECHECK)).await;
            continue;
        }
        match timeout.checked_sub(daemon.activity.idle_for().unwrap_or_default()) {
            Some(left) => sleep(left).await,
            None => return,
        }
    }
}
