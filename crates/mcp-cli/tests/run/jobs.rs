use std::fs::File;
use std::time::Duration;

use testkit::{Project, json, wait_until};

/// A tree with a background, a detached and a stubborn process, which all hold the lock on `lock`.
const TREE: &str =
    "exec 9>lock; flock 9; sleep 999 & setsid sh -c 'trap \"\" TERM; touch up; sleep 999' & wait";

fn wait_for_tree(project: &Project) {
    wait_until("the tree is up", || project.path("up").exists());
    assert!(!tree_is_gone(project));
}

fn tree_is_gone(project: &Project) -> bool {
    File::open(project.path("lock")).unwrap().try_lock().is_ok()
}

#[test]
fn a_command_that_outlasts_its_wait_can_be_followed() {
    let project = Project::new();
    let mut agent = project.agent("agent");
    let script = "echo started; until [ -e go ]; do sleep 0.02; done; echo done";
    let reply = agent.tool("run", json!({"cmd": script, "wait": 0})).ok();
    assert!(reply.starts_with("running as job 1 "), "{reply}");
    project.write("go", "");
    assert!(agent.tool("run", json!({"job": 1})).ok().contains("\ndone"));
    assert_eq!(
        agent.tool("run", json!({"job": 2})).err(),
        "error: there is no job 2; the latest is 1"
    );
}

#[test]
fn a_kill_ends_the_whole_tree() {
    let project = Project::new();
    let mut rpc = project.rpc();
    let job = rpc.call("tool.run", json!({"cmd": TREE, "wait": 0}))["job"].clone();
    wait_for_tree(&project);
    let reply = rpc.call("tool.kill", json!({"job": job}));
    assert_eq!(
        (&reply["running"], &reply["signal"]),
        (&json!(false), &json!(15))
    );
    assert!(tree_is_gone(&project));
}

#[test]
fn a_timeout_ends_the_whole_tree() {
    let project = Project::with_files(&[("lock", "")]);
    let reply = project
        .rpc()
        .call("tool.run", json!({"cmd": TREE, "timeout": 0.5}));
    assert_eq!(
        (&reply["timed_out"], &reply["running"]),
        (&json!(true), &json!(false))
    );
    assert!(tree_is_gone(&project));
}

#[test]
fn cancelling_the_call_ends_the_whole_tree() {
    let project = Project::new();
    let mut rpc = project.rpc();
    let id = rpc.send("tool.run", json!({"cmd": TREE})).unwrap();
    wait_for_tree(&project);
    rpc.notify("cancel", json!({"id": id}));
    assert_eq!(rpc.receive().unwrap()["error"]["data"]["kind"], "cancelled");
    wait_until("the tree is gone", || tree_is_gone(&project));
}

#[test]
fn jobs_end_with_the_daemon_even_if_it_is_killed() {
    for end in [Project::stop, Project::kill_daemon] {
        let project = Project::new();
        project
            .rpc()
            .call("tool.run", json!({"cmd": TREE, "wait": 0}));
        wait_for_tree(&project);
        end(&project);
        wait_until("the tree is gone", || tree_is_gone(&project));
    }
}

#[test]
fn a_background_child_holding_the_pipe_does_not_hold_the_reply() {
    let reply = crate::run(&Project::new(), "sleep 999 & echo bye");
    assert!(
        reply.starts_with("exit 0\nbye\nnote: processes left in the background were ended"),
        "{reply}"
    );
}

#[test]
fn a_running_job_holds_off_the_idle_exit() {
    let project = Project::new();
    let mut daemon = project.command(testkit::program("mcp-cli-daemon"));
    let mut daemon = daemon.args(["--idle-timeout", "2"]).spawn().unwrap();
    wait_until("the daemon listens", || {
        testkit::Rpc::connect(&project.socket()).is_ok()
    });
    project.rpc().call(
        "tool.run",
        json!({"cmd": "until [ -e go ]; do sleep 0.05; done", "wait": 0}),
    );
    std::thread::sleep(Duration::from_secs(4));
    assert!(daemon.try_wait().unwrap().is_none());
    project.write("go", "");
    assert!(daemon.wait().unwrap().success());
}

#[test]
fn commands_still_start_after_an_upgrade_has_replaced_the_daemons_file() {
    let project = Project::new();
    let copy = project.scratch.join("mcp-cli-daemon");
    // By another process: a file that this one had open for writing could not be run at once.
    project
        .command("cp")
        .arg(testkit::program("mcp-cli-daemon"))
        .arg(&copy)
        .status()
        .unwrap();
    let mut daemon = project.command(&copy).spawn().unwrap();
    wait_until("the daemon listens", || {
        testkit::Rpc::connect(&project.socket()).is_ok()
    });
    std::fs::remove_file(&copy).unwrap();
    assert_eq!(
        project.rpc().call("tool.run", json!({"cmd": "true"}))["exit_code"],
        0
    );
    project.stop();
    daemon.wait().unwrap();
}

#[test]
fn a_later_daemon_removes_the_temporary_folder_of_a_killed_one_only() {
    let [(killed, left), (_alive, used)] = [(); 2].map(|()| {
        let project = Project::new();
        let reply = project.rpc().call(
            "tool.run",
            json!({"cmd": "touch \"$TMPDIR/file\"; echo \"$TMPDIR\""}),
        );
        let folder = std::path::PathBuf::from(reply["output"].as_str().unwrap().trim());
        assert!(folder.join("file").exists());
        (project, folder)
    });
    killed.kill_daemon();
    killed.rpc();
    wait_until("the killed daemon's folder is gone", || !left.exists());
    assert!(used.join("file").exists());
}

#[test]
fn waiting_again_gives_each_agent_only_what_is_new_to_it() {
    let project = Project::new();
    let mut agent = project.agent("agent");
    let reply = agent.tool("run", json!({"cmd": "cat; echo three", "input": "one\n"}));
    assert!(reply.ok().contains("\none"));
    let mut follow = |arguments| agent.tool("run", arguments).ok();
    let reply = follow(json!({"job": 1, "wait": 0}));
    assert!(
        reply.ends_with("stdin\nno new output after 1 line; read log:1"),
        "{reply}"
    );
    let reply = follow(json!({"job": 1, "input": "two\n"}));
    assert!(
        reply.ends_with("stdin\ntwo\n1 new line after 1; read log:1"),
        "{reply}"
    );
    assert_eq!(
        follow(json!({"job": 1, "input": ""})),
        "exit 0\nthree\n1 new line after 2; read log:1"
    );
    let other = project.agent("other").tool("run", json!({"job": 1})).ok();
    assert!(other.starts_with("exit 0\none\ntwo\nthree"), "{other}");
}

/// The daemon is paused across its deadline, so that it finds the call and the timer due together.
#[test]
fn a_call_that_arrives_as_the_idle_time_runs_out_is_run() {
    let attempt = || {
        let project = Project::new();
        let mut daemon = project.command(testkit::program("mcp-cli-daemon"));
        let mut daemon = daemon.args(["--idle-timeout", "3"]).spawn().unwrap();
        wait_until("the daemon listens", || {
            testkit::Rpc::connect(&project.socket()).is_ok()
        });
        let mut rpc = project.rpc();
        let signal = |name: &str| {
            let mut kill = project.command("kill");
            assert!(
                kill.args([name, &daemon.id().to_string()])
                    .status()
                    .unwrap()
                    .success()
            );
        };
        rpc.call("tool.run", json!({"cmd": "true"}));
        signal("-STOP");
        std::thread::sleep(Duration::from_millis(3100));
        rpc.send("tool.run", json!({"cmd": "sleep 0.2; echo ran"}))
            .unwrap();
        signal("-CONT");
        let reply = rpc.receive().unwrap();
        assert_eq!(reply["result"]["output"], "ran\n", "{reply}");
        assert_eq!(reply["result"]["exit_code"], 0);
        assert!(daemon.wait().unwrap().success());
    };
    std::thread::scope(|scope| {
        for _ in 0..6 {
            scope.spawn(attempt);
        }
    });
}
