//! Lets the caller plan the items that name the parts of a structured file, such as the keys of
//! JSON or the cells of a notebook, which cannot be replaced as plain text.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use secrets::Masker;
use vfs::{Location, RelPath};

use crate::deadline::Deadline;
use crate::plan::{FileId, Plan};
use crate::replace::{Miss, Replacement};
use crate::text::lines::LineIndex;
use crate::text::{Splice, closest, line_ends};
use crate::{Error, Item, Result};

/// An ambiguous `old` has this many of its places listed.
const LISTED_PLACES: usize = 10;

pub trait Structure {
    /// Tells from a path alone whether its items are offered to [`Structure::plan`].
    fn covers(&self, path: &str) -> bool;
    /// Plans any of `items`, each of which comes with its index, in the text before the call.
    fn plan(&self, file: &StructuredFile, items: &[(usize, &Item)]) -> StructuredPlan;
}

pub struct StructuredFile<'a> {
    pub location: &'a Location,
    pub lines: LineIndex<'a>,
    pub text: &'a str,
    masker: &'a Masker,
    deadline: &'a Deadline,
}

#[derive(Default)]
pub struct StructuredPlan {
    /// The items that need nothing more. The others are planned as in any text.
    pub taken: Vec<usize>,
    /// Each has its item's index. Its line ends are converted to those of the file.
    pub splices: Vec<(usize, Range<usize>, String)>,
    pub failures: Vec<(usize, Error)>,
    /// Some text matched only when indentation or trailing space was ignored.
    pub inexact: bool,
}

/// A text in which `old` is looked for.
pub struct Haystack<'a> {
    /// The target that a line's number may follow.
    pub name: String,
    pub text: &'a str,
    pub scope: Range<usize>,
}

/// The replacements for one `old`, in order, each with the index of its haystack.
pub struct Matches {
    pub splices: Vec<(usize, Range<usize>, String)>,
    pub inexact: bool,
}

impl StructuredFile<'_> {
    pub fn check_deadline(&self) -> Result<()> {
        self.deadline.check()
    }

    /// Returns `new` with the line ends of the part of `text` that it replaces.
    pub fn with_line_ends(text: &str, range: &Range<usize>, new: &str) -> String {
        line_ends::adapt(text, range, new)
    }

    /// Finds `old` in several texts by the rules for one file. `what` names it in an error.
    pub fn find(
        &self,
        haystacks: &[Haystack],
        what: &str,
        (old, new, all): (&str, &str, bool),
    ) -> Result<Matches> {
        let (old, deadline) = (&self.masker.text(old), self.deadline);
        let item = Replacement {
            index: 0,
            scope: None,
            old,
            new,
            all,
            deadline,
        };
        let path = &self.location.path;
        for inexact in [false, true] {
            let (mut splices, mut starts, mut total) = (Vec::new(), Vec::new(), 0);
            for (index, Haystack { text, scope, .. }) in haystacks.iter().enumerate() {
                let found = match inexact {
                    false => {
                        item.find_exactly(path, !self.masker.is_empty(), text, scope.clone())?
                    }
                    true => item.find_loosely(text, scope.clone())?,
                };
                match found {
                    Ok(found) => {
                        total += found.len();
                        starts.extend(found.iter().map(|it| (index, it.range.start)));
                        splices.extend(found.into_iter().map(|it| (index, it.range, it.new)));
                    }
                    Err(Miss::Several(several)) => {
                        total += several.total;
                        starts.extend(several.first.iter().map(|at| (index, scope.start + at)));
                    }
                    Err(Miss::Nowhere) => {}
                }
            }
            match total {
                0 => {}
                1 => return Ok(Matches { splices, inexact }),
                _ if all && !inexact => return Ok(Matches { splices, inexact }),
                _ => return Err(ambiguous(haystacks, &starts, total, inexact)),
            }
        }
        Err(self.no_match(haystacks, what, old)?)
    }

    /// Makes the error that quotes the closest text of any haystack.
    fn no_match(&self, haystacks: &[Haystack], what: &str, old: &str) -> Result<Error> {
        let joined = String::from_iter(haystacks.iter().flat_map(|it| [it.text, "\n"]));
        let lines = LineIndex::new(&joined);
        let mut offset =
            closest::start(&lines, old, self.deadline)?.map_or(0, |it| lines.start(it));
        let closest = haystacks
            .iter()
            .find(|it| match offset.checked_sub(it.text.len() + 1) {
                Some(rest) => {
                    offset = rest;
                    false
                }
                None => true,
            });
        let (name, text) = closest.map_or(("", ""), |it| (&it.name[..], it.text));
        let lines = LineIndex::new(text);
        let mut error = closest::no_match(&RelPath::parse(name), what, &lines, old, self.deadline);
        if let Error::NoMatch { path, .. } = &mut error {
            path.clone_from(&self.location.path);
        }
        Ok(error)
    }
}

fn ambiguous(
    haystacks: &[Haystack],
    starts: &[(usize, usize)],
    total: usize,
    inexact: bool,
) -> Error {
    let place = |&(index, at): &(usize, usize)| {
        let Haystack { name, text, .. } = &haystacks[index];
        format!("{name}:{}", LineIndex::new(text).index_at(at) + 1)
    };
    let mut places = Vec::from_iter(starts.iter().take(LISTED_PLACES).map(place));
    places.extend((total > places.len()).then(|| "…".to_owned()));
    let remedy = match inexact {
        true => "none has the same indentation and trailing space, so quote one exactly",
        false => "name one in `path`, quote more of the text round it, or set all: true",
    };
    Error::Ambiguous(
        format!(
            "`old` fits {total} places, at {}; {remedy}",
            places.join(", ")
        )
        .into(),
    )
}

/// What a [`Structure`] made of a call's items.
#[derive(Default)]
pub(crate) struct Planned {
    pub taken: HashSet<usize>,
    pub splices: Vec<(FileId, usize, Splice)>,
    pub failures: Vec<(usize, Error)>,
}

/// A file that cannot be loaded as text is passed over, and its items then fail as usual.
pub(crate) fn plan(
    plan: &mut Plan,
    items: &[Item],
    structure: &dyn Structure,
    deadline: &Deadline,
) -> Planned {
    let mut by_file: BTreeMap<FileId, Vec<(usize, &Item)>> = BTreeMap::new();
    for (index, item) in items.iter().enumerate() {
        let (Item::Replace { path, .. }
        | Item::Write { path, .. }
        | Item::Insert { path, .. }
        | Item::Remove { path, .. }) = item
        else {
            continue;
        };
        if let Some(Ok(file)) = structure.covers(path).then(|| plan.content(path)) {
            by_file.entry(file).or_default().push((index, item));
        }
    }
    let mut all = Planned::default();
    for (id, items) in by_file {
        let draft = plan.draft(id);
        let (location, masker) = (&draft.location.clone(), &draft.masker.clone());
        let Ok(text) = draft.text() else {
            continue;
        };
        let file = StructuredFile {
            location,
            lines: text.lines(),
            text: &text.string,
            masker,
            deadline,
        };
        let planned = structure.plan(&file, &items);
        let convert = |(index, range, new): (_, _, String)| {
            (id, index, line_ends::splice(&text.string, range, &new))
        };
        all.splices.extend(planned.splices.into_iter().map(convert));
        all.taken.extend(planned.taken);
        all.failures.extend(planned.failures);
        text.inexact |= planned.inexact;
    }
    all
}
