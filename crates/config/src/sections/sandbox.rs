//! `[sandbox]`

use std::path::{Path, PathBuf};

use serde::Deserialize;

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Sandbox {
    pub mode: Mode,
    /// Gives commands the machine's network.
    pub network: bool,
    /// More that commands may write.
    pub write: Vec<ProjectPath>,
    /// What commands may not read.
    pub hide: Vec<ProjectPath>,
    /// False does without user namespaces, as where they are forbidden.
    pub namespaces: bool,
}

impl Default for Sandbox {
    fn default() -> Self {
        Self {
            mode: Mode::Strict,
            network: false,
            write: Vec::new(),
            hide: Vec::new(),
            namespaces: true,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    Strict,
    Warn,
    Disabled,
}

/// Absolute, or from the home folder after `~`, or else from the root.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct ProjectPath(PathBuf);

impl ProjectPath {
    pub fn resolve(&self, root: &Path) -> Option<PathBuf> {
        match self.0.strip_prefix("~") {
            Ok(rest) => Some(std::env::home_dir()?.join(rest)),
            Err(_) => Some(root.join(&self.0)),
        }
    }

    /// `None` if a link in the project leads it out of the root: that is the project's doing, not the user's.
    pub fn resolve_grant(&self, root: &Path) -> Option<PathBuf> {
        let path = self.resolve(root)?;
        let named_inside = path.starts_with(root) && !self.0.starts_with("..");
        let leads_out = path
            .canonicalize()
            .is_ok_and(|real| !real.starts_with(root));
        (!(named_inside && leads_out)).then_some(path)
    }
}
