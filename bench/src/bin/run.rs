//! Measures what `run` costs: tokens against raw output, time against a bare spawn, and memory.
//!
//! Needs `cargo` and `pytest` on PATH.

use std::fmt::Write;
use std::process::Command;
use std::time::Duration;

use mcp_cli_bench::{capture, median, show_ratio, show_time, speedup, table, time, tokens};
use testkit::{Project, json};

const PASSING: usize = 200;
const SPAWNS: usize = 500;

/// A suite, and what a reply must keep of its failures: each name, place and message.
struct Suite {
    project: Project,
    must_keep: &'static [&'static str],
}

fn main() {
    compare_tokens();
    compare_spawns();
    measure_memory();
    measure_summaries();
}

fn rust_suite() -> Suite {
    let mut source = String::from(
        "pub fn total(prices: &[u32]) -> u32 {
    prices.iter().sum()
}

#[test]
fn total_includes_tax() {
    assert_eq!(total(&[10, 20]), 33, \"tax is missing\");
}

#[test]
fn quantity_is_parsed() {
    \"two\".parse::<u32>().unwrap();
}
",
    );
    for n in 0..PASSING {
        writeln!(
            source,
            "#[test]\nfn total_of_{n}() {{ assert_eq!(total(&[{n}]), {n}); }}"
        )
        .unwrap();
    }
    let manifest = "[package]\nname = \"shop\"\nedition = \"2021\"\n";
    Suite {
        project: Project::with_files(&[
            ("Cargo.toml", manifest),
            ("src/lib.rs", &source),
            (".ignore", "target\n"),
        ]),
        must_keep: &[
            "total_includes_tax",
            "src/lib.rs:7",
            "tax is missing",
            "quantity_is_parsed",
            "src/lib.rs:12",
            "InvalidDigit",
        ],
    }
}

fn python_suite(files: usize) -> Suite {
    let failing = String::from(
        "def total(prices):
    return sum(prices)

def test_total_includes_tax():
    prices = [10, 20]
    assert total(prices) == 33

def test_quantity_is_parsed():
    quantity = int(\"two\")
    assert quantity == 2
",
    );
    let mut sources = vec![String::from("from test_shop import total\n"); files];
    sources[0] = failing;
    for n in 0..PASSING {
        writeln!(
            sources[n % files],
            "def test_total_of_{n}():\n    assert total([{n}]) == {n}"
        )
        .unwrap();
    }
    let project =
        Project::with_files(&[(".ignore", "__pycache__\n"), ("test_shop.py", &sources[0])]);
    for (n, source) in sources.iter().enumerate().skip(1) {
        project.write(format!("test_part_{n}.py"), source);
    }
    Suite {
        project,
        must_keep: &[
            "test_total_includes_tax",
            "test_shop.py:6",
            "assert 30 == 33",
            "test_quantity_is_parsed",
            "test_shop.py:9",
            "ValueError: invalid literal",
        ],
    }
}

fn compare_tokens() {
    table(&[
        "200 passing tests, 2 failing",
        "Raw tokens",
        "`run`",
        "Share",
    ]);
    let suites = [
        ("", rust_suite(), &["cargo test", "cargo test -q"][..]),
        (
            ", in ten files",
            python_suite(10),
            &["pytest", "pytest -v", "pytest -q"],
        ),
        (", in one file", python_suite(1), &["pytest"]),
    ];
    for (layout, Suite { project, must_keep }, commands) in suites {
        let mut agent = project.agent("bench");
        let raw = |command: &str| {
            capture(
                project
                    .command("sh")
                    .args(["-c", &format!("{command} 2>&1")]),
            )
        };
        raw(commands[0]);
        // A first reply may say what the machine's sandbox lacks.
        agent.tool("run", json!({"cmd": "true"}));
        for command in commands {
            let raw = tokens(&String::from_utf8_lossy(&raw(command)));
            let reply = agent.tool("run", json!({"cmd": command})).ok();
            for fact in must_keep {
                assert!(reply.contains(fact), "{fact} is missing from:\n{reply}");
            }
            let ours = tokens(&reply);
            println!(
                "| `{command}`{layout} | {raw} | {ours} | {:.0}% |",
                100.0 * ours as f64 / raw as f64
            );
        }
    }
}

/// Each call is a whole round trip to the daemon, taken in turn with a bare spawn.
fn compare_spawns() {
    table(&[
        "`true`, confined",
        "The same shell, bare",
        "`tool.run`",
        "Ratio",
    ]);
    let project = Project::with_files(&[("file", "")]);
    project.commit("first");
    let mut agent = project.agent("bench");
    for (name, settings, params) in [
        (
            "`argv: [sh, -c, true]`",
            "",
            json!({"argv": ["/bin/sh", "-c", "true"]}),
        ),
        ("`cmd: true`, in bash", "", json!({"cmd": "true"})),
        (
            "`cmd: true`, without namespaces",
            "[sandbox]\nnamespaces = false",
            json!({"cmd": "true"}),
        ),
    ] {
        project.configure(settings);
        let pair = |_| {
            let shell = params["argv"][0].as_str().unwrap_or("/bin/bash");
            let bare = time(|| capture(Command::new(shell).args(["-c", "true"]).env_clear())).0;
            let (ours, reply) = time(|| agent.call("tool.run", params.clone()));
            assert_eq!(reply["exit_code"], 0);
            (bare, ours)
        };
        let (bare, ours): (Vec<Duration>, Vec<Duration>) = (0..SPAWNS).map(pair).unzip();
        let (bare, ours) = (median(bare), median(ours));
        println!(
            "| {name} | {} | {} | {} |",
            show_time(bare),
            show_time(ours),
            show_ratio(speedup(ours, bare))
        );
    }
}

fn measure_memory() {
    table(&["600 MB of output", "Time", "Daemon's peak memory grew by"]);
    for (name, script) in [
        (
            "distinct lines",
            "seq -f 'line %.0f of a build that has a great deal to say' 1 1000000 >$TMPDIR/a; while cat $TMPDIR/a; do :; done",
        ),
        ("one line repeated", "yes"),
        ("no line end", "tr '\\0' x </dev/zero"),
    ] {
        let project = Project::new();
        let (mut agent, daemon) = (project.agent("bench"), project.daemon_pid());
        let before = testkit::memory(daemon, "VmRSS");
        let (took, reply) = time(|| {
            agent
                .tool(
                    "run",
                    json!({"cmd": format!("({script}) | head -c 600000000")}),
                )
                .ok()
        });
        assert!(reply.starts_with("exit 0\n"), "{reply}");
        let growth = testkit::memory(daemon, "VmHWM").saturating_sub(before);
        println!(
            "| {name} | {} | {:.1} MB |",
            show_time(took),
            growth as f64 / 1e6
        );
    }
}

/// Each output is as costly to summarise as its kind can be, since no two lines are alike.
fn measure_summaries() {
    table(&[
        "A failure's output",
        "Size",
        "Time",
        "Daemon's peak memory grew by",
    ]);
    type Entry = fn(&str) -> String;
    let kinds: [(&str, Entry); 3] = [
        ("plain lines", |name| {
            format!("{name} was copied to the store as {name}\n")
        }),
        ("errors", |name| {
            format!("src/{name}.c:3:1: error: {name} is bad\n  3 | {name}();\n")
        }),
        ("one stack", |name| {
            format!("  File \"{name}.py\", line 3, in f\n    {name}()\n")
        }),
    ];
    for (kind, entry) in kinds {
        for megabytes in [6, 60] {
            let name =
                |n: usize| String::from_iter(n.to_string().bytes().map(|it| char::from(it + 49)));
            let (mut output, mut count) = (String::new(), 0);
            while output.len() < megabytes * 1_000_000 {
                count += 1;
                output += &entry(&name(count));
            }
            let project = Project::new();
            project.write(".ignore", "output\n");
            project.write("output", output + "KeyError: the last word\n");
            let (mut agent, daemon) = (project.agent("bench"), project.daemon_pid());
            let before = testkit::memory(daemon, "VmRSS");
            let call = json!({"cmd": "cat output; exit 1"});
            let (took, reply) = time(|| agent.tool("run", call).ok());
            assert!(reply.contains("the last word"), "{reply}");
            let growth = testkit::memory(daemon, "VmHWM").saturating_sub(before) as f64 / 1e6;
            println!(
                "| {kind} | {megabytes} MB | {} | {growth:.1} MB |",
                show_time(took)
            );
        }
    }
}
