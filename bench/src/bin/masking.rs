//! Measures what masking costs, in a project with secrets beside one without.

use std::fmt::Write;
use std::time::Duration;

use mcp_cli_bench::{median, show_time, table, time};
use testkit::{Project, Rpc, json};

const SECRETS: usize = 20;
const LINE: &str =
    "2031-04-05T10:11:12Z INFO request id=7f3a9c path=/api/items/42 status=200 ms=3.1\n";

/// The projects have no secret, some secrets, and those with a key of many lines and a removed value.
fn projects() -> [Project; 3] {
    let mut random = fastrand::Rng::with_seed(1);
    let mut value = |length| String::from_iter((0..length).map(|_| random.alphanumeric()));
    let mut env = String::new();
    for number in 0..SECRETS {
        writeln!(env, "TOKEN_{number}={}", value(32)).unwrap();
    }
    let lines = Vec::from_iter((0..26).map(|_| value(64))).join("\n");
    let with_key = format!("{env}SIGNING_KEY=\"{lines}\"\n");
    let files = |env| Project::with_files(&[(".env", env), ("small.txt", &LINE.repeat(100))]);
    let rotated = files("OLD_TOKEN=made-up-value-0001\n");
    rotated.rpc().call("fs.snapshot", json!({}));
    rotated.stop();
    rotated.write(".env", with_key);
    [files(""), files(&env), rotated]
}

fn main() {
    let projects = projects();
    let mut connections = projects.each_ref().map(Project::indexed);
    table(&[
        "",
        "No secrets",
        "20 secrets",
        "With a key and a removed value",
    ]);
    let flood = json!({"cmd": format!("yes '{}' | head -c 600000000", LINE.trim_end())});
    compare("600 MB of output", 15, &mut connections, |rpc| {
        drop(rpc.call("tool.run", flood.clone()))
    });
    compare("`true`", 300, &mut connections, |rpc| {
        drop(rpc.call("tool.run", json!({"argv": ["true"]})))
    });
    compare("A warm read of 8 kB", 5000, &mut connections, |rpc| {
        drop(rpc.call("fs.read", json!({"path": "small.txt"})))
    });
}

/// The projects take turns, so that a change in the machine's load affects them alike.
fn compare(name: &str, runs: usize, connections: &mut [Rpc; 3], work: impl Fn(&mut Rpc)) {
    let mut times: [Vec<Duration>; 3] = Default::default();
    for _ in 0..runs {
        for (rpc, times) in connections.iter_mut().zip(&mut times) {
            times.push(time(|| work(rpc)).0);
        }
    }
    let [none, some, most] = times.map(median);
    let cell = |it: Duration| {
        format!(
            "{} ({:+.1}%)",
            show_time(it),
            (it.div_duration_f64(none) - 1.0) * 100.0
        )
    };
    println!(
        "| {name} | {} | {} | {} |",
        show_time(none),
        cell(some),
        cell(most)
    );
}
