//! Turns the targets into sections, and divides the budget among them.

use workspace::Result;

use super::binary;
use super::reader::Reader;
use super::section::Section;
use crate::budget;
use crate::memory::PathList;

/// This holds a header, a notice and a line or two, besides the target's name in both.
const MIN_SECTION_BYTES: usize = 240;

/// A section, with the fewest bytes that are of any use to it and the bytes that it would like.
pub(super) struct Planned {
    pub section: Section,
    least: usize,
    pub want: usize,
}

impl Planned {
    pub fn new(reader: &Reader, section: Section) -> Self {
        let want = section.want(reader);
        Self {
            section,
            least: want.min(MIN_SECTION_BYTES),
            want,
        }
    }

    /// A map or a list is there to find text, so text that was named goes before it.
    fn is_overview(&self) -> bool {
        matches!(
            self.section,
            Section::Map(_) | Section::List(_) | Section::Glob(..)
        )
    }
}

/// Plans as many targets as can each get something, and also returns how many targets those are.
pub(super) fn sections(reader: &Reader, budget: usize) -> Result<(Vec<Planned>, usize)> {
    let mut plan: Vec<Planned> = Vec::new();
    let (mut spent, mut picture_budget) = (0, binary::MAX_PICTURE_BYTES);
    for (taken, target) in reader.arguments.targets.iter().enumerate() {
        reader.request.check_cancelled()?;
        if reader.texts.is_full() {
            return Ok((plan, taken));
        }
        let section = Section::of(reader, target, &mut picture_budget)
            .unwrap_or_else(|error| Section::Failure(target.0.clone(), error));
        if let Some(earlier) = plan
            .iter_mut()
            .find_map(|it| it.section.absorb(&section).then_some(it))
        {
            earlier.want = earlier.section.want(reader).max(earlier.least);
            continue;
        }
        let want = section.want(reader);
        let least = match section {
            Section::Binary(..) | Section::Failure(..) => want,
            _ => want.min(MIN_SECTION_BYTES + 2 * reader.request.show(&target[..].into()).len()),
        };
        spent += least;
        if spent > budget && taken > 0 {
            return Ok((plan, taken));
        }
        plan.push(Planned {
            section,
            least,
            want,
        });
    }
    Ok((plan, reader.arguments.targets.len()))
}

/// Replaces each glob by the text of its files, if all of that fits beside the text that was named.
pub(super) fn open_globs(reader: &Reader, plan: Vec<Planned>, budget: usize) -> Vec<Planned> {
    let arguments = reader.arguments;
    if arguments.fold
        || [arguments.skip, arguments.offset, arguments.limit]
            .iter()
            .flatten()
            .any(|it| *it > 0)
    {
        return plan;
    }
    let needed = plan
        .iter()
        .map(|it| if it.is_overview() { it.least } else { it.want });
    let mut spare = budget.saturating_sub(needed.sum());
    let open = |planned: Planned| {
        let available = spare + planned.least;
        let Section::Glob(list, bytes) = &planned.section else {
            return vec![planned];
        };
        if list.rows.is_empty() || *bytes as usize + planned.want > available {
            return vec![planned];
        }
        let heading = Section::List(PathList {
            rows: Vec::new(),
            ..list.clone()
        });
        let files = list.rows.iter().map(|path| {
            Section::of(reader, path, &mut 0)
                .unwrap_or_else(|error| Section::Failure(path.clone(), error))
        });
        let (mut opened, mut left) = (Vec::new(), available);
        for section in std::iter::once(heading).chain(files) {
            let want = section.want(reader);
            let Some(rest) = left.checked_sub(want) else {
                return vec![planned];
            };
            opened.push(Planned {
                section,
                least: want,
                want,
            });
            left = rest;
        }
        spare = left;
        opened
    };
    plan.into_iter().flat_map(open).collect()
}

/// Returns each section's bytes. Each gets what it wants, or else an equal share with its like.
pub(super) fn shares(plan: &[Planned], budget: usize) -> Vec<usize> {
    let mut shares = Vec::from_iter(plan.iter().map(|it| it.least));
    for is_overview in [false, true] {
        let wanted = |it: &Planned| {
            if it.is_overview() == is_overview {
                it.want - it.least
            } else {
                0
            }
        };
        let spare = budget.saturating_sub(shares.iter().sum());
        let extra = budget::share(spare, &Vec::from_iter(plan.iter().map(wanted)));
        shares
            .iter_mut()
            .zip(extra)
            .for_each(|(share, extra)| *share += extra);
    }
    shares
}
