//! The change feed, and the file set under outside changes.

use std::fs;
use std::time::Duration;

use testkit::{Project, Rpc, Value, json};

use crate::{grep, scan};

pub struct Feed {
    pub rpc: Rpc,
    cursor: Value,
}

impl Feed {
    pub fn open(project: &Project) -> Self {
        let mut rpc = project.indexed();
        Self {
            cursor: rpc.call("fs.snapshot", json!({}))["cursor"].take(),
            rpc,
        }
    }

    pub fn next(&mut self) -> Vec<String> {
        let mut result = self.rpc.call("fs.changes", json!({"since": self.cursor}));
        assert_eq!(result["overflowed"], false);
        self.cursor = result["cursor"].take();
        let changes = result["changes"].as_array().unwrap().iter();
        changes
            .map(|change| {
                format!(
                    "{} {}",
                    change["kind"].as_str().unwrap(),
                    change["path"].as_str().unwrap()
                )
            })
            .collect()
    }

    fn watcher(&mut self) -> Value {
        self.rpc.call("daemon.status", json!({}))["watcher"].take()
    }
}

#[test]
fn new_and_renamed_folders() {
    let project = Project::new();
    let mut feed = Feed::open(&project);
    project.write("a/b/c/file", "needle\n");
    assert_eq!(grep(&mut feed.rpc, "needle"), ["a/b/c/file:1:needle"]);
    assert_eq!(feed.next(), ["created a/b/c/file"]);
    fs::rename(project.path("a"), project.path("z")).unwrap();
    assert_eq!(feed.next(), ["removed a/b/c/file", "created z/b/c/file"]);
    project.write("z/b/c/file", "changed\n");
    assert_eq!(feed.next(), ["modified z/b/c/file"]);
    assert_eq!(feed.watcher()["folders"], 4);
}

#[test]
fn writes_of_one_size_in_quick_succession_are_each_seen() {
    for mode in ["native", "portable", "off"] {
        let project = Project::with_files(&[("file", "v000\n")]);
        project.configure(&format!("watch = {mode:?}"));
        let mut feed = Feed::open(&project);
        for round in 1..60 {
            let text = format!("v{round:03}\n");
            project.write("file", &text);
            assert_eq!(grep(&mut feed.rpc, text.trim()).len(), 1, "{mode}");
            assert_eq!(
                feed.rpc.call("fs.read", json!({"path": "file"}))["content"],
                text
            );
            assert_eq!(feed.next(), ["modified file"], "{mode}");
        }
    }
}

#[test]
fn a_write_through_one_hard_link_freshens_every_name() {
    let project = Project::with_files(&[("one", "old\n"), (".ignore", "ignored\n")]);
    let mut feed = Feed::open(&project);
    for name in ["two", "ignored"] {
        fs::hard_link(project.path("one"), project.path(name)).unwrap();
    }
    feed.next();
    for (name, text) in [("one", "first"), ("ignored", "second")] {
        project.write(name, text);
        assert_eq!(
            grep(&mut feed.rpc, text),
            [format!("one:1:{text}"), format!("two:1:{text}")]
        );
        assert_eq!(feed.next(), ["modified one", "modified two"]);
    }
}

#[test]
fn a_write_that_raises_no_event_is_found_by_the_sweep() {
    let project = Project::with_files(&[("inside", "old\n")]);
    fs::hard_link(project.path("inside"), project.scratch.join("outside")).unwrap();
    let mut feed = Feed::open(&project);
    fs::write(project.scratch.join("outside"), "a new needle\n").unwrap();
    testkit::wait_until("the sweep has run", || {
        std::thread::sleep(Duration::from_millis(100));
        grep(&mut feed.rpc, "needle").len() == 1
    });
}

#[test]
fn changes_are_coalesced() {
    let project = Project::with_files(&[("saved", "old\n")]);
    let mut feed = Feed::open(&project);
    project.write("saved.tmp", "new\n");
    scan(&mut feed.rpc);
    fs::rename(project.path("saved"), project.path("saved~")).unwrap();
    scan(&mut feed.rpc);
    fs::rename(project.path("saved.tmp"), project.path("saved")).unwrap();
    fs::remove_file(project.path("saved~")).unwrap();
    assert_eq!(feed.next(), ["modified saved"]);
    assert!(feed.next().is_empty());
}

#[test]
fn every_source_of_ignore_rules_is_followed_at_once() {
    let project = Project::with_files(&[("src/a.log", "")]);
    project.commit("start");
    let mut feed = Feed::open(&project);
    let global = project.home.join(".config/git/ignore");
    for rules in [
        project.path(".gitignore"),
        project.path("src/.rgignore"),
        project.path(".git/info/exclude"),
        global,
        project.scratch.join(".ignore"),
    ] {
        project.write(&rules, "*.log\n.*ignore\n");
        assert_eq!(feed.next(), ["removed src/a.log"], "{rules:?}");
        fs::remove_file(&rules).unwrap();
        assert_eq!(feed.next(), ["created src/a.log"], "{rules:?}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn more_events_than_the_queue_holds() {
    use std::os::unix::fs::FileExt;
    let project = Project::with_files(&[("a", ""), ("b", ""), ("quiet", "")]);
    let mut feed = Feed::open(&project);
    let limit: usize = fs::read_to_string("/proc/sys/fs/inotify/max_queued_events")
        .unwrap()
        .trim()
        .parse()
        .unwrap();
    // Alternating keeps the kernel from merging the events.
    let files = ["a", "b"].map(|name| fs::File::create(project.path(name)).unwrap());
    files
        .iter()
        .cycle()
        .take(limit + 100)
        .for_each(|file| file.write_all_at(b"x", 0).unwrap());
    project.write("late/file", "needle\n");
    assert_eq!(
        feed.next(),
        ["modified a", "modified b", "created late/file"]
    );
    assert_eq!(feed.watcher()["full_walks"], 2);
    assert_eq!(grep(&mut feed.rpc, "needle").len(), 1);
}

#[test]
#[cfg(target_os = "linux")]
fn a_flood_in_an_ignored_folder_does_not_make_the_file_set_walk() {
    use std::os::unix::fs::FileExt;
    let project = Project::with_files(&[(".gitignore", "out\n"), ("out/a", ""), ("out/b", "")]);
    project.commit("start");
    let mut feed = Feed::open(&project);
    let mut agent = project.agent("a");
    agent.tool("run", json!({"cmd": "true"})).ok();
    let files = ["out/a", "out/b"].map(|name| fs::File::create(project.path(name)).unwrap());
    for file in files.iter().cycle().take(100_000) {
        file.write_all_at(b"x", 0).unwrap();
    }
    project.write("late", "");
    assert_eq!(feed.next(), ["created late"]);
    assert_eq!(feed.watcher()["full_walks"], 1);
}

#[test]
#[cfg(target_os = "linux")]
fn a_daemon_has_at_most_two_inotify_instances() {
    for mode in ["native", "portable", "off"] {
        let project = Project::with_files(&[("a", "needle\n"), (".env", "TOKEN=1\n")]);
        project.configure(&format!("watch = {mode:?}"));
        for name in ["one", "two", "three"] {
            project.write(format!("{name}/file"), "old\n");
            for step in ["init -q", "add -A", "commit -qm first"] {
                project.git(&Vec::from_iter(
                    ["-C", name].into_iter().chain(step.split(' ')),
                ));
            }
        }
        project.commit("with three submodules");
        let mut agent = project.agent("a");
        for round in 0..2 {
            project.write("two/file", round.to_string());
            for (tool, arguments, expected) in [
                ("grep", json!({"pattern": "needle"}), "needle"),
                ("git", json!({"op": "status"}), "two"),
                ("git", json!({"op": "status", "path": "two/file"}), "file"),
                ("run", json!({"cmd": "echo ran >> a"}), "exit 0"),
            ] {
                let reply = agent.tool(tool, arguments).ok();
                assert!(reply.contains(expected), "{mode}: {reply}");
            }
        }
        let descriptors = fs::read_dir(format!("/proc/{}/fd", project.daemon_pid())).unwrap();
        let instances = descriptors
            .filter_map(|entry| fs::read_link(entry.ok()?.path()).ok())
            .filter(|target| target.as_os_str() == "anon_inode:inotify")
            .count();
        assert!((1..=2).contains(&instances), "{mode}: {instances}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn no_watches_left() {
    let project = Project::new();
    (0..20).for_each(|index| project.write(format!("d{index}/file"), "old\n"));
    let Some(_daemon) =
        crate::Foreground::start_unshared(&project, "echo 8 > /proc/sys/user/max_inotify_watches")
    else {
        return;
    };
    let mut feed = Feed::open(&project);
    (0..20).for_each(|index| project.write(format!("d{index}/file"), "new\n"));
    assert_eq!(
        (grep(&mut feed.rpc, "new").len(), feed.next().len()),
        (20, 20)
    );
    assert!(
        project
            .cli(&["doctor"])
            .stdout
            .contains("fs.inotify.max_user_watches")
    );
}

#[test]
fn the_root_deleted_or_moved_away_and_made_again() {
    let project = Project::with_files(&[("sub/old", "needle\n")]);
    let mut feed = Feed::open(&project);
    fs::remove_dir_all(&project.root).unwrap();
    assert_eq!(feed.rpc.fail("fs.scan", json!({})).kind, "not_found");
    project.write("sub/new", "needle\n");
    assert_eq!(feed.next(), ["created sub/new", "removed sub/old"]);
    fs::rename(&project.root, project.scratch.join("moved")).unwrap();
    project.write("sub/third", "needle\n");
    assert_eq!(grep(&mut feed.rpc, "needle"), ["sub/third:1:needle"]);
    project.write("sub/third", "gone\n");
    assert!(grep(&mut feed.rpc, "needle").is_empty());
}

#[test]
fn an_ignored_folder_costs_no_watches_and_no_index() {
    let project = Project::with_files(&[(".gitignore", "node_modules\n")]);
    project.commit("start");
    (0..50).for_each(|index| project.write(format!("node_modules/p{index}/index.js"), "needle\n"));
    let status = project.indexed().call("daemon.status", json!({}));
    assert_eq!(
        (&status["files"], &status["watcher"]["folders"]),
        (&json!(1), &json!(1))
    );
}

#[test]
fn a_cursor_from_an_earlier_daemon_is_overflowed() {
    let project = Project::new();
    let cursor = Feed::open(&project).cursor;
    project.stop();
    assert_eq!(
        project.rpc().call("fs.changes", json!({"since": cursor}))["overflowed"],
        true
    );
    assert_eq!(
        project
            .rpc()
            .fail("fs.changes", json!({"since": "yesterday"}))
            .kind,
        "bad_params"
    );
}

#[test]
#[cfg(target_os = "linux")]
fn our_own_reads_are_no_changes_and_an_idle_daemon_sleeps() {
    let project = Project::with_files(&[("file", "needle\n")]);
    let mut feed = Feed::open(&project);
    feed.rpc.call("fs.read", json!({"path": "file"}));
    grep(&mut feed.rpc, "needle");
    assert!(feed.next().is_empty());
    let tasks = format!("/proc/{}/task", project.daemon_pid());
    let switches = || -> Vec<String> {
        let statuses = fs::read_dir(&tasks)
            .unwrap()
            .filter_map(|task| fs::read_to_string(task.ok()?.path().join("status")).ok());
        statuses
            .map(|status| {
                status
                    .lines()
                    .filter(|line| line.contains("ctxt_switches"))
                    .collect()
            })
            .collect()
    };
    testkit::wait_until("no thread wakes for a whole second", || {
        let before = switches();
        std::thread::sleep(Duration::from_secs(1));
        switches() == before
    });
}
