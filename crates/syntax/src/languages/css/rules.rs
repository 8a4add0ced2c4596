//! Finds a stylesheet's rules, mixins and variables.

use std::ops::Range;

use itertools::Itertools;

use crate::symbol::{Kind, RawSymbol};

/// These at-rules only steer a preprocessor.
const CONTROL_FLOW: [&str; 7] = [
    "@if", "@else", "@each", "@for", "@while", "@include", "@at-root",
];
/// A nested rule is named in full only while that name stays this short.
const MAX_NAME_BYTES: usize = 200;

/// A block that has not been closed yet.
struct Block {
    /// The index of its symbol, if it has one.
    symbol: Option<usize>,
    /// The selector that `&` stands for inside it.
    selector: Option<String>,
    has_frames: bool,
}

/// `code` is `text` without its comments and the text of its strings.
pub fn find(text: &str, code: &[u8]) -> Vec<RawSymbol> {
    let (mut symbols, mut open) = (Vec::<RawSymbol>::new(), Vec::<Block>::new());
    let mut next = if text.starts_with('\u{feff}') { 3 } else { 0 };
    let mut depth = 0_usize;
    for (at, &byte) in code.iter().enumerate() {
        match byte {
            b'(' => depth += 1,
            b')' => depth = depth.saturating_sub(1),
            _ => {}
        }
        // Less puts semicolons between a mixin's parameters.
        if !matches!(byte, b'{' | b'}') && (byte != b';' || depth > 0) {
            continue;
        }
        let statement = code[next..at].trim_ascii_start();
        let bytes = at - statement.len()..at - statement.len() + statement.trim_ascii_end().len();
        (next, depth) = (at + 1, 0);
        if byte == b'{' {
            let (symbol, block) = opened(text, code, bytes, open.last());
            open.push(Block {
                symbol: symbol.is_some().then_some(symbols.len()),
                ..block
            });
            symbols.extend(symbol.map(|it| RawSymbol {
                signature_end: at,
                ..it
            }));
            continue;
        }
        let end = if byte == b';' { at + 1 } else { bytes.end };
        symbols.extend(variable(text, bytes.start..end, open.is_empty()));
        if let Some(index) = open.pop_if(|_| byte == b'}').and_then(|it| it.symbol) {
            symbols[index].bytes.end = at + 1;
        }
    }
    symbols
}

/// A custom property counts anywhere, and a preprocessor's variable only outside all blocks.
fn variable(text: &str, bytes: Range<usize>, is_top_level: bool) -> Option<RawSymbol> {
    let name = text.get(bytes.clone())?.split_once(':')?.0.trim_end();
    let is_variable = name.starts_with("--") || is_top_level && name.starts_with(['$', '@']);
    (is_variable && !name.contains([' ', '"', '\'', '(']))
        .then(|| RawSymbol::new(name.to_owned(), Kind::Variable, bytes.clone(), bytes.start))
}

/// Reads what comes before a `{`. Until its block is closed, a symbol reaches to the end of the text.
fn opened(
    text: &str,
    code: &[u8],
    header: Range<usize>,
    outer: Option<&Block>,
) -> (Option<RawSymbol>, Block) {
    let written = without_comments(
        text.get(header.clone()).unwrap_or_default(),
        &code[header.clone()],
    );
    let (keyword, rest) = written.split_once([' ', '(']).unwrap_or((&written, ""));
    let mut block = Block {
        symbol: None,
        selector: outer.and_then(|it| it.selector.clone()),
        has_frames: keyword.starts_with('@') && keyword.ends_with("keyframes"),
    };
    let symbol = |name: &str, kind, offset| {
        Some(RawSymbol::new(
            name.to_owned(),
            kind,
            header.start..text.len(),
            offset,
        ))
    };
    let found = match keyword {
        // Sass nests properties as in `font: { size: 1em }`.
        _ if written.is_empty()
            || written.ends_with(':')
            || outer.is_some_and(|it| it.has_frames) =>
        {
            None
        }
        _ if CONTROL_FLOW.contains(&keyword) => None,
        "@mixin" | "@function" => {
            let name = rest.split([' ', '(']).next().unwrap_or(rest);
            let offset = text[header.start + keyword.len()..].find(name).unwrap_or(0);
            symbol(name, Kind::Function, header.start + keyword.len() + offset)
        }
        _ if keyword.starts_with('@') => symbol(&written, Kind::Rule, header.start),
        _ => {
            let name = nested(block.selector.as_deref(), &written);
            block.selector = Some(name.clone());
            symbol(&name, Kind::Rule, header.start)
        }
    };
    (found, block)
}

/// Returns a header on one line, with a space after each comma.
fn without_comments(written: &str, code: &[u8]) -> String {
    let mut quote = None;
    let kept = written.char_indices().filter(|&(at, letter)| {
        if matches!(code[at], b'"' | b'\'') {
            quote = quote.xor(Some(()));
        }
        quote.is_some() || code[at] != b' ' || letter.is_whitespace()
    });
    let header = String::from_iter(kept.map(|(_, letter)| letter)).replace(',', ", ");
    header.split_whitespace().join(" ").replace(" ,", ",")
}

/// Returns `.card__title` for `&__title` inside `.card`.
fn nested(outer: Option<&str>, selector: &str) -> String {
    let is_short = |it: &&str| !it.contains(',') && it.len() + selector.len() < MAX_NAME_BYTES;
    let Some(outer) = outer.filter(is_short) else {
        return selector.to_owned();
    };
    let whole = |part: &str| match part.contains('&') {
        true => part.replace('&', outer),
        false => format!("{outer} {part}"),
    };
    match selector.contains('(') {
        true => whole(selector),
        false => selector.split(", ").map(whole).join(", "),
    }
}
