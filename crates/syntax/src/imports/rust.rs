//! Flattens Rust's `use` trees, `mod` items and qualified paths into imports.

use tree_sitter::Node;

use super::{Import, Role};
use crate::parse::text_of;

/// One import for each leaf of a `use` tree.
pub fn uses(tree: Node, text: &str) -> Vec<Import> {
    let within = enclosing_modules(tree, text);
    let mut imports = Vec::new();
    let mut pending = vec![(String::new(), tree)];
    while let Some((prefix, node)) = pending.pop() {
        let field = |name| node.child_by_field_name(name);
        let extended = |part: Option<Node>| join(&prefix, part.map_or("", |it| text_of(it, text)));
        let (path, alias) = match node.kind() {
            "use_list" => {
                let items: Vec<_> = node.named_children(&mut node.walk()).collect();
                pending.extend(items.into_iter().rev().map(|item| (prefix.clone(), item)));
                continue;
            }
            "scoped_use_list" => {
                pending.extend(field("list").map(|list| (extended(field("path")), list)));
                continue;
            }
            "line_comment" | "block_comment" => continue,
            "use_as_clause" => (
                extended(field("path")),
                field("alias").map(|it| text_of(it, text)),
            ),
            _ => (extended(Some(node)), None),
        };
        let path = path.trim_end_matches("::self");
        let member = alias.or(path.rsplit("::").next()).map(str::to_owned);
        let import = Import::new(Role::Import, path, node.start_position().row + 1);
        imports.push(Import {
            member,
            within: within.clone(),
            ..import
        });
    }
    imports
}

pub fn module(name: Node, text: &str) -> Import {
    let item = name.parent().unwrap_or(name);
    let file = std::iter::successors(item.prev_sibling(), Node::prev_sibling)
        .take_while(|node| node.kind() == "attribute_item" || node.is_extra())
        .filter_map(|attribute| text_of(attribute, text).strip_prefix("#[path"))
        .find_map(|rest| rest.split('"').nth(1).map(str::to_owned));
    let line = name.start_position().row + 1;
    let import = Import::new(Role::Module { file }, &join("", text_of(name, text)), line);
    Import {
        within: enclosing_modules(item, text),
        ..import
    }
}

/// A whole qualified path outside `use`, if it may start at a module or a crate.
pub fn mention(node: Node, text: &str) -> Option<Import> {
    let path = text_of(node, text)
        .split(['<', '('])
        .next()?
        .trim_end_matches(':');
    if !path.starts_with(|c: char| c.is_lowercase()) {
        return None;
    }
    let parent = node.parent()?.kind();
    if parent.starts_with("scoped_") || parent.starts_with("use_") {
        return None;
    }
    let import = Import::new(
        Role::Mention,
        &join("", path),
        node.start_position().row + 1,
    );
    Some(Import {
        within: enclosing_modules(node, text),
        ..import
    })
}

fn join(prefix: &str, path: &str) -> String {
    let parts = prefix.split("::").chain(path.split("::"));
    let parts = parts.map(|part| part.trim().trim_start_matches("r#"));
    parts
        .filter(|part| !part.is_empty())
        .collect::<Vec<_>>()
        .join("::")
}

fn enclosing_modules(node: Node, text: &str) -> Vec<String> {
    let mut modules: Vec<_> = std::iter::successors(node.parent(), Node::parent)
        .filter(|ancestor| ancestor.kind() == "mod_item")
        .filter_map(|module| Some(join("", text_of(module.child_by_field_name("name")?, text))))
        .collect();
    modules.reverse();
    modules
}
