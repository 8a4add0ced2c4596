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
use crate::error::{Error, LoadError, Result, choices};
use crate::grants::ToolGrants;
use crate::install::InstallRecord;
use crate::layout::Layout;
use crate::manifest::{self, Manifest, ManifestError};
use crate::trust;

#[derive(Debug)]
pub struct Tool {
    /// The folder's name.
    pub name: String,
    pub dir: PathBuf,
    pub origin: Origin,
    pub manifest: Arc<Manifest>,
    pub grants: ToolGrants,
    pub(crate) state: PathBuf,
    pub(crate) cache: PathBuf,
}

#[derive(Debug)]
pub enum Origin {
    /// Put among the user's tools by hand.
    User,
    Installed(InstallRecord),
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
    pub errors: Vec<LoadError>,
}

impl Catalog {
    pub fn tool(&self, name: &str) -> Result<&Arc<Tool>> {
        if let Some(tool) = self.tools.iter().find(|tool| tool.name == name) {
            return Ok(tool);
        }
        Err(Error::NotFound(
            match self.errors.iter().find(|error| error.tool == name) {
                Some(error) => format!("the tool `{name}` is not loaded: {error}"),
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
    layout: Layout,
    /// By the manifest's path.
    parsed: HashMap<PathBuf, Parsed>,
}

impl Loader {
    pub(crate) fn new(layout: Layout) -> Self {
        Self {
            layout,
            parsed: HashMap::new(),
        }
    }

    pub(crate) fn catalog(&mut self) -> Catalog {
        let mut catalog = Catalog::default();
        let user = tool_folders(&self.layout.user_tools());
        for folder in &user {
            let tool = self.load(folder, Scope::User, &mut catalog.errors);
            catalog.tools.extend(tool.map(Arc::new));
        }
        let project = self.project_folders();
        for folder in &project {
            let tool = self.load_trusted(folder, &mut catalog.errors);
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
        let tool = match inside(self.layout.user_tools()) {
            Some(folder) => self.load(&folder, Scope::User, &mut Vec::new()),
            None => (self.layout.project_tools().and_then(inside))
                .and_then(|folder| self.load_trusted(&folder, &mut Vec::new())),
        };
        match tool {
            Some(tool) => Ok(Arc::new(tool)),
            None => self.catalog().tool(name).cloned(),
        }
    }

    /// What the project's tools ask for, trusted or not.
    pub(crate) fn project_requests(&mut self) -> (BTreeMap<String, ToolGrants>, Vec<LoadError>) {
        let mut errors = Vec::new();
        let folders = self.project_folders();
        let tools = folders
            .iter()
            .filter_map(|folder| self.load(folder, Scope::Project, &mut errors));
        (tools.map(|tool| (tool.name, tool.grants)).collect(), errors)
    }

    fn project_folders(&self) -> Vec<PathBuf> {
        self.layout
            .project_tools()
            .map(|tools| tool_folders(&tools))
            .unwrap_or_default()
    }

    fn load_trusted(&mut self, folder: &Path, errors: &mut Vec<LoadError>) -> Option<Tool> {
        let Some(mut granted) = trust::granted(&self.layout) else {
            errors.push(load_error(
                folder,
                "this project is not trusted; run `mcp-cli trust` to use its tools",
            ));
            return None;
        };
        let tool = self.load(folder, Scope::Project, errors)?;
        let more = tool
            .grants
            .beyond(&granted.remove(&tool.name).unwrap_or_default());
        if !more.is_empty() {
            let asks = more.describe().join(", and to ");
            errors.push(load_error(
                folder,
                format!("it now asks to {asks}; run `mcp-cli trust` to allow that"),
            ));
            return None;
        }
        Some(tool)
    }

    fn load(&mut self, folder: &Path, scope: Scope, errors: &mut Vec<LoadError>) -> Option<Tool> {
        let dir = disk::resolve(folder);
        let name = match self.admit(folder, &dir, scope) {
            Ok(name) => name,
            Err(reason) => {
                errors.push(load_error(folder, reason));
                return None;
            }
        };
        let layout = &self.layout;
        let path = folder.join(manifest::FILE_NAME);
        let parsed = self.parsed.entry(path.clone()).or_default();
        // The user may link a manifest from elsewhere; a project may not.
        let source = if scope == Scope::User {
            disk::resolve(&path)
        } else {
            dir.join(manifest::FILE_NAME)
        };
        parsed.update(read_manifest(&source), |manifest| {
            ToolGrants::requested_by(manifest, &dir, layout).map(drop)
        });

        if let Some(mut error) = parsed.error.clone() {
            if parsed.last_good.is_some() {
                error.message += "; the last good version stays in use";
            }
            errors.push(LoadError::new(name, path.clone(), error));
        }
        let manifest = parsed.last_good.clone()?;
        let grants = ToolGrants::requested_by(&manifest, &dir, layout)
            .map_err(|error| errors.push(LoadError::new(name, path, error)))
            .ok()?;
        let (origin, id) = match scope {
            Scope::User => (
                InstallRecord::read(&dir).map_or(Origin::User, Origin::Installed),
                name.to_owned(),
            ),
            Scope::Project => (Origin::Project, layout.project_id(name)),
        };
        Some(Tool {
            name: name.to_owned(),
            dir,
            origin,
            manifest,
            grants,
            state: layout.state(&id),
            cache: layout.cache(&id),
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
            if !dir.starts_with(&self.layout.root) || dir.starts_with(&self.layout.home) {
                return Err("the folder links out of the project; move it inside");
            }
            // It would otherwise take over that tool's calls and secrets.
            if is_tool_folder(&self.layout.user_tools().join(name)) {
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

fn load_error(folder: &Path, message: impl ToString) -> LoadError {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    LoadError::new(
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
