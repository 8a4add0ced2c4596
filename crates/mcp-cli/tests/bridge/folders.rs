//! Paths start at the caller's folder, in requests and in replies.

use testkit::{Bridge, Output, Project, json, program};

use crate::{create, read, run};

fn in_web() -> (Project, Bridge) {
    let project = Project::with_files(&[
        ("a.txt", "top\n"),
        ("lib/util.py", "def helper():\n    return 'needle'\n"),
        ("web/a.txt", "web\n"),
        (
            "web/src/app.py",
            "from lib.util import helper\n\ndef main():\n    helper()\n",
        ),
        (".env", "KEY=1\n"),
    ]);
    project.commit("first");
    let bridge = project.client("codex", "web");
    (project, bridge)
}

#[test]
fn reads_edits_and_commands_start_there() {
    let (project, mut bridge) = in_web();
    assert!(read(&mut bridge, "a.txt").ends_with("web\n"));
    assert!(read(&mut bridge, "../a.txt").starts_with("==> ../a.txt"));
    for path in ["a.txt:1", "../a.txt:1"] {
        let reply = bridge
            .tool("edit", json!({"path": path, "new": format!("{path}\n")}))
            .ok();
        assert_eq!(reply, format!("{path} edited"));
    }
    assert_eq!(
        [project.read("web/a.txt"), project.read("a.txt")],
        ["a.txt:1\n", "../a.txt:1\n"]
    );
    assert_eq!(
        run(&mut bridge, "touch here ../there"),
        "exit 0\nchanged: ../there, here"
    );
    let reply = bridge
        .tool("run", json!({"cmd": "pwd; false", "cwd": ".."}))
        .ok();
    assert!(
        reply.contains("/project\n") && reply.contains("it ran in ../"),
        "{reply}"
    );
}

#[test]
fn a_search_covers_the_folder_and_counts_the_rest_when_it_finds_nothing() {
    let (_project, mut bridge) = in_web();
    let mut grep = |arguments| bridge.tool("grep", arguments).ok();
    assert_eq!(
        grep(json!({"pattern": "helper", "mode": "files"})),
        "src/app.py (2)\n1 file with 2 hits"
    );
    assert!(
        grep(json!({"pattern": "needle"}))
            .ends_with("The rest of the project has 1 hit; pass path=..")
    );
    assert!(grep(json!({"pattern": "needle", "path": ".."})).starts_with("../lib/util.py"));
    assert!(grep(json!({"pattern": "helper", "glob": "src/*.py"})).starts_with("src/app.py"));
    assert!(read(&mut bridge, "**/*.py").contains("(1 path)\n==> src/app.py"));
    assert!(read(&mut bridge, "../lib/*.py").contains("(1 path)\n==> ../lib/util.py"));
}

#[test]
fn a_folder_whose_name_looks_like_a_glob_is_taken_literally() {
    let project = Project::with_files(&[
        ("app/[id]/src/a.ts", "needle\n"),
        ("app/i/src/b.ts", "needle\n"),
    ]);
    project.commit("first");
    let mut bridge = project.client("codex", "app/[id]");
    assert!(read(&mut bridge, "src/*.ts").contains("(1 path)\n==> src/a.ts"));
    let hits = bridge
        .tool("grep", json!({"pattern": "needle", "glob": "src/*.ts"}))
        .ok();
    assert!(
        hits.starts_with("src/a.ts") && hits.ends_with("1 hit in 1 file"),
        "{hits}"
    );
}

#[test]
fn definitions_changes_and_git_cover_the_project() {
    let (project, mut bridge) = in_web();
    assert!(read(&mut bridge, "#helper").starts_with("==> ../lib/util.py:1-2"));
    project.write("a.txt", "changed\n");
    assert!(read(&mut bridge, "changes:").contains(" ../a.txt"));
    for op in ["status", "diff"] {
        let reply = bridge.tool("git", json!({"op": op})).ok();
        assert!(reply.contains("../a.txt"), "{reply}");
    }
    let imports = bridge
        .tool("code", json!({"op": "deps", "target": "src/app.py"}))
        .ok();
    assert!(imports.contains("../lib/util.py"), "{imports}");
}

#[test]
fn only_gits_own_patches_start_at_the_top() {
    let (project, mut bridge) = in_web();
    let plain = "--- a/a.txt\n+++ b/a.txt\n@@ -1 +1 @@\n-web\n+plain\n";
    let of_git = "diff --git a/a.txt b/a.txt\n--- a/a.txt\n+++ b/a.txt\n@@ -1 +1 @@\n-top\n+git\n\
                  diff --git a/lib/util.py b/web/util.py\nrename from lib/util.py\nrename to web/util.py\n";
    for patch in [plain, of_git] {
        bridge.tool("edit", json!({"patch": patch})).ok();
    }
    assert_eq!(
        [project.read("web/a.txt"), project.read("a.txt")],
        ["plain\n", "git\n"]
    );
    assert!(project.path("web/util.py").exists());
}

#[test]
fn errors_name_files_as_the_caller_does() {
    let (_project, mut bridge) = in_web();
    let failures = [
        (
            "read",
            json!({"targets": ["lib/util.py"]}),
            "lib/util.py does not exist. Nearest: ../lib/util.py",
        ),
        (
            "read",
            json!({"targets": ["../.env"]}),
            "../.env is on the deny list",
        ),
        (
            "read",
            json!({"targets": ["../../x"]}),
            "../../x leads outside",
        ),
        (
            "read",
            json!({"targets": ["gone.txt@HEAD"]}),
            "gone.txt does not exist at HEAD",
        ),
        (
            "edit",
            json!({"path": "../a.txt", "old": "no", "new": ""}),
            "was not found in ../a.txt",
        ),
        (
            "edit",
            json!({"path": "a.txt", "to": "src/app.py"}),
            "src/app.py already exists",
        ),
    ];
    for (tool, arguments, expected) in failures {
        let error = bridge.tool(tool, arguments).err();
        assert!(
            error.contains(expected) && !error.contains("web/"),
            "{error}"
        );
    }
    assert!(
        create(&mut bridge, "../.mcp.json", "")
            .err()
            .contains("cannot edit ../.mcp.json")
    );
}

#[test]
fn the_command_line_starts_there_too_unless_the_root_is_named() {
    let (project, _bridge) = in_web();
    let cli = |arguments: &[&str]| {
        let mut command = project.command(program("mcp-cli"));
        Output::of(
            command.current_dir(project.path("web")).args(arguments),
            b"",
        )
        .ok()
    };
    assert!(cli(&["read", "a.txt"]).ends_with("web\n"));
    assert!(cli(&["git", "log", "src/app.py"]).contains("first"));
    assert!(cli(&["code", "deps", "src/app.py", "--format", "dot"]).contains("util.py"));
    assert!(cli(&["--root", "..", "read", "a.txt"]).ends_with("top\n"));
    assert!(cli(&["call", "fs.read", r#"{"path": "a.txt"}"#]).contains("top"));
}

#[test]
fn methods_as_tools_start_at_the_root() {
    let (project, _bridge) = in_web();
    let mut command = project.command(program("mcp-cli-bridge"));
    let mut bridge = Bridge::spawn(
        command
            .args(["--tools", "rpc"])
            .current_dir(project.path("web")),
    );
    bridge.initialize(json!({}));
    assert!(
        bridge
            .tool("fs_read", json!({"path": "a.txt"}))
            .ok()
            .contains("top")
    );
}
