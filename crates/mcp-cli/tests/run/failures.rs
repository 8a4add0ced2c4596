//! What a reply keeps of real test runs that are deep, repeated, hung or watched.

use testkit::{Project, json, skip_unless_installed, wait_until};

use crate::run;

fn log_holds(project: &Project, text: &str) -> bool {
    let page = project.rpc().call("tool.logs", json!({"job": "1"}));
    page["output"].as_str().unwrap().contains(text)
}

#[test]
fn the_innermost_frames_come_first_in_every_style_and_at_any_depth() {
    for depth in [5, 80] {
        let step = |n| format!("def step{n}():\n    return step{}()\n\n", n + 1);
        let steps = String::from_iter((0..depth).map(step))
            + &format!("def step{depth}():\n    return {{}}['missing']\n");
        let test = "import steps\n\ndef test_deep():\n    steps.step0()\n";
        let project = Project::with_files(&[("steps.py", &steps), ("test_a.py", test)]);
        for style in ["auto", "long", "short", "line", "native"] {
            let cmd = format!("pytest -p no:cacheprovider --tb={style}");
            let reply = project
                .agent("agent")
                .tool("run", json!({"cmd": cmd, "body": true}))
                .ok();
            // Code that the output has whole is not shown again.
            let (output, code) = reply.split_once("\n==> ").unwrap_or((&reply, ""));
            let line = depth * 3 + 2;
            let places = [
                format!("steps.py:{line}:"),
                format!("steps.py\", line {line},"),
            ];
            assert!(places.iter().any(|it| output.contains(it)), "{reply}");
            assert!(output.contains("KeyError: 'missing'"), "{reply}");
            assert!(
                style == "line" || output.contains("return {}['missing']"),
                "{reply}"
            );
            assert!(reply.contains(&format!("def step{depth}()")), "{reply}");
            assert!(!code.contains("def step0"), "{reply}");
        }
    }
}

#[test]
fn each_step_of_a_bisection_stays_above_its_result() {
    let test = |n| {
        format!(
            "import pytest\n@pytest.mark.parametrize('n', range(60))\ndef test_a(n):\n    assert {n} < 3\n"
        )
    };
    let project = Project::with_files(&[(".gitignore", "__pycache__\n")]);
    for n in 0..8 {
        project.write("test_a.py", test(n));
        project.commit(&format!("version {n}"));
    }
    let reply = run(
        &project,
        "export PYTHONDONTWRITEBYTECODE=1; git bisect start HEAD HEAD~7 && git bisect run pytest -p no:cacheprovider",
    );
    let mut rest = reply.as_str();
    for part in [
        "] version 3",
        "60 failed",
        "] version 2",
        "60 passed",
        "is the first bad commit",
    ] {
        rest = rest
            .split_once(part)
            .unwrap_or_else(|| panic!("{part}: {reply}"))
            .1;
    }
}

#[test]
fn a_hanging_test_run_gives_its_failures_so_far_and_its_progress() {
    let project = Project::with_files(&[
        ("test_a.py", "def test_a(): assert 0\n"),
        ("test_b.py", "def test_b(): pass\n"),
        ("test_c.py", "def test_c(): pass\n"),
        ("test_d.py", "import time\ndef test_d(): time.sleep(999)\n"),
    ]);
    project
        .rpc()
        .call("tool.run", json!({"cmd": "pytest", "wait": 0}));
    wait_until("the last file has begun", || {
        log_holds(&project, "test_d.py")
    });
    let reply = project
        .agent("agent")
        .tool("run", json!({"job": 1, "wait": 0}))
        .ok();
    for part in [
        "running as job 1",
        "test_a.py F",
        "test_c.py .",
        "test_d.py",
    ] {
        assert!(reply.contains(part), "{reply}");
    }
}

#[test]
fn a_watcher_shows_its_current_error_and_not_the_fixed_ones() {
    if skip_unless_installed(&["tsc", "--version"]) {
        return;
    }
    let settings = r#"{"compilerOptions": {"noEmit": true, "lib": ["es5"], "types": []}}"#;
    let project = Project::with_files(&[("tsconfig.json", settings), ("a.ts", "")]);
    let mut agent = project.agent("agent");
    agent
        .tool("run", json!({"cmd": "tsc --watch", "wait": 0}))
        .ok();
    wait_until("tsc watches", || log_holds(&project, "Found 0 errors"));
    project.write(
        "a.ts",
        String::from_iter((0..120).map(|n| format!("fixed{n};\n"))),
    );
    wait_until("tsc has seen them", || {
        log_holds(&project, "Found 120 errors")
    });
    project.write("a.ts", "current;\n");
    wait_until("tsc has seen it", || log_holds(&project, "Found 1 error"));
    let reply = agent.tool("run", json!({"job": 1, "wait": 0})).ok();
    assert!(
        reply.contains("'current'") && !reply.contains("fixed"),
        "{reply}"
    );
}

#[test]
fn a_place_can_be_read_as_a_compiler_printed_it() {
    let project = Project::with_files(&[("a.ts", "one\ntwo\n"), ("b(1,2)", "itself\n")]);
    let read = |target| project.cli(&["read", target]).ok();
    assert_eq!(
        [read("a.ts(2,5)"), read("a.ts:[2,5]")],
        [(); 2].map(|()| read("a.ts:2"))
    );
    assert!(read("b(1,2)").contains("itself"));
}

#[test]
fn a_failure_comes_with_its_source_even_behind_a_pipe() {
    let tests = "import unittest, shop\n\nclass T(unittest.TestCase):\n    def test_bad(self):\n        shop.price()\n";
    let shop = "def price():\n    rates = {}\n    return rates['x']\n";
    let project = Project::with_files(&[("test_a.py", tests), ("shop.py", shop)]);
    let mut agent = project.agent("agent");
    for cmd in ["python3 -m unittest", "python3 -m unittest 2>&1 | tail -30"] {
        let reply = agent.tool("run", json!({"cmd": cmd})).ok();
        assert!(
            reply.contains(&format!("==> shop.py:1-3\n{shop}")),
            "{reply}"
        );
        let reply = agent.tool("run", json!({"cmd": cmd, "body": false})).ok();
        assert!(!reply.contains("rates = {}"), "{reply}");
    }
}
