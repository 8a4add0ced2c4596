//! The registry of one user and one project.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;

use crate::call::{CallContext, Failure, FailureCode, Outcome, Runner};
use crate::catalog::{Catalog, Loader};
use crate::error::{Error, LoadError, Result, choices};
use crate::files::{self, FileChange};
use crate::layout::Layout;
use crate::manifest::EndpointKind;
use crate::tool::Tool;
use crate::views;
use crate::watch::Watch;

pub struct Registry {
    layout: Layout,
    loader: Mutex<Loader>,
    /// These are the tools of the last full listing. `generation` counts the changes to them.
    listed: Mutex<Vec<Arc<Tool>>>,
    generation: AtomicU64,
    /// These are the errors of the last full listing, which are not logged again.
    logged: Mutex<Vec<LoadError>>,
    watch: Mutex<Option<Watch>>,
    writing: Mutex<()>,
    pub(crate) runner: Runner,
}

impl Registry {
    /// Reads nothing and starts nothing yet. `shim` is a program that calls
    /// [`crate::shim::run_if_invoked`] first of all.
    pub fn new(layout: Layout, shim: PathBuf) -> Self {
        Self {
            loader: Mutex::new(Loader::new(layout.clone())),
            listed: Mutex::default(),
            generation: AtomicU64::new(0),
            logged: Mutex::default(),
            watch: Mutex::default(),
            writing: Mutex::default(),
            runner: Runner::new(shim),
            layout,
        }
    }

    /// Lists every tool that may run now, and every manifest that does not load.
    pub fn catalog(&self) -> Catalog {
        let mut listed = self.listed.lock();
        let catalog = self.loader.lock().catalog();
        self.log_new_errors(&catalog);
        let same = |(new, old): (&Arc<Tool>, &Arc<Tool>)| {
            new.name == old.name && Arc::ptr_eq(&new.manifest, &old.manifest)
        };
        if listed.len() != catalog.tools.len() || !catalog.tools.iter().zip(&*listed).all(same) {
            listed.clone_from(&catalog.tools);
            self.generation.fetch_add(1, Ordering::Relaxed);
            drop(listed);
            self.runner.retain_tools(&catalog.tools);
        }
        catalog
    }

    fn log_new_errors(&self, catalog: &Catalog) {
        let logged = std::mem::replace(&mut *self.logged.lock(), catalog.errors.clone());
        for error in catalog.errors.iter().filter(|it| !logged.contains(it)) {
            let effect = match catalog.tools.iter().any(|tool| tool.name == error.tool) {
                true => "an earlier version, or another tool of its name, is in use",
                false => "the tool is unavailable",
            };
            let (path, cause) = (&error.path, error.cause);
            tracing::info!(
                line = error.line,
                "{path:?} does not load: {cause}; {effect}"
            );
        }
    }

    pub fn tool(&self, name: &str) -> Result<Arc<Tool>> {
        self.loader.lock().tool(name)
    }

    /// From now on, calls `on_change` on another thread soon after the tools change.
    pub fn watch(self: &Arc<Self>, on_change: impl Fn() + Send + 'static) -> io::Result<()> {
        self.catalog();
        let mut announced = self.generation.load(Ordering::Relaxed);
        let registry = Arc::downgrade(self);
        let watch = Watch::start(self.layout.clone(), move || {
            let Some(registry) = registry.upgrade() else {
                return;
            };
            registry.catalog();
            let generation = registry.generation.load(Ordering::Relaxed);
            if std::mem::replace(&mut announced, generation) != generation {
                on_change();
            }
        })?;
        *self.watch.lock() = Some(watch);
        Ok(())
    }

    /// Runs an endpoint. For a plain file, input replaces its content, and no input reads it.
    pub fn call(
        &self,
        tool: &Tool,
        endpoint: &str,
        input: Option<&[u8]>,
        context: CallContext,
    ) -> Result<Outcome> {
        let Some(kind) = files::kind_of_file(tool, endpoint) else {
            let endpoints = choices(tool.manifest.visible().map(|endpoint| &*endpoint.name));
            let message = format!("`{}` has no endpoint `{endpoint}`; {endpoints}", tool.name);
            return Err(Error::NotFound(message));
        };
        if context.policy.read_only && may_write(tool, endpoint, input.is_some(), context) {
            let message = format!(
                "`{endpoint}` of `{}` may write, and this turn is read-only. Nothing was run",
                tool.name
            );
            return Err(Error::Denied(message));
        }
        match (kind, input) {
            (EndpointKind::WriteInvoke | EndpointKind::ReadInvoke, _) => {
                let input = input.unwrap_or_default();
                self.runner.call(tool, endpoint, input, context)
            }
            (EndpointKind::Passthrough, Some(data)) => {
                let _only_writer = self.writing.lock();
                files::replace(tool, endpoint, data)?;
                Ok(Ok(Vec::new()))
            }
            (EndpointKind::Readonly, Some([_, ..])) => Ok(Err(Failure::new(
                FailureCode::InvalidInput,
                format!("`{endpoint}` is readonly and takes no input"),
            ))),
            _ => Ok(Ok(match views::declared_how_to(tool, endpoint) {
                Some(page) => page.into_bytes(),
                None => files::read(tool, endpoint)?.unwrap_or_default(),
            })),
        }
    }

    /// Returns the definitions that the tool's wrapped MCP server lists. This starts the server.
    pub fn server_tools(
        &self,
        tool: &Tool,
        context: CallContext,
    ) -> Result<Vec<serde_json::Value>> {
        self.runner.server_tools(tool, context)
    }

    pub(crate) fn write_file(&self, tool: &Tool, path: &str, change: FileChange) -> Result<u64> {
        let _only_writer = self.writing.lock();
        files::write(tool, path, change)
    }

    /// Stops the wrapped MCP servers.
    pub fn shut_down(&self) {
        self.runner.retain_tools(&[]);
    }
}

/// Whether a call is declared to write, or its handler could write outside the tool's own state.
fn may_write(tool: &Tool, endpoint: &str, has_input: bool, context: CallContext) -> bool {
    let stages = tool
        .manifest
        .endpoint(endpoint)
        .and_then(|it| it.pipe.as_deref())
        .unwrap_or_default();
    let mut names = stages.iter().map(String::as_str).chain([endpoint]);
    names.any(|name| match files::kind_of_file(tool, name) {
        Some(EndpointKind::ReadInvoke) => {
            let has_state_in_project = tool
                .grants
                .state_files
                .iter()
                .any(|it| it.starts_with(context.policy.root()));
            !tool.grants.write.is_empty()
                || has_state_in_project
                || context.sandbox.isolation().level == exec::Level::Unconfined
        }
        Some(EndpointKind::Passthrough) => has_input,
        Some(EndpointKind::Readonly) => false,
        Some(EndpointKind::WriteInvoke) | None => true,
    })
}
