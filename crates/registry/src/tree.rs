//! The registry as a tree of files, for a mount to serve.
//!
//! ```text
//! index.md  system_prompt.md  how_to.md  create_tool.md
//! tools/<tool>/how_to.md  schema.json  anthropic_tools.json
//!              <endpoint>  <endpoint>.log  <files on disk>
//! ```

use std::collections::BTreeMap;
use std::io;
use std::os::unix::fs::{FileExt, PermissionsExt};
use std::path::Path;
use std::sync::Arc;

use rustix::fs::{AtFlags, Dir, FileType, OFlags};

use crate::catalog::Tool;
use crate::error::{Error, IoContext, Result};
use crate::files::{self, FileChange};
use crate::manifest::{self, EndpointKind};
use crate::registry::Registry;
use crate::views::{self, Style};
use crate::{disk, install};

const ROOT_PAGES: [&str; 4] = [
    "create_tool.md",
    "how_to.md",
    "index.md",
    "system_prompt.md",
];
const TOOL_PAGES: [&str; 3] = ["anthropic_tools.json", "how_to.md", "schema.json"];

#[derive(Debug, PartialEq)]
pub struct Entry {
    pub name: String,
    /// None for a folder.
    pub kind: Option<EndpointKind>,
    /// Zero for what runs.
    pub size: u64,
}

pub struct Tree<'a> {
    pub registry: &'a Registry,
    /// Where the tree is mounted, for `system_prompt.md`.
    pub mount: &'a str,
}

impl Tree<'_> {
    /// The entries of a folder, by name.
    pub fn entries(&self, path: &str) -> Result<Vec<Entry>> {
        let folder = |name: &str| Entry {
            name: name.to_owned(),
            kind: None,
            size: 0,
        };
        match path.trim_matches('/') {
            "" => {
                let tools = self.registry.catalog().tools;
                let page = |name: &str| {
                    let size = self
                        .root_page(name, || tools.clone())
                        .unwrap_or_default()
                        .len() as u64;
                    Entry {
                        name: name.to_owned(),
                        kind: Some(EndpointKind::Readonly),
                        size,
                    }
                };
                Ok(ROOT_PAGES
                    .into_iter()
                    .map(page)
                    .chain([folder("tools")])
                    .collect())
            }
            "tools" => Ok(self
                .registry
                .catalog()
                .tools
                .iter()
                .map(|tool| folder(&tool.name))
                .collect()),
            path => {
                let (tool, inside) = self.locate(path)?;
                self.tool_entries(&tool, inside)
            }
        }
    }

    /// Up to `length` bytes from `offset` of a file that does not run.
    pub fn read(&self, path: &str, offset: u64, length: usize) -> Result<Vec<u8>> {
        let path = path.trim_matches('/');
        let part = |bytes: &[u8]| {
            let rest = usize::try_from(offset)
                .ok()
                .and_then(|offset| bytes.get(offset..))
                .unwrap_or_default();
            rest[..length.min(rest.len())].to_vec()
        };
        if let Some(page) = self.root_page(path, || self.registry.catalog().tools) {
            return Ok(part(page.as_bytes()));
        }
        let (tool, inside) = self.locate(path)?;
        if let Some(page) = self.tool_page(&tool, inside) {
            return Ok(part(page.as_bytes()));
        }
        if kind_of_file(&tool, inside)
            .ok_or_else(|| missing(path))?
            .is_invokable()
        {
            return Err(Error::Invalid(format!(
                "`{path}` runs a handler; use registry.call"
            )));
        }
        let Some(file) = files::open(&tool, inside)? else {
            return Ok(part(files::inline(&tool, inside).unwrap_or_default()));
        };
        let size = file.metadata().cannot("read", path.as_ref())?.len();
        let mut bytes = vec![0; size.saturating_sub(offset).min(length as u64) as usize];
        let read = file
            .read_at(&mut bytes, offset)
            .cannot("read", path.as_ref())?;
        bytes.truncate(read);
        Ok(bytes)
    }

    /// Changes or creates a passthrough file, and gives its new length.
    pub fn write(&self, path: &str, change: FileChange) -> Result<u64> {
        let path = path.trim_matches('/');
        let refused = || {
            Error::Denied(format!(
                "`{path}` is not a passthrough file, so it cannot be written"
            ))
        };
        if path.split('/').count() < 3 {
            return Err(refused());
        }
        let (tool, inside) = self.locate(path)?;
        let writable = match kind_of_file(&tool, inside) {
            Some(kind) => kind == EndpointKind::Passthrough,
            None => !is_hidden(&tool, inside),
        };
        if !writable || self.tool_page(&tool, inside).is_some() {
            return Err(refused());
        }
        self.registry.write_file(&tool, inside, change)
    }

    /// Deletes a file that was created through the tree. What the tool declares or ships stays.
    pub fn remove(&self, path: &str) -> Result<()> {
        let (tool, inside) = self.locate(path.trim_matches('/'))?;
        let shipped = tool.dir.join(inside).symlink_metadata().is_ok();
        if shipped
            || tool.manifest.endpoint(inside).is_some()
            || self.tool_page(&tool, inside).is_some()
        {
            return Err(Error::Denied(format!(
                "`{path}` is part of the tool, so it cannot be removed"
            )));
        }
        kind_of_file(&tool, inside).ok_or_else(|| missing(path))?;
        let (folder, name) = inside.rsplit_once('/').unwrap_or(("", inside));
        let folder = disk::folder_beneath(&tool.state, folder.as_ref(), false)
            .cannot("remove", path.as_ref())?;
        rustix::fs::unlinkat(folder, name, AtFlags::empty()).cannot("remove", path.as_ref())
    }

    fn locate<'p>(&self, path: &'p str) -> Result<(Arc<Tool>, &'p str)> {
        let plain = !path.split('/').any(|part| matches!(part, "" | "." | ".."));
        let rest = path
            .strip_prefix("tools/")
            .filter(|_| plain)
            .ok_or_else(|| missing(path))?;
        let (name, inside) = rest.split_once('/').unwrap_or((rest, ""));
        Ok((self.registry.tool(name)?, inside))
    }

    fn root_page(&self, name: &str, tools: impl FnOnce() -> Vec<Arc<Tool>>) -> Option<String> {
        Some(match name {
            "create_tool.md" => views::CREATE_TOOL.into(),
            "how_to.md" => views::GUIDE.into(),
            "index.md" => views::index(&tools()),
            "system_prompt.md" => views::system_prompt(&tools(), self.mount),
            _ => return None,
        })
    }

    /// A synthesized file of one tool. A declared endpoint of the same name wins.
    fn tool_page(&self, tool: &Arc<Tool>, name: &str) -> Option<String> {
        if tool.manifest.endpoint(name).is_some() {
            return is_generated_how_to(tool, name).then(|| views::how_to(tool));
        }
        match name {
            "how_to.md" => Some(views::how_to(tool)),
            "schema.json" => Some(views::schema_json(tool)),
            "anthropic_tools.json" => {
                let definitions =
                    views::definitions(std::slice::from_ref(tool), Style::Native, &[]);
                Some(views::definitions_json(&definitions, "input_schema"))
            }
            _ => {
                let endpoint = name.strip_suffix(".log")?;
                kind_of_file(tool, endpoint)?
                    .is_invokable()
                    .then(|| self.registry.runner.log(tool, endpoint))
            }
        }
    }

    fn tool_entries(&self, tool: &Arc<Tool>, folder: &str) -> Result<Vec<Entry>> {
        let full = |name: &str| {
            if folder.is_empty() {
                name.to_owned()
            } else {
                format!("{folder}/{name}")
            }
        };
        // Each candidate's name, and whether it is a folder.
        let mut names = BTreeMap::new();
        for base in [&tool.dir, &tool.state] {
            names.extend(list_disk(base, folder.as_ref()).unwrap_or_default());
        }
        for endpoint in tool.manifest.visible() {
            if let Some(rest) = endpoint.name.strip_prefix(&full("")) {
                let (name, below) = rest
                    .split_once('/')
                    .map_or((rest, false), |(name, _)| (name, true));
                names.insert(name.to_owned(), below);
            }
        }
        if folder.is_empty() {
            names.extend(TOOL_PAGES.map(|name| (name.to_owned(), false)));
        } else if names.is_empty()
            && [&tool.dir, &tool.state]
                .iter()
                .all(|base| list_disk(base, folder.as_ref()).is_err())
        {
            return Err(missing(folder));
        }
        names.retain(|name, _| !matches!(&**name, "" | "." | ".."));

        let mut entries = BTreeMap::new();
        let mut add = |name: String, kind, size| {
            entries
                .entry(name.clone())
                .or_insert(Entry { name, kind, size });
        };
        for (name, is_folder) in names {
            let path = full(&name);
            if is_folder {
                add(name, None, 0);
            } else if let Some(page) = self.tool_page(tool, &path) {
                add(name, Some(EndpointKind::Readonly), page.len() as u64);
            } else if let Some(kind) = kind_of_file(tool, &path) {
                if !kind.is_invokable() {
                    add(name, Some(kind), size_of_file(tool, &path));
                    continue;
                }
                if let Some(log) = self.tool_page(tool, &format!("{path}.log")) {
                    add(
                        format!("{name}.log"),
                        Some(EndpointKind::Readonly),
                        log.len() as u64,
                    );
                }
                add(name, Some(kind), 0);
            }
        }
        Ok(entries.into_values().collect())
    }
}

/// How a file of a tool behaves, or none if callers cannot see one of this name.
pub(crate) fn kind_of_file(tool: &Tool, path: &str) -> Option<EndpointKind> {
    if is_hidden(tool, path) {
        return None;
    }
    if let Some(endpoint) = tool.manifest.endpoint(path) {
        return Some(endpoint.kind);
    }
    if path.split('/').any(|part| matches!(part, "" | ".")) {
        return None;
    }
    let shipped = disk::open_beneath(&tool.dir, path.as_ref(), OFlags::RDONLY)
        .and_then(|file| file.metadata());
    match shipped {
        Ok(_) if path == manifest::FILE_NAME => Some(EndpointKind::Readonly),
        Ok(metadata) if metadata.permissions().mode() & 0o111 != 0 => {
            Some(EndpointKind::WriteInvoke)
        }
        Ok(_) => Some(EndpointKind::Passthrough),
        Err(_) => disk::open_beneath(&tool.state, path.as_ref(), OFlags::RDONLY)
            .ok()
            .map(|_| EndpointKind::Passthrough),
    }
}

fn is_hidden(tool: &Tool, path: &str) -> bool {
    path == install::RECORD_FILE
        || tool
            .manifest
            .endpoint(path)
            .is_some_and(|endpoint| endpoint.hidden)
}

/// Many manifests declare a readonly `how_to.md` and leave it to be synthesized.
fn is_generated_how_to(tool: &Tool, name: &str) -> bool {
    name == "how_to.md" && kind_of_file(tool, name) == Some(EndpointKind::Readonly)
}

/// The content of a plain file; a declared one that was never written is empty.
pub(crate) fn file_content(tool: &Tool, path: &str) -> Result<Vec<u8>> {
    if is_generated_how_to(tool, path) {
        return Ok(views::how_to(tool).into_bytes());
    }
    Ok(files::read(tool, path)?.unwrap_or_default())
}

fn size_of_file(tool: &Tool, path: &str) -> u64 {
    match files::open(tool, path) {
        Ok(Some(file)) => file.metadata().map_or(0, |metadata| metadata.len()),
        _ => files::inline(tool, path).unwrap_or_default().len() as u64,
    }
}

/// The plain files and folders in `base/folder`, each with whether it is a folder.
fn list_disk(base: &Path, folder: &Path) -> io::Result<Vec<(String, bool)>> {
    let folder = disk::folder_beneath(base, folder, false)?;
    let mut names = Vec::new();
    for entry in Dir::read_from(&folder)? {
        let entry = entry?;
        let stat = rustix::fs::statat(&folder, entry.file_name(), AtFlags::SYMLINK_NOFOLLOW);
        let kind = stat.map(|stat| FileType::from_raw_mode(stat.st_mode));
        if let (Ok(name), Ok(kind @ (FileType::Directory | FileType::RegularFile))) =
            (entry.file_name().to_str(), kind)
        {
            names.push((name.to_owned(), kind == FileType::Directory));
        }
    }
    Ok(names)
}

fn missing(path: &str) -> Error {
    Error::NotFound(format!("the registry has no `{path}`"))
}
