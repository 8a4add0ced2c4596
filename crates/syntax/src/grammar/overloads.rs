//! Makes overload signatures part of the function that implements them.

use crate::symbol::{Kind, RawSymbol};

/// Tells from a symbol's kind, and its text up to the name, that it is only a signature.
pub type IsOverload = fn(Kind, &str) -> bool;

/// Extends each implementation over the signatures directly above it, which become declarations
/// inside it. `symbols` must be in the order of their names.
pub fn attach(symbols: &mut [RawSymbol], text: &str, is_overload: IsOverload) {
    let is_signature = |it: &RawSymbol| {
        let header = text.get(it.bytes.start..it.name_offset);
        is_overload(it.kind, header.unwrap_or_default())
    };
    for index in 1..symbols.len() {
        let (above, [function, ..]) = symbols.split_at_mut(index) else {
            continue;
        };
        if !function.kind.is_callable() || is_signature(function) {
            continue;
        }
        for signature in above.iter_mut().rev() {
            let between = text.get(signature.bytes.end..function.bytes.start);
            if signature.name != function.name
                || !is_signature(signature)
                || !between.is_some_and(has_no_code)
            {
                break;
            }
            function.bytes.start = signature.bytes.start;
            signature.kind = Kind::Declaration;
        }
    }
}

fn has_no_code(mut text: &str) -> bool {
    loop {
        text = text.trim_start_matches(|c: char| c.is_whitespace() || c == ';');
        let comment_end = match text.as_bytes() {
            [] => return true,
            [b'/', b'*', ..] => "*/",
            [b'/', b'/', ..] | [b'#', ..] => "\n",
            _ => return false,
        };
        text = text.split_once(comment_end).map_or("", |(_, rest)| rest);
    }
}
