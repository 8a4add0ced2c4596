//! Java: a class lies in the folders that its package names, under some source root.

use vfs::RelPath;

use super::Resolved;
use super::files::{Files, closest};
use crate::imports::{Import, Role};

pub fn resolve(files: &Files, from: &RelPath, import: &Import, all: &[Import]) -> Resolved {
    match import.role {
        Role::Import => imported(files, from, import),
        Role::Mention => mentioned(files, from, &import.path, all),
        _ => Resolved::NOTHING,
    }
}

fn imported(files: &Files, from: &RelPath, import: &Import) -> Resolved {
    let parts: Vec<_> = import.path.split('.').map(str::trim).collect();
    let is_class = |part: &&str| part.starts_with(char::is_uppercase);
    let (package, classes) = parts.split_at(parts.iter().position(is_class).unwrap_or(parts.len()));
    let folder = package.join("/");
    if let Some(class) = classes.first() {
        let candidates = files.ending_with(&format!("{folder}/{class}.java"));
        if !candidates.is_empty() {
            return Resolved::file(closest(&candidates, from));
        }
    }
    let is_ours = files.under(&RelPath::default()).any(|file| {
        file.as_bytes().ends_with(b".java")
            && file
                .as_path()
                .parent()
                .is_some_and(|parent| parent.ends_with(&folder))
    });
    match (is_ours, classes) {
        // What `import package.*` brings is found by its mentions.
        (true, []) => Resolved::NOTHING,
        (true, _) => Resolved::Unresolved,
        (false, _) => Resolved::External(package.join(".")),
    }
}

/// A class that is used without an import: from the file's own package, or a starred one.
fn mentioned(files: &Files, from: &RelPath, class: &str, all: &[Import]) -> Resolved {
    let is_imported =
        |it: &Import| it.role == Role::Import && it.path.rsplit('.').next() == Some(class);
    if all.iter().any(is_imported) {
        return Resolved::NOTHING;
    }
    let name = format!("{class}.java");
    let mut packages = all
        .iter()
        .filter(|it| it.role == Role::Package || it.member.is_some());
    let in_package = |package: &Import| {
        closest(
            &files.ending_with(&format!("{}/{name}", package.path.replace('.', "/"))),
            from,
        )
    };
    Resolved::file(
        files
            .find(&from.parent(), &name)
            .or_else(|| packages.find_map(in_package)),
    )
}
