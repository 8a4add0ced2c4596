//! Loads one file's hits, and puts them in the order in which they are shown.

use std::sync::Arc;

use parking_lot::Mutex;
use search::{FileHits, Found, Line, Pattern};
use syntax::{Kind, Language, Outline, Symbol};
use vfs::text::Encoding;
use vfs::{Location, PagedFile};
use workspace::{Document, RawDocument, Request};

use super::parts::{self, Parts};
use super::{grade, import_lines};

/// A larger file's hits go without labels, unless its text is needed anyway.
pub(super) const MAX_LABELLED_BYTES: u64 = 2 << 20;
/// A larger file has no symbols, so only the lines around its hits are read.
const MAX_LOADED_BYTES: u64 = 32 << 20;
/// With more hits than this, a file's hits stay in line order, and only those needed are fetched.
pub(super) const MAX_REORDERED_HITS: usize = 1000;

/// Says which of a file's hits are meant. Only a file that is loaded whole can be divided.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Selection {
    All,
    WithoutImports,
    Imports,
}

/// Asks for at least `hits` hits of a file, after the first `skip`.
#[derive(Clone, Copy)]
pub(super) struct Wanted {
    pub skip: usize,
    pub hits: usize,
    pub needs_text: bool,
    pub has_context: bool,
}

#[derive(Default)]
pub(super) struct LoadedHits {
    pub name: String,
    pub hits: Vec<Line>,
    /// This many hits come before `hits`.
    pub skipped: usize,
    /// The hits are so long that fewer were loaded than wanted.
    pub is_cut: bool,
    /// A file that is too large to be a `document` gives its context from here.
    pub on_disk: Option<(Location, Mutex<PagedFile>)>,
    /// The very text that the hits were found in.
    pub document: Option<Document>,
    pub outline: Option<Arc<Outline>>,
    /// The hits lie in these instead, if the file is searched as several texts.
    pub parts: Vec<LoadedHits>,
}

impl LoadedHits {
    pub fn open(
        request: &Request,
        found: &Found,
        file: &FileHits,
        selection: Selection,
        wanted: Wanted,
    ) -> Self {
        let max_bytes = match wanted.needs_text && Language::of(file.path.as_path()).is_some() {
            true => MAX_LOADED_BYTES,
            false => MAX_LABELLED_BYTES,
        };
        if let Some(notebook) = request.listed_notebook(&file.path) {
            let document = Document {
                name: request.show(&file.path),
                text: "".into(),
                encoding: Encoding::Utf8,
                path: None,
                location: request.resolve_listed(&file.path).ok(),
            };
            let cells = parts::of_cells(&document, &notebook, 0..notebook.cells.len());
            return Self::of_parts(cells, found.pattern());
        }
        if let Some(raw) = request.open_listed(&file.path, max_bytes) {
            return Self::in_text(request, raw, found.pattern(), |_| true, selection, wanted);
        }
        let Wanted {
            skip,
            hits: wanted,
            has_context,
            ..
        } = wanted;
        let location = request.resolve_listed(&file.path).ok();
        let (page, paged) = match has_context {
            true => found.page_and_file(file, skip, wanted),
            false => (found.page(file, skip, wanted), None),
        };
        Self {
            name: request.show(&file.path),
            hits: page.lines,
            skipped: skip,
            is_cut: page.is_cut,
            on_disk: location.zip(paged.map(Mutex::new)),
            ..Self::default()
        }
    }

    /// Loads all the hits of each text.
    pub fn of_parts(parts: Parts, pattern: &Pattern) -> Self {
        let texts = parts.into_iter().filter(|(it, _)| !it.text.is_empty());
        let loaded = texts.map(|(document, lines)| Self {
            name: document.name.clone(),
            hits: pattern.lines_in(document.text.as_bytes(), 0, usize::MAX, |it| {
                lines.contains(it as usize)
            }),
            document: Some(document),
            ..Self::default()
        });
        Self {
            parts: loaded.filter(|it| !it.hits.is_empty()).collect(),
            ..Self::default()
        }
    }

    /// Works as [`LoadedHits::open`] does, for the lines of a text whose numbers are `in_scope`.
    pub fn in_text(
        request: &Request,
        raw: RawDocument,
        pattern: &Pattern,
        in_scope: impl Fn(u64) -> bool,
        selection: Selection,
        Wanted {
            skip,
            hits: wanted,
            has_context,
            ..
        }: Wanted,
    ) -> Self {
        // Either all hits are loaded, or too many to be reordered.
        let skipped = skip.saturating_sub(MAX_REORDERED_HITS + 1);
        let wanted = (skip - skipped + wanted).max(MAX_REORDERED_HITS + 1);
        let mut hits = pattern.lines_in(&raw.bytes, skipped, wanted, in_scope);
        if selection != Selection::All {
            let wants_imports = selection == Selection::Imports;
            hits.retain(|hit| import_lines::is_import(hit.text.as_bytes()) == wants_imports);
        }
        Self {
            skipped,
            ..Self::of(request, raw.decode(), hits, has_context)
        }
    }

    /// Unless `in_line_order`, hits outside any symbol come first, and then those in a definition.
    fn of(request: &Request, document: Document, mut hits: Vec<Line>, in_line_order: bool) -> Self {
        let lines = Vec::from_iter(hits.iter().map(|hit| hit.number as usize));
        let outline = request.outline_around(&document, &lines);
        if let Some(outline) = &outline
            && hits.len() <= MAX_REORDERED_HITS
            && !in_line_order
            && !outline.has_keys()
        {
            let symbol = |hit: &Line| labelling_symbol(outline, hit).map(|it| it.name_offset);
            let defining: Vec<_> = hits
                .iter()
                .filter(|hit| defined_name(outline, hit).is_some())
                .map(symbol)
                .collect();
            hits.sort_by_cached_key(|hit| {
                (
                    symbol(hit).is_some(),
                    !defining.contains(&symbol(hit)),
                    symbol(hit),
                )
            });
        }
        Self {
            name: document.name.clone(),
            hits,
            document: Some(document),
            outline,
            ..Self::default()
        }
    }

    /// Returns whether the text is the source of a notebook's cell, which alone can be edited
    /// although it has no language.
    pub fn is_cell(&self) -> bool {
        (self.document.as_ref()).is_some_and(|it| it.path.is_none() && it.location.is_some())
    }

    /// Yields the names of the symbols that the hits define.
    pub fn defined_names(&self) -> impl Iterator<Item = &str> {
        (self.hits.iter()).filter_map(|hit| defined_name(self.outline.as_ref()?, hit))
    }

    /// Returns a target for the innermost symbol around `hit` that other code can use by name.
    pub fn enclosing_target(&self, hit: &Line) -> Option<String> {
        self.document.as_ref()?.location.as_ref()?;
        let outline = self.outline.as_ref()?;
        let symbol = outline
            .holders(hit.number as usize)
            .find(|it| it.kind.is_definition())?;
        Some(format!("{}#{}", self.name, outline.qualified_name(symbol)))
    }

    /// Returns the symbol that a hit is listed under, unless that is a key.
    pub fn symbol_around(&self, hit: &Line) -> Option<&Symbol> {
        labelling_symbol(self.outline.as_ref().filter(|it| !it.has_keys())?, hit)
    }

    /// Returns the symbol that a hit is listed under, and its qualified name.
    pub fn label(&self, hit: &Line) -> Option<(&Symbol, String)> {
        let outline = self.outline.as_ref()?;
        let line = hit.number as usize;
        let symbol = match self.document.as_ref().filter(|_| outline.has_keys()) {
            // A line of a data file may hold many keys.
            Some(it) => outline.key_at(it.text.indexed().start_of(line) + hit.column, line),
            None => labelling_symbol(outline, hit),
        };
        symbol.map(|symbol| (symbol, outline.qualified_name(symbol)))
    }
}

/// Returns the name that a hit is on, if a symbol of that name is defined there.
fn defined_name<'a>(outline: &'a Outline, hit: &Line) -> Option<&'a str> {
    let line = hit.number as usize;
    let is_defined = |symbol: &&Symbol| {
        symbol.name_line == line
            && symbol.kind.is_definition()
            && grade::subject(&hit.text, hit.column) == Some(&symbol.name)
    };
    Some(&outline.holders(line).find(is_defined)?.name)
}

/// A symbol that the hit's line shows whole is no label, since it would only repeat that line.
fn labelling_symbol<'a>(outline: &'a Outline, hit: &Line) -> Option<&'a Symbol> {
    let adds_something = |it: &&Symbol| {
        it.kind != Kind::Declaration && (it.end_line > it.start_line || it.kind.is_callable())
    };
    outline.holders(hit.number as usize).find(adds_something)
}
