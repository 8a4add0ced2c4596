//! A configuration file that can be edited by key, keeping its comments and layout.

mod json;
mod toml;

use std::path::Path;

use serde_json::Value;
use similar::{Algorithm, capture_diff_slices};

use crate::Error;

const BOM: &str = "\u{feff}";

/// A key is never empty. Its parents are tables, or missing: see [`obstacle`].
pub(crate) trait Document {
    fn get(&self, key: &[String]) -> Option<Value>;
    /// Creates missing parents.
    fn set(&mut self, key: &[String], value: &Value);
    fn remove(&mut self, key: &[String]);
    /// Appends to the list at `key`, which exists.
    fn push(&mut self, key: &[String], item: &str);
    /// Takes every copy of `item` from the list at `key`.
    fn pull(&mut self, key: &[String], item: &str);
    fn text(&self) -> String;
}

/// The line and the reason.
type SyntaxError = (usize, String);

/// Parses `text` as the TOML or JSON that `path` promises.
pub(crate) fn parse(path: &Path, text: &str) -> Result<Box<dyn Document>, Error> {
    let text = text.strip_prefix(BOM).unwrap_or(text);
    let parsed = if path
        .extension()
        .is_some_and(|extension| extension == "toml")
    {
        toml::parse(text)
    } else {
        json::parse(text)
    };
    parsed.map_err(|(line, reason)| Error::Syntax {
        path: path.to_owned(),
        line,
        reason,
    })
}

/// The parent of `key` that is not a table, if there is one.
pub(crate) fn obstacle<'a>(document: &dyn Document, key: &'a [String]) -> Option<&'a [String]> {
    parents(key).find(|parent| {
        document
            .get(parent)
            .is_some_and(|value| !value.is_object() && !value.is_null())
    })
}

/// From the outermost inwards.
pub(crate) fn parents(key: &[String]) -> impl Iterator<Item = &[String]> {
    (1..key.len()).map(|length| &key[..length])
}

/// The document's text with what the parsers drop put back from `original`:
/// the BOM, each line's own ending, and the lack of a final newline.
pub(crate) fn render(document: &dyn Document, original: &str) -> String {
    let body = original.strip_prefix(BOM).unwrap_or(original);
    let edited = document.text();
    let whole: Vec<&str> = body.split_inclusive('\n').collect();
    let (old, new): (Vec<&str>, Vec<&str>) = (body.lines().collect(), edited.lines().collect());
    let crlf = whole.iter().filter(|line| line.ends_with("\r\n")).count();
    let usual = if crlf * 2 > body.matches('\n').count() {
        "\r\n"
    } else {
        "\n"
    };

    let mut text = original[..original.len() - body.len()].to_owned();
    let mut last_ending = "";
    for operation in capture_diff_slices(Algorithm::Myers, &old, &new) {
        for (offset, line) in new[operation.new_range()].iter().enumerate() {
            // A line that was edited keeps its ending too.
            let kept = operation
                .old_range()
                .nth(offset)
                .map(|index| &whole[index][old[index].len()..]);
            last_ending = kept.filter(|ending| !ending.is_empty()).unwrap_or(usual);
            text.extend([line, last_ending]);
        }
    }
    if !body.is_empty() && !body.ends_with('\n') {
        text.truncate(text.len() - last_ending.len());
    }
    text
}

/// The line, from 1, that holds the byte at `offset`.
pub(crate) fn line_at(text: &[u8], offset: usize) -> usize {
    text.iter()
        .take(offset)
        .filter(|byte| **byte == b'\n')
        .count()
        + 1
}
