//! What the command line adds to the methods and tools.

use testkit::{Output, Project, json, wait_until};

#[test]
fn call_does_not_take_a_missing_program_for_a_lost_daemon() {
    let project = Project::with_files(&[("a", "text")]);
    project.commit("first");
    project.git(&["update-index", "--split-index"]);
    let mut command = project.cli_command();
    command.env("PATH", "/nowhere").args(["call", "git.status"]);
    let output = Output::of(&mut command, b"");
    assert!(
        output.code == Some(1) && output.stderr.contains("git"),
        "{output:?}"
    );
    assert_eq!(
        project.rpc().call("metrics", json!({}))["methods"]["git.status"]["calls"],
        1
    );
}

#[test]
fn call_does_not_send_a_command_again_when_its_daemon_dies() {
    let project = Project::new();
    let params = r#"{"cmd": "echo once >>began; sleep 600"}"#;
    let output = std::thread::scope(|scope| {
        let call = scope.spawn(|| project.cli(&["call", "tool.run", params]));
        wait_until("the command runs", || {
            project
                .path("began")
                .metadata()
                .is_ok_and(|file| file.len() > 0)
        });
        project.kill_daemon();
        call.join().unwrap()
    });
    assert!(output.stderr.contains("outcome is unknown"), "{output:?}");
    assert_eq!(project.read("began"), "once\n");
}

#[test]
fn a_closed_pipe_does_not_cut_a_command_short() {
    let project = Project::new();
    let (_, closed) = std::io::pipe().unwrap();
    let mut trust = project.cli_command();
    let status = trust.args(["trust", "--yes"]).stdout(closed).status();
    assert!(status.unwrap().success());
    assert!(
        project
            .cli(&["trust", "--revoke"])
            .ok()
            .contains("no longer")
    );
}

#[test]
fn git_takes_a_path_after_a_revision() {
    let project = Project::with_files(&[("a", "1\n"), ("b", "1\n")]);
    project.commit("first");
    project.write("a", "new in a\n");
    project.write("b", "new in b\n");
    let diff = project.cli(&["git", "diff", "HEAD", "a"]).ok();
    assert!(diff.contains("in a") && !diff.contains("in b"), "{diff}");
    assert!(
        project
            .cli(&["git", "diff", "HEAD", "main"])
            .stderr
            .contains("A..B")
    );
}
