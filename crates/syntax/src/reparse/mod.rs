//! Analyses an edited text from the analyses of its earlier version, by parsing only an excerpt.
//!
//! The excerpt leaves out runs of symbols that the edit did not touch. The same runs are left out of
//! the earlier text, as a control.
//!
//! Invariant: a result is the one that parsing the whole text gives. There is none unless the control
//! gives back the earlier outline, and each cut lies in the same syntax and symbols in both.

mod cuts;
mod edit;
mod excerpt;
#[cfg(test)]
mod tests;

use std::iter::successors;

use itertools::Itertools;

pub(crate) use self::cuts::Cuts;
pub(crate) use self::edit::Earlier;
pub use self::edit::TextEdit;
use self::edit::{Bytes, Derived};
use self::excerpt::Excerpt;
use crate::grammar::tree::sharing_parses;
use crate::import::Import;
use crate::lines::Lines;
use crate::outline::Outline;
use crate::parser::Parser;
use crate::prefilter::identifiers;
use crate::symbol::{Kind, RawOutline, RawSymbol};

/// Returns `None` if the edit may have brought in a syntax error, or changed what a cut means.
pub(crate) fn derive(parser: &dyn Parser, cuts: &Cuts, earlier: Earlier) -> Option<Derived> {
    let excerpts = [&cuts.before, &cuts.after].map(|(text, cuts)| Excerpt::new(text, cuts));
    let parsed = parallel::map(&excerpts, |it| sharing_parses(|| it.parse(parser)));
    let (control, edited) = parsed.into_iter().collect_tuple()?;
    let (control, edited) = (control?, edited?);
    if control.contexts != edited.contexts {
        return None;
    }
    let (before, after) = (&cuts.before.0, &cuts.after.0);
    let outline_with = |mut raw: RawOutline, text, place: &dyn Fn(usize) -> usize| {
        let symbols = earlier.outline.symbols().iter();
        raw.symbols.extend(symbols.filter_map(|it| {
            cuts.holding(it.bytes.start)?;
            let mut symbol = RawSymbol::of(it, before);
            symbol.relocate(place);
            Some(symbol)
        }));
        Outline::new(raw, text)
    };
    if outline_with(control.outline, before, &|it| it) != *earlier.outline {
        return None;
    }
    let moved = |offset| cuts.moved(offset).unwrap_or(offset);
    let outline = outline_with(edited.outline, after, &moved);
    let mut pairs = cuts.before.1.iter().zip(&cuts.after.1);
    if pairs.any(|(old, new)| owners(earlier.outline, old) != owners(&outline, new)) {
        return None;
    }
    let non_code = earlier.non_code.map(|all| {
        let kept = all.iter().filter_map(|it| {
            let start = cuts.moved(it.start)?;
            Some(start..start + it.len())
        });
        Vec::from_iter(kept.merge_by(edited.non_code, |a, b| a.start <= b.start))
    });
    Some(Derived {
        outline,
        imports: (earlier.imports)
            .and_then(|it| imports(cuts, it, &control.imports, edited.imports)),
        non_code,
    })
}

/// Lists the symbols around a cut. The names and imports inside it may depend on them.
fn owners<'a>(outline: &'a Outline, cut: &Bytes) -> Vec<(&'a str, Kind, Option<&'a str>)> {
    let symbols = outline.symbols();
    let last = symbols[..symbols.partition_point(|it| it.bytes.start < cut.start)].last();
    successors(last, |it| outline.parent(it))
        .filter(|it| cut.start < it.bytes.end)
        .map(|it| (it.name.as_str(), it.kind, it.scope.as_deref()))
        .collect()
}

/// Only the first of equal imports is kept. So this is `None` where the edit removes one that a cut
/// may repeat.
fn imports(
    cuts: &Cuts,
    earlier: &[Import],
    control: &[Import],
    edited: Vec<Import>,
) -> Option<Vec<Import>> {
    let ((before, old_cuts), (after, new_cuts)) = (&cuts.before, &cuts.after);
    let cuts_above = |text: &Lines, cuts: &[Bytes], import: &Import| {
        cuts.partition_point(|it| it.start < text.start_of(import.line))
    };
    for old in control.iter().unique_by(|it| it.on_any_line()) {
        let new =
            (edited.iter()).find(|it| it.path == old.path && it.on_any_line() == old.on_any_line());
        let first = cuts_above(before, old_cuts, old);
        let last = new.map_or(old_cuts.len(), |it| cuts_above(after, new_cuts, it));
        let word = identifiers(old.member.as_ref().unwrap_or(&old.path)).last();
        let may_repeat =
            |it: &Bytes| word.is_none_or(|word| before.text()[it.clone()].contains(word));
        if old_cuts.iter().take(last).skip(first).any(may_repeat) {
            return None;
        }
    }
    let kept = earlier.iter().filter_map(|it| {
        Some(Import {
            line: after.line_at(cuts.moved(before.start_of(it.line))?),
            ..it.clone()
        })
    });
    let all = kept.merge_by(edited, |a, b| a.line <= b.line);
    Some(all.unique_by(Import::on_any_line).collect())
}
