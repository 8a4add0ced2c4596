//! The tools that a `folder.yaml` describes.

use std::sync::Arc;

use registry::tree::Tree;
use registry::{Catalog, Outcome, Tool};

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
        let caller = registry::CallContext {
            policy: &self.command_policy()?,
            cancel: self.cancel,
            timeout: self.config.registry.timeout,
            sandbox: &self.sandbox(),
        };
        let mut outcome = self
            .workspace
            .registry
            .call(tool, endpoint, input, caller)?;
        if let Err(failure) = &mut outcome
            && let lacking @ [_, ..] =
                &self.lacking_grants(Vec::new(), &failure.message, true, &tool.dir)[..]
        {
            failure.message +=
                &format!("\nsandbox: {}", super::refusals::explain_refusals(lacking));
        }
        Ok(self.masked_outcome(outcome))
    }
}
