//! The layout of `$MCP_CLI_HOME`, and where sockets go.

use std::ffi::OsString;
use std::fs::DirBuilder;
use std::io;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use xxhash_rust::xxh3::xxh3_128;

use crate::ConfigFile;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Home(PathBuf);

impl Home {
    /// Finds `$MCP_CLI_HOME`, or else `~/.mcp-cli`, without creating it.
    pub fn from_env() -> io::Result<Self> {
        let named = std::env::var_os("MCP_CLI_HOME")
            .filter(|value| !value.is_empty())
            .map(PathBuf::from);
        let path = named.or_else(|| Some(std::env::home_dir()?.join(".mcp-cli")));
        let path = path
            .ok_or_else(|| io::Error::other("there is no home folder. Set HOME or MCP_CLI_HOME"))?;
        Ok(Self::at(std::path::absolute(path)?))
    }

    pub fn at(path: PathBuf) -> Self {
        Self(path.components().collect())
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Creates a folder and its parents, for their owner alone.
    pub fn create_private(folder: &Path) -> io::Result<()> {
        DirBuilder::new().recursive(true).mode(0o700).create(folder)
    }

    pub fn config_path(&self) -> PathBuf {
        self.0.join("config.toml")
    }

    pub fn config_file(&self) -> ConfigFile {
        ConfigFile::new(self.config_path())
    }

    /// This folder holds one folder for each root that has been served.
    pub fn projects_dir(&self) -> PathBuf {
        self.0.join("projects")
    }

    /// This folder holds one root's state. `cache/` in it may be deleted at any time; the rest is kept.
    pub fn project_dir(&self, root: &Path) -> PathBuf {
        self.projects_dir().join(Self::project_id(root))
    }

    pub fn checkpoints_dir(&self, root: &Path) -> PathBuf {
        self.project_dir(root).join("checkpoints")
    }

    pub fn cache_dir(&self, root: &Path) -> PathBuf {
        self.project_dir(root).join("cache")
    }

    /// This folder holds the search index of each repository.
    pub fn indexes_dir(&self) -> PathBuf {
        self.0.join("cache/index")
    }

    /// All worktrees of a repository have the same folder here.
    pub fn index_dir(&self, root: &Path) -> PathBuf {
        let repository = worktree::main_git_dir(worktree::project_of(root));
        let id = digest(&[repository.as_deref().unwrap_or(root)]);
        self.indexes_dir().join(id)
    }

    /// The root's daemon locks this file for life, and writes its socket's path there.
    pub fn lock_file(&self, root: &Path) -> PathBuf {
        self.project_dir(root).join("lock")
    }

    pub fn log_file(&self, root: &Path) -> PathBuf {
        self.project_dir(root).join("daemon.log")
    }

    /// This file exists once the user has trusted the root.
    pub fn trust_file(&self, root: &Path) -> PathBuf {
        self.0
            .join("trust")
            .join(format!("{}.json", Self::project_id(root)))
    }

    /// This id names stored data, so it must never change.
    pub fn project_id(root: &Path) -> String {
        digest(&[root])
    }

    /// The path depends only on the user, this folder and the root, and always fits `sun_path`.
    pub fn socket(&self, root: &Path) -> PathBuf {
        socket_dir().join(format!("{}.sock", digest(&[&self.0, root])))
    }

    /// Lists every root that has state here.
    pub fn known_roots(&self) -> Vec<PathBuf> {
        let projects = self
            .projects_dir()
            .read_dir()
            .into_iter()
            .flatten()
            .flatten();
        let mut roots: Vec<_> = projects
            .filter_map(|project| std::fs::read(project.path().join("root")).ok())
            .map(|root| PathBuf::from(OsString::from_vec(root)))
            .collect();
        roots.sort();
        roots
    }

    /// Creates the root's folder, and notes in it which root that is.
    pub fn register(&self, root: &Path) -> io::Result<()> {
        let project = self.project_dir(root);
        Self::create_private(&project)?;
        std::fs::write(project.join("root"), root.as_os_str().as_bytes())
    }
}

/// This ignores `$TMPDIR` and `$XDG_RUNTIME_DIR`, since agents with different environments must meet.
pub fn socket_dir() -> PathBuf {
    PathBuf::from(format!(
        "/tmp/mcp-cli-{}",
        rustix::process::geteuid().as_raw()
    ))
}

/// Returns this program's own file, beside which the other two lie.
pub fn own_program() -> std::io::Result<PathBuf> {
    std::env::current_exe().map(behind_links)
}

/// macOS names a program by the link that started it. Linux names one that an upgrade has replaced
/// by a path that does not exist.
fn behind_links(program: PathBuf) -> PathBuf {
    program.canonicalize().unwrap_or(program)
}

/// Returns a program's modification time in milliseconds, or 0.
pub fn built_at(program: &Path) -> u64 {
    let modified = program
        .metadata()
        .and_then(|metadata| metadata.modified())
        .ok();
    modified
        .and_then(|time| time.duration_since(UNIX_EPOCH).ok())
        .map_or(0, |since| since.as_millis() as u64)
}

fn digest(paths: &[&Path]) -> String {
    let parts: Vec<_> = paths
        .iter()
        .map(|path| path.as_os_str().as_bytes())
        .collect();
    format!("{:024x}", xxh3_128(&parts.join(&0)) >> 32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_program_is_found_behind_its_link_and_after_it_was_replaced() {
        let folder = tempfile::tempdir().unwrap();
        let at = |name| folder.path().canonicalize().unwrap().join(name);
        std::fs::write(at("program"), "").unwrap();
        std::os::unix::fs::symlink("program", at("link")).unwrap();
        assert_eq!(behind_links(at("link")), at("program"));
        assert_eq!(behind_links(at("gone (deleted)")), at("gone (deleted)"));
    }
}
