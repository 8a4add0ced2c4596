//! The tools that a `folder.yaml` describes.

use std::sync::Arc;

use registry::tree::Tree;
use registry::{CallContext, Catalog, Outcome, Tool};

use crate::{Request, Result};

impl Request<'_> {
    /// Lists every tool that may run now, and every manifest that does not load.
    pub fn registry_catalog(&self) -> Catalog {
        self.workspace.registry.catalog()
    }

    pub fn registry_tool(&self, name: &str) -> Result<Arc<Tool>> {
        Ok(self.workspace.registry.tool(name)?)
    }

    /// Returns the tools as the folders and files that a mount at `mount` shows.
    pub fn registry_tree<'t>(&'t self, mount: &'t str) -> Tree<'t> {
        Tree {
            registry: &self.workspace.registry,
            mount,
        }
    }

    pub fn call_endpoint(
        &self,
        tool: &Tool,
        endpoint: &str,
        input: Option<&[u8]>,
    ) -> Result<Outcome> {
        let registry = &self.workspace.registry;
        let mut outcome = self.as_caller(|caller| registry.call(tool, endpoint, input, caller))?;
        let name = format!("{}/{endpoint}", tool.name);
        self.meter.endpoint.get_or_init(|| (name, outcome.is_ok()));
        if let Err(failure) = &mut outcome
            && let lacking @ [_, ..] =
                &self.lacking_grants(Vec::new(), &failure.message, true, &tool.dir)[..]
        {
            failure.message +=
                &format!("\nsandbox: {}", super::refusals::explain_refusals(lacking));
        }
        Ok(self.masked_outcome(outcome))
    }

    /// Returns the definitions that a tool's wrapped MCP server lists. This starts the server.
    pub fn server_tools(&self, tool: &Tool) -> Result<Vec<serde_json::Value>> {
        self.as_caller(|caller| self.workspace.registry.server_tools(tool, caller))
    }

    fn as_caller<T>(&self, run: impl FnOnce(CallContext) -> registry::Result<T>) -> Result<T> {
        Ok(run(CallContext {
            policy: &self.command_policy()?,
            cancel: self.cancel,
            timeout: self.config.registry.timeout,
            sandbox: &self.sandbox(),
        })?)
    }
}
