//! From the tool's arguments to a query, forgiving what a model plainly meant.

use ignore::types::{Types, TypesBuilder};
use search::Query;
use vfs::{RelPath, Scope};

use super::Arguments;
use crate::document::Raw;
use crate::target::{self, Part, Target};
use crate::text::count;
use crate::{Call, Error, Kind, Result, read};

pub(super) struct Request {
    pub query: Query,
    file_type: Option<Types>,
    /// How the pattern was reinterpreted.
    pub notes: Vec<String>,
}

/// What is searched.
pub(super) enum Subject {
    /// Those that the query selects.
    Files,
    Text(Raw, Option<Part>),
}

impl Request {
    pub fn new(arguments: &Arguments) -> Result<Self> {
        let query = Query {
            pattern: arguments.pattern.clone(),
            fixed: arguments.fixed,
            ignore_case: arguments.ignore_case,
            word: arguments.word,
            multiline: arguments.multiline,
            globs: arguments
                .glob
                .iter()
                .filter(|glob| !glob.is_empty())
                .cloned()
                .collect(),
            ..Query::default()
        };
        let file_type = arguments
            .file_type
            .as_deref()
            .filter(|name| !name.is_empty())
            .map(file_type)
            .transpose()?;
        Ok(Self {
            query,
            file_type,
            notes: Vec::new(),
        })
    }

    /// Reads `path` as a target, and narrows the query to it.
    pub fn subject(&mut self, call: &Call, arguments: &Arguments) -> Result<Subject> {
        let Some(path) = arguments.path.as_deref().filter(|path| !path.is_empty()) else {
            return Ok(Subject::Files);
        };
        match target::parse(&call.vfs, path)? {
            Target::Path {
                location,
                rev: None,
                part: None,
            } => self.query.path = Some(call.locate(&location.path.to_string())?),
            Target::Path {
                location,
                rev,
                part,
            } => {
                return Ok(Subject::Text(
                    Raw::file(call, location, rev.as_deref())?,
                    part,
                ));
            }
            Target::Log { job, lines } => {
                return Ok(Subject::Text(Raw::log(call, &job)?, lines.map(Part::Lines)));
            }
            Target::Glob(glob) if self.query.globs.iter().all(|other| other.starts_with('!')) => {
                let (folder, glob) = read::split_glob(call, &glob)?;
                self.query.path = folder;
                self.query.globs.insert(0, glob);
            }
            _ => {
                let message = format!(
                    "cannot search {path}. `path` takes a folder, a file, a.rs#symbol, a.rs@REV or log:JOB; patterns go in `glob`"
                );
                return Err(Error::new(Kind::BadParams, message));
            }
        }
        Ok(Subject::Files)
    }

    /// Runs the query. A pattern that is no regular expression is taken literally, and one with a line end may span lines.
    pub fn run<T>(&mut self, attempt: impl Fn(&Query) -> search::Result<T>) -> Result<T> {
        loop {
            let note = match attempt(&self.query) {
                Err(search::Error::BadPattern(_)) if !self.query.fixed => {
                    self.query.fixed = true;
                    "The pattern is not a valid regular expression, so it was searched as a literal"
                }
                Err(search::Error::NeedsMultiline) if !self.query.multiline => {
                    self.query.multiline = true;
                    "The pattern holds a line end, so it was matched across lines"
                }
                result => return Ok(result?),
            };
            self.notes.push(note.to_owned());
        }
    }

    pub fn has_type(&self, path: &RelPath) -> bool {
        self.file_type
            .as_ref()
            .is_none_or(|types| types.matched(path.as_path(), false).is_whitelist())
    }

    /// The likeliest slip behind an empty answer, if a try shows that it was one.
    pub fn hint_for_no_hits(&self, call: &Call) -> Option<String> {
        let query = &self.query;
        let scope = Scope::new(&call.vfs, query.path.as_ref(), &query.globs).ok()?;
        if !scope.files().any(|(path, _)| self.has_type(path)) {
            return Some(
                "No file is in scope: check path and glob. A glob with a slash starts at the root"
                    .to_owned(),
            );
        }
        let hits_of = |other: Query| {
            let found = call.search.grep(&call.vfs, &other, call.cancel).ok()?;
            let hits: u64 = found
                .files()
                .iter()
                .filter(|file| self.has_type(&file.path))
                .map(|file| file.count)
                .sum();
            (hits > 0).then(|| count(hits as usize, "hit"))
        };
        if !query.fixed && query.pattern.contains(r"\|") {
            let hits = hits_of(Query {
                pattern: query.pattern.replace(r"\|", "|"),
                ..query.clone()
            })?;
            return Some(format!(
                r"{hits} with | in place of \|, which is a literal bar here"
            ));
        }
        let hits = (!query.ignore_case).then(|| {
            hits_of(Query {
                ignore_case: true,
                ..query.clone()
            })
        })??;
        Some(format!("{hits} with ignore_case"))
    }
}

/// One of ripgrep's file types, or else an extension.
fn file_type(name: &str) -> Result<Types> {
    let known = TypesBuilder::new().add_defaults().select(name).build();
    let by_extension = |_| {
        let mut builder = TypesBuilder::new();
        builder.add(name, &format!("*.{name}"))?;
        builder.select(name).build()
    };
    known.or_else(by_extension).map_err(|_| {
        Error::new(
            Kind::BadParams,
            format!("{name} is not a file type. Use glob, as in *.rs"),
        )
    })
}
