//! Diagnostics in the form that callers get them.

use gen_lsp_types::DiagnosticSeverity;

use crate::error::one_line;
use crate::messages::RawDiagnostic;
use crate::position::LineIndex;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Error,
    Warning,
    Hint,
}

impl Severity {
    pub fn name(self) -> &'static str {
        match self {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Hint => "hint",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Diagnostic {
    /// The line counts from 1.
    pub line: usize,
    /// The column counts characters from 1. A diagnostic from a server always has one.
    pub column: Option<usize>,
    pub severity: Severity,
    pub message: String,
    pub source: String,
    pub code: Option<String>,
}

/// The result of checking one file.
#[derive(Debug, Clone)]
pub struct Checked {
    pub server: String,
    /// The diagnostics, in order of position.
    pub diagnostics: Vec<Diagnostic>,
    /// The reason why the file may have more diagnostics than these.
    pub caveat: Option<String>,
}

/// Converts the diagnostics that `server` gave for one text, and sorts them.
pub(crate) fn convert(raw: Vec<RawDiagnostic>, index: &LineIndex, server: &str) -> Vec<Diagnostic> {
    let convert = |raw: RawDiagnostic| {
        let (line, before) = index.locate(raw.range.start);
        let number = raw.code.as_i64().map(|code| code.to_string());
        Diagnostic {
            line,
            column: Some(before.chars().count() + 1),
            severity: match raw.severity {
                None | Some(DiagnosticSeverity::Error) => Severity::Error,
                Some(DiagnosticSeverity::Warning) => Severity::Warning,
                Some(_) => Severity::Hint,
            },
            message: message(&raw),
            source: raw.source.unwrap_or_else(|| server.into()),
            code: raw.code.as_str().map(Into::into).or(number),
        }
    };
    let mut diagnostics: Vec<_> = raw.into_iter().map(convert).collect();
    diagnostics.sort();
    diagnostics.dedup();
    diagnostics
}

pub(crate) fn message(raw: &RawDiagnostic) -> String {
    one_line(&raw.message.trim().replace('\n', "; "), 600)
}
