//! The lsp engine's place in the workspace.

use crate::{Project, Service};

pub struct Engine;

impl Engine {
    pub(crate) fn open(_project: &Project, _run: &crate::run::Engine) -> Self {
        Self
    }
}

impl Service for Engine {}
