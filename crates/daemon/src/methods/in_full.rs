//! Names a result's paths and ids in full, for a caller of `--tools rpc` whose own root is another.

use serde_json::Value;
use tools::Call;
use vfs::RelPath;

/// Each holds a path, or lists of them.
const PATH_FIELDS: [&str; 7] = [
    "path", "from", "to", "files", "changed", "cycles", "unparsed",
];
const ID_FIELDS: [&str; 4] = ["job", "transaction", "undid", "cursor"];

/// `field` is the one that holds `value`.
pub(super) fn rename(call: &Call, field: &str, value: &mut Value) {
    match value {
        Value::Object(fields) => fields
            .iter_mut()
            .for_each(|(field, value)| rename(call, field, value)),
        Value::Array(items) => items.iter_mut().for_each(|item| rename(call, field, item)),
        Value::String(path) if PATH_FIELDS.contains(&field) => {
            *path = call.show(&RelPath::parse(path))
        }
        Value::String(id) if ID_FIELDS.contains(&field) => *id = call.show_id(id),
        _ => {}
    }
}
