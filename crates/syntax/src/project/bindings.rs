//! Which file each of a file's imports leads to, and which names it brings in.

use vfs::RelPath;

use super::{Project, ProjectError};
use crate::Lines;
use crate::language::Family;
use crate::resolve::{Resolved, Resolver};
use crate::screen::identifiers;

/// A JavaScript import's names are looked for in so many lines, up to its path.
const STATEMENT_LINES: usize = 100;

struct Binding {
    names: Vec<String>,
    /// Empty for what lies outside the project.
    files: Vec<RelPath>,
}

#[derive(Default)]
pub(super) struct Bindings(Vec<Binding>);

impl Bindings {
    pub fn of(
        project: &Project,
        path: &RelPath,
        text: &str,
        family: Family,
    ) -> Result<Self, ProjectError> {
        let imports = project.analysis(&project.syntax.imports, path, text)?;
        let (mut resolver, lines) = (Resolver::new(project), Lines::new(text));
        let bindings = imports.0.iter().map(|import| {
            let names: Vec<_> = match family {
                Family::Script => identifiers(statement(&lines, import.line)).collect(),
                _ => import
                    .member
                    .as_deref()
                    .or(identifiers(&import.path).last())
                    .into_iter()
                    .collect(),
            };
            let files = match resolver.resolve(family, path, import, &imports.0) {
                Resolved::Files(files) => files,
                _ => Vec::new(),
            };
            let names = names.into_iter().map(str::to_owned).collect();
            Binding { names, files }
        });
        Ok(Self(bindings.collect()))
    }

    pub fn files(&self) -> impl Iterator<Item = &RelPath> {
        self.0.iter().flat_map(|it| &it.files)
    }

    /// Where `name` comes from. `None` if no import names it.
    pub fn sources(&self, name: &str) -> Option<Vec<RelPath>> {
        let naming = self
            .0
            .iter()
            .filter(|it| it.names.iter().any(|it| it == name));
        naming
            .map(|it| it.files.clone())
            .reduce(|all, more| [all, more].concat())
    }
}

/// What stands before the path of the import that ends on line `last`.
fn statement<'a>(lines: &Lines<'a>, last: usize) -> &'a str {
    let opens = |&line: &usize| !lines.get(line).starts_with([' ', '\t', '}']);
    let first = (1..=last)
        .rev()
        .take(STATEMENT_LINES)
        .find(opens)
        .unwrap_or(last);
    let text = lines.slice(first, last);
    text.split(['\'', '"']).next().unwrap_or(text)
}
