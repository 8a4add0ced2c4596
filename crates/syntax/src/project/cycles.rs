//! Finds loops in an import graph.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};

use vfs::RelPath;

use super::Edge;

type Graph<'a> = BTreeMap<&'a RelPath, Vec<&'a RelPath>>;

/// For each strongly connected group, a shortest loop through the member that `edges` names
/// first. Listing every loop would take exponential time.
pub fn find(edges: &[Edge]) -> Vec<Vec<RelPath>> {
    let (mut forward, mut backward) = (Graph::new(), Graph::new());
    for Edge { from, to } in edges {
        forward.entry(from).or_default().push(to);
        backward.entry(to).or_default().push(from);
    }
    // Kosaraju's algorithm.
    let mut seen = HashSet::new();
    let finished: Vec<_> = forward
        .keys()
        .flat_map(|it| postorder(&forward, it, &mut seen))
        .collect();
    seen.clear();
    let groups = finished
        .iter()
        .rev()
        .map(|file| postorder(&backward, file, &mut seen));
    let cycles: BTreeSet<_> = groups
        .filter(|group| group.len() > 1)
        .filter_map(|group| {
            let members: HashSet<_> = group.into_iter().collect();
            let first = edges.iter().find(|edge| members.contains(&edge.from))?;
            shortest_loop(&forward, &first.from)
        })
        .collect();
    cycles.into_iter().collect()
}

fn postorder<'a>(
    graph: &Graph<'a>,
    start: &'a RelPath,
    seen: &mut HashSet<&'a RelPath>,
) -> Vec<&'a RelPath> {
    let mut order = Vec::new();
    let mut pending = vec![(start, false)];
    while let Some((file, is_finished)) = pending.pop() {
        if is_finished {
            order.push(file);
        } else if seen.insert(file) {
            pending.push((file, true));
            pending.extend(
                graph
                    .get(file)
                    .into_iter()
                    .flatten()
                    .map(|next| (*next, false)),
            );
        }
    }
    order
}

fn shortest_loop<'a>(graph: &Graph<'a>, start: &'a RelPath) -> Option<Vec<RelPath>> {
    let mut came_from = HashMap::new();
    let mut queue = VecDeque::from([start]);
    while let Some(file) = queue.pop_front() {
        for &next in graph.get(file).into_iter().flatten() {
            if next == start {
                let back = std::iter::successors(Some(file), |it| came_from.get(it).copied());
                let mut cycle: Vec<_> = back.cloned().collect();
                cycle.reverse();
                return Some(cycle);
            }
            came_from.entry(next).or_insert_with(|| {
                queue.push_back(next);
                file
            });
        }
    }
    None
}
