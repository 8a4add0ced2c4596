//! `[registry]`

use std::time::Duration;

use serde::{Deserialize, Deserializer};

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Registry {
    /// This applies to each handler that sets none of its own, and is written in seconds.
    #[serde(deserialize_with = "seconds")]
    pub timeout: Duration,
}

impl Default for Registry {
    fn default() -> Self {
        Self {
            timeout: Duration::from_secs(30),
        }
    }
}

fn seconds<'de, D: Deserializer<'de>>(toml: D) -> Result<Duration, D::Error> {
    let timeout = Duration::try_from_secs_f64(f64::deserialize(toml)?).ok();
    timeout
        .filter(|timeout| !timeout.is_zero() && timeout.as_secs() <= 365 * 86_400)
        .ok_or_else(|| serde::de::Error::custom("timeout is in seconds, from above 0 up to a year"))
}
