//! Frames, errors, and each method and tool declared once.
//!
//! Dispatch, MCP schemas, the installer's tool list and the reference page all
//! read these declarations.

mod error;
pub mod frame;
pub mod message;
pub mod methods;
mod omissions;
pub mod schema;
pub mod tools;
mod values;

pub use error::{Error, Kind};
pub use methods::Method;
pub use omissions::{Omission, OmissionReason, Omissions};
pub use values::{Id, Patch, Role, Target};

pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Returns the known name that `unknown` most likely meant.
pub fn nearest<'a>(unknown: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let distances = known
        .into_iter()
        .map(|name| (strsim::osa_distance(unknown, name), name));
    distances
        .min()
        .filter(|(distance, _)| *distance <= unknown.len().div_ceil(3))
        .map(|(_, name)| name)
}
