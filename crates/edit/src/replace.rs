//! Applies the items that quote `old`, each to the text that the ones before it left.
//!
//! The first few search all of the text. Once that has cost more than an index would, the places
//! of every `old` are found in one pass, and each item searches only around its own.

use std::cell::OnceCell;
use std::ops::Range;

use secrets::Masker;
use vfs::RelPath;

use crate::deadline::Deadline;
use crate::draft::{Draft, Text};
use crate::error::Several;
use crate::limits::{MAX_PLACES, check_size};
use crate::text::keys::{Keys, Sites};
use crate::text::loose::{self, Fit};
use crate::text::overlay::{Overlay, SEPARATOR, View};
use crate::text::{Splice, closest, common_affixes, exact, line_ends};
use crate::{Error, Item, Result};

/// Indexing a text costs about as much as searching it this many times.
const INDEX_COST: usize = 48;
/// A margin of this size holds any marker that a match could begin or end in.
const MARKER_BYTES: usize = 128;

/// The keys of a call's items, which are made when a file first needs them.
pub(crate) struct CallKeys<'a> {
    items: &'a [Item],
    keys: OnceCell<Keys>,
}

impl<'a> CallKeys<'a> {
    pub fn new(items: &'a [Item]) -> Self {
        let keys = OnceCell::new();
        Self { items, keys }
    }

    fn get(&self, masker: &Masker) -> Result<&Keys> {
        if let Some(keys) = self.keys.get() {
            return Ok(keys);
        }
        let quotation = |item: &'a Item| match item {
            Item::Replace { old, new, .. } if !old.contains(SEPARATOR) => {
                let old = masker.text(old);
                let (first_change, _) = common_affixes(old.as_bytes(), new.as_bytes());
                (old, first_change)
            }
            _ => Default::default(),
        };
        let keys = Keys::new(&Vec::from_iter(self.items.iter().map(quotation)))?;
        Ok(self.keys.get_or_init(|| keys))
    }
}

/// One item that quotes a text which is not empty.
pub(crate) struct Replacement<'a> {
    /// The item has this index in its call.
    pub index: usize,
    /// The search is limited to the range at this index of the file's `scopes`.
    pub scope: Option<usize>,
    pub old: &'a str,
    pub new: &'a str,
    pub all: bool,
    pub deadline: &'a Deadline,
}

/// Holds the replacements in one file that its draft does not have yet.
#[derive(Default)]
pub(crate) struct Replacer {
    overlay: Overlay,
    sites: Option<Sites>,
    /// This many bytes were searched since the text was last indexed.
    searched: usize,
}

impl Replacer {
    /// Moves the replacements so far into the draft.
    pub fn flush(&mut self, draft: &mut Draft) -> Result<()> {
        match std::mem::take(self).overlay.take() {
            splices if splices.is_empty() => Ok(()),
            splices => draft.splice(&splices),
        }
    }

    pub fn replace(
        &mut self,
        draft: &mut Draft,
        item: &Replacement,
        keys: &CallKeys,
    ) -> Result<()> {
        // Indexing anew also drops the sites that earlier replacements have made useless.
        if self.searched > INDEX_COST * draft.text()?.string.len() {
            self.flush(draft)?;
            let keys = keys.get(&draft.masker)?;
            self.sites = Some(Sites::of(&draft.text()?.string, keys, item.deadline)?);
        }
        let path = draft.path().clone();
        let file = draft.text()?;
        match self.try_replace(&path, file, item, keys.keys.get())? {
            Ok(inexact) => file.inexact |= inexact,
            Err(_) => return self.explain_miss(draft, item),
        }
        let size = file.string.len().saturating_add_signed(self.overlay.growth);
        check_size(&path, size as u64)
    }

    /// Returns whether whitespace had to be ignored.
    fn try_replace(
        &mut self,
        path: &RelPath,
        file: &Text,
        item: &Replacement,
        keys: Option<&Keys>,
    ) -> Result<Result<bool, Miss>> {
        let scope = self.overlay.widen(item.scope_in(file));
        let within = |view: &View| view.position(scope.start)..view.position(scope.end);
        let (bytes, lines) = (2 * item.old.len() + MARKER_BYTES, newlines(item.old) + 2);
        let has_bytes = |margin: &str| margin.len() >= bytes;
        let has_lines = |margin: &str| has_bytes(margin) && newlines(margin) >= lines;
        // New line ends depend on the whole line, which in a minified file is worth avoiding.
        let mut view = match item.new.contains('\n') {
            true => self.view(file, item, keys, &scope, has_lines),
            false => self.view(file, item, keys, &scope, has_bytes),
        };
        let mut found =
            item.find_exactly(path, file.originals.has_values(), &view.text, within(&view))?;
        let inexact = matches!(found, Err(Miss::Nowhere));
        if inexact {
            view = self.view(file, item, keys, &scope, has_lines);
            found = item.find_loosely(&view.text, within(&view))?;
        }
        let changed = match found {
            Ok(splices) => self.overlay.apply(&view, splices),
            Err(miss) => return Ok(Err(miss)),
        };
        if let (Some(sites), Some(keys)) = (&mut self.sites, keys) {
            let holds_any_key = |margin: &str| {
                margin.split_whitespace().map(str::len).sum::<usize>() >= keys.longest()
            };
            let view = self.overlay.view(&file.string, changed, holds_any_key);
            keys.scan(&view.text, |at| view.base_offset(at), sites, item.deadline)?;
            self.searched += view.text.len();
        }
        Ok(Ok(inexact))
    }

    /// Shows every part of `scope` in which the item may match.
    fn view<'a>(
        &mut self,
        file: &'a Text,
        item: &Replacement,
        keys: Option<&Keys>,
        scope: &Range<usize>,
        wide_enough: impl Fn(&str) -> bool,
    ) -> View<'a> {
        let indexed = self.sites.as_ref().zip(keys);
        let sites = indexed.and_then(|(sites, keys)| sites.within(keys, item.index, scope.clone()));
        let (overlay, base) = (&self.overlay, &file.string);
        let view = match sites {
            Some(sites) => overlay.view(base, sites.map(|at| at..at + 1), wide_enough),
            None => overlay.view(base, [scope.clone()], wide_enough),
        };
        self.searched += view.text.len();
        view
    }

    /// Searches the text itself, since a message needs its line numbers and its closest lines.
    fn explain_miss(&mut self, draft: &mut Draft, item: &Replacement) -> Result<()> {
        self.flush(draft)?;
        let path = draft.path().clone();
        let file = draft.text()?;
        let (text, scope) = (&file.string, item.scope_in(file));
        let (found, remedy) =
            match item.find_exactly(&path, file.originals.has_values(), text, scope.clone())? {
                Err(Miss::Nowhere) => (
                    item.find_loosely(text, scope.clone())?,
                    "none has the same indentation and trailing space, so quote one exactly",
                ),
                found => (found, "quote more of the text round it, or set all: true"),
            };
        Err(match found {
            Err(Miss::Several(starts)) => {
                let lines = starts.map(|at| file.lines().index_at(scope.start + at));
                Error::ambiguous(&path, "`old`", &lines, remedy)
            }
            _ => {
                let what = match scope.len() < text.len() {
                    true => "`old`, within that part,",
                    false => "`old`",
                };
                closest::no_match(&path, what, &file.lines(), item.old, item.deadline)
            }
        })
    }
}

fn newlines(text: &str) -> usize {
    memchr::memchr_iter(b'\n', text.as_bytes()).count()
}

pub(crate) enum Miss {
    Nowhere,
    /// The places are offsets in the scope.
    Several(Several),
}

type Found = Result<Vec<Splice>, Miss>;

impl Replacement<'_> {
    fn scope_in(&self, file: &Text) -> Range<usize> {
        let scope = self.scope.and_then(|it| file.scopes.get(it).cloned());
        scope.unwrap_or(0..file.string.len())
    }

    pub fn find_exactly(
        &self,
        path: &RelPath,
        is_masked: bool,
        text: &str,
        scope: Range<usize>,
    ) -> Result<Found> {
        let (&Self { old, new, all, .. }, part) = (self, &text[scope.clone()]);
        // The name in a marker is no part of the file, so a match must not begin or end there.
        let masked = if is_masked { part } else { "" };
        let markers: Vec<_> = secrets::markers(masked).collect();
        let is_inside = |at| {
            let next = markers.get(markers.partition_point(|it| it.end <= at));
            next.is_some_and(|it| it.start < at)
        };
        let search = exact::Search::new(part, old);
        let places = search.places(!all);
        let mut places = places.filter(|it| !is_inside(it.start) && !is_inside(it.end));
        let most = if all { MAX_PLACES } else { 1 };
        let found: Vec<_> = places.by_ref().take(most + 1).collect();
        match found.len() {
            0 => return Ok(Err(Miss::Nowhere)),
            count if count <= most => {}
            _ if all => {
                let before = format!("`old` occurs over {MAX_PLACES} times in ");
                let message = crate::Message::naming(&before, path, "; replace it with a command");
                return Err(Error::TooLarge(message));
            }
            _ => {
                let starts = found.into_iter().chain(places).map(|it| it.start);
                return Ok(Err(Miss::Several(starts.collect())));
            }
        }
        // The size is checked before `new` is copied for each match.
        check_size(path, found.len() as u64 * new.len() as u64)?;
        let converts_line_ends = old.contains("\r\n") && old.replace("\r\n", "\n") == new;
        let is_verbatim = converts_line_ends || !new.contains('\n') || !text.contains('\r');
        let splice = |range: Range<usize>| {
            self.deadline.tick()?;
            let range = scope.start + range.start..scope.start + range.end;
            Ok(match is_verbatim {
                true => Splice::new(range, new),
                false => line_ends::splice(text, range, new),
            })
        };
        found.into_iter().map(splice).collect::<Result<_>>().map(Ok)
    }

    pub fn find_loosely(&self, text: &str, scope: Range<usize>) -> Result<Found> {
        let fit = loose::fit(&text[scope.clone()], self.old, self.new, self.deadline)?;
        Ok(match fit {
            Fit::Once(Splice { range, new }) => {
                let range = scope.start + range.start..scope.start + range.end;
                Ok(vec![line_ends::splice(text, range, &new)])
            }
            Fit::Several(starts) => Err(Miss::Several(starts)),
            Fit::Nowhere => Err(Miss::Nowhere),
        })
    }
}
