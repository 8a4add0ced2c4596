//! What the manual shows, run as written.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::process::{Child, Stdio};

use testkit::{Output, Project};

use crate::{add_tool, assert_has, python, repository_path};

fn installed(example: &str) -> Project {
    let project = Project::new();
    let source = repository_path("doc/examples").join(example);
    let install = Output::of(
        project
            .cli_command()
            .args(["tool", "install", "--yes"])
            .arg(source),
        b"",
    );
    assert!(
        !install.stderr.contains("unknown key"),
        "{}",
        install.stderr
    );
    install.ok();
    project
}

#[test]
fn the_ten_line_tool() {
    let page = std::fs::read_to_string(repository_path("doc/tools.md")).unwrap();
    let manifest = page
        .split("```")
        .nth(1)
        .unwrap()
        .strip_prefix("yaml\n")
        .unwrap();
    assert_eq!(manifest.lines().count(), 10);
    let project = Project::with_files(&[("a.rs", "// TODO: the Parser\n// TODO: the rest\n")]);
    add_tool(&project, "todo", manifest);
    assert_eq!(
        project
            .cli(&["tool", "call", "todo", "find", "parser"])
            .ok(),
        "./a.rs:1:// TODO: the Parser\n"
    );
}

#[test]
fn the_counter() {
    let project = installed("counter");
    let call = |endpoint| project.cli(&["tool", "call", "counter", endpoint]).ok();
    assert_eq!(["current", "next", "next"].map(call), ["0\n", "1\n", "2\n"]);
    project.cli(&["tool", "update"]).ok();
    project.stop();
    assert_eq!(call("current"), "2\n");
}

struct Api(Child);

impl Drop for Api {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).ok();
    }
}

#[test]
fn the_users_api() {
    let project = installed("users");
    let mut server = project.command(python());
    server
        .arg(repository_path("doc/examples/users/api.py"))
        .arg("0")
        .stdout(Stdio::piped())
        .stderr(Stdio::null());
    let mut api = Api(server.spawn().unwrap());
    let url = BufReader::new(api.0.stdout.take().unwrap())
        .lines()
        .next()
        .unwrap()
        .unwrap();
    project.write(
        project.state.join("secrets.env"),
        format!("users.USERS_URL={url}"),
    );
    let call = |arguments: &[&str]| project.cli(&[&["tool", "call", "users"], arguments].concat());

    assert_eq!(call(&["count"]).ok(), "20\n");
    assert_eq!(call(&["list"]).ok().lines().count(), 20);
    assert_eq!(call(&["search", "Coral-L"]).ok(), "8:coral-lynx\n");
    assert_eq!(
        call(&["get", "8"]).ok(),
        "id: 8\nname: coral-lynx\ncity: Osaka\n"
    );
    assert_eq!(call(&["in_city", "lisbon"]).ok().lines().count(), 6);
    assert_eq!(call(&["cities"]).ok(), "Lisbon:6\nNairobi:7\nOsaka:7\n");
    assert_has(call(&["get", "99"]).stderr, "404");
    assert_has(call(&["get", "../x"]).stderr, "[ERROR:INVALID_INPUT]");
    assert_has(call(&["fetch"]).stderr, "has no endpoint `fetch`");
}

/// The real `gh`, against a stand-in for GitHub on loopback.
#[test]
fn the_gh_wrapper() {
    let project = installed("gh");
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let secrets = format!(
        "gh.GH_TOKEN=made-up\ngh.GH_API=http://{}",
        listener.local_addr().unwrap()
    );
    project.write(project.state.join("secrets.env"), secrets);
    let github = std::thread::spawn(move || {
        let (mut client, _) = listener.accept().unwrap();
        let lines = BufReader::new(&client).lines().map(Result::unwrap);
        let request: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
        let issues = r#"[{"number": 7, "title": "A bug"}, {"number": 8, "title": "A fix", "pull_request": {}}]"#;
        write!(
            client,
            "HTTP/1.0 200 OK\r\nContent-Type: application/json\r\n\r\n{issues}"
        )
        .unwrap();
        request.join("\n")
    });
    assert_eq!(
        project
            .cli(&["tool", "call", "gh", "issues", "you/repo"])
            .ok(),
        "#7 A bug\n"
    );
    let request = github.join().unwrap();
    assert_has(&request, "GET /repos/you/repo/issues");
    assert_has(&request, "Authorization: Bearer made-up");
}
