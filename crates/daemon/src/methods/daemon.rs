//! `ping`, `daemon.status` and `metrics`.

use protocol::methods::Empty;
use protocol::methods::daemon::{
    CachedBytes, DaemonStatus, IndexState, Metrics, MetricsReply, Ping, Status, WatcherStatus,
};
use search::Phase;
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
    let index = context.search.status();
    let watcher = context.vfs.watch_status();
    Ok(Status {
        index: match index.phase {
            Phase::Building => IndexState::Building,
            Phase::Ready => IndexState::Ready,
            Phase::Off => IndexState::Off,
        },
        files: index.files,
        index_bytes: index.bytes,
        unindexed_files: index.pending_files,
        index_problem: index.problem,
        watcher: watcher.map(|watcher| WatcherStatus {
            folders: watcher.folders,
            degraded: watcher.degraded,
            full_walks: watcher.full_walks,
        }),
        mappings: context.vfs.contents().mappings(),
        cached_bytes: CachedBytes {
            results: context.search.cached_bytes(),
            syntax: context.code.syntax.cached_bytes(),
            shown: daemon.sessions.shown_bytes(),
        },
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
