//! What one target gives, before it is cut to its share of the budget.

use protocol::methods::mcp::Content;
use vfs::Location;
use workspace::text::LineRange;
use workspace::{Document, Error, Part, Result, Target, find_symbols};

use super::callees::Callees;
use super::definitions::Definitions;
use super::excerpt::{Excerpt, has_members};
use super::map::Map;
use super::reader::Reader;
use super::texts::{MAX_LOADED_FOR_RANGE, MAX_LOADED_FOR_SYMBOLS, TextId};
use super::{binary, list, revision};
use crate::budget;
use crate::memory::PathList;
use crate::styled::Styled;

/// A map or a list is seldom read to its end, so it gets less unless `max` says otherwise.
const DEFAULT_LIST_TOKENS: usize = 2000;

pub(super) enum Section {
    Excerpt(Excerpt),
    Definitions(Definitions),
    Callees(Callees),
    List(PathList),
    /// The paths of a glob, and the bytes of those files together.
    Glob(PathList, u64),
    Map(Map),
    /// This holds a line that is always shown whole, and perhaps a picture.
    Binary(String, Option<Content>),
    Failure(String, Error),
}

enum Source {
    /// A file may come with a revision.
    File(Location, Option<String>),
    Log(String),
}

impl Section {
    pub fn of(reader: &Reader, target: &str, picture_budget: &mut usize) -> Result<Self> {
        let request = reader.request;
        let (source, part) = match request.target(target)? {
            Target::Definitions(name) => {
                return Definitions::in_project(request, &name).map(Self::Definitions);
            }
            Target::Glob(glob) => {
                return list::paths(request, &glob).map(|(list, bytes)| Self::Glob(list, bytes));
            }
            Target::Jobs => return Ok(Self::List(crate::jobs::list(request))),
            Target::Changes => return list::changes(reader).map(Self::List),
            Target::DefinitionsAt { name, rev } => {
                return revision::definitions(request, &name, &rev).map(Self::Definitions);
            }
            Target::GlobAt { glob, rev } => {
                return revision::paths(request, &glob, &rev).map(Self::List);
            }
            Target::Path {
                location,
                rev: None,
                ..
            } if location.real.is_dir() => {
                return Map::of(request, &location).map(Self::Map);
            }
            Target::Path {
                location,
                rev: Some(rev),
                part: None,
            } if request.is_folder_at(&location, &rev)? => {
                return revision::map(request, &location, &rev).map(Self::Map);
            }
            Target::Path {
                location,
                rev,
                part,
            } => (Source::File(location, rev), part),
            Target::Log { job, lines } => (Source::Log(job), lines.map(Part::Lines)),
        };
        Self::of_text(reader, source, part, picture_budget)
    }

    fn of_text(
        reader: &Reader,
        source: Source,
        part: Option<Part>,
        picture_budget: &mut usize,
    ) -> Result<Self> {
        let Reader {
            request,
            arguments,
            texts,
            ..
        } = reader;
        let part = part.or(reader.requested_lines()?.map(Part::Lines));
        let needs_symbols = arguments.fold || arguments.callees == Some(true);
        let on_disk = match part {
            _ if arguments.strip_noise => None,
            Some(Part::Symbol(_)) => None,
            Some(Part::Lines(lines)) if !needs_symbols => Some((MAX_LOADED_FOR_RANGE, lines)),
            Some(Part::Lines(lines)) => Some((MAX_LOADED_FOR_SYMBOLS, lines)),
            None => Some((MAX_LOADED_FOR_SYMBOLS, LineRange::ALL)),
        };
        if let (Source::File(location, None), Some((min_bytes, lines))) = (&source, on_disk)
            && let Some(window) = texts.window_on_disk(request, location, min_bytes, lines)?
        {
            return Ok(Self::Excerpt(Excerpt::of_window(window)));
        }
        let id = match &source {
            Source::File(location, rev) => TextId::File(location.path.clone(), rev.clone()),
            Source::Log(job) => TextId::Log(job.clone()),
        };
        let loaded = match texts.get(&id) {
            Some(loaded) => loaded,
            None => {
                let raw = match source {
                    Source::File(location, rev) => request.open_file(location, rev.as_deref())?,
                    Source::Log(job) => request.open_log(&job)?,
                };
                if let Some((description, picture)) = binary::describe(&raw.bytes, picture_budget) {
                    return Ok(Self::Binary(
                        format!("==> {} ({description})", raw.name),
                        picture,
                    ));
                }
                texts.insert(id, raw.decode())
            }
        };
        let document = loaded.document.clone();
        Ok(Self::Excerpt(match part {
            None => Excerpt::whole(document),
            Some(Part::Lines(lines)) if needs_symbols || arguments.strip_noise => {
                Excerpt::lines(document, lines)?
            }
            Some(Part::Lines(lines)) => Excerpt::of_window(texts.window(&loaded, lines)?),
            Some(Part::Symbol(name)) => return Self::of_symbol(reader, document, &name),
        }))
    }

    fn of_symbol(reader: &Reader, document: Document, name: &str) -> Result<Self> {
        let outline = reader.request.outline_of(&document)?;
        let symbols = find_symbols(&outline, &document.name, name)?;
        Ok(
            if reader.arguments.fold && !symbols.iter().any(|it| has_members(&outline, it)) {
                Self::Excerpt(Excerpt::whole(document).opening(&symbols))
            } else {
                Self::Definitions(Definitions::in_file(&document, &outline, name, &symbols))
            },
        )
    }

    /// Merges another fold of the same file into this one. Returns whether it could.
    pub fn absorb(&mut self, other: &Self) -> bool {
        match (self, other) {
            (Self::Excerpt(own), Self::Excerpt(other)) => own.absorb(other),
            _ => false,
        }
    }

    /// Returns the code that this section shows.
    pub fn excerpts(&self, reader: &Reader) -> &[Excerpt] {
        match self {
            Self::Excerpt(excerpt) => std::slice::from_ref(excerpt),
            Self::Definitions(definitions) => definitions.in_full(reader),
            _ => &[],
        }
    }

    /// Returns the bytes that this section would take with no limit.
    pub fn want(&self, reader: &Reader) -> usize {
        let list_budget = budget::bytes(reader.arguments.max, DEFAULT_LIST_TOKENS);
        match self {
            Self::Excerpt(excerpt) => excerpt.want(reader),
            Self::Definitions(definitions) => definitions.want(reader),
            Self::Callees(callees) => callees.want(reader),
            Self::List(list) | Self::Glob(list, _) => list::want(list).min(list_budget),
            Self::Map(_) => list_budget,
            Self::Binary(..) | Self::Failure(..) => self.render(reader, 0).text.len() + 1,
        }
    }

    pub fn render(&self, reader: &Reader, budget: usize) -> Styled {
        Styled::with_first_line(match self {
            Self::Definitions(definitions) => return definitions.render(reader, budget),
            Self::Callees(callees) => return callees.render(reader, budget),
            Self::Excerpt(excerpt) => excerpt.render(reader, budget),
            Self::List(list) | Self::Glob(list, _) => list::render(reader, list, budget),
            Self::Map(map) => map.render(reader, budget),
            Self::Binary(text, _) => text.clone(),
            Self::Failure(target, error) => format!("==> {}\nerror: {error}", abridged(target)),
        })
    }
}

pub(super) fn abridged(target: &str) -> &str {
    &target[..target.floor_char_boundary(200)]
}
