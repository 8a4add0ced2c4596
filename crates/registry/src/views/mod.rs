//! The registry as its readers see it: tool definitions for models, and pages for shells.
//!
//! Invariant: no view names a hidden endpoint.

mod definitions;
mod names;
mod pages;
mod schema;

use serde_json::Value;

pub use definitions::{Definition, Style, definitions};
pub use names::MAX_NAME_LENGTH;
pub use pages::{CREATE_TOOL, GUIDE, how_to, index, schema_json, system_prompt};

/// Sorted keys, two-space indentation and no final newline.
fn pretty(mut value: Value) -> String {
    value.sort_all_objects();
    format!("{value:#}")
}

/// A list of definitions, with each one's parameters under `schema_key`.
pub fn definitions_json<'a>(
    definitions: impl IntoIterator<Item = &'a Definition>,
    schema_key: &str,
) -> String {
    let entry = |definition: &Definition| {
        serde_json::json!({
            "name": definition.name,
            "description": definition.description,
            schema_key: definition.schema,
        })
    };
    pretty(definitions.into_iter().map(entry).collect())
}
