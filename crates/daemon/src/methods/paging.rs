//! Cuts a list to what was asked for, and to what fits a frame.

use protocol::frame::{self, MAX_PAYLOAD_BYTES};
use serde::Serialize;

/// Returns the items that `skip` and `limit` select, and whether any were left after them.
pub(super) fn page<T: Serialize>(
    items: impl IntoIterator<Item = T>,
    skip: Option<usize>,
    limit: usize,
) -> (Vec<T>, bool) {
    within(
        items.into_iter().skip(skip.unwrap_or(0)),
        limit,
        MAX_PAYLOAD_BYTES,
    )
}

/// Returns as many items as fit a frame, and whether any were left.
pub(super) fn fitting<T: Serialize>(items: impl IntoIterator<Item = T>) -> (Vec<T>, bool) {
    within(items, usize::MAX, MAX_PAYLOAD_BYTES)
}

pub(super) fn within<T: Serialize>(
    items: impl IntoIterator<Item = T>,
    limit: usize,
    budget: usize,
) -> (Vec<T>, bool) {
    let (mut taken, mut bytes) = (Vec::new(), 0);
    for item in items {
        bytes += listed_length(&item);
        if taken.len() == limit || bytes > budget {
            return (taken, true);
        }
        taken.push(item);
    }
    (taken, false)
}

/// Returns the bytes that an item takes in a JSON list, with its comma.
pub(super) fn listed_length(item: &impl Serialize) -> usize {
    frame::json_length(item) + 1
}
