//! Finds the files that tell git what to run. Commands may write the rest of a git directory.

use std::ffi::OsStr;
use std::fs;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use worktree::GitDirs;

/// `commondir` can send git to another folder for its config and hooks.
const CONTROL_FILES: &[&str] = &["config", "config.worktree", "commondir", "gitdir", "hooks"];
const MAX_FILE_BYTES: u64 = 1 << 20;
const MAX_DEPTH: usize = 8;

pub(crate) struct GitPaths {
    /// The git directory that all worktrees share, if the root lies in a repository.
    pub common_dir: Option<PathBuf>,
    pub protected: Vec<PathBuf>,
}

impl GitPaths {
    pub fn of(root: &Path) -> Self {
        let own = Some(root.join(".git")).filter(|own| own.is_symlink() || !own.is_dir());
        let mut protected = Vec::from_iter(own);
        let found = root
            .ancestors()
            .find_map(|top| Some((top, common_dir(top)?)));
        if let Some((top, common)) = &found {
            protect_git_dir(common, top, 0, &mut protected);
        }
        Self {
            common_dir: found.map(|(_, common)| common),
            protected,
        }
    }
}

/// Finds the repository of the worktree at `top`.
///
/// A command may have written a `.git` file, so one is believed only if its target points back.
fn common_dir(top: &Path) -> Option<PathBuf> {
    worktree::main_git_dir(top).or_else(|| {
        // A submodule's directory points back through its config.
        let target = GitDirs::of(top).filter(|_| top.join(".git").is_file())?.own;
        let config = read(&target.join("config"))?;
        let worktree = values(&config, "core", "worktree").pop()?;
        (follow(&target, worktree)? == top).then_some(target)
    })
}

fn protect_git_dir(dir: &Path, top: &Path, depth: usize, protected: &mut Vec<PathBuf>) {
    protected.extend(CONTROL_FILES.iter().map(|name| dir.join(name)));
    protect_named_by(&dir.join("config"), top, depth, protected);
    for nested in ["worktrees", "modules"] {
        protect_nested(&dir.join(nested), top, depth + 1, protected);
    }
}

/// A submodule's name may hold slashes, so its directory can lie at any depth.
fn protect_nested(folder: &Path, top: &Path, depth: usize, protected: &mut Vec<PathBuf>) {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    for entry in entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir())) {
        let dir = entry.path();
        if dir.join("config").exists() || dir.join("commondir").exists() {
            protect_git_dir(&dir, top, depth, protected);
        } else if depth < MAX_DEPTH {
            protect_nested(&dir, top, depth + 1, protected);
        }
    }
}

/// Protects the hooks folder and the further config files that a config file names, and the
/// `.git` file of the submodule that it belongs to.
fn protect_named_by(file: &Path, top: &Path, depth: usize, protected: &mut Vec<PathBuf>) {
    let (Some(config), Some(folder)) = (read(file), file.parent()) else {
        return;
    };
    let worktree = values(&config, "core", "worktree")
        .pop()
        .and_then(|w| follow(folder, w));
    let top = worktree.as_deref().unwrap_or(top);
    protected.extend(
        worktree
            .iter()
            .map(|w| w.join(".git"))
            .filter(|git| git.is_file()),
    );
    for hooks in values(&config, "core", "hookspath") {
        protected.push(top.join(OsStr::from_bytes(hooks)));
    }
    for included in values(&config, "include", "path") {
        let included = folder.join(OsStr::from_bytes(included));
        if depth < MAX_DEPTH && !protected.contains(&included) {
            protected.push(included.clone());
            protect_named_by(&included, top, depth + 1, protected);
        }
    }
}

/// Returns the values of `key` in the sections whose names start with `section`, as git writes them.
fn values<'a>(config: &'a [u8], section: &str, key: &str) -> Vec<&'a [u8]> {
    let mut inside = false;
    let mut found = Vec::new();
    for line in config.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii) {
        if let Some(header) = line.strip_prefix(b"[") {
            inside = header.to_ascii_lowercase().starts_with(section.as_bytes());
        } else if let Some(equals) = memchr::memchr(b'=', line)
            && inside
            && line[..equals]
                .trim_ascii()
                .eq_ignore_ascii_case(key.as_bytes())
        {
            let value = line[equals + 1..].trim_ascii();
            let unquoted = value
                .strip_prefix(b"\"")
                .and_then(|v| v.strip_suffix(b"\""));
            found.push(unquoted.unwrap_or(value));
        }
    }
    found.retain(|value| !value.is_empty());
    found
}

fn follow(base: &Path, path: &[u8]) -> Option<PathBuf> {
    base.join(OsStr::from_bytes(path.trim_ascii()))
        .canonicalize()
        .ok()
}

/// Reads only a regular file, since a FIFO would block.
fn read(path: &Path) -> Option<Vec<u8>> {
    let file = path.is_file().then(|| fs::File::open(path).ok())??;
    let mut bytes = Vec::new();
    file.take(MAX_FILE_BYTES).read_to_end(&mut bytes).ok()?;
    Some(bytes)
}
