//! Says where the registry keeps its files.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::disk;

/// The folders of one user and one project.
#[derive(Clone, Debug)]
pub struct Layout {
    /// This is `$MCP_CLI_HOME`.
    pub(crate) home: PathBuf,
    pub(crate) root: PathBuf,
    /// This file exists when the root is trusted, and holds the grants of its tools.
    pub(crate) trust_file: PathBuf,
}

impl Layout {
    pub fn new(home: &Path, root: &Path, trust_file: &Path) -> Self {
        Self {
            home: disk::resolve(home),
            root: disk::resolve(root),
            trust_file: disk::resolve(trust_file),
        }
    }

    pub fn user_tools(&self) -> PathBuf {
        self.home.join("tools")
    }

    /// Returns `None` when the root is the home folder, where these would be the user's own tools.
    pub fn project_tools(&self) -> Option<PathBuf> {
        Some(self.root.join(".mcp-cli/tools")).filter(|tools| *tools != self.user_tools())
    }

    pub fn secrets_file(&self) -> PathBuf {
        self.home.join("secrets.env")
    }

    /// A user tool's id is its name; a project tool has one id for each root.
    pub(crate) fn project_id(&self, name: &str) -> String {
        format!("{name}@{}", disk::digest(self.root.as_os_str().as_bytes()))
    }

    /// The state folder holds user data: state files and passthrough files.
    pub(crate) fn state(&self, id: &str) -> PathBuf {
        self.home.join("state").join(id)
    }

    /// The cache folder holds a tool's private homes, and the temporary folders inside them.
    pub(crate) fn cache(&self, id: &str) -> PathBuf {
        self.home.join("cache/tools").join(id)
    }

    pub(crate) fn locks(&self) -> PathBuf {
        self.cache(".locks")
    }

    pub(crate) fn shims(&self) -> PathBuf {
        self.cache(".shims")
    }
}
