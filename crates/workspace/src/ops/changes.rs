//! Lists the files that have changed since a cursor.

use protocol::{OmissionReason, Omissions};
use vfs::{ChangeKind, Cursor, RelPath};

use crate::{Request, Result};

pub struct ChangedFiles {
    pub files: Vec<(RelPath, ChangeKind)>,
    /// The next list starts here.
    pub cursor: Cursor,
    pub omitted: Omissions,
}

impl Request<'_> {
    /// A file that a job left with the same content is not listed. With no cursor, nothing is known.
    pub fn changes(&self, since: Option<Cursor>) -> Result<ChangedFiles> {
        let (view, rewrites) = (self.view()?, &self.workspace.rewrites);
        let mut changed = ChangedFiles {
            files: Vec::new(),
            cursor: view.cursor(),
            omitted: Omissions::default(),
        };
        let found = since.map(|since| rewrites.net_changes(&view.unrestricted(), since));
        match found.filter(|it| !it.overflowed) {
            Some(found) => {
                let total = found.changes.len();
                changed.files = found.changes;
                changed.files.retain(|(path, _)| !view.hides(path));
                let denied = total - changed.files.len();
                changed.omitted.add_unnamed(OmissionReason::Denied, denied);
            }
            None => changed.omitted.add_unnamed(OmissionReason::LostChanges, 1),
        }
        Ok(changed)
    }
}
