//! Runs a usages query on the occurrences of one name.
//!
//! The query captures a name under its [`NameRole`], where the earliest pattern wins, and with:
//!
//! | Capture | Marks |
//! | --- | --- |
//! | `@local` | A name that introduces a parameter or a variable |
//! | `@scope` | A node that ends the locals within it. Outside any, a name is no local. |
//! | `@declaration` | A node after which its locals come into scope. Others fill their scope. |
//! | `@import` | A name that introduces a module, which is a local even of a whole file |
//! | `@global` | A name that its scope declares to be no local |

use std::collections::{BTreeMap, HashMap, HashSet};
use std::iter::successors;

use tree_sitter::{Node, Query, Tree};

use super::tree::{Deadline, for_each_match};
use crate::parser::Parsed;
use crate::usage::{Local, NameRole, Usage};

/// Returns the usage of the name at each of `offsets`.
pub fn find(
    query: &Query,
    tree: &Tree,
    text: &str,
    offsets: &[usize],
    deadline: &Deadline,
) -> Parsed<Vec<Usage>> {
    let node_at = |&at: &usize| tree.root_node().named_descendant_for_byte_range(at, at + 1);
    let nodes = Vec::from_iter(offsets.iter().map(node_at));
    let mut roles = HashMap::<usize, (usize, NameRole)>::new();
    let mut marked = HashSet::new();
    for_each_match(query, tree, text, deadline, |matched| {
        for capture in matched.captures() {
            let (name, id) = (
                query.capture_names()[capture.index as usize],
                capture.node.id(),
            );
            let Ok(role) = name.parse() else {
                marked.insert((name, id));
                continue;
            };
            let known = roles.entry(id).or_insert((matched.pattern_index, role));
            if matched.pattern_index < known.0 {
                *known = (matched.pattern_index, role);
            }
        }
    })?;
    let is = |mark: &'static str, node: &Node| marked.contains(&(mark, node.id()));
    let role_of = |node: &Node| roles.get(&node.id()).map(|it| it.1).unwrap_or_default();
    // Each scope's first local stands for its later ones.
    let (mut locals, mut introduced) = (BTreeMap::new(), HashMap::new());
    let mut globals = HashSet::new();
    for (&offset, node) in offsets.iter().zip(&nodes) {
        let is_marked = |it: &Node| {
            is("global", it)
                || is("import", it)
                || is("local", it)
                    && !matches!(
                        role_of(it),
                        NameRole::Use | NameRole::Member | NameRole::Field
                    )
        };
        let Some(node) = node.filter(is_marked) else {
            continue;
        };
        let above = || successors(node.parent(), Node::parent);
        let is_scope = |it: &Node| is("scope", it) || is("import", &node) && it.parent().is_none();
        let Some(scope) = above().find(is_scope) else {
            continue;
        };
        if is("global", &node) {
            globals.insert(scope.id());
        }
        if globals.contains(&scope.id()) {
            continue;
        }
        let declaration = (above().take_while(|it| *it != scope)).find(|it| is("declaration", it));
        let start = declaration.map_or(scope.start_byte(), |it| it.end_byte());
        let bytes = match scope.parent() {
            Some(_) => start..scope.end_byte(),
            None => 0..usize::MAX,
        };
        let key = (scope.start_byte(), usize::MAX - scope.end_byte());
        let first = locals.entry(key).or_insert(Local {
            offset,
            scope: bytes,
        });
        introduced.insert(offset, first.clone());
    }
    let usage = |(offset, node): (&usize, &Option<Node>)| {
        let role = node.as_ref().map(role_of).unwrap_or_default();
        // A rebinding takes its value from outside itself.
        let is_visible = |it: &&Local| role != NameRole::Rebinding || it.offset != *offset;
        let outer = locals.range(..=(*offset, usize::MAX)).rev().map(|it| it.1);
        let in_scope = outer.filter(|it| it.scope.contains(offset));
        let mut candidates = introduced.get(offset).into_iter().chain(in_scope);
        Usage {
            role,
            local: candidates.find(is_visible).cloned(),
        }
    };
    Ok(offsets.iter().zip(&nodes).map(usage).collect())
}
