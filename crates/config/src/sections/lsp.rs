//! `[lsp]`

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Map, Value};

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Lsp {
    pub enabled: bool,
    /// References and diagnostics wait at most this long.
    pub wait: Seconds,
    /// References wait at most this long for a server that is loading.
    pub loading_wait: Seconds,
    /// An edit's reply waits at most this long for new errors.
    pub edit_wait: Seconds,
    /// A rename or a move waits at most this long, for a server that may have to load first.
    pub rename_wait: Seconds,
    pub hang_timeout: Seconds,
    /// With zero, an idle server is never stopped.
    pub idle_timeout: Seconds,
    /// New servers, and changes to the built-in ones.
    pub servers: BTreeMap<String, Server>,
}

impl Default for Lsp {
    fn default() -> Self {
        let seconds = |seconds| Seconds(Duration::from_secs_f64(seconds));
        Self {
            enabled: true,
            wait: seconds(15.0),
            loading_wait: seconds(2.0),
            edit_wait: seconds(1.5),
            rename_wait: seconds(180.0),
            hang_timeout: seconds(30.0),
            idle_timeout: seconds(1800.0),
            servers: BTreeMap::new(),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Server {
    pub enabled: Option<bool>,
    pub command: Vec<String>,
    pub extensions: Vec<String>,
    pub language_id: Option<String>,
    pub options: Map<String, Value>,
    pub settings: Map<String, Value>,
    pub writes_project: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(try_from = "f64")]
pub struct Seconds(pub Duration);

impl TryFrom<f64> for Seconds {
    type Error = String;

    fn try_from(seconds: f64) -> Result<Self, String> {
        const MOST: f64 = 1e6;
        if (0.0..=MOST).contains(&seconds) {
            Ok(Self(Duration::from_secs_f64(seconds)))
        } else {
            Err(format!("expected seconds, from 0 to {MOST}"))
        }
    }
}
