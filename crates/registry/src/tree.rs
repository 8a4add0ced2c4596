//! The registry as a tree of files, for a mount to serve.
//!
//! ```text
//! index.md  system_prompt.md  how_to.md  create_tool.md
//! tools/<tool>/how_to.md  schema.json  anthropic_tools.json
//!              <endpoint>  <endpoint>.log  <files on disk>
//! ```

use std::collections::BTreeMap;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::Arc;

use rustix::fs::{AtFlags, Dir, FileType};

use crate::disk;
use crate::error::{Error, IoContext, Result};
use crate::files::{self, FileChange, is_hidden, kind_of_file};
use crate::manifest::EndpointKind;
use crate::registry::Registry;
use crate::tool::Tool;
use crate::views::{self, Style};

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
    /// This is `None` for a folder.
    pub kind: Option<EndpointKind>,
    /// This is zero for an endpoint that runs a handler.
    pub size: u64,
}

impl Entry {
    fn new(name: &str, kind: Option<EndpointKind>, size: u64) -> Self {
        let name = name.to_owned();
        Self { name, kind, size }
    }

    fn page(name: &str, text: &str) -> Self {
        Self::new(name, Some(EndpointKind::Readonly), text.len() as u64)
    }
}

pub struct Tree<'a> {
    pub registry: &'a Registry,
    /// `system_prompt.md` names this as the mount point.
    pub mount: &'a str,
}

impl Tree<'_> {
    /// Lists the entries of a folder, sorted by name.
    pub fn entries(&self, path: &str) -> Result<Vec<Entry>> {
        let folder = |name: &str| Entry::new(name, None, 0);
        match path.trim_matches('/') {
            "" => {
                let tools = self.registry.catalog().tools;
                let text = |name| self.root_page(name, || tools.clone()).unwrap_or_default();
                let pages = ROOT_PAGES.map(|name| Entry::page(name, &text(name)));
                Ok(pages.into_iter().chain([folder("tools")]).collect())
            }
            "tools" => {
                let tools = self.registry.catalog().tools;
                Ok(tools.iter().map(|tool| folder(&tool.name)).collect())
            }
            path => {
                let (tool, inside) = self.locate(path)?;
                self.tool_entries(&tool, inside)
            }
        }
    }

    /// Reads up to `length` bytes from `offset`. An endpoint that runs a handler is refused.
    pub fn read(&self, path: &str, offset: u64, length: usize) -> Result<Vec<u8>> {
        let path = path.trim_matches('/');
        let part = |bytes: &[u8]| {
            let rest = &bytes[offset.min(bytes.len() as u64) as usize..];
            rest[..length.min(rest.len())].to_vec()
        };
        if let Some(page) = self.root_page(path, || self.registry.catalog().tools) {
            return Ok(part(page.as_bytes()));
        }
        let (tool, inside) = self.locate(path)?;
        if let Some(page) = self.tool_page(&tool, inside) {
            return Ok(part(page.as_bytes()));
        }
        let kind = kind_of_file(&tool, inside).ok_or_else(|| missing(path))?;
        if kind.is_invokable() {
            let message = format!("`{path}` runs a handler; use registry.call");
            return Err(Error::Invalid(message));
        }
        let Some(file) = files::open(&tool, inside)? else {
            return Ok(part(files::inline(&tool, inside).unwrap_or_default()));
        };
        let size = file.metadata().cannot("read", path.as_ref())?.len();
        let mut bytes = vec![0; size.saturating_sub(offset).min(length as u64) as usize];
        let read = file.read_at(&mut bytes, offset);
        bytes.truncate(read.cannot("read", path.as_ref())?);
        Ok(bytes)
    }

    /// Changes or creates a passthrough file, and gives its new length.
    pub fn write(&self, path: &str, change: FileChange) -> Result<u64> {
        let path = path.trim_matches('/');
        let refused = || {
            let message = format!("`{path}` is not a passthrough file, so it cannot be written");
            Error::Denied(message)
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
        let declared = tool.manifest.endpoint(inside).is_some();
        if shipped || declared || self.tool_page(&tool, inside).is_some() {
            let message = format!("`{path}` is part of the tool, so it cannot be removed");
            return Err(Error::Denied(message));
        }
        kind_of_file(&tool, inside).ok_or_else(|| missing(path))?;
        let (folder, name) = inside.rsplit_once('/').unwrap_or(("", inside));
        let folder = disk::folder_beneath(&tool.state, folder.as_ref(), false)
            .cannot("remove", path.as_ref())?;
        rustix::fs::unlinkat(folder, name, AtFlags::empty()).cannot("remove", path.as_ref())
    }

    fn locate<'p>(&self, path: &'p str) -> Result<(Arc<Tool>, &'p str)> {
        let plain = !path.split('/').any(|part| matches!(part, "" | "." | ".."));
        let rest = path.strip_prefix("tools/").filter(|_| plain);
        let rest = rest.ok_or_else(|| missing(path))?;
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

    /// Generates one of a tool's pages or logs. A declared endpoint of the same name wins.
    fn tool_page(&self, tool: &Arc<Tool>, name: &str) -> Option<String> {
        if tool.manifest.endpoint(name).is_some() {
            return views::declared_how_to(tool, name);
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
        let full = |name: &str| match folder {
            "" => name.to_owned(),
            _ => format!("{folder}/{name}"),
        };
        let on_disk = [&tool.dir, &tool.state].map(|base| list_disk(base, folder.as_ref()));
        let exists = on_disk.iter().any(Result::is_ok);
        // This maps each candidate's name to whether it is a folder.
        let mut names: BTreeMap<_, _> = on_disk.into_iter().flatten().flatten().collect();
        for endpoint in tool.manifest.visible() {
            if let Some(rest) = endpoint.name.strip_prefix(&full("")) {
                let (name, _) = rest.split_once('/').unwrap_or((rest, ""));
                names.insert(name.to_owned(), rest.contains('/'));
            }
        }
        if folder.is_empty() {
            names.extend(TOOL_PAGES.map(|name| (name.to_owned(), false)));
        } else if names.is_empty() && !exists {
            return Err(missing(folder));
        }
        names.retain(|name, _| !matches!(&**name, "" | "." | ".."));

        let mut entries = Vec::new();
        for (name, is_folder) in names {
            let path = full(&name);
            if is_folder {
                entries.push(Entry::new(&name, None, 0));
            } else if let Some(page) = self.tool_page(tool, &path) {
                entries.push(Entry::page(&name, &page));
            } else if let Some(kind) = kind_of_file(tool, &path) {
                if kind.is_invokable() {
                    let log = self.tool_page(tool, &format!("{path}.log"));
                    entries.extend(log.map(|log| Entry::page(&format!("{name}.log"), &log)));
                    entries.push(Entry::new(&name, Some(kind), 0));
                } else {
                    entries.push(Entry::new(&name, Some(kind), size_of_file(tool, &path)));
                }
            }
        }
        // The sort is stable, so an endpoint's log wins over a file of the same name.
        entries.sort_by(|a, b| a.name.cmp(&b.name));
        entries.dedup_by(|a, b| a.name == b.name);
        Ok(entries)
    }
}

fn size_of_file(tool: &Tool, path: &str) -> u64 {
    match files::open(tool, path) {
        Ok(Some(file)) => file.metadata().map_or(0, |metadata| metadata.len()),
        _ => files::inline(tool, path).unwrap_or_default().len() as u64,
    }
}

/// Lists the plain files and folders in `base/folder`, each with whether it is a folder.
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
