//! JSON Schema in the plain subset that every MCP client accepts.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::Role;

/// Our own keywords, which no client sees. `tools/arguments.rs` explains them.
const ANNOTATIONS: [&str; 5] = ["role", "listed", "listed_as", "aliases", "value_aliases"];

/// Returns the schema of `T` with our annotations. It has no references, unions, formats or boolean
/// schemas. Every array has `items`, and every object has `properties`.
pub fn annotated<T: JsonSchema>() -> Value {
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

/// Removes our annotations from a schema.
pub fn published(mut schema: Value) -> Value {
    if let Some(keywords) = schema.as_object_mut() {
        keywords.retain(|keyword, _| !ANNOTATIONS.contains(&keyword.as_str()));
        for (keyword, value) in keywords {
            let nested: Vec<_> = match (keyword.as_str(), value) {
                ("properties", Value::Object(properties)) => properties.values_mut().collect(),
                (_, value) => vec![value],
            };
            nested.into_iter().for_each(|it| *it = published(it.take()));
        }
    }
    schema
}

pub fn properties(schema: &Value) -> impl Iterator<Item = (&String, &Value)> {
    schema["properties"].as_object().into_iter().flatten()
}

/// Calls `visit` for each string in `value` that has a role in the annotated `schema`.
pub fn visit_roles(schema: &Value, value: &mut Value, visit: &mut impl FnMut(Role, &mut String)) {
    match value {
        Value::Object(fields) => fields
            .iter_mut()
            .for_each(|(name, it)| visit_roles(&schema["properties"][name], it, visit)),
        Value::Array(items) => items
            .iter_mut()
            .for_each(|it| visit_roles(&schema["items"], it, visit)),
        Value::String(text) => schema
            .get("role")
            .and_then(|it| Role::deserialize(it).ok())
            .into_iter()
            .for_each(|role| visit(role, text)),
        _ => {}
    }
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
            plain.insert(
                "properties".into(),
                properties(schema)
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
    plain.extend(
        ANNOTATIONS
            .iter()
            .filter_map(|&key| Some((key.into(), schema.get(key)?.clone()))),
    );
    Value::Object(plain)
}
