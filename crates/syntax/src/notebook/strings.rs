//! Reads and writes a notebook's texts, each of which is one JSON string or a list of them.

use std::collections::HashMap;
use std::fmt::Write;

use crate::data::json::{string_body, string_length, unescape};

/// Returns the bodies of the strings in `value`, or `None` if it holds anything else.
fn bodies(value: &str) -> Option<Vec<&str>> {
    let Some(mut rest) = value.strip_prefix('[') else {
        return Some(vec![string_body(value)?]);
    };
    let mut bodies = Vec::new();
    loop {
        rest = rest.trim_start_matches([' ', '\t', '\r', '\n', ',']);
        if !rest.starts_with('"') {
            return (rest == "]").then_some(bodies);
        }
        let (literal, after) = rest.split_at(string_length(rest.as_bytes())?);
        bodies.push(string_body(literal)?);
        rest = after;
    }
}

pub(super) fn decode(value: &str) -> Option<String> {
    Some(bodies(value)?.into_iter().map(unescape).collect())
}

/// How a notebook's JSON is written.
pub(super) struct Spelling<'a> {
    /// The indentation of a cell's keys and of one level, unless the JSON has no line ends.
    pub indent: Option<(String, &'a str)>,
    /// This follows a colon, and a comma within a line.
    pub gap: &'a str,
    pub escapes_non_ascii: bool,
}

impl Spelling<'_> {
    fn escape(&self, text: &str) -> String {
        let literal = serde_json::Value::from(text).to_string();
        let mut body = String::with_capacity(literal.len());
        for letter in literal[1..literal.len() - 1].chars() {
            if letter.is_ascii() || !self.escapes_non_ascii {
                body.push(letter);
                continue;
            }
            for unit in letter.encode_utf16(&mut [0; 2]) {
                let _ = write!(body, "\\u{unit:04x}");
            }
        }
        body
    }

    /// Encodes `source` in the form of the value `old`. Lines that it keeps stay as they were spelt.
    pub fn encode(&self, source: &str, old: &str) -> String {
        let old_bodies = bodies(old).unwrap_or_default();
        let spelt: HashMap<_, _> = (old_bodies.iter().flat_map(|it| escaped_lines(it)))
            .map(|line| (unescape(line), line))
            .collect();
        let spell = |line: &str| {
            spelt
                .get(line)
                .map_or_else(|| self.escape(line), |it| it.to_string())
        };
        let lines = Vec::from_iter(source.split_inclusive('\n').map(spell));
        let Some(inner) = old.strip_prefix('[').and_then(|it| it.strip_suffix(']')) else {
            return format!("\"{}\"", lines.concat());
        };
        if lines.is_empty() {
            return "[]".to_owned();
        }
        let (open, close) = match &self.indent {
            _ if !old_bodies.is_empty() => {
                let open = &inner[..inner.len() - inner.trim_start().len()];
                (
                    open.replace('\r', ""),
                    inner[inner.trim_end().len()..].replace('\r', ""),
                )
            }
            Some((keys, level)) => (format!("\n{keys}{level}"), format!("\n{keys}")),
            None => Default::default(),
        };
        let gap = if open.contains('\n') { &open } else { self.gap };
        format!("[{open}\"{}\"{close}]", lines.join(&format!("\",{gap}\"")))
    }
}

/// Splits the body of a string after each `\n` escape.
fn escaped_lines(body: &str) -> impl Iterator<Item = &str> {
    let mut is_escaped = false;
    body.split_inclusive(move |letter| {
        let ends_line = is_escaped && letter == 'n';
        is_escaped = !is_escaped && letter == '\\';
        ends_line
    })
}
