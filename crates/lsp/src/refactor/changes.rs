//! Turns a server's workspace edit into byte ranges of known texts.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use gen_lsp_types::{self as lsp, Uri};
use vfs::{Location, RelPath};

use crate::error::Reason;
use crate::messages::{DocumentChange, RawTextEdit, RawWorkspaceEdit};
use crate::session::Session;
use crate::{meanings, position};

/// A request is sent this many times, while its answer names files that the server read by itself.
const MAX_ATTEMPTS: usize = 4;

#[derive(Debug, Clone)]
pub struct FileChanges {
    pub file: Location,
    /// The decoded and masked text that the ranges refer to.
    pub text: Arc<str>,
    /// The ranges are in order, and do not overlap.
    pub changes: Vec<(Range<usize>, String)>,
}

#[derive(Debug, Default)]
pub struct Refactoring {
    pub server: String,
    pub files: Vec<FileChanges>,
    /// The files and folders to move, once the texts are changed.
    pub moves: Vec<(PathBuf, PathBuf)>,
    /// The reason why the server may have missed some places.
    pub caveat: Option<String>,
    /// A line of each other member that is renamed too, since the types would otherwise not match.
    pub followed: Vec<(RelPath, usize)>,
}

/// Why a refactoring must not be made, by a server or by any other means.
#[derive(Debug)]
pub enum Refusal {
    /// This completes a sentence that starts with the server's name.
    Server(String),
    /// A file that would change cannot be read under the caller's policy.
    Policy(vfs::Error),
    /// At this line the new name already means something else.
    Collision(RelPath, usize),
    /// The rename would bring in this error, and no further renaming removes it.
    NewError {
        path: RelPath,
        line: usize,
        message: String,
    },
}

pub(super) enum Failure {
    Unavailable(Reason),
    Refused(Refusal),
}

impl From<Reason> for Failure {
    fn from(reason: Reason) -> Self {
        Self::Unavailable(reason)
    }
}

impl Failure {
    pub fn refused(message: impl Into<String>) -> Self {
        Self::Refused(Refusal::Server(message.into()))
    }
}

impl FileChanges {
    /// Returns the changed text of each of `files` that the server takes.
    pub(super) fn texts_for<'a>(
        session: &Session,
        files: &'a [Self],
    ) -> Vec<(&'a Location, Arc<str>)> {
        let served = files.iter().filter(|it| session.spec.serves(&it.file.real));
        served.map(|it| (&it.file, it.applied().into())).collect()
    }

    pub(super) fn changes_at(&self, offset: usize) -> bool {
        (self.changes.binary_search_by_key(&offset, |it| it.0.start)).is_ok()
    }

    /// Returns where each change starts once all are applied.
    pub(super) fn new_starts(&self) -> Vec<usize> {
        let (mut added, mut removed) = (0, 0);
        let start = |(range, new): &(Range<usize>, String)| {
            let start = range.start + added - removed;
            (added, removed) = (added + new.len(), removed + range.len());
            start
        };
        self.changes.iter().map(start).collect()
    }

    /// Maps an offset back to the text before the changes. For one inside a change, the error is
    /// that change's start.
    pub(super) fn earlier_offset(&self, offset: usize) -> Result<usize, usize> {
        let starts = self.new_starts();
        let Some(index) = starts.partition_point(|&it| it <= offset).checked_sub(1) else {
            return Ok(offset);
        };
        let (range, new) = &self.changes[index];
        let beyond = offset.checked_sub(starts[index] + new.len());
        Ok(range.end + beyond.ok_or(range.start)?)
    }

    fn applied(&self) -> String {
        let (mut text, mut copied) = (String::with_capacity(self.text.len()), 0);
        for (range, new) in &self.changes {
            text.extend([&self.text[copied..range.start], new]);
            copied = range.end;
        }
        text + &self.text[copied..]
    }
}

impl Refactoring {
    /// Returns whether a change starts at `offset` of `file`.
    pub(super) fn covers(&self, file: &Location, offset: usize) -> bool {
        let own = self.files.iter().find(|it| it.file.real == file.real);
        own.is_some_and(|it| it.changes_at(offset))
    }

    /// Adds the changes of `other`, except those that touch a range which is changed already.
    pub(super) fn merge(&mut self, other: Vec<FileChanges>) -> Result<(), Failure> {
        for mut file in other {
            let Some(own) = (self.files.iter_mut()).find(|it| it.file.real == file.file.real)
            else {
                self.files.push(file);
                continue;
            };
            if own.text != file.text {
                return Err(Reason::Busy.into());
            }
            let overlaps =
                |a: &Range<usize>, b: &Range<usize>| a == b || a.start < b.end && b.start < a.end;
            (file.changes).retain(|new| !own.changes.iter().any(|it| overlaps(&it.0, &new.0)));
            own.changes.extend(file.changes);
            own.changes.sort_by_key(|it| (it.0.start, it.0.end));
        }
        Ok(())
    }
}

/// Asks for the changes that rename the name at `offset`.
pub(super) fn rename_at(
    session: &mut Session,
    file: &Location,
    offset: usize,
    new: &str,
) -> Result<Refactoring, Failure> {
    let text = session.open(file)?;
    let position = session.line_index(&text).position(offset);
    request(session, |session| {
        let params = lsp::RenameParams {
            text_document_position_params: meanings::place(file, position),
            new_name: new.into(),
            work_done_progress_params: Default::default(),
        };
        match session.request::<lsp::RenameRequest, _>(params) {
            // A server that knows the symbol has a reason to refuse.
            Err(Reason::Failed(message)) => {
                match meanings::definitions(session, file, position)?.is_empty() {
                    true => Err(Reason::unknown_symbol().into()),
                    false => Err(Failure::refused(message.replacen(
                        "could not answer",
                        "refuses",
                        1,
                    ))),
                }
            }
            other => Ok(other?),
        }
    })
}

/// Sends a request until every file in its answer is one whose text the server had from us. What it
/// reads from disk may be older, and has the BOM and the secrets that our text lacks.
pub(super) fn request(
    session: &mut Session,
    ask: impl Fn(&Session) -> Result<Option<RawWorkspaceEdit>, Failure>,
) -> Result<Refactoring, Failure> {
    for _ in 0..MAX_ATTEMPTS {
        let mut result = Refactoring {
            server: session.spec.name.clone(),
            caveat: session.caveat(),
            ..Refactoring::default()
        };
        let mut is_settled = true;
        for (real, edits) in by_file(ask(session)?.unwrap_or_default(), &mut result.moves)? {
            let policy = |error| Failure::Refused(Refusal::Policy(error));
            let file = session.vfs.resolve_path(&real).map_err(policy)?;
            let is_served = session.spec.serves(&file.real);
            let text = if is_served {
                let known = (session.documents.open.get(&file.real)).map(|it| it.text.clone());
                let text = session.open(&file)?;
                is_settled &= known.as_ref() == Some(&text);
                text
            } else {
                let bytes = session.vfs.read(&file).map_err(policy)?.bytes;
                vfs::text::decode(&bytes).text.into()
            };
            let changes = ranges(session, &text, edits)?;
            // A file that cannot be opened is counted in as it is on disk.
            let is_shifted = |(range, _): &(Range<usize>, String)| {
                let line = text[..range.end].rsplit('\n').next().unwrap_or_default();
                line.contains("[masked:")
            };
            if !is_served && changes.iter().any(is_shifted) {
                let path = session.vfs.show(&file.path);
                return Err(Failure::refused(format!(
                    "would change a line of {path} that holds a secret"
                )));
            }
            if !changes.is_empty() {
                result.merge(vec![FileChanges {
                    file,
                    text,
                    changes,
                }])?;
            }
        }
        if is_settled {
            return Ok(result);
        }
    }
    Err(Reason::Busy.into())
}

/// Groups the edits under the paths that their files have now, and notes the moves.
fn by_file(
    edit: RawWorkspaceEdit,
    moves: &mut Vec<(PathBuf, PathBuf)>,
) -> Result<BTreeMap<PathBuf, Vec<RawTextEdit>>, Failure> {
    let path = |uri: &Uri| {
        position::path(uri).ok_or_else(|| Failure::refused("would change what is not a file"))
    };
    let mut files = BTreeMap::<_, Vec<_>>::new();
    let Some(changes) = edit.document_changes else {
        for (uri, edits) in edit.changes.unwrap_or_default() {
            files.entry(path(&Uri(uri))?).or_default().extend(edits);
        }
        return Ok(files);
    };
    for change in changes {
        match change {
            DocumentChange::Edit {
                text_document,
                edits,
            } => {
                let now = (moves.iter().rev()).fold(path(&text_document.uri)?, before_move);
                files.entry(now).or_default().extend(edits);
            }
            DocumentChange::Move { old_uri, new_uri } => {
                moves.push((path(&old_uri)?, path(&new_uri)?));
            }
            DocumentChange::Other { kind } => {
                return Err(Failure::refused(format!("would {kind} a file")));
            }
        }
    }
    Ok(files)
}

fn before_move(path: PathBuf, (from, to): &(PathBuf, PathBuf)) -> PathBuf {
    let moved = |rest: &Path| from.iter().chain(rest).collect();
    path.strip_prefix(to).map(moved).unwrap_or(path.clone())
}

fn ranges(
    session: &Session,
    text: &str,
    edits: Vec<RawTextEdit>,
) -> Result<Vec<(Range<usize>, String)>, Failure> {
    let index = session.line_index(text);
    let convert = |it: RawTextEdit| {
        let range = index.offset(it.range.start)..index.offset(it.range.end);
        (range, it.new_text)
    };
    let mut changes = Vec::from_iter(edits.into_iter().map(convert));
    changes.sort_by_key(|it| (it.0.start, it.0.end));
    changes.dedup();
    if changes.iter().any(|it| it.0.start > it.0.end)
        || changes.array_windows().any(|[a, b]| a.0.end > b.0.start)
    {
        return Err(Failure::refused("gave edits that overlap"));
    }
    changes.retain(|(range, new)| text[range.clone()] != *new);
    Ok(changes)
}
