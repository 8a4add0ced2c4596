//! Resolves a module's name, through the file's aliases, to the files that define it.

use itertools::Itertools;
use tree_sitter::Node;
use vfs::RelPath;

use crate::declarations::DeclarationRules;
use crate::grammar::plain_import;
use crate::grammar::tree::{line_of, text_of};
use crate::import::{Import, Role};
use crate::namespaces::{dotted, enclosing, named_after, qualify, split_last};
use crate::prefilter::identifiers;
use crate::resolve::{Files, Resolved, folders_above};

/// Each module is a namespace.
pub static DECLARED: DeclarationRules = DeclarationRules {
    endings: &[".ex", ".exs"],
    namespaces: |_, text| {
        ["defmodule", "defprotocol"]
            .map(|it| named_after(text, it))
            .concat()
    },
    names: |_, _| Vec::new(),
};

/// An `alias` has the name that it binds as its member.
pub fn read_import(capture: &str, node: Node, text: &str, imports: &mut Vec<Import>) {
    let call = node.parent().and_then(|it| it.parent());
    let statement = call.map_or("", |it| text_of(it, text));
    match capture {
        "module" => {
            let written =
                dotted(text_of(node, text)).replace("__MODULE__", &own_module(node, text));
            let (owner, names) = written.split_once('{').unwrap_or(("", &written));
            let alias = statement
                .split_once("as:")
                .and_then(|it| identifiers(it.1).next());
            for name in names
                .trim_end_matches('}')
                .split(',')
                .filter(|it| !it.is_empty())
            {
                let bound = alias.or(statement.starts_with("alias").then(|| split_last(name).1));
                imports.push(Import {
                    member: bound.map(str::to_owned),
                    ..Import::new(Role::Import, &format!("{owner}{name}"), line_of(node))
                });
            }
        }
        "mention" if statement.starts_with("defmodule ") || statement.starts_with("alias ") => {}
        _ => plain_import(capture, node, text, imports),
    }
}

/// Returns the full name of the module that encloses `node`.
fn own_module(node: Node, text: &str) -> String {
    let ancestors = std::iter::successors(node.parent(), Node::parent);
    let headers = ancestors
        .filter(|it| it.kind() == "call")
        .filter_map(|it| text_of(it, text).strip_prefix("defmodule "));
    let names = headers.filter_map(|it| it.split([' ', ',']).next());
    names.fold(String::new(), |inner, outer| qualify(outer, &inner))
}

pub fn resolve(files: &Files, from: &RelPath, import: &Import) -> Resolved {
    if import.path.starts_with('"') {
        let find = |path| folders_above(from).find_map(|it| files.find(&it, path));
        return Resolved::file(import.literal().and_then(find));
    }
    let (first, rest) = import.path.split_once('.').unwrap_or((&import.path, ""));
    let imports = files.imports(from);
    let alias = imports
        .iter()
        .find(|it| *it != import && it.member.as_deref() == Some(first));
    let module = alias.map_or(import.path.clone(), |it| qualify(&it.path, rest));
    // A nested module is listed under the one around it.
    let mut found = Vec::from_iter(
        enclosing(&module)
            .flat_map(|it| DECLARED.files_of(files, it))
            .unique(),
    );
    found.retain(|file| {
        let outline = files.sources.outline(file);
        outline
            .find(&module)
            .iter()
            .any(|it| outline.qualified_name(it) == module)
    });
    let is_local = || !files.sources.outline(from).find(&module).is_empty();
    match found.is_empty() && import.role == Role::Import && !is_local() {
        true => Resolved::External(module),
        false => Resolved::Files(found),
    }
}
