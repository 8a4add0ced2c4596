//! A client that can show a form asks the user for a grant, and only a person's yes gives it.
#![cfg(target_os = "linux")]

use testkit::{Bridge, Project, ToolText, Value, json, program};

const SCRIPT: &str = "echo ran >>runs; touch ~/data/new";

fn start() -> (Project, Bridge) {
    let project = Project::new();
    project.write(project.home.join("data/old"), "");
    let bridge = Bridge::spawn(&mut project.command(program("mcp-cli-bridge")));
    (project, bridge)
}

fn check_form(project: &Project, params: &Value) {
    let command = format!("mcp-cli allow write {}/data", project.home.display());
    assert!(
        params["message"].as_str().unwrap().contains(&command),
        "{params}"
    );
    assert_eq!(params["requestedSchema"]["required"], json!(["allow"]));
}

#[test]
fn only_an_accepted_yes_grants_and_the_user_is_asked_once() {
    for (answer, is_granted) in [
        (
            json!({"action": "accept", "content": {"allow": "yes"}}),
            true,
        ),
        (
            json!({"action": "accept", "content": {"allow": "no"}}),
            false,
        ),
        (json!({"action": "accept", "content": {}}), false),
        (
            json!({"action": "decline", "content": {"allow": "yes"}}),
            false,
        ),
        (json!({"action": "cancel"}), false),
    ] {
        let (project, mut bridge) = start();
        bridge.initialize(json!({"elicitation": {"form": {}}}));
        let call = bridge.send(
            "tools/call",
            json!({"name": "run", "arguments": {"cmd": SCRIPT}}),
        );
        let form = bridge.wait_for(|it| it["method"] == "elicitation/create");
        check_form(&project, &form["params"]);
        bridge.write(&json!({"jsonrpc": "2.0", "id": form["id"], "result": answer}));
        let reply = ToolText::of(&bridge.result_of(call)).ok();
        assert_eq!(
            reply.ends_with("Run the command again"),
            is_granted,
            "{reply}"
        );
        assert_eq!(
            bridge
                .tool("run", json!({"cmd": SCRIPT}))
                .ok()
                .starts_with("exit 0"),
            is_granted
        );
    }
}

#[test]
fn a_client_without_initialize_answers_by_calling_again_and_the_command_runs_once() {
    let (project, mut bridge) = start();
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientInfo": {"name": "test", "version": "1"},
        "io.modelcontextprotocol/clientCapabilities": {"elicitation": {"form": {}}},
    });
    let mut call = json!({"name": "run", "arguments": {"cmd": SCRIPT}, "_meta": meta});
    let asked = bridge.request("tools/call", call.clone());
    check_form(&project, &asked["inputRequests"]["grant"]["params"]);
    call["requestState"] = asked["requestState"].clone();
    call["inputResponses"] = json!({"grant": {"action": "accept", "content": {"allow": "yes"}}});
    assert!(
        ToolText::of(&bridge.request("tools/call", call))
            .ok()
            .ends_with("Run the command again")
    );
    assert_eq!(project.read("runs"), "ran\n");
    assert!(project.cli(&["allow"]).ok().starts_with("Granted to"));
}
