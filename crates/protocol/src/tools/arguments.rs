//! Turns what a model sent into what a tool declares.

use serde_json::{Map, Value, json};

use super::{Param, Presence, Shape, Tool};
use crate::{Error, Kind, nearest};

impl Tool {
    /// Renames habits, converts `"5"` to 5 and a string to a list, and drops nulls. Refuses any other unknown name.
    pub fn normalize(&self, arguments: Map<String, Value>) -> Result<Map<String, Value>, Error> {
        normalize(self.name, self.params, arguments)
            .map_err(|message| Error::new(Kind::BadParams, message))
    }
}

fn normalize(
    owner: &str,
    params: &[Param],
    arguments: Map<String, Value>,
) -> Result<Map<String, Value>, String> {
    let mut normal = Map::new();
    for (name, value) in arguments {
        let Some(param) = params
            .iter()
            .find(|param| param.name == name || param.aliases.contains(&name.as_str()))
        else {
            let listed: Vec<_> = params
                .iter()
                .filter(|param| param.presence != Presence::Unlisted)
                .map(|param| param.name)
                .collect();
            let guess = nearest(&name, listed.iter().copied())
                .map(|known| format!(" Did you mean `{known}`?"))
                .unwrap_or_default();
            return Err(format!(
                "{owner} has no parameter `{name}`.{guess} It takes {}",
                listed.join(", ")
            ));
        };
        if value.is_null() {
            continue;
        }
        let value = convert(param, value)?;
        if normal
            .get(param.name)
            .is_some_and(|earlier| *earlier != value)
        {
            return Err(format!(
                "{owner} got `{}` twice, under two names. Send one",
                param.name
            ));
        }
        normal.insert(param.name.to_owned(), value);
    }
    match params
        .iter()
        .find(|param| param.presence == Presence::Required && !normal.contains_key(param.name))
    {
        Some(missing) => Err(format!("{owner} needs `{}`", missing.name)),
        None => Ok(normal),
    }
}

fn convert(param: &Param, value: Value) -> Result<Value, String> {
    let wrong = |expected: &str| format!("`{}` must be {expected}", param.name);
    let number = || {
        value
            .as_f64()
            .or_else(|| value.as_str()?.trim().parse().ok())
            .filter(|n: &f64| n.is_finite() && *n >= 0.0)
    };
    match param.shape {
        Shape::Text => text(value).ok_or_else(|| wrong("a string")),
        Shape::Count => number()
            .filter(|n| n.fract() == 0.0)
            .map(|n| json!(n.min(u32::MAX.into()) as u64))
            .ok_or_else(|| wrong("a whole number, 0 or more")),
        Shape::Seconds => number()
            .map(|n| json!(n))
            .ok_or_else(|| wrong("a number of seconds")),
        Shape::Flag => match text(value.clone())
            .unwrap_or_else(|| value.to_string().into())
            .as_str()
        {
            Some("true" | "True" | "1") => Ok(json!(true)),
            Some("false" | "False" | "0") => Ok(json!(false)),
            _ => Err(wrong("true or false")),
        },
        Shape::Choice(values, habits) => {
            let meant = value.as_str().map(|given| {
                habits
                    .iter()
                    .find(|(habit, _)| *habit == given)
                    .map_or(given, |(_, meant)| meant)
            });
            meant
                .filter(|meant| values.contains(meant))
                .map(Value::from)
                .ok_or_else(|| wrong(&format!("one of {}, not {value}", values.join(", "))))
        }
        Shape::Texts | Shape::TextOrTexts => list(value)
            .into_iter()
            .map(|item| text(item).ok_or_else(|| wrong("a list of strings")))
            .collect(),
        Shape::Objects(fields) => list(value)
            .into_iter()
            .map(|item| match item {
                Value::Object(item) => {
                    normalize(&format!("an item of {}", param.name), fields, item)
                        .map(Value::Object)
                }
                _ => Err(wrong("a list of objects")),
            })
            .collect(),
    }
}

fn text(value: Value) -> Option<Value> {
    match value {
        Value::String(_) => Some(value),
        Value::Number(number) => Some(number.to_string().into()),
        _ => None,
    }
}

/// A list, a list written out as JSON text, or one item.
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
