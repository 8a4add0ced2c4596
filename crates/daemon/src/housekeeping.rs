//! Removes the caches of projects that are gone or long unused, their expired checkpoints, and what
//! killed daemons left. Other user data stays.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

use config::Home;

const UNUSED_FOR: Duration = Duration::from_secs(30 * 24 * 60 * 60);
/// The first request has the cores to itself for this long.
const DELAY: Duration = Duration::from_millis(100);

pub(crate) async fn start(home: Home, own_root: PathBuf) {
    tokio::time::sleep(DELAY).await;
    let work = move || {
        exec::remove_abandoned_temp_folders(&config::socket_dir());
        remove_old_index(&home, &own_root);
        for root in home.known_roots().iter().filter(|root| **root != own_root) {
            remove_cache_if_stale(&home, root);
            checkpoint::remove_if_unused(&home.checkpoints_dir(root));
        }
        // The own repository's index is tidied once this worktree has taken what it needs of it.
        let own_index = home.index_dir(&own_root);
        let indexes = home.indexes_dir().read_dir().into_iter().flatten();
        for index in indexes.flatten().filter(|it| it.path() != own_index) {
            search::remove_unused(&index.path());
        }
    };
    std::thread::Builder::new()
        .name("housekeeping".into())
        .spawn(work)
        .ok();
}

fn remove_cache_if_stale(home: &Home, root: &Path) {
    let cache = home.cache_dir(root);
    // Every start rewrites the lock file.
    let Ok(lock) = File::open(home.lock_file(root)) else {
        return;
    };
    let idle = lock
        .metadata()
        .and_then(|metadata| metadata.modified())
        .ok()
        .and_then(|started| started.elapsed().ok());
    if cache.join("index").exists() && lock.try_lock_shared().is_ok() {
        remove_old_index(home, root);
    }
    let is_stale = !root.exists() || idle.is_some_and(|idle| idle > UNUSED_FOR);
    if is_stale && cache.exists() && lock.try_lock_shared().is_ok() {
        match fs::remove_dir_all(&cache) {
            Ok(()) => tracing::info!("removed the caches of {}", root.display()),
            Err(error) => tracing::warn!("cannot remove {}: {error}", cache.display()),
        }
    }
}

/// Up to 0.1.0, each root had an index of its own.
fn remove_old_index(home: &Home, root: &Path) {
    fs::remove_dir_all(home.cache_dir(root).join("index")).ok();
}
