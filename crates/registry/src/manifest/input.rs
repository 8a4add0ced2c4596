//! The rules that an endpoint sets for its input, and their enforcement.

use std::sync::OnceLock;

use regex::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::booleans;

/// What an endpoint accepts. Input that breaks a rule never reaches the handler.
#[derive(Debug, Deserialize, JsonSchema, Serialize)]
#[schemars(deny_unknown_fields)]
pub struct Input {
    #[serde(rename = "type")]
    pub kind: InputKind,
    /// What a model is told about the input.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// The fewest characters that a `string` may have.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min_length: Option<usize>,
    /// The most characters that a `string` may have.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_length: Option<usize>,
    /// A regular expression that must be found in a `string`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pattern: Option<String>,
    /// The JSON Schema of a `json` object. Its properties become the tool's parameters.
    #[serde(default, deserialize_with = "booleans::schema")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub schema: Option<Map<String, Value>>,
    #[serde(skip)]
    compiled: OnceLock<Result<Regex, String>>,
}

#[derive(Clone, Copy, Debug, Deserialize, Eq, JsonSchema, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum InputKind {
    /// UTF-8 text.
    String,
    /// Any JSON, or an object if there is a `schema`.
    Json,
    /// No input.
    None,
}

/// Drops the one line end that `echo` adds.
pub(crate) fn without_line_end(input: &[u8]) -> &[u8] {
    input
        .strip_suffix(b"\r\n")
        .or_else(|| input.strip_suffix(b"\n"))
        .unwrap_or(input)
}

impl Input {
    /// Checks `input` against the rules. The error gives the reason for a refusal.
    pub fn check(&self, input: &[u8]) -> Result<(), String> {
        match self.kind {
            InputKind::String => self.check_text(input),
            InputKind::Json => self.check_json(input),
            InputKind::None if input.is_empty() => Ok(()),
            InputKind::None => Err("this endpoint takes no input".into()),
        }
    }

    pub(super) fn regex(&self) -> Option<&Result<Regex, String>> {
        let pattern = self.pattern.as_ref()?;
        Some(self.compiled.get_or_init(|| {
            Regex::new(pattern).map_err(|error| {
                let error = error.to_string();
                let cause = error.rsplit("error: ").next().unwrap_or_default();
                format!("the pattern `{pattern}` does not compile ({cause})")
            })
        }))
    }

    fn check_text(&self, input: &[u8]) -> Result<(), String> {
        let text = str::from_utf8(without_line_end(input)).map_err(|_| "the input is not UTF-8")?;
        let length = text.chars().count();
        let has = || format!("the input has {length} characters");
        if let Some(min) = self.min_length.filter(|min| length < *min) {
            return Err(format!("{}; min_length is {min}", has()));
        }
        if let Some(max) = self.max_length.filter(|max| length > *max) {
            return Err(format!("{}; max_length is {max}", has()));
        }
        match self.regex() {
            Some(Err(error)) => Err(error.clone()),
            Some(Ok(regex)) if !regex.is_match(text.trim_end_matches('\n')) => {
                Err(format!("the input does not match the pattern `{regex}`"))
            }
            _ => Ok(()),
        }
    }

    fn check_json(&self, input: &[u8]) -> Result<(), String> {
        let value: Value = serde_json::from_slice(input)
            .map_err(|error| format!("the input is not JSON: {error}"))?;
        let Some(schema) = &self.schema else {
            return Ok(());
        };
        let Value::Object(fields) = &value else {
            let found = type_name(&value);
            return Err(format!("the input must be a JSON object, not {found}"));
        };
        check_type(&value, schema.get("type")).map_err(|error| format!("the input {error}"))?;
        let required = schema.get("required").and_then(Value::as_array);
        let mut required = required.into_iter().flatten().filter_map(Value::as_str);
        if let Some(name) = required.find(|name| !fields.contains_key(*name)) {
            return Err(format!("the required field `{name}` is missing"));
        }
        let properties = schema.get("properties").and_then(Value::as_object);
        for (name, property) in properties.into_iter().flatten() {
            if let Some(field) = fields.get(name) {
                check_type(field, property.get("type"))
                    .map_err(|error| format!("the field `{name}` {error}"))?;
            }
        }
        Ok(())
    }
}

/// Checks a value's type. A type outside the supported subset accepts every value.
fn check_type(value: &Value, wanted: Option<&Value>) -> Result<(), String> {
    let Some(wanted) = wanted.and_then(Value::as_str) else {
        return Ok(());
    };
    let fits = match wanted {
        "integer" => value.as_f64().is_some_and(|number| number.fract() == 0.0),
        "string" | "number" | "boolean" | "array" | "object" | "null" => type_name(value) == wanted,
        _ => true,
    };
    if fits {
        Ok(())
    } else {
        Err(format!(
            "must be of type {wanted}, not {}",
            type_name(value)
        ))
    }
}

/// Returns the name that JSON Schema gives to a value's type.
pub(crate) fn type_name(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}
