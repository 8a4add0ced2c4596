//! The daemon itself, and its callers.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Empty;
use super::lsp::ServerStatus;
use super::mcp::ToolSet;

methods! {
    /// Says which daemon this is.
    Ping: "ping", Reads, Empty => Identity;
    /// The state of the search index, the watcher and the other engines.
    DaemonStatus: "daemon.status", Reads, Empty => Status;
    /// Counts and latencies for each method since the daemon started. They never leave the machine.
    Metrics: "metrics", Reads, Empty => MetricsReply;
    /// Where the daemon's memory is. Language servers and commands are other processes, and not counted.
    DaemonMemory: "daemon.memory", Reads, Empty => MemoryReply;
    /// Names the caller of this connection. Optional. Later frames wait for it.
    SessionOpen: "session.open", Transport, SessionParams => Identity;
    /// A notification that stops a request on this connection, which then fails as `cancelled`.
    CancelRequest: "cancel", Transport, CancelParams => Empty;
    /// Answers once the locks that every request needs are free, or their holder is making progress. It tells a slow daemon from one that hangs, and is not counted as a call.
    Heartbeat: "heartbeat", Transport, Empty => Empty;
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Identity {
    pub version: String,
    pub pid: u32,
    pub root: String,
    /// The modification time of the daemon's program, in milliseconds. It orders builds of one version.
    #[serde(default)]
    pub built: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum IndexState {
    Building,
    Ready,
    Off,
}

/// The memory that grows with use. Each part has a bound.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct CachedBytes {
    /// Of searches.
    pub results: u64,
    /// Outlines and imports.
    pub syntax: u64,
    /// The lines that agents have been shown.
    pub shown: u64,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Status {
    /// Searches are complete in every state. `off` is a root that is never crawled.
    pub index: IndexState,
    /// The size of the file set.
    pub files: usize,
    pub index_bytes: u64,
    /// Files that every search reads whole, until the index has taken them in.
    pub unindexed_files: usize,
    /// Why the index is kept in memory only.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub index_problem: Option<String>,
    /// Absent during a crawl, and when the index is `off`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub watcher: Option<WatcherStatus>,
    /// Files that are mapped now.
    pub mappings: usize,
    #[serde(default)]
    pub cached_bytes: CachedBytes,
    pub uptime_seconds: u64,
    #[serde(flatten)]
    pub identity: Identity,
    pub git: GitBackend,
    /// Absent while `[lsp]` in `config.toml` is not valid.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub language_servers: Option<Vec<ServerStatus>>,
    pub outlines: OutlineCounts,
    /// Whether code is being parsed in the background, for an agent's next questions.
    #[serde(default)]
    pub parsing_ahead: bool,
    pub running_jobs: usize,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct GitBackend {
    /// `libgit2`, `git` for the program, or `none`.
    pub backend: String,
    /// Why it is not `libgit2`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

/// Where the outlines and imports that were asked for came from.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct OutlineCounts {
    pub parsed: u64,
    pub from_disk: u64,
    pub from_memory: u64,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct WatcherStatus {
    pub folders: usize,
    /// Why every request walks the tree, with the remedy.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub degraded: Option<String>,
    pub full_walks: u64,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct MemoryReply {
    /// The sum of the parts.
    pub resident_bytes: u64,
    /// Without `/proc`, as on macOS, there are only those of the heap.
    pub parts: Vec<MemoryPart>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct MemoryPart {
    /// Such as `heap: syntax`, `heap slack` or `mapped files`.
    pub name: String,
    pub bytes: u64,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct MetricsReply {
    /// By method name. A built-in tool is also counted by itself, as `mcp.call read`, and an endpoint of the registry as `registry.call TOOL/ENDPOINT`.
    pub methods: BTreeMap<String, MethodMetrics>,
    pub uptime_seconds: u64,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct MethodMetrics {
    pub calls: u64,
    pub errors: u64,
    /// Microseconds inside the daemon, to within an eighth.
    pub p50_us: u64,
    pub p90_us: u64,
    pub p99_us: u64,
    pub cache_hits: u64,
    /// Counted only for replies that were compacted, where both sizes were measured.
    pub bytes_before_compaction: u64,
    pub bytes_after_compaction: u64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SessionParams {
    /// Any string. The same id finds what it has read, its `changes:` cursor and its edits again.
    pub id: String,
    /// Refuse every write and command on this connection. It cannot be taken back.
    #[serde(default)]
    pub read_only: bool,
    /// What `mcp.list` lists.
    #[serde(default)]
    pub tools: ToolSet,
    /// The environment for this caller's commands.
    pub env: Option<BTreeMap<String, String>>,
    /// This id was open before. If the daemon does not know it, `changes:` says so.
    #[serde(default)]
    pub resumed: bool,
    /// Send `notifications/tools/list_changed` on this connection.
    #[serde(default)]
    pub notify: bool,
    /// A person's command line: it may replace lines unread, and undoes the root's last edit.
    #[serde(default)]
    pub command_line: bool,
    /// Tools print absolute paths, for a caller whose own root is another.
    #[serde(default)]
    pub full_paths: bool,
    /// Tools call job, transaction or cursor 7 `7@ROOT`, for a caller that has several roots. They still take `7`.
    #[serde(default)]
    pub full_ids: bool,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CancelParams {
    /// The request's id, a number or a string.
    #[schemars(with = "u64")]
    pub id: Value,
}
