//! Checks JSON, YAML and TOML. Their parsers stop at the first error.

use std::ffi::OsStr;
use std::path::Path;

use jsonc_parser::errors::{ParseError, ParseErrorKind};
use jsonc_parser::{CollectOptions, ParseOptions};
use serde_saphyr::granit_parser;

use crate::data::format;
use crate::error::Error;
use crate::lines::Lines;
use crate::parser::{ErrorKind, MAX_PARSE_BYTES, SyntaxError};

/// The programs that read a file whose path holds one of these accept trailing commas.
const LENIENT_JSON: &[&str] = &[
    ".jsonc",
    ".code-",
    ".vscode/",
    ".zed/",
    "babel",
    "bun.lock",
    "deno.",
    "devcontainer",
    "jsconfig",
    "tsconfig",
    "turbo.",
    "wrangler.",
];

/// A parser may fail this many lines from the template tag that is the cause.
const TAG_DISTANCE: usize = 3;

#[derive(Clone, Copy)]
pub(super) enum Format {
    Json,
    JsonLines,
    Yaml,
    Toml,
}

impl Format {
    pub fn of(path: &Path) -> Option<Self> {
        let is_lines =
            |it: &OsStr| it.eq_ignore_ascii_case("jsonl") || it.eq_ignore_ascii_case("ndjson");
        match format::Format::of(path) {
            Some(format::Format::Json) => Some(Self::Json),
            Some(format::Format::Yaml) => Some(Self::Yaml),
            Some(format::Format::Toml) => Some(Self::Toml),
            None => path
                .extension()
                .is_some_and(is_lines)
                .then_some(Self::JsonLines),
        }
    }

    pub fn errors(self, path: &Path, text: &str) -> Result<Vec<SyntaxError>, Error> {
        if text.len() > MAX_PARSE_BYTES {
            return Err(Error::TooLarge);
        }
        let text = text.trim_start_matches('\u{feff}');
        let lines = Lines::new(text);
        let mut errors = match self {
            Self::Json => json(path, text, &lines),
            Self::JsonLines => {
                let check = |line| Some(from_json(&parse_json(lines.get(line), false)?, line));
                (1..=lines.count()).filter_map(check).collect()
            }
            Self::Yaml => Vec::from_iter(yaml(text, &lines)),
            Self::Toml => Vec::from_iter(toml(text, &lines)),
        };
        for error in &mut errors {
            let first = error.line.saturating_sub(TAG_DISTANCE);
            if is_template(lines.slice(first, error.line + TAG_DISTANCE)) {
                error.kind = ErrorKind::Possible;
            }
        }
        Ok(errors)
    }
}

fn error(line: usize, message: &str) -> SyntaxError {
    let mut message = message.trim().replace('\n', "; ");
    if let Some(initial) = message.get_mut(..1) {
        initial.make_ascii_lowercase();
    }
    SyntaxError {
        line,
        end_line: line,
        message,
        kind: ErrorKind::Certain,
    }
}

/// Returns whether a tool such as Helm or Jinja fills the text in. `${{ }}` is only a value.
fn is_template(text: &str) -> bool {
    let is_outside_string = |at: usize| {
        let mut line = text[..at]
            .bytes()
            .rev()
            .take(200)
            .take_while(|&byte| byte != b'\n');
        !text[..at].ends_with('$') && !line.any(|byte| matches!(byte, b'"' | b'\''))
    };
    let mut tags = ["{{", "{%", "<%"]
        .into_iter()
        .flat_map(|tag| text.match_indices(tag));
    tags.any(|(at, _)| is_outside_string(at))
}

fn json(path: &Path, text: &str, lines: &Lines) -> Vec<SyntaxError> {
    let path = path.to_string_lossy();
    let has_comments = || {
        text.lines()
            .map(str::trim_start)
            .any(|it| it.starts_with("//") || it.starts_with("/*"))
    };
    let is_lenient = || LENIENT_JSON.iter().any(|it| path.contains(it)) || has_comments();
    let Some(first) = parse_json(text, false) else {
        return Vec::new();
    };
    // A trailing comma must not hide the errors after it.
    let errors = match first.kind() {
        ParseErrorKind::TrailingCommasNotAllowed => [
            Some(first).filter(|_| !is_lenient()),
            parse_json(text, true),
        ],
        _ => [Some(first), None],
    };
    let convert = |it: &ParseError| from_json(it, lines.line_at(it.range().start));
    errors.iter().flatten().map(convert).collect()
}

fn parse_json(text: &str, allow_trailing_commas: bool) -> Option<ParseError> {
    let options = ParseOptions {
        allow_comments: true,
        allow_trailing_commas,
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        allow_hexadecimal_numbers: false,
        allow_unary_plus_numbers: false,
        allow_bare_decimal_point_numbers: false,
        allow_non_finite_numbers: false,
        allow_extended_string_escapes: false,
    };
    jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &options).err()
}

fn from_json(cause: &ParseError, line: usize) -> SyntaxError {
    let mut error = error(line, &cause.kind().to_string());
    if matches!(cause.kind(), ParseErrorKind::NestingDepthExceeded) {
        error.kind = ErrorKind::Possible;
    }
    error
}

fn yaml(text: &str, lines: &Lines) -> Option<SyntaxError> {
    let cause = granit_parser::Parser::new_from_str(text).find_map(Result::err)?;
    Some(error(
        cause.marker().line().clamp(1, lines.count().max(1)),
        &cause.info(),
    ))
}

fn toml(text: &str, lines: &Lines) -> Option<SyntaxError> {
    let cause = toml_edit::Document::parse(text).err()?;
    Some(error(
        lines.line_at(cause.span().map_or(0, |it| it.start)),
        cause.message(),
    ))
}
