//! `ping`, `daemon.status`, `daemon.memory` and `metrics`.

use protocol::methods::daemon::{DaemonMemory, DaemonStatus, Metrics, MetricsReply, Ping};

use crate::dispatch::{Context, Methods};
use crate::memory;

pub(super) fn register(methods: &mut Methods) {
    methods
        .add_with_context::<Ping>(|context, _| Ok(context.daemon.identity.clone()))
        .add_with_context::<DaemonStatus>(
            |Context {
                 daemon, request, ..
             },
             _| {
                let uptime = daemon.started.elapsed().as_secs();
                Ok(request.status(
                    daemon.identity.clone(),
                    uptime,
                    daemon.sessions.shown_bytes(),
                ))
            },
        )
        .add_with_context::<DaemonMemory>(|context, _| Ok(memory::report(context.daemon)))
        .add_with_context::<Metrics>(|Context { daemon, .. }, _| {
            Ok(MetricsReply {
                methods: daemon.metrics.report(),
                uptime_seconds: daemon.started.elapsed().as_secs(),
            })
        });
}
