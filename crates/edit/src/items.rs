//! Plans a list of edits.
//!
//! Items that go by position (a file, lines or a symbol) refer to the text as it was before
//! the call, and are applied first. The other items then apply in order.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

use crate::deadline::Deadline;
use crate::draft::Draft;
use crate::plan::{FileId, Plan};
use crate::replace::{CallKeys, Replacement, Replacer};
use crate::rewrite::{self, Tracked};
use crate::structure::Planned;
use crate::text::parts::Surroundings;
use crate::text::{Splice, insert, line_ends, parts, statements};
use crate::{EditContext, Error, Item, Part, Result, Rewrite, Side};

/// Planning goes on after an item fails, until this many have, so that one reply names them all.
const MAX_FAILURES: usize = 5;

/// Says what an item has left to do after the first pass.
enum Remaining {
    Nothing,
    Everything,
    /// The item searches the range at this index of its file's `scopes`.
    Search(usize),
    Rewrite(Vec<Tracked>),
}

pub(crate) fn plan(
    plan: &mut Plan,
    items: &[Item],
    structured: Planned,
    context: &EditContext,
    deadline: &Deadline,
) -> Result<()> {
    let mut failures = Vec::new();
    let planned = plan_items(
        plan,
        items,
        structured,
        context,
        deadline,
        &mut |index, error| {
            let is_final = !error.is_about_text() || failures.len() + 1 == MAX_FAILURES;
            failures.push((index, error.in_item(index, items.len())));
            if is_final {
                Err(Error::Cancelled)
            } else {
                Ok(())
            }
        },
    );
    failures.sort_by_key(|(index, _)| *index);
    let mut failures = Vec::from_iter(failures.into_iter().map(|(_, error)| error));
    match failures.len() {
        0 => planned,
        1 => Err(failures.remove(0)),
        _ => Err(Error::InItems(failures)),
    }
}

/// Hands each item's error to `fail`, and stops if that fails too.
fn plan_items(
    plan: &mut Plan,
    items: &[Item],
    structured: Planned,
    context: &EditContext,
    deadline: &Deadline,
    fail: &mut dyn FnMut(usize, Error) -> Result<()>,
) -> Result<()> {
    let mut first_pass = FirstPass {
        plan,
        context,
        splices: BTreeMap::new(),
        displaced: HashSet::new(),
        parts: count_parts(items),
    };
    for (index, error) in structured.failures {
        fail(index, error)?;
    }
    for (file, index, splice) in structured.splices {
        first_pass
            .splices
            .entry(file)
            .or_default()
            .push((index, None, splice));
    }
    let remaining = (items.iter().enumerate())
        .map(|(index, item)| {
            deadline.check()?;
            if structured.taken.contains(&index) {
                return Ok(Remaining::Nothing);
            }
            let visited = first_pass.visit(index, item);
            visited.or_else(|error| fail(index, error).map(|()| Remaining::Nothing))
        })
        .collect::<Result<Vec<_>>>()?;
    first_pass.apply()?;
    let mut second_pass = SecondPass {
        plan,
        context,
        deadline,
        keys: CallKeys::new(items),
        replacers: BTreeMap::new(),
        last: Vec::new(),
    };
    for (index, (item, remaining)) in items.iter().zip(remaining).enumerate() {
        deadline.check()?;
        (second_pass.apply(index, item, remaining)).or_else(|error| fail(index, error))?;
    }
    second_pass.finish()
}

fn count_parts(items: &[Item]) -> HashMap<String, usize> {
    let mut counts = HashMap::new();
    for item in items {
        if let Item::Write { path, .. } | Item::Insert { path, .. } | Item::Remove { path, .. } =
            item
        {
            *counts.entry(path.clone()).or_default() += 1;
        }
    }
    counts
}

struct FirstPass<'a, 'p> {
    /// How many items replace, remove or insert beside a part of each path.
    parts: HashMap<String, usize>,
    plan: &'a mut Plan<'p>,
    context: &'a EditContext<'a>,
    /// Each splice comes with the index of the item that asked for it, and an insertion's side.
    splices: BTreeMap<FileId, Vec<(usize, Option<Side>, Splice)>>,
    /// The items so far move or delete these files.
    displaced: HashSet<FileId>,
}

impl FirstPass<'_, '_> {
    fn is_alone(&self, path: &str) -> bool {
        self.parts.get(path).is_none_or(|it| *it == 1)
    }

    fn visit(&mut self, index: usize, item: &Item) -> Result<Remaining> {
        match item {
            Item::Move { path, .. } | Item::Delete { path } => {
                self.displaced.insert(self.plan.entry(path)?);
                Ok(Remaining::Everything)
            }
            Item::Rewrite(rewrite) => {
                for (path, _) in &rewrite.moves {
                    self.displaced.insert(self.plan.entry(path)?);
                }
                rewrite::track(self.plan, rewrite).map(Remaining::Rewrite)
            }
            Item::Replace {
                part: Part::Whole, ..
            } => Ok(Remaining::Everything),
            Item::Replace { path, part, .. } => {
                let file = self.plan.content(path)?;
                let draft = self.plan.draft(file);
                let range = locate(draft, part, self.context)?;
                let text = draft.text()?;
                text.scopes.push(text.lines().widen(&range));
                Ok(Remaining::Search(text.scopes.len() - 1))
            }
            Item::Remove { path, part } => {
                let (path, part, new) = (path.clone(), part.clone(), String::new());
                self.visit(index, &Item::Write { path, part, new })
            }
            Item::Write { path, part, new } => {
                let file = self.plan.content(path)?;
                let displaced =
                    !self.displaced.is_empty() && self.displaced.contains(&self.plan.entry(path)?);
                if *part == Part::Whole && (displaced || !self.plan.draft(file).exists()) {
                    return Ok(Remaining::Everything);
                }
                let is_alone = self.is_alone(path);
                let splice = replacement(self.plan.draft(file), part, new, self.context, is_alone)?;
                self.splices
                    .entry(file)
                    .or_default()
                    .push((index, None, splice));
                Ok(Remaining::Nothing)
            }
            Item::Insert {
                path,
                part,
                side,
                new,
            } => {
                let file = self.plan.content(path)?;
                let is_alone = self.is_alone(path);
                let splice = insertion(
                    self.plan.draft(file),
                    part,
                    *side,
                    new,
                    self.context,
                    is_alone,
                )?;
                self.splices
                    .entry(file)
                    .or_default()
                    .push((index, Some(*side), splice));
                Ok(Remaining::Nothing)
            }
        }
    }

    fn apply(self) -> Result<()> {
        for (file, mut splices) in self.splices {
            let draft = self.plan.draft(file);
            splices.sort_by_key(|(_, side, it)| (it.range.start, it.range.end, *side));
            let overlap = splices.array_windows().find(|[(_, _, a), (_, side, b)]| {
                b.range.start < a.range.end || a.range == b.range && side.is_none()
            });
            if let Some([(a, ..), (b, ..)]) = overlap {
                let edits = format!("edits {} and {} overlap in ", a.min(b) + 1, a.max(b) + 1);
                let remedy = "; merge them into one";
                return Err(Error::bad_request(&edits, draft.path(), remedy));
            }
            let splices: Vec<_> = splices.into_iter().map(|(.., splice)| splice).collect();
            draft.splice(&splices)?;
        }
        Ok(())
    }
}

/// Returns the bytes of the file's text that `part` names.
fn locate(draft: &mut Draft, part: &Part, context: &EditContext) -> Result<Range<usize>> {
    let location = draft.location.clone();
    let lines = draft.text()?.lines();
    let text = lines.text();
    match part {
        Part::Whole => Ok(0..text.len()),
        Part::Symbol(name) => (context.find_symbol)(&location, text, name),
        Part::Lines(range) => {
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
fn replacement(
    draft: &mut Draft,
    part: &Part,
    new: &str,
    context: &EditContext,
    is_alone: bool,
) -> Result<Splice> {
    let range = locate(draft, part, context)?;
    let location = draft.location.clone();
    let text = draft.text()?;
    let new = new
        .strip_prefix('\u{feff}')
        .filter(|_| range.start == 0 && text.hides_bom())
        .unwrap_or(new);
    let (lines, text) = (text.lines(), &text.string);
    if let Some(guard) = context.guard.filter(|_| !range.is_empty()) {
        guard(&location, &lines, part, lines.covering(&range), None)?;
    }
    let splice = match part {
        Part::Whole => Splice::new(range, new),
        Part::Lines(_) => parts::replace_lines(text, range, new),
        Part::Symbol(name)
            if new.trim().is_empty() && !statements::is_detachable(&lines, &range) =>
        {
            let problem =
                format!("#{name} shares its statement with other code; quote that as `old`");
            return Err(Error::bad_request("", &location.path, &problem));
        }
        Part::Symbol(_) => {
            let literals = &|it: &str| (context.find_literals)(&location, it);
            let annotations =
                || (context.find_annotations)(&location, text, lines.index_at(range.start) + 1);
            let first_line = new.trim().is_empty().then(annotations).flatten();
            let range = first_line.map_or(range.start, |it| lines.start(it - 1))..range.end;
            parts::replace_symbol(&lines, range, new, Surroundings { literals, is_alone })
        }
    };
    Ok(line_ends::splice(text, splice.range, &splice.new))
}

/// Returns the splice that adds `new` beside `part`, if the caller's guard allows it.
fn insertion(
    draft: &mut Draft,
    part: &Part,
    side: Side,
    new: &str,
    context: &EditContext,
    is_alone: bool,
) -> Result<Splice> {
    let range = locate(draft, part, context)?;
    let location = draft.location.clone();
    let lines = draft.text()?.lines();
    let (text, own) = (lines.text(), lines.covering(&range));
    let Part::Symbol(name) = part else {
        if let (Some(guard), Part::Lines(_)) = (context.guard, part) {
            guard(&location, &lines, part, own, Some(side))?;
        }
        let offset = if side == Side::Before {
            range.start
        } else {
            range.end
        };
        return Ok(insert::at(text, offset, new));
    };
    let comment = (context.find_comment)(&location, text, own.start + 1);
    let first_line = comment.map_or(own.start, |line| line - 1);
    let literals = &|it: &str| (context.find_literals)(&location, it);
    let surroundings = Surroundings { literals, is_alone };
    insert::beside_symbol(&lines, range, first_line, side, new, surroundings).ok_or_else(|| {
        let problem = format!("#{name} shares its line with other code; quote that line as `old`");
        Error::bad_request("", &location.path, &problem)
    })
}

/// Creates the file, or replaces all of its text.
pub(crate) fn write_whole(draft: &mut Draft, new: &str, context: &EditContext) -> Result<()> {
    if !draft.exists() {
        return draft.create(new);
    }
    let splice = replacement(draft, &Part::Whole, new, context, true)?;
    draft.splice(&[splice])
}

struct SecondPass<'a, 'p> {
    plan: &'a mut Plan<'p>,
    context: &'a EditContext<'a>,
    deadline: &'a Deadline,
    keys: CallKeys<'a>,
    replacers: BTreeMap<FileId, Replacer>,
    /// The rewrites that wait for all other items.
    last: Vec<(&'a Rewrite, Vec<Tracked>)>,
}

impl<'a> SecondPass<'a, '_> {
    fn apply(&mut self, index: usize, item: &'a Item, remaining: Remaining) -> Result<()> {
        let scope = match remaining {
            Remaining::Nothing => return Ok(()),
            Remaining::Everything => None,
            Remaining::Search(scope) => Some(scope),
            Remaining::Rewrite(tracked) => return self.rewrite(item, tracked),
        };
        match item {
            Item::Insert { .. } | Item::Remove { .. } | Item::Rewrite(_) => Ok(()),
            Item::Move { path, to } => {
                let file = self.plan.entry(path)?;
                self.flush(file)?;
                self.plan.rename(path, to)
            }
            Item::Delete { path } => {
                self.replacers.remove(&self.plan.entry(path)?);
                self.plan.delete(path)
            }
            Item::Write { path, new, .. } => {
                let draft = self.plan.content_draft(path)?;
                if draft.exists() {
                    let problem = "an earlier edit already writes ";
                    return Err(Error::bad_request(problem, draft.path(), "; merge the two"));
                }
                write_whole(draft, new, self.context)
            }
            // Agents' own tools create a file this way.
            Item::Replace { path, old, new, .. } if old.is_empty() => {
                let file = self.plan.content(path)?;
                self.flush(file)?;
                let draft = self.plan.draft(file);
                if draft.exists() && !draft.text()?.string.is_empty() {
                    let rest = " is not; quote the text to replace, or leave `old` out to replace the file";
                    return Err(Error::bad_request(
                        "`old` is empty and ",
                        draft.path(),
                        rest,
                    ));
                }
                write_whole(draft, new, self.context)
            }
            Item::Replace {
                path,
                old,
                new,
                all,
                ..
            } => {
                let file = self.plan.content(path)?;
                let draft = self.plan.draft(file);
                let item = Replacement {
                    index,
                    scope,
                    old: &draft.masker.text(old),
                    new,
                    all: *all,
                    deadline: self.deadline,
                };
                let replacer = self.replacers.entry(file).or_default();
                replacer.replace(draft, &item, &self.keys)
            }
        }
    }

    fn flush(&mut self, file: FileId) -> Result<()> {
        let replacer = self.replacers.remove(&file);
        replacer.map_or(Ok(()), |mut it| it.flush(self.plan.draft(file)))
    }

    fn rewrite(&mut self, item: &'a Item, tracked: Vec<Tracked>) -> Result<()> {
        let Item::Rewrite(rewrite) = item else {
            return Ok(());
        };
        self.flush_all()?;
        match rewrite.is_last {
            true => self.last.push((rewrite, tracked)),
            false => rewrite::apply(self.plan, rewrite, &tracked)?,
        }
        (rewrite.moves.iter()).try_for_each(|(from, to)| self.plan.rename(from, to))
    }

    fn flush_all(&mut self) -> Result<()> {
        let mut replacers = std::mem::take(&mut self.replacers).into_iter();
        replacers.try_for_each(|(file, mut it)| it.flush(self.plan.draft(file)))
    }

    fn finish(mut self) -> Result<()> {
        self.flush_all()?;
        (self.last.iter()).try_for_each(|(it, tracked)| rewrite::apply(self.plan, it, tracked))
    }
}
