//! Tool definitions for models, and the way back from a model's arguments to a call.

use std::sync::Arc;

use serde_json::{Map, Value, json};

use super::{names, schema};
use crate::catalog::Tool;
use crate::error::{Error, Result, choices};
use crate::manifest::{Endpoint, EndpointKind, Input, InputKind};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Style {
    /// One definition for each endpoint: `tool__endpoint`.
    Native,
    /// One definition for each folder, with an `action`.
    Unified,
}

pub struct Definition {
    pub name: String,
    pub description: String,
    pub schema: Value,
    pub tool: Arc<Tool>,
    /// None in the unified style.
    endpoint: Option<String>,
}

/// In the order of the tools' names, then as declared. None takes a name in `reserved`.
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
    let define = |((tool, endpoint), name): (&(&Arc<Tool>, Option<&Endpoint>), String)| {
        let (description, schema) = match endpoint {
            Some(endpoint) => native(tool, endpoint),
            None => unified(tool),
        };
        Definition {
            name,
            description,
            schema,
            tool: Arc::clone(tool),
            endpoint: endpoint.map(|it| it.name.clone()),
        }
    };
    targets
        .iter()
        .zip(names::assign(&wanted, reserved))
        .map(define)
        .collect()
}

/// How an endpoint's input is offered to a model.
enum InputForm<'a> {
    Nothing,
    /// As the one parameter `input`.
    Text {
        rules: Option<&'a Input>,
        required: bool,
    },
    /// As the properties of its object schema.
    Fields(&'a Map<String, Value>),
}

impl<'a> InputForm<'a> {
    fn of(tool: &'a Tool, endpoint: &'a Endpoint) -> Self {
        let rules = tool.manifest.input_of(endpoint);
        let writes = endpoint.kind == EndpointKind::WriteInvoke;
        match rules {
            None if !writes => Self::Nothing,
            Some(Input {
                kind: InputKind::None,
                ..
            }) => Self::Nothing,
            Some(Input {
                kind: InputKind::Json,
                schema: Some(fields),
                ..
            }) if schema::has_named_parameters(fields) => Self::Fields(fields),
            _ => Self::Text {
                rules,
                required: writes || rules.is_some_and(|rules| rules.check(b"").is_err()),
            },
        }
    }
}

fn native(tool: &Tool, endpoint: &Endpoint) -> (String, Value) {
    let mut description = endpoint
        .description
        .as_deref()
        .unwrap_or_default()
        .trim()
        .to_owned();
    let schema = match InputForm::of(tool, endpoint) {
        InputForm::Nothing => json!({"type": "object", "properties": {}}),
        InputForm::Fields(fields) => {
            if let Some(hint) = tool
                .manifest
                .input_of(endpoint)
                .and_then(|rules| rules.description.as_ref())
            {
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

/// The rules in words, for where a schema cannot hold them.
fn hint(rules: &Input) -> String {
    let mut parts = Vec::from_iter(
        rules
            .description
            .as_deref()
            .map(|text| text.trim().to_owned()),
    );
    if rules.kind == InputKind::Json {
        parts.push(
            rules
                .schema
                .as_ref()
                .map_or("JSON".into(), |schema| format!("JSON {}", json!(schema))),
        );
    } else {
        parts.extend(rules.min_length.map(|min| format!("minLength {min}")));
        parts.extend(rules.max_length.map(|max| format!("maxLength {max}")));
        parts.extend(
            rules
                .pattern
                .as_ref()
                .map(|pattern| format!("pattern {pattern}")),
        );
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
            summary += &match manifest
                .input_of(endpoint)
                .map(hint)
                .filter(|hint| !hint.is_empty())
            {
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
    (
        format!("{} API. Actions: {}", tool.name, summaries.join("; ")),
        schema,
    )
}

impl Definition {
    /// The endpoint and the input that a model's arguments ask for.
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

        let form = InputForm::of(&self.tool, endpoint);
        if let InputForm::Fields(fields) = form {
            // The whole object may also come as `input`, unless a field has that name.
            let has_input_field = schema::parameters(fields)["properties"]
                .get("input")
                .is_some();
            let wrapped = arguments.len() == 1 && arguments.contains_key("input");
            if !wrapped || (has_input_field && self.endpoint.is_some()) {
                return Ok((
                    endpoint.name.clone(),
                    Value::Object(arguments).to_string().into_bytes(),
                ));
            }
        }
        let offered = self.endpoint.is_none() || !matches!(form, InputForm::Nothing);
        let taken = offered || arguments.get("input").is_some_and(|input| input == "");
        let input = if taken {
            arguments.shift_remove("input")
        } else {
            None
        };
        let input = input.filter(|input| !input.is_null());
        if let Some(unknown) = arguments.keys().next() {
            let takes = if matches!(form, InputForm::Nothing) {
                "no input"
            } else {
                "`input`"
            };
            return Err(Error::Invalid(format!(
                "unknown parameter `{unknown}`; `{}` takes {takes}",
                endpoint.name
            )));
        }
        let input = match input {
            Some(Value::String(text)) => text,
            Some(other) => other.to_string(),
            None if matches!(form, InputForm::Text { required: true, .. }) => {
                return Err(Error::Invalid(format!(
                    "`{}` needs the parameter `input`",
                    endpoint.name
                )));
            }
            None => String::new(),
        };
        Ok((endpoint.name.clone(), input.into_bytes()))
    }
}
