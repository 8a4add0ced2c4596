//! Turns imports into files, by each language's own rules.
//!
//! Invariant: an import that those rules do not lead to one place is `Unresolved`, never guessed.

mod c;
mod cargo;
mod files;
mod go;
mod java;
mod python;
mod rust;
mod script;
mod tsconfig;

use vfs::RelPath;

use self::files::Files;
use crate::Project;
use crate::imports::{Import, Role};
use crate::language::Family;

/// Where an import leads.
pub(crate) enum Resolved {
    /// Empty for what names nothing outside its own file.
    Files(Vec<RelPath>),
    /// A package or header from outside the project.
    External(String),
    Unresolved,
}

impl Resolved {
    const NOTHING: Self = Self::Files(Vec::new());

    fn file(file: Option<RelPath>) -> Self {
        file.map_or(Self::Unresolved, |file| Self::Files(vec![file]))
    }
}

/// Serves one request, and remembers manifests only that long.
pub(crate) struct Resolver<'a> {
    files: Files<'a>,
    rust: rust::Crates,
    script: script::Packages,
    c: c::IncludeFolders,
}

impl<'a> Resolver<'a> {
    pub fn new(project: &'a Project<'a>) -> Self {
        Self {
            files: Files::new(project),
            rust: Default::default(),
            script: Default::default(),
            c: Default::default(),
        }
    }

    /// `all` is every import of the file `from`.
    pub fn resolve(
        &mut self,
        family: Family,
        from: &RelPath,
        import: &Import,
        all: &[Import],
    ) -> Resolved {
        let files = &self.files;
        let resolved = match family {
            Family::Rust => self.rust.resolve(files, from, import),
            Family::Python => python::resolve(files, from, import),
            Family::C => self.c.resolve(files, from, import),
            Family::Script => self.script.resolve(files, from, import),
            Family::Go => go::resolve(files, from, import),
            Family::Java => java::resolve(files, from, import, all),
            Family::Markdown => Resolved::NOTHING,
        };
        match resolved {
            Resolved::Unresolved if import.role == Role::Mention => Resolved::NOTHING,
            resolved => resolved,
        }
    }

    /// A word that every file which imports `file` must hold, where the language promises one.
    pub fn word_in_importers(&self, family: Family, file: &RelPath) -> Option<String> {
        let path = file.as_path();
        let word = match family {
            Family::C => path.file_name(),
            Family::Python | Family::Java => path.file_stem().filter(|stem| *stem != "__init__"),
            Family::Go if !go::is_module_root(&self.files, &file.parent()) => {
                path.parent()?.file_name()
            }
            _ => None,
        };
        Some(word?.to_str()?.to_owned())
    }
}
