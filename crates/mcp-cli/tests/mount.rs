//! The registry mounted for real, and used from real shells.
#![cfg(target_os = "linux")]

use std::fs;
use std::path::PathBuf;

use testkit::{Output, Project, json, wait_until};

const MANIFEST: &str = r#"
description: A kit
files:
  - {name: shout, type: write_invoke, handler: "tr a-z A-Z"}
  - {name: copy, type: write_invoke, handler: cat}
  - {name: greet, type: read_invoke, handler: "echo hello $(cat)"}
  - {name: fail, type: read_invoke, handler: "echo broken >&2; exit 1"}
  - {name: hang, type: read_invoke, handler: "sleep 999", timeout: 600}
  - {name: tally, type: write_invoke, state_file: tally.txt, handler: 'cat >>"$LIVEFOLDERS_STATE_FILE"'}
  - {name: stage, type: write_invoke, hidden: true, handler: rev}
  - {name: piped, type: write_invoke, pipe: [shout, stage]}
  - {name: notes, type: passthrough}
  - {name: guide, type: readonly, content: "read me\n"}
"#;

struct Mounted {
    project: Project,
    folder: PathBuf,
}

impl Mounted {
    fn new() -> Option<Self> {
        Self::at(|project| project.scratch.join("the mount"))
    }

    /// `None`, and the test is skipped, where this user cannot mount.
    fn at(folder: impl FnOnce(&Project) -> PathBuf) -> Option<Self> {
        if let Err(error) = fs::File::options().read(true).write(true).open("/dev/fuse") {
            testkit::skip(&format!("/dev/fuse ({error})"));
            return None;
        }
        let project = Project::new();
        project.write(project.state.join("tools/kit/folder.yaml"), MANIFEST);
        let mounted = Self {
            folder: folder(&project),
            project,
        };
        assert_eq!(
            mounted.cli("mount").ok(),
            format!("mounted at {}\n", mounted.folder.display())
        );
        Some(mounted)
    }

    fn cli(&self, command: &str) -> Output {
        self.project.cli(&[command, self.folder.to_str().unwrap()])
    }

    /// Runs bash in the tool's folder.
    fn try_shell(&self, script: &str) -> Output {
        let mut shell = self.project.command("bash");
        Output::of(
            shell
                .args(["-ec", script])
                .current_dir(self.folder.join("tools/kit")),
            b"",
        )
    }

    #[track_caller]
    fn shell(&self, script: &str) -> String {
        self.try_shell(script).ok()
    }
}

impl Drop for Mounted {
    fn drop(&mut self) {
        self.cli("unmount");
    }
}

#[test]
fn the_layout_is_live_and_shows_no_hidden_endpoint() {
    let Some(mount) = Mounted::new() else { return };
    assert_eq!(
        mount.shell("ls ../.."),
        "create_tool.md\nhow_to.md\nindex.md\nsystem_prompt.md\ntools\n"
    );
    let names = mount.shell("ls");
    for name in [
        "how_to.md",
        "schema.json",
        "anthropic_tools.json",
        "shout",
        "notes",
        "guide",
    ] {
        assert!(names.lines().any(|line| line == name), "{name} in {names}");
    }
    assert!(!names.contains("stage") && mount.try_shell("cat stage").code != Some(0));
    assert!(mount.try_shell("echo a >stage").code != Some(0));
    let prompt = mount.folder.join("system_prompt.md");
    let text = fs::read_to_string(&prompt).unwrap();
    assert!(text.contains("the mount") && prompt.metadata().unwrap().len() == text.len() as u64);

    mount
        .project
        .write(mount.project.state.join("tools/new/folder.yaml"), MANIFEST);
    wait_until("the new tool shows", || {
        mount.folder.join("tools/new/greet").exists()
    });
}

#[test]
fn endpoints_run_on_a_write_or_a_read() {
    let Some(mount) = Mounted::new() else { return };
    assert_eq!(
        mount.shell("cat shout; echo a >shout; cat shout shout"),
        "A\n"
    );
    assert_eq!(
        mount.shell("echo a >shout; echo b >shout; cat shout shout"),
        "B\n"
    );
    assert_eq!(
        mount.shell("{ echo a; /bin/echo b; echo c; } >shout; cat shout"),
        "A\nB\nC\n"
    );
    assert_eq!(
        mount.shell("echo a | tee shout >/dev/null; echo $(cat shout | cat)"),
        "A\n"
    );
    assert_eq!(mount.shell("exec 3<>shout; echo a >&3; cat <&3"), "A\n");
    assert_eq!(mount.shell("echo abc >piped; cat piped"), "CBA\n");
    assert_eq!(
        mount.shell("echo you >greet; cat greet greet"),
        "hello you\nhello\n"
    );
    assert_eq!(
        mount.shell("cat fail; tail -n +2 fail.log"),
        "[ERROR:HANDLER] broken\nexit: error\nstderr: broken\n"
    );
}

#[test]
fn a_write_runs_its_handler_though_nobody_reads() {
    let Some(mount) = Mounted::new() else { return };
    mount.shell("echo one >tally");
    let tally = mount.project.state.join("state/kit/tally.txt");
    wait_until("the handler has run", || {
        fs::read(&tally).is_ok_and(|bytes| bytes == b"one\n")
    });
}

#[test]
fn twenty_shells_of_one_session_each_get_their_own_results() {
    let script = r#"
for shell in $(seq 20); do
  (for call in $(seq 50); do echo "s$shell-$call" >shout; [ "$(cat shout)" = "S$shell-$call" ] && echo right; done) &
done | grep -c right"#;
    let Some(mount) = Mounted::new() else { return };
    assert_eq!(mount.shell(script), "1000\n");
}

#[test]
fn threads_of_one_process_each_get_their_own_results() {
    let Some(mount) = Mounted::new() else { return };
    let endpoint = &mount.folder.join("tools/kit/copy");
    std::thread::scope(|scope| {
        for thread in 0..8 {
            scope.spawn(move || {
                for call in 0..10 {
                    let input = format!("{thread}-{call}");
                    fs::write(endpoint, &input).unwrap();
                    assert_eq!(fs::read_to_string(endpoint).unwrap(), input);
                }
            });
        }
    });
}

#[test]
fn a_reader_may_seek_in_a_result() {
    let Some(mount) = Mounted::new() else { return };
    for (reader, expected) in [
        ("head -n 2 copy 2>&1", "1\n2\n"),
        ("{ head -n 8; cat; } <copy 2>&1 | tail -n 3", "7\n8\n9\n"),
        ("{ read a; read b; echo $b; } <copy", "2\n"),
        ("tail -n 1 copy", "9\n"),
        ("tail -c 4 copy", "8\n9\n"),
        ("wc -c <copy", "18\n"),
    ] {
        assert_eq!(
            mount.shell(&format!("seq 9 >copy; {reader}")),
            expected,
            "{reader}"
        );
    }
}

#[test]
fn a_result_stays_in_its_session() {
    let Some(mount) = Mounted::new() else { return };
    assert_eq!(
        mount.shell("echo a >shout; setsid -w cat shout; echo -; cat shout"),
        "-\nA\n"
    );
}

#[test]
fn ten_megabytes_of_any_bytes_pass_and_more_than_the_limit_is_refused() {
    let Some(mount) = Mounted::new() else { return };
    mount.shell("head -c 10M /dev/urandom >~/data; cat ~/data >copy; cat copy | cmp - ~/data");
    let refused = mount.shell("head -c 12M /dev/zero >copy || cat copy");
    assert_eq!(refused, "[ERROR:INVALID_INPUT] the input is over 11 MiB\n");
}

#[test]
fn a_readonly_file_cannot_be_written_or_emptied() {
    let Some(mount) = Mounted::new() else { return };
    for script in [
        ": >guide",
        "echo a >>guide",
        "truncate -s 0 guide",
        "rm -f guide",
        ": >schema.json",
    ] {
        assert!(
            mount.try_shell(script).stderr.contains("Permission denied"),
            "{script}"
        );
    }
    assert_eq!(mount.shell("cat guide"), "read me\n");
}

#[test]
fn a_passthrough_file_honours_appends_and_offsets() {
    let Some(mount) = Mounted::new() else { return };
    let script = "echo long line >notes; echo one >notes; echo two >>notes; \
                  printf N | dd of=notes bs=1 seek=1 conv=notrunc; cat notes; wc -c <notes";
    assert_eq!(mount.shell(script), "oNe\ntwo\n8\n");
    assert_eq!(
        mount.shell("echo a >new; cat new; rm new; test ! -e new"),
        "a\n"
    );
}

#[test]
fn a_hung_handler_holds_up_nothing_and_its_reader_can_be_interrupted() {
    let Some(mount) = Mounted::new() else { return };
    let script = "for n in $(seq 8); do cat hang & readers+=($!); done; sleep 0.3; \
                  echo a >shout; cat shout; ls >/dev/null; kill ${readers[@]}; wait";
    assert_eq!(mount.shell(script), "A\n");
}

#[test]
fn the_mount_outlives_its_daemon() {
    let Some(mount) = Mounted::new() else { return };
    mount.project.kill_daemon();
    assert_eq!(mount.shell("echo a >shout; cat shout"), "A\n");
}

#[test]
fn unmounting_works_while_in_use_and_mistakes_are_explained() {
    let Some(mount) = Mounted::new() else { return };
    assert!(mount.cli("mount").stderr.contains("already"));
    let _open = fs::File::open(mount.folder.join("index.md")).unwrap();
    mount.cli("unmount").ok();
    assert_eq!(fs::read_dir(&mount.folder).unwrap().count(), 0);
    assert!(mount.cli("unmount").stderr.contains("not mounted"));
    fs::write(mount.folder.join("mine"), "").unwrap();
    assert!(mount.cli("mount").stderr.contains("is not empty"));
}

#[test]
fn a_signal_unmounts_and_a_killed_mount_is_replaced() {
    let Some(mount) = Mounted::new() else { return };
    mount.cli("unmount").ok();
    for signal in ["-TERM", "-KILL"] {
        let mut server = mount.project.cli_command();
        let mut server = server
            .args(["mount", "--foreground"])
            .arg(&mount.folder)
            .stdout(std::process::Stdio::null())
            .spawn()
            .unwrap();
        wait_until("it is mounted", || mount.folder.join("index.md").exists());
        mount
            .project
            .command("kill")
            .args([signal, &server.id().to_string()])
            .status()
            .unwrap();
        server.wait().unwrap();
        assert_eq!(fs::read_dir(&mount.folder).is_ok(), signal == "-TERM");
    }
    mount.cli("mount").ok();
    assert_eq!(mount.shell("cat greet"), "hello\n");
}

#[test]
fn a_mount_in_the_project_is_not_crawled_and_commands_cannot_use_it() {
    let Some(mount) = Mounted::at(|project| project.path("mounted")) else {
        return;
    };
    mount.project.stop();
    // The daemon makes this lookup too, so the mount must answer it alone.
    assert!(!mount.folder.join(".git").exists());
    assert!(
        mount
            .project
            .cli(&["status"])
            .ok()
            .contains("daemon: not running")
    );
    let mut agent = mount.project.agent("agent");
    assert_eq!(agent.call("fs.scan", json!({}))["total"], 0);
    let reply = agent
        .tool("run", json!({"cmd": "cat mounted/tools/kit/greet"}))
        .ok();
    assert!(
        reply.starts_with("exit 1\n") && reply.contains("Permission denied"),
        "{reply}"
    );
}

#[test]
fn strict_mode_refuses_to_mount_without_a_sandbox() {
    let project = Project::new();
    // With this limit at 0, handlers could not be told from ordinary processes.
    let mut shell = project.command("bash");
    shell
        .args(["-c", "ulimit -x 0; exec \"$0\" mount here"])
        .arg(testkit::program("mcp-cli"));
    assert!(
        Output::of(&mut shell, b"")
            .stderr
            .starts_with("error: nothing was mounted: cannot confine")
    );
    assert!(!project.path("here").exists());
}
