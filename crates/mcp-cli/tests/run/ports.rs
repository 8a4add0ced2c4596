//! A job's ports are reachable from this machine while it lives.

use std::io::Read;
use std::net::{TcpListener, TcpStream};

use testkit::{Project, Rpc, Value, json, wait_until};

use crate::run;
use crate::sandbox::both_ways;

/// Starts a job that greets each connection, and returns its id and its entry of `ports`.
fn serve(rpc: &mut Rpc, port: u16) -> (Value, Value) {
    let code = "import socket, sys\ns = socket.create_server(('', int(sys.argv[1])))\nwhile True: s.accept()[0].sendall(b'job')";
    let job = rpc.call(
        "tool.run",
        json!({"argv": ["python3", "-c", code, port.to_string()], "wait": 0}),
    )["job"]
        .take();
    let mut state = Value::Null;
    wait_until("it listens or ends", || {
        state = rpc.call("tool.logs", json!({"job": job}));
        state["ports"].is_array() || state["running"] == false
    });
    (job, state["ports"][0].clone())
}

fn greeting(address: &str) -> Option<String> {
    let mut text = String::new();
    TcpStream::connect(address)
        .ok()?
        .read_to_string(&mut text)
        .ok()
        .map(|_| text)
}

#[test]
fn a_port_answers_outside_until_its_job_ends_and_the_replies_say_where() {
    for (project, _) in both_ways() {
        let mut agent = project.agent("agent");
        let (job, port) = serve(&mut agent, 0);
        let address = port["address"].as_str().unwrap();
        assert!(address.starts_with("127.0.0.1:"));
        assert_eq!(greeting(address).as_deref(), Some("job"));
        assert!(
            run(
                &project,
                &format!("cat </dev/tcp/127.0.0.1/{}", port["port"])
            )
            .starts_with("exit 0\njob")
        );
        for reply in [
            agent.tool("run", json!({"job": job, "wait": 0})).ok(),
            agent.tool("read", json!({"targets": ["jobs:"]})).ok(),
        ] {
            assert!(reply.contains(&format!("http://{address}")), "{reply}");
        }
        agent.call("tool.kill", json!({"job": job}));
        assert_ne!(greeting(address).as_deref(), Some("job"));
    }
}

#[test]
#[cfg_attr(target_os = "macos", ignore = "it needs namespaces or the guard")]
fn a_job_never_answers_on_a_port_that_is_taken_privileged_or_granted_to_a_project() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let taken = taken.local_addr().unwrap();
    for (project, _) in both_ways() {
        let (mut rpc, other) = (project.agent("agent"), Project::new());
        let granted = TcpListener::bind("127.0.0.1:0")
            .unwrap()
            .local_addr()
            .unwrap()
            .port();
        let mut allow = other.cli_command();
        testkit::Output::of(
            allow
                .env("MCP_CLI_HOME", &project.state)
                .args(["allow", "port", &granted.to_string()]),
            b"",
        )
        .ok();
        for port in [granted, 999] {
            assert_eq!(serve(&mut rpc, port).1["address"], Value::Null);
            assert_ne!(
                greeting(&format!("127.0.0.1:{port}")).as_deref(),
                Some("job")
            );
        }
        if let Some(address) = serve(&mut rpc, taken.port()).1["address"].as_str() {
            assert!(address != taken.to_string() && greeting(address).as_deref() == Some("job"));
        }
    }
}
