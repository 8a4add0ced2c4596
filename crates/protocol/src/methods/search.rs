//! Searching.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Strings;
use crate::{Omissions, Target};

methods! {
    /// Finds the lines that `rg --crlf` would, by path and then line.
    SearchGrep: "search.grep", Reads, GrepParams => GrepReply;
    /// Ranks the code that a question in plain words, or a bug report, most likely means.
    SearchFind: "search.find", Reads, FindParams => FindReply;
}

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, clap::ValueEnum,
)]
#[serde(rename_all = "snake_case")]
pub enum GrepMode {
    #[default]
    Lines,
    Files,
    Count,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GrepParams {
    /// A regular expression in ripgrep's syntax. Case-sensitive by default.
    pub pattern: String,
    /// A file or folder, which may be an ignored one.
    pub path: Option<Target>,
    /// As ripgrep's `--glob`; a list works too.
    pub glob: Option<Strings>,
    /// A commit to take the files from, in place of the worktree.
    pub rev: Option<String>,
    /// Take the pattern literally.
    #[serde(default)]
    pub fixed: bool,
    #[serde(default)]
    pub ignore_case: bool,
    /// Match whole words only.
    #[serde(default)]
    pub word: bool,
    /// A match may span lines; each of them is a hit.
    #[serde(default)]
    pub multiline: bool,
    /// Lines before and after each hit.
    pub context: Option<usize>,
    /// Default `lines`.
    pub mode: Option<GrepMode>,
    /// Hits or files. Default 100.
    pub limit: Option<usize>,
    pub skip: Option<usize>,
    /// `files`, each with its first hit.
    #[serde(default)]
    pub compact: bool,
    /// False bypasses the result cache.
    pub cache: Option<bool>,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct GrepReply {
    /// Matching lines, exactly.
    pub total: u64,
    pub truncated: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hits: Option<Vec<Hit>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub files: Option<Vec<FileCount>>,
    pub skipped: Skipped,
    /// All that was in scope and was not searched, by reason.
    #[serde(default, skip_serializing_if = "Omissions::is_empty")]
    pub omitted: Omissions,
    /// For a pattern that is not ASCII: searched files that were not UTF-8, where it cannot match as typed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub not_utf8: Option<usize>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Hit {
    pub path: String,
    pub line: u64,
    /// Without its line end.
    pub text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub before: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<Vec<String>>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct FileCount {
    pub path: String,
    pub count: u64,
    /// With `compact`: the first hit's line.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u64>,
    /// With `compact`: the first hit's text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
}

/// Files in scope that were not searched.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Skipped {
    pub binary: usize,
    pub denied: usize,
    pub unreadable: usize,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FindParams {
    /// A question, a task or a whole bug report.
    pub query: String,
    /// A file or folder, which may be an ignored one.
    pub path: Option<Target>,
    /// Results. Default 40, and at most 1,000.
    pub limit: Option<usize>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct FindReply {
    /// Best first. No two overlap.
    pub results: Vec<FindResult>,
    /// All that was in scope and was not ranked, by reason.
    #[serde(default, skip_serializing_if = "Omissions::is_empty")]
    pub omitted: Omissions,
}

/// A symbol with the comment above it, a part of a long symbol, or a run of other lines.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct FindResult {
    pub path: String,
    pub start_line: usize,
    pub end_line: usize,
    /// The qualified name of the symbol that the lines are, or are part of.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub symbol: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<String>,
    /// From 0 to 1: this result's share of the likelihood of all that were ranked.
    pub score: f64,
}
