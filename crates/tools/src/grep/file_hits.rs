//! Loads one file's hits, and puts them in the order in which they are shown.

use std::sync::Arc;

use search::{FileHits, Found, Line};
use syntax::{Kind, Outline, Symbol};
use workspace::{Document, Request};

use super::rank;
use crate::listing::MAX_LINE_BYTES;

/// A larger file's hits go without labels, unless its text is needed anyway.
const MAX_LABELLED_BYTES: u64 = 2 << 20;
/// With more hits than this, a file's hits stay in line order, and only those needed are fetched.
const MAX_REORDERED_HITS: usize = 1000;

pub(super) struct LoadedHits {
    pub name: String,
    pub hits: Vec<Line>,
    /// The very text that the hits were found in.
    pub document: Option<Document>,
    pub outline: Option<Arc<Outline>>,
}

impl LoadedHits {
    /// Loads at least the first `wanted` hits of `file`.
    pub fn open(
        request: &Request,
        found: &Found,
        file: &FileHits,
        wanted: usize,
        needs_text: bool,
        in_line_order: bool,
    ) -> Self {
        let is_small = |it: &vfs::Location| {
            it.real
                .metadata()
                .is_ok_and(|it| it.len() <= MAX_LABELLED_BYTES)
        };
        let location = request
            .resolve_listed(&file.path)
            .ok()
            .filter(|it| needs_text || is_small(it));
        let Some(raw) = location.and_then(|it| request.open_file(it, None).ok()) else {
            return Self {
                name: request.show(&file.path),
                hits: found.lines(file, wanted),
                document: None,
                outline: None,
            };
        };
        let hits = found
            .pattern()
            .lines_in(&raw.bytes, wanted.max(MAX_REORDERED_HITS + 1));
        Self::of(request, raw.decode(), hits, in_line_order)
    }

    /// Unless `in_line_order`, hits outside any symbol come first, and then those in a definition.
    pub fn of(
        request: &Request,
        document: Document,
        mut hits: Vec<Line>,
        in_line_order: bool,
    ) -> Self {
        let is_minified = hits
            .first()
            .is_some_and(|hit| hit.text.len() > 20 * MAX_LINE_BYTES);
        let outline = (!is_minified)
            .then(|| request.outline_of(&document).ok())
            .flatten();
        if let Some(outline) = &outline
            && hits.len() <= MAX_REORDERED_HITS
            && !in_line_order
        {
            let symbol = |hit: &Line| labelling_symbol(outline, hit).map(|it| it.name_offset);
            let defining: Vec<_> = hits
                .iter()
                .filter(|hit| rank::is_definition(outline, hit))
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
        }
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

    /// Returns the symbol that a hit is listed under, and its qualified name.
    pub fn label(&self, hit: &Line) -> Option<(&Symbol, String)> {
        let outline = self.outline.as_ref()?;
        labelling_symbol(outline, hit).map(|symbol| (symbol, outline.qualified_name(symbol)))
    }
}

/// A symbol that the hit's line shows whole is no label, since it would only repeat that line.
fn labelling_symbol<'a>(outline: &'a Outline, hit: &Line) -> Option<&'a Symbol> {
    let adds_something = |it: &&Symbol| {
        it.kind != Kind::Declaration && (it.end_line > it.start_line || it.kind.is_callable())
    };
    outline.holders(hit.number as usize).find(adds_something)
}
