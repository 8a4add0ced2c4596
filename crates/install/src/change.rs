//! The difference between two configurations, for people to read.

use serde_json::{Map, Value};

/// One key that differs. Of a list, only the items that differ are given.
#[derive(Debug, Clone, PartialEq)]
pub struct Change {
    pub key: String,
    pub removed: Option<Value>,
    pub added: Option<Value>,
}

/// Appends the changes at and under `key` to `changes`.
pub(crate) fn between(
    key: &str,
    old: Option<&Value>,
    new: Option<&Value>,
    changes: &mut Vec<Change>,
) {
    let (removed, added) = match (old, new) {
        _ if old == new => return,
        (None | Some(Value::Object(_)), Some(Value::Object(_)))
        | (Some(Value::Object(_)), None) => {
            let empty = Map::new();
            let [old, new] =
                [old, new].map(|table| table.and_then(Value::as_object).unwrap_or(&empty));
            if old.is_empty() && new.is_empty() {
                changes.push(Change {
                    key: key.to_owned(),
                    removed: Some(Value::Object(Map::new())),
                    added: None,
                });
            }
            // What users add to our entry by hand may hold a credential.
            let is_secret = [".env", ".environment"].iter().any(|it| key.ends_with(it));
            let hidden = Value::from("…");
            for name in old
                .keys()
                .chain(new.keys().filter(|name| !old.contains_key(*name)))
            {
                let [before, after] = [old, new].map(|table| {
                    table
                        .get(name)
                        .map(|value| if is_secret { &hidden } else { value })
                });
                between(&format!("{key}.{name}"), before, after, changes);
            }
            return;
        }
        (Some(Value::Array(old)), Some(Value::Array(new))) => {
            (only_in(old, new), only_in(new, old))
        }
        _ => (old.cloned(), new.cloned()),
    };
    changes.push(Change {
        key: key.to_owned(),
        removed,
        added,
    });
}

fn only_in(list: &[Value], other: &[Value]) -> Option<Value> {
    let items: Vec<Value> = list
        .iter()
        .filter(|item| !other.contains(item))
        .cloned()
        .collect();
    (!items.is_empty()).then_some(Value::Array(items))
}
