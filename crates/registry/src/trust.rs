//! The user's trust in a project, and what its tools were granted.
//!
//! A root is trusted when its trust file exists. The file is JSON:
//! `{"version": 1, "root": PATH, "tools": {NAME: GRANTS}}`. Content that cannot
//! be understood grants nothing, so the user is asked again.

use std::collections::BTreeMap;
use std::{fs, io};

use serde::{Deserialize, Serialize};

use crate::catalog::Loader;
use crate::disk;
use crate::error::{Error, IoContext, LoadError, Result};
use crate::grants::ToolGrants;
use crate::layout::Layout;

const VERSION: u32 = 1;

#[derive(Default, Deserialize, Serialize)]
struct Stored {
    version: u32,
    root: String,
    tools: BTreeMap<String, ToolGrants>,
}

/// The grants of each project tool, or none if the root is not trusted.
pub(crate) fn granted(layout: &Layout) -> Option<BTreeMap<String, ToolGrants>> {
    let bytes = fs::read(&layout.trust_file).ok()?;
    let stored = serde_json::from_slice::<Stored>(&bytes).ok();
    Some(
        stored
            .filter(|stored| stored.version == VERSION)
            .unwrap_or_default()
            .tools,
    )
}

/// What the project's tools ask for now. Accepting it stores exactly this,
/// whatever the manifests have become meanwhile.
pub struct TrustRequest {
    layout: Layout,
    pub tools: BTreeMap<String, ToolGrants>,
    /// Manifests that do not load, and so are granted nothing new.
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
        granted(&self.layout).is_some_and(|granted| {
            let none = ToolGrants::default();
            self.tools
                .iter()
                .all(|(name, asked)| asked.beyond(granted.get(name).unwrap_or(&none)).is_empty())
        })
    }

    pub fn accept(self) -> Result<()> {
        // A manifest that is broken for the moment keeps what it had.
        let mut tools = granted(&self.layout).unwrap_or_default();
        tools.retain(|name, _| self.errors.iter().any(|error| error.tool == *name));
        tools.extend(self.tools);
        let stored = Stored {
            version: VERSION,
            root: self.layout.root.display().to_string(),
            tools,
        };
        let json = serde_json::to_vec_pretty(&stored)
            .map_err(|error| Error::Invalid(format!("cannot store the grants: {error}")))?;
        disk::replace(&self.layout.trust_file, &json)
    }
}

/// Withdraws trust. Says whether the root had it.
pub fn revoke(layout: &Layout) -> Result<bool> {
    match fs::remove_file(&layout.trust_file) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
        removed => removed.map(|()| true).cannot("remove", &layout.trust_file),
    }
}
