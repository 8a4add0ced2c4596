//! Plans a list of edits.
//!
//! Items that replace by position (a file, lines or a symbol) refer to the text as it was before
//! the call, and are applied first. The other items then apply in order.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use vfs::RelPath;

use crate::draft::{Draft, Text};
use crate::limits::check_size;
use crate::plan::{FileId, Plan};
use crate::text::lines::LineIndex;
use crate::text::loose::{self, Fit};
use crate::text::{Splice, closest, exact, line_ends, parts};
use crate::{EditContext, Error, Item, Part, Result};

/// Says what an item has left to do after the first pass.
enum Remaining {
    Nothing,
    Everything,
    /// The item searches the range at this index of its file's `scopes`.
    Search(usize),
}

pub(crate) fn plan(plan: &mut Plan, items: &[Item], context: &EditContext) -> Result<()> {
    let in_item = |index: usize| move |error: Error| error.in_item(index, items.len());
    let mut first_pass = FirstPass {
        plan,
        context,
        splices: BTreeMap::new(),
        displaced: HashSet::new(),
    };
    let remaining = (items.iter().enumerate())
        .map(|(index, item)| first_pass.visit(index, item).map_err(in_item(index)))
        .collect::<Result<Vec<_>>>()?;
    first_pass.apply()?;
    for (index, (item, remaining)) in items.iter().zip(remaining).enumerate() {
        apply_in_order(plan, item, remaining, context).map_err(in_item(index))?;
    }
    Ok(())
}

struct FirstPass<'a, 'p> {
    plan: &'a mut Plan<'p>,
    context: &'a EditContext<'a>,
    /// Each splice comes with the index of the item that asked for it.
    splices: BTreeMap<FileId, Vec<(usize, Splice)>>,
    /// The items so far move or delete these files.
    displaced: HashSet<FileId>,
}

impl FirstPass<'_, '_> {
    fn visit(&mut self, index: usize, item: &Item) -> Result<Remaining> {
        match item {
            Item::Move { path, .. } | Item::Delete { path } => {
                self.displaced.insert(self.plan.entry(path)?);
                Ok(Remaining::Everything)
            }
            Item::Replace {
                part: Part::Whole, ..
            } => Ok(Remaining::Everything),
            Item::Replace { path, part, .. } => {
                let file = self.plan.content(path)?;
                let draft = self.plan.draft(file);
                let range = locate(draft, part, self.context)?;
                let text = draft.text()?;
                text.scopes.push(LineIndex::new(&text.string).widen(&range));
                Ok(Remaining::Search(text.scopes.len() - 1))
            }
            Item::Write { path, part, new } => {
                let file = self.plan.content(path)?;
                let displaced =
                    !self.displaced.is_empty() && self.displaced.contains(&self.plan.entry(path)?);
                if *part == Part::Whole && (displaced || !self.plan.draft(file).exists()) {
                    return Ok(Remaining::Everything);
                }
                let splice = replacement(self.plan.draft(file), part, new, self.context)?;
                self.splices.entry(file).or_default().push((index, splice));
                Ok(Remaining::Nothing)
            }
        }
    }

    fn apply(self) -> Result<()> {
        for (file, mut splices) in self.splices {
            let draft = self.plan.draft(file);
            splices.sort_by_key(|(_, splice)| splice.range.start);
            let overlap =
                |a: &Splice, b: &Splice| b.range.start < a.range.end || a.range == b.range;
            let mut pairs = splices.array_windows();
            if let Some([(a, _), (b, _)]) = pairs.find(|[(_, a), (_, b)]| overlap(a, b)) {
                let edits = format!("edits {} and {} overlap in ", a.min(b) + 1, a.max(b) + 1);
                let remedy = "; merge them into one";
                return Err(Error::bad_request(&edits, draft.path(), remedy));
            }
            let splices: Vec<_> = splices.into_iter().map(|(_, splice)| splice).collect();
            draft.splice(&splices)?;
        }
        Ok(())
    }
}

/// Returns the bytes of the file's text that `part` names.
fn locate(draft: &mut Draft, part: &Part, context: &EditContext) -> Result<Range<usize>> {
    let location = draft.location.clone();
    let text = &draft.text()?.string;
    match part {
        Part::Whole => Ok(0..text.len()),
        Part::Symbol(name) => (context.find_symbol)(&location, text, name),
        Part::Lines(range) => {
            let lines = LineIndex::new(text);
            let (first, last, count) = (*range.start(), *range.end(), lines.count());
            let last = if last == usize::MAX { count } else { last };
            if first == 0 || first > last || last > count {
                let problem =
                    format!(" ends at line {count}, so {first}-{last} is not a range of it");
                return Err(Error::bad_request("", &location.path, &problem));
            }
            Ok(lines.start(first - 1)..lines.start(last))
        }
    }
}

/// Returns the splice that replaces `part` with `new`, if the caller's guard allows it.
fn replacement(draft: &mut Draft, part: &Part, new: &str, context: &EditContext) -> Result<Splice> {
    let range = locate(draft, part, context)?;
    let location = draft.location.clone();
    let text = draft.text()?;
    let new = new
        .strip_prefix('\u{feff}')
        .filter(|_| range.start == 0 && text.hides_bom())
        .unwrap_or(new);
    let text = &text.string;
    if let Some(guard) = context.guard.filter(|_| !range.is_empty()) {
        guard(&location, text, part, LineIndex::new(text).covering(&range))?;
    }
    let splice = match part {
        Part::Whole => Splice::new(range, new),
        Part::Lines(_) => parts::replace_lines(text, range, new),
        Part::Symbol(_) => parts::replace_symbol(text, range, new),
    };
    Ok(with_line_ends(text, splice.range, &splice.new))
}

fn with_line_ends(text: &str, range: Range<usize>, new: &str) -> Splice {
    let new = line_ends::adapt(text, &range, new);
    Splice { range, new }
}

/// Creates the file, or replaces all of its text.
pub(crate) fn write_whole(draft: &mut Draft, new: &str, context: &EditContext) -> Result<()> {
    if !draft.exists() {
        return draft.create(new);
    }
    let splice = replacement(draft, &Part::Whole, new, context)?;
    draft.splice(&[splice])
}

fn apply_in_order(
    plan: &mut Plan,
    item: &Item,
    remaining: Remaining,
    context: &EditContext,
) -> Result<()> {
    let scope = match remaining {
        Remaining::Nothing => return Ok(()),
        Remaining::Everything => None,
        Remaining::Search(scope) => Some(scope),
    };
    match item {
        Item::Move { path, to } => plan.rename(path, to),
        Item::Delete { path } => plan.delete(path),
        Item::Write { path, new, .. } => {
            let draft = plan.content_draft(path)?;
            if draft.exists() {
                let problem = "an earlier edit already writes ";
                return Err(Error::bad_request(problem, draft.path(), "; merge the two"));
            }
            write_whole(draft, new, context)
        }
        Item::Replace {
            path,
            old,
            new,
            all,
            ..
        } => {
            let draft = plan.content_draft(path)?;
            let name = draft.path().clone();
            if old.is_empty() {
                // Agents' own tools create a file this way.
                if draft.exists() && !draft.text()?.string.is_empty() {
                    let rest = " is not; quote the text to replace, or leave `old` out to replace the file";
                    return Err(Error::bad_request("`old` is empty and ", &name, rest));
                }
                return write_whole(draft, new, context);
            }
            let old = &draft.masker.text(old);
            let text = draft.text()?;
            let scope = scope
                .and_then(|scope| text.scopes.get(scope).cloned())
                .unwrap_or(0..text.string.len());
            let (splices, inexact) = find(&name, text, scope, old, new, *all)?;
            text.inexact |= inexact;
            draft.splice(&splices)
        }
    }
}

/// Returns the splices that replace `old`, and whether whitespace had to be ignored to find it.
fn find(
    path: &RelPath,
    file: &Text,
    scope: Range<usize>,
    old: &str,
    new: &str,
    all: bool,
) -> Result<(Vec<Splice>, bool)> {
    let text = &file.string;
    let in_file = |range: &Range<usize>| scope.start + range.start..scope.start + range.end;
    let ambiguous = |starts: Vec<usize>, remedy| {
        let lines = LineIndex::new(text);
        let number = |start| lines.index_at(scope.start + start) + 1;
        let numbers: Vec<_> = starts.into_iter().map(number).collect();
        Error::ambiguous(path, "`old`", &numbers, remedy)
    };
    let mut found = exact::find(&text[scope.clone()], old, !all);
    if file.originals.has_values() {
        // The name in a marker is no part of the file, so a match must not begin or end there.
        let markers: Vec<_> = secrets::markers(&text[scope.clone()]).collect();
        let is_inside = |at| {
            let next = markers.get(markers.partition_point(|it| it.end <= at));
            next.is_some_and(|it| it.start < at)
        };
        found.retain(|it| !is_inside(it.start) && !is_inside(it.end));
    }
    if found.len() > 1 && !all {
        let starts = found.iter().map(|range| range.start).collect();
        let remedy = "quote more of the text round it, or set all: true";
        return Err(ambiguous(starts, remedy));
    }
    if !found.is_empty() {
        let converts_line_ends = old.contains("\r\n") && old.replace("\r\n", "\n") == new;
        let splice = |range| match converts_line_ends {
            true => Splice::new(in_file(range), new),
            false => with_line_ends(text, in_file(range), new),
        };
        // The size is checked before `new` is copied for each match.
        check_size(path, found.len() as u64 * new.len() as u64)?;
        return Ok((found.iter().map(splice).collect(), false));
    }
    match loose::fit(&text[scope.clone()], old, new) {
        Fit::Once(Splice { range, new }) => {
            Ok((vec![with_line_ends(text, in_file(&range), &new)], true))
        }
        Fit::Several(starts) => Err(ambiguous(
            starts,
            "none has the same indentation and trailing space, so quote one exactly",
        )),
        Fit::Nowhere => {
            let what = match scope.len() < text.len() {
                true => "`old`, within that part,",
                false => "`old`",
            };
            Err(closest::no_match(path, what, text, old))
        }
    }
}
