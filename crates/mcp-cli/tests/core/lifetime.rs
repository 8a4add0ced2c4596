//! Starting, stopping, and clients that misbehave.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use testkit::{Output, Project, Rpc, Value, is_alive, json, program, wait_until};

use crate::Foreground;

fn ping(project: &Project) -> Value {
    serde_json::from_str(&project.cli(&["call", "ping"]).ok()).unwrap()
}

#[test]
fn a_root_has_one_daemon_on_a_private_socket() {
    let project = Project::new();
    let pid = project.daemon_pid();
    let second = Output::of(
        project
            .command(program("mcp-cli-daemon"))
            .arg("--socket")
            .arg(project.scratch.join("other")),
        b"",
    );
    assert!(
        second.code == Some(75) && second.stderr.contains("already serves"),
        "{second:?}"
    );
    let mode = |path: &std::path::Path| path.metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!(
        (mode(&project.socket()), mode(&project.state)),
        (0o600, 0o700)
    );
    project.stop();
    assert!(!is_alive(pid) && !project.socket().exists());
    assert!(project.cli(&["status"]).ok().contains("not running"));
    assert_eq!(fs::read_dir(&project.root).unwrap().count(), 0);
}

#[test]
fn sigterm_and_idleness_end_it_cleanly() {
    let project = Project::new();
    let mut idle = Foreground::start(&project, &[], &["--idle-timeout", "1"]);
    let _open_but_silent = Rpc::connect(&project.socket());
    assert!(idle.0.wait().unwrap().success() && !project.socket().exists());
    let mut resident = Foreground::start(&project, &[], &["--idle-timeout", "0"]);
    project.stop();
    assert!(resident.0.wait().unwrap().success());
}

#[test]
fn a_killed_daemon_or_a_deleted_socket_does_not_stop_the_next_call() {
    let project = Project::new();
    let killed = project.daemon_pid();
    project.kill_daemon();
    assert!(project.socket().exists());
    let next = ping(&project)["pid"].clone();
    assert_ne!(next, killed);
    fs::remove_file(project.socket()).unwrap();
    assert_eq!(ping(&project)["pid"], next);
}

#[test]
fn a_long_home_works() {
    let mut project = Project::with_files(&[("a", "text")]);
    project.home = project.scratch.join("h".repeat(200));
    project.state = project.home.join(".mcp-cli");
    let read = Output::of(
        project.cli_command().env_remove("MCP_CLI_HOME").args([
            "call",
            "fs.read",
            r#"{"path": "a"}"#,
        ]),
        b"",
    );
    assert!(read.ok().contains("text") && project.project_state().is_dir());
}

#[test]
fn a_newer_client_replaces_an_older_daemon_but_not_the_reverse() {
    let project = Project::new();
    let old = project.scratch.join("old");
    // `cp`, because a program that another thread's child holds open for writing cannot be run.
    fs::create_dir(&old).unwrap();
    assert!(
        project
            .command("cp")
            .args(["mcp-cli", "mcp-cli-daemon"].map(program))
            .arg(&old)
            .status()
            .unwrap()
            .success()
    );
    File::open(old.join("mcp-cli-daemon"))
        .unwrap()
        .set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(1))
        .unwrap();
    let old_ping = || {
        serde_json::from_str::<Value>(
            &Output::of(
                project.command(old.join("mcp-cli")).args(["call", "ping"]),
                b"",
            )
            .ok(),
        )
        .unwrap()
    };
    let (first, second) = (old_ping(), ping(&project));
    assert!(first["pid"] != second["pid"] && !is_alive(first["pid"].as_u64().unwrap() as u32));
    assert_eq!(old_ping(), second);
}

#[test]
fn bad_frames_affect_their_own_connection_alone() {
    let project = Project::with_files(&[("big", &"x".repeat(200_000))]);
    let mut bystander = project.rpc();

    let mut huge = project.rpc();
    huge.socket().write_all(&[0xFF; 4]).unwrap();
    assert_eq!(
        huge.receive().unwrap()["error"]["data"]["kind"],
        "too_large"
    );
    assert!(huge.receive().is_err());

    let mut half = project.rpc();
    half.socket().write_all(b"\0\0\0\x40{\"jsonrpc\"").unwrap();

    let mut deaf = project.rpc();
    (0..100).for_each(|_| drop(deaf.send("fs.read", json!({"path": "big"}))));

    let mut confused = project.rpc();
    for (body, code) in [
        (&b"{not json"[..], -32700),
        (b"\xFF", -32700),
        (b"", -32700),
        (b"{}", -32600),
        (br#"[1, "ping", {}]"#, -32600),
    ] {
        confused.send_frame(body).unwrap();
        assert_eq!(
            confused.receive().unwrap()["error"]["code"],
            code,
            "{body:?}"
        );
    }
    assert!(
        confused
            .fail("fs.raed", json!({}))
            .message
            .contains("fs.read")
    );
    assert_eq!(
        confused.call("ping", json!({})),
        bystander.call("ping", json!({}))
    );
}

#[test]
fn a_client_that_closes_its_sending_side_still_gets_its_reply() {
    let project = Project::new();
    let mut rpc = project.rpc();
    rpc.send_frame(br#"{"jsonrpc": "2.0", "id": "text", "method": "fs.scan"}"#)
        .unwrap();
    rpc.socket().shutdown(std::net::Shutdown::Write).unwrap();
    let response = rpc.receive().unwrap();
    assert_eq!(
        (&response["id"], &response["result"]["total"]),
        (&json!("text"), &json!(0))
    );
}

#[test]
fn a_slow_call_holds_up_no_other_and_can_be_cancelled() {
    let (project, mut rng) = (Project::new(), fastrand::Rng::with_seed(1));
    let noise: String = (0..20_000)
        .map(|index| {
            if index % 500 == 0 {
                '\n'
            } else {
                rng.char('a'..='b')
            }
        })
        .collect();
    (0..600).for_each(|index| project.write(format!("f{index}"), &noise));
    let mut rpc = project.rpc();
    // Its automaton needs a new state for nearly every byte.
    let slow = rpc
        .send(
            "search.grep",
            json!({"pattern": r"a[ab]{90}b[ab]{90}\s\w", "mode": "count"}),
        )
        .unwrap();
    let quick = rpc.send("ping", json!({})).unwrap();
    assert_eq!(rpc.receive().unwrap()["id"], quick);
    rpc.notify("cancel", json!({"id": slow}));
    let response = rpc.receive().unwrap();
    assert_eq!(
        (&response["id"], &response["error"]["data"]["kind"]),
        (&json!(slow), &json!("cancelled"))
    );
}

#[test]
fn more_requests_than_may_run_at_once_are_all_answered() {
    let project = Project::with_files(&[("big", &"x".repeat(50_000))]);
    let mut rpc = project.rpc();
    let sent: Vec<_> = (0..200)
        .map(|_| rpc.send("fs.read", json!({"path": "big"})).unwrap())
        .collect();
    let mut answered: Vec<_> = sent
        .iter()
        .map(|_| rpc.receive().unwrap()["id"].as_u64().unwrap())
        .collect();
    answered.sort();
    assert_eq!(answered, sent);
}

#[test]
fn a_read_only_session_cannot_be_reopened_for_writing() {
    let project = Project::new();
    let mut rpc = project.rpc();
    for read_only in [true, false] {
        rpc.call(
            "session.open",
            json!({"id": "agent", "read_only": read_only}),
        );
        assert_eq!(rpc.fail("tool.run", json!({"cmd": "true"})).kind, "denied");
    }
}

#[test]
fn call_prints_json_or_fails_with_a_message() {
    let project = Project::new();
    assert_eq!(ping(&project)["root"], json!(project.root));
    let missing = project.cli(&["call", "fs.read", r#"{"path": "nothing"}"#]);
    assert!(
        missing.code == Some(1)
            && missing.stdout.is_empty()
            && missing.stderr.starts_with("error: nothing does not exist"),
        "{missing:?}"
    );
    assert!(
        project
            .cli(&["call", "fs.read", "{"])
            .stderr
            .contains("must be JSON")
    );
}

#[test]
fn the_index_of_a_project_that_is_gone_or_long_unused_is_removed() {
    let mut project = Project::with_files(&[("a", "text")]);
    let own_root = project.root.clone();
    let [gone, unused, recent] = ["gone", "unused", "recent"].map(|name| {
        project.root = project.scratch.join(name);
        project.write("a", "text");
        project.indexed();
        project.stop();
        // This is where the last release kept its index.
        project.write(project.project_state().join("cache/index/00000000.seg"), "");
        (
            project.project_state(),
            project.index_files("uses").remove(0),
        )
    });
    fs::remove_dir_all(project.scratch.join("gone")).unwrap();
    for path in [unused.0.join("lock"), unused.1.clone()] {
        let long_ago = SystemTime::now() - Duration::from_secs(31 * 86_400);
        File::open(path).unwrap().set_modified(long_ago).unwrap();
    }
    project.root = own_root;
    project.rpc();
    wait_until("both caches are gone", || {
        let is_gone = |it: &&(PathBuf, PathBuf)| {
            !it.0.join("cache").exists() && !it.1.parent().unwrap().exists()
        };
        [&gone, &unused].iter().all(is_gone)
    });
    assert!(recent.1.exists() && recent.0.join("cache").exists());
    assert!(!recent.0.join("cache/index").exists());
}
