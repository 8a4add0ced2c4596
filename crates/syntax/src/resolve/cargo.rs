//! Reads what Rust's resolver needs from `Cargo.toml`.

use std::collections::HashMap;

use serde_json::Value;
use vfs::RelPath;

use super::files::{Files, folders_above, join};

const DEPENDENCY_TABLES: [&str; 3] = ["dependencies", "dev-dependencies", "build-dependencies"];

#[derive(Default)]
pub struct Package {
    /// The root file of each target, the library first.
    pub roots: Vec<RelPath>,
    /// The crates that it can name. Those in the project come with their library's root.
    pub crates: HashMap<String, Option<RelPath>>,
}

impl Package {
    pub fn read(files: &Files, folder: &RelPath) -> Self {
        let manifest = manifest(files, folder);
        let library = library(files, folder, &manifest);
        let mut crates = HashMap::new();
        let platforms = manifest["target"]
            .as_object()
            .into_iter()
            .flat_map(|it| it.values());
        for section in platforms.chain([&manifest]) {
            let tables = DEPENDENCY_TABLES
                .iter()
                .filter_map(|name| section[name].as_object());
            crates.extend(
                tables
                    .flatten()
                    .map(|(key, entry)| dependency(files, folder, key, entry)),
            );
        }
        crates.extend(library.clone().map(|(name, root)| (name, Some(root))));
        let roots = library.map(|(_, root)| root).into_iter();
        Self {
            roots: roots.chain(other_roots(files, folder, &manifest)).collect(),
            crates,
        }
    }
}

fn manifest(files: &Files, folder: &RelPath) -> Value {
    let text = files.manifest(folder, "Cargo.toml");
    text.and_then(|text| toml_edit::de::from_str(&text).ok())
        .unwrap_or_default()
}

/// The library's crate name and root.
fn library(files: &Files, folder: &RelPath, manifest: &Value) -> Option<(String, RelPath)> {
    let name = manifest["lib"]["name"]
        .as_str()
        .or(manifest["package"]["name"].as_str())?;
    let root = files.find(
        folder,
        manifest["lib"]["path"].as_str().unwrap_or("src/lib.rs"),
    )?;
    Some((name.replace('-', "_"), root))
}

fn other_roots(files: &Files, folder: &RelPath, manifest: &Value) -> Vec<RelPath> {
    let targets = ["bin", "test", "example", "bench"].map(|kind| manifest[kind].as_array());
    let listed = targets
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(|it| it["path"].as_str());
    let named = listed.chain(["src/main.rs", "build.rs"]);
    let mut roots: Vec<_> = named.filter_map(|path| files.find(folder, path)).collect();
    for home in ["src/bin", "tests", "examples", "benches"]
        .iter()
        .filter_map(|it| join(folder, it))
    {
        let is_main = |it: &&RelPath| it.file_name() == b"main.rs" && it.parent().parent() == home;
        roots.extend(files.under(&home).filter(is_main).cloned());
        roots.extend(files.inside(&home, ".rs"));
    }
    roots
}

fn dependency(
    files: &Files,
    folder: &RelPath,
    key: &str,
    entry: &Value,
) -> (String, Option<RelPath>) {
    let inherited = join(folder, "Cargo.toml")
        .filter(|_| entry["workspace"] == true)
        .and_then(|own| {
            let (workspace, root) = folders_above(&own)
                .map(|folder| (manifest(files, &folder), folder))
                .find(|(manifest, _)| manifest["workspace"].is_object())?;
            Some((workspace["workspace"]["dependencies"][key].clone(), root))
        });
    let (entry, base) = inherited.unwrap_or_else(|| (entry.clone(), folder.clone()));
    let home = entry["path"].as_str().and_then(|path| join(&base, path));
    match home.and_then(|home| library(files, &home, &manifest(files, &home))) {
        Some((name, root)) if entry["package"].is_null() => (name, Some(root)),
        library => (key.replace('-', "_"), library.map(|(_, root)| root)),
    }
}
