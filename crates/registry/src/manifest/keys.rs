//! The keys of a manifest. Their comments are the descriptions in the JSON Schema for editors.

use std::path::PathBuf;
use std::time::Duration;

use policy::HostRule;
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize};
use serde_saphyr::Spanned;

use super::booleans;
use super::input::Input;

/// Returns the JSON Schema with which an editor checks and completes a manifest.
pub fn json_schema() -> String {
    let generator = SchemaSettings::draft07().into_generator();
    let schema = generator.into_root_schema_for::<Document>();
    format!("{:#}\n", schema.as_value())
}

/// A tool for mcp-cli.
#[derive(Deserialize, JsonSchema)]
#[schemars(title = "folder.yaml", deny_unknown_fields)]
pub(super) struct Document {
    /// A title, and the folder's name at `mcp-cli tool install`.
    pub name: Option<String>,
    /// What the tool is for.
    pub description: Option<String>,
    /// The version that listings show.
    #[schemars(with = "Option<Scalar>")]
    pub version: Option<String>,
    /// The endpoints.
    #[schemars(with = "Option<Vec<Endpoint>>")]
    pub files: Option<Vec<Spanned<Endpoint>>>,
    /// The variables and secrets that handlers get.
    #[schemars(with = "Option<Vec<Variable>>")]
    pub env: Option<Vec<Spanned<Variable>>>,
    /// What handlers may reach beyond the project, their folder and their state.
    pub sandbox: Option<SandboxSection>,
    /// The same as `sandbox.network`.
    #[serde(default, deserialize_with = "booleans::flag")]
    pub network: bool,
    /// An MCP server that handlers call with `livefolders mcp call`.
    pub mcp: Option<Server>,
}

/// Stands in the schema for text that may be written as a number or a boolean.
struct Scalar;

impl JsonSchema for Scalar {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Scalar".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": ["string", "number", "boolean"]})
    }
}

/// Something that can be called: a command, a pipe or a plain file.
#[derive(Debug, Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct Endpoint {
    /// Agents see the endpoint as `TOOL__NAME`.
    pub name: String,
    #[serde(rename = "type")]
    pub kind: EndpointKind,
    /// A command for `sh -c`. Its input is on stdin and in `$INPUT`, and its stdout is the result.
    pub handler: Option<String>,
    /// Endpoints to run in turn, in place of a handler.
    pub pipe: Option<Vec<String>>,
    /// What a model is told.
    pub description: Option<String>,
    /// A hidden endpoint is in no listing, and runs only as a stage of a pipe.
    #[serde(default, deserialize_with = "booleans::flag")]
    pub hidden: bool,
    /// A file that is locked during the call, and named in `$LIVEFOLDERS_STATE_FILE`.
    pub state_file: Option<PathBuf>,
    /// The rules for the input. Without them, any bytes pass.
    pub input: Option<Input>,
    /// The seconds that the handler may take.
    #[serde(default, deserialize_with = "seconds")]
    #[schemars(with = "Option<f64>")]
    pub timeout: Option<Duration>,
    /// The text of a plain file that is not on disk.
    pub content: Option<String>,
}

#[derive(Clone, Copy, Debug, Deserialize, Eq, JsonSchema, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum EndpointKind {
    /// Runs with input.
    WriteInvoke,
    /// Runs without input, unless it declares `input`.
    ReadInvoke,
    /// A file that callers can read and replace.
    Passthrough,
    /// A file that callers can read.
    Readonly,
}

impl EndpointKind {
    pub fn is_invokable(self) -> bool {
        matches!(self, Self::WriteInvoke | Self::ReadInvoke)
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::WriteInvoke => "write_invoke",
            Self::ReadInvoke => "read_invoke",
            Self::Passthrough => "passthrough",
            Self::Readonly => "readonly",
        }
    }
}

/// An environment variable that handlers need.
#[derive(Debug, Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct Variable {
    pub name: String,
    /// What the user is told when asked for the value.
    pub description: Option<String>,
    /// A required variable is asked for at install, and checked by `mcp-cli doctor`.
    #[serde(default, deserialize_with = "booleans::flag")]
    pub required: bool,
    /// The value where the user has set none.
    #[schemars(with = "Option<Scalar>")]
    pub default: Option<String>,
    /// This has no effect, since every variable is handled as a secret.
    #[serde(default, rename = "secret")]
    #[schemars(with = "Option<bool>")]
    _secret: Option<serde_json::Value>,
}

impl Variable {
    /// Whether the user has to supply a value.
    pub fn needs_value(&self) -> bool {
        self.required && self.default.is_none()
    }
}

/// What a tool asks for. The user is shown it at install and at trust.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(deny_unknown_fields)]
pub struct SandboxSection {
    pub fs: Paths,
    /// The hosts to reach through a proxy: `HOST`, `HOST:PORT` or `*.DOMAIN`.
    #[schemars(with = "Vec<String>")]
    pub hosts: Vec<HostRule>,
    /// Opens the whole network.
    #[serde(deserialize_with = "booleans::flag")]
    pub network: bool,
    pub resources: Resources,
}

/// Files and folders. A path is absolute, or starts with `~` or `$MCP_CLI_ROOT`.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(deny_unknown_fields)]
pub struct Paths {
    /// What handlers may also read. They can always read the project.
    pub read: Vec<PathBuf>,
    /// What handlers may read and write. `$MCP_CLI_ROOT` is the project.
    pub write: Vec<PathBuf>,
}

/// Limits for each handler.
#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema, PartialEq)]
#[schemars(deny_unknown_fields)]
pub struct Resources {
    /// The limit on processes, `RLIMIT_NPROC`.
    pub max_procs: Option<u64>,
    /// The limit on address space in MiB, `RLIMIT_AS`.
    pub max_memory_mb: Option<u64>,
}

/// The MCP server that a tool wraps.
#[derive(Debug, Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct Server {
    /// The name that `livefolders mcp call` takes.
    #[serde(rename = "server")]
    pub name: String,
    /// The program, which speaks MCP on stdio.
    pub command: String,
    /// Its arguments. `$NAME` is replaced for the variables under `env`.
    #[serde(default)]
    #[schemars(with = "Vec<Scalar>")]
    pub args: Vec<String>,
}

fn seconds<'de, D: Deserializer<'de>>(yaml: D) -> Result<Option<Duration>, D::Error> {
    const YEAR: f64 = 365.0 * 86_400.0;
    match Option::<f64>::deserialize(yaml)? {
        None => Ok(None),
        Some(seconds) if seconds > 0.0 && seconds <= YEAR => {
            Ok(Some(Duration::from_secs_f64(seconds)))
        }
        Some(_) => Err(serde::de::Error::custom(
            "`timeout` must be a number of seconds, above 0 and within a year",
        )),
    }
}
