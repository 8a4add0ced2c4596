//! What a `folder.yaml` declares.
//!
//! A [`Manifest`] that exists has passed the checks in `parse`: every
//! invokable endpoint has one handler or one pipe, and pipes name declared
//! endpoints.

mod booleans;
mod input;
mod keys;
mod parse;

pub use input::{Input, InputKind};
pub(crate) use input::{type_name, without_line_end};
pub use keys::{
    Endpoint, EndpointKind, Paths, Resources, SandboxSection, Server, Variable, json_schema,
};
pub use parse::MAX_MANIFEST_BYTES;
pub(crate) use parse::read;

pub const FILE_NAME: &str = "folder.yaml";
/// A new tool's manifest points editors to this file beside it.
pub const SCHEMA_FILE_NAME: &str = "folder.schema.json";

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
