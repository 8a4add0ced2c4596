//! The MCP tools: their definitions, and the arguments that they accept.

mod arguments;
mod normalize;

use std::sync::LazyLock;

use schemars::JsonSchema;
use serde_json::{Map, Value, json};

pub use self::arguments::*;
use crate::methods::mcp::ToolSet;
use crate::methods::{self, Declaration, Effect};
use crate::{Error, Kind, schema};

/// No reply is longer than this, since clients cut at 40,000 characters.
pub const MAX_REPLY_BYTES: usize = 36_000;

pub struct Tool {
    pub name: &'static str,
    pub description: &'static str,
    pub effect: Effect,
    /// The annotated schema of every argument, listed or not.
    pub schema: Value,
}

/// A model pays for these words on every turn, so a test limits their tokens.
static TOOLS: LazyLock<[Tool; 7]> = LazyLock::new(|| {
    use Effect::{Reads, Writes};
    [
        Tool::new::<ReadArguments>(
            "read",
            Reads,
            "Read all you may need at once: a.rs, a.rs:10-40, a.rs#Type.method, #name (no grep needed), \
             a.json#key, dir/ (map), *.toml, each also @REV; changes:, jobs:, log:JOB. \
             A symbol comes with its callees and callers. [line N] numbers the next line. \
             A call holds about 1,000 lines; for more, send several.",
        ),
        Tool::new::<GrepArguments>(
            "grep",
            Reads,
            "ripgrep; path takes @REV. Few hits come with their whole functions, so need no read.",
        ),
        Tool::new::<FindArguments>(
            "find",
            Reads,
            "Start here: give a question, task or bug report in plain words; get the likeliest code in full.",
        ),
        Tool::new::<GitArguments>(
            "git",
            Reads,
            "diff is worktree against HEAD unless rev is given (REV, a..b, staged).",
        ),
        Tool::new::<CodeArguments>(
            "code",
            Reads,
            "target: #name, a.rs#name or a file. def: of the names at a.rs:12. deps, rdeps: imports, importers. \
             path: calls from target to `to`. tests: those reaching target. diagnostics: of changed files by default.",
        ),
        Tool::new::<EditArguments>(
            "edit",
            Writes,
            "Edit many files, all or nothing; shows the result. {path,old,new} replaces unique text (all: everywhere). \
             {path,new} writes a file, a.rs:10-40 or a.rs#name; with insert, adds beside it. rename: that symbol, everywhere. to: moves. \
             Call run in the same turn to test.",
        ),
        Tool::new::<RunArguments>(
            "run",
            Writes,
            "Run a shell command, sandboxed. Long output is cut to its failures, with their source. \
             After wait seconds it goes on as a job.",
        ),
    ]
});

impl Tool {
    fn new<A: JsonSchema>(name: &'static str, effect: Effect, description: &'static str) -> Self {
        Self {
            name,
            description,
            effect,
            schema: schema::annotated::<A>(),
        }
    }

    pub fn is_read_only(&self) -> bool {
        self.effect == Effect::Reads
    }

    /// Renames aliases, converts `"5"` to 5 and a string to a list, and drops nulls.
    /// Any other unknown name is refused.
    pub fn normalize(&self, arguments: Map<String, Value>) -> Result<Map<String, Value>, Error> {
        normalize::arguments(self.name, &self.schema, arguments)
            .map_err(|message| Error::new(Kind::BadParams, message))
    }
}

/// Returns the built-in tools of the default set.
pub fn all() -> &'static [Tool] {
    &*TOOLS
}

pub fn find(name: &str) -> Option<&'static Tool> {
    all().iter().find(|tool| tool.name == name)
}

/// Lists the methods that `--tools rpc` offers, each with its tool's name.
pub fn rpc_tools() -> impl Iterator<Item = (String, &'static Declaration)> {
    methods::all()
        .filter(|method| method.effect != Effect::Transport)
        .map(|method| (method.name.replace('.', "_"), method))
}

pub fn find_rpc(name: &str) -> Option<&'static Declaration> {
    rpc_tools().find_map(|(tool, method)| (tool == name).then_some(method))
}

/// Whether calling this tool twice is harmless. An unknown name is a registry tool, which may write.
pub fn only_reads(name: &str) -> bool {
    let effect = find(name)
        .map(|tool| tool.effect)
        .or_else(|| Some(find_rpc(name)?.effect));
    effect == Some(Effect::Reads)
}

/// Returns the MCP definitions of every tool in `set` that needs no daemon to list.
pub fn definitions(set: ToolSet, read_only: bool) -> Vec<Value> {
    let define = |name: &str, description: &str, effect: Effect, schema: Value| {
        let mut definition =
            json!({"name": name, "description": description, "inputSchema": schema});
        if effect == Effect::Reads {
            definition["annotations"] = json!({"readOnlyHint": true});
        }
        (effect == Effect::Reads || !read_only).then_some(definition)
    };
    match set {
        ToolSet::Rpc => rpc_tools()
            .filter_map(|(name, it)| {
                define(&name, it.doc, it.effect, schema::published((it.params)()))
            })
            .collect(),
        _ => all()
            .iter()
            .filter_map(|it| {
                define(
                    it.name,
                    it.description,
                    it.effect,
                    schema::published(for_model(&it.schema)),
                )
            })
            .collect(),
    }
}

/// Keeps the listed properties of a schema, each with its text for a model in place of its help.
fn for_model(schema: &Value) -> Value {
    let mut shown = Map::new();
    for (key, value) in schema.as_object().into_iter().flatten() {
        let value = match key.as_str() {
            "description" => continue,
            "items" => for_model(value),
            "properties" => normalize::listed(schema)
                .map(|(name, it)| (name.clone(), for_model(it)))
                .collect(),
            _ => value.clone(),
        };
        shown.insert(key.clone(), value);
    }
    if let Some(kind) = schema.get("listed_as") {
        shown = Map::from_iter([("type".into(), kind.clone())]);
    }
    shown.extend(
        schema
            .get("listed")
            .filter(|text| *text != "")
            .map(|text| ("description".into(), text.clone())),
    );
    shown.into()
}
