//! What a failure says about the manifest.

use crate::{Fixture, assert_has, make_executable, running};

const EVALUATE: &str = r#"eval "$INPUT""#;

#[test]
fn a_refused_path_is_named_with_the_key_that_opens_it() {
    let without_namespaces = policy::SandboxOptions {
        namespaces: false,
        ..Default::default()
    };
    for fixture in [
        Fixture::new(),
        Fixture::with_sandbox(crate::SANDBOX.with_options(without_namespaces)),
    ] {
        for path in ["in put/file", "out/file", "project/src/file"] {
            fixture.write(path, "text");
        }
        for (script, verb, key, value) in [
            (
                "cat '@/in put/file'",
                "reading @/in put/file",
                "read",
                "@/in put/file",
            ),
            ("echo > @/out/new", "writing @/out/new", "write", "@/out"),
            (
                "touch @/project/new",
                "writing @/project/new",
                "write",
                "$MCP_CLI_ROOT",
            ),
            (
                r#"python3 -c 'open("@/project/src/file", "w")' 2>&1"#,
                "writing @/project/src/file",
                "write",
                "$MCP_CLI_ROOT/src/file",
            ),
        ] {
            let call = || fixture.call("t/run", fixture.expand(script));
            fixture.tool("t", &running(EVALUATE, ""));
            let hint = format!(
                "\nsandbox: {verb} was refused; add `{value}` to `sandbox.fs.{key}`\nThe manifest is @/home/tools/t/folder.yaml"
            );
            assert_has(call(), &fixture.expand(&hint));
            fixture.tool(
                "t",
                &running(
                    EVALUATE,
                    &format!("sandbox: {{fs: {{{key}: ['{value}']}}}}"),
                ),
            );
            assert!(!call().contains("ERROR"), "{script}");
        }
    }
}

#[test]
fn a_write_that_no_key_would_open_is_explained() {
    let fixture = Fixture::with(&running(
        EVALUATE,
        "sandbox: {fs: {write: [$MCP_CLI_ROOT/dist]}}",
    ));
    assert_has(
        fixture.call("t/run", "echo > here"),
        "its own folder, which is read-only. Write under $MCP_CLI_STATE",
    );
    assert_has(
        fixture.call("t/run", r#"mkdir "$MCP_CLI_ROOT/dist""#),
        "`$MCP_CLI_ROOT/dist` in `sandbox.fs.write` does not exist",
    );
    assert_eq!(fixture.call("t/run", "touch here; echo done"), "done\n");
    assert_has(
        fixture.page("tools/t/run.log"),
        "sandbox: writing here was refused",
    );
}

#[test]
fn an_ordinary_failure_is_not_blamed_on_the_sandbox() {
    let fixture = Fixture::with(&running(EVALUATE, ""));
    fixture.write("project/file", "");
    for script in [
        "cat @/project/absent",
        "echo 'login: Permission denied' >&2; false",
        "echo 'cat: @/project/file: Permission denied' >&2; false",
    ] {
        let reply = fixture.call("t/run", fixture.expand(script));
        assert!(
            reply.starts_with("[ERROR:HANDLER]") && !reply.contains("sandbox"),
            "{reply}"
        );
    }
}

#[test]
fn a_refused_connection_names_the_network() {
    let fixture = Fixture::with(&running(EVALUATE, ""));
    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", server.local_addr().unwrap());
    for script in [
        format!("curl -sS {url}"),
        format!("python3 -c 'import urllib.request as r; r.urlopen(\"{url}\")'"),
    ] {
        assert_has(
            fixture.call("t/run", script),
            "to `sandbox.hosts`, or set `sandbox.network: true`",
        );
    }
    assert_has(
        fixture.call("t/run", format!("curl -sS {url}")),
        &format!("add `{}` to", server.local_addr().unwrap()),
    );
}

#[test]
fn a_program_or_a_secret_that_is_missing_is_named() {
    let mut fixture = Fixture::with(&running(EVALUATE, "env: [{name: KEY, required: true}]"));
    for path in ["programs/mine", "project/bin/theirs"] {
        make_executable(&fixture.write(path, "#!/bin/sh\n"));
    }
    fixture
        .env
        .insert("PATH".into(), fixture.expand("@/programs:@/project/bin"));
    assert_has(
        fixture.call("t/run", "mine"),
        &fixture.expand("add `@/programs` to `sandbox.fs.read`"),
    );
    assert_has(
        fixture.call("t/run", "theirs"),
        "\"$MCP_CLI_ROOT/bin/theirs\"",
    );
    assert_has(
        fixture.call("t/run", "false"),
        "the required secret KEY is not set; add `t.KEY=VALUE`",
    );
}
