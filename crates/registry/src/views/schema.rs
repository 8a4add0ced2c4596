//! Rewrites a manifest's JSON Schema in the plain form that every client takes.
//!
//! One schema that a client rejects can cost it all of our tools. So a keyword
//! outside the plain set moves into the description, where a model still reads it.

use serde_json::{Map, Value, json};

const TYPES: [&str; 7] = [
    "string", "number", "integer", "boolean", "array", "object", "null",
];

/// Whether the schema's properties can serve as a tool's own parameters.
pub(super) fn has_named_parameters(schema: &Map<String, Value>) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte);
    let is_name = |name: &String| (1..=64).contains(&name.len()) && name.bytes().all(is_allowed);
    let plain = parameters(schema);
    plain["properties"]
        .as_object()
        .is_some_and(|fields| !fields.is_empty() && fields.keys().all(is_name))
}

/// Returns the plain schema of an input that must be an object.
pub(super) fn parameters(schema: &Map<String, Value>) -> Value {
    let mut schema = schema.clone();
    schema.shift_insert(0, "type".into(), "object".into());
    plain(&Value::Object(schema))
}

fn plain(schema: &Value) -> Value {
    let mut kept = Map::new();
    let mut moved = Map::new();
    for (keyword, value) in schema.as_object().into_iter().flatten() {
        match plain_keyword(keyword, value) {
            Some(value) => kept.insert(keyword.clone(), value),
            None => moved.insert(keyword.clone(), value.clone()),
        };
    }
    match kept.get("type").and_then(Value::as_str) {
        Some("array") => drop(kept.entry("items").or_insert(json!({}))),
        Some("object") => {
            let required = kept.get("required").cloned().unwrap_or_default();
            if let Value::Object(fields) = kept.entry("properties").or_insert(json!({})) {
                let names = required.as_array().into_iter().flatten();
                for name in names.filter_map(Value::as_str) {
                    fields.entry(name).or_insert(json!({}));
                }
            }
        }
        _ => {}
    }
    if !moved.is_empty() {
        let own = kept.get("description").and_then(Value::as_str);
        let description = format!("{} {}", own.unwrap_or_default(), Value::Object(moved));
        kept.insert("description".into(), description.trim_start().into());
    }
    Value::Object(kept)
}

fn plain_keyword(keyword: &str, value: &Value) -> Option<Value> {
    let fits = match keyword {
        "properties" => {
            let rewrite = |(name, field): (&String, _)| (name.clone(), plain(field));
            return Some(value.as_object()?.iter().map(rewrite).collect());
        }
        "items" | "additionalProperties" if value.is_object() => return Some(plain(value)),
        "additionalProperties" => *value == false,
        "type" => value.as_str().is_some_and(|name| TYPES.contains(&name)),
        "required" => value
            .as_array()
            .is_some_and(|names| names.iter().all(Value::is_string)),
        "enum" => value.is_array(),
        "default" => true,
        "description" | "title" | "pattern" => value.is_string(),
        "minLength" | "maxLength" | "minItems" | "maxItems" => value.is_u64(),
        "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" | "multipleOf" => {
            value.is_number()
        }
        "uniqueItems" => value.is_boolean(),
        _ => false,
    };
    fits.then(|| value.clone())
}

/// Formats JSON with sorted keys, two-space indentation and no final newline.
pub(super) fn pretty(mut value: Value) -> String {
    value.sort_all_objects();
    format!("{value:#}")
}
