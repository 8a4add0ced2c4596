//! What a Mac does differently. On Linux, FUSE stands in for its filesystem, and the portable
//! watcher is the one that it uses.

mod edits;
#[cfg(target_os = "linux")]
mod folding_fs;
mod git;
mod reads;

use std::any::Any;
use std::fs;

use testkit::{Output, Project, json, program};

/// GNU's `mv` refuses a move that changes only the spelling.
const MV: &str = r#"mv() { command mv "$1" .moved && command mv .moved "$2"; }; "#;

/// A project whose filesystem ignores letter case and Unicode normalisation.
struct Mac {
    project: Project,
    /// This is dropped after the daemon has stopped, and before the folders go.
    _mount: Box<dyn Any>,
    _folders: Project,
}

impl Mac {
    fn new(files: &[(&str, &str)]) -> Option<Self> {
        let folders = Project::new();
        #[cfg(target_os = "linux")]
        let mount = match folding_fs::mount(&folders.home, &folders.root) {
            Ok(mount) => Box::new(mount),
            Err(error) => {
                testkit::skip(&format!("FUSE ({error})"));
                return None;
            }
        };
        #[cfg(not(target_os = "linux"))]
        let mount = Box::new(());
        fs::create_dir(folders.path("Project")).unwrap();
        let project = Project::at(&folders.path("Project"));
        project.configure("watch = \"portable\"");
        (files.iter()).for_each(|(path, text)| project.write(path, text));
        assert!(folders.path("PROJECT").exists());
        Some(Self {
            project,
            _mount: mount,
            _folders: folders,
        })
    }

    fn sh(&self, script: &str) -> String {
        Output::of(
            self.project
                .command("sh")
                .args(["-ec", &format!("{MV}{script}")]),
            b"",
        )
        .ok()
    }

    /// Lists each file by its stored name, with its content.
    fn files(&self) -> String {
        self.sh("find . -type f | LC_ALL=C sort | while read -r f; do echo \"${f#./}=$(cat \"$f\")\"; done")
    }
}

#[test]
fn a_daemon_raises_the_usual_limit_of_256_descriptors() {
    let project = Project::new();
    let mut start = project.command("sh");
    start.args(["-c", "ulimit -Sn 256; exec \"$0\" run 'ulimit -Sn'"]);
    let reply = Output::of(start.arg(program("mcp-cli")), b"").ok();
    let limit: u64 = reply.lines().nth(1).unwrap().parse().unwrap();
    assert!(limit >= 1024, "{reply}");
}

#[test]
fn the_command_line_finds_the_other_programs_through_a_link() {
    let project = Project::new();
    let link = project.home.join("mcp-cli");
    std::os::unix::fs::symlink(program("mcp-cli"), &link).unwrap();
    let report = Output::of(project.command(link).arg("doctor"), b"").stdout;
    assert!(report.contains("[OK] bridge"), "{report}");
}

#[test]
fn stop_ends_a_daemon_that_does_not_answer() {
    let project = Project::new();
    let pid = project.daemon_pid();
    testkit::suspend(pid);
    project.stop();
    assert!(!testkit::is_alive(pid));
}

#[test]
fn undoing_a_command_that_changed_a_names_case_loses_nothing() {
    let Some(mac) = Mac::new(&[("a.ts", "old"), ("lib/b.ts", "b")]) else {
        return;
    };
    let mut agent = mac.project.agent("agent");
    let script = format!("{MV}mv a.ts A.ts; echo new >A.ts; mv lib Lib");
    agent.tool("run", json!({"cmd": script})).ok();
    assert_eq!(mac.files(), "A.ts=new\nLib/b.ts=b\n");
    agent.tool("edit", json!({"undo": true, "job": 1})).ok();
    assert_eq!(mac.files(), "a.ts=old\nlib/b.ts=b\n");
}
