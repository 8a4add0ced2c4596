//! What a file imports, and what imports it.

use std::collections::BTreeSet;

use protocol::{OmissionReason, Omissions};
use syntax::{Dependencies, Direction};
use vfs::RelPath;

use super::target::Target;
use crate::{Error, Request, Result};

pub struct ImportGraph {
    /// The file or folder that was asked about.
    pub start: RelPath,
    pub found: Dependencies,
    pub omitted: Omissions,
}

impl Request<'_> {
    /// Returns the graph of imports around the file or folder that `target` names.
    pub fn dependencies(
        &self,
        target: &str,
        direction: Direction,
        depth: Option<usize>,
    ) -> Result<ImportGraph> {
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
        let omitted = self.omitted_imports(&found);
        Ok(ImportGraph {
            start,
            found,
            omitted,
        })
    }

    fn omitted_imports(&self, found: &Dependencies) -> Omissions {
        let (mut omitted, show) = (Omissions::default(), |path| self.show(path));
        let (mut foreign, indirect): (Vec<_>, Vec<_>) =
            (found.possible.iter().map(|it| &it.path)).partition(|it| found.foreign.contains(*it));
        // The files that mention it are named first.
        foreign.dedup();
        let named = BTreeSet::from_iter(foreign.clone());
        foreign.extend(found.foreign.iter().filter(|it| !named.contains(it)));
        omitted.add(
            OmissionReason::UnparsedLanguage,
            foreign.into_iter().map(show),
        );
        omitted.add(OmissionReason::ParseFailed, found.unparsed.iter().map(show));
        omitted.add_unnamed(OmissionReason::UnresolvedImport, found.unresolved.len());
        omitted.add_unnamed(OmissionReason::IndirectImport, indirect.len());
        let untied = found.untied.iter().map(|it| (*it).to_owned());
        omitted.add(OmissionReason::UseWithoutImport, untied);
        omitted.add_unnamed(OmissionReason::Denied, found.denied);
        omitted
    }
}
