//! Plans the edits of a notebook's cells.
//!
//! As in any file, items that name cells refer to the notebook as it was before the call, and those
//! that quote `old` then apply in order.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use edit::{
    Error, Haystack, Item, LineIndex, Part, ReplaceGuard, Result, Side, StructuredFile,
    StructuredPlan,
};
use secrets::{NewMarker, Originals};
use syntax::{CellPart, NotANotebook, NotebookDraft, cell_name, names_cell, split_cells};

use super::document::part_location;
use super::edit_keys::{add_splices, refused};
use super::notebook::check_cells;
use super::symbols::symbol_error;
use crate::Request;
use crate::text::LineRange;

/// A cell's source as it is shown. JSON's escapes can hide a secret, so it is masked once more.
struct Source {
    text: String,
    originals: Originals,
    /// The last item that changed it.
    edit: Option<usize>,
    /// The lines that each item's `old` is looked for in, by the item's index.
    scopes: BTreeMap<usize, Range<usize>>,
}

impl Source {
    /// Makes changes that are in order, and moves the scopes along.
    fn change<'n>(&mut self, changes: impl Iterator<Item = (&'n Range<usize>, &'n str)>) {
        let (mut edited, mut copied) = (String::new(), 0);
        for (range, new) in changes {
            edited.push_str(&self.text[copied..range.start]);
            let (start, end) = (edited.len(), edited.len() + range.len());
            for scope in self.scopes.values_mut().filter(|it| it.end > start) {
                let moved = |offset: usize| offset.max(end) - end + start + new.len();
                let first = if scope.start >= end {
                    moved(scope.start)
                } else {
                    scope.start.min(start)
                };
                *scope = first..moved(scope.end);
            }
            edited.push_str(new);
            copied = range.end;
        }
        self.text = edited + &self.text[copied..];
    }
}

struct Planner<'a> {
    name: String,
    file: &'a StructuredFile<'a>,
    draft: NotebookDraft<'a>,
    guard: Option<ReplaceGuard<'a>>,
    sources: Vec<Source>,
    deleted: BTreeSet<usize>,
    /// The splices by position in each cell's source, each with its item.
    splices: BTreeMap<usize, Vec<(Range<usize>, String, usize)>>,
    inexact: bool,
}

impl Request<'_> {
    /// Leaves the items that name a key or lines of the JSON, and any `old` in a broken notebook.
    pub(super) fn plan_cells(
        &self,
        file: &StructuredFile,
        items: &[(usize, &Item)],
        guard: Option<ReplaceGuard>,
    ) -> StructuredPlan {
        let mut plan = StructuredPlan::default();
        let is_rewritten = (items.iter()).any(|it| {
            matches!(
                it.1,
                Item::Write {
                    part: Part::Whole,
                    ..
                }
            )
        });
        let draft = match (!is_rewritten).then(|| NotebookDraft::parse(file.text)) {
            Some(Ok(draft)) => draft,
            Some(Err(why)) => return without_cells(&self.show(&file.location.path), &why, items),
            None => return plan,
        };
        let source = |cell: &syntax::Cell| {
            let mut text = cell.source.clone();
            let originals = Originals::take(&self.policy().masker, &mut text);
            Source {
                text,
                originals,
                edit: None,
                scopes: BTreeMap::new(),
            }
        };
        let mut planner = Planner {
            name: self.show(&file.location.path),
            file,
            guard,
            sources: draft.notebook.cells.iter().map(source).collect(),
            draft,
            deleted: BTreeSet::new(),
            splices: BTreeMap::new(),
            inexact: false,
        };
        items
            .iter()
            .for_each(|&(index, item)| planner.note_scope(index, item));
        for quotes in [false, true] {
            for &(index, item) in items {
                if matches!(item, Item::Replace { .. }) == quotes {
                    let result = planner.add(index, item);
                    plan.taken
                        .extend((!matches!(result, Ok(false))).then_some(index));
                    plan.failures
                        .extend(result.err().map(|error| (index, error)));
                }
            }
            plan.failures.extend(planner.apply_splices().err());
        }
        plan.inexact = planner.inexact;
        for (cell, source) in planner.sources.iter().enumerate() {
            let Some(edit) = source.edit else {
                continue;
            };
            match source.originals.restore(&source.text) {
                Ok(text) => {
                    let refusal = planner.draft.set_source(edit, cell, &text).err();
                    plan.failures
                        .extend(refusal.map(|it| (edit, refused(&planner.name, &it))));
                }
                Err(NewMarker(marker)) => {
                    let problem = format!(
                        "this would write {marker} into {}#{}, but that marker is not the secret that \
                         it hides. Keep the cell's own markers as they are and add none",
                        planner.name,
                        cell_name(cell, false)
                    );
                    plan.failures
                        .push((edit, Error::BadRequest(problem.into())));
                }
            }
        }
        add_splices(&mut plan, &planner.name, planner.draft.finish());
        plan
    }
}

/// Refuses the items that need cells, in a file that cannot be read as cells.
fn without_cells(name: &str, why: &NotANotebook, items: &[(usize, &Item)]) -> StructuredPlan {
    let needs_cells = |item: &Item| match item.part() {
        Some(Part::Symbol(name)) => names_cell(name),
        part => part == Some(&Part::Whole) && matches!(item, Item::Insert { .. }),
    };
    let taken = Vec::from_iter(items.iter().filter(|it| needs_cells(it.1)).map(|it| it.0));
    let problem = format!(
        "{name} cannot be edited as cells, since {why}. Quote its JSON as `old`, or name its lines"
    );
    StructuredPlan {
        failures: taken
            .iter()
            .map(|&index| (index, Error::BadRequest(problem.clone().into())))
            .collect(),
        taken,
        ..StructuredPlan::default()
    }
}

impl Planner<'_> {
    /// Records the lines that an `old` is confined to. A range that is not valid fails in its turn.
    fn note_scope(&mut self, index: usize, item: &Item) {
        if let Item::Replace {
            part: Part::Symbol(name),
            ..
        } = item
            && let Some(part) = self.draft.notebook.part(name)
            && part.lines.is_some()
            && part.cells.start < self.sources.len()
            && let Ok(bytes) = self.bytes(part.cells.start, &part)
        {
            self.sources[part.cells.start].scopes.insert(index, bytes);
        }
    }

    /// Returns false for an item that is about the notebook's JSON.
    fn add(&mut self, index: usize, item: &Item) -> Result<bool> {
        self.file.check_deadline()?;
        let notebook = &self.draft.notebook;
        let part = match item.part() {
            Some(Part::Whole) => CellPart {
                cells: 0..notebook.cells.len(),
                is_output: false,
                lines: None,
            },
            Some(Part::Symbol(name)) if let Some(part) = notebook.part(name) => {
                check_cells(notebook, &part, &self.name).map_err(symbol_error)?;
                part
            }
            _ => return Ok(false),
        };
        if part.is_output {
            let (name, cell) = (&self.name, part.cells.start);
            let problem = format!(
                "an output comes from running its cell. To clear it, replace {name}#cells[{cell}].outputs with []"
            );
            return Err(Error::BadRequest(problem.into()));
        }
        match item {
            Item::Replace { old, .. } if old.is_empty() => return Ok(false),
            Item::Replace {
                old,
                new,
                all,
                part: named,
                ..
            } => {
                return self.quote(index, &part, (old, new, *all), *named == Part::Whole);
            }
            _ if part.lines.is_some() => self.edit_lines(index, &part, item)?,
            Item::Insert { side, new, .. } => {
                let cells = split_cells(new).unwrap_or_else(|| vec![("code", new.clone())]);
                let position = if *side == Side::Before {
                    part.cells.start
                } else {
                    part.cells.end
                };
                (cells.iter())
                    .for_each(|(kind, source)| self.draft.insert(index, position, kind, source));
            }
            Item::Write { new, .. } => self.replace(index, part.cells, new)?,
            _ => self.delete(index, part.cells)?,
        }
        Ok(true)
    }

    fn check_seen(
        &self,
        cell: usize,
        part: &Part,
        range: &Range<usize>,
        side: Option<Side>,
    ) -> Result<()> {
        let Some(guard) = self.guard.filter(|_| !range.is_empty()) else {
            return Ok(());
        };
        let location = part_location(self.file.location, &cell_name(cell, false));
        let lines = LineIndex::new(&self.sources[cell].text);
        guard(&location, &lines, part, lines.covering(range), side)
    }

    fn delete(&mut self, index: usize, cells: Range<usize>) -> Result<()> {
        for cell in cells.clone() {
            self.check_seen(
                cell,
                &Part::Whole,
                &(0..self.sources[cell].text.len()),
                None,
            )?;
        }
        self.deleted.extend(cells.clone());
        (self.draft.delete(index, cells)).map_err(|it| refused(&self.name, &it))
    }

    /// The first cell's id, metadata and outputs pass to the first new cell of its type, or to the
    /// one that shows its attachments.
    fn replace(&mut self, index: usize, cells: Range<usize>, new: &str) -> Result<()> {
        let (first, own) = (cells.start, &self.sources[cells.start].text);
        let own_type = self.draft.notebook.cells[first].cell_type.clone();
        // A source that starts with a marker has it as text.
        let given = split_cells(new).filter(|_| split_cells(own).is_none());
        let mut given = given.unwrap_or_else(|| vec![(&own_type[..], new.to_owned())]);
        let mut alike = (0..given.len()).filter(|&at| given[at].0 == own_type);
        let has_attachment = |&at: &usize| given[at].1.contains("attachment:");
        let heir = alike.clone().find(has_attachment).or_else(|| alike.next());
        let is_kept = heir.is_some();
        if let Some(heir) = heir {
            for (kind, source) in given.drain(..heir) {
                self.draft.insert(index, first, kind, &source);
            }
            let (_, new) = given.remove(0);
            let whole = 0..own.len();
            self.check_seen(first, &Part::Whole, &whole, None)?;
            // A reply ends each source with a line end, whether or not it has one.
            if !own.lines().eq(new.lines()) {
                let new = StructuredFile::with_line_ends(own, &whole, &new);
                self.splices
                    .entry(first)
                    .or_default()
                    .push((whole, new, index));
            }
        }
        self.delete(index, first + usize::from(is_kept)..cells.end)?;
        (given.iter()).for_each(|(kind, source)| self.draft.insert(index, first + 1, kind, source));
        Ok(())
    }

    /// Returns the bytes of a cell's source that `part` names.
    fn bytes(&self, cell: usize, part: &CellPart) -> Result<Range<usize>> {
        let text = &self.sources[cell].text;
        let Some((first, last)) = part.lines else {
            return Ok(0..text.len());
        };
        let (lines, name) = (LineIndex::new(text), self.target(cell));
        let range = LineRange::new(first, last).and_then(|it| it.within(lines.count(), &name));
        let range = range.map_err(|it| Error::BadRequest(it.message.into()))?;
        Ok(lines.start(range.first - 1)..lines.start(range.last))
    }

    fn target(&self, cell: usize) -> String {
        format!("{}#{}", self.name, cell_name(cell, false))
    }

    fn edit_lines(&mut self, index: usize, part: &CellPart, item: &Item) -> Result<()> {
        let cell = part.cells.start;
        let (bytes, text) = (self.bytes(cell, part)?, &self.sources[cell].text);
        let (side, range, new) = match item {
            Item::Insert {
                side: Side::Before,
                new,
                ..
            } => (Some(Side::Before), bytes.start..bytes.start, &new[..]),
            Item::Insert { side, new, .. } => (Some(*side), bytes.end..bytes.end, &new[..]),
            Item::Write { new, .. } => (None, bytes.clone(), &new[..]),
            _ => (None, bytes.clone(), ""),
        };
        let (first, last) = part.lines.unwrap_or_default();
        self.check_seen(
            cell,
            &Part::Lines(first..=last.unwrap_or(usize::MAX)),
            &bytes,
            side,
        )?;
        // The last line of a source has no line end, and keeps none.
        let body = new.strip_suffix('\n').unwrap_or(new);
        let new = match range.end == text.len() && !text.ends_with('\n') {
            _ if new.is_empty() => String::new(),
            true if range.is_empty() && !text.is_empty() => format!("\n{body}"),
            true => body.to_owned(),
            false => format!("{body}\n"),
        };
        let new = StructuredFile::with_line_ends(text, &range, &new);
        self.splices
            .entry(cell)
            .or_default()
            .push((range, new, index));
        Ok(())
    }

    fn apply_splices(&mut self) -> Result<(), (usize, Error)> {
        for (cell, mut splices) in std::mem::take(&mut self.splices) {
            splices.sort_by_key(|(range, ..)| (range.start, range.end));
            if let Some([a, b]) = splices.array_windows().find(|[a, b]| b.0.start < a.0.end) {
                let (first, target) = (a.2.min(b.2) + 1, self.target(cell));
                let problem = format!("it overlaps edit {first} in {target}; merge them into one");
                return Err((a.2.max(b.2), Error::BadRequest(problem.into())));
            }
            let source = &mut self.sources[cell];
            source.change(splices.iter().map(|it| (&it.0, &it.1[..])));
            source.edit = splices.first().map(|it| it.2);
        }
        Ok(())
    }

    /// Returns false if `old` is in no source, but quotes the JSON of a notebook named as a whole.
    fn quote(
        &mut self,
        index: usize,
        part: &CellPart,
        quoted: (&str, &str, bool),
        is_whole: bool,
    ) -> Result<bool> {
        let cells = Vec::from_iter(part.cells.clone().filter(|it| !self.deleted.contains(it)));
        let haystack = |&cell: &usize| {
            Ok(Haystack {
                name: self.target(cell),
                text: &self.sources[cell].text,
                scope: match self.sources[cell].scopes.get(&index) {
                    Some(scope) => scope.clone(),
                    None => self.bytes(cell, part)?,
                },
            })
        };
        let haystacks = cells.iter().map(haystack).collect::<Result<Vec<_>>>()?;
        let what = if is_whole {
            "`old`"
        } else {
            "`old`, within that part,"
        };
        let found = match self.file.find(&haystacks, what, quoted) {
            Err(Error::NoMatch { path, what, .. })
                if is_whole && self.is_only_in_json(quoted.0) =>
            {
                if quoted.0.contains('"') {
                    return Ok(false);
                }
                let hint = format!(
                    ", in any cell's source. It is in an output, in metadata or in the JSON; to change \
                     that, name a key or lines, as in {0}#metadata or {0}:1-",
                    self.name
                );
                return Err(Error::NoMatch { path, what, hint });
            }
            found => found?,
        };
        self.inexact |= found.inexact;
        for run in found.splices.chunk_by(|a, b| a.0 == b.0) {
            let source = &mut self.sources[cells[run[0].0]];
            source.change(run.iter().map(|it| (&it.1, &it.2[..])));
            source.edit = Some(index);
        }
        Ok(true)
    }

    /// Text that an earlier item of the call took out of a source is still in the JSON too.
    fn is_only_in_json(&self, old: &str) -> bool {
        let text = self.file.text;
        (text.contains(old) || text.contains(&old.replace('\n', "\r\n")))
            && !(self.draft.notebook.cells.iter()).any(|it| it.source.contains(old))
    }
}
