//! Large files, files that grow, and a limit on the size of files.

use std::fs::OpenOptions;
use std::io::Write;
#[cfg(target_os = "linux")]
use std::{fs::File, os::unix::fs::FileExt};

use testkit::{Project, json, wait_until};

use crate::{Foreground, grep};

#[cfg(target_os = "linux")]
const MB: u64 = 1_000_000;

/// Returns the most memory that the daemon has held, with its mapped files.
#[cfg(target_os = "linux")]
fn peak(project: &Project) -> u64 {
    testkit::memory(project.daemon_pid(), "VmHWM")
}

/// The index leaves this project's large files alone, so that only the calls take memory.
#[cfg(target_os = "linux")]
fn project_with_ignored(name: &str, content: impl AsRef<[u8]>) -> Project {
    let project = Project::with_files(&[(".ignore", name)]);
    project.write(name, content);
    project
}

#[test]
#[cfg(target_os = "linux")]
fn many_ranges_of_one_log_load_it_once() {
    let log: String = (1..=300_000).map(|n| format!("{n:059}\n")).collect();
    let project = project_with_ignored("a.log", log);
    let mut agent = project.agent("a");
    let targets = Vec::from_iter((1..=200).map(|n| format!("a.log:{}-{}", n * 1400, n * 1400 + 1)));
    let text = agent.tool("read", json!({"targets": targets})).ok();
    let second = format!(
        "==> a.log:2800-2801 of 300000\n{:059}\n{:059}\n",
        2800, 2801
    );
    assert!(text.contains(&second), "{text}");
    agent
        .tool(
            "read",
            json!({"targets": targets, "fold": true, "max": 600}),
        )
        .ok();
    assert!(peak(&project) < 150 * MB, "{}", peak(&project));
    agent
        .tool("edit", json!({"path": "a.log:2800-2801", "new": "seen"}))
        .ok();
    agent
        .tool("edit", json!({"path": "a.log:2801-2802", "new": "unseen"}))
        .err();
}

#[test]
#[cfg(target_os = "linux")]
fn lines_that_are_passed_over_take_no_memory() {
    let project = project_with_ignored(
        "n",
        "1\n2\n3\n4\n5\n6\n".to_owned() + &"\n".repeat(200_000_000),
    );
    let mut agent = project.agent("a");
    let text = agent.tool("read", json!({"targets": ["n:5-6"]})).ok();
    assert_eq!(text.trim_end(), "==> n:5-6 of 200000006\n5\n6");
    let text = agent
        .tool("read", json!({"targets": ["n"], "max": 100}))
        .ok();
    assert!(text.contains("of 200000006; read n:"), "{text}");
    let read = agent.call(
        "fs.read",
        json!({"path": "n", "start_line": 5, "end_line": 6}),
    );
    assert_eq!(
        (&read["content"], &read["total_lines"]),
        (&json!("5\n6\n"), &json!(200_000_006))
    );
    assert!(peak(&project) < 100 * MB, "{}", peak(&project));
}

#[test]
#[cfg(target_os = "linux")]
fn skipped_hits_take_no_memory() {
    let project = project_with_ignored("n", "x\n".repeat(2_000_000));
    let mut agent = project.agent("a");
    let mut query = json!({"pattern": "x", "path": "n", "skip": 1_999_990, "limit": 1});
    assert_eq!(
        agent.call("search.grep", query.clone())["hits"][0]["line"],
        1_999_991
    );
    for path in ["n", "n:1-"] {
        query["path"] = json!(path);
        let text = agent.tool("grep", query.clone()).ok();
        assert!(text.contains("\n1999991: x\n1 of 2000000 hits"), "{text}");
    }
    assert!(peak(&project) < 100 * MB, "{}", peak(&project));
}

#[test]
#[cfg(target_os = "linux")]
fn an_edit_takes_no_memory_for_each_line() {
    let project = project_with_ignored("n", "\n".repeat(30_000_000) + "old\n");
    let text = project
        .agent("a")
        .tool("edit", json!({"path": "n", "old": "old", "new": "new"}))
        .ok();
    assert_eq!(text, "n:30000001 edited");
    assert!(peak(&project) < 400 * MB, "{}", peak(&project));
}

#[test]
#[cfg(target_os = "linux")]
fn a_hit_in_a_huge_file_has_its_context() {
    // The file is sparse, so line 2001 is of 300 MB.
    let project = project_with_ignored("huge", "text\n".repeat(2000));
    let file = File::options()
        .write(true)
        .open(project.path("huge"))
        .unwrap();
    file.write_all_at(b"inside", 100 * MB).unwrap();
    file.write_all_at(b"\nabove\nneedle\nbelow", 300 * MB)
        .unwrap();
    let mut agent = project.agent("a");
    let query = json!({"pattern": "needle", "path": "huge", "context": 1});
    let text = agent.tool("grep", query.clone()).ok();
    assert!(
        text.starts_with("huge\n2002- above\n2003: needle\n2004- below\n1 hit"),
        "{text}"
    );
    let hit = &agent.call("search.grep", query)["hits"][0];
    assert_eq!(
        (&hit["before"], &hit["after"]),
        (&json!(["above"]), &json!(["below"]))
    );
    let text = agent
        .tool(
            "grep",
            json!({"pattern": "inside|^\\x00{9}z", "path": "huge"}),
        )
        .ok();
    assert!(text.starts_with("huge\n2001: …inside…\n1 hit"), "{text}");
    let text = agent.tool("read", json!({"targets": ["huge:2003"]})).ok();
    assert_eq!(text.trim_end(), "==> huge:2003-2003 of 2004\nneedle");
    assert!(peak(&project) < 200 * MB, "{}", peak(&project));
}

#[test]
fn a_growing_log_is_searched_afresh_but_not_indexed_each_time() {
    let project = Project::with_files(&[("a.log", &"an ordinary line\n".repeat(60_000))]);
    let mut rpc = project.indexed();
    let mut log = OpenOptions::new()
        .append(true)
        .open(project.path("a.log"))
        .unwrap();
    let indexings = || {
        project
            .cli(&["logs"])
            .ok()
            .matches("indexing 1 files")
            .count()
    };
    wait_until("the log is indexed", || indexings() > 0);
    for round in 0..40 {
        writeln!(log, "entry {round}.").unwrap();
        assert_eq!(grep(&mut rpc, &format!("entry {round}\\.")).len(), 1);
        std::thread::sleep(std::time::Duration::from_millis(80));
    }
    assert!(indexings() <= 3, "{}", indexings());
}

#[test]
fn a_file_size_limit_fails_the_write_and_not_the_daemon() {
    let (small, large) = ("old\n", "filler\n".repeat(30_000) + "old\n");
    let project = Project::with_files(&[("small", small), ("large", &large), ("linked", small)]);
    std::fs::hard_link(project.path("linked"), project.scratch.join("twin")).unwrap();
    let _daemon = Foreground::start(
        &project,
        &["bash", "-c", "ulimit -f 64; exec \"$@\"", "sh"],
        &[],
    );
    let (mut agent, pid) = (project.agent("a"), project.daemon_pid());
    for (path, new) in [("small", &*large), ("linked", &large), ("large", "new")] {
        let before = project.read(path);
        let error = agent
            .tool("edit", json!({"path": path, "old": "old", "new": new}))
            .err();
        assert!(
            error.contains("ulimit -f") && error.contains("Nothing was written"),
            "{error}"
        );
        assert!(project.read(path) == before);
    }
    assert_eq!(project.root.read_dir().unwrap().count(), 3);
    // A job's log and its checkpoint pass the limit too.
    let text = agent
        .tool("run", json!({"cmd": "seq 100000; rm large"}))
        .text;
    assert!(text.contains("\n100000"), "{text}");
    let text = agent
        .tool("run", json!({"cmd": "seq 100000 > out; kill -l $?"}))
        .text;
    assert!(text.contains("XFSZ"), "{text}");
    agent
        .tool("edit", json!({"path": "small", "old": "old", "new": "new"}))
        .ok();
    assert_eq!(project.daemon_pid(), pid);
}
