//! Creates, installs, updates and removes the user's tools.
//!
//! Invariant: nothing under `$MCP_CLI_HOME` changes before [`StagedTool::commit`],
//! and there the tool appears, or replaces its old version, in one rename.
//! What is installed is the private copy whose grants the user was shown.
//! A folder is deleted only if it is known to hold nothing of the user's.

mod changes;
mod source;

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use rustix::fs::{CWD, RenameFlags};
use tempfile::TempDir;

use crate::catalog::subfolders;
use crate::error::{Error, IoContext, LoadError, Result, choices};
use crate::grants::ToolGrants;
use crate::layout::Layout;
use crate::manifest::{self, Manifest};
use crate::record::{self, InstallRecord};
use crate::{disk, secrets};
use changes::Checksums;
use source::{Source, copy_tree};

/// This folder among the user's tools holds those that were replaced or removed.
const BACKUPS: &str = ".backups";

/// A tool that has been fetched and checked. Dropping it leaves no trace.
pub struct StagedTool {
    layout: Layout,
    files: TempDir,
    pub name: String,
    pub manifest: Manifest,
    pub record: InstallRecord,
}

impl StagedTool {
    /// Fetches `source`, to be installed as `name` or else under its manifest's name.
    pub fn fetch(layout: &Layout, source: &str, name: Option<&str>) -> Result<Self> {
        let parsed = Source::parse(source)?;
        let scratch = temporary_folder(&std::env::temp_dir())?;
        let (fetched, commit) = parsed.fetch(&disk::resolve(scratch.path()))?;
        let file_name = manifest::FILE_NAME;
        if fetched.join(file_name).symlink_metadata().is_err() {
            let message = format!("{source} holds no {file_name}; name the folder that does");
            return Err(Error::NotFound(message));
        }
        let files = temporary_folder(&std::env::temp_dir())?;
        let dir = disk::resolve(files.path());
        copy_tree(&fetched, &dir)?;

        let default_name = parsed.default_name();
        let shown_path = Path::new(source).join(file_name);
        let invalid =
            |error| Error::Manifest(LoadError::new(&default_name, shown_path.clone(), error));
        let bytes = manifest::read(&dir.join(file_name)).map_err(invalid)?;
        let manifest = Manifest::parse(&bytes).map_err(invalid)?;
        let grants = ToolGrants::requested_by(&manifest, &dir, layout).map_err(invalid)?;
        let title = manifest.name.as_ref().unwrap_or(&default_name);
        let hyphenated = || Vec::from_iter(title.split_whitespace()).join("-");
        let name = name.map_or_else(hyphenated, str::to_owned);
        check_name(&name, "choose a name with --name")?;
        let record = InstallRecord {
            version: record::VERSION,
            source: parsed.to_record(source),
            commit,
            working_copy: matches!(parsed, Source::Folder(_)),
            grants,
        };
        Ok(Self {
            layout: layout.clone(),
            files,
            name,
            manifest,
            record,
        })
    }

    pub fn destination(&self) -> PathBuf {
        self.layout.user_tools().join(&self.name)
    }

    /// Lists the files that the user is known to have changed since the last install, and that
    /// this one would replace with something else.
    pub fn overwritten_changes(&self) -> Result<Vec<String>> {
        let destination = self.destination();
        let Some(installed) = changes::recorded(&destination) else {
            return Ok(Vec::new());
        };
        let (now, next) = (
            changes::checksums(&destination)?,
            changes::checksums(self.files.path())?,
        );
        let lost = &changes::between(&installed, &now) & &changes::between(&now, &next);
        Ok(lost.into_iter().map(str::to_owned).collect())
    }

    /// Installs the tool, with these secrets stored for it alone. Its state is kept.
    ///
    /// Returns where the earlier folder was moved, if that may hold the user's work.
    pub fn commit(self, secrets: &[(String, String)]) -> Result<Option<PathBuf>> {
        let tools = self.layout.user_tools();
        disk::private_folder(&tools)?;
        // After the exchange this folder holds the old version.
        let incoming = temporary_folder(&tools)?;
        copy_tree(self.files.path(), incoming.path())?;
        let checksums = changes::checksums(incoming.path())?;
        write_record(&incoming.path().join(record::FILE_NAME), &self.record)?;
        write_record(
            &incoming.path().join(record::CHECKSUMS_FILE_NAME),
            &checksums,
        )?;

        let secrets_file = self.layout.secrets_file();
        let earlier = disk::read_if_present(&secrets_file)?;
        secrets::store(&self.layout, &self.name, secrets)?;
        let destination = self.destination();
        let placed = put_in_place(incoming.path(), &destination).cannot("create", &destination);
        if placed.is_err() && !secrets.is_empty() {
            match earlier {
                Some(bytes) => disk::replace(&secrets_file, &bytes)?,
                None => remove_path(&secrets_file)?,
            }
        }
        placed?;
        discard(&self.layout, &self.name, &incoming.keep(), Some(&checksums))
    }
}

fn write_record(path: &Path, record: &impl serde::Serialize) -> Result<()> {
    // The source may ship a file or even a link with the record's name.
    remove_path(path)?;
    disk::replace(
        path,
        &serde_json::to_vec_pretty(record).cannot("write", path)?,
    )
}

/// Deletes a tool's folder if it is as it was installed, or the same as its `successor`. Otherwise
/// this moves it among the backups, and returns its new path.
fn discard(
    layout: &Layout,
    name: &str,
    folder: &Path,
    successor: Option<&Checksums>,
) -> Result<Option<PathBuf>> {
    let is_copy = |now: Checksums| {
        now.is_empty() || successor == Some(&now) || changes::recorded(folder) == Some(now)
    };
    // Removing a link leaves its target alone.
    if folder.is_symlink() || !folder.exists() || changes::checksums(folder).is_ok_and(is_copy) {
        return remove_path(folder).map(|()| None);
    }
    let backups = layout.user_tools().join(BACKUPS);
    disk::private_folder(&backups)?;
    let numbered = |number: u64| backups.join(format!("{name}.{number}"));
    let free = (1..)
        .map(numbered)
        .find(|it| it.symlink_metadata().is_err());
    let backup = free.unwrap_or_default();
    fs::rename(folder, &backup).cannot("make a backup of", folder)?;
    Ok(Some(backup))
}

/// Creates a small working tool in the folder `tools`, and returns its manifest's path.
pub fn create(tools: &Path, name: &str) -> Result<PathBuf> {
    check_name(name, "use letters, digits, `-` and `_`")?;
    let dir = tools.join(name);
    if dir.symlink_metadata().is_ok() {
        return Err(Error::Invalid(format!(
            "{} exists, so nothing was created; choose another name",
            dir.display()
        )));
    }
    disk::private_folder(tools)?;
    let incoming = temporary_folder(tools)?;
    let title = format!("name: {}\n", serde_json::Value::from(name));
    for (file, text) in [
        (
            manifest::FILE_NAME,
            include_str!("template.yaml").replacen("name: NAME\n", &title, 1),
        ),
        (manifest::SCHEMA_FILE_NAME, manifest::json_schema()),
    ] {
        fs::write(incoming.path().join(file), text).cannot("write", &dir.join(file))?;
    }
    fs::rename(incoming.path(), &dir).cannot("create", &dir)?;
    Ok(dir.join(manifest::FILE_NAME))
}

fn put_in_place(incoming: &Path, destination: &Path) -> io::Result<()> {
    if destination.symlink_metadata().is_err() {
        return fs::rename(incoming, destination);
    }
    if rustix::fs::renameat_with(CWD, incoming, CWD, destination, RenameFlags::EXCHANGE).is_ok() {
        return Ok(());
    }
    // Some filesystems cannot exchange.
    let aside = incoming.with_extension("old");
    fs::rename(destination, &aside)?;
    match fs::rename(incoming, destination) {
        Ok(()) => fs::rename(&aside, incoming),
        Err(error) => fs::rename(&aside, destination).and(Err(error)),
    }
}

/// Lists the tools that were installed from a source, sorted by name.
pub fn installed(layout: &Layout) -> Vec<(String, InstallRecord)> {
    let with_record = |dir: PathBuf| {
        Some((
            dir.file_name()?.to_str()?.to_owned(),
            InstallRecord::read(&dir)?,
        ))
    };
    let folders = subfolders(&layout.user_tools());
    folders.into_iter().filter_map(with_record).collect()
}

/// What [`remove`] did.
#[derive(Debug, Default)]
pub struct Removal {
    /// The tool's folder was moved here, because it may hold the user's work.
    pub backup: Option<PathBuf>,
    /// Whether state or secrets were deleted.
    pub purged: bool,
}

/// Removes one of the user's tools. Its state, home and secrets stay, unless `purge` is set.
pub fn remove(layout: &Layout, name: &str, purge: bool) -> Result<Removal> {
    let folders = subfolders(&layout.user_tools());
    let names = Vec::from_iter(folders.iter().filter_map(|it| it.file_name()?.to_str()));
    let is_tool = names.contains(&name);
    let mut removal = Removal {
        purged: purge && (is_tool || is_valid_name(name)) && has_data(layout, name),
        backup: None,
    };
    if is_tool {
        // The folder is moved away before it is deleted, so that no call finds half a tool.
        let dir = layout.user_tools().join(name);
        let aside = temporary_folder(&layout.user_tools())?.path().to_owned();
        fs::rename(&dir, &aside).cannot("remove", &dir)?;
        removal.backup = discard(layout, name, &aside, None)?;
    } else if !removal.purged {
        let message = format!("none of your tools is named `{name}`; {}", choices(names));
        return Err(Error::NotFound(message));
    }
    if purge {
        remove_path(&layout.cache(name))?;
        remove_path(&layout.state(name))?;
        secrets::forget(layout, name)?;
    }
    Ok(removal)
}

/// Whether state or secrets are stored for a user tool of this name. Many programs keep their
/// state in the home folder, so the tool's private homes count too.
pub fn has_data(layout: &Layout, name: &str) -> bool {
    let has_entries =
        |folder: PathBuf| fs::read_dir(folder).is_ok_and(|mut it| it.next().is_some());
    has_entries(layout.state(name))
        || subfolders(&layout.cache(name)).into_iter().any(has_entries)
        || secrets::Secrets::load(layout).is_ok_and(|secrets| secrets.has_any_for(name))
}

fn is_valid_name(name: &str) -> bool {
    let allowed = |character: char| character.is_alphanumeric() || "_-.+".contains(character);
    (1..=200).contains(&name.len()) && !name.starts_with(['.', '-']) && name.chars().all(allowed)
}

fn check_name(name: &str, remedy: &str) -> Result<()> {
    match is_valid_name(name) {
        true => Ok(()),
        false => Err(Error::Invalid(format!(
            "{name:?} cannot name a tool's folder; {remedy}"
        ))),
    }
}

/// The folder's name starts with a dot, so it is never taken for a tool.
fn temporary_folder(parent: &Path) -> Result<TempDir> {
    TempDir::with_prefix_in(".mcp-cli-", parent).cannot("create a folder in", parent)
}

fn remove_path(path: &Path) -> Result<()> {
    match path.symlink_metadata() {
        Ok(metadata) if metadata.is_dir() => fs::remove_dir_all(path).cannot("remove", path),
        Ok(_) => fs::remove_file(path).cannot("remove", path),
        Err(_) => Ok(()),
    }
}
