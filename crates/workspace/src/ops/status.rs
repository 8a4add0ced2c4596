//! The state of the engines.

use git::Backend;
use protocol::methods::daemon::{
    CachedBytes, GitBackend, Identity, IndexState, OutlineCounts, Status, WatcherStatus,
};
use protocol::methods::lsp::{NeededServer, ServerStatus};
use search::Phase;
use vfs::RelPath;

use crate::{Request, Result};

impl Request<'_> {
    /// The arguments are the parts of the status that only the daemon knows.
    pub fn status(&self, identity: Identity, uptime_seconds: u64, shown_bytes: u64) -> Status {
        let engines = self.workspace;
        let (index, outlines) = (engines.search.status(), engines.syntax.stats());
        let (backend, reason) = match self.git().backend() {
            Ok(Backend::Libgit2) => ("libgit2", None),
            Ok(Backend::Program(reason)) => ("git", Some(reason.to_owned())),
            Err(error) => ("none", Some(error.to_string())),
        };
        Status {
            index: match index.phase {
                Phase::Building => IndexState::Building,
                Phase::Ready => IndexState::Ready,
                Phase::Off => IndexState::Off,
            },
            files: index.files,
            index_bytes: index.bytes,
            unindexed_files: index.pending_files,
            index_problem: index.problem,
            watcher: self.vfs.watch_status().map(|it| WatcherStatus {
                folders: it.folders,
                degraded: it.degraded,
                full_walks: it.full_walks,
            }),
            mappings: self.vfs.contents().mappings(),
            cached_bytes: CachedBytes {
                results: engines.search.cached_bytes(),
                syntax: engines.syntax.cached_bytes(),
                shown: shown_bytes,
            },
            uptime_seconds,
            identity,
            git: GitBackend {
                backend: backend.to_owned(),
                reason,
            },
            language_servers: self.server_statuses(),
            outlines: OutlineCounts {
                parsed: outlines.parsed,
                from_disk: outlines.from_disk,
                from_memory: outlines.from_memory,
            },
            parsing_ahead: engines.parse_ahead.is_running(),
            running_jobs: engines.jobs.running(),
        }
    }

    fn server_statuses(&self) -> Option<Vec<ServerStatus>> {
        let search_path = self.workspace.server_search_path.lock().clone();
        let servers = self
            .workspace
            .servers
            .status(&self.server_setup(search_path).ok()?);
        Some(
            servers
                .into_iter()
                .map(|it| self.describe_server(it))
                .collect(),
        )
    }

    /// Lists the language servers that this project's files need, as this caller would find them.
    pub fn needed_servers(&self) -> Result<Vec<NeededServer>> {
        let view = self.view()?;
        let files = view.files().map(|(path, _)| path);
        let needed = self.with_servers(|servers, call| servers.needed_by(call, files))?;
        let describe = |(status, files)| NeededServer {
            status: self.describe_server(status),
            files,
        };
        Ok(needed.into_iter().map(describe).collect())
    }

    fn describe_server(&self, status: lsp::Status) -> ServerStatus {
        ServerStatus {
            name: status.name,
            state: status.state.to_owned(),
            detail: status.detail,
            memory_bytes: status.memory,
            environment: (status.environment)
                .map(|it| self.show(&RelPath::within(self.root(), &it))),
        }
    }
}
