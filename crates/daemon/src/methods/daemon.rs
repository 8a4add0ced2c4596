//! `ping`, `daemon.status` and `metrics`.

use protocol::methods::Empty;
use protocol::methods::daemon::{
    DaemonStatus, IndexState, Metrics, MetricsReply, Ping, Status, WatcherStatus,
};
use tools::Result;

use crate::dispatch::{Context, Methods};

pub(super) fn register(methods: &mut Methods) {
    methods
        .add::<Ping>(|context, _| Ok(context.daemon.identity.clone()))
        .add::<DaemonStatus>(status)
        .add::<Metrics>(metrics);
}

fn status(context: &Context, _: Empty) -> Result<Status> {
    let daemon = context.daemon;
    let watcher = context.vfs.watch_status();
    Ok(Status {
        index: IndexState::Off,
        files: 0,
        index_bytes: 0,
        unindexed_files: 0,
        index_problem: None,
        watcher: watcher.map(|watcher| WatcherStatus {
            folders: watcher.folders,
            degraded: watcher.degraded,
            full_walks: watcher.full_walks,
        }),
        mappings: context.vfs.contents().mappings(),
        uptime_seconds: daemon.started.elapsed().as_secs(),
        identity: daemon.identity.clone(),
        engines: daemon
            .services()
            .filter_map(|service| service.status())
            .map(|(name, status)| (name.to_owned(), status))
            .collect(),
    })
}

fn metrics(context: &Context, _: Empty) -> Result<MetricsReply> {
    Ok(MetricsReply {
        methods: context.daemon.metrics.report(),
        uptime_seconds: context.daemon.started.elapsed().as_secs(),
    })
}
