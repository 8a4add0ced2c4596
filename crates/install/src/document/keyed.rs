//! What the JSON and the TOML documents have in common.

use serde_json::Value;

/// A key is never empty. Its parents are tables, or missing: see `non_table_parent`.
pub(crate) trait Document {
    fn get(&self, key: &[String]) -> Option<Value>;
    /// Creates missing parents.
    fn set(&mut self, key: &[String], value: &Value);
    fn remove(&mut self, key: &[String]);
    /// Appends to the list at `key`, which exists.
    fn push(&mut self, key: &[String], item: &Value);
    /// Takes every copy of `item` from the list at `key`.
    fn remove_item(&mut self, key: &[String], item: &Value);
    fn text(&self) -> String;
}

/// The line and the reason.
pub(super) type SyntaxError = (usize, String);
