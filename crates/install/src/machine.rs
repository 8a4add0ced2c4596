//! The folders and programs that an install depends on.

use std::env;
use std::path::{Path, PathBuf};

use crate::copy::{self, ProgramCopy};
use crate::{BRIDGE, Error, location};

/// Everything that this crate takes from its surroundings.
#[derive(Debug, Clone)]
pub struct Machine {
    pub home: PathBuf,
    /// `$MCP_CLI_HOME`, which holds the receipts and backups.
    pub state: PathBuf,
    /// The root that [`crate::Scope::Project`] refers to.
    pub project: PathBuf,
    /// The folder of the project in which the user would start an agent.
    pub working_folder: PathBuf,
    /// The bridge that belongs to this `mcp-cli`.
    pub bridge: PathBuf,
    /// The folders of `$PATH`.
    pub path: Vec<PathBuf>,
    /// This looks up a variable that moves an agent's folder, such as `CODEX_HOME`.
    pub variable: fn(&str) -> Option<PathBuf>,
}

impl Machine {
    /// Reads the surroundings of this process.
    pub fn current(state: &Path, project: &Path) -> Result<Self, Error> {
        let variable = |name: &str| std::path::absolute(env::var_os(name)?).ok();
        let program = env::current_exe()
            .and_then(|program| program.canonicalize())
            .map_err(Error::io("find", Path::new("mcp-cli")))?;
        let path = env::var_os("PATH").unwrap_or_default();
        Ok(Self {
            home: variable("HOME").ok_or(Error::NoHome)?,
            state: state.to_owned(),
            project: project.to_owned(),
            working_folder: env::current_dir()
                .ok()
                .filter(|it| it.starts_with(project))
                .unwrap_or_else(|| project.to_owned()),
            bridge: program.with_file_name(BRIDGE),
            path: env::split_paths(&path)
                .filter(|dir| dir.is_absolute())
                .collect(),
            variable,
        })
    }

    /// Returns the folder that `variable` names, else `default` in the home folder.
    pub(crate) fn folder(&self, variable: &str, default: &str) -> PathBuf {
        (self.variable)(variable).unwrap_or_else(|| self.home.join(default))
    }

    pub(crate) fn xdg_config(&self) -> PathBuf {
        self.folder("XDG_CONFIG_HOME", ".config")
    }

    /// Finds the file that `program`, a bare name or an absolute path, would start.
    pub(crate) fn find(&self, program: &str) -> Option<PathBuf> {
        if program.contains('/') {
            return Some(self.project.join(program)).filter(|file| file.is_file());
        }
        self.path
            .iter()
            .map(|dir| dir.join(program))
            .find(|file| file.is_file())
    }

    pub(crate) fn copy(&self) -> ProgramCopy {
        ProgramCopy {
            source: self.bridge.parent().unwrap_or(&self.bridge).to_owned(),
            folder: self.home.join(copy::FOLDER),
        }
    }

    pub(crate) fn copied_bridge(&self) -> PathBuf {
        self.home.join(copy::FOLDER).join(BRIDGE)
    }

    /// Whether `program` leads to the bridge of this `mcp-cli`, or to a current copy of it.
    pub(crate) fn is_our_bridge(&self, program: &Path) -> bool {
        is_same_file(program, &self.bridge)
            || location::is_npm_launcher_of(program, &self.bridge)
            || program == self.copied_bridge() && self.copy().is_current()
    }

    /// Says how a configuration should name the bridge.
    ///
    /// A link on `$PATH` wins over the file behind it, which package managers
    /// move at each upgrade. A file that is `shared` with a team gets the bare
    /// name, if that works here. If neither path is stable, this names the copy.
    pub(crate) fn command(&self, shared: bool) -> Result<String, Error> {
        if !self.bridge.is_file() {
            return Err(Error::NoBridge {
                path: self.bridge.clone(),
            });
        }
        let on_path = self
            .find(BRIDGE)
            .filter(|found| is_same_file(found, &self.bridge) && location::is_stable(found));
        let path = match on_path {
            Some(_) if shared => BRIDGE.into(),
            Some(found) => found,
            None if location::is_stable(&self.bridge) => self.bridge.clone(),
            None => self.copied_bridge(),
        };
        path.to_str()
            .map(str::to_owned)
            .ok_or(Error::BridgeNotUtf8 { path })
    }
}

pub(crate) fn is_same_file(a: &Path, b: &Path) -> bool {
    matches!((a.canonicalize(), b.canonicalize()), (Ok(a), Ok(b)) if a == b)
}
