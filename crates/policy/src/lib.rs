//! Says what is denied, protected and granted.
//!
//! Each request gets a [`Policy`], which never changes, and hands it to the engines. No engine
//! keeps such a list of its own.

mod area;
mod claude;
mod credentials;
mod deny;
mod environment;
mod fold;
mod git;
mod git_config;
mod grants;
mod hidden;
mod host_rule;
mod links;
mod path_rules;
mod policy;
mod prompts;
mod protected;
mod rules;
mod secret_files;
mod shell;

pub use area::Area;
pub use claude::{ClaudeRules, SettingsFile, wildcard_match};
pub use deny::{BadPattern, DenyList};
pub use environment::Environment;
pub use fold::path as fold_path;
pub use grants::{Grant, Grants, is_socket};
pub use hidden::{FileId, Hidden};
pub use host_rule::HostRule;
pub use links::follow_links;
pub use policy::{CommandAccess, Policy, TempFolders};
pub use protected::EditProtection;
pub use rules::{Rules, SandboxMode, SandboxOptions};
pub use secret_files::{holds_secrets, is_needed_by_programs};
pub use shell::shell_word;
