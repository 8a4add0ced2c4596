//! What language servers answer.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Omissions, Target};

methods! {
    /// Errors and warnings for the current bytes of a file, or of the files changed since HEAD,
    /// by path and line. If there are none and a server is not ready, the call fails with `timeout`.
    CodeDiagnostics: "code.diagnostics", Reads, DiagnosticsParams => DiagnosticsReply;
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
}
