//! Fits a server to the environment that the project itself uses.
//!
//! Invariant: this only reads files. What it finds is run by a server, in the sandbox and only in a
//! trusted project.

mod packages;
mod python;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use vfs::Vfs;

pub(crate) use self::packages::stamps;
use crate::spec::{Spec, Toolchain};

/// Returns `spec` as it serves the files of `folder`, or `None` if it does not. Whatever the user has
/// set is kept.
pub(crate) fn fit(spec: &Spec, vfs: &Vfs, search_path: &OsStr, folder: &Path) -> Option<Spec> {
    let (mut spec, root) = (spec.clone(), vfs.root());
    match spec.toolchain {
        Toolchain::None => {}
        Toolchain::Python => fit_python(&mut spec, vfs, folder),
        Toolchain::NativeTypeScript => {
            let package = typescript(root, folder).filter(|it| !has_tsserver(it))?;
            let program = Some(package.join("bin/tsc")).filter(|it| it.is_file())?;
            spec.command[0] = program.to_str()?.into();
            use_typescript(&mut spec, root, package);
        }
        Toolchain::Tsserver => {
            if let Some(package) = typescript(root, folder).filter(|it| has_tsserver(it)) {
                let program = path_value(&package.join("lib/tsserver.js"));
                set_default(&mut spec.options, &["tsserver", "path"], program);
                use_typescript(&mut spec, root, package);
            }
        }
        Toolchain::TypeScriptSdk => {
            let own = typescript(root, folder).filter(|it| has_tsserver(it));
            let beside_server = || {
                let program = spec.program(search_path)?.canonicalize().ok()?;
                let mut packages = program.ancestors().filter_map(typescript_in);
                packages.find(|it| has_tsserver(it))
            };
            if let Some(package) = own.clone().or_else(beside_server) {
                let sdk = path_value(&package.join("lib"));
                set_default(&mut spec.options, &["typescript", "tsdk"], sdk);
            }
            if let Some(package) = own {
                use_typescript(&mut spec, root, package);
            }
        }
    }
    Some(spec)
}

/// Lists the folders in which the packages that a Python or JavaScript file imports are installed.
pub fn package_folders(vfs: &Vfs, folder: &Path) -> Vec<PathBuf> {
    let python = python_environment(vfs, folder).map(|(_, prefix)| python::site_packages(&prefix));
    let node = folders_up(vfs.root(), folder)
        .flat_map(|it| ["node_modules", "node_modules/@types"].map(|name| it.join(name)));
    let all = python.into_iter().flatten().chain(node);
    all.filter(|it| it.is_dir()).collect()
}

/// Yields `folder` and those above it, up to the root. One outside the project counts as the root.
fn folders_up<'a>(root: &'a Path, folder: &'a Path) -> impl Iterator<Item = &'a Path> {
    let start = if folder.starts_with(root) {
        folder
    } else {
        root
    };
    start.ancestors().take_while(move |it| it.starts_with(root))
}

/// Returns the nearest folder that has an environment, and that environment's prefix.
fn python_environment<'a>(vfs: &'a Vfs, folder: &'a Path) -> Option<(&'a Path, PathBuf)> {
    let own = folders_up(vfs.root(), folder).find_map(|it| Some((it, python::of(vfs, it)?)));
    own.or_else(|| Some((vfs.root(), python::activated(vfs)?)))
}

fn fit_python(spec: &mut Spec, vfs: &Vfs, folder: &Path) {
    let is_set = |key: &str| !spec.settings["python"][key].is_null();
    if is_set("pythonPath") || is_set("venvPath") {
        return;
    }
    let Some((owner, prefix)) = python_environment(vfs, folder) else {
        return;
    };
    let mut extra_paths = Vec::new();
    if owner != vfs.root() {
        extra_paths.extend([owner.to_owned(), owner.join("src")]);
        spec.instance = Some(owner.to_owned());
    }
    // An environment that was made on another machine has packages, but no interpreter.
    match Some(prefix.join("bin/python")).filter(|it| it.is_file()) {
        Some(program) => set_default(
            &mut spec.settings,
            &["python", "pythonPath"],
            path_value(&program),
        ),
        None => extra_paths.extend(python::site_packages(&prefix)),
    }
    if !extra_paths.is_empty() {
        let paths = extra_paths.iter().map(|it| path_value(it)).collect();
        for (key, value) in [("extraPaths", paths), ("autoSearchPaths", json!(true))] {
            set_default(&mut spec.settings, &["python", "analysis", key], value);
        }
    }
    spec.environment = Some(prefix);
}

/// Returns the real path of the TypeScript package that the files of `folder` resolve to.
fn typescript(root: &Path, folder: &Path) -> Option<PathBuf> {
    folders_up(root, folder).find_map(typescript_in)
}

fn typescript_in(folder: &Path) -> Option<PathBuf> {
    let places = [".yarn/sdks/typescript", "node_modules/typescript"];
    (places.iter()).find_map(|it| folder.join(it).canonicalize().ok())
}

fn has_tsserver(package: &Path) -> bool {
    package.join("lib/tsserver.js").is_file()
}

/// The packages of a workspace that share one TypeScript also share one server.
fn use_typescript(spec: &mut Spec, root: &Path, package: PathBuf) {
    spec.instance = Some(package.clone()).filter(|it| typescript_in(root).as_ref() != Some(it));
    spec.environment = Some(package);
}

fn path_value(path: &Path) -> Value {
    path.to_string_lossy().into()
}

fn set_default(mut settings: &mut Value, keys: &[&str], value: Value) {
    for key in keys {
        if !settings.is_object() && !settings.is_null() {
            return;
        }
        settings = &mut settings[*key];
    }
    if settings.is_null() {
        *settings = value;
    }
}
