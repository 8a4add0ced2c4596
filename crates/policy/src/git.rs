//! Finds the files that tell git what to run. Commands may write the rest of a git directory.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use worktree::GitDirs;

use crate::Environment;
use crate::git_config::GitConfig;

/// `commondir` can send git to another folder for its config and hooks.
const CONTROL_FILES: &[&str] = &["config", "config.worktree", "commondir", "gitdir", "hooks"];
/// Git itself follows ten includes in a row.
const MAX_DEPTH: usize = 10;

pub(crate) struct GitPaths {
    /// The git directory that all worktrees share, if the root lies in a repository.
    pub common_dir: Option<PathBuf>,
    /// The repository's own control files, and what they name.
    pub of_repository: Vec<PathBuf>,
    /// What the user's and the system's configuration names, wherever that lies.
    pub of_user: Vec<PathBuf>,
}

impl GitPaths {
    pub fn of(root: &Path, environment: &Environment) -> Self {
        let home = environment.home().unwrap_or_default();
        let mut finder = Finder {
            home: &home,
            found: Vec::new(),
        };
        finder
            .found
            .extend(Some(root.join(".git")).filter(|own| own.is_symlink() || !own.is_dir()));
        let repository = repository_of(root);
        if let Some((top, common)) = &repository {
            finder.git_dir(common, top, 0);
        }
        let of_repository = std::mem::take(&mut finder.found);
        let xdg = environment
            .path("XDG_CONFIG_HOME")
            .unwrap_or_else(|| home.join(".config"));
        let named = ["GIT_CONFIG_SYSTEM", "GIT_CONFIG_GLOBAL"]
            .into_iter()
            .filter_map(|it| environment.path(it));
        for file in [
            "/etc/gitconfig".into(),
            home.join(".gitconfig"),
            xdg.join("git/config"),
        ]
        .into_iter()
        .chain(named)
        {
            finder.config(&file, repository.as_ref().map_or(root, |(top, _)| top), 0);
            finder.found.push(file);
        }
        Self {
            common_dir: repository.map(|(_, common)| common),
            of_repository,
            of_user: finder.found,
        }
    }
}

/// Returns the top of the worktree that holds `root`, and the git directory that its worktrees share.
pub(crate) fn repository_of(root: &Path) -> Option<(&Path, PathBuf)> {
    root.ancestors()
        .find_map(|top| Some((top, common_dir(top)?)))
}

/// Finds the repository of the worktree at `top`.
///
/// A command may have written a `.git` file, so one is believed only if its target points back.
fn common_dir(top: &Path) -> Option<PathBuf> {
    worktree::main_git_dir(top).or_else(|| {
        // A submodule's directory points back through its config.
        let target = GitDirs::of(top).filter(|_| top.join(".git").is_file())?.own;
        let named = named_worktree(&GitConfig::read(&target.join("config"))?, &target)?;
        (named == top).then_some(target)
    })
}

fn named_worktree(config: &GitConfig, folder: &Path) -> Option<PathBuf> {
    let named = config.values("core", "worktree").last()?;
    folder.join(OsStr::from_bytes(named)).canonicalize().ok()
}

struct Finder<'a> {
    home: &'a Path,
    found: Vec<PathBuf>,
}

impl Finder<'_> {
    fn git_dir(&mut self, dir: &Path, top: &Path, depth: usize) {
        self.found
            .extend(CONTROL_FILES.iter().map(|name| dir.join(name)));
        for name in ["config", "config.worktree"] {
            self.config(&dir.join(name), top, 0);
        }
        for nested in ["worktrees", "modules"] {
            self.nested(&dir.join(nested), top, depth + 1);
        }
    }

    /// A submodule's name may hold slashes, so its directory can lie at any depth.
    fn nested(&mut self, folder: &Path, top: &Path, depth: usize) {
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        for entry in entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir())) {
            let dir = entry.path();
            if dir.join("config").exists() || dir.join("commondir").exists() {
                self.git_dir(&dir, top, depth);
            } else if depth < MAX_DEPTH {
                self.nested(&dir, top, depth + 1);
            }
        }
    }

    /// Finds the hooks folder and the further config files that a config file names, and the `.git`
    /// file of the submodule that it belongs to. A command could make any `includeIf` condition
    /// true, so every include counts.
    fn config(&mut self, file: &Path, top: &Path, depth: usize) {
        let (Some(config), Some(folder)) = (GitConfig::read(file), file.parent()) else {
            return;
        };
        let worktree = named_worktree(&config, folder);
        let top = worktree.as_deref().unwrap_or(top);
        self.found.extend(
            worktree
                .iter()
                .map(|it| it.join(".git"))
                .filter(|git| git.is_file()),
        );
        let home = self.home;
        let resolve = |base: &Path, value: &[u8]| match value.strip_prefix(b"~/") {
            Some(rest) => home.join(OsStr::from_bytes(rest)),
            None => base.join(OsStr::from_bytes(value)),
        };
        self.found.extend(
            config
                .values("core", "hookspath")
                .map(|it| resolve(top, it)),
        );
        for value in config
            .values("include", "path")
            .chain(config.values("includeif", "path"))
        {
            let included = resolve(folder, value);
            if depth < MAX_DEPTH && !self.found.contains(&included) {
                self.found.push(included.clone());
                self.config(&included, top, depth + 1);
            }
        }
    }
}
