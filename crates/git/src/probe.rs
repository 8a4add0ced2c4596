//! Reads a repository's configuration, and decides whether the native backend can serve it.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::{env, fs};

use bstr::ByteSlice;
use git2::{Config, Repository, RepositoryOpenFlags};
use gix_glob::pattern::Case;

use crate::layout::{Layout, RELOCATING_VARIABLES};
use crate::{disk, paths, spelling};

/// A configuration key and its value.
pub type ConfigEntry = (Vec<u8>, Vec<u8>);

/// The configuration that a status or a diff depends on.
#[derive(PartialEq, Eq)]
pub struct Settings {
    pub file_mode: bool,
    pub symlinks: bool,
    pub autocrlf: bool,
    pub ignores_case: bool,
    pub precomposes: bool,
    pub status_renames: bool,
    pub diff_renames: bool,
    /// The texts of the user's ignore file and of `info/exclude`, which overrides it.
    pub excludes: [Vec<u8>; 2],
    /// The texts of the system's and the user's attributes files.
    pub global_attributes: [Vec<u8>; 2],
    /// The text of `info/attributes`, which overrides all others.
    pub info_attributes: Vec<u8>,
    /// The `filter.*` entries.
    pub filters: Vec<ConfigEntry>,
    /// The `submodule.*` entries.
    pub submodules: Vec<ConfigEntry>,
}

impl Settings {
    /// Returns whether the index may spell a path differently from the disk.
    pub fn has_spellings(&self) -> bool {
        self.ignores_case || self.precomposes
    }

    pub fn case(&self) -> Case {
        match self.ignores_case {
            true => Case::Fold,
            false => Case::Sensitive,
        }
    }
}

pub struct Probe {
    /// Holds the settings, or the name of a feature that only the `git` program supports.
    pub settings: Result<Settings, &'static str>,
    /// Every file that `settings` depends on, including those that do not exist.
    files: Vec<PathBuf>,
    /// A hash of those files. Each was hashed before it was used, so no later edit is missed.
    pub fingerprint: u64,
    /// This hash changes when the repository is deleted and created again.
    identity: u64,
}

impl Probe {
    pub fn run(layout: &Layout) -> Self {
        let mut sources = Sources::new(layout);
        let identity = sources.hasher.finish();
        let settings = read_settings(layout, &mut sources);
        Self {
            settings,
            files: sources.files,
            fingerprint: sources.hasher.finish(),
            identity,
        }
    }

    /// Returns whether the files are unchanged. They are few and small, so it compares contents.
    pub fn is_current(&self, layout: &Layout) -> bool {
        let mut sources = Sources::new(layout);
        for file in &self.files {
            sources.read(file.clone());
        }
        sources.hasher.finish() == self.fingerprint
    }

    pub fn gives_same_status(&self, other: &Self) -> bool {
        self.identity == other.identity && self.settings == other.settings
    }
}

/// Records the files that are read through it, and hashes their contents.
struct Sources {
    files: Vec<PathBuf>,
    hasher: DefaultHasher,
}

impl Sources {
    /// Starts the hash with the identity of the repository's folders.
    fn new(layout: &Layout) -> Self {
        let (files, mut hasher) = (Vec::new(), DefaultHasher::new());
        for folder in [&layout.top, &layout.git_dir] {
            let identity = fs::metadata(folder).map(|meta| (meta.ino(), meta.created().ok()));
            identity.ok().hash(&mut hasher);
        }
        Self { files, hasher }
    }

    fn read(&mut self, file: PathBuf) -> Option<Vec<u8>> {
        let text = disk::read_config(&file, true).ok();
        text.hash(&mut self.hasher);
        self.files.push(file);
        text
    }
}

pub fn open(layout: &Layout) -> Result<Repository, git2::Error> {
    // `FROM_ENV` makes libgit2 obey the variables that choose config files, but also those that
    // relocate the repository.
    let is_set = |name| env::var_os(name).is_some();
    let is_relocated = RELOCATING_VARIABLES.into_iter().any(is_set);
    let mut flags = RepositoryOpenFlags::NO_SEARCH;
    flags.set(RepositoryOpenFlags::FROM_ENV, !is_relocated);
    Repository::open_ext(&layout.top, flags, [] as [&Path; 0])
}

fn read_settings(layout: &Layout, sources: &mut Sources) -> Result<Settings, &'static str> {
    for file in config_files(layout).into_iter().flatten() {
        sources.read(file);
    }
    let config = open(layout).and_then(|repo| repo.config()?.snapshot());
    let config = config.map_err(|_| unsupported_format(layout))?;
    let entries = entries(&config);
    let first_included = sources.files.len();
    follow_includes(layout, &entries, sources);
    // libgit2 skips these includes, which mostly set only an identity.
    let has_hasconfig = entries
        .iter()
        .any(|(key, _)| key.starts_with_str("includeif.hasconfig:"));
    if has_hasconfig
        && !sources.files[first_included..]
            .iter()
            .all(|file| sets_only_identity(file))
    {
        return Err("includeIf hasconfig");
    }
    let named_file = |key| Some(layout.top.join(config.get_path(key).ok()?));
    for key in ["mailmap.file", "blame.ignorerevsfile"] {
        named_file(key).and_then(|file| sources.read(file));
    }
    let shared_file = |name| Some(layout.common_dir.join(name));
    let has_grafts = sources
        .read(layout.common_dir.join("info/grafts"))
        .is_some();
    if let Some(feature) = unsupported_feature(&config, &entries).or(has_grafts.then_some("grafts"))
    {
        return Err(feature);
    }

    let mut read = |file: Option<_>| file.and_then(|file| sources.read(file)).unwrap_or_default();
    let user_file = |key, name| named_file(key).or_else(|| xdg_file(name));
    let user_ignore = read(user_file("core.excludesfile", "ignore"));
    let user_attributes = read(user_file("core.attributesfile", "attributes"));
    let flag = |key, default| config.get_bool(key).unwrap_or(default);
    let section = |name| {
        let matching = entries.iter().filter(|(key, _)| key.starts_with_str(name));
        matching.cloned().collect()
    };
    let precomposes = flag("core.precomposeunicode", false);
    if precomposes && spelling::is_decomposed(&layout.prefix) {
        return Err("a root whose name is decomposed");
    }
    let diff_renames = flag("diff.renames", true);
    Ok(Settings {
        file_mode: flag("core.filemode", true),
        symlinks: flag("core.symlinks", true),
        autocrlf: flag("core.autocrlf", false) || lowercase(&config, "core.autocrlf") == "input",
        ignores_case: flag("core.ignorecase", false),
        precomposes,
        status_renames: flag("status.renames", diff_renames),
        diff_renames,
        excludes: [user_ignore, read(shared_file("info/exclude"))],
        global_attributes: [read(Some("/etc/gitattributes".into())), user_attributes],
        info_attributes: read(shared_file("info/attributes")),
        filters: section("filter."),
        submodules: section("submodule."),
    })
}

/// Names the first configured feature that the native backend would get wrong.
fn unsupported_feature(config: &Config, entries: &[ConfigEntry]) -> Option<&'static str> {
    let is_on = |key| config.get_bool(key).unwrap_or(false);
    let is_not = |key, default| !["", default].contains(&lowercase(config, key).as_str());
    let has = |suffix| entries.iter().any(|(key, _)| key.ends_with_str(suffix));
    let copies = |key| lowercase(config, key).starts_with("cop");
    let is_partial = has("extensions.partialclone") || has(".promisor");
    let finds_copies = copies("diff.renames") || copies("status.renames");
    let in_environment = env::var_os("GIT_CONFIG_COUNT").is_some();
    let features = [
        (is_not("extensions.refstorage", "files"), "reftable"),
        (is_not("extensions.objectformat", "sha1"), "SHA-256"),
        (is_partial, "partial clone"),
        (is_on("core.sparsecheckout"), "sparse checkout"),
        (finds_copies, "copy detection"),
        (has(".renamelimit"), "a configured rename limit"),
        (has("diff.ignoresubmodules"), "diff.ignoreSubmodules"),
        (has("attr.tree"), "attr.tree"),
        (in_environment, "configuration in the environment"),
    ];
    Some(features.into_iter().find(|(is_used, _)| *is_used)?.1)
}

/// Whether a config file, if it exists, sets nothing that a status, a diff or a log depends on.
fn sets_only_identity(file: &Path) -> bool {
    let harmless = [
        "user.",
        "gpg.",
        "commit.",
        "tag.",
        "url.",
        "credential.",
        "core.sshcommand",
    ];
    let is_harmless = |(key, _): &ConfigEntry| harmless.iter().any(|it| key.starts_with_str(it));
    !file.is_file()
        || Config::open(file).is_ok_and(|config| entries(&config).iter().all(is_harmless))
}

/// Guesses, from the text of its configuration, why libgit2 cannot open a repository.
fn unsupported_format(layout: &Layout) -> &'static str {
    let text = disk::read_config(&layout.common_dir.join("config"), true);
    match text.unwrap_or_default().to_ascii_lowercase() {
        text if text.contains_str("reftable") => "reftable",
        text if text.contains_str("sha256") => "SHA-256",
        text if text.contains_str("partialclone") => "partial clone",
        _ => "libgit2 cannot open the repository",
    }
}

/// Returns a key's value in lower case. It is empty if the key is not set.
fn lowercase(config: &Config, key: &str) -> String {
    config.get_string(key).unwrap_or_default().to_lowercase()
}

/// Returns the filter's name, if `key` holds a command that git would run for it.
pub fn filter_name(key: &[u8]) -> Option<&[u8]> {
    let (name, field) = key.strip_prefix(b"filter.")?.rsplit_once_str(".")?;
    matches!(field, b"clean" | b"smudge" | b"process").then_some(name)
}

/// Lists every entry. A key without a value gets `true`, as in git.
pub fn entries(config: &Config) -> Vec<ConfigEntry> {
    let mut all = Vec::new();
    if let Ok(mut entries) = config.entries(None) {
        while let Some(Ok(entry)) = entries.next() {
            let value = entry.has_value().then(|| entry.value_bytes());
            all.push((entry.name_bytes().into(), value.unwrap_or(b"true").into()));
        }
    }
    all
}

/// Lists the files that libgit2 reads when it opens a repository.
fn config_files(layout: &Layout) -> [Option<PathBuf>; 6] {
    let named = |variable| env::var_os(variable).map(PathBuf::from);
    [
        named("GIT_CONFIG_SYSTEM").or_else(|| Some("/etc/gitconfig".into())),
        named("GIT_CONFIG_GLOBAL").or_else(|| Some(env::home_dir()?.join(".gitconfig"))),
        xdg_file("config"),
        Some(layout.common_dir.join("config")),
        Some(layout.common_dir.join("shallow")),
        Some(layout.git_dir.join("config.worktree")),
    ]
}

fn xdg_file(name: &str) -> Option<PathBuf> {
    let folder = match env::var_os("XDG_CONFIG_HOME") {
        Some(folder) if !folder.is_empty() => folder.into(),
        _ => env::home_dir()?.join(".config"),
    };
    Some(folder.join("git").join(name))
}

/// Adds the included files to `sources`. libgit2 does not say which file held an `include`, so a
/// relative path is tried beside every config file that exists.
fn follow_includes(layout: &Layout, entries: &[ConfigEntry], sources: &mut Sources) {
    let is_include = |key: &[u8]| key.starts_with(b"include") && key.ends_with(b".path");
    for (key, value) in entries.iter().filter(|(key, _)| is_include(key)) {
        let existing = sources.files.iter().filter(|file| file.exists());
        let mut files = match value.strip_prefix(b"~/") {
            Some(rest) => Vec::from_iter(env::home_dir().map(|home| home.join(paths::os(rest)))),
            None => Vec::from_iter(existing.map(|file| file.with_file_name(paths::os(value)))),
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

/// Returns a hash that changes whenever a `git replace` ref may have been added, moved or deleted.
pub fn replace_refs_stamp(layout: &Layout) -> u64 {
    let mut hasher = DefaultHasher::new();
    let folder = fs::read_dir(layout.common_dir.join("refs/replace"));
    let loose = folder.into_iter().flatten().flatten();
    let packed = ["packed-refs", "reftable/tables.list"].map(|name| layout.common_dir.join(name));
    for file in loose.map(|entry| entry.path()).chain(packed) {
        let meta = fs::metadata(&file).ok();
        let stamp = meta.map(|meta| (meta.ino(), meta.len(), meta.ctime(), meta.ctime_nsec()));
        stamp.hash(&mut hasher);
    }
    hasher.finish()
}
