//! A loaded tool.

use std::path::PathBuf;
use std::sync::Arc;

use crate::grants::ToolGrants;
use crate::layout::Layout;
use crate::manifest::Manifest;
use crate::record::InstallRecord;

#[derive(Debug)]
pub struct Tool {
    /// A tool is named after its folder.
    pub name: String,
    pub dir: PathBuf,
    pub origin: Origin,
    pub manifest: Arc<Manifest>,
    pub grants: ToolGrants,
    pub(crate) state: PathBuf,
    pub(crate) cache: PathBuf,
    pub(crate) layout: Layout,
}

#[derive(Debug)]
pub enum Origin {
    /// The user put the folder among their tools by hand.
    User,
    Installed(Box<InstallRecord>),
    Project,
}

impl Tool {
    /// Whether a declared variable may take a value that is not stored for this tool alone.
    pub(crate) fn may_see_shared(&self, key: &str) -> bool {
        match &self.origin {
            Origin::Installed(record) => record.grants.secrets.contains(key),
            // A project tool does not load at all with a secret that it was not granted.
            Origin::User | Origin::Project => true,
        }
    }
}
