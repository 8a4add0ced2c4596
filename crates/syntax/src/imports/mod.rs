//! The imports of one text, as written. Turning them into files is `resolve`'s job.
//!
//! An imports query captures `@path` (with `@member` for `from a import member`), `@package`,
//! `@mention`, and Rust's `@use` and `@mod`.

mod rust;

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use crate::cache::Analysis;
use crate::language::{Family, Language};
use crate::parse::{Deadline, for_each_match, parse, text_of};
use crate::{Error, Lines, c};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Role {
    /// An import statement.
    Import,
    /// A name that needs no import to reach another file, such as Rust's `crate::a::f()`.
    Mention,
    /// Rust's `mod x;`, with its `#[path]`.
    Module { file: Option<String> },
    /// The package that a Java file belongs to.
    Package,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Import {
    pub role: Role,
    /// With its quotes or brackets, if it has any.
    pub path: String,
    /// What is taken from `path`; in Rust, the name that it gets.
    pub member: Option<String>,
    /// The Rust modules written out around it, outermost first.
    pub within: Vec<String>,
    pub line: usize,
}

impl Import {
    fn new(role: Role, path: &str, line: usize) -> Self {
        let path = path.split_whitespace().collect::<Vec<_>>().join(" ");
        Self {
            role,
            path,
            member: None,
            within: Vec::new(),
            line,
        }
    }

    /// The path of a string literal, or `None` for one that is computed.
    pub fn literal(&self) -> Option<&str> {
        let inner = self.path.strip_prefix(['"', '\'', '`', '<'])?;
        let inner = inner.strip_suffix(['"', '\'', '`', '>'])?;
        (!inner.contains("${") && !inner.contains(['"', '\''])).then_some(inner)
    }
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Imports(pub Vec<Import>);

impl Analysis for Imports {
    const NAME: &'static str = "imports";
    const MEMORY: u64 = 24 << 20;

    fn analyse(language: &Language, text: &str) -> Result<Self, Error> {
        let mut imports = match language.family {
            Family::C => includes(text)?,
            _ => query(language, text)?,
        };
        let mut seen = HashSet::new();
        imports.retain(|it| {
            seen.insert((
                it.role.clone(),
                it.path.clone(),
                it.member.clone(),
                it.within.clone(),
            ))
        });
        Ok(Self(imports))
    }

    fn heap_bytes(&self) -> usize {
        self.0
            .iter()
            .map(|import| size_of::<Import>() + import.path.len())
            .sum()
    }
}

fn includes(text: &str) -> Result<Vec<Import>, Error> {
    let lines = Lines::new(text);
    let import = |range: std::ops::Range<usize>| {
        Import::new(
            Role::Import,
            &text[range.clone()],
            lines.line_at(range.start),
        )
    };
    Ok(c::includes(text)?.into_iter().map(import).collect())
}

fn query(language: &Language, text: &str) -> Result<Vec<Import>, Error> {
    let grammar = language.grammar().ok_or(Error::NoGrammar)?;
    let query = language.imports.get(&grammar);
    let deadline = Deadline::start();
    let tree = parse(&grammar, text, &deadline)?;
    let mut imports: Vec<Import> = Vec::new();
    for_each_match(query, &tree, text, &deadline, |matched| {
        for capture in matched.captures() {
            let (node, line) = (capture.node, capture.node.start_position().row + 1);
            let written = text_of(node, text);
            match query.capture_names()[capture.index as usize] {
                "path" => imports.push(Import::new(Role::Import, written, line)),
                "package" => imports.push(Import::new(Role::Package, written, line)),
                "member" => imports
                    .last_mut()
                    .into_iter()
                    .for_each(|it| it.member = Some(written.into())),
                "use" => imports.extend(rust::uses(node, text)),
                "mod" => imports.push(rust::module(node, text)),
                "mention" if language.family == Family::Rust => {
                    imports.extend(rust::mention(node, text))
                }
                "mention" => imports.push(Import::new(Role::Mention, written, line)),
                _ => {}
            }
        }
    })?;
    Ok(imports)
}
