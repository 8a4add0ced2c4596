//! The registry of one user and one project.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;

use crate::call::{CallContext, Failure, FailureCode, Outcome, Runner};
use crate::catalog::{Catalog, Loader, Tool};
use crate::error::{Error, Result, choices};
use crate::files::{self, FileChange};
use crate::layout::Layout;
use crate::manifest::{EndpointKind, Manifest};
use crate::watch::Watch;

pub struct Registry {
    layout: Layout,
    loader: Mutex<Loader>,
    /// The tools of the last full listing, and how many listings have differed from the one before.
    listed: Mutex<Vec<(String, Arc<Manifest>)>>,
    generation: AtomicU64,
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
            watch: Mutex::default(),
            writing: Mutex::default(),
            runner: Runner::new(layout.clone(), shim),
            layout,
        }
    }

    /// Every tool that may run now, and every manifest that does not load.
    pub fn catalog(&self) -> Catalog {
        let mut listed = self.listed.lock();
        let catalog = self.loader.lock().catalog();
        let same = |(tool, (name, manifest)): (&Arc<Tool>, &(String, Arc<Manifest>))| {
            tool.name == *name && Arc::ptr_eq(&tool.manifest, manifest)
        };
        if listed.len() != catalog.tools.len() || !catalog.tools.iter().zip(&*listed).all(same) {
            *listed = catalog
                .tools
                .iter()
                .map(|tool| (tool.name.clone(), Arc::clone(&tool.manifest)))
                .collect();
            self.generation.fetch_add(1, Ordering::Relaxed);
            drop(listed);
            self.runner.retain_tools(&catalog.tools);
        }
        catalog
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
        let missing = || {
            let endpoints = choices(tool.manifest.visible().map(|endpoint| &*endpoint.name));
            Error::NotFound(format!(
                "`{}` has no endpoint `{endpoint}`; {endpoints}",
                tool.name
            ))
        };
        match (
            crate::tree::kind_of_file(tool, endpoint).ok_or_else(missing)?,
            input,
        ) {
            (EndpointKind::WriteInvoke | EndpointKind::ReadInvoke, _) => {
                self.runner
                    .call(tool, endpoint, input.unwrap_or_default(), context)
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
            _ => Ok(Ok(crate::tree::file_content(tool, endpoint)?)),
        }
    }

    pub(crate) fn write_file(&self, tool: &Tool, path: &str, change: FileChange) -> Result<u64> {
        let _only_writer = self.writing.lock();
        files::write(tool, path, change)
    }

    /// Ends the resident MCP servers.
    pub fn shut_down(&self) {
        self.runner.retain_tools(&[]);
    }
}
