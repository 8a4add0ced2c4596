//! Orders files: those where a hit is a definition, then source, tests, documents and vendored
//! files, then import lines, and last lockfiles and generated files.
//!
//! The order depends only on the files' contents, so `skip` pages through it. Files are opened to
//! settle it only as far as the page reaches.

use std::collections::VecDeque;

use search::{Grade, MAX_GRADED_HITS};
use syntax::Origin;
use workspace::Result;

use super::file_hits::{LoadedHits, MAX_LABELLED_BYTES, MAX_REORDERED_HITS, Selection};
use super::grade::{self, Grader, Rank};
use super::layout::Layout;
use super::searched::Searched;
use crate::budget::Page;

/// At most this many files are parsed to see whether a hit is a definition.
const MAX_PARSED_FILES: usize = 32;
const BATCH_FILES: usize = 8;
/// A search is broad if its hits take more than this, which a default page cannot hold.
const BROAD_BYTES: u64 = 6000;

/// Some or all of one file's hits.
pub(super) struct Entry<'a, F> {
    pub file: &'a F,
    pub selection: Selection,
    pub count: usize,
    /// Showing the hits takes at least this many bytes.
    pub bytes: usize,
    /// The hits from the first on, if ranking had to load them.
    pub loaded: Option<Box<LoadedHits>>,
    grade: Grade,
    rank: Rank,
}

impl<F> Entry<'_, F> {
    /// Whether these are import lines, or the hits of a lockfile or a generated file.
    pub fn is_minor(&self) -> bool {
        self.rank == Rank::OnlyImports || self.key().0
    }

    fn key(&self) -> (bool, Rank, u8) {
        let origin = grade::origin(&self.grade);
        let is_last = origin == Origin::Generated as u8 && self.rank != Rank::DefinesThePattern;
        (is_last, self.rank, origin)
    }
}

/// Counts the hits that are certain to precede all others, until they fill the page.
struct Reach {
    page: Page,
    hits: usize,
    bytes: usize,
}

impl Reach {
    fn new(page: Page) -> Self {
        Self {
            page,
            hits: 0,
            bytes: 0,
        }
    }

    fn add<F>(&mut self, entry: &Entry<F>) {
        self.bytes += if self.hits >= self.page.skip {
            entry.bytes
        } else {
            0
        };
        self.hits += entry.count;
    }

    fn is_full(&self) -> bool {
        self.bytes > self.page.budget || self.hits >= self.page.skip.saturating_add(self.page.limit)
    }
}

/// Orders the files for a list of their names.
pub(super) fn files<'a, S: Searched>(
    searched: &'a S,
    grader: &Grader,
    layout: &Layout,
) -> Result<Vec<&'a S::File>> {
    let mut entries = entries(searched, grader)?;
    let everything = Page {
        skip: 0,
        limit: usize::MAX,
        budget: usize::MAX,
    };
    confirm_definitions(searched, grader, layout, &mut entries, everything);
    entries.sort_by_key(Entry::key);
    Ok(entries.into_iter().map(|it| it.file).collect())
}

/// Orders the hits. Past the layout's page, the order is not final.
pub(super) fn hits<'a, S: Searched>(
    searched: &'a S,
    grader: &Grader,
    layout: &Layout,
) -> Result<VecDeque<Entry<'a, S::File>>> {
    let mut entries = entries(searched, grader)?;
    let is_broad = entries.iter().map(|it| it.bytes as u64).sum::<u64>() > BROAD_BYTES;
    if is_broad && entries.len() > 1 {
        let imports = Vec::from_iter(entries.iter_mut().filter_map(split_off_imports::<S>));
        entries.extend(imports);
    }
    confirm_definitions(searched, grader, layout, &mut entries, layout.page);
    entries.sort_by_key(Entry::key);
    if is_broad {
        demote_generated(searched, &mut entries, layout.page);
    }
    Ok(entries.into())
}

/// Returns an entry for each file, in the order of their paths.
fn entries<'a, S: Searched>(searched: &'a S, grader: &Grader) -> Result<Vec<Entry<'a, S::File>>> {
    let graded = searched.files().iter().zip(searched.grades(grader)?);
    let entry = |(file, grade): (&'a S::File, Grade)| Entry {
        file,
        selection: Selection::All,
        count: S::count(file),
        bytes: grade.bytes as usize,
        loaded: None,
        grade,
        rank: match Rank::of(&grade) {
            Rank::OnlyImports if S::count(file) > MAX_GRADED_HITS => Rank::Mentions,
            rank => rank,
        },
    };
    Ok(graded.map(entry).collect())
}

/// Takes a file's import lines out of its entry, if it has other hits too.
fn split_off_imports<'a, S: Searched>(
    entry: &mut Entry<'a, S::File>,
) -> Option<Entry<'a, S::File>> {
    let (count, bytes) = (
        entry.grade.minor_hits.into(),
        entry.grade.minor_bytes as usize,
    );
    let is_loaded_whole =
        entry.count <= MAX_REORDERED_HITS && S::size(entry.file) <= MAX_LABELLED_BYTES;
    if !(1..entry.count).contains(&count) || !is_loaded_whole {
        return None;
    }
    entry.selection = Selection::WithoutImports;
    entry.count -= count;
    entry.bytes -= bytes;
    Some(Entry {
        selection: Selection::Imports,
        count,
        bytes,
        loaded: None,
        rank: Rank::OnlyImports,
        ..*entry
    })
}

/// Replaces the ranks that were guessed from single lines by those that outlines give.
fn confirm_definitions<S: Searched>(
    searched: &S,
    grader: &Grader,
    layout: &Layout,
    entries: &mut [Entry<S::File>],
    page: Page,
) {
    if entries.len() == 1 {
        return;
    }
    let mut likely = Vec::from_iter(entries.iter_mut().filter(|it| it.rank < Rank::Mentions));
    likely.sort_by_key(|it| it.key());
    likely.iter_mut().for_each(|it| it.rank = Rank::Mentions);
    likely.truncate(MAX_PARSED_FILES);
    let (mut reach, wanted) = (Reach::new(page), layout.wanted(0));
    for batch in likely.chunks_mut(BATCH_FILES) {
        let load = |it: &&mut Entry<S::File>| searched.load(it.file, it.selection, wanted).ok();
        let loaded = parallel::map(batch, load);
        for (entry, loaded) in batch.iter_mut().zip(loaded) {
            let names = loaded.iter().flat_map(LoadedHits::defined_names);
            let (guess, found) = (
                Rank::of(&entry.grade),
                names.map(|it| grader.rank_of(it)).min(),
            );
            entry.rank = match found {
                _ if S::size(entry.file) > MAX_LABELLED_BYTES => guess,
                Some(Rank::DefinesALongerName)
                    if grade::origin(&entry.grade) != Origin::Source as u8 =>
                {
                    Rank::Mentions
                }
                found => found.unwrap_or(Rank::Mentions).max(guess),
            };
            entry.loaded = loaded.map(Box::new);
            // No later file can come before one that has the best rank which is still possible.
            if entry.rank == guess {
                reach.add(entry);
            }
        }
        if reach.is_full() {
            break;
        }
    }
}

/// Moves the files that say that they are generated to the end, as far as the page reaches.
fn demote_generated<S: Searched>(searched: &S, entries: &mut Vec<Entry<S::File>>, page: Page) {
    let (mut reach, mut generated) = (Reach::new(page), Vec::new());
    let demoted = entries.extract_if(.., |entry| {
        let is_open = !reach.is_full() && entry.rank >= Rank::Mentions && !entry.key().0;
        let is_generated = is_open && searched.is_generated(entry.file);
        if !is_generated {
            reach.add(entry);
        }
        is_generated
    });
    generated.extend(demoted);
    let end = entries.partition_point(|it| !it.key().0);
    entries.splice(end..end, generated);
}
