//! The project as one request sees it: its files, their text and their analyses.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use itertools::Itertools;
use vfs::{Cancel, RelPath, Retain, Vfs, View};

use crate::cache::{Analysis, Cache};
use crate::declarations::{DeclarationRules, Declarations};
use crate::engine::Syntax;
use crate::error::ProjectError;
use crate::grammar::tree::sharing_parses;
use crate::import::Import;
use crate::language::{CodeRules, Language};
use crate::languages::may_be_script;
use crate::outline::Outline;
use crate::resolve::Sources;
use crate::symbol::Symbol;

pub(super) const WORDS_PER_SEARCH: usize = 64;

/// A `#!` line ends within this many bytes.
const MAX_INTERPRETER_BYTES: usize = 256;

pub(super) type Result<T> = std::result::Result<T, ProjectError>;

/// A list of files, each with its matching lines.
pub type Matches = Vec<(RelPath, Vec<String>)>;

/// An exact and fresh search of the file set, by regular expression.
pub trait TextSearch: Sync {
    /// Returns the files that contain a match.
    fn files(&self, pattern: &str) -> Result<Vec<RelPath>>;
    /// Returns the first `limit` matching lines.
    fn lines(&self, pattern: &str, limit: usize) -> Result<Matches>;
}

pub struct Project<'a> {
    pub(super) syntax: &'a Syntax,
    pub(super) vfs: &'a Vfs,
    pub(super) view: View,
    pub(super) search: Box<dyn TextSearch + 'a>,
    pub(super) cancel: &'a Cancel,
    /// The import table's ignored settings have been checked for changes, which is done once.
    pub(super) has_polled: AtomicBool,
}

/// A file's text, with the outline of exactly that text.
pub(super) struct ParsedFile {
    pub path: RelPath,
    pub text: Arc<str>,
    pub outline: Arc<Outline>,
}

/// A symbol, with the text that it was found in.
#[derive(Clone)]
pub struct Definition {
    pub path: RelPath,
    pub text: Arc<str>,
    pub outline: Arc<Outline>,
    pub symbol: Symbol,
}

impl Definition {
    pub(super) fn rules(&self) -> Option<&'static CodeRules> {
        CodeRules::of_text(&self.path, &self.text)
    }
}

impl ParsedFile {
    pub fn definition(&self, symbol: &Symbol) -> Definition {
        Definition {
            path: self.path.clone(),
            text: self.text.clone(),
            outline: self.outline.clone(),
            symbol: symbol.clone(),
        }
    }
}

impl<T: Analysis> Cache<T> {
    /// Works as [`Cache::get`] does, but names the file in its error.
    pub(super) fn analyse(&self, path: &RelPath, text: &str) -> Result<Arc<T>> {
        let (analysis, _) = self.get(path.as_path(), text);
        analysis.map_err(|error| error.in_file(path))
    }
}

impl<'a> Project<'a> {
    /// Passes the freshness barrier, so that answers reflect every write before this call.
    pub fn new(
        syntax: &'a Syntax,
        vfs: &'a Vfs,
        search: impl TextSearch + 'a,
        cancel: &'a Cancel,
    ) -> Result<Self> {
        Ok(Self {
            syntax,
            vfs,
            view: vfs.sync()?,
            search: Box::new(search),
            cancel,
            has_polled: AtomicBool::new(false),
        })
    }

    pub(super) fn read(&self, path: &RelPath) -> Result<Arc<str>> {
        self.check_cancelled()?;
        let content = self.vfs.read(&self.vfs.resolve_path(path.as_path())?)?;
        Ok(vfs::text::decode(&content.bytes).text.into())
    }

    /// Tells a file's language by its path, or else by its `#!` line.
    pub fn language_of(&self, path: &RelPath) -> Option<&'static Language> {
        if !may_be_script(path.as_path()) {
            return Language::of(path.as_path());
        }
        let by_start = |bytes: &[u8]| {
            let start = String::from_utf8_lossy(&bytes[..bytes.len().min(MAX_INTERPRETER_BYTES)]);
            Language::of_text(path.as_path(), &start)
        };
        let Some(entry) = self.view.get(path) else {
            return by_start(self.read(path).ok()?.as_bytes());
        };
        let contents = self.vfs.contents();
        (contents.with_file(path, &entry.stamp, Retain::No, &mut Vec::new(), by_start)).ok()?
    }

    pub(super) fn rules_of(&self, path: &RelPath) -> Option<&'static CodeRules> {
        self.language_of(path)?.code_rules()
    }

    pub(super) fn parse(&self, path: &RelPath, text: Arc<str>) -> Result<ParsedFile> {
        Ok(ParsedFile {
            path: path.clone(),
            outline: self.syntax.outlines.analyse(path, &text)?,
            text,
        })
    }

    /// Returns an analysis of a file, for a caller that does not need the text. If the analysis is
    /// in memory, the file is not read, unless it is not plain UTF-8 and so hashes unlike its text.
    pub(super) fn analyse<T: Analysis>(&self, cache: &Cache<T>, path: &RelPath) -> Result<Arc<T>> {
        self.check_cancelled()?;
        let hash = self.vfs.content_hash(&self.view, path);
        match hash.and_then(|hash| cache.peek(path.as_path(), hash)) {
            Some(cached) => cached.map_err(|error| error.in_file(path)),
            None => cache.analyse(path, &self.read(path)?),
        }
    }

    /// Runs `find` on the files in parallel. A file for which it fails is added to `unparsed`.
    pub(super) fn find_in_each<T: Send>(
        &self,
        files: &[RelPath],
        unparsed: &mut Vec<RelPath>,
        find: impl Fn(&RelPath) -> Result<Vec<T>> + Sync,
    ) -> Result<Vec<T>> {
        let results = parallel::map(files, |path| {
            sharing_parses(|| find(path)).map_err(|_| path.clone())
        });
        self.check_cancelled()?;
        let (found, failed): (Vec<_>, Vec<_>) = results.into_iter().partition_result();
        unparsed.extend(failed);
        Ok(found.into_iter().flatten().collect())
    }

    /// Returns the files that contain any of `words`. A file may be listed more than once.
    pub(super) fn files_containing(&self, words: &[&str]) -> Result<Vec<RelPath>> {
        let pattern = |batch: &[&str]| batch.iter().map(|word| word_pattern(word)).join("|");
        let searches = words.chunks(WORDS_PER_SEARCH).map(pattern);
        searches
            .map(|it| self.search.files(&it))
            .flatten_ok()
            .collect()
    }

    /// Returns whether a file of another language can use the code that follows `rules`.
    pub(super) fn is_foreign_user(&self, path: &RelPath, rules: &CodeRules) -> bool {
        rules.has_foreign_user(path)
            || path.as_path().extension().is_none()
                && !rules.foreign_users.interpreters.is_empty()
                && (self.read(path)).is_ok_and(|text| rules.is_used_by(path, &text))
    }

    /// Counts the denied files that could use the code of any of `languages`.
    pub(super) fn denied_users(&self, languages: &[&CodeRules]) -> usize {
        let could_use = |path: &&RelPath| {
            (languages.iter())
                .any(|it| CodeRules::of(path) == Some(it) || it.has_foreign_user(path))
        };
        self.view.denied().filter(could_use).count()
    }

    pub(super) fn check_cancelled(&self) -> Result<()> {
        match self.cancel.is_cancelled() {
            true => Err(ProjectError::Cancelled),
            false => Ok(()),
        }
    }
}

impl Sources for Project<'_> {
    fn root(&self) -> &Path {
        self.vfs.root()
    }

    fn view(&self) -> &View {
        &self.view
    }

    fn text(&self, path: &RelPath) -> Option<Arc<str>> {
        self.read(path).ok()
    }

    fn imports(&self, path: &RelPath) -> Arc<Vec<Import>> {
        self.analyse(&self.syntax.imports, path).unwrap_or_default()
    }

    fn outline(&self, path: &RelPath) -> Arc<Outline> {
        self.analyse(&self.syntax.outlines, path)
            .unwrap_or_default()
    }

    fn declarations(&self, rules: &DeclarationRules, view: &View) -> Arc<Declarations> {
        let read = |path: &RelPath| self.text(path);
        (self.syntax.declarations).current(rules, (self.vfs, view), self.cancel, read)
    }
}

/// Returns a pattern for `word` as a whole word. Its boundaries are ASCII ones, which keep the
/// matcher on its fast path and only ever let more lines through.
pub(super) fn word_pattern(word: &str) -> String {
    let is_word_char = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let edges = [word.starts_with(is_word_char), word.ends_with(is_word_char)];
    let [start, end] = edges.map(|is_word| if is_word { r"(?-u:\b)" } else { "" });
    format!("{start}{}{end}", regex_syntax::escape(word))
}
