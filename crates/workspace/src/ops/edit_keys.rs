//! Plans the edits of a data file's keys.

use std::ops::Range;

use edit::{
    Error, Haystack, Item, Part, ReplaceGuard, Result, Side, StructuredFile, StructuredPlan,
};
use syntax::{DataFile, KeyEdit, Operation, Refusal, Symbol, fills_its_lines};

use super::document::part_location;
use super::symbols::{find_symbols, select_symbol, symbol_error};
use crate::Request;

struct Planner<'a> {
    name: String,
    file: &'a StructuredFile<'a>,
    data: &'a DataFile<'a>,
    guard: Option<ReplaceGuard<'a>>,
}

impl Request<'_> {
    pub(super) fn plan_keys(
        &self,
        file: &StructuredFile,
        items: &[(usize, &Item)],
        guard: Option<ReplaceGuard>,
    ) -> StructuredPlan {
        let mut plan = StructuredPlan::default();
        let keyed = Vec::from_iter(
            items
                .iter()
                .filter_map(|&(index, item)| match item.part()? {
                    Part::Symbol(key) => Some((index, item, key)),
                    _ => None,
                }),
        );
        // If the file has no outline, each item gets that error as one of any other file would.
        let path = file.location.path.as_path();
        let Some(Ok(data)) = (!keyed.is_empty()).then(|| DataFile::parse(path, file.text)) else {
            return plan;
        };
        let planner = Planner {
            name: self.show(&file.location.path),
            file,
            data: &data,
            guard,
        };
        let mut edits = Vec::new();
        for (index, item, key) in keyed {
            match planner.add(index, item, key, &mut edits, &mut plan) {
                Ok(is_taken) => plan.taken.extend(is_taken.then_some(index)),
                Err(error) => {
                    plan.taken.push(index);
                    plan.failures.push((index, error));
                }
            }
        }
        add_splices(&mut plan, &planner.name, data.splices(&edits));
        plan
    }
}

/// Adds the result of planning the file `name`.
pub(super) fn add_splices(
    plan: &mut StructuredPlan,
    name: &str,
    splices: Result<Vec<syntax::Splice>, Refusal>,
) {
    match splices {
        Ok(splices) => {
            (plan.splices).extend(splices.into_iter().map(|it| (it.edit, it.range, it.new)))
        }
        Err(refusal) => plan.failures.push((refusal.edit, refused(name, &refusal))),
    }
}

pub(super) fn refused(name: &str, refusal: &Refusal) -> Error {
    Error::BadRequest(format!("cannot edit {name}: {}", refusal.reason).into())
}

impl<'a> Planner<'a> {
    /// Returns false for an item that is better planned as in any text.
    fn add(
        &self,
        number: usize,
        item: &'a Item,
        key: &'a str,
        edits: &mut Vec<KeyEdit<'a>>,
        plan: &mut StructuredPlan,
    ) -> Result<bool> {
        self.file.check_deadline()?;
        let (outline, text) = (self.data.outline(), self.file.text);
        let entries = match self.data.merges_entries() {
            true => find_symbols(outline, &self.name, key),
            false => select_symbol(outline, &self.name, key).map(|it| vec![it]),
        };
        let entries = entries.map_err(symbol_error)?;
        let runs = outline.runs(&entries);
        let bytes = |&(first, last): &(&Symbol, &Symbol)| first.bytes.start..last.bytes.end;
        let operation = match item {
            Item::Replace { .. }
                if entries.len() == 1 && fills_its_lines(text, &entries[0].bytes) =>
            {
                return Ok(false);
            }
            Item::Replace { old, new, all, .. } => {
                let haystacks = Vec::from_iter(runs.iter().map(|run| Haystack {
                    name: self.name.clone(),
                    text,
                    scope: self.scope(bytes(run)),
                }));
                let found =
                    (self.file).find(&haystacks, "`old`, within that part,", (old, new, *all))?;
                plan.inexact |= found.inexact;
                (plan.splices).extend(
                    found
                        .splices
                        .into_iter()
                        .map(|(_, range, new)| (number, range, new)),
                );
                return Ok(true);
            }
            Item::Insert {
                side: Side::Before,
                new,
                ..
            } => Operation::InsertBefore(new),
            Item::Insert {
                side: Side::After,
                new,
                ..
            } => Operation::InsertAfter(new),
            Item::Write { new, .. } => Operation::Replace(new),
            _ => Operation::Delete,
        };
        if matches!(operation, Operation::Replace(_) | Operation::Delete) {
            runs.iter()
                .try_for_each(|run| self.check_seen(key, run.0, bytes(run)))?;
        }
        edits.push(KeyEdit {
            number,
            key,
            entries,
            operation,
        });
        Ok(true)
    }

    /// `old` may quote an entry's indentation and comma, but nothing of a neighbour on its line.
    fn scope(&self, bytes: Range<usize>) -> Range<usize> {
        let lines = &self.file.lines;
        match fills_its_lines(self.file.text, &bytes) {
            true => {
                lines.start(lines.covering(&bytes).start)..lines.start(lines.covering(&bytes).end)
            }
            false => bytes,
        }
    }

    /// An entry that shares its lines may also have been shown by itself, or within another.
    fn check_seen(&self, key: &str, first: &Symbol, bytes: Range<usize>) -> Result<()> {
        let (Some(guard), file) = (self.guard, self.file) else {
            return Ok(());
        };
        let (part, lines) = (Part::Symbol(key.to_owned()), file.lines.covering(&bytes));
        let Err(refusal) = guard(file.location, &file.lines, &part, lines, None) else {
            return Ok(());
        };
        let outline = self.data.outline();
        let holders = outline.ancestors(first).map(|it| (it, it.bytes.clone()));
        let was_shown = |(entry, bytes): (&Symbol, Range<usize>)| {
            let location = part_location(file.location, &outline.qualified_name(entry));
            let lines = edit::LineIndex::new(&file.text[bytes]);
            guard(&location, &lines, &Part::Whole, 0..lines.count(), None).is_ok()
        };
        match [(first, bytes.clone())]
            .into_iter()
            .chain(holders)
            .any(was_shown)
        {
            true => Ok(()),
            false if fills_its_lines(file.text, &bytes) => Err(refusal),
            false => {
                let problem =
                    "has not been shown to you as it is now; read it, or quote the text as `old`";
                Err(Error::Conflict(
                    format!("{}#{key} {problem}", self.name).into(),
                ))
            }
        }
    }
}
