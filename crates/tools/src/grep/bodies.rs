//! Adds the code around the hits, which would otherwise be read in the next turn.

use std::sync::Arc;

use search::Line;
use syntax::{Kind, Origin, Outline, Symbol};
use workspace::{Document, Request};

use super::file_hits::LoadedHits;
use crate::quote::Quote;
use crate::styled::Styled;
use crate::{Memory, budget};

/// With hits in more symbols than this, it is not yet known which of them are wanted.
const FEW_SYMBOLS: usize = 8;
const TOKENS: usize = 3000;
/// Among many hits, the definitions are still shown if there are only this many.
const FEW_DEFINITIONS: usize = 3;
const DEFINITION_TOKENS: usize = 1500;
/// A symbol that does not fit gives this many lines around its hits; the first radius that fits.
const RADII: [usize; 4] = [usize::MAX, 30, 12, 4];

#[derive(Default)]
pub(super) struct Bodies {
    symbols: Vec<HitSymbol>,
}

struct HitSymbol {
    document: Document,
    outline: Arc<Outline>,
    symbol: Symbol,
    lines: Vec<usize>,
    is_test: bool,
    /// The match lies on the line that names the symbol.
    is_definition: bool,
}

impl Bodies {
    /// Notes a hit that was listed.
    pub fn note(&mut self, file: &LoadedHits, hit: &Line) {
        let (Some(document), Some(outline), Some(symbol)) =
            (&file.document, &file.outline, file.symbol_around(hit))
        else {
            return;
        };
        let (line, is_definition) = (hit.number as usize, hit.number as usize == symbol.name_line);
        let is_same = |it: &&mut HitSymbol| {
            it.symbol.bytes == symbol.bytes && it.document.name == document.name
        };
        match self.symbols.iter_mut().rev().find(is_same) {
            Some(known) => {
                known.lines.push(line);
                known.is_definition |= is_definition;
            }
            None => self.symbols.push(HitSymbol {
                document: document.clone(),
                outline: outline.clone(),
                symbol: symbol.clone(),
                lines: vec![line],
                is_test: document
                    .path
                    .as_ref()
                    .is_some_and(|it| Origin::of(it.as_path()) != Origin::Source),
                is_definition,
            }),
        }
    }

    /// `is_complete` says that every hit was listed. `limit` is what the caller's `max` leaves.
    pub fn render(
        mut self,
        request: &Request,
        memory: &Memory,
        is_complete: bool,
        limit: usize,
    ) -> Styled {
        let in_source = self.symbols.iter().filter(|it| !it.is_test).count();
        let tokens = match self.symbols.len() {
            ..=FEW_SYMBOLS if is_complete => TOKENS,
            _ if is_complete && (1..=FEW_SYMBOLS).contains(&in_source) => {
                self.symbols.retain(|it| !it.is_test);
                TOKENS
            }
            _ => {
                self.symbols
                    .retain(|it| it.is_definition && !it.is_test && it.symbol.kind != Kind::Module);
                if self.symbols.len() > FEW_DEFINITIONS {
                    return Styled::default();
                }
                DEFINITION_TOKENS
            }
        };
        self.symbols
            .retain(|it| it.symbol.end_line - it.symbol.start_line >= it.lines.len());
        let (mut reply, budget) = (Styled::default(), budget::bytes(None, tokens).min(limit));
        // A symbol inside another is shown apart, so the outer one gives only its own hits' lines.
        let radii = |it: &HitSymbol| match self.symbols.iter().any(|inner| it.encloses(inner)) {
            true => &RADII[RADII.len() - 1..],
            false => &RADII[..],
        };
        let wants = Vec::from_iter(self.symbols.iter().map(|it| it.quote(radii(it)[0]).size()));
        let mut unspent = 0;
        for (symbol, share) in self.symbols.iter().zip(budget::share(budget, &wants)) {
            unspent += share;
            let mut quotes = radii(symbol).iter().map(|radius| symbol.quote(*radius));
            if let Some(quote) = quotes.find(|it| it.size() <= unspent) {
                unspent -= quote.size();
                reply.end_line();
                reply.append(&quote.render(request, memory));
            }
        }
        reply
    }
}

impl HitSymbol {
    fn quote(&self, radius: usize) -> Quote {
        Quote::within_symbol(
            self.document.clone(),
            &self.outline,
            &self.symbol,
            &self.lines,
            radius,
        )
    }

    fn encloses(&self, other: &Self) -> bool {
        let (own, inner) = (&self.symbol.bytes, &other.symbol.bytes);
        self.document.name == other.document.name
            && own != inner
            && own.start <= inner.start
            && inner.end <= own.end
    }
}
