//! The symbols of one text, and how they nest.

use std::cmp::Reverse;
use std::iter::successors;
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use crate::lines::Lines;
use crate::name_index::NameIndex;
use crate::symbol::{Kind, RawOutline, Symbol};

/// Every symbol of a text, nested ones included, in order of position.
#[derive(Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Outline {
    #[serde(skip)]
    pub(crate) by_name: NameIndex,
    symbols: Vec<Symbol>,
    unparsed: Vec<RangeInclusive<usize>>,
    has_conflicts: bool,
}

impl Outline {
    /// Nests the symbols by their ranges. Local variables are dropped, and a function inside a
    /// type becomes a method.
    pub(crate) fn new(raw: RawOutline, lines: &Lines) -> Self {
        let RawOutline {
            symbols: mut found,
            mut unparsed,
            has_conflicts,
        } = raw;
        // Error recovery can leave a definition that ends before it starts.
        found.retain(|raw| raw.bytes.start <= raw.bytes.end);
        found.sort_by_key(|raw| (raw.bytes.start, Reverse(raw.bytes.end)));
        let mut symbols: Vec<Symbol> = Vec::with_capacity(found.len());
        let mut open: Vec<usize> = Vec::new();
        for raw in found {
            let encloses = |it: &Symbol| raw.bytes.end <= it.bytes.end && raw.bytes != it.bytes;
            while open.pop_if(|at| !encloses(&symbols[*at])).is_some() {}
            let parent = open.last().copied();
            let kind = match (raw.kind, parent.map(|at| symbols[at].kind)) {
                (Kind::Variable, Some(owner)) if owner.is_callable() => continue,
                (Kind::Function, Some(it)) if it.is_type() || it.extends_type() => Kind::Method,
                (kind, _) => kind,
            };
            open.push(symbols.len());
            symbols.push(Symbol {
                start_line: lines.line_at(raw.bytes.start),
                name_line: lines.line_at(raw.name_offset),
                signature_end_line: lines.line_at(raw.signature_end),
                end_line: lines.line_at(raw.bytes.end.saturating_sub(1)),
                name: raw.name,
                kind,
                scope: raw.scope,
                parent,
                bytes: raw.bytes,
                name_offset: raw.name_offset,
                arity: raw.arity,
            });
        }
        symbols.shrink_to_fit();
        let mut outline = Self {
            by_name: NameIndex::default(),
            symbols,
            unparsed: Vec::new(),
            has_conflicts,
        };
        unparsed.sort_by_key(|bytes| bytes.start);
        for bytes in unparsed.iter().filter(|it| !it.is_empty()) {
            outline.add_unparsed(lines.line_at(bytes.start), lines.line_at(bytes.end - 1));
        }
        outline
    }

    /// Takes the entries of a data file, which are in order and know their parents.
    pub(crate) fn of_keys(symbols: Vec<Symbol>, unparsed: Option<RangeInclusive<usize>>) -> Self {
        Self {
            symbols,
            unparsed: Vec::from_iter(unparsed),
            ..Self::default()
        }
    }

    /// Returns whether the symbols are the entries of a data file.
    pub fn has_keys(&self) -> bool {
        self.symbols.first().is_some_and(|it| it.kind.is_data())
    }

    /// An error within one line of a function hides no symbol, and is not recorded.
    fn add_unparsed(&mut self, first: usize, last: usize) {
        if first == last
            && self
                .enclosing(first)
                .is_some_and(|it| it.kind.is_callable())
        {
            return;
        }
        match self.unparsed.last_mut() {
            Some(lines) if first <= lines.end() + 1 => {
                *lines = *lines.start()..=last.max(*lines.end())
            }
            _ => self.unparsed.push(first..=last),
        }
    }

    /// Returns the lines that could not be parsed, in order. Their symbols may be missing.
    pub fn unparsed(&self) -> &[RangeInclusive<usize>] {
        &self.unparsed
    }

    /// Returns a symbol that shares only some of its bytes with `symbol`. That happens when one
    /// ends and the other starts inside the same merge conflict.
    pub fn entangled_with(&self, symbol: &Symbol) -> Option<&Symbol> {
        let crosses = |a: &Symbol, b: &Symbol| {
            a.bytes.start < b.bytes.start
                && b.bytes.start < a.bytes.end
                && a.bytes.end < b.bytes.end
        };
        let mut symbols = self.has_conflicts.then_some(&self.symbols)?.iter();
        symbols.find(|it| crosses(it, symbol) || crosses(symbol, it))
    }

    /// Returns whether `symbol` is an overload signature, which is part of its implementation.
    pub fn is_overload(&self, symbol: &Symbol) -> bool {
        let implements = |it: &Symbol| it.kind.is_callable() && it.name == symbol.name;
        symbol.kind == Kind::Declaration && self.parent(symbol).is_some_and(implements)
    }

    pub fn symbols(&self) -> &[Symbol] {
        &self.symbols
    }

    pub fn parent(&self, symbol: &Symbol) -> Option<&Symbol> {
        self.symbols.get(symbol.parent?)
    }

    /// Returns the symbols that enclose `symbol`, innermost first.
    pub fn ancestors<'a>(&'a self, symbol: &'a Symbol) -> impl Iterator<Item = &'a Symbol> {
        successors(self.parent(symbol), |symbol| self.parent(symbol))
    }

    /// Returns the name of what `symbol` belongs to: its receiver or qualifier, or else its parent.
    pub fn owner<'a>(&'a self, symbol: &'a Symbol) -> Option<&'a str> {
        let symbol = self
            .parent(symbol)
            .filter(|_| self.is_overload(symbol))
            .unwrap_or(symbol);
        let scope = symbol.scope.as_ref().filter(|_| symbol.kind != Kind::Impl);
        let parent = self.parent(symbol).filter(|it| it.kind != Kind::Element);
        Some(scope.or(parent.map(|parent| &parent.name))?)
    }

    /// Returns the symbols that enclose `line`, innermost first.
    pub fn holders(&self, line: usize) -> impl Iterator<Item = &Symbol> {
        let started = self.symbols.partition_point(|it| it.start_line <= line);
        successors(self.symbols[..started].last(), |symbol| self.parent(symbol))
            .skip_while(move |symbol| symbol.end_line < line)
    }

    /// Returns the innermost symbol that holds all of `lines`, and the others that overlap them there.
    pub fn innermost_on(&self, lines: RangeInclusive<usize>) -> Vec<&Symbol> {
        let (first, last) = lines.into_inner();
        let overlaps = |it: &&Symbol| it.start_line <= last && first <= it.end_line;
        let mut found = Vec::from_iter(self.symbols.iter().filter(overlaps));
        let holder = (self.holders(first)).find(|it| last <= it.end_line);
        found.retain(|it| holder.is_none_or(|holder| holder.bytes.start <= it.bytes.start));
        found
    }

    /// Returns the innermost symbol that encloses `line`.
    pub fn enclosing(&self, line: usize) -> Option<&Symbol> {
        self.holders(line).next()
    }

    /// Returns the innermost symbol that holds the byte at `offset`.
    pub fn innermost_at(&self, offset: usize) -> Option<&Symbol> {
        self.symbols.iter().rfind(|it| it.bytes.contains(&offset))
    }
}
