//! Daemons and agents that come and go.

use std::collections::BTreeSet;
use std::io::Write;
use std::os::unix::net::UnixListener;
use std::process::Stdio;

use testkit::{Bridge, Output, Project, Value, is_alive, json, program, wait_until};

use crate::{read, start_slow_call};

fn project() -> Project {
    Project::with_files(&[("a.txt", "alpha\n"), ("sub/b.txt", "beta\n")])
}

fn ping(bridge: &mut Bridge) -> Value {
    serde_json::from_str(&bridge.tool("ping", json!({})).ok()).unwrap()
}

fn daemon_pid(bridge: &mut Bridge) -> u32 {
    ping(bridge)["pid"].as_u64().unwrap() as u32
}

#[test]
fn twenty_bridges_at_once_share_one_daemon() {
    let project = project();
    project.commit("first");
    let spawn = |n: usize| {
        Bridge::spawn(
            project
                .command(program("mcp-cli-bridge"))
                .current_dir(project.path([".", "sub"][n % 2])),
        )
    };
    let mut bridges: Vec<_> = (0..20).map(spawn).collect();
    let pids: BTreeSet<_> = bridges
        .iter_mut()
        .map(|bridge| {
            bridge.initialize(json!({}));
            daemon_pid(bridge)
        })
        .collect();
    assert_eq!(pids, BTreeSet::from([project.daemon_pid()]));
}

#[test]
fn after_the_daemon_is_killed_the_next_write_works_and_lost_state_is_admitted() {
    let project = project();
    let mut bridge = project.bridge(&[]);
    let unbroken = read(&mut bridge, "changes:");
    project.kill_daemon();
    bridge.tool("run", json!({"cmd": "echo once >> log"})).ok();
    assert_eq!(project.read("log"), "once\n");
    assert_ne!(read(&mut bridge, "changes:"), unbroken);
}

#[test]
fn a_command_that_was_cut_off_is_not_repeated() {
    let project = project();
    let mut bridge = project.bridge(&[]);
    let id = start_slow_call(&project, &mut bridge);
    project.kill_daemon();
    let result = bridge.result_of(id);
    assert_eq!(result["isError"], true);
    assert!(
        result["content"][0]["text"]
            .as_str()
            .unwrap()
            .contains("outcome is unknown"),
        "{result}"
    );
    read(&mut bridge, "a.txt");
    assert_eq!(project.read("started"), "once\n");
}

#[test]
fn a_daemon_that_is_stopped_mid_command_is_not_taken_for_a_cancellation() {
    let project = project();
    let mut bridge = project.bridge(&[]);
    let id = start_slow_call(&project, &mut bridge);
    project.stop();
    let result = bridge.result_of(id).to_string();
    assert!(!result.contains("cancelled"), "{result}");
    assert_eq!(project.read("started"), "once\n");
}

#[test]
fn a_read_that_was_cut_off_is_repeated() {
    let project = project();
    let mut bridge = project.bridge(&[]);
    let pid = daemon_pid(&mut bridge);
    let signal = rustix::process::Signal::STOP;
    rustix::process::kill_process(rustix::process::Pid::from_raw(pid as i32).unwrap(), signal)
        .unwrap();
    let id = bridge.send(
        "tools/call",
        json!({"name": "read", "arguments": {"targets": ["a.txt"]}}),
    );
    // The list is answered although the daemon hangs, and by then the read has been sent.
    assert_eq!(bridge.tool_names().len(), 7);
    testkit::kill(pid);
    assert!(bridge.result_of(id).to_string().contains("alpha"));
}

#[test]
fn the_daemon_idles_out_under_an_open_bridge_and_after_a_dead_agent() {
    let project = project();
    let mut bridge = project.bridge(&["--daemon-arg=--idle-timeout=1"]);
    let first = daemon_pid(&mut bridge);
    wait_until("the daemon idles out", || !is_alive(first));
    let second = daemon_pid(&mut bridge);
    assert_ne!(first, second);

    bridge.close_input();
    assert!(bridge.process.wait().unwrap().success());
    wait_until("the next daemon idles out", || !is_alive(second));
}

#[test]
fn a_stale_socket_of_the_users_choice_is_taken_over() {
    let project = project();
    let socket = project.scratch.join("s");
    drop(UnixListener::bind(&socket).unwrap());
    let mut bridge = project.bridge(&["--socket", socket.to_str().unwrap()]);
    let pid = daemon_pid(&mut bridge);
    assert_eq!(
        testkit::Rpc::connect(&socket)
            .unwrap()
            .call("ping", json!({}))["pid"],
        pid
    );
}

#[test]
fn a_daemon_that_cannot_start_fails_calls_but_not_the_handshake() {
    let project = project();
    let mut bridge = project.bridge(&["--daemon-arg=--no-such-flag"]);
    assert_eq!(bridge.tool_names().len(), 7);
    assert!(
        bridge
            .tool("read", json!({"targets": ["a.txt"]}))
            .err()
            .contains("--no-such-flag")
    );
}

#[test]
fn requests_from_a_file_are_answered_before_it_exits() {
    let project = project();
    let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "file", "version": "0"}});
    let mut file = std::fs::File::create(project.scratch.join("requests")).unwrap();
    for (id, method, params) in [
        (1, "initialize", hello),
        (
            2,
            "tools/call",
            json!({"name": "read", "arguments": {"path": "a.txt"}}),
        ),
    ] {
        write!(
            file,
            "{}\r\nnot json\n",
            json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params})
        )
        .unwrap();
    }
    let mut command = project.command(program("mcp-cli-bridge"));
    let output = command
        .stdin(std::fs::File::open(project.scratch.join("requests")).unwrap())
        .stderr(Stdio::inherit())
        .output()
        .unwrap();
    assert!(
        output.status.success() && String::from_utf8_lossy(&output.stdout).contains("alpha"),
        "{output:?}"
    );

    let missing = Output::of(
        project
            .command(program("mcp-cli-bridge"))
            .args(["--root", "nowhere"]),
        b"",
    );
    assert!(
        missing.code == Some(1) && missing.stderr.contains("nowhere"),
        "{missing:?}"
    );
}

#[test]
fn after_sigterm_its_process_group_is_empty_before_it_is_reaped() {
    use rustix::process::{Pid, Signal, kill_process_group, test_kill_process_group};
    use std::os::unix::process::CommandExt;
    let project = Project::new();
    let mut bridge = testkit::Bridge::spawn(
        project
            .command(testkit::program("mcp-cli-bridge"))
            .process_group(0),
    );
    bridge.initialize(json!({}));
    bridge.tool("read", json!({"targets": ["."]})).ok();
    let group = Pid::from_child(&bridge.process);
    kill_process_group(group, Signal::TERM).unwrap();
    testkit::wait_until("the bridge has exited", || {
        !testkit::is_alive(bridge.process.id())
    });
    assert!(test_kill_process_group(group).is_err());
}
