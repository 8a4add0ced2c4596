//! The tables of `config.toml`. Each denies unknown keys, and has a default for every key.

pub mod lsp;
pub mod registry;
pub mod sandbox;
