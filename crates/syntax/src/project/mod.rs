//! Questions about a whole project: definitions, references and imports.
//!
//! There is no project-wide table to go stale. Each question picks its files with a fresh text
//! search, reads their current bytes, and takes their analyses from the cache by content.

mod bindings;
mod callees;
mod cycles;
mod definitions;
mod dependencies;
mod mentions;
mod references;
mod shortlist;

use std::sync::Arc;

use vfs::{Cancel, RelPath, Vfs, View};

pub use self::callees::Callees;
pub use self::definitions::{Definition, Definitions};
pub use self::dependencies::{Dependencies, Direction, Edge, Unresolved};
pub use self::references::{Reference, References};
pub(crate) use self::shortlist::Shortlists;
use crate::cache::{Analysis, Cache};
use crate::imports::Imports;
use crate::{Error, Language, Outline, Syntax};

/// Files, each with its matching lines.
pub type Matches = Vec<(RelPath, Vec<String>)>;

/// An exact and fresh search of the file set, by regular expression.
pub trait TextSearch: Sync {
    /// The files that hold a match.
    fn files(&self, pattern: &str) -> Result<Vec<RelPath>, ProjectError>;
    /// The first `limit` matching lines.
    fn lines(&self, pattern: &str, limit: usize) -> Result<Matches, ProjectError>;
}

#[derive(Debug, thiserror::Error)]
pub enum ProjectError {
    #[error("cannot parse {path}: {source}")]
    Parse { path: RelPath, source: Error },

    #[error(transparent)]
    Files(#[from] vfs::Error),

    #[error("{0}")]
    Search(String),

    #[error("the request was cancelled")]
    Cancelled,
}

/// The project as one request sees it.
pub struct Project<'a> {
    syntax: &'a Syntax,
    pub(crate) vfs: &'a Vfs,
    pub(crate) view: View,
    search: Box<dyn TextSearch + 'a>,
    cancel: &'a Cancel,
}

impl<'a> Project<'a> {
    /// Passes the freshness barrier.
    pub fn new(
        syntax: &'a Syntax,
        vfs: &'a Vfs,
        search: impl TextSearch + 'a,
        cancel: &'a Cancel,
    ) -> Result<Self, ProjectError> {
        Ok(Self {
            syntax,
            vfs,
            view: vfs.sync()?,
            search: Box::new(search),
            cancel,
        })
    }

    pub(crate) fn text(&self, path: &RelPath) -> Result<String, ProjectError> {
        self.check_cancelled()?;
        let content = self.vfs.read(&self.vfs.resolve_path(path.as_path())?)?;
        Ok(vfs::text::decode(&content.bytes).text.into_owned())
    }

    pub(crate) fn outline(&self, path: &RelPath) -> Result<Arc<Outline>, ProjectError> {
        self.outline_of(path, &self.text(path)?)
    }

    pub(crate) fn imports(&self, path: &RelPath) -> Result<Arc<Imports>, ProjectError> {
        self.analysis(&self.syntax.imports, path, &self.text(path)?)
    }

    fn outline_of(&self, path: &RelPath, text: &str) -> Result<Arc<Outline>, ProjectError> {
        self.analysis(&self.syntax.outlines, path, text)
    }

    fn analysis<T: Analysis>(
        &self,
        cache: &Cache<T>,
        path: &RelPath,
        text: &str,
    ) -> Result<Arc<T>, ProjectError> {
        Language::of(path.as_path())
            .ok_or(Error::NoGrammar)
            .and_then(|language| cache.get(path.as_path(), language, text).0)
            .map_err(|source| ProjectError::Parse {
                path: path.clone(),
                source,
            })
    }

    fn files_holding<'w>(
        &self,
        words: impl Iterator<Item = &'w str>,
    ) -> Result<Vec<RelPath>, ProjectError> {
        const WORDS_PER_SEARCH: usize = 64;
        let patterns: Vec<_> = words.map(word_pattern).collect();
        let mut files = Vec::new();
        for batch in patterns.chunks(WORDS_PER_SEARCH) {
            files.extend(self.search.files(&batch.join("|"))?);
        }
        Ok(files)
    }

    fn check_cancelled(&self) -> Result<(), ProjectError> {
        if self.cancel.is_cancelled() {
            Err(ProjectError::Cancelled)
        } else {
            Ok(())
        }
    }
}

/// ASCII boundaries keep the matcher on its fast path, and only ever let more lines through.
fn word_pattern(word: &str) -> String {
    let boundary = |edge: Option<char>| {
        if edge.is_some_and(|c| c.is_ascii_alphanumeric() || c == '_') {
            r"(?-u:\b)"
        } else {
            ""
        }
    };
    let (start, end) = (
        boundary(word.chars().next()),
        boundary(word.chars().next_back()),
    );
    format!("{start}{}{end}", regex_syntax::escape(word))
}
