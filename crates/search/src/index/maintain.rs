//! The indexing thread, which loads the stored index and then indexes whatever is pending.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::thread::sleep;
use std::time::Duration;

use super::Index;
use super::catalog::Catalog;
use super::foreground::Pause;
use super::store::Store;
use super::update::Update;

/// Indexing waits this long, so that a burst of changes can end first.
const DEBOUNCE: Duration = Duration::from_millis(200);
/// This wait outlasts a clock tick, after which a new file's stamp can be trusted.
const TICK: Duration = Duration::from_millis(25);

impl Index {
    pub(crate) fn start(self: &Arc<Self>, folder: Option<PathBuf>) {
        if self.vfs.is_too_broad() {
            return tracing::info!("keeping no index: the root is `/` or a home folder");
        }
        let (index, store) = (self.clone(), Store::new(folder, self.vfs.root()));
        let is_stored = store.has_known_files();
        let mut catalog = self.catalog.lock();
        let thread = std::thread::Builder::new().name("index".into());
        match thread.spawn(move || run(&index, &store, is_stored)) {
            Ok(_) => {
                catalog.is_loading = is_stored;
                self.starts_empty.store(!is_stored, Relaxed);
            }
            Err(error) => {
                tracing::warn!("keeping no index: its thread cannot start: {error}");
                catalog.problem = Some(format!("cannot start the indexing thread: {error}"))
            }
        }
    }
}

fn run(index: &Index, store: &Store, is_stored: bool) {
    index.is_working.store(true, Relaxed);
    match is_stored {
        true => load(index, store),
        false => {
            // The first search has read along with the walk, and needs no catalog.
            index.vfs.sync().ok();
            index.foreground.wait_until_idle(&mut Pause::short());
            index.catch_up();
        }
    }
    if Update::new(index, store).run() {
        sleep(TICK);
        Update::new(index, store).run();
    }
    index.catalog.lock().is_built = true;
    loop {
        index.is_working.store(false, Relaxed);
        let is_idle = |catalog: &mut Catalog| !catalog.needs_work() && !index.is_stopped();
        index.changed.wait_while(&mut index.catalog.lock(), is_idle);
        index.is_working.store(true, Relaxed);
        sleep(DEBOUNCE);
        if index.is_stopped() {
            return;
        }
        index.catch_up();
        Update::new(index, store).run();
    }
}

fn load(index: &Index, store: &Store) {
    let known = std::thread::scope(|scope| {
        std::thread::Builder::new()
            .spawn_scoped(scope, || index.catch_up())
            .ok();
        store.verify_own();
        store.known_files()
    });
    index.catch_up();
    Update::new(index, store).restore(&known);
    index.catalog.lock().is_loading = false;
    index.changed.notify_all();
}
