//! Turns one match of a symbols query into a symbol.

use std::ops::Range;

use tree_sitter::{Node, Query, QueryMatch};

use super::tree::{has_several, text_of};
use super::{extent, names};
use crate::symbol::{Kind, RawSymbol};

/// These methods call the function that they are given, and return data.
const ITERATING_METHODS: &[&str] = &[
    "catch",
    "every",
    "filter",
    "finally",
    "find",
    "findIndex",
    "findLast",
    "flatMap",
    "forEach",
    "from",
    "map",
    "reduce",
    "replace",
    "replaceAll",
    "some",
    "sort",
    "then",
    "toSorted",
];
const MAX_WRAPPERS: usize = 4;

#[derive(Default)]
pub struct Captures<'tree> {
    definition: Option<(Kind, Node<'tree>)>,
    name: Option<Node<'tree>>,
    is_qualified: bool,
    declarator: Option<Node<'tree>>,
    signature: Option<Node<'tree>>,
    body: Option<Node<'tree>>,
    scope: Option<Node<'tree>>,
    wrapped: Option<Node<'tree>>,
    pub items: Option<Node<'tree>>,
}

impl<'tree> Captures<'tree> {
    pub fn of(query: &Query, matched: &QueryMatch<'_, 'tree>) -> Self {
        let mut captures = Self::default();
        for capture in matched.captures() {
            let node = capture.node;
            match query.capture_names()[capture.index as usize] {
                "name" => captures.name = Some(node),
                "qualified" => (captures.name, captures.is_qualified) = (Some(node), true),
                "signature" => captures.signature = Some(node),
                "declarator" => captures.declarator = Some(node),
                "body" => captures.body = Some(node),
                "scope" => captures.scope = Some(node),
                "wrapped" => captures.wrapped = Some(node),
                "items" => captures.items = Some(node),
                other if let Ok(kind) = other.parse() => captures.definition = Some((kind, node)),
                _ => {}
            }
        }
        captures
    }

    /// `bytes_of` gives the bytes that belong to a definition's node.
    pub fn symbol(&self, text: &str, bytes_of: impl Fn(Node) -> Range<usize>) -> Option<RawSymbol> {
        let (mut kind, mut node) = self.definition?;
        let body = match self.wrapped {
            Some(value) => wrapped_function(value, text)?.child_by_field_name("body"),
            None => self.body,
        };
        let name = match self.declarator {
            Some(declarator) => {
                let (name, is_function) = names::declared_by(declarator)?;
                let is_extern = text_of(node, text).starts_with("extern ");
                kind = match kind {
                    Kind::Variable if is_function || is_extern => Kind::Declaration,
                    Kind::Declaration if !is_function => return None,
                    kind => kind,
                };
                if has_several(node, "declarator") {
                    node = declarator;
                }
                name
            }
            None if kind == Kind::Constant => names::of_constant(self.name?),
            None => self.name?,
        };
        let (qualifiers, name, spelling, name_offset) = if self.is_qualified {
            let (owners, last) = names::split_text(text_of(name, text));
            let offset = name.start_byte() + text_of(name, text).rfind(last).unwrap_or(0);
            (Vec::from_iter(owners), name, last.to_owned(), offset)
        } else {
            let (qualifiers, name) = names::split(name, text);
            (
                qualifiers,
                name,
                names::spelling(name, text),
                name.start_byte(),
            )
        };
        if spelling.is_empty() || spelling == "_" && !kind.is_callable() {
            return None;
        }
        let scope = match self.scope {
            Some(scope) => names::owner(scope, text),
            None if kind == Kind::Impl || qualifiers.is_empty() => None,
            None => Some(qualifiers.join(".")),
        };
        if kind == Kind::Function && scope.is_some() {
            kind = Kind::Method;
        }
        let bytes = extent::own_part(node, name).unwrap_or_else(|| bytes_of(node));
        let signature_end = match body {
            Some(body) => body.start_byte(),
            None if let Some(last) = self.signature => last.end_byte().saturating_sub(1),
            None if kind.is_callable() || kind == Kind::Declaration => bytes.end.saturating_sub(1),
            None => name.start_byte(),
        };
        Some(RawSymbol {
            scope,
            signature_end,
            ..RawSymbol::new(spelling, kind, bytes, name_offset)
        })
    }
}

/// Returns the function inside calls, brackets and casts, as in `memo(debounce(() => {}, 5))`.
fn wrapped_function<'tree>(mut node: Node<'tree>, text: &str) -> Option<Node<'tree>> {
    let is_function = |it: &Node| {
        matches!(
            it.kind(),
            "arrow_function" | "function_expression" | "generator_function"
        )
    };
    for _ in 0..MAX_WRAPPERS {
        node = match node.kind() {
            "call_expression" => {
                let method = node
                    .child_by_field_name("function")?
                    .child_by_field_name("property");
                if method.is_some_and(|it| ITERATING_METHODS.contains(&text_of(it, text))) {
                    return None;
                }
                let arguments = node.child_by_field_name("arguments")?;
                let function = arguments
                    .named_children(&mut arguments.walk())
                    .find(is_function);
                function.or_else(|| arguments.named_child(0))?
            }
            "parenthesized_expression" | "as_expression" | "satisfies_expression" => {
                node.named_child(0)?
            }
            _ => return None,
        };
        if is_function(&node) {
            return Some(node);
        }
    }
    None
}
