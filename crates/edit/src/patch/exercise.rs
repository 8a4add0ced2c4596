//! Runs a patch in memory, for the fuzzer.

use vfs::{Cancel, Location, RelPath};

use super::{apply, hunks};
use crate::Result;
use crate::deadline::Deadline;
use crate::draft::Draft;
use crate::limits::PLAN_TIMEOUT;
use crate::store::{Change, Node, Record, bytes_of};

/// Applies all hunks of `patch` to one `file`, whatever their paths, and returns its new bytes. It
/// panics unless the undo record of that change reads back as it was written.
pub fn exercise_patch(file: &[u8], patch: &str) -> Result<Vec<u8>> {
    let (path, node) = (RelPath::from("file"), Some(Node::file(file, None)));
    let mut draft = Draft {
        location: Location {
            path: path.clone(),
            real: path.as_path().into(),
        },
        change: Change {
            path,
            before: node.clone(),
            after: node,
            moved_from: None,
            in_place: false,
        },
        text: None,
        shared_inode: None,
        masker: Default::default(),
    };
    let deadline = Deadline::new(&Cancel::new(), PLAN_TIMEOUT);
    for file in apply::parse(patch)? {
        hunks::apply(&mut draft, &file.hunks, &deadline)?;
    }
    draft.flush()?;
    draft.text()?.changed_lines();
    let record = Record {
        changes: vec![draft.change],
        ..Record::default()
    };
    let stored = record.encode().ok();
    let read_back = stored.and_then(|bytes| Record::decode(record.id, &bytes));
    assert_eq!(read_back.as_ref(), Some(&record));
    Ok(bytes_of(&record.changes[0].after).to_vec())
}
