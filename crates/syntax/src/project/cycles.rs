//! Finds cycles in an import graph.

use std::collections::{HashMap, HashSet, VecDeque};
use std::iter::successors;

use itertools::Itertools;
use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::DiGraphMap;
use vfs::RelPath;

type Graph<'a> = DiGraphMap<&'a RelPath, ()>;

/// For each strongly connected group, returns a shortest cycle through the member whose imports
/// come first in `edges`. Listing every cycle would take exponential time.
pub fn find(edges: &[(&RelPath, &RelPath)]) -> Vec<Vec<RelPath>> {
    let graph = Graph::from_edges(edges);
    let groups = kosaraju_scc(&graph).into_iter().filter(|it| it.len() > 1);
    let cycles = groups.filter_map(|group| {
        let members: HashSet<_> = group.into_iter().collect();
        let (first, _) = edges.iter().find(|(from, _)| members.contains(from))?;
        shortest_cycle(&graph, first)
    });
    cycles.sorted().collect()
}

fn shortest_cycle<'a>(graph: &Graph<'a>, start: &'a RelPath) -> Option<Vec<RelPath>> {
    let mut came_from = HashMap::new();
    let mut queue = VecDeque::from([start]);
    while let Some(file) = queue.pop_front() {
        for next in graph.neighbors(file) {
            if next == start {
                let back = successors(Some(file), |it| came_from.get(it).copied());
                return Some(back.collect_vec().into_iter().rev().cloned().collect());
            }
            came_from.entry(next).or_insert_with(|| {
                queue.push_back(next);
                file
            });
        }
    }
    None
}
