//! Parses a data file, whatever its format.

use std::borrow::Cow;

use super::format::Format;
use super::tree::{MAX_DATA_BYTES, Tree};
use super::{json, template, toml, yaml};
use crate::error::Error;

pub(crate) fn parse(format: Format, text: &str) -> Result<Tree, Error> {
    if text.len() > MAX_DATA_BYTES {
        return Err(Error::TooManyKeys);
    }
    let text = &*without_markers(format, text);
    let tree = match format {
        Format::Json => json::parse(text, usize::MAX),
        Format::Toml => toml::parse(text),
        Format::Yaml => match yaml::parse(text) {
            tree if tree.error.is_none() || tree.is_full() => tree,
            _ => template::parse(text),
        },
    };
    match tree.is_full() {
        true => Err(Error::TooManyKeys),
        false => Ok(tree),
    }
}

/// Turns each masked secret into a word of the same length, since YAML would take it for a list.
pub(crate) fn without_markers(format: Format, text: &str) -> Cow<'_, str> {
    let mut plain = Cow::Borrowed(text);
    for marker in secrets::markers(text).filter(|_| format == Format::Yaml) {
        for bracket in [marker.start, marker.end - 1] {
            plain.to_mut().replace_range(bracket..=bracket, "_");
        }
    }
    plain
}
