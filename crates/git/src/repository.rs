//! Keeps a repository open while its configuration holds, and picks the backend for each call.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use parking_lot::Mutex;
use vfs::{Vfs, watch};

use crate::backend::{Answers, Caller};
use crate::layout::Layout;
use crate::native::{Native, Request};
use crate::probe::{self, Probe};
use crate::program::Program;
use crate::{Backend, Result, paths};

#[derive(Default)]
pub struct Slot(Mutex<Option<Arc<Repository>>>);

impl Slot {
    pub fn current(&self, layout: Layout, watch: watch::Backend) -> Arc<Repository> {
        let mut slot = self.0.lock();
        let known = slot.as_ref().filter(|known| known.layout == layout);
        if let Some(known) = known.filter(|known| known.probe.is_current(&layout)) {
            return known.clone();
        }
        let probe = Probe::run(&layout);
        // Most edits of the configuration, such as a new remote, leave the status as it was.
        let unaffected = known.filter(|known| {
            known.probe.identity == probe.identity && known.probe.verdict == probe.verdict
        });
        let native = unaffected.map_or_else(|| Native::new(watch), |known| known.native.reopened());
        slot.insert(Arc::new(Repository {
            layout,
            probe,
            native,
        }))
        .clone()
    }
}

pub struct Repository {
    layout: Layout,
    probe: Probe,
    native: Native,
}

/// One call's view of a repository.
pub struct Session<'a> {
    pub layout: &'a Layout,
    pub caller: &'a Caller<'a>,
    pub backend: Backend,
    pub answers: &'a dyn Answers,
    pub program: &'a Program<'a>,
    /// `answers` again, when it is the native backend.
    pub native: Option<&'a Request<'a>>,
    configuration: u64,
}

impl Repository {
    pub fn session<T>(
        &self,
        caller: &Caller<'_>,
        work: impl FnOnce(&Session<'_>) -> Result<T>,
    ) -> Result<T> {
        let (layout, configuration) = (&self.layout, self.probe.fingerprint);
        let program = &Program { layout, caller };
        let reason = match &self.probe.verdict {
            Err(reason) => reason,
            Ok(_) if caller.vfs.is_some_and(Vfs::is_too_broad) => "the root is a home folder",
            Ok(settings) => {
                let handle = self.native.handle(layout)?;
                let request = self.native.request(&handle, settings, program)?;
                match request.unsupported()? {
                    Some(reason) => reason,
                    None => {
                        let (backend, answers, native) =
                            (Backend::Libgit2, &request, Some(&request));
                        return work(&Session {
                            layout,
                            caller,
                            backend,
                            answers,
                            program,
                            native,
                            configuration,
                        });
                    }
                }
            }
        };
        work(&Session {
            layout,
            caller,
            backend: Backend::Program(reason),
            answers: program,
            program,
            native: None,
            configuration,
        })
    }
}

impl Session<'_> {
    /// A hash of everything, besides commit ids, that a log or a blame depends on.
    pub fn epoch(&self) -> u64 {
        let files = [".mailmap", ".git-blame-ignore-revs"]
            .map(|name| paths::read_rules(&self.layout.top.join(name), false));
        let parts = (
            self.configuration,
            probe::replacements_stamp(self.layout),
            files,
            self.caller.vfs.map(|vfs| vfs.policy().deny_list().serial()),
        );
        BuildHasherDefault::<DefaultHasher>::new().hash_one(parts)
    }
}
