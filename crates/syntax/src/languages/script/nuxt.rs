//! Nuxt imports a project's components, composables and utilities by itself.

use std::collections::HashMap;

use itertools::Itertools;
use vfs::RelPath;

use super::bundlers::Bundler;
use crate::resolve::{Files, folders_above, join, stem};

const AUTOMATIC_FOLDERS: [&str; 4] = ["composables", "utils", "stores", "components"];

/// A project's components, by their names in lower case and without hyphens.
struct Components(HashMap<String, Vec<RelPath>>);

pub fn untied(files: &Files, file: &RelPath) -> Option<&'static str> {
    let is_automatic = |it: RelPath| {
        AUTOMATIC_FOLDERS
            .iter()
            .any(|name| it.file_name() == name.as_bytes())
    };
    let is_untied = file.as_bytes().ends_with(b".vue") || folders_above(file).any(is_automatic);
    (is_untied && Bundler::of(files, file).nuxt_sources.is_some())
        .then_some("Nuxt imports composables and utilities by itself")
}

/// Returns the files of the component that a template names as `tag`.
pub fn components(files: &Files, from: &RelPath, tag: &str) -> Vec<RelPath> {
    let bundler = Bundler::of(files, from);
    let Some(folder) = bundler
        .nuxt_sources
        .as_ref()
        .and_then(|it| join(it, "components"))
    else {
        return Vec::new();
    };
    let all = files.memo(&folder, || {
        let components = files
            .under(&folder)
            .filter(|it| it.as_bytes().ends_with(b".vue"));
        Components(
            components
                .map(|it| (name_of(it, &folder), it.clone()))
                .into_group_map(),
        )
    });
    let name = normalise(tag);
    let found = all
        .0
        .get(&name)
        .or_else(|| all.0.get(name.strip_prefix("lazy")?));
    found.cloned().unwrap_or_default()
}

/// A component is named after its folders and its file, less the folders that the file's name repeats.
fn name_of(file: &RelPath, components: &RelPath) -> String {
    let path = file
        .as_path()
        .strip_prefix(components.as_path())
        .unwrap_or(file.as_path());
    let mut parts = Vec::from_iter(path.iter().map(|it| normalise(stem(&it.to_string_lossy()))));
    let own = parts.pop().filter(|it| it != "index").unwrap_or_default();
    let kept = (0..parts.len()).find(|&it| own.starts_with(&parts[it..].concat()));
    parts[..kept.unwrap_or(parts.len())].concat() + &own
}

fn normalise(name: &str) -> String {
    name.replace(['-', '_'], "").to_lowercase()
}
