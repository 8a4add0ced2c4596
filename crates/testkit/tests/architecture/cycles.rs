//! No file of a covered crate may use itself through other files. `imports.rs` says what a use is.
//!
//! To check other crates, run `CRATES=git,vfs cargo test -p mcp-cli-testkit --test architecture`.

use std::collections::{BTreeSet, VecDeque};

use mcp_cli_testkit::Project;

use crate::imports::{self, Graph};
use crate::repository;

/// The crates that have no cycle. Add one when it loses its last.
const COVERED: &[&str] = &[
    "checkpoint",
    "client",
    "config",
    "install",
    "daemon",
    "edit",
    "git",
    "lsp",
    "mcp-bridge",
    "mcp-cli",
    "exec",
    "mount",
    "registry",
    "parallel",
    "policy",
    "protocol",
    "proxy",
    "syntax",
    "search",
    "testkit",
    "secrets",
    "vfs",
    "tools",
    "workspace",
    "worktree",
];

/// The shortest cycle through `start`, which begins with its first file in alphabetical order.
fn shortest_cycle<'a>(graph: &'a Graph, start: &'a str) -> Option<Vec<&'a str>> {
    let (mut routes, mut reached) = (VecDeque::from([vec![start]]), BTreeSet::new());
    while let Some(mut route) = routes.pop_front() {
        for next in graph[*route.last()?].keys() {
            if next == start {
                let first = (0..route.len()).min_by_key(|&index| route[index])?;
                route.rotate_left(first);
                return Some(route);
            }
            if reached.insert(next) {
                routes.push_back([&route[..], &[next]].concat());
            }
        }
    }
    None
}

/// One paragraph for each cycle. Every file that lies on a cycle is in at least one of them.
fn describe_cycles(graph: &Graph) -> Vec<String> {
    let cycles = graph.keys().filter_map(|file| shortest_cycle(graph, file));
    let describe = |cycle: Vec<&str>| {
        let steps = cycle.iter().zip(cycle.iter().cycle().skip(1));
        let line = |(&from, &to)| format!("  {from} uses {} from {to}\n", graph[from][to]);
        steps.map(|step: (&&str, &&str)| line(step)).collect()
    };
    BTreeSet::from_iter(cycles)
        .into_iter()
        .map(describe)
        .collect()
}

#[test]
fn covered_crates_have_no_import_cycle() {
    let crates = std::env::var("CRATES").unwrap_or_else(|_| COVERED.join(","));
    let mut report = String::new();
    for name in crates.split(',') {
        let source = repository().join("crates").join(name).join("src");
        for cycle in describe_cycles(&imports::graph(&source)) {
            report += &format!("A cycle in crates/{name}/src:\n{cycle}");
        }
    }
    assert!(
        report.is_empty(),
        "\n{report}Move what both sides need to a module that uses neither."
    );
}

/// `lib.rs` re-exports `B` from `b/inner.rs`, which uses `A` from `a.rs`.
fn cycles_with(in_lib: &str, in_a: &str) -> Vec<String> {
    let lib = format!("mod a; mod b; pub use a::A; pub use b::*; pub struct Root; {in_lib}");
    let a = format!("pub struct A; {in_a}");
    let project = Project::with_files(&[
        ("lib.rs", &lib),
        ("a.rs", &a),
        ("b/mod.rs", "mod inner; pub use inner::{B, inner};"),
        ("b/inner.rs", "pub struct B(crate::A); pub fn inner() {}"),
    ]);
    describe_cycles(&imports::graph(&project.root))
}

#[test]
fn a_cycle_is_found_however_its_path_is_written() {
    for (code, path) in [
        ("use crate::B;", "crate::B"),
        ("use super::b::{B as C};", "super::b::B"),
        ("use super::*; fn f(_: Vec<B>) {}", "B"),
        ("use crate::b::{self}; fn f() { b::inner() }", "b::inner"),
        ("fn f() { dbg!(1, crate::B::new()); }", "crate::B::new"),
        ("mod inline { pub use crate::B; }", "crate::B"),
    ] {
        let cycle =
            format!("  a.rs uses {path} from b/inner.rs\n  b/inner.rs uses crate::A from a.rs\n");
        assert_eq!(cycles_with("", code), [cycle], "{code}");
    }
    assert_eq!(
        cycles_with("fn f(_: A) {}", "use crate::Root;"),
        ["  a.rs uses crate::Root from lib.rs\n  lib.rs uses A from a.rs\n"]
    );
}

#[test]
fn re_exports_variables_and_test_code_make_no_cycle() {
    for code in [
        "use crate::Root;",
        "use super::*; fn f(inner: u8) { dbg!(inner, x.inner()); }",
        "#[cfg(test)] mod tests { use crate::B; }",
        "impl A { #[cfg(test)] fn f(_: crate::B) {} }",
    ] {
        assert_eq!(cycles_with("", code), [""; 0], "{code}");
    }
}
