//! Reads what Rust's resolver needs from `Cargo.toml`.

use std::collections::HashMap;
use std::rc::Rc;

use serde_json::Value;
use vfs::RelPath;

use crate::resolve::{Files, folders_above, join};

const DEPENDENCY_TABLES: [&str; 3] = ["dependencies", "dev-dependencies", "build-dependencies"];
const TARGET_TABLES: [&str; 4] = ["bin", "test", "example", "bench"];
const TARGET_FOLDERS: [&str; 4] = ["src/bin", "tests", "examples", "benches"];

#[derive(Default)]
pub struct Package {
    /// The root file of each target, the library first.
    pub roots: Vec<RelPath>,
    /// The crates that the package can name. One that is in the project has its library's root.
    pub crates: HashMap<String, Option<RelPath>>,
}

impl Package {
    /// Returns the package that `file` is in, or an empty one if there is none.
    pub fn containing(files: &Files, file: &RelPath) -> Rc<Self> {
        let folder = folders_above(file).find(|folder| files.find(folder, "Cargo.toml").is_some());
        folder.map_or_else(Rc::default, |it| files.memo(&it, || Self::read(files, &it)))
    }

    fn read(files: &Files, folder: &RelPath) -> Self {
        let manifest = manifest(files, folder);
        let platforms = manifest["target"].as_object().map(|it| it.values());
        let sections = platforms.into_iter().flatten().chain([&*manifest]);
        let tables = sections.flat_map(|it| DEPENDENCY_TABLES.map(|name| it[name].as_object()));
        let dependency = |(key, entry): (&String, _)| dependency(files, folder, key, entry);
        let mut crates: HashMap<_, _> = tables.flatten().flatten().map(dependency).collect();
        let mut roots = other_roots(files, folder, &manifest);
        if let Some((name, root)) = library(files, folder) {
            roots.insert(0, root.clone());
            crates.insert(name, Some(root));
        }
        Self { roots, crates }
    }
}

/// Returns the `Cargo.toml` in `folder`, or `null` if it cannot be read.
pub fn manifest(files: &Files, folder: &RelPath) -> Rc<Value> {
    let parse = || toml_edit::de::from_str(&files.manifest(folder, "Cargo.toml")?).ok();
    files.memo(folder, || parse().unwrap_or_default())
}

/// Returns the crate name and root file of the library in `folder`.
fn library(files: &Files, folder: &RelPath) -> Option<(String, RelPath)> {
    let manifest = manifest(files, folder);
    let (lib, package) = (&manifest["lib"], &manifest["package"]);
    let name = lib["name"].as_str().or(package["name"].as_str())?;
    let root = files.find(folder, lib["path"].as_str().unwrap_or("src/lib.rs"))?;
    Some((name.replace('-', "_"), root))
}

fn other_roots(files: &Files, folder: &RelPath, manifest: &Value) -> Vec<RelPath> {
    let tables = TARGET_TABLES
        .iter()
        .filter_map(|it| manifest[it].as_array());
    let listed = tables.flatten().filter_map(|it| it["path"].as_str());
    let named = listed.chain(["src/main.rs", "build.rs"]);
    let mut roots: Vec<_> = named.filter_map(|path| files.find(folder, path)).collect();
    for home in TARGET_FOLDERS.iter().filter_map(|it| join(folder, it)) {
        let is_main = |it: &&RelPath| it.file_name() == b"main.rs" && it.parent().parent() == home;
        roots.extend(files.under(&home).filter(is_main).cloned());
        roots.extend(files.inside(&home, ".rs"));
    }
    roots
}

/// Returns the name by which code refers to a dependency, and its root if it is in the project.
fn dependency(
    files: &Files,
    folder: &RelPath,
    key: &str,
    entry: &Value,
) -> (String, Option<RelPath>) {
    let inherited = || {
        let (workspace, root) = folders_above(&join(folder, "Cargo.toml")?)
            .map(|folder| (manifest(files, &folder), folder))
            .find(|(manifest, _)| manifest["workspace"].is_object())?;
        Some((workspace["workspace"]["dependencies"][key].clone(), root))
    };
    let inherited = (entry["workspace"] == true).then(inherited).flatten();
    let (entry, base) = inherited.unwrap_or_else(|| (entry.clone(), folder.clone()));
    let home = entry["path"].as_str().and_then(|path| join(&base, path));
    match home.and_then(|home| library(files, &home)) {
        Some((name, root)) if entry["package"].is_null() => (name, Some(root)),
        library => (key.replace('-', "_"), library.map(|(_, root)| root)),
    }
}
