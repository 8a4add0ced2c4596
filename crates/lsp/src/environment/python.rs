//! Finds a project's Python environment, where each package manager puts it.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE;
use sha2::{Digest, Sha256};
use toml_edit::DocumentMut;
use vfs::Vfs;

const LOCAL_NAMES: [&str; 6] = [
    ".venv",
    "venv",
    "env",
    ".env",
    ".conda",
    ".pixi/envs/default",
];

/// Returns the prefix of the environment that belongs to the project in `folder`.
pub(super) fn of(vfs: &Vfs, folder: &Path) -> Option<PathBuf> {
    let for_uv =
        variable(vfs, "UV_PROJECT_ENVIRONMENT").filter(|_| folder.join("uv.lock").exists());
    let names = for_uv.into_iter().chain(LOCAL_NAMES.map(PathBuf::from));
    let local = names
        .map(|it| folder.join(it))
        .find(|it| is_environment(it));
    local
        .or_else(|| poetry(vfs, folder))
        .or_else(|| pipenv(vfs, folder))
        .or_else(|| conda(vfs, folder))
}

/// Returns the environment that is active in the caller's shell.
pub(super) fn activated(vfs: &Vfs) -> Option<PathBuf> {
    let named = ["VIRTUAL_ENV", "CONDA_PREFIX"].into_iter();
    (named.filter_map(|it| variable(vfs, it))).find(|it| it.is_absolute() && is_environment(it))
}

pub(super) fn site_packages(prefix: &Path) -> Vec<PathBuf> {
    let mut versions = entries(&prefix.join("lib"));
    versions.retain(|it| {
        ["python", "pypy"]
            .iter()
            .any(|name| file_name(it).starts_with(name))
    });
    let folders = versions
        .iter()
        .flat_map(|it| ["site-packages", "dist-packages"].map(|name| it.join(name)));
    folders.filter(|it| it.is_dir()).collect()
}

fn is_environment(prefix: &Path) -> bool {
    !site_packages(prefix).is_empty()
}

/// Poetry names an environment `PROJECT-HASH-pyVERSION`, and notes the chosen one in `envs.toml`.
fn poetry(vfs: &Vfs, folder: &Path) -> Option<PathBuf> {
    if !folder.join("pyproject.toml").is_file() {
        return None;
    }
    let in_home = |variable_name, on_linux: &str, on_macos: &str| {
        let default = if cfg!(target_os = "macos") {
            on_macos
        } else {
            on_linux
        };
        let base = variable(vfs, variable_name).or_else(|| Some(home(vfs)?.join(default)));
        base.map(|it| it.join("pypoetry"))
    };
    let settings_folder = variable(vfs, "POETRY_CONFIG_DIR")
        .or_else(|| in_home("XDG_CONFIG_HOME", ".config", "Library/Application Support"));
    let files = [
        Some(folder.join("poetry.toml")),
        settings_folder.map(|it| it.join("config.toml")),
    ];
    let settings = Vec::from_iter(files.iter().flatten().filter_map(|it| read_toml(it)));
    let setting = |keys: &[&str]| settings.iter().find_map(|it| string_at(it, keys));
    let cache = variable(vfs, "POETRY_CACHE_DIR")
        .or_else(|| setting(&["cache-dir"]).map(PathBuf::from))
        .or_else(|| in_home("XDG_CACHE_HOME", ".cache", "Library/Caches"))?;
    let store = variable(vfs, "POETRY_VIRTUALENVS_PATH").unwrap_or_else(|| {
        let pattern = setting(&["virtualenvs", "path"]).unwrap_or("{cache-dir}/virtualenvs");
        (pattern.replace("{cache-dir}", &cache.to_string_lossy())).into()
    });
    let store = match store.strip_prefix("~") {
        Ok(rest) => home(vfs)?.join(rest),
        Err(_) => folder.join(&store),
    };
    let (mark, chosen) = (
        format!("-{}-py", path_hash(folder)),
        read_toml(&store.join("envs.toml")),
    );
    let is_chosen = |prefix: &Path| {
        let (name, version) = file_name(prefix).rsplit_once("-py")?;
        Some(string_at(chosen.as_ref()?, &[name, "minor"])? == version)
    };
    let made_at = |prefix: &Path| prefix.metadata().and_then(|it| it.modified()).ok();
    (entries(&store).into_iter())
        .filter(|it| file_name(it).contains(&mark) && is_environment(it))
        .max_by_key(|it| (is_chosen(it), made_at(it)))
}

/// Pipenv names an environment `FOLDER-HASH`, after the path of its `Pipfile`.
fn pipenv(vfs: &Vfs, folder: &Path) -> Option<PathBuf> {
    let pipfile = Some(folder.join("Pipfile")).filter(|it| it.is_file())?;
    let data = variable(vfs, "XDG_DATA_HOME").or_else(|| Some(home(vfs)?.join(".local/share")));
    let store = variable(vfs, "WORKON_HOME").or_else(|| Some(data?.join("virtualenvs")))?;
    let mark = format!("-{}", path_hash(&pipfile));
    (entries(&store).into_iter()).find(|it| file_name(it).contains(&mark) && is_environment(it))
}

/// Finds the environment that `environment.yml` names, among those that the user has made.
fn conda(vfs: &Vfs, folder: &Path) -> Option<PathBuf> {
    let files = ["environment.yml", "environment.yaml"];
    let text = files.iter().find_map(|it| read(&folder.join(it)))?;
    let value = text.lines().find_map(|it| it.strip_prefix("name:"))?;
    let name = value.split(" #").next()?.trim().trim_matches(['"', '\'']);
    let registered = home(vfs).and_then(|it| read(&it.join(".conda/environments.txt")));
    let registered = Vec::from_iter(registered.unwrap_or_default().lines().map(PathBuf::from));
    let listed = variable(vfs, "CONDA_ENVS_PATH").unwrap_or_default();
    let installations = [
        variable(vfs, "MAMBA_ROOT_PREFIX"),
        variable(vfs, "CONDA_EXE").and_then(|it| Some(it.parent()?.parent()?.to_owned())),
        home(vfs).map(|it| it.join(".conda")),
    ];
    let stores = std::env::split_paths(&listed).chain(
        installations
            .into_iter()
            .flatten()
            .map(|it| it.join("envs")),
    );
    (variable(vfs, "CONDA_PREFIX").into_iter())
        .chain(stores.flat_map(|it| entries(&it)))
        .chain(registered)
        .find(|it| it.is_absolute() && file_name(it) == name && is_environment(it))
}

/// Poetry and Pipenv both tell projects apart by this.
fn path_hash(path: &Path) -> String {
    URL_SAFE.encode(&Sha256::digest(path.as_os_str().as_bytes())[..6])
}

fn variable(vfs: &Vfs, name: &str) -> Option<PathBuf> {
    vfs.policy().environment().path(name)
}

fn home(vfs: &Vfs) -> Option<PathBuf> {
    vfs.policy().environment().home()
}

/// Lists a folder in order, so that the same environment is found each time.
fn entries(folder: &Path) -> Vec<PathBuf> {
    let found = folder.read_dir().into_iter().flatten().flatten();
    let mut paths = Vec::from_iter(found.map(|it| it.path()));
    paths.sort();
    paths
}

fn file_name(path: &Path) -> &str {
    (path.file_name().and_then(|it| it.to_str())).unwrap_or_default()
}

fn read(path: &Path) -> Option<String> {
    Some(vfs::text::decode(&vfs::read_small(path)?).text.into_owned())
}

fn read_toml(path: &Path) -> Option<DocumentMut> {
    read(path)?.parse().ok()
}

fn string_at<'a>(document: &'a DocumentMut, keys: &[&str]) -> Option<&'a str> {
    let item = (keys.iter()).try_fold(document.as_item(), |item, key| item.get(*key));
    item?.as_str()
}
