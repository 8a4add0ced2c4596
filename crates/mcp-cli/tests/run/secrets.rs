//! No reply, log or result shows a known secret, and programs still get it.

use std::path::Path;

use testkit::{Output, Project, json, wait_until};

use crate::run;

const KEY: &str = "mk_7Qw2Zr9Lp4Xv8Nb3Tc6Yh1";
const OTHER: &str = "ot_5Hd8Js2Kf7Gm4Vn9Bx3Rw6";
const MARKER: &str = "[masked:API_TOKEN]";

fn project() -> Project {
    let env = format!("\u{feff}MODE=development\r\nexport API_TOKEN=\"{KEY}\" # ours\r\n");
    let project = Project::with_files(&[(".gitignore", ".env\nlocal/\n"), (".env", &env)]);
    project.commit("Start");
    project
}

/// Fails if `text` holds any six characters in a row of either secret.
#[track_caller]
fn hidden(text: impl ToString) -> String {
    let text = text.to_string();
    for secret in [KEY, OTHER] {
        let mut parts = (0..=secret.len() - 6).map(|start| &secret[start..start + 6]);
        assert!(!parts.any(|part| text.contains(part)), "{text}");
    }
    text
}

#[track_caller]
fn masked(text: impl ToString) -> String {
    let text = hidden(text);
    assert!(text.contains("[masked:"), "{text}");
    text
}

fn assert_not_stored(folder: &Path) {
    for entry in folder.read_dir().unwrap() {
        let path = entry.unwrap().path();
        let name = path.to_string_lossy();
        if path.is_dir() {
            assert_not_stored(&path);
        } else if name.ends_with(".log") || name.ends_with("masked.json") {
            hidden(std::fs::read_to_string(&path).unwrap());
        }
    }
}

#[test]
fn grep_a_copy_and_a_traceback_show_the_marker() {
    let project = project();
    assert!(masked(run(&project, "grep -r TOKEN .")).contains(&format!("API_TOKEN=\"{MARKER}\"")));
    run(&project, "cp .env copy");
    let mut agent = project.agent("agent");
    let copy = masked(agent.tool("read", json!({"targets": ["copy"]})).ok());
    assert!(copy.contains("MODE=development"));
    let script = "python3 -c 'raise KeyError(open(\".env\").read().split(chr(34))[1])'";
    assert!(masked(run(&project, script)).contains("KeyError"));
    masked(agent.tool("read", json!({"targets": ["log:1"]})).ok());
    masked(agent.call("tool.logs", json!({"job": "3"})));
    masked(agent.call("fs.read", json!({"path": "copy"})));
    masked(project.cli(&["read", "copy"]).ok());
    assert_not_stored(&project.project_state());
}

#[test]
fn the_callers_variables_and_settings_are_masked() {
    let project = project();
    project.rpc();
    std::fs::write(
        project.home.join(".npmrc"),
        format!("//example.org/:_authToken={OTHER}\n"),
    )
    .unwrap();
    assert!(masked(run(&project, "cat ~/.npmrc")).contains("=[masked:_authToken]"));

    let mut cli = project.cli_command();
    cli.args(["run", "env | grep DEPLOY; test ${#DEPLOY_TOKEN} = 12"]);
    let reply = Output::of(cli.env("DEPLOY_TOKEN", "made-up-0001"), b"").ok();
    assert!(
        reply.contains("DEPLOY_TOKEN=[masked:DEPLOY_TOKEN]") && !reply.contains("made-up-0001")
    );
}

#[test]
fn a_remotes_credentials_are_masked() {
    let project = project();
    project.rpc().call("git.status", json!({}));
    project.git(&[
        "remote",
        "add",
        "origin",
        &format!("https://me:{OTHER}@example.org/a.git"),
    ]);
    let config = project
        .agent("agent")
        .tool("read", json!({"targets": [".git/config"]}));
    assert!(masked(config.ok()).contains("https://me:[masked:git-remote]@example.org/a.git"));
    masked(run(&project, "git remote -v"));
}

#[test]
fn env_files_are_found_wherever_and_whenever_they_appear() {
    for watch in ["native", "off"] {
        let project = project();
        project.configure(&format!("watch = \"{watch}\""));
        let mut rpc = project.rpc();
        let linked = project.home.join("elsewhere");
        std::os::unix::fs::symlink(&linked, project.path(".env.local")).unwrap();
        let files = [
            "local/a/b/.env",
            "app/prod.env",
            ".dev.vars",
            ".envrc",
            "app/.npmrc",
            ".env",
        ];
        let outside = [linked, project.home.join(".cargo/credentials.toml")];
        for (index, file) in files
            .map(|it| project.path(it))
            .iter()
            .chain(&outside)
            .enumerate()
        {
            project.write("notes", format!("made-up-000{index}"));
            let mut read = || rpc.call("fs.read", json!({"path": "notes"}))["content"].clone();
            assert_eq!(read(), format!("made-up-000{index}"));
            project.write(file, format!("KEY_{index}=made-up-000{index}\n"));
            assert_eq!(
                read(),
                format!("[masked:KEY_{index}]"),
                "{file:?} with {watch}"
            );
        }
        for denied in ["app/prod.env", ".dev.vars"] {
            assert_eq!(rpc.fail("fs.read", json!({"path": denied})).kind, "denied");
        }
    }
}

#[test]
fn a_value_that_the_command_itself_adds_is_masked_even_if_it_commits_it() {
    let project = project();
    let (first, second) = OTHER.split_at(5);
    let script = format!(
        "v={first}; v=${{v}}{second}; echo $v | tee leak; git add leak; \
         git -c user.name=a -c user.email=a@example.org commit -qm Leak; echo API_TOKEN=$v > .env"
    );
    assert!(masked(run(&project, &script)).contains("[masked:API_TOKEN#2]"));
    assert_not_stored(&project.project_state());
    project.stop();
    masked(run(&project, "cat leak"));
}

#[test]
fn a_linked_worktree_masks_the_secrets_of_the_main_one() {
    let main = project();
    main.git(&["worktree", "add", "-q", "../linked"]);
    masked(run(
        &Project::at(&main.scratch.join("linked")),
        "cat ../project/.env",
    ));
}

#[test]
fn a_removed_value_stays_masked_after_a_restart() {
    let project = project();
    run(&project, "cp .env copy; rm .env");
    project.stop();
    masked(project.rpc().call("fs.read", json!({"path": "copy"})));
    masked(run(&project, "cat copy"));
    assert_not_stored(&project.project_state());
}

#[test]
fn a_value_that_was_committed_first_is_left_alone_unless_its_file_is_denied() {
    let env =
        format!("DB_PASSWORD=shop-dev-password\nOLD_PASSWORD=shop-old-password\nAPI_TOKEN={KEY}\n");
    let project = Project::with_files(&[
        (".env", &env),
        ("compose.yml", "shop-dev-password\n"),
        ("gone", "shop-old-password\n"),
    ]);
    project.commit("Start");
    std::fs::remove_file(project.path("gone")).unwrap();
    for _ in 0..2 {
        let reply = masked(run(&project, "cat .env | tee copy"));
        assert!(reply.contains("=shop-dev-password\n") && reply.contains("=shop-old-password\n"));
        project.commit("Leak");
        project.stop();
    }
}

#[test]
fn search_history_and_outlines_show_no_part_of_a_value() {
    let project = project();
    let mut agent = project.agent("agent");
    agent.call("git.status", json!({}));
    let source = |last: u32| {
        format!(
            "def connect(a_long_name_that_pushes_the_value_to_where_git_cuts=\"{KEY}\"):\n{}    return {last}\n",
            "    pass\n".repeat(9)
        )
    };
    project.write("app.py", source(1));
    project.write("long.txt", format!("needle{}\n", KEY.repeat(400)));
    let utf16 = format!("\u{feff}needle {KEY}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect::<Vec<_>>();
    project.write("wide.txt", utf16);
    project.write(format!("needle-{KEY}"), "needle");
    project.commit(&format!("{}{}", "x".repeat(190), KEY.repeat(200)));
    project.write("app.py", source(2));
    for (tool, arguments) in [
        (
            "read",
            json!({"targets": ["app.py#connect", "app.py@HEAD", "wide.txt"]}),
        ),
        ("read", json!({"targets": ["#connect"]})),
        ("read", json!({"targets": ["long.txt"], "max": 200})),
        ("grep", json!({"pattern": "needle|pass", "context": 1})),
        ("grep", json!({"pattern": MARKER, "fixed": true})),
        ("git", json!({"op": "show", "max": 2000})),
        ("git", json!({"op": "log"})),
        ("git", json!({"op": "blame", "path": "app.py"})),
    ] {
        masked(agent.tool(tool, arguments).ok());
    }
    hidden(agent.tool("git", json!({"op": "diff"})).ok());
    hidden(agent.call("git.diff", json!({})));
    masked(agent.call("fs.scan", json!({})));
    masked(agent.call("search.grep", json!({"pattern": "connect"})));
    masked(
        agent
            .fail("fs.read", json!({"path": format!("no-{KEY}")}))
            .message,
    );
    assert_eq!(
        agent.call("search.grep", json!({"pattern": &KEY[..8]}))["total"],
        0
    );
}

#[test]
fn a_value_of_several_lines_keeps_the_line_numbers() {
    let key = format!("-----BEGIN KEY-----\n{KEY}\n{OTHER}\n-----END KEY-----");
    let project = Project::with_files(&[
        (".env", &format!("SIGNING_KEY=\"{key}\"\n")),
        ("copy", &format!("{key}\nlast\n")),
    ]);
    let found = project
        .rpc()
        .call("search.grep", json!({"pattern": "last", "context": 3}));
    assert_eq!(found["hits"][0]["line"], 5);
    masked(found);
    masked(run(
        &project,
        "python3 -c 'print(repr(open(\"copy\").read()))'",
    ));
}

#[test]
fn an_edit_keeps_the_value_behind_a_marker_and_writes_no_new_marker() {
    let project = project();
    let text = format!("API_TOKEN = \"{KEY}\"\nretries = 1\n");
    project.write("app.py", &text);
    project.write("notes", format!("{MARKER}\nold\n"));
    let mut agent = project.agent("agent");
    let mut edit = |arguments| agent.tool("edit", arguments);

    edit(json!({"path": "app.py", "old": "API_TOKEN", "new": "TOKEN"})).ok();
    edit(json!({"path": "app.py", "old": format!("{MARKER}\"\nretries = 1"), "new": format!("{MARKER}\" # a\nretries = 2")})).ok();
    let patch = format!(
        "--- a/app.py\n+++ b/app.py\n@@ -1,2 +1,2 @@\n TOKEN = \"{MARKER}\" # a\n-retries = 2\n+retries = 3\n"
    );
    edit(json!({"patch": patch})).ok();
    edit(json!({"patch": patch.replace(MARKER, KEY).replace("= 3", "= 4").replace("= 2", "= 3")}))
        .ok();
    edit(json!({"path": "notes", "old": "old", "new": "new"})).ok();
    assert_eq!(project.read("notes"), format!("{MARKER}\nnew\n"));

    for refused in [
        json!({"path": "new.py", "new": MARKER}),
        json!({"path": "app.py", "old": "retries = 4", "new": MARKER}),
        json!({"patch": format!("*** Begin Patch\n*** Add File: new.py\n+{MARKER}\n*** End Patch")}),
    ] {
        let error = edit(refused).err();
        assert!(
            error.contains(MARKER) && error.contains("Nothing was written"),
            "{error}"
        );
    }
    masked(
        edit(json!({"path": "app.py", "old": "TOKEN = \"x\" # a\nretries = 4", "new": ""})).err(),
    );
    let kept = format!("TOKEN = \"{KEY}\" # a\nretries = 4\n");
    assert_eq!(project.read("app.py"), kept);

    edit(json!({"path": "app.py", "old": format!("\"{MARKER}\""), "new": "load()"})).ok();
    assert_eq!(project.read("app.py"), "TOKEN = load() # a\nretries = 4\n");
    edit(json!({"undo": true})).ok();
    assert_eq!(project.read("app.py"), kept);
}

#[test]
fn a_tools_secret_is_masked_in_its_results_and_logs() {
    use base64::prelude::{BASE64_STANDARD, Engine};

    let project = project();
    let manifest = "name: echo\nenv:\n  - name: ACCOUNT\nfiles:\n  - name: say\n    type: write_invoke\n    handler: echo $ACCOUNT; echo $ACCOUNT >&2\n  - name: notes\n    type: passthrough\n";
    project.write(project.state.join("tools/echo/folder.yaml"), manifest);
    project.write(
        project.state.join("tools/echo/notes"),
        format!("a {OTHER} b"),
    );
    project.write(
        project.state.join("secrets.env"),
        format!("echo.ACCOUNT={OTHER}\n"),
    );
    let mut rpc = project.rpc();
    let decoded = |text: &serde_json::Value| {
        String::from_utf8(BASE64_STANDARD.decode(text.as_str().unwrap()).unwrap()).unwrap()
    };
    let reply = rpc.call(
        "registry.call",
        json!({"tool": "echo", "endpoint": "say", "input": "", "base64": true}),
    );
    assert_eq!(decoded(&reply["output"]), "[masked:echo.ACCOUNT]\n");
    masked(decoded(
        &rpc.call("registry.read", json!({"path": "tools/echo/say.log"}))["data"],
    ));
    let part = rpc.call(
        "registry.read",
        json!({"path": "tools/echo/notes", "offset": 10, "length": 99}),
    );
    assert_eq!(decoded(&part["data"]), "echo.ACCOUNT]**** b");
    let write = json!({"path": "tools/echo/notes", "data": BASE64_STANDARD.encode("[masked:echo.ACCOUNT]")});
    assert!(rpc.fail("registry.write", write).message.contains("marker"));
}

#[test]
fn a_value_that_arrives_in_two_reads_is_masked() {
    let project = project();
    let (first, second) = KEY.split_at(12);
    let script =
        format!("printf 'key {first}'; until test -e go; do sleep 0.01; done; echo {second}");
    let mut rpc = project.rpc();
    rpc.call("tool.run", json!({"cmd": script, "wait": 0}));
    wait_until("the first part", || {
        hidden(rpc.call("tool.logs", json!({"job": "1"}))).contains("key ")
    });
    project.write("go", "");
    let ended = rpc.call("tool.logs", json!({"job": "1", "wait": 60}));
    assert_eq!(ended["output"], format!("key {MARKER}\n"));
}

#[test]
fn a_dev_server_that_loads_the_env_file_starts() {
    let server = "import socket\nkey = open('.env').read().split('\"')[1]\nlistener = socket.socket(socket.AF_UNIX)\n\
                  listener.bind('server.sock')\nlistener.listen()\nprint('listening with', key, flush=True)\n\
                  listener.accept()[0].send(b'%d' % len(key))\n";
    let project = project();
    project.write("server.py", server);
    project.write(
        ".claude/settings.json",
        r#"{"permissions": {"deny": ["Read(.env)"]}}"#,
    );
    let mut rpc = project.rpc();
    rpc.call("tool.run", json!({"cmd": "python3 server.py", "wait": 0}));
    wait_until("the server", || {
        hidden(rpc.call("tool.logs", json!({"job": "1"}))).contains(MARKER)
    });
    let mut client = std::os::unix::net::UnixStream::connect(project.path("server.sock")).unwrap();
    assert_eq!(
        std::io::read_to_string(&mut client).unwrap(),
        KEY.len().to_string()
    );
}
