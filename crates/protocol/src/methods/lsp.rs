//! What language servers answer.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Empty;
use crate::{Omissions, Target};

methods! {
    /// Errors and warnings for the current bytes of a file, or of the files changed since HEAD and
    /// then their importers, by path and line. If there are none and a server is not ready, the call fails with `timeout`.
    CodeDiagnostics: "code.diagnostics", Reads, DiagnosticsParams => DiagnosticsReply;
    /// Finds the definitions of the names that are used at a place, in dependencies too.
    CodeLookup: "code.lookup", Reads, LookupParams => LookupReply;
    /// Lists the language servers that this project's files need.
    CodeServers: "code.servers", Reads, Empty => ServersReply;
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DiagnosticsParams {
    /// A file or a folder.
    pub path: Option<Target>,
    /// Default 200.
    pub limit: Option<usize>,
    pub skip: Option<usize>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct DiagnosticsReply {
    pub diagnostics: Vec<Diagnostic>,
    pub total: usize,
    pub truncated: bool,
    /// A language server checked every file.
    pub precise: bool,
    /// False if a server has yet to answer for some file: ask again.
    pub ready: bool,
    /// The files that no language server checked. Their syntax errors are listed, where there is a grammar.
    pub unchecked: Vec<Unchecked>,
    /// What else limits the answer.
    pub notes: Vec<String>,
    /// The source files that nothing could check.
    #[serde(default, skip_serializing_if = "Omissions::is_empty")]
    pub omitted: Omissions,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Diagnostic {
    pub path: String,
    pub line: usize,
    /// In characters, from 1. Absent for a syntax error.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub column: Option<usize>,
    /// `error`, `warning` or `hint`. A syntax error for which the grammar may be at fault is a warning.
    pub severity: String,
    pub message: String,
    /// As the server names itself; or `tree-sitter`, `parser` for JSON, YAML and TOML, or `git` for a conflict marker.
    pub source: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Unchecked {
    pub path: String,
    pub reason: String,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ServerStatus {
    pub name: String,
    /// `missing`, `untrusted`, `stopped`, `loading`, `ready`, `busy`, `silent` or `failed`.
    pub state: String,
    pub detail: String,
    /// Resident, with its child processes.
    pub memory_bytes: Option<u64>,
    /// The project's Python environment or TypeScript package, if the server uses one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub environment: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ServersReply {
    pub servers: Vec<NeededServer>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct NeededServer {
    #[serde(flatten)]
    pub status: ServerStatus,
    /// How many of the project's files it serves.
    pub files: usize,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LookupParams {
    /// `a.rs:12` for each name on that line; `a.rs:12:5` or `a.rs:12:name` for one.
    pub target: Target,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct LookupReply {
    /// In the order of their names' use.
    pub definitions: Vec<FoundDefinition>,
    /// The names for which none was found, or none may be read.
    pub unresolved: Vec<String>,
    /// True when a language server answered. Otherwise imports and names decided.
    pub precise: bool,
    pub truncated: bool,
    /// Which server answered, or why none did.
    pub note: String,
    #[serde(default, skip_serializing_if = "Omissions::is_empty")]
    pub omitted: Omissions,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct FoundDefinition {
    /// The name as it is used.
    pub name: String,
    /// Absolute outside the root. `fs.read` takes it from now on.
    pub path: String,
    pub start_line: usize,
    pub end_line: usize,
    pub text: String,
}
