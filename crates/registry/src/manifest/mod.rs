//! What a `folder.yaml` declares.
//!
//! A [`Manifest`] that exists has passed the checks in `parse`: every
//! invokable endpoint has one handler or one pipe, and pipes name declared
//! endpoints.

mod input;
mod parse;

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Deserializer, Serialize};

pub(crate) use input::without_line_end;
pub use input::{Input, InputKind};
pub use parse::MAX_MANIFEST_BYTES;
pub(crate) use parse::read;

pub const FILE_NAME: &str = "folder.yaml";

#[derive(Debug, Default)]
pub struct Manifest {
    pub name: Option<String>,
    pub description: Option<String>,
    pub version: Option<String>,
    /// The endpoints are in the order declared, and no two have the same name.
    pub endpoints: Vec<Endpoint>,
    pub env: Vec<Variable>,
    pub sandbox: SandboxSection,
    pub mcp: Option<Server>,
    /// These describe what was accepted but is probably not what the author meant.
    pub warnings: Vec<String>,
}

impl Manifest {
    pub fn endpoint(&self, name: &str) -> Option<&Endpoint> {
        self.endpoints.iter().find(|endpoint| endpoint.name == name)
    }

    /// Returns the endpoints that a listing may show.
    pub fn visible(&self) -> impl Iterator<Item = &Endpoint> {
        self.endpoints.iter().filter(|endpoint| !endpoint.hidden)
    }

    /// Returns the visible endpoints that run a handler or a pipe.
    pub fn actions(&self) -> impl Iterator<Item = &Endpoint> {
        self.visible()
            .filter(|endpoint| endpoint.kind.is_invokable())
    }

    /// Returns the rules for a caller's input. A pipe has those of its first stage.
    pub fn input_of<'a>(&'a self, endpoint: &'a Endpoint) -> Option<&'a Input> {
        let first_stage = endpoint.pipe.iter().flatten().next();
        first_stage
            .and_then(|name| self.endpoint(name)?.input.as_ref())
            .or(endpoint.input.as_ref())
    }
}

#[derive(Debug, Deserialize)]
pub struct Endpoint {
    pub name: String,
    #[serde(rename = "type")]
    pub kind: EndpointKind,
    pub handler: Option<String>,
    pub pipe: Option<Vec<String>>,
    pub description: Option<String>,
    #[serde(default)]
    pub hidden: bool,
    pub state_file: Option<PathBuf>,
    pub input: Option<Input>,
    #[serde(default, deserialize_with = "seconds")]
    pub timeout: Option<Duration>,
    /// This is the text of a plain file that is not on disk.
    pub content: Option<String>,
}

#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum EndpointKind {
    WriteInvoke,
    ReadInvoke,
    Passthrough,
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
#[derive(Debug, Deserialize)]
pub struct Variable {
    pub name: String,
    pub description: Option<String>,
    #[serde(default)]
    pub required: bool,
    pub default: Option<String>,
}

impl Variable {
    /// Whether the user has to supply a value.
    pub fn needs_value(&self) -> bool {
        self.required && self.default.is_none()
    }
}

/// The manifest's `sandbox` section as written, which [`crate::ToolGrants`] resolves.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct SandboxSection {
    pub fs: Paths,
    pub network: bool,
    pub resources: Resources,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Paths {
    pub read: Vec<PathBuf>,
    pub write: Vec<PathBuf>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq)]
pub struct Resources {
    pub max_procs: Option<u64>,
    pub max_memory_mb: Option<u64>,
}

/// The MCP server that a tool wraps.
#[derive(Debug, Deserialize)]
pub struct Server {
    #[serde(rename = "server")]
    pub name: String,
    pub command: String,
    #[serde(default)]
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
