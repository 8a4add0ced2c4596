use std::fs::File;

use testkit::{Project, wait_until};

use crate::{add_tool, assert_has, python};

const ENDPOINTS: &str = r#"
env: [{name: REGION, default: two words}]
files:
  - {name: locate, type: write_invoke, handler: 'livefolders mcp call atlas locate --arg city="$INPUT"'}
  - {name: sh, type: write_invoke, handler: 'eval "$INPUT"'}
"#;

fn call(project: &Project, endpoint: &str, input: &str) -> String {
    let output = project.cli(&["tool", "call", "atlas", endpoint, input]);
    output.stdout + &output.stderr
}

#[test]
fn a_server_on_the_official_sdk_is_wrapped_and_stays_resident() {
    let project = Project::new();
    project.configure("[registry]\ntimeout = 150");
    let server = format!(
        "mcp: {{server: atlas, command: '{}', args: [atlas.py, $REGION]}}",
        python()
    );
    project.write(
        "source/folder.yaml",
        format!("name: atlas\n{server}{ENDPOINTS}"),
    );
    project.write("source/atlas.py", include_str!("atlas.py"));
    assert_has(
        project.cli(&["tool", "install", "source", "--yes"]).ok(),
        "with the network and a private cache",
    );
    let ask = |arguments: &str| call(&project, "sh", &format!("livefolders mcp call {arguments}"));

    assert_eq!(
        call(&project, "locate", "São Paulo=\"$(x)\"\n"),
        "found São Paulo=\"$(x)\"\n"
    );
    let instance = ask("atlas instance");
    assert!(instance.ends_with(" two words\n"), "{instance}");
    assert_eq!(
        ask("atlas route --arg postcode=1000 --arg days=2 --arg budget=9.5 --arg scenic=true"),
        "('1000', 2, 9.5, True)\n"
    );
    assert_has(
        project.cli(&["tool", "list", "atlas"]).ok(),
        "route(postcode: string, days: integer, budget?: number | null, scenic?: boolean)\n    Plans a route.\n",
    );
    assert_eq!(ask("atlas neighbours"), "north\nsouth\n");
    let both = "atlas meet --arg name=a > $TMPDIR/a & livefolders mcp call atlas meet --arg name=b; wait; cat $TMPDIR/a";
    assert_eq!(ask(both), "b\na\n");
    assert_has(
        ask("atlas locate"),
        "[ERROR:HANDLER] Error executing tool locate",
    );
    assert_eq!(
        ask("other locate"),
        "[ERROR:HANDLER] this tool can call only its own server, `atlas`, not `other`\n"
    );
    project.write(project.scratch.join("private"), "");
    assert_eq!(
        ask(&format!(
            "atlas readable --arg path={}/private",
            project.scratch.display()
        )),
        "no\n"
    );
    assert_eq!(ask("atlas readable --arg path=atlas.py"), "yes\n");
    assert_eq!(ask("atlas instance"), instance);

    let crash = ask("atlas crash");
    assert!(
        crash.starts_with("[ERROR:HANDLER] the MCP server exited")
            && crash.ends_with("last words\n"),
        "{crash}"
    );
    let restarted = ask("atlas instance");
    assert!(
        restarted != instance && restarted.ends_with(" two words\n"),
        "{restarted}"
    );
}

#[test]
fn a_server_starts_at_the_first_call_and_ends_with_its_tool() {
    let project = Project::new();
    project.configure("[registry]\ntimeout = 1");
    // It never answers, and holds a lock for as long as it lives.
    let server = r#"mcp: {server: atlas, command: sh, args: [-c, 'exec flock "$MCP_CLI_STATE/held" sleep 600']}"#;
    add_tool(&project, "atlas", &format!("{server}{ENDPOINTS}"));
    let held = project.state.join("state/atlas/held");
    let is_running = || File::open(&held).is_ok_and(|file| file.try_lock().is_err());
    call(&project, "sh", "true");
    assert!(!held.exists());

    wait_until("a call starts the server", || {
        assert_has(call(&project, "locate", "x"), "[ERROR:TIMEOUT]");
        is_running()
    });
    project.cli(&["tool", "remove", "atlas"]).ok();
    wait_until("the server has ended", || !is_running());
}

#[test]
fn a_missing_server_program_is_named() {
    let project = Project::new();
    add_tool(
        &project,
        "atlas",
        &format!("mcp: {{server: atlas, command: no-such-program}}{ENDPOINTS}"),
    );
    assert_has(
        call(&project, "locate", "x"),
        "[ERROR:HANDLER] cannot start the MCP server: cannot run no-such-program",
    );
}

#[test]
fn a_server_is_given_the_types_that_it_lists() {
    // Unlike the SDK, this server converts nothing. It lists its tools in two pages.
    const SERVER: &str = r#"
import json, sys
fields = {"n": {"type": "integer"}, "zip": {"type": "string"}, "all": {"type": "boolean"}}
echo = {"name": "echo", "description": "Repeats.\nMore.", "inputSchema": {"properties": fields, "required": ["n"]}}
for line in sys.stdin:
    request = json.loads(line)
    params = request.get("params", {})
    reply = {"result": {}}
    if request["method"] == "tools/list":
        reply["result"] = {"tools": [echo]} if "cursor" in params else {"tools": [{"name": "first"}], "nextCursor": "2"}
    elif params.get("name") == "echo":
        reply["result"] = {"content": [{"text": json.dumps(params["arguments"], sort_keys=True)}]}
    elif "name" in params:
        reply = {"error": {"message": "unknown tool"}}
    if "id" in request:
        print(json.dumps({"id": request["id"], **reply}), flush=True)
"#;
    let project = Project::new();
    project.configure("[registry]\ntimeout = 150");
    add_tool(
        &project,
        "atlas",
        &format!("mcp: {{server: atlas, command: python3, args: [server.py]}}{ENDPOINTS}"),
    );
    project.write(project.state.join("tools/atlas/server.py"), SERVER);
    let ask = |arguments: &str| call(&project, "sh", &format!("livefolders mcp {arguments}"));

    let listing = "first()\necho(n: integer, zip?: string, all?: boolean)\n  Repeats.\n";
    assert_has(
        project.cli(&["tool", "list", "atlas"]).ok(),
        "\n  first()\n  echo(n: integer, ",
    );
    assert_eq!(ask("list"), listing);
    for (options, sent) in [
        (
            "--arg n=5 --arg zip=90210 --arg=all=true",
            r#"{"all": true, "n": 5, "zip": "90210"}"#,
        ),
        ("--argjson other='[1, \"=\"]'", r#"{"other": [1, "="]}"#),
        (
            "--args '{\"n\": 1, \"zip\": 2}' --arg n=3",
            r#"{"n": 3, "zip": 2}"#,
        ),
        ("--args - <<END\n{\"n\": 1.5}\nEND\n", r#"{"n": 1.5}"#),
    ] {
        assert_eq!(ask(&format!("call atlas echo {options}")).trim_end(), sent);
    }
    assert_has(
        ask("call atlas echo --argjson n=x"),
        "--argjson n is not JSON",
    );
    assert_has(
        ask("call atlas ecko"),
        "no tool `ecko`; choose from: first, echo",
    );
}
