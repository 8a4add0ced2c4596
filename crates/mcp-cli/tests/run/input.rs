//! Text for a job's stdin.

use testkit::{Project, json};

use crate::run;

const NO_INPUT: &str = "note: it ended on a prompt, and had no input";

#[test]
fn git_add_asks_and_is_answered() {
    let project = Project::with_files(&[("a", "1\n"), ("b", "1\n")]);
    project.commit("first");
    project.write("a", "2\n");
    project.write("b", "2\n");
    assert!(run(&project, "git add -p").contains(NO_INPUT));

    let mut agent = project.agent("agent");
    let reply = agent
        .tool("run", json!({"cmd": "git add -p", "input": "n\n"}))
        .ok();
    assert!(
        reply.contains("waits for input") && reply.contains("+++ b/b"),
        "{reply}"
    );
    let reply = agent.tool("run", json!({"job": 2, "input": "y\n"})).ok();
    assert!(
        reply.starts_with("exit 0") && !reply.contains(NO_INPUT),
        "{reply}"
    );
    assert_eq!(project.git(&["diff", "--cached", "--name-only"]), "b\n");
}

#[test]
fn a_debugger_is_driven_one_call_at_a_time() {
    let project = Project::with_files(&[("a.py", "n = 6 * 7\nprint('end')\n")]);
    assert!(run(&project, "python3 -m pdb a.py").contains(NO_INPUT));

    let mut rpc = project.rpc();
    let reply = rpc.call(
        "tool.run",
        json!({"cmd": "python3 -m pdb a.py", "input": "next\n"}),
    );
    assert_eq!(reply["waits_for_input"], true, "{reply}");
    let reply = rpc.call("tool.input", json!({"job": "2", "input": "p n\n"}));
    assert_eq!(reply["output"], "42\n(Pdb) \n");
    let reply = rpc.call("tool.input", json!({"job": "2", "input": ""}));
    assert_eq!(reply["exit_code"], 0);
}

#[test]
#[cfg_attr(target_os = "macos", ignore = "it needs /proc")]
fn a_call_returns_when_the_command_wants_more_and_not_while_it_works() {
    let project = Project::new();
    let mut rpc = project.rpc();
    let mut start = |cmd: &str| rpc.call("tool.run", json!({"cmd": cmd, "input": "a\n"}));
    assert_eq!(
        start("read word; sleep 1; echo got $word")["output"],
        "got a\n"
    );
    assert_eq!(start("true")["exit_code"], 0);
    for cmd in ["sort", "node -e 'process.stdin.resume()'"] {
        assert_eq!(start(cmd)["waits_for_input"], true, "{cmd}");
    }
}

#[test]
fn the_command_line_sends_more_than_a_pipe_holds_and_closes_it() {
    let project = Project::new();
    let text = "x".repeat(100_000);
    let reply = project
        .cli(&["run", "--input", &text, "sleep 0.3; wc -c"])
        .ok();
    assert!(reply.starts_with("running as job 1"), "{reply}");
    project.cli(&["run", "--job", "1", "--input", "-n"]).ok();
    let reply = project.cli(&["run", "--job", "1", "--input", ""]).ok();
    assert!(reply.starts_with("exit 0\n100002\n"), "{reply}");
}

#[test]
fn input_that_cannot_arrive_is_refused_with_the_cause() {
    let project = Project::new();
    let mut rpc = project.rpc();
    for (params, cause) in [
        (
            json!({"cmd": "sleep 999", "wait": 0}),
            "started without input",
        ),
        (json!({"cmd": "cat", "input": ""}), "has ended"),
        (
            json!({"cmd": "sleep 999", "input": "x".repeat(9 << 20), "wait": 0}),
            "bytes of input to read",
        ),
    ] {
        let job = rpc.call("tool.run", params)["job"].clone();
        let params = json!({"job": job, "input": "x".repeat(9 << 20), "wait": 0});
        let message = rpc.fail("tool.input", params).message;
        assert!(
            message.contains(cause) && message.contains("Nothing was sent"),
            "{message}"
        );
    }
}

#[test]
fn a_secret_that_is_sent_in_pieces_comes_back_masked() {
    let project = Project::with_files(&[(".env", "API_KEY=made-up-value-0001\n")]);
    let mut agent = project.agent("agent");
    let first = agent
        .tool("run", json!({"cmd": "cat", "input": "key: made-up-va"}))
        .ok();
    let second = agent
        .tool("run", json!({"job": 1, "input": "lue-0001\n"}))
        .ok();
    assert!(
        !first.contains("made-up") && second.contains("[masked:API_KEY]"),
        "{first}\n{second}"
    );
}

#[test]
fn input_to_a_shell_is_held_to_the_deny_rules_however_it_is_split() {
    let settings = r#"{"permissions": {"deny": ["Bash(rm *)"]}}"#;
    let project = Project::with_files(&[(".claude/settings.json", settings), ("kept", "")]);
    let mut agent = project.agent("agent");
    for cmd in [
        "bash",
        "env sh -s",
        "cat | sh",
        "while read line; do $line; done",
    ] {
        let reply = agent
            .tool("run", json!({"cmd": cmd, "input": "rm kept\n"}))
            .err();
        assert!(
            reply.contains("denied by") && reply.contains("Bash(rm *)"),
            "{reply}"
        );
    }
    agent
        .tool("run", json!({"cmd": "bash", "input": "echo fine\nr"}))
        .ok();
    let mut send = |text: &str| agent.tool("run", json!({"job": 1, "input": text}));
    send("m kept\n").err();
    send("\\\n").ok();
    send("m kept\n").err();
    send("").ok();
    let notes = json!({"cmd": "cat > notes", "input": "rm is denied\n"});
    agent.tool("run", notes).ok();
    assert!(project.path("kept").exists());
}

#[test]
fn a_read_only_turn_cannot_write_through_an_earlier_shell() {
    let project = Project::new();
    let mut agent = project.agent("agent");
    agent
        .tool("run", json!({"cmd": "bash", "input": "true\n"}))
        .ok();
    let arguments = json!({"job": "1", "input": "touch made\n"});
    let call = json!({"name": "run", "arguments": arguments, "context": {"read_only": true}});
    let reply = agent.call("mcp.call", call).to_string();
    assert!(reply.contains("this turn is read-only"), "{reply}");
    assert!(!project.path("made").exists());
}
