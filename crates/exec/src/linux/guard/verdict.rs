//! The guard's answers.

use std::fs::File;

pub(super) enum Verdict {
    /// The kernel carries out the call, under the other layers of the sandbox.
    Continue,
    /// The call fails with this error number.
    Fail(i32),
    /// The guard has carried out the call itself.
    Done,
    /// The call opens this file instead of the one that it names.
    Open(File),
}

/// A protected path fails as it does under a read-only mount.
pub(super) const PROTECTED: Verdict = Verdict::Fail(libc::EROFS);
pub(super) const DENIED: Verdict = Verdict::Fail(libc::EACCES);
