//! Finds syntax errors.

use std::path::Path;

use crate::language::{Family, Language};
use crate::parse::{Deadline, parse, text_of, walk};
use crate::{Error, c};

const MAX_ERRORS: usize = 100;
const QUOTED_CHARACTERS: usize = 30;

/// A place where the grammar gave up.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SyntaxError {
    pub line: usize,
    pub end_line: usize,
    /// Such as ``missing `)` `` or ``cannot parse `fn (` ``.
    pub message: String,
}

/// The first hundred syntax errors of `text`, in order.
///
/// A grammar is not a compiler: it also rejects C macros and syntax newer than itself. To blame
/// an edit, compare with the errors before it.
pub fn syntax_errors(path: &Path, text: &str) -> Result<Vec<SyntaxError>, Error> {
    let mut language = Language::of(path).ok_or(Error::NoGrammar)?;
    if language.family == Family::C {
        language = c::dialect(language, text)?;
    }
    let Some(grammar) = language.grammar() else {
        return Ok(Vec::new());
    };
    let tree = parse(&grammar, text, &Deadline::start())?;
    let mut errors = Vec::new();
    walk(&tree, |node| {
        if !node.has_error() && !node.is_error() || errors.len() == MAX_ERRORS {
            return false;
        }
        let holds_error = node
            .children(&mut node.walk())
            .any(|child| child.has_error());
        if holds_error {
            return true;
        }
        let message = if node.is_missing() {
            format!("missing `{}`", node.kind())
        } else {
            let first_line = text_of(node, text).lines().next().unwrap_or_default();
            let quoted: String = first_line.trim().chars().take(QUOTED_CHARACTERS).collect();
            format!("cannot parse `{quoted}`")
        };
        let (line, end_line) = (node.start_position().row + 1, node.end_position().row + 1);
        errors.push(SyntaxError {
            line,
            end_line,
            message,
        });
        false
    });
    Ok(errors)
}
