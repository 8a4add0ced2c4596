//! Changing files. Each call is one transaction.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::code::Reference;
use crate::{Id, Patch, Target};

methods! {
    /// Replaces text in, creates, moves and deletes files: all of it, or none.
    FsEdit: "fs.edit", Writes, EditParams => EditReply;
    /// Applies a unified diff, or a patch in Codex's format: all of it, or none.
    FsApplyPatch: "fs.apply_patch", Writes, PatchParams => EditReply;
    /// Reverses a transaction or a job, unless one of its files has changed since.
    FsUndo: "fs.undo", Writes, UndoParams => EditReply;
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EditParams {
    /// Each is `{path, old, new, all?}`, `{path, new}`, `{path, insert, new}`, `{path, rename}`, `{path, to}` or `{path, delete: true}`.
    pub edits: Vec<EditItem>,
    /// The `version` that each of these paths must still have.
    #[serde(default)]
    pub expected: BTreeMap<String, String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum InsertSide {
    Before,
    After,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema, clap::Args)]
#[serde(default, deny_unknown_fields)]
pub struct EditItem {
    /// A file, `file:10-40` or `file#symbol`.
    #[arg(
        help = "From the root: a.rs, a.rs:10-40 or a.rs#symbol",
        requires = "action"
    )]
    #[schemars(extend("aliases" = ["file_path"]))]
    pub path: Option<Target>,
    #[arg(help = "The text to replace [default: all that PATH names]")]
    #[arg(
        long,
        requires = "new",
        allow_hyphen_values = true,
        value_name = "TEXT"
    )]
    #[schemars(extend("aliases" = ["old_string"]))]
    pub old: Option<String>,
    #[arg(help = "The new text; - reads standard input")]
    #[arg(long, allow_hyphen_values = true, value_name = "TEXT")]
    #[schemars(extend("aliases" = ["new_string", "content"]))]
    pub new: Option<String>,
    /// Replace every place where `old` occurs.
    #[arg(
        help = "Replace every place where the old text occurs",
        long,
        requires = "old"
    )]
    #[schemars(extend("aliases" = ["replace_all"]))]
    pub all: bool,
    /// Add `new` beside what `path` names. For a whole file, that is at its start or its end.
    #[arg(
        help = "Add the new text beside what PATH names",
        long,
        requires = "new"
    )]
    pub insert: Option<InsertSide>,
    /// A new name for the symbol that `path` names, wherever it is used.
    #[arg(
        help = "Rename the symbol wherever it is used",
        long,
        allow_hyphen_values = true,
        value_name = "NAME"
    )]
    #[schemars(extend("aliases" = ["new_name"]))]
    pub rename: Option<String>,
    #[arg(help = "Move the file here", long, value_name = "PATH")]
    pub to: Option<Target>,
    #[arg(help = "Delete the file", long)]
    pub delete: bool,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PatchParams {
    pub patch: Patch,
    /// The `version` that each of these paths must still have.
    #[serde(default)]
    pub expected: BTreeMap<String, String>,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct UndoParams {
    /// Default: this caller's last edit; for the command line, the root's last.
    pub transaction: Option<Id>,
    /// The command to take back instead.
    pub job: Option<Id>,
    /// With `job`, restores only this file or folder, and leaves what has changed since.
    pub path: Option<Target>,
    /// With `path`, a new file that gets the earlier content instead.
    pub to: Option<Target>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct EditReply {
    /// For `fs.undo`. Null if the call changed nothing.
    pub transaction: Option<String>,
    /// The transaction that an undo reversed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub undid: Option<String>,
    /// By path.
    pub files: Vec<EditedFile>,
    /// What undoing a job put back in git: the names of refs, `index` and `objects`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub git: Vec<String>,
    /// What undoing a job left as it was, and why. What a rename or a move changed, and what it left.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// The lines that still have a renamed symbol's old name, or still import a moved file by its old path.
    /// In a notebook, `within` names the cell, and `line` counts in its source.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unchanged: Vec<Reference>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct EditedFile {
    pub path: String,
    /// As `fs.read` now gives it. Null for a file that is gone, for a moved link, and after undoing a job.
    pub version: Option<String>,
    /// `created`, `modified`, `removed`, `moved` or `unchanged`.
    pub kind: String,
    /// Where a moved file was.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
    /// Some text was placed by ignoring indentation or trailing space.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub inexact: bool,
}
