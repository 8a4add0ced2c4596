//! The state of the engines.

use git::Backend;
use protocol::methods::daemon::{
    CachedBytes, GitBackend, Identity, IndexState, OutlineCounts, Status, WatcherStatus,
};
use protocol::methods::lsp::ServerStatus;
use search::Phase;

use crate::Request;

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
            running_jobs: engines.jobs.running(),
        }
    }

    fn server_statuses(&self) -> Option<Vec<ServerStatus>> {
        let search_path = self.workspace.server_search_path.lock().clone();
        let servers = self
            .workspace
            .servers
            .status(&self.server_setup(search_path).ok()?);
        let statuses = servers.into_iter().map(|it| ServerStatus {
            name: it.name,
            state: it.state.to_owned(),
            detail: it.detail,
            memory_bytes: it.memory,
        });
        Some(statuses.collect())
    }
}
