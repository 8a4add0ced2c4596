//! Walks the import graph, forwards or backwards.

use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;
use vfs::RelPath;

use super::context::{Project, Result};
use super::cycles;
use super::foreign::unparsed_extension;
use super::importers::Targets;
use super::references::Reference;
use crate::error::Error;
use crate::import::{Import, Role};
use crate::language::CodeRules;
use crate::languages::LANGUAGES;
use crate::resolve::{Files, Resolved, Sources, stem};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// The walk goes to what the files import.
    Forward,
    /// The walk goes to what imports the files.
    Reverse,
}

/// `from` imports `to`, whichever way the graph was walked.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Edge {
    pub from: RelPath,
    pub to: RelPath,
}

/// An import that leads to no file, or to several.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Unresolved {
    pub path: RelPath,
    pub line: usize,
    pub import: String,
}

#[derive(Debug, Default)]
pub struct Dependencies {
    /// The edges are sorted by depth, then by the file that was walked from, then by the other.
    pub edges: Vec<Edge>,
    /// The packages and system headers that are imported. A reverse walk lists none.
    pub external: BTreeSet<String>,
    /// A reverse walk lists only the imports that may lead to a file that it asked about.
    pub unresolved: BTreeSet<Unresolved>,
    /// One shortest cycle for each group of files that import each other through `edges`.
    pub cycles: Vec<Vec<RelPath>>,
    /// The files whose imports could not be read.
    pub unparsed: BTreeSet<RelPath>,
    /// The lines that may import a file that a reverse walk asked about, judged by their text.
    pub possible: Vec<Reference>,
    /// The files in a language without a grammar that may add edges.
    pub foreign: BTreeSet<RelPath>,
    /// The number of denied files that may add edges.
    pub denied: usize,
}

/// The resolved imports of one file.
#[derive(Default)]
struct Links {
    files: BTreeSet<RelPath>,
    external: Vec<String>,
    unresolved: Vec<Import>,
}

struct Walk<'a> {
    project: &'a Project<'a>,
    files: Files<'a>,
    links: HashMap<RelPath, Links>,
    found: Dependencies,
}

impl Project<'_> {
    /// Returns the import graph within `depth` steps of a file, or of the files in a folder.
    pub fn dependencies(
        &self,
        start: &RelPath,
        direction: Direction,
        depth: usize,
    ) -> Result<Dependencies> {
        let mut walk = Walk {
            project: self,
            files: Files::new(self),
            links: HashMap::new(),
            found: Dependencies::default(),
        };
        let mut frontier: BTreeSet<_> = walk.files.under(start).cloned().collect();
        let is_source = |it: &RelPath| unparsed_extension(it).is_some_and(|it| !it.is_empty());
        frontier.retain(|it| CodeRules::of(it).is_some() || is_source(it));
        if direction == Direction::Forward {
            let is_code = |it: &&RelPath| it.is_within(start) && CodeRules::of(it).is_some();
            walk.found.denied = self.view.denied().filter(is_code).count();
        }
        if frontier.is_empty() {
            // A single file whose imports cannot be read is an error, not an empty graph.
            if direction == Direction::Forward && !self.root().join(start.as_path()).is_dir() {
                self.analyse(&self.syntax.imports, start)?;
                CodeRules::of(start).ok_or_else(|| Error::NoGrammar.in_file(start))?;
            }
            frontier.insert(start.clone());
        }
        let mut visited = frontier.clone();
        for _ in 0..depth {
            frontier = match direction {
                Direction::Forward => walk.forward(&frontier)?,
                Direction::Reverse => walk.reverse(&frontier)?,
            };
            frontier.retain(|file| visited.insert(file.clone()));
            if frontier.is_empty() {
                break;
            }
        }
        let edges = walk.found.edges.iter().map(|edge| (&edge.from, &edge.to));
        walk.found.cycles = cycles::find(&edges.collect_vec());
        Ok(walk.found)
    }
}

impl Walk<'_> {
    /// Adds the edges from `files`, and returns the files that they lead to.
    fn forward(&mut self, files: &BTreeSet<RelPath>) -> Result<BTreeSet<RelPath>> {
        self.load(files)?;
        let (found, mut reached) = (&mut self.found, BTreeSet::new());
        let is_foreign =
            |it: &&RelPath| unparsed_extension(it).is_some() && self.project.view.get(it).is_some();
        found
            .foreign
            .extend(files.iter().filter(is_foreign).cloned());
        for (from, links) in files.iter().filter_map(|it| self.links.get_key_value(it)) {
            found
                .edges
                .extend(links.files.iter().map(|to| edge(from, to)));
            found.external.extend(links.external.iter().cloned());
            let imports = links.unresolved.iter();
            found
                .unresolved
                .extend(imports.map(|it| unresolved(from, it)));
            reached.extend(links.files.iter().cloned());
        }
        Ok(reached)
    }

    /// Adds the edges to `files`, and returns the files that they come from.
    fn reverse(&mut self, files: &BTreeSet<RelPath>) -> Result<BTreeSet<RelPath>> {
        let importers = self.possible_importers(files)?;
        self.load(&importers)?;
        let targets = Targets::new(files);
        let mut edges = Vec::new();
        for (from, links) in importers
            .iter()
            .filter_map(|it| self.links.get_key_value(it))
        {
            edges.extend(links.files.intersection(files).map(|to| edge(from, to)));
            let may_be_meant = |import: &&Import| {
                CodeRules::of(from)
                    .is_some_and(|it| targets.may_be_meant(&self.files, from, it, import))
            };
            let doubtful = links.unresolved.iter().filter(may_be_meant);
            (self.found.unresolved).extend(doubtful.map(|it| unresolved(from, it)));
        }
        edges.extend(self.edges_through_children(files, &importers, &edges));
        self.add_unparsed_importers(files, &targets, &edges)?;
        edges.sort_by(|a, b| a.to.cmp(&b.to));
        self.found.edges.extend_from_slice(&edges);
        Ok(edges.into_iter().map(|edge| edge.from).collect())
    }

    /// Finds what runs a package's own module by importing a file inside the package, from outside.
    fn edges_through_children(
        &self,
        files: &BTreeSet<RelPath>,
        importers: &BTreeSet<RelPath>,
        known: &[Edge],
    ) -> Vec<Edge> {
        let runs_first = |file: &&RelPath| {
            let resolver = CodeRules::of(file).and_then(|it| it.resolver.as_ref());
            resolver.is_some_and(|it| {
                it.runs_parents && it.folder_module == Some(stem(&file.to_string()))
            })
        };
        let mut edges = Vec::new();
        // In a folder that is asked about whole, the edges to the files themselves say it all.
        for module in files.iter().filter(|_| files.len() == 1).filter(runs_first) {
            let package = module.parent();
            let enters = |from: &&RelPath| {
                let mut imported = self.links.get(*from).into_iter().flat_map(|it| &it.files);
                !from.is_within(&package) && imported.any(|it| it.is_within(&package))
            };
            edges.extend(
                importers
                    .iter()
                    .filter(enters)
                    .map(|from| edge(from, module)),
            );
        }
        edges.retain(|it| !known.contains(it));
        edges
    }

    /// Records what may import `files` although no parsed import says so.
    fn add_unparsed_importers(
        &mut self,
        files: &BTreeSet<RelPath>,
        targets: &Targets,
        edges: &[Edge],
    ) -> Result<()> {
        let (project, found) = (self.project, &mut self.found);
        let foreign = project.foreign_importers(&self.files, targets)?;
        found
            .foreign
            .extend(foreign.iter().map(|it| it.path.clone()));
        let known: BTreeSet<_> = edges.iter().map(|it| &it.from).collect();
        let indirect = project.indirect_importers(targets)?.into_iter();
        found.possible.extend(
            indirect
                .filter(|it| !known.contains(&it.path))
                .chain(foreign),
        );
        found
            .possible
            .sort_by(|a, b| (&a.path, a.line).cmp(&(&b.path, b.line)));
        found.possible.dedup();
        // A language that we do not know may import a file without naming it.
        let mut unknown: BTreeSet<_> = files.iter().filter_map(unparsed_extension).collect();
        unknown.remove("");
        if !unknown.is_empty() {
            let is_peer = |it: &&RelPath| {
                !files.contains(*it)
                    && unparsed_extension(it).is_some_and(|it| unknown.contains(&it))
            };
            let all = self.files.under(&RelPath::default());
            found.foreign.extend(all.filter(is_peer).cloned());
        }
        found.denied = found.denied.max(project.denied_users(targets.languages()));
        Ok(())
    }

    fn possible_importers(&self, files: &BTreeSet<RelPath>) -> Result<BTreeSet<RelPath>> {
        let mut importers = BTreeSet::new();
        for rules in LANGUAGES.iter().filter_map(|it| it.code_rules()).dedup() {
            let Some(resolver) = &rules.resolver else {
                continue;
            };
            let is_importable =
                |it| CodeRules::of(it).map_or(resolver.imports_assets, |it| it == rules);
            let word = |file| (resolver.word_in_importers)(&self.files, file)?.to_str();
            let importable = files.iter().filter(|it| is_importable(it));
            let found = match importable.map(word).unique().collect::<Option<Vec<_>>>() {
                Some(words) => self.project.files_containing(&words)?,
                None => self.files.under(&RelPath::default()).cloned().collect(),
            };
            importers.extend(
                found
                    .into_iter()
                    .filter(|it| CodeRules::of(it) == Some(rules)),
            );
        }
        Ok(importers)
    }

    /// Parses the files that are new to this walk in parallel, then resolves their imports.
    fn load(&mut self, files: &BTreeSet<RelPath>) -> Result<()> {
        let project = self.project;
        let new = files.iter().filter(|file| !self.links.contains_key(*file));
        let new: Vec<_> = new
            .filter_map(|it| Some(it).zip(CodeRules::of(it)))
            .collect();
        let parsed = parallel::map(&new, |(it, _)| project.analyse(&project.syntax.imports, it));
        for ((file, rules), imports) in new.into_iter().zip(parsed) {
            project.check_cancelled()?;
            self.found
                .unparsed
                .extend(imports.is_err().then(|| file.clone()));
            let links = self.links.entry(file.clone()).or_default();
            for import in imports.unwrap_or_default().iter() {
                let resolver = rules.resolver.as_ref();
                match resolver.map(|it| (it.resolve)(&self.files, file, import)) {
                    Some(Resolved::Files(files)) => links.files.extend(files),
                    Some(Resolved::External(name)) => links.external.push(name),
                    // A mention is only possibly an import, so one that leads nowhere is dropped.
                    _ if import.role == Role::Mention => {}
                    _ => links.unresolved.push(import.clone()),
                }
            }
            links.files.remove(file);
        }
        Ok(())
    }
}

fn edge(from: &RelPath, to: &RelPath) -> Edge {
    let (from, to) = (from.clone(), to.clone());
    Edge { from, to }
}

fn unresolved(file: &RelPath, import: &Import) -> Unresolved {
    Unresolved {
        path: file.clone(),
        line: import.line,
        import: import.literal().unwrap_or(&import.path).to_owned(),
    }
}
