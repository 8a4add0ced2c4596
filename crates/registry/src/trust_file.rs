//! Stores what the user granted to a project's tools.
//!
//! A root is trusted when its trust file exists. The file is JSON:
//! `{"version": 1, "root": PATH, "tools": {NAME: GRANTS}}`. Content that cannot
//! be understood grants nothing, so the user is asked again.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::disk;
use crate::error::{Error, Result};
use crate::grants::ToolGrants;
use crate::layout::Layout;

const VERSION: u32 = 1;

#[derive(Deserialize, Serialize)]
struct Stored {
    version: u32,
    root: String,
    tools: BTreeMap<String, ToolGrants>,
}

/// Returns the grants of each project tool, or `None` if the root is not trusted.
pub(crate) fn read(layout: &Layout) -> Option<BTreeMap<String, ToolGrants>> {
    match serde_json::from_slice::<Stored>(&std::fs::read(&layout.trust_file).ok()?) {
        Ok(stored) if stored.version == VERSION => Some(stored.tools),
        _ => {
            tracing::debug!("the trust file is not understood, so it grants nothing");
            Some(BTreeMap::new())
        }
    }
}

pub(crate) fn write(layout: &Layout, tools: BTreeMap<String, ToolGrants>) -> Result<()> {
    let stored = Stored {
        version: VERSION,
        root: layout.root.display().to_string(),
        tools,
    };
    let json = serde_json::to_vec_pretty(&stored)
        .map_err(|error| Error::Invalid(format!("cannot store the grants: {error}")))?;
    disk::replace(&layout.trust_file, &json)
}
