//! Works out which texts a match must contain.
//!
//! Invariant: every match satisfies the plan. A looser plan costs time; a
//! tighter one loses hits. Texts are in ASCII lower case, as the index is.

use regex_syntax::hir::{Class, Hir, HirKind};

/// At most this many alternative texts are kept for one part of a pattern.
const MAX_SET: usize = 32;
/// A larger class is taken as "any character".
const MAX_CLASS: usize = 10;
const MAX_LEADING_PAIRS: usize = 512;
const MAX_UNROLLED: u32 = 8;
/// A shortened text keeps this many bytes, enough to form grams with its neighbour.
const OVERLAP: usize = crate::grams::LONG - 1;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Plan {
    Anything,
    NonAscii,
    /// A match contains this text, which holds no line end.
    Text(Vec<u8>),
    AllOf(Vec<Plan>),
    /// The list is empty for a pattern that cannot match.
    AnyOf(Vec<Plan>),
}

impl Plan {
    pub(crate) fn of(hir: &Hir) -> Self {
        analyse(hir).into_plan()
    }

    pub(crate) fn needs_non_ascii(&self) -> bool {
        match self {
            Self::Anything => false,
            Self::NonAscii => true,
            Self::Text(text) => !text.is_ascii(),
            Self::AllOf(plans) => plans.iter().any(Self::needs_non_ascii),
            Self::AnyOf(plans) => plans.iter().all(Self::needs_non_ascii),
        }
    }

    fn all_of(plans: impl IntoIterator<Item = Self>) -> Self {
        let mut flat = Vec::new();
        for plan in plans {
            match plan {
                Self::Anything => {}
                Self::AllOf(inner) => flat.extend(inner),
                other => flat.push(other),
            }
        }
        let mut flat = distinct(flat);
        if flat.len() > 1 {
            Self::AllOf(flat)
        } else {
            flat.pop().unwrap_or(Self::Anything)
        }
    }

    fn any_of(plans: impl IntoIterator<Item = Self>) -> Self {
        let mut plans = distinct(plans);
        match plans.first() {
            Some(Self::Anything) => Self::Anything,
            Some(_) if plans.len() == 1 => plans.remove(0),
            _ => Self::AnyOf(plans),
        }
    }

    fn one_of_texts(texts: &[Vec<u8>]) -> Self {
        let line = |text: &[u8]| {
            if text.len() < crate::grams::SHORT && text.is_ascii() {
                Self::Anything
            } else {
                Self::Text(text.to_vec())
            }
        };
        Self::any_of(
            texts
                .iter()
                .map(|text| Self::all_of(text.split(|&byte| byte == b'\n').map(line))),
        )
    }
}

type Texts = Vec<Vec<u8>>;

/// Describes every match of a part of the pattern: it starts with one of `starts`, ends with one
/// of `ends`, and satisfies all of `inside`.
#[derive(Clone)]
struct MatchInfo {
    starts: Texts,
    ends: Texts,
    inside: Vec<Plan>,
    /// Each match equals one of `starts`. Then `ends` is the same list, and `inside` is empty.
    is_exact: bool,
}

impl MatchInfo {
    fn exactly(texts: Texts) -> Self {
        Self {
            starts: texts.clone(),
            ends: texts,
            inside: Vec::new(),
            is_exact: true,
        }
    }

    fn empty() -> Self {
        Self::exactly(vec![Vec::new()])
    }

    fn only(inside: Plan) -> Self {
        Self {
            inside: vec![inside],
            is_exact: false,
            ..Self::empty()
        }
    }

    fn into_plan(self) -> Plan {
        if self.is_exact {
            return Plan::one_of_texts(&self.starts);
        }
        let edges = [self.starts, self.ends].map(|texts| Plan::one_of_texts(&texts));
        Plan::all_of(self.inside.into_iter().chain(edges))
    }

    fn followed_by(mut self, next: Self) -> Self {
        let (mut tails, heads) = (self.ends, next.starts);
        self.inside.extend(next.inside);
        if tails.len() * heads.len() > MAX_SET {
            self.inside.push(Plan::one_of_texts(&tails));
            tails = shorten(tails, MAX_SET / heads.len(), suffix);
            self.is_exact = false;
        }
        let joined = distinct(
            tails
                .iter()
                .flat_map(|tail| heads.iter().map(move |head| [&tail[..], head].concat())),
        );
        if self.is_exact {
            self.starts = joined.clone();
        } else if !next.is_exact {
            self.inside.push(Plan::one_of_texts(&joined));
        }
        self.ends = if next.is_exact { joined } else { next.ends };
        self.is_exact &= next.is_exact;
        self
    }

    fn one_of(branches: Vec<Self>) -> Self {
        let starts = distinct(branches.iter().flat_map(|branch| branch.starts.clone()));
        if branches.iter().all(|branch| branch.is_exact) && starts.len() <= MAX_SET {
            return Self::exactly(starts);
        }
        let ends = distinct(branches.iter().flat_map(|branch| branch.ends.clone()));
        Self {
            starts: shorten(starts, MAX_SET, prefix),
            ends: shorten(ends, MAX_SET, suffix),
            inside: vec![Plan::any_of(branches.into_iter().map(Self::into_plan))],
            is_exact: false,
        }
    }
}

/// Recursion is bounded by the parser's limit on nesting.
fn analyse(hir: &Hir) -> MatchInfo {
    match hir.kind() {
        HirKind::Empty | HirKind::Look(_) => MatchInfo::empty(),
        HirKind::Literal(literal) => MatchInfo::exactly(vec![literal.0.to_ascii_lowercase()]),
        HirKind::Class(class) => analyse_class(class),
        HirKind::Capture(capture) => analyse(&capture.sub),
        HirKind::Concat(parts) => parts
            .iter()
            .map(analyse)
            .fold(MatchInfo::empty(), MatchInfo::followed_by),
        HirKind::Alternation(branches) => MatchInfo::one_of(branches.iter().map(analyse).collect()),
        HirKind::Repetition(repeat) => match (repeat.min, repeat.max) {
            (0, Some(1)) => MatchInfo::one_of(vec![MatchInfo::empty(), analyse(&repeat.sub)]),
            (0, _) => MatchInfo::only(Plan::Anything),
            (min, max) => {
                let once = analyse(&repeat.sub);
                // Only short texts are unrolled, or nested repeats would grow without bound.
                let is_short =
                    once.is_exact && once.starts.iter().all(|text| text.len() <= OVERLAP);
                let times = if is_short { min.min(MAX_UNROLLED) } else { 1 };
                let mut unrolled = std::iter::repeat_n(once, times as usize)
                    .fold(MatchInfo::empty(), MatchInfo::followed_by);
                unrolled.is_exact &= max == Some(times);
                unrolled
            }
        },
    }
}

fn analyse_class(class: &Class) -> MatchInfo {
    let encoded = |c: char| c.to_ascii_lowercase().to_string().into_bytes();
    // Both cases of a letter count as one.
    let enough = 2 * MAX_CLASS + 1;
    let members = match class {
        Class::Unicode(class) => {
            let chars = class.iter().flat_map(|range| range.start()..=range.end());
            distinct(chars.take(enough).map(encoded))
        }
        Class::Bytes(class) => {
            let bytes = class.iter().flat_map(|range| range.start()..=range.end());
            distinct(bytes.take(enough).map(|it| vec![it.to_ascii_lowercase()]))
        }
    };
    match class {
        _ if members.len() <= MAX_CLASS => MatchInfo::exactly(members),
        Class::Unicode(class) if members.iter().all(|member| !member.is_ascii()) => {
            // Characters with the same first two bytes come in aligned runs of 64 or more, from U+0800 on.
            let samples = class.iter().flat_map(|range| {
                let short = range.start()..=range.end().min('\u{7FF}');
                short
                    .chain((range.start().max('\u{800}')..=range.end()).step_by(64))
                    .chain([range.end()])
            });
            let pairs = distinct(samples.map(|c| encoded(c)[..2].to_vec()));
            let is_few = pairs.len() <= MAX_LEADING_PAIRS;
            MatchInfo::only(if is_few {
                Plan::all_of([Plan::NonAscii, Plan::one_of_texts(&pairs)])
            } else {
                Plan::NonAscii
            })
        }
        _ => MatchInfo::only(Plan::Anything),
    }
}

/// Cuts the texts down until at most `limit` differ. At worst, that leaves the empty text.
fn shorten(mut texts: Texts, limit: usize, cut: fn(&[u8], usize) -> &[u8]) -> Texts {
    for length in (0..=OVERLAP).rev() {
        texts = distinct(texts.iter().map(|text| cut(text, length).to_vec()));
        if texts.len() <= limit {
            break;
        }
    }
    texts
}

fn prefix(text: &[u8], length: usize) -> &[u8] {
    &text[..length.min(text.len())]
}

fn suffix(text: &[u8], length: usize) -> &[u8] {
    &text[text.len().saturating_sub(length)..]
}

fn distinct<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items: Vec<_> = items.into_iter().collect();
    items.sort();
    items.dedup();
    items
}

#[cfg(test)]
mod tests {
    use super::*;

    fn plan(pattern: &str) -> String {
        fn show(plan: &Plan) -> String {
            let joined = |plans: &[Plan], operator| {
                format!(
                    "({})",
                    plans.iter().map(show).collect::<Vec<_>>().join(operator)
                )
            };
            match plan {
                Plan::Text(text) => String::from_utf8_lossy(text).into_owned(),
                Plan::AllOf(plans) => joined(plans, " & "),
                Plan::AnyOf(plans) => joined(plans, " | "),
                other => format!("{other:?}"),
            }
        }
        show(&Plan::of(&regex_syntax::parse(pattern).unwrap()))
    }

    #[test]
    fn literals_are_found_through_the_syntax() {
        assert_eq!(
            plan(r"\bopen_(file|dir)s?\b"),
            "(open_dir | open_dirs | open_file | open_files)"
        );
        assert_eq!(plan(r"fn \w+_test\("), "(_test( & fn )");
        assert_eq!(plan("(?i)Kit"), "(kit | \u{212A}it)");
        assert_eq!(plan("one\ntwo"), "(one & two)");
        assert_eq!(plan("long_name|a."), "Anything");
    }
}
