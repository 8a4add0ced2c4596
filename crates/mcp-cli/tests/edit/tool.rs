//! The `edit` tool, as an agent meets it.

use testkit::{Project, Rpc, ToolText, Value, json};

fn edit(agent: &mut Rpc, item: Value) -> ToolText {
    agent.tool("edit", json!({"edits": [item]}))
}

fn read(agent: &mut Rpc, target: &str) {
    agent.tool("read", json!({"targets": [target]})).ok();
}

#[test]
fn the_reply_says_where_each_edit_landed() {
    let project =
        Project::with_files(&[("a.txt", "1\n2\n3\n  4\n"), ("b.txt", "b\n"), ("c.txt", "")]);
    let edits = json!([
        {"path": "a.txt", "old": "2", "new": "2\n2.5"},
        {"path": "a.txt", "old": "\t4", "new": "\tfour"},
        {"path": "pages/[id]#x@2.txt", "new": "x\ny\n"},
        {"path": "b.txt", "to": "d.txt"},
        {"path": "c.txt", "delete": true},
    ]);
    assert_eq!(
        project
            .agent("a")
            .tool("edit", json!({"edits": edits}))
            .ok(),
        "a.txt:3, a.txt:5 edited, +1 line; matched ignoring indentation and trailing space\n\
         c.txt deleted\n\
         d.txt moved from b.txt\n\
         pages/[id]#x@2.txt created, 2 lines\n\
         ==> a.txt:1-5\n1\n2\n2.5\n3\n  four\n"
    );
}

#[test]
fn habits_from_other_edit_tools_are_taken() {
    let project = Project::with_files(&[("a.txt", "x x y\n")]);
    let mut agent = project.agent("a");
    agent.tool("edit", json!({"file_path": project.path("a.txt"), "old_string": "x", "new_string": "z", "replace_all": "true"})).ok();
    agent
        .tool(
            "edit",
            json!({"file_path": "a.txt", "edits": [{"old_string": "y", "new_string": ""}]}),
        )
        .ok();
    assert_eq!(project.read("a.txt"), "z z \n");
    assert!(
        agent
            .tool("edit", json!({"patch": "x", "undo": true}))
            .err()
            .contains("one of")
    );
}

#[test]
fn only_new_syntax_errors_are_reported() {
    let project = Project::with_files(&[(
        "a.rs",
        "fn broken( {}\n\nfn fine() {\n    let x = 1;\n    x;\n}\n",
    )]);
    let mut agent = project.agent("a");
    assert_eq!(
        edit(
            &mut agent,
            json!({"path": "a.rs", "old": "fn broken", "new": "\nfn broken"})
        )
        .ok(),
        "a.rs:1 edited, +1 line\n==> a.rs:1-3 of 7\n\nfn broken( {}\n\n"
    );
    let reply = edit(
        &mut agent,
        json!({"path": "a.rs", "old": "= 1;", "new": "= 1 1;"}),
    )
    .ok();
    let errors: Vec<_> = reply
        .lines()
        .skip_while(|line| !line.ends_with("new errors:"))
        .skip(1)
        .collect();
    assert!(
        errors.len() == 1 && errors[0].starts_with("a.rs:5 syntax error"),
        "{reply}"
    );
}

#[test]
fn exactly_the_named_symbol_is_replaced() {
    let python = "class A:\n    @cached\n    @other(1)\n    def f(self):\n        return 1\n\n    def g(self):\n        return 2\n";
    let rust = "/// Docs.\n#[inline]\nfn f() {}\nfn g() {}\n";
    let project = Project::with_files(&[
        ("a.py", python),
        ("a.js", "export const a = 1, b = 2, c = 3;\n"),
        ("a.rs", rust),
    ]);
    let edits = json!([
        {"path": "a.py#A.f", "new": "def f(self):\n    return 9\n"},
        {"path": "a.js#b", "new": "b = 9"},
        {"path": "a.rs#f", "new": "/// Docs.\nfn f() { 9; }"},
    ]);
    project.rpc().call("fs.edit", json!({"edits": edits}));
    assert_eq!(
        project.read("a.py"),
        "class A:\n    def f(self):\n        return 9\n\n    def g(self):\n        return 2\n"
    );
    assert_eq!(project.read("a.js"), "export const a = 1, b = 9, c = 3;\n");
    assert_eq!(
        project.read("a.rs"),
        "/// Docs.\nfn f() { 9; }\nfn g() {}\n"
    );
}

#[test]
fn an_agent_replaces_only_what_it_has_been_shown() {
    let project =
        Project::with_files(&[("a.py", "def f():\n    return 1\n\ndef g():\n    return 2\n")]);
    let (mut agent, mut other) = (project.agent("a"), project.agent("b"));
    let replace_f = json!({"path": "a.py#f", "new": "def f():\n    return 9"});
    assert!(
        edit(&mut agent, replace_f.clone())
            .err()
            .contains("read a.py:1-2 first")
    );
    let overwrite = "*** Begin Patch\n*** Add File: a.py\n+x\n*** End Patch";
    assert!(
        agent
            .tool("edit", json!({"patch": overwrite}))
            .err()
            .contains("not been shown")
    );

    read(&mut agent, "a.py#f");
    edit(&mut other, replace_f.clone()).err();
    assert!(
        edit(&mut agent, json!({"path": "a.py", "new": ""}))
            .err()
            .contains("read a.py:3-5 first")
    );
    edit(
        &mut other,
        json!({"path": "a.py", "old": "def f", "new": "import os\ndef f"}),
    )
    .ok();
    edit(&mut agent, replace_f).ok();

    agent.tool("grep", json!({"pattern": "return 2"})).ok();
    edit(&mut agent, json!({"path": "a.py:6", "new": "    return 3"})).ok();
    assert_eq!(
        project.read("a.py"),
        "import os\ndef f():\n    return 9\n\ndef g():\n    return 3\n"
    );

    read(&mut agent, "a.py");
    project.kill_daemon();
    assert!(
        edit(&mut project.agent("a"), json!({"path": "a.py", "new": ""}))
            .err()
            .contains("not been shown")
    );
}

#[test]
fn a_conflict_shows_what_changed() {
    let project = Project::with_files(&[("a.txt", "1\n2\n3\n")]);
    let mut agent = project.agent("a");
    read(&mut agent, "a.txt");
    project.write("a.txt", "1\ntheirs\n3\n");
    assert!(
        edit(&mut agent, json!({"path": "a.txt:1-2", "new": "x"}))
            .err()
            .ends_with("@@ line 2\n-2\n+theirs")
    );
    edit(&mut agent, json!({"path": "a.txt:3", "new": "three"})).ok();
}

#[test]
fn an_agent_knows_what_it_wrote() {
    let project = Project::new();
    let mut agent = project.agent("a");
    edit(&mut agent, json!({"path": "a.txt", "new": "a\nb\n"})).ok();
    assert_eq!(
        edit(&mut agent, json!({"path": "a.txt:1", "new": "a\na2"})).ok(),
        "a.txt:2 edited, +1 line\n==> a.txt:1-3\na\na2\nb\n"
    );
    assert!(
        edit(&mut agent, json!({"path": "a.txt:3", "new": "B"}))
            .ok()
            .contains("a.txt:3 was `b`")
    );
    edit(&mut agent, json!({"path": "a.txt", "to": "b.txt"})).ok();
    edit(&mut agent, json!({"path": "b.txt", "new": "all\n"})).ok();
    for _ in 0..3 {
        agent.tool("edit", json!({"undo": true})).ok();
    }
    assert_eq!(project.read("a.txt"), "a\na2\nb\n");
}

#[test]
fn a_caller_from_another_worktree_gets_full_paths_in_a_miss() {
    let project = Project::with_files(&[("a.txt", "return 1\n")]);
    let mut agent = project.rpc();
    agent.call("session.open", json!({"id": "a", "full_paths": true}));
    let reply = edit(
        &mut agent,
        json!({"path": "a.txt", "old": "return 2", "new": ""}),
    )
    .err();
    assert!(
        reply.contains(&format!("is {}:1", project.path("a.txt").display())),
        "{reply}"
    );
    assert!(
        agent
            .tool("edit", json!({"patch": ""}))
            .err()
            .contains("the patch is empty")
    );
}

#[test]
fn every_error_names_its_file_in_full_for_a_caller_from_another_worktree() {
    let project = Project::with_files(&[("a.txt", "1\n2\n3\n"), (".env", "")]);
    let huge = std::fs::File::create(project.path("huge.txt")).unwrap();
    huge.set_len(33 << 20).unwrap();
    let mut agent = project.rpc();
    agent.call(
        "session.open",
        json!({"id": "a", "full_paths": true, "command_line": true}),
    );
    let root = format!("{}/", project.root.display());
    let [a, new] = ["a.txt", "new.txt"].map(|name| format!("{root}{name}"));
    agent
        .tool("edit", json!({"path": a, "old": "3", "new": "4"}))
        .ok();
    project.write("a.txt", "1\n2\n5\n");
    let patch = |rest: &str| json!({"patch": format!("--- {a}\n{rest}")});
    for (arguments, cause) in [
        (json!({"undo": true}), "cannot undo"),
        (
            json!({"path": format!("{a}:7-9"), "new": ""}),
            "ends at line",
        ),
        (json!({"path": a, "old": "", "new": "x"}), "is empty"),
        (
            json!({"edits": [{"path": format!("{a}:1-2"), "new": ""}, {"path": format!("{a}:2"), "new": ""}]}),
            "overlap",
        ),
        (
            json!({"edits": [{"path": new, "new": "1"}, {"path": new, "new": "2"}]}),
            "already writes",
        ),
        (
            json!({"edits": [{"path": new, "new": "1"}, {"path": format!("{new}/b"), "new": "2"}]}),
            "file and a folder",
        ),
        (json!({"path": format!("{a}/b"), "new": ""}), "a.txt/b"),
        (
            json!({"path": format!("{root}huge.txt"), "delete": true}),
            "over 32 MiB",
        ),
        (
            json!({"path": format!("{root}.env"), "new": ""}),
            "deny list",
        ),
        (patch("+++ /dev/null\n@@ -1 +0,0 @@\n-1\n"), "holds more"),
        (
            patch(&format!(
                "+++ {a}\n@@ -1 +1 @@\n-1\n+x\n@@ -1 +1 @@\n-1\n+y\n"
            )),
            "a.txt",
        ),
    ] {
        let error = agent.tool("edit", arguments).err();
        let is_relative = [" a.txt", " new.txt", " huge.txt", " .env"]
            .iter()
            .any(|name| error.contains(name));
        assert!(
            error.contains(cause) && error.contains(&root) && !is_relative,
            "{error}"
        );
    }
}

#[test]
fn a_read_only_file_is_refused() {
    use std::os::unix::fs::PermissionsExt;
    let project = Project::with_files(&[("a.txt", "one\n")]);
    std::fs::set_permissions(
        project.path("a.txt"),
        std::fs::Permissions::from_mode(0o444),
    )
    .unwrap();
    for arguments in [
        json!({"edits": [{"path": "a.txt", "old": "one", "new": "two"}]}),
        json!({"edits": [{"path": "a.txt", "delete": true}]}),
        json!({"patch": "--- a/a.txt\n+++ b/a.txt\n@@ -1 +1 @@\n-one\n+two\n"}),
    ] {
        let reply = project.agent("agent").tool("edit", arguments).err();
        assert!(reply.contains("read-only (mode 0444)"), "{reply}");
        assert_eq!(project.read("a.txt"), "one\n");
    }
}

#[test]
fn codex_markers_may_be_padded_except_where_they_are_context() {
    let quoting = "*** End Patch\n*** Update File: f.txt\nold\n";
    for patch in [
        "*** Begin Patch\n*** Update File: f.txt\n@@\n-old\n+new\n *** End Patch\n",
        "*** Begin Patch\n  *** Update File: f.txt\n@@\n-old\n+new\n*** End Patch",
        "<<EOF\n*** Begin Patch\n *** Add File: g.txt\n+g\n\t*** Update File: f.txt\n-old\n+new\n  *** End Patch \nEOF\n",
        "*** Begin Patch\n*** Update File: f.txt\n@@\n *** End Patch\n *** Update File: f.txt\n-old\n+new\n*** End Patch\n",
    ] {
        let project = Project::with_files(&[("f.txt", quoting)]);
        project
            .agent("agent")
            .tool("edit", json!({"patch": patch}))
            .ok();
        assert_eq!(
            project.read("f.txt"),
            quoting.replace("old", "new"),
            "{patch}"
        );
    }
}
