//! The record of where an installed tool came from, and of what the user granted it.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::disk;
use crate::grants::ToolGrants;

/// The record is kept in the tool's folder, so that it is replaced together with the tool.
pub(crate) const FILE_NAME: &str = ".mcp-cli-install.json";
/// The checksums have a file of their own, because the record is read at every call.
pub(crate) const CHECKSUMS_FILE_NAME: &str = ".mcp-cli-checksums.json";
pub(crate) const OWN_FILES: [&str; 2] = [FILE_NAME, CHECKSUMS_FILE_NAME];
pub(crate) const VERSION: u32 = 1;

#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
pub struct InstallRecord {
    pub(crate) version: u32,
    pub source: String,
    pub commit: Option<String>,
    /// Whether the tool was copied from a folder, which may have changed since `commit`.
    #[serde(default)]
    pub(crate) working_copy: bool,
    /// The user agreed to these grants.
    pub grants: ToolGrants,
}

impl InstallRecord {
    /// Returns the source without any credentials in its URL.
    pub fn shown_source(&self) -> String {
        let noted = self.working_copy && self.commit.is_some();
        without_credentials(&self.source) + if noted { " (a working copy)" } else { "" }
    }

    /// Returns `None` for a tool made by hand. A record that cannot be understood grants nothing.
    pub(crate) fn read(dir: &Path) -> Option<Self> {
        let bytes = disk::read_if_present(&dir.join(FILE_NAME)).unwrap_or(Some(Vec::new()))?;
        let record = serde_json::from_slice::<Self>(&bytes).ok();
        let understood = record.filter(|record| record.version == VERSION);
        if understood.is_none() {
            tracing::debug!(
                "the install record in {dir:?} is not understood, so it grants nothing"
            );
        }
        Some(understood.unwrap_or_default())
    }
}

pub(crate) fn without_credentials(url: &str) -> String {
    let Some((scheme @ ("http" | "https"), rest)) = url.split_once("://") else {
        return url.to_owned();
    };
    let authority = rest.split('/').next().unwrap_or(rest);
    let host_start = authority.rfind('@').map_or(0, |at| at + 1);
    format!("{scheme}://{}", &rest[host_start..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_in_a_url_is_never_shown() {
        assert_eq!(
            without_credentials("https://me:t@ken@example.com/a@b"),
            "https://example.com/a@b"
        );
    }
}
