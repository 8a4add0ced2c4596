//! The bridge follows the client's roots, and the folder that Claude Code's hook reports.

use std::path::Path;

use testkit::{Bridge, Output, Project, Value, json, program};

use crate::{create, read, run};

const TREE: &str = ".claude/worktrees/one";
const OTHER_TREE: &str = "../two";

/// Makes a repository with two linked worktrees, in each of which `a.py` defines `place` differently.
fn repository() -> Project {
    let project = Project::with_files(&[("web/keep", ""), (".gitignore", "/.claude/worktrees\n")]);
    project.commit("first");
    project.write("a.py", "def place(): return 'main'\n");
    for (tree, name) in [(TREE, "one"), (OTHER_TREE, "two")] {
        project.git(&["worktree", "add", "-q", "--detach", tree]);
        project.write(
            format!("{tree}/a.py"),
            format!("def place(): return '{name}'\n"),
        );
    }
    project
}

fn enter(bridge: &mut Bridge, folder: &Path) {
    bridge.roots = Some(vec![format!("file://{}", folder.display())]);
}

/// Passes a call's arguments through the real hook, as Claude Code does for a subagent in `cwd`.
fn hooked(project: &Project, cwd: &Path, arguments: Value) -> Value {
    let event = json!({"session_id": "s", "agent_id": "a", "cwd": cwd, "tool_input": arguments});
    let mut hook = project.command(program("mcp-cli-bridge"));
    let output = Output::of(hook.arg("--claude-hook"), event.to_string().as_bytes()).ok();
    let mut output: Value = serde_json::from_str(&output).unwrap();
    assert!(!output.to_string().contains("ecision"), "{output}");
    output["hookSpecificOutput"]["updatedInput"].take()
}

#[test]
fn every_tool_follows_the_first_root_without_a_notification() {
    let project = repository();
    let mut bridge = project.client("claude-code", "");
    create(&mut bridge, "in_main", "x").ok();
    enter(&mut bridge, &project.path(TREE));
    assert!(read(&mut bridge, "#place").contains("'one'"));
    assert_eq!(
        create(&mut bridge, "in_tree", "x").ok(),
        "in_tree created, 1 line"
    );
    run(&mut bridge, "touch by_command");
    assert!(project.path(TREE).join("by_command").exists());
    assert!(!project.path("by_command").exists() && !project.path("in_tree").exists());
    let changes = read(&mut bridge, "changes:");
    assert!(
        changes.contains("in_tree") && !changes.contains("in_main"),
        "{changes}"
    );

    bridge.tool("edit", json!({"undo": true})).ok();
    assert!(!project.path(TREE).join("in_tree").exists());
    bridge.tool("edit", json!({"undo": true})).err();
    assert!(project.path("in_main").exists());
    enter(&mut bridge, &project.root);
    bridge.tool("edit", json!({"undo": true})).ok();
    assert!(!project.path("in_main").exists());
}

#[test]
fn a_job_is_still_found_after_the_agent_has_moved() {
    let project = repository();
    let mut bridge = project.client("claude-code", "");
    let started = bridge
        .tool("run", json!({"cmd": "echo from main; sleep 60", "wait": 0}))
        .ok();
    assert!(started.starts_with("running as job 1 "), "{started}");
    enter(&mut bridge, &project.path(TREE));
    run(&mut bridge, "echo from the tree");
    let ended = bridge.tool("run", json!({"job": 1, "kill": true})).ok();
    assert!(
        !ended.contains("from the tree") && !ended.starts_with("exit 0"),
        "{ended}"
    );
}

#[test]
fn registry_tools_follow_too() {
    let project = repository();
    let manifest = "name: here\nfiles:\n  - name: root\n    type: read_invoke\n    handler: echo $MCP_CLI_ROOT\n";
    project.write(project.state.join("tools/here/folder.yaml"), manifest);
    let mut bridge = project.client("claude-code", "");
    enter(&mut bridge, &project.path(TREE));
    assert!(
        bridge
            .tool("here__root", json!({}))
            .ok()
            .trim()
            .ends_with(TREE)
    );
}

#[test]
fn a_named_root_wins_over_the_client_and_the_hook() {
    let project = repository();
    let mut command = project.command(program("mcp-cli-bridge"));
    let mut bridge = Bridge::spawn(
        command
            .args(["--root", ".."])
            .current_dir(project.path("web")),
    );
    enter(&mut bridge, &project.path(TREE));
    bridge.initialize(json!({"roots": {}}));
    let arguments = hooked(&project, &project.path(TREE), json!({"targets": ["a.py"]}));
    assert!(bridge.tool("read", arguments).ok().contains("'main'"));
}

#[test]
fn a_client_that_never_answers_is_asked_once_and_served() {
    let project = repository();
    let mut bridge = Bridge::spawn(&mut project.command(program("mcp-cli-bridge")));
    bridge.initialize(json!({"roots": {}}));
    for _ in 0..5 {
        assert!(read(&mut bridge, "a.py").contains("'main'"));
    }
    assert_eq!(bridge.others.len(), 1, "{:?}", bridge.others);
}

#[test]
fn nothing_lands_in_the_main_checkout_once_the_agents_worktree_is_gone() {
    let project = repository();
    let mut bridge = project.client("claude-code", "");
    enter(&mut bridge, &project.path(TREE));
    read(&mut bridge, "a.py");
    project.git(&["worktree", "remove", "--force", TREE]);
    assert!(
        create(&mut bridge, "stray", "x")
            .err()
            .contains("no longer exists")
    );
    assert!(!project.path("stray").exists());
}

#[test]
fn the_hooks_folder_is_accepted_only_in_a_worktree_of_the_repository() {
    let project = repository();
    let unrelated = Project::with_files(&[("a.py", "private\n")]);
    unrelated.commit("first");
    // This folder claims to be a worktree, but the repository does not know it.
    let forged = project.scratch.join("forged");
    project.write(forged.join(".git"), project.read(format!("{TREE}/.git")));
    let mut bridge = project.client("claude-code", "");
    let mut create_in = |cwd: &Path| {
        bridge.tool(
            "edit",
            hooked(&project, cwd, json!({"path": "new", "new": "x"})),
        )
    };

    for folder in [project.path(TREE), project.path(OTHER_TREE).join("web")] {
        assert_eq!(create_in(&folder).ok(), "new created, 1 line");
        assert!(folder.join("new").exists());
    }
    for folder in [&unrelated.root, &forged, &project.home] {
        assert!(create_in(folder).err().contains("is in no worktree of"));
        assert!(!folder.join("new").exists());
    }
    assert!(!project.path("new").exists());
}

#[test]
fn further_roots_can_be_read_and_searched_but_not_changed() {
    let project = repository();
    project.write(project.home.join("my lib/b.txt"), "needle\n");
    project.write(project.home.join("my lib/.env"), "needle\n");
    let mut bridge = project.client("cursor", "");
    let refusal = bridge
        .tool("read", json!({"targets": ["~/my lib/b.txt"]}))
        .err();
    assert!(
        refusal.contains("/add-dir") && refusal.contains("read_roots"),
        "{refusal}"
    );

    let (root, home) = (project.root.display().to_string(), project.home.display());
    for added in [
        format!("file://{home}/my%20lib"),
        format!("{home}/my lib"),
        "~/my lib".into(),
    ] {
        bridge.roots = Some(vec![root.clone(), added]);
        assert!(read(&mut bridge, "~/my lib/b.txt").contains("needle"));
        let hits = bridge
            .tool("grep", json!({"pattern": "needle", "path": "~/my lib"}))
            .ok();
        assert!(hits.contains("1 hit in 1 file; skipped 1 denied"), "{hits}");
        create(&mut bridge, "~/my lib/c.txt", "x").err();
    }
    let mut other = project.client("cursor", "");
    other
        .tool("read", json!({"targets": ["~/my lib/b.txt"]}))
        .err();
}

#[test]
fn three_agents_never_act_in_each_others_place() {
    let project = repository();
    let places = [TREE, OTHER_TREE, "web"].map(|it| project.path(it).canonicalize().unwrap());
    // The first enters its worktree, the second is its subagent, and the third has its own bridge.
    let mut bridges = [
        project.client("claude-code", ""),
        project.client("codex", "web"),
    ];
    enter(&mut bridges[0], &places[0]);
    let (mut random, mut expected) = (fastrand::Rng::with_seed(1), [const { Vec::new() }; 3]);
    for round in 0..100 {
        let calls = [0, 1, 2].map(|agent| {
            let name = format!("made-{agent}-{round:03}");
            let patch = format!("*** Begin Patch\n*** Add File: {name}\n+x\n*** End Patch\n");
            let (tool, mut arguments) = match random.u8(..3) {
                0 => ("run", json!({"cmd": format!("touch {name}")})),
                1 => ("edit", json!({"path": name, "new": "x"})),
                _ => ("edit", json!({"patch": patch})),
            };
            if agent == 1 {
                arguments = hooked(&project, &places[1], arguments);
            }
            expected[agent].push(name);
            (agent / 2, json!({"name": tool, "arguments": arguments}))
        });
        for (bridge, id) in
            calls.map(|(bridge, call)| (bridge, bridges[bridge].send("tools/call", call)))
        {
            let result = bridges[bridge].result_of(id);
            assert_eq!(result["isError"], false, "{result}");
        }
    }
    let listing = Output::of(
        project
            .command("find")
            .arg(&project.scratch)
            .args(["-name", "made-*"]),
        b"",
    )
    .ok();
    let mut found = Vec::from_iter(listing.lines().map(std::path::PathBuf::from));
    let mut wanted: Vec<_> = places
        .iter()
        .zip(expected)
        .flat_map(|(place, names)| names.into_iter().map(|it| place.join(it)))
        .collect();
    found.sort();
    wanted.sort();
    assert_eq!(found, wanted);
}
