//! The settings and resources that a caller brings to each call.

use std::ffi::OsString;
use std::path::Path;
use std::time::{Duration, Instant};

use vfs::{Cancel, Location, Vfs};

use crate::connection::Deadline;
use crate::spec::Spec;

#[derive(Debug, Clone, Copy)]
pub struct Timing {
    /// The longest that a call for references waits for a server that is loading.
    pub loading: Duration,
    /// The longest that a call waits in all.
    pub answer: Duration,
    /// The longest that an edit's reply waits for new errors.
    pub edit: Duration,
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
}

impl Call<'_> {
    pub(crate) fn spec_for(&self, file: &Location) -> Option<&Spec> {
        self.setup.specs.iter().find(|spec| spec.serves(&file.real))
    }

    pub(crate) fn deadline(&self, wait: Duration) -> Deadline<'_> {
        Deadline {
            at: Instant::now() + wait,
            cancel: self.cancel,
        }
    }
}
