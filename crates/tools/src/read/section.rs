//! What one target gives, before it is cut to its share of the budget.

use protocol::methods::mcp::Content;
use vfs::{Location, RelPath};
use workspace::text::LineRange;
use workspace::{Document, Error, Part, Result, Target, find_symbols};

use super::callees::Callees;
use super::cells::{self, Cells};
use super::definitions::Definitions;
use super::excerpt::{Excerpt, has_members};
use super::keys::{self, Fragments, Keys};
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
    Cells(Box<Cells>),
    Fragments(Fragments),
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
        let is_notebook =
            matches!(&source, Source::File(it, _) if syntax::is_notebook(it.path.as_path()));
        let on_disk = match part {
            None if is_notebook => None,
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
        let document = match texts.get(&id) {
            Some(document) => document,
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
        if is_notebook
            && let Some(section) =
                Self::of_notebook(reader, &document, part.as_ref(), picture_budget)?
        {
            return Ok(section);
        }
        if part.is_none()
            && arguments.fold
            && let Some(outline) = request
                .outline_of(&document)
                .ok()
                .filter(|it| it.has_keys())
            && let Some(list) = keys::list(&document, &outline, None)
        {
            return Ok(Self::List(list));
        }
        Ok(Self::Excerpt(match part {
            None => Excerpt::whole(document),
            Some(Part::Lines(lines)) if needs_symbols || arguments.strip_noise => {
                Excerpt::lines(document, lines)?
            }
            Some(Part::Lines(lines)) => Excerpt::of_window(texts.window(&document, lines)?),
            Some(Part::Symbol(name)) => return Self::of_symbol(reader, document, &name),
        }))
    }

    /// Returns `None` if `part` names lines or a key of the notebook's JSON.
    fn of_notebook(
        reader: &Reader,
        document: &Document,
        part: Option<&Part>,
        picture_budget: &mut usize,
    ) -> Result<Option<Self>> {
        let name = match part {
            Some(Part::Lines(_)) => return Ok(None),
            Some(Part::Symbol(name)) => Some(name),
            None => None,
        };
        let notebook = match (reader.request.notebook(&document.text), name) {
            (Ok(notebook), _) => notebook,
            (Err(why), None) => {
                let title = format!(" (not shown as cells, since {why})");
                return Ok(Some(Self::Excerpt(
                    Excerpt::whole(document.clone()).titled(title),
                )));
            }
            (Err(why), Some(name)) if syntax::names_cell(name) => {
                let message = format!("{} cannot be read as cells, since {why}", document.name);
                return Err(Error::new(workspace::Kind::Unsupported, message));
            }
            (Err(_), Some(_)) => return Ok(None),
        };
        let part = name.and_then(|it| notebook.part(it));
        if let (Some(name), None) = (name, &part) {
            return Ok(cells::definitions(reader, document, &notebook, name).map(Self::Definitions));
        }
        let cells = Cells::new(document.clone(), notebook, part, picture_budget)?;
        Ok(Some(Self::Cells(Box::new(cells))))
    }

    /// Returns the file of a section that shows parts of it, but no excerpt.
    pub fn structured_file(&self) -> Option<RelPath> {
        let document = match self {
            Self::Cells(cells) => &cells.document,
            Self::Fragments(fragments) => &fragments.document,
            _ => return None,
        };
        Some(document.location.as_ref()?.path.clone())
    }

    fn of_symbol(reader: &Reader, document: Document, name: &str) -> Result<Self> {
        let outline = reader.request.outline_of(&document)?;
        let symbols = find_symbols(&outline, &document.name, name)?;
        if outline.has_keys() {
            return Ok(match Keys::of(reader, document, &outline, name, &symbols) {
                Keys::Lines(definitions) => Self::Definitions(definitions),
                Keys::Fragments(fragments) => Self::Fragments(fragments),
                Keys::List(list) => Self::List(list),
            });
        }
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
            Self::Cells(cells) => cells.want(reader),
            Self::Fragments(fragments) => fragments.want(),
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
            Self::Cells(cells) => cells.render(reader, budget),
            Self::Fragments(fragments) => fragments.render(reader, budget),
            Self::Binary(text, _) => text.clone(),
            Self::Failure(target, error) => format!("==> {}\nerror: {error}", abridged(target)),
        })
    }
}

pub(super) fn abridged(target: &str) -> &str {
    &target[..target.floor_char_boundary(200)]
}
