//! Works out which grants would lift what the sandbox refused.

use std::path::Path;

use exec::Level;
use policy::Grant;

use crate::Request;

impl Request<'_> {
    /// Lists the grants whose lack `output` shows, and records them for `mcp-cli allow`.
    pub(crate) fn lacking_grants(
        &self,
        candidates: Vec<Grant>,
        output: &str,
        has_failed: bool,
        cwd: &Path,
    ) -> Vec<Grant> {
        let is_confined = || self.sandbox().isolation().level != Level::Unconfined;
        let hidden = || {
            Some(
                self.command_policy()
                    .ok()
                    .filter(|_| is_confined())?
                    .hidden(),
            )
        };
        let reads = exec::refused_reads(output, cwd, hidden)
            .into_iter()
            .map(Grant::Read);
        let mut lacking = exec::likely_causes(candidates, output, has_failed, self.policy());
        // A port where one of the project's own jobs answers needs no grant.
        lacking.retain(|grant| !matches!(grant, Grant::Port(port) if self.is_published(*port)));
        lacking.extend(reads);
        if !lacking.is_empty()
            && let Err(error) = config::record_refusals(&self.workspace.home, self.root(), &lacking)
        {
            tracing::warn!("cannot record a refusal: {error}");
        }
        lacking
    }

    fn is_published(&self, number: u16) -> bool {
        self.jobs()
            .iter()
            .flat_map(|job| job.ports.list())
            .any(|port| port.address.is_some_and(|it| it.port() == number))
    }
}

/// Says what was refused, and how the user can allow it.
pub fn explain_refusals(lacking: &[Grant]) -> String {
    let action = |grant: &Grant| match grant {
        Grant::Host(host) => format!("the host {host}"),
        Grant::Port(port) => format!("this machine's port {port}"),
        Grant::Read(path) => format!("reading {}, which is hidden from commands", path.display()),
        Grant::Write(path) => format!("writing {}", path.display()),
        Grant::Socket(path) => format!("the socket {}", path.display()),
    };
    let actions = Vec::from_iter(lacking.iter().map(action)).join("; ");
    let commands =
        Vec::from_iter(lacking.iter().map(|it| format!("`{}`", it.command()))).join(", ");
    format!("refused {actions}. If that is needed, the user can run {commands}")
}
