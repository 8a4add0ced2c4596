//! Finding code by a question.

use protocol::{OmissionReason, Omissions};
use vfs::Location;

use crate::{Document, Request, Result};

/// The code that a question most likely means.
pub struct Ranking {
    /// The best hit comes first.
    pub hits: Vec<find::Hit>,
    pub omitted: Omissions,
}

impl Request<'_> {
    /// Ranks the files at or under `path`, or else in the whole root, that pass `globs`.
    pub fn find(
        &self,
        query: &str,
        path: Option<&Location>,
        globs: &[String],
        limit: usize,
    ) -> Result<Ranking> {
        let scope = self.list(path, globs)?;
        let unlisted = &scope.unlisted;
        let mut omitted = self.omitted_paths(&unlisted.links_elsewhere, &unlisted.unreadable);
        omitted.add_unnamed(OmissionReason::Denied, scope.denied);
        let project = self.symbols()?;
        let context = find::Context {
            vfs: &self.vfs,
            syntax: &self.workspace.syntax,
            project: &project,
            cancel: self.cancel,
        };
        let find::Answer { hits, skipped } =
            self.workspace.finder.find(&context, scope, query, limit)?;
        omitted.add_unnamed(OmissionReason::Binary, skipped.binary);
        omitted.add_unnamed(OmissionReason::Unreadable, skipped.unreadable);
        let too_large = skipped.too_large.iter().map(|it| self.show(it));
        omitted.add(OmissionReason::TooLargeToRank, too_large);
        Ok(Ranking { hits, omitted })
    }

    /// Returns the file that a hit is in, as it was when it was ranked.
    pub fn document_of_hit(&self, hit: &find::Hit) -> Document {
        let location = &hit.file.location;
        Document {
            name: self.show(&location.path),
            text: hit.file.text.clone().into(),
            encoding: hit.file.encoding,
            path: Some(location.path.clone()),
            location: Some(location.clone()),
        }
    }
}
