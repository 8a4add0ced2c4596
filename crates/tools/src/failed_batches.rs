//! Keeps a batch that failed, so that an agent can correct one item without sending all again.
//!
//! Invariant: a batch is applied only when its id is named, at most once, and never over an edit
//! that the agent has since made to one of its files.

use std::collections::{HashSet, VecDeque};
use std::path::PathBuf;

use edit::Outcome;
use protocol::methods::edit::EditItem;
use workspace::text::count;
use workspace::{EditFailure, Error, Kind, Request, Result, Target};

const MAX_BATCHES: usize = 4;
/// A batch with more text than this was not written by a model, and is not kept.
const MAX_BYTES: usize = 1 << 20;

#[derive(Default)]
pub(crate) struct FailedBatches {
    batches: VecDeque<Batch>,
    last_id: u64,
}

struct Batch {
    id: String,
    agent: Option<String>,
    items: Vec<EditItem>,
    /// The indexes of the items that failed, in order.
    failed: Vec<usize>,
    files: HashSet<PathBuf>,
}

impl FailedBatches {
    /// Keeps `items` if only some of them failed, and returns the error with the way to retry.
    pub fn keep(&mut self, request: &Request, items: Vec<EditItem>, failure: EditFailure) -> Error {
        let EditFailure {
            mut error,
            items: failed,
        } = failure;
        let texts = items.iter().flat_map(|it| [&it.old, &it.new]).flatten();
        let is_small = texts.map(String::len).sum::<usize>() <= MAX_BYTES;
        // A command line has no next call to continue in.
        if request.caller.command_line || !is_small || !(1..items.len()).contains(&failed.len()) {
            return error;
        }
        self.last_id += 1;
        let id = self.last_id.to_string();
        let numbers = Vec::from_iter(failed.iter().map(|index| (index + 1).to_string()));
        error.message += &format!(
            "\n[to apply all {}, send edit retry={} with only the corrected {} {} in edits]",
            items.len(),
            request.show_id(&id),
            if failed.len() == 1 { "item" } else { "items" },
            numbers.join(", "),
        );
        if self.batches.len() == MAX_BATCHES {
            self.batches.pop_front();
        }
        self.batches.push_back(Batch {
            id,
            agent: request.agent.clone(),
            files: items.iter().flat_map(|it| files_of(request, it)).collect(),
            items,
            failed,
        });
        error
    }

    /// Takes out a batch, with `corrected` in the places of its failed items. With no corrections
    /// it is tried as it was, since the cause may have been elsewhere.
    pub fn take(
        &mut self,
        request: &Request,
        id: &str,
        mut corrected: Vec<EditItem>,
    ) -> Result<Vec<EditItem>> {
        let is_named = |it: &Batch| it.id == id && it.agent == request.agent;
        let Some(position) = self.batches.iter().position(is_named) else {
            return Err(Error::new(
                Kind::NotFound,
                format!(
                    "batch {id} is not kept: it was applied or retried, or its files were edited since. Nothing was written; send every edit again, without retry"
                ),
            ));
        };
        let failures = self.batches[position].failed.len();
        if (1..failures).contains(&corrected.len()) {
            return Err(Error::bad_params(format!(
                "{failures} items of batch {id} failed, and edits corrects only {}. Nothing was written; send them all, in order",
                corrected.len()
            )));
        }
        let mut batch = self.batches.drain(position..=position);
        let (mut items, failed) = batch
            .next()
            .map(|it| (it.items, it.failed))
            .unwrap_or_default();
        // An agent that sends the other items again must not have them applied twice.
        let mut others = (0..items.len()).filter(|it| !failed.contains(it));
        if others.any(|it| corrected.contains(&items[it])) {
            if corrected.len() >= items.len() {
                return Ok(corrected);
            }
            let is_other = |item: &EditItem| {
                (0..items.len()).any(|it| !failed.contains(&it) && items[it] == *item)
            };
            corrected.retain(|it| !is_other(it));
        }
        // The last failed item takes any further corrections, since it may have been split up.
        for (nth, &index) in failed.iter().enumerate().take(corrected.len()).rev() {
            items.splice(index..=index, corrected.split_off(nth));
        }
        Ok(items)
    }

    /// Forgets the batches whose files `outcome` changed. Returns a note if `written` looks like a
    /// correction that was sent without `retry`, since the agent may think that all was applied.
    pub fn forget_outdated(
        &mut self,
        request: &Request,
        written: &[EditItem],
        outcome: &Outcome,
    ) -> Option<String> {
        let mut note = None;
        self.batches.retain(|batch| {
            let is_outdated = outcome
                .files
                .iter()
                .any(|it| batch.files.contains(&it.location.real));
            if is_outdated
                && batch.agent == request.agent
                && (1..=batch.failed.len()).contains(&written.len())
            {
                let others = count(batch.items.len() - batch.failed.len(), "other edit");
                note = Some(format!(
                    "not applied: the {others} of the batch that failed"
                ));
            }
            !is_outdated
        });
        note
    }
}

fn files_of(request: &Request, item: &EditItem) -> Vec<PathBuf> {
    let file = |target: &str| match request.target(target) {
        Ok(Target::Path { location, .. }) => Some(location.real),
        _ => request.resolve(target).ok().map(|it| it.real),
    };
    let targets = [item.path.as_deref(), item.to.as_deref()]
        .into_iter()
        .flatten();
    targets.filter_map(file).collect()
}
