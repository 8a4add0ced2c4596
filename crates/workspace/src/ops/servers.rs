//! Lends the language servers, set up for one caller.

use std::ffi::OsString;
use std::path::Path;

use lsp::{Servers, Setup, Spec};

use crate::{Request, Result, lsp_settings};

impl Request<'_> {
    pub(crate) fn server_setup(&self, search_path: OsString) -> Result<Setup> {
        let cache = self.workspace.commands.cache();
        lsp_settings::setup(
            &self.config.lsp,
            cache,
            self.policy().is_trusted(),
            search_path,
        )
    }

    pub(crate) fn with_servers<T>(
        &self,
        work: impl FnOnce(&Servers, &lsp::Call) -> T,
    ) -> Result<T> {
        let search_path = self.caller.environment.variables().get("PATH");
        let search_path = OsString::from(search_path.cloned().unwrap_or_default());
        self.workspace
            .server_search_path
            .lock()
            .clone_from(&search_path);
        let setup = self.server_setup(search_path)?;
        let is_read_only = self.caller.read_only || self.policy().read_only;
        let servers = match is_read_only && setup.specs.iter().any(|spec| spec.writes_project) {
            true => &self.workspace.read_only_servers,
            false => &self.workspace.servers,
        };
        let policy = self.command_policy()?;
        let launch = |spec: &Spec, program: &Path| {
            let command = |program: &Path| {
                (self.workspace.commands).command(&self.sandbox(), &policy, program)
            };
            let command = match spec.launcher {
                Some(script) => (command("/bin/sh".as_ref())?)
                    .args(["-c", script, &spec.name])
                    .args([program]),
                None => command(program)?,
            };
            let mut command = command
                .args(&spec.command[1..])
                .envs(spec.variables.iter().cloned());
            if is_read_only || !spec.writes_project {
                command = command.without_writes_to(self.root());
            }
            self.sandbox().spawn(command.piped())
        };
        let call = lsp::Call {
            vfs: &self.vfs,
            setup: &setup,
            launch: &launch,
            hidden: policy.hidden().fingerprint(),
            cancel: self.cancel,
            routes: Default::default(),
        };
        Ok(work(servers, &call))
    }
}
