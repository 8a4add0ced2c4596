//! `mcp-cli install` and `uninstall`, as a user runs them.

use std::fs;
use std::process::Command;

use testkit::{Bridge, Output, Project, Value, json};

/// `mcp-cli` on a machine with no agent on its PATH.
fn command(project: &Project, arguments: &str) -> Command {
    let mut command = project.cli_command();
    command.args(arguments.split(' ')).env("PATH", "/nowhere");
    command
}

fn cli(project: &Project, arguments: &str) -> Output {
    Output::of(&mut command(project, arguments), b"")
}

fn is_empty(folder: &std::path::Path) -> bool {
    fs::read_dir(folder).unwrap().next().is_none()
}

#[test]
fn the_default_targets_are_those_on_the_machine() {
    let project = Project::new();
    let none = cli(&project, "install");
    assert_eq!(none.code, Some(1));
    assert!(
        none.stderr.contains("--target: claude-code, codex"),
        "{none:?}"
    );

    let codex_home = project.scratch.join("codex");
    fs::create_dir(&codex_home).unwrap();
    Output::of(
        command(&project, "install").env("CODEX_HOME", &codex_home),
        b"",
    )
    .ok();
    assert!(codex_home.join("config.toml").is_file());
    assert!(is_empty(&project.home));
}

#[test]
fn it_prints_what_changed_and_what_that_permits() {
    let project = Project::new();
    project.write(
        project.home.join(".claude/settings.json"),
        r#"{"permissions": {"deny": ["Grep"]}}"#,
    );
    let bridge = testkit::program("mcp-cli-bridge").canonicalize().unwrap();
    let text = cli(&project, "install --prefer-mcp --dry-run").ok();
    let text = text
        .replace(bridge.to_str().unwrap(), "BRIDGE")
        .replace(project.home.to_str().unwrap(), "~");
    insta::assert_snapshot!(text, @r#"
    Claude Code
      ~/.claude.json
        + mcpServers.mcp-cli.type = "stdio"
        + mcpServers.mcp-cli.command = "BRIDGE"
        + mcpServers.mcp-cli.args = []
        + mcpServers.mcp-cli.alwaysLoad = true
      ~/.claude/settings.json
        + permissions.deny = ["Glob"]
        + permissions.allow = ["mcp__mcp-cli__read","mcp__mcp-cli__grep","mcp__mcp-cli__find","mcp__mcp-cli__git","mcp__mcp-cli__code","mcp__mcp-cli__edit","mcp__mcp-cli__run","mcp__mcp-cli__*"]
        + hooks.PreToolUse = [{"matcher":"mcp__mcp-cli__.*","hooks":[{"type":"command","command":"BRIDGE --claude-hook"}]}]
      Runs without asking: read, grep, find, git, code, edit, run, and tools that you add later.
      Claude Code's own Grep and Glob are denied.
      Edits and commands are confined by mcp-cli's sandbox, not by the agent's.
    This was a dry run: nothing was written.
    "#);
    assert!(!project.home.join(".claude.json").exists() && !project.state.exists());
}

#[test]
fn install_and_doctor_list_the_rules_that_do_not_fully_bind_our_tools() {
    let rules = r#"{"permissions": {"deny": ["Bash(git push:*)", "Read(secret)"]}}"#;
    let project = Project::with_files(&[(".claude/settings.json", rules)]);
    let asking = r#"{"permissions": {"ask": ["Edit(docs/**)"]}}"#;
    project.write(project.home.join(".claude/settings.json"), asking);
    for command in ["install --only-mcp", "doctor"] {
        let text = cli(&project, command).stdout;
        for (rule, count) in [
            ("Bash(git push:*) in ", 1),
            ("Edit(docs/**) in ", 1),
            ("Read(secret)", 0),
        ] {
            assert_eq!(text.matches(rule).count(), count, "{rule}: {text}");
        }
    }
}

#[test]
fn one_agents_bad_file_does_not_stop_the_other() {
    let project = Project::new();
    project.write(project.home.join(".claude.json"), "{\n  \"a\": oops\n}");
    let output = cli(&project, "install --target claude-code,codex");
    assert_eq!(output.code, Some(1));
    assert!(output.stderr.contains(".claude.json:2: "), "{output:?}");
    let status = cli(&project, "status").ok();
    assert!(
        status.contains(".claude.json:2: ") && status.contains("Codex: registered in"),
        "{status}"
    );
}

#[test]
fn a_project_is_left_clean_after_uninstalling_from_all() {
    let project = Project::new();
    cli(
        &project,
        "install --target all --scope project --prefer-mcp",
    )
    .ok();
    assert!(project.path(".mcp.json").is_file() && is_empty(&project.home));
    let reminder = cli(&project, "uninstall").ok();
    assert!(
        reminder.contains("mcp-cli uninstall --target zed --scope project"),
        "{reminder}"
    );
    cli(&project, "uninstall --target all --scope project").ok();
    assert!(is_empty(&project.root));
}

#[test]
fn uninstall_does_not_print_what_the_user_put_in_env() {
    let project = Project::new();
    for (agent, file, servers, env) in [
        ("cursor", ".cursor/mcp.json", "mcpServers", "env"),
        (
            "opencode",
            ".config/opencode/opencode.json",
            "mcp",
            "environment",
        ),
    ] {
        let config = json!({servers: {"mcp-cli": {"command": "x", env: {"TOKEN": "hunter2"}}}});
        project.write(project.home.join(file), config.to_string());
        let text = cli(&project, &format!("uninstall --target {agent}")).ok();
        assert!(
            text.contains(".TOKEN") && !text.contains("hunter2"),
            "{text}"
        );
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_file_that_is_shared_with_a_container_is_written_in_place() {
    let project = Project::with_files(&[("host.json", "{}")]);
    let unshared = |script: &str| {
        let mut command = project.command("unshare");
        command.args(["-Urm", "sh", "-c", script]);
        command.arg(testkit::program("mcp-cli")).output()
    };
    project.write(project.home.join(".claude.json"), "");
    let bind = "mount --bind host.json ~/.claude.json";
    if !unshared(bind).is_ok_and(|output| output.status.success()) {
        return testkit::skip("user namespaces");
    }
    let output = unshared(&format!(r#"{bind} && "$0" install --target claude-code"#));
    assert!(project.read("host.json").contains("mcp-cli"), "{output:?}");
}

#[test]
fn the_registered_command_serves_the_tools_that_were_approved() {
    let project = Project::new();
    cli(&project, "install --target claude-code --read-only").ok();
    let read =
        |name| serde_json::from_str::<Value>(&project.read(project.home.join(name))).unwrap();
    let entry = &read(".claude.json")["mcpServers"]["mcp-cli"];
    let arguments = entry["args"]
        .as_array()
        .unwrap()
        .iter()
        .map(|argument| argument.as_str().unwrap());
    let mut bridge = Bridge::spawn(
        project
            .command(entry["command"].as_str().unwrap())
            .args(arguments),
    );
    bridge.initialize(json!({}));
    let served: Vec<_> = bridge
        .tool_names()
        .iter()
        .map(|name| format!("mcp__mcp-cli__{name}"))
        .collect();
    assert_eq!(
        json!(served),
        read(".claude/settings.json")["permissions"]["allow"]
    );
}
