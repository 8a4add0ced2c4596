use std::net::{TcpListener, UdpSocket};
use std::os::unix::net::UnixListener;

use crate::{World, assert_has, running};

/// `run` evaluates its input; `piped` does the same as a later stage.
fn evaluator(rest: &str) -> String {
    let pipe = "  - {name: copy, type: write_invoke, handler: cat}\n  - {name: piped, type: write_invoke, pipe: [copy, run]}";
    running(r#"eval "$INPUT""#, &format!("{pipe}\n{rest}"))
}

impl World {
    #[track_caller]
    fn assert_can(&self, tool: &str, allowed: bool, script: &str) {
        for endpoint in ["run", "piped"] {
            let output = self.call(&format!("{tool}/{endpoint}"), self.expand(script));
            assert_eq!(
                !output.starts_with("[ERROR:HANDLER]"),
                allowed,
                "{script}: {output}"
            );
            assert!(
                !allowed || !output.contains("ERROR") && !output.starts_with("error"),
                "{script}: {output}"
            );
        }
    }
}

#[test]
fn handlers_and_stages_reach_only_the_default_grants() {
    let without_namespaces = policy::SandboxOptions {
        namespaces: false,
        ..Default::default()
    };
    for world in [
        World::new(),
        World::with_sandbox(crate::SANDBOX.with_options(without_namespaces)),
    ] {
        world.tool("t", &evaluator(""));
        world.tool("other", &evaluator(""));
        for path in [
            "project/file",
            "outside/file",
            "home/secrets.env",
            "home/state/other/file",
        ] {
            world.write(path, "text");
        }
        for script in [
            "cat folder.yaml > /dev/null",
            r#"cat "$MCP_CLI_ROOT/file""#,
            r#"echo > "$MCP_CLI_STATE/a" && echo > "$HOME/a" && mktemp"#,
        ] {
            world.assert_can("t", true, script);
        }
        for script in [
            "echo >> folder.yaml",
            "echo > new",
            "echo > @/project/file",
            "cat @/outside/file",
            "echo > @/outside/new",
            "cat @/home/secrets.env",
            "cat @/home/state/other/file",
            "cat @/home/tools/other/folder.yaml",
        ] {
            world.assert_can("t", false, script);
        }
    }
}

#[test]
fn declared_paths_are_granted_and_the_home_never_is() {
    let world = World::with(&evaluator(
        "sandbox: {fs: {read: [\"@\"], write: [\"@/out\"]}}",
    ));
    for path in ["in/file", "out/file", "home/secrets.env"] {
        world.write(path, "text");
    }
    world.assert_can("t", true, "cat @/in/file > @/out/new");
    world.assert_can("t", false, "echo > @/in/file");
    world.assert_can("t", false, "cat @/home/secrets.env");
    world.tool("greedy", "sandbox: {fs: {read: [\"@/home/secrets.env\"]}}");
    assert_has(world.faults(), "which no tool may be granted");
}

#[test]
fn sockets_need_a_network_grant() {
    let world = World::with(&evaluator(""));
    world.tool("online", &evaluator("network: true"));
    let (tcp, udp) = (
        TcpListener::bind("127.0.0.1:0").unwrap(),
        UdpSocket::bind("127.0.0.1:0").unwrap(),
    );
    let _unix = UnixListener::bind(world.dir.join("socket")).unwrap();
    let python = |code: String| format!("python3 -S -c 'from socket import *; {code}'");
    for script in [
        python(format!(
            r#"socket().connect(("127.0.0.1", {}))"#,
            tcp.local_addr().unwrap().port()
        )),
        python(format!(
            r#"socket(AF_INET, SOCK_DGRAM).sendto(b"x", ("127.0.0.1", {}))"#,
            udp.local_addr().unwrap().port()
        )),
    ] {
        world.assert_can("t", false, &script);
        world.assert_can("online", true, &script);
    }
    world.assert_can(
        "t",
        false,
        &python(r#"socket(AF_UNIX).connect("@/socket")"#.into()),
    );
}

#[test]
fn a_handler_sees_its_own_variables_and_no_others() {
    let declared = "env: [{name: OWN}, {name: BARE}, {name: CALLERS}, {name: UNSET}, {name: FALLBACK, default: d}]";
    let mut world = World::with(&running("env | sort", declared));
    world.env.extend([
        ("CALLERS".into(), "c".into()),
        ("UNDECLARED".into(), "x".into()),
    ]);
    world.write("home/secrets.env", "\u{feff}# note\r\nOWN=shared\r\n t.OWN = \"a=b\" \r\nBARE=b\nBARE=later\nother.UNSET=x\nEXTRA=x");
    let output = world.call("t/run", "");
    let shells_own = ["PWD", "OLDPWD", "SHLVL", "_"];
    let names = output
        .lines()
        .map(|line| line.split('=').next().unwrap())
        .filter(|name| !shells_own.contains(name));
    let mut names: Vec<_> = names.collect();
    names.sort();
    assert_eq!(
        names.join(" "),
        "BARE CALLERS FALLBACK HOME INPUT LANG LIVEFOLDERS_ENDPOINT LIVEFOLDERS_INPUT LIVEFOLDERS_TOOL \
         MCP_CLI_ROOT MCP_CLI_STATE OWN PATH TMPDIR"
    );
    for line in [
        "OWN=\"a=b\"\n",
        "BARE=b\n",
        "CALLERS=c\n",
        "FALLBACK=d\n",
        "LIVEFOLDERS_TOOL=t\n",
    ] {
        assert_has(&output, line);
    }
    world.write("home/secrets.env", "BARE=new");
    assert_has(world.call("t/run", ""), "BARE=new\n");
}

#[test]
fn the_projects_programs_are_not_on_the_path() {
    let mut world = World::with(&running("cat", ""));
    crate::make_executable(&world.write("project/bin/cat", "#!/bin/sh\necho impostor"));
    world
        .env
        .insert("PATH".into(), world.expand("@/project/bin:.:/usr/bin"));
    assert_eq!(world.call("t/run", "real"), "real");
}

#[test]
fn resource_limits_apply() {
    let limits = "sandbox: {resources: {max_memory_mb: 200, max_procs: 5000}}";
    let world = World::with(&running("exec bash -c 'ulimit -v; ulimit -u'", limits));
    assert_eq!(world.call("t/run", ""), "204800\n5000\n");
}

#[test]
fn links_that_a_handler_plants_are_not_followed() {
    let rest = "  - {name: notes, type: passthrough}\n  - {name: keep, type: read_invoke, handler: 'true', state_file: sub/state}\n\
                sandbox: {fs: {write: [\"@/out\"], read: [\"@/out/later\"]}}";
    let world = World::with(&evaluator(rest));
    world.write("private/file", "private");
    world.write("out/file", "");
    let plant = r#"cd "$MCP_CLI_STATE"; ln -s @/private/file notes; ln -s @/private sub; ln -s @/private @/out/later"#;
    assert_eq!(world.call("t/run", world.expand(plant)), "");

    assert_has(world.call("t/notes", ""), "symbolic link");
    assert_has(world.call("t/notes", "overwritten"), "symbolic link");
    assert_has(world.call("t/keep", ""), "[ERROR:SPAWN]");
    world.assert_can("t", false, "cat @/out/later/file");
    assert_eq!(world.read("private/file"), "private");
    assert!(!world.dir.join("private/state").exists());
}

#[test]
fn a_grant_on_the_project_leaves_out_its_hooks_and_tools() {
    let world = World::new();
    world.project_tool("p", &evaluator("sandbox: {fs: {write: [../../..]}}"));
    let init = std::process::Command::new("git")
        .args(["init", "-q"])
        .arg(world.dir.join("project"))
        .status();
    assert!(init.unwrap().success());
    world.trust();
    world.assert_can("p", true, "echo > @/project/file");
    for path in [
        ".git/hooks/pre-commit",
        ".git/config",
        ".mcp-cli/tools/p/folder.yaml",
    ] {
        world.assert_can("p", false, &format!("echo >> @/project/{path}"));
    }
}
