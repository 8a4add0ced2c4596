//! One module for each subcommand, or group of them. Some also add lines to `doctor` and `status`.

pub(crate) mod call;
pub(crate) mod code;
pub(crate) mod completions;
pub(crate) mod doctor;
pub(crate) mod edit;
pub(crate) mod git;
pub(crate) mod grants;
pub(crate) mod install;
pub(crate) mod logs;
pub(crate) mod lsp;
pub(crate) mod manpages;
pub(crate) mod mount;
pub(crate) mod registry;
pub(crate) mod run;
pub(crate) mod stats;
pub(crate) mod status;
