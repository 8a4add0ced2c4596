//! Hands the events of a shared source to each watcher that asked for them.
//!
//! A key is whatever names one watch to that source.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::hash::Hash;
use std::path::PathBuf;
use std::sync::Arc;

use foldhash::HashSet;
use parking_lot::Mutex;

use super::watcher::{Event, Wake};

/// A mailbox holds this many distinct changes, which is twice what inotify queues by default.
pub(super) const CAPACITY: usize = 1 << 15;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    Written,
    Touched,
    Entry,
}

impl Kind {
    pub fn at(self, path: PathBuf) -> Event {
        match self {
            Self::Written => Event::Written(path),
            Self::Touched => Event::Touched(path),
            Self::Entry => Event::Entry(path),
        }
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Change<K> {
    pub watch: K,
    /// There is no name if the watched file or folder itself has changed.
    pub name: Option<Arc<OsStr>>,
    pub kind: Kind,
}

/// The changes that one watcher has yet to drain. A repeated change is kept once.
pub(super) struct Mailbox<K> {
    /// This is `None` once changes have been lost.
    changes: Mutex<Option<HashSet<Change<K>>>>,
    wake: Option<Wake>,
}

impl<K: Clone + Eq + Hash> Mailbox<K> {
    pub fn new(wake: Option<Wake>) -> Arc<Self> {
        let changes = Mutex::new(Some(HashSet::default()));
        Arc::new(Self { changes, wake })
    }

    /// Empties the mailbox. Returns `None` if changes were lost.
    pub fn take(&self) -> Option<HashSet<Change<K>>> {
        self.changes.lock().replace(HashSet::default())
    }

    /// Adds a change, or with `None` records a loss.
    fn put(&self, change: Option<&Change<K>>) {
        let mut guard = self.changes.lock();
        let Some(changes) = &mut *guard else { return };
        let was_empty = changes.is_empty();
        match change {
            Some(change) if changes.len() < CAPACITY => drop(changes.insert(change.clone())),
            _ => *guard = None,
        }
        drop(guard);
        if was_empty && let Some(wake) = &self.wake {
            wake();
        }
    }
}

/// The mailboxes that each watch feeds.
pub(super) struct Routes<K>(HashMap<K, Vec<Arc<Mailbox<K>>>, foldhash::fast::RandomState>);

impl<K: Clone + Eq + Hash> Routes<K> {
    pub fn new() -> Self {
        Self(HashMap::default())
    }

    pub fn subscribe(&mut self, watch: K, mailbox: &Arc<Mailbox<K>>) {
        let mailboxes = self.0.entry(watch).or_default();
        if !mailboxes.iter().any(|it| Arc::ptr_eq(it, mailbox)) {
            mailboxes.push(mailbox.clone());
        }
    }

    /// Returns whether the watch now feeds no mailbox, and so must be removed from its source.
    pub fn unsubscribe(&mut self, watch: &K, mailbox: &Arc<Mailbox<K>>) -> bool {
        let Some(mailboxes) = self.0.get_mut(watch) else {
            return false;
        };
        mailboxes.retain(|it| !Arc::ptr_eq(it, mailbox));
        mailboxes.is_empty() && self.0.remove(watch).is_some()
    }

    pub fn deliver(&self, change: &Change<K>) {
        for mailbox in self.0.get(&change.watch).into_iter().flatten() {
            mailbox.put(Some(change));
        }
    }

    /// Tells every mailbox that the source has lost events.
    pub fn overflow(&self) {
        self.0.values().flatten().for_each(|it| it.put(None));
    }
}
