//! Rewrites a manifest's JSON Schema in the plain form that every client takes.
//!
//! One schema that a client rejects can cost it all of our tools. So a keyword
//! outside the plain set moves into the description, where a model still reads it.

use serde_json::{Map, Value, json};

const TYPES: [&str; 7] = [
    "string", "number", "integer", "boolean", "array", "object", "null",
];

/// Whether the schema's properties can stand as a tool's own parameters.
pub(super) fn has_named_parameters(schema: &Map<String, Value>) -> bool {
    let is_name = |name: &String| {
        (1..=64).contains(&name.len())
            && name
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte))
    };
    let plain = parameters(schema);
    plain["properties"]
        .as_object()
        .is_some_and(|fields| !fields.is_empty() && fields.keys().all(is_name))
}

/// The schema of an input that must be an object.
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
            let required = kept
                .get("required")
                .and_then(Value::as_array)
                .cloned()
                .unwrap_or_default();
            if let Value::Object(fields) = kept.entry("properties").or_insert(json!({})) {
                for name in required.iter().filter_map(Value::as_str) {
                    fields.entry(name).or_insert(json!({}));
                }
            }
        }
        _ => {}
    }
    if !moved.is_empty() {
        let said = kept
            .get("description")
            .and_then(Value::as_str)
            .unwrap_or_default();
        let description = format!("{said} {}", Value::Object(moved));
        kept.insert("description".into(), description.trim_start().into());
    }
    Value::Object(kept)
}

fn plain_keyword(keyword: &str, value: &Value) -> Option<Value> {
    let fits = match keyword {
        "properties" => {
            return Some(
                value
                    .as_object()?
                    .iter()
                    .map(|(name, field)| (name.clone(), plain(field)))
                    .collect(),
            );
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
