//! The registry as its readers see it: tool definitions for models, and pages for shells.
//!
//! Invariant: no view names a hidden endpoint.

mod definitions;
mod names;
mod pages;
mod schema;

pub use definitions::{Definition, Style, definitions, definitions_json};
pub(crate) use pages::declared_how_to;
pub use pages::{CREATE_TOOL, GUIDE, how_to, index, schema_json, system_prompt};
