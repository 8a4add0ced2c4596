//! Keeps each file's imports resolved, and each file's importers listed.
//!
//! Invariant: after [`Loader::update`], all that the table holds is what a new one would hold for
//! the same files. It is filled on demand, and there is one for each policy.

mod loader;
mod scan;
pub mod suspects;
mod table;

use std::sync::Arc;

use parking_lot::Mutex;
use vfs::Vfs;

pub use self::loader::Loader;
pub use self::table::{FileId, Group, Link, Node, Table};

/// Callers with this many different policies can take turns without rebuilding a table.
const MAX_TABLES: usize = 4;

/// The serial numbers of a deny list and a masker, which decide what a resolver can see.
type PolicyKey = (u64, u64);

/// The tables in use, with the latest last.
#[derive(Default)]
pub struct Tables(Mutex<Vec<(PolicyKey, Arc<Mutex<Table>>)>>);

impl Tables {
    pub fn for_policy(&self, vfs: &Vfs) -> Arc<Mutex<Table>> {
        let policy = vfs.policy();
        let key = (policy.deny_list().serial(), policy.masker.serial());
        let mut tables = self.0.lock();
        let known = tables.iter().position(|it| it.0 == key);
        let table = known.map(|at| tables.remove(at).1).unwrap_or_default();
        if tables.len() == MAX_TABLES {
            tables.remove(0);
        }
        tables.push((key, table.clone()));
        table
    }

    /// A table that is in use is not counted.
    pub fn heap_bytes(&self) -> u64 {
        let bytes = |(_, table): &(_, Arc<Mutex<Table>>)| Some(table.try_lock()?.heap_bytes());
        self.0.lock().iter().filter_map(bytes).sum::<usize>() as u64
    }
}
