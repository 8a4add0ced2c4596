//! Tool definitions for models, and the way back from a model's arguments to a call.

use std::sync::Arc;

use serde_json::{Map, Value, json};

use super::{names, schema};
use crate::error::{Error, Result, choices};
use crate::manifest::{Endpoint, EndpointKind, Input, InputKind};
use crate::tool::Tool;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Style {
    /// Each endpoint has a definition, named `tool__endpoint`.
    Native,
    /// Each tool has one definition, whose `action` parameter picks the endpoint.
    Unified,
}

pub struct Definition {
    pub name: String,
    pub description: String,
    pub schema: Value,
    pub tool: Arc<Tool>,
    /// This is `None` in the unified style.
    endpoint: Option<String>,
}

/// Defines the tools in order, and their endpoints as declared. No name in `reserved` is used.
pub fn definitions(tools: &[Arc<Tool>], style: Style, reserved: &[String]) -> Vec<Definition> {
    let mut targets: Vec<(&Arc<Tool>, Option<&Endpoint>)> = Vec::new();
    for tool in tools {
        let mut actions = tool.manifest.actions();
        match style {
            Style::Native => targets.extend(actions.map(|endpoint| (tool, Some(endpoint)))),
            Style::Unified => targets.extend(actions.next().map(|_| (tool, None))),
        }
    }
    let wanted: Vec<_> = targets
        .iter()
        .map(|(tool, endpoint)| (&*tool.name, endpoint.map(|it| &*it.name)))
        .collect();
    let names = names::assign(&wanted, reserved);
    let define = |((tool, endpoint), name): ((&Arc<Tool>, Option<&Endpoint>), String)| {
        let (description, schema) = endpoint.map_or_else(|| unified(tool), |it| native(tool, it));
        Definition {
            name,
            description,
            schema,
            tool: Arc::clone(tool),
            endpoint: endpoint.map(|it| it.name.clone()),
        }
    };
    targets.into_iter().zip(names).map(define).collect()
}

/// Formats definitions as a JSON list, with each one's parameters under `schema_key`.
pub fn definitions_json(definitions: &[Definition], schema_key: &str) -> String {
    let entry = |it: &Definition| json!({"name": it.name, "description": it.description, schema_key: it.schema});
    schema::pretty(definitions.iter().map(entry).collect())
}

/// How an endpoint's input is offered to a model.
enum InputForm<'a> {
    Nothing,
    /// The input is the one parameter `input`.
    Text {
        rules: Option<&'a Input>,
        required: bool,
    },
    /// The properties of the input's object schema are the parameters.
    Fields(&'a Map<String, Value>),
}

impl<'a> InputForm<'a> {
    fn of(tool: &'a Tool, endpoint: &'a Endpoint) -> Self {
        let rules = tool.manifest.input_of(endpoint);
        let writes = endpoint.kind == EndpointKind::WriteInvoke;
        match rules.map(|rules| (rules.kind, &rules.schema)) {
            None if !writes => Self::Nothing,
            Some((InputKind::None, _)) => Self::Nothing,
            Some((InputKind::Json, Some(fields))) if schema::has_named_parameters(fields) => {
                Self::Fields(fields)
            }
            _ => Self::Text {
                rules,
                required: writes || rules.is_some_and(|rules| rules.check(b"").is_err()),
            },
        }
    }
}

fn native(tool: &Tool, endpoint: &Endpoint) -> (String, Value) {
    let declared = endpoint.description.as_deref().unwrap_or_default();
    let mut description = declared.trim().to_owned();
    let schema = match InputForm::of(tool, endpoint) {
        InputForm::Nothing => json!({"type": "object", "properties": {}}),
        InputForm::Fields(fields) => {
            let rules = tool.manifest.input_of(endpoint);
            if let Some(hint) = rules.and_then(|rules| rules.description.as_ref()) {
                description = format!("{description}\n{hint}").trim().to_owned();
            }
            schema::parameters(fields)
        }
        InputForm::Text { rules, required } => {
            let mut schema =
                json!({"type": "object", "properties": {"input": text_parameter(rules)}});
            if required {
                schema["required"] = json!(["input"]);
            }
            schema
        }
    };
    (description, schema)
}

fn text_parameter(rules: Option<&Input>) -> Value {
    let mut parameter = json!({"type": "string"});
    let Some(rules) = rules else { return parameter };
    let mut declare = |keyword: &str, value: Value| {
        if !value.is_null() {
            parameter[keyword] = value;
        }
    };
    if rules.kind == InputKind::Json {
        declare("description", json!(hint(rules)));
    } else {
        declare("description", json!(rules.description));
        declare("minLength", json!(rules.min_length));
        declare("maxLength", json!(rules.max_length));
        declare("pattern", json!(rules.pattern));
    }
    parameter
}

/// Describes the rules in words, for where a schema cannot hold them.
fn hint(rules: &Input) -> String {
    let mut parts = Vec::from_iter(rules.description.as_ref().map(|it| it.trim().to_owned()));
    if rules.kind == InputKind::Json {
        let schema = rules.schema.as_ref();
        parts.push(schema.map_or("JSON".into(), |schema| format!("JSON {}", json!(schema))));
    } else {
        parts.extend(rules.min_length.map(|min| format!("minLength {min}")));
        parts.extend(rules.max_length.map(|max| format!("maxLength {max}")));
        parts.extend(rules.pattern.as_ref().map(|it| format!("pattern {it}")));
    }
    parts.join(", ")
}

/// Each action is described once: a model pays for every word on every turn.
fn unified(tool: &Tool) -> (String, Value) {
    let manifest = &tool.manifest;
    let mut takes_input = false;
    let mut summaries = Vec::new();
    for endpoint in manifest.actions() {
        let mut summary = endpoint.name.clone();
        if !matches!(InputForm::of(tool, endpoint), InputForm::Nothing) {
            takes_input = true;
            let hint = manifest.input_of(endpoint).map(hint);
            summary += &match hint.filter(|hint| !hint.is_empty()) {
                Some(hint) => format!("(input: {hint})"),
                None => "(input)".into(),
            };
        }
        if let Some(description) = &endpoint.description {
            summary += &format!(": {}", description.trim());
        }
        summaries.push(summary);
    }
    let actions: Vec<_> = manifest.actions().map(|endpoint| &endpoint.name).collect();
    let mut schema = json!({
        "type": "object",
        "properties": {"action": {"type": "string", "enum": actions}},
        "required": ["action"],
    });
    if takes_input {
        schema["properties"]["input"] = json!({"type": "string"});
    }
    let about = manifest
        .description
        .as_deref()
        .map(|it| it.trim().trim_end_matches('.'));
    let about = about.filter(|it| !it.is_empty());
    let about = about.map_or_else(|| format!("{} API", tool.name), str::to_owned);
    let description = format!("{about}. Actions: {}", summaries.join("; "));
    (description, schema)
}

impl Definition {
    /// Returns the endpoint and the input that a model's arguments ask for.
    pub fn request(&self, mut arguments: Map<String, Value>) -> Result<(String, Vec<u8>)> {
        let manifest = &self.tool.manifest;
        let action = match &self.endpoint {
            Some(name) => Some(Value::from(&**name)),
            None => arguments.shift_remove("action"),
        };
        let action = action.as_ref().and_then(Value::as_str);
        let endpoint = manifest
            .actions()
            .find(|endpoint| Some(&*endpoint.name) == action)
            .ok_or_else(|| {
                let actions = choices(manifest.actions().map(|endpoint| &*endpoint.name));
                Error::Invalid(format!("`action` is missing or unknown; {actions}"))
            })?;

        let (name, form) = (endpoint.name.clone(), InputForm::of(&self.tool, endpoint));
        if let InputForm::Fields(fields) = form {
            // The whole object may also come as `input`, unless a field has that name.
            let has_input_field = !schema::parameters(fields)["properties"]["input"].is_null();
            let wrapped = arguments.len() == 1 && arguments.contains_key("input");
            if !wrapped || (has_input_field && self.endpoint.is_some()) {
                return Ok((name, Value::Object(arguments).to_string().into_bytes()));
            }
        }
        let takes_input = !matches!(form, InputForm::Nothing);
        let is_empty = arguments.get("input").is_some_and(|input| input == "");
        let accepted = takes_input || is_empty || self.endpoint.is_none();
        let input = accepted.then(|| arguments.shift_remove("input")).flatten();
        if let Some(unknown) = arguments.keys().next() {
            let takes = if takes_input { "`input`" } else { "no input" };
            let message = format!("unknown parameter `{unknown}`; `{name}` takes {takes}");
            return Err(Error::Invalid(message));
        }
        let input = match input.unwrap_or_default() {
            Value::String(text) => text,
            Value::Null if matches!(form, InputForm::Text { required: true, .. }) => {
                let message = format!("`{name}` needs the parameter `input`");
                return Err(Error::Invalid(message));
            }
            Value::Null => String::new(),
            other => other.to_string(),
        };
        Ok((name, input.into_bytes()))
    }
}
