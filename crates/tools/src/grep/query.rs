//! Turns the tool's arguments into a query, forgiving what a model plainly meant.

use ignore::types::{Types, TypesBuilder};
use protocol::tools::GrepArguments;
use search::{Pattern, Query};
use vfs::RelPath;
use workspace::text::count;
use workspace::{Error, Kind, Part, RawDocument, Request, Result, RevisionFiles, Target};

use super::grade::Grader;
use crate::read::{matching_at, split_glob};

pub(super) struct GrepQuery {
    pub search: Query,
    /// A type's name, and its files.
    pub file_type: Option<(String, Types)>,
    has_path: bool,
    /// These say how the pattern was reinterpreted.
    pub notes: Vec<&'static str>,
}

/// What is searched: the files that the query selects, those of a commit, or one text.
pub(super) enum Subject {
    Files,
    Revision(RevisionFiles),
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
            path: request.own_folder()?,
            ..Query::default()
        };
        let file_type = arguments
            .r#type
            .as_deref()
            .filter(|it| !it.is_empty())
            .map(|name| file_type(name).map(|types| (name.to_owned(), types)))
            .transpose()?;
        let globs = Vec::from_iter(arguments.glob.iter().filter(|it| !it.is_empty()));
        let path = arguments.path.as_deref().filter(|it| !it.is_empty());
        let subject = path.map_or(Ok(Subject::Files), |path| {
            narrow(request, &mut search, path, &globs)
        })?;
        // Outside the root, a glob starts at the folder that is searched.
        let is_outside = search
            .path
            .as_ref()
            .is_some_and(|it| !it.real.starts_with(request.root()));
        search.globs.extend(globs.into_iter().map(|it| {
            if is_outside {
                it.clone()
            } else {
                request.rooted_glob(it)
            }
        }));
        Ok((
            Self {
                search,
                file_type,
                has_path: path.is_some(),
                notes: Vec::new(),
            },
            subject,
        ))
    }

    /// Runs the query. A pattern that is no regular expression is taken literally, and one with a
    /// line end may span lines.
    pub fn run<T>(&mut self, attempt: impl Fn(&Query) -> Result<T>) -> Result<T> {
        if let Some(escaped) = escape_dollars(&self.search) {
            self.search.pattern = escaped;
            self.notes
                .push("A $ before a name can never match as an anchor, so it was searched as \\$");
        }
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
            .is_none_or(|(_, types)| types.matched(path.as_path(), false).is_whitelist())
    }

    /// Names the likeliest slip behind an empty answer, if a try shows that it was one.
    pub fn hint_for_no_hits(&self, request: &Request) -> Option<String> {
        let query = &self.search;
        let hits_of = |other: Query| {
            let grader = Grader::new(&other.pattern, self.file_type.clone(), false);
            let mut found = request.grep_ranked(&other, Some(&grader)).ok()?;
            request.search_cells(&other, &grader, &mut found).ok()?;
            let hits = found.total();
            (hits > 0).then(|| count(hits as usize, "hit"))
        };
        if !self.has_path && !request.folder().is_root() {
            let (elsewhere, top) = (
                hits_of(Query {
                    path: None,
                    ..query.clone()
                }),
                request.show(&RelPath::default()),
            );
            if let Some(hits) = elsewhere {
                return Some(format!(
                    "That covers your folder. The rest of the project has {hits}; pass path={top}"
                ));
            }
        }
        let scope = request.list(query.path.as_ref(), &query.globs).ok()?;
        if !scope.files().any(|(path, _)| self.has_type(path)) {
            let start = if request.folder().is_root() {
                "the root"
            } else {
                "your folder"
            };
            return Some(format!(
                "No file is in scope: check path and glob. A glob with a slash starts at {start}"
            ));
        }
        let as_literal = || {
            hits_of(Query {
                fixed: true,
                ..query.clone()
            })
        };
        let has_operators = !query.fixed
            && query
                .pattern
                .contains(['$', '^', '(', '[', '{', '*', '+', '?', '|', '\\']);
        if let Some(hits) = has_operators.then(as_literal).flatten() {
            return Some(format!(
                "{hits} with fixed, which takes the pattern literally"
            ));
        }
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

/// Escapes each `$` that a name follows, if a valid pattern has any.
fn escape_dollars(query: &Query) -> Option<String> {
    let (pattern, mut escaped) = (&query.pattern, String::new());
    let mut is_escaped = false;
    for (at, letter) in pattern.char_indices() {
        let starts_name =
            || pattern[at + 1..].starts_with(|next: char| next.is_alphanumeric() || next == '_');
        if letter == '$' && !is_escaped && starts_name() {
            escaped.push('\\');
        }
        escaped.push(letter);
        is_escaped = letter == '\\' && !is_escaped;
    }
    (!query.fixed && escaped != *pattern && Pattern::new(query).is_ok()).then_some(escaped)
}

/// Reads `path` as a target, and narrows the query to it.
fn narrow(request: &Request, query: &mut Query, path: &str, globs: &[&String]) -> Result<Subject> {
    let only_excludes = globs.iter().all(|it| it.starts_with('!'));
    let rooted_globs = || Vec::from_iter(globs.iter().map(|it| request.rooted_glob(it)));
    match request.target(path)? {
        Target::Path {
            location,
            rev: None,
            part: None,
        } => query.path = Some(request.existing(location)?),
        Target::Path {
            location,
            rev: Some(rev),
            part: None,
        } if request.is_folder_at(&location, &rev)? => {
            return Ok(Subject::Revision(request.list_at(
                &rev,
                Some(&location),
                &rooted_globs(),
            )?));
        }
        Target::GlobAt { glob, rev } if only_excludes => {
            return Ok(Subject::Revision(matching_at(
                request,
                &glob,
                &rev,
                &rooted_globs(),
            )?));
        }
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
        Target::Glob(glob) if only_excludes => {
            let (folder, glob) = split_glob(request, &glob)?;
            query.path = folder;
            query.globs.push(glob);
        }
        _ => {
            return Err(Error::bad_params(format!(
                "cannot search {path}. `path` takes a folder, a file, a.rs#symbol, src@REV or log:JOB; patterns go in `glob`"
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
