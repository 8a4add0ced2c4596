//! Holds each call between the write that made it and the read that collects it.
//!
//! Invariant: a call is handed to one reader at a time, and only to one in its writer's session.

use std::time::{Duration, Instant};

use super::ancestry::Ancestry;

const LIFETIME: Duration = Duration::from_secs(15 * 60);
const MAX_SLOTS: usize = 1024;

pub(crate) struct Slot<T> {
    pub inode: u64,
    pub writer: Ancestry,
    pub written: Instant,
    pub call: T,
}

pub(crate) struct Slots<T>(Vec<Slot<T>>);

impl<T> Default for Slots<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Slots<T> {
    /// Of two calls by one writer, the later stays. When the table is full, the oldest goes.
    pub fn put(&mut self, slot: Slot<T>) {
        let same = |other: &Slot<T>| other.inode == slot.inode && other.writer == slot.writer;
        if self
            .0
            .iter()
            .any(|other| same(other) && other.written > slot.written)
        {
            return;
        }
        self.0.retain(|other| !same(other));
        let place = self
            .0
            .partition_point(|other| other.written <= slot.written);
        self.0.insert(place, slot);
        if self.0.len() > MAX_SLOTS {
            self.0.remove(0);
        }
    }

    pub fn reset(&mut self, inode: u64, writer: &Ancestry) {
        self.0
            .retain(|slot| slot.inode != inode || slot.writer != *writer);
    }

    /// The call of the nearest writer; of equally near ones, the latest.
    pub fn take(&mut self, inode: u64, reader: &Ancestry) -> Option<Slot<T>> {
        let candidates = self
            .0
            .iter()
            .enumerate()
            .rev()
            .filter(|(_, slot)| slot.inode == inode);
        let measured =
            candidates.filter_map(|(at, slot)| Some((reader.distance_to(&slot.writer)?, at)));
        let (_, nearest) = measured.min_by(|(a, _), (b, _)| a.cmp(b))?;
        Some(self.0.remove(nearest))
    }

    pub fn reap(&mut self, now: Instant) {
        self.0
            .retain(|slot| now.duration_since(slot.written) < LIFETIME);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn slot(inode: u64, written: Instant) -> Slot<()> {
        let writer = Ancestry::default();
        Slot {
            inode,
            writer,
            written,
            call: (),
        }
    }

    #[test]
    fn a_slot_is_reaped_after_fifteen_minutes() {
        let (mut slots, start) = (Slots::default(), Instant::now());
        slots.put(slot(1, start));
        slots.put(slot(2, start + Duration::from_secs(1)));
        slots.reap(start + Duration::from_secs(15 * 60));
        assert!(slots.take(1, &Ancestry::default()).is_none());
        assert!(slots.take(2, &Ancestry::default()).is_some());
    }

    #[test]
    fn the_oldest_slot_is_evicted() {
        let mut slots = Slots::default();
        (0..=MAX_SLOTS as u64).for_each(|inode| slots.put(slot(inode, Instant::now())));
        assert!(slots.take(0, &Ancestry::default()).is_none());
        assert!(slots.take(1, &Ancestry::default()).is_some());
    }
}
