//! JSON Schema in the plain subset that every MCP client accepts.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};

/// No references, unions, formats or boolean schemas; every array has `items`, and every object `properties`.
pub fn plain<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
    let mut schema = simplify(
        settings
            .into_generator()
            .into_root_schema_for::<T>()
            .as_value(),
    );
    schema
        .as_object_mut()
        .map(|root| root.shift_remove("description"));
    schema
}

fn simplify(schema: &Value) -> Value {
    let mut plain = Map::new();
    let variants: Vec<_> = ["oneOf", "anyOf", "allOf"]
        .iter()
        .flat_map(|union| schema[union].as_array().into_iter().flatten())
        .filter(|variant| variant["type"] != "null")
        .map(simplify)
        .collect();
    if let Some(Value::Object(first)) = variants.first() {
        plain = first.clone();
        if variants.len() > 1 && variants.iter().all(|variant| variant["enum"].is_array()) {
            plain["enum"] = variants
                .iter()
                .filter_map(|variant| variant["enum"].as_array())
                .flatten()
                .cloned()
                .collect();
            plain.shift_remove("description");
        }
    }
    let mut types = schema["type"]
        .as_array()
        .map_or(std::slice::from_ref(&schema["type"]), Vec::as_slice)
        .iter();
    match types.find(|name| name.is_string() && *name != "null") {
        Some(name) => drop(plain.insert("type".into(), name.clone())),
        None => drop(plain.entry("type").or_insert(json!("object"))),
    }
    if let Some(values) = schema["enum"].as_array() {
        plain.insert(
            "enum".into(),
            values
                .iter()
                .filter(|value| !value.is_null())
                .cloned()
                .collect(),
        );
    }
    if let Some(value) = schema.get("const") {
        plain.insert("enum".into(), json!([value]));
    }
    if schema["type"] != Value::Null || variants.is_empty() {
        if plain["type"] == "array" {
            plain.insert("items".into(), simplify(&schema["items"]));
        } else if plain["type"] == "object" {
            let properties = schema["properties"].as_object().into_iter().flatten();
            plain.insert(
                "properties".into(),
                properties
                    .map(|(name, schema)| (name.clone(), simplify(schema)))
                    .collect(),
            );
            if schema["additionalProperties"].is_object() {
                plain.insert(
                    "additionalProperties".into(),
                    simplify(&schema["additionalProperties"]),
                );
            }
        }
    }
    if let Some(required) = schema.get("required") {
        plain.insert("required".into(), required.clone());
    }
    if let Some(description) = schema["description"].as_str() {
        plain.insert("description".into(), description.replace('\n', " ").into());
    }
    Value::Object(plain)
}
