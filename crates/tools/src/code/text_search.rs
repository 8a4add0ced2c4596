//! Lets the syntax engine choose its files by searching them.

use syntax::{Matches, ProjectError, TextSearch};
use vfs::RelPath;

use crate::Call;

pub(super) struct IndexedSearch<'a>(pub &'a Call<'a>);

impl TextSearch for IndexedSearch<'_> {
    fn files(&self, pattern: &str) -> Result<Vec<RelPath>, ProjectError> {
        Ok(self
            .lines(pattern, usize::MAX)?
            .into_iter()
            .map(|(path, _)| path)
            .collect())
    }

    fn lines(&self, pattern: &str, _limit: usize) -> Result<Matches, ProjectError> {
        let pattern =
            regex::Regex::new(pattern).map_err(|error| ProjectError::Search(error.to_string()))?;
        let vfs = &self.0.vfs;
        let mut matches = Matches::new();
        for (path, _) in vfs.sync()?.files() {
            let Ok(file) = vfs
                .resolve_path(path.as_path())
                .and_then(|it| vfs.read(&it))
            else {
                continue;
            };
            let text = vfs::text::decode(&file.bytes).text;
            matches.push((
                path.clone(),
                text.lines()
                    .filter(|line| pattern.is_match(line))
                    .map(str::to_owned)
                    .collect(),
            ));
        }
        matches.retain(|(_, lines)| !lines.is_empty());
        Ok(matches)
    }
}
