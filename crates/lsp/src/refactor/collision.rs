//! Tries a rename in the server, to see whether any name would then mean something else.
//!
//! A rename must leave a symbol with the same uses. It gains one where it hides something that has
//! the new name, and loses one where it is hidden itself.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use syntax::Lines;
use vfs::{Location, RelPath};

use super::changes::{Failure, FileChanges, Refusal};
use super::request::Rename;
use crate::error::Reason;
use crate::session::Session;
use crate::{position, references};

/// The text of each file that uses a symbol, and the offsets of the uses.
type Uses = BTreeMap<PathBuf, (Arc<str>, BTreeSet<usize>)>;

/// Refuses the changes to `files` if the new name collides. `offset` is where the symbol is in `file`
/// before them.
pub(super) fn check(
    session: &mut Session,
    rename: &Rename,
    (file, offset): (&Location, usize),
    files: &[FileChanges],
) -> Result<(), Failure> {
    if rename.rivals.is_empty() {
        return Ok(());
    }
    match find(session, file, offset, rename.new, files)? {
        Some(refusal) => Err(Failure::Refused(refusal)),
        None => Ok(()),
    }
}

fn find(
    session: &mut Session,
    file: &Location,
    offset: usize,
    new: &str,
    files: &[FileChanges],
) -> Result<Option<Refusal>, Reason> {
    let changes_of = |real: &PathBuf| files.iter().find(|it| it.file.real == *real);
    let renamed = changes_of(&file.real).and_then(|own| {
        let index = own.changes.iter().position(|it| it.0.start == offset)?;
        Some(own.new_starts()[index] + own.changes[index].1.rfind(new)?)
    });
    // A server that builds each document in its own time would answer from both texts.
    let can_try = session.connection.state().offers_references;
    let can_try = can_try && !session.connection.publishes_diagnostics();
    let Some(renamed) = renamed.filter(|_| can_try) else {
        return Ok(None);
    };
    let before = uses(session, file, offset)?;
    let texts = FileChanges::texts_for(session, files);
    let after = session.with_texts(&texts, |session| uses(session, file, renamed))?;
    let has = |uses: &Uses, real: &PathBuf, at| uses.get(real).is_some_and(|it| it.1.contains(&at));
    let collision = |real: &PathBuf, text: &str, at| {
        let path = RelPath::within(session.vfs.root(), real);
        Ok(Some(Refusal::Collision(path, Lines::new(text).line_at(at))))
    };
    for (real, (text, offsets)) in &after {
        for &at in offsets.iter().filter(|&&at| text[at..].starts_with(new)) {
            let earlier = changes_of(real).map_or(Some(at), |it| it.earlier_offset(at).ok());
            if earlier.is_some_and(|it| !has(&before, real, it)) {
                return collision(real, text, at);
            }
        }
    }
    for changed in files.iter().filter(|it| it.text.contains(new)) {
        let real = &changed.file.real;
        for ((range, text), start) in changed.changes.iter().zip(changed.new_starts()) {
            let is_lost = has(&before, real, range.start) && !has(&after, real, start);
            if text == new && is_lost && !after.is_empty() {
                return collision(real, &changed.text, range.start);
            }
        }
    }
    Ok(None)
}

/// Finds the uses in the project, the declaration included.
fn uses(session: &Session, file: &Location, offset: usize) -> Result<Uses, Reason> {
    let text_of = |real: &PathBuf| match session.documents.open.get(real) {
        Some(document) => Some(document.text.clone()),
        None => {
            let location = session.vfs.resolve_path(real).ok()?;
            let bytes = session.vfs.read(&location).ok()?.bytes;
            Some(vfs::text::decode(&bytes).text.into())
        }
    };
    let own = text_of(&file.real).unwrap_or_default();
    let at = session.line_index(&own).position(offset);
    let found = match references::ask(session, file, at, true) {
        Err(Reason::Failed(_)) => Vec::new(),
        other => other?,
    };
    let mut positions = BTreeMap::<_, Vec<_>>::new();
    for it in found {
        if let Some(real) = position::path(&it.uri) {
            positions.entry(real).or_default().push(it.range.start);
        }
    }
    let convert = |(real, positions): (PathBuf, Vec<_>)| {
        let text = text_of(&real)?;
        let index = session.line_index(&text);
        let offsets = positions.into_iter().map(|it| index.offset(it)).collect();
        Some((real, (text, offsets)))
    };
    Ok(positions.into_iter().filter_map(convert).collect())
}
