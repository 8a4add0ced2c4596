//! Finds the paths that a call of a built-in tool or a method names.

use serde_json::{Map, Value};

const PATH_FIELDS: [&str; 5] = ["targets", "path", "target", "cwd", "to"];
const PATCH_HEADERS: [&str; 4] = [
    "*** Update File: ",
    "*** Add File: ",
    "*** Delete File: ",
    "*** Move to: ",
];

/// A tool's `arguments` must be normalised. A path may still end in a range or a symbol.
pub(crate) fn named_in(arguments: &Map<String, Value>) -> Vec<&str> {
    let mut paths = Vec::new();
    for (name, value) in arguments {
        for item in value
            .as_array()
            .map_or(std::slice::from_ref(value), Vec::as_slice)
        {
            match item {
                Value::Object(edit) => paths.extend(named_in(edit)),
                Value::String(patch) if name == "patch" => paths.extend(in_patch(patch)),
                Value::String(path) if PATH_FIELDS.contains(&name.as_str()) => paths.push(path),
                _ => {}
            }
        }
    }
    paths.retain(|path| !path.is_empty());
    paths
}

fn in_patch(patch: &str) -> Vec<&str> {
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
    names
        .map(str::trim)
        .filter(|name| *name != "/dev/null")
        .collect()
}
