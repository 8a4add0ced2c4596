//! Reduces C++ to its declarations, without the macros that would derail the grammar.

use std::collections::HashSet;

use super::headers;
use super::skeleton::Skeleton;
use super::tokens::Tokens;
use crate::symbol::RawSymbol;

/// Returns whether a header contains something that only C++ has.
pub fn is_detected(tokens: &Tokens) -> bool {
    (0..tokens.len()).any(|index| match tokens.text(index) {
        "template" => tokens.text(index + 1) == "<",
        "public" | "protected" | "private" => {
            tokens.text(index + 1) == ":" && tokens.is_word(index + 2)
        }
        "namespace" | "class" | "using" => {
            tokens.is_word(index + 1)
                && tokens.text_before(index) != "struct"
                && matches!(tokens.text(index + 2), "{" | ":" | "=" | "final")
        }
        "std" => tokens.text(index + 1) == ":" && tokens.text(index + 2) == ":",
        "virtual" | "constexpr" | "explicit" => tokens.is_word(index + 1),
        _ => false,
    })
}

/// Adds the functions that macros define to `found`, and returns the other declarations.
pub fn skeleton(tokens: &Tokens, found: &mut Vec<RawSymbol>) -> Skeleton {
    let mut skeleton = Skeleton::default();
    let mut index = 0;
    // This is set when the next `{` opens a namespace or a type, which may contain definitions.
    let mut opens_scope = false;
    let mut in_enum = false;
    let mut previous = ";";
    // The constructor of a type such as `URL` looks like a macro.
    let mut types = HashSet::new();
    while index < tokens.len() {
        let text = tokens.text(index);
        let callee = index + usize::from(text == "static");
        if matches!(previous, ";" | "{" | "}" | ":")
            && tokens.text(index.wrapping_sub(2)) != ":"
            && !types.contains(tokens.text(callee))
            && let Some((symbol, end)) = headers::made_by_macro(tokens, index, callee)
        {
            found.push(symbol);
            (index, previous) = (end, "}");
            continue;
        }
        if matches!(text, "class" | "struct" | "union")
            && let Some((name, end)) = headers::type_name(tokens, index)
        {
            types.insert(tokens.text(name.start));
            skeleton.push(tokens, index..index + 1);
            previous = tokens.text(name.end - 1);
            skeleton.push(tokens, name);
            (index, opens_scope) = (end, true);
            continue;
        }
        if !in_enum && let Some(end) = macro_end(tokens, index, previous, opens_scope) {
            index = end;
            continue;
        }
        let ends_parameters = matches!(previous, ")" | "noexcept");
        previous = text;
        match text {
            "{" if !opens_scope => {
                index = skeleton.push_emptied(tokens, index);
                previous = "}";
                continue;
            }
            "(" => {
                opens_scope &= is_part_of_type_header(tokens, index);
                index = skeleton.push(tokens, index..tokens.after(index));
                previous = ")";
                continue;
            }
            ":" if ends_parameters && !opens_scope && tokens.is_word(index + 1) => {
                index = after_initializers(tokens, index);
                continue;
            }
            "namespace" | "class" | "struct" | "union" | "enum" => opens_scope = true,
            "extern" => opens_scope = tokens.text(index + 2) == "{",
            "{" => {
                in_enum = (index.saturating_sub(8)..index)
                    .rev()
                    .map(|before| tokens.text(before))
                    .take_while(|text| !matches!(*text, ";" | "{" | "}"))
                    .any(|text| text == "enum");
                opens_scope = false;
            }
            ";" | "}" => (opens_scope, in_enum) = (false, false),
            "=" if tokens.text(index + 1) == "{" => opens_scope = false,
            _ => {}
        }
        index = skeleton.push(tokens, index..index + 1);
    }
    skeleton
}

/// Returns the index of the body that follows a constructor's `: a(1), b{2}`.
fn after_initializers(tokens: &Tokens, colon: usize) -> usize {
    let ends_list = |&index: &usize| match tokens.text(index) {
        "{" => matches!(tokens.text_before(index), ")" | "}" | "."),
        text => matches!(text, ";" | "}"),
    };
    let body = tokens.outer(colon..tokens.len()).find(ends_list);
    body.unwrap_or(tokens.len())
}

/// Tells `struct A : B<decltype(x)> {` from `template <class T> void f(T) {`.
fn is_part_of_type_header(tokens: &Tokens, open: usize) -> bool {
    ["alignas", "decltype", "sizeof", "__attribute__"].contains(&tokens.text_before(open))
        || matches!(tokens.text(tokens.after(open)), ">" | ",")
}

/// If a macro that adds nothing to a declaration starts at `index`, returns the index after it.
fn macro_end(tokens: &Tokens, index: usize, previous: &str, in_header: bool) -> Option<usize> {
    if !tokens.is_capitals(index) {
        return None;
    }
    let end = tokens.after_call(index);
    let next = tokens.text(end);
    let is_removable = match previous {
        // The macro precedes a type's name, as in `class EXPORT Widget`.
        "class" | "struct" => {
            tokens.is_word(end) && next != "final" && !matches!(tokens.text(end + 1), ";" | "=")
        }
        // The macro follows the parameters, as in `void f() NOEXCEPT`.
        ")" => true,
        "const" | "noexcept" | "override" if matches!(next, "{" | ";") => true,
        // The macro starts a declaration, as `Q_OBJECT` and `EXPORT void f()` do. In `DWORD f()`
        // it is the type, and stays.
        ";" | "{" | "}" | ":" | ">" | "static" | "inline" | "extern" | "virtual"
            if tokens.is_word(end) || matches!(next, "}" | "~" | "[" | "") =>
        {
            let names_next = matches!(tokens.text(end + 1), "(" | ";" | "=" | "[" | ",");
            let may_precede_constructor =
                tokens.text(end + 1) == "(" && tokens.text(index).contains('_');
            !names_next
                || may_precede_constructor
                || tokens.breaks_before(end) > 1
                || end > index + 1
        }
        // The macro follows a namespace's name, as in `namespace std VISIBILITY(default) {`.
        _ => in_header && next == "{" && tokens.text(index.wrapping_sub(2)) == "namespace",
    };
    is_removable.then_some(end)
}
