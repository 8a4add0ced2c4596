//! The table's contents, and the changes that keep its two directions in step.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use vfs::{Cursor, RelPath, Stamp};

use super::scan::Scan;
use crate::foreign::unparsed_extension;
use crate::import::{Import, Role};
use crate::language::CodeRules;
use crate::languages::may_be_script;
use crate::reads::{Changed, Reads};
use crate::resolve::Resolved;

/// Indexes the table's nodes. A path keeps its id when its file is removed.
pub type FileId = u32;

/// The files that are loaded together.
#[derive(Clone, Copy, PartialEq)]
pub enum Group {
    Code(&'static CodeRules),
    /// The files that may be code, but have no grammar.
    Foreign,
    /// Those of [`Group::Foreign`] that a `#!` line may yet give a grammar.
    Scripts,
}

impl Group {
    pub fn contains(self, path: &RelPath) -> bool {
        match self {
            Self::Code(rules) => CodeRules::of(path) == Some(rules),
            Self::Foreign => unparsed_extension(path).is_some(),
            Self::Scripts => may_be_script(path.as_path()) && Self::Foreign.contains(path),
        }
    }
}

/// The place that one import leads to.
pub enum Link {
    File(FileId),
    Files(Box<[FileId]>),
    External(Box<str>),
    Unresolved,
}

impl Link {
    pub fn files(&self) -> &[FileId] {
        match self {
            Self::File(file) => std::slice::from_ref(file),
            Self::Files(files) => files,
            Self::External(_) | Self::Unresolved => &[],
        }
    }
}

/// The resolved imports of one file.
pub struct Links {
    /// There is one link for each import of the file's scan.
    pub each: Box<[Link]>,
    pub unresolved: Box<[Import]>,
    reads: Reads,
}

impl Links {
    /// A file may be listed more than once, and may be the importing file itself.
    pub fn files(&self) -> impl Iterator<Item = FileId> {
        self.each.iter().flat_map(Link::files).copied()
    }

    /// A mention is only possibly an import, so one that leads nowhere is dropped.
    fn list_unresolved(&mut self, scan: &Scan) {
        if self.each.iter().any(|it| matches!(it, Link::Unresolved)) {
            let imports = scan.imports().into_iter().zip(&self.each);
            let counts = |(import, link): &(Import, &Link)| {
                matches!(link, Link::Unresolved) && import.role != Role::Mention
            };
            self.unresolved = imports.filter(counts).map(|it| it.0).collect();
        }
    }
}

pub struct Node {
    pub path: RelPath,
    pub rules: Option<&'static CodeRules>,
    pub scan: Option<Arc<Scan>>,
    /// Only a file of code that has a scan can have links.
    pub links: Option<Links>,
    /// Lists once each other file whose links lead here, in no order.
    pub importers: Vec<FileId>,
}

#[derive(Default)]
pub struct Table {
    /// The point in the change log that the table reflects.
    pub(super) cursor: Cursor,
    ids: HashMap<RelPath, FileId>,
    nodes: Vec<Node>,
    /// Holds the nodes in path order, and each node's place in that order. Both lack the nodes that
    /// are newer than the last [`Table::sort`].
    order: Vec<FileId>,
    ranks: Vec<u32>,
    /// Every file of these groups is loaded or pending.
    pub(super) complete: Vec<Group>,
    pub(super) pending: HashSet<RelPath>,
    pub(super) unreadable: HashSet<RelPath>,
    /// The paths outside the file set that resolvers have tried to read, such as an ignored
    /// `compile_commands.json`. The change log does not cover them.
    pub(super) unlisted: HashMap<RelPath, Polled>,
    pub(super) removed_files: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Polled {
    /// The file is missing, or the policy hides it.
    Absent,
    At(Stamp),
    /// The file was written too recently for its stamp to be trusted.
    Racy,
}

impl Table {
    pub fn node(&self, id: FileId) -> &Node {
        &self.nodes[id as usize]
    }

    pub fn find(&self, path: &RelPath) -> Option<&Node> {
        self.ids.get(path).map(|&id| self.node(id))
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn is_complete(&self, group: Group) -> bool {
        self.complete.contains(&group)
    }

    pub fn id(&mut self, path: &RelPath) -> FileId {
        if let Some(&id) = self.ids.get(path) {
            return id;
        }
        let id = self.nodes.len() as FileId;
        self.ids.insert(path.clone(), id);
        self.nodes.push(Node {
            path: path.clone(),
            rules: CodeRules::of(path),
            scan: None,
            links: None,
            importers: Vec::new(),
        });
        id
    }

    /// Call this after the last change, and before [`Table::rank`] or [`Table::in_order`].
    pub fn sort(&mut self) {
        if self.order.len() < self.nodes.len() {
            let (order, nodes) = (&mut self.order, &self.nodes);
            order.extend(order.len() as FileId..nodes.len() as FileId);
            // The stable sort is nearly linear when few files are new.
            order.sort_by_key(|&id| &nodes[id as usize].path);
            self.ranks.resize(nodes.len(), 0);
            for (&id, rank) in order.iter().zip(0..) {
                self.ranks[id as usize] = rank;
            }
        }
    }

    /// Ranks compare as the files' paths do.
    pub fn rank(&self, id: FileId) -> u32 {
        self.ranks[id as usize]
    }

    pub fn in_order(&self) -> impl Iterator<Item = (FileId, &Node)> {
        self.order.iter().map(|&id| (id, self.node(id)))
    }

    /// The file must have no links, or else the same imports as before.
    pub(super) fn set_scan(&mut self, path: &RelPath, scan: Option<Arc<Scan>>) {
        let id = self.id(path);
        let node = &mut self.nodes[id as usize];
        if let Some((links, scan)) = node.links.as_mut().zip(scan.as_ref()) {
            links.list_unresolved(scan);
        }
        node.rules = CodeRules::of(path).or(scan.as_ref().and_then(|it| it.rules));
        node.scan = scan;
    }

    /// The file must have a scan, and no links.
    pub(super) fn link(&mut self, path: &RelPath, resolved: Vec<Resolved>, reads: Reads) {
        let from = self.id(path);
        let link = |resolved| match resolved {
            Resolved::Files(files) if files.len() == 1 => Link::File(self.id(&files[0])),
            Resolved::Files(files) => Link::Files(files.iter().map(|it| self.id(it)).collect()),
            Resolved::External(name) => Link::External(name.into()),
            Resolved::Unresolved => Link::Unresolved,
        };
        let mut links = Links {
            each: resolved.into_iter().map(link).collect(),
            unresolved: Box::default(),
            reads,
        };
        for to in links.files().filter(|&to| to != from) {
            let importers = &mut self.nodes[to as usize].importers;
            if importers.last() != Some(&from) {
                importers.push(from);
            }
        }
        let node = &mut self.nodes[from as usize];
        node.scan.iter().for_each(|it| links.list_unresolved(it));
        node.links = Some(links);
    }

    /// Drops the links of `files`, and those that rest on a fact which has changed.
    pub(super) fn unlink(&mut self, files: &[&RelPath], changed: &mut Changed) {
        let named = HashSet::from_iter(files.iter().filter_map(|it| self.ids.get(*it).copied()));
        let (mut dropped, mut imported) = (HashSet::default(), HashSet::default());
        for (node, id) in self.nodes.iter_mut().zip(0..) {
            let is_stale = |it: &mut Links| named.contains(&id) || changed.affects(&it.reads);
            if let Some(links) = node.links.take_if(is_stale) {
                dropped.insert(id);
                imported.extend(links.files());
                if self.complete.iter().any(|it| it.contains(&node.path)) {
                    self.pending.insert(node.path.clone());
                }
            }
        }
        for id in imported {
            (self.nodes[id as usize].importers).retain(|it| !dropped.contains(it));
        }
    }

    pub fn heap_bytes(&self) -> usize {
        let of_links = |it: &Links| {
            size_of_val(&*it.each) + size_of_val(&*it.unresolved) + it.reads.heap_bytes()
        };
        let of_node = |it: &Node| {
            it.scan.as_ref().map_or(0, |it| it.heap_bytes())
                + it.links.as_ref().map_or(0, of_links)
                + it.importers.capacity() * size_of::<FileId>()
        };
        self.nodes.capacity() * size_of::<Node>()
            + self.ids.capacity() * size_of::<(RelPath, FileId)>()
            + self.nodes.iter().map(of_node).sum::<usize>()
    }
}
