//! Gives and withdraws the user's trust in a project.

use std::collections::BTreeMap;
use std::{fs, io};

use crate::catalog::Loader;
use crate::error::{IoContext, LoadError, Result};
use crate::grants::ToolGrants;
use crate::layout::Layout;
use crate::trust_file;

/// What the project's tools ask for now. Accepting it stores exactly this,
/// whatever the manifests have become meanwhile.
pub struct TrustRequest {
    layout: Layout,
    pub tools: BTreeMap<String, ToolGrants>,
    /// These manifests do not load, so their tools are granted nothing new.
    pub errors: Vec<LoadError>,
}

impl TrustRequest {
    pub fn new(layout: &Layout) -> Self {
        let (tools, errors) = Loader::new(layout.clone()).project_requests();
        Self {
            layout: layout.clone(),
            tools,
            errors,
        }
    }

    /// Whether the root is trusted already, with all of these grants.
    pub fn is_granted(&self) -> bool {
        trust_file::read(&self.layout).is_some_and(|mut granted| {
            let mut held = |name| granted.remove(name).unwrap_or_default();
            let mut requests = self.tools.iter();
            requests.all(|(name, asked)| asked.beyond(&held(name)).is_empty())
        })
    }

    pub fn accept(self) -> Result<()> {
        // A manifest that is broken for the moment keeps what it had.
        let mut tools = trust_file::read(&self.layout).unwrap_or_default();
        tools.retain(|name, _| self.errors.iter().any(|error| error.tool == *name));
        tools.extend(self.tools);
        trust_file::write(&self.layout, tools)
    }
}

/// Withdraws trust, and returns whether the root had it.
pub fn revoke(layout: &Layout) -> Result<bool> {
    match fs::remove_file(&layout.trust_file) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
        removed => removed.map(|()| true).cannot("remove", &layout.trust_file),
    }
}
