//! Turns what a model sent into what a tool's annotated schema declares.

use serde_json::{Map, Value, json};

use crate::nearest;
use crate::schema::properties;

/// Lists the properties that a model is shown. An object that marks none shows them all.
pub(super) fn listed(schema: &Value) -> impl Iterator<Item = (&String, &Value)> {
    let is_listed = |property: &Value| property.get("listed").is_some();
    let marks_some = properties(schema).any(|(_, it)| is_listed(it));
    properties(schema).filter(move |(_, it)| !marks_some || is_listed(it))
}

/// `owner` names the tool or the list item in an error.
pub(super) fn arguments(
    owner: &str,
    schema: &Value,
    given: Map<String, Value>,
) -> Result<Map<String, Value>, String> {
    let mut normal = Map::new();
    for (given_name, value) in given {
        let is_meant = |(name, property): &(&String, &Value)| {
            **name == given_name || strings(&property["aliases"]).any(|alias| alias == given_name)
        };
        let Some((name, property)) = properties(schema).find(is_meant) else {
            let known: Vec<_> = listed(schema).map(|(name, _)| name.as_str()).collect();
            let guess = nearest(&given_name, known.iter().copied())
                .map(|name| format!(" Did you mean `{name}`?"));
            let (guess, known) = (guess.unwrap_or_default(), known.join(", "));
            return Err(format!(
                "{owner} has no parameter `{given_name}`.{guess} It takes {known}"
            ));
        };
        // Some models fill in every parameter, and an empty string is none of a list of choices.
        let is_optional = !strings(&schema["required"]).any(|it| it == name);
        if value.is_null() || value == "" && property["enum"].is_array() && is_optional {
            continue;
        }
        let value = convert(name, property, value)?;
        if normal.get(name).is_some_and(|earlier| *earlier != value) {
            return Err(format!(
                "{owner} got `{name}` twice, under two names. Send one"
            ));
        }
        normal.insert(name.clone(), value);
    }
    match strings(&schema["required"]).find(|name| !normal.contains_key(*name)) {
        Some(missing) => Err(format!("{owner} needs `{missing}`")),
        None => Ok(normal),
    }
}

fn convert(name: &str, schema: &Value, value: Value) -> Result<Value, String> {
    let wrong = |expected: &str| format!("`{name}` must be {expected}");
    let number = || {
        let parsed = value
            .as_f64()
            .or_else(|| value.as_str()?.trim().parse().ok());
        parsed.filter(|n: &f64| n.is_finite() && *n >= 0.0)
    };
    match schema["type"].as_str().unwrap_or_default() {
        _ if schema["enum"].is_array() => {
            let values: Vec<_> = strings(&schema["enum"]).collect();
            let meant = value
                .as_str()
                .map(|given| schema["value_aliases"][given].as_str().unwrap_or(given));
            meant
                .filter(|meant| values.contains(meant))
                .map(Value::from)
                .ok_or_else(|| wrong(&format!("one of {}, not {value}", values.join(", "))))
        }
        "integer" => number()
            .filter(|n| n.fract() == 0.0)
            .map(|n| json!(n.min(u32::MAX.into()) as u64))
            .ok_or_else(|| wrong("a whole number, 0 or more")),
        "number" => number()
            .map(|n| json!(n))
            .ok_or_else(|| wrong("a number of seconds")),
        "boolean" => match value.to_string().trim_matches('"') {
            "true" | "True" | "1" => Ok(json!(true)),
            "false" | "False" | "0" => Ok(json!(false)),
            _ => Err(wrong("true or false")),
        },
        "array" => {
            let convert_item = |item| match item {
                item if schema["items"]["type"] == "string" => {
                    text(item).ok_or_else(|| wrong("a list of strings"))
                }
                Value::Object(item) => {
                    arguments(&format!("an item of {name}"), &schema["items"], item)
                        .map(Value::Object)
                }
                _ => Err(wrong("a list of objects")),
            };
            list(value).into_iter().map(convert_item).collect()
        }
        _ => text(value).ok_or_else(|| wrong("a string")),
    }
}

fn strings(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array()
        .into_iter()
        .flatten()
        .filter_map(Value::as_str)
}

fn text(value: Value) -> Option<Value> {
    match value {
        Value::String(_) => Some(value),
        Value::Number(number) => Some(number.to_string().into()),
        _ => None,
    }
}

/// Accepts a list, a list written out as JSON text, or one item.
fn list(value: Value) -> Vec<Value> {
    let written_out = value
        .as_str()
        .and_then(|text| serde_json::from_str::<Vec<Value>>(text).ok());
    match value {
        Value::Array(items) => items,
        item => written_out
            .filter(|items| !items.is_empty() && !items.iter().any(Value::is_number))
            .unwrap_or_else(|| vec![item]),
    }
}
