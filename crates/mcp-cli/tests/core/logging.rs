//! The log explains an answer, and holds nothing of the project's content.

use testkit::{Output, Project, json};

fn cli_at_level(project: &Project, level: &str, arguments: &[&str]) -> Output {
    Output::of(
        project
            .cli_command()
            .env("MCP_CLI_LOG", level)
            .args(arguments),
        b"",
    )
}

fn logs(project: &Project) -> String {
    project.cli(&["logs"]).ok()
}

#[test]
fn a_callers_level_holds_at_once_and_each_request_gets_a_line() {
    let project = Project::with_files(&[("a.txt", "text\n")]);
    let nothing = project.cli(&["logs"]);
    assert!(nothing.stderr.starts_with("No daemon has logged") && !project.socket().exists());

    project.cli(&["read", "a.txt"]).ok();
    assert!(!logs(&project).contains("DEBUG"));
    let pid = project.daemon_pid();
    cli_at_level(&project, "debug", &["read", "missing.txt"]);
    let log = logs(&project);
    let line = log.lines().find(|line| line.contains("mcp.call read"));
    assert!(
        line.is_some_and(|it| it.contains("elapsed=") && it.contains("error=NotFound")),
        "{log}"
    );
    assert_eq!(project.daemon_pid(), pid);

    cli_at_level(&project, "a=b=c", &["read", "a.txt"]).ok();
    assert!(logs(&project).contains("MCP_CLI_LOG is ignored"));
}

#[test]
fn each_rescan_and_restart_gives_its_reason() {
    let project = Project::with_files(&[("a.txt", "text\n")]);
    project.commit("first");
    project.cli(&["grep", "text"]).ok();
    project.configure("deny = [\"*.pem\"]");
    project.cli(&["grep", "text"]).ok();
    project.write(".git/info/exclude", "a.txt\n");
    project.cli(&["grep", "text"]).ok();
    project.kill_daemon();
    project.cli(&["grep", "text"]).ok();
    let log = logs(&project);
    for reason in [
        "the deny list changed",
        "an ignore file changed",
        "crashed or was killed",
    ] {
        assert_eq!(log.matches(reason).count(), 1, "{reason}: {log}");
    }
}

#[test]
fn no_level_logs_contents_patterns_commands_or_variables() {
    let project = Project::with_files(&[
        ("a.py", "def private_one():\n    return 'private_two'\n"),
        ("b.ts", "import './private_three';\n"),
        (".env", "KEY=private_four\n"),
    ]);
    project.commit("private_five");
    let calls: [&[&str]; 9] = [
        &["read", "a.py", ".env", "#private_one"],
        &["grep", "private_two("],
        &["git", "log", "-S", "private_two"],
        &["git", "blame", "a.py"],
        &["code", "refs", "#private_one"],
        &["code", "deps", "b.ts"],
        &[
            "edit",
            "a.py",
            "--old",
            "private_six",
            "--new",
            "private_seven",
        ],
        &[
            "edit",
            "a.py",
            "--old",
            "private_two",
            "--new",
            "private_eight",
        ],
        &["run", "echo private_nine $TOKEN; cat .env; exit 1"],
    ];
    for arguments in calls {
        let mut command = project.cli_command();
        command
            .env("MCP_CLI_LOG", "trace")
            .env("TOKEN", "private_ten");
        Output::of(command.args(arguments), b"");
    }
    project.rpc().fail("fs.read", json!({"private_eleven": 1}));
    let log = logs(&project);
    assert!(
        log.contains("mcp.call run") && !log.contains("private_"),
        "{log}"
    );
}
