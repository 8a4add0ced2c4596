//! Works out which names a file's imports bring into scope, and which files those come from.

use std::collections::{BTreeSet, HashMap};

use vfs::RelPath;

use super::context::{ParsedFile, Project, Result};
use crate::language::CodeRules;
use crate::lines::Lines;
use crate::resolve::{Files, Resolved};

#[derive(Default)]
pub struct Bindings {
    /// Every file that is imported.
    pub files: BTreeSet<RelPath>,
    /// The files that each name comes from. The set is empty for a name from outside the project.
    pub sources: HashMap<String, BTreeSet<RelPath>>,
}

impl Bindings {
    /// The result is empty for a language with linkage, whose imports do not lead to definitions.
    pub fn of(project: &Project, file: &ParsedFile, rules: &CodeRules) -> Result<Self> {
        let mut bindings = Self::default();
        let (Some(resolver), None) = (&rules.resolver, &rules.linkage) else {
            return Ok(bindings);
        };
        let (files, lines) = (Files::new(project), Lines::new(&file.text));
        for import in project
            .syntax
            .imports
            .analyse(&file.path, &file.text)?
            .iter()
        {
            let targets = match (resolver.resolve)(&files, &file.path, import) {
                Resolved::Files(targets) => targets,
                _ => Vec::new(),
            };
            for name in (resolver.bound_names)(import, &lines) {
                let sources = bindings.sources.entry(name.to_owned()).or_default();
                sources.extend(targets.iter().cloned());
            }
            bindings.files.extend(targets);
        }
        Ok(bindings)
    }
}
