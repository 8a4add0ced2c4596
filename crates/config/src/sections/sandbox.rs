//! `[sandbox]`

use std::path::{Path, PathBuf};

use policy::{Grants, SandboxMode, SandboxOptions};
use serde::Deserialize;

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Sandbox {
    pub mode: SandboxMode,
    /// Whether commands get the machine's network.
    pub network: bool,
    /// Commands may write these too.
    pub write: Vec<ProjectPath>,
    /// Commands may not read these.
    pub hide: Vec<ProjectPath>,
    /// False does without user namespaces, as where they are forbidden.
    pub namespaces: bool,
}

impl Default for Sandbox {
    fn default() -> Self {
        Self {
            mode: SandboxMode::Strict,
            network: false,
            write: Vec::new(),
            hide: Vec::new(),
            namespaces: true,
        }
    }
}

impl Sandbox {
    pub fn options(&self) -> SandboxOptions {
        SandboxOptions {
            mode: self.mode,
            namespaces: self.namespaces,
        }
    }

    pub fn grants(&self, root: &Path) -> Grants {
        Grants {
            write: self
                .write
                .iter()
                .filter_map(|path| path.resolve(root))
                .collect(),
            hide: self
                .hide
                .iter()
                .filter_map(|path| path.resolve(root))
                .collect(),
            network: self.network,
            ..Grants::default()
        }
    }
}

/// A path that is absolute, or starts at the home folder after `~`, or else starts at the root.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct ProjectPath(PathBuf);

impl ProjectPath {
    fn resolve(&self, root: &Path) -> Option<PathBuf> {
        match self.0.strip_prefix("~") {
            Ok(rest) => Some(std::env::home_dir()?.join(rest)),
            Err(_) => Some(root.join(&self.0)),
        }
    }
}
