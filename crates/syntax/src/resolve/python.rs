//! Python: packages, namespace packages and relative imports.

use vfs::RelPath;

use super::Resolved;
use super::files::{Files, folders_above, join};
use crate::imports::Import;

pub fn resolve(files: &Files, from: &RelPath, import: &Import) -> Resolved {
    let written = import.path.replace(' ', "");
    let dotted = written.trim_start_matches('.');
    let path = dotted.replace('.', "/");
    let find_in = |root: &RelPath| {
        let member = import.member.as_ref();
        let submodule = member.and_then(|it| module(files, root, &format!("./{path}/{it}")));
        submodule.or_else(|| module(files, root, &path))
    };
    if let Some(levels_up) = (written.len() - dotted.len()).checked_sub(1) {
        return Resolved::file(
            folders_above(from)
                .nth(levels_up)
                .and_then(|it| find_in(&it)),
        );
    }
    let top = dotted.split('.').next().unwrap_or(dotted);
    for root in search_roots(files, from) {
        if let Some(file) = find_in(&root) {
            return Resolved::file(Some(file));
        }
        if module(files, &root, top).is_some() {
            return Resolved::Unresolved;
        }
    }
    Resolved::External(top.to_owned())
}

fn module(files: &Files, root: &RelPath, path: &str) -> Option<RelPath> {
    let forms = ["/__init__.py", "/__init__.pyi", ".py", ".pyi"];
    forms
        .iter()
        .find_map(|form| files.find(root, &format!("./{path}{form}")))
}

/// Where `sys.path` would point: above the file's top package, and at its project's sources.
fn search_roots(files: &Files, from: &RelPath) -> Vec<RelPath> {
    let has =
        |folder: &RelPath, names: &[&str]| names.iter().any(|it| files.find(folder, it).is_some());
    let mut roots = Vec::from_iter(folders_above(from).find(|it| !has(it, &["__init__.py"])));
    for folder in folders_above(from) {
        if folder.is_root() || has(&folder, &["pyproject.toml", "setup.py", "setup.cfg"]) {
            roots.extend(
                [join(&folder, "."), join(&folder, "src")]
                    .into_iter()
                    .flatten(),
            );
        }
    }
    roots
}
