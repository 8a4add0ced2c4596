//! Collects what the sandbox refused one command.

use std::fmt;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use proxy::Gateway;

/// A refusal is named by the grant that would lift it.
pub type Refusal = policy::Grant;

pub struct Refusals {
    started: Instant,
    gateway: Option<Arc<Gateway>>,
    at_end: OnceLock<Vec<Refusal>>,
}

impl Refusals {
    pub(crate) fn from_now(gateway: Option<Arc<Gateway>>) -> Self {
        Self {
            started: Instant::now(),
            gateway,
            at_end: OnceLock::new(),
        }
    }

    /// Adds what the guard saw, which is known only when the command has ended.
    pub(crate) fn finish(&self, guarded: Vec<Refusal>) {
        let is_proxy = |it: &Refusal| {
            self.gateway
                .as_ref()
                .is_some_and(|gateway| *it == Refusal::Port(gateway.proxy().port()))
        };
        self.at_end.get_or_init(|| {
            self.list()
                .into_iter()
                .chain(guarded)
                .filter(|it| !is_proxy(it))
                .collect()
        });
    }

    /// Lists candidates, since programs go on after many a refusal. Commands share a proxy, so a host
    /// may be another's. A port is any that was tried, and a written folder ends in a slash.
    pub fn list(&self) -> Vec<Refusal> {
        let hosts = || {
            self.gateway
                .iter()
                .flat_map(|it| it.refusals_since(self.started))
                .map(Refusal::Host)
                .collect()
        };
        self.at_end.get().cloned().unwrap_or_else(hosts)
    }
}

impl fmt::Debug for Refusals {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.list().fmt(f)
    }
}
