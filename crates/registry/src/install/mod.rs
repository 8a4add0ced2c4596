//! Installs, updates and removes the user's tools.
//!
//! Invariant: nothing under `$MCP_CLI_HOME` changes before [`StagedTool::commit`],
//! and there the tool appears, or replaces its old version, in one rename.
//! What is installed is the private copy whose grants the user was shown.

mod source;

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use rustix::fs::{CWD, RenameFlags};
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use crate::catalog::{read_manifest, subfolders};
use crate::error::{Error, IoContext, LoadError, Result, choices};
use crate::grants::ToolGrants;
use crate::layout::Layout;
use crate::manifest::{self, Manifest};
use crate::{disk, secrets};
use source::{Source, copy_tree};

/// Kept in the tool's folder, so that it is replaced together with the tool.
pub(crate) const RECORD_FILE: &str = ".mcp-cli-install.json";
const VERSION: u32 = 1;

/// How a tool was installed. Stored as JSON.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
pub struct InstallRecord {
    version: u32,
    pub source: String,
    pub commit: Option<String>,
    /// Copied from a folder, which may have held changes since `commit`.
    #[serde(default)]
    working_copy: bool,
    /// What the user agreed to.
    pub grants: ToolGrants,
}

impl InstallRecord {
    /// The source, less any credentials in its URL.
    pub fn shown_source(&self) -> String {
        let note = if self.working_copy && self.commit.is_some() {
            " (a working copy)"
        } else {
            ""
        };
        source::without_credentials(&self.source) + note
    }

    /// None for a tool made by hand. A record that cannot be understood grants nothing.
    pub(crate) fn read(dir: &Path) -> Option<Self> {
        let bytes = disk::read_if_present(&dir.join(RECORD_FILE)).unwrap_or(Some(Vec::new()))?;
        Some(
            serde_json::from_slice(&bytes)
                .ok()
                .filter(|record: &Self| record.version == VERSION)
                .unwrap_or_default(),
        )
    }
}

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
        let fetched = parsed.fetch(&disk::resolve(scratch.path()))?;
        if fetched
            .folder
            .join(manifest::FILE_NAME)
            .symlink_metadata()
            .is_err()
        {
            return Err(Error::NotFound(format!(
                "{source} holds no {}; name the folder that does",
                manifest::FILE_NAME
            )));
        }
        let files = temporary_folder(&std::env::temp_dir())?;
        let dir = disk::resolve(files.path());
        copy_tree(&fetched.folder, &dir)?;

        let default_name = parsed.default_name();
        let error = |error| {
            Error::Manifest(LoadError::new(
                &default_name,
                Path::new(source).join(manifest::FILE_NAME),
                error,
            ))
        };
        let manifest = read_manifest(&dir.join(manifest::FILE_NAME))
            .and_then(|bytes| Manifest::parse(&bytes))
            .map_err(error)?;
        let grants = ToolGrants::requested_by(&manifest, &dir, layout).map_err(error)?;
        let name = match name {
            Some(name) => name.to_owned(),
            None => manifest
                .name
                .as_ref()
                .unwrap_or(&default_name)
                .split_whitespace()
                .collect::<Vec<_>>()
                .join("-"),
        };
        check_name(&name)?;
        let record = InstallRecord {
            version: VERSION,
            source: parsed.to_record(source),
            commit: fetched.commit,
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

    /// Where the tool will be.
    pub fn destination(&self) -> PathBuf {
        self.layout.user_tools().join(&self.name)
    }

    /// Installs the tool, with these secrets stored for it alone. Its state is kept.
    pub fn commit(self, secrets: &[(String, String)]) -> Result<()> {
        let tools = self.layout.user_tools();
        disk::private_folder(&tools)?;
        // After the exchange this holds the old version, which goes with it.
        let incoming = temporary_folder(&tools)?;
        copy_tree(self.files.path(), incoming.path())?;
        let record = incoming.path().join(RECORD_FILE);
        // The source may ship something of this name, even a link.
        remove_path(&record)?;
        let json = serde_json::to_vec_pretty(&self.record).cannot("write", &record)?;
        disk::replace(&record, &json)?;

        let secrets_file = self.layout.secrets_file();
        let earlier = disk::read_if_present(&secrets_file)?;
        secrets::store(&self.layout, &self.name, secrets)?;
        let destination = self.destination();
        let placed = put_in_place(incoming.path(), &destination).cannot("create", &destination);
        if placed.is_err() && !secrets.is_empty() {
            earlier.map_or_else(
                || remove_path(&secrets_file),
                |bytes| disk::replace(&secrets_file, &bytes),
            )?;
        }
        placed
    }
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

/// The tools that were installed from a source, by name.
pub fn installed(layout: &Layout) -> Vec<(String, InstallRecord)> {
    let with_record = |dir: PathBuf| {
        Some((
            dir.file_name()?.to_str()?.to_owned(),
            InstallRecord::read(&dir)?,
        ))
    };
    subfolders(&layout.user_tools())
        .into_iter()
        .filter_map(with_record)
        .collect()
}

/// Removes one of the user's tools. Its state and secrets stay, unless `purge` is set.
pub fn remove(layout: &Layout, name: &str, purge: bool) -> Result<()> {
    let folders = subfolders(&layout.user_tools());
    let names: Vec<_> = folders
        .iter()
        .filter_map(|folder| folder.file_name()?.to_str())
        .collect();
    if names.contains(&name) {
        // Moved away first, so that no call finds half a tool.
        let (dir, bin) = (
            layout.user_tools().join(name),
            temporary_folder(&layout.user_tools())?,
        );
        fs::rename(&dir, bin.path().join(name)).cannot("remove", &dir)?;
    } else if !(purge && check_name(name).is_ok() && has_data(layout, name)) {
        return Err(Error::NotFound(format!(
            "none of your tools is named `{name}`; {}",
            choices(names)
        )));
    }
    remove_path(&layout.cache(name))?;
    if purge {
        remove_path(&layout.state(name))?;
        secrets::forget(layout, name)?;
    }
    Ok(())
}

/// Whether state or secrets are stored for a user tool of this name.
pub fn has_data(layout: &Layout, name: &str) -> bool {
    fs::read_dir(layout.state(name)).is_ok_and(|mut entries| entries.next().is_some())
        || secrets::Secrets::load(layout).is_ok_and(|secrets| secrets.has_any_for(name))
}

fn check_name(name: &str) -> Result<()> {
    let allowed = |character: char| character.is_alphanumeric() || "_-.+".contains(character);
    if name.is_empty()
        || name.len() > 200
        || name.starts_with(['.', '-'])
        || !name.chars().all(allowed)
    {
        return Err(Error::Invalid(format!(
            "{name:?} cannot name a tool's folder; choose a name with --name"
        )));
    }
    Ok(())
}

/// Its name starts with a dot, so it is never taken for a tool.
fn temporary_folder(parent: &Path) -> Result<TempDir> {
    tempfile::Builder::new()
        .prefix(".mcp-cli-")
        .tempdir_in(parent)
        .cannot("create a folder in", parent)
}

fn remove_path(path: &Path) -> Result<()> {
    match path.symlink_metadata() {
        Ok(metadata) if metadata.is_dir() => fs::remove_dir_all(path).cannot("remove", path),
        Ok(_) => fs::remove_file(path).cannot("remove", path),
        Err(_) => Ok(()),
    }
}
