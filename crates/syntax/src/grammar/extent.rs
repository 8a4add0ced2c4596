//! Decides which bytes belong to a definition.
//!
//! Invariant: replacing those bytes replaces the whole of that definition, and no other.

use std::iter::successors;
use std::ops::Range;

use tree_sitter::Node;

use super::tree::has_several;

pub fn of(
    mut node: Node,
    wrappers: &[&str],
    attributes: &[&str],
    trailers: &[&str],
) -> Range<usize> {
    // Finding a node's parent or sibling is slow, so an empty list is checked for first.
    while !wrappers.is_empty()
        && let Some(parent) = node.parent()
        && wrappers.contains(&parent.kind())
        && wraps_only(parent, node)
    {
        node = parent;
    }
    let previous = (!attributes.is_empty()).then(|| node.prev_sibling());
    let first_attribute = successors(previous.flatten(), Node::prev_sibling)
        .filter(|it| !it.kind().ends_with("comment"))
        .take_while(|it| attributes.contains(&it.kind()))
        .last();
    let next = (!trailers.is_empty()).then(|| node.next_sibling());
    let last_trailer = successors(next.flatten(), Node::next_sibling)
        .filter(|it| !it.kind().ends_with("comment"))
        .take_while(|it| trailers.contains(&it.kind()))
        .last();
    first_attribute.unwrap_or(node).start_byte()..end(last_trailer.unwrap_or(node))
}

/// If `node` defines several names, this returns the part that is `name`'s own. Where the parts are
/// interleaved, as in `var a, b = 1, 2` and `a = b = 1`, that is only the name.
pub fn own_part(node: Node, name: Node) -> Option<Range<usize>> {
    let is_assignment = |node: Node| node.kind() == "assignment";
    let is_shared = match node.kind() {
        "var_spec" | "const_spec" => has_several(node, "name"),
        "property_declaration" | "enum_entry" if has_several(node, "name") => {
            let mut cursor = node.walk();
            let rest =
                (node.children(&mut cursor)).skip_while(|it| it.end_byte() < name.end_byte());
            let last = rest
                .take_while(|it| it.kind() != ",")
                .filter(|it| !it.is_extra())
                .last();
            return Some(name.start_byte()..last.unwrap_or(name).end_byte());
        }
        _ => is_assignment(node) && node.child_by_field_name("right").is_some_and(is_assignment),
    };
    is_shared.then(|| name.byte_range())
}

/// Returns false for `let a, b` and for Go's bracketed groups, which wrap several definitions.
fn wraps_only(wrapper: Node, node: Node) -> bool {
    wrapper
        .children(&mut wrapper.walk())
        .all(|child| child == node || child.kind_id() != node.kind_id() && child.kind() != "(")
}

/// Returns the end of a definition's last token. The node's own end will not do, because grammars
/// put trailing comments inside a Python block, and the `;` outside a C struct.
fn end(node: Node) -> usize {
    let kind = node.kind();
    if (kind.ends_with("_specifier")
        || kind.ends_with("_signature")
        || kind == "public_field_definition")
        && let Some(semicolon) = node.next_sibling().filter(|next| next.kind() == ";")
    {
        return semicolon.end_byte();
    }
    let last_token = successors(Some(node), last_code_child).last();
    last_token.unwrap_or(node).end_byte()
}

fn last_code_child<'tree>(node: &Node<'tree>) -> Option<Node<'tree>> {
    // A string's children do not cover its text.
    if node.kind().contains("string") {
        return None;
    }
    let mut children = (0..node.child_count()).filter_map(|index| node.child(index));
    children.rfind(|it| (!it.is_extra() || it.is_error()) && !it.byte_range().is_empty())
}
