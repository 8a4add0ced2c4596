//! The daemon's account of its own memory.

#![cfg(target_os = "linux")]

use testkit::{Project, Rpc, json, wait_until};

/// Adds up the parts whose names start with `prefix`.
fn bytes(rpc: &mut Rpc, prefix: &str) -> u64 {
    let report = rpc.call("daemon.memory", json!({}));
    let parts = report["parts"].as_array().unwrap().iter();
    let named = parts.filter(|it| it["name"].as_str().unwrap().starts_with(prefix));
    named.map(|it| it["bytes"].as_u64().unwrap()).sum()
}

#[test]
fn the_parts_add_up_and_follow_their_owners() {
    let functions = String::from_iter((0..5000).map(|n| format!("fn function_{n}() {{}}\n")));
    let project = Project::with_files(&[("a.rs", &functions)]);
    let (mut rpc, pid) = (project.indexed(), project.daemon_pid());
    let before = ["heap: syntax", "heap: other"].map(|it| bytes(&mut rpc, it));
    rpc.call("code.outline", json!({"path": "a.rs"}));
    let outline = bytes(&mut rpc, "heap: syntax") - before[0];
    assert!(outline > 5000 * 50, "{outline}");
    let unowned = bytes(&mut rpc, "heap: other");
    assert!(
        (1..before[1] + outline).contains(&unowned),
        "{before:?} {unowned}"
    );
    for part in ["stacks", "program", "C heap"] {
        assert!(bytes(&mut rpc, part) > 0, "{part}");
    }
    wait_until("the sum is within 3% of the kernel's figure", || {
        let (ours, kernel) = (bytes(&mut rpc, ""), testkit::memory(pid, "VmRSS"));
        ours.abs_diff(kernel) * 33 < kernel
    });
}

#[test]
fn calls_and_connections_leave_nothing_on_the_heap() {
    let project = Project::with_files(&[("a.rs", "fn needle() {}\n")]);
    project.commit("first");
    let mut rpc = project.indexed();
    let round = |_| {
        let mut agent = project.agent("a");
        agent.tool("grep", json!({"pattern": "needle"})).ok();
        agent.tool("read", json!({"targets": ["a.rs#needle"]})).ok();
        agent.tool("git", json!({"op": "status"})).ok();
    };
    (0..20).for_each(round);
    let before = bytes(&mut rpc, "heap: other");
    (0..300).for_each(round);
    // Each thread may hold back 8 KiB of its count.
    wait_until("the last connection has closed", || {
        bytes(&mut rpc, "heap: other") < before + (96 << 10)
    });
}
