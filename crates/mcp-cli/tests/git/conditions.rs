//! Other programs change the worktree and the packs while the daemon reads them.

use std::fs;
use std::sync::atomic::{AtomicBool, Ordering};

use testkit::{Project, json};

use crate::{assert_has, both_backends, sh};

#[test]
fn files_may_come_and_go_during_a_diff() {
    let script = "git init -q; mkdir busy; for n in $(seq 20); do seq 99 > busy/tracked$n; done
        echo 1 > steady; save Start; echo 2 > steady";
    for project in both_backends(script) {
        let (mut rpc, is_done) = (project.rpc(), AtomicBool::new(false));
        let churn = || {
            let names = (1..=20).flat_map(|n| ["tracked", "new"].map(|it| format!("busy/{it}{n}")));
            for (round, name) in names.cycle().enumerate() {
                let path = project.path(name);
                if is_done.load(Ordering::Relaxed) {
                    break;
                } else if fs::remove_file(&path)
                    .or_else(|_| fs::remove_dir(&path))
                    .is_err()
                {
                    match round % 7 {
                        0 => fs::create_dir(path).unwrap(),
                        _ => fs::write(path, format!("{round}\r\n")).unwrap(),
                    }
                }
            }
        };
        let replies: Vec<_> = std::thread::scope(|scope| {
            scope.spawn(churn);
            let replies = (0..40)
                .map(|_| rpc.try_call("git.diff", json!({})))
                .collect();
            is_done.store(true, Ordering::Relaxed);
            replies
        });
        for reply in replies {
            assert_has(
                reply.unwrap()["patch"].as_str().unwrap(),
                &["b/steady\n@@ -1 +1 @@\n-1\n+2\n"],
            );
        }
    }
}

#[cfg(target_os = "linux")]
#[test]
fn no_deleted_pack_stays_mapped_or_open() {
    let project = crate::project();
    let (mut rpc, pid) = (project.rpc(), project.daemon_pid());
    let holds_deleted_pack = || {
        let maps = fs::read_to_string(format!("/proc/{pid}/maps")).unwrap();
        let files = fs::read_dir(format!("/proc/{pid}/fd")).unwrap().flatten();
        let open = files.flat_map(|it| fs::read_link(it.path()));
        let mut names = open
            .map(|it| it.display().to_string())
            .chain(maps.lines().map(str::to_owned));
        names.any(|name| name.contains("/pack") && name.ends_with("(deleted)"))
    };
    for round in 0..4 {
        sh(
            &project,
            &format!("echo {round} > a; save {round}; git gc -q"),
        );
        rpc.call("git.show", json!({"rev": "HEAD"}));
        assert!(!holds_deleted_pack());
    }
    sh(&project, "echo last > a; save Last; git repack -adq");
    testkit::wait_until("the idle daemon lets go", || !holds_deleted_pack());
}

fn truncate(project: &Project, extension: &str) {
    sh(
        project,
        &format!("for f in .git/objects/pack/*.{extension}; do chmod u+w $f; : > $f; done"),
    );
}

#[test]
fn a_truncated_pack_fails_the_call_and_not_the_daemon() {
    for extension in ["pack", "idx"] {
        let script =
            "git init -q; seq 50000 > a; save Start; git gc -q; cp -R .git/objects/pack ../saved";
        for project in both_backends(script) {
            let (mut rpc, pid) = (project.rpc(), project.daemon_pid());
            rpc.call("git.show", json!({"rev": "HEAD"}));
            truncate(&project, extension);
            // The first call finds the pack mapped, and the others open it again.
            for method in ["git.log", "git.log", "git.diff", "git.status"] {
                assert_eq!(rpc.fail(method, json!({})).kind, "io", "{method}");
            }
            sh(
                &project,
                "cp -f ../saved/*.pack ../saved/*.idx .git/objects/pack",
            );
            assert_eq!(
                rpc.call("git.show", json!({"rev": "HEAD"}))["subject"],
                "Start"
            );
            assert_eq!(project.daemon_pid(), pid);
        }
    }
}
