//! Keeps a repository open until its configuration changes, and picks the backend for each call.

use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;
use vfs::{Cancel, Vfs, watch};

use crate::backend::{Caller, Reader};
use crate::error::Result;
use crate::layout::Layout;
use crate::model::Status;
use crate::native::{self, StatusQuery, Submodule};
use crate::probe::{self, Probe};
use crate::program::Program;
use crate::session::Session;

/// Holds the repository that was last opened through it.
#[derive(Default)]
pub struct RepositoryCache(Mutex<Option<Arc<Repository>>>);

struct Repository {
    layout: Layout,
    probe: Probe,
    native: native::Cache,
}

impl RepositoryCache {
    /// Runs `work` on the caller's repository, with the backend that suits it now.
    pub fn session<T>(
        &self,
        caller: &Caller<'_>,
        watch: watch::Backend,
        work: impl FnOnce(Session<'_>) -> Result<T>,
    ) -> Result<T> {
        let Repository { probe, native, .. } = &*self.open(caller.layout, watch);
        let caller = &Caller {
            precomposes: probe.settings.as_ref().is_ok_and(|it| it.precomposes),
            ..*caller
        };
        let run = |reader: &dyn Reader| {
            work(Session {
                caller,
                reader,
                config_fingerprint: probe.fingerprint,
            })
        };
        match &probe.settings {
            Err(reason) => run(&Program::new(caller, reason)),
            Ok(_) if caller.vfs.is_some_and(Vfs::is_too_broad) => {
                run(&Program::new(caller, "the root is a home folder"))
            }
            Ok(settings) => native.read(caller, settings, || Box::<Self>::default(), run),
        }
    }

    fn open(&self, layout: &Layout, watch: watch::Backend) -> Arc<Repository> {
        let mut cached = self.0.lock();
        let old = cached.as_ref().filter(|old| old.layout == *layout);
        if let Some(old) = old.filter(|old| old.probe.is_current(layout)) {
            return old.clone();
        }
        let probe = Probe::run(layout);
        let native = match old {
            // Most edits of the configuration, such as a new remote, leave the status as it was.
            Some(old) if old.probe.gives_same_status(&probe) => old.native.reopened(),
            Some(_) => native::Cache::new(watch, "the repository or its settings changed"),
            None => native::Cache::new(watch, "this is the first scan"),
        };
        let repository = Repository {
            layout: layout.clone(),
            probe,
            native,
        };
        cached.insert(Arc::new(repository)).clone()
    }
}

impl Submodule for RepositoryCache {
    fn read(&self, caller: &Caller, watch: watch::Backend, query: StatusQuery) -> Result<Status> {
        self.session(caller, watch, |session| query(session.reader))
    }
}

/// Returns whether `name` is a branch or a tag of the repository that holds `file`. It reads no index.
pub fn is_ref(file: &Path, name: &str) -> bool {
    let Ok(layout) = &Layout::discover(file) else {
        return false;
    };
    let Err(reason) = Probe::run(layout).settings else {
        return probe::open(layout)
            .is_ok_and(|repo| repo.resolve_reference_from_short_name(name).is_ok());
    };
    let caller = Caller {
        layout,
        vfs: None,
        mount: b"",
        trusted: &|| false,
        cancel: &Cancel::new(),
        precomposes: false,
    };
    matches!(Program::new(&caller, reason).commit_id(name), Ok(Some(_)))
}
