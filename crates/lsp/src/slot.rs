//! Starts one configured server, and tracks its crashes so as to back off from restarting it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::connection::Connection;
use crate::error::Reason;
use crate::server::Server;
use crate::setup::{Call, Setup};
use crate::spec::Spec;

/// A server that ran this long was not crashing in a loop.
const HEALTHY_RUN: Duration = Duration::from_secs(60);
const MAX_BACK_OFF: Duration = Duration::from_secs(300);

#[derive(Debug, Clone)]
pub struct Status {
    pub name: String,
    /// One of `missing`, `untrusted`, `stopped`, `loading`, `ready`, `busy`, `silent` and `failed`.
    pub state: &'static str,
    pub detail: String,
    /// The resident bytes of the server and its child processes.
    pub memory: Option<u64>,
    /// The project's own Python environment or TypeScript, if the server uses that.
    pub environment: Option<std::path::PathBuf>,
}

#[derive(Default)]
pub(crate) struct Slot {
    pub server: Option<Arc<Server>>,
    /// The settings that the other fields are about. A change of settings resets them all.
    pub spec: Option<Spec>,
    /// The [`Call::hidden`] that the server was started under.
    pub hidden: u64,
    /// The stamps that the installed packages had then.
    pub packages: Vec<std::time::SystemTime>,
    /// The number of crashes since the last healthy run.
    crashes: u32,
    /// How the last server crashed, and when the next may start.
    last_crash: Option<(String, Instant)>,
}

impl Slot {
    /// Ends a server that has hung, and empties the slot if its server has ended.
    pub fn reap(&mut self, hang_timeout: Duration) {
        let Some(server) = &self.server else { return };
        server.connection.observe();
        if server.connection.state().has_hung(hang_timeout) {
            server.connection.stop("it stopped answering");
        }
        let Some(ended) = server.connection.state().ended.clone() else {
            return;
        };
        if ended.was_idle || ended.at.saturating_duration_since(server.started) >= HEALTHY_RUN {
            self.crashes = 0;
        }
        // The first restart is immediate, and after that the wait doubles.
        let back_off = match self.crashes {
            0 => Duration::ZERO,
            crashes => Duration::from_secs(1 << crashes.min(16)).min(MAX_BACK_OFF),
        };
        self.server = None;
        self.last_crash = (!ended.was_idle).then_some((ended.how, ended.at + back_off));
        self.crashes += u32::from(!ended.was_idle);
    }

    /// Describes the last crash, unless a server has started since.
    pub fn crash(&self) -> Option<Reason> {
        let (how, retry_at) = self.last_crash.clone().filter(|_| self.server.is_none())?;
        let retry_in = retry_at.saturating_duration_since(Instant::now());
        Some(Reason::Ended { how, retry_in })
    }

    pub fn start(&mut self, call: &Call, spec: &Spec) -> Result<Arc<Server>, Reason> {
        if let Some(reason @ Reason::Ended { retry_in, .. }) = self.crash()
            && !retry_in.is_zero()
        {
            return Err(reason);
        }
        let program = spec.program(&call.setup.search_path);
        let program = program.ok_or_else(|| Reason::NotInstalled(spec.install_hint.clone()))?;
        if !call.setup.trusted {
            return Err(Reason::Untrusted);
        }
        match self.crashes {
            0 => tracing::info!("starting {}: a call needs it", spec.name),
            count => tracing::info!("restarting {}: failure {count} in a row", spec.name),
        }
        let cursor = call.vfs.sync()?.cursor();
        let failed = |error: String| Reason::Failed(format!("could not start: {error}"));
        let child = (call.launch)(spec, &program).map_err(|it| failed(it.to_string()))?;
        let connection = Connection::open(child, spec, call.vfs.root(), call.setup.timing.idle)
            .map_err(|it| failed(it.to_string()))?;
        let server = Arc::new(Server::new(connection, cursor));
        self.hidden = call.hidden;
        Ok(self.server.insert(server).clone())
    }

    pub fn status(&mut self, spec: &Spec, setup: &Setup) -> Status {
        self.reap(setup.timing.hung);
        let connection = self.server.as_ref().map(|server| &server.connection);
        let is_installed = spec.program(&setup.search_path).is_some();
        let (state, detail) = match (connection, &self.last_crash) {
            (Some(connection), _) => connection.state().summary(),
            (None, Some((how, _))) => ("failed", how.clone()),
            _ if !is_installed => ("missing", spec.install_hint.clone()),
            _ if !setup.trusted => ("untrusted", "run `mcp-cli trust` to let it start".into()),
            _ => ("stopped", "starts when a call needs it".into()),
        };
        Status {
            name: spec.name.clone(),
            state,
            detail,
            memory: connection.and_then(Connection::memory),
            environment: spec.environment.clone(),
        }
    }
}
