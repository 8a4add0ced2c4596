//! Finds what Kotlin and Scala files declare. Unlike Java, neither ties a name to a file's path.

use vfs::RelPath;

use crate::declarations::DeclarationRules;
use crate::import::{Import, Role};
use crate::namespaces::{dotted, enclosing, named_after, names_after, qualify, split_last};
use crate::resolve::{Files, Resolved};

pub const UNTIED: &str = "Kotlin and Scala tie no import to a file, so links follow declared names";

pub static DECLARED: DeclarationRules = DeclarationRules {
    endings: &[".kt", ".scala"],
    namespaces,
    names: |_, text| {
        let has_object = text.contains("package object ");
        names_after(
            text,
            "class interface object trait enum typealias",
            "fun def val var type given",
            |before| has_object || !before.starts_with([' ', '\t']),
        )
    },
};

/// Scala's `package a` and `package b` on two lines mean `a.b`.
fn namespaces(_: &RelPath, text: &str) -> Vec<String> {
    let mut parts = named_after(text, "package");
    parts.retain(|it| it != "object");
    let package = parts.join(".");
    let objects = named_after(text, "package object").into_iter();
    let objects = objects.map(|it| qualify(&package, &it));
    objects.chain([package.clone()]).collect()
}

/// The packages whose members one file can name: its own first, and then its starred ones.
struct Visible(Vec<String>);

/// Returns `None` for an import that leads to neither language, and so may lead to Java.
pub fn resolve(files: &Files, from: &RelPath, import: &Import) -> Option<Resolved> {
    let (path, is_scala) = (dotted(&import.path), is_scala(from));
    let visible = files.memo(from, || visible(files, from));
    let find = |package: &str, name: &str| {
        Some(DECLARED.find(files, package, name)).filter(|it| !it.is_empty())
    };
    match import.role {
        Role::Import => {
            // Scala's imports may start at any package that is in scope.
            let relative = visible
                .0
                .iter()
                .filter(|_| is_scala)
                .map(|it| qualify(it, &path));
            let paths = Vec::from_iter([path.clone()].into_iter().chain(relative));
            let mut owners = paths.iter().flat_map(|it| enclosing(it)).map(split_last);
            let is_wanted = |it: &(&str, &str)| !it.0.is_empty() || it.1 == path;
            let found = owners
                .by_ref()
                .filter(is_wanted)
                .find_map(|it| find(it.0, it.1));
            let is_package = paths.iter().any(|it| files.has_namespace(&DECLARED, it));
            // Scala also imports the members of any value that is in scope.
            let is_value =
                is_scala && (path.starts_with(char::is_uppercase) || !path.contains('.'));
            let is_own = files.has_namespace(&DECLARED, split_last(&path).0)
                && files
                    .ending_with(&format!("{}.java", split_last(&path).1))
                    .is_empty();
            match found {
                Some(found) => Some(Resolved::Files(found)),
                None if is_package || is_value => Some(Resolved::NOTHING),
                None => is_own.then_some(Resolved::Unresolved),
            }
        }
        Role::Mention => {
            let binds = |it: &Import| {
                it.role == Role::Import
                    && it.member.as_deref().unwrap_or(split_last(&it.path).1) == path
            };
            let found = visible.0.iter().find_map(|it| find(it, &path))?;
            let is_shadowed = found.contains(from) || files.imports(from).iter().any(binds);
            Some(if is_shadowed {
                Resolved::NOTHING
            } else {
                Resolved::Files(found)
            })
        }
        _ => None,
    }
}

fn is_scala(file: &RelPath) -> bool {
    file.as_path()
        .extension()
        .is_some_and(|it| it == "scala" || it == "sc" || it == "sbt")
}

fn visible(files: &Files, from: &RelPath) -> Visible {
    let (imports, mut packages) = (files.imports(from), Vec::<String>::new());
    for clause in imports.iter().filter(|it| it.role == Role::Package) {
        let outer = packages.first().map_or("", String::as_str);
        packages.insert(0, qualify(outer, &dotted(&clause.path)));
    }
    if packages.is_empty() {
        packages.push(String::new());
    }
    let starred = imports
        .iter()
        .filter(|it| it.member.as_deref() == Some("*"));
    packages.extend(starred.map(|it| dotted(&it.path)));
    Visible(packages)
}
