//! The limits that a user has given the agent bind our tools too.

use std::path::Path;

use testkit::{Bridge, Project, ToolText, Value, json, program};

use crate::{create, read, run};

fn deny(project: &Project, file: impl AsRef<Path>, rules: &[&str]) {
    project.write(file, json!({"permissions": {"deny": rules}}).to_string());
}

fn deny_as_user(project: &Project, rules: &[&str]) {
    deny(project, project.home.join(".claude/settings.json"), rules);
}

fn can_read(bridge: &mut Bridge, path: &str) -> bool {
    !bridge.tool("read", json!({"targets": [path]})).is_error
}

#[test]
fn a_users_rule_binds_that_client_alone_from_the_next_call() {
    let project = Project::with_files(&[
        ("keys/a.py", "def hidden(): 'before'\n"),
        ("b.py", "import keys.a\n"),
    ]);
    project.commit("first");
    project.write("keys/a.py", "def hidden(): 'after'\n");
    let (mut claude, mut codex) = (
        project.client("claude-code", ""),
        project.client("codex", ""),
    );
    let calls = [
        ("read", json!({"targets": ["keys/a.py"]})),
        ("read", json!({"targets": ["keys/a.py@HEAD"]})),
        ("read", json!({"targets": ["#hidden"]})),
        ("read", json!({"targets": ["keys/"]})),
        ("grep", json!({"pattern": "def h"})),
        ("git", json!({"op": "diff"})),
        ("git", json!({"op": "show"})),
        (
            "edit",
            json!({"path": "keys/a.py", "old": "def hiden(): 'after'", "new": ""}),
        ),
    ];
    let shows = |bridge: &mut Bridge, (tool, arguments): &(&str, Value)| {
        let text = bridge.tool(tool, arguments.clone()).text;
        text.contains("hidden(") || text.contains("hidden") && arguments["targets"][0] == "keys/"
    };
    calls
        .iter()
        .for_each(|call| assert!(shows(&mut claude, call), "{call:?}"));
    deny_as_user(&project, &["Read(keys/**)"]);
    for call in &calls {
        assert!(
            !shows(&mut claude, call) && shows(&mut codex, call),
            "{call:?}"
        );
    }
    let refusal = claude.tool("read", json!({"targets": ["keys/a.py"]})).err();
    assert!(
        refusal.contains("Read(keys/**) in ") && refusal.contains("home/.claude/settings.json"),
        "{refusal}"
    );
    deny_as_user(&project, &[]);
    assert!(can_read(&mut claude, "keys/a.py"));
}

#[test]
fn patterns_mean_what_they_mean_to_claude_code() {
    let files = ["a", "sub/a", "d/b", "sub/d/b", "x.pem", "ok.pem", "../a"];
    let project = Project::new();
    files
        .iter()
        .for_each(|it| project.write(format!("web/{it}"), "x"));
    std::os::unix::fs::symlink("x.pem", project.path("web/link")).unwrap();
    project.commit("first");
    let absolute = format!("Read(/{}/web/sub/a)", project.root.display());
    let cases: [(&[&str], &[&str]); 11] = [
        (&["Read(a)"], &["a", "sub/a"]),
        (&["Read(./a)"], &["a", "sub/a"]),
        (&["Read(/a)"], &["a"]),
        (&["Read(d/**)"], &["d/b", "sub/d/b"]),
        (&["Read(D/B)"], &["d/b"]),
        (&[&absolute], &["sub/a"]),
        (&["Read(*.pem)", "Read(!ok.pem)"], &["x.pem", "link"]),
        (&["Read(link)"], &["x.pem", "link"]),
        (&["Read({a,b})", "Read(../a)"], &[]),
        (&["Edit(a)", "Write(a)"], &[]),
        (&["Read", "Edit", "Bash"], &[]),
    ];
    let mut bridge = project.client("claude-code", "web");
    for (rules, expected) in cases {
        deny(&project, "web/.claude/settings.json", rules);
        let denied = files
            .into_iter()
            .chain(["link"])
            .filter(|it| !can_read(&mut bridge, it));
        assert_eq!(Vec::from_iter(denied), expected, "{rules:?}");
    }
}

#[test]
fn the_main_checkouts_local_rules_follow_the_agent_into_a_worktree() {
    let project = Project::with_files(&[("conf/a", "x")]);
    project.commit("first");
    project.git(&["worktree", "add", "-q", "--detach", "../tree"]);
    deny(&project, ".claude/settings.local.json", &["Read(conf/a)"]);
    let mut bridge = project.client("claude-code", "");
    bridge.roots = Some(vec![project.scratch.join("tree").display().to_string()]);
    assert!(!can_read(&mut bridge, "conf/a"));
}

#[test]
fn rules_on_the_clients_command_line_count() {
    let project = Project::with_files(&[("a", "x"), ("b", "x"), ("c", "x")]);
    deny(&project, "extra.json", &["Read(/a)"]);
    // The shell stands for the client, whose arguments the bridge finds through its parent.
    let mut client = project.command("sh");
    client
        .args(["-c", r#""$0"; :"#])
        .arg(program("mcp-cli-bridge"));
    let mut bridge = Bridge::spawn(client.args([
        "--settings",
        "extra.json",
        "--disallowedTools",
        "Bash(git push *),Read(b)",
    ]));
    bridge.client_name = "claude-code";
    bridge.initialize(json!({}));
    assert_eq!(
        ["a", "b", "c"].map(|it| can_read(&mut bridge, it)),
        [false, false, true]
    );
    bridge.close_input();
}

#[test]
fn an_edit_rule_stops_edits_and_commands_but_not_reads() {
    let project = Project::with_files(&[
        ("gen/a.rs", "kept\n"),
        ("x.lock", "kept\n"),
        ("free", "x\n"),
    ]);
    deny_as_user(&project, &["Edit(gen/**)", "Edit(*.lock)"]);
    let mut bridge = project.client("claude-code", "");
    read(&mut bridge, "gen/a.rs");
    let changes = [
        json!({"path": "gen/a.rs", "old": "kept", "new": ""}),
        json!({"path": "GEN/new.rs", "new": ""}),
        json!({"path": "free", "to": "gen/free"}),
        json!({"path": "x.lock", "delete": true}),
        json!({"patch": "*** Begin Patch\n*** Add File: y.lock\n+x\n*** End Patch"}),
    ];
    for change in changes {
        assert!(bridge.tool("edit", change).err().contains("the rule Edit("));
    }
    run(
        &mut bridge,
        "echo > gen/a.rs; touch gen/b.rs; rm x.lock; echo changed > free",
    );
    assert_eq!(
        ["gen/a.rs", "x.lock", "free"].map(|it| project.read(it)),
        ["kept\n", "kept\n", "changed\n"]
    );
    assert!(!project.path("gen/b.rs").exists());
    create(&mut project.client("codex", ""), "gen/b.rs", "").ok();
}

#[test]
fn a_bash_rule_refuses_the_command_wherever_the_script_has_it() {
    let project = Project::new();
    project.commit("first");
    deny_as_user(
        &project,
        &[
            "Bash(touch:*)",
            "Bash(git log *)",
            "Bash",
            "mcp__mcp-cli__code",
        ],
    );
    let mut bridge = project.client("claude-code", "");
    let scripts = [
        "touch a",
        "true && touch a",
        "echo $(touch a)",
        "X=1 'touch' a",
        "timeout 5 /usr/bin/touch a",
        "bash -c 'cd .; touch a'",
        "for i in 1; do touch a; done",
    ];
    for cmd in scripts {
        assert!(
            bridge
                .tool("run", json!({"cmd": cmd}))
                .err()
                .contains("Bash(touch:*)"),
            "{cmd}"
        );
    }
    assert!(!project.path("a").exists());
    assert_eq!(run(&mut bridge, "echo touch a"), "exit 0\ntouch a");
    assert!(
        bridge
            .tool("git", json!({"op": "log"}))
            .err()
            .contains("Bash(git log *)")
    );
    bridge.tool("git", json!({"op": "status"})).ok();
    assert!(
        bridge
            .tool("code", json!({"op": "deps", "target": "."}))
            .err()
            .contains("mcp__mcp-cli__code")
    );
    assert!(run(&mut project.client("codex", ""), "touch a").starts_with("exit 0"));
}

fn in_turn(bridge: &mut Bridge, mode: &str, tool: &str, arguments: Value) -> ToolText {
    let meta = json!({"x-codex-turn-metadata": {"sandbox_mode": mode}});
    ToolText::of(&bridge.request(
        "tools/call",
        json!({"name": tool, "arguments": arguments, "_meta": meta}),
    ))
}

#[test]
fn a_read_only_turn_changes_nothing_and_the_next_may() {
    let project = Project::with_files(&[("a", "kept\n")]);
    project.commit("first");
    let manifest = "name: t\nfiles:\n  - {name: get, type: read_invoke, handler: echo got}\n  - {name: set, type: write_invoke, handler: echo set}\n";
    project.write(project.state.join("tools/t/folder.yaml"), manifest);
    let mut bridge = project.client("codex-mcp-client", "");
    create(&mut bridge, "b", "").ok();
    let mut call = |tool, arguments| in_turn(&mut bridge, "read-only", tool, arguments);
    for (tool, arguments) in [
        ("edit", json!({"path": "c", "new": ""})),
        ("edit", json!({"undo": true})),
        ("fs_edit", json!({"edits": [{"path": "c", "new": ""}]})),
        ("t__set", json!({"input": "x"})),
    ] {
        assert!(call(tool, arguments).err().contains("read-only"), "{tool}");
    }
    assert_eq!(call("t__get", json!({})).ok().trim(), "got");
    let cmd = "echo > a; touch c; git branch other; cat a > $TMPDIR/copy && cat $TMPDIR/copy";
    let reply = call("run", json!({"cmd": cmd})).ok();
    assert!(
        reply.contains("kept") && reply.contains("this turn is read-only"),
        "{reply}"
    );
    assert_eq!(
        project.git(&["status", "--short"]) + &project.git(&["branch"]),
        "?? b\n* main\n"
    );
    in_turn(
        &mut bridge,
        "workspace-write",
        "run",
        json!({"cmd": "touch c"}),
    )
    .ok();
    assert!(project.path("c").exists());
}

#[test]
fn a_read_only_turn_runs_nothing_without_a_sandbox() {
    let project = Project::new();
    project.configure("[sandbox]\nmode = 'disabled'\n");
    in_turn(
        &mut project.client("codex", ""),
        "read-only",
        "run",
        json!({"cmd": "touch a"}),
    )
    .err();
    assert!(!project.path("a").exists());
}

#[test]
fn denials_and_protected_paths_ignore_case_and_normalisation() {
    let project = Project::with_files(&[
        (".ENV", "x"),
        ("cafe\u{301}/a", "x"),
        (".Claude/Settings.json", "{}"),
    ]);
    project.configure("deny = ['CAF\u{c9}']\n");
    let mut bridge = project.client("codex", "");
    assert!(!can_read(&mut bridge, ".ENV") && !can_read(&mut bridge, "cafe\u{301}/a"));
    for path in [".GIT/config", ".MCP.json", ".claude/\u{17f}ettings.json"] {
        assert!(
            create(&mut bridge, path, "").err().contains("cannot edit"),
            "{path}"
        );
    }
    run(&mut bridge, "echo > .Claude/Settings.json");
    assert_eq!(project.read(".Claude/Settings.json"), "{}");
}

#[test]
fn files_that_make_an_agent_run_code_are_protected_and_prose_is_not() {
    let project = Project::with_files(&[
        (".claude/commands/old.md", "!`make`\n"),
        ("script.md", "Run !`make`\n"),
    ]);
    let mut bridge = project.client("claude-code", "");
    let refused = [
        (".opencode/plugins/a.js", ""),
        (".opencode/tool/a.ts", ""),
        (".opencode/commands/a.md", "prose"),
        (".gemini/commands/a.toml", ""),
        (".github/hooks/a.json", ""),
        (".windsurf/hooks.json", ""),
        (".claude/skills/a/hooks/hooks.json", "{}"),
        (
            ".claude/skills/a/SKILL.md",
            "---\nname: a\nhooks:\n  Stop: []\n---\n",
        ),
        (
            ".claude/agents/a.md",
            "---\r\n\"mcpServers\": {}\r\n---\r\n",
        ),
        ("sub/.claude/commands/a.md", "Status: !`git status`\n"),
    ];
    for (path, text) in refused {
        assert!(
            create(&mut bridge, path, text)
                .err()
                .contains("ask the user"),
            "{path}"
        );
    }
    bridge
        .tool(
            "edit",
            json!({"path": ".claude/commands/old.md", "old": "make", "new": "x"}),
        )
        .err();
    bridge
        .tool(
            "edit",
            json!({"path": "script.md", "to": ".claude/commands/a.md"}),
        )
        .err();
    create(
        &mut bridge,
        ".claude/skills/a/SKILL.md",
        "---\nname: a\ndescription: Use `a!`.\n---\nProse.\n",
    )
    .ok();
    create(&mut bridge, ".claude/worktrees/x/a.js", "").ok();
}

#[test]
fn every_conditional_include_of_git_is_protected_and_obeyed() {
    let project = Project::with_files(&[
        (
            "conf/work",
            "[core]\n\tfileMode = false\n\thooksPath = my-hooks\n",
        ),
        ("conf/branch", ""),
        ("a", ""),
    ]);
    project.commit("first");
    project.git(&["config", "--unset", "core.fileMode"]);
    project.git(&["remote", "add", "origin", "https://example.invalid/work/a"]);
    project.git(&[
        "config",
        "includeIf.hasconfig:remote.*.url:https://example.invalid/**.path",
        "../conf/work",
    ]);
    project.git(&["config", "includeIf.onbranch:never.path", "../conf/branch"]);
    let mut bridge = project.client("codex", "");
    for path in ["conf/work", "conf/branch", "my-hooks/pre-commit"] {
        assert!(
            create(&mut bridge, path, "x").err().contains("git runs it"),
            "{path}"
        );
    }
    run(&mut bridge, "echo x > conf/branch; chmod +x a");
    assert_eq!(project.git(&["status", "--short"]), "");
    let status = bridge.tool("git", json!({"op": "status"})).ok();
    assert!(status.contains("clean"), "{status}");
}

#[test]
fn the_agents_own_tokens_reach_no_command() {
    let project = Project::new();
    let names = [
        "CLAUDE_CODE_MESSAGING_TOKEN",
        "CLAUDE_CODE_MESSAGING_SOCKET",
        "CLAUDE_CODE_OAUTH_REFRESH_TOKEN",
        "CLAUDE_CODE_CLIENT_KEY_PASSPHRASE",
        "ANTHROPIC_CUSTOM_HEADERS",
        "ANTHROPIC_AWS_API_KEY",
        "ANTHROPIC_FOUNDRY_AUTH_TOKEN",
    ];
    let mut command = project.command(program("mcp-cli-bridge"));
    let mut bridge = Bridge::spawn(command.envs(names.map(|it| (it, "x"))).env("ORDINARY", "x"));
    bridge.initialize(json!({}));
    let variables = run(&mut bridge, "env");
    assert!(
        variables.contains("ORDINARY=") && !names.iter().any(|it| variables.contains(it)),
        "{variables}"
    );
}
