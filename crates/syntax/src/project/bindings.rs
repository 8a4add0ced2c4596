//! Works out which names a file's imports bring into scope, and which files those come from.

use std::collections::{BTreeSet, HashMap, HashSet};

use vfs::RelPath;

use super::context::{ParsedFile, Project, Result};
use crate::foreign::unparsed_extension;
use crate::import::Role;
use crate::language::CodeRules;
use crate::lines::Lines;
use crate::resolve::{Files, Resolved};

/// Where an import takes a name from.
#[derive(Debug, PartialEq, Eq)]
pub enum ImportSource {
    Files(Vec<RelPath>),
    /// A package outside the project, by its name.
    Package(String),
    Unresolved,
}

impl Project<'_> {
    /// Returns the source of the import that binds `name` in a file, if one does.
    pub fn source_of(&self, path: &RelPath, text: &str, name: &str) -> Option<ImportSource> {
        let rules = CodeRules::of_text(path, text).filter(|it| it.linkage.is_none())?;
        let (resolver, lines) = (rules.resolver.as_ref()?, Lines::new(text));
        let imports = self.syntax.imports.analyse(path, text).ok()?;
        let mut statements = imports.iter().filter(|it| it.role == Role::Import);
        let import = statements.find(|it| (resolver.bound_names)(it, &lines).contains(&name))?;
        Some(match (resolver.resolve)(&Files::new(self), path, import) {
            Resolved::Files(files) => ImportSource::Files(files),
            Resolved::External(package) => ImportSource::Package(package),
            Resolved::Unresolved => ImportSource::Unresolved,
        })
    }
}

#[derive(Default)]
pub(super) struct Bindings {
    /// Every file that is imported.
    pub files: BTreeSet<RelPath>,
    /// The files that each name comes from. The set is empty for a name from outside the project.
    pub sources: HashMap<String, BTreeSet<RelPath>>,
    /// The names whose import is unresolved, or leads to code that no grammar reads.
    pub opaque: HashSet<String>,
}

impl Bindings {
    /// The result is empty for a language with linkage, whose imports do not lead to definitions.
    pub fn of(project: &Project, file: &ParsedFile, rules: &CodeRules) -> Result<Self> {
        let mut bindings = Self::default();
        let (Some(resolver), None) = (&rules.resolver, &rules.linkage) else {
            return Ok(bindings);
        };
        let (files, lines) = (Files::new(project), Lines::new(&file.text));
        let is_foreign =
            |path: &RelPath| unparsed_extension(path).is_some() && project.rules_of(path).is_none();
        for import in project
            .syntax
            .imports
            .analyse(&file.path, &file.text)?
            .iter()
        {
            let (is_opaque, targets) = match (resolver.resolve)(&files, &file.path, import) {
                Resolved::Files(targets) => (targets.iter().any(is_foreign), targets),
                Resolved::Unresolved => (import.role == Role::Import, Vec::new()),
                Resolved::External(_) => (false, Vec::new()),
            };
            for name in (resolver.bound_names)(import, &lines) {
                bindings.opaque.extend(is_opaque.then(|| name.to_owned()));
                let sources = bindings.sources.entry(name.to_owned()).or_default();
                sources.extend(targets.iter().cloned());
            }
            bindings.files.extend(targets);
        }
        Ok(bindings)
    }

    /// Returns whether an import of `file` brings `name` into scope, wherever that comes from.
    pub fn binds(
        project: &Project,
        file: &ParsedFile,
        rules: &CodeRules,
        name: &str,
    ) -> Result<bool> {
        let (Some(resolver), None) = (&rules.resolver, &rules.linkage) else {
            return Ok(false);
        };
        let imports = project.syntax.imports.analyse(&file.path, &file.text)?;
        let lines = Lines::new(&file.text);
        let mut statements = imports.iter().filter(|it| it.role == Role::Import);
        Ok(statements.any(|it| (resolver.bound_names)(it, &lines).contains(&name)))
    }
}
