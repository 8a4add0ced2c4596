//! Turns one match of a symbols query into a symbol.

use std::ops::Range;

use tree_sitter::{Node, Query, QueryMatch};

use super::tree::{has_several, text_of};
use super::{extent, names};
use crate::symbol::{Kind, RawSymbol};

#[derive(Default)]
pub struct Captures<'tree> {
    definition: Option<(Kind, Node<'tree>)>,
    name: Option<Node<'tree>>,
    declarator: Option<Node<'tree>>,
    body: Option<Node<'tree>>,
    scope: Option<Node<'tree>>,
    pub items: Option<Node<'tree>>,
}

impl<'tree> Captures<'tree> {
    pub fn of(query: &Query, matched: &QueryMatch<'_, 'tree>) -> Self {
        let mut captures = Self::default();
        for capture in matched.captures() {
            let node = capture.node;
            match query.capture_names()[capture.index as usize] {
                "name" => captures.name = Some(node),
                "declarator" => captures.declarator = Some(node),
                "body" => captures.body = Some(node),
                "scope" => captures.scope = Some(node),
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
        let (qualifiers, name) = names::split(name, text);
        let spelling = names::spelling(name, text);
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
        let bytes = bytes_of(if extent::is_shared(node) { name } else { node });
        let signature_end = match self.body {
            Some(body) => body.start_byte(),
            None if kind.is_callable() || kind == Kind::Declaration => bytes.end.saturating_sub(1),
            None => name.start_byte(),
        };
        Some(RawSymbol {
            scope,
            signature_end,
            ..RawSymbol::new(spelling, kind, bytes, name.start_byte())
        })
    }
}
