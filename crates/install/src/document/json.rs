//! JSON, with the comments and trailing commas that editors allow.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstObject, CstObjectProp, CstRootNode};
use serde_json::Value;

use super::keyed::{Document, SyntaxError};

/// JavaScript writes half a surrogate pair where it cut a string, which the
/// parser refuses. Such escapes are masked with a noncharacter while we edit.
const SURROGATE: &str = r"\ud";
const MASKED: &str = r"\uFDD0d";

struct Json {
    root: CstRootNode,
    masked: bool,
}

pub(super) fn parse(text: &str) -> Result<Box<dyn Document>, SyntaxError> {
    // Anything looser would accept a file that its agent rejects.
    let options = ParseOptions {
        allow_comments: true,
        allow_trailing_commas: true,
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        allow_hexadecimal_numbers: false,
        allow_unary_plus_numbers: false,
        allow_bare_decimal_point_numbers: false,
        allow_non_finite_numbers: false,
        allow_extended_string_escapes: false,
    };
    let parse = |text: &str| {
        CstRootNode::parse(text, &options)
            .map_err(|error| (error.line_display(), error.kind().to_string()))
    };
    let (root, masked) = match parse(text) {
        Err(_) if !text.contains(MASKED) => (parse(&text.replace(SURROGATE, MASKED))?, true),
        parsed => (parsed?, false),
    };
    if root.value().is_some() && root.object_value().is_none() {
        return Err((1, "the top level is not an object".into()));
    }
    Ok(Box::new(Json { root, masked }))
}

/// Of two properties with one name, agents read the last.
fn property(object: &CstObject, name: &str) -> Option<CstObjectProp> {
    object
        .properties()
        .into_iter()
        .rfind(|property| property.decoded_name().as_deref() == Some(name))
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => CstInputValue::Object(
            fields
                .iter()
                .map(|(name, value)| (name.clone(), input(value)))
                .collect(),
        ),
    }
}

impl Json {
    fn find(&self, key: &[String]) -> Option<CstObjectProp> {
        let (name, parents) = key.split_last()?;
        let parent = parents
            .iter()
            .try_fold(self.root.object_value()?, |object, name| {
                property(&object, name)?.object_value()
            })?;
        property(&parent, name)
    }

    fn list(&self, key: &[String]) -> Option<CstArray> {
        self.find(key)?.array_value()
    }
}

impl Document for Json {
    fn get(&self, key: &[String]) -> Option<Value> {
        self.find(key)?.to_serde_value()
    }

    fn set(&mut self, key: &[String], value: &Value) {
        let slot = |object: &CstObject, name| {
            property(object, name).unwrap_or_else(|| object.append(name, CstInputValue::Null))
        };
        let Some((name, parents)) = key.split_last() else {
            return;
        };
        let parent = parents
            .iter()
            .fold(self.root.object_value_or_set(), |object, name| {
                slot(&object, name).object_value_or_set()
            });
        slot(&parent, name).set_value(input(value));
    }

    fn remove(&mut self, key: &[String]) {
        while let Some(property) = self.find(key) {
            property.remove();
        }
    }

    fn push(&mut self, key: &[String], item: &Value) {
        if let Some(list) = self.list(key) {
            list.append(input(item));
        }
    }

    fn remove_item(&mut self, key: &[String], item: &Value) {
        for element in self
            .list(key)
            .map(|list| list.elements())
            .unwrap_or_default()
        {
            if element.to_serde_value().is_some_and(|value| value == *item) {
                element.remove();
            }
        }
    }

    fn text(&self) -> String {
        let text = self.root.to_string();
        if self.masked {
            text.replace(MASKED, SURROGATE)
        } else {
            text
        }
    }
}
