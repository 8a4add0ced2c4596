//! How a command ended.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ExitCause {
    Finished,
    TimedOut,
    Killed,
}

/// A command's exit status, which is reported only when every process of its tree is gone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Exit {
    pub code: Option<i32>,
    pub signal: Option<i32>,
    pub cause: ExitCause,
    /// The command finished with processes still in the background, and they were ended.
    pub left_processes: bool,
}

impl Exit {
    pub fn success(&self) -> bool {
        self.cause == ExitCause::Finished && self.code == Some(0)
    }

    pub fn timed_out(&self) -> bool {
        self.cause == ExitCause::TimedOut
    }
}

impl fmt::Display for Exit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.cause {
            ExitCause::Finished => {}
            ExitCause::TimedOut => f.write_str("timed out, ")?,
            ExitCause::Killed => f.write_str("killed, ")?,
        }
        match (self.code, self.signal) {
            (Some(code), _) => write!(f, "exit {code}"),
            (None, Some(signal)) => write!(f, "signal {signal}{}", signal_name(signal)),
            (None, None) => f.write_str("status unknown"),
        }
    }
}

fn signal_name(signal: i32) -> &'static str {
    match signal {
        libc::SIGABRT => " (SIGABRT)",
        libc::SIGBUS => " (SIGBUS)",
        libc::SIGFPE => " (SIGFPE)",
        libc::SIGILL => " (SIGILL)",
        libc::SIGINT => " (SIGINT)",
        libc::SIGKILL => " (SIGKILL)",
        libc::SIGPIPE => " (SIGPIPE)",
        libc::SIGSEGV => " (SIGSEGV)",
        libc::SIGSYS => " (SIGSYS)",
        libc::SIGTERM => " (SIGTERM)",
        _ => "",
    }
}
