//! Notices that packages were installed or removed, which the change log does not cover.

use std::ffi::OsStr;
use std::time::SystemTime;

use vfs::Vfs;

use super::python::site_packages;
use crate::spec::{Spec, Toolchain};

/// A package manager changes one of these whenever it installs.
const NODE_MARKS: [&str; 5] = [
    "",
    ".modules.yaml",
    ".package-lock.json",
    ".yarn-integrity",
    ".yarn-state.yml",
];

/// Returns the modification times of the places where the server's language keeps its packages.
pub(crate) fn stamps(spec: &Spec, vfs: &Vfs, search_path: &OsStr) -> Vec<SystemTime> {
    let root = vfs.root();
    let serves = |ids: &[&str]| spec.languages.iter().any(|it| ids.contains(&&*it.1));
    let mut places = Vec::new();
    if serves(&["python"]) {
        let on_path = std::env::split_paths(search_path).find(|it| it.join("python3").exists());
        let prefixes = [
            spec.environment.clone(),
            Some(root.join(".venv")),
            Some(root.join("venv")),
            on_path.and_then(|it| Some(it.parent()?.to_owned())),
            (vfs.policy().environment().home()).map(|it| it.join(".local")),
        ];
        places.extend(prefixes.iter().flatten().flat_map(|it| site_packages(it)));
    }
    if serves(&["typescript", "vue", "svelte", "astro"]) {
        let package = (spec.environment.iter()).filter(|_| spec.toolchain != Toolchain::Python);
        let above = package.flat_map(|it| it.ancestors());
        let folders = above.filter(|it| it.ends_with("node_modules"));
        let folders = folders.map(Into::into).chain([root.join("node_modules")]);
        places.extend(folders.flat_map(|folder| NODE_MARKS.map(|it| folder.join(it))));
    }
    if serves(&["php"]) {
        places.push(root.join("vendor/composer/installed.json"));
    }
    places
        .iter()
        .filter_map(|it| it.metadata().ok()?.modified().ok())
        .collect()
}
