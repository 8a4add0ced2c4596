//! Walks history in `git log`'s order, with its rules for paths, `--follow` and `-S`.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::str::FromStr;

use bstr::ByteSlice;
use foldhash::{HashMap, HashSet};
use git2::Oid;
use memchr::memmem;

use super::graph::{Graph, Node};
use super::rename;
use super::request::Request;
use crate::backend::Walk;
use crate::error::{Error, Result};
use crate::object::{Change, FOLDER, Object, SUBMODULE};

pub fn walk(request: &Request<'_>, walk: &Walk) -> Result<Vec<Oid>> {
    let parse = |ids: &[String]| Result::<Vec<Oid>, _>::from_iter(ids.iter().map(|id| id.parse()));
    let (tips, hidden) = (parse(&walk.tips)?, parse(&walk.hidden)?);
    let shallow = request.caller.layout.shallow_commits();
    let in_range = (!hidden.is_empty()).then(|| range(request, &tips, &hidden));
    let mut walker = Walker {
        request,
        path: walk.path.clone(),
        finder: walk.find.as_ref().map(memmem::Finder::new),
        shallow: shallow.iter().flat_map(|id| id.parse()).collect(),
        in_range: in_range.transpose()?,
        hidden,
        graph: Graph::open(&request.caller.layout.common_dir),
        nodes: HashMap::default(),
        children: HashMap::default(),
        occurrences: HashMap::default(),
    };

    // The newest commit leaves the queue first. Ties go to the one that entered first.
    let mut queue = BinaryHeap::new();
    let mut seen = HashSet::default();
    let (mut found, mut next) = (Vec::new(), tips);
    while found.len() < walk.count {
        request.caller.check_cancelled()?;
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
            // Simplification may leave a merge with one parent, but git still does not search it.
            let is_merge = node.parents.len() > 1;
            walker.simplify(&mut node)?
                && (walker.finder.is_none() || !is_merge && walker.search(&node)?)
        };
        found.extend(shown.then_some(id));
        next = node.parents;
    }
    Ok(found)
}

/// Returns the commits that the tips reach and the hidden ones do not.
fn range(request: &Request<'_>, tips: &[Oid], hidden: &[Oid]) -> Result<HashSet<Oid>> {
    let mut walk = request.repo.revwalk()?;
    tips.iter().try_for_each(|&tip| walk.push(tip))?;
    hidden.iter().try_for_each(|&id| walk.hide(id))?;
    Ok(walk.collect::<Result<_, _>>()?)
}

struct Walker<'a> {
    request: &'a Request<'a>,
    /// The path changes when the walk follows a rename.
    path: Vec<u8>,
    finder: Option<memmem::Finder<'a>>,
    /// The commits at which a shallow clone is cut off.
    shallow: HashSet<Oid>,
    hidden: Vec<Oid>,
    in_range: Option<HashSet<Oid>>,
    graph: Graph,
    nodes: HashMap<Oid, Node>,
    /// Maps a tree and a depth to its entry on the way to `path`, so that no tree is read twice.
    children: HashMap<(Oid, usize), Option<Object>>,
    /// Counts how often each blob holds the string to find.
    occurrences: HashMap<Oid, usize>,
}

impl Walker<'_> {
    fn is_in_range(&self, id: Oid) -> bool {
        self.in_range.as_ref().is_none_or(|ids| ids.contains(&id))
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
        let parent = node.parents.first();
        parent.map(|&id| Ok(self.node(id)?.tree)).transpose()
    }

    /// Returns what the two trees hold at the path, if it differs.
    fn compare(&mut self, old: Option<Oid>, new: Oid) -> Result<Option<[Option<Object>; 2]>> {
        let mut sides = [old, Some(new)].map(|tree| tree.map(|id| Object { mode: FOLDER, id }));
        for (depth, name) in self.path.split_str("/").enumerate() {
            if sides[0] == sides[1] {
                break;
            }
            for side in &mut sides {
                let Some(folder) = side.take().filter(|object| object.is_folder()) else {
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

    /// Returns whether the commit changes the path. This is git's history simplification: a merge
    /// that took the path from one parent loses its other parents.
    fn simplify(&mut self, node: &mut Node) -> Result<bool> {
        if self.path.is_empty() {
            return Ok(true);
        }
        if node.parents.is_empty() {
            return Ok(self.compare(None, node.tree)?.is_some());
        }
        // A parent outside the range counts only if the commit has no other.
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

    /// Returns whether the commit changes the file. At a rename or a copy, the walk goes on under
    /// the old name.
    fn follow(&mut self, node: &Node) -> Result<bool> {
        if node.parents.len() > 1 {
            return Ok(false);
        }
        let parent = self.first_parent_tree(node)?;
        let Some([old, new]) = self.compare(parent, node.tree)? else {
            return Ok(false);
        };
        if [old, new].iter().flatten().any(|object| object.is_folder()) {
            return Ok(self.finder.is_none() || self.search(node)?);
        }
        let mut change = Change::new(self.path.clone(), old, new);
        if let (None, Some(new), Some(parent)) = (old, new, parent)
            && let Some(source) = self.origin(&change, new, parent, node.tree)?
        {
            (change.old, change.from) = (source.old, Some((source.path.clone(), 0)));
            self.path = source.path;
            self.children.clear();
        }
        Ok(self.finder.is_none() || self.changes_count(&[change])?)
    }

    /// Finds the file in the tree `parent` that `added` was renamed or copied from.
    fn origin(
        &self,
        added: &Change,
        object: Object,
        parent: Oid,
        tree: Oid,
    ) -> Result<Option<Change>> {
        let Request { objects, .. } = self.request;
        let size = if object.is_file() {
            objects.size(object.id)?
        } else {
            0
        };
        let changed = objects.diff_trees(Some(parent), Some(tree), b"")?;
        // Every file is a candidate, since git breaks ties by position. Few need to be read.
        let mut sources = objects.diff_trees(Some(parent), None, b"")?;
        for source in &mut sources {
            source.new = changed
                .binary_search_by(|change| change.path.cmp(&source.path))
                .map_or(source.old, |at| changed[at].new);
        }
        rename::origin(added, sources, &|change| match change.old {
            Some(old) if !rename::sizes_allow(size, objects.size(old.id)?) => Ok(None),
            _ => self.request.stored_content(change),
        })
    }

    /// Returns whether the commit changes how often the string occurs in some file.
    fn search(&mut self, node: &Node) -> Result<bool> {
        let parent = self.first_parent_tree(node)?;
        let Request { objects, .. } = self.request;
        let mut changes = objects.diff_trees(parent, Some(node.tree), &self.path)?;
        if !self.changes_count(&changes)? {
            return Ok(false);
        }
        // A moved file must not count. Detecting renames is costly, so it is done last.
        if self.request.settings.diff_renames {
            rename::detect(&mut changes, &|change| self.request.stored_content(change))?;
        }
        self.changes_count(&changes)
    }

    /// Returns whether the string's count differs across any change that is not denied.
    fn changes_count(&mut self, changes: &[Change]) -> Result<bool> {
        let caller = self.request.caller;
        for change in changes {
            if self.count(change.old)? != self.count(change.new)?
                && !caller.denies(&change.path)
                && !caller.denies(change.old_path())
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn count(&mut self, side: Option<Object>) -> Result<usize> {
        let (Some(object), Some(finder)) = (side, &self.finder) else {
            return Ok(0);
        };
        if let Some(&known) = self.occurrences.get(&object.id) {
            return Ok(known);
        }
        self.request.caller.check_cancelled()?;
        let objects = &self.request.objects;
        let count_in = |text: &[u8]| finder.find_iter(text).count();
        let count = match object.mode {
            SUBMODULE => count_in(&objects.patch_side(side, false)?.unwrap_or_default()),
            _ => count_in(objects.read(object.id)?.data()),
        };
        self.occurrences.insert(object.id, count);
        Ok(count)
    }
}

fn parse_commit(text: &[u8]) -> Option<Node> {
    let mut lines = text.lines().take_while(|line| !line.is_empty());
    let tree = parse_field(lines.next()?.strip_prefix(b"tree ")?)?;
    let (mut parents, mut time) = (Vec::new(), 0);
    for line in lines {
        if let Some(parent) = line.strip_prefix(b"parent ") {
            parents.push(parse_field(parent)?);
        } else if line.starts_with(b"committer ") {
            let date = line.rsplit_str(">").next()?;
            time = date.fields().next().and_then(parse_field).unwrap_or(0);
            break;
        }
    }
    Some(Node {
        tree,
        parents,
        time,
    })
}

fn parse_field<T: FromStr>(text: &[u8]) -> Option<T> {
    text.to_str().ok()?.parse().ok()
}
