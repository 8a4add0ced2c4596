//! Finds the uses of a symbol: from a language server where one can answer, and else by name.

use std::collections::{BTreeMap, HashSet};

use lsp::{Meaning, Mention};
use protocol::{OmissionReason, Omissions};
use syntax::{Name, Origin, Project, Reference, References, Symbol, TextSearch};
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
    /// The lines that may use the symbol too, but that nothing could confirm or rule out.
    pub unconfirmed: Vec<Reference>,
    pub precision: Precision,
    /// Says why `references` may lack some uses.
    pub omitted: Omissions,
}

pub enum Precision {
    /// Language servers answered for this many definitions.
    Confirmed {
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
            .map_or(Name::new(&asked).last, |(_, symbol)| &symbol.name);
        // A CSS rule is named after all its selectors.
        let is_asked =
            |it: &&str| it.trim_start_matches(['.', '#']) == asked.trim_start_matches(['.', '#']);
        let name = name.split(", ").find(is_asked).unwrap_or(name).to_owned();
        let defining = Vec::from_iter(definitions.iter().map(|(file, _)| &file.path));
        let reason = match (!definitions.is_empty())
            .then(|| self.confirmed_uses(&project, &name, &definitions))
            .transpose()?
        {
            Some(Ok(uses)) => return self.with_omissions(&project, &defining, uses),
            inexact => inexact.and_then(Result::err),
        };
        let defining_file = match &definitions[..] {
            [(location, _)] if !target.starts_with('#') => Some(&location.path),
            _ => None,
        };
        let symbols = Vec::from_iter(definitions.iter().map(|(file, it)| (&file.path, it)));
        let references = project.references(&name, &symbols, defining_file, wanted)?;
        let precision = Precision::ByName {
            asked: asked.clone(),
            definitions: definitions.len(),
            reason,
        };
        let uses = Uses {
            name,
            references,
            unconfirmed: Vec::new(),
            precision,
            omitted: Omissions::default(),
        };
        let uses = self.with_omissions(&project, &defining, uses)?;
        if definitions.is_empty() && uses.references.found.is_empty() && uses.unconfirmed.is_empty()
        {
            return Err(self.unknown_name(&asked, &uses.references.unparsed));
        }
        Ok(uses)
    }

    /// Adds the mentions in languages that are not parsed, and records all that is not confirmed.
    fn with_omissions(
        &self,
        project: &Project,
        defining: &[&RelPath],
        mut uses: Uses,
    ) -> Result<Uses> {
        let foreign = project.foreign_uses(&uses.name, defining)?;
        // A server may know a language that we do not parse.
        let confirmed = HashSet::<_>::from_iter(uses.references.found.iter().map(line_of));
        let is_new = |it: &Reference| !confirmed.contains(&line_of(it));
        uses.unconfirmed
            .extend(foreign.found.into_iter().filter(is_new));
        sort_by_place(&mut uses.unconfirmed);
        let unparsed = uses.references.unparsed.iter().map(|it| self.show(it));
        let omitted = &mut uses.omitted;
        omitted.add(OmissionReason::ParseFailed, unparsed);
        omitted.add_unnamed(OmissionReason::Denied, foreign.denied);
        omitted.add_unnamed(OmissionReason::UnconfirmedMention, uses.unconfirmed.len());
        Ok(uses)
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
        if outline.has_keys() {
            let message = format!("the keys of {file} have no references. Use grep");
            return Err(Error::new(crate::Kind::Unsupported, message));
        }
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

    fn confirmed_uses(
        &self,
        project: &Project,
        name: &str,
        definitions: &Definitions,
    ) -> Result<Result<Uses, NotExact>> {
        // An `impl` block goes by its type's name, but defines nothing of that name.
        let is_impl = |(_, symbol): &(Location, Symbol)| symbol.kind.extends_type();
        let only_impls = definitions.iter().all(is_impl);
        let definitions: Vec<_> = definitions
            .iter()
            .filter(|it| only_impls || !is_impl(it))
            .collect();
        if definitions.len() > MAX_EXACT_DEFINITIONS {
            return Ok(Err(NotExact::TooManyDefinitions));
        }
        let word = format!(r"\b{{start-half}}{}\b{{end-half}}", regex::escape(name));
        let mentions = || self.project_search().files(&word).unwrap_or_default();
        let answers = self.with_servers(|servers, call| {
            let ask = |(file, symbol): &&(Location, Symbol)| {
                servers.references(call, file, symbol.name_offset, &mentions)
            };
            definitions.iter().map(ask).collect::<Result<Vec<_>, _>>()
        })?;
        self.check_cancelled()?;
        let answers = match answers {
            Ok(answers) => answers,
            Err(unavailable) => return Ok(Err(NotExact::Server(unavailable))),
        };
        let mut servers: Vec<_> = answers.iter().map(|it| it.server.clone()).collect();
        servers.dedup();
        let places = answers.iter().flat_map(|it| &it.places);
        let places = Vec::from_iter(places.map(|it| (&it.path, it.line)));
        let in_files = places.chunk_by(|a, b| a.0 == b.0);
        let found = in_files.filter_map(|it| self.references_at(it)).flatten();
        let mut uses = Uses {
            name: name.to_owned(),
            references: References {
                found: found.collect(),
                ..References::default()
            },
            unconfirmed: Vec::new(),
            precision: Precision::Confirmed {
                servers,
                definitions: definitions.len(),
                caveat: answers.iter().find_map(|it| it.caveat.clone()),
            },
            omitted: Omissions::default(),
        };
        self.check_other_mentions(project, &definitions, &mut uses)?;
        Ok(Ok(uses))
    }

    /// A server passes over what it cannot resolve. So this finds the name's other mentions through
    /// the index, and asks what each of them means.
    fn check_other_mentions(
        &self,
        project: &Project,
        definitions: &[&(Location, Symbol)],
        uses: &mut Uses,
    ) -> Result<()> {
        let defining = Vec::from_iter(definitions.iter().map(|(file, _)| &file.path));
        let known = HashSet::<_>::from_iter(uses.references.found.iter().map(line_of));
        let is_known = |path: &RelPath, line| known.contains(&(path, line));
        let mut others = project.other_usages(&uses.name, &defining, is_known)?;
        let paths = HashSet::<_>::from_iter(others.found.iter().map(|it| &it.reference.path));
        let locate = |path: &RelPath| Some((path.clone(), self.resolve_listed(path).ok()?));
        let files = BTreeMap::from_iter(paths.into_iter().filter_map(locate));
        others
            .found
            .retain(|it| files.contains_key(&it.reference.path));
        let symbols = Vec::from_iter(definitions.iter().map(|(file, symbol)| Mention {
            file,
            offset: symbol.name_offset,
        }));
        let mentions = Vec::from_iter(others.found.iter().map(|it| Mention {
            file: &files[&it.reference.path],
            offset: it.offset,
        }));
        let meanings = self.with_servers(|servers, call| {
            servers.meanings(call, &uses.name, &symbols, &mentions)
        })?;
        self.check_cancelled()?;
        let mut unchecked = Vec::new();
        let resolved = HashSet::<_>::from_iter(known.iter().map(|&(path, _)| path.clone()));
        for (usage, meaning) in others.found.into_iter().zip(meanings) {
            let has_doubtful_import =
                usage.is_imported && !resolved.contains(&usage.reference.path);
            match meaning {
                Meaning::Symbol => uses.references.found.push(usage.reference),
                Meaning::Unknown => uses.unconfirmed.push(usage.reference),
                // A name whose import the server cannot resolve leads only to that import.
                Meaning::Local if has_doubtful_import => uses.unconfirmed.push(usage.reference),
                Meaning::Local | Meaning::Other => {}
                Meaning::NotAsked => unchecked.push(usage.reference.path),
            }
        }
        sort_by_place(&mut uses.references.found);
        unchecked.dedup();
        let unchecked = unchecked
            .iter()
            .chain(&others.unread)
            .map(|it| self.show(it));
        uses.omitted
            .add(OmissionReason::UncheckedMentions, unchecked);
        uses.references.unparsed = others.unparsed;
        Ok(())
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

fn line_of(reference: &Reference) -> (&RelPath, usize) {
    (&reference.path, reference.line)
}

/// Puts source before tests, and keeps each line once.
fn sort_by_place(references: &mut Vec<Reference>) {
    references.sort_by_cached_key(|it| (Origin::of(it.path.as_path()), it.path.clone(), it.line));
    references.dedup_by(|a, b| line_of(a) == line_of(b));
}
