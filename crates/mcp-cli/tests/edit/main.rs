//! Editing through the real daemon. What an edit does to bytes is tested in the edit crate.

mod checks;
mod faults;
mod insert;
mod keys;
mod neighbours;
mod notebooks;
mod retry;
mod tool;

use testkit::{Output, Project, json};

#[test]
fn versions_guard_rpc_edits_and_undo_outlives_the_daemon() {
    let project = Project::with_files(&[("a.txt", "one\n")]);
    let mut rpc = project.rpc();
    let first = rpc.call("fs.read", json!({"path": "a.txt"}))["version"].take();
    let edit = json!({"edits": [{"path": "a.txt", "new": "two\n"}], "expected": {"a.txt": first}});
    let edited = rpc.call("fs.edit", edit.clone());
    assert_eq!(
        edited["files"][0]["version"],
        rpc.call("fs.read", json!({"path": "a.txt"}))["version"]
    );
    assert_eq!(rpc.fail("fs.edit", edit).kind, "conflict");

    project.kill_daemon();
    let mut rpc = project.rpc();
    assert_eq!(
        rpc.fail("fs.undo", json!({})).kind,
        "not_found",
        "another caller's edit is not the default"
    );
    let undone = rpc.call("fs.undo", json!({"transaction": edited["transaction"]}));
    assert_eq!(
        (&undone["files"][0]["version"], project.read("a.txt")),
        (&first, "one\n".into())
    );
}

#[test]
fn each_refusal_has_its_kind_and_writes_nothing() {
    let source = "fn a() {}\nmod m { fn b() {} }\nmod n { fn b() {} }\n";
    let project = Project::with_files(&[
        ("a.rs", source),
        (".git/config", "[core]\nhooksPath = hooks\n"),
        (".git/HEAD", "ref: refs/heads/main\n"),
        (".env", "x"),
    ]);
    let outside = project.scratch.join("outside");
    project.write(outside.join("f"), "x");
    project.configure(&format!("read_roots = [{outside:?}]"));
    let mut rpc = project.rpc();
    for (item, kind) in [
        (
            json!({"path": "a.rs", "old": "fn b", "new": ""}),
            "ambiguous",
        ),
        (json!({"path": "a.rs#b", "new": ""}), "ambiguous"),
        (
            json!({"path": "a.rs", "old": "absent", "new": ""}),
            "no_match",
        ),
        (json!({"path": "a.rs#absent", "new": ""}), "not_found"),
        (json!({"path": "typo.rs:1-2", "new": ""}), "not_found"),
        (json!({"path": "a.rs:junk", "new": ""}), "bad_params"),
        (json!({"path": "a.rs:3-1", "new": ""}), "bad_params"),
        (json!({"path": "a.rs@HEAD", "new": ""}), "bad_params"),
        (json!({"path": "a.rs", "old": "fn a"}), "bad_params"),
        (json!({"path": "folder/", "new": ""}), "bad_params"),
        (json!({"path": "a.rs", "to": "folder/"}), "bad_params"),
        (json!({"path": "log:1", "new": ""}), "bad_params"),
        (json!({"path": ".env:3", "new": ""}), "denied"),
        (json!({"path": "hooks/pre-commit", "new": ""}), "denied"),
        (json!({"path": ".git/config", "new": ""}), "denied"),
        (
            json!({"path": ".claude/settings.json", "new": ""}),
            "denied",
        ),
        (json!({"path": "a.rs", "to": ".env.local"}), "denied"),
        (json!({"path": ".env", "to": "plain"}), "denied"),
        (json!({"path": "../x", "new": ""}), "outside_root"),
        (
            json!({"path": outside.join("f"), "new": ""}),
            "outside_root",
        ),
    ] {
        let failure = rpc.fail(
            "fs.edit",
            json!({"edits": [{"path": "new", "new": ""}, item]}),
        );
        assert_eq!(failure.kind, kind, "{item}: {failure:?}");
        assert!(
            failure.message.starts_with("edit 2 of 2")
                && failure.message.contains("othing was written"),
            "{failure:?}"
        );
    }
    assert_eq!(
        (
            project.read("a.rs").as_str(),
            project.root.read_dir().unwrap().count()
        ),
        (source, 3)
    );
}

#[test]
fn a_read_only_caller_and_a_home_folder_are_refused() {
    let project = Project::with_files(&[("a", "x")]);
    let edits = json!({"edits": [{"path": "a", "new": "y"}]});
    let mut rpc = project.rpc();
    rpc.call("session.open", json!({"id": "reader", "read_only": true}));
    for (method, params) in [
        ("fs.edit", edits.clone()),
        ("fs.apply_patch", json!({"patch": ""})),
        ("fs.undo", json!({})),
    ] {
        assert_eq!(rpc.fail(method, params).kind, "denied");
    }
    let mut at_home = Project::new();
    at_home.root = at_home.home.clone();
    assert_eq!(at_home.rpc().fail("fs.edit", edits).kind, "denied");
}

#[test]
fn the_command_line_needs_no_read_and_undoes_anyones_edit() {
    let project = Project::with_files(&[("a.txt", "1\n2\n")]);
    assert_eq!(
        project.cli(&["edit", "a.txt:2", "--new", "-two"]).ok(),
        "a.txt:2 edited\n==> a.txt:1-2\n1\n-two\ntransaction 1\n"
    );
    project
        .agent("agent")
        .tool(
            "edit",
            json!({"edits": [{"path": "a.txt", "old": "1", "new": "one"}]}),
        )
        .ok();
    project.cli(&["edit", "--undo"]).ok();
    assert_eq!(project.read("a.txt"), "1\n-two\n");

    project.write("latin.txt", b"caf\xE9\n");
    let patch = b"--- a/latin.txt\n+++ b/latin.txt\n@@ -1 +1 @@\n-caf\xE9\n+th\xE9\n";
    Output::of(project.cli_command().args(["edit", "--patch", "-"]), patch).ok();
    assert_eq!(
        std::fs::read(project.path("latin.txt")).unwrap(),
        b"th\xE9\n"
    );

    let missed = project.cli(&["edit", "a.txt", "--old", "absent", "--new", ""]);
    assert!(
        missed.code == Some(1) && missed.stderr.starts_with("error:"),
        "{missed:?}"
    );
}
