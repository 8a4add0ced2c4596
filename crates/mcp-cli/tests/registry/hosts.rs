//! `sandbox.hosts`, against servers of the test's own.
#![cfg(target_os = "linux")]

use std::io::{BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpListener};

use testkit::Project;

use crate::{add_tool, assert_has};

/// Starts a web server that answers every request with `hello`.
fn serve() -> SocketAddr {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let mut lines = BufReader::new(&stream).lines().map_while(Result::ok);
            lines.find(String::is_empty);
            let _ = stream.write_all(
                b"HTTP/1.1 200 OK\r\nContent-Length: 5\r\nConnection: close\r\n\r\nhello",
            );
        }
    });
    address
}

fn manifest(hosts: &str, rest: &str) -> String {
    format!(
        "sandbox: {{hosts: [{hosts}]}}\nfiles: [{{name: sh, type: write_invoke, handler: 'eval \"$INPUT\"'}}]\n{rest}"
    )
}

fn call(project: &Project, tool: &str, script: &str) -> String {
    let output = project.cli(&["tool", "call", tool, "sh", script]);
    output.stdout + &output.stderr
}

#[test]
fn a_handler_reaches_its_hosts_and_no_other() {
    let (declared, other) = (serve(), serve());
    for config in ["", "[sandbox]\nnamespaces = false"] {
        let project = Project::new();
        project.configure(config);
        add_tool(&project, "a", &manifest(&format!("'{declared}'"), ""));
        add_tool(&project, "b", &manifest(&format!("'{other}'"), ""));
        // Without `--noproxy`, a loopback address is connected to directly.
        for curl in ["curl -fsS --noproxy ''", "curl -fsS"] {
            for (tool, own, refused) in [("a", declared, other), ("b", other, declared)] {
                assert_eq!(
                    call(&project, tool, &format!("{curl} http://{own}")),
                    "hello"
                );
                assert_has(
                    call(&project, tool, &format!("{curl} http://{refused}")),
                    &format!(
                        "\nsandbox: the host {refused} was refused; add `{refused}` to `sandbox.hosts`"
                    ),
                );
            }
        }
    }
}

#[test]
fn a_wrapped_server_that_has_hosts_reaches_no_other() {
    const SERVER: &str = r#"
import json, subprocess, sys
for line in sys.stdin:
    request, result = json.loads(line), {}
    if request["method"] == "tools/call":
        url = request["params"]["arguments"]["url"]
        curl = subprocess.run(["curl", "-fs", "--noproxy", "", url], capture_output=True, text=True)
        result = {"content": [{"text": curl.stdout}], "isError": curl.returncode != 0}
    if "id" in request:
        print(json.dumps({"id": request["id"], "result": result}), flush=True)
"#;
    let (project, declared, other) = (Project::new(), serve(), serve());
    project.configure("[registry]\ntimeout = 150");
    let server = "mcp: {server: s, command: python3, args: [server.py]}";
    add_tool(&project, "t", &manifest(&format!("'{declared}'"), server));
    project.write(project.state.join("tools/t/server.py"), SERVER);
    let fetch = |address| {
        call(
            &project,
            "t",
            &format!("livefolders mcp call s fetch --arg url=http://{address}"),
        )
    };
    assert_eq!(fetch(declared), "hello\n");
    assert_has(fetch(other), &format!("add `{other}` to `sandbox.hosts`"));
}

#[test]
fn hosts_are_shown_and_asked_for_again_when_they_widen() {
    let project = Project::new();
    let server = "mcp: {server: s, command: cat}";
    let declare = |hosts: &str| {
        for folder in ["source", ".mcp-cli/tools/own"] {
            project.write(format!("{folder}/folder.yaml"), manifest(hosts, server));
        }
    };
    for (hosts, asked) in [
        ("'*.example.org:443'", None),
        ("'a.example.org:443'", None),
        ("a.example.org", Some("connect to a.example.org")),
        (
            "'*.example.org:443', example.org",
            Some("connect to example.org"),
        ),
        (
            "",
            Some("keep the MCP server `cat` running, with the network"),
        ),
    ] {
        declare("'*.example.org:443'");
        for command in [
            &["tool", "install", "source", "--yes"][..],
            &["trust", "--yes"],
        ] {
            assert_has(
                project.cli(command).ok(),
                "  - connect to *.example.org:443\n",
            );
        }
        declare(hosts);
        let (update, reply) = (
            project.cli(&["tool", "update"]),
            call(&project, "own", "echo ran"),
        );
        match asked {
            None => assert_eq!((update.code, &*reply), (Some(0), "ran\n")),
            Some(grant) => {
                assert_eq!(update.code, Some(1));
                assert_has(update.stdout, grant);
                assert_has(reply, &format!("it now asks to {grant}"));
            }
        }
    }
    declare("'https://example.org/'");
    assert_has(project.cli(&["tool", "update"]).stderr, "is not a host");
}
