//! Works out an agent's new files, then writes them.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use crate::agents::{ConfigFile, Request};
use crate::document::{self, Document};
use crate::receipt::Receipt;
use crate::registration::any_request;
use crate::setting::Setting;
use crate::store::Store;
use crate::{Agent, Change, Error, Machine, Options, Scope, change, file};

/// All the edits for one agent. Making a plan writes nothing.
pub struct Plan {
    pub files: Vec<FileEdit>,
    /// What the installed settings permit, in sentences.
    pub permits: Vec<String>,
    agent: &'static Agent,
    store: Store,
}

pub struct FileEdit {
    pub path: PathBuf,
    /// This is empty if the file is already as it should be.
    pub changes: Vec<Change>,
    /// Where [`Plan::commit`] saved the old text.
    pub backup: Option<PathBuf>,
    /// Each holds the text and the receipt, either of which may be absent.
    old: (Option<String>, Option<Receipt>),
    new: (Option<String>, Option<Receipt>),
}

#[derive(Clone, Copy, PartialEq)]
enum Goal {
    Install,
    Uninstall,
}

impl Plan {
    /// The outcome depends on `options` alone, not on those of an earlier install.
    pub fn install(
        machine: &Machine,
        agent: &'static Agent,
        options: Options,
    ) -> Result<Self, Error> {
        let command = &machine.command(options.scope == Scope::Project)?;
        let request = Request {
            servers: agent.servers,
            command,
            options,
        };
        Ok(Self {
            permits: agent.permits(&request),
            ..Self::new(machine, agent, &request, Goal::Install)?
        })
    }

    pub fn uninstall(
        machine: &Machine,
        agent: &'static Agent,
        scope: Scope,
    ) -> Result<Self, Error> {
        Self::new(machine, agent, &any_request(agent, scope), Goal::Uninstall)
    }

    fn new(
        machine: &Machine,
        agent: &'static Agent,
        request: &Request,
        goal: Goal,
    ) -> Result<Self, Error> {
        let store = Store::of(machine);
        let plan_file = |config: &ConfigFile| {
            let path = config
                .path(machine, request.options.scope)
                .ok_or(Error::NoProjectScope { agent: agent.title })?;
            FileEdit::plan(store.receipt(&path)?, path, config, request, goal)
        };
        let files = agent
            .files
            .iter()
            .map(plan_file)
            .collect::<Result<_, _>>()?;
        Ok(Self {
            files,
            permits: Vec::new(),
            agent,
            store,
        })
    }

    pub fn changes_anything(&self) -> bool {
        self.files.iter().any(|edit| !edit.changes.is_empty())
    }

    /// Writes the files. After a failure or a crash, each file is whole, and
    /// another install or uninstall finishes the job.
    pub fn commit(&mut self) -> Result<(), Error> {
        if self.files.iter().all(|edit| edit.old == edit.new) {
            return Ok(());
        }
        let _lock = self.store.lock()?;
        for edit in self.files.iter().filter(|edit| edit.old.0 != edit.new.0) {
            file::check_writable(&edit.path)?;
        }
        self.files
            .iter_mut()
            .filter(|edit| edit.old != edit.new)
            .try_for_each(|edit| edit.commit(self.agent, &self.store))
    }
}

impl FileEdit {
    fn plan(
        old_receipt: Option<Receipt>,
        path: PathBuf,
        config: &ConfigFile,
        request: &Request,
        goal: Goal,
    ) -> Result<Self, Error> {
        let old_text = file::read(&path)?;
        let original = old_text.as_deref().unwrap_or_default();
        let mut document = document::parse(&path, original)?;

        let mut receipt = old_receipt
            .clone()
            .filter(|_| old_text.is_some())
            .unwrap_or_default();
        if old_text.is_none() {
            receipt.created_file = !path.is_symlink();
            receipt.created_folder = path.parent().is_some_and(|folder| !folder.exists());
        }
        // With no receipt, as when dotfiles came from another machine, settings that look like ours count as ours.
        if old_receipt.is_none() {
            config
                .preference_in(request, &*document)
                .into_iter()
                .for_each(|setting| receipt.adopt(setting));
        }
        let every_setting = every_setting(config, request);
        if old_receipt.is_none() || goal == Goal::Uninstall {
            let ours = every_setting
                .iter()
                .filter(|setting| setting.names_server() && setting.holds(&*document));
            ours.for_each(|setting| receipt.adopt(setting.clone()));
        }

        let wanted = match goal {
            Goal::Install => (config.settings)(request),
            Goal::Uninstall => Vec::new(),
        };
        let wrong_type = |(key, expected)| Error::Shape {
            path: path.clone(),
            key,
            expected,
        };
        if goal == Goal::Uninstall {
            document.remove(&request.entry_key());
        }
        receipt
            .reconcile(&mut *document, &wanted)
            .map_err(wrong_type)?;

        let mut text = document::render(&*document, original);
        // Adding a key can unfold a one-line table, which only the original text folds again.
        if goal == Goal::Uninstall
            && let Some(Ok(Some(first))) = receipt.original_of(original).map(file::read)
            && changes(&path, &first, &text, &every_setting)?.is_empty()
        {
            text = first;
        }

        // Parsing the result proves that it is still a file that the agent can read.
        let changes = changes(&path, original, &text, &every_setting)?;
        let is_blank = text.chars().all(|c| c.is_whitespace() || "{}".contains(c));
        let new_text = match () {
            () if changes.is_empty() => old_text.clone(),
            () if is_blank && receipt.created_file && !path.is_symlink() => None,
            () => Some(text),
        };
        let new = (new_text, (goal == Goal::Install).then_some(receipt));
        Ok(Self {
            path,
            changes,
            backup: None,
            old: (old_text, old_receipt),
            new,
        })
    }

    fn commit(&mut self, agent: &Agent, store: &Store) -> Result<(), Error> {
        let ((old_text, old_receipt), (new_text, new_receipt)) = (&self.old, &mut self.new);
        if old_text != new_text {
            if let Some(text) = old_text {
                self.backup = Some(store.back_up(agent.id, &self.path, text)?);
            }
            // The way back is on disk before the file changes.
            if let (Some(receipt), Some(written)) = (&mut *new_receipt, &*new_text) {
                let first = match (old_receipt, old_text) {
                    (Some(earlier), Some(text)) => earlier.original_of(text),
                    _ => self.backup.as_deref(),
                };
                receipt.set_original(first, written);
                store.save_receipt(
                    &self.path,
                    Some(receipt.merged(&old_receipt.clone().unwrap_or_default())),
                )?;
            }
            // A running agent rewrites its own file at any time.
            if file::read(&self.path)? != *old_text {
                store.save_receipt(&self.path, old_receipt.clone())?;
                return Err(Error::Changed {
                    path: self.path.clone(),
                });
            }
            match new_text {
                Some(text) => file::write(&self.path, text)?,
                None => delete(&self.path, old_receipt.as_ref())?,
            }
        }
        store.save_receipt(&self.path, new_receipt.clone())
    }
}

fn delete(path: &Path, receipt: Option<&Receipt>) -> Result<(), Error> {
    fs::remove_file(path).map_err(Error::io("remove", path))?;
    if receipt.is_some_and(|receipt| receipt.created_folder) {
        // This fails, as it should, if the folder now holds anything else.
        let _ = path.parent().map(fs::remove_dir);
    }
    Ok(())
}

/// Lists what an install with any flags would write to this file.
fn every_setting(config: &ConfigFile, request: &Request) -> Vec<Setting> {
    [(false, false), (false, true), (true, false)]
        .into_iter()
        .flat_map(|(prefer_mcp, read_only)| config.variant(request, prefer_mcp, read_only))
        .collect()
}

fn changes(path: &Path, old: &str, new: &str, settings: &[Setting]) -> Result<Vec<Change>, Error> {
    let [old, new]: [Box<dyn Document>; 2] =
        [document::parse(path, old)?, document::parse(path, new)?];
    let mut seen = BTreeSet::new();
    let mut changes = Vec::new();
    for top in settings
        .iter()
        .map(|setting| &setting.key[..1])
        .filter(|top| seen.insert(*top))
    {
        change::between(
            &top[0],
            old.get(top).as_ref(),
            new.get(top).as_ref(),
            &mut changes,
        );
    }
    Ok(changes)
}
