//! What a file imports, and what imports it.

use syntax::{Dependencies, Direction};
use vfs::RelPath;

use super::target::Target;
use crate::{Error, Request, Result};

impl Request<'_> {
    /// Returns the file or folder that `target` names, and the graph of imports around it.
    pub fn dependencies(
        &self,
        target: &str,
        direction: Direction,
        depth: Option<usize>,
    ) -> Result<(RelPath, Dependencies)> {
        if depth == Some(0) {
            return Err(Error::bad_params(
                "depth counts from 1, which gives the direct imports",
            ));
        }
        let Target::Path {
            location,
            rev: None,
            ..
        } = self.target(target)?
        else {
            return Err(Error::bad_params(format!(
                "{target} is not a file or a folder, which is what imports lead to"
            )));
        };
        let start = RelPath::within(self.root(), &self.existing(location)?.real);
        let found = self
            .symbols()?
            .dependencies(&start, direction, depth.unwrap_or(1))?;
        Ok((start, found))
    }
}
