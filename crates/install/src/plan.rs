//! Works out an agent's new files, then writes them.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use crate::agents::Request;
use crate::copy::ProgramCopy;
use crate::document::{self, Document};
use crate::installed::{self, InstalledFile};
use crate::receipt::Receipt;
use crate::setting::Setting;
use crate::store::Store;
use crate::{Agent, Change, Error, Machine, Options, Scope, change, file};

/// All the edits for one agent. Making a plan writes nothing.
pub struct Plan {
    pub files: Vec<FileEdit>,
    /// What the installed settings permit, in sentences.
    pub permits: Vec<String>,
    /// The user's rules that do not fully bind our tools, a sentence for each.
    pub unenforced: Vec<String>,
    /// This says what to do, if the agent also starts us through its plugin.
    pub duplicates_plugin: Option<String>,
    /// This is set if the agent is to start a copy that is missing or outdated.
    copy: Option<ProgramCopy>,
    goal: Goal,
    agent: &'static Agent,
    store: Store,
}

pub struct FileEdit {
    pub path: PathBuf,
    /// This is empty if the file is already as it should be.
    pub changes: Vec<Change>,
    /// Settings that stay although an install may have written them, because no receipt says so.
    pub left: Vec<String>,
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
        let files = installed::read(machine, agent, options.scope)?;
        let rules = installed::user_rules(machine, agent, options.scope, &files)?;
        let request = Request {
            servers: agent.servers,
            command,
            options,
            rules,
        };
        let plan_file = |file: InstalledFile| {
            let wanted = (file.config.settings)(&request);
            FileEdit::plan(file, agent, &wanted, Goal::Install)
        };
        Ok(Self {
            files: files.into_iter().map(plan_file).collect::<Result<_, _>>()?,
            permits: agent.permits(&request),
            unenforced: (agent.unenforced)(machine),
            duplicates_plugin: (agent.plugin)(machine).map(|it| it.conflict(agent, options.scope)),
            copy: (Path::new(command) == machine.copied_bridge())
                .then(|| machine.copy())
                .filter(|copy| !copy.is_current()),
            goal: Goal::Install,
            agent,
            store: Store::of(machine),
        })
    }

    pub fn uninstall(
        machine: &Machine,
        agent: &'static Agent,
        scope: Scope,
    ) -> Result<Self, Error> {
        let files = installed::read(machine, agent, scope)?.into_iter();
        let plan_file = |file| FileEdit::plan(file, agent, &[], Goal::Uninstall);
        Ok(Self {
            files: files.map(plan_file).collect::<Result<_, _>>()?,
            permits: Vec::new(),
            unenforced: Vec::new(),
            duplicates_plugin: None,
            copy: None,
            goal: Goal::Uninstall,
            agent,
            store: Store::of(machine),
        })
    }

    /// Returns the folder to which [`Plan::commit`] copies the programs, if it does.
    pub fn copies_to(&self) -> Option<&Path> {
        self.copy.as_ref().map(|copy| &*copy.folder)
    }

    pub fn changes_anything(&self) -> bool {
        self.copy.is_some() || self.files.iter().any(|edit| !edit.changes.is_empty())
    }

    /// Writes the files. After a failure or a crash, each file is whole, and
    /// another install or uninstall finishes the job.
    pub fn commit(&mut self) -> Result<(), Error> {
        if self.copy.is_none() && self.files.iter().all(|edit| edit.old == edit.new) {
            return Ok(());
        }
        let _lock = self.store.lock()?;
        for edit in self.files.iter().filter(|edit| edit.old.0 != edit.new.0) {
            file::check_writable(&edit.path)?;
        }
        self.copy.iter().try_for_each(ProgramCopy::write)?;
        let mut edits = self.files.iter_mut().filter(|edit| edit.old != edit.new);
        let commit = |edit: &mut FileEdit| edit.commit(self.agent, &self.store);
        match self.goal {
            Goal::Install => edits.try_for_each(commit),
            // A later file may lie in a folder that was made for an earlier one.
            Goal::Uninstall => edits.rev().try_for_each(commit),
        }
    }
}

impl FileEdit {
    fn plan(
        file: InstalledFile,
        agent: &Agent,
        wanted: &[Setting],
        goal: Goal,
    ) -> Result<Self, Error> {
        let InstalledFile {
            path,
            text: old_text,
            mut document,
            stored: old_receipt,
            mut receipt,
            possible,
            ..
        } = file;
        let original = old_text.as_deref().unwrap_or_default();
        let wrong_type = |(key, expected)| Error::Shape {
            path: path.clone(),
            key,
            expected,
        };
        if goal == Goal::Uninstall {
            document.remove(&agent.entry_key());
        }
        receipt
            .reconcile(&mut *document, wanted)
            .map_err(wrong_type)?;

        let mut text = document::render(&*document, original);
        // Adding a key can unfold a one-line table, which only the original text folds again.
        if goal == Goal::Uninstall
            && let Some(Ok(Some(first))) = receipt.original_of(original).map(file::read)
            && changes(&path, &first, &text, &possible)?.is_empty()
        {
            text = first;
        }

        // Parsing the result proves that it is still a file that the agent can read.
        let changes = changes(&path, original, &text, &possible)?;
        let is_blank = text.chars().all(|c| c.is_whitespace() || "{}".contains(c));
        let new_text = match () {
            () if changes.is_empty() => old_text.clone(),
            () if is_blank && receipt.created_file && !path.is_symlink() => None,
            () => Some(text),
        };
        let is_in_doubt = |it: &&Setting| {
            receipt.is_partial
                && !it.is_plainly_ours()
                && !wanted.contains(it)
                && it.holds(&*document)
        };
        let left: BTreeSet<_> = possible
            .iter()
            .filter(is_in_doubt)
            .map(Setting::to_string)
            .collect();
        let left = Vec::from_iter(left);
        let new = (new_text, (goal == Goal::Install).then_some(receipt));
        Ok(Self {
            path,
            changes,
            left,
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
