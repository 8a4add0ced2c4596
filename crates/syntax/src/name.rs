//! Finds symbols by the names that people type.

use std::borrow::Cow;
use std::iter::once;

use itertools::{Either, Itertools};

use crate::outline::Outline;
use crate::prefilter::identifiers;
use crate::symbol::{Kind, Symbol};

/// A name such as `next`, `Parser.next` or `parser::Parser::next`.
#[derive(Clone, Debug)]
pub struct Name<'a> {
    whole: &'a str,
    /// The parts before the last, outermost first.
    pub qualifiers: Vec<&'a str>,
    pub last: &'a str,
    arity: Option<u8>,
}

impl<'a> Name<'a> {
    pub fn new(name: &'a str) -> Self {
        let whole = name.trim();
        let bare = match whole.contains("operator") {
            true => whole,
            false => whole.trim_end_matches("()"),
        };
        // Elixir writes `total/2`.
        let counted = bare.rsplit_once('/');
        let counted = counted.and_then(|(name, count)| Some((name, Some(count.parse().ok()?))));
        let (bare, arity) = counted.unwrap_or((bare, None));
        // Ruby writes `Cart#total`, but JavaScript's `#total` is a name of its own.
        let parts = bare.split(['.', ':', '\\']).flat_map(|it| it.split("->"));
        let parts = parts.flat_map(|it| it.split(move |c| c == '#' && !it.starts_with('#')));
        let mut qualifiers: Vec<_> = parts.filter(|it| !it.is_empty()).collect();
        Self {
            whole,
            last: qualifiers.pop().unwrap_or(whole),
            qualifiers,
            arity,
        }
    }

    /// Returns the word that a file must hold to define this name.
    pub fn word(&self) -> &'a str {
        identifiers(self.last).last().unwrap_or(self.last)
    }
}

impl Outline {
    /// Returns every symbol that `name` may mean, in order of position.
    ///
    /// Qualifiers may be left out, and a Rust method may be qualified by its trait. Prototypes
    /// and `impl` blocks count only when nothing else matches; `impl Parser` asks for the blocks.
    /// A match directly inside another, such as a constructor, is left out.
    pub fn find(&self, name: &str) -> Vec<&Symbol> {
        if self.has_keys() {
            let found = self.key_indexes(name).into_iter();
            return found.map(|at| &self.symbols()[at]).collect();
        }
        let blocks = match name.split_once(' ') {
            Some(("impl", header)) => Some(self.impl_blocks(header)),
            Some(("extension", extended)) => Some(self.extensions(extended)),
            _ => None,
        };
        match blocks {
            Some(blocks) if !blocks.is_empty() => blocks,
            _ => self.named(&Name::new(name)),
        }
    }

    /// Works as [`find`](Self::find) does, for callers that need a single symbol. One whose full
    /// name is `name` wins over the rest, so that a function `next` can be told from `Parser.next`.
    pub fn select(&self, name: &str) -> Vec<&Symbol> {
        if self.has_keys() {
            return self.find(name);
        }
        let wanted = name.trim().replace("::", ".");
        prefer(self.find(name), |it| self.qualified_name(it) == wanted)
    }

    pub(crate) fn named(&self, name: &Name) -> Vec<&Symbol> {
        let matches = |it: &Symbol| match it.kind.is_titled() {
            _ if it.name == name.whole => true,
            true => titles(it).any(|title| title == slug(name.whole)),
            false if is_spelt(&it.name, name.last) && self.is_within(it, &name.qualifiers) => true,
            // A symbol's own name may contain dots, as `[Symbol.iterator]` does.
            false => name.whole.ends_with(&it.name) && self.qualified_name(it) == name.whole,
        };
        let is_matching_type = |parent: &Symbol| parent.kind.is_type() && matches(parent);
        let takes_arguments = |it: &Symbol| {
            (name.arity.zip(it.arity))
                .is_none_or(|(count, (min, max))| (min..=max).contains(&count))
        };
        let is_wanted = |it: &&Symbol| {
            matches(it) && takes_arguments(it) && !self.parent(it).is_some_and(is_matching_type)
        };
        let found = self.candidates(name).filter(is_wanted).collect();
        // A test called `add()` is not the function that the brackets would otherwise mean.
        let found = prefer(found, |it: &&Symbol| {
            it.name == name.whole && it.name.ends_with(')')
        });
        let found = prefer(found, |it| it.kind.is_definition());
        let found = prefer(found, |it| !it.kind.is_titled() || it.name == name.whole);
        prefer(found, |it| {
            it.kind != Kind::Rule || it.name.split(", ").contains(&name.whole)
        })
    }

    /// Yields, in order, every symbol whose own name is `name` or could be the end of it.
    fn candidates(&self, name: &Name) -> impl Iterator<Item = &Symbol> {
        let (whole, title) = (name.whole, slug(name.whole));
        let ends = (whole.match_indices(['.', ' '])).map(|(at, _)| &whole[at + 1..]);
        let operators = ["operator", "operator "].map(|it| format!("{it}{}", name.last));
        let keys = ends.chain([whole, name.last, &title, &operators[0], &operators[1]]);
        let entries = self.symbols().iter().enumerate().flat_map(|(index, it)| {
            let names = match it.kind.is_titled() {
                true => Either::Left(titles(it).map(Cow::Owned)),
                false => Either::Right(once(Cow::Borrowed(&it.name[..]))),
            };
            names.map(move |name| (name, index))
        });
        let found = self.by_name.lookup(keys, entries);
        found.into_iter().map(|index| &self.symbols()[index])
    }

    fn impl_blocks(&self, header: &str) -> Vec<&Symbol> {
        let (trait_name, type_name) = match header.split_once(" for ") {
            Some((trait_name, type_name)) => (Some(trait_name.trim()), type_name),
            None => (None, header),
        };
        let has_trait = |symbol: &Symbol| symbol.scope.as_deref() == trait_name;
        let blocks = self.symbols().iter().filter(|symbol| {
            symbol.kind == Kind::Impl
                && symbol.name == type_name.trim()
                && (trait_name.is_none() || has_trait(symbol))
        });
        prefer(blocks.collect(), |it| has_trait(it))
    }

    fn extensions(&self, extended: &str) -> Vec<&Symbol> {
        // Dart writes `extension on List<int>`.
        let extended = extended.trim_start_matches("on ");
        let wanted = Name::new(extended.split('<').next().unwrap_or(extended));
        let extends = |it: &&Symbol| it.kind == Kind::Extension && it.name == wanted.last;
        self.symbols().iter().filter(extends).collect()
    }

    fn is_within(&self, symbol: &Symbol, qualifiers: &[&str]) -> bool {
        let levels = once(symbol).chain(self.ancestors(symbol));
        let packages = self
            .symbols()
            .iter()
            .take_while(|it| it.kind == Kind::Package);
        let package = packages
            .flat_map(|it| it.name.split(['.', '\\']))
            .collect_vec();
        let owners = levels.flat_map(|it| parts_inside_out(it, true)).skip(1);
        let mut owners = owners.chain(package.into_iter().rev());
        let is_further_out = |qualifier: &&str| owners.any(|owner| owner == *qualifier);
        qualifiers.iter().rev().all(is_further_out)
    }

    /// Returns the name with all its owners, such as `Parser.next`, which [`Self::find`] accepts.
    pub fn qualified_name(&self, symbol: &Symbol) -> String {
        let symbol = self
            .parent(symbol)
            .filter(|_| self.is_overload(symbol))
            .unwrap_or(symbol);
        match (symbol.kind, &symbol.scope) {
            (kind, _) if kind.is_data() => self.key_path(symbol),
            (kind, _) if kind.is_titled() || kind == Kind::Macro => symbol.name.clone(),
            (Kind::Extension, _) => format!("extension {}", symbol.name),
            (Kind::Impl, Some(trait_name)) => format!("impl {trait_name} for {}", symbol.name),
            (Kind::Impl, None) => format!("impl {}", symbol.name),
            _ => {
                // A typedef encloses its struct, but does not own it.
                let is_owner = |it: &&Symbol| !it.kind.is_titled() && it.kind != Kind::Type;
                let mut parts: Vec<_> = once(symbol)
                    .chain(self.ancestors(symbol).filter(is_owner))
                    .flat_map(|level| parts_inside_out(level, level.kind != Kind::Impl))
                    .collect();
                parts.reverse();
                parts.join(".")
            }
        }
    }

    /// Returns up to `limit` qualified names that are spelt like `name`, the closest first.
    pub fn nearest(&self, name: &str, limit: usize) -> Vec<String> {
        if self.has_keys() {
            let beside = nearest(
                Name::new(name).last,
                self.entries(self.key_toward(name)),
                |it| &it.name,
            );
            let beside = beside.into_iter().map(|it| self.key_path(it));
            return beside
                .chain(self.keys_ending_like(name, limit))
                .unique()
                .take(limit)
                .collect();
        }
        let candidates = self.symbols().iter().filter(|it| !it.kind.extends_type());
        let ranked = nearest(Name::new(name).last, candidates, |it| &it.name);
        let names = ranked.iter().map(|symbol| self.qualified_name(symbol));
        names.unique().take(limit).collect()
    }
}

/// Returns the items whose names are spelt like `wanted`, the closest first.
pub(crate) fn nearest<T>(
    wanted: &str,
    items: impl IntoIterator<Item = T>,
    name_of: impl Fn(&T) -> &str,
) -> Vec<T> {
    const MIN_SIMILARITY: f64 = 0.5;
    const MAX_GAP_TO_BEST: f64 = 0.2;
    let normalise = |name: &str| name.replace('_', "").to_lowercase();
    let wanted = normalise(wanted);
    let score = |item| {
        let name = normalise(name_of(&item));
        let is_part =
            name.len().min(wanted.len()) >= 3 && (name.contains(&wanted) || wanted.contains(&name));
        let similarity = strsim::normalized_damerau_levenshtein(&wanted, &name);
        (is_part || similarity >= MIN_SIMILARITY).then_some((similarity, item))
    };
    let mut scored: Vec<_> = items.into_iter().filter_map(score).collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    let best = scored.first().map_or(0.0, |(similarity, _)| *similarity);
    scored.retain(|(similarity, _)| best - similarity <= MAX_GAP_TO_BEST);
    scored.into_iter().map(|(_, item)| item).collect()
}

/// `==` is a spelling of `operator ==`.
fn is_spelt(own: &str, typed: &str) -> bool {
    let sign = own.strip_prefix("operator").map(str::trim_start);
    own == typed || sign == Some(typed) && identifiers(typed).next().is_none()
}

fn parts_inside_out(symbol: &Symbol, with_scope: bool) -> impl Iterator<Item = &str> {
    let scope = symbol.scope.iter().filter(move |_| with_scope);
    once(symbol.name.as_str()).chain(scope.flat_map(|scope| scope.rsplit('.')))
}

/// Keeps the preferred items, or all of them when none is preferred.
pub(crate) fn prefer<T>(mut items: Vec<T>, is_preferred: impl Fn(&T) -> bool) -> Vec<T> {
    if items.iter().any(&is_preferred) {
        items.retain(is_preferred);
    }
    items
}

/// Yields the slugs under which a titled symbol is found. A rule has one for each selector too.
fn titles(symbol: &Symbol) -> impl Iterator<Item = String> {
    let is_list = symbol.kind == Kind::Rule && symbol.name.contains(", ");
    let selectors = symbol.name.split(", ").filter(move |_| is_list);
    once(symbol.name.as_str()).chain(selectors).map(slug)
}

/// Returns a title as it is spelt in a link's anchor.
fn slug(title: &str) -> String {
    let is_kept = |c: &char| c.is_alphanumeric() || " -_".contains(*c);
    let kept = title.chars().filter(is_kept).flat_map(char::to_lowercase);
    kept.map(|c| if c == ' ' { '-' } else { c }).collect()
}
