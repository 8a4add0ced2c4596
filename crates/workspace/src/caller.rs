//! Who makes a request.

use std::collections::BTreeMap;

use policy::Environment;

use crate::{Error, Kind, Result};

pub struct Caller {
    /// The same id finds its edits again after a reconnect.
    pub id: String,
    pub read_only: bool,
    /// Whether this is a person at the command line, and not an agent.
    pub command_line: bool,
    pub environment: Environment,
}

/// How paths and ids are printed for a caller whose own root is another.
#[derive(Clone, Copy, Default)]
pub struct Naming {
    pub full_paths: bool,
    pub full_ids: bool,
}

impl Caller {
    /// A caller that gives no `variables` gets a few of the daemon's own.
    pub fn new(id: String, variables: Option<BTreeMap<String, String>>) -> Self {
        let own = |name: &str| Some((name.to_owned(), std::env::var(name).ok()?));
        let environment = match variables {
            Some(variables) => variables.into_iter().collect(),
            None => ["PATH", "HOME", "LANG"]
                .into_iter()
                .filter_map(own)
                .collect(),
        };
        Self {
            id,
            read_only: false,
            command_line: false,
            environment,
        }
    }

    pub fn check_may_write(&self, what: &str) -> Result<()> {
        if self.read_only {
            let message = format!(
                "{what} is refused, because this session is read-only. Nothing was changed"
            );
            return Err(Error::new(Kind::Denied, message));
        }
        Ok(())
    }
}
