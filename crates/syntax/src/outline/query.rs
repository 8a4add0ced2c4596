//! Turns the matches of a language's symbols query into definitions.

use std::ops::Range;

use tree_sitter::{Node, Query, QueryMatch};

use super::{extent, names};
use crate::language::Language;
use crate::parse::{Deadline, for_each_match, parse, text_of};
use crate::symbol::Found;
use crate::{Error, Kind};

/// How many macro calls deep definitions are looked for.
const MAX_MACRO_DEPTH: usize = 3;

pub(crate) fn definitions(
    language: &Language,
    text: &str,
    deadline: &Deadline,
) -> Result<Vec<Found>, Error> {
    let grammar = language.grammar().ok_or(Error::NoGrammar)?;
    let query = language.symbols.get(&grammar);
    let mut found = Vec::new();
    let mut pending = vec![(0..text.len(), 0)];
    while let Some((range, depth)) = pending.pop() {
        let Some(part) = text.get(range.clone()) else {
            continue;
        };
        let tree = parse(&grammar, part, deadline)?;
        for_each_match(query, &tree, part, deadline, |matched| {
            let captures = Captures::of(query, matched);
            if let Some(items) = captures.items.filter(|_| depth < MAX_MACRO_DEPTH) {
                pending.push((inside_brackets(items, range.start), depth + 1));
            } else if let Some(mut item) = captures.definition(language, part) {
                item.relocate(|offset| range.start + offset);
                found.push((matched.pattern_index, item));
            }
        })?;
    }
    found.sort_by_key(|(pattern, item)| (item.name_offset, *pattern));
    found.dedup_by_key(|(_, item)| item.name_offset);
    Ok(found.into_iter().map(|(_, item)| item).collect())
}

fn inside_brackets(node: Node, base: usize) -> Range<usize> {
    base + node.start_byte() + 1..base + node.end_byte().saturating_sub(1)
}

#[derive(Default)]
struct Captures<'tree> {
    definition: Option<(Kind, Node<'tree>)>,
    name: Option<Node<'tree>>,
    declarator: Option<Node<'tree>>,
    body: Option<Node<'tree>>,
    scope: Option<Node<'tree>>,
    items: Option<Node<'tree>>,
}

impl<'tree> Captures<'tree> {
    fn of(query: &Query, matched: &QueryMatch<'_, 'tree>) -> Self {
        let mut captures = Self::default();
        for capture in matched.captures() {
            let node = capture.node;
            match query.capture_names()[capture.index as usize] {
                "name" => captures.name = Some(node),
                "declarator" => captures.declarator = Some(node),
                "body" => captures.body = Some(node),
                "scope" => captures.scope = Some(node),
                "items" => captures.items = Some(node),
                other => {
                    let definition = Kind::from_capture(other).map(|kind| (kind, node));
                    captures.definition = definition.or(captures.definition);
                }
            }
        }
        captures
    }

    fn definition(&self, language: &Language, text: &str) -> Option<Found> {
        let (mut kind, mut node) = self.definition?;
        let name = match self.declarator {
            Some(declarator) => {
                let (name, is_function) = names::declared_by(declarator)?;
                kind = match kind {
                    Kind::Variable if is_function || is_extern(node, text) => Kind::Declaration,
                    Kind::Declaration if !is_function => return None,
                    kind => kind,
                };
                if node
                    .children_by_field_name("declarator", &mut node.walk())
                    .count()
                    > 1
                {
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
        let bytes = extent::of(if extent::is_shared(node) { name } else { node }, language);
        let signature_end = match self.body {
            Some(body) => body.start_byte(),
            None if kind.is_callable() || kind == Kind::Declaration => bytes.end.saturating_sub(1),
            None => name.start_byte(),
        };
        let name_offset = name.start_byte();
        Some(Found {
            name: spelling,
            kind,
            scope,
            bytes,
            name_offset,
            signature_end,
        })
    }
}

fn is_extern(declaration: Node, text: &str) -> bool {
    text_of(declaration, text).starts_with("extern ")
}
