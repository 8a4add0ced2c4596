//! Notices that packages were installed or removed, which the change log does not cover.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::setup::Call;
use crate::spec::Spec;

/// A package manager changes one of these whenever it installs.
const NODE_MARKS: [&str; 5] = [
    "",
    ".modules.yaml",
    ".package-lock.json",
    ".yarn-integrity",
    ".yarn-state.yml",
];

/// Returns the modification times of the places where the server's language keeps its packages.
pub(crate) fn stamps(call: &Call, spec: &Spec) -> Vec<SystemTime> {
    let (root, serves) = (call.vfs.root(), |id: &str| {
        spec.languages.iter().any(|it| it.1 == id)
    });
    let mut places = Vec::new();
    if serves("python") {
        let on_path =
            std::env::split_paths(&call.setup.search_path).filter(|it| it.join("python3").exists());
        let prefixes = on_path
            .filter_map(|it| Some(it.parent()?.to_owned()))
            .take(1);
        let users = call
            .vfs
            .policy()
            .environment()
            .home()
            .map(|it| it.join(".local"));
        places.extend(
            [root.join(".venv"), root.join("venv")]
                .into_iter()
                .chain(prefixes)
                .chain(users)
                .flat_map(|it| site_packages(&it)),
        );
    }
    if serves("typescript") {
        places.extend(NODE_MARKS.map(|it| root.join("node_modules").join(it)));
    }
    places
        .iter()
        .filter_map(|it| it.metadata().ok()?.modified().ok())
        .collect()
}

fn site_packages(prefix: &Path) -> Vec<PathBuf> {
    let folders = prefix
        .join("lib")
        .read_dir()
        .into_iter()
        .flatten()
        .flatten();
    let versions = folders.filter(|it| it.file_name().as_encoded_bytes().starts_with(b"python"));
    versions
        .flat_map(|it| ["site-packages", "dist-packages"].map(|name| it.path().join(name)))
        .collect()
}
