//! Decides which bytes belong to a definition.
//!
//! Invariant: replacing them replaces that definition, whole, and no other.

use std::ops::Range;

use tree_sitter::Node;

use crate::language::Language;

pub fn of(mut node: Node, language: &Language) -> Range<usize> {
    while !language.wrappers.is_empty()
        && let Some(parent) = node.parent()
        && language.wrappers.contains(&parent.kind())
        && holds_only(parent, node)
    {
        node = parent;
    }
    start(node, language)..end(node)
}

/// Whether `node` defines several names whose parts are not contiguous, as `var a, b = 1, 2` and
/// `a = b = 1` do. Then only a name is its symbol's own.
pub fn is_shared(node: Node) -> bool {
    match node.kind() {
        "var_spec" | "const_spec" => {
            node.children_by_field_name("name", &mut node.walk())
                .count()
                > 1
        }
        "assignment" => node
            .child_by_field_name("right")
            .is_some_and(|right| right.kind() == "assignment"),
        _ => false,
    }
}

/// False for `let a, b` and for Go's bracketed groups.
fn holds_only(wrapper: Node, node: Node) -> bool {
    wrapper
        .children(&mut wrapper.walk())
        .all(|child| child == node || child.kind_id() != node.kind_id() && child.kind() != "(")
}

fn start(node: Node, language: &Language) -> usize {
    let mut start = node.start_byte();
    let mut current = node;
    while !language.attributes.is_empty()
        && let Some(previous) = current.prev_sibling()
    {
        if language.attributes.contains(&previous.kind()) {
            start = previous.start_byte();
        } else if !previous.kind().ends_with("comment") {
            break;
        }
        current = previous;
    }
    start
}

/// Grammars put trailing comments inside a Python block, and the `;` outside a C struct.
fn end(node: Node) -> usize {
    let kind = node.kind();
    if (kind.ends_with("_specifier")
        || kind.ends_with("_signature")
        || kind == "public_field_definition")
        && let Some(semicolon) = node.next_sibling().filter(|next| next.kind() == ";")
    {
        return semicolon.end_byte();
    }
    let mut last = node;
    while let Some(child) = last_token_holder(last) {
        last = child;
    }
    last.end_byte()
}

fn last_token_holder(node: Node) -> Option<Node> {
    // A string's children do not cover its text.
    if node.kind().contains("string") {
        return None;
    }
    let mut children = (0..node.child_count())
        .rev()
        .filter_map(|index| node.child(index));
    children.find(|child| (!child.is_extra() || child.is_error()) && !child.byte_range().is_empty())
}
