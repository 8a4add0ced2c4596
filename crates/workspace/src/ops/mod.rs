//! The operations, as methods of [`Request`](crate::Request), with one module for each area.

mod checkpoints;
mod diagnostics;
mod document;
mod edit;
mod edit_check;
mod edit_items;
mod failure_sites;
mod files;
mod git;
mod imports;
mod instructions;
mod job_report;
mod large_text;
mod masking;
mod references;
mod registry;
mod run;
mod search;
mod servers;
mod status;
mod symbols;
mod target;

pub use self::checkpoints::JobUndo;
pub use self::diagnostics::{DiagnosticsReport, FileDiagnostics};
pub use self::document::{Document, RawDocument};
pub use self::edit::{Change, Undo};
pub use self::edit_check::EditCheck;
pub use self::failure_sites::is_python_frame;
pub use self::git::newer_end;
pub use self::imports::ImportGraph;
pub use self::instructions::InstructionFile;
pub use self::job_report::{JobNote, JobReport};
pub use self::large_text::LargeText;
pub use self::references::{NotExact, Precision, Uses};
pub use self::symbols::{Source, find_symbols, select_symbol};
pub use self::target::{Part, Target, parse_target};
