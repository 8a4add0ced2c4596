use std::os::unix::fs::PermissionsExt;

use testkit::{Output, Project};

use crate::{assert_has, python};

const MANIFEST: &str = "
name: greet
network: true
env: [{name: TOKEN, description: Your token, required: true}]
files: [{name: hello, type: read_invoke, handler: 'echo hello $TOKEN'}]
";

#[test]
fn install_shows_the_grants_and_does_nothing_without_a_yes() {
    let project = Project::with_files(&[("source/folder.yaml", MANIFEST)]);
    for answer in ["", "n\n"] {
        let declined = Output::of(
            project.cli_command().args(["tool", "install", "source"]),
            answer.as_bytes(),
        );
        assert_has(
            declined.stdout,
            "  - use the network\n  - see the secret TOKEN\n",
        );
        assert_has(declined.stderr, "nothing was installed");
        assert_eq!(declined.code, Some(1));
        assert!(!project.state.exists());
    }
}

#[test]
fn a_secret_is_not_echoed_on_a_terminal() {
    const TYPIST: &str = r#"
import os, pty, sys
pid, terminal = pty.fork()
if pid == 0:
    os.execv(sys.argv[1], sys.argv[1:])
screen = b""
for prompt, keys in [(b"[y/N] ", b"y\n"), (b"token): ", b"hunter3\x7f2\n"), (b"Installed", b"")]:
    while prompt not in screen:
        screen += os.read(terminal, 4096)
    os.write(terminal, keys)
os.waitpid(pid, 0)
print(screen.decode())
"#;
    let project = Project::with_files(&[("source/folder.yaml", MANIFEST)]);
    let mut typist = project.command(python());
    typist
        .args(["-c", TYPIST])
        .arg(testkit::program("mcp-cli"))
        .args(["tool", "install", "source"]);
    let screen = Output::of(&mut typist, b"").ok();
    assert!(
        screen.contains("[y/N] y") && !screen.contains("hunter"),
        "{screen}"
    );
    let secrets = project.state.join("secrets.env");
    assert_has(project.read(&secrets), "\ngreet.TOKEN=hunter2\n");
    assert_eq!(
        secrets.metadata().unwrap().permissions().mode() & 0o777,
        0o600
    );
    assert_eq!(
        project.cli(&["tool", "call", "greet", "hello"]).ok(),
        "hello hunter2\n"
    );
}

#[test]
fn a_github_tool_is_installed_updated_and_removed_unattended() {
    // The project stands in for GitHub, and git may use nothing but local files.
    let project = Project::with_files(&[("tools/greet/folder.yaml", MANIFEST)]);
    project.commit("First");
    let stand_in = format!("url.file://{}.insteadOf", project.root.display());
    project.git(&[
        "config",
        "--global",
        &stand_in,
        "https://github.com/you/repo.git",
    ]);
    let tool = |arguments: &[&str]| {
        let mut command = project.cli_command();
        Output::of(
            command
                .arg("tool")
                .args(arguments)
                .env("GIT_ALLOW_PROTOCOL", "file")
                .env("TOKEN", "t"),
            b"",
        )
    };
    let at_head = || format!("at commit {}", project.git(&["rev-parse", "HEAD"]).trim());

    assert_has(
        tool(&["install", "github.com/you/repo", "--yes"]).stderr,
        "holds no folder.yaml",
    );
    tool(&[
        "install",
        "github.com/you/repo/tree/main/tools/greet",
        "--yes",
    ])
    .ok();
    assert_has(tool(&["list"]).ok(), &at_head());

    project.write(
        "tools/greet/folder.yaml",
        MANIFEST.replace("echo hello", "echo hi"),
    );
    project.commit("Same grants");
    assert_has(tool(&["update"]).ok(), &at_head());
    assert_eq!(
        project.cli(&["tool", "call", "greet", "hello"]).ok(),
        "hi t\n"
    );

    project.write(
        "tools/greet/folder.yaml",
        format!("{MANIFEST}sandbox: {{fs: {{read: [/srv]}}}}"),
    );
    project.commit("More grants");
    let unconfirmed = tool(&["update", "greet"]);
    assert_eq!(
        (&*unconfirmed.stdout, unconfirmed.code),
        ("greet now also asks to:\n  - read /srv\n", Some(1))
    );
    assert_eq!(tool(&["call", "greet", "hello"]).ok(), "hi t\n");
    tool(&["update", "greet", "--yes"]).ok();
    assert_eq!(tool(&["call", "greet", "hello"]).ok(), "hello t\n");

    assert_has(tool(&["remove", "greet"]).ok(), "secrets are kept");
    assert_has(
        tool(&["call", "greet", "hello"]).stderr,
        "no tool is named `greet`",
    );
}
