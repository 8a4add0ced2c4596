//! Resolves `require` through the usual load paths, and a constant as an autoloader would.

use tree_sitter::Node;
use vfs::RelPath;

use crate::grammar::tree::{line_of, text_of};
use crate::import::{Import, Role};
use crate::namespaces::{enclosing, qualify, split_last};
use crate::resolve::{Files, Resolved, folders_above};

/// Rake, RSpec and Rails put these folders of a project on the load path.
const LOAD_PATH: [&str; 3] = ["lib", "test", "spec"];

pub fn read_import(capture: &str, node: Node, text: &str, imports: &mut Vec<Import>) {
    let (written, line) = (text_of(node, text), line_of(node));
    let import = Import::new(Role::Import, written, line);
    imports.extend(match (capture, import.literal()) {
        ("relative", Some(path)) => Some(Import::quoted(Role::Import, &format!("./{path}"), line)),
        ("path", None) => Some(beside_file(written, line).unwrap_or(import)),
        ("path" | "relative", _) => Some(import),
        ("constant", _) => mention(node, text),
        _ => None,
    });
}

/// Reads a path that starts at the file's own folder, as `File.expand_path("a", __dir__)` does.
fn beside_file(written: &str, line: usize) -> Option<Import> {
    let start = match written {
        _ if written.contains("__dir__") || written.contains("dirname(__FILE__)") => ".",
        _ if written.contains("__FILE__") => "./_",
        _ => return None,
    };
    let written = written.replace("#{__dir__}", "");
    let parts = Vec::from_iter(written.split(['"', '\'']).skip(1).step_by(2));
    let path = format!("{start}/{}", parts.join("/"));
    (!path.contains("#{")).then(|| Import::quoted(Role::Import, &path, line))
}

/// Returns a constant that is used, with the classes and modules around it.
fn mention(node: Node, text: &str) -> Option<Import> {
    let parent = node.parent()?;
    let is_owner = |it: &Node| matches!(it.kind(), "class" | "module");
    if is_owner(&parent) || parent.kind() == "scope_resolution" {
        return None;
    }
    let owners = std::iter::successors(Some(parent), Node::parent).filter(is_owner);
    let names = owners.filter_map(|it| it.child_by_field_name("name"));
    let mut within = Vec::from_iter(names.map(|it| text_of(it, text).replace("::", ".")));
    within.reverse();
    Some(Import {
        within,
        ..Import::new(Role::Mention, text_of(node, text), line_of(node))
    })
}

pub fn resolve(files: &Files, from: &RelPath, import: &Import) -> Resolved {
    if import.role == Role::Mention {
        return Resolved::file(constant(files, import));
    }
    let Some(path) = import.literal() else {
        return Resolved::Unresolved;
    };
    let (file, exact) = (format!("{path}.rb"), path.to_owned());
    if path.starts_with('.') {
        let found = folders_above(from).find_map(|it| files.find_first(&it, &[&file, &exact]));
        return Resolved::file(found);
    }
    let file = if path.ends_with(".rb") { exact } else { file };
    let on_path = LOAD_PATH.map(|it| format!("{it}/{file}"));
    match folders_above(from).find_map(|it| files.find_first(&it, &on_path)) {
        Some(found) => Resolved::Files(vec![found]),
        // It may be in another gem of the same project, or under a folder that `$LOAD_PATH` gained.
        None => {
            let ending = if path.contains('/') {
                &file
            } else {
                &on_path[0]
            };
            Resolved::by_ending(
                &files.ending_with(ending),
                path.split('/').next().unwrap_or(path),
            )
        }
    }
}

/// Finds `Shop::LineItem` in a `line_item.rb` that defines it, from the innermost scope outwards.
/// For `Shop::Cart::LIMIT`, the file of `Shop::Cart` will do.
fn constant(files: &Files, import: &Import) -> Option<RelPath> {
    let written = import.path.replace("::", ".");
    // `class Admin::Cart` opens one scope, and does not see what `Admin` holds.
    let depth = if written.starts_with('.') {
        0
    } else {
        import.within.len()
    };
    let scopes = Vec::from_iter((0..=depth).rev().map(|it| import.within[..it].join(".")));
    let mut names = enclosing(written.trim_start_matches('.')).filter(|it| !it.is_empty());
    names.find_map(|name| {
        let candidates = files.ending_with(&format!("{}.rb", snake_case(split_last(name).1)));
        scopes.iter().find_map(|outer| {
            let wanted = qualify(outer, name);
            let defines = |file: &&&RelPath| {
                let outline = files.sources.outline(file);
                let found = outline.find(&wanted);
                found.iter().any(|it| outline.qualified_name(it) == wanted)
            };
            // Other files of that name reopen a module, and the outermost is its own.
            let found = candidates.iter().filter(defines);
            found
                .min_by_key(|it| it.as_bytes().len())
                .map(|it| (*it).clone())
        })
    })
}

/// Returns `http_client` for `HTTPClient`.
fn snake_case(name: &str) -> String {
    let (letters, mut snake) = (Vec::from_iter(name.chars()), String::new());
    for (index, letter) in letters.iter().enumerate() {
        let ends_word = index > 0
            && (!letters[index - 1].is_uppercase() && letters[index - 1] != '_'
                || letters.get(index + 1).is_some_and(|it| it.is_lowercase()));
        snake.extend((letter.is_uppercase() && ends_word).then_some('_'));
        snake.extend(letter.to_lowercase());
    }
    snake
}
