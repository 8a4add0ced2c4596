//! Lists files as `rg --hidden --glob '!.git'` does.
//!
//! A partial walk also starts at the top, and prunes what it was not asked
//! for. So one code path applies the ignore rules, for one file or for all.

use std::collections::{BTreeSet, HashSet};
use std::fs::Metadata;
use std::io::ErrorKind;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ignore::{DirEntry, WalkBuilder, WalkState};
use parking_lot::Mutex;
use policy::DenyList;
use worktree::GitDirs;

use crate::path::ancestors;
use crate::{Error, RelPath, Result};

/// Names whose presence or content decides what is ignored beside and below them.
pub(crate) const RULE_NAMES: [&str; 5] = [".ignore", ".rgignore", ".gitignore", ".git", ".jj"];

pub(crate) struct Walk<'a> {
    pub(crate) root: &'a Path,
    /// Where to start: the root, or a folder that a caller named.
    pub(crate) top: &'a Path,
    pub(crate) deny: Arc<DenyList>,
    pub(crate) obey_ignore_rules: bool,
    /// List only these files and folders. `None` is everything.
    pub(crate) only: Option<&'a BTreeSet<RelPath>>,
}

impl Walk<'_> {
    /// The regular files, by path. `on_folder` runs for each wanted folder before it or its ignore files are read.
    pub(crate) fn run(
        self,
        on_folder: impl Fn(&Path) + Send + Sync + 'static,
    ) -> Result<Vec<(RelPath, Metadata)>> {
        let pruning = self.only.map(Pruning::new);
        let is_partial = pruning.is_some();
        if !is_partial {
            on_folder(self.top);
        }
        let (prefix_len, deny) = (self.root.as_os_str().len() + 1, self.deny);
        let mut builder = WalkBuilder::new(self.top);
        builder
            .standard_filters(self.obey_ignore_rules)
            .hidden(false)
            .current_dir(self.root);
        if self.obey_ignore_rules {
            builder.add_custom_ignore_filename(".rgignore");
        }
        builder.filter_entry(move |entry| {
            if entry.file_name() == ".git" {
                return false;
            }
            if let Some(pruning) = &pruning {
                let path = &entry.path().as_os_str().as_bytes()[prefix_len..];
                if !pruning.wants(path) {
                    return pruning.on_the_way.contains(path)
                        && entry.file_type().is_some_and(|kind| kind.is_dir());
                }
            }
            if entry.file_type().is_some_and(|kind| kind.is_dir()) {
                if deny.is_own_state(entry.path()) {
                    return false;
                }
                on_folder(entry.path());
            }
            true
        });
        let file = |entry| regular_file(self.root, entry).transpose();
        let files: Vec<_> = if is_partial {
            builder.build().filter_map(file).collect()
        } else {
            let files = Mutex::new(Vec::new());
            builder.build_parallel().run(|| {
                Box::new(|entry| {
                    if let Some(file) = file(entry) {
                        files.lock().push(file);
                    }
                    WalkState::Continue
                })
            });
            files.into_inner()
        };
        let mut files: Vec<_> = files.into_iter().collect::<Result<_>>()?;
        files.sort_by_cached_key(|(path, _)| path.clone());
        Ok(files)
    }
}

/// What is gone or forbidden is left out, as ripgrep does. A passing failure, such as running
/// out of descriptors, must not be taken for an empty folder.
fn regular_file(
    root: &Path,
    entry: Result<DirEntry, ignore::Error>,
) -> Result<Option<(RelPath, Metadata)>> {
    use ErrorKind::*;
    let file = entry.and_then(|entry| {
        let is_file = entry.file_type().is_some_and(|kind| kind.is_file());
        let metadata = is_file
            .then(|| entry.metadata())
            .transpose()?
            .filter(Metadata::is_file);
        Ok(metadata.map(|metadata| (RelPath::within(root, entry.path()), metadata)))
    });
    file.or_else(|error| match error.io_error().map(std::io::Error::kind) {
        None
        | Some(
            NotFound
            | NotADirectory
            | PermissionDenied
            | InvalidFilename
            | InvalidData
            | NotConnected
            | StaleNetworkFileHandle,
        ) => Ok(None),
        Some(_) => Err(Error::Walk(error)),
    })
}

struct Pruning {
    wanted: HashSet<RelPath>,
    on_the_way: HashSet<RelPath>,
}

impl Pruning {
    fn new(wanted: &BTreeSet<RelPath>) -> Self {
        let on_the_way = wanted
            .iter()
            .flat_map(|path| ancestors(path.as_bytes()))
            .map(RelPath::from_bytes)
            .collect();
        Self {
            wanted: wanted.iter().cloned().collect(),
            on_the_way,
        }
    }

    fn wants(&self, path: &[u8]) -> bool {
        self.wanted.contains(path) || ancestors(path).any(|folder| self.wanted.contains(folder))
    }
}

/// The files above the root, and in the user's configuration, that bear on what is ignored.
pub(crate) fn rule_files_outside(root: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    let mut below_repository_top = !root.join(".git").exists();
    for folder in root.ancestors().skip(1) {
        let names = if below_repository_top {
            &RULE_NAMES[..]
        } else {
            &RULE_NAMES[..2]
        };
        files.extend(names.iter().map(|name| folder.join(name)));
        if below_repository_top && let Some(exclude) = exclude_file(folder) {
            files.push(exclude);
            below_repository_top = false;
        }
    }
    let variable = |name| {
        std::env::var_os(name)
            .filter(|value| !value.is_empty())
            .map(PathBuf::from)
    };
    let home = std::env::home_dir().unwrap_or_default();
    files.push(
        variable("XDG_CONFIG_HOME")
            .unwrap_or_else(|| home.join(".config"))
            .join("git/config"),
    );
    files.push(home.join(".gitconfig"));
    files.push(variable("GIT_CONFIG_SYSTEM").unwrap_or_else(|| "/etc/gitconfig".into()));
    files.extend(variable("GIT_CONFIG_GLOBAL"));
    files.extend(ignore::gitignore::gitconfig_excludes_path());
    files
}

/// The rule files of `folder` whose changes raise no event in it: git's exclude file, and links' targets.
pub(crate) fn unwatched_rule_files(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let links = RULE_NAMES[..3]
        .iter()
        .map(|name| folder.join(name))
        .filter(|path| path.is_symlink());
    links.chain(exclude_file(folder))
}

fn exclude_file(folder: &Path) -> Option<PathBuf> {
    Some(GitDirs::of(folder)?.common.join("info/exclude"))
}
