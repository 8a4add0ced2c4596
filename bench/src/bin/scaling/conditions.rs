//! Conditions that have a bound of their own.

use std::fs::File;
use std::io::Write;
use std::thread::sleep;
use std::time::{Duration, Instant};

use mcp_cli_bench::{show_time, time};
use testkit::{Project, json};

use crate::daemon::{Daemon, show_bytes};
use crate::operations::log_lines;

/// A condition takes the divisor of its sizes. It returns its result, and whether that is in bounds.
type Condition = fn(usize) -> (String, bool);

pub const ALL: [(&str, Condition); 4] = [
    ("One hit in a 5 GB file, with context", huge_file),
    ("A log of 100 MB that keeps growing", |divide| {
        growing_logs(1, 100_000_000 / divide)
    }),
    ("100 logs of 100 kB that keep growing", |_| {
        growing_logs(100, 100_000)
    }),
    ("A long `old` that nearly matches 30 MB", near_match),
];

fn huge_file(divide: usize) -> (String, bool) {
    let (project, block) = (Project::new(), log_lines(10_000));
    let mut file = File::create(project.path("huge.log")).unwrap();
    for _ in 0..5_000_000_000 / divide / block.len() {
        file.write_all(block.as_bytes()).unwrap();
    }
    file.write_all(b"above\nneedle\nbelow\n").unwrap();
    let mut daemon = Daemon::start(&project);
    let query = json!({"pattern": "needle", "context": 1});
    let (took, text) = time(|| daemon.rpc.tool("grep", query.clone()).ok());
    let reply = daemon.rpc.call("search.grep", query);
    assert!(
        text.contains("- above") && text.contains("- below"),
        "{text}"
    );
    assert_eq!(reply["hits"][0]["after"], json!(["below"]));
    let peak = daemon.peak_memory();
    let result = format!(
        "{}, and the daemon peaks at {}",
        show_time(took),
        show_bytes(peak)
    );
    (result, peak < 200_000_000)
}

/// Each log gains a line every 20 ms, from before the daemon starts.
fn growing_logs(count: usize, bytes: usize) -> (String, bool) {
    const WATCHED: Duration = Duration::from_secs(10);
    let project = Project::new();
    let create = |number| File::create(project.path(format!("{number}.log"))).unwrap();
    let mut logs = Vec::from_iter((0..count).map(create));
    let text = log_lines(bytes / log_lines(1).len());
    logs.iter_mut()
        .for_each(|log| log.write_all(text.as_bytes()).unwrap());
    let append = |line: &str| {
        logs.iter()
            .for_each(|mut log| writeln!(log, "{line}").unwrap())
    };
    std::thread::scope(|scope| {
        let watcher = scope.spawn(|| {
            let mut daemon = Daemon::start(&project);
            let mut is_fresh = |word: &str| {
                append(word);
                daemon.rpc.call("search.grep", json!({"pattern": word}))["total"] == count
            };
            assert!(is_fresh("first") && is_fresh("second"));
            let (before, started) = (daemon.processor_time(), Instant::now());
            sleep(WATCHED);
            let share = (daemon.processor_time() - before).div_duration_f64(started.elapsed());
            append("third");
            assert_eq!(
                daemon.rpc.call("search.grep", json!({"pattern": "third"}))["total"],
                count
            );
            (
                format!(
                    "{:.1}% of a core while idle; every hit is fresh",
                    100.0 * share
                ),
                share < 0.05,
            )
        });
        while !watcher.is_finished() {
            append("one more line");
            sleep(Duration::from_millis(20));
        }
        watcher.join().unwrap()
    })
}

fn near_match(divide: usize) -> (String, bool) {
    let block = "    x = 1;\n".repeat(9_999) + "    y = 2;\n";
    let text = block.repeat(30_000_000 / divide / block.len());
    let project = Project::with_files(&[("a.txt", &text), ("b.txt", "old\n")]);
    let mut daemon = Daemon::start(&project);
    let miss = json!({"edits": [{"path": "a.txt", "old": "  x = 1;\n".repeat(10_000), "new": ""}]});
    let (alone, failure) = time(|| daemon.rpc.fail("fs.edit", miss.clone()));
    assert_eq!(failure.kind, "no_match");
    let (mut other, id) = (project.rpc(), daemon.rpc.send("fs.edit", miss).unwrap());
    sleep(alone / 8);
    let edit = json!({"edits": [{"path": "b.txt", "old": "old", "new": "new"}]});
    let (beside, _) = time(|| other.call("fs.edit", edit));
    let (stop, response) = time(|| {
        daemon.rpc.notify("cancel", json!({"id": id}));
        daemon.rpc.receive().unwrap()
    });
    let was_cancelled = response["error"]["data"]["kind"] == "cancelled";
    let [alone, beside, stop] = [alone, beside, stop].map(show_time);
    let result =
        format!("Refused in {alone}; another edit meanwhile takes {beside}; cancelled in {stop}");
    (result, was_cancelled)
}
