//! The language servers' place in the workspace.

mod diagnostics;
mod edits;
mod references;
mod settings;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use config::ConfigFile;
use exec::Stdio;
use lsp::{Servers, Spec};
use parking_lot::Mutex;
use protocol::methods::lsp::{STATUS_FIELD, ServerStatus};
use serde_json::{Value, json};

pub(crate) use self::diagnostics::text as diagnostics_text;
pub use self::diagnostics::{FileReport, Survey, survey};
pub(crate) use self::edits::new_errors;
pub(crate) use self::references::exact_uses;
use crate::{Call, Project, Result, Service, run};

pub struct Engine {
    servers: Servers,
    cache: PathBuf,
    config: ConfigFile,
    trust_file: PathBuf,
    /// That of the last caller, for `status`.
    search_path: Mutex<OsString>,
}

impl Engine {
    pub(crate) fn open(project: &Project, run: &run::Engine) -> Self {
        Self {
            servers: Servers::default(),
            cache: run.workspace.cache().to_owned(),
            config: project.home.config_file(),
            trust_file: project.home.trust_file(project.root()),
            search_path: Mutex::new(std::env::var_os("PATH").unwrap_or_default()),
        }
    }
}

impl Service for Engine {
    fn status(&self) -> Option<(&'static str, Value)> {
        let search_path = self.search_path.lock().clone();
        let setup = settings::setup(
            &self.config.load().ok()?.lsp,
            &self.cache,
            self.trust_file.is_file(),
            search_path,
        )
        .ok()?;
        let servers = self
            .servers
            .status(&setup)
            .into_iter()
            .map(|server| ServerStatus {
                name: server.name,
                state: server.state.to_owned(),
                detail: server.detail,
                memory_bytes: server.memory,
            });
        Some((STATUS_FIELD, json!(servers.collect::<Vec<_>>())))
    }

    fn shut_down(&self) {
        self.servers.stop_all();
    }
}

/// Lends the servers, set up for this caller.
fn with_servers<T>(call: &Call, work: impl FnOnce(&Servers, &lsp::Call) -> T) -> Result<T> {
    let environment = call.vfs.policy().environment().variables();
    let search_path = OsString::from(environment.get("PATH").cloned().unwrap_or_default());
    call.lsp.search_path.lock().clone_from(&search_path);
    let setup = settings::setup(
        &call.config.lsp,
        &call.lsp.cache,
        call.vfs.policy().is_trusted(),
        search_path,
    )?;
    let (run, root) = (&call.run, call.root());
    let launch = |spec: &Spec, program: &Path| {
        let mut command = run
            .workspace
            .command(call.vfs.policy(), program)?
            .args(&spec.command[1..]);
        if !spec.writes_project {
            command = command.without_writes_to(root);
        }
        call.sandbox.spawn(
            command
                .stdin(Stdio::Piped)
                .stdout(Stdio::Piped)
                .stderr(Stdio::Piped),
        )
    };
    Ok(work(
        &call.lsp.servers,
        &lsp::Call {
            vfs: &call.vfs,
            setup: &setup,
            launch: &launch,
            cancel: call.cancel,
        },
    ))
}
