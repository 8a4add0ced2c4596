//! A daemon that is stopped, that hangs, or that is only slow.

#![cfg(target_os = "linux")]

use std::os::unix::net::UnixListener;
use std::time::Duration;

use testkit::{Output, Project, ToolText, is_alive, json, suspend};

use crate::{read, run, start_slow_call};

fn project() -> Project {
    Project::with_files(&[("a.txt", "alpha\n")])
}

#[test]
fn a_stopped_daemon_is_replaced_and_a_read_is_repeated_but_no_write() {
    let project = project();
    let mut bridge = project.bridge(&[]);
    read(&mut bridge, "a.txt");
    let pid = project.daemon_pid();
    suspend(pid);
    let command = json!({"name": "run", "arguments": {"cmd": "echo once >> log"}});
    let write = bridge.send("tools/call", command);
    assert!(read(&mut bridge, "a.txt").contains("alpha") && !is_alive(pid));
    let error = ToolText::of(&bridge.result_of(write)).err();
    assert!(
        error.contains("SIGSTOP") && error.contains("outcome is unknown"),
        "{error}"
    );
    run(&mut bridge, "echo next >> log");
    assert_eq!(project.read("log"), "next\n");
    assert!(project.cli(&["logs"]).ok().contains("SIGSTOP"));
}

#[test]
fn a_request_that_is_larger_than_the_sockets_buffer_does_not_hang() {
    let project = project();
    let mut bridge = project.bridge(&[]);
    read(&mut bridge, "a.txt");
    suspend(project.daemon_pid());
    // The bridge may notice before it sends, and then a new daemon takes the call.
    let reply = crate::create(&mut bridge, "big", &"x".repeat(2 << 20));
    match project.path("big").exists() {
        true => assert!(reply.ok().starts_with("big created")),
        false => assert!(reply.err().contains("SIGSTOP")),
    }
}

#[test]
fn the_command_line_replaces_a_stopped_daemon_before_it_writes() {
    let project = project();
    let pid = project.daemon_pid();
    suspend(pid);
    project.cli(&["run", "echo once >> log"]).ok();
    assert!(project.read("log") == "once\n" && !is_alive(pid));

    suspend(project.daemon_pid());
    let reply = project.cli(&["call", "fs.read", r#"{"path": "a.txt"}"#]);
    assert!(reply.ok().contains("alpha"));
}

#[test]
fn a_process_that_is_not_our_daemon_is_reported_and_not_killed() {
    let project = project();
    let socket = project.scratch.join("s");
    let _never_accepts = UnixListener::bind(&socket).unwrap();
    let mut bridge = project.bridge(&["--socket", socket.to_str().unwrap()]);
    let error = bridge.tool("read", json!({"targets": ["a.txt"]})).err();
    let expected = format!("(pid {}) does not answer", std::process::id());
    assert!(error.contains(&expected), "{error}");
}

#[test]
fn a_long_call_that_is_healthy_is_left_alone() {
    let project = project();
    let mut bridge = project.bridge(&[]);
    let (pid, id) = (project.daemon_pid(), start_slow_call(&project, &mut bridge));
    // This is longer than a daemon may stay silent.
    std::thread::sleep(Duration::from_secs(21));
    project.write("release", "");
    let reply = ToolText::of(&bridge.result_of(id)).ok();
    assert!(reply.contains("exit 0"), "{reply}");
    assert_eq!(project.daemon_pid(), pid);
}

#[test]
fn a_daemon_that_is_blocked_inside_its_barrier_is_reported() {
    let project = project();
    let mut bridge = project.bridge(&[]);
    bridge.tool("grep", json!({"pattern": "alpha"})).ok();
    // Opening this waits for a writer, which never comes.
    Output::of(project.command("mkfifo").arg(".ignore"), b"").ok();
    let error = bridge.tool("grep", json!({"pattern": "alpha"})).err();
    assert!(error.contains("the daemon (pid"), "{error}");
    std::fs::remove_file(project.path(".ignore")).unwrap();
}
