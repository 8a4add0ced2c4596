//! Follows an imported name to its definition, through aliases, default exports and re-exports.

use vfs::RelPath;

use super::bindings::ImportSource;
use super::context::{Definition, ParsedFile, Project};
use crate::prefilter::{identifiers, last_word, word_offsets};
use crate::symbol::Symbol;

/// The name under which a JavaScript module exports its main value.
pub(super) const DEFAULT: &str = "default";
const DEFAULT_EXPORTS: [&str; 3] = ["export default ", "module.exports = ", "export = "];
/// Each file and each alias is a step. The limit also ends a cycle.
const MAX_STEPS: usize = 8;

impl Project<'_> {
    /// Returns the definitions that `files` export as `name`.
    pub(super) fn exported_as(&self, files: &[RelPath], name: &str) -> Vec<Definition> {
        self.follow_into(files, name, MAX_STEPS)
    }

    fn follow_into(&self, files: &[RelPath], name: &str, steps: usize) -> Vec<Definition> {
        let parsed = files.iter().flat_map(|it| self.parse(it, self.read(it)?));
        parsed
            .flat_map(|it| self.follow(&it, name, steps))
            .collect()
    }

    fn follow(&self, file: &ParsedFile, name: &str, steps: usize) -> Vec<Definition> {
        let ParsedFile {
            path,
            text,
            outline,
        } = file;
        let is_meant = |it: &&Symbol| {
            let is_default = || default_value(&text[it.bytes.clone()]).is_some();
            it.parent.is_none()
                && it.kind.is_definition()
                && (it.name == name && it.scope.is_none() || name == DEFAULT && is_default())
        };
        let own = outline.symbols().iter().filter(is_meant);
        let own = Vec::from_iter(own.map(|it| file.definition(it)));
        let Some(steps) = steps.checked_sub(1) else {
            return own;
        };
        // `const a = require('a')` is a symbol as well as an import.
        let imported = || match self.source_of(path, text, name)? {
            ImportSource::Files(files) => {
                Some(self.follow_into(&files, imported_name(text, name), steps))
            }
            _ => None,
        };
        let local = (text.lines().filter(|_| name == DEFAULT))
            .find_map(default_variable)
            .or_else(|| aliased_by(text, name));
        match own.is_empty() || is_default_import(text, name) {
            true => imported().or_else(|| Some(self.follow(file, local?, steps))),
            false => None,
        }
        .unwrap_or(own)
    }
}

/// Returns the name that another module has for what `text` imports as `name`.
pub(super) fn imported_name<'a>(text: &'a str, name: &'a str) -> &'a str {
    match is_default_import(text, name) {
        true => DEFAULT,
        false => aliased_by(text, name).unwrap_or(name),
    }
}

/// Recognises `import name from`, `import name, {` and `name = require(…)`.
fn is_default_import(text: &str, name: &str) -> bool {
    word_offsets(text, name).any(|at| {
        let before = text[..at].rsplit('\n').next().unwrap_or_default().trim();
        let after = text[at + name.len()..].lines().next().unwrap_or_default();
        match before {
            "import" | "import type" => [" from ", ", {", ", *"]
                .iter()
                .any(|it| after.starts_with(it)),
            "const" | "let" | "var" => {
                after.starts_with(" = require(")
                    && after.trim_end().trim_end_matches(';').ends_with(')')
            }
            _ => false,
        }
    })
}

/// Returns what a statement exports by default.
fn default_value(statement: &str) -> Option<&str> {
    (DEFAULT_EXPORTS.iter()).find_map(|it| statement.strip_prefix(it))
}

/// Returns the `name` of `export default name;`.
fn default_variable(line: &str) -> Option<&str> {
    let value = default_value(line)?.trim_end().trim_end_matches(';');
    identifiers(value).next().filter(|it| *it == value)
}

/// Returns the `name` of `name as alias`, in an import or an export.
pub fn aliased_by<'a>(text: &'a str, alias: &'a str) -> Option<&'a str> {
    word_offsets(text, alias).find_map(|at| {
        // C# writes `using alias = name;`.
        if text[..at].ends_with("using ") {
            let (name, _) = text[at + alias.len()..]
                .strip_prefix(" = ")?
                .split_once(';')?;
            return Some(last_word(name)).filter(|it| !it.is_empty());
        }
        let before = [" as ", ", as: "]
            .iter()
            .find_map(|it| text[..at].strip_suffix(it))?;
        let line = before.rsplit('\n').next()?.trim_start();
        let name = Some(last_word(before)).filter(|it| !it.is_empty())?;
        let starts = ["import ", "from ", "use ", "pub use ", "export ", "alias "];
        (line == name || starts.iter().any(|it| line.starts_with(it))).then_some(name)
    })
}
