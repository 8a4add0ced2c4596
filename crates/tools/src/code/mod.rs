//! The code engine's place in the workspace.

use crate::{Project, Service};

pub struct Engine;

impl Engine {
    pub(crate) fn open(_project: &Project) -> Self {
        Self
    }
}

impl Service for Engine {}

pub(crate) fn tool(_call: &crate::Call, _arguments: serde_json::Value) -> crate::Result<String> {
    Err(crate::Error::new(
        crate::Kind::Unsupported,
        "code is not built yet",
    ))
}
