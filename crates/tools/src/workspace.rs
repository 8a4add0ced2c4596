//! One root's engines.

use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use config::{Config, ConfigFile, Home, WatchMode};
use search::Search;
use serde_json::Value;
use vfs::Vfs;
use vfs::watch::Backend;

use crate::{Error, Kind, Result, code, edit, git, lsp, run};

/// What every engine is built from.
pub struct Project {
    pub home: Home,
    pub socket: PathBuf,
    pub vfs: Arc<Vfs>,
    pub search: Arc<Search>,
    /// As `config.toml` said at the start.
    pub watch: Backend,
    config: ConfigFile,
}

impl Project {
    pub fn root(&self) -> &Path {
        self.vfs.root()
    }

    /// `config.toml` as it is now, with its rules applied to the boundary.
    pub fn load_config(&self) -> Result<Arc<Config>> {
        load_config(&self.config, &self.home, &self.vfs)
    }

    /// Whether the user has run `mcp-cli trust` here, so that the project's own code may run.
    pub fn is_trusted(&self) -> bool {
        self.home.trust_file(self.root()).is_file()
    }
}

fn load_config(file: &ConfigFile, home: &Home, vfs: &Vfs) -> Result<Arc<Config>> {
    let config = file.load()?;
    let rules = vfs::Rules {
        read_roots: config.read_roots.clone(),
        deny: config.deny.clone(),
        allow: config.allow.clone(),
    };
    vfs.set_rules(rules).map_err(|error| {
        Error::new(
            Kind::BadConfig,
            format!("{}: {error}", home.config_path().display()),
        )
    })?;
    Ok(config)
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
        let config = home.config_file();
        let backend = match config.load().map(|config| config.watch).unwrap_or_default() {
            WatchMode::Native => Backend::Native,
            WatchMode::Portable => Backend::Portable,
            WatchMode::Off => Backend::None,
        };
        let vfs = Arc::new(Vfs::open(
            root,
            vfs::Options {
                state_dir: Some(home.path().to_owned()),
                backend,
                ..Default::default()
            },
        )?);
        // Before the crawl starts, since the rules decide what it lists.
        if let Err(error) = load_config(&config, &home, &vfs) {
            tracing::warn!("{error}");
        }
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
            config,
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
