//! What a symbol uses, and what uses it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::code::{Definition, Reference};
use crate::Target;

methods! {
    /// Finds, by name and with bounded work, what a symbol uses and the likeliest lines that use it. `code.references` gives all of those.
    CodeNeighbours: "code.neighbours", Reads, NeighboursParams => NeighboursReply;
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NeighboursParams {
    /// `#name` or `a.rs#Parser.next`, for one definition.
    pub target: Target,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct NeighboursReply {
    /// The definitions that it names, where the name can mean nothing else.
    pub uses: Vec<Definition>,
    /// Methods of an unknown receiver, and the alternatives of a name that has a few.
    pub perhaps_uses: Vec<Definition>,
    /// The names that were not looked up, or have too many definitions.
    pub unresolved: Vec<String>,
    /// Lines that hold its name, apart from imports.
    pub users: Vec<Reference>,
    /// How many further files hold its name.
    pub unread_files: usize,
    /// Other definitions may have the same name.
    pub shared_name: bool,
    pub truncated: bool,
}
