//! The symbols of one text.

mod extent;
mod find;
mod markdown;
mod names;
pub(crate) mod query;

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

pub use self::find::{Name, nearest};
use crate::language::{Family, Language};
use crate::parse::Deadline;
use crate::symbol::Found;
use crate::{Error, Kind, Lines, Symbol, c};

/// Every symbol of a text, nested ones included, in order of position.
#[derive(Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Outline {
    symbols: Vec<Symbol>,
}

impl Outline {
    /// Parses `text`, with no cache. A text with syntax errors gives what can be found.
    pub fn parse(language: &Language, text: &str) -> Result<Self, Error> {
        let found = match language.family {
            Family::Markdown => markdown::headings(text),
            Family::C => c::definitions(language, text)?,
            _ => query::definitions(language, text, &Deadline::start())?,
        };
        Ok(Self::nest(found, &Lines::new(text)))
    }

    fn nest(mut found: Vec<Found>, lines: &Lines) -> Self {
        found.sort_by_key(|item| (item.bytes.start, Reverse(item.bytes.end)));
        let mut symbols: Vec<Symbol> = Vec::with_capacity(found.len());
        let mut open: Vec<usize> = Vec::new();
        for item in found {
            while open
                .last()
                .is_some_and(|&at| !encloses(&symbols[at], &item))
            {
                open.pop();
            }
            let parent = open.last().copied();
            let kind = match (item.kind, parent.map(|at| symbols[at].kind)) {
                (Kind::Variable, Some(owner)) if owner.is_callable() => continue,
                (Kind::Function, Some(owner)) if owner.is_type() || owner == Kind::Impl => {
                    Kind::Method
                }
                (kind, _) => kind,
            };
            open.push(symbols.len());
            symbols.push(Symbol {
                start_line: lines.line_at(item.bytes.start),
                name_line: lines.line_at(item.name_offset),
                signature_end_line: lines.line_at(item.signature_end),
                end_line: lines.line_at(item.bytes.end.saturating_sub(1)),
                name: item.name,
                kind,
                scope: item.scope,
                parent,
                bytes: item.bytes,
                name_offset: item.name_offset,
            });
        }
        symbols.shrink_to_fit();
        Self { symbols }
    }

    pub fn symbols(&self) -> &[Symbol] {
        &self.symbols
    }

    pub fn parent(&self, symbol: &Symbol) -> Option<&Symbol> {
        self.symbols.get(symbol.parent?)
    }

    /// The symbols that enclose `symbol`, innermost first.
    pub fn ancestors<'a>(&'a self, symbol: &'a Symbol) -> impl Iterator<Item = &'a Symbol> {
        std::iter::successors(self.parent(symbol), |symbol| self.parent(symbol))
    }

    /// The name of what `symbol` belongs to: its receiver or qualifier, else its parent.
    pub fn owner<'a>(&'a self, symbol: &'a Symbol) -> Option<&'a str> {
        let scope = symbol
            .scope
            .as_deref()
            .filter(|_| symbol.kind != Kind::Impl);
        scope.or_else(|| self.parent(symbol).map(|parent| parent.name.as_str()))
    }

    /// The symbols that hold `line`, innermost first.
    pub fn holders(&self, line: usize) -> impl Iterator<Item = &Symbol> {
        std::iter::successors(self.enclosing(line), |symbol| self.parent(symbol))
    }

    /// The innermost symbol that holds `line`.
    pub fn enclosing(&self, line: usize) -> Option<&Symbol> {
        let started = self
            .symbols
            .partition_point(|symbol| symbol.start_line <= line);
        let last = self.symbols[..started].last()?;
        std::iter::once(last)
            .chain(self.ancestors(last))
            .find(|symbol| symbol.end_line >= line)
    }
}

fn encloses(outer: &Symbol, inner: &Found) -> bool {
    inner.bytes.end <= outer.bytes.end && inner.bytes != outer.bytes
}
