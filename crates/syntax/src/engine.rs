//! The entry point for questions about one text.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use vfs::{Cursor, RelPath};

use crate::cache::{Analysis, Cache, CacheStats};
use crate::conflicts::Conflicted;
use crate::data::cache::KeyCache;
use crate::data::format::Format;
use crate::declarations::Indexes;
use crate::error::Error;
use crate::grammar::tree::sharing_parses;
use crate::import::Import;
use crate::import_table::Tables;
use crate::languages::{recognise, recognise_text};
use crate::lines::Lines;
use crate::noise::is_bundle;
use crate::outline::Outline;
use crate::parser::{MAX_PARSE_BYTES, Parsed, Parser};
use crate::reparse::{self, Cuts, Earlier, TextEdit};
use crate::store::Store;
use crate::symbol::Symbol;

const CACHED_WORDS: usize = 256;
/// A shorter cut of an edited text saves little, and more often splits a statement.
const MIN_CUT_BYTES: usize = 512;

/// Parses each distinct text once. It is safe to share between threads.
pub struct Syntax {
    pub(crate) outlines: Cache<Outline>,
    keys: KeyCache,
    pub(crate) imports: Cache<Vec<Import>>,
    pub(crate) non_code: Cache<NonCode>,
    pub(crate) import_tables: Tables,
    pub(crate) declarations: Indexes,
    /// Each word's candidates, with the position in the change log at which they were current.
    pub(crate) candidates: quick_cache::sync::Cache<String, (Arc<Candidates>, Cursor)>,
}

/// The files that contain a word, and so may define it.
#[derive(Default)]
pub(crate) struct Candidates {
    /// The files that passed the prefilter.
    pub likely: Vec<RelPath>,
    /// The first of the files that seem only to use the word.
    pub unlikely: Vec<RelPath>,
    /// The number of unlikely files that are not listed.
    pub unlisted: usize,
    /// The source files that no grammar reads, and whether a line of each looks like a definition.
    pub foreign: Vec<(RelPath, bool)>,
    /// The search stopped at its limit of lines.
    pub is_partial: bool,
}

impl Syntax {
    /// Results outlive the process in `cache_folder`, which several processes may share.
    pub fn new(cache_folder: Option<PathBuf>) -> Self {
        let store = cache_folder.map(Store);
        Self {
            outlines: Cache::new(store.clone()),
            keys: KeyCache::new(),
            imports: Cache::new(store.clone()),
            non_code: Cache::new(store),
            import_tables: Tables::default(),
            declarations: Indexes::default(),
            candidates: quick_cache::sync::Cache::new(CACHED_WORDS),
        }
    }

    /// Returns the outline of `text`, whose language `path` gives. The file itself is not read.
    pub fn outline(&self, path: &Path, text: &str) -> Result<Arc<Outline>, Error> {
        self.outline_and_hit(path, text).0
    }

    /// Returns what [`Syntax::outline`] does, and whether that came from the cache.
    pub fn outline_and_hit(&self, path: &Path, text: &str) -> (Result<Arc<Outline>, Error>, bool) {
        match Format::of(path) {
            Some(format) => self.keys.get(format, text),
            None => self.outlines.get(path, text),
        }
    }

    /// Returns an outline that has the symbols which enclose `lines`, but may lack any other. The
    /// lines must be in order. It is `None` if this text can only be outlined whole.
    pub fn outline_around(path: &Path, text: &Lines, lines: &[usize]) -> Option<Outline> {
        let starts = Vec::from_iter(lines.iter().map(|&line| text.start_of(line)));
        let found = (recognise(path)?.1.parser).symbols_around(text.text(), &starts)?;
        Some(Outline::new(found, text))
    }

    /// Returns the bytes of `text` that are comments or the text of strings, in order.
    pub fn non_code(&self, path: &Path, text: &str) -> Result<Vec<Range<usize>>, Error> {
        Ok(self.non_code.get(path, text).0?.0.clone())
    }

    /// Returns what [`Syntax::outline`] does, and from the same parse caches what a search for the
    /// text's callers asks next.
    pub fn outline_for_calls(&self, path: &Path, text: &str) -> Result<Arc<Outline>, Error> {
        sharing_parses(|| {
            let outline = self.outline(path, text)?;
            drop((self.non_code.get(path, text), self.imports.get(path, text)));
            Ok(outline)
        })
    }

    /// Caches what questions ask of an edited text, from what is cached of the earlier one, by parsing
    /// only the parts around the changes. Returns true if that worked, which also shows that the edit
    /// brought in no syntax error.
    pub fn follow_edit(&self, path: &Path, edit: &TextEdit) -> bool {
        let file_type = |text| recognise_text(path, text).map(|it| it.1);
        let (Some(own), Some(earlier)) = (file_type(edit.after), file_type(edit.before)) else {
            return false;
        };
        let is_usable = std::ptr::eq(own, earlier) && edit.after.len() <= MAX_PARSE_BYTES;
        let Some(outline) = self
            .outlines
            .cached(path, edit.before)
            .filter(|_| is_usable)
        else {
            return false;
        };
        let non_code = self.non_code.cached(path, edit.before);
        let imports = self.imports.cached(path, edit.before);
        let earlier = Earlier {
            outline: &outline,
            non_code: non_code.as_ref().map(|it| &it.0[..]),
            imports: imports.as_ref().map(|it| &it[..]),
        };
        let cuts = Cuts::choose(edit, &earlier, MIN_CUT_BYTES);
        // Two excerpts are parsed, so they must be well under half of the text.
        if cuts.bytes() * 5 < edit.after.len() * 3 {
            return false;
        }
        let Some(derived) = reparse::derive(own.parser, &cuts, earlier) else {
            tracing::debug!("parsing {} whole: an excerpt leaves doubt", path.display());
            return false;
        };
        self.outlines.insert(path, edit.after, derived.outline);
        if let Some(ranges) = derived.non_code {
            self.non_code.insert(path, edit.after, NonCode(ranges));
        }
        if let Some(imports) = derived.imports {
            self.imports.insert(path, edit.after, imports);
        }
        true
    }

    /// Caches all that questions ask of a text of code, from one parse.
    pub fn parse_ahead(&self, path: &Path, text: &str) {
        let Some((language, file_type)) = recognise(path) else {
            return;
        };
        // A question about a bundle's neighbours needs it only if they share their names.
        if is_bundle(text) && !language.has_folder_scope() {
            return;
        }
        sharing_parses(|| {
            self.outlines.prepare(path, text)
                && self.non_code.prepare(path, text)
                && (file_type.parser.has_cheap_imports() || self.imports.prepare(path, text))
        });
    }

    /// Compiles the queries that these files need, which takes longer than parsing most files.
    pub fn compile_queries<'a>(paths: impl Iterator<Item = &'a Path>) {
        let file_types = paths.filter_map(recognise).map(|it| it.1);
        file_types.for_each(|it| it.parser.compile_queries());
    }

    /// Returns the memory that the cached results take.
    pub fn cached_bytes(&self) -> u64 {
        self.outlines.bytes() + self.keys.bytes() + self.imports.bytes() + self.non_code.bytes()
    }

    /// Estimates the memory of the import tables.
    pub fn import_table_bytes(&self) -> u64 {
        self.import_tables.heap_bytes()
    }

    /// Counts where outlines have come from.
    pub fn stats(&self) -> CacheStats {
        self.outlines.stats()
    }
}

/// Works as [`Syntax::non_code`] does, for a definition that is cut out of its file.
pub fn non_code_in_fragment(path: &Path, text: &str) -> Result<Vec<Range<usize>>, Error> {
    let (_, file_type) = recognise(path).ok_or(Error::NoGrammar)?;
    Ok(file_type.parser.non_code_in_fragment(text)?)
}

impl Analysis for Outline {
    const NAME: &'static str = "outline";
    const MEMORY: u64 = 64 << 20;

    fn analyse(parser: &dyn Parser, text: &str) -> Parsed<Self> {
        let found = match Conflicted::of(text, parser.reads_prose()) {
            Some(conflicted) => conflicted.outline(parser)?,
            None => parser.symbols(text)?,
        };
        Ok(Self::new(found, &Lines::new(text)))
    }

    fn heap_bytes(&self) -> usize {
        let size = |symbol: &Symbol| size_of::<Symbol>() + symbol.name.len();
        self.symbols().iter().map(size).sum()
    }
}

impl Analysis for Vec<Import> {
    const NAME: &'static str = "imports";
    const MEMORY: u64 = 24 << 20;

    /// An import that is repeated is kept only at its first line.
    fn analyse(parser: &dyn Parser, text: &str) -> Parsed<Self> {
        let imports = parser.imports(text)?.into_iter();
        Ok(imports.unique_by(Import::on_any_line).collect())
    }

    fn heap_bytes(&self) -> usize {
        let size = |import: &Import| size_of::<Import>() + import.path.len();
        self.iter().map(size).sum()
    }
}

/// The bytes of a text that are comments or the text of strings, in order.
#[derive(Serialize, Deserialize)]
pub(crate) struct NonCode(Vec<Range<usize>>);

impl NonCode {
    pub fn contains(&self, offset: usize) -> bool {
        let next = self.0.partition_point(|range| range.end <= offset);
        self.0.get(next).is_some_and(|it| it.contains(&offset))
    }
}

impl Analysis for NonCode {
    const NAME: &'static str = "non-code";
    const MEMORY: u64 = 8 << 20;

    fn analyse(parser: &dyn Parser, text: &str) -> Parsed<Self> {
        parser.non_code(text).map(Self)
    }

    fn heap_bytes(&self) -> usize {
        self.0.capacity() * size_of::<Range<usize>>()
    }
}
