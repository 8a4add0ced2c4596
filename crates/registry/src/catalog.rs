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

use crate::disk;
use crate::error::{Error, LoadError, ManifestError, Result, choices};
use crate::grants::ToolGrants;
use crate::layout::Layout;
use crate::manifest::{self, Manifest};
use crate::record::InstallRecord;
use crate::tool::{Origin, Tool};
use crate::trust_file;

#[derive(Debug, Default)]
pub struct Catalog {
    /// The tools are sorted by name.
    pub tools: Vec<Arc<Tool>>,
    pub errors: Vec<LoadError>,
}

impl Catalog {
    /// Loads the tools once, for a process that runs none.
    pub fn load(layout: &Layout) -> Self {
        Loader::new(layout.clone()).catalog()
    }

    pub fn tool(&self, name: &str) -> Result<&Arc<Tool>> {
        if let Some(tool) = self.tools.iter().find(|tool| tool.name == name) {
            return Ok(tool);
        }
        let Some(error) = self.errors.iter().find(|error| error.tool == name) else {
            let names = choices(self.tools.iter().map(|tool| &*tool.name));
            return Err(Error::NotFound(format!(
                "no tool is named `{name}`; {names}"
            )));
        };
        let message = format!("the tool `{name}` is not loaded: {error}");
        Err(Error::NotFound(message))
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
    /// The key is the manifest's path.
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
        let folders = [user, project].concat();
        let exists = |path: &Path| folders.iter().any(|folder| path.parent() == Some(folder));
        self.parsed.retain(|path, _| exists(path));
        catalog.tools.sort_by(|a, b| a.name.cmp(&b.name));
        catalog
    }

    /// Loads one tool. The other manifests are read only to explain a failure.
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

    /// Returns what the project's tools ask for, whether or not the project is trusted.
    pub(crate) fn project_requests(&mut self) -> (BTreeMap<String, ToolGrants>, Vec<LoadError>) {
        let (mut requests, mut errors) = (BTreeMap::new(), Vec::new());
        for folder in self.project_folders() {
            let tool = self.load(&folder, Scope::Project, &mut errors);
            requests.extend(tool.map(|tool| (tool.name, tool.grants)));
        }
        (requests, errors)
    }

    fn project_folders(&self) -> Vec<PathBuf> {
        let tools = self.layout.project_tools();
        tools.map_or_else(Vec::new, |tools| tool_folders(&tools))
    }

    fn load_trusted(&mut self, folder: &Path, errors: &mut Vec<LoadError>) -> Option<Tool> {
        let Some(mut granted) = trust_file::read(&self.layout) else {
            let reason = "this project is not trusted; run `mcp-cli trust` to use its tools";
            errors.push(load_error(folder, reason));
            return None;
        };
        let tool = self.load(folder, Scope::Project, errors)?;
        let granted = granted.remove(&tool.name).unwrap_or_default();
        let more = tool.grants.beyond(&granted);
        if !more.is_empty() {
            let asks = more.describe().join(", and to ");
            errors.push(LoadError {
                message: format!("it now asks to {asks}; run `mcp-cli trust` to allow that"),
                ..load_error(folder, "it asks for more than it was granted")
            });
            return None;
        }
        Some(tool)
    }

    fn load(&mut self, folder: &Path, scope: Scope, errors: &mut Vec<LoadError>) -> Option<Tool> {
        let dir = disk::resolve(folder);
        let name = self
            .admit(folder, &dir, scope)
            .map_err(|reason| errors.push(load_error(folder, reason)))
            .ok()?;
        let layout = &self.layout;
        let path = folder.join(manifest::FILE_NAME);
        let parsed = self.parsed.entry(path.clone()).or_default();
        // The user may link a manifest from elsewhere; a project may not.
        let source = match scope {
            Scope::User => disk::resolve(&path),
            Scope::Project => dir.join(manifest::FILE_NAME),
        };
        parsed.update(manifest::read(&source), |manifest| {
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
                InstallRecord::read(&dir).map_or(Origin::User, |it| Origin::Installed(it.into())),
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
            layout: layout.clone(),
        })
    }

    /// Returns the tool's name, or why `folder`, which resolves to `dir`, may not hold a tool.
    fn admit<'a>(
        &self,
        folder: &'a Path,
        dir: &Path,
        scope: Scope,
    ) -> Result<&'a str, &'static str> {
        let name = folder.file_name().and_then(|name| name.to_str());
        let name = name.ok_or("the folder's name is not UTF-8; rename it")?;
        if scope == Scope::Project {
            if !dir.starts_with(&self.layout.root) || dir.starts_with(&self.layout.home) {
                return Err("the folder links out of the project; move it inside");
            }
            // A project tool of the same name would take over the user's tool's calls and secrets.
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
        if matches!((&read, &self.bytes), (Ok(new), Some(old)) if new == old) {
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

fn load_error(folder: &Path, cause: &'static str) -> LoadError {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    let path = folder.join(manifest::FILE_NAME);
    let error = LoadError::new(&name, path, ManifestError::new(cause));
    LoadError { cause, ..error }
}

fn is_visible(folder: &Path) -> bool {
    let name = folder.file_name();
    name.is_some_and(|name| !name.as_encoded_bytes().starts_with(b"."))
}

fn is_tool_folder(folder: &Path) -> bool {
    is_visible(folder) && folder.join(manifest::FILE_NAME).symlink_metadata().is_ok()
}

/// Lists the entries of `tools` that are tools or could become one, sorted by name.
pub(crate) fn subfolders(tools: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(tools).into_iter().flatten().flatten();
    let mut folders: Vec<_> = entries.map(|entry| entry.path()).collect();
    folders.retain(|path| is_visible(path));
    folders.sort();
    folders
}

fn tool_folders(tools: &Path) -> Vec<PathBuf> {
    let mut folders = subfolders(tools);
    folders.retain(|folder| is_tool_folder(folder));
    folders
}
