//! The MCP tools: their definitions, and the arguments that they accept.

mod arguments;
mod table;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::methods::{self, Declaration, Effect};

/// No reply is longer; clients cut at 40,000 characters.
pub const MAX_REPLY_BYTES: usize = 36_000;
/// Ends the reply to an edit that left nothing to undo.
pub const NO_CHANGE: &str = "nothing changed";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ToolSet {
    #[default]
    Agent,
    Unified,
    Rpc,
}

pub struct Tool {
    pub name: &'static str,
    pub description: &'static str,
    pub read_only: bool,
    pub params: &'static [Param],
}

#[derive(Clone, Copy)]
pub struct Param {
    pub name: &'static str,
    pub shape: Shape,
    pub doc: &'static str,
    pub presence: Presence,
    /// What models call it out of habit.
    pub aliases: &'static [&'static str],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Presence {
    Required,
    Optional,
    /// Accepted, but not worth its tokens in the schema.
    Unlisted,
}

#[derive(Clone, Copy)]
pub enum Shape {
    Text,
    Count,
    Seconds,
    Flag,
    /// The values, then pairs of a habit and the value that it means.
    Choice(
        &'static [&'static str],
        &'static [(&'static str, &'static str)],
    ),
    Texts,
    /// Listed as one string, and handed on as a list.
    TextOrTexts,
    Objects(&'static [Param]),
}

/// The built-in tools of the default set.
pub fn all() -> &'static [Tool] {
    table::TOOLS
}

pub fn find(name: &str) -> Option<&'static Tool> {
    all().iter().find(|tool| tool.name == name)
}

/// The methods that `--tools rpc` lists, each with its tool's name.
pub fn rpc_tools() -> impl Iterator<Item = (String, &'static Declaration)> {
    methods::all()
        .filter(|method| method.effect != Effect::Transport)
        .map(|method| (method.name.replace('.', "_"), method))
}

/// Whether calling this tool twice is harmless. An unknown name is a registry tool, which may write.
pub fn only_reads(name: &str) -> bool {
    find(name).map_or_else(
        || rpc_tools().any(|(tool, method)| tool == name && method.effect == Effect::Reads),
        |tool| tool.read_only,
    )
}

/// The MCP definitions of every tool in `set` that needs no daemon to list.
pub fn definitions(set: ToolSet, read_only: bool) -> Vec<Value> {
    let tools: Vec<_> = match set {
        ToolSet::Rpc => rpc_tools()
            .map(|(name, method)| {
                (
                    name,
                    method.doc,
                    (method.params)(),
                    method.effect == Effect::Reads,
                )
            })
            .collect(),
        _ => all()
            .iter()
            .map(|tool| {
                (
                    tool.name.to_owned(),
                    tool.description,
                    object_schema(tool.params),
                    tool.read_only,
                )
            })
            .collect(),
    };
    let allowed = tools
        .into_iter()
        .filter(|(.., only_reads)| *only_reads || !read_only);
    allowed
        .map(|(name, description, schema, only_reads)| {
            let mut definition =
                json!({"name": name, "description": description, "inputSchema": schema});
            if only_reads {
                definition["annotations"] = json!({"readOnlyHint": true});
            }
            definition
        })
        .collect()
}

fn object_schema(params: &[Param]) -> Value {
    let listed = params
        .iter()
        .filter(|param| param.presence != Presence::Unlisted);
    let properties: Map<_, _> = listed
        .map(|param| (param.name.to_owned(), param.schema()))
        .collect();
    let required: Vec<_> = params
        .iter()
        .filter(|param| param.presence == Presence::Required)
        .map(|param| param.name)
        .collect();
    let mut schema = json!({"type": "object", "properties": properties});
    if !required.is_empty() {
        schema["required"] = json!(required);
    }
    schema
}

impl Param {
    pub fn schema(&self) -> Value {
        let mut schema = match self.shape {
            Shape::Text | Shape::TextOrTexts => json!({"type": "string"}),
            Shape::Count => json!({"type": "integer"}),
            Shape::Seconds => json!({"type": "number"}),
            Shape::Flag => json!({"type": "boolean"}),
            Shape::Choice(values, _) => json!({"type": "string", "enum": values}),
            Shape::Texts => json!({"type": "array", "items": {"type": "string"}}),
            Shape::Objects(fields) => json!({"type": "array", "items": object_schema(fields)}),
        };
        if !self.doc.is_empty() {
            schema["description"] = json!(self.doc);
        }
        schema
    }
}
