//! Tool lists, concurrent calls, and the official SDK as a client.

use testkit::{Output, Project, Value, json, program, wait_until};

use crate::{read, start_slow_call};

#[test]
fn a_slow_call_reports_progress_blocks_no_other_and_can_be_cancelled() {
    let project = Project::with_files(&[("a.txt", "alpha\n")]);
    let mut bridge = project.bridge(&[]);
    let id = start_slow_call(&project, &mut bridge);
    assert!(read(&mut bridge, "a.txt").contains("alpha"));
    bridge.wait_for(|message| message["params"]["progressToken"] == "slow");

    let mut rpc = project.rpc();
    let mut running_jobs = || rpc.call("daemon.status", json!({}))["running_jobs"].clone();
    assert_eq!(running_jobs(), 1);
    bridge.write(&json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": id}}));
    wait_until("the command has ended", || running_jobs() == 0);
    assert!(read(&mut bridge, "a.txt").contains("alpha"));
}

#[test]
fn read_only_neither_lists_nor_runs_a_tool_that_writes() {
    let project = Project::new();
    let mut bridge = project.bridge(&["--read-only"]);
    assert_eq!(bridge.tool_names(), ["read", "grep", "find", "git", "code"]);
    bridge
        .tool("edit", json!({"edits": [{"path": "new", "new": "x"}]}))
        .err();
    bridge.tool("run", json!({"cmd": "touch new"})).err();
    assert!(!project.path("new").exists());
}

#[test]
fn a_request_over_the_frame_limit_is_refused_and_the_bridge_lives() {
    let project = Project::with_files(&[("a.txt", "alpha\n")]);
    let mut bridge = project.bridge(&[]);
    assert!(
        bridge
            .tool("grep", json!({"pattern": "x".repeat(17 << 20)}))
            .err()
            .contains("16 MiB")
    );
    read(&mut bridge, "a.txt");
}

#[track_caller]
fn assert_plain(schema: &Value) {
    for keyword in ["oneOf", "anyOf", "allOf", "$ref", "const", "format"] {
        assert!(schema.get(keyword).is_none(), "{keyword} in {schema}");
    }
    match schema["type"].as_str() {
        Some("array") => assert_plain(&schema["items"]),
        Some("object") => schema["properties"]
            .as_object()
            .unwrap()
            .values()
            .for_each(assert_plain),
        Some(_) => {}
        None => panic!("no single type in {schema}"),
    }
}

#[test]
fn every_tool_set_has_plain_schemas_and_rpc_tools_answer_in_json() {
    let project = Project::with_files(&[("a.txt", "alpha\n")]);
    for set in ["agent", "unified", "rpc"] {
        let mut bridge = project.bridge(&["--tools", set]);
        let listed = bridge.request("tools/list", json!({}));
        listed["tools"]
            .as_array()
            .unwrap()
            .iter()
            .for_each(|tool| assert_plain(&tool["inputSchema"]));
        assert_eq!(
            bridge.tool_names().contains(&"search_grep".into()),
            set == "rpc"
        );
    }
    let reply = project.bridge(&["--tools", "rpc"]).request(
        "tools/call",
        json!({"name": "fs_read", "arguments": {"path": "a.txt"}}),
    );
    assert!(reply.get("structuredContent").is_none());
    assert_eq!(
        serde_json::from_str::<Value>(reply["content"][0]["text"].as_str().unwrap()).unwrap()["content"],
        "alpha\n"
    );
}

fn serve_the_python_sdk(mode: &str) {
    let mut project = Project::new();
    project.root.push("my app");
    project.write("a.txt", "alpha\n");
    let python = std::env::var_os("MCP_CLI_TEST_PYTHON")
        .expect("set MCP_CLI_TEST_PYTHON to a Python with the mcp package, as scripts/test does");
    let client = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/bridge/sdk_client.py");
    Output::of(
        project
            .command(python)
            .arg(client)
            .arg(program("mcp-cli-bridge"))
            .arg(mode),
        b"",
    )
    .ok();
}

#[test]
fn the_python_sdk_is_served_after_initialize() {
    serve_the_python_sdk("legacy");
}

#[test]
fn the_python_sdk_is_served_after_discover() {
    serve_the_python_sdk("auto");
}
