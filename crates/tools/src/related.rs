//! Follows a symbol's text with what it uses and who uses it, which is the usual next question.

use std::collections::HashSet;

use syntax::{Definition, Lines, Origin, Reference, Users};
use workspace::text::count;
use workspace::{Neighbours, Request};

use crate::budget;
use crate::listing::{Listing, numbered, window};
use crate::styled::Styled;

const MAX_SYMBOLS: usize = 4;
/// An agent that reads several symbols at once has mostly found its way, so each adds little.
const TOKENS: usize = 400;
const TOKENS_EACH: usize = 100;
/// A list needs this much for a heading, a line and the notice of its cut.
const MIN_LIST_BYTES: usize = 300;
const NOTICE_BYTES: usize = 100;
const MAX_SIGNATURE_LINES: usize = 8;
const MAX_USES_IN_TESTS: usize = 3;

/// `is_shown` says whether the reply holds a line of a file already. Failures give no text, since
/// nothing here was asked for.
pub(crate) fn render(
    request: &Request,
    symbols: &[&Definition],
    is_shown: impl Fn(&vfs::RelPath, usize) -> bool,
    limit: usize,
) -> Styled {
    let mut symbols = Vec::from_iter(symbols.iter().filter(|it| it.symbol.kind.is_definition()));
    symbols.truncate(MAX_SYMBOLS);
    let limit = limit.min(budget::bytes(None, TOKENS + TOKENS_EACH * symbols.len()));
    symbols.truncate(limit / (2 * MIN_LIST_BYTES));
    if !symbols.is_empty() && !request.are_neighbours_quick() {
        return "[uses are not listed until the index is ready; code refs gives them]\n"
            .to_owned()
            .into();
    }
    let all = Vec::from_iter(
        symbols
            .into_iter()
            .filter_map(|it| Some((*it, request.neighbours(it).ok()?))),
    );
    let mut reply = uses(request, &all, &is_shown, limit / 2);
    for (done, (symbol, neighbours)) in all.iter().enumerate() {
        let share = limit.saturating_sub(reply.text.len()) / (all.len() - done);
        reply.append(&users(request, symbol, &neighbours.users, share));
    }
    reply
}

/// Lists the signatures of what the symbols use, with functions first and the guesses last.
fn uses(
    request: &Request,
    all: &[(&Definition, Neighbours)],
    is_shown: impl Fn(&vfs::RelPath, usize) -> bool,
    budget: usize,
) -> Styled {
    let mut certain = Vec::from_iter(all.iter().flat_map(|(_, it)| &it.uses.found));
    certain.sort_by_key(|it| !it.symbol.kind.is_callable());
    let certain = certain.into_iter().map(|it| (it, ""));
    let guesses = all
        .iter()
        .flat_map(|(_, it)| &it.uses.possible)
        .map(|it| (it, " (perhaps)"));
    let mut listed = HashSet::new();
    let rows = Vec::from_iter(certain.chain(guesses).filter_map(|(it, doubt)| {
        let (path, first, last) = (
            request.show(&it.path),
            it.symbol.start_line,
            it.symbol.end_line,
        );
        let is_new = !is_shown(&it.path, it.symbol.name_line) && listed.insert((&it.path, first));
        is_new.then(|| format!("{path}:{first}-{last} {}{doubt}", signature(it)))
    }));
    if rows.is_empty() {
        return Styled::default();
    }
    let mut reply = Styled::headed("==> definitions used, matched by name");
    let shown = budget::push_lines(&mut reply.text, budget.saturating_sub(NOTICE_BYTES), &rows);
    if shown < rows.len() {
        reply.text += &format!("[{shown} of {}; callees=true gives more]\n", rows.len());
    }
    reply
}

/// Prints a definition's signature on one line.
fn signature(definition: &Definition) -> String {
    let (symbol, lines) = (&definition.symbol, Lines::new(&definition.text));
    let last = symbol
        .signature_end_line
        .clamp(symbol.name_line, symbol.name_line + MAX_SIGNATURE_LINES);
    let words = Vec::from_iter(lines.slice(symbol.name_line, last).split_whitespace());
    let line = words.join(" ").replace("( ", "(").replace(", )", ")");
    window(line.trim_end_matches([' ', '{']), 0).into_owned()
}

fn users(request: &Request, definition: &Definition, users: &Users, budget: usize) -> Styled {
    let name = definition.outline.qualified_name(&definition.symbol);
    let word = &definition.symbol.name;
    let mut in_tests = 0;
    let mut wanted = Vec::from_iter(users.found.iter().filter(|it| {
        let is_test = Origin::of(it.path.as_path()) != Origin::Source;
        in_tests += usize::from(is_test);
        !is_test || in_tests <= MAX_USES_IN_TESTS
    }));
    for file in wanted.chunk_by_mut(|a, b| a.path == b.path) {
        file.sort_by_key(|it| it.within.is_some());
    }
    let mut listing = Listing::default();
    let add = |it: &&&Reference| {
        let line = numbered(it.line, &it.text, it.text.find(word).unwrap_or(0));
        let budget = budget.saturating_sub(2 * NOTICE_BYTES + name.len());
        listing.push(budget, &request.show(&it.path), it.within.as_deref(), &line)
    };
    let shown = wanted.iter().take_while(add).count();
    if shown == 0 && users.unread_files == 0 {
        return Styled::default();
    }
    let doubt = if users.is_shared {
        ", which others share"
    } else {
        ""
    };
    let mut reply = Styled::headed(&format!("==> uses of {name}, matched by name{doubt}"));
    reply.append(&listing.reply);
    if shown < users.found.len() || users.unread_files > 0 {
        reply.text += &format!("[{shown} of {}", users.found.len());
        reply.text.extend(
            (users.unread_files > 0)
                .then(|| format!(", and {} not read", count(users.unread_files, "file"))),
        );
        reply.text += "; code refs gives all]\n";
    }
    reply
}
