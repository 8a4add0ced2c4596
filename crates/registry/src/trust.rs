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
use crate::error::{Context, Error, Fault, Result};
use crate::grants::Grants;
use crate::places::Places;

const VERSION: u32 = 1;

#[derive(Default, Deserialize, Serialize)]
struct Stored {
    version: u32,
    root: String,
    tools: BTreeMap<String, Grants>,
}

/// The grants of each project tool, or none if the root is not trusted.
pub(crate) fn granted(places: &Places) -> Option<BTreeMap<String, Grants>> {
    let bytes = fs::read(&places.trust_file).ok()?;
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
pub struct Request {
    places: Places,
    pub tools: BTreeMap<String, Grants>,
    /// Manifests that do not load, and so are granted nothing new.
    pub faults: Vec<Fault>,
}

impl Request {
    pub fn new(places: &Places) -> Self {
        let (tools, faults) = Loader::new(places.clone()).project_requests();
        Self {
            places: places.clone(),
            tools,
            faults,
        }
    }

    /// Whether the root is trusted already, with all of these grants.
    pub fn is_granted(&self) -> bool {
        granted(&self.places).is_some_and(|granted| {
            let none = Grants::default();
            self.tools
                .iter()
                .all(|(name, asked)| asked.beyond(granted.get(name).unwrap_or(&none)).is_empty())
        })
    }

    pub fn accept(self) -> Result<()> {
        // A manifest that is broken for the moment keeps what it had.
        let mut tools = granted(&self.places).unwrap_or_default();
        tools.retain(|name, _| self.faults.iter().any(|fault| fault.tool == *name));
        tools.extend(self.tools);
        let stored = Stored {
            version: VERSION,
            root: self.places.root.display().to_string(),
            tools,
        };
        let json = serde_json::to_vec_pretty(&stored)
            .map_err(|error| Error::Invalid(format!("cannot store the grants: {error}")))?;
        disk::replace(&self.places.trust_file, &json)
    }
}

/// Withdraws trust. Says whether the root had it.
pub fn revoke(places: &Places) -> Result<bool> {
    match fs::remove_file(&places.trust_file) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
        removed => removed.map(|()| true).cannot("remove", &places.trust_file),
    }
}
