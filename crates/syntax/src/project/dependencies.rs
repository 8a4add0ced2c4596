//! Walks the import graph, forwards or backwards.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use vfs::RelPath;

use super::context::{Project, Result};
use super::cycles;
use super::importers::{Doubts, MAX_SEARCHED_NAMES};
use super::references::Reference;
use super::targets::{Target, Targets};
use crate::error::Error;
use crate::foreign::unparsed_extension;
use crate::import::{Import, Role};
use crate::import_table::{FileId, Group, Link, Loader, Node, Table};
use crate::language::CodeRules;
use crate::languages::{code_rules, may_be_script};
use crate::resolve::{Files, Resolved, Sources, stem};

/// A reverse walk of this depth or less picks the files to read by a search. A deeper one reads all
/// the files of a language, so that each further step costs only its own edges.
const MAX_SEARCHED_DEPTH: usize = 2;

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

#[derive(Debug, Default, PartialEq, Eq)]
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
    /// Clauses that say how the languages of the files let code be used without an import.
    pub untied: BTreeSet<&'static str>,
}

struct Walk<'a> {
    project: &'a Project<'a>,
    loader: &'a Loader<'a>,
    files: Files<'a>,
    is_shallow: bool,
    /// Each step's edges, as pairs of the file that was walked from and the other.
    steps: Vec<Vec<(FileId, FileId)>>,
    /// The files that were walked from.
    expanded: Vec<FileId>,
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
        let mut found = Dependencies::default();
        let is_source = |it: &RelPath| unparsed_extension(it).is_some_and(|it| !it.is_empty());
        let mut first = Vec::from_iter(self.view.files_under(start).map(|it| it.0));
        first.retain(|it| self.rules_of(it).is_some() || is_source(it));
        if direction == Direction::Forward {
            let is_code = |it: &&RelPath| it.is_within(start) && CodeRules::of(it).is_some();
            found.denied = self.view.denied().filter(is_code).count();
        }
        if first.is_empty() {
            // A single file whose imports cannot be read is an error, not an empty graph.
            if direction == Direction::Forward && !self.root().join(start.as_path()).is_dir() {
                self.analyse(&self.syntax.imports, start)?;
                self.rules_of(start)
                    .ok_or_else(|| Error::NoGrammar.in_file(start))?;
            }
            first.push(start);
        }
        let files = Files::new(self);
        let untied =
            |file: &&RelPath| (self.rules_of(file)?.resolver.as_ref()?.untied)(&files, file);
        found.untied = first.iter().filter_map(untied).collect();
        self.with_table(|loader, table| {
            let walk = Walk {
                project: self,
                loader,
                files: Files::new(self),
                is_shallow: depth <= MAX_SEARCHED_DEPTH,
                steps: Vec::new(),
                expanded: Vec::new(),
                found,
            };
            let first = first.into_iter().map(|it| table.id(it)).collect();
            walk.run(table, first, direction, depth)
        })
    }
}

impl Walk<'_> {
    fn run(
        mut self,
        table: &mut Table,
        mut frontier: Vec<FileId>,
        direction: Direction,
        depth: usize,
    ) -> Result<Dependencies> {
        let mut visited = HashSet::from_iter(frontier.iter().copied());
        while !frontier.is_empty() && self.steps.len() < depth {
            self.project.check_cancelled()?;
            // Only its text tells whether a script is code.
            let paths = frontier
                .iter()
                .map(|&id| table.node(id))
                .filter(|it| it.rules.is_none());
            let scripts = paths
                .map(|it| &it.path)
                .filter(|it| may_be_script(it.as_path()));
            let scripts = Vec::from_iter(scripts.cloned());
            self.loader.load(table, &scripts)?;
            let step = match direction {
                Direction::Forward => self.forward(table, &frontier)?,
                Direction::Reverse => self.reverse(table, &frontier)?,
            };
            self.expanded.append(&mut frontier);
            frontier.extend(step.iter().map(|it| it.1).filter(|it| visited.insert(*it)));
            self.steps.push(step);
        }
        let steps = std::mem::take(&mut self.steps);
        let graph = |table: &Table| edges_and_cycles(table, &steps, direction);
        (self.found.edges, self.found.cycles) = match direction {
            Direction::Forward => {
                table.sort();
                graph(table)
            }
            Direction::Reverse => {
                let nodes = Vec::from_iter(self.expanded.iter().map(|&id| Target::new(table, id)));
                let targets = Targets::new(&nodes);
                let doubts = Doubts::new(self.project, &self.files, table, &targets);
                doubts.needed(self.is_shallow)?.load(self.loader, table)?;
                table.sort();
                let project = self.project;
                let (added, (graph, doubtful)) = parallel::join(
                    || self.add_doubts(table, &nodes, &targets),
                    || (graph(table), doubtful_imports(project, table, &targets)),
                );
                self.found.unresolved = doubtful;
                added.map(|()| graph)?
            }
        };
        Ok(self.found)
    }

    fn forward(&mut self, table: &mut Table, files: &[FileId]) -> Result<Vec<(FileId, FileId)>> {
        let nodes = files.iter().map(|&id| table.node(id));
        let code = nodes.filter(|it| it.rules.is_some());
        let code = Vec::from_iter(code.map(|it| it.path.clone()));
        self.loader.load(table, &code)?;
        let (found, mut edges, mut unlisted) = (&mut self.found, Vec::new(), Vec::new());
        for &from in files {
            let (node, path) = (table.node(from), &table.node(from).path);
            let is_listed = self.loader.view.get(path).is_some();
            if is_listed && node.rules.is_none() && unparsed_extension(path).is_some() {
                found.foreign.insert(path.clone());
            }
            let (Some(scan), Some(links)) = (&node.scan, &node.links) else {
                unlisted.extend(node.rules.map(|rules| (from, rules)));
                continue;
            };
            found.unparsed.extend(scan.failure.map(|_| path.clone()));
            edges.extend(links.files().filter(|&to| to != from).map(|to| (from, to)));
            for link in &links.each {
                if let Link::External(name) = link {
                    found.external.insert(name.to_string());
                }
            }
            let imports = links.unresolved.iter();
            (found.unresolved).extend(imports.map(|it| unresolved(path, it)));
        }
        for (from, rules) in unlisted {
            let files = self.resolve_unlisted(&table.node(from).path, rules);
            edges.extend(files.iter().map(|to| (from, table.id(to))));
        }
        Ok(edges)
    }

    /// Resolves the imports of a file that the change log does not cover, such as an ignored one.
    fn resolve_unlisted(&mut self, path: &RelPath, rules: &CodeRules) -> Vec<RelPath> {
        let mut all = Vec::new();
        for import in self.project.imports(path).iter() {
            match (rules.resolver.as_ref()).map(|it| (it.resolve)(&self.files, path, import)) {
                Some(Resolved::Files(files)) => all.extend(files),
                Some(Resolved::External(name)) => drop(self.found.external.insert(name)),
                _ if import.role == Role::Mention => {}
                _ => drop(self.found.unresolved.insert(unresolved(path, import))),
            }
        }
        all
    }

    fn reverse(&self, table: &mut Table, files: &[FileId]) -> Result<Vec<(FileId, FileId)>> {
        // Whether a language can import a file depends only on the file's type.
        let file_type = |&id: &FileId| {
            let Node { path, rules, .. } = table.node(id);
            let extension = path.as_bytes().rsplit(|&byte| byte == b'.').next();
            (rules.map(std::ptr::from_ref), extension)
        };
        let samples = HashMap::from_iter(files.iter().map(|id| (file_type(id), table.node(*id))));
        let can_import =
            |rules: &&CodeRules| (samples.values()).any(|it| rules.can_import(&it.path, it.rules));
        for rules in code_rules().filter(can_import).collect_vec() {
            self.load_importers(table, rules, files)?;
        }
        let importers = |&to| table.node(to).importers.iter().map(move |&from| (to, from));
        let mut edges = Vec::from_iter(files.iter().flat_map(importers));
        // In a folder that is asked about whole, the edges to the files themselves say it all.
        if let [only] = *files {
            let entering = self.entering_package(table, &table.node(only).path);
            edges.extend(entering.into_iter().map(|from| (only, from)));
        }
        Ok(edges)
    }

    /// Loads every file of one language that may import any of `files`.
    fn load_importers(
        &self,
        table: &mut Table,
        rules: &'static CodeRules,
        files: &[FileId],
    ) -> Result<()> {
        let (group, nodes) = (Group::Code(rules), files.iter().map(|&id| table.node(id)));
        let importable = Vec::from_iter(nodes.filter(|it| rules.can_import(&it.path, it.rules)));
        let Some(resolver) = rules.resolver.as_ref().filter(|_| !importable.is_empty()) else {
            return Ok(());
        };
        // A script is not taken to import the code of another language as an asset.
        let suits_scripts = |it: &&Node| {
            it.rules.is_none_or(|own| own == rules) || (resolver.also_imports)(&it.path)
        };
        let has_scripts = rules.has_scripts() && importable.iter().any(suits_scripts);
        let groups = [Some(group), has_scripts.then_some(Group::Scripts)];
        let mut groups = groups.into_iter().flatten();
        let may_search = self.is_shallow || importable.iter().all(|it| it.rules.is_none());
        let word = |path| (resolver.word_in_importers)(&self.files, path)?.to_str();
        let words = importable.iter().map(|it| word(&it.path)).unique();
        let words = (may_search && !table.is_complete(group))
            .then(|| words.collect::<Option<Vec<_>>>())
            .flatten();
        match words.filter(|it| it.len() <= MAX_SEARCHED_NAMES) {
            Some(words) => {
                let found = self.project.files_containing(&words)?.into_iter();
                let is_member = |path: &RelPath| groups.clone().any(|it| it.contains(path));
                let found = found.filter(is_member).unique().collect_vec();
                self.loader.load(table, &found)
            }
            None => groups.try_for_each(|it| self.loader.complete(table, it)),
        }
    }

    /// Finds what runs a package's own module by importing a file inside the package, from outside.
    fn entering_package(&self, table: &Table, module: &RelPath) -> Vec<FileId> {
        let resolver = CodeRules::of(module).and_then(|it| it.resolver.as_ref());
        if !resolver.is_some_and(|it| {
            it.runs_parents && it.folder_module == Some(stem(&module.to_string()))
        }) {
            return Vec::new();
        }
        let package = module.parent();
        let inside = self.files.under(&package).filter_map(|it| table.find(it));
        let importers = inside.flat_map(|it| &it.importers).copied();
        let enters = |&from: &FileId| {
            let from = table.node(from);
            from.rules == CodeRules::of(module) && !from.path.is_within(&package)
        };
        importers.filter(enters).collect()
    }

    /// Records what may import the files that were walked from, although no link says so.
    fn add_doubts(&mut self, table: &Table, nodes: &[Target], targets: &Targets) -> Result<()> {
        let (project, files) = (self.project, &self.files);
        let (doubts, found) = (Doubts::new(project, files, table, targets), &mut self.found);
        found.unparsed = doubts.unparsed();
        found.possible = doubts.possible_imports()?;
        let paths = found.possible.iter().map(|it| &it.path);
        let foreign = paths.filter(|it| table.find(it).is_none_or(|it| it.rules.is_none()));
        found.foreign = foreign.cloned().collect();
        // A language that we do not know may import a file without naming it.
        let assets = nodes.iter().filter(|it| it.rules.is_none());
        let mut unknown = BTreeSet::from_iter(assets.filter_map(|it| unparsed_extension(&it.path)));
        unknown.remove("");
        if !unknown.is_empty() {
            let is_peer = |it: &&RelPath| {
                !targets.contains(it)
                    && unparsed_extension(it).is_some_and(|it| unknown.contains(&it))
            };
            let all = files.under(&RelPath::default());
            found.foreign.extend(all.filter(is_peer).cloned());
        }
        found.denied = project.denied_users(&targets.languages);
        Ok(())
    }
}

/// Puts the steps' edges in order. The table must be sorted.
fn edges_and_cycles(
    table: &Table,
    steps: &[Vec<(FileId, FileId)>],
    direction: Direction,
) -> (Vec<Edge>, Vec<Vec<RelPath>>) {
    let rank = |id| u64::from(table.rank(id));
    let mut edges = Vec::new();
    for step in steps {
        let step = (step.iter()).sorted_by_cached_key(|it| rank(it.0) << 32 | rank(it.1));
        edges.extend(step.dedup().map(|&(near, far)| match direction {
            Direction::Forward => (near, far),
            Direction::Reverse => (far, near),
        }));
    }
    let path = |id| table.node(id).path.clone();
    let cycles = cycles::find(&edges).into_iter();
    let cycles = cycles.map(|cycle| cycle.into_iter().map(path).collect_vec());
    let edge = |(from, to)| Edge {
        from: path(from),
        to: path(to),
    };
    (
        edges.into_iter().map(edge).collect(),
        cycles.sorted().collect(),
    )
}

/// Returns the unresolved imports that may lead to one of `targets`.
fn doubtful_imports(project: &Project, table: &Table, targets: &Targets) -> BTreeSet<Unresolved> {
    let (files, mut doubtful) = (Files::new(project), Vec::new());
    for (_, node) in table.in_order() {
        if let Some((rules, links)) = node.rules.zip(node.links.as_ref()) {
            let may_be_meant = |it: &&Import| targets.may_be_meant(&files, &node.path, rules, it);
            let imports = links.unresolved.iter().filter(may_be_meant);
            doubtful.extend(imports.map(|it| unresolved(&node.path, it)));
        }
    }
    BTreeSet::from_iter(doubtful)
}

fn unresolved(file: &RelPath, import: &Import) -> Unresolved {
    Unresolved {
        path: file.clone(),
        line: import.line,
        import: import.literal().unwrap_or(&import.path).to_owned(),
    }
}
