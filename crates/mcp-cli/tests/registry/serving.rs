use testkit::{Output, Project, Value, json};

use crate::{SHOUT, add_tool, assert_has};

fn evaluating(rest: &str) -> Project {
    let project = Project::new();
    add_tool(
        &project,
        "sh",
        &format!("files: [{{name: run, type: write_invoke, handler: 'eval \"$INPUT\"'}}]\n{rest}"),
    );
    project
}

#[test]
fn rpc_lists_and_calls() {
    let project = Project::new();
    add_tool(&project, "shout", SHOUT);
    add_tool(&project, "broken", "files:\n  - name: typeless\n");
    let mut rpc = project.rpc();
    let listed = rpc.call("registry.list", json!({}));
    assert_eq!(listed["tools"].as_array().unwrap().len(), 1);
    assert_eq!(
        listed["tools"][0]["endpoints"],
        json!([{"name": "loud", "kind": "write_invoke", "description": "Shout it"}])
    );
    assert_eq!(listed["errors"][0]["line"], 2);
    assert_has(
        listed["errors"][0]["message"].as_str().unwrap(),
        "broken/folder.yaml:2: missing field `type`",
    );

    let params = |endpoint, input| json!({"tool": "shout", "endpoint": endpoint, "input": input});
    assert_eq!(
        rpc.call("registry.call", params("loud", "hi")),
        json!({"ok": true, "output": "HI", "truncated": false})
    );
    let refused = rpc.call("registry.call", params("loud", "\n"));
    assert_eq!(refused["ok"], false);
    assert!(
        refused["output"]
            .as_str()
            .unwrap()
            .starts_with("[ERROR:INVALID_INPUT] ")
    );
    assert_eq!(
        rpc.fail("registry.call", params("upper", "hi")).kind,
        "not_found"
    );
}

#[test]
fn a_bridge_hears_of_a_new_tool_and_calls_it() {
    let project = Project::new();
    let mut bridge = project.bridge(&[]);
    let built_in = bridge.tool_names().len();
    add_tool(&project, "shout", SHOUT);
    bridge.wait_for(|message| message["method"] == "notifications/tools/list_changed");
    assert_eq!(bridge.tool_names()[built_in..], ["shout__loud"]);
    assert_eq!(
        bridge.tool("shout__loud", json!({"input": "hi"})).ok(),
        "HI"
    );
    assert_has(
        bridge.tool("shout__loud", json!({"input": ""})).err(),
        "[ERROR:INVALID_INPUT]",
    );
    assert_has(
        bridge.tool("shout__upper", json!({"input": "hi"})).err(),
        "there is no tool",
    );

    let mut read_only = project.bridge(&["--read-only"]);
    assert!(!read_only.tool_names().contains(&"shout__loud".to_owned()));
    read_only.tool("shout__loud", json!({"input": "hi"})).err();
}

#[test]
fn a_unified_tool_never_takes_a_built_in_name() {
    let project = Project::new();
    add_tool(&project, "git", SHOUT);
    add_tool(&project, "shout", SHOUT);
    let mut bridge = project.bridge(&["--tools", "unified"]);
    let names = bridge.tool_names().split_off(7);
    assert!(
        names[0].starts_with("git_") && names[1] == "shout",
        "{names:?}"
    );
    for name in names {
        assert_eq!(
            bridge
                .tool(&name, json!({"action": "loud", "input": "hi"}))
                .ok(),
            "HI"
        );
    }
}

#[test]
fn fifty_calls_over_one_connection_run_at_once() {
    let project = evaluating("");
    let meet = r#"cd "$MCP_CLI_STATE"; mktemp -p . > /dev/null; until set -- *; [ $# = 50 ]; do sleep 0.2; done"#;
    project.configure("[registry]\ntimeout = 120");
    let mut rpc = project.rpc();
    for _ in 0..50 {
        rpc.send(
            "registry.call",
            json!({"tool": "sh", "endpoint": "run", "input": meet}),
        )
        .unwrap();
    }
    let responses = std::iter::repeat_with(|| rpc.receive().unwrap())
        .filter(|message| message.get("id").is_some());
    for response in responses.take(50) {
        assert_eq!(response["result"]["ok"], true, "{response}");
    }
}

#[test]
fn the_configuration_applies_at_once() {
    let project = evaluating("");
    project.write("private/file", "text");
    let call = |script: &str| project.cli(&["tool", "call", "sh", "run", script]);
    let read = r#"cat "$MCP_CLI_ROOT/private/file""#;
    assert_eq!(call(read).ok(), "text");
    project.configure("[sandbox]\nhide = [\"private\"]");
    assert_has(call(read).stderr, "[ERROR:HANDLER]");
    project.configure("[registry]\ntimeout = 0.2");
    let timed_out = call("sleep 600");
    assert_eq!(timed_out.code, Some(1));
    assert_eq!(
        timed_out.stderr,
        "[ERROR:TIMEOUT] `run` did not finish within 0.2 s, and was ended\n"
    );
    assert_has(
        project.cli(&["tool", "log", "sh", "run"]).ok(),
        "\nexit: error\n",
    );
}

#[test]
fn variables_come_from_the_caller_less_the_agents_keys_and_never_from_the_daemon() {
    let project = evaluating("env: [{name: TOKEN}, {name: ANTHROPIC_API_KEY}]");
    let script = "echo $TOKEN,$ANTHROPIC_API_KEY";
    let mut starter = project.cli_command();
    starter
        .args(["tool", "call", "sh", "run", script])
        .env("TOKEN", "mine")
        .env("ANTHROPIC_API_KEY", "agent's");
    assert_eq!(Output::of(&mut starter, b"").ok(), "mine,\n");
    assert_eq!(
        project.rpc().call(
            "registry.call",
            json!({"tool": "sh", "endpoint": "run", "input": script})
        )["output"],
        ",\n"
    );
}

#[test]
fn ten_megabytes_pass_and_more_than_a_frame_is_refused_or_marked() {
    let project = evaluating("");
    add_tool(
        &project,
        "big",
        "files: [{name: copy, type: write_invoke, handler: cat}, {name: twice, type: write_invoke, pipe: [copy, copy]}]",
    );
    let pipe = |bytes| {
        Output::of(
            project
                .cli_command()
                .args(["tool", "call", "big", "twice", "-"]),
            &vec![b'x'; bytes],
        )
    };
    assert_eq!(pipe(10 << 20).ok().len(), 10 << 20);
    let refused = pipe(13 << 20);
    assert!(
        refused.code == Some(1) && refused.stdout.is_empty(),
        "{}",
        refused.stderr
    );
    let cut = project.cli(&["tool", "call", "sh", "run", "head -c 20000000 /dev/zero"]);
    assert_has(cut.stderr, "its output was cut");
}

#[test]
fn schema_prints_every_view() {
    let project = Project::new();
    add_tool(&project, "shout", SHOUT);
    let view = |format| project.cli(&["tool", "schema", "--format", format]).ok();
    let first = |format| serde_json::from_str::<Value>(&view(format)).unwrap()[0].take();
    assert_eq!(
        first("anthropic")["input_schema"]["properties"]["input"]["minLength"],
        1
    );
    assert_eq!(first("mcp")["inputSchema"]["required"], json!(["input"]));
    assert_eq!(
        first("unified")["input_schema"]["properties"]["action"]["enum"],
        json!(["loud"])
    );
    assert_has(
        view("manifest"),
        "echo NAME > .livefolders/tools/shout/loud && cat ",
    );
    assert_has(view("how-to"), "- **loud** (`write_invoke`)");
    assert_has(
        project.cli(&["tool", "list"]).ok(),
        "\n  - loud INPUT — Shout it\n",
    );
}

#[test]
fn a_projects_tool_runs_only_after_trust() {
    let project = Project::with_files(&[(".mcp-cli/tools/shout/folder.yaml", SHOUT)]);
    let call = || {
        project
            .agent("a")
            .tool("shout__loud", json!({"input": "hi"}))
    };
    assert_has(call().err(), "run `mcp-cli trust`");
    assert_has(project.cli(&["trust"]).stderr, "Pass --yes");
    call().err();
    project.cli(&["trust", "--yes"]).ok();
    assert_eq!(call().ok(), "HI");

    project.write(
        ".mcp-cli/tools/shout/folder.yaml",
        format!("{SHOUT}network: true"),
    );
    assert_has(call().err(), "it now asks to use the network");
    assert_has(
        Output::of(project.cli_command().arg("trust"), b"y\n").ok(),
        "  - use the network\n",
    );
    assert_eq!(call().ok(), "HI");
    project.cli(&["trust", "--revoke"]).ok();
    call().err();
}

#[test]
fn doctor_fails_on_a_broken_manifest_and_warns_of_unknown_keys() {
    let project = Project::new();
    add_tool(&project, "odd", &format!("{SHOUT}colour: red"));
    add_tool(&project, "broken", "files: 3");
    let doctor = project.cli(&["doctor"]);
    assert_eq!(doctor.code, Some(1));
    assert_has(&doctor.stdout, "[FAIL] tool broken — ");
    assert_has(
        &doctor.stdout,
        "[WARN] tool odd — unknown key `colour` is ignored",
    );
}

#[test]
#[cfg(target_os = "linux")]
fn strict_mode_runs_nothing_where_nothing_can_confine() {
    let project = evaluating("");
    // The sandbox marks its processes with this limit, and so cannot work under it.
    let mut start = project.command("bash");
    start
        .args(["-c", "ulimit -x 0; exec \"$0\" call ping"])
        .arg(testkit::program("mcp-cli"));
    Output::of(&mut start, b"").ok();
    let call = || project.cli(&["tool", "call", "sh", "run", r#"touch "$MCP_CLI_ROOT/ran""#]);
    assert_has(call().stderr, "[ERROR:SPAWN] cannot confine");
    assert!(!project.path("ran").exists());
    project.configure("[sandbox]\nmode = \"warn\"");
    call().ok();
    assert!(project.path("ran").exists());
}

#[test]
fn the_rest_of_a_long_reply_is_read_without_running_the_handler_again() {
    let project = evaluating("");
    let mut rpc = project.rpc();
    let count = "echo >> \"$MCP_CLI_STATE/runs\"";
    let numbers: String = (1..=20_000).map(|n| format!("{n}\n")).collect();
    for (script, whole) in [
        ("seq 20000", numbers.clone()),
        ("seq 20000 | tr '\\n' ,", numbers.replace('\n', ",")),
    ] {
        let mut reply = rpc
            .tool("sh__run", json!({"input": format!("{count}; {script}")}))
            .ok();
        project.stop();
        rpc = project.rpc();
        let mut gathered = String::new();
        loop {
            assert!(reply.len() <= 36_000);
            let page = reply
                .strip_prefix("==> ")
                .map_or(&reply[..], |rest| rest.split_once('\n').unwrap().1);
            let (text, notice) = page.rsplit_once("\n[").unwrap_or((page, ""));
            gathered += text;
            if whole.ends_with('\n') && !text.ends_with('\n') {
                gathered.push('\n');
            }
            let Some((_, call)) = notice.split_once("; read ") else {
                break;
            };
            let mut words = call.split([' ', ']', ',']);
            let target = words.next().unwrap();
            let skip = words
                .find_map(|word| word.strip_prefix("skip="))
                .unwrap_or("0");
            reply = rpc
                .tool("read", json!({"targets": [target], "skip": skip}))
                .ok();
        }
        assert!(gathered == whole, "{script}: {} bytes", gathered.len());
    }
    let runs = rpc.tool(
        "sh__run",
        json!({"input": "wc -l < \"$MCP_CLI_STATE/runs\""}),
    );
    assert_eq!(runs.ok().trim(), "2");
    assert_has(
        rpc.tool("grep", json!({"pattern": "^19999$", "path": "log:r1"}))
            .ok(),
        "19999",
    );

    let mut bridge = project.bridge(&["--tools", "rpc"]);
    let call = json!({"tool": "sh", "endpoint": "run", "input": "seq 20000 | tr '\\n' ,"});
    assert_has(
        bridge.tool("registry_call", call).ok(),
        "tool_logs with job r3",
    );
    assert_has(
        bridge
            .tool("tool_logs", json!({"job": "r3", "skip": 27}))
            .ok(),
        "19999,20000,",
    );
}

#[test]
fn status_and_stats_show_the_registry() {
    let project = Project::new();
    add_tool(&project, "shout", SHOUT);
    add_tool(&project, "broken", "files: 3");
    assert_has(
        project.cli(&["status"]).ok(),
        "Registry\n  shout: 1 endpoint, your own\n  broken: not loaded: ",
    );
    project.cli(&["tool", "call", "shout", "loud", ""]);
    project
        .bridge(&[])
        .tool("shout__loud", json!({"input": "a"}));
    let stats = project.cli(&["stats"]).ok();
    let row = stats
        .lines()
        .find_map(|it| it.strip_prefix("registry.call shout/loud"));
    assert_eq!(
        Vec::from_iter(row.unwrap().split_whitespace().take(2)),
        ["2", "1"]
    );
}

#[test]
fn a_failing_handlers_stdout_is_masked() {
    let project = Project::new();
    project.write(
        project.state.join("secrets.env"),
        "KEY=kq83-nf02-zzt7-4hd9\n",
    );
    let manifest =
        "env: [{name: KEY}]\nfiles: [{name: a, type: read_invoke, handler: 'echo $KEY; false'}]";
    add_tool(&project, "t", manifest);
    assert_has(
        project.cli(&["tool", "call", "t", "a"]).stderr,
        "\nstdout:\n[masked:KEY]\n",
    );
}

#[test]
fn a_handler_reads_the_history_of_a_linked_worktree() {
    let project = evaluating("");
    project.write("a", "");
    project.commit("First");
    let linked = project.scratch.join("linked");
    project.git(&["worktree", "add", "-q", linked.to_str().unwrap()]);
    let cli =
        |words: &[&str]| Output::of(project.cli_command().current_dir(&linked).args(words), b"");
    let log = cli(&[
        "tool",
        "call",
        "sh",
        "run",
        r#"git -C "$MCP_CLI_ROOT" log --format=%s"#,
    ]);
    cli(&["stop"]);
    assert_eq!(log.ok(), "First\n");
}
