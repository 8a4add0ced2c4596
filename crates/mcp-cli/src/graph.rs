//! Draws an import graph, for Graphviz or Mermaid.

use std::collections::{BTreeMap, BTreeSet};

use protocol::methods::code::{DependenciesReply, Edge};

fn is_in_cycle(graph: &DependenciesReply, edge: &Edge) -> bool {
    let mut steps = graph
        .cycles
        .iter()
        .flat_map(|cycle| cycle.iter().zip(cycle.iter().cycle().skip(1)));
    steps.any(|step| step == (&edge.from, &edge.to))
}

pub(crate) fn dot(graph: &DependenciesReply) -> Vec<String> {
    let quoted = |path: &str| format!("\"{}\"", path.replace('\\', "\\\\").replace('"', "\\\""));
    let edges = graph.edges.iter().map(|edge| {
        let style = if is_in_cycle(graph, edge) {
            " [color=red]"
        } else {
            ""
        };
        format!("  {} -> {}{style};", quoted(&edge.from), quoted(&edge.to))
    });
    let head = ["digraph imports {", "  rankdir=LR;", "  node [shape=box];"];
    head.map(String::from)
        .into_iter()
        .chain(edges)
        .chain(["}".to_owned()])
        .collect()
}

pub(crate) fn mermaid(graph: &DependenciesReply) -> Vec<String> {
    let files: BTreeSet<_> = graph
        .edges
        .iter()
        .flat_map(|edge| [&edge.from, &edge.to])
        .collect();
    let ids: BTreeMap<_, _> = files.into_iter().zip(0_usize..).collect();
    let escaped = |c: char| {
        if "#\"<>&`".contains(c) {
            format!("#{};", u32::from(c))
        } else {
            c.to_string()
        }
    };
    let nodes = ids.iter().map(|(path, id)| {
        format!(
            "  n{id}[\"{}\"]",
            path.chars().map(escaped).collect::<String>()
        )
    });
    let edges = graph.edges.iter().map(|edge| {
        let arrow = if is_in_cycle(graph, edge) {
            "==>"
        } else {
            "-->"
        };
        format!("  n{} {arrow} n{}", ids[&edge.from], ids[&edge.to])
    });
    std::iter::once("flowchart LR".to_owned())
        .chain(nodes)
        .chain(edges)
        .collect()
}
