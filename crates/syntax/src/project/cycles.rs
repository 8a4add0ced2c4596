//! Finds cycles in an import graph.

use std::collections::VecDeque;
use std::iter::successors;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

use crate::import_table::FileId;

/// For each strongly connected group, returns a shortest cycle through the member whose imports
/// come first in `edges`. Listing every cycle would take exponential time.
pub fn find(edges: &[(FileId, FileId)]) -> Vec<Vec<FileId>> {
    // Most files only import or are only imported, and so lie on no cycle.
    let files = edges.iter().map(|it| it.0.max(it.1) as usize + 1).max();
    let mut sides = vec![[false; 2]; files.unwrap_or(0)];
    for &(from, to) in edges {
        sides[from as usize][0] = true;
        sides[to as usize][1] = true;
    }
    let has_both = |file: FileId| sides[file as usize] == [true; 2];
    let (mut graph, mut nodes) = (DiGraph::new(), HashMap::default());
    for &(from, to) in edges.iter().filter(|it| has_both(it.0) && has_both(it.1)) {
        let [from, to] =
            [from, to].map(|it| *nodes.entry(it).or_insert_with(|| graph.add_node(it)));
        graph.add_edge(from, to, ());
    }
    let mut first_import = HashMap::default();
    for (index, &(from, _)) in edges.iter().enumerate().filter(|it| has_both(it.1.0)) {
        first_import.entry(from).or_insert(index);
    }
    let groups = kosaraju_scc(&graph).into_iter().filter(|it| it.len() > 1);
    let cycles = groups.filter_map(|group| {
        let first = *group.iter().min_by_key(|it| first_import[&graph[**it]])?;
        shortest_cycle(&graph, &HashSet::from_iter(group), first)
    });
    cycles.collect()
}

fn shortest_cycle(
    graph: &DiGraph<FileId, ()>,
    group: &HashSet<NodeIndex>,
    start: NodeIndex,
) -> Option<Vec<FileId>> {
    let mut came_from = HashMap::default();
    let mut queue = VecDeque::from([start]);
    while let Some(file) = queue.pop_front() {
        // The graph lists the latest edge first.
        let imported = graph.neighbors(file).filter(|it| group.contains(it));
        for next in imported.collect_vec().into_iter().rev() {
            if next == start {
                let back = successors(Some(file), |it| came_from.get(it).copied());
                let mut cycle = back.map(|it| graph[it]).collect_vec();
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
