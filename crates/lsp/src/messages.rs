//! The parts of servers' messages that this crate reads.
//!
//! The protocol's own types would reject a whole message for one odd field, and real servers send
//! those: a range that ends at JavaScript's largest number, or a report whose `kind` is empty.

use std::collections::BTreeMap;

use gen_lsp_types::{DiagnosticSeverity, Position, Range, Uri};
use serde::Deserialize;
use serde_json::Value;

#[derive(Debug, Clone, Copy, Deserialize)]
pub(crate) struct RangeStart {
    pub start: Position,
}

/// A location, or the target of a link.
#[derive(Deserialize)]
pub(crate) struct RawLocation {
    #[serde(alias = "targetUri")]
    pub uri: Uri,
    #[serde(alias = "targetSelectionRange")]
    pub range: RangeStart,
}

/// The result of `textDocument/definition`.
#[derive(Deserialize)]
#[serde(untagged)]
pub(crate) enum Definitions {
    Several(Vec<RawLocation>),
    One(RawLocation),
}

/// The result of `textDocument/rename` and of `workspace/willRenameFiles`.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct RawWorkspaceEdit {
    pub changes: Option<BTreeMap<String, Vec<RawTextEdit>>>,
    pub document_changes: Option<Vec<DocumentChange>>,
}

#[derive(Deserialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
pub(crate) enum DocumentChange {
    Edit {
        text_document: DocumentUri,
        edits: Vec<RawTextEdit>,
    },
    Move {
        old_uri: Uri,
        new_uri: Uri,
    },
    Other {
        kind: String,
    },
}

#[derive(Deserialize)]
pub(crate) struct DocumentUri {
    pub uri: Uri,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct RawTextEdit {
    pub range: Range,
    pub new_text: String,
}

#[derive(Debug, Clone, Deserialize)]
pub(crate) struct RawDiagnostic {
    pub range: RangeStart,
    pub severity: Option<DiagnosticSeverity>,
    pub message: String,
    pub source: Option<String>,
    #[serde(default)]
    pub code: Value,
}

/// The parameters of `textDocument/publishDiagnostics`.
#[derive(Deserialize)]
pub(crate) struct Published {
    pub uri: Uri,
    pub version: Option<i64>,
    pub diagnostics: Vec<RawDiagnostic>,
}

/// The result of `textDocument/diagnostic`.
#[derive(Deserialize)]
pub(crate) struct Pulled {
    pub items: Vec<RawDiagnostic>,
}

/// The parameters of a `$/progress` that begins or ends some work.
#[derive(Deserialize)]
pub(crate) struct Progress {
    pub token: Value,
    pub value: Stage,
}

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub(crate) enum Stage {
    Begin { title: Option<String> },
    End,
}

/// The parameters of rust-analyzer's `experimental/serverStatus`.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct ServerStatus {
    pub health: String,
    pub quiescent: bool,
    pub message: Option<String>,
}

/// tsserver's answer to a request for diagnostics.
#[derive(Deserialize)]
pub(crate) struct TsserverReply {
    pub body: Vec<TsserverDiagnostic>,
}

#[derive(Deserialize)]
pub(crate) struct TsserverDiagnostic {
    start: TsserverPosition,
    text: String,
    category: String,
    #[serde(default)]
    code: Value,
}

/// tsserver counts lines and columns from 1.
#[derive(Deserialize)]
struct TsserverPosition {
    line: u32,
    offset: u32,
}

impl From<TsserverDiagnostic> for RawDiagnostic {
    fn from(found: TsserverDiagnostic) -> Self {
        let TsserverPosition { line, offset } = found.start;
        let start = Position::new(line.saturating_sub(1), offset.saturating_sub(1));
        Self {
            range: RangeStart { start },
            severity: Some(match found.category.as_str() {
                "error" => DiagnosticSeverity::Error,
                "warning" => DiagnosticSeverity::Warning,
                _ => DiagnosticSeverity::Hint,
            }),
            message: found.text,
            source: Some("typescript".into()),
            code: found.code,
        }
    }
}
