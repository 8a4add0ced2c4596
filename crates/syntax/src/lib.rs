//! Symbols, folding and imports, from tree-sitter.
//!
//! Every result about one file is a function of its text and is cached by content, so it cannot
//! be stale. Offsets refer to the text that the caller gave, and lines count from 1.

mod cache;
mod check;
mod conflicts;
mod engine;
mod error;
mod excerpt;
mod fold;
mod foreign;
mod grammar;
mod import;
mod import_table;
mod language;
mod languages;
mod lexical;
mod lines;
mod modifiers;
mod name;
mod name_index;
mod noise;
mod origin;
mod outline;
mod parser;
mod prefilter;
mod project;
mod reads;
mod resolve;
mod store;
mod symbol;
mod testing;

pub use cache::CacheStats;
pub use check::{is_data, new_syntax_errors, syntax_errors};
pub use conflicts::{ConflictMarker, conflict_markers};
pub use engine::Syntax;
pub use error::{Error, ProjectError};
pub use excerpt::{Cut, Piece, clip, render};
pub use fold::{Detail, fold};
pub use language::{FileType, Language};
pub use languages::{LANGUAGES, is_unparsed_source, may_define, seems_to_define};
pub use lines::Lines;
pub use modifiers::modifiers;
pub use name::Name;
pub use noise::{comment_above, is_generated, strip_noise};
pub use origin::Origin;
pub use outline::Outline;
pub use parser::{ErrorKind, MAX_PARSE_BYTES, PARSE_DEADLINE, SyntaxError};
pub use project::callees::Callees;
pub use project::calls::{Call, CallPath, Gaps, Reach, ReachingTest, ReachingTests};
pub use project::context::{Definition, Matches, Project, TextSearch};
pub use project::definitions::Definitions;
pub use project::dependencies::{Dependencies, Direction, Edge, Unresolved};
pub use project::references::{ForeignUses, Reference, References, Usage, Usages};
pub use project::users::Users;
pub use symbol::{Kind, Symbol};
pub use testing::TestCommand;
