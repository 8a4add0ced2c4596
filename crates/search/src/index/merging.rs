//! Chooses the shards whose files move to a new segment.
//!
//! Moving files out of a segment that another worktree uses frees nothing and costs a copy, so
//! such a segment is left alone unless queries would suffer.

use foldhash::HashMap;

use super::manifest::SegmentId;
use super::shard::Shard;

/// A segment covers about this much source, which bounds a builder's memory.
pub(super) const SEGMENT_BYTES: u64 = 64 << 20;
/// A shard this small joins any batch.
const TINY_BYTES: u64 = 512 << 10;
/// With more small shards than this, even shared ones are merged, since each costs every query.
const MAX_SMALL_SHARDS: usize = 16;

/// `batch` is the size of the files that are to be indexed anyway, if there are any. `others` has
/// the live bytes of the other worktrees.
///
/// Only shards of similar size merge, so a byte is indexed a logarithmic number of times.
pub(super) fn shards_to_move<'a>(
    shards: impl Iterator<Item = &'a Shard>,
    others: &HashMap<SegmentId, u64>,
    mut batch: Option<u64>,
) -> Vec<&'a Shard> {
    let mut shards = Vec::from_iter(shards);
    shards.sort_by_key(|shard| shard.live_bytes);
    let of_others = |shard: &Shard| others.get(&shard.stored.id).copied();
    let used = |shard: &Shard| {
        shard
            .live_bytes
            .saturating_add(of_others(shard).unwrap_or(0))
    };
    let unused = |shard: &Shard| shard.stored.source_bytes.saturating_sub(used(shard));
    // What one branch does not use, the last one may, so it is kept up to the size of the live part.
    let live: u64 = shards.iter().map(|it| it.live_bytes).sum();
    let is_wasteful = shards.iter().map(|it| unused(it)).sum::<u64>() > live.max(TINY_BYTES);
    let small = shards
        .iter()
        .filter(|it| it.live_bytes <= SEGMENT_BYTES / 8);
    let is_crowded = small.count() > MAX_SMALL_SHARDS;
    batch = batch.or(is_crowded.then_some(0));
    shards.retain(|shard| {
        let is_similar =
            |bytes: u64| shard.live_bytes <= (2 * bytes).clamp(TINY_BYTES, SEGMENT_BYTES / 2);
        let may_copy =
            of_others(shard).is_none() || is_crowded && shard.live_bytes <= SEGMENT_BYTES / 8;
        let moves =
            is_wasteful && unused(shard) > used(shard) || may_copy && batch.is_some_and(is_similar);
        if moves {
            *batch.get_or_insert(0) += shard.live_bytes;
        }
        moves
    });
    shards
}
