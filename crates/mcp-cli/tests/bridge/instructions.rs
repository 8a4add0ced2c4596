//! Nested instruction files arrive as they would through the client's own tools.

use testkit::{Project, json};

use crate::{create, read};

fn project() -> Project {
    let project = Project::with_files(&[
        ("CLAUDE.md", "loaded at the start\n"),
        (".claude/rules/always.md", "loaded at the start\n"),
        (
            ".claude/rules/sql.md",
            "---\r\npaths:\r\n  - \"**/*.{sql,ddl}\"\r\n---\r\nabout sql\r\n",
        ),
        ("api/CLAUDE.md", "for claude; see @style.md\n"),
        ("api/style.md", "imported\n"),
        ("api/AGENTS.md", "for others\n"),
        ("api/GEMINI.md", "for gemini\n"),
        ("api/v1/a.txt", "text\n"),
        ("db/a.sql", "select\n"),
    ]);
    project.commit("first");
    project
}

#[test]
fn each_client_gets_its_own_files_once() {
    let project = project();
    let all = [
        "for claude",
        "imported",
        "for others",
        "for gemini",
        "at the start",
        "about sql",
    ];
    let clients: [(_, &[_]); 5] = [
        ("claude-code", &["for claude", "imported"]),
        ("claude-code", &["for claude", "imported"]),
        ("gemini-cli-mcp-client", &["for gemini"]),
        ("opencode", &["for others"]),
        ("codex-mcp-client", &[]),
    ];
    for (name, expected) in clients {
        let mut bridge = project.client(name, "");
        for expected in [expected, &[]] {
            let reply = read(&mut bridge, "api/v1/a.txt");
            assert_eq!(
                Vec::from_iter(all.into_iter().filter(|it| reply.contains(it))),
                expected,
                "{name}: {reply}"
            );
        }
    }
}

#[test]
fn an_edit_brings_them_and_a_path_rule_comes_with_a_matching_file() {
    let project = project();
    let mut bridge = project.client("claude-code", "");
    assert!(
        create(&mut bridge, "api/new.txt", "x")
            .ok()
            .contains("for claude")
    );
    assert!(read(&mut bridge, "db/a.sql").contains("about sql"));
}

#[test]
fn a_subagent_gets_them_again() {
    let project = project();
    let mut bridge = project.client("claude-code", "");
    for (agent, is_given) in [("", true), ("sub", true), ("sub", false)] {
        let caller = json!({"cwd": project.root, "session_id": "s", "agent_id": agent});
        let reply = bridge.tool(
            "read",
            json!({"targets": ["api/v1/a.txt"], "_mcp_cli_caller": caller}),
        );
        assert_eq!(reply.ok().contains("for claude"), is_given);
    }
}

#[test]
fn those_of_the_launch_folder_are_left_to_the_client() {
    let project = project();
    assert!(!read(&mut project.client("claude-code", "api"), "v1/a.txt").contains("for claude"));
}

#[test]
fn a_long_one_is_named_and_one_that_was_just_read_is_not_repeated() {
    let project = project();
    project.write("db/CLAUDE.md", "a long rule\n".repeat(2000));
    let mut bridge = project.client("claude-code", "");
    let reply = read(&mut bridge, "db/a.sql");
    assert!(
        reply.contains("==> db/CLAUDE.md has instructions") && !reply.contains("a long rule"),
        "{reply}"
    );
    assert_eq!(
        read(&mut bridge, "api/CLAUDE.md")
            .matches("for claude")
            .count(),
        1
    );
}
