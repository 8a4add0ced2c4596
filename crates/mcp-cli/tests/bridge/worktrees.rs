//! Paths in another worktree of the same repository.

use std::fs;

use testkit::{Bridge, Project, json};

use crate::read;

/// A project, a bridge in it, and a linked worktree at `place` whose `a.txt` differs.
fn with_worktree(place: &str) -> (Project, Bridge, String) {
    let project = Project::with_files(&[("a.txt", "main\n"), (".gitignore", "/trees\n")]);
    project.commit("first");
    project.git(&["worktree", "add", "-q", "--detach", place]);
    let other = project.path(place).canonicalize().unwrap();
    fs::write(other.join("a.txt"), "linked\n").unwrap();
    let bridge = project.bridge(&[]);
    (project, bridge, other.to_str().unwrap().to_owned())
}

#[test]
fn its_own_daemon_serves_it_and_prints_full_paths() {
    for place in ["../other", "trees/inner"] {
        let (project, mut bridge, other) = with_worktree(place);
        let hits = bridge
            .tool("grep", json!({"pattern": "linked", "path": other}))
            .ok();
        assert!(hits.contains(&format!("{other}/a.txt")), "{hits}");
        assert!(
            bridge
                .tool("git", json!({"op": "diff", "path": other}))
                .ok()
                .contains("+linked")
        );

        let both = bridge.tool("read", json!({"targets": ["a.txt", format!("{other}/a.txt:1-1"), format!("{other}/absent")]})).ok();
        assert!(
            both.contains("\nmain") && both.contains("\nlinked") && both.contains("absent"),
            "{both}"
        );

        let target = format!("{other}/a.txt");
        assert_eq!(
            project.cli(&["read", &target]).ok().trim_end(),
            bridge
                .tool("read", json!({"targets": [target]}))
                .ok()
                .trim_end()
        );

        let mut inside = Bridge::spawn(
            project
                .command(testkit::program("mcp-cli-bridge"))
                .current_dir(&other),
        );
        inside.initialize(json!({}));
        assert!(read(&mut inside, "a.txt").contains("linked"));
    }
}

#[test]
fn another_repository_and_a_forged_worktree_stay_outside() {
    let (project, mut bridge, other) = with_worktree("../other");
    project.git(&["init", "-q", "../stranger"]);
    project.write("../forged/.git", fs::read(format!("{other}/.git")).unwrap());
    for folder in ["stranger", "forged", "other/../stranger"] {
        let file = project.scratch.join(folder).join("secret");
        fs::write(&file, "hidden").unwrap();
        let refusal = bridge.tool("read", json!({"targets": [file]})).err();
        assert!(refusal.contains("outside"), "{refusal}");
    }
}

#[test]
fn an_edit_stays_in_one_worktree_and_undo_follows_it() {
    let (project, mut bridge, other) = with_worktree("../other");
    let there = format!("{other}/a.txt");
    let edits = [
        json!({"path": "a.txt", "old": "main", "new": "1"}),
        json!({"file_path": there, "old": "linked", "new": "2"}),
    ];
    let contents = || [project.read("a.txt"), project.read(&there)];
    for spanning in [
        json!({"edits": edits}),
        json!({"path": there, "to": "b.txt"}),
    ] {
        assert!(
            bridge
                .tool("edit", spanning)
                .err()
                .contains("two worktrees")
        );
    }
    assert_eq!(contents(), ["main\n", "linked\n"]);

    bridge.tool("edit", edits[0].clone()).ok();
    bridge.tool("edit", json!({"patch": format!("*** Begin Patch\n*** Update File: {there}\n@@\n-linked\n+2\n*** End Patch\n")})).ok();
    assert_eq!(contents(), ["1\n", "2\n"]);
    bridge.tool("edit", json!({"undo": true})).ok();
    assert_eq!(contents(), ["1\n", "linked\n"]);
    read(&mut bridge, &there);
    let same = bridge
        .tool("edit", json!({"path": there, "new": "linked\n"}))
        .ok();
    assert!(same.contains("nothing changed"), "{same}");
    bridge.tool("edit", json!({"undo": true})).ok();
    assert_eq!(contents(), ["main\n", "linked\n"]);
}

#[test]
fn jobs_with_one_number_in_two_worktrees_are_kept_apart() {
    let (_project, mut bridge, other) = with_worktree("../other");
    bridge.tool("run", json!({"cmd": "cat a.txt"})).ok();
    let started = bridge
        .tool(
            "run",
            json!({"cmd": "cat a.txt; sleep 600", "cwd": other, "wait": 0}),
        )
        .ok();
    let job = format!("1@{other}");
    assert!(
        started.starts_with(&format!("running as job {job} ")),
        "{started}"
    );

    let log = format!("log:{job}");
    testkit::wait_until("it has printed", || {
        read(&mut bridge, &log).contains("linked")
    });
    assert!(read(&mut bridge, &format!("{log}:1-1")).contains(&log));
    assert!(read(&mut bridge, "log:1").contains("main"));
    assert!(
        bridge
            .tool("run", json!({"job": job, "kill": true}))
            .text
            .contains("linked")
    );
}

#[test]
fn a_commands_own_output_is_never_taken_for_a_jobs_name() {
    let (_project, mut bridge, other) = with_worktree("../other");
    let lines = "error: see build.log:12\n[INFO] catalog:5\nlog:5; read log:6\n";
    let cmd = format!("printf '{lines}'; seq 20000");
    let reply = bridge.tool("run", json!({"cmd": cmd, "cwd": other})).ok();
    assert!(
        reply.contains(lines) && reply.contains(&format!("log:1@{other}")),
        "{reply}"
    );
}

#[test]
fn a_split_read_shares_one_budget() {
    let (project, mut bridge, other) = with_worktree("../other");
    let targets = ["a.txt".to_owned(), format!("{other}/a.txt")];
    project.write(&targets[0], "here\n".repeat(20_000));
    project.write(&targets[1], "there\n".repeat(20_000));
    let both = bridge
        .tool("read", json!({"targets": targets, "max": 50_000}))
        .ok();
    assert!(both.len() <= 36_000 && both.contains("\nhere\n") && both.contains("\nthere\n"));
}

#[test]
fn methods_as_tools_are_routed_too_and_their_ids_lead_back() {
    let (project, _, other) = with_worktree("../other");
    let mut bridge = project.bridge(&["--tools", "rpc"]);
    let mut call = |tool: &str, arguments| -> testkit::Value {
        bridge.tool(tool, arguments).ok().parse().unwrap()
    };
    let file = format!("{other}/a.txt");
    let found = call("search_grep", json!({"pattern": "linked", "path": other}));
    assert_eq!(found["hits"][0]["path"], file);
    let scan = call("fs_scan", json!({"path": other, "glob": "*.txt"}));
    assert_eq!(scan["files"], json!([file]));

    let edit = |path: &str, old| json!({"edits": [{"path": path, "old": old, "new": "new"}]});
    call("fs_edit", edit("a.txt", "main"));
    let edited = call("fs_edit", edit(&file, "linked"));
    let changes = call("fs_changes", json!({"since": scan["cursor"]}));
    assert_eq!(
        changes["changes"],
        json!([{"path": file, "kind": "modified"}])
    );
    call("fs_undo", json!({}));
    assert_eq!(fs::read_to_string(&file).unwrap(), "linked\n");
    let again = call("fs_edit", edit(&file, "linked"));
    assert_ne!(again["transaction"], edited["transaction"]);
    call("fs_undo", json!({"transaction": again["transaction"]}));
    assert_eq!(fs::read_to_string(&file).unwrap(), "linked\n");
    assert_eq!(project.read("a.txt"), "new\n");

    call("fs_undo", json!({}));
    assert_eq!(project.read("a.txt"), "main\n");

    let ran = call("tool_run", json!({"cmd": "cat a.txt", "cwd": other}));
    let mut restarted = project.bridge(&["--tools", "rpc"]);
    let logs = restarted.tool("tool_logs", json!({"job": ran["job"]})).ok();
    assert!(logs.contains(r#""output":"linked\n""#), "{logs}");
}
