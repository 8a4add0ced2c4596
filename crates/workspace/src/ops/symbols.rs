//! Finds symbols by name, with errors that say what to try.

use std::sync::Arc;

use protocol::{OmissionReason, Omissions};
use syntax::{Outline, Symbol};
use vfs::{Location, RelPath};

use super::target::{Part, Target};
use crate::error::syntax_kind;
use crate::text::{abridged_list, count};
use crate::{Error, Kind, Request, Result};

/// An unknown name gets this many look-alike names.
const NEAREST_NAMES: usize = 5;
const LISTED_FILES: usize = 3;
const LISTED_DEFINITIONS: usize = 10;

/// A file's current text, and its symbols.
pub struct Source {
    pub text: String,
    pub outline: Arc<Outline>,
}

impl Request<'_> {
    pub fn source(&self, location: &Location) -> Result<Source> {
        let bytes = self.read_file(location)?.bytes;
        if vfs::text::looks_binary(&bytes) {
            return Err(Error::new(
                Kind::NotText,
                format!("{} is a binary file", self.show(&location.path)),
            ));
        }
        let text = vfs::text::decode(&bytes).text.into_owned();
        Ok(Source {
            outline: self.outline(&location.path, &text)?,
            text,
        })
    }

    /// Outlines `text`, which is the content of `path` now or at some revision.
    pub fn outline(&self, path: &RelPath, text: &str) -> Result<Arc<Outline>> {
        let (outline, was_cached) = self.workspace.syntax.outline_and_hit(path.as_path(), text);
        self.meter.cache_hit(was_cached);
        outline.map_err(|error| {
            Error::new(
                syntax_kind(error),
                format!("no symbols for {}: {error}", self.show(path)),
            )
        })
    }

    /// Opens the project as it is now, for questions that span files.
    pub fn symbols(&self) -> Result<syntax::Project<'_>> {
        Ok(syntax::Project::new(
            &self.workspace.syntax,
            &self.vfs,
            self.project_search(),
            self.cancel,
        )?)
    }

    /// Returns the lines of a file in which its outline may lack symbols.
    pub fn omitted_from_outline(&self, path: &RelPath, outline: &Outline) -> Omissions {
        let mut omitted = Omissions::default();
        omitted.add(
            OmissionReason::UnparsedLines,
            unparsed_places(outline, &self.show(path)),
        );
        omitted
    }

    /// Returns the files that may hold more definitions than were found.
    pub fn omitted_from_definitions(&self, all: &syntax::Definitions) -> Omissions {
        let mut omitted = Omissions::default();
        omitted.add(
            OmissionReason::ParseFailed,
            all.unparsed.iter().map(|it| self.show(it)),
        );
        omitted.add(
            OmissionReason::UnparsedLanguage,
            all.foreign.iter().map(|it| self.show(it)),
        );
        omitted.add_unnamed(OmissionReason::UncheckedMentions, all.unread_files);
        omitted
    }

    /// Finds the names that are spelt like one that has no definition.
    pub fn nearest_names(&self, name: &str) -> Result<Vec<String>> {
        Ok(self.symbols()?.nearest_names(name, NEAREST_NAMES)?)
    }

    /// Finds the one file that defines `name`, for a caller that gave `#name` in place of `file#name`.
    pub fn file_defining(&self, name: &str) -> Result<Location> {
        let all = self.symbols()?.definitions(name)?;
        let Some(first) = all.found.first() else {
            return Err(self.unknown_name(name, &all.unparsed));
        };
        if all.found.iter().all(|it| it.path == first.path) {
            return self.resolve_listed(&first.path);
        }
        let target = |it: &syntax::Definition| {
            format!(
                "{}#{}",
                self.show(&it.path),
                it.outline.qualified_name(&it.symbol)
            )
        };
        let (total, listed) = (
            all.found.len(),
            abridged_list(all.found.iter().map(target), LISTED_DEFINITIONS),
        );
        let mut message = format!("{name} has {total} definitions. Name one: {listed}");
        if total > LISTED_DEFINITIONS {
            message += &format!("; read #{name} lists them all");
        }
        Err(Error::new(Kind::Ambiguous, message))
    }

    /// Returns the file and the name that `file#name` or `#name` gives, or `None` for any other target.
    pub(super) fn named_symbol(&self, target: &str) -> Result<Option<(Location, String)>> {
        Ok(match self.target(target)? {
            Target::Definitions(name) => Some((self.file_defining(&name)?, name)),
            Target::Path {
                location,
                rev: None,
                part: Some(Part::Symbol(name)),
            } => Some((location, name)),
            _ => None,
        })
    }

    /// Makes the error for a name that nothing in the project defines.
    pub fn unknown_name(&self, name: &str, unparsed: &[RelPath]) -> Error {
        let hint = match self.nearest_names(name) {
            Ok(nearest) if nearest.is_empty() => {
                "Try grep: it may be a field, come from a macro, or lie in a language without symbols".to_owned()
            }
            Ok(nearest) => format!("Nearest: #{}", nearest.join(", #")),
            Err(error) => return error,
        };
        let mut message = format!("no definition of {name} was found. {hint}");
        message.extend(
            self.unparsed_notice(unparsed)
                .map(|notice| format!("\n{notice}")),
        );
        Error::new(Kind::NotFound, message)
    }

    /// Names the files that an answer or an error had to leave out, if there are any.
    pub fn unparsed_notice<'p>(
        &self,
        files: impl IntoIterator<Item = &'p RelPath, IntoIter: ExactSizeIterator>,
    ) -> Option<String> {
        let files = files.into_iter();
        let total = Some(files.len()).filter(|&total| total > 0)?;
        let listed = abridged_list(files.map(|path| self.show(path)), LISTED_FILES);
        Some(format!(
            "{} could not be parsed; use grep there: {listed}",
            count(total, "file")
        ))
    }
}

/// Finds every symbol that `name` may mean, and fails if there is none. An error calls the file `file`.
pub fn find_symbols<'a>(outline: &'a Outline, file: &str, name: &str) -> Result<Vec<&'a Symbol>> {
    let found = outline.find(name);
    if !found.is_empty() {
        return Ok(found);
    }
    let nearest = outline.nearest(name, NEAREST_NAMES);
    if outline.has_keys() && outline.unparsed().is_empty() {
        return Err(unknown_key(outline, file, name, &nearest));
    }
    let hint = if nearest.is_empty() {
        format!("Read it with fold to see its symbols, or read #{name} to look in every file")
    } else {
        format!("Nearest: #{}", nearest.join(", #"))
    };
    let message = match abridged_list(unparsed_places(outline, file), LISTED_FILES).as_str() {
        "" => format!("{file} has no symbol {name}. {hint}"),
        places => format!(
            "no symbol {name} was found in {file}, but {places} could not be parsed. {hint}"
        ),
    };
    Err(Error::new(Kind::NotFound, message))
}

fn unknown_key(outline: &Outline, file: &str, name: &str, nearest: &[String]) -> Error {
    let mut message = format!("{file} has no key {name}.");
    let holder = outline.key_toward(name);
    if holder.is_none() && syntax::is_notebook(file.as_ref()) {
        let message = format!(
            "{file} has no cell {name}. Name one as in #cell3; read it with fold to list them"
        );
        return Error::new(Kind::NotFound, message);
    }
    let beside = Vec::from_iter(outline.entries(holder));
    if nearest.is_empty() && !beside.is_empty() {
        let place = holder.map_or("It".to_owned(), |it| {
            format!("#{}", outline.qualified_name(it))
        });
        let names = abridged_list(beside.iter().map(|it| it.name.clone()), LISTED_DEFINITIONS);
        message += &format!(" {place} has {names}.");
    } else if !nearest.is_empty() {
        message += &format!(" Nearest: #{}.", nearest.join(", #"));
    }
    message += &match (beside.last(), holder) {
        (Some(last), _) => format!(" To add it, insert after #{}", outline.qualified_name(last)),
        (None, Some(holder)) => format!(" To add it, replace #{}", outline.qualified_name(holder)),
        (None, None) => String::new(),
    };
    Error::new(Kind::NotFound, message)
}

/// Passes the failure to find a symbol on to the editor.
pub(super) fn symbol_error(Error { kind, message }: Error) -> edit::Error {
    edit::Error::Symbol {
        message,
        ambiguous: kind == Kind::Ambiguous,
    }
}

fn unparsed_places(outline: &Outline, file: &str) -> impl Iterator<Item = String> {
    outline.unparsed().iter().map(move |lines| {
        let (first, last) = (*lines.start(), *lines.end());
        format!("{file}:{}", crate::text::LineRange { first, last })
    })
}

/// Finds the one symbol that `name` means. The error for several lists them all.
pub fn select_symbol<'a>(outline: &'a Outline, file: &str, name: &str) -> Result<&'a Symbol> {
    find_symbols(outline, file, name)?;
    let found = outline.select(name);
    if let [only] = found[..] {
        return Ok(only);
    }
    let place = |it: &&Symbol| {
        format!(
            "{file}:{} ({}{})",
            crate::text::LineRange::of(it),
            outline.qualified_name(it),
            it.arity.map(|it| format!("/{}", it.1)).unwrap_or_default()
        )
    };
    let places = found.iter().map(place).collect::<Vec<_>>().join(", ");
    let message = format!(
        "{name} has {} definitions in {file}. Name one: {places}",
        found.len()
    );
    Err(Error::new(Kind::Ambiguous, message))
}

/// Works as [`select_symbol`] does, but refuses a symbol that cannot be replaced by itself.
pub fn select_replaceable<'a>(outline: &'a Outline, file: &str, name: &str) -> Result<&'a Symbol> {
    let symbol = select_symbol(outline, file, name)?;
    let (first, last) = (symbol.start_line, symbol.end_line);
    let mut unparsed = outline.unparsed().iter();
    let cause = match outline.entangled_with(symbol) {
        Some(other) => format!(
            "it shares a merge conflict with {}",
            outline.qualified_name(other)
        ),
        None if unparsed.any(|it| (first..=last).contains(it.start()) && *it.end() > last) => {
            "a syntax error hides its end".to_owned()
        }
        None => return Ok(symbol),
    };
    let message = format!(
        "{name} cannot be replaced as a symbol, since {cause}. Read {file} from line {first}, and quote the text or name its lines"
    );
    Err(Error::new(Kind::Ambiguous, message))
}
