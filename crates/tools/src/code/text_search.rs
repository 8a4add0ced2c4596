//! Lets the syntax engine choose its files through the search index.

use search::{Found, Query};
use syntax::{Matches, ProjectError, TextSearch};
use vfs::RelPath;

use crate::Call;

pub(super) struct IndexedSearch<'a>(pub &'a Call<'a>);

impl IndexedSearch<'_> {
    fn grep(&self, pattern: &str) -> Result<Found, ProjectError> {
        let query = Query {
            pattern: pattern.to_owned(),
            ..Query::default()
        };
        self.0
            .search
            .grep(&self.0.vfs, &query, self.0.cancel)
            .map_err(|error| match error {
                search::Error::Cancelled => ProjectError::Cancelled,
                search::Error::Vfs(error) => error.into(),
                error => ProjectError::Search(error.to_string()),
            })
    }
}

impl TextSearch for IndexedSearch<'_> {
    fn files(&self, pattern: &str) -> Result<Vec<RelPath>, ProjectError> {
        Ok(self
            .grep(pattern)?
            .files()
            .iter()
            .map(|file| file.path.clone())
            .collect())
    }

    fn lines(&self, pattern: &str, limit: usize) -> Result<Matches, ProjectError> {
        let found = self.grep(pattern)?;
        let mut left = limit;
        let mut files = Vec::new();
        for file in found.files() {
            let taken = left.min(file.count as usize);
            files.extend((taken > 0).then_some((file, taken)));
            left -= taken;
        }
        Ok(parallel::map(&files, |(file, taken)| {
            (
                file.path.clone(),
                found
                    .lines(file, *taken)
                    .into_iter()
                    .map(|line| line.text)
                    .collect(),
            )
        }))
    }
}
