//! Reads `yes`, `no`, `on` and `off` as booleans only where a boolean is expected.
//!
//! Manifests are parsed as YAML 1.2, in which these words are text. So `enum: [y, n]` and the
//! country code `NO` keep their meaning, while `hidden: yes` works too.

use serde::de::Error;
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};

fn from_word(word: &str) -> Option<bool> {
    match &*word.to_ascii_lowercase() {
        "true" | "yes" | "y" | "on" => Some(true),
        "false" | "no" | "n" | "off" => Some(false),
        _ => None,
    }
}

/// Deserialises a key of the manifest that is on or off.
pub(super) fn flag<'de, D: Deserializer<'de>>(yaml: D) -> Result<bool, D::Error> {
    let value = Value::deserialize(yaml)?;
    let flag = match &value {
        Value::Null => Some(false),
        Value::String(word) => from_word(word),
        other => other.as_bool(),
    };
    flag.ok_or_else(|| Error::custom(format!("expected true or false, not {value}")))
}

/// Deserialises a JSON Schema.
pub(super) fn schema<'de, D: Deserializer<'de>>(
    yaml: D,
) -> Result<Option<Map<String, Value>>, D::Error> {
    let mut schema = Option::<Map<String, Value>>::deserialize(yaml)?;
    schema.iter_mut().for_each(convert_keywords);
    Ok(schema)
}

fn convert_keywords(schema: &mut Map<String, Value>) {
    let is_boolean = schema.get("type").is_some_and(|it| it == "boolean");
    for (keyword, value) in schema {
        match (keyword.as_str(), value) {
            ("properties" | "$defs" | "definitions", Value::Object(named)) => {
                let schemas = named.values_mut().filter_map(Value::as_object_mut);
                schemas.for_each(convert_keywords);
            }
            ("anyOf" | "oneOf" | "allOf", Value::Array(listed)) => {
                let schemas = listed.iter_mut().filter_map(Value::as_object_mut);
                schemas.for_each(convert_keywords);
            }
            ("items" | "additionalProperties", Value::Object(inner)) => convert_keywords(inner),
            ("additionalProperties" | "uniqueItems" | "nullable" | "deprecated", value) => {
                convert(value);
            }
            ("enum", Value::Array(values)) if is_boolean => values.iter_mut().for_each(convert),
            ("default" | "const", value) if is_boolean => convert(value),
            _ => {}
        }
    }
}

fn convert(value: &mut Value) {
    if let Some(flag) = value.as_str().and_then(from_word) {
        *value = flag.into();
    }
}
