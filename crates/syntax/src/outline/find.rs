//! Finds symbols by the names that people type.

use super::Outline;
use crate::{Kind, Symbol};

/// A name such as `next`, `Parser.next` or `parser::Parser::next`.
#[derive(Clone, Debug)]
pub struct Name<'a> {
    whole: &'a str,
    /// Outermost first.
    pub qualifiers: Vec<&'a str>,
    pub last: &'a str,
}

impl<'a> Name<'a> {
    pub fn new(name: &'a str) -> Self {
        let whole = name.trim();
        let bare = if whole.contains("operator") {
            whole
        } else {
            whole.trim_end_matches("()")
        };
        let mut qualifiers: Vec<_> = bare
            .split(['.', ':'])
            .filter(|part| !part.is_empty())
            .collect();
        let last = qualifiers.pop().unwrap_or(whole);
        Self {
            whole,
            qualifiers,
            last,
        }
    }
}

impl Outline {
    /// Every symbol that `name` may mean, in order of position.
    ///
    /// Qualifiers may be left out, and a Rust method may be qualified by its trait. Prototypes
    /// and `impl` blocks count only when nothing else matches; `impl Parser` asks for the blocks.
    /// A match directly inside another, such as a constructor, is left out.
    pub fn find(&self, name: &str) -> Vec<&Symbol> {
        let blocks = name
            .strip_prefix("impl ")
            .map(|rest| self.impl_blocks(rest));
        blocks
            .filter(|blocks| !blocks.is_empty())
            .unwrap_or_else(|| self.named(&Name::new(name)))
    }

    /// As [`find`](Self::find), but a symbol whose full name is `name` wins over the rest, so
    /// that a function `next` can be told from `Parser.next`. For callers that need just one.
    pub fn select(&self, name: &str) -> Vec<&Symbol> {
        let wanted = name.trim().replace("::", ".");
        prefer(self.find(name), |symbol| {
            self.qualified_name(symbol) == wanted
        })
    }

    pub(crate) fn named(&self, name: &Name) -> Vec<&Symbol> {
        let matches = |symbol: &Symbol| {
            if symbol.kind.is_titled() {
                symbol.name == name.whole || slug(&symbol.name) == slug(name.whole)
            } else {
                // A name may hold dots itself, as `[Symbol.iterator]` does.
                let is_as_printed = || {
                    name.whole.ends_with(&symbol.name) && self.qualified_name(symbol) == name.whole
                };
                symbol.name == name.whole
                    || symbol.name == name.last && self.is_within(symbol, &name.qualifiers)
                    || is_as_printed()
            }
        };
        let repeats_its_parent = |symbol: &Symbol| {
            self.parent(symbol)
                .is_some_and(|parent| parent.kind.is_type() && matches(parent))
        };
        let found = self
            .symbols
            .iter()
            .filter(|it| matches(it) && !repeats_its_parent(it));
        let found = prefer(found.collect(), |symbol| symbol.kind.is_definition());
        prefer(found, |symbol| {
            !symbol.kind.is_titled() || symbol.name == name.whole
        })
    }

    fn impl_blocks(&self, header: &str) -> Vec<&Symbol> {
        let (implemented, name) = match header.split_once(" for ") {
            Some((implemented, name)) => (Some(implemented.trim()), name),
            None => (None, header),
        };
        let blocks = self.symbols.iter().filter(|symbol| {
            symbol.kind == Kind::Impl
                && symbol.name == name.trim()
                && (implemented.is_none() || symbol.scope.as_deref() == implemented)
        });
        prefer(blocks.collect(), |symbol| {
            symbol.scope.as_deref() == implemented
        })
    }

    fn is_within(&self, symbol: &Symbol, qualifiers: &[&str]) -> bool {
        let levels = std::iter::once(symbol).chain(self.ancestors(symbol));
        let mut owners = levels.flat_map(|it| parts_inside_out(it, true)).skip(1);
        qualifiers
            .iter()
            .rev()
            .all(|qualifier| owners.any(|owner| owner == *qualifier))
    }

    /// The name with all its owners, such as `Parser.next`. [`find`](Self::find) accepts it.
    pub fn qualified_name(&self, symbol: &Symbol) -> String {
        match (symbol.kind, &symbol.scope) {
            (Kind::Heading | Kind::Test | Kind::Macro, _) => symbol.name.clone(),
            (Kind::Impl, Some(implemented)) => format!("impl {implemented} for {}", symbol.name),
            (Kind::Impl, None) => format!("impl {}", symbol.name),
            _ => {
                // A typedef encloses its struct, but does not own it.
                let is_owner = |it: &&Symbol| !it.kind.is_titled() && it.kind != Kind::Type;
                let mut parts: Vec<_> = std::iter::once(symbol)
                    .chain(self.ancestors(symbol).filter(is_owner))
                    .flat_map(|level| parts_inside_out(level, level.kind != Kind::Impl))
                    .collect();
                parts.reverse();
                parts.join(".")
            }
        }
    }

    /// Up to `limit` qualified names that are spelt like `name`, the closest first.
    pub fn nearest(&self, name: &str, limit: usize) -> Vec<String> {
        let candidates = self
            .symbols
            .iter()
            .filter(|symbol| symbol.kind != Kind::Impl);
        let ranked = nearest(
            Name::new(name).last,
            candidates.map(|it| (it.name.as_str(), it)),
        );
        let mut names = Vec::new();
        for name in ranked.into_iter().map(|symbol| self.qualified_name(symbol)) {
            if names.len() == limit {
                break;
            }
            if !names.contains(&name) {
                names.push(name);
            }
        }
        names
    }
}

/// The items whose names are spelt like `wanted`, the closest first.
pub fn nearest<'a, T>(wanted: &str, items: impl Iterator<Item = (&'a str, T)>) -> Vec<T> {
    const LEAST_LIKENESS: f64 = 0.5;
    const MAX_GAP_TO_BEST: f64 = 0.2;
    let plain = |name: &str| name.replace('_', "").to_lowercase();
    let wanted = plain(wanted);
    let mut scored: Vec<_> = items
        .filter_map(|(name, item)| {
            let name = plain(name);
            let is_part = name.len().min(wanted.len()) >= 3
                && (name.contains(&wanted) || wanted.contains(&name));
            let likeness = strsim::normalized_damerau_levenshtein(&wanted, &name);
            (is_part || likeness >= LEAST_LIKENESS).then_some((likeness, item))
        })
        .collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    let best = scored.first().map_or(0.0, |(likeness, _)| *likeness);
    scored.retain(|(likeness, _)| best - likeness <= MAX_GAP_TO_BEST);
    scored.into_iter().map(|(_, item)| item).collect()
}

fn parts_inside_out(symbol: &Symbol, with_scope: bool) -> impl Iterator<Item = &str> {
    let scope = symbol.scope.iter().filter(move |_| with_scope);
    std::iter::once(symbol.name.as_str()).chain(scope.flat_map(|scope| scope.rsplit('.')))
}

/// Keeps the preferred symbols, or all of them when none is.
fn prefer(mut symbols: Vec<&Symbol>, is_preferred: impl Fn(&Symbol) -> bool) -> Vec<&Symbol> {
    if symbols.iter().any(|symbol| is_preferred(symbol)) {
        symbols.retain(|symbol| is_preferred(symbol));
    }
    symbols
}

/// A title as it stands in a link's anchor.
fn slug(title: &str) -> String {
    let kept = title
        .chars()
        .filter(|c| c.is_alphanumeric() || " -_".contains(*c));
    kept.flat_map(char::to_lowercase)
        .map(|c| if c == ' ' { '-' } else { c })
        .collect()
}
