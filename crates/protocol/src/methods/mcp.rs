//! What the bridge forwards.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

methods! {
    /// MCP's `tools/list`, for this session's tool set.
    McpList: "mcp.list", Transport, ListParams => ToolList;
    /// MCP's `tools/call`. A tool that fails is a result with `isError`.
    McpCall: "mcp.call", Transport, CallParams => ToolReply;
}

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, clap::ValueEnum,
)]
#[serde(rename_all = "snake_case")]
pub enum ToolSet {
    /// The seven tools, and one for each registry endpoint
    #[default]
    Agent,
    /// The seven tools, and one for each registry folder
    Unified,
    /// One tool for each RPC method, answering in JSON
    Rpc,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListParams {
    /// Ignored: the list is one page.
    pub cursor: Option<String>,
    #[serde(rename = "_meta")]
    pub meta: Option<Value>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ToolList {
    /// MCP tool definitions.
    pub tools: Vec<Value>,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CallParams {
    pub name: String,
    pub arguments: Option<Map<String, Value>>,
    /// Where the caller is, and which rules bind it. Without it, paths start at the root.
    pub context: Option<CallContext>,
    #[serde(rename = "_meta")]
    pub meta: Option<Value>,
}

/// Every path here is absolute.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct CallContext {
    /// The folder in the root where the tool's relative paths start.
    pub folder: Option<String>,
    /// The folder that the client was started in, which decides its settings files.
    pub launch_folder: Option<String>,
    /// Further folders that may be read and searched.
    pub read_roots: Vec<String>,
    /// Further Claude Code settings, each a file's path or its JSON.
    pub settings: Vec<String>,
    pub client: Option<Client>,
    /// Tells apart the conversations and subagents that share a session.
    pub agent: Option<String>,
    /// Refuse edits, and run commands with the project read-only.
    pub read_only: bool,
    /// As for `session.open`.
    pub full_paths: bool,
    /// As for `session.open`.
    pub full_ids: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Client {
    ClaudeCode,
    Gemini,
    Opencode,
    Zed,
    Other,
}

impl Client {
    /// Recognises a client by the name that it gives in MCP.
    pub fn named(name: &str) -> Self {
        match name.to_lowercase().as_str() {
            "claude-code" => Self::ClaudeCode,
            "gemini-cli-mcp-client" => Self::Gemini,
            "opencode" => Self::Opencode,
            "zed" => Self::Zed,
            _ => Self::Other,
        }
    }
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct ToolReply {
    pub content: Vec<Content>,
    #[serde(rename = "isError")]
    pub is_error: bool,
    /// What a program needs of the reply, so that none has to parse its text. The bridge keeps it from the MCP client.
    #[serde(default, skip_serializing_if = "Details::is_empty")]
    pub details: Details,
}

#[derive(Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Details {
    /// How a command ended. Null while it runs.
    pub exit: Option<ExitStatus>,
    /// The job that a command runs as.
    pub job: Option<String>,
    /// The grants that a command lacked.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub refusals: Vec<super::run::Refusal>,
    /// The transaction that an edit or an undo made. Null if nothing changed.
    pub transaction: Option<String>,
    /// The transaction that an undo reversed.
    pub undid: Option<String>,
    /// For a `command_line` session: the parts of the text to colour, in order.
    pub spans: Vec<Span>,
}

impl Details {
    fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ExitStatus {
    /// Both this and `signal` are null if the status was lost.
    pub code: Option<i32>,
    pub signal: Option<i32>,
    pub timed_out: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Span {
    /// A byte offset in the reply's texts, taken one after another.
    pub start: usize,
    pub end: usize,
    pub style: Style,
}

impl Span {
    pub fn moved(self, offset: usize) -> Self {
        Self {
            start: self.start + offset,
            end: self.end + offset,
            ..self
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Style {
    Heading,
    Label,
    LineNumber,
    Added,
    Removed,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Content {
    Text {
        text: String,
    },
    Image {
        /// Base64.
        data: String,
        #[serde(rename = "mimeType")]
        mime_type: String,
    },
}

impl ToolReply {
    pub fn text(text: impl Into<String>) -> Self {
        Self {
            content: vec![Content::Text { text: text.into() }],
            ..Self::default()
        }
    }

    /// Adds another reply's content. The whole is an error only if both are.
    pub fn append(&mut self, other: Self) {
        let text_length = |content: &Content| match content {
            Content::Text { text } => text.len(),
            Content::Image { .. } => 0,
        };
        let offset = self.content.iter().map(text_length).sum();
        self.details
            .spans
            .extend(other.details.spans.iter().map(|span| span.moved(offset)));
        self.content.extend(other.content);
        self.is_error &= other.is_error;
    }

    /// Some clients drop `isError`, so the text says it too.
    pub fn error(message: impl std::fmt::Display) -> Self {
        Self {
            is_error: true,
            ..Self::text(format!("error: {message}"))
        }
    }
}
