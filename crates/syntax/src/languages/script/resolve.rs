//! Resolves relative paths, aliases and the workspace's own packages.
//!
//! These are the rules of a checkout, which differ from Node's: nothing need be installed or built.

use itertools::Itertools;
use serde_json::Value;
use vfs::RelPath;

use super::bundlers::Bundler;
use super::components;
use super::doubts::may_be_alias;
use super::tsconfig::{Aliases, best_pattern, read_json};
use crate::import::{Import, Role};
use crate::resolve::{Files, Resolved, folders_above, join};

const EXTENSIONS: [&str; 9] = [
    ".ts", ".tsx", ".d.ts", ".js", ".jsx", ".mjs", ".cjs", ".json", ".vue",
];
/// Pairs an ending in an import with the endings to try in its place, in order. An import of
/// TypeScript names the JavaScript file that will be emitted.
const ENDINGS: [(&str, &[&str]); 6] = [
    ("", &[""]),
    (".js", &[".ts", ".tsx", ".d.ts"]),
    (".jsx", &[".tsx"]),
    (".mjs", &[".mts"]),
    (".cjs", &[".cts"]),
    ("", &EXTENSIONS),
];

pub fn resolve(files: &Files, from: &RelPath, import: &Import) -> Resolved {
    if import.role == Role::Mention {
        return Resolved::Files(components::named(files, from, &import.path));
    }
    let Some(specifier) = import.literal().and_then(|it| it.split('?').next()) else {
        return Resolved::Unresolved;
    };
    let folder = from.parent();
    let bundler = Bundler::of(files, from);
    if import.role != Role::Import {
        return asset(files, from, &bundler, specifier);
    }
    if let Some(module) = bundler.virtual_module(specifier) {
        return Resolved::External(module.to_owned());
    }
    if specifier.starts_with(['.', '/']) {
        let names_folder = specifier.ends_with(['.', '/']);
        let find = if names_folder { index } else { module };
        return Resolved::file(join(&folder, specifier).and_then(|it| find(files, &it)));
    }
    let aliases = files.memo(&folder, || Aliases::of(files, from));
    let (paths, is_alias) = aliases.expand(specifier);
    let mut paths = paths.into_iter().chain(bundler.expand(specifier));
    let file = paths.find_map(|path| module(files, &path));
    if file.is_some() || is_alias {
        return Resolved::file(file);
    }
    if specifier.starts_with('#') {
        let own = folders_above(from).find_map(|it| files.find(&it, "package.json"));
        return Resolved::file(own.and_then(|it| mapped(files, &it, "imports", specifier)));
    }
    package(files, from, specifier)
}

/// Resolves a page's URL, or a stylesheet's import. Neither needs `./` to be relative.
fn asset(files: &Files, from: &RelPath, bundler: &Bundler, url: &str) -> Resolved {
    if let Some((_, address)) = url.split_once("//").filter(|it| !it.0.contains('/')) {
        return Resolved::External(address.split('/').next().unwrap_or(address).to_owned());
    }
    let folder = from.parent();
    let mut paths = Vec::from_iter(join(&folder, url));
    match url.strip_prefix('/') {
        // The site's root is some folder above the page, or the folder that is served beside it.
        Some(path) => paths.extend(folders_above(from).flat_map(|it| {
            [".", "public", "static"]
                .into_iter()
                .filter_map(move |root| join(&it, &format!("{root}/{path}")))
        })),
        None if url.starts_with('.') => {}
        None => {
            paths.extend(
                files
                    .memo(&folder, || Aliases::of(files, from))
                    .expand(url)
                    .0,
            );
            paths.extend(
                bundler
                    .expand(url)
                    .into_iter()
                    .chain(bundler.expand(url.trim_start_matches('~'))),
            );
            paths.extend(folders_above(from).filter_map(|it| join(&it, url)));
        }
    }
    match paths
        .iter()
        .find_map(|it| stylesheet(files, it).or_else(|| file(files, it)))
    {
        Some(found) => Resolved::Files(vec![found]),
        None if url.starts_with(['.', '/']) || url.contains(['{', '<']) => Resolved::Unresolved,
        None => package(
            files,
            from,
            url.strip_prefix('~')
                .filter(|it| !it.starts_with('/'))
                .unwrap_or(url),
        ),
    }
}

/// Sass finds `colours` in `_colours.scss`, or in a folder of that name.
fn stylesheet(files: &Files, path: &RelPath) -> Option<RelPath> {
    let name = str::from_utf8(path.file_name()).ok()?;
    let stems = [
        name.to_owned(),
        format!("_{name}"),
        format!("{name}/_index"),
        format!("{name}/index"),
    ];
    let names = stems
        .iter()
        .cartesian_product(["", ".scss", ".sass", ".less", ".css"]);
    files.find_first(
        &path.parent(),
        &names
            .map(|(stem, ending)| format!("{stem}{ending}"))
            .collect_vec(),
    )
}

fn package(files: &Files, from: &RelPath, specifier: &str) -> Resolved {
    let manifests_by_name = files.memo(&RelPath::default(), || {
        let name = |it: &RelPath| read_json(files, it)["name"].as_str().map(str::to_owned);
        let manifests = files.ending_with("package.json").into_iter().cloned();
        manifests.into_group_map_by(name)
    });
    let name_parts = if specifier.starts_with('@') { 2 } else { 1 };
    let name = specifier.split('/').take(name_parts).join("/");
    let subpath = format!(".{}", &specifier[name.len()..]);
    let is_bundler_alias = specifier.starts_with("@/") || specifier.starts_with(['~', '$']);
    match manifests_by_name
        .get(&Some(name.clone()))
        .map(Vec::as_slice)
    {
        None if !is_bundler_alias && !may_be_alias(files, from, &name, specifier) => {
            Resolved::External(name)
        }
        Some([manifest]) => Resolved::file(
            mapped(files, manifest, "exports", &subpath)
                .or_else(|| module(files, &join(&manifest.parent(), &subpath)?)),
        ),
        _ => Resolved::Unresolved,
    }
}

/// Follows `key` through a manifest's `exports` or `imports` field. The first condition that leads
/// to a file wins, because the others often name build output.
fn mapped(files: &Files, manifest: &RelPath, field: &str, key: &str) -> Option<RelPath> {
    let map = &read_json(files, manifest)[field];
    let (target, star) = match best_pattern(map, key) {
        Some((pattern, star)) => (&map[pattern], star),
        None if key == "." => (map, ""),
        None => return None,
    };
    let mut pending = vec![target];
    let find = |path: &str| file(files, &join(&manifest.parent(), &path.replace('*', star))?);
    loop {
        match pending.pop()? {
            Value::Object(conditions) => pending.extend(conditions.values().rev()),
            Value::Array(fallbacks) => pending.extend(fallbacks.iter().rev()),
            Value::String(path) if let Some(found) = find(path) => return Some(found),
            _ => {}
        }
    }
}

fn module(files: &Files, path: &RelPath) -> Option<RelPath> {
    file(files, path).or_else(|| index(files, path))
}

fn file(files: &Files, path: &RelPath) -> Option<RelPath> {
    let (folder, name) = (path.parent(), str::from_utf8(path.file_name()).ok()?);
    ENDINGS.iter().find_map(|(written, endings)| {
        let stem = name.strip_suffix(written)?;
        (endings.iter()).find_map(|ending| files.find(&folder, &format!("{stem}{ending}")))
    })
}

/// Returns the file that an import of `folder` leads to.
fn index(files: &Files, folder: &RelPath) -> Option<RelPath> {
    let manifest = files.find(folder, "package.json");
    let manifest = manifest.map(|it| read_json(files, &it)).unwrap_or_default();
    let entries = ["source", "types", "module", "main"].map(|key| manifest[key].as_str());
    let mut entries = entries.into_iter().flatten().chain(["index"]);
    entries.find_map(|it| file(files, &join(folder, it)?))
}
