//! What a command destroys is reported, and can be taken back.

use testkit::{Project, ToolText, json, wait_until};

use crate::run;

fn project_with_work() -> Project {
    let project = Project::with_files(&[
        ("a.txt", "one\n"),
        ("src/b.txt", "b\n"),
        (".gitignore", ".env\nbuild/\n"),
    ]);
    project.commit("first");
    project.git(&["checkout", "-qb", "other"]);
    project.write("a.txt", "other\n");
    project.commit("second");
    project.git(&["checkout", "-q", "main"]);
    project.write("a.txt", "work\n");
    project.write("new.txt", "new\n");
    project.write(".env", "NAME=before\n");
    project
}

fn undo(project: &Project, mut arguments: testkit::Value) -> ToolText {
    arguments["undo"] = true.into();
    project.agent("agent").tool("edit", arguments)
}

#[test]
fn each_destructive_command_ends_with_the_call_that_takes_it_back() {
    let project = project_with_work();
    let state = || {
        let git = [
            &["status", "--short"][..],
            &["log", "--all", "--decorate", "--stat"],
        ];
        (
            ["a.txt", "new.txt", ".env"].map(|it| project.read(it)),
            git.map(|it| project.git(it)),
        )
    };
    let before = state();
    for (job, (command, lost)) in (1..).zip([
        (
            "git checkout other -- .",
            "overwrote or deleted uncommitted work in a.txt",
        ),
        (
            "git restore .",
            "overwrote or deleted uncommitted work in a.txt",
        ),
        (
            "sed -i d new.txt",
            "overwrote or deleted uncommitted work in new.txt",
        ),
        (
            "git clean -fd",
            "overwrote or deleted uncommitted work in new.txt",
        ),
        ("rm .env", "overwrote or deleted uncommitted work in .env"),
        ("git update-ref -d refs/heads/other", "removed branch other"),
        ("rm -rf .git", "removed the history in .git"),
    ]) {
        let reply = run(&project, command);
        assert!(
            reply.ends_with(&format!("\n{lost}; to restore: edit undo=true job={job}")),
            "{reply}"
        );
        if job % 2 == 1 {
            project.kill_daemon();
        }
        undo(&project, json!({"job": job})).ok();
        assert_eq!(state(), before, "{command}");
    }
}

#[test]
fn an_ordinary_command_adds_no_line_and_an_ignored_folder_is_named() {
    let project = project_with_work();
    assert_eq!(run(&project, "mkdir build; date > build/out"), "exit 0");
    assert_eq!(run(&project, "git add -A && git commit -qm work"), "exit 0");
    assert_eq!(
        run(&project, "rm -r build"),
        "exit 0\ndeleted or overwritten, with no copy kept: build/"
    );
}

#[test]
fn the_undo_is_a_transaction_for_the_tool_the_command_line_and_rpc() {
    let project = project_with_work();
    let reply = project
        .rpc()
        .call("tool.run", json!({"cmd": "rm new.txt; touch made"}));
    assert_eq!(reply["overwritten"], json!(["new.txt"]));
    assert_eq!(
        undo(&project, json!({"job": "1"})).ok(),
        "undid job 1, as transaction 1\nrestored: new.txt\ndeleted: made"
    );
    undo(&project, json!({})).ok();
    assert!(!project.path("new.txt").exists());
    project.cli(&["edit", "--undo", "--job", "1"]).ok();
    assert_eq!(project.read("new.txt"), "new\n");
    assert_eq!(
        project.rpc().call("fs.undo", json!({"transaction": "3"}))["undid"],
        "3"
    );
    let reply = project
        .rpc()
        .call("fs.undo", json!({"job": "1", "path": "new.txt"}));
    assert_eq!(
        reply["files"],
        json!([{"path": "new.txt", "version": null, "kind": "created"}])
    );
    assert!(
        undo(&project, json!({"job": "9"}))
            .err()
            .contains("cannot undo job 9")
    );
}

#[test]
fn a_later_change_is_shown_unless_the_file_is_denied() {
    let project = project_with_work();
    run(&project, "echo job > a.txt; echo NAME=during > .env");
    project.write("a.txt", "later\n");
    project.write(".env", "NAME=after\n");
    let refusal = undo(&project, json!({"job": "1"})).err();
    assert!(
        refusal.contains(".env, a.txt have changed since. Nothing was written")
            && refusal.contains("later"),
        "{refusal}"
    );
    assert!(!refusal.contains("NAME"), "{refusal}");
    for (path, to) in [
        (".env", "copy"),
        ("a.txt", ".mcp.json"),
        ("a.txt", "../outside"),
        ("a.txt", "new.txt"),
    ] {
        undo(&project, json!({"job": "1", "path": path, "to": to})).err();
    }
    project
        .cli(&["edit", "--undo", "--job", "1", "a.txt", "--to", "a.old"])
        .ok();
    assert_eq!(
        [project.read("a.txt"), project.read("a.old")],
        ["later\n", "work\n"]
    );
}

#[test]
fn a_long_job_names_its_files_and_leaves_edits_alone() {
    let project = project_with_work();
    let mut agent = project.agent("agent");
    agent
        .tool("run", json!({"cmd": "rm new.txt; sleep 600", "wait": 0}))
        .ok();
    wait_until("the file is gone", || !project.path("new.txt").exists());
    agent
        .tool(
            "edit",
            json!({"path": "a.txt", "old": "work", "new": "edited"}),
        )
        .ok();
    let reply = agent.tool("run", json!({"job": "1", "kill": true})).ok();
    assert!(
        reply.contains(
            "or someone else meanwhile, overwrote or deleted uncommitted work in new.txt;"
        ),
        "{reply}"
    );
    assert!(
        undo(&project, json!({"job": "1"}))
            .err()
            .contains("may have changed new.txt.")
    );
    undo(&project, json!({"job": "1", "path": "."})).ok();
    assert_eq!(
        [project.read("a.txt"), project.read("new.txt")],
        ["edited\n", "new\n"]
    );
}

#[test]
fn neither_a_command_nor_a_read_only_caller_reaches_the_checkpoints() {
    let project = project_with_work();
    run(&project, "rm new.txt");
    let store = project.project_state().join("checkpoints");
    assert!(store.join("blobs").is_dir());
    assert!(!run(&project, &format!("cat {}/blobs/*", store.display())).contains("NAME="));
    let mut reader = project.rpc();
    reader.call("session.open", json!({"id": "reader", "read_only": true}));
    reader.fail("fs.undo", json!({"job": "1"}));
    assert!(!project.path("new.txt").exists());
}

#[test]
fn the_bridge_sends_the_undo_to_the_worktree_of_the_job() {
    let project = project_with_work();
    project.git(&["worktree", "add", "-q", "../side", "other"]);
    project.write("../side/a.txt", "side work\n");
    let (mut bridge, side) = (project.bridge(&[]), project.scratch.join("side"));
    bridge.tool("run", json!({"cmd": "rm new.txt"})).ok();
    let reply = bridge
        .tool(
            "run",
            json!({"cmd": "git reset -q --hard HEAD~1", "cwd": side}),
        )
        .ok();
    let job = reply.rsplit_once("job=").unwrap().1;
    bridge.tool("edit", json!({"undo": true, "job": job})).ok();
    assert_eq!(project.read("../side/a.txt"), "side work\n");
    assert_eq!(project.git(&["show", "other:a.txt"]), "other\n");
    assert!(!project.path("new.txt").exists());
    bridge.tool("edit", json!({"undo": true, "job": "1"})).ok();
    assert_eq!(project.read("new.txt"), "new\n");
}
