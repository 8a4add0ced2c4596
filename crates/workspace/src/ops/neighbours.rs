//! Finds what a definition uses, and what uses it. Both go by name, and start no language server.

use search::Phase;
use syntax::{Callees, Definition, Users};

use super::symbols::select_symbol;
use crate::{Error, Request, Result};

/// In a language with linkage, each called name costs a search of the project.
const MAX_LOOKUPS: usize = 10;
/// Without the index, a search of more files than this takes too long to be made unasked.
const MAX_UNINDEXED_FILES: usize = 5000;

pub struct Neighbours {
    pub uses: Callees,
    pub users: Users,
}

impl Request<'_> {
    /// Finds the definition that `#name` or `file#name` means, and fails if there are several.
    pub fn one_definition(&self, target: &str) -> Result<Definition> {
        let (location, name) = self.named_symbol(target)?.ok_or_else(|| {
            Error::bad_params(format!("{target} names no symbol; give #name or file#name"))
        })?;
        let source = self.source(&location)?;
        Ok(Definition {
            symbol: select_symbol(&source.outline, &self.show(&location.path), &name)?.clone(),
            path: location.path,
            text: source.text.into(),
            outline: source.outline,
        })
    }

    /// Returns false while a large project is being indexed, when each search reads every file.
    pub fn are_neighbours_quick(&self) -> bool {
        self.workspace.search.status().phase != Phase::Building
            || !self.has_more_files_than(MAX_UNINDEXED_FILES)
    }

    pub(super) fn has_more_files_than(&self, count: usize) -> bool {
        (self.vfs.latest()).is_ok_and(|it| it.files().nth(count).is_some())
    }

    pub fn neighbours(&self, definition: &Definition) -> Result<Neighbours> {
        let (project, symbol) = (self.symbols()?, &definition.symbol);
        let lines = symbol.start_line..=symbol.end_line;
        Ok(Neighbours {
            uses: project.callees_within(&definition.path, &definition.text, lines, MAX_LOOKUPS)?,
            users: project.users(definition)?,
        })
    }
}
