//! Holds each call between the write that made it and the read that collects it.
//!
//! Invariant: a call is handed to one reader at a time, and only to one in its writer's session.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::ancestry::Ancestry;
use super::invocation::Invocation;

const LIFETIME: Duration = Duration::from_secs(15 * 60);
const MAX_SLOTS: usize = 1024;

pub(crate) struct Slot {
    pub writer: Ancestry,
    pub written: Instant,
    pub call: Arc<Invocation>,
}

impl Slot {
    fn is_for(&self, path: &str, writer: &Ancestry) -> bool {
        *self.call.path == *path && self.writer == *writer
    }
}

/// The slots are ordered from the oldest write to the newest.
#[derive(Default)]
pub(crate) struct Slots {
    slots: Vec<Slot>,
}

impl Slots {
    /// Stores a call in place of its writer's earlier one. A full table drops its oldest slot.
    pub fn put(&mut self, slot: Slot) {
        let same = |other: &Slot| other.is_for(&slot.call.path, &slot.writer);
        let slots = &mut self.slots;
        if slots.iter().any(|it| same(it) && it.written > slot.written) {
            return;
        }
        slots.retain(|other| !same(other));
        let index = slots.partition_point(|other| other.written <= slot.written);
        slots.insert(index, slot);
        if slots.len() > MAX_SLOTS {
            slots.remove(0);
        }
    }

    pub fn reset(&mut self, path: &str, writer: &Ancestry) {
        self.slots.retain(|slot| !slot.is_for(path, writer));
    }

    /// Takes the call of the writer most closely related to the reader. The latest call wins a tie.
    pub fn take(&mut self, path: &str, reader: &Ancestry) -> Option<Slot> {
        let newest_first = self.slots.iter().enumerate().rev();
        let candidates = newest_first.filter(|(_, slot)| *slot.call.path == *path);
        let measured =
            candidates.filter_map(|(at, slot)| Some((reader.distance_to(&slot.writer)?, at)));
        let (_, nearest) = measured.min_by(|(a, _), (b, _)| a.cmp(b))?;
        Some(self.slots.remove(nearest))
    }

    pub fn reap(&mut self, now: Instant) {
        self.slots
            .retain(|slot| now.duration_since(slot.written) < LIFETIME);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn slot(number: usize, written: Instant) -> Slot {
        Slot {
            writer: Ancestry::default(),
            written,
            call: Invocation::new(number.to_string().into()),
        }
    }

    #[test]
    fn a_slot_is_reaped_after_fifteen_minutes() {
        let (mut slots, start) = (Slots::default(), Instant::now());
        slots.put(slot(1, start));
        slots.put(slot(2, start + Duration::from_secs(1)));
        slots.reap(start + Duration::from_secs(15 * 60));
        assert!(slots.take("1", &Ancestry::default()).is_none());
        assert!(slots.take("2", &Ancestry::default()).is_some());
    }

    #[test]
    fn the_oldest_slot_is_evicted() {
        let mut slots = Slots::default();
        (0..=MAX_SLOTS).for_each(|number| slots.put(slot(number, Instant::now())));
        assert!(slots.take("0", &Ancestry::default()).is_none());
        assert!(slots.take("1", &Ancestry::default()).is_some());
    }
}
