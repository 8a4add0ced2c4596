//! Finds the uses of a symbol: from a language server where one can answer, and else by name.

use syntax::{Name, Origin, Reference, References, Symbol, TextSearch};
use vfs::{Location, RelPath};

use super::symbols::find_symbols;
use super::target::{Part, Target};
use crate::{Error, Kind, Request, Result};

/// A name with more definitions than this is too vague to be worth a server request for each.
const MAX_EXACT_DEFINITIONS: usize = 8;

pub struct Uses {
    /// The symbol's unqualified name.
    pub name: String,
    pub references: References,
    pub precision: Precision,
}

pub enum Precision {
    /// Language servers answered for this many definitions.
    Exact {
        servers: Vec<String>,
        definitions: usize,
        caveat: Option<String>,
    },
    /// Every identifier of the name counts. `asked` is the name as the caller gave it.
    ByName {
        asked: String,
        definitions: usize,
        reason: Option<NotExact>,
    },
}

/// Why no language server answered.
pub enum NotExact {
    TooManyDefinitions,
    Server(lsp::Unavailable),
}

type Definitions = Vec<(Location, Symbol)>;

impl Request<'_> {
    /// Finds more than `wanted` uses of `target`, or all that there are.
    pub fn uses(&self, target: &str, wanted: usize) -> Result<Uses> {
        let project = self.symbols()?;
        let (asked, definitions) = self.definitions_of(&project, target)?;
        let name = definitions
            .first()
            .map_or(Name::new(&asked).last, |(_, symbol)| &symbol.name)
            .to_owned();
        let reason = match (!definitions.is_empty())
            .then(|| self.exact_uses(&name, &definitions))
            .transpose()?
        {
            Some(Ok(uses)) => return Ok(uses),
            inexact => inexact.and_then(Result::err),
        };
        let defining_file = match &definitions[..] {
            [(location, _)] if !target.starts_with('#') => Some(&location.path),
            _ => None,
        };
        let references = project.references(&name, defining_file, wanted)?;
        if definitions.is_empty() && references.found.is_empty() {
            return Err(self.unknown_name(&asked, &references.unparsed));
        }
        let precision = Precision::ByName {
            asked,
            definitions: definitions.len(),
            reason,
        };
        Ok(Uses {
            name,
            references,
            precision,
        })
    }

    /// Returns the name that `target` asks for, and its definitions.
    fn definitions_of(
        &self,
        project: &syntax::Project,
        target: &str,
    ) -> Result<(String, Definitions)> {
        let is_bare_name = |location: &Location| {
            !target.contains('/')
                && !location.real.is_file()
                && syntax::Language::of(&location.real).is_none()
        };
        let name = match self.target(target)? {
            Target::Path {
                location,
                rev: None,
                part: Some(part),
            } => return self.definitions_in(&location, part),
            Target::Path {
                location,
                rev: None,
                ..
            } if is_bare_name(&location) => target.to_owned(),
            Target::Definitions(name) => name,
            _ => {
                return Err(Error::bad_params(format!(
                    "{target} is not a symbol. refs takes #name or path#name; rdeps finds what imports a file"
                )));
            }
        };
        let found = project.definitions(&name)?.found.into_iter();
        let definitions = found.map(|it| Ok((self.resolve_listed(&it.path)?, it.symbol)));
        Ok((name, definitions.collect::<Result<_>>()?))
    }

    fn definitions_in(&self, location: &Location, part: Part) -> Result<(String, Definitions)> {
        let (outline, file) = (self.source(location)?.outline, self.show(&location.path));
        let (symbols, name) = match part {
            Part::Symbol(name) => {
                find_symbols(&outline, &file, &name)?;
                (outline.select(&name), name)
            }
            Part::Lines(lines) => {
                let symbol = outline.enclosing(lines.first).ok_or_else(|| {
                    let message = format!(
                        "no symbol holds {file}:{}. Name one, as in {file}#name",
                        lines.first
                    );
                    Error::new(Kind::NotFound, message)
                })?;
                (vec![symbol], symbol.name.clone())
            }
        };
        Ok((
            name,
            symbols
                .into_iter()
                .map(|it| (location.clone(), it.clone()))
                .collect(),
        ))
    }

    fn exact_uses(&self, name: &str, definitions: &Definitions) -> Result<Result<Uses, NotExact>> {
        // An `impl` block goes by its type's name, but defines nothing of that name.
        let is_impl = |(_, symbol): &(Location, Symbol)| symbol.kind == syntax::Kind::Impl;
        let only_impls = definitions.iter().all(is_impl);
        let definitions: Vec<_> = definitions
            .iter()
            .filter(|it| only_impls || !is_impl(it))
            .collect();
        if definitions.len() > MAX_EXACT_DEFINITIONS {
            return Ok(Err(NotExact::TooManyDefinitions));
        }
        let word = format!(r"\b{{start-half}}{}\b{{end-half}}", regex::escape(name));
        let mentions = || TextSearch::files(&self, &word).unwrap_or_default();
        let answers = self.with_servers(|servers, call| {
            let ask = |(file, symbol): &&(Location, Symbol)| {
                servers.references(call, file, symbol.name_offset, &mentions)
            };
            definitions.iter().map(ask).collect::<Result<Vec<_>, _>>()
        })?;
        self.check_cancelled()?;
        Ok(answers.map_err(NotExact::Server).map(|answers| {
            let mut servers: Vec<_> = answers.iter().map(|it| it.server.clone()).collect();
            servers.dedup();
            let caveat = answers.iter().find_map(|it| it.caveat.clone());
            let mut places: Vec<_> = answers
                .iter()
                .flat_map(|it| &it.places)
                .map(|it| (&it.path, it.line))
                .collect();
            places.sort_by_cached_key(|&(path, line)| (Origin::of(path.as_path()), path, line));
            places.dedup();
            let found = places
                .chunk_by(|a, b| a.0 == b.0)
                .filter_map(|it| self.references_at(it))
                .flatten();
            Uses {
                name: name.to_owned(),
                references: References {
                    found: found.collect(),
                    ..References::default()
                },
                precision: Precision::Exact {
                    servers,
                    definitions: definitions.len(),
                    caveat,
                },
            }
        }))
    }

    /// Describes lines that are all in one file. Returns `None` if that file has just gone.
    fn references_at(&self, places: &[(&RelPath, usize)]) -> Option<Vec<Reference>> {
        let path = places.first()?.0;
        let bytes = self.read_listed(path).ok()?;
        let text = vfs::text::decode(&bytes).text;
        let (lines, outline) = (syntax::Lines::new(&text), self.outline(path, &text).ok());
        let reference =
            |&(_, line): &(&RelPath, usize)| Reference::at(path, &lines, outline.as_deref(), line);
        Some(places.iter().map(reference).collect())
    }
}
