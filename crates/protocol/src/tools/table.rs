//! The six tools. A model pays for these words on every turn: together they stay under 900 tokens.

use super::Presence::{self, Optional, Required, Unlisted};
use super::Shape::{self, Choice, Count, Flag, Objects, Seconds, Text, TextOrTexts, Texts};
use super::{Param, Tool};

const fn param(name: &'static str, presence: Presence, shape: Shape) -> Param {
    Param {
        name,
        shape,
        doc: "",
        presence,
        aliases: &[],
    }
}

impl Param {
    const fn doc(self, doc: &'static str) -> Self {
        Self { doc, ..self }
    }

    const fn or(self, aliases: &'static [&'static str]) -> Self {
        Self { aliases, ..self }
    }
}

const MAX: Param = param("max", Optional, Count);
const SKIP: Param = param("skip", Optional, Count).or(&["offset"]);
const LIMIT: Param = param("limit", Unlisted, Count).or(&["head_limit"]);

const EDIT_PATH: Param = param("path", Required, Text).or(&["file_path"]);
const EDIT_OLD: Param = param("old", Optional, Text).or(&["old_string"]);
const EDIT_NEW: Param = param("new", Optional, Text).or(&["new_string", "content"]);
const EDIT_ALL: Param = param("all", Optional, Flag).or(&["replace_all"]);
const EDIT_TO: Param = param("to", Optional, Text);
const EDIT_DELETE: Param = param("delete", Optional, Flag);

/// A field of an item, sent at the top level as for a tool that makes one edit.
const fn lone(field: Param) -> Param {
    Param {
        presence: Unlisted,
        ..field
    }
}

pub(super) const TOOLS: &[Tool] = &[
    Tool {
        name: "read",
        description: "Read many targets at once: a.rs, a.rs:10-40, a.rs#Type.method, #name (any definition), a.rs@REV, \
                      dir/ (map), **/*.md (paths), changes: (since last asked), log:JOB.",
        read_only: true,
        params: &[
            param("targets", Required, Texts).or(&["target", "path", "paths", "file_path"]),
            param("fold", Optional, Flag).doc("signatures only"),
            param("callees", Optional, Flag).doc("add the definitions it uses"),
            param("numbers", Optional, Flag),
            param("strip_noise", Optional, Flag),
            MAX.doc("token budget"),
            param("skip", Optional, Count),
            param("offset", Unlisted, Count).or(&["start_line"]),
            param("end_line", Unlisted, Count),
            LIMIT,
        ],
    },
    Tool {
        name: "grep",
        description: "Indexed ripgrep. Hits are grouped by file and enclosing symbol, definitions first.",
        read_only: true,
        params: &[
            param("pattern", Required, Text).or(&["query"]),
            param("path", Optional, Text).or(&["file_path"]),
            param("glob", Optional, TextOrTexts).or(&["include"]),
            param("ignore_case", Optional, Flag).or(&["-i"]),
            param("context", Optional, Count).or(&["-C"]),
            param("body", Optional, Flag).doc("show each hit's whole symbol"),
            param("callers", Optional, Flag).doc("add uses of those symbols"),
            param(
                "mode",
                Optional,
                Choice(
                    &["lines", "files", "count"],
                    &[("content", "lines"), ("files_with_matches", "files")],
                ),
            )
            .or(&["output_mode"]),
            MAX,
            SKIP,
            LIMIT,
            param("before", Unlisted, Count).or(&["-B"]),
            param("after", Unlisted, Count).or(&["-A"]),
            param("fixed", Unlisted, Flag).or(&["-F"]),
            param("word", Unlisted, Flag).or(&["-w"]),
            param("multiline", Unlisted, Flag),
            param("type", Unlisted, Text),
            param("numbers", Unlisted, Flag).or(&["-n"]),
        ],
    },
    Tool {
        name: "git",
        description: "Git. diff is worktree against HEAD unless rev is given (REV, a..b, staged).",
        read_only: true,
        params: &[
            param(
                "op",
                Required,
                Choice(&["status", "diff", "log", "show", "blame"], &[]),
            )
            .or(&["command"]),
            param("rev", Optional, Text),
            param("path", Optional, Text)
                .doc("may end in :10-40 or #symbol")
                .or(&["file_path", "target"]),
            param("find", Optional, Text).doc("log: commits adding or removing this text"),
            MAX,
            SKIP,
            LIMIT,
            param("staged", Unlisted, Flag).or(&["cached"]),
        ],
    },
    Tool {
        name: "code",
        description: "refs: uses of a symbol (#name, a.rs#name). deps, rdeps: what a file imports, or what imports it. \
                      diagnostics: errors in a file, or in changed files.",
        read_only: true,
        params: &[
            param(
                "op",
                Required,
                Choice(
                    &["refs", "deps", "rdeps", "diagnostics"],
                    &[("references", "refs")],
                ),
            ),
            param("target", Optional, Text).or(&["path", "file_path"]),
            MAX,
            SKIP,
            LIMIT,
            param("depth", Unlisted, Count),
        ],
    },
    Tool {
        name: "edit",
        description: "Edit files, all or nothing. {path,old,new} replaces unique text (all: everywhere). \
                      {path,new} writes a file, path:10-40 or path#symbol. {path,to} moves. {path,delete}. \
                      Or a patch (unified or *** Begin Patch), or undo.",
        read_only: false,
        params: &[
            param(
                "edits",
                Optional,
                Objects(&[
                    Param {
                        presence: Optional,
                        ..EDIT_PATH
                    },
                    EDIT_OLD,
                    EDIT_NEW,
                    EDIT_ALL,
                    EDIT_TO,
                    EDIT_DELETE,
                ]),
            ),
            param("patch", Optional, Text).or(&["input"]),
            param("undo", Optional, Flag),
            param("transaction", Unlisted, Text),
            lone(EDIT_PATH),
            lone(EDIT_OLD),
            lone(EDIT_NEW),
            lone(EDIT_ALL),
            lone(EDIT_TO),
            lone(EDIT_DELETE),
        ],
    },
    Tool {
        name: "run",
        description: "Run a shell command, sandboxed. Gives the exit code, then failures. \
                      After wait seconds it goes on as a job: pass job to follow it, and kill to end it.",
        read_only: false,
        params: &[
            param("cmd", Optional, Text).or(&["command"]),
            param("cwd", Optional, Text).or(&["workdir"]),
            param("body", Optional, Flag).doc("on failure, add the code it names"),
            param("wait", Optional, Seconds),
            param("timeout", Optional, Seconds).doc("seconds"),
            param("job", Optional, Text),
            param("kill", Optional, Flag),
            Param {
                presence: Unlisted,
                ..MAX
            },
            param("description", Unlisted, Text),
        ],
    },
];
