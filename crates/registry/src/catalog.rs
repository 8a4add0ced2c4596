//! Finds the tools that may run now.
//!
//! Invariant: every answer comes from the manifests as they are on disk at
//! that moment; only parsing is cached, by content. A manifest that stops
//! parsing keeps its last good version. A project's manifests are not even
//! parsed until the root is trusted.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustix::fs::OFlags;

use crate::disk;
use crate::error::{Error, Fault, Result, choices};
use crate::grants::Grants;
use crate::install::Record;
use crate::manifest::{self, Manifest, ManifestError};
use crate::places::Places;
use crate::trust;

#[derive(Debug)]
pub struct Tool {
    /// The folder's name.
    pub name: String,
    pub dir: PathBuf,
    pub origin: Origin,
    pub manifest: Arc<Manifest>,
    pub grants: Grants,
    pub(crate) state: PathBuf,
    pub(crate) cache: PathBuf,
}

#[derive(Debug)]
pub enum Origin {
    /// Put among the user's tools by hand.
    User,
    Installed(Record),
    Project,
}

impl Tool {
    /// Whether a declared variable may take a value that is not stored for this tool alone.
    pub(crate) fn may_see_shared(&self, key: &str) -> bool {
        match &self.origin {
            Origin::Installed(record) => record.grants.secrets.contains(key),
            // A project tool does not load at all with a secret that it was not granted.
            Origin::User | Origin::Project => true,
        }
    }
}

#[derive(Debug, Default)]
pub struct Catalog {
    /// By name.
    pub tools: Vec<Arc<Tool>>,
    pub faults: Vec<Fault>,
}

impl Catalog {
    pub fn tool(&self, name: &str) -> Result<&Arc<Tool>> {
        if let Some(tool) = self.tools.iter().find(|tool| tool.name == name) {
            return Ok(tool);
        }
        Err(Error::NotFound(
            match self.faults.iter().find(|fault| fault.tool == name) {
                Some(fault) => format!("the tool `{name}` is not loaded: {fault}"),
                None => format!(
                    "no tool is named `{name}`; {}",
                    choices(self.tools.iter().map(|tool| &*tool.name))
                ),
            },
        ))
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Scope {
    User,
    Project,
}

#[derive(Default)]
struct Parsed {
    bytes: Option<Vec<u8>>,
    last_good: Option<Arc<Manifest>>,
    error: Option<ManifestError>,
}

pub(crate) struct Loader {
    places: Places,
    /// By the manifest's path.
    parsed: HashMap<PathBuf, Parsed>,
}

impl Loader {
    pub(crate) fn new(places: Places) -> Self {
        Self {
            places,
            parsed: HashMap::new(),
        }
    }

    pub(crate) fn catalog(&mut self) -> Catalog {
        let mut catalog = Catalog::default();
        let user = tool_folders(&self.places.user_tools());
        for folder in &user {
            let tool = self.load(folder, Scope::User, &mut catalog.faults);
            catalog.tools.extend(tool.map(Arc::new));
        }
        let project = self.project_folders();
        for folder in &project {
            let tool = self.load_trusted(folder, &mut catalog.faults);
            catalog.tools.extend(tool.map(Arc::new));
        }
        self.parsed.retain(|path, _| {
            user.iter()
                .chain(&project)
                .any(|folder| path.parent() == Some(folder))
        });
        catalog.tools.sort_by(|a, b| a.name.cmp(&b.name));
        catalog
    }

    /// One tool, without reading the others' manifests.
    pub(crate) fn tool(&mut self, name: &str) -> Result<Arc<Tool>> {
        let inside = |tools: PathBuf| {
            Some(tools.join(name)).filter(|folder| !name.contains('/') && is_tool_folder(folder))
        };
        let tool = match inside(self.places.user_tools()) {
            Some(folder) => self.load(&folder, Scope::User, &mut Vec::new()),
            None => (self.places.project_tools().and_then(inside))
                .and_then(|folder| self.load_trusted(&folder, &mut Vec::new())),
        };
        match tool {
            Some(tool) => Ok(Arc::new(tool)),
            None => self.catalog().tool(name).cloned(),
        }
    }

    /// What the project's tools ask for, trusted or not.
    pub(crate) fn project_requests(&mut self) -> (BTreeMap<String, Grants>, Vec<Fault>) {
        let mut faults = Vec::new();
        let folders = self.project_folders();
        let tools = folders
            .iter()
            .filter_map(|folder| self.load(folder, Scope::Project, &mut faults));
        (tools.map(|tool| (tool.name, tool.grants)).collect(), faults)
    }

    fn project_folders(&self) -> Vec<PathBuf> {
        self.places
            .project_tools()
            .map(|tools| tool_folders(&tools))
            .unwrap_or_default()
    }

    fn load_trusted(&mut self, folder: &Path, faults: &mut Vec<Fault>) -> Option<Tool> {
        let Some(mut granted) = trust::granted(&self.places) else {
            faults.push(fault(
                folder,
                "this project is not trusted; run `mcp-cli trust` to use its tools",
            ));
            return None;
        };
        let tool = self.load(folder, Scope::Project, faults)?;
        let more = tool
            .grants
            .beyond(&granted.remove(&tool.name).unwrap_or_default());
        if !more.is_empty() {
            let asks = more.describe().join(", and to ");
            faults.push(fault(
                folder,
                format!("it now asks to {asks}; run `mcp-cli trust` to allow that"),
            ));
            return None;
        }
        Some(tool)
    }

    fn load(&mut self, folder: &Path, scope: Scope, faults: &mut Vec<Fault>) -> Option<Tool> {
        let dir = disk::resolve(folder);
        let name = match self.admit(folder, &dir, scope) {
            Ok(name) => name,
            Err(reason) => {
                faults.push(fault(folder, reason));
                return None;
            }
        };
        let places = &self.places;
        let path = folder.join(manifest::FILE_NAME);
        let parsed = self.parsed.entry(path.clone()).or_default();
        // The user may link a manifest from elsewhere; a project may not.
        let source = if scope == Scope::User {
            disk::resolve(&path)
        } else {
            dir.join(manifest::FILE_NAME)
        };
        parsed.update(read_manifest(&source), |manifest| {
            Grants::asked_by(manifest, &dir, places).map(drop)
        });

        if let Some(mut error) = parsed.error.clone() {
            if parsed.last_good.is_some() {
                error.message += "; the last good version stays in use";
            }
            faults.push(Fault::new(name, path.clone(), error));
        }
        let manifest = parsed.last_good.clone()?;
        let grants = Grants::asked_by(&manifest, &dir, places)
            .map_err(|error| faults.push(Fault::new(name, path, error)))
            .ok()?;
        let (origin, id) = match scope {
            Scope::User => (
                Record::read(&dir).map_or(Origin::User, Origin::Installed),
                name.to_owned(),
            ),
            Scope::Project => (Origin::Project, places.project_id(name)),
        };
        Some(Tool {
            name: name.to_owned(),
            dir,
            origin,
            manifest,
            grants,
            state: places.state(&id),
            cache: places.cache(&id),
        })
    }

    /// The tool's name, if `folder`, which resolves to `dir`, may hold one.
    fn admit<'a>(
        &self,
        folder: &'a Path,
        dir: &Path,
        scope: Scope,
    ) -> Result<&'a str, &'static str> {
        let name = folder
            .file_name()
            .and_then(|name| name.to_str())
            .ok_or("the folder's name is not UTF-8; rename it")?;
        if scope == Scope::Project {
            if !dir.starts_with(&self.places.root) || dir.starts_with(&self.places.home) {
                return Err("the folder links out of the project; move it inside");
            }
            // It would otherwise take over that tool's calls and secrets.
            if is_tool_folder(&self.places.user_tools().join(name)) {
                return Err("one of your own tools has this name; rename one of the folders");
            }
        }
        Ok(name)
    }
}

impl Parsed {
    fn update(
        &mut self,
        read: Result<Vec<u8>, ManifestError>,
        check: impl Fn(&Manifest) -> Result<(), ManifestError>,
    ) {
        if read
            .as_ref()
            .is_ok_and(|bytes| self.bytes.as_ref() == Some(bytes))
        {
            return;
        }
        self.bytes = None;
        let loaded = read.and_then(|bytes| {
            let manifest = Manifest::parse(&bytes);
            // What `check` refuses depends on the disk too, so that verdict is not kept.
            manifest.as_ref().map_or(Ok(()), &check)?;
            self.bytes = Some(bytes);
            manifest
        });
        self.error = loaded
            .map(|manifest| self.last_good = Some(Arc::new(manifest)))
            .err();
    }
}

pub(crate) fn read_manifest(path: &Path) -> Result<Vec<u8>, ManifestError> {
    let (folder, name) = (
        path.parent().unwrap_or(path),
        path.file_name().unwrap_or_default(),
    );
    disk::open_beneath(folder, name.as_ref(), OFlags::RDONLY)
        .and_then(manifest::read_bytes)
        .map_err(|error| ManifestError::new(format!("cannot read the manifest: {error}")))
}

fn fault(folder: &Path, message: impl ToString) -> Fault {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    Fault::new(
        &name,
        folder.join(manifest::FILE_NAME),
        ManifestError::new(message),
    )
}

fn is_visible(folder: &Path) -> bool {
    folder
        .file_name()
        .is_some_and(|name| !name.as_encoded_bytes().starts_with(b"."))
}

pub(crate) fn is_tool_folder(folder: &Path) -> bool {
    is_visible(folder) && folder.join(manifest::FILE_NAME).symlink_metadata().is_ok()
}

/// The entries of `tools` that are tools or could become one, by name.
pub(crate) fn subfolders(tools: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(tools).into_iter().flatten().flatten();
    let mut folders: Vec<_> = entries
        .map(|entry| entry.path())
        .filter(|path| is_visible(path))
        .collect();
    folders.sort();
    folders
}

fn tool_folders(tools: &Path) -> Vec<PathBuf> {
    subfolders(tools)
        .into_iter()
        .filter(|folder| is_tool_folder(folder))
        .collect()
}
