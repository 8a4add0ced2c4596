//! Removes the copy of the programs once no agent starts it.

use std::path::PathBuf;

use crate::machine::is_same_file;
use crate::store::Store;
use crate::{AGENTS, BRIDGE, Error, Machine, Scope, copy, file};

/// What became of the copy of the programs.
#[derive(Debug, PartialEq)]
pub enum Cleanup {
    NoCopy,
    Removed {
        folder: PathBuf,
    },
    /// The configuration file `used_by` still needs it.
    Kept {
        folder: PathBuf,
        used_by: PathBuf,
    },
}

/// Removes the copy, unless a file that an install wrote, in any project, still names it.
pub fn remove_unused_copy(machine: &Machine) -> Result<Cleanup, Error> {
    let copy = machine.copy();
    let folder = copy.folder.clone();
    if !machine.copied_bridge().exists() {
        return Ok(Cleanup::NoCopy);
    }
    let store = Store::of(machine);
    let _lock = store.lock()?;
    let files = AGENTS.iter().flat_map(|agent| agent.files);
    let known = files.flat_map(|it| [Scope::User, Scope::Project].map(|s| it.path(machine, s)));
    // A team's file names the bridge without a folder, and that may lead to the copy too.
    let is_on_path = machine
        .find(BRIDGE)
        .is_some_and(|found| is_same_file(&found, &machine.copied_bridge()));
    let name = if is_on_path { BRIDGE } else { copy::FOLDER };
    // A file that cannot be read may name it.
    let names_copy = |path: &PathBuf| match file::read(path) {
        Ok(text) => text.is_some_and(|text| text.contains(name)),
        Err(_) => true,
    };
    let by_plugin = || {
        let plugin = AGENTS.iter().find_map(|agent| (agent.plugin)(machine))?;
        (plugin.bridge? == machine.copied_bridge()).then_some(plugin.enabled_in)
    };
    let user = known.flatten().chain(store.files()?).find(names_copy);
    match user.or_else(by_plugin) {
        Some(used_by) => Ok(Cleanup::Kept { folder, used_by }),
        None => copy.remove().map(|()| Cleanup::Removed { folder }),
    }
}
