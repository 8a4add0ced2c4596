//! Renames a symbol.

use std::collections::HashSet;
use std::path::Path;
use std::time::Duration;

use gen_lsp_types as lsp;
use syntax::Spelling;
use vfs::{Location, RelPath};

use super::changes::{self, Failure, FileChanges, Refactoring, Refusal};
use super::request::Rename;
use super::{collision, moves, overrides, python, structural};
use crate::error::{Reason, Unavailable};
use crate::meanings::{Meaning, Mention};
use crate::servers::{Servers, no_server};
use crate::session::Session;
use crate::setup::Call;
use crate::spec::Toolchain;
use crate::{meanings, references};

/// Past these limits, a use that rust-analyzer missed is only listed in the reply.
const MAX_CHECKED_FILES: usize = 64;
const MAX_CHECKED_MENTIONS: usize = 8;

impl Servers {
    /// Works out a rename. It waits for a server that has yet to start and load.
    pub fn rename(
        &self,
        call: &Call,
        rename: &Rename,
    ) -> Result<Result<Refactoring, (String, Refusal)>, Unavailable> {
        let spec = call.spec_for(&rename.file.real).ok_or_else(no_server)?;
        let deadlines = [call.deadline(call.setup.timing.refactor); 2];
        let result = self.ask(call, &spec, true, deadlines, |session| {
            match plan(session, rename, call.setup.timing.answer) {
                Ok(refactoring) => Ok(Ok(refactoring)),
                Err(Failure::Refused(refusal)) => Ok(Err((spec.name.clone(), refusal))),
                Err(Failure::Unavailable(reason)) => Err(reason),
            }
        });
        result.map_err(|reason| Unavailable::new(&spec.name, reason))
    }
}

fn plan(
    session: &mut Session,
    rename: &Rename,
    check_timeout: Duration,
) -> Result<Refactoring, Failure> {
    if !session.connection.state().offers_rename {
        return Err(Reason::Failed("does not rename".into()).into());
    }
    let deadline = session.deadline;
    if *references::prepare(session, rename.file, &|| rename.mentions.to_vec(), deadline)?
        != *rename.text
    {
        return Err(Reason::Busy.into());
    }
    let (file, offset) = definition(session, rename)?;
    let mut result = changes::rename_at(session, &file, offset, rename.new)?;
    // rust-analyzer gives a module's moves alone, and expects to be asked about those in turn.
    if result.files.is_empty() && session.connection.state().offers_moves {
        for (from, to) in result.moves.clone() {
            result.merge(moves::ask(session, &from, &to)?.files)?;
        }
    }
    // pyright declines a symbol that is defined in a file which its settings leave out.
    if result.files.is_empty()
        && session.spec.toolchain == Toolchain::Python
        && !file.path.is_outside_root()
    {
        let text = session.open(&file)?;
        if meanings::is_definition(session, &file, &text, offset)? {
            let changes = vec![(offset..offset + rename.old.len(), rename.new.to_owned())];
            let file = file.clone();
            result.files.push(FileChanges {
                file,
                text,
                changes,
            });
        }
    }
    if result.files.is_empty() {
        return Err(why_nothing(session, rename)?);
    }
    match session.spec.toolchain {
        Toolchain::Python => {
            python::complete(session, rename, &mut result)?;
            python::alias_imports(rename, &mut result);
        }
        _ => follow_exports(session, &mut result, rename)?,
    }
    if file.real.extension().is_some_and(|it| it == "rs") && result.moves.is_empty() {
        follow_other_crates(session, (&file, offset), rename, &mut result)?;
    }
    if result.moves.is_empty() {
        collision::check(session, rename, (&file, offset), &result.files)?;
    }
    // A server that publishes would take too long for each trial.
    if rename.is_member
        && session.spec.toolchain.matches_types_by_shape()
        && !session.connection.publishes_diagnostics()
    {
        if !rename.has_other_edits {
            structural::complete(session, rename, &mut result, check_timeout)?;
        }
        if let Some(refusal) = overrides::find(session, rename, &result.files)? {
            return Err(Failure::Refused(refusal));
        }
    }
    Ok(result)
}

/// Explains why the server has no changes for a name.
fn why_nothing(session: &Session, rename: &Rename) -> Result<Failure, Reason> {
    let position = session.line_index(rename.text).position(rename.offset);
    let places = meanings::definitions(session, rename.file, position)?;
    let (old, root) = (rename.old, session.vfs.root());
    let is_own = |path: &Path| {
        session
            .vfs
            .sync()
            .is_ok_and(|it| it.get(&RelPath::within(root, path)).is_some())
    };
    Ok(match places.first() {
        Some((path, _)) if !is_own(path) && *path != rename.file.real => Failure::refused(format!(
            "finds {old} in a dependency, where it cannot be renamed"
        )),
        Some((path, start)) if *path != rename.file.real && *start == lsp::Position::new(0, 0) => {
            Failure::refused(format!(
                "does not rename the module {old}; move its file with `to`"
            ))
        }
        _ => Reason::unknown_symbol().into(),
    })
}

/// Goes from a use to its definition, because TypeScript renames an imported name only in the one
/// file, by giving it an alias.
fn definition(session: &mut Session, rename: &Rename) -> Result<(Location, usize), Failure> {
    let position = session.line_index(rename.text).position(rename.offset);
    let places = meanings::definitions(session, rename.file, position)?;
    if let [(path, position)] = &places[..]
        && session.spec.serves(path)
        && let Ok(file) = session.vfs.resolve_path(path)
        && let Ok(text) = session.open(&file)
        && let offset = session.line_index(&text).offset(*position)
        && let Some(after) = text[offset..].strip_prefix(rename.old)
        && !after.starts_with(|c: char| c.is_alphanumeric() || c == '_')
    {
        return Ok((file, offset));
    }
    Ok((rename.file.clone(), rename.offset))
}

/// A Rust file may be a module of several crates, as `tests/common/mod.rs` is, and rust-analyzer
/// renames in only one. This asks again from each other file that uses the same definition.
fn follow_other_crates(
    session: &mut Session,
    (file, offset): (&Location, usize),
    rename: &Rename,
    result: &mut Refactoring,
) -> Result<(), Failure> {
    let is_rust = |it: &&RelPath| it.as_bytes().ends_with(b".rs");
    for path in rename
        .mentions
        .iter()
        .filter(is_rust)
        .take(MAX_CHECKED_FILES)
    {
        let is_missed = |it: &Location| result.files.iter().all(|own| own.file.real != it.real);
        let other = session
            .vfs
            .resolve_path(path.as_path())
            .ok()
            .filter(is_missed);
        let Some((other, text)) = other.and_then(|it| Some((it.clone(), session.open(&it).ok()?)))
        else {
            continue;
        };
        let offsets = Spelling::of(&other.real).offsets(&text, rename.old);
        let mention = |offset| Mention {
            file: &other,
            offset,
        };
        let mut found = [Meaning::NotAsked; MAX_CHECKED_MENTIONS];
        let mut mentions = Vec::from_iter(offsets.map(mention).zip(&mut found));
        meanings::resolve(
            session,
            rename.old,
            &[Mention { file, offset }],
            &mut mentions,
        )?;
        if let Some((used, _)) = mentions.iter().find(|it| *it.1 == Meaning::Symbol) {
            result.merge(changes::rename_at(session, &other, used.offset, rename.new)?.files)?;
        }
    }
    Ok(())
}

/// TypeScript keeps the old name where it is exported again, as `export { new as old }`. This renames
/// each such export too, and so reaches what imports it.
fn follow_exports(
    session: &mut Session,
    result: &mut Refactoring,
    rename: &Rename,
) -> Result<(), Failure> {
    let alias = format!("{} as {}", rename.new, rename.old);
    let mut followed = HashSet::new();
    loop {
        let next = result.files.iter_mut().find_map(|it| {
            let (range, new) = it.changes.iter_mut().find(|(_, new)| *new == alias)?;
            rename.new.clone_into(new);
            Some((it.file.clone(), range.start))
        });
        let Some((file, offset)) = next else {
            return Ok(());
        };
        if followed.insert((file.real.clone(), offset)) {
            result.merge(changes::rename_at(session, &file, offset, rename.new)?.files)?;
        }
    }
}
