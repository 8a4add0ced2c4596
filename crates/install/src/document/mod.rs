//! A configuration file that can be edited by key, keeping its comments and layout.

mod json;
mod keyed;
mod toml;

use std::path::Path;

use serde_json::Value;
use similar::{Algorithm, capture_diff_slices};

pub(crate) use self::keyed::Document;
use crate::{Error, file};

const BOM: &str = "\u{feff}";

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

/// Parses the file at `path`. A missing file is an empty document.
pub(crate) fn load(path: &Path) -> Result<Box<dyn Document>, Error> {
    parse(path, &file::read(path)?.unwrap_or_default())
}

/// Returns the value at a dotted key, or null.
pub(crate) fn value_at(document: &dyn Document, dotted: &str) -> Value {
    let key: Vec<_> = dotted.split('.').map(str::to_owned).collect();
    document.get(&key).unwrap_or_default()
}

/// Lists the strings in a value that is one string, or a list of them.
pub(crate) fn strings(value: &Value) -> Vec<String> {
    match value {
        Value::String(text) => vec![text.clone()],
        Value::Array(items) => items.iter().flat_map(strings).collect(),
        _ => Vec::new(),
    }
}

/// Finds the parent of `key` that is not a table, if there is one.
pub(crate) fn non_table_parent<'a>(
    document: &dyn Document,
    key: &'a [String],
) -> Option<&'a [String]> {
    parents(key).find(|parent| {
        document
            .get(parent)
            .is_some_and(|value| !value.is_object() && !value.is_null())
    })
}

/// Lists the parents of `key`, from the outermost inwards.
pub(crate) fn parents(key: &[String]) -> impl Iterator<Item = &[String]> {
    (1..key.len()).map(|length| &key[..length])
}

/// Returns the document's text with what the parsers drop put back from `original`:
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
