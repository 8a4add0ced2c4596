//! Keeps the jobs, transactions and cursors of different worktrees apart.
//!
//! Each daemon numbers its own from 1. So the agent knows job 7 of another
//! worktree as `7@ROOT`, and that worktree's daemon takes it as `7`.

use std::path::Path;

use serde_json::{Map, Value};

const ID_FIELDS: [&str; 3] = ["job", "transaction", "since"];
/// These may hold `log:7@ROOT`.
const TARGET_FIELDS: [&str; 2] = ["path", "targets"];

/// The id that a call names. It decides the worktree, whatever else is named.
pub(crate) fn named_in(arguments: &Map<String, Value>) -> Option<&str> {
    let mut ids = ID_FIELDS
        .iter()
        .filter_map(|field| arguments.get(*field)?.as_str());
    ids.find(|id| !id.is_empty())
}

/// The id and what follows its `@`, in `7@ROOT` or in a target such as `log:7@ROOT:10-40`.
fn split(text: &str) -> Option<(&str, &str)> {
    let is_id = |id: &str| !id.is_empty() && id.chars().all(|c| c.is_ascii_hexdigit() || c == ':');
    text.split_once('@')
        .filter(|(id, rest)| is_id(id.strip_prefix("log:").unwrap_or(id)) && rest.starts_with('/'))
}

/// The root that `text` is an id of.
pub(crate) fn root_in(text: &str) -> Option<&str> {
    let (_, rest) = split(text)?;
    let is_range = |end: &str| end.chars().all(|c| c.is_ascii_digit() || c == '-');
    Some(
        rest.rsplit_once(':')
            .filter(|(_, end)| is_range(end))
            .map_or(rest, |(root, _)| root),
    )
}

/// `text` without `@ROOT`, if it is an id of `root`.
fn local_name(text: &str, root: &Path) -> Option<String> {
    let (id, rest) = split(text)?;
    let range = rest.strip_prefix(root.to_str()?)?;
    (range.is_empty() || range.starts_with(':')).then(|| format!("{id}{range}"))
}

/// Gives each id of `root` in `arguments` its local name.
pub(crate) fn make_local(arguments: &mut Map<String, Value>, root: &Path) {
    for field in ID_FIELDS.iter().chain(&TARGET_FIELDS) {
        let texts = match arguments.get_mut(*field) {
            Some(Value::Array(items)) => items.as_mut_slice(),
            Some(item) => std::slice::from_mut(item),
            None => continue,
        };
        for text in texts {
            if let Some(local) = text.as_str().and_then(|text| local_name(text, root)) {
                *text = local.into();
            }
        }
    }
}
