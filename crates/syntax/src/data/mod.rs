//! JSON, YAML and TOML, whose symbols are their keys.
//!
//! These formats have no row in the table of languages, so no question about the whole project
//! sees their keys. A key is found only through its file, by its whole path.

pub(crate) mod cache;
pub(crate) mod edit;
pub(crate) mod fold;
pub(crate) mod format;
pub(crate) mod json;
pub(crate) mod layout;
pub(crate) mod lookup;
pub(crate) mod parse;
pub(crate) mod path;
mod template;
mod toml;
pub(crate) mod tree;
mod yaml;
