//! Renames and moves: the items of an edit that change other files than the one they name.
//!
//! Each is worked out on the project as it is before the call, and becomes one item for the editor.
//! What it did not reach is looked for after the call is written.

mod broken_imports;
mod by_name;
mod leftovers;
mod moves;
mod new_name;
mod rename;
mod subject;
mod unresolved;

use edit::{Item, Outcome};
use protocol::methods::edit::EditItem;
use syntax::Language;

pub use self::leftovers::{Leftover, LeftoverKind};
use self::moves::MovePlan;
pub use self::moves::Moved;
use self::rename::RenamePlan;
pub use self::rename::Renamed;
use crate::{Error, Kind, Request};

#[derive(Default)]
pub struct Refactored {
    pub renames: Vec<Renamed>,
    pub moved: Moved,
}

#[derive(Default)]
pub(super) struct Plan {
    renames: Vec<RenamePlan>,
    moves: MovePlan,
}

impl Request<'_> {
    /// Fills in each item of `items` whose edit is a rename or a move. An error comes with the index
    /// of its edit.
    pub(super) fn plan_refactoring(
        &self,
        edits: &[EditItem],
        items: &mut [Item],
    ) -> Result<Plan, (usize, Error)> {
        let mut plan = Plan::default();
        let is_code = |path: &str| Language::of(path.as_ref()).is_some_and(Language::is_code);
        let has_other_edits = items.iter().any(|it| match it {
            Item::Replace { path, .. }
            | Item::Write { path, .. }
            | Item::Insert { path, .. }
            | Item::Remove { path, .. }
            | Item::Delete { path } => is_code(path),
            Item::Move { .. } | Item::Rewrite(_) => false,
        });
        for (index, edit) in edits.iter().enumerate() {
            let (earlier, rest) = items.split_at_mut(index);
            let (Some(Item::Rewrite(rewrite)), Some(target), Some(new)) =
                (rest.first_mut(), &edit.path, &edit.rename)
            else {
                continue;
            };
            let (mut planned, mut changes) =
                (self.plan_rename(target, new, has_other_edits)).map_err(|it| (index, it))?;
            for item in earlier {
                if let Item::Rewrite(earlier) = item {
                    (planned.drop_repeated(&mut changes, earlier)).map_err(|it| (index, it))?;
                }
            }
            if let Some(other) = plan.renames.iter().find(|it| it.clashes_with(&planned)) {
                let message = format!(
                    "an earlier edit renames {} in the same files; make the two in separate calls",
                    other.describe()
                );
                return Err((index, Error::new(Kind::Conflict, message)));
            }
            *rewrite = changes;
            plan.renames.push(planned);
        }
        plan.moves = self.plan_moves(items);
        Ok(plan)
    }

    pub(super) fn finish_refactoring(&self, plan: Plan, outcome: &Outcome) -> Refactored {
        let renames = plan.renames.into_iter();
        Refactored {
            renames: renames.map(|it| self.finish_rename(it)).collect(),
            moved: self.finish_moves(plan.moves, outcome),
        }
    }
}

/// Runs `edit`. An item after a rename may quote the text as its author last saw it, so if some text
/// is not found, the call is tried once more with its renames last.
pub(super) fn apply(
    items: &mut [Item],
    edit: impl Fn(&[Item]) -> edit::Result<Outcome>,
) -> edit::Result<Outcome> {
    let error = match edit(items) {
        Err(error) if matches!(error.cause(), edit::Error::NoMatch { .. }) => error,
        other => return other,
    };
    let mut has_rename = false;
    for item in &mut *items {
        if let Item::Rewrite(rewrite) = item {
            has_rename |= !std::mem::replace(&mut rewrite.is_last, true);
        }
    }
    match has_rename.then(|| edit(items)) {
        Some(Err(second)) if second.nothing_was_written() => Err(error),
        Some(result) => result,
        None => Err(error),
    }
}
