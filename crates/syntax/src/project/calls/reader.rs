//! Reads each file, scope and list of definitions once for a question, and records what it cannot.

use std::collections::BTreeSet;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use vfs::RelPath;

use super::code_file::CodeFile;
use super::scope::Scope;
use crate::grammar::tree::sharing_parses;
use crate::language::CodeRules;
use crate::project::context::{Definition, Project, Result};

/// What a walk through the calls did not look at.
#[derive(Clone, Debug, Default)]
pub struct Gaps {
    /// The files that hold a name which was followed, but were too many to read.
    pub unread: BTreeSet<RelPath>,
    pub unparsed: BTreeSet<RelPath>,
    /// The files without a grammar that hold such a name, and can use it.
    pub foreign: BTreeSet<RelPath>,
    /// The number of denied files that could use such a name.
    pub denied: usize,
    /// The names that were not followed everywhere: too common, or beyond a limit.
    pub unfollowed: BTreeSet<String>,
}

impl Gaps {
    pub(super) fn is_empty(&self) -> bool {
        self.unread.is_empty()
            && self.unparsed.is_empty()
            && self.foreign.is_empty()
            && self.unfollowed.is_empty()
    }
}

pub struct Reader<'a> {
    pub project: &'a Project<'a>,
    /// A file that could not be parsed is `None`.
    files: HashMap<RelPath, Option<Rc<CodeFile>>>,
    scopes: HashMap<RelPath, Rc<Scope>>,
    /// Holds the files that each file imports within two steps.
    nearby: HashMap<RelPath, HashSet<RelPath>>,
    /// Holds each name's definitions in the language in which it was last looked up.
    definitions: HashMap<String, (&'static CodeRules, Vec<Definition>)>,
}

impl<'a> Reader<'a> {
    pub fn new(project: &'a Project<'a>) -> Self {
        Self {
            project,
            files: HashMap::default(),
            scopes: HashMap::default(),
            nearby: HashMap::default(),
            definitions: HashMap::default(),
        }
    }

    pub fn files_read(&self) -> usize {
        self.files.len()
    }

    pub fn has_read(&self, path: &RelPath) -> bool {
        self.files.contains_key(path)
    }

    pub fn names_looked_up(&self) -> usize {
        self.definitions.len()
    }

    pub fn has_looked_up(&self, name: &str) -> bool {
        self.definitions.contains_key(name)
    }

    /// Reads the files in parallel.
    pub fn read_all(&mut self, paths: &[RelPath]) -> Result<()> {
        let new = paths.iter().filter(|it| !self.has_read(it)).collect_vec();
        let project = self.project;
        let read = parallel::map(&new, |path| {
            sharing_parses(|| CodeFile::read(project, path)).ok()
        });
        project.check_cancelled()?;
        for (path, file) in new.into_iter().zip(read) {
            self.files.insert(path.clone(), file.map(Rc::new));
        }
        Ok(())
    }

    pub fn file(&mut self, path: &RelPath) -> Result<Option<Rc<CodeFile>>> {
        self.read_all(std::slice::from_ref(path))?;
        Ok(self.files.get(path).cloned().flatten())
    }

    /// Resolves the imports of several files at once, which shares the resolvers' work.
    pub fn resolve_all(&mut self, files: &[&CodeFile]) -> Result<()> {
        let new = files
            .iter()
            .filter(|it| !self.scopes.contains_key(it.path()));
        let new = new.collect_vec();
        if new.is_empty() {
            return Ok(());
        }
        let paths = new.iter().map(|it| it.path().clone()).collect_vec();
        for (file, imports) in new.into_iter().zip(self.project.resolved_imports(&paths)?) {
            let scope = Rc::new(Scope::new(file, imports));
            self.scopes.insert(file.path().clone(), scope);
        }
        Ok(())
    }

    pub fn scope(&mut self, file: &CodeFile) -> Result<Rc<Scope>> {
        self.resolve_all(&[file])?;
        Ok(self.scopes.get(file.path()).cloned().unwrap_or_default())
    }

    /// Returns whether two files share a folder, or either imports the other within two steps. An
    /// implementation imports its interface, so a call may go against the imports.
    pub fn are_linked(&mut self, a: &RelPath, b: &RelPath) -> Result<bool> {
        Ok(a.parent() == b.parent() || self.imports_soon(a, b)? || self.imports_soon(b, a)?)
    }

    fn imports_soon(&mut self, from: &RelPath, to: &RelPath) -> Result<bool> {
        if !self.nearby.contains_key(from) {
            let first = self.project.imported_files(std::slice::from_ref(from))?;
            let second = self.project.imported_files(&first)?;
            self.nearby
                .insert(from.clone(), first.into_iter().chain(second).collect());
        }
        Ok(self.nearby[from].contains(to))
    }

    /// Returns the definitions of `name` in the files that follow `rules`.
    pub fn definitions(
        &mut self,
        name: &str,
        rules: &'static CodeRules,
    ) -> Result<Vec<&Definition>> {
        if self.definitions.get(name).is_none_or(|it| it.0 != rules) {
            let found = self.project.definitions_among(name, Some(rules))?.found;
            self.definitions.insert(name.to_owned(), (rules, found));
        }
        let all = self.definitions.get(name).into_iter().flat_map(|it| &it.1);
        let counts = |it: &&Definition| it.symbol.kind.is_definition();
        Ok(all.filter(counts).collect())
    }
}
