//! Extracts a plain name from a declarator, a generic type or a qualified name.

use itertools::Itertools;
use tree_sitter::Node;

use super::tree::text_of;
use crate::prefilter::is_identifier;

/// Returns the name that a C or C++ declarator declares, and whether it names a function.
pub fn declared_by(mut node: Node) -> Option<(Node, bool)> {
    let mut is_function = false;
    while node.kind().ends_with("_declarator") {
        match node.kind() {
            "function_declarator" => is_function = true,
            "parenthesized_declarator" | "attributed_declarator" => {}
            "structured_binding_declarator" => return None,
            _ => is_function = false,
        }
        let inner = node.child_by_field_name("declarator");
        node = inner.or_else(|| node.named_child(0))?;
    }
    Some((node, is_function || node.kind() == "operator_cast"))
}

/// Corrects a constant's name. In `bitflags!`, `const A = b::C;` has no type, so the grammar skips
/// `A` as an error and takes `b` for the name.
pub fn of_constant(name: Node) -> Node {
    let error = name.prev_sibling().filter(Node::is_error);
    let skipped = error.and_then(|it| it.child(0).filter(|it| it.kind() == "identifier"));
    skipped.unwrap_or(name)
}

/// Splits `a::B<T>::c` into its qualifiers and the node of its last part.
pub fn split<'tree>(mut node: Node<'tree>, text: &str) -> (Vec<String>, Node<'tree>) {
    let mut qualifiers = Vec::new();
    loop {
        let field = |name| node.child_by_field_name(name);
        let last_child = || node.named_child(node.named_child_count().saturating_sub(1) as u32);
        let inner = match node.kind() {
            "qualified_identifier" => {
                let scope = field("scope").map(|it| it.child_by_field_name("name").unwrap_or(it));
                qualifiers.extend(scope.map(|scope| spelling(scope, text)));
                field("name")
            }
            "nested_namespace_specifier" | "nested_identifier" => {
                let first = node.named_child(0).filter(|_| node.named_child_count() > 1);
                qualifiers.extend(first.map(|first| spelling(first, text)));
                last_child()
            }
            "template_type" | "template_function" | "template_method" => field("name"),
            "scoped_type_identifier" => field("name"),
            "generic_type" | "reference_type" | "pointer_type" | "type" => {
                field("type").or_else(|| node.named_child(0))
            }
            "computed_property_name" => node.named_child(0).filter(|it| it.kind() == "string"),
            "dynamic_type" => field("trait"),
            _ => None,
        };
        match inner {
            Some(inner) => node = inner,
            None => return (qualifiers, node),
        }
    }
}

/// Splits a name such as `Shop::Cart` into its owners, joined by dots, and its last part.
pub fn split_text(name: &str) -> (Option<String>, &str) {
    const SEPARATORS: [char; 3] = ['.', ':', '\\'];
    let name = name
        .split('<')
        .next()
        .filter(|it| it.ends_with(is_identifier))
        .unwrap_or(name);
    let (owners, last) = name.rsplit_once(SEPARATORS).unwrap_or(("", name));
    let owners = owners.split(SEPARATORS).map(str::trim);
    let scope = owners.filter(|it| !it.is_empty()).join(".");
    (Some(scope).filter(|it| !it.is_empty()), last.trim_start())
}

/// Returns a name on one line, without quotes.
pub fn spelling(node: Node, text: &str) -> String {
    let mut name = text_of(node, text);
    if node.kind() == "operator_cast" {
        name = name.split('(').next().unwrap_or(name);
    }
    let name = name.trim_start_matches("r#").trim_start_matches("@\"");
    let quote = name
        .chars()
        .next_back()
        .filter(|it| ['"', '\'', '`'].contains(it));
    let name = quote.map_or(name, |quote| name.trim_matches(quote));
    name.split_whitespace().join(" ")
}

/// Returns the owner that a receiver, a trait or the left side of `Walker.prototype.next = …` names.
pub fn owner(node: Node, text: &str) -> Option<String> {
    let name = spelling(split(node, text).1, text);
    let name = name.trim_end_matches(".prototype");
    let is_plain = name.chars().all(|c| is_identifier(c) || c == '.');
    let says_nothing = matches!(name, "" | "this" | "exports" | "module" | "module.exports");
    (is_plain && !says_nothing).then(|| name.to_owned())
}
