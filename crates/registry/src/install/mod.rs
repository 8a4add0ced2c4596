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
use tempfile::TempDir;

use crate::catalog::subfolders;
use crate::error::{Error, IoContext, LoadError, Result, choices};
use crate::grants::ToolGrants;
use crate::layout::Layout;
use crate::manifest::{self, Manifest};
use crate::record::{self, InstallRecord};
use crate::{disk, secrets};
use source::{Source, copy_tree};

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
        check_name(&name)?;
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

    /// Installs the tool, with these secrets stored for it alone. Its state is kept.
    pub fn commit(self, secrets: &[(String, String)]) -> Result<()> {
        let tools = self.layout.user_tools();
        disk::private_folder(&tools)?;
        // After the exchange this folder holds the old version, which is deleted with it.
        let incoming = temporary_folder(&tools)?;
        copy_tree(self.files.path(), incoming.path())?;
        let record = incoming.path().join(record::FILE_NAME);
        // The source may ship a file or even a link with the record's name.
        remove_path(&record)?;
        let json = serde_json::to_vec_pretty(&self.record).cannot("write", &record)?;
        disk::replace(&record, &json)?;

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

/// Removes one of the user's tools. Its state and secrets stay, unless `purge` is set.
pub fn remove(layout: &Layout, name: &str, purge: bool) -> Result<()> {
    let folders = subfolders(&layout.user_tools());
    let names = Vec::from_iter(folders.iter().filter_map(|it| it.file_name()?.to_str()));
    if names.contains(&name) {
        // The folder is moved away before it is deleted, so that no call finds half a tool.
        let dir = layout.user_tools().join(name);
        let trash = temporary_folder(&layout.user_tools())?;
        fs::rename(&dir, trash.path().join(name)).cannot("remove", &dir)?;
    } else if !(purge && check_name(name).is_ok() && has_data(layout, name)) {
        let message = format!("none of your tools is named `{name}`; {}", choices(names));
        return Err(Error::NotFound(message));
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
    let length_fits = (1..=200).contains(&name.len());
    if !length_fits || name.starts_with(['.', '-']) || !name.chars().all(allowed) {
        let message = format!("{name:?} cannot name a tool's folder; choose a name with --name");
        return Err(Error::Invalid(message));
    }
    Ok(())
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
