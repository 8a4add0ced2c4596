//! Walks the import graph, forwards or backwards.

use std::collections::{BTreeSet, HashMap};

use vfs::RelPath;

use super::{Project, ProjectError, cycles};
use crate::language::Family;
use crate::resolve::{Resolved, Resolver};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// What the files import.
    Forward,
    /// What imports them.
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
    /// Nearest first, then by the file that was asked about, then by the other.
    pub edges: Vec<Edge>,
    /// Packages and system headers. Empty in reverse.
    pub external: BTreeSet<String>,
    /// In reverse, only those that hold the name of a file that was asked about.
    pub unresolved: BTreeSet<Unresolved>,
    /// One shortest loop for each group of files that import each other through `edges`.
    pub cycles: Vec<Vec<RelPath>>,
    /// Files whose imports could not be read.
    pub unparsed: BTreeSet<RelPath>,
}

/// Where one file's imports lead.
#[derive(Default)]
struct Links {
    files: BTreeSet<RelPath>,
    external: Vec<String>,
    unresolved: Vec<Unresolved>,
}

struct Walk<'a> {
    project: &'a Project<'a>,
    resolver: Resolver<'a>,
    links: HashMap<RelPath, Links>,
    found: Dependencies,
}

impl Project<'_> {
    /// The import graph within `depth` steps of a file, or of the files in a folder.
    pub fn dependencies(
        &self,
        start: &RelPath,
        direction: Direction,
        depth: usize,
    ) -> Result<Dependencies, ProjectError> {
        let under = self.view.files_under(start).map(|(path, _)| path);
        let mut frontier: BTreeSet<_> = under
            .filter(|it| Family::of_code(it).is_some())
            .cloned()
            .collect();
        if frontier.is_empty() {
            let is_folder = self.vfs.root().join(start.as_path()).is_dir();
            if direction == Direction::Forward && !is_folder {
                self.imports(start)?;
            }
            frontier.insert(start.clone());
        }
        let resolver = Resolver::new(self);
        let mut walk = Walk {
            project: self,
            resolver,
            links: HashMap::new(),
            found: Default::default(),
        };
        let mut visited = frontier.clone();
        for _ in 0..depth {
            let reached = match direction {
                Direction::Forward => walk.forward(&frontier)?,
                Direction::Reverse => walk.reverse(&frontier)?,
            };
            frontier = reached
                .into_iter()
                .filter(|file| visited.insert(file.clone()))
                .collect();
            if frontier.is_empty() {
                break;
            }
        }
        walk.found.cycles = cycles::find(&walk.found.edges);
        Ok(walk.found)
    }
}

impl Walk<'_> {
    fn forward(&mut self, files: &BTreeSet<RelPath>) -> Result<Vec<RelPath>, ProjectError> {
        self.load(files.iter())?;
        let mut reached = Vec::new();
        for from in files {
            let Some(links) = self.links.get(from) else {
                continue;
            };
            let edge = |to: &RelPath| Edge {
                from: from.clone(),
                to: to.clone(),
            };
            self.found.edges.extend(links.files.iter().map(edge));
            self.found.external.extend(links.external.iter().cloned());
            self.found
                .unresolved
                .extend(links.unresolved.iter().cloned());
            reached.extend(links.files.iter().cloned());
        }
        Ok(reached)
    }

    fn reverse(&mut self, files: &BTreeSet<RelPath>) -> Result<Vec<RelPath>, ProjectError> {
        let candidates = self.possible_importers(files)?;
        self.load(candidates.iter())?;
        let names: BTreeSet<_> = files
            .iter()
            .map(|file| last_stem(&file.to_string()).to_owned())
            .collect();
        let mut edges = Vec::new();
        for from in &candidates {
            let Some(links) = self.links.get(from) else {
                continue;
            };
            edges.extend(
                links
                    .files
                    .intersection(files)
                    .map(|to| (to.clone(), from.clone())),
            );
            let doubtful = links
                .unresolved
                .iter()
                .filter(|it| names.contains(last_stem(&it.import)));
            self.found.unresolved.extend(doubtful.cloned());
        }
        edges.sort();
        self.found
            .edges
            .extend(edges.iter().cloned().map(|(to, from)| Edge { from, to }));
        Ok(edges.into_iter().map(|(_, from)| from).collect())
    }

    fn possible_importers(
        &self,
        files: &BTreeSet<RelPath>,
    ) -> Result<BTreeSet<RelPath>, ProjectError> {
        let (mut words, mut searched, mut whole) = (BTreeSet::new(), Vec::new(), Vec::new());
        for file in files {
            // Stylesheets, JSON and tables of data are imported by scripts and by C.
            for family in
                Family::of_code(file).map_or(vec![Family::Script, Family::C], |it| vec![it])
            {
                let word = self.resolver.word_in_importers(family, file);
                let list = if word.is_some() {
                    &mut searched
                } else {
                    &mut whole
                };
                if !list.contains(&family) {
                    list.push(family);
                }
                words.extend(word);
            }
        }
        let is_of = |families: &[Family], path: &RelPath| {
            Family::of_code(path).is_some_and(|it| families.contains(&it))
        };
        let mut candidates = BTreeSet::new();
        if !words.is_empty() {
            let holding = self
                .project
                .files_holding(words.iter().map(String::as_str))?;
            candidates.extend(holding.into_iter().filter(|path| is_of(&searched, path)));
        }
        if !whole.is_empty() {
            let all = self.project.view.files().map(|(path, _)| path);
            candidates.extend(all.filter(|path| is_of(&whole, path)).cloned());
        }
        Ok(candidates)
    }

    /// Parses the files side by side, then resolves their imports.
    fn load<'f>(&mut self, files: impl Iterator<Item = &'f RelPath>) -> Result<(), ProjectError> {
        let project = self.project;
        let new = files.filter(|file| !self.links.contains_key(*file));
        let new: Vec<_> = new
            .filter_map(|file| Some((file, Family::of_code(file)?)))
            .collect();
        let parsed = parallel::map(&new, |(file, _)| project.imports(file));
        for ((file, family), imports) in new.into_iter().zip(parsed) {
            project.check_cancelled()?;
            let imports = imports.unwrap_or_else(|_| {
                self.found.unparsed.insert(file.clone());
                Default::default()
            });
            let mut links = Links::default();
            for import in &imports.0 {
                match self.resolver.resolve(family, file, import, &imports.0) {
                    Resolved::Files(files) => links.files.extend(files),
                    Resolved::External(name) => links.external.push(name),
                    Resolved::Unresolved => links.unresolved.push(Unresolved {
                        path: file.clone(),
                        line: import.line,
                        import: import.literal().unwrap_or(&import.path).to_owned(),
                    }),
                }
            }
            links.files.remove(file);
            self.links.insert(file.clone(), links);
        }
        Ok(())
    }
}

/// `page` of `asm/page.h`.
fn last_stem(path: &str) -> &str {
    let name = path.rsplit('/').next().unwrap_or(path);
    name.split('.')
        .find(|part| !part.is_empty())
        .unwrap_or(name)
}
