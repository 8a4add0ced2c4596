//! Tools described by a `folder.yaml`, and the tree of files that a mount shows of them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Empty;

methods! {
    /// The tools that loaded, by name, and the manifests that did not.
    RegistryList: "registry.list", Reads, Empty => ListReply;
    /// Runs an endpoint. A handler that fails is a result with `ok: false`.
    RegistryCall: "registry.call", Writes, CallParams => CallReply;
    /// Lists the tools of the MCP server that a tool wraps, and starts that server if need be.
    RegistryServer: "registry.server", Writes, ServerParams => ServerReply;
    /// A synthesized view of the tools.
    RegistrySchema: "registry.schema", Reads, SchemaParams => SchemaReply;
    /// Lists a folder of the registry's tree, by name.
    RegistryEntries: "registry.entries", Reads, PathParams => EntriesReply;
    /// Reads a page, a log or a plain file of the registry's tree.
    RegistryRead: "registry.read", Reads, ReadParams => ReadReply;
    /// Changes or creates a passthrough file in the registry's tree.
    RegistryWrite: "registry.write", Writes, WriteParams => WriteReply;
    /// Deletes a file that `registry.write` created.
    RegistryRemove: "registry.remove", Writes, PathParams => Empty;
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ListReply {
    pub tools: Vec<Tool>,
    /// A tool that runs on its last good version is in both lists.
    pub errors: Vec<ManifestError>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Tool {
    /// The folder's name.
    pub name: String,
    pub description: String,
    pub version: Option<String>,
    /// The folder.
    pub path: String,
    pub origin: Origin,
    /// What it was installed from.
    pub source: Option<String>,
    pub commit: Option<String>,
    /// What it may do beyond the defaults, in words.
    pub grants: Vec<String>,
    /// As declared, less the hidden ones.
    pub endpoints: Vec<Endpoint>,
    /// The name of the MCP server that it wraps.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub server: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    User,
    Installed,
    Project,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Endpoint {
    pub name: String,
    pub kind: EntryKind,
    pub description: String,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ManifestError {
    pub tool: String,
    /// The manifest.
    pub path: String,
    pub line: Option<u64>,
    /// Begins with the path and the line.
    pub message: String,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CallParams {
    pub tool: String,
    pub endpoint: String,
    /// Text. Any other value is passed as JSON.
    #[schemars(with = "Option<String>")]
    pub input: Option<Value>,
    /// `input` and `output` are base64, so that any bytes pass.
    #[serde(default)]
    pub base64: bool,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct CallReply {
    pub ok: bool,
    /// On failure, `[ERROR:CODE] message`.
    pub output: String,
    /// The output did not fit a frame.
    pub truncated: bool,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ServerParams {
    pub tool: String,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ServerReply {
    /// The definitions, as the server gave them.
    pub tools: Vec<Value>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SchemaParams {
    pub format: Format,
    /// Default: all.
    pub tool: Option<String>,
    /// Where the tree is mounted, for `manifest`.
    pub mount: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Format {
    Anthropic,
    Mcp,
    Unified,
    Manifest,
    HowTo,
    Json,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct SchemaReply {
    pub text: String,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PathParams {
    /// Such as `tools/users`. The top is the empty path.
    #[serde(default)]
    pub path: String,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct EntriesReply {
    pub entries: Vec<Entry>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Entry {
    pub name: String,
    pub kind: EntryKind,
    /// Zero for a folder, and for what runs.
    pub size: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum EntryKind {
    Folder,
    WriteInvoke,
    ReadInvoke,
    Passthrough,
    Readonly,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReadParams {
    /// Such as `tools/users/count.log`.
    pub path: String,
    /// Where the tree is mounted, for `system_prompt.md`.
    pub mount: Option<String>,
    pub offset: Option<u64>,
    /// In bytes. Default: to the end.
    pub length: Option<usize>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ReadReply {
    /// Base64.
    pub data: String,
    /// What was asked for did not fit a frame.
    pub truncated: bool,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WriteParams {
    pub path: String,
    /// Base64.
    #[serde(default)]
    pub data: String,
    /// Default: append.
    pub offset: Option<u64>,
    /// The length to give the file first.
    pub truncate: Option<u64>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct WriteReply {
    pub size: u64,
}
