//! Finds the Vue components that a template uses without importing them.
//!
//! Nuxt and some plugins register components by their files' names.

use std::collections::HashMap;

use itertools::Itertools;
use vfs::RelPath;

use super::bundlers::Bundler;
use super::names::bound_names;
use crate::import::Role;
use crate::lines::Lines;
use crate::resolve::{Files, folders_above, join, stem};

const AUTOMATIC_FOLDERS: [&str; 4] = ["composables", "utils", "stores", "components"];

/// The names that a file's own imports bind, spelt as in [`Components`].
struct Imported(Vec<String>);

/// A project's components, by their names in lower case and without hyphens.
struct Components(HashMap<String, Vec<RelPath>>);

pub fn untied(files: &Files, file: &RelPath) -> Option<&'static str> {
    if file.as_bytes().ends_with(b".html")
        && folders_above(file).any(|it| it.file_name() == b"templates")
    {
        return Some("a template engine loads templates by their names");
    }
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
pub fn named(files: &Files, from: &RelPath, tag: &str) -> Vec<RelPath> {
    let name = normalise(tag);
    if files.memo(from, || imported(files, from)).0.contains(&name) {
        return Vec::new();
    }
    let bundler = Bundler::of(files, from);
    let nuxt_folder = bundler
        .nuxt_sources
        .as_ref()
        .and_then(|it| join(it, "components"));
    let folder = nuxt_folder.as_ref().unwrap_or(&bundler.folder);
    let all = files.memo(folder, || {
        let components = files
            .under(folder)
            .filter(|it| it.as_bytes().ends_with(b".vue"));
        let name = |file: &RelPath| match nuxt_folder {
            Some(_) => name_of(file, folder),
            None => normalise(stem(&file.to_string())),
        };
        Components(components.map(|it| (name(it), it.clone())).into_group_map())
    });
    let found = all
        .0
        .get(&name)
        .or_else(|| all.0.get(name.strip_prefix("lazy")?));
    // Nuxt may have a component's client and server halves. Elsewhere, two files are a doubt.
    found
        .filter(|it| nuxt_folder.is_some() || it.len() == 1)
        .cloned()
        .unwrap_or_default()
}

fn imported(files: &Files, file: &RelPath) -> Imported {
    let (text, imports) = (
        files.sources.text(file).unwrap_or_default(),
        files.imports(file),
    );
    let lines = Lines::new(&text);
    let statements = imports.iter().filter(|it| it.role == Role::Import);
    Imported(
        statements
            .flat_map(|it| bound_names(it, &lines))
            .map(normalise)
            .collect(),
    )
}

/// In Nuxt, a component is named after its folders and its file, less the folders that the file's name repeats.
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
