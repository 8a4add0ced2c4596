//! JavaScript and TypeScript: relative paths, tsconfig aliases, and the workspace's own packages.

use std::collections::HashMap;

use serde_json::Value;
use vfs::RelPath;

use super::Resolved;
use super::files::{Files, folders_above, join};
use super::tsconfig::{Aliases, best_pattern, read_json};
use crate::imports::Import;

const EXTENSIONS: [&str; 8] = [
    ".ts", ".tsx", ".d.ts", ".js", ".jsx", ".mjs", ".cjs", ".json",
];
/// TypeScript imports name the file that will be emitted.
const SOURCES_OF_EMITTED: [(&str, &str); 6] = [
    (".js", ".ts"),
    (".js", ".tsx"),
    (".js", ".d.ts"),
    (".jsx", ".tsx"),
    (".mjs", ".mts"),
    (".cjs", ".cts"),
];

#[derive(Default)]
pub struct Packages {
    aliases_by_folder: HashMap<RelPath, Aliases>,
    /// Each `package.json` with its folder, read on first use.
    manifests: Option<Vec<(RelPath, Value)>>,
}

impl Packages {
    pub fn resolve(&mut self, files: &Files, from: &RelPath, import: &Import) -> Resolved {
        let Some(specifier) = import.literal().and_then(|it| it.split('?').next()) else {
            return Resolved::Unresolved;
        };
        if specifier.starts_with(['.', '/']) {
            let path = join(&from.parent(), specifier);
            let names_folder = specifier.ends_with(['.', '/']);
            let find = |it| {
                if names_folder {
                    index(files, &it)
                } else {
                    module(files, &it)
                }
            };
            return Resolved::file(path.and_then(find));
        }
        let aliases = self
            .aliases_by_folder
            .entry(from.parent())
            .or_insert_with(|| Aliases::of(files, from));
        let aliased = aliases.expand(specifier);
        let based = aliases
            .base_url
            .as_ref()
            .and_then(|base| join(base, specifier));
        let file = aliased
            .iter()
            .flatten()
            .chain(&based)
            .find_map(|path| module(files, path));
        if file.is_some() || aliased.is_some() && !aliases.only_catches_all(specifier) {
            return Resolved::file(file);
        }
        self.package(files, from, specifier)
    }

    fn package(&mut self, files: &Files, from: &RelPath, specifier: &str) -> Resolved {
        let manifests = self.manifests.get_or_insert_with(|| {
            let paths = files.ending_with("package.json").into_iter();
            paths
                .map(|path| (path.parent(), read_json(files, path)))
                .collect()
        });
        if specifier.starts_with('#') {
            let own = folders_above(from).find_map(|it| manifests.iter().find(|(at, _)| *at == it));
            let find = |(folder, it): &(_, Value)| mapped(files, folder, &it["imports"], specifier);
            return Resolved::file(own.and_then(find));
        }
        let name_parts = if specifier.starts_with('@') { 2 } else { 1 };
        let name = specifier
            .split('/')
            .take(name_parts)
            .collect::<Vec<_>>()
            .join("/");
        let subpath = format!(".{}", &specifier[name.len()..]);
        match manifests
            .iter()
            .filter(|(_, it)| it["name"] == name)
            .collect::<Vec<_>>()[..]
        {
            [] if specifier.starts_with("@/") || specifier.starts_with(['~', '$']) => {
                Resolved::Unresolved
            }
            [] => Resolved::External(name),
            [(folder, manifest)] => Resolved::file(
                mapped(files, folder, &manifest["exports"], &subpath)
                    .or_else(|| module(files, &join(folder, &subpath)?)),
            ),
            _ => Resolved::Unresolved,
        }
    }
}

/// Follows a package's `exports` or `imports`, under whichever condition leads to a file.
fn mapped(files: &Files, folder: &RelPath, map: &Value, key: &str) -> Option<RelPath> {
    let entry = map
        .as_object()
        .and_then(|patterns| best_pattern(patterns, key));
    let (target, star) = match entry {
        Some((pattern, star)) => (&map[pattern], star),
        None if key == "." => (map, ""),
        None => return None,
    };
    let mut pending = vec![target];
    while let Some(target) = pending.pop() {
        match target {
            Value::Object(conditions) => pending.extend(conditions.values().rev()),
            Value::Array(fallbacks) => pending.extend(fallbacks.iter().rev()),
            Value::String(path) => {
                let found = join(folder, &path.replace('*', star)).and_then(|it| file(files, &it));
                if found.is_some() {
                    return found;
                }
            }
            _ => {}
        }
    }
    None
}

fn module(files: &Files, path: &RelPath) -> Option<RelPath> {
    file(files, path).or_else(|| index(files, path))
}

fn file(files: &Files, path: &RelPath) -> Option<RelPath> {
    let (folder, name) = (path.parent(), str::from_utf8(path.file_name()).ok()?);
    let sources = SOURCES_OF_EMITTED
        .iter()
        .filter_map(|(emitted, source)| Some(format!("{}{source}", name.strip_suffix(emitted)?)));
    std::iter::once(name.to_owned())
        .chain(sources)
        .chain(
            EXTENSIONS
                .iter()
                .map(|extension| format!("{name}{extension}")),
        )
        .find_map(|name| files.find(&folder, &name))
}

/// The file that stands for a folder.
fn index(files: &Files, folder: &RelPath) -> Option<RelPath> {
    let manifest = files
        .find(folder, "package.json")
        .map(|it| read_json(files, &it));
    let manifest = manifest.unwrap_or_default();
    let entries = ["source", "types", "module", "main"].map(|key| manifest[key].as_str());
    entries
        .into_iter()
        .flatten()
        .chain(["index"])
        .find_map(|it| file(files, &join(folder, it)?))
}
