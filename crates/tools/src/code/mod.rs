//! The syntax engine's place in the workspace, and the `code` tool.

mod imports;
pub(crate) mod listing;
mod references;
mod symbols;
mod text_search;

use serde::Deserialize;
use serde_json::{Value, json};
use syntax::{Direction, ProjectError, Syntax};

pub use self::imports::dependencies;
pub use self::references::{Uses, uses};
pub use self::symbols::{NEAREST_NAMES, Source, find, outline, select_one};
pub(crate) use self::symbols::{unknown_in_project, unparsed_notice};
use self::text_search::IndexedSearch;
use crate::{Call, Error, Kind, Project, Result, Service, budget};

const DEFAULT_TOKENS: usize = 2000;

pub struct Engine {
    pub syntax: Syntax,
}

impl Engine {
    /// Entries go by content, so all roots share one cache: a new worktree starts warm.
    pub(crate) fn open(project: &Project) -> Self {
        Self {
            syntax: Syntax::new(Some(project.home.path().join("cache/syntax"))),
        }
    }
}

impl Service for Engine {
    fn status(&self) -> Option<(&'static str, Value)> {
        let stats = self.syntax.stats();
        Some((
            "outlines",
            json!({ "parsed": stats.parsed, "from_disk": stats.from_disk, "from_memory": stats.from_memory }),
        ))
    }
}

/// The project as of now, for questions that span files.
pub fn project<'a>(call: &'a Call<'a>) -> Result<syntax::Project<'a>> {
    Ok(syntax::Project::new(
        &call.code.syntax,
        &call.vfs,
        IndexedSearch(call),
        call.cancel,
    )?)
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Op {
    Refs,
    Deps,
    Rdeps,
    Diagnostics,
}

#[derive(Deserialize)]
pub(crate) struct Arguments {
    op: Op,
    target: Option<String>,
    max: Option<usize>,
    skip: Option<usize>,
    limit: Option<usize>,
    depth: Option<usize>,
}

/// Which items of a list to show.
#[derive(Clone, Copy)]
struct Page {
    skip: usize,
    limit: usize,
    bytes: usize,
}

pub(crate) fn tool(call: &Call, arguments: Arguments) -> Result<String> {
    let page = Page {
        skip: arguments.skip.unwrap_or(0),
        limit: arguments
            .limit
            .filter(|&limit| limit > 0)
            .unwrap_or(usize::MAX),
        bytes: budget::bytes(arguments.max, DEFAULT_TOKENS),
    };
    let target = arguments
        .target
        .as_deref()
        .filter(|target| !target.is_empty());
    let required = |example| {
        target.ok_or_else(|| {
            Error::new(
                Kind::BadParams,
                format!("this op needs a target, such as {example}"),
            )
        })
    };
    match arguments.op {
        Op::Refs => references::text(call, required("#name or src/a.rs#name")?, page, ""),
        Op::Deps => imports::text(
            call,
            required("src/a.rs")?,
            Direction::Forward,
            arguments.depth,
            page,
        ),
        Op::Rdeps => imports::text(
            call,
            required("src/a.rs")?,
            Direction::Reverse,
            arguments.depth,
            page,
        ),
        Op::Diagnostics => {
            crate::lsp::diagnostics_text(call, target, page.skip, page.limit, page.bytes)
        }
    }
}

/// The first page of `refs`, for another tool's reply.
pub(crate) fn references_within(call: &Call, target: &str, bytes: usize) -> Result<String> {
    let page = Page {
        skip: 0,
        limit: usize::MAX,
        bytes,
    };
    references::text(call, target, page, "code with op=refs, this target and ")
}

fn kind_of(error: syntax::Error) -> Kind {
    match error {
        syntax::Error::NoGrammar => Kind::Unsupported,
        syntax::Error::TooLarge => Kind::TooLarge,
        syntax::Error::Stalled => Kind::Timeout,
    }
}

impl From<ProjectError> for Error {
    fn from(error: ProjectError) -> Self {
        match error {
            ProjectError::Parse { source, .. } => Self::new(kind_of(source), error),
            ProjectError::Files(error) => error.into(),
            ProjectError::Search(message) => Self::new(Kind::BadPattern, message),
            ProjectError::Cancelled => Self::cancelled(),
        }
    }
}
