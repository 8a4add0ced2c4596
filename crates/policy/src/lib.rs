//! Says what is denied, protected and granted.
//!
//! Each request gets a [`Policy`], which never changes, and hands it to the engines. No engine
//! keeps such a list of its own.

mod deny;
mod environment;
mod git;
mod links;
mod policy;
mod protected;
mod rules;

pub use deny::{BadPattern, DenyList, claude_read_rules};
pub use environment::Environment;
pub use links::follow_links;
pub use policy::{CommandAccess, Policy};
pub use protected::EditProtection;
pub use rules::{Grants, Rules, SandboxMode, SandboxOptions};
