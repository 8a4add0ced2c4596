//! How a call ends.

use std::fmt;

/// The handler's output, or why there is none.
pub type Outcome = Result<Vec<u8>, Failure>;

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum FailureCode {
    InvalidInput,
    /// The handler exited with an error or was killed by a signal.
    Handler,
    Timeout,
    /// The handler could not be started.
    Spawn,
    /// The handler started, but could not be followed to its end.
    Process,
}

#[derive(Debug)]
pub struct Failure {
    pub code: FailureCode,
    pub message: String,
    /// This is what the handler printed before it failed, such as a linter's findings.
    pub stdout: Vec<u8>,
}

impl Failure {
    pub(crate) fn new(code: FailureCode, message: impl ToString) -> Self {
        Self {
            code,
            message: message.to_string(),
            stdout: Vec::new(),
        }
    }
}

/// The registry's own errors arise while a handler is being set up.
impl From<crate::Error> for Failure {
    fn from(error: crate::Error) -> Self {
        Self::new(FailureCode::Spawn, error)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let code = match self.code {
            FailureCode::InvalidInput => "INVALID_INPUT",
            FailureCode::Handler => "HANDLER",
            FailureCode::Timeout => "TIMEOUT",
            FailureCode::Spawn => "SPAWN",
            FailureCode::Process => "PROCESS",
        };
        write!(f, "[ERROR:{code}] {}", self.message)?;
        // Stdout comes last, so that a reply which is cut keeps the cause.
        if vfs::text::looks_binary(&self.stdout) {
            write!(f, "\nstdout: {} binary bytes, not shown", self.stdout.len())
        } else if self.stdout.trim_ascii().is_empty() {
            Ok(())
        } else {
            let text = vfs::text::decode(&self.stdout).text;
            write!(f, "\nstdout:\n{}", text.trim_end())
        }
    }
}
