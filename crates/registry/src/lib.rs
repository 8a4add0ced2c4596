//! Tools described by a `folder.yaml`.
//!
//! A [`Registry`] finds the user's tools and a trusted project's, and runs
//! their handlers in the sandbox. It promises that:
//!
//! - every answer reflects the manifests, secrets and trust on disk now;
//! - one broken tool harms no other;
//! - a handler gets its input as data, and reaches only what its tool was granted.

mod call;
mod catalog;
mod disk;
pub mod doctor;
mod error;
mod files;
mod grants;
pub mod install;
mod layout;
pub mod manifest;
mod readable;
mod record;
mod registry;
mod secrets;
mod shell;
mod tool;
pub mod tree;
pub mod trust;
mod trust_file;
pub mod views;
mod watch;
mod wrapped;

pub use call::{CallContext, Failure, FailureCode, MAX_INPUT_VARIABLE_BYTES, Outcome};
pub use catalog::Catalog;
pub use error::{Error, LoadError, ManifestError, Result};
pub use files::{FileChange, MAX_FILE_BYTES};
pub use grants::{ToolGrants, printable};
pub use layout::Layout;
pub use record::InstallRecord;
pub use registry::Registry;
pub use secrets::Secrets;
pub use tool::{Origin, Tool};
pub use wrapped::schemas::describe_server_tools;
pub use wrapped::shim;
