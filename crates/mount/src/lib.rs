//! The tool registry as a FUSE filesystem.
//!
//! The daemon owns the layout, the files and the handlers. This crate adds only what a file
//! interface needs: remembering a call between its write and its read, and whose call it is.

#[cfg(target_os = "linux")]
mod fuse;
#[cfg(not(target_os = "linux"))]
mod unsupported;

use std::io;
use std::path::PathBuf;

#[cfg(target_os = "linux")]
pub use fuse::{check, serve, unmount};
#[cfg(not(target_os = "linux"))]
pub use unsupported::{check, serve, unmount};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("mounting needs Linux. `mcp-cli tool call` runs the same tools")]
    Unsupported,

    #[error(
        "cannot open /dev/fuse: {0}. Install fuse3, and let your user write to that device; a container needs --device /dev/fuse"
    )]
    NoDevice(io::Error),

    #[error("fusermount3 is not on PATH. Install fuse3")]
    NoHelper,

    #[error("cannot mount at {}: {source}", folder.display())]
    Mount { folder: PathBuf, source: io::Error },

    #[error("cannot unmount {}: {source}", folder.display())]
    Unmount { folder: PathBuf, source: io::Error },

    #[error("{} is not empty, and a mount would hide its files. Name an empty or a new folder", .0.display())]
    NotEmpty(PathBuf),

    #[error("the tools are mounted at {} already", .0.display())]
    AlreadyMounted(PathBuf),

    #[error("the tools are not mounted at {}", .0.display())]
    NotMounted(PathBuf),

    #[error(transparent)]
    Daemon(#[from] protocol::Error),
}
