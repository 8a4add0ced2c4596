//! The `run` tool, its jobs and their logs.

use crate::fixture::shop;

#[test]
fn commands() {
    let script = r##"
        > run {"cmd": "true"}
        > run {"cmd": "echo out; echo err >&2; exit 3"}
        > run {"cmd": "printf '\\033[31mred\\033[0m\\n10%%\\r100%%\\n'; yes same | head -n 9"}
        > run {"cmd": "kill -TERM $$"}
        > run {"cmd": "exec sleep 600", "timeout": 0.1}
        > run {"cmd": "sleep 600 &"}
        > run {"cmd": "ls", "cwd": "src", "job": ""}
        > run {"cmd": "echo cart.rs is wrong; false", "cwd": "src"}
        > run {"cmd": "echo six >> notes.txt; rm README.md; touch new.txt"}
        > run {"cmd": "for n in $(seq 10 50); do touch a-rather-long-name-$n; done"}
        # Long output
        > run {"cmd": "seq 500", "max": 60}
        > read {"targets": ["log:11:100-102"]}
        > read {"targets": ["log:11"], "max": 50}
        > read {"targets": ["log:1", "log:2", "log:2#name"], "fold": true}
        >~ run {"cmd": "seq 20000"}
        >~ run {"cmd": "seq 20000", "max": 1000000}
        # Errors
        > run
        > run {"cmd": " "}
        > run {"cmd": "true", "job": "1"}
        > run {"cmd": "true", "kill": true}
        > run {"cmd": "a\u0000b"}
        > run {"cmd": "true", "cwd": "scr"}
        > run {"cmd": "true", "cwd": "notes.txt"}
        > run {"cmd": "true", "cwd": "../home"}
        > run {"cmd": "true", "wait": -1}
    "##;
    let too_long = format!(r#"> run {{"cmd": "{}"}}"#, "x".repeat(140_000));
    let transcript = shop().redact("x{100,}", "xxx…").play(script);
    transcript.play(&too_long).check("run_commands");
}

/// Linux cannot guard a path that does not exist yet, so it warns instead.
#[test]
#[cfg(target_os = "linux")]
fn a_new_protected_file() {
    let script = r#"> run {"cmd": "echo {} > .mcp.json"}"#;
    shop().play(script).check("run_protected");
}

#[test]
fn jobs() {
    let script = r##"
        > run {"cmd": "until [ -e go ]; do sleep 0.02; done; echo done", "wait": 0}
        > run {"job": "1", "wait": 0}
        ! touch go
        > run {"job": "log:1"}
        > run {"cmd": ": > ready; exec sleep 600", "wait": 0}
        ! until [ -e ready ]; do sleep 0.02; done
        > run {"job": 2, "kill": true}
        > run {"job": "1", "kill": true}
        > run {"job": "99"}
        # A log outlives its daemon
        ! mcp-cli stop > /dev/null
        > run {"job": "1"}
        > read {"targets": ["log:1"]}
        rpc tool.logs {"job": "1"}
        > run {"cmd": "echo one\nexit 3"}
        > read {"targets": ["jobs:"]}
        rpc tool.jobs
    "##;
    shop().play(script).check("run_jobs");
}

#[test]
fn input() {
    let script = r##"
        > run {"cmd": "printf 'Name? '; read name; echo Hello $name"}
        > run {"cmd": "while printf 'Name? '; read name; do echo Hello $name; done", "input": "Ann\n"}
        > run {"job": "2", "input": "Bo\n"}
        rpc tool.input {"job": "2", "input": "Cy\n"}
        > run {"job": "2", "input": ""}
        > run {"job": "2", "input": "Di\n"}
    "##;
    shop().play(script).check("run_input");
}

/// The failures are canned, because a real test runner's words vary with its version.
#[test]
fn failures() {
    let script = r##"
        > run {"cmd": "cat build/cargo.txt; exit 101", "max": 150}
        > run {"cmd": "cat build/cargo.txt; exit 101", "max": 150, "body": true}
        > edit {"path": "src/cart.rs:30", "new": "        sum"}
        > run {"cmd": "cat build/python.txt; exit 1", "max": 400, "body": true}
        > run {"cmd": "echo notes.txt:2: wrong; echo nowhere.c:1: wrong; exit 1", "body": true}
        > run {"cmd": "echo notes.txt:2: fine", "body": true}
        > run {"cmd": "echo no place; exit 1", "body": true}
        # Advice on the sandbox
        > run {"cmd": "echo 'touch: /opt/a: Read-only file system'"}
        > run {"cmd": "echo 'Could not resolve host: example.invalid'; exit 6"}
    "##;
    let transcript = shop();
    let passes = String::from_iter((1..=80).map(|n| format!("test cart::case_{n} ... ok\n")));
    let cargo = format!(
        "running 81 tests\n{passes}test cart::sums ... FAILED\n\nfailures:\n\n---- cart::sums stdout ----\n\n\
         thread 'cart::sums' panicked at src/cart.rs:30:9:\nassertion `left == right` failed\n  left: 29\n right: 30\n\n\
         failures:\n    cart::sums\n\ntest result: FAILED. 80 passed; 1 failed; 0 ignored; 0 measured; 0 filtered out\n"
    );
    let root = transcript.project.root.display();
    let pass = |n| format!("test_{n} (tests.test_store.test_{n}) ... ok\n");
    let passes = String::from_iter((1..=80).map(pass));
    let python = format!(
        "{passes}======================================================================\n\
         ERROR: test_total (tests.test_store.test_total)\n\
         ----------------------------------------------------------------------\n\
         Traceback (most recent call last):\n  File \"{root}/tests/test_store.py\", line 7, in test_total\n    assert store.total() == 2\n  \
         File \"{root}/app/store.py\", line 14, in total\n    return sum(self.stock.values())\nTypeError: bad operand\n\n\
         ----------------------------------------------------------------------\nRan 1 test in 0.001s\n\nFAILED (errors=1)\n"
    );
    transcript.project.write("build/cargo.txt", cargo);
    transcript.project.write("build/python.txt", python);
    transcript.play(script).check("run_failures");
}
