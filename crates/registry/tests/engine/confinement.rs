use std::net::{TcpListener, UdpSocket};
use std::os::unix::net::UnixListener;

use crate::{Fixture, assert_has, running};

/// Builds a manifest whose `run` evaluates its input, and whose `piped` does so as a later stage.
fn evaluator(rest: &str) -> String {
    let pipe = "  - {name: copy, type: write_invoke, handler: cat}\n  - {name: piped, type: write_invoke, pipe: [copy, run]}";
    running(r#"eval "$INPUT""#, &format!("{pipe}\n{rest}"))
}

impl Fixture {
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
    for fixture in [
        Fixture::new(),
        Fixture::with_sandbox(crate::SANDBOX.with_options(without_namespaces)),
    ] {
        fixture.tool("t", &evaluator(""));
        fixture.tool("other", &evaluator(""));
        for path in [
            "project/file",
            "outside/file",
            "home/secrets.env",
            "home/state/other/file",
        ] {
            fixture.write(path, "text");
        }
        for script in [
            "cat folder.yaml > /dev/null",
            r#"cat "$MCP_CLI_ROOT/file""#,
            r#"echo > "$MCP_CLI_STATE/a" && echo > "$HOME/a" && mktemp"#,
        ] {
            fixture.assert_can("t", true, script);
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
            fixture.assert_can("t", false, script);
        }
    }
}

#[test]
fn declared_paths_are_granted_and_the_home_never_is() {
    let fixture = Fixture::with(&evaluator(
        "sandbox: {fs: {read: [\"@\"], write: [\"@/out\"]}}",
    ));
    for path in ["in/file", "out/file", "home/secrets.env"] {
        fixture.write(path, "text");
    }
    fixture.assert_can("t", true, "cat @/in/file > @/out/new");
    fixture.assert_can("t", false, "echo > @/in/file");
    fixture.assert_can("t", false, "cat @/home/secrets.env");
    fixture.tool("greedy", "sandbox: {fs: {read: [\"@/home/secrets.env\"]}}");
    assert_has(fixture.errors(), "which no tool may be granted");
}

#[test]
fn sockets_need_a_network_grant() {
    let fixture = Fixture::with(&evaluator(""));
    fixture.tool("online", &evaluator("network: true"));
    let (tcp, udp) = (
        TcpListener::bind("127.0.0.1:0").unwrap(),
        UdpSocket::bind("127.0.0.1:0").unwrap(),
    );
    let _unix = UnixListener::bind(fixture.dir.join("socket")).unwrap();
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
        fixture.assert_can("t", false, &script);
        fixture.assert_can("online", true, &script);
    }
    fixture.assert_can(
        "t",
        false,
        &python(r#"socket(AF_UNIX).connect("@/socket")"#.into()),
    );
}

#[test]
fn a_handler_sees_its_own_variables_and_no_others() {
    let declared = "env: [{name: OWN}, {name: BARE}, {name: CALLERS}, {name: UNSET}, {name: FALLBACK, default: d}]";
    let mut fixture = Fixture::with(&running("env | sort", declared));
    fixture.env.extend([
        ("CALLERS".into(), "c".into()),
        ("UNDECLARED".into(), "x".into()),
    ]);
    fixture.write("home/secrets.env", "\u{feff}# note\r\nOWN=shared\r\n t.OWN = \"a=b\" \r\nBARE=b\nBARE=later\nother.UNSET=x\nEXTRA=x");
    let output = fixture.call("t/run", "");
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
    fixture.write("home/secrets.env", "BARE=new");
    assert_has(fixture.call("t/run", ""), "BARE=new\n");
}

#[test]
fn the_projects_programs_are_not_on_the_path() {
    let mut fixture = Fixture::with(&running("cat", ""));
    crate::make_executable(&fixture.write("project/bin/cat", "#!/bin/sh\necho impostor"));
    fixture
        .env
        .insert("PATH".into(), fixture.expand("@/project/bin:.:/usr/bin"));
    assert_eq!(fixture.call("t/run", "real"), "real");
}

#[test]
fn resource_limits_apply() {
    let limits = "sandbox: {resources: {max_memory_mb: 200, max_procs: 5000}}";
    let fixture = Fixture::with(&running("exec bash -c 'ulimit -v; ulimit -u'", limits));
    assert_eq!(fixture.call("t/run", ""), "204800\n5000\n");
}

#[test]
fn links_that_a_handler_plants_are_not_followed() {
    let rest = "  - {name: notes, type: passthrough}\n  - {name: keep, type: read_invoke, handler: 'true', state_file: sub/state}\n\
                sandbox: {fs: {write: [\"@/out\"], read: [\"@/out/later\"]}}";
    let fixture = Fixture::with(&evaluator(rest));
    fixture.write("private/file", "private");
    fixture.write("out/file", "");
    let plant = r#"cd "$MCP_CLI_STATE"; ln -s @/private/file notes; ln -s @/private sub; ln -s @/private @/out/later"#;
    assert_eq!(fixture.call("t/run", fixture.expand(plant)), "");

    assert_has(fixture.call("t/notes", ""), "symbolic link");
    assert_has(fixture.call("t/notes", "overwritten"), "symbolic link");
    assert_has(fixture.call("t/keep", ""), "[ERROR:SPAWN]");
    fixture.assert_can("t", false, "cat @/out/later/file");
    assert_eq!(fixture.read("private/file"), "private");
    assert!(!fixture.dir.join("private/state").exists());
}

#[test]
fn a_grant_on_the_project_leaves_out_its_hooks_and_tools() {
    let fixture = Fixture::new();
    fixture.project_tool("p", &evaluator("sandbox: {fs: {write: [../../..]}}"));
    let init = std::process::Command::new("git")
        .args(["init", "-q"])
        .arg(fixture.dir.join("project"))
        .status();
    assert!(init.unwrap().success());
    fixture.trust();
    fixture.assert_can("p", true, "echo > @/project/file");
    for path in [
        ".git/hooks/pre-commit",
        ".git/config",
        ".mcp-cli/tools/p/folder.yaml",
    ] {
        fixture.assert_can("p", false, &format!("echo >> @/project/{path}"));
    }
}

#[test]
fn a_tool_can_declare_that_it_writes_in_any_project() {
    let fixture = Fixture::with(&evaluator("sandbox: {fs: {write: [$MCP_CLI_ROOT]}}"));
    let some = r#"sandbox: {fs: {write: ["${MCP_CLI_ROOT}/out/new/", $MCP_CLI_ROOT/.claude, $MCP_CLI_ROOT/.git/hooks/x/]}}"#;
    fixture.tool("some", &evaluator(some));
    fixture.write("project/.claude/settings.json", "{}");
    let init = std::process::Command::new("git")
        .args(["init", "-q"])
        .arg(fixture.dir.join("project"))
        .status();
    assert!(init.unwrap().success());
    assert_eq!(
        fixture.registry.tool("t").unwrap().grants.describe(),
        ["write in the project that it is called from"]
    );
    fixture.assert_can("t", true, "echo > @/project/file");
    fixture.assert_can("t", false, "echo > @/file");
    fixture.assert_can("some", true, "echo > @/project/out/new/file");
    fixture.assert_can("some", false, "echo > @/project/out/file");
    for tool in ["t", "some"] {
        fixture.assert_can(tool, false, "echo > @/project/.claude/settings.json");
        fixture.assert_can(tool, false, "mkdir -p @/project/.git/hooks/x/y");
    }
}

#[test]
fn a_path_in_the_project_never_leads_out_of_it() {
    let fixture = Fixture::with(&evaluator(
        "sandbox: {fs: {write: [$MCP_CLI_ROOT/out/sub/]}}",
    ));
    fixture.write("private/file", "");
    std::os::unix::fs::symlink(fixture.dir.join("private"), fixture.dir.join("project/out"))
        .unwrap();
    assert_has(
        fixture.call("t/run", "true"),
        "leads through a symbolic link",
    );
    assert!(!fixture.dir.join("private/sub").exists());

    fixture.tool(
        "both",
        &evaluator("sandbox: {fs: {write: [$MCP_CLI_ROOT, \"@/project/out\"]}}"),
    );
    fixture.assert_can("both", false, "echo > @/private/file");
    fixture.tool("up", "sandbox: {fs: {write: [$MCP_CLI_ROOT/../private]}}");
    assert_has(fixture.errors(), "may leave the project");
}

#[test]
fn pythons_standard_library_finds_the_systems_settings() {
    let fixture = Fixture::with(&evaluator(""));
    fixture.assert_can("t", true, "python3 -c 'import mimetypes; mimetypes.init()'");
}
