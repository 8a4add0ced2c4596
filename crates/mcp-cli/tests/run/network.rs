//! Grants of hosts, ports and sockets open what they name, and nothing else.

use std::io::Write;
use std::os::unix::net::UnixListener;

use testkit::{Output, Project, json, wait_until};

use crate::run;
use crate::sandbox::both_ways;
use crate::server::Server;

/// These make curl use plain HTTP, `CONNECT` and SOCKS5, also for a loopback address.
const PROTOCOLS: [&str; 3] = [
    "--noproxy ''",
    "--noproxy '' -p",
    "--noproxy '' -x socks5h://${ALL_PROXY#http://}",
];

fn projects() -> impl Iterator<Item = Project> {
    both_ways().map(|(project, _)| project).filter(|project| {
        let has_loopback = project.cli(&["run", "test -n \"$ALL_PROXY\""]).code == Some(0);
        if !has_loopback {
            testkit::skip("Landlock's TCP rules");
        }
        has_loopback
    })
}

fn curl(project: &Project, arguments: impl AsRef<str>) -> String {
    run(project, &format!("curl -sSf {}", arguments.as_ref()))
}

#[test]
fn a_host_opens_no_other_port_host_redirect_or_project_and_ends_with_revoke() {
    let (granted, other) = (Server::start(), Server::start());
    let (host, elsewhere) = (
        format!("127.0.0.1:{}", granted.port),
        format!("127.0.0.1:{}", other.port),
    );
    for mut project in projects() {
        let refusal = curl(&project, format!("--noproxy '' http://{host}"));
        assert!(
            refusal.ends_with(&format!("the user can run `mcp-cli allow host {host}`")),
            "{refusal}"
        );
        project.cli(&["allow", "host", &host]).ok();
        for protocol in PROTOCOLS.into_iter().chain([""]) {
            assert_eq!(
                curl(&project, format!("{protocol} -d ' it' http://{host}")),
                "exit 0\nserved it"
            );
            assert_eq!(
                curl(&project, format!("{protocol} http://{host}/large | wc -c")),
                "exit 0\n3000000"
            );
            for url in [
                elsewhere.clone(),
                format!("127.0.0.2:{}", granted.port),
                format!("{host}/to/http://{elsewhere}"),
            ] {
                assert!(
                    !curl(&project, format!("{protocol} -L http://{url}")).contains("served"),
                    "{url}"
                );
            }
        }
        assert_eq!(
            curl(
                &project,
                format!("--noproxy '' -T - http://{host} <<<' sent'")
            ),
            "exit 0\nserved6 sent"
        );
        granted.requests();

        let own = std::mem::replace(&mut project.root, project.scratch.join("second"));
        project.write("file", "");
        assert!(!curl(&project, format!("--noproxy '' http://{host}")).contains("served"));
        project.stop();
        project.root = own;
        project.cli(&["revoke", "host", &host]).ok();
        PROTOCOLS
            .iter()
            .chain(&[""])
            .for_each(|it| drop(curl(&project, format!("{it} http://{host}"))));
        assert_eq!((granted.requests(), other.requests()), (vec![], vec![]));
    }
}

#[test]
fn a_name_that_resolves_to_loopback_needs_its_address_granted_too() {
    let server = Server::start();
    for project in projects() {
        project.cli(&["allow", "host", "localhost"]).ok();
        for protocol in PROTOCOLS {
            let reply = curl(
                &project,
                format!("{protocol} http://localhost:{}", server.port),
            );
            assert!(
                reply.ends_with(&format!("`mcp-cli allow host 127.0.0.1:{}`", server.port)),
                "{reply}"
            );
        }
        assert!(server.requests().is_empty());
        project.cli(&["allow", "host", "127.0.0.1"]).ok();
        assert_eq!(
            curl(
                &project,
                format!("--noproxy '' http://localhost:{}", server.port)
            ),
            "exit 0\nserved"
        );
        server.requests();
    }
}

#[test]
fn the_users_own_proxy_gets_granted_names_alone_and_its_login_stays_hidden() {
    let upstream = Server::start();
    for project in projects() {
        project.cli(&["allow", "host", "*.packages.test"]).ok();
        let chained = |script: &str| {
            let (mut command, url) = (
                project.cli_command(),
                format!("http://me:pw@127.0.0.1:{}", upstream.port),
            );
            Output::of(
                command
                    .env("http_proxy", &url)
                    .env("HTTPS_PROXY", &url)
                    .args(["run", script]),
                b"",
            )
            .stdout
        };
        for (protocol, start) in PROTOCOLS.into_iter().zip([
            "GET http://a.packages.test/x ",
            "CONNECT a.packages.test:80 ",
            "CONNECT a.packages.test:80 ",
        ]) {
            assert!(
                chained(&format!("curl -sS {protocol} http://a.packages.test/x"))
                    .contains("served")
            );
            let head = upstream.requests().remove(0);
            assert!(
                head.starts_with(start) && head.contains("Proxy-Authorization: Basic bWU6cHc="),
                "{head}"
            );
            let reply = chained(&format!(
                "curl -sSf {protocol} http://other.test; env | grep -c me:pw"
            ));
            assert!(
                reply.contains("\n0\n") && reply.contains("`mcp-cli allow host other.test:80`"),
                "{reply}"
            );
            assert!(upstream.requests().is_empty());
        }
        let two = "GET http://a.packages.test/ HTTP/1.1\\r\\n\\r\\nGET http://other.test/ HTTP/1.1\\r\\n\\r\\n";
        chained(&format!(
            "exec 3<>/dev/tcp/127.0.0.1/${{ALL_PROXY##*:}}; printf '{two}' >&3; cat <&3"
        ));
        assert!(!upstream.requests().concat().contains("other.test"));
    }
}

#[test]
#[cfg_attr(target_os = "macos", ignore = "it needs the guard")]
fn a_port_is_opened_at_the_same_address_and_revoked_from_a_running_job() {
    let (server, other) = (Server::start(), Server::start());
    let port = server.port.to_string();
    for project in projects() {
        // Python's message names no port.
        let connect = |port| {
            run(
                &project,
                &format!(
                    "python3 -c 'import socket,sys; socket.create_connection((\"127.0.0.1\", int(sys.argv[1])))' {port}"
                ),
            )
        };
        assert!(connect(server.port).ends_with(&format!("`mcp-cli allow port {port}`")));
        project.cli(&["allow", "port", &port]).ok();
        assert_eq!(
            curl(&project, format!("http://localhost:{port}")),
            "exit 0\nserved"
        );
        assert!(connect(other.port).starts_with("exit 1") && other.requests().is_empty());

        let script = format!(
            "until test -e go; do sleep 0.01; done; curl -s --noproxy '' http://127.0.0.1:{port} >got; touch done"
        );
        project
            .agent("agent")
            .tool("run", json!({"cmd": script, "wait": 0}))
            .ok();
        project.cli(&["revoke", "port", &port]).ok();
        project.write("go", "");
        wait_until("the job ends", || project.path("done").exists());
        assert!(
            project.read("got").contains("not granted")
                && connect(server.port).starts_with("exit 1")
        );
    }
}

#[test]
#[cfg_attr(target_os = "macos", ignore = "it needs the guard")]
fn a_socket_opens_none_beside_it() {
    for project in projects() {
        let [granted, _other] =
            ["a.sock", "b.sock"].map(|name| UnixListener::bind(project.home.join(name)).unwrap());
        let receive = |name: &str| {
            run(
                &project,
                &format!(
                    "python3 -c 'import socket,sys; s=socket.socket(socket.AF_UNIX); s.connect(sys.argv[1]); print(s.recv(9))' ~/{name}"
                ),
            )
        };
        let path = project.home.join("a.sock");
        let refusal = receive("a.sock");
        if project
            .cli(&["allow", "socket", "~/a.sock"])
            .stderr
            .contains("without opening others")
        {
            continue;
        }
        assert!(
            refusal.ends_with(&format!("`mcp-cli allow socket {}`", path.display())),
            "{refusal}"
        );
        std::thread::spawn(move || granted.accept().unwrap().0.write_all(b"agent"));
        assert_eq!(receive("a.sock"), "exit 0\nb'agent'");
        assert!(receive("b.sock").starts_with("exit 1"));
        assert!(
            project
                .cli(&["allow", "socket", "~"])
                .stderr
                .contains("not a Unix socket")
        );
    }
}

#[test]
fn ssh_from_git_goes_through_the_proxy() {
    let upstream = Server::start();
    for project in projects() {
        project.cli(&["allow", "host", "git.test:22"]).ok();
        let mut command = project.cli_command();
        command.env("https_proxy", format!("http://127.0.0.1:{}", upstream.port));
        let reply = Output::of(
            command.args([
                "run",
                "git ls-remote other.test:a; timeout 2 git ls-remote git.test:a",
            ]),
            b"",
        )
        .stdout;
        assert!(
            reply.contains("`mcp-cli allow host other.test:22`"),
            "{reply}"
        );
        assert!(
            upstream
                .requests()
                .iter()
                .any(|it| it.starts_with("CONNECT git.test:22 ")),
            "{reply}"
        );
    }
}

#[test]
#[cfg_attr(target_os = "macos", ignore = "it needs the guard")]
fn a_refused_write_prints_the_narrowest_command_that_lifts_it() {
    for (project, _) in both_ways() {
        project.write(project.home.join("data/old"), "");
        for (script, path) in [
            ("echo >~/data/old", "data/old"),
            ("echo >~/data/new", "data"),
            ("mkdir -p ~/made/deep", "made/"),
            ("echo >~/file", "file"),
        ] {
            let (reply, path) = (
                run(&project, script),
                format!("{}/{path}", project.home.display()),
            );
            assert!(
                reply.ends_with(&format!("`mcp-cli allow write {path}`")),
                "{reply}"
            );
            project.cli(&["allow", "write", &path]).ok();
            assert_eq!(run(&project, script), "exit 0");
        }
        assert!(run(&project, "echo >~/other").starts_with("exit 1"));
    }
}
