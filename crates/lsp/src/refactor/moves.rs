//! Updates the imports that moving files would break.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use gen_lsp_types as lsp;
use vfs::{Location, RelPath};

use super::changes::{self, Failure, Refactoring, Refusal};
use crate::error::{Reason, Unavailable};
use crate::position::uri;
use crate::references;
use crate::servers::Servers;
use crate::session::Session;
use crate::setup::Call;

/// A file, and where it goes.
type Move = (Location, Location);

impl Servers {
    /// Returns what each server of the moved files would change, before they are moved.
    pub fn follow_moves(
        &self,
        call: &Call,
        moves: &[Move],
        importers: &[RelPath],
    ) -> Vec<Result<Refactoring, Unavailable>> {
        let mut groups = BTreeMap::new();
        for it in moves {
            if let Some(spec) = call.spec_for(&it.0.real) {
                let (_, group) = groups.entry(spec.key()).or_insert((spec, Vec::new()));
                group.push(it);
            }
        }
        let deadlines = [call.deadline(call.setup.timing.refactor); 2];
        let results = groups.into_values().map(|(spec, moves)| {
            let result = self.ask(call, &spec, spec.follows_moves, deadlines, |session| {
                plan(session, &moves, importers).map_err(|failure| match failure {
                    Failure::Unavailable(reason) => reason,
                    Failure::Refused(Refusal::Server(message)) => Reason::Failed(message),
                    Failure::Refused(_) => Reason::Failed("would change a denied file".into()),
                })
            });
            result.map_err(|reason| match reason {
                Reason::NoServer => Unavailable::new(&spec.name, unsupported()),
                other => Unavailable::new(&spec.name, other),
            })
        });
        results.collect()
    }
}

fn unsupported() -> Reason {
    Reason::Failed("does not update imports".into())
}

/// A server answers for each move as if it were the only one. So a relative import between two moved
/// files is taken from the imported file's move, and made to start in the importer's new folder.
fn plan(
    session: &mut Session,
    moves: &[&Move],
    importers: &[RelPath],
) -> Result<Refactoring, Failure> {
    if !session.connection.state().offers_moves {
        return Err(unsupported().into());
    }
    let (mut result, mut own_imports) = (Refactoring::default(), Vec::new());
    for (index, (from, to)) in moves.iter().enumerate() {
        let (deadline, importers) = (session.deadline, if index == 0 { importers } else { &[] });
        references::prepare(session, from, &|| importers.to_vec(), deadline)?;
        let answer = ask(session, &from.real, &to.real)?;
        let (own, mut others): (Vec<_>, Vec<_>) =
            (answer.files.into_iter()).partition(|it| it.file.real == from.real);
        for file in &mut others {
            if let Some((from, to)) = moves.iter().find(|it| it.0.real == file.file.real) {
                for (_, import) in &mut file.changes {
                    rebase(import, &from.real, &to.real);
                }
            }
        }
        result.merge(others)?;
        own_imports.extend(own);
        result.server = answer.server;
    }
    result.merge(own_imports)?;
    Ok(result)
}

pub(super) fn ask(session: &mut Session, from: &Path, to: &Path) -> Result<Refactoring, Failure> {
    changes::request(session, |session| {
        let params = lsp::RenameFilesParams::new(vec![lsp::FileRename::new(uri(from), uri(to))]);
        Ok(session.request::<lsp::WillRenameFilesRequest, _>(params)?)
    })
}

/// Makes a relative import that is right in the file `from` right in the file `to`.
fn rebase(import: &mut String, from: &Path, to: &Path) {
    let is_relative = import.starts_with("./") || import.starts_with("../") || import == ".";
    let (true, Some(old_folder), Some(new_folder)) = (is_relative, from.parent(), to.parent())
    else {
        return;
    };
    let mut target = old_folder.to_owned();
    for part in Path::new(import).components() {
        match part {
            Component::ParentDir => drop(target.pop()),
            Component::Normal(name) => target.push(name),
            _ => {}
        }
    }
    let shared = new_folder.iter().zip(&target).take_while(|(a, b)| a == b);
    let shared = shared.count();
    let mut relative = PathBuf::from_iter(new_folder.iter().skip(shared).map(|_| ".."));
    if relative.as_os_str().is_empty() {
        relative.push(".");
    }
    relative.extend(target.iter().skip(shared));
    *import = relative.to_string_lossy().into_owned();
}
