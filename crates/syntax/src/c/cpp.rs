//! Reduces C++ to its declarations, without the macros that would derail the grammar.

use super::skeleton::Skeleton;
use super::tokens::Tokens;

/// Whether a header holds something that only C++ has.
pub fn is_evident(tokens: &Tokens) -> bool {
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

pub fn skeleton(tokens: &Tokens) -> Skeleton {
    let mut skeleton = Skeleton::default();
    let mut index = 0;
    // Whether the next `{` opens a namespace or a type, which may hold definitions.
    let mut opens_scope = false;
    let mut in_enum = false;
    let mut previous = ";";
    while index < tokens.len() {
        let text = tokens.text(index);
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
                let end = tokens.after(index);
                (index..end).for_each(|inner| skeleton.push(tokens, inner));
                (index, previous) = (end, ")");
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
        skeleton.push(tokens, index);
        index += 1;
    }
    skeleton
}

/// The index of the body that follows a constructor's `: a(1), b{2}`.
fn after_initializers(tokens: &Tokens, colon: usize) -> usize {
    let ends_list = |&index: &usize| match tokens.text(index) {
        "{" => matches!(tokens.text_before(index), ")" | "}" | "."),
        text => matches!(text, ";" | "}"),
    };
    tokens
        .outer(colon..tokens.len())
        .find(ends_list)
        .unwrap_or(tokens.len())
}

/// Tells `struct A : B<decltype(x)> {` from `template <class T> void f(T) {`.
fn is_part_of_type_header(tokens: &Tokens, open: usize) -> bool {
    matches!(
        tokens.text_before(open),
        "alignas" | "decltype" | "sizeof" | "__attribute__"
    ) || matches!(tokens.text(tokens.after(open)), ">" | ",")
}

/// If a macro that adds nothing to a declaration starts here, the index after it.
fn macro_end(tokens: &Tokens, index: usize, previous: &str, in_header: bool) -> Option<usize> {
    if !tokens.is_capitals(index) {
        return None;
    }
    let end = tokens.after_call(index);
    let next = tokens.text(end);
    let is_spare = match previous {
        // `class EXPORT Widget`
        "class" | "struct" => {
            tokens.is_word(end) && next != "final" && !matches!(tokens.text(end + 1), ";" | "=")
        }
        // `void f() NOEXCEPT`
        ")" => true,
        "const" | "noexcept" | "override" if matches!(next, "{" | ";") => true,
        // `Q_OBJECT`, `EXPORT void f()`; but not the type in `DWORD f()`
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
        // `namespace std VISIBILITY(default) {`
        _ => in_header && next == "{" && tokens.text(index.wrapping_sub(2)) == "namespace",
    };
    is_spare.then_some(end)
}
