//! Where state lives, and what `config.toml` says.

mod file;
mod grants;
mod home;
mod root;
pub mod sections;

pub use file::{Config, ConfigFile, Error, WatchMode};
pub use grants::{StoredGrants, create_granted_path, recent_refusals, record_refusals};
pub use home::{Home, built_at, own_program, socket_dir};
pub use root::find_root;
