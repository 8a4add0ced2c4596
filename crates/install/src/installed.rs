//! An agent's files as they are now, and which of their settings an install wrote.

use std::path::{Path, PathBuf};

use crate::agents::{ConfigFile, Request};
use crate::document::{self, Document};
use crate::receipt::Receipt;
use crate::setting::Setting;
use crate::store::Store;
use crate::tool_rules::ToolRules;
use crate::{Agent, Error, Machine, Mode, Options, Scope, file, hook};

pub(crate) struct InstalledFile {
    pub config: &'static ConfigFile,
    pub path: PathBuf,
    /// This is `None` if the file does not exist.
    pub text: Option<String>,
    pub document: Box<dyn Document>,
    /// The receipt as it is on disk.
    pub stored: Option<Receipt>,
    /// The stored receipt, and the settings that are plainly ours without one.
    pub receipt: Receipt,
    /// What an install with any flags could have written here.
    pub possible: Vec<Setting>,
}

/// Reads the agent's files in `scope`. The first is the one that lists its servers.
pub(crate) fn read(
    machine: &Machine,
    agent: &'static Agent,
    scope: Scope,
) -> Result<Vec<InstalledFile>, Error> {
    if !agent.has_scope(scope) {
        return Err(Error::NoProjectScope { agent: agent.title });
    }
    let (store, entry_key) = (Store::of(machine), agent.entry_key());
    let mut is_registered = false;
    let mut files = Vec::new();
    for config in agent.files {
        let Some(path) = config.path(machine, scope) else {
            continue;
        };
        let text = file::read(&path)?;
        let document = document::parse(&path, text.as_deref().unwrap_or_default())?;
        let stored = store.receipt(&path)?;
        let possible = possible_settings(agent, config, scope);
        is_registered |= document.get(&entry_key).is_some();

        let mut receipt = stored
            .clone()
            .filter(|_| text.is_some())
            .unwrap_or_default();
        if text.is_none() {
            receipt.created_file = !path.is_symlink();
            receipt.created_folder = path.parent().is_some_and(|folder| !folder.exists());
        } else if is_registered && stored.is_none() {
            // The receipt is lost, or the file came from another machine among the user's dotfiles.
            receipt.is_partial = true;
            let ours = possible
                .iter()
                .filter(|it| it.is_plainly_ours() && it.holds(&*document));
            ours.for_each(|setting| receipt.adopt(setting.clone()));
        }
        hook::commands(&*document)
            .into_iter()
            .for_each(|command| receipt.adopt(Setting::hook(command)));
        files.push(InstalledFile {
            config,
            path,
            text,
            document,
            stored,
            receipt,
            possible,
        });
    }
    Ok(files)
}

fn possible_settings(agent: &Agent, config: &ConfigFile, scope: Scope) -> Vec<Setting> {
    let flags = [
        (Mode::Plain, false),
        (Mode::Plain, true),
        (Mode::OnlyMcp, false),
    ];
    let requests = flags.map(|(mode, read_only)| {
        Request::widest(
            agent.servers,
            Options {
                scope,
                mode,
                read_only,
            },
        )
    });
    requests.iter().flat_map(config.settings).collect()
}

/// Reads the agent's rules on tools as they would be if no install had written to `files`.
pub(crate) fn user_rules(
    machine: &Machine,
    agent: &Agent,
    scope: Scope,
    files: &[InstalledFile],
) -> Result<ToolRules, Error> {
    let load = |path: &Path| {
        let mut document = document::load(path)?;
        if let Some(file) = files.iter().find(|file| file.path == path) {
            file.receipt.revert(&mut *document);
        }
        Ok(document)
    };
    (agent.tool_rules)(machine, scope, &load)
}
