//! Each tool's arguments, declared once for the schema, the daemon and the command line.
//!
//! A doc comment here is the command line's help. A model sees only the fields that are `listed`,
//! each with the text given there, since it pays for every word on every turn. The other fields,
//! and the `aliases` that models send out of habit, are accepted all the same.

use clap::{Args, ValueEnum};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::methods::edit::EditItem;
use crate::methods::search::GrepMode;
use crate::{Id, Patch, Target};

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema, Args)]
#[serde(default)]
#[schemars(extend("required" = ["targets"]))]
pub struct ReadArguments {
    /// From the root: a.rs, a.rs:10-40, a.rs#symbol, '#symbol', dir/ or '**/*.md', each also with @REV; changes:, jobs: or log:JOB
    #[arg(required = true)]
    #[schemars(extend("listed" = "", "aliases" = ["target", "path", "paths", "file_path"]))]
    pub targets: Vec<Target>,
    /// Keep signatures, and hide bodies. Of a glob, give only the paths
    #[arg(long)]
    #[schemars(extend("listed" = "signatures only"))]
    pub fold: bool,
    /// Add the definitions that the targets use, or with =false nothing [default: a symbol's neighbours]
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true", value_name = "BOOL")]
    pub callees: Option<bool>,
    /// Number every line, or with =false none [default: marks such as [line 40] in source code]
    #[arg(long, short, num_args = 0..=1, require_equals = true, default_missing_value = "true", value_name = "BOOL")]
    pub numbers: Option<bool>,
    /// Cut licence headers, data blobs and generated bodies
    #[arg(long)]
    pub strip_noise: bool,
    /// The budget, in tokens
    #[arg(long)]
    #[schemars(extend("listed" = "token budget"))]
    pub max: Option<usize>,
    /// Leave out this many entries of a list
    #[arg(long)]
    #[schemars(extend("listed" = ""))]
    pub skip: Option<usize>,
    #[arg(skip)]
    #[schemars(extend("aliases" = ["start_line"]))]
    pub offset: Option<usize>,
    #[arg(skip)]
    pub end_line: Option<usize>,
    #[arg(skip)]
    #[schemars(extend("aliases" = ["head_limit"]))]
    pub limit: Option<usize>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, JsonSchema, Args)]
pub struct Paging {
    /// The budget, in tokens
    #[arg(long)]
    #[schemars(extend("listed" = ""))]
    pub max: Option<usize>,
    /// Leave out this many entries of a list
    #[arg(long)]
    #[schemars(extend("listed" = "", "aliases" = ["offset"]))]
    pub skip: Option<usize>,
    /// Show at most this many entries
    #[arg(long)]
    #[schemars(extend("aliases" = ["head_limit"]))]
    pub limit: Option<usize>,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema, Args)]
#[serde(default)]
#[schemars(extend("required" = ["query"]))]
pub struct FindArguments {
    /// A question in plain words, a task, or a whole bug report
    #[schemars(extend("listed" = "", "aliases" = ["question", "pattern"]))]
    pub query: String,
    /// A file, folder or glob to look in
    #[schemars(extend("listed" = "", "aliases" = ["file_path", "glob"]))]
    pub path: Option<Target>,
    /// The budget, in tokens
    #[arg(long)]
    #[schemars(extend("listed" = ""))]
    pub max: Option<usize>,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema, Args)]
#[serde(default)]
#[schemars(extend("required" = ["pattern"]))]
pub struct GrepArguments {
    /// A regular expression, in ripgrep's syntax
    #[schemars(extend("listed" = "", "aliases" = ["query"]))]
    pub pattern: String,
    /// A file or folder, from the root, perhaps with @REV; or log:JOB
    #[schemars(extend("listed" = "", "aliases" = ["file_path"]))]
    pub path: Option<Target>,
    /// Only files that match; `!` excludes; repeatable
    #[arg(long, short)]
    #[schemars(extend("listed" = "", "listed_as" = "string", "aliases" = ["include"]))]
    pub glob: Vec<String>,
    /// Match without regard to case
    #[arg(long, short)]
    #[schemars(extend("listed" = "", "aliases" = ["-i"]))]
    pub ignore_case: bool,
    /// Take the pattern literally
    #[arg(long, short = 'F')]
    #[schemars(extend("aliases" = ["-F"]))]
    pub fixed: bool,
    /// Match whole words only
    #[arg(long, short)]
    #[schemars(extend("aliases" = ["-w"]))]
    pub word: bool,
    /// Let a match span lines
    #[arg(long, short = 'U')]
    pub multiline: bool,
    /// Lines before and after each hit
    #[arg(long, short = 'C')]
    #[schemars(extend("listed" = "", "aliases" = ["-C"]))]
    pub context: Option<usize>,
    /// Show each hit's whole symbol, or with =false none [default: if there are few]
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true", value_name = "BOOL")]
    pub body: Option<bool>,
    /// Add the uses of each symbol that holds a hit
    #[arg(long)]
    pub callers: bool,
    /// What to show
    #[arg(long)]
    #[schemars(extend("listed" = "", "aliases" = ["output_mode"]))]
    #[schemars(extend("value_aliases" = {"content": "lines", "files_with_matches": "files"}))]
    pub mode: Option<GrepMode>,
    #[command(flatten)]
    #[serde(flatten)]
    pub paging: Paging,
    #[arg(skip)]
    #[schemars(extend("aliases" = ["-B"]))]
    pub before: Option<usize>,
    #[arg(skip)]
    #[schemars(extend("aliases" = ["-A"]))]
    pub after: Option<usize>,
    #[arg(skip)]
    pub r#type: Option<String>,
    /// This is ignored, since hits always have their numbers.
    #[arg(skip)]
    #[schemars(extend("aliases" = ["-n"]))]
    pub numbers: bool,
}

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, ValueEnum,
)]
#[serde(rename_all = "snake_case")]
pub enum GitOp {
    #[default]
    Status,
    Diff,
    Log,
    Show,
    Blame,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema, Args)]
#[serde(default)]
#[schemars(extend("required" = ["op"]))]
pub struct GitArguments {
    #[arg(default_value = "status")]
    #[schemars(extend("listed" = "", "aliases" = ["command"]))]
    pub op: GitOp,
    /// A revision, A..B or A...B
    #[arg(long)]
    #[schemars(extend("listed" = ""))]
    pub rev: Option<String>,
    /// From the root: a folder, a.rs, a.rs:10-40 or a.rs#symbol
    #[arg(long)]
    #[schemars(extend("listed" = "may end in :10-40 or #symbol", "aliases" = ["file_path", "target"]))]
    pub path: Option<Target>,
    /// For log: the commits that add or remove this text
    #[arg(long, short = 'S', allow_hyphen_values = true)]
    #[schemars(extend("listed" = "log: commits adding or removing this text"))]
    pub find: Option<String>,
    /// For log: the commits whose author's name or address matches this pattern
    #[arg(long)]
    #[schemars(extend("listed" = ""))]
    pub author: Option<String>,
    /// For log: the commits whose message matches this pattern
    #[arg(long, visible_alias = "grep", allow_hyphen_values = true)]
    #[schemars(extend("listed" = "", "aliases" = ["grep"]))]
    pub message: Option<String>,
    /// For log: match author and message without regard to case
    #[arg(long, short)]
    #[schemars(extend("aliases" = ["-i"]))]
    pub ignore_case: bool,
    /// For log: the earliest commit date, such as 2024-03-01 or '2 weeks ago'
    #[arg(long, visible_alias = "after", value_name = "DATE")]
    #[schemars(extend("listed" = "", "aliases" = ["after"]))]
    pub since: Option<String>,
    /// For log: the latest commit date
    #[arg(long, visible_alias = "before", value_name = "DATE")]
    #[schemars(extend("listed" = "", "aliases" = ["before"]))]
    pub until: Option<String>,
    /// For diff: compare the index in place of the worktree
    #[arg(long, visible_alias = "cached")]
    #[schemars(extend("aliases" = ["cached"]))]
    pub staged: bool,
    #[command(flatten)]
    #[serde(flatten)]
    pub paging: Paging,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum CodeOp {
    /// The uses of a symbol
    Refs,
    /// The definitions of the names at FILE:LINE or FILE:LINE:COLUMN
    Def,
    /// What a file imports
    Deps,
    /// What imports a file
    Rdeps,
    /// How one symbol reaches another through calls
    Path,
    /// The tests that reach a symbol or a file, and the command that runs them
    Tests,
    /// The errors in a file, or in the changed files
    Diagnostics,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema, Args)]
pub struct CodeArguments {
    #[schemars(extend("listed" = "", "value_aliases" = {"references": "refs", "definition": "def"}))]
    pub op: CodeOp,
    /// A symbol, as #name or FILE#name; or a file or folder
    #[schemars(extend("listed" = "", "aliases" = ["path", "file_path"]))]
    pub target: Option<Target>,
    /// For path: the symbol to reach
    #[schemars(extend("listed" = ""))]
    pub to: Option<Target>,
    /// How many imports away deps and rdeps go [default: 1]
    #[arg(long)]
    pub depth: Option<usize>,
    #[command(flatten)]
    #[serde(flatten)]
    pub paging: Paging,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema, Args)]
#[serde(default)]
pub struct EditArguments {
    #[arg(skip)]
    #[schemars(extend("listed" = ""))]
    pub edits: Vec<EditItem>,
    #[arg(skip)]
    #[schemars(extend("listed" = "", "aliases" = ["input"]))]
    pub patch: Option<Patch>,
    /// A batch that failed. `edits` then replace only its failed items
    #[arg(skip)]
    #[schemars(extend("listed" = ""))]
    pub retry: Option<Id>,
    /// Reverse the project's last edit
    #[arg(long, display_order = 20)]
    #[schemars(extend("listed" = ""))]
    pub undo: bool,
    /// The transaction to reverse instead
    #[arg(long, requires = "undo", value_name = "ID", display_order = 21)]
    pub transaction: Option<Id>,
    /// Take back what this command did instead; with PATH, only there
    #[arg(
        long,
        requires = "undo",
        conflicts_with = "transaction",
        display_order = 22
    )]
    #[schemars(extend("listed" = ""))]
    pub job: Option<Id>,
    // One item may come at the top level, as it does for a tool that makes a single edit.
    #[command(flatten)]
    #[serde(flatten)]
    pub item: EditItem,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema, Args)]
#[serde(default)]
pub struct RunArguments {
    #[arg(skip)]
    #[schemars(extend("listed" = "", "aliases" = ["command"]))]
    pub cmd: Option<String>,
    /// From the root [default: this folder, if it is in the project]
    #[arg(long, value_name = "DIR")]
    #[schemars(extend("listed" = "", "aliases" = ["workdir"]))]
    pub cwd: Option<Target>,
    /// With =false, a failure comes without the code that its output names
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true", value_name = "BOOL")]
    pub body: Option<bool>,
    /// Return after this long, and leave the command running as a job [default: wait to the end]
    #[arg(long, value_name = "SECS")]
    #[schemars(extend("listed" = ""))]
    pub wait: Option<f64>,
    /// End the command after this long
    #[arg(long, value_name = "SECS")]
    #[schemars(extend("listed" = "seconds"))]
    pub timeout: Option<f64>,
    /// Follow a job instead
    #[arg(long)]
    #[schemars(extend("listed" = ""))]
    pub job: Option<Id>,
    /// Text for stdin, which then stays open. With --job, more text; an empty one closes it
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    #[schemars(extend("listed" = "stdin, kept open; empty closes", "aliases" = ["stdin"]))]
    pub input: Option<String>,
    /// End that job
    #[arg(long, requires = "job")]
    #[schemars(extend("listed" = ""))]
    pub kill: bool,
    /// The budget, in tokens
    #[arg(long)]
    pub max: Option<usize>,
    /// This is ignored. Claude Code's own shell tool takes one.
    #[arg(skip)]
    pub description: Option<String>,
}
