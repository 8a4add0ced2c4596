//! Flattens Rust's `use` trees, `mod` items and qualified paths into imports.

use std::iter::successors;

use itertools::Itertools;
use tree_sitter::Node;

use crate::grammar::tree::{line_of, text_of};
use crate::import::{Import, Role};

/// Reads a `@use`, `@mod` or `@mention` capture.
pub fn read(capture: &str, node: Node, text: &str, imports: &mut Vec<Import>) {
    let found = match capture {
        "use" => use_leaves(node, text),
        "mod" => vec![module(node, text)],
        _ => Vec::from_iter(mention(node, text)),
    };
    if !found.is_empty() {
        let within = enclosing_modules(node, text);
        imports.extend(found.into_iter().update(|it| it.within = within.clone()));
    }
}

fn use_leaves(tree: Node, text: &str) -> Vec<Import> {
    let mut imports = Vec::new();
    let mut pending = vec![(String::new(), tree)];
    while let Some((prefix, node)) = pending.pop() {
        let field = |name| node.child_by_field_name(name);
        let field_text = |name| field(name).map(|it| text_of(it, text));
        let extended_prefix = || join(&prefix, field_text("path").unwrap_or_default());
        let path = match node.kind() {
            "use_list" => {
                let items: Vec<_> = node.named_children(&mut node.walk()).collect();
                pending.extend(items.into_iter().rev().map(|item| (prefix.clone(), item)));
                continue;
            }
            "scoped_use_list" => {
                pending.extend(field("list").map(|list| (extended_prefix(), list)));
                continue;
            }
            "line_comment" | "block_comment" => continue,
            "use_as_clause" => extended_prefix(),
            _ => join(&prefix, text_of(node, text)),
        };
        let path = path.trim_end_matches("::self");
        let name = field_text("alias").or(path.rsplit("::").next());
        imports.push(Import {
            member: name.map(str::to_owned),
            ..Import::new(Role::Import, path, line_of(node))
        });
    }
    imports
}

fn module(name: Node, text: &str) -> Import {
    let item = name.parent().unwrap_or(name);
    let file = successors(item.prev_sibling(), Node::prev_sibling)
        .take_while(|node| node.kind() == "attribute_item" || node.is_extra())
        .filter_map(|attribute| text_of(attribute, text).strip_prefix("#[path"))
        .find_map(|rest| rest.split('"').nth(1).map(str::to_owned));
    let path = join("", text_of(name, text));
    Import::new(Role::Module { file }, &path, line_of(name))
}

/// Reads a whole qualified path outside `use`, if it may start at a module or a crate.
fn mention(node: Node, text: &str) -> Option<Import> {
    let path = text_of(node, text).split(['<', '(']).next()?;
    let is_whole = |parent: Node| {
        !["scoped_", "use_"]
            .iter()
            .any(|it| parent.kind().starts_with(it))
    };
    let path = (path.starts_with(char::is_lowercase) && is_whole(node.parent()?))
        .then(|| join("", path.trim_end_matches(':')))?;
    Some(Import::new(Role::Mention, &path, line_of(node)))
}

/// Joins two paths, and drops their spaces and `r#` marks.
fn join(prefix: &str, path: &str) -> String {
    let parts = prefix.split("::").chain(path.split("::"));
    let parts = parts.map(|part| part.trim().trim_start_matches("r#"));
    parts.filter(|part| !part.is_empty()).join("::")
}

/// Returns the names of the inline modules around `node`, outermost first.
fn enclosing_modules(node: Node, text: &str) -> Vec<String> {
    let mut modules: Vec<_> = successors(node.parent(), Node::parent)
        .filter(|it| it.kind() == "mod_item" && it.child_by_field_name("body").is_some())
        .filter_map(|module| Some(join("", text_of(module.child_by_field_name("name")?, text))))
        .collect();
    modules.reverse();
    modules
}
