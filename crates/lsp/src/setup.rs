//! The settings and resources that a caller brings to each call.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use vfs::{Cancel, Vfs};

use crate::connection::Deadline;
use crate::environment;
use crate::spec::{Spec, Toolchain};

#[derive(Debug, Clone, Copy)]
pub struct Timing {
    /// The longest that a call for references waits for a server that is loading.
    pub loading: Duration,
    /// The longest that a call waits in all.
    pub answer: Duration,
    /// The longest that a rename or a move waits, for a server that may have to load first.
    pub refactor: Duration,
    /// A server that owes an answer is restarted after this much silence.
    pub hung: Duration,
    /// A server is stopped once nothing has been sent to it for this long.
    pub idle: Duration,
}

/// The user's settings and the caller's environment, which are read afresh for each call.
pub struct Setup {
    /// A file is served by the first server that lists its extension.
    pub specs: Vec<Spec>,
    pub timing: Timing,
    pub trusted: bool,
    /// The caller's PATH.
    pub search_path: OsString,
}

pub struct Call<'a> {
    pub vfs: &'a Vfs,
    pub setup: &'a Setup,
    /// Runs a program with the server's arguments, in the sandbox and with all three streams piped.
    pub launch: &'a (dyn Fn(&Spec, &Path) -> exec::Result<exec::Child> + Sync),
    /// Identifies what `launch` hides. A server that was started under another value may know files
    /// that this caller is denied, so it is replaced.
    pub hidden: u64,
    pub cancel: &'a Cancel,
    pub routes: Routes,
}

/// Remembers, for one call, how the server at each index serves each folder.
#[derive(Default)]
pub struct Routes(Mutex<HashMap<(usize, PathBuf), Route>>);

type Route = Option<Arc<Spec>>;

impl Call<'_> {
    /// Returns the server of the file at the absolute path `real`, fitted to that file's environment.
    pub fn spec_for(&self, real: &Path) -> Option<Arc<Spec>> {
        let specs = self.setup.specs.iter().enumerate();
        specs.filter(|it| it.1.serves(real)).find_map(|(at, spec)| {
            let folder = real.parent().filter(|_| spec.toolchain != Toolchain::None);
            let folder = folder.unwrap_or(self.vfs.root());
            let fit = || environment::fit(spec, self.vfs, &self.setup.search_path, folder);
            let mut routes = self.routes.0.lock();
            let route = routes.entry((at, folder.to_owned()));
            route.or_insert_with(|| fit().map(Arc::new)).clone()
        })
    }

    pub(crate) fn deadline(&self, wait: Duration) -> Deadline<'_> {
        Deadline {
            at: Instant::now() + wait,
            cancel: self.cancel,
        }
    }
}
