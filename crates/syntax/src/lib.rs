//! Symbols, folding and imports, from tree-sitter.
//!
//! Everything about one file is a function of its text, and is cached by content, so it cannot
//! be stale. Offsets are into the text that the caller gave; lines count from 1.

mod c;
mod cache;
mod check;
mod engine;
mod error;
mod excerpt;
mod fold;
mod imports;
mod language;
mod lines;
mod noise;
mod origin;
mod outline;
mod parse;
mod project;
mod prose;
mod resolve;
mod screen;
mod store;
mod symbol;

pub use cache::CacheStats;
pub use check::{SyntaxError, syntax_errors};
pub use engine::Syntax;
pub use error::Error;
pub use excerpt::{Cut, Piece, clip, render};
pub use fold::{Detail, fold};
pub use language::Language;
pub use lines::Lines;
pub use noise::{comment_above, is_generated, strip_noise};
pub use origin::Origin;
pub use outline::{Name, Outline, nearest};
pub use parse::{MAX_PARSE_BYTES, PARSE_DEADLINE};
pub use project::{
    Callees, Definition, Definitions, Dependencies, Direction, Edge, Matches, Project,
    ProjectError, Reference, References, TextSearch, Unresolved,
};
pub use screen::may_define;
pub use symbol::{Kind, Symbol};
