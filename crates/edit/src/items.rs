//! Plans a list of edits.
//!
//! What is replaced by position (a file, lines or a symbol) is found in the text as it was
//! before the call, and is replaced first. The other items then apply in order.

use std::collections::{BTreeMap, HashSet};
use std::ops::{Range, RangeInclusive};

use vfs::{Location, RelPath};

use crate::error::Message;
use crate::plan::{FileId, Plan};
use crate::text::lines::Lines;
use crate::text::loose::{self, Fit};
use crate::text::{Splice, closest, exact, line_ends, parts};
use crate::{Error, Result};

#[derive(Debug, Clone)]
pub enum Item {
    /// Replaces the one place, or `all` places, where `old` stands within `part`.
    Replace {
        path: String,
        part: Part,
        old: String,
        new: String,
        all: bool,
    },
    /// Replaces `part`. For a whole file that does not exist, creates it and its folders.
    Write {
        path: String,
        part: Part,
        new: String,
    },
    Move {
        path: String,
        to: String,
    },
    Delete {
        path: String,
    },
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Part {
    Whole,
    /// Counted from 1. An end of `usize::MAX` is the last line.
    Lines(RangeInclusive<usize>),
    Symbol(String),
}

/// What the caller knows and the editor does not. It is asked while other edits are
/// held off, about the very text that will be changed.
pub trait Context {
    /// The bytes of `text` that make up the one symbol called `name`.
    fn symbol(&self, file: &Location, text: &str, name: &str) -> Result<Range<usize>>;

    /// May refuse to have `lines` of `text` (indexed from 0) replaced without being quoted.
    fn may_replace(
        &self,
        file: &Location,
        text: &str,
        part: &Part,
        lines: Range<usize>,
    ) -> Result<()>;
}

/// Knows no symbols, and allows everything.
pub struct Unchecked;

impl Context for Unchecked {
    fn symbol(&self, file: &Location, _: &str, name: &str) -> Result<Range<usize>> {
        Err(Error::NotFound(format!(
            "no symbol {name} is known in {}",
            file.path
        )))
    }

    fn may_replace(&self, _: &Location, _: &str, _: &Part, _: Range<usize>) -> Result<()> {
        Ok(())
    }
}

/// What the first pass left for an item to do.
enum Remaining {
    Nothing,
    Everything,
    /// To search this one of its file's scopes.
    Search(usize),
}

pub(crate) fn plan(plan: &mut Plan, items: &[Item], context: &dyn Context) -> Result<()> {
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
    context: &'a dyn Context,
    /// With the index of the item that asked for each.
    splices: BTreeMap<FileId, Vec<(usize, Splice)>>,
    /// The files that the items so far move or delete.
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
                let range = locate(self.plan, file, part, self.context)?;
                let text = self.plan.draft(file).text()?;
                let lines = Lines::new(&text.string);
                let covered = lines.covering(&range);
                text.scopes
                    .push(lines.start(covered.start)..lines.start(covered.end));
                Ok(Remaining::Search(text.scopes.len() - 1))
            }
            Item::Write { path, part, new } => {
                let file = self.plan.content(path)?;
                let displaced =
                    !self.displaced.is_empty() && self.displaced.contains(&self.plan.entry(path)?);
                if *part == Part::Whole && (displaced || !self.plan.draft(file).exists()) {
                    return Ok(Remaining::Everything);
                }
                let splice = replacement(self.plan, file, part, new, self.context)?;
                self.splices.entry(file).or_default().push((index, splice));
                Ok(Remaining::Nothing)
            }
        }
    }

    fn apply(self) -> Result<()> {
        for (file, mut splices) in self.splices {
            let draft = self.plan.draft(file);
            let path = draft.path().clone();
            splices.sort_by_key(|(_, splice)| splice.range.start);
            let overlap =
                |a: &Splice, b: &Splice| b.range.start < a.range.end || a.range == b.range;
            if let Some(pair) = splices
                .windows(2)
                .find(|pair| overlap(&pair[0].1, &pair[1].1))
            {
                let (a, b) = (pair[0].0.min(pair[1].0) + 1, pair[0].0.max(pair[1].0) + 1);
                return Err(Error::BadRequest(Message::naming(
                    format!("edits {a} and {b} overlap in "),
                    &path,
                    "; merge them into one",
                )));
            }
            let splices: Vec<_> = splices.into_iter().map(|(_, splice)| splice).collect();
            draft.text()?.splice(&path, &splices)?;
        }
        Ok(())
    }
}

fn locate(
    plan: &mut Plan,
    file: FileId,
    part: &Part,
    context: &dyn Context,
) -> Result<Range<usize>> {
    let draft = plan.draft(file);
    let location = draft.location.clone();
    let text = &draft.text()?.string;
    match part {
        Part::Whole => Ok(0..text.len()),
        Part::Symbol(name) => context.symbol(&location, text, name),
        Part::Lines(range) => {
            let lines = Lines::new(text);
            let count = lines.count();
            let (first, last) = (
                *range.start(),
                if *range.end() == usize::MAX {
                    count
                } else {
                    *range.end()
                },
            );
            if first == 0 || first > last || last > count {
                return Err(Error::BadRequest(Message::naming(
                    "",
                    &location.path,
                    format!(" ends at line {count}, so {first}-{last} is not a range of it"),
                )));
            }
            Ok(lines.start(first - 1)..lines.start(last))
        }
    }
}

fn replacement(
    plan: &mut Plan,
    file: FileId,
    part: &Part,
    new: &str,
    context: &dyn Context,
) -> Result<Splice> {
    let range = locate(plan, file, part, context)?;
    let draft = plan.draft(file);
    let location = draft.location.clone();
    let text = draft.text()?;
    let new = new
        .strip_prefix('\u{feff}')
        .filter(|_| range.start == 0 && text.hides_bom())
        .unwrap_or(new);
    let text = &text.string;
    if !range.is_empty() {
        context.may_replace(&location, text, part, Lines::new(text).covering(&range))?;
    }
    let splice = match part {
        Part::Whole => Splice {
            range,
            new: new.into(),
        },
        Part::Lines(_) => parts::replace_lines(text, range, new),
        Part::Symbol(_) => parts::replace_symbol(text, range, new),
    };
    Ok(with_line_ends(text, splice))
}

fn with_line_ends(text: &str, splice: Splice) -> Splice {
    Splice {
        new: line_ends::adapt(text, &splice.range, &splice.new),
        range: splice.range,
    }
}

/// Creates the file, or replaces all of its text.
pub(crate) fn write_whole(
    plan: &mut Plan,
    path: &str,
    new: &str,
    context: &dyn Context,
) -> Result<FileId> {
    let file = plan.content(path)?;
    if plan.draft(file).exists() {
        let splice = replacement(plan, file, &Part::Whole, new, context)?;
        let path = plan.draft(file).path().clone();
        plan.draft(file).text()?.splice(&path, &[splice])?;
    } else {
        plan.draft(file).create(new);
    }
    Ok(file)
}

fn apply_in_order(
    plan: &mut Plan,
    item: &Item,
    remaining: Remaining,
    context: &dyn Context,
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
            let file = plan.content(path)?;
            let draft = plan.draft(file);
            if draft.exists() {
                return Err(Error::BadRequest(Message::naming(
                    "an earlier edit already writes ",
                    draft.path(),
                    "; merge the two",
                )));
            }
            write_whole(plan, path, new, context).map(drop)
        }
        Item::Replace {
            path,
            old,
            new,
            all,
            ..
        } => {
            let file = plan.content(path)?;
            let draft = plan.draft(file);
            let name = draft.path().clone();
            if old.is_empty() {
                // Agents' own tools create a file this way.
                if draft.exists() && !draft.text()?.string.is_empty() {
                    return Err(Error::BadRequest(Message::naming(
                        "`old` is empty and ",
                        &name,
                        " is not; quote the text to replace, or leave `old` out to replace the file",
                    )));
                }
                return write_whole(plan, path, new, context).map(drop);
            }
            let text = draft.text()?;
            let scope = scope
                .and_then(|scope| text.scopes.get(scope).cloned())
                .unwrap_or(0..text.string.len());
            let (splices, inexact) = find(&name, &text.string, scope, old, new, *all)?;
            text.inexact |= inexact;
            text.splice(&name, &splices)
        }
    }
}

/// The splices that replace `old`, and whether space had to be ignored to find it.
fn find(
    path: &RelPath,
    text: &str,
    scope: Range<usize>,
    old: &str,
    new: &str,
    all: bool,
) -> Result<(Vec<Splice>, bool)> {
    let in_file = |range: &Range<usize>| scope.start + range.start..scope.start + range.end;
    let ambiguous = |starts: Vec<usize>, remedy| {
        let lines = Lines::new(text);
        let numbers: Vec<_> = starts
            .iter()
            .map(|start| lines.index_at(scope.start + start) + 1)
            .collect();
        Error::ambiguous(path, "`old`", &numbers, remedy)
    };
    let found = exact::find(&text[scope.clone()], old, !all);
    if found.len() > 1 && !all {
        let starts = found.iter().map(|range| range.start).collect();
        return Err(ambiguous(
            starts,
            "quote more of the text round it, or set all: true",
        ));
    }
    if !found.is_empty() {
        let converts_line_ends = old.contains("\r\n") && old.replace("\r\n", "\n") == new;
        let splice = |range| match (Splice {
            range: in_file(range),
            new: new.into(),
        }) {
            splice if converts_line_ends => splice,
            splice => with_line_ends(text, splice),
        };
        // Refuse before the copies are made.
        crate::draft::check_size(path, found.len() as u64 * new.len() as u64)?;
        return Ok((found.iter().map(splice).collect(), false));
    }
    match loose::fit(&text[scope.clone()], old, new) {
        Fit::Once(Splice { range, new }) => Ok((
            vec![with_line_ends(
                text,
                Splice {
                    range: in_file(&range),
                    new,
                },
            )],
            true,
        )),
        Fit::Several(starts) => Err(ambiguous(
            starts,
            "none has the same indentation and trailing space, so quote one exactly",
        )),
        Fit::Nowhere => {
            let what = if scope.len() < text.len() {
                "`old`, within that part,"
            } else {
                "`old`"
            };
            Err(Error::NoMatch {
                path: path.clone(),
                what: what.into(),
                hint: closest::hint(path, text, old),
            })
        }
    }
}
