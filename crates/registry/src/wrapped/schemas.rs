//! Reads the definitions of a wrapped server's tools.

use serde_json::Value;

use crate::manifest::type_name;

/// A schema that refers to itself is followed this deep.
const MAX_DEPTH: usize = 8;

/// Parses an argument that could stand for something other than a string.
pub(crate) fn as_json(text: &str) -> Option<Value> {
    serde_json::from_str(text)
        .ok()
        .filter(|it: &Value| !it.is_string())
}

/// Gives an argument the type that the tool's `definition` asks for. Text stays text wherever a
/// string is allowed, so that a postcode does not become a number.
pub(crate) fn typed(definition: &Value, key: &str, text: String) -> Value {
    let schema = &definition["inputSchema"];
    let types = types_of(&schema["properties"][key], schema, 0);
    let is_wanted = |value: &Value| {
        types.contains(&type_name(value)) || value.is_number() && types.contains(&"integer")
    };
    let parsed = as_json(&text).filter(|it| is_wanted(it) && !types.contains(&"string"));
    parsed.unwrap_or(Value::String(text))
}

/// Describes each tool in two lines: its name and parameters, then what it does.
pub fn describe_server_tools(definitions: &[Value]) -> String {
    let describe = |definition: &Value| {
        let schema = &definition["inputSchema"];
        let required = schema["required"].as_array().map_or(&[][..], Vec::as_slice);
        let properties = schema["properties"].as_object().into_iter().flatten();
        let parameters = Vec::from_iter(properties.map(|(name, property)| {
            let optional = if required.iter().any(|it| it == name) {
                ""
            } else {
                "?"
            };
            match &types_of(property, schema, 0)[..] {
                [] => format!("{name}{optional}"),
                types => format!("{name}{optional}: {}", types.join(" | ")),
            }
        }));
        let about = definition["description"]
            .as_str()
            .and_then(|it| it.trim().lines().next());
        format!(
            "{}({})\n{}",
            definition["name"].as_str().unwrap_or_default(),
            parameters.join(", "),
            about.map(|line| format!("  {line}\n")).unwrap_or_default()
        )
    };
    definitions.iter().map(describe).collect()
}

/// Lists the types that `schema` names, directly or through unions and references into `root`.
fn types_of<'a>(schema: &'a Value, root: &'a Value, depth: usize) -> Vec<&'a str> {
    let list = |keyword: &str| schema[keyword].as_array().into_iter().flatten();
    let mut types = Vec::from_iter(schema["type"].as_str());
    types.extend(list("type").filter_map(Value::as_str));
    if types.is_empty() && depth < MAX_DEPTH {
        for value in list("enum").chain(schema.get("const")) {
            types.push(type_name(value));
        }
        let pointer = schema["$ref"].as_str().and_then(|it| it.strip_prefix('#'));
        let members = ["anyOf", "oneOf", "allOf"].into_iter().flat_map(list);
        for member in members.chain(pointer.and_then(|it| root.pointer(it))) {
            types.extend(types_of(member, root, depth + 1));
        }
    }
    types.dedup();
    types
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_argument_is_converted_only_where_a_string_would_be_refused() {
        for (property, text, expected) in [
            (json!({"type": "integer"}), "5\n", json!(5)),
            (json!({"type": "integer"}), "five", json!("five")),
            (json!({"type": "integer"}), "true", json!("true")),
            (json!({"type": "string"}), "90210", json!("90210")),
            (json!({"type": ["number", "string"]}), "1.50", json!("1.50")),
            (
                json!({"anyOf": [{"type": "array"}, {"type": "null"}]}),
                "[1]",
                json!([1]),
            ),
            (json!({"$ref": "#/$defs/level"}), "2", json!(2)),
            (json!({"$ref": "#/properties/x"}), "2", json!("2")),
            (json!({}), "2", json!("2")),
        ] {
            let schema =
                json!({"properties": {"x": property}, "$defs": {"level": {"enum": [1, 2]}}});
            assert_eq!(
                typed(&json!({"inputSchema": schema}), "x", text.into()),
                expected
            );
        }
    }
}
