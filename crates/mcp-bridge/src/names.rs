//! Finds the paths and ids that a call names, by the roles in its schema.
//!
//! Each daemon numbers its own jobs, transactions and cursors from 1. So the agent knows job 7 of
//! another worktree as `7@ROOT`, and that worktree's daemon takes it as `7`.

use std::path::Path;

use protocol::Role;
use protocol::schema::visit_roles;
use serde_json::Value;

const PATCH_HEADERS: [&str; 4] = [
    "*** Update File: ",
    "*** Add File: ",
    "*** Delete File: ",
    "*** Move to: ",
];

/// Lists what decides a call's worktree: its id if it names one, and else its targets.
pub(crate) fn named_in(schema: &Value, arguments: &mut Value) -> Vec<(Role, String)> {
    let (mut ids, mut targets) = (Vec::new(), Vec::new());
    visit_roles(schema, arguments, &mut |role, text| match role {
        _ if text.is_empty() => {}
        Role::Id => ids.push((role, text.clone())),
        Role::Target => targets.push((role, text.clone())),
        Role::Patch => targets.extend(paths_in_patch(text).into_iter().map(|path| (role, path))),
    });
    if ids.is_empty() { targets } else { ids }
}

fn paths_in_patch(patch: &str) -> Vec<String> {
    let lines: Vec<_> = patch.lines().collect();
    let codex = lines.iter().filter_map(|line| {
        PATCH_HEADERS
            .iter()
            .find_map(|header| line.strip_prefix(header))
    });
    let unified = lines
        .windows(2)
        .filter_map(|pair| Some([pair[0].strip_prefix("--- ")?, pair[1].strip_prefix("+++ ")?]));
    // `diff -u` puts a tab and a date after the name.
    let names = codex
        .chain(unified.flatten())
        .filter_map(|name| name.split('\t').next());
    let files = names
        .map(str::trim)
        .filter(|name| !matches!(*name, "" | "/dev/null"));
    files.map(str::to_owned).collect()
}

/// Splits `7@ROOT`, or a target such as `log:7@ROOT:10-40`, at its `@`.
fn split_id(text: &str) -> Option<(&str, &str)> {
    let is_id = |id: &str| !id.is_empty() && id.chars().all(|c| c.is_ascii_hexdigit() || c == ':');
    text.split_once('@')
        .filter(|(id, rest)| is_id(id.strip_prefix("log:").unwrap_or(id)) && rest.starts_with('/'))
}

/// Returns the root that `text` is an id of, if it is one.
pub(crate) fn root_of_id(text: &str) -> Option<&str> {
    let (_, rest) = split_id(text)?;
    let is_range = |end: &str| end.chars().all(|c| c.is_ascii_digit() || c == '-');
    Some(
        rest.rsplit_once(':')
            .filter(|(_, end)| is_range(end))
            .map_or(rest, |(root, _)| root),
    )
}

/// Takes `@ROOT` off each id of `root` in `arguments`.
pub(crate) fn make_ids_local(schema: &Value, arguments: &mut Value, root: &Path) {
    visit_roles(schema, arguments, &mut |_, text| {
        if let Some((id, rest)) = split_id(text)
            && let Some(range) = root.to_str().and_then(|root| rest.strip_prefix(root))
            && (range.is_empty() || range.starts_with(':'))
        {
            *text = format!("{id}{range}");
        }
    });
}
