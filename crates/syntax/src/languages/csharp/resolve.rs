//! Resolves the types that a file names, through the namespaces that it can see.

use itertools::Itertools;
use tree_sitter::Node;
use vfs::RelPath;

use crate::declarations::DeclarationRules;
use crate::grammar::tree::{line_of, text_of};
use crate::import::{Import, Role};
use crate::name::prefer;
use crate::namespaces::{enclosing, named_after, names_after, qualify, split_last};
use crate::resolve::{Files, Resolved, folders_above};

/// The files that have a `global using` are listed as if they were in a namespace of this name.
const GLOBAL: &str = "global using";

pub static DECLARED: DeclarationRules = DeclarationRules {
    endings: &[".cs"],
    namespaces,
    names: |_, text| {
        names_after(
            text,
            "class struct interface enum record union",
            "delegate",
            |_| true,
        )
    },
};

fn namespaces(_: &RelPath, text: &str) -> Vec<String> {
    let mut namespaces = named_after(text, "namespace");
    if namespaces.is_empty() {
        namespaces.push(String::new());
    }
    let has_global = !named_after(text, GLOBAL).is_empty();
    namespaces.extend(has_global.then(|| GLOBAL.to_owned()));
    namespaces
}

/// The namespaces whose types one file can name.
struct Visible(Vec<String>);

pub fn read_import(capture: &str, node: Node, text: &str, imports: &mut Vec<Import>) {
    let written = text_of(node, text);
    let (role, name) = match capture {
        "using" => (
            Role::Import,
            written
                .trim_end_matches(';')
                .rsplit([' ', '='])
                .next()
                .unwrap_or(written),
        ),
        "namespace" => (Role::Package, written),
        _ => (Role::Mention, written),
    };
    let name = name
        .trim_start_matches("global::")
        .split('<')
        .next()
        .unwrap_or(name);
    if !name.is_empty() {
        let is_global = capture == "using" && written.starts_with(GLOBAL);
        imports.push(Import {
            within: Vec::from_iter(is_global.then(|| GLOBAL.to_owned())),
            ..Import::new(role, name, line_of(node))
        });
    }
}

pub fn resolve(files: &Files, from: &RelPath, import: &Import) -> Resolved {
    let (qualifier, name) = split_last(&import.path);
    match import.role {
        Role::Import if files.has_namespace(&DECLARED, &import.path) => Resolved::NOTHING,
        // `using static` and an alias name a type.
        Role::Import => match DECLARED.find(files, qualifier, name) {
            found if found.is_empty() => Resolved::External(import.path.clone()),
            found => Resolved::Files(found),
        },
        Role::Mention => {
            let visible = files.memo(from, || visible(files, from));
            // The qualifier may be a namespace, or the type in which this one is nested.
            let outer = import.path.split('.').next().unwrap_or(name);
            let names = [
                (qualifier, name),
                (qualifier, &format!("{name}Attribute")),
                ("", outer),
            ];
            let mut found = names.iter().flat_map(|(qualifier, name)| {
                let within = move |it: &String| DECLARED.find(files, &qualify(it, qualifier), name);
                visible.0.iter().map(within)
            });
            let found = found.find(|it| !it.is_empty()).unwrap_or_default();
            // Projects that do not refer to each other may each have a type of one name.
            Resolved::Files(prefer(found, |it| {
                project_of(files, it) == project_of(files, from)
            }))
        }
        _ => Resolved::NOTHING,
    }
}

fn visible(files: &Files, from: &RelPath) -> Visible {
    let (imports, mut namespaces) = (files.imports(from), Vec::new());
    let with_role = |role| imports.iter().filter(move |it| it.role == role);
    for own in with_role(Role::Package) {
        namespaces.extend(enclosing(&own.path).map(str::to_owned));
    }
    namespaces.push(String::new());
    namespaces.extend(with_role(Role::Import).map(|it| it.path.clone()));
    for file in DECLARED.files_of(files, GLOBAL) {
        if project_of(files, &file) == project_of(files, from) {
            let imports = files.imports(&file);
            let global = imports.iter().filter(|it| !it.within.is_empty());
            namespaces.extend(global.map(|it| it.path.clone()));
        }
    }
    Visible(namespaces.into_iter().unique().collect())
}

/// Returns the nearest folder above `file` that has a project file.
pub fn project_of(files: &Files, file: &RelPath) -> Option<RelPath> {
    struct IsProject(bool);
    let is_project = |it: &RelPath| {
        files
            .memo(it, || IsProject(!files.inside(it, ".csproj").is_empty()))
            .0
    };
    folders_above(file).find(is_project)
}
