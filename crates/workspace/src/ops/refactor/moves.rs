//! Has a language server update the importers of moved files, and finds those that it did not.

use std::collections::BTreeSet;

use edit::{Action, Item, Outcome, Rewrite};
use lsp::Unavailable;
use protocol::{OmissionReason, Omissions};
use syntax::{Direction, Language, Lines, Spelling, Unresolved};
use vfs::{Location, RelPath};

use super::leftovers::{Leftover, LeftoverKind};
use crate::Request;
use crate::ops::affected::{importers_of, module_name};

/// The importers of this many moved files are looked up in one call.
const MAX_MOVES: usize = 200;
/// Of the lines that mention a moved file, the first with one of these is shown.
const IMPORT_WORDS: &str =
    "import from require require_once require_relative include include_once use mod source";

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
    /// Each moved file, where it goes, and the files that import it.
    moves: Vec<(Location, Location, Vec<RelPath>)>,
    /// Each file of code that changes its folder, and its imports that lead nowhere even before.
    unresolved: Vec<(RelPath, BTreeSet<String>)>,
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
            let importers = match plan.moves.len() < MAX_MOVES {
                true => self.direct_importers(&from.path, omitted),
                false => None,
            };
            let Some(importers) = importers else {
                omitted.add(OmissionReason::UnknownImporters, [self.show(&from.path)]);
                continue;
            };
            // A file's own imports may be relative to its folder.
            if is_code(&from) && (!importers.is_empty() || from.real.parent() != to.real.parent()) {
                to_ask.push((from.clone(), to.clone()));
                last = Some(item);
            }
            if is_code(&from) && from.real.parent() != to.real.parent() {
                let known = self
                    .unresolved_imports(&from.path)
                    .into_iter()
                    .map(|it| it.import);
                plan.unresolved.push((from.path.clone(), known.collect()));
            }
            plan.moves.push((from, to, importers));
        }
        let Some(last) = last else {
            return plan;
        };
        let importers = Vec::from_iter(plan.moves.iter().flat_map(|it| it.2.clone()));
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
        let mut result = plan.result;
        let now = |path: &RelPath| {
            let is_it = |it: &&edit::EditedFile| matches!(&it.action, Action::MovedFrom(source) if source.path == *path);
            (outcome.files.iter().find(is_it)).map_or(path.clone(), |it| it.location.path.clone())
        };
        for (from, _, importers) in plan.moves.iter().filter(|it| !it.2.is_empty()) {
            // Another file may have taken its place.
            if from.real.exists() {
                continue;
            }
            let kept = self.direct_importers(&now(&from.path), &mut Omissions::default());
            let kept = kept.unwrap_or_default();
            let name = module_name(&from.path).unwrap_or_default();
            for path in importers.iter().map(now).filter(|it| !kept.contains(it)) {
                let Ok(text) = self.resolve_listed(&path).and_then(|it| self.text_of(&it)) else {
                    continue;
                };
                let lines = Lines::new(&text);
                let spelling = Spelling::of(path.as_path());
                let mut found =
                    Vec::from_iter(spelling.offsets(&text, &name).map(|at| lines.line_at(at)));
                let is_import = |line: &usize| {
                    let code = lines.get(*line).trim_start();
                    let has = |word: &str| spelling.offsets(code, word).next().is_some();
                    IMPORT_WORDS.split(' ').any(has)
                        && !["//", "# ", "* "].iter().any(|it| code.starts_with(it))
                };
                match found.iter().any(is_import) {
                    true => found.retain(is_import),
                    false => found.truncate(1),
                }
                // A file that the call edited, and that has lost the name, has dropped its import.
                let is_edited = outcome.files.iter().any(|it| it.location.path == path);
                found.extend((found.is_empty() && !is_edited).then_some(1));
                result.broken.extend(found.into_iter().map(|line| Leftover {
                    kind: LeftoverKind::Code,
                    text: lines.get(line).to_owned(),
                    path: path.clone(),
                    cell: None,
                    line,
                }));
            }
        }
        for (from, known) in &plan.unresolved {
            let path = now(from);
            let text = self
                .resolve_listed(&path)
                .and_then(|it| self.text_of(&it))
                .unwrap_or_default();
            let lines = Lines::new(&text);
            let broken = self
                .unresolved_imports(&path)
                .into_iter()
                .filter(|it| !known.contains(&it.import));
            result.broken.extend(broken.map(|it| Leftover {
                kind: LeftoverKind::Code,
                text: lines.get(it.line).to_owned(),
                path: it.path,
                cell: None,
                line: it.line,
            }));
        }
        (result.broken).sort_by(|a, b| (&a.path, a.line).cmp(&(&b.path, b.line)));
        (result.broken).dedup_by(|a, b| (&a.path, a.line) == (&b.path, b.line));
        result
    }

    fn unresolved_imports(&self, path: &RelPath) -> BTreeSet<Unresolved> {
        let found = self
            .symbols()
            .ok()
            .and_then(|it| it.dependencies(path, Direction::Forward, 1).ok());
        found.unwrap_or_default().unresolved
    }

    fn direct_importers(&self, path: &RelPath, omitted: &mut Omissions) -> Option<Vec<RelPath>> {
        let (direct, _) = importers_of(&self.symbols().ok()?, path, 1, omitted).ok()?;
        Some(direct)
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
