use testkit::{Project, json};

use crate::run;

#[test]
fn the_exit_code_comes_first_and_changed_files_last() {
    let project = Project::with_files(&[("old", ""), ("kept", ""), (".ignore", "built\n")]);
    let reply = run(
        &project,
        "echo all passed; echo oops >&2; rm old; touch new built; cat; exit 3",
    );
    assert_eq!(reply, "exit 3\nall passed\noops\nchanged: new, old");
    assert_eq!(run(&project, "[[ a == a ]]"), "exit 0");
    assert_eq!(run(&project, "kill -KILL $$"), "signal 9 (SIGKILL)");
}

#[test]
fn argv_uses_no_shell_and_a_bare_connection_gets_a_bare_environment() {
    let project = Project::with_files(&[("sub/file", "")]);
    let mut rpc = project.rpc();
    let reply = rpc.call("tool.run", json!({"argv": ["echo", "$HOME; *"]}));
    assert_eq!(
        (&reply["output"], &reply["exit_code"]),
        (&json!("$HOME; *\n"), &json!(0))
    );
    let params =
        json!({"cmd": "echo $A $LANG ${MCP_CLI_HOME-unset} *", "env": {"A": "a"}, "cwd": "sub"});
    assert_eq!(
        rpc.call("tool.run", params)["output"],
        "a C.UTF-8 unset file\n"
    );
}

#[test]
fn a_command_gets_its_callers_environment_less_the_agents_keys() {
    let project = Project::new();
    project.rpc();
    let mut cli = project.cli_command();
    cli.args(["run", "echo $MINE ${ANTHROPIC_API_KEY-unset}"])
        .env("MINE", "mine")
        .env("ANTHROPIC_API_KEY", "key");
    assert!(
        testkit::Output::of(&mut cli, b"")
            .ok()
            .starts_with("exit 0\nmine unset\n")
    );
}

#[test]
fn a_failure_in_a_subfolder_says_where_its_paths_start() {
    let project = Project::with_files(&[("sub/file", "")]);
    let reply = project
        .agent("agent")
        .tool("run", json!({"cmd": "echo file:1; false", "cwd": "sub"}))
        .ok();
    assert!(
        reply.starts_with("exit 1\nfile:1\nnote: it ran in sub/,"),
        "{reply}"
    );
}

#[test]
fn bad_requests_run_nothing() {
    let project = Project::with_files(&[("file", "")]);
    project.configure("read_roots = [\"~\"]");
    let mut rpc = project.rpc();
    for (params, kind) in [
        (json!({}), "bad_params"),
        (json!({"argv": []}), "bad_params"),
        (json!({"cmd": "true", "cwd": "../home"}), "outside_root"),
        (json!({"cmd": "touch ran", "argv": ["true"]}), "bad_params"),
        (json!({"cmd": "touch ran\0"}), "bad_params"),
        (
            json!({"cmd": "touch ran", "env": {"A=B": ""}}),
            "bad_params",
        ),
        (json!({"cmd": "touch ran", "timeout": -1}), "bad_params"),
        (json!({"cmd": "touch ran", "cwd": "file"}), "bad_params"),
        (json!({"cmd": "touch ran", "cwd": "missing"}), "not_found"),
        (json!({"cmd": "touch ran", "cwd": ".."}), "outside_root"),
        (
            json!({"cmd": format!("touch ran #{}", "x".repeat(128 << 10))}),
            "too_large",
        ),
        (json!({"argv": ["no-such-program"]}), "not_found"),
    ] {
        assert_eq!(rpc.fail("tool.run", params).kind, kind);
    }
    assert!(!project.path("ran").exists());
}

#[test]
fn colours_progress_and_repeats_are_gone() {
    let script = r"printf '\033[32m10%%\r100%%\033[0m\n'; yes again | head -500; printf 'caf\303'; sleep 0.05; printf '\251'";
    assert_eq!(
        run(&Project::new(), script),
        "exit 0\n100%\nagain\n[the line above, 499 more times]\ncafé"
    );
}

#[test]
fn long_output_is_cut_and_its_log_outlives_the_daemon() {
    let project = Project::new();
    let reply = run(&project, "seq 100000");
    assert!(
        reply.starts_with("exit 0\n1\n2\n") && reply.len() < 10_000,
        "{reply}"
    );
    assert!(reply.contains("\n100000\n") && reply.ends_with(" of 100000 lines; read log:1"));
    for _ in 0..2 {
        let lines = project.cli(&["read", "log:1:77776-77777"]).ok();
        assert!(lines.contains("\n77776\n77777\n"), "{lines}");
        let hits = project
            .agent("agent")
            .tool("grep", json!({"pattern": "^7{5}$", "path": "log:1"}))
            .ok();
        assert!(hits.contains("77777: 77777"), "{hits}");
        let page = project
            .rpc()
            .call("tool.logs", json!({"job": "1", "skip": 49_999, "limit": 2}));
        assert_eq!(
            (&page["output"], &page["total_lines"]),
            (&json!("50000\n50001\n"), &json!(100_000))
        );
        assert_eq!(page["truncated"], true);
        project.stop();
    }
}

#[test]
fn a_log_stops_at_its_cap_and_keeps_the_end() {
    let project = Project::new();
    let reply = run(
        &project,
        "head -c 70M /dev/zero | tr '\\0' x; echo; echo the end",
    );
    assert!(
        reply.contains("skipped 1 part of the output")
            && reply.contains("bytes of output were not kept")
            && reply.contains("\nthe end\n"),
        "{reply}"
    );
    let log = project.project_state().join("cache/jobs/1.log");
    assert!(log.metadata().unwrap().len() <= 65 << 20);
}

#[test]
fn the_command_line_keeps_words_apart_and_exits_as_the_command_did() {
    let project = Project::new();
    assert!(
        project
            .cli(&["run", "printf", "%s|", "it's", "-n", "$a b"])
            .ok()
            .starts_with("exit 0\nit's|-n|$a b|\n")
    );
    assert_eq!(project.cli(&["run", "exit 7"]).code, Some(7));
    assert_eq!(project.cli(&["run", "kill $$"]).code, Some(143));
    assert_eq!(
        project
            .cli(&["run", "--timeout", "0.1", "sleep", "999"])
            .code,
        Some(124)
    );
}

#[test]
fn a_file_that_ends_as_it_began_has_not_changed() {
    let project = Project::with_files(&[("a", "1"), ("b", "1"), ("gone", "1")]);
    project.commit("first");
    project.git(&["tag", "v1"]);
    project.git(&["rm", "-q", "gone"]);
    for name in ["a", "b", "new"] {
        project.write(name, "2");
    }
    project.commit("second");
    let mut agent = project.agent("agent");
    let changes =
        |agent: &mut testkit::Rpc| agent.tool("read", json!({"targets": ["changes:"]})).ok();
    assert_eq!(
        run(&project, "git checkout -q v1 && git checkout -q -"),
        "exit 0"
    );
    assert_eq!(run(&project, "touch a; cp b c; mv c b"), "exit 0");
    assert!(changes(&mut agent).starts_with("==> changes: none since"));

    project.write("a", "3");
    assert_eq!(
        run(&project, "touch a new; chmod +x b"),
        "exit 0\nchanged: b"
    );
    assert!(
        changes(&mut agent)
            .trim_end()
            .ends_with("connected\nmodified a\nmodified b")
    );
}

#[test]
fn errors_that_the_reply_leaves_out_are_counted() {
    let project = Project::new();
    let script = "seq -f 'a.c:%g:1: error: no' 2000; exit 1";
    let reply = project.rpc().call("tool.run", json!({"cmd": script}));
    let cut = 2000 - reply["output"].as_str().unwrap().matches("error").count();
    assert_eq!(
        reply["omitted"],
        json!([{"reason": "error_lines", "count": cut}])
    );
    let ending = format!(" of 2000 lines; skipped {cut} lines with errors; read log:2");
    assert!(run(&project, script).ends_with(&ending));
}
