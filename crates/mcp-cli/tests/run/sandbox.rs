use std::net::TcpListener;
use std::os::unix::fs::symlink;

use testkit::{Output, Project, json, wait_until};

use crate::run;

/// With namespaces where the machine has them, and without.
pub(crate) fn both_ways() -> impl Iterator<Item = (Project, String)> {
    let ways = [true, false].into_iter();
    ways.filter(|&it| it || cfg!(target_os = "linux"))
        .map(|namespaces| {
            let (project, settings) = (
                Project::new(),
                format!("[sandbox]\nnamespaces = {namespaces}\n"),
            );
            project.configure(&settings);
            (project, settings)
        })
}

/// Asks another program, so that a fault in our own probe cannot skip a test.
pub(crate) fn has_namespaces(project: &Project) -> bool {
    let trial = [
        "--map-root-user",
        "--net",
        "--pid",
        "--fork",
        "--mount-proc",
        "true",
    ];
    cfg!(target_os = "linux")
        && Output::of(project.command("unshare").args(trial), b"").code == Some(0)
}

#[test]
fn a_refused_write_names_the_setting_which_holds_at_once() {
    // Only a guard sees the path.
    let remedy = match cfg!(target_os = "linux") {
        true => "`mcp-cli allow write /",
        false => "`mcp-cli allow write PATH`",
    };
    for (project, settings) in both_ways() {
        let reply = run(&project, "touch ~/new");
        assert!(
            reply.starts_with("exit 1\n") && reply.contains(remedy),
            "{reply}"
        );
        project.configure(&format!("{settings}write = [\"~\"]"));
        assert_eq!(run(&project, "touch ~/new"), "exit 0");
    }
}

#[test]
fn a_refused_connection_names_the_setting_which_holds_at_once() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let connect = format!(
        ": </dev/tcp/127.0.0.1/{}",
        listener.local_addr().unwrap().port()
    );
    for (project, settings) in both_ways() {
        let reply = run(&project, &connect);
        assert!(
            reply.starts_with("exit 1\n") && reply.contains("`mcp-cli allow "),
            "{reply}"
        );
        project.configure(&format!("{settings}network = true"));
        assert_eq!(run(&project, &connect), "exit 0");
    }
}

#[test]
fn the_sandbox_is_not_blamed_for_a_file_that_is_not_executable() {
    let project = Project::with_files(&[("script", "")]);
    if has_namespaces(&project) {
        assert!(run(&project, "./script").ends_with("./script: Permission denied"));
    }
}

#[test]
fn a_link_in_the_project_cannot_widen_a_grant() {
    let project = Project::new();
    project.configure("[sandbox]\nwrite = [\"out\"]");
    symlink(&project.home, project.path("out")).unwrap();
    assert!(run(&project, "touch out/new").starts_with("exit 1\n"));
}

#[test]
fn our_secrets_and_hidden_paths_cannot_be_read() {
    for (project, settings) in both_ways() {
        project.configure(&format!("{settings}hide = [\"~/keys\"]"));
        project.write(project.state.join("secrets.env"), "A=hush");
        project.write(project.home.join("keys/key"), "hush");
        project.write(project.home.join("plain"), "readable");
        let reply = run(&project, "cat ~/plain $MCP_CLI_HOME/secrets.env ~/keys/key");
        assert!(
            reply.contains("readable") && !reply.contains("hush"),
            "{reply}"
        );
    }
}

#[test]
fn a_daemon_refuses_a_command_even_where_it_can_reach_the_socket() {
    let client = "import socket, struct, sys
s = socket.socket(socket.AF_UNIX); s.connect(sys.argv[1])
body = b'{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"ping\"}'
try: s.send(struct.pack('>I', len(body)) + body)
except OSError: pass
print(s.recv(999)[4:].decode())";
    for (project, settings) in both_ways() {
        project.configure(&format!("{settings}network = true"));
        project.write("client.py", client);
        let ping = |socket: &std::path::Path| {
            run(&project, &format!("python3 client.py {}", socket.display()))
        };
        assert!(ping(&project.socket()).starts_with("exit 1\n"));

        let (other, socket) = (Project::new(), project.path("other.sock"));
        let mut daemon = other.command(testkit::program("mcp-cli-daemon"));
        let mut daemon = daemon.arg("--socket").arg(&socket).spawn().unwrap();
        wait_until("the daemon listens", || {
            testkit::Rpc::connect(&socket).is_ok()
        });
        let reply = ping(&socket);
        assert!(
            reply.contains("\"denied\"") || reply.contains("PermissionError"),
            "{reply}"
        );
        other.stop();
        daemon.wait().unwrap();
    }
}

#[test]
fn a_command_can_start_and_use_a_daemon_of_its_own() {
    let project = Project::new();
    if has_namespaces(&project) {
        let cli = testkit::program("mcp-cli");
        let script = format!(
            "export MCP_CLI_HOME=$TMPDIR/state; '{0}' run 'echo inner' && '{0}' stop",
            cli.display()
        );
        let reply = run(&project, &script);
        assert!(reply.starts_with("exit 0\nexit 0\ninner\n"), "{reply}");
    }
}

#[test]
fn a_commands_own_daemon_does_not_take_the_temporary_folder_for_abandoned() {
    let project = Project::new();
    if has_namespaces(&project) {
        // The daemon tidies $TMPDIR last, so the folder there shows when it has finished.
        let script = format!(
            "export MCP_CLI_HOME=$TMPDIR/state; cd $TMPDIR; mkdir mcp-cli-run-1-dead; echo kept >note; \
             '{0}' --root \"$OLDPWD\" call ping >/dev/null; \
             while [ -e mcp-cli-run-1-dead ]; do sleep 0.05; done; \
             cat note && '{0}' --root \"$OLDPWD\" stop",
            testkit::program("mcp-cli").display()
        );
        let reply = run(&project, &script);
        assert!(reply.starts_with("exit 0\nkept\n"), "{reply}");
    }
}

#[test]
fn a_job_serves_later_commands_on_the_private_loopback() {
    let project = Project::new();
    if has_namespaces(&project) || cfg!(target_os = "macos") {
        let serve =
            "python3 -c 'import socket; socket.create_server((\"127.0.0.1\", 8000)).accept()'";
        project
            .agent("agent")
            .tool("run", json!({"cmd": serve, "wait": 0}))
            .ok();
        wait_until("it answers", || {
            run(&project, ": </dev/tcp/127.0.0.1/8000") == "exit 0"
        });
    }
}

#[test]
#[cfg_attr(target_os = "macos", ignore = "it tests Linux's fallbacks")]
fn the_first_reply_and_doctor_say_what_is_lost_without_namespaces() {
    let project = Project::new();
    project.configure("[sandbox]\nnamespaces = false");
    let mut agent = project.agent("agent");
    assert!(
        agent
            .tool("run", json!({"cmd": "true"}))
            .ok()
            .contains("/tmp is read-only")
    );
    assert_eq!(agent.tool("run", json!({"cmd": "true"})).ok(), "exit 0");
    assert!(
        project
            .cli(&["doctor"])
            .stdout
            .contains("[WARN] sandbox — Landlock and seccomp without")
    );
}

#[test]
#[cfg_attr(target_os = "macos", ignore = "it tests Linux's fallbacks")]
fn where_nothing_can_confine_strict_refuses_and_warn_says_so() {
    let project = Project::new();
    // With this limit at 0, commands could not be told from ordinary processes.
    let mut start = project.command("bash");
    start
        .args(["-c", "ulimit -x 0; exec \"$0\" call ping"])
        .arg(testkit::program("mcp-cli"));
    Output::of(&mut start, b"").ok();
    let mut agent = project.agent("agent");
    let refusal = agent.tool("run", json!({"cmd": "touch ~/new"})).err();
    assert!(
        refusal.contains("cannot confine") && refusal.contains("ulimit -x"),
        "{refusal}"
    );
    assert!(!project.home.join("new").exists());

    project.configure("[sandbox]\nmode = \"warn\"");
    assert!(
        agent
            .tool("run", json!({"cmd": "touch ~/new"}))
            .ok()
            .starts_with("exit 0\nwarning: this machine gives no sandbox")
    );
}

#[test]
fn disabled_confines_nothing() {
    let project = Project::new();
    project.configure("[sandbox]\nmode = \"disabled\"");
    assert_eq!(run(&project, "touch ~/new"), "exit 0");
}

#[test]
fn a_read_only_session_and_a_home_folder_run_nothing() {
    let mut project = Project::new();
    let mut rpc = project.rpc();
    rpc.call("session.open", json!({"id": "reader", "read_only": true}));
    assert_eq!(rpc.fail("tool.run", json!({"cmd": "true"})).kind, "denied");
    assert_eq!(rpc.fail("tool.kill", json!({"job": "1"})).kind, "denied");
    rpc.tool("run", json!({"cmd": "true"})).err();

    project.root = project.home.clone();
    assert_eq!(
        project.rpc().fail("tool.run", json!({"cmd": "true"})).kind,
        "denied"
    );
}

#[test]
fn doctor_tries_the_promises() {
    for (project, _) in both_ways() {
        let report = project.cli(&["doctor"]).stdout;
        assert!(report.contains("[OK] sandbox trial — all "), "{report}");
    }
}
