//! From a name to its symbols, with errors that say what to try.

use std::sync::Arc;

use syntax::{Outline, Symbol};
use vfs::{Location, RelPath};

use crate::text::count;
use crate::{Call, Error, Kind, Result};

/// How many look-alike names an unknown one gets.
pub const NEAREST_NAMES: usize = 5;
const LISTED_FILES: usize = 3;

/// A file's current text, and its symbols.
pub struct Source {
    pub text: String,
    pub outline: Arc<Outline>,
}

impl Source {
    pub fn read(call: &Call, location: &Location) -> Result<Self> {
        let bytes = call.read_file(location)?.bytes;
        if vfs::text::looks_binary(&bytes) {
            return Err(Error::new(
                Kind::NotText,
                format!("{} is a binary file", call.show(&location.path)),
            ));
        }
        let text = vfs::text::decode(&bytes).text.into_owned();
        Ok(Self {
            outline: outline(call, &location.path, &text)?,
            text,
        })
    }
}

/// The outline of `text`, which is `path` now or at some revision.
pub fn outline(call: &Call, path: &RelPath, text: &str) -> Result<Arc<Outline>> {
    let syntax = &call.code.syntax;
    let (outline, was_cached) = syntax.outline_and_hit(path.as_path(), text);
    if was_cached {
        call.meter.cache_hit();
    }
    outline.map_err(|error| {
        Error::new(
            super::kind_of(error),
            format!("no symbols for {}: {error}", call.show(path)),
        )
    })
}

/// Every symbol that `name` may mean: at least one. `file` is how the file is shown.
pub fn find<'a>(outline: &'a Outline, file: &str, name: &str) -> Result<Vec<&'a Symbol>> {
    let found = outline.find(name);
    if !found.is_empty() {
        return Ok(found);
    }
    let nearest = outline.nearest(name, NEAREST_NAMES);
    let hint = if nearest.is_empty() {
        format!("Read it with fold to see its symbols, or read #{name} to look in every file")
    } else {
        format!("Nearest: #{}", nearest.join(", #"))
    };
    Err(Error::new(
        Kind::NotFound,
        format!("{file} has no symbol {name}. {hint}"),
    ))
}

/// The one symbol that `name` means. The error for several lists them all.
pub fn select_one<'a>(outline: &'a Outline, file: &str, name: &str) -> Result<&'a Symbol> {
    find(outline, file, name)?;
    let found = outline.select(name);
    if let [only] = found[..] {
        return Ok(only);
    }
    let place = |it: &&Symbol| {
        format!(
            "{file}:{}-{} ({})",
            it.start_line,
            it.end_line,
            outline.qualified_name(it)
        )
    };
    let places: Vec<_> = found.iter().map(place).collect();
    Err(Error::new(
        Kind::Ambiguous,
        format!(
            "{name} has {} definitions in {file}. Name one: {}",
            found.len(),
            places.join(", ")
        ),
    ))
}

/// The error for a name that nothing in the project defines.
pub(crate) fn unknown_in_project(
    call: &Call,
    project: &syntax::Project,
    name: &str,
    unparsed: &[RelPath],
) -> Error {
    let hint = match project.nearest_names(name, NEAREST_NAMES) {
        Ok(nearest) if nearest.is_empty() => {
            "Try grep: it may be a field, come from a macro, or lie in a language without symbols"
                .to_owned()
        }
        Ok(nearest) => format!("Nearest: #{}", nearest.join(", #")),
        Err(error) => return error.into(),
    };
    let notice = unparsed_notice(call, unparsed.iter())
        .map_or(String::new(), |notice| format!("\n{notice}"));
    Error::new(
        Kind::NotFound,
        format!("no definition of {name} was found. {hint}{notice}"),
    )
}

/// A line that names the files which an answer had to leave out.
pub(crate) fn unparsed_notice<'a>(
    call: &Call,
    files: impl ExactSizeIterator<Item = &'a RelPath>,
) -> Option<String> {
    let total = files.len();
    let shown: Vec<_> = files
        .take(LISTED_FILES)
        .map(|path| call.show(path))
        .collect();
    let more = if total > shown.len() { ", …" } else { "" };
    (total > 0).then(|| {
        format!(
            "{} could not be parsed; use grep there: {}{more}",
            count(total, "file"),
            shown.join(", ")
        )
    })
}
