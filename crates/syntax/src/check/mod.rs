//! Finds the syntax errors of a text, and those that an edit brought in.

mod blame;
mod data;

use std::path::Path;

use self::data::Format;
use crate::conflicts::{ConflictMarker, Conflicted};
use crate::error::Error;
use crate::languages::recognise_text;
use crate::parser::{ErrorKind, SyntaxError};

/// Returns whether the file is JSON, JSON Lines, YAML or TOML, whose syntax can be checked.
pub fn is_data(path: &Path) -> bool {
    Format::of(path).is_some()
}

/// Returns the syntax errors of `text`, at most one for each line, in order.
pub fn syntax_errors(path: &Path, text: &str) -> Result<Vec<SyntaxError>, Error> {
    Ok(without_consequences(all_errors(path, text)?))
}

/// Returns the errors of `after` that `before` did not have.
pub fn new_syntax_errors(
    path: &Path,
    before: &str,
    after: &str,
) -> Result<Vec<SyntaxError>, Error> {
    let errors = all_errors(path, after)?;
    if errors.is_empty() {
        return Ok(errors);
    }
    let old = match all_errors(path, before) {
        // A new script had no `#!` line before.
        Err(Error::NoGrammar) => Vec::new(),
        old => old?,
    };
    let mut new = blame::on_edit((before, old), (after, errors));
    if new.iter().any(|it| it.kind == ErrorKind::Unpaired) {
        new.retain(|it| it.kind != ErrorKind::Possible);
    }
    Ok(new)
}

impl From<&ConflictMarker> for SyntaxError {
    fn from(marker: &ConflictMarker) -> Self {
        Self {
            line: marker.line,
            end_line: marker.line,
            message: format!("conflict marker {}", marker.text()),
            kind: ErrorKind::ConflictMarker,
        }
    }
}

fn all_errors(path: &Path, text: &str) -> Result<Vec<SyntaxError>, Error> {
    let recognised = recognise_text(path, text);
    let parse = |text: &str| match (Format::of(path), recognised) {
        (Some(format), _) => format.errors(path, text),
        (_, Some((language, file_type))) if language.is_code() => {
            file_type.parser.syntax_errors(text).map_err(Error::from)
        }
        _ => Err(Error::NoGrammar),
    };
    let mut errors = parse(text)?;
    if !errors.is_empty()
        && let Some(conflicted) = Conflicted::of(text, false)
    {
        let sides: Vec<_> = conflicted
            .sides()
            .map(|it| parse(&it))
            .collect::<Result<_, _>>()?;
        // If the errors stay as they are, the markers are only the text of a string or a comment.
        if sides[0] != errors {
            errors = sides.concat();
            errors.extend(conflicted.markers.iter().map(SyntaxError::from));
        }
    }
    errors.sort_by_key(|it| (it.line, it.kind));
    errors.dedup_by_key(|it| it.line);
    Ok(errors)
}

/// Drops the possible errors in lines that an unpaired bracket or quote affects.
fn without_consequences(errors: Vec<SyntaxError>) -> Vec<SyntaxError> {
    let (unpaired, mut rest): (Vec<_>, Vec<_>) = errors
        .into_iter()
        .partition(|it| it.kind == ErrorKind::Unpaired);
    let reach = |last: &mut usize, it: &SyntaxError| {
        *last = it.end_line.max(*last);
        Some(*last)
    };
    let reaches = Vec::from_iter(unpaired.iter().scan(0, reach));
    rest.retain(|error| {
        let started = unpaired.partition_point(|it| it.line <= error.end_line);
        error.kind != ErrorKind::Possible
            || reaches[..started].last().is_none_or(|&it| it < error.line)
    });
    rest.extend(unpaired);
    rest.sort_by_key(|it| it.line);
    rest
}
