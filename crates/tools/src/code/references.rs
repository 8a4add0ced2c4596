//! `refs`: from a language server where one can answer, and else from syntax.

use std::fmt::Write;

use syntax::{Name, References, Symbol, TextSearch};
use vfs::Location;

use super::listing::{Listing, numbered};
use super::text_search::IndexedSearch;
use super::{Page, Source, unknown_in_project, unparsed_notice};
use crate::lsp::exact_uses;
use crate::target::{self, Part, Target};
use crate::text::count;
use crate::{Call, Error, Kind, Result};

const BY_SYNTAX: &str = "matched by name, not by type";
/// No listed line is shorter, so this bounds how many a budget can show.
const MIN_LINE_BYTES: usize = 12;

/// Where a symbol is used.
pub struct Uses {
    pub name: String,
    pub references: References,
    /// What the answer does not know. `None` when a language server gave it.
    pub caveat: Option<String>,
    /// Which language server gave it, and anything that limits its answer.
    pub exact: Option<String>,
}

/// The definitions that a target means, each with its file.
type Meant = Vec<(Location, Symbol)>;

/// More than `wanted` uses of `target`, or all that there are.
pub fn uses(call: &Call, target: &str, wanted: usize) -> Result<Uses> {
    let project = super::project(call)?;
    let (asked, meant) = resolve(call, &project, target)?;
    let name = meant
        .first()
        .map_or(Name::new(&asked).last, |(_, symbol)| &symbol.name)
        .to_owned();
    let mentions = || {
        IndexedSearch(call)
            .files(&format!(
                r"\b{{start-half}}{}\b{{end-half}}",
                regex::escape(&name)
            ))
            .unwrap_or_default()
    };
    let inexact = match (!meant.is_empty())
        .then(|| exact_uses(call, &meant, &mentions))
        .transpose()?
    {
        Some(Ok(exact)) => {
            let references = References {
                found: exact.found,
                ..References::default()
            };
            return Ok(Uses {
                name,
                references,
                caveat: None,
                exact: Some(exact.note),
            });
        }
        Some(Err(why)) => format!("; {why}"),
        None => String::new(),
    };
    let only = if let [only] = &meant[..] {
        Some(only)
    } else {
        None
    };
    let like = only
        .map(|(location, _)| &location.path)
        .filter(|_| !target.starts_with('#'));
    let references = project.references(&name, like, wanted)?;
    if meant.is_empty() && references.found.is_empty() {
        return Err(unknown_in_project(
            call,
            &project,
            &asked,
            &references.unparsed,
        ));
    }
    let caveat = match meant.len() {
        0 => format!("{BY_SYNTAX}; no definition of {asked} was found"),
        1 => BY_SYNTAX.to_owned(),
        several => format!("{BY_SYNTAX}; {several} definitions share it"),
    };
    Ok(Uses {
        name,
        references,
        caveat: Some(caveat + &inexact),
        exact: None,
    })
}

/// The name that was asked for, and its definitions.
fn resolve(call: &Call, project: &syntax::Project, target: &str) -> Result<(String, Meant)> {
    let is_bare_name = |location: &Location| {
        !target.contains('/')
            && !location.real.is_file()
            && syntax::Language::of(&location.real).is_none()
    };
    let name = match target::parse(&call.vfs, target)? {
        Target::Path {
            location,
            rev: None,
            part: Some(part),
        } => return resolve_in_file(call, location, &part),
        Target::Path {
            location,
            rev: None,
            part: None,
        } if is_bare_name(&location) => target.to_owned(),
        Target::Definitions(name) => name,
        _ => {
            let message = format!(
                "{target} is not a symbol. refs takes #name or path#name; rdeps finds what imports a file"
            );
            return Err(Error::new(Kind::BadParams, message));
        }
    };
    let found = project.definitions(&name)?.found.into_iter();
    let meant = found
        .map(|it| Ok((call.vfs.resolve_path(it.path.as_path())?, it.symbol)))
        .collect::<Result<_>>()?;
    Ok((name, meant))
}

fn resolve_in_file(call: &Call, location: Location, part: &Part) -> Result<(String, Meant)> {
    let Source { outline, .. } = Source::read(call, &location)?;
    let file = call.show(&location.path);
    let (name, symbols) = match part {
        Part::Symbol(name) => {
            super::find(&outline, &file, name).map(|_| (name.clone(), outline.select(name)))?
        }
        Part::Lines(lines) => {
            let outside = || {
                Error::new(
                    Kind::NotFound,
                    format!(
                        "no symbol holds {file}:{}. Name one, as in {file}#name",
                        lines.first
                    ),
                )
            };
            outline
                .enclosing(lines.first)
                .map(|symbol| (symbol.name.clone(), vec![symbol]))
                .ok_or_else(outside)?
        }
    };
    Ok((
        name,
        symbols
            .into_iter()
            .map(|symbol| (location.clone(), symbol.clone()))
            .collect(),
    ))
}

/// `next_call` goes before the `skip` that gets the next page.
pub(super) fn text(call: &Call, target: &str, page: Page, next_call: &str) -> Result<String> {
    let wanted = page
        .skip
        .saturating_add(page.limit.min(page.bytes / MIN_LINE_BYTES));
    let Uses {
        name,
        references:
            References {
                mut found,
                unread_files,
                unparsed,
            },
        caveat,
        exact,
    } = uses(call, target, wanted)?;
    for file in found.chunk_by_mut(|a, b| a.path == b.path) {
        file.sort_by_key(|reference| reference.within.is_some());
    }
    let mut listing = Listing::default();
    let shown = found
        .iter()
        .skip(page.skip)
        .take(page.limit)
        .take_while(|it| {
            listing.push(
                page.bytes,
                &call.show(&it.path),
                it.within.as_deref(),
                &numbered(it.line, &it.text, it.text.find(&name).unwrap_or(0)),
            )
        })
        .count();

    let mut text = listing.text;
    let files = count(found.chunk_by(|a, b| a.path == b.path).count(), "file");
    let total = format!("{} to {name} in {files}", count(found.len(), "reference"));
    let next = page.skip.saturating_add(shown);
    let _ = match (shown == found.len(), unread_files) {
        (true, 0) if shown == 0 => {
            write!(
                text,
                "no references to {name} outside comments, strings and ignored files"
            )
        }
        (true, 0) => write!(text, "{total}"),
        (_, 0) => write!(text, "{shown} of {total}"),
        _ => write!(
            text,
            "{shown} of at least {total}, with {unread_files} more that hold the word"
        ),
    };
    if let Some(caveat) = caveat.or(exact) {
        let _ = write!(text, " ({caveat})");
    }
    if next < found.len() || unread_files > 0 {
        let _ = write!(text, "; {next_call}skip={next} gets the next");
    }
    text.extend(unparsed_notice(call, unparsed.iter()).map(|notice| format!("\n{notice}")));
    Ok(text)
}
