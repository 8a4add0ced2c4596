//! Follows calls between symbols, to find a path from one to another or the tests that reach one.
//!
//! The graph is never built whole. Each step searches for the names at its frontier, and judges
//! each mention by the file's imports and declarations. A step is certain only if those leave the
//! name one meaning.

mod code_file;
mod graph;
mod judge;
mod path;
mod reader;
mod receivers;
mod scope;
mod tests;

pub use self::graph::Call;
pub(super) use self::judge::is_common;
pub use self::path::CallPath;
pub use self::reader::Gaps;
pub(super) use self::receivers::declared_type;
pub use self::tests::{Reach, ReachingTest, ReachingTests};
