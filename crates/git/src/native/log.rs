//! Walks history in `git log`'s order, with its rules for paths, `--follow` and `-S`.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use bstr::ByteSlice;
use foldhash::{HashMap, HashSet};
use git2::Oid;
use memchr::memmem;

use super::graph::{Graph, Node};
use super::objects::{Change, FOLDER, Item, SUBMODULE};
use super::{Request, rename};
use crate::backend::Walk;
use crate::{Error, Result, paths};

pub fn walk(request: &Request<'_>, walk: &Walk) -> Result<Vec<Oid>> {
    let parse = |ids: &[String]| {
        ids.iter()
            .map(|id| id.parse())
            .collect::<Result<Vec<Oid>, _>>()
    };
    let (tips, hidden) = (parse(&walk.tips)?, parse(&walk.hidden)?);
    let shallow =
        paths::read_rules(&request.layout.common_dir.join("shallow"), true).unwrap_or_default();
    let mut walker = Walker {
        request,
        path: walk.path.clone(),
        finder: walk.find.as_ref().map(memmem::Finder::new),
        shallow: shallow
            .lines()
            .filter_map(|id| id.to_str().ok()?.parse().ok())
            .collect(),
        in_range: (!hidden.is_empty())
            .then(|| range(request, &tips, &hidden))
            .transpose()?,
        hidden,
        graph: Graph::open(&request.layout.common_dir),
        nodes: HashMap::default(),
        children: HashMap::default(),
        occurrences: HashMap::default(),
    };

    // Newest first; among equals, first come.
    let mut queue = BinaryHeap::new();
    let mut seen = HashSet::default();
    let (mut found, mut next) = (Vec::new(), tips);
    while found.len() < walk.count {
        crate::error::check(request.caller.cancel)?;
        for id in next {
            if walker.is_in_range(id) && seen.insert(id) {
                queue.push((walker.node(id)?.time, Reverse(seen.len()), id));
            }
        }
        let Some((.., id)) = queue.pop() else { break };
        let mut node = walker.node(id)?.clone();
        let shown = if walk.follow {
            walker.follow(&node)?
        } else {
            // Simplification makes a merge look plain, but git still shows no diff for it.
            let is_merge = node.parents.len() > 1;
            walker.simplify(&mut node)?
                && (walker.finder.is_none() || !is_merge && walker.search(&node)?)
        };
        found.extend(shown.then_some(id));
        next = node.parents;
    }
    Ok(found)
}

/// The commits that the tips reach and the hidden ones do not.
fn range(request: &Request<'_>, tips: &[Oid], hidden: &[Oid]) -> Result<HashSet<Oid>> {
    let mut walk = request.repo.revwalk()?;
    tips.iter().try_for_each(|&tip| walk.push(tip))?;
    hidden.iter().try_for_each(|&id| walk.hide(id))?;
    Ok(walk.collect::<Result<_, _>>()?)
}

struct Walker<'a> {
    request: &'a Request<'a>,
    /// Changes when a rename is followed.
    path: Vec<u8>,
    finder: Option<memmem::Finder<'a>>,
    shallow: HashSet<Oid>,
    hidden: Vec<Oid>,
    in_range: Option<HashSet<Oid>>,
    graph: Graph,
    nodes: HashMap<Oid, Node>,
    /// For a tree and a depth, its entry on the way to `path`. So no tree is inflated twice.
    children: HashMap<(Oid, usize), Option<Item>>,
    /// How often each blob holds the string to find.
    occurrences: HashMap<Oid, usize>,
}

impl Walker<'_> {
    fn is_in_range(&self, id: Oid) -> bool {
        self.in_range
            .as_ref()
            .is_none_or(|range| range.contains(&id))
    }

    fn node(&mut self, id: Oid) -> Result<&Node> {
        if !self.nodes.contains_key(&id) {
            let parsed = match self.graph.node(id) {
                None => parse_commit(self.request.objects.read(id)?.data()),
                node => node,
            };
            let mut node =
                parsed.ok_or_else(|| Error::Corrupt(format!("commit {id} is malformed")))?;
            if self.shallow.contains(&id) {
                node.parents.clear();
            }
            self.nodes.insert(id, node);
        }
        Ok(&self.nodes[&id])
    }

    fn first_parent_tree(&mut self, node: &Node) -> Result<Option<Oid>> {
        node.parents
            .first()
            .map(|&parent| Ok(self.node(parent)?.tree))
            .transpose()
    }

    /// What the two trees hold at the path, if it differs.
    fn compare(&mut self, old: Option<Oid>, new: Oid) -> Result<Option<[Option<Item>; 2]>> {
        let mut sides = [old, Some(new)].map(|tree| tree.map(|id| Item { mode: FOLDER, id }));
        for (depth, name) in self.path.split_str("/").enumerate() {
            if sides[0] == sides[1] {
                break;
            }
            for side in &mut sides {
                let Some(folder) = side.take().filter(|item| item.is_folder()) else {
                    continue;
                };
                *side = match self.children.get(&(folder.id, depth)) {
                    Some(known) => *known,
                    None => self.request.objects.child(folder.id, name)?,
                };
                self.children.insert((folder.id, depth), *side);
            }
        }
        Ok((sides[0] != sides[1]).then_some(sides))
    }

    /// Whether the commit changes the path. A merge that took it from one parent keeps only that one.
    fn simplify(&mut self, node: &mut Node) -> Result<bool> {
        if self.path.is_empty() {
            return Ok(true);
        }
        if node.parents.is_empty() {
            return Ok(self.compare(None, node.tree)?.is_some());
        }
        // A parent beyond the range's edge decides only if there is no other.
        let (mut has_relevant, mut other_differs) = (false, false);
        for parent in node.parents.clone() {
            let relevant = self.is_in_range(parent) || self.hidden.contains(&parent);
            let tree = self.node(parent)?.tree;
            let differs = self.compare(Some(tree), node.tree)?.is_some();
            if relevant && !differs {
                node.parents = vec![parent];
                return Ok(false);
            }
            has_relevant |= relevant;
            other_differs |= differs;
        }
        Ok(has_relevant || other_differs)
    }

    /// Whether the commit changes the file. Where it was renamed or copied, the walk takes the old name.
    fn follow(&mut self, node: &Node) -> Result<bool> {
        if node.parents.len() > 1 {
            return Ok(false);
        }
        let parent = self.first_parent_tree(node)?;
        let Some([old, new]) = self.compare(parent, node.tree)? else {
            return Ok(false);
        };
        if [old, new].iter().flatten().any(|item| item.is_folder()) {
            return if self.finder.is_some() {
                self.search(node)
            } else {
                Ok(true)
            };
        }
        let mut change = Change::new(self.path.clone(), old, new);
        if let (None, Some(new), Some(parent)) = (old, new, parent)
            && let Some(source) = self.origin(&change, new, parent, node.tree)?
        {
            (change.old, change.from) = (source.old, Some((source.path.clone(), 0)));
            self.path = source.path;
            self.children.clear();
        }
        if self.finder.is_some() {
            self.changes_count(&change)
        } else {
            Ok(true)
        }
    }

    fn origin(&self, added: &Change, item: Item, parent: Oid, tree: Oid) -> Result<Option<Change>> {
        let Request { objects, .. } = self.request;
        let size = if item.is_file() {
            objects.size(item.id)?
        } else {
            0
        };
        let changed = objects.diff_trees(Some(parent), Some(tree), b"")?;
        // Every file takes part, since git breaks ties by position; few need to be inflated.
        let mut sources = objects.diff_trees(Some(parent), None, b"")?;
        for source in &mut sources {
            source.new = changed
                .binary_search_by(|change| change.path.cmp(&source.path))
                .map_or(source.old, |at| changed[at].new);
        }
        rename::origin(added, sources, &|change| match change.old {
            Some(old) if !rename::sizes_allow(size, objects.size(old.id)?) => Ok(None),
            _ => self.request.stored_side(change),
        })
    }

    /// Whether the commit changes how often the string occurs in some file.
    fn search(&mut self, node: &Node) -> Result<bool> {
        let parent = self.first_parent_tree(node)?;
        let mut changes = self
            .request
            .objects
            .diff_trees(parent, Some(node.tree), &self.path)?;
        if !self.any_changes_count(&changes)? {
            return Ok(false);
        }
        // Pairing costs more than counting, and matters only now: a mere move adds nothing.
        if self.request.settings.diff_renames {
            rename::detect(&mut changes, &|change| self.request.stored_side(change))?;
        }
        self.any_changes_count(&changes)
    }

    fn any_changes_count(&mut self, changes: &[Change]) -> Result<bool> {
        for change in changes {
            if self.changes_count(change)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn changes_count(&mut self, change: &Change) -> Result<bool> {
        let Request { caller, layout, .. } = self.request;
        Ok(self.count(change.old)? != self.count(change.new)?
            && !caller.denies(layout, &change.path)
            && !caller.denies(layout, change.old_path()))
    }

    fn count(&mut self, item: Option<Item>) -> Result<usize> {
        let (Some(item), Some(finder)) = (item, &self.finder) else {
            return Ok(0);
        };
        if let Some(&known) = self.occurrences.get(&item.id) {
            return Ok(known);
        }
        crate::error::check(self.request.caller.cancel)?;
        let count = match item.mode {
            SUBMODULE => finder
                .find_iter(&self.request.content(Some(item), false)?.unwrap_or_default())
                .count(),
            _ => finder
                .find_iter(self.request.objects.read(item.id)?.data())
                .count(),
        };
        self.occurrences.insert(item.id, count);
        Ok(count)
    }
}

fn parse_commit(text: &[u8]) -> Option<Node> {
    let id = |hex: &[u8]| hex.to_str().ok()?.parse::<Oid>().ok();
    let mut lines = text.lines().take_while(|line| !line.is_empty());
    let mut node = Node {
        tree: id(lines.next()?.strip_prefix(b"tree ")?)?,
        parents: Vec::new(),
        time: 0,
    };
    for line in lines {
        if let Some(parent) = line.strip_prefix(b"parent ") {
            node.parents.push(id(parent)?);
        } else if line.starts_with(b"committer ") {
            let seconds = line
                .rsplit_once_str(">")
                .and_then(|(_, date)| date.fields().next());
            node.time = seconds
                .and_then(|seconds| seconds.to_str().ok()?.parse().ok())
                .unwrap_or(0);
            break;
        }
    }
    Some(node)
}
