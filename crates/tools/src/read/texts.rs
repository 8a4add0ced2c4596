//! The texts that one `read` call has opened. Each is loaded once, however many targets name it,
//! and a range keeps only its own lines.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;

use protocol::tools::MAX_REPLY_BYTES;
use vfs::{Location, RelPath};
use workspace::text::LineRange;
use workspace::{Document, LargeText, Request, Result};

/// A range of a larger file is read without loading the file.
pub(super) const MAX_LOADED_FOR_RANGE: u64 = 1 << 20;
/// A larger file has no symbols, so even a fold needs only its first page.
pub(super) const MAX_LOADED_FOR_SYMBOLS: u64 = 32 << 20;
/// A call takes no further target once it holds this much text.
const MAX_HELD_BYTES: usize = 128 << 20;
const MAX_OPEN_FILES: usize = 32;

/// Says which text a target lies in.
#[derive(PartialEq, Eq, Hash)]
pub(super) enum TextId {
    /// A file may come with a revision.
    File(RelPath, Option<String>),
    Log(String),
}

/// A document whose text starts at `range`, and ends with it or after a reply's worth of lines.
pub(super) struct Window {
    pub document: Document,
    pub range: LineRange,
    pub total_lines: usize,
}

#[derive(Default)]
pub(super) struct Texts {
    loaded: RefCell<HashMap<TextId, Document>>,
    large: RefCell<HashMap<RelPath, LargeText>>,
    held_bytes: Cell<usize>,
}

impl Texts {
    pub fn is_full(&self) -> bool {
        self.held_bytes.get() > MAX_HELD_BYTES
    }

    pub fn get(&self, id: &TextId) -> Option<Document> {
        self.loaded.borrow().get(id).cloned()
    }

    pub fn insert(&self, id: TextId, document: Document) -> Document {
        self.hold(&document.text);
        self.loaded.borrow_mut().insert(id, document.clone());
        document
    }

    /// Takes `lines` from a text that is loaded.
    pub fn window(&self, document: &Document, lines: LineRange) -> Result<Window> {
        let table = document.text.indexed();
        let range = lines.within(table.count(), &document.name)?;
        let reach = table.line_at(table.start_of(range.first) + MAX_REPLY_BYTES);
        let text = table.slice(range.first, range.last.min(reach));
        self.hold(text);
        Ok(Window {
            document: Document {
                text: text.into(),
                path: None,
                ..document.clone()
            },
            range,
            total_lines: table.count(),
        })
    }

    /// Takes `lines` from a file of over `min_bytes`. With `None`, the file must be loaded.
    pub fn window_on_disk(
        &self,
        request: &Request,
        location: &Location,
        min_bytes: u64,
        lines: LineRange,
    ) -> Result<Option<Window>> {
        let mut open = self.large.borrow_mut();
        if open.len() == MAX_OPEN_FILES {
            open.clear();
        }
        let known = open.remove(&location.path).map(|it| Ok(Some(it)));
        let large = known.unwrap_or_else(|| request.open_large(location, min_bytes, lines))?;
        let Some(large) = large else {
            return Ok(None);
        };
        let large = open.entry(location.path.clone()).or_insert(large);
        let (name, summary) = (request.show(&location.path), large.summary);
        let range = lines.within(summary.lines, &name)?;
        let text = request.large_lines(location, large, range, MAX_REPLY_BYTES)?;
        Ok(text.inspect(|it| self.hold(it)).map(|text| Window {
            document: Document {
                name,
                text: text.into(),
                encoding: summary.encoding,
                path: None,
                location: Some(location.clone()),
            },
            range,
            total_lines: summary.lines,
        }))
    }

    fn hold(&self, text: &str) {
        self.held_bytes.set(self.held_bytes.get() + text.len());
    }
}
