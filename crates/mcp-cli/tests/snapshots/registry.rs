//! `folder.yaml` tools, through MCP, RPC and the command line.

use crate::fixture::shop;
use crate::transcript::Transcript;

const GREETER: &str = r#"
description: Greets people
version: "2"
files:
  - name: hello
    type: write_invoke
    description: Greet someone
    input: {type: string, min_length: 2}
    handler: echo "hello $INPUT"; echo polite >&2
  - name: order
    type: write_invoke
    input: {type: json, schema: {type: object, required: [item], properties: {item: {type: string}}}}
    handler: cat
  - {name: count, type: write_invoke, handler: 'seq "$INPUT"'}
  - {name: wide, type: read_invoke, handler: "seq 20000 | tr -d '\\n'"}
  - {name: quiet, type: read_invoke, handler: "true"}
  - {name: bytes, type: read_invoke, handler: "printf '\\000\\000\\000'"}
  - {name: fail, type: read_invoke, handler: "echo it broke >&2; exit 2"}
  - {name: slow, type: read_invoke, timeout: 0.1, handler: exec sleep 600}
  - {name: upper, type: write_invoke, hidden: true, handler: tr a-z A-Z}
  - {name: shout, type: write_invoke, pipe: [hello, upper]}
  - {name: memo, type: passthrough, content: "a memo\n"}
  - {name: motto, type: readonly, content: "be kind\n"}
"#;

const KEYED: &str = r#"
name: keyed
description: Needs a key
env: [{name: SHOP_KEY, description: From the shop, required: true}]
sandbox: {network: true}
files: [{name: key, type: read_invoke, description: Print the key, handler: 'echo "$SHOP_KEY"'}]
"#;

/// The project, for a user who has the tool `greeter` and a manifest that does not load.
fn shop_with_tools() -> Transcript {
    let transcript = shop();
    let (project, tools) = (&transcript.project, transcript.project.state.join("tools"));
    project.write(tools.join("greeter/folder.yaml"), GREETER);
    let broken = "files: [{name: a, type: sometimes}]\n";
    project.write(tools.join("broken/folder.yaml"), broken);
    transcript
}

#[test]
fn as_mcp_tools() {
    let script = r##"
        rpc mcp.list
        > greeter__hello {"input": "you"}
        > greeter__hello {"input": "x"}
        > greeter__hello {"name": "you"}
        > greeter__order {"item": "tea"}
        > greeter__order {"item": 1}
        > greeter__shout {"input": "you"}
        > greeter__quiet
        > greeter__bytes
        > greeter__fail
        > greeter__slow
        > greeter__upper {"input": "a"}
        > broken__a
        >~ greeter__count {"input": "20000"}
        > read {"targets": ["log:r1:19999-20000"]}
        >~ greeter__wide
        bridge --tools unified
        rpc session.open {"id": "a", "tools": "unified"}
        rpc mcp.list
        > greeter {"action": "hello", "input": "you"}
        > greeter {"action": "nope"}
        > greeter
        bridge --tools rpc
        > registry_call {"tool": "greeter", "endpoint": "count", "input": "20000"}
        > tool_logs {"job": "r3", "limit": 2}
        > registry_call {"tool": "greeter", "endpoint": "wide"}
    "##;
    let built_in = r#"(?m)^    \{"name":"(read|grep|git|code|edit|run)",.*"#;
    let transcript = shop_with_tools().redact(built_in, "    <$1>");
    transcript.play(script).check("registry_tools");
}

#[test]
fn over_rpc() {
    let script = r##"
        rpc registry.list
        rpc registry.call {"tool": "greeter", "endpoint": "hello", "input": "you"}
        rpc registry.call {"tool": "greeter", "endpoint": "order", "input": {"item": "tea"}}
        rpc registry.call {"tool": "greeter", "endpoint": "hello", "input": "eW91", "base64": true}
        rpc registry.call {"tool": "greeter", "endpoint": "hello", "input": "!", "base64": true}
        rpc registry.call {"tool": "greeter", "endpoint": "fail"}
        rpc registry.call {"tool": "greeter", "endpoint": "motto"}
        rpc registry.call {"tool": "greeter", "endpoint": "motto", "input": "a"}
        rpc registry.call {"tool": "greeter", "endpoint": "nope"}
        rpc registry.call {"tool": "greter", "endpoint": "hello"}
        rpc registry.call {"tool": "broken", "endpoint": "a"}
        rpc registry.schema {"format": "manifest", "tool": "greeter", "mount": "/mnt"}
        rpc registry.schema {"format": "mcp", "tool": "nope"}
        rpc registry.schema {"format": "nope"}
        rpc registry.server {"tool": "greeter"}
        rpc registry.entries
        rpc registry.entries {"path": "tools/greeter"}
        rpc registry.entries {"path": "tools/nope"}
        rpc registry.read {"path": "tools/greeter/motto", "offset": 3, "length": 4}
        rpc registry.read {"path": "tools/greeter/nope"}
        rpc registry.write {"path": "tools/greeter/memo", "data": "bW9yZQ=="}
        rpc registry.write {"path": "tools/greeter/memo", "data": "QQ==", "truncate": 3, "offset": 0}
        rpc registry.read {"path": "tools/greeter/memo"}
        rpc registry.write {"path": "tools/greeter/motto", "data": "QQ=="}
        rpc registry.write {"path": "tools/greeter/extra", "data": "QQ=="}
        rpc registry.remove {"path": "tools/greeter/extra"}
        rpc registry.remove {"path": "tools/greeter/motto"}
    "##;
    // A log's size depends on the digits of its duration.
    let transcript = shop_with_tools().redact(r#"(\.log",.*"size":)[1-9]\d*"#, "${1}<n>");
    transcript.play(script).check("registry_rpc");
}

#[test]
fn calling_from_the_command_line() {
    let script = r##"
        $ mcp-cli tool list
        $ mcp-cli tool log greeter hello
        $ mcp-cli tool call greeter hello you
        $ mcp-cli tool log greeter hello
        $ echo piped | mcp-cli tool call greeter hello -
        $ mcp-cli tool call greeter bytes
        $ mcp-cli tool call greeter fail
        $ mcp-cli tool call greeter nope
        $ mcp-cli tool log nope nope
    "##;
    shop_with_tools().play(script).check("registry_cli_calls");
}

#[test]
fn installing_and_trusting() {
    let script = r##"
        $ mcp-cli tool list
        $ mcp-cli tool update
        $ mcp-cli tool install <tmp>/keyed
        $ echo no | mcp-cli tool install <tmp>/keyed
        $ printf 'y\nopen-sesame\n' | mcp-cli tool install <tmp>/keyed
        $ mcp-cli tool call keyed key
        $ mcp-cli tool install <tmp>/keyed --yes
        $ mcp-cli tool schema
        $ mcp-cli tool schema keyed --format anthropic
        $ mcp-cli tool schema --format unified
        $ mcp-cli tool schema --format manifest --mount /mnt
        $ mcp-cli tool schema --format how-to
        $ mcp-cli tool schema --format json
        ! cd ../keyed; git init -q -b main; commit First
        $ mcp-cli tool install file://<tmp>/keyed --name cloned --yes
        $ mcp-cli tool list
        rpc registry.list
        ! cd ../keyed; sed 's|network: true|network: true, fs: {read: [/opt]}|' folder.yaml > new; mv new folder.yaml
        $ mcp-cli tool update keyed
        $ mcp-cli tool update --yes
        $ mcp-cli tool update nope
        ! echo '# Mine.' >> "$MCP_CLI_HOME/tools/keyed/folder.yaml"
        $ mcp-cli tool update keyed
        $ mcp-cli tool update keyed --force
        $ mcp-cli tool remove keyed
        $ mcp-cli tool remove cloned --purge
        $ mcp-cli tool remove nope
        $ mcp-cli tool install <tmp>/home
        # A project's own tools
        ! mkdir -p .mcp-cli/tools/own .mcp-cli/tools/plain; cp ../keyed/folder.yaml .mcp-cli/tools/own; echo 'files: []' > .mcp-cli/tools/plain/folder.yaml
        $ mcp-cli tool call own key
        $ mcp-cli trust --revoke
        $ mcp-cli trust
        $ echo y | mcp-cli trust
        $ mcp-cli tool list
        $ SHOP_KEY=from-the-caller mcp-cli tool call own key
        $ mcp-cli trust --revoke
    "##;
    let transcript = shop();
    transcript.project.write("../keyed/folder.yaml", KEYED);
    transcript.play(script).check("registry_cli_install");
}

#[test]
fn creating() {
    let script = r##"
        $ mcp-cli tool new mine
        $ mcp-cli tool call mine greet world
        $ mcp-cli tool list mine
        $ mcp-cli tool list nope
        $ mcp-cli tool new mine
        $ mcp-cli tool new mine --project
        $ mcp-cli tool new 'two words'
        $ mcp-cli tool new ours --project
        $ mcp-cli trust --yes
        $ mcp-cli tool call ours greet world
        $ mcp-cli tool remove mine
    "##;
    shop().play(script).check("registry_cli_new");
}
