//! An import as it is written. A language's resolver turns it into files.

use serde::{Deserialize, Serialize};

use crate::lines::Lines;
use crate::prefilter::identifiers;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Role {
    /// An import statement.
    Import,
    /// A name that needs no import to reach another file, such as Rust's `crate::a::f()`.
    Mention,
    /// Rust's `mod x;`. The file is the value of its `#[path]` attribute.
    Module { file: Option<String> },
    /// The package or namespace that a file belongs to.
    Package,
    /// A URL in a page, such as a script's `src`.
    Link,
    /// A stylesheet's `@import`, `@use` or `@forward`.
    Style,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Import {
    pub role: Role,
    /// The imported path, with its quotes or angle brackets if it has any.
    pub path: String,
    /// The name that is taken from `path`. In Rust, this is the name that the import binds.
    pub member: Option<String>,
    /// The modules that enclose the import, outermost first.
    pub within: Vec<String>,
    pub line: usize,
}

impl Import {
    pub fn new(role: Role, path: &str, line: usize) -> Self {
        Self {
            role,
            path: path.split_whitespace().collect::<Vec<_>>().join(" "),
            member: None,
            within: Vec::new(),
            line,
        }
    }

    /// Returns what two imports must share to be one repeated.
    pub fn on_any_line(&self) -> Self {
        Self {
            line: 0,
            ..self.clone()
        }
    }

    /// Makes an import of a path that is known, as if that had been written in quotes.
    pub fn quoted(role: Role, path: &str, line: usize) -> Self {
        Self::new(role, &format!("\"{path}\""), line)
    }

    /// Returns the path without its quotes, or `None` if the path is computed.
    pub fn literal(&self) -> Option<&str> {
        let inner = self.path.strip_prefix(['"', '\'', '`', '<'])?;
        let inner = inner.strip_suffix(['"', '\'', '`', '>'])?;
        (!inner.contains("${") && !inner.contains("#{") && !inner.contains(['"', '\'']))
            .then_some(inner)
    }

    /// Returns the names that the import's line assigns to, as `local json = require "json"` does.
    pub fn assigned_names<'a>(&'a self, lines: &Lines<'a>) -> Vec<&'a str> {
        let assignment = lines.get(self.line).split_once('=');
        Vec::from_iter(assignment.and_then(|(names, _)| identifiers(names).last()))
    }

    /// Returns the one name that an import binds in most languages: its member, or its last word.
    pub fn last_name<'a>(&'a self, _: &Lines<'a>) -> Vec<&'a str> {
        Vec::from_iter(self.member.as_deref().or(identifiers(&self.path).last()))
    }
}
