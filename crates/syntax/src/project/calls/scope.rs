//! The names that a file's imports bring in, taken from the import table.

use foldhash::{HashMap, HashSet};
use vfs::RelPath;

use super::code_file::CodeFile;
use crate::import::{Import, Role};
use crate::lines::Lines;
use crate::prefilter::identifiers;
use crate::resolve::Resolved;

#[derive(Default)]
pub struct Scope {
    /// A qualified path that needs no import is here under its last two names, as `price::discount`.
    names: HashMap<String, Binding>,
    pub files: HashSet<RelPath>,
    /// The files whose names are all imported.
    pub wildcards: Vec<RelPath>,
}

/// Where a name comes from. That is unknown if it has no files and is not external.
#[derive(Default)]
pub struct Binding {
    pub files: Vec<RelPath>,
    pub is_external: bool,
}

impl Scope {
    pub fn new(file: &CodeFile, imports: Vec<(Import, Resolved)>) -> Self {
        let (mut scope, lines) = (Self::default(), Lines::new(&file.parsed.text));
        let Some(resolver) = &file.rules.resolver else {
            return scope;
        };
        for (import, resolved) in imports {
            let is_external = matches!(resolved, Resolved::External(_));
            let files = match resolved {
                Resolved::Files(files) => files,
                Resolved::External(_) | Resolved::Unresolved => Vec::new(),
            };
            let line = lines.get(import.line);
            let mut names = (resolver.bound_names)(&import, &lines);
            match import.path.rmatch_indices("::").nth(1) {
                _ if import.role != Role::Mention => {}
                Some((at, _)) => names = vec![&import.path[at + 2..]],
                None => names = vec![&import.path],
            }
            // A package may be renamed on the line, and its path may end with a version.
            if file.rules.folder_scope && import.literal().is_some() {
                names.extend(identifiers(line.split('"').next().unwrap_or_default()));
                names.extend(import.path.rsplit('/').take(2).flat_map(identifiers));
            }
            let has_star = import.path.ends_with('*') || import.member.as_deref() == Some("*");
            let is_starred =
                import.member.is_none() && line.contains(" *") && !line.contains("* as");
            if import.role == Role::Import && (has_star || is_starred || line.contains(". \"")) {
                scope.wildcards.extend(files.iter().cloned());
            }
            for name in names {
                let binding = scope.names.entry(name.to_owned()).or_default();
                binding.files.extend(files.iter().cloned());
                binding.is_external |= is_external;
            }
            scope.files.extend(files);
        }
        scope
    }

    /// Languages differ in whether a renamed import is recorded under its old name or its new one.
    pub fn binding(&self, file: &CodeFile, word: &str) -> Option<&Binding> {
        let renamed = file.aliases.iter().filter(|it| it.0 == word);
        let words = [word, file.unaliased(word)].into_iter();
        let mut words = words.chain(renamed.map(|it| it.1.as_str()));
        words.find_map(|it| self.names.get(it))
    }
}
