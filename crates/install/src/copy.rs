//! The copy of the programs that agents start when the originals lie in a cache.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use crate::{BRIDGE, Error};

/// The copy's folder, in the home folder. It is outside `$MCP_CLI_HOME`, which commands cannot
/// see, because they run the daemon's program as SSH's proxy. No variable moves it, so that
/// Claude Code's plugin finds it too.
pub(crate) const FOLDER: &str = ".local/share/mcp-cli/bin";

/// The daemon is replaced first, so that a new bridge never starts an old daemon.
const PROGRAMS: [&str; 3] = ["mcp-cli-daemon", BRIDGE, "mcp-cli"];

pub(crate) struct ProgramCopy {
    pub source: PathBuf,
    pub folder: PathBuf,
}

impl ProgramCopy {
    /// Whether the folder holds the same programs as the source.
    pub fn is_current(&self) -> bool {
        PROGRAMS.iter().all(|name| self.holds(name))
    }

    /// Replaces each program that differs by a rename, so that those that run are not disturbed.
    pub fn write(&self) -> Result<(), Error> {
        fs::create_dir_all(&self.folder).map_err(Error::io("create", &self.folder))?;
        for name in PROGRAMS.iter().filter(|name| !self.holds(name)) {
            let source = self.source.join(name);
            if !source.is_file() {
                return Err(Error::NoBridge { path: source });
            }
            let target = self.folder.join(name);
            self.replace(&source, &target)
                .map_err(Error::io("write", &target))?;
        }
        Ok(())
    }

    /// Removes the programs, and those of our folders that are then empty.
    pub fn remove(&self) -> Result<(), Error> {
        for path in PROGRAMS.map(|name| self.folder.join(name)) {
            match fs::remove_file(&path) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                result => result.map_err(Error::io("remove", &path))?,
            }
        }
        for folder in self.folder.ancestors().take(2) {
            // This fails, as it should, if the folder holds anything else.
            let _ = fs::remove_dir(folder);
        }
        Ok(())
    }

    fn holds(&self, name: &str) -> bool {
        are_same(&self.source.join(name), &self.folder.join(name)).unwrap_or(false)
    }

    fn replace(&self, source: &Path, target: &Path) -> io::Result<()> {
        let staged = tempfile::NamedTempFile::new_in(&self.folder)?.into_temp_path();
        fs::copy(source, &staged)?;
        // A client replaces a daemon whose program is older than its own, so the time is kept.
        let file = File::open(&staged)?;
        file.set_modified(source.metadata()?.modified()?)?;
        file.sync_all()?;
        Ok(staged.persist(target)?)
    }
}

/// Times prove nothing here, since some package managers give every file the same one.
fn are_same(a: &Path, b: &Path) -> io::Result<bool> {
    Ok(a.metadata()?.len() == b.metadata()?.len() && fs::read(a)? == fs::read(b)?)
}
