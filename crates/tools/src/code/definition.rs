//! Words `def`. Of a line's several names, those that a reader most likely means get their text.

use std::collections::HashSet;

use workspace::text::{abridged_list, line_span};
use workspace::{DefinitionScope, Destination, Error, Kind, Lookup, Request, Result};

use crate::budget::{self, Page};
use crate::listing::window;
use crate::styled::Styled;
use crate::{Memory, omissions, read};

/// A name with more definitions than this gets only their places.
const MAX_ALTERNATIVES: usize = 3;
const LISTED_NAMES: usize = 12;
/// With less of the budget than this, a place says as much as a text that is cut.
const MIN_TEXT_BYTES: usize = 400;

/// Says which server answered, or why the answer goes by name.
pub fn lookup_note(lookup: &Lookup) -> String {
    match &lookup.server {
        Ok(server) => format!("from {server}"),
        Err(why) => format!("matched by imports and name, not by type; {why}"),
    }
}

pub(super) fn text(request: &Request, memory: &Memory, target: &str, page: Page) -> Result<Styled> {
    let lookup = request.lookup(target)?;
    let ending = ending(&lookup);
    let called = lookup.names.iter().filter(|it| it.word.is_called);
    let calls_own_code =
        (called.flat_map(|it| &it.found)).any(|it| it.scope < DefinitionScope::StandardLibrary);
    let mut ranked = Vec::new();
    for name in &lookup.names {
        let is_vague = name.found.len() > MAX_ALTERNATIVES;
        for it in &name.found {
            let is_minor = it.scope > DefinitionScope::StandardLibrary
                || it.scope == DefinitionScope::StandardLibrary
                    && (calls_own_code || !name.word.is_called)
                || is_vague
                || name.word.is_qualifier && !name.word.is_called;
            ranked.push((
                (is_minor, !name.word.is_called, it.scope),
                &name.word.name,
                it,
            ));
        }
    }
    ranked.sort_by_key(|it| it.0);
    let mut seen = HashSet::new();
    ranked.retain(|(_, _, it)| seen.insert((&it.document.name, it.lines.first, it.lines.last)));
    if ranked.is_empty() {
        return Err(Error::new(Kind::NotFound, ending));
    }
    let total = ranked.len();
    let ranked = Vec::from_iter(page.select(ranked));
    let major = ranked.iter().take_while(|((is_minor, ..), ..)| !is_minor);
    let in_full = major.count().max(1).min(ranked.len());
    let places = Vec::from_iter(ranked.iter().map(|(_, name, it)| place(name, it)));
    let listing_bytes: usize = places.iter().skip(1).map(|it| it.len() + 1).sum();
    let for_texts = page.budget - listing_bytes.min(page.budget / 3);
    let in_full = in_full.min((for_texts / MIN_TEXT_BYTES).max(1));
    let texts = Vec::from_iter(ranked[..in_full].iter().map(|it| it.2));
    // A method is not repeated after its class, unless the class is too long to be shown whole.
    let includes = |outer: &Destination, inner: &Destination| {
        let lines = outer.lines;
        outer.document.name == inner.document.name
            && lines != inner.lines
            && lines.contains(inner.lines.first)
            && lines.contains(inner.lines.last)
            && line_span(&outer.document.text, lines.first, lines.last).len()
                < for_texts / in_full / 2
    };
    let mut shown = texts.clone();
    shown.retain(|inner| !texts.iter().any(|outer| includes(outer, inner)));
    let mut reply = read::destinations(request, memory, &shown, for_texts)?;
    let mut listed = in_full;
    if in_full < ranked.len() {
        reply.append(&Styled::headed("==> also"));
        listed += budget::push_lines(&mut reply.text, page.budget, &places[in_full..]);
    }
    let cut = match listed < total {
        true => format!(
            "{listed} of {total} shown{}; ",
            page.next_call(listed, total)
        ),
        false => String::new(),
    };
    reply.text += &format!("[{cut}{ending}]");
    Ok(reply)
}

fn place(name: &str, it: &Destination) -> String {
    let (path, lines) = (&it.document.name, it.lines);
    match (&it.symbol, it.scope) {
        (Some((outline, symbol)), _) => {
            format!("{path}:{lines} #{}", outline.qualified_name(symbol))
        }
        (None, DefinitionScope::Module) => format!("{path} ({name})"),
        (None, _) => {
            let line = line_span(&it.document.text, lines.first, lines.first).trim();
            format!("{path}:{} ({name}) {}", lines.first, window(line, 0))
        }
    }
}

fn ending(lookup: &Lookup) -> String {
    let missing = lookup.names.iter().filter(|it| it.found.is_empty());
    let missing = missing.map(|it| match &it.obstacle {
        Some(obstacle) => format!("{} ({obstacle})", it.word.name),
        None => it.word.name.clone(),
    });
    let note = lookup_note(lookup) + &omissions::suffix(&lookup.omitted);
    match abridged_list(missing, LISTED_NAMES).as_str() {
        "" => note,
        names => format!("no definition was found for {names}; {note}"),
    }
}
