//! Has a language server update the importers of moved files.

use std::collections::BTreeSet;

use edit::{Item, Outcome, Rewrite};
use lsp::Unavailable;
use protocol::{OmissionReason, Omissions};
use syntax::Language;
use vfs::Location;

use super::broken_imports::ImportsBefore;
use super::leftovers::Leftover;
use crate::Request;

/// The importers of this many moved files are looked up in one call.
const MAX_MOVES: usize = 200;

#[derive(Default)]
pub struct Moved {
    /// The servers that updated imports.
    pub servers: BTreeSet<String>,
    /// The imports of the moved files, and in them, that no longer lead where they did.
    pub broken: Vec<Leftover>,
    /// Why no server updated them.
    pub reasons: Vec<Unavailable>,
    pub omitted: Omissions,
}

#[derive(Default)]
pub(super) struct MovePlan {
    result: Moved,
    moves: Vec<ImportsBefore>,
}

impl Request<'_> {
    /// Gives the last move of `items` the servers' changes for all of them. A move never fails for
    /// want of these.
    pub(super) fn plan_moves(&self, items: &mut [Item]) -> MovePlan {
        let (mut plan, mut last) = (MovePlan::default(), None);
        let is_code = |it: &Location| Language::of(&it.real).is_some_and(Language::is_code);
        let mut to_ask = Vec::new();
        for item in items {
            let Item::Move { path, to } = &*item else {
                continue;
            };
            let (Ok(from), Ok(to)) = (self.resolve(path), self.resolve(to)) else {
                continue;
            };
            let is_link = self.root().join(from.path.as_path()).is_symlink();
            if !from.real.is_file() || is_link || to.real.exists() {
                continue;
            }
            let omitted = &mut plan.result.omitted;
            let before =
                (plan.moves.len() < MAX_MOVES).then(|| self.imports_before(&from, &to, omitted));
            let Some(before) = before.flatten() else {
                omitted.add(OmissionReason::UnknownImporters, [self.show(&from.path)]);
                continue;
            };
            // A file's own imports may be relative to its folder.
            if is_code(&from)
                && (!before.importers.is_empty() || from.real.parent() != to.real.parent())
            {
                to_ask.push((from, to));
                last = Some(item);
            }
            plan.moves.push(before);
        }
        let Some(last) = last else {
            return plan;
        };
        let importers = Vec::from_iter(plan.moves.iter().flat_map(|it| it.importers.clone()));
        let answers =
            self.with_servers(|servers, call| servers.follow_moves(call, &to_ask, &importers));
        let mut rewrite = Rewrite {
            is_last: true,
            ..Rewrite::default()
        };
        for answer in answers.unwrap_or_default() {
            match answer {
                Ok(refactoring) => {
                    let server = refactoring.server.clone();
                    let mut files = self.rewrite_of(refactoring).unwrap_or_default().files;
                    // An importer that may not be edited is listed, and does not stop the move.
                    files.retain(|it| self.may_edit(&it.path));
                    plan.result
                        .servers
                        .extend((!files.is_empty()).then_some(server));
                    rewrite.files.extend(files);
                }
                Err(reason) => plan.result.reasons.push(reason),
            }
        }
        if let (Item::Move { path, to }, false) = (&*last, rewrite.files.is_empty()) {
            rewrite.moves.push((path.clone(), to.clone()));
            *last = Item::Rewrite(rewrite);
        }
        plan
    }

    pub(super) fn finish_moves(&self, plan: MovePlan, outcome: &Outcome) -> Moved {
        Moved {
            broken: self.broken_imports(&plan.moves, outcome),
            ..plan.result
        }
    }

    pub(super) fn may_edit(&self, path: &str) -> bool {
        self.resolve(path).is_ok_and(|it| {
            let is_writable = it
                .real
                .metadata()
                .is_ok_and(|it| !it.permissions().readonly());
            let protection = self.policy().edit_protection();
            is_writable
                && !it.path.is_outside_root()
                && protection.reason(it.path.as_path()).is_none()
        })
    }
}
