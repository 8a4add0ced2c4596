//! One root's engines, from the daemon's start to its end.

use std::collections::{BTreeSet, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use checkpoint::{Checkpoints, Limits};
use config::{Home, WatchMode};
use edit::Editor;
use exec::{Jobs, ProjectCommands, Sandbox};
use find::Finder;
use git::Git;
use parking_lot::Mutex;
use registry::Registry;
use search::Search;
use syntax::Syntax;
use vfs::watch::Backend;
use vfs::{Cursor, Vfs};

use crate::claude_settings::ClaudeSettings;
use crate::known_secrets::KnownSecrets;
use crate::notebooks::Notebooks;
use crate::parse_ahead::ParseAhead;
use crate::rewrites::Rewrites;
use crate::settings::Settings;
use crate::{Caller, Error, JobContext, Result, SideEffects};

/// This is long enough for SIGTERM, its second of grace, and SIGKILL.
pub(crate) const KILL_TIMEOUT: Duration = Duration::from_secs(3);

/// The engines are private to this crate, so that every use of one goes through a request.
pub struct Workspace {
    pub home: Home,
    pub(crate) settings: Arc<Settings>,
    pub(crate) secrets: Arc<KnownSecrets>,
    pub(crate) claude_settings: ClaudeSettings,
    pub(crate) vfs: Vfs,
    pub(crate) search: Arc<Search>,
    pub(crate) finder: Finder,
    pub(crate) git: Git,
    pub(crate) syntax: Arc<Syntax>,
    pub(crate) parse_ahead: Arc<ParseAhead>,
    pub(crate) notebooks: Notebooks,
    /// Reading still works where the undo data cannot be opened.
    pub(crate) editor: Result<Editor>,
    pub(crate) checkpoints: Arc<Checkpoints>,
    pub(crate) sandbox: Sandbox,
    pub(crate) commands: ProjectCommands,
    pub(crate) jobs: Jobs<JobContext, SideEffects>,
    pub(crate) rewrites: Arc<Rewrites>,
    /// The callers that have been told what this machine's sandbox lacks.
    pub(crate) warned_callers: Mutex<HashSet<String>>,
    pub(crate) servers: lsp::Servers,
    /// Read-only callers use these where the usual ones may write in the project.
    pub(crate) read_only_servers: lsp::Servers,
    /// The `PATH` of the last caller that used a language server, for reporting which are installed.
    pub(crate) server_search_path: Mutex<OsString>,
    /// The files outside the root that `code def` has made readable.
    pub(crate) dependency_files: Mutex<Arc<BTreeSet<PathBuf>>>,
    pub(crate) registry: Arc<Registry>,
}

impl Workspace {
    /// Opens the engines, which do their work when first asked. An edit that a crash interrupted is
    /// taken back now. An error in `config.toml` is left for each request to report.
    pub fn open(
        home: Home,
        root: &Path,
        on_tools_changed: impl Fn() + Send + 'static,
    ) -> Result<Self> {
        let settings = Arc::new(Settings::new(&home, root));
        let (config, policy) = settings.load_or_last()?;
        let backend = match config.watch {
            WatchMode::Native => Backend::Native,
            WatchMode::Portable => Backend::Portable,
            WatchMode::Off => Backend::None,
        };
        let vfs = Vfs::open(root, backend)?.with_policy(policy);
        let cache = home.cache_dir(root);
        let search = Arc::new(Search::start(vfs.clone(), Some(home.index_dir(root))));
        let git = Git::new(vfs.clone(), backend);
        let layout = registry::Layout::new(home.path(), root, &home.trust_file(root));
        let secrets = Arc::new(KnownSecrets::open(
            &home,
            &layout,
            backend,
            settings.clone(),
            &vfs,
            search.clone(),
            &git,
        ));
        secrets.refresh_in_background();
        let current = settings.clone();
        let current_grants = move || {
            current
                .load_or_last()
                .map(|(_, policy)| policy.grants())
                .unwrap_or_default()
        };
        let registry = Arc::new(Registry::new(
            layout,
            config::own_program().unwrap_or_default(),
        ));
        if let Err(error) = registry.watch(on_tools_changed) {
            tracing::warn!("changes to tools will not be announced: {error}");
        }
        // Outlines are stored by content, so all roots share them and a new worktree starts warm.
        let syntax = Arc::new(Syntax::new(Some(home.path().join("cache/syntax"))));
        Ok(Self {
            parse_ahead: Arc::new(ParseAhead {
                settings: settings.clone(),
                secrets: secrets.clone(),
                search: search.clone(),
                syntax: syntax.clone(),
                vfs: vfs.clone(),
                state: Mutex::default(),
            }),
            checkpoints: open_checkpoints(&home, &vfs, backend),
            settings,
            claude_settings: ClaudeSettings::default(),
            search,
            finder: Finder::default(),
            git,
            vfs,
            syntax,
            editor: Editor::open(root, &home.project_dir(root).join("undo")).map_err(Error::from),
            notebooks: Notebooks::default(),
            sandbox: Sandbox::default(),
            commands: ProjectCommands::new(&cache, config::socket_dir(), current_grants),
            jobs: Jobs::new(cache.join("jobs"), secrets.for_jobs()),
            rewrites: Arc::default(),
            secrets,
            warned_callers: Mutex::default(),
            servers: lsp::Servers::default(),
            read_only_servers: lsp::Servers::default(),
            server_search_path: Mutex::new(std::env::var_os("PATH").unwrap_or_default()),
            dependency_files: Mutex::default(),
            registry,
            home,
        })
    }

    pub fn root(&self) -> &Path {
        self.vfs.root()
    }

    /// Returns the end of the change log, without waiting long for a crawl.
    pub fn cursor(&self) -> Cursor {
        self.vfs.cursor()
    }

    pub fn masked_error(&self, mut error: Error) -> Error {
        self.secrets.latest().mask_text(&mut error.message);
        error
    }

    /// Returns once the settings, the secrets and the file set have each been free, or seen at
    /// work. Nearly every request needs them, so this hangs when the daemon does.
    pub fn wait_for_shared_locks(&self) {
        self.settings.load_or_last().ok();
        self.secrets.wait_while_stuck();
        self.vfs.wait_while_stuck();
    }

    /// Estimates the heap that each engine keeps between requests.
    pub fn heap_bytes(&self) -> Vec<(&'static str, u64)> {
        vec![
            ("file set", self.vfs.heap_bytes()),
            ("index", self.search.index_heap_bytes()),
            ("search results", self.search.cached_bytes()),
            ("word index", self.finder.heap_bytes()),
            ("syntax", self.syntax.cached_bytes()),
            ("imports", self.syntax.import_table_bytes()),
            ("checkpoints", self.checkpoints.heap_bytes()),
        ]
    }

    /// Call this when a caller has connected or had an answer. It returns at once.
    pub fn parse_ahead(&self, caller: &Caller) {
        if !caller.command_line {
            self.parse_ahead.start(caller);
        }
    }

    /// Returns whether files are being indexed or parsed in the background.
    pub fn is_indexing(&self) -> bool {
        self.search.is_indexing() || self.parse_ahead.is_running()
    }

    pub fn has_running_jobs(&self) -> bool {
        self.jobs.running() > 0
    }

    /// Ends every process that the engines started, and lets an edit that is under way finish.
    /// Requests may still be running.
    pub fn shut_down(&self) {
        self.editor.iter().for_each(Editor::close);
        self.servers.stop_all();
        self.read_only_servers.stop_all();
        self.jobs.kill_all(KILL_TIMEOUT);
        self.checkpoints.wait_until_idle();
        self.commands.remove_temp_folder();
        self.registry.shut_down();
    }
}

fn open_checkpoints(home: &Home, vfs: &Vfs, backend: Backend) -> Arc<Checkpoints> {
    let store = home.checkpoints_dir(vfs.root());
    checkpoint::remove_if_unused(&store);
    let state = home
        .path()
        .canonicalize()
        .unwrap_or_else(|_| home.path().to_owned());
    Checkpoints::open(vfs.clone(), store, state, backend, Limits::default())
}
