//! Reads a repository's configuration, and decides whether libgit2 can answer for it.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::{env, fs};

use bstr::ByteSlice;
use git2::{Config, Repository, RepositoryOpenFlags};

use crate::layout::Layout;
use crate::paths;

/// The configuration that a status or a diff depends on.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Settings {
    pub file_mode: bool,
    pub symlinks: bool,
    pub autocrlf: bool,
    pub status_renames: bool,
    pub diff_renames: bool,
    /// The texts of the ignore files outside the worktree, weakest first.
    pub excludes: Vec<Vec<u8>>,
    /// The texts of the system's and the user's attributes files.
    pub outer_attributes: Vec<Vec<u8>>,
    /// The text of `info/attributes`, which overrides all others.
    pub info_attributes: Vec<u8>,
    /// The names of the filters that have a command.
    pub filters: Vec<Vec<u8>>,
    /// Each `filter.*` and `submodule.*` key, with its value.
    pub verbatim: Vec<(Vec<u8>, Vec<u8>)>,
}

pub struct Probe {
    /// The settings, or the feature that only the `git` program gets right.
    pub verdict: Result<Settings, &'static str>,
    /// Every file that the verdict rests on, absent ones too.
    sources: Vec<PathBuf>,
    /// A hash of those files, each taken before it was used.
    pub fingerprint: u64,
    /// Changes when the repository is deleted and made again.
    pub identity: u64,
}

impl Probe {
    pub fn run(layout: &Layout) -> Self {
        let mut sources = Sources {
            files: Vec::new(),
            hasher: identity(layout),
        };
        let identity = sources.hasher.finish();
        config_files(layout)
            .into_iter()
            .for_each(|file| drop(sources.read(file)));
        let verdict = judge(layout, &mut sources);
        Self {
            verdict,
            fingerprint: sources.hasher.finish(),
            identity,
            sources: sources.files,
        }
    }

    /// Compares contents, not stamps: these files are few and small.
    pub fn is_current(&self, layout: &Layout) -> bool {
        let mut hasher = identity(layout);
        self.sources
            .iter()
            .for_each(|file| paths::read_rules(file, true).hash(&mut hasher));
        hasher.finish() == self.fingerprint
    }
}

struct Sources {
    files: Vec<PathBuf>,
    hasher: DefaultHasher,
}

impl Sources {
    fn read(&mut self, file: PathBuf) -> Option<Vec<u8>> {
        let text = paths::read_rules(&file, true);
        text.hash(&mut self.hasher);
        self.files.push(file);
        text
    }
}

fn identity(layout: &Layout) -> DefaultHasher {
    let mut hasher = DefaultHasher::new();
    for folder in [&layout.top, &layout.git_dir] {
        fs::metadata(folder)
            .map(|meta| (meta.ino(), meta.created().ok()))
            .ok()
            .hash(&mut hasher);
    }
    hasher
}

pub fn open(layout: &Layout) -> Result<Repository, git2::Error> {
    // libgit2 heeds the variables that choose config files only along with those that would
    // move the repository's parts.
    let moved = crate::program::RELOCATING_VARIABLES
        .iter()
        .any(|name| env::var_os(name).is_some());
    let mut flags = RepositoryOpenFlags::NO_SEARCH;
    flags.set(RepositoryOpenFlags::FROM_ENV, !moved);
    Repository::open_ext(&layout.top, flags, [] as [&Path; 0])
}

fn judge(layout: &Layout, sources: &mut Sources) -> Result<Settings, &'static str> {
    let Ok(config) = open(layout).and_then(|repo| repo.config()?.snapshot()) else {
        let local = paths::read_rules(&layout.common_dir.join("config"), true)
            .unwrap_or_default()
            .to_ascii_lowercase();
        let known = [
            ("reftable", "reftable"),
            ("sha256", "SHA-256"),
            ("partialclone", "partial clone"),
        ];
        let found = known.into_iter().find(|(word, _)| local.contains_str(word));
        return Err(found.map_or("libgit2 cannot open the repository", |(_, name)| name));
    };
    let entries = entries(&config);
    follow_includes(layout, &entries, sources);
    for key in ["mailmap.file", "blame.ignorerevsfile"] {
        if let Ok(file) = config.get_path(key) {
            sources.read(layout.top.join(file));
        }
    }

    let text = |key: &str| {
        config
            .get_string(key)
            .ok()
            .map(|value| value.to_ascii_lowercase())
    };
    let flag = |key: &str, default: bool| config.get_bool(key).unwrap_or(default);
    let has = |suffix: &str| entries.iter().any(|(key, _)| key.ends_with_str(suffix));
    let copies = |key: &str| text(key).is_some_and(|value| value.starts_with("cop"));
    let unusual = [
        (
            text("extensions.refstorage").is_some_and(|value| value != "files"),
            "reftable",
        ),
        (
            text("extensions.objectformat").is_some_and(|value| value != "sha1"),
            "SHA-256",
        ),
        (
            has("extensions.partialclone") || has(".promisor"),
            "partial clone",
        ),
        (flag("core.sparsecheckout", false), "sparse checkout"),
        (flag("core.ignorecase", false), "core.ignoreCase"),
        (
            copies("diff.renames") || copies("status.renames"),
            "copy detection",
        ),
        (has(".renamelimit"), "a configured rename limit"),
        (has("diff.ignoresubmodules"), "diff.ignoreSubmodules"),
        (has("attr.tree"), "attr.tree"),
        (
            env::var_os("GIT_CONFIG_COUNT").is_some(),
            "configuration in the environment",
        ),
        (
            sources
                .read(layout.common_dir.join("info/grafts"))
                .is_some(),
            "grafts",
        ),
    ];
    if let Some((_, reason)) = unusual.into_iter().find(|(found, _)| *found) {
        return Err(reason);
    }

    let mut user_file = |key: &str, name: &str| {
        let file = config
            .get_path(key)
            .ok()
            .map(|path| layout.top.join(path))
            .or_else(|| xdg_file(name))?;
        sources.read(file)
    };
    let (ignore, attributes) = (
        user_file("core.excludesfile", "ignore"),
        user_file("core.attributesfile", "attributes"),
    );
    let diff_renames = flag("diff.renames", true);
    Ok(Settings {
        file_mode: flag("core.filemode", true),
        symlinks: flag("core.symlinks", true),
        autocrlf: flag("core.autocrlf", false)
            || text("core.autocrlf").is_some_and(|value| value == "input"),
        status_renames: flag("status.renames", diff_renames),
        diff_renames,
        excludes: [ignore, sources.read(layout.common_dir.join("info/exclude"))]
            .into_iter()
            .flatten()
            .collect(),
        outer_attributes: [sources.read("/etc/gitattributes".into()), attributes]
            .into_iter()
            .flatten()
            .collect(),
        info_attributes: sources
            .read(layout.common_dir.join("info/attributes"))
            .unwrap_or_default(),
        filters: entries
            .iter()
            .filter_map(|(key, _)| filter_name(key))
            .map(<[u8]>::to_vec)
            .collect(),
        verbatim: entries
            .iter()
            .filter(|(key, _)| key.starts_with(b"filter.") || key.starts_with(b"submodule."))
            .cloned()
            .collect(),
    })
}

/// The filter's name, if `key` holds a command that git would run for it.
pub fn filter_name(key: &[u8]) -> Option<&[u8]> {
    let (name, field) = key.strip_prefix(b"filter.")?.rsplit_once_str(".")?;
    matches!(field, b"clean" | b"smudge" | b"process").then_some(name)
}

pub fn entries(config: &Config) -> Vec<(Vec<u8>, Vec<u8>)> {
    let mut all = Vec::new();
    if let Ok(mut entries) = config.entries(None) {
        while let Some(Ok(entry)) = entries.next() {
            let value = if entry.has_value() {
                entry.value_bytes()
            } else {
                b"true"
            };
            all.push((entry.name_bytes().to_vec(), value.to_vec()));
        }
    }
    all
}

fn config_files(layout: &Layout) -> Vec<PathBuf> {
    let named = |variable| env::var_os(variable).map(PathBuf::from);
    let outer = [
        named("GIT_CONFIG_SYSTEM").or_else(|| Some("/etc/gitconfig".into())),
        named("GIT_CONFIG_GLOBAL").or_else(|| Some(env::home_dir()?.join(".gitconfig"))),
        xdg_file("config"),
    ];
    let shared = ["config", "shallow"].map(|name| layout.common_dir.join(name));
    outer
        .into_iter()
        .flatten()
        .chain(shared)
        .chain([layout.git_dir.join("config.worktree")])
        .collect()
}

fn xdg_file(name: &str) -> Option<PathBuf> {
    let set = env::var_os("XDG_CONFIG_HOME").filter(|folder| !folder.is_empty());
    Some(
        set.map(PathBuf::from)
            .or_else(|| Some(env::home_dir()?.join(".config")))?
            .join("git")
            .join(name),
    )
}

/// Adds included files. libgit2 does not say which file held an `include`, so a relative
/// path is tried beside every config file that exists.
fn follow_includes(layout: &Layout, entries: &[(Vec<u8>, Vec<u8>)], sources: &mut Sources) {
    for (key, value) in entries
        .iter()
        .filter(|(key, _)| key.starts_with(b"include") && key.ends_with(b".path"))
    {
        let mut files: Vec<_> = match value.strip_prefix(b"~/") {
            Some(rest) => env::home_dir()
                .map(|home| home.join(paths::os(rest)))
                .into_iter()
                .collect(),
            None => sources
                .files
                .iter()
                .filter(|file| file.exists())
                .map(|file| file.with_file_name(paths::os(value)))
                .collect(),
        };
        if key.contains_str("onbranch:") {
            files.push(layout.git_dir.join("HEAD"));
        }
        for file in files {
            if !sources.files.contains(&file) {
                sources.read(file);
            }
        }
    }
}

/// Changes whenever a `git replace` ref may have come, gone or moved.
pub fn replacements_stamp(layout: &Layout) -> u64 {
    let mut hasher = DefaultHasher::new();
    let loose = fs::read_dir(layout.common_dir.join("refs/replace"))
        .into_iter()
        .flatten()
        .flatten();
    let stores = ["packed-refs", "reftable/tables.list"].map(|name| layout.common_dir.join(name));
    for file in loose.map(|entry| entry.path()).chain(stores) {
        fs::metadata(&file)
            .map(|meta| (meta.ino(), meta.len(), meta.ctime(), meta.ctime_nsec()))
            .ok()
            .hash(&mut hasher);
    }
    hasher.finish()
}
