//! Turns the tool's arguments into a query, forgiving what a model plainly meant.

use ignore::types::{Types, TypesBuilder};
use protocol::tools::GrepArguments;
use search::{Pattern, Query};
use vfs::RelPath;
use workspace::text::count;
use workspace::{Error, Kind, Part, RawDocument, Request, Result, Target};

use crate::read::split_glob;

pub(super) struct GrepQuery {
    pub search: Query,
    file_type: Option<Types>,
    /// These say how the pattern was reinterpreted.
    pub notes: Vec<&'static str>,
}

/// What is searched: the files that the query selects, or one text.
pub(super) enum Subject {
    Files,
    Text(RawDocument, Option<Part>),
}

impl GrepQuery {
    pub fn new(request: &Request, arguments: &GrepArguments) -> Result<(Self, Subject)> {
        let mut search = Query {
            pattern: arguments.pattern.clone(),
            fixed: arguments.fixed,
            ignore_case: arguments.ignore_case,
            word: arguments.word,
            multiline: arguments.multiline,
            globs: arguments
                .glob
                .iter()
                .filter(|it| !it.is_empty())
                .cloned()
                .collect(),
            ..Query::default()
        };
        let file_type = arguments
            .r#type
            .as_deref()
            .filter(|it| !it.is_empty())
            .map(file_type)
            .transpose()?;
        let subject = match arguments.path.as_deref().filter(|it| !it.is_empty()) {
            Some(path) => narrow(request, &mut search, path)?,
            None => Subject::Files,
        };
        Ok((
            Self {
                search,
                file_type,
                notes: Vec::new(),
            },
            subject,
        ))
    }

    /// Runs the query. A pattern that is no regular expression is taken literally, and one with a
    /// line end may span lines.
    pub fn run<T>(&mut self, attempt: impl Fn(&Query) -> Result<T>) -> Result<T> {
        loop {
            let error = match attempt(&self.search) {
                Err(error) if error.kind == Kind::BadPattern => error,
                result => return result,
            };
            self.notes.push(match Pattern::new(&self.search) {
                Err(search::Error::BadPattern(_)) if !self.search.fixed => {
                    self.search.fixed = true;
                    "The pattern is not a valid regular expression, so it was searched as a literal"
                }
                Err(search::Error::NeedsMultiline) if !self.search.multiline => {
                    self.search.multiline = true;
                    "The pattern holds a line end, so it was matched across lines"
                }
                _ => return Err(error),
            });
        }
    }

    pub fn has_type(&self, path: &RelPath) -> bool {
        self.file_type
            .as_ref()
            .is_none_or(|types| types.matched(path.as_path(), false).is_whitelist())
    }

    /// Names the likeliest slip behind an empty answer, if a try shows that it was one.
    pub fn hint_for_no_hits(&self, request: &Request) -> Option<String> {
        let query = &self.search;
        let scope = request.list(query.path.as_ref(), &query.globs).ok()?;
        if !scope.files().any(|(path, _)| self.has_type(path)) {
            return Some(
                "No file is in scope: check path and glob. A glob with a slash starts at the root"
                    .to_owned(),
            );
        }
        let hits_of = |other: Query| {
            let found = request.grep(&other).ok()?;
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

/// Reads `path` as a target, and narrows the query to it.
fn narrow(request: &Request, query: &mut Query, path: &str) -> Result<Subject> {
    match request.target(path)? {
        Target::Path {
            location,
            rev: None,
            part: None,
        } => query.path = Some(request.existing(location)?),
        Target::Path {
            location,
            rev,
            part,
        } => {
            return Ok(Subject::Text(
                request.open_file(location, rev.as_deref())?,
                part,
            ));
        }
        Target::Log { job, lines } => {
            return Ok(Subject::Text(
                request.open_log(&job)?,
                lines.map(Part::Lines),
            ));
        }
        Target::Glob(glob) if query.globs.iter().all(|other| other.starts_with('!')) => {
            let (folder, glob) = split_glob(request, &glob)?;
            query.path = folder;
            query.globs.insert(0, glob);
        }
        _ => {
            return Err(Error::bad_params(format!(
                "cannot search {path}. `path` takes a folder, a file, a.rs#symbol, a.rs@REV or log:JOB; patterns go in `glob`"
            )));
        }
    }
    Ok(Subject::Files)
}

/// Takes `name` as one of ripgrep's file types, or else as an extension.
fn file_type(name: &str) -> Result<Types> {
    let known = TypesBuilder::new().add_defaults().select(name).build();
    let by_extension = |_| {
        let mut builder = TypesBuilder::new();
        builder.add(name, &format!("*.{name}"))?;
        builder.select(name).build()
    };
    known
        .or_else(by_extension)
        .map_err(|_| Error::bad_params(format!("{name} is not a file type. Use glob, as in *.rs")))
}
