use std::time::{Duration, Instant};

use crate::registry::{Error, MAX_INPUT_VARIABLE_BYTES};
use crate::{Fixture, assert_has, make_executable, running, wait_until};

const PIPES: &str = r#"
files:
  - {name: split, type: write_invoke, hidden: true, handler: "tr , '\\n'"}
  - {name: order, type: write_invoke, hidden: true, handler: 'sort; echo "in $LIVEFOLDERS_ENDPOINT" >&2'}
  - {name: short, type: write_invoke, hidden: true, handler: cat, input: {type: string, max_length: 3}}
  - {name: copy, type: write_invoke, handler: cat}
  - {name: script, type: readonly}
  - {name: tidy, type: write_invoke, pipe: [split, order]}
  - {name: checked, type: write_invoke, pipe: [split, short, order]}
  - {name: copies, type: write_invoke, pipe: [copy, copy, copy]}
  - {name: scripted, type: write_invoke, pipe: [copy, script]}
"#;

#[test]
fn a_pipe_validates_at_each_stage_and_logs_the_last() {
    let fixture = Fixture::with(PIPES);
    assert_eq!(fixture.call("t/tidy", "b,c,a"), "a\nb\nc\n");
    assert_eq!(fixture.call("t/checked", "b,a"), "a\nb\n");
    assert_has(
        fixture.call("t/checked", "b,c,a"),
        "[ERROR:INVALID_INPUT] the input has 5 characters",
    );
    assert!(
        fixture
            .page("tools/t/tidy.log")
            .ends_with("\nexit: ok\nstderr: in order\n")
    );
    assert!(
        fixture
            .page("tools/t/checked.log")
            .ends_with("\nexit: error\nstderr: \n")
    );
}

#[test]
fn a_hidden_endpoint_runs_only_as_a_stage() {
    let fixture = Fixture::with(PIPES);
    make_executable(&fixture.write("home/tools/t/split", "#!/bin/sh\necho ran"));
    let refusal = fixture.call("t/split", "a,b");
    assert_has(
        &refusal,
        "error: `t` has no endpoint `split`; choose from: copy,",
    );
    assert!(!refusal.contains("order"));
}

#[test]
fn files_on_disk_run_as_stages_and_as_undeclared_endpoints() {
    let fixture = Fixture::with(PIPES);
    assert_has(fixture.call("t/scripted", "x"), "[ERROR:SPAWN] cannot run ");
    for name in ["script", "undeclared"] {
        make_executable(&fixture.write(&format!("home/tools/t/{name}"), "#!/bin/sh\ntr a-z A-Z"));
    }
    assert_eq!(fixture.call("t/scripted", "x"), "X");
    assert_eq!(fixture.call("t/undeclared", "y"), "Y");
    make_executable(&fixture.write("home/tools/outside", "#!/bin/sh\necho ran"));
    assert_has(fixture.call("t/../outside", "x"), "has no endpoint");
}

#[test]
fn ten_megabytes_pass_through_a_pipe() {
    let mut input = vec![0; 10 << 20];
    fastrand::Rng::with_seed(1).fill(&mut input);
    let output = Fixture::with(PIPES).try_call("t/copies", Some(&input), &vfs::Cancel::new());
    assert!(output.unwrap().unwrap() == input);
}

#[test]
fn a_handler_may_ignore_its_input() {
    assert_eq!(
        Fixture::with(&running("echo fine", "")).call("t/run", vec![b'x'; 1 << 20]),
        "fine\n"
    );
}

#[test]
fn input_is_data_on_stdin_and_in_both_variables() {
    let fixture = Fixture::with(&running(
        r#"printf '%s|%s|' "$INPUT" "$LIVEFOLDERS_INPUT"; cat"#,
        "",
    ));
    let text = "$(echo no); `echo no` '\" \\ *";
    assert_eq!(
        fixture.call("t/run", format!("{text}\n")),
        format!("{text}|{text}|{text}\n")
    );
}

#[test]
fn input_that_a_variable_cannot_hold_is_refused_only_where_it_is_needed() {
    let fixture = Fixture::with(&running(r#"printf %s "$INPUT" | wc -c"#, ""));
    fixture.tool("stdin", &running("wc -c", ""));
    let fits = "x".repeat(MAX_INPUT_VARIABLE_BYTES);
    assert_eq!(fixture.call("t/run", &fits).trim(), "65536");
    for input in [format!("{fits}x"), "a\0b".into()] {
        assert_has(
            fixture.call("t/run", &input),
            "[ERROR:INVALID_INPUT] the handler reads $INPUT",
        );
        assert_eq!(
            fixture.call("stdin/run", &input).trim(),
            input.len().to_string()
        );
    }
}

#[test]
fn a_failure_gives_stderr_and_then_stdout() {
    let fixture = Fixture::with(&running(r#"eval "$INPUT""#, ""));
    assert_eq!(
        fixture.call("t/run", "echo out; echo ' bad ' >&2; exit 3"),
        "[ERROR:HANDLER] bad\nstdout:\nout"
    );
    assert_eq!(
        fixture.call("t/run", "echo '  a.py:1: unused'; exit 1"),
        "[ERROR:HANDLER] `run` failed (exit 1) and wrote nothing to stderr\nstdout:\n  a.py:1: unused"
    );
    assert!(
        fixture
            .call("t/run", "head -c 9 /dev/zero; false")
            .ends_with("\nstdout: 9 binary bytes, not shown")
    );
    assert_has(
        fixture.call("t/run", "exit 3"),
        "[ERROR:HANDLER] `run` failed (exit 3)",
    );
    assert_has(
        fixture.call("t/run", "kill -9 $$"),
        "[ERROR:HANDLER] `run` failed (signal 9",
    );
    let long = fixture.call("t/run", "seq 100000 >&2; exit 1");
    assert!(long.len() < 17 << 10 && long.contains("bytes cut") && long.ends_with("100000"));
}

#[test]
fn endless_output_is_stopped_at_the_limit() {
    let fixture = Fixture::with(&running("cat /dev/zero", ""));
    assert_has(
        fixture.call("t/run", ""),
        "[ERROR:PROCESS] the command wrote more than 67108864 bytes",
    );
}

#[test]
fn a_timeout_sends_sigterm_and_then_kills_the_whole_tree() {
    // The grandchild ignores SIGTERM, and holds a lock for as long as it lives.
    let handler = r#"cd "$MCP_CLI_STATE"; trap 'echo > terminated; exit' TERM
        (trap '' TERM; exec setsid flock held sleep 600) & wait"#;
    let fixture = Fixture::with(&running(handler, "    timeout: 3"));
    assert_eq!(
        fixture.call("t/run", ""),
        "[ERROR:TIMEOUT] `run` did not finish within 3 s, and was ended"
    );
    assert_eq!(fixture.read("home/state/t/terminated"), "\n");
    std::fs::File::open(fixture.dir.join("home/state/t/held"))
        .unwrap()
        .try_lock()
        .unwrap();
}

#[test]
fn a_cancelled_call_ends_its_handler() {
    let fixture = Fixture::with(&running(
        r#"touch "$MCP_CLI_STATE/started"; sleep 600"#,
        "    timeout: 600",
    ));
    let cancel = vfs::Cancel::new();
    let started = Instant::now();
    std::thread::scope(|scope| {
        let call = scope.spawn(|| fixture.try_call("t/run", None, &cancel));
        wait_until("the handler starts", || {
            fixture.dir.join("home/state/t/started").exists()
        });
        cancel.cancel();
        assert!(matches!(call.join().unwrap(), Err(Error::Cancelled)));
    });
    assert!(started.elapsed() < Duration::from_secs(300));
}

#[test]
fn calls_run_side_by_side() {
    let meet = r#"cd "$MCP_CLI_STATE"; touch "$INPUT"; until [ -e a ] && [ -e b ]; do sleep 0.02; done; echo met"#;
    let fixture = &Fixture::with(&running(meet, ""));
    std::thread::scope(|scope| {
        for name in ["a", "b"] {
            scope.spawn(move || assert_eq!(fixture.call("t/run", name), "met\n"));
        }
    });
}

#[test]
fn fifty_parallel_calls_on_one_state_file_lose_no_update() {
    // Replacing the file twice defeats a lock that is held on the file alone.
    let handler = r#"f=$LIVEFOLDERS_STATE_FILE; n=$(cat "$f"); : > "$f.new"; mv "$f.new" "$f"
        echo $((n + 1)) | tee "$f.new"; mv "$f.new" "$f""#;
    let fixture = Fixture::with(&running(handler, "    state_file: data/count"));
    let mut seen: Vec<u32> = std::thread::scope(|scope| {
        let calls: Vec<_> = (0..50)
            .map(|_| scope.spawn(|| fixture.call("t/run", "")))
            .collect();
        calls
            .into_iter()
            .map(|call| call.join().unwrap().trim().parse().unwrap())
            .collect()
    });
    seen.sort();
    assert_eq!(seen, Vec::from_iter(1..=50));
    assert_eq!(fixture.read("home/state/t/data/count"), "50\n");
}

#[test]
fn a_state_file_is_under_flock_and_starts_as_the_shipped_one() {
    let handler =
        r#"cat "$LIVEFOLDERS_STATE_FILE"; flock -n "$LIVEFOLDERS_STATE_FILE" true || echo locked"#;
    let fixture = Fixture::with(&running(handler, "    state_file: seed"));
    fixture.write("home/tools/t/seed", "7\n");
    assert_eq!(fixture.call("t/run", ""), "7\nlocked\n");
}

#[test]
fn an_absolute_state_file_is_writable_and_its_neighbours_are_not() {
    let handler = r#"echo x >> "$LIVEFOLDERS_STATE_FILE"; echo y > "$LIVEFOLDERS_STATE_FILE.2""#;
    let fixture = Fixture::with(&running(handler, "    state_file: @/outside/count"));
    assert_has(fixture.call("t/run", ""), "[ERROR:SPAWN] cannot open");
    fixture.write("outside/other", "");
    assert_has(fixture.call("t/run", ""), "[ERROR:HANDLER]");
    assert_eq!(fixture.read("outside/count"), "x\n");
    assert!(!fixture.dir.join("outside/count.2").exists());
}

#[test]
#[cfg(target_os = "linux")]
fn sqlite_keeps_its_journal_beside_an_absolute_state_file() {
    const SCRIPT: &str = "import os, sqlite3
db = sqlite3.connect(os.environ['LIVEFOLDERS_STATE_FILE'], isolation_level=None)
mode, *dies = os.environ['INPUT'].split()
db.executescript(f'pragma journal_mode={mode}; pragma cache_size=1; create table if not exists t(x)')
db.execute('begin')
db.execute('insert into t values (zeroblob(500000))')
if dies:
    os._exit(1)
db.execute('commit')
print(*db.execute('select count(*) from t').fetchone(), *db.execute('pragma integrity_check').fetchone())
db.close()";
    let without_namespaces = policy::SandboxOptions {
        namespaces: false,
        ..Default::default()
    };
    for fixture in [
        Fixture::new(),
        Fixture::with_sandbox(crate::SANDBOX.with_options(without_namespaces)),
    ] {
        fixture.tool(
            "t",
            &running("python3 add.py", "    state_file: @/outside/db"),
        );
        fixture.write("home/tools/t/add.py", SCRIPT);
        fixture.write("outside/other", "");
        assert_eq!(fixture.call("t/run", "delete"), "1 ok\n");
        // The journal of a handler that dies stays, so that its transaction is rolled back.
        fixture.call("t/run", "delete dies");
        assert!(fixture.dir.join("outside/db-journal").exists());
        assert_eq!(fixture.call("t/run", "delete"), "2 ok\n");
        assert_eq!(fixture.call("t/run", "wal"), "3 ok\n");
        assert_eq!(
            std::fs::read_dir(fixture.dir.join("outside"))
                .unwrap()
                .count(),
            2
        );
    }
}

#[test]
fn plain_files_can_be_called() {
    let fixture = Fixture::with(
        "files: [{name: notes, type: passthrough}, {name: about, type: readonly, content: hello}]",
    );
    assert_eq!(fixture.call("t/notes", ""), "");
    fixture.call("t/notes", "a longer first draft");
    fixture.call("t/notes", "second");
    assert_eq!(fixture.call("t/notes", ""), "second");
    assert_eq!(fixture.read("home/state/t/notes"), "second");
    assert_has(fixture.call("t/about", "x"), "[ERROR:INVALID_INPUT]");
    assert_eq!(fixture.call("t/about", ""), "hello");
}

#[test]
fn stdin_is_a_pipe_only_when_there_is_input() {
    let fixture = Fixture::with(&running("test -p /dev/stdin && head -n 1 || echo none", ""));
    assert_eq!(fixture.call("t/run", "a\nb\n"), "a\n");
    assert_eq!(fixture.call("t/run", ""), "none\n");
}
