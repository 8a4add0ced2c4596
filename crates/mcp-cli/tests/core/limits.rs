//! Rows of `doc/limits.md` that no test beside their feature passes.
//!
//! One is slow, and runs only in CI or with `--ignored`.

use std::fs;
use std::io::Write;

use rustix::process::{Pid, Signal, kill_process};
use testkit::{Project, Rpc, Value, json, wait_until};

use crate::hits;

fn read(rpc: &mut Rpc, target: &str) -> testkit::ToolText {
    rpc.tool("read", json!({"targets": [target]}))
}

/// Keeps a process that the test started from running, until dropped.
struct Paused(Pid);

impl Paused {
    fn new(pid: u32) -> Self {
        let pid = Pid::from_raw(pid as i32).unwrap();
        kill_process(pid, Signal::STOP).unwrap();
        Self(pid)
    }
}

impl Drop for Paused {
    fn drop(&mut self) {
        kill_process(self.0, Signal::CONT).ok();
    }
}

#[test]
fn the_sixty_fifth_request_waits_and_can_be_cancelled() {
    let project = Project::new();
    let (mut busy, mut other) = (project.rpc(), project.rpc());
    let job = other.call("tool.run", json!({"cmd": "sleep 999", "wait": 0}))["job"].take();
    for _ in 0..64 {
        busy.send("tool.logs", json!({"job": job, "wait": 999}))
            .unwrap();
    }
    let create = |path: &str| json!({"edits": [{"path": path, "new": ""}]});
    let cancelled = busy.send("fs.edit", create("cancelled")).unwrap();
    busy.send("fs.edit", create("waited")).unwrap();
    other.call("fs.edit", create("meanwhile"));
    assert!(!project.path("waited").exists());

    busy.notify("cancel", json!({"id": cancelled}));
    // Frames are read in order, so this frees a place only after the first cancellation.
    busy.notify("cancel", json!({"id": 1}));
    wait_until("the waiting edit has run", || {
        project.path("waited").exists()
    });
    other.call("tool.kill", json!({"job": job}));
    let answers: Vec<_> = (0..66).map(|_| busy.receive().unwrap()).collect();
    let answer = answers.iter().find(|it| it["id"] == cancelled).unwrap();
    assert_eq!(answer["error"]["data"]["kind"], "cancelled");
    assert!(!project.path("cancelled").exists());
}

#[test]
fn a_reply_that_no_tool_cut_is_cut_all_the_same() {
    let error = Project::new()
        .rpc()
        .tool(&"x".repeat(40_000), json!({}))
        .err();
    assert!(error.len() <= 36_000 && error.contains("[cut at "));
}

#[test]
fn the_tool_list_does_not_wait_for_a_silent_daemon() {
    let project = Project::new();
    project.write(
        project.state.join("tools/t/folder.yaml"),
        "files: [{name: run, type: read_invoke, handler: 'true'}]",
    );
    let paused = Paused::new(project.daemon_pid());
    let mut bridge = project.bridge(&[]);
    assert_eq!(bridge.tool_names().len(), 7);
    drop(paused);
    bridge.wait_for(|message| message["method"] == "notifications/tools/list_changed");
    assert_eq!(bridge.tool_names()[7..], ["t__run"]);
}

#[test]
fn a_target_past_its_length_is_refused() {
    let project = Project::with_files(&[("ab", "text\n")]);
    let mut rpc = project.rpc();
    let longest = format!("{}ab", "./".repeat(4095));
    assert!(read(&mut rpc, &longest).ok().contains("text"));
    let longer = json!({"path": longest.replacen('/', "//", 1)});
    assert_eq!(rpc.fail("code.diagnostics", longer).kind, "too_large");
}

#[test]
fn a_path_through_too_many_links_is_refused() {
    let project = Project::with_files(&[("0", "text\n")]);
    for link in 1..=41 {
        std::os::unix::fs::symlink((link - 1).to_string(), project.path(link.to_string())).unwrap();
    }
    let mut rpc = project.rpc();
    rpc.call("fs.read", json!({"path": "40"}));
    assert_eq!(rpc.fail("fs.read", json!({"path": "41"})).kind, "not_found");
}

#[test]
fn a_file_too_large_to_index_or_to_read_is_still_searched() {
    let project = Project::new();
    let mut file = fs::File::create(project.path("huge")).unwrap();
    let mebibyte = format!("{}\n", "x".repeat(1023)).repeat(1024);
    let mut grow = || {
        (0..128).for_each(|_| file.write_all(mebibyte.as_bytes()).unwrap());
        file.write_all(b"needle\n").unwrap();
    };
    grow();
    let mut rpc = project.indexed();
    let count = json!({"pattern": "needle", "mode": "count"});
    assert_eq!(rpc.call("search.grep", count.clone())["total"], 1);
    // Its blocks' signatures alone would take 2 MiB.
    let index_bytes = rpc.call("daemon.status", json!({}))["index_bytes"].take();
    assert!(index_bytes.as_u64().unwrap() < 1 << 20, "{index_bytes}");
    grow();
    assert_eq!(
        rpc.fail("fs.read", json!({"path": "huge"})).kind,
        "too_large"
    );
    assert_eq!(rpc.call("search.grep", count)["total"], 2);
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "indexes 50,000 files, which takes a minute in a debug build"]
fn only_so_many_files_stay_mapped() {
    const FILES: usize = 50_000;
    let project = Project::new();
    (0..FILES).for_each(|n| project.write(format!("{}/{n}", n % 100), "needle\n"));
    let mut rpc = project.indexed();
    // A file is mapped the fourth time that a query needs it.
    for _ in 0..4 {
        let query = json!({"pattern": "needle", "mode": "count", "cache": false});
        assert_eq!(rpc.call("search.grep", query)["total"], FILES);
    }
    let maps = fs::read_to_string(format!("/proc/{}/maps", project.daemon_pid())).unwrap();
    let mapped = maps.matches(project.root.to_str().unwrap()).count();
    assert!((40_000..=49_152).contains(&mapped), "{mapped}");
}

#[test]
fn cached_results_stay_within_their_room() {
    const PATTERN_BYTES: usize = 60_000;
    let project = Project::with_files(&[("a", "needle\n")]);
    let mut rpc = project.indexed();
    let comment = "x".repeat(PATTERN_BYTES);
    for number in (0..600).chain((0..600).rev()) {
        let pattern = format!("(?x)needle #{number}{comment}\n");
        assert_eq!(hits(&mut rpc, json!({"pattern": pattern})).len(), 1);
    }
    let bytes = rpc.call("daemon.status", json!({}))["cached_bytes"]["results"].take();
    assert!(
        (8 << 20..=16 << 20).contains(&bytes.as_u64().unwrap()),
        "{bytes}"
    );
    let kept = rpc.call("metrics", json!({}))["methods"]["search.grep"]["cache_hits"].take();
    assert!(
        (1..=(16 << 20) / PATTERN_BYTES).contains(&(kept.as_u64().unwrap() as usize)),
        "{kept}"
    );
}

#[test]
fn hits_in_a_large_file_go_without_labels() {
    let project = Project::new();
    let mut rpc = project.rpc();
    let function = "fn outer() {\n    needle();\n}\n";
    for (bytes, is_labelled) in [(2 << 20, true), ((2 << 20) + 1, false)] {
        project.write(
            "a.rs",
            function.to_owned() + &" ".repeat(bytes - function.len()),
        );
        let reply = rpc.tool("grep", json!({"pattern": "needle"})).ok();
        assert!(
            reply.contains("needle();") && reply.contains("#outer") == is_labelled,
            "{reply}"
        );
    }
}

#[test]
fn a_name_on_too_many_lines_gets_a_partial_answer() {
    let project = Project::with_files(&[("a.py", "def it():\n    pass\n")]);
    let mut rpc = project.rpc();
    assert!(!read(&mut rpc, "#it").ok().contains("left out"));
    project.write(
        "b.py",
        format!("\"\"\"\n{}\"\"\"\n", "it\n".repeat(500_000)),
    );
    let reply = read(&mut rpc, "#it").ok();
    assert!(
        reply.contains("def it") && reply.contains("left out"),
        "{reply}"
    );
}

#[test]
fn symbols_are_found_at_any_depth() {
    let opening: String = (0..150).map(|n| format!("mod m{n} {{\n")).collect();
    let project = Project::with_files(&[("a.rs", &(opening + &"}\n".repeat(150)))]);
    let symbols = project.rpc().call("code.outline", json!({"path": "a.rs"}))["symbols"].take();
    assert_eq!(symbols.as_array().unwrap().len(), 150);
}

#[test]
fn every_syntax_error_is_counted() {
    let project = Project::new();
    let mut rpc = project.rpc();
    let broken: String = (0..150)
        .map(|n| format!("fn f{n}() {{ let a = 1 }}\n"))
        .collect();
    let reply = rpc
        .tool("edit", json!({"path": "a.rs", "new": broken}))
        .ok();
    assert!(reply.contains("10 of 150 errors shown"), "{reply}");
    assert_eq!(
        rpc.call("code.diagnostics", json!({"path": "a.rs"}))["total"],
        150
    );
}

#[test]
fn an_edits_reply_lists_only_so_many_files() {
    let edits: Value = (0..41)
        .map(|n| json!({"path": n.to_string(), "new": ""}))
        .collect();
    let reply = Project::new()
        .rpc()
        .tool("edit", json!({"edits": edits}))
        .ok();
    assert!(
        reply.matches("created").count() == 40 && reply.contains("40 of 41 files"),
        "{reply}"
    );
}

#[test]
fn git_bounds_labels_messages_and_globs() {
    let project = Project::new();
    let write = |body| {
        (0..31)
            .for_each(|n| project.write(format!("{n}.rs"), format!("fn f() {{\n    {body}\n}}\n")))
    };
    write(1);
    project.commit("Start");
    let message = project.scratch.join("message");
    project.write(&message, format!("Long\n\n{}", "x".repeat(2 << 20)));
    project.git(&["commit", "-q", "--amend", "-F", message.to_str().unwrap()]);
    write(2);
    let mut rpc = project.rpc();
    let diff = rpc.tool("git", json!({"op": "diff"})).ok();
    assert_eq!(
        (diff.matches("\n@@ ").count(), diff.matches("@@ #f").count()),
        (31, 30)
    );

    let shown = rpc.call("git.show", json!({"rev": "HEAD"}));
    assert!(shown["body"].as_str().unwrap().len() <= 1 << 20 && shown["truncated"] == true);

    let mut status = |braces| {
        rpc.tool(
            "git",
            json!({"op": "status", "path": "{a,b}".repeat(braces)}),
        )
    };
    status(8).ok();
    assert!(status(9).err().contains("256 alternatives"));
}

#[test]
fn a_jobs_changed_files_and_one_page_of_its_log_are_bounded() {
    let project = Project::new();
    let mut rpc = project.indexed();
    let cmd = "seq 10001 | xargs touch; head -c 5000000 /dev/zero | tr '\\0' x";
    let ran = rpc.call("tool.run", json!({"cmd": cmd}));
    assert_eq!(ran["changed"].as_array().unwrap().len(), 10_000);
    assert!(ran["notes"].to_string().contains("10000 of 10001"));
    let page = rpc.call("tool.logs", json!({"job": ran["job"]}));
    assert!(page["output"].as_str().unwrap().len() <= 4 << 20 && page["truncated"] == true);
}

/// Other tests shorten these.
#[test]
fn the_default_waits_are_those_of_the_table() {
    let config::Config { lsp, registry, .. } = config::Config::default();
    let waits = [
        lsp.wait.0,
        lsp.loading_wait.0,
        lsp.edit_wait.0,
        registry.timeout,
    ];
    assert_eq!(waits.map(|wait| wait.as_secs_f64()), [15.0, 2.0, 1.5, 30.0]);
}
