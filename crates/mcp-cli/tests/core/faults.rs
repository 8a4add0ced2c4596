//! A damaged index, and a state folder that cannot be written.

use std::fs;
use std::path::PathBuf;

use testkit::{Project, json};

use crate::{hits, ripgrep};

fn project() -> Project {
    let (project, mut rng) = (Project::new(), fastrand::Rng::with_seed(5));
    for index in 0..80 {
        let noise: String = (0..20_000)
            .map(|at| {
                if at % 60 == 0 {
                    '\n'
                } else {
                    rng.alphanumeric()
                }
            })
            .collect();
        project.write(format!("f{index}"), format!("{noise}\nneedle {index}\n"));
    }
    project
}

fn check_answers(project: &Project) {
    assert_eq!(
        hits(
            &mut project.rpc(),
            json!({"pattern": "needle", "cache": false})
        ),
        ripgrep::hits(project, &["needle"])
    );
}

fn segments(project: &Project) -> Vec<PathBuf> {
    let mut rpc = project.indexed();
    testkit::wait_until("all is indexed", || {
        rpc.call("daemon.status", json!({}))["unindexed_files"] == 0
    });
    project.index_files("seg")
}

#[test]
fn a_sound_index_is_reused_and_a_damaged_one_rebuilt() {
    let project = project();
    let identities = || {
        segments(&project)
            .iter()
            .map(|path| path.metadata().unwrap().modified().unwrap())
            .collect::<Vec<_>>()
    };
    let built = identities();
    project.stop();
    assert_eq!(identities(), built);

    let damages: [fn(&mut Vec<u8>); 4] = [
        |bytes| bytes.truncate(bytes.len() / 2),
        Vec::clear,
        |bytes| bytes[100..4000].fill(0),
        |bytes| bytes[7] ^= 0x40,
    ];
    for damage in damages {
        let paths = segments(&project);
        project.stop();
        for path in paths {
            let mut bytes = fs::read(&path).unwrap();
            damage(&mut bytes);
            fs::write(path, bytes).unwrap();
        }
        check_answers(&project);
        assert!(!segments(&project).is_empty());
        check_answers(&project);
    }
}

#[test]
fn an_index_that_is_damaged_under_a_running_daemon_is_rebuilt() {
    let project = project();
    let damages: [fn(fs::File); 2] = [
        |file| file.set_len(0).unwrap(),
        |file| {
            let zeros = vec![0; file.metadata().unwrap().len() as usize - 100];
            std::os::unix::fs::FileExt::write_all_at(&file, &zeros, 100).unwrap();
        },
    ];
    for damage in damages {
        let (old, pid) = (segments(&project), project.daemon_pid());
        check_answers(&project);
        for path in &old {
            damage(fs::File::options().write(true).open(path).unwrap());
        }
        check_answers(&project);
        testkit::wait_until("the damaged segments are replaced", || {
            let now = segments(&project);
            !now.is_empty() && now.iter().all(|path| !old.contains(path))
        });
        check_answers(&project);
        assert_eq!(project.daemon_pid(), pid);
    }
}

#[test]
fn the_daemon_of_a_removed_root_exits() {
    let project = project();
    check_answers(&project);
    let pid = project.daemon_pid();
    fs::remove_dir_all(&project.root).unwrap();
    testkit::wait_until("the daemon has exited", || !testkit::is_alive(pid));
    fs::create_dir(&project.root).unwrap();
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_or_read_only_state_folder_costs_only_persistence() {
    for (options, reason) in [("size=64k", "No space left"), ("ro", "Read-only")] {
        let project = project();
        fs::create_dir(&project.state).unwrap();
        let Some(_daemon) = crate::Foreground::start_unshared(
            &project,
            &format!("mount -t tmpfs -o {options} none \"$MCP_CLI_HOME\""),
        ) else {
            return;
        };
        let status = project.indexed().call("daemon.status", json!({}));
        assert!(
            status["index_problem"].as_str().unwrap().contains(reason)
                && status["index_bytes"] != 0,
            "{status}"
        );
        check_answers(&project);

        // An edit that cannot be journalled is refused whole.
        let before = project.read("f0");
        let edits = json!([{"path": "f1", "old": "needle", "new": "pin"}, {"path": "f0", "new": "x".repeat(100_000)}, {"path": "f2", "delete": true}, {"path": "f3", "delete": true}, {"path": "f4", "delete": true}]);
        let failure = project.rpc().fail("fs.edit", json!({"edits": edits}));
        assert!(failure.message.contains(reason), "{failure:?}");
        assert!(
            project.read("f0") == before
                && project.read("f1").contains("needle")
                && fs::read_dir(&project.root).unwrap().count() == 80
        );
    }
}

#[test]
#[cfg(target_os = "linux")]
fn running_out_of_descriptors_leaves_no_wrong_answer_behind() {
    use rustix::process::{Pid, Resource, Rlimit, getrlimit, prlimit};
    let project = Project::with_files(&[("old", "needle\n")]);
    let (mut rpc, pid) = (
        project.indexed(),
        Pid::from_raw(project.daemon_pid() as i32),
    );
    project.write("folder/new", "needle\n");
    let usual = prlimit(
        pid,
        Resource::Nofile,
        Rlimit {
            current: Some(0),
            ..getrlimit(Resource::Nofile)
        },
    )
    .unwrap();
    // This call reads no configuration, so it gets as far as the walk.
    rpc.call("daemon.status", json!({}));
    rpc.fail("search.grep", json!({"pattern": "needle"}));
    prlimit(pid, Resource::Nofile, usual).unwrap();
    assert_eq!(
        crate::grep(&mut rpc, "needle"),
        ["folder/new:1:needle", "old:1:needle"]
    );
}
