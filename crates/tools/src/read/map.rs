//! A folder's map: as much of its tree as fits, with the main symbols of its main files.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use protocol::Omissions;
use syntax::{Language, Origin};
use vfs::{Location, RelPath};
use workspace::text::count;
use workspace::{Request, Result, RevisionFiles, Source};

use super::main_symbols;
use super::reader::Reader;
use crate::budget::size;
use crate::omissions;

/// Paths may take this part of the budget, in percent. Symbols get the rest.
const PATHS_SHARE: usize = 55;
const NOTICE_BYTES: usize = 64;

pub(super) struct Map {
    folder: RelPath,
    /// The files with their sizes, ordered by path.
    files: Vec<(RelPath, u64)>,
    denied: usize,
    omitted: Omissions,
    /// The files are those of a commit, if this is set.
    revision: Option<Box<RevisionFiles>>,
}

/// The lowest priority opens first: code before data and source before tests, then shallow before deep, then large before small.
type Priority = ((bool, Origin), usize, Reverse<usize>);

type Namer<'a> = &'a dyn Fn(&RelPath) -> String;

/// A file, or a folder that represents everything under it.
struct Entry<'a> {
    /// A folder's path ends with a slash.
    path: RelPath,
    files: &'a [(RelPath, u64)],
}

impl Map {
    pub fn of(request: &Request, location: &Location) -> Result<Self> {
        let scope = request.list(Some(location), &[])?;
        let mut files: Vec<_> = scope
            .files()
            .map(|(path, stamp)| (path.clone(), stamp.size))
            .collect();
        files.sort_unstable();
        Ok(Self {
            folder: RelPath::within(request.root(), &location.real),
            files,
            denied: scope.denied,
            omitted: request.omitted_from(&scope),
            revision: None,
        })
    }

    pub fn at_revision(listed: RevisionFiles, sizes: Vec<u64>) -> Self {
        let paths = listed.all().iter().map(|file| file.path.clone());
        Self {
            folder: listed.top.clone(),
            files: paths.zip(sizes).collect(),
            denied: 0,
            omitted: listed.omitted.clone(),
            revision: Some(Box::new(listed)),
        }
    }

    /// Prints the target for one of the map's paths.
    fn name(&self, request: &Request, path: &RelPath) -> String {
        match &self.revision {
            Some(listed) => request.show_at(path, &listed.rev),
            None => request.show(path),
        }
    }

    /// Parses some of the files. One that cannot be read or parsed gives `None`.
    fn sources(&self, request: &Request, paths: &[&RelPath]) -> Vec<Option<Source>> {
        let Some(listed) = &self.revision else {
            return parallel::map(paths, |path| {
                request.source(&request.resolve_listed(path).ok()?).ok()
            });
        };
        let files: Vec<_> = paths.iter().filter_map(|path| listed.get(path)).collect();
        request.sources_at(listed, &files).unwrap_or_default()
    }

    pub fn render(&self, reader: &Reader, budget: usize) -> String {
        let request = reader.request;
        let name = &|path: &RelPath| self.name(request, path);
        let top = Entry {
            path: self.folder.with_slash(),
            files: &self.files,
        };
        let denied = if self.denied > 0 {
            format!("; {} denied", self.denied)
        } else {
            String::new()
        };
        let mut text = format!(
            "==> {} ({}, {}{denied}{})\n",
            name(&top.path),
            count(self.files.len(), "file"),
            size(top.bytes()),
            omissions::suffix(&self.omitted)
        );

        let mut entries = expand(name, &top, budget * PATHS_SHARE / 100);
        let path_bytes: usize = entries.iter().map(|entry| entry.row(name).len() + 1).sum();
        let spare = budget.checked_sub(text.len() + path_bytes + NOTICE_BYTES);
        if spare.is_none() {
            entries.sort_by_key(|entry| (!entry.is_folder(), entry.origin(), !entry.has_code()));
        }
        let files: Vec<_> = entries.iter().map(|entry| entry.files).collect();
        let symbols = main_symbols::choose(&files, spare.unwrap_or(0), |paths| {
            self.sources(request, paths)
        });
        let row = |(entry, names): (&Entry, Vec<String>)| match names.is_empty() {
            true => entry.row(name),
            false => format!("{}: {}", entry.row(name), names.join(" ")),
        };
        reader.push_page(
            &mut text,
            &Vec::from_iter(entries.iter().zip(symbols).map(row)),
            budget,
        );
        text
    }
}

/// Opens folders, the most wanted first, while their rows fit `budget`. The top one always opens.
fn expand<'a>(name: Namer, top: &Entry<'a>, budget: usize) -> Vec<Entry<'a>> {
    let cost = |entry: &Entry| entry.row(name).len() + 1;
    let mut entries = BTreeMap::new();
    let mut closed = BinaryHeap::new();
    // Once a folder does not fit, no folder of a lower class opens in its place.
    let mut worst_class = (true, Origin::Generated);
    let mut opened = top.children();
    let mut spent: usize = opened.iter().map(cost).sum();
    loop {
        for entry in opened.drain(..) {
            closed.extend(
                entry
                    .is_folder()
                    .then(|| Reverse((entry.priority(), entry.path.clone()))),
            );
            entries.insert(entry.path.clone(), entry);
        }
        let is_worth_trying = |Reverse(((class, ..), _)): &Reverse<(Priority, _)>| {
            spent < budget && *class <= worst_class
        };
        let Some(Reverse(((class, ..), path))) = closed.pop().filter(is_worth_trying) else {
            return entries.into_values().collect();
        };
        let children = entries[&path].children();
        let total = spent - cost(&entries[&path]) + children.iter().map(cost).sum::<usize>();
        if total <= budget {
            entries.remove(&path);
            (spent, opened) = (total, children);
        } else {
            worst_class = class;
        }
    }
}

impl<'a> Entry<'a> {
    fn is_folder(&self) -> bool {
        self.path.as_bytes().ends_with(b"/")
    }

    fn bytes(&self) -> u64 {
        self.files.iter().map(|(_, size)| size).sum()
    }

    fn origin(&self) -> Origin {
        Origin::of(self.path.as_path())
    }

    fn has_code(&self) -> bool {
        self.files
            .iter()
            .any(|(path, _)| Language::of(path.as_path()).is_some_and(Language::is_code))
    }

    fn priority(&self) -> Priority {
        let depth = self.path.as_path().components().count();
        (
            (!self.has_code(), self.origin()),
            depth,
            Reverse(self.files.len()),
        )
    }

    fn children(&self) -> Vec<Entry<'a>> {
        let depth = self.path.as_bytes().len();
        let child_end =
            |path: &[u8]| memchr::memchr(b'/', &path[depth..]).map(|slash| depth + slash + 1);
        let mut children = Vec::new();
        let mut rest = self.files;
        while let Some((first, _)) = rest.first() {
            let folder = child_end(first.as_bytes()).map(|end| &first.as_bytes()[..end]);
            let length = folder.map_or(1, |folder| {
                rest.partition_point(|(path, _)| path.as_bytes().starts_with(folder))
            });
            let path = folder
                .filter(|_| length > 1)
                .map_or_else(|| first.clone(), RelPath::from_bytes);
            children.push(Entry {
                path,
                files: &rest[..length],
            });
            rest = &rest[length..];
        }
        children
    }

    fn row(&self, name: Namer) -> String {
        let files = if self.is_folder() {
            format!(" {} files", self.files.len())
        } else {
            String::new()
        };
        format!("{}{files} {}", name(&self.path), size(self.bytes()))
    }
}
