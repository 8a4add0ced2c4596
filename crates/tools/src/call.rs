//! One request's surroundings.

use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use config::Config;
use vfs::{Cancel, Content, Location, RelPath};

use crate::{Error, Kind, Result, Session, Workspace};

pub struct Call<'a> {
    pub workspace: &'a Workspace,
    pub session: &'a Session,
    pub cancel: &'a Cancel,
    pub meter: &'a Meter,
    /// As it was when the request arrived.
    pub config: Arc<Config>,
    pub vfs: vfs::Vfs,
    pub git: git::Git,
    pub sandbox: exec::Sandbox,
}

impl Call<'_> {
    /// A path as a tool prints it: a valid target for this caller.
    pub fn show(&self, path: &RelPath) -> String {
        if self.session.full_paths {
            RelPath::from_path(&self.root().join(path.as_path())).to_string()
        } else {
            path.to_string()
        }
    }

    /// A job's or a transaction's id as a tool prints it.
    pub fn show_id(&self, id: &str) -> String {
        if self.session.full_ids {
            format!("{id}@{}", self.root().display())
        } else {
            id.to_owned()
        }
    }

    pub fn check_cancelled(&self) -> Result<()> {
        if self.cancel.is_cancelled() {
            Err(Error::cancelled())
        } else {
            Ok(())
        }
    }

    /// Resolves a path that must exist. A miss names the nearest ones.
    pub fn locate(&self, path: &str) -> Result<Location> {
        let location = self.vfs.resolve(path)?;
        match location.real.symlink_metadata() {
            Ok(_) => Ok(location),
            Err(source) => Err(self.explain(&location, vfs::Error::io(&location.path, source))),
        }
    }

    /// A file's current bytes. A miss names the nearest paths.
    pub fn read_file(&self, location: &Location) -> Result<Content> {
        self.vfs
            .read(location)
            .map_err(|error| self.explain(location, error))
    }

    fn explain(&self, location: &Location, error: vfs::Error) -> Error {
        if !matches!(error, vfs::Error::NotFound(_)) {
            return error.into();
        }
        let nearest: Vec<_> = self
            .vfs
            .nearest_paths(&location.path)
            .iter()
            .map(|path| self.show(path))
            .collect();
        let hint = if nearest.is_empty() {
            "A glob such as **/name* lists paths".to_owned()
        } else {
            format!("Nearest: {}", nearest.join(", "))
        };
        Error::new(
            Kind::NotFound,
            format!("{} does not exist. {hint}", self.show(&location.path)),
        )
    }
}

impl Deref for Call<'_> {
    type Target = Workspace;

    fn deref(&self) -> &Workspace {
        self.workspace
    }
}

/// What a handler reports for `metrics`.
#[derive(Default)]
pub struct Meter {
    pub cache_hits: AtomicU64,
    pub bytes_before: AtomicU64,
    pub bytes_after: AtomicU64,
}

impl Meter {
    pub fn cache_hit(&self) {
        self.cache_hits.fetch_add(1, Relaxed);
    }

    /// Both sizes must be measured, never estimated.
    pub fn compacted(&self, before: usize, after: usize) {
        self.bytes_before.fetch_add(before as u64, Relaxed);
        self.bytes_after.fetch_add(after as u64, Relaxed);
    }
}
