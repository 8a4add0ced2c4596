//! Tells which names an import brings into scope.

use crate::import::{Import, Role};
use crate::lines::Lines;
use crate::prefilter::identifiers;

/// An import's names are looked for in at most this many lines before its path.
const MAX_STATEMENT_LINES: usize = 100;

/// Returns every word of the import's statement that comes before its path.
pub fn bound_names<'a>(import: &'a Import, lines: &Lines<'a>) -> Vec<&'a str> {
    match import.role {
        Role::Import => {}
        Role::Mention => return vec![&import.path],
        _ => return Vec::new(),
    }
    let starts_statement = |line: &str| {
        !line.starts_with([' ', '\t', '}']) || line.trim_start().starts_with("import ")
    };
    let mut upwards = (1..=import.line).rev().take(MAX_STATEMENT_LINES);
    let first = upwards.find(|&line| starts_statement(lines.get(line)));
    let statement = lines.slice(first.unwrap_or(import.line), import.line);
    identifiers(statement.split(['\'', '"']).next().unwrap_or(statement)).collect()
}
