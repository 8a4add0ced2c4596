//! Child processes, their sandbox and their logs.
//!
//! ```text
//! caller ── spawns once ──▶ launcher ── forks per command ──▶ supervisor ──▶ command
//! ```
//!
//! Invariants:
//! - The caller never forks. The launcher is the caller's own program, started afresh, so
//!   `main` must begin with [`run_launcher_if_asked`].
//! - No process outlives its [`Child`]. The supervisor ends the whole tree when the command
//!   exits, when its time is up, and when the caller hangs up or dies.
//! - A command runs under its whole [`Profile`], less [`Isolation::limitations`], or not at all.

mod activity;
mod child;
mod command;
mod digest;
mod error;
mod exit;
pub mod fd_passing;
#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
mod git_index;
mod guard_plan;
mod isolation;
mod jobs;
mod launcher;
mod network;
mod overlays;
mod plan;
mod ports;
mod profile;
mod project;
mod promises;
mod refusals;
mod sandbox;
mod wire;

#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "linux")]
use linux as os;
#[cfg(target_os = "macos")]
mod macos;
#[cfg(any(target_os = "macos", test))]
mod seatbelt;
#[cfg(target_os = "macos")]
use macos as os;

use activity::Reading;

pub use activity::Activity;
pub use child::{Child, Killer, Output};
pub use command::{Command, Stdio};
pub use digest::{Digest, Place, Position, Status};
pub use error::{Error, Result};
pub use exit::{Exit, ExitCause};
pub use isolation::Isolation;
pub use jobs::{CurrentSecrets, Job, JobOutcome, Jobs, ReplyStore};
pub use launcher::run_launcher_if_asked;
pub use os::is_confined;
pub use ports::{Port, Ports};
pub use profile::{Level, Limits, Network, Overlay, Profile};
pub use project::{
    ProjectCommands, ProtectedChanges, ProtectedSnapshot, hints, likely_causes, refused_reads,
    remove_abandoned_temp_folders,
};
pub use promises::{Promise, try_promises};
pub use proxy::Reach;
pub use refusals::{Refusal, Refusals};
pub use sandbox::Sandbox;

/// Lets a test program serve as its own launcher, though the harness owns its `main`.
///
/// Write `exec::launcher_in_tests!();` once, at the top level of each test crate.
#[macro_export]
macro_rules! launcher_in_tests {
    () => {
        #[allow(unsafe_code)]
        #[used]
        #[cfg_attr(target_os = "linux", unsafe(link_section = ".init_array"))]
        #[cfg_attr(target_os = "macos", unsafe(link_section = "__DATA,__mod_init_func"))]
        static RUN_LAUNCHER_BEFORE_MAIN: extern "C" fn() = {
            extern "C" fn run() {
                $crate::run_launcher_if_asked();
            }
            run
        };
    };
}
