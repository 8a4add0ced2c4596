//! One root's engines.

use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use config::{Home, WatchMode};
use search::Search;
use serde_json::Value;
use vfs::Vfs;
use vfs::watch::Backend;

use crate::settings::Settings;
use crate::{Result, code, edit, git, lsp, run};

/// What every engine is built from.
pub struct Project {
    pub home: Home,
    pub socket: PathBuf,
    pub vfs: Vfs,
    pub search: Arc<Search>,
    /// As `config.toml` said at the start.
    pub watch: Backend,
    pub(crate) settings: Settings,
}

impl Project {
    pub fn root(&self) -> &Path {
        self.vfs.root()
    }
}

/// An engine's part in the daemon's life.
pub trait Service: Send + Sync {
    /// Its field in `daemon.status`.
    fn status(&self) -> Option<(&'static str, Value)> {
        None
    }

    /// True holds off the idle exit.
    fn is_busy(&self) -> bool {
        false
    }

    /// Ends its processes. Requests may still be running.
    fn shut_down(&self) {}
}

pub struct Workspace {
    project: Project,
    pub git: git::Engine,
    pub code: code::Engine,
    pub edit: edit::Engine,
    pub run: run::Engine,
    pub lsp: lsp::Engine,
}

impl Workspace {
    /// Quick: engines do their work when first asked. A fault in `config.toml` is left for each call to report.
    pub fn open(home: Home, root: &Path, socket: PathBuf) -> Result<Self> {
        let settings = Settings::new(&home, root);
        let (config, policy) = settings.load_or_last()?;
        let backend = match config.watch {
            WatchMode::Native => Backend::Native,
            WatchMode::Portable => Backend::Portable,
            WatchMode::Off => Backend::None,
        };
        let vfs = Vfs::open(root, backend)?.with_policy(policy);
        let search = Arc::new(Search::start(
            vfs.clone(),
            Some(home.cache_dir(root).join("index")),
        ));
        let project = Project {
            home,
            socket,
            vfs,
            search,
            watch: backend,
            settings,
        };
        let run = run::Engine::open(&project);
        Ok(Self {
            git: git::Engine::open(&project),
            code: code::Engine::open(&project),
            edit: edit::Engine::open(&project),
            lsp: lsp::Engine::open(&project, &run),
            run,
            project,
        })
    }

    /// The settings as they are now. Unless `strict`, an error in `config.toml` is passed over.
    pub fn settings(&self, strict: bool) -> Result<(Arc<config::Config>, policy::Policy)> {
        if strict {
            self.project.settings.load()
        } else {
            self.project.settings.load_or_last()
        }
    }

    pub fn services(&self) -> [&dyn Service; 5] {
        [&self.git, &self.code, &self.edit, &self.lsp, &self.run]
    }
}

impl Deref for Workspace {
    type Target = Project;

    fn deref(&self) -> &Project {
        &self.project
    }
}
