//! Reads a variable's type where its function states it, in the forms that most languages share.

use crate::prefilter::{is_identifier, last_word, word_offsets};

/// Returns the type that `variable` was last given in `code`, which ends where it is used.
///
/// The forms are `cart: Cart`, `cart *Cart`, `Cart cart`, and an assignment of `Cart(…)`,
/// `new Cart(…)`, `Cart::new(…)` or `Cart {…}`. Any other assignment leaves the type unknown.
pub fn declared_type<'a>(code: &'a str, variable: &'a str) -> Option<&'a str> {
    let mut found = None;
    for at in word_offsets(code, variable) {
        let (before, after) = (
            &code[..at],
            code[at + variable.len()..].trim_start_matches(' '),
        );
        let assigned = after.strip_prefix(":=").or_else(|| after.strip_prefix('='));
        let preceding = last_word(before.trim_end_matches([' ', '*', '&']));
        let starts_parameter = before.trim_end().ends_with(['(', ',']) || preceding == "var";
        if before.ends_with('.') || after.starts_with("==") || after.starts_with("::") {
            continue;
        } else if preceding.starts_with(char::is_uppercase) {
            found = Some(preceding);
        } else if let Some(value) = assigned {
            found = constructed(value);
        } else if let Some(rest) = after
            .strip_prefix(':')
            .or(starts_parameter.then_some(after))
        {
            found = type_at_start(rest).map(|it| it.0).or(found);
        } else if matches!(preceding, "for" | "as") || before.ends_with('|') {
            found = None;
        }
    }
    found
}

/// Returns the first capitalised name of a path such as `&mut shop::Cart`, and what follows it.
fn type_at_start(text: &str) -> Option<(&str, &str)> {
    let mut rest = text.trim_start_matches([' ', '&', '*']);
    rest = ["mut ", "new "]
        .iter()
        .fold(rest, |rest, it| rest.trim_start_matches(it));
    loop {
        let after = rest.trim_start_matches(is_identifier);
        let word = &rest[..rest.len() - after.len()];
        if word.starts_with(char::is_uppercase) {
            return Some((word, after));
        }
        let next = after.strip_prefix("::").or_else(|| after.strip_prefix('.'));
        rest = next.filter(|_| !word.is_empty())?;
    }
}

/// Returns the type of an expression that does nothing but construct it.
fn constructed(value: &str) -> Option<&str> {
    let (name, rest) = type_at_start(value)?;
    let rest = ["::new", "::default", ".new", " "]
        .iter()
        .fold(rest, |rest, it| rest.strip_prefix(it).unwrap_or(rest));
    let mut depth = 0;
    for (at, c) in rest.char_indices() {
        depth += i32::from("({".contains(c)) - i32::from(")}".contains(c));
        if depth <= 0 {
            let is_whole = at > 0 && !rest[at + 1..].trim_start().starts_with(['.', '?', '[']);
            return is_whole.then_some(name);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::declared_type;

    #[test]
    fn a_type_is_known_only_from_the_last_plain_declaration() {
        for (code, expected) in [
            ("fn f(cart: &mut shop::Cart) {", Some("Cart")),
            ("func (cart *Cart) f() {", Some("Cart")),
            ("cart := &shop.Cart{a: 1}\n", Some("Cart")),
            ("Cart cart = load();", Some("Cart")),
            ("const cart = new Cart(f(1));", Some("Cart")),
            ("let cart = Cart::new();\nuse_it(cart);", Some("Cart")),
            ("let cart = Cart::new()\n    .build();", None),
            ("let cart = Cart::load();", None),
            ("cart = Cart()\ncart = wrap(cart)\n", None),
            ("cart = Cart()\nfor cart in others:", None),
            ("self.cart = Cart()\n", None),
        ] {
            assert_eq!(declared_type(code, "cart"), expected, "{code}");
        }
    }
}
