//! Who makes a request.

use std::collections::BTreeMap;
use std::sync::Arc;

use policy::Environment;

use crate::Variables;

pub struct Caller {
    /// The same id finds its edits again after a reconnect.
    pub id: String,
    pub read_only: bool,
    /// Whether this is a person at the command line, and not an agent.
    pub command_line: bool,
    pub environment: Environment,
    pub variables: Arc<Variables>,
}

impl Caller {
    /// A caller that gives no `variables` gets a few of the daemon's own.
    pub fn new(id: String, variables: Option<BTreeMap<String, String>>) -> Self {
        let own = |name: &str| Some((name.to_owned(), std::env::var(name).ok()?));
        let variables = match variables {
            Some(variables) => variables,
            None => ["PATH", "HOME", "LANG"]
                .into_iter()
                .filter_map(own)
                .collect(),
        };
        Self {
            id,
            read_only: false,
            command_line: false,
            environment: variables.clone().into_iter().collect(),
            variables: Variables::new(variables).into(),
        }
    }
}
