//! Runs the programs that search is compared with, and asks each for per-file counts.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use mcp_cli_bench::{capture, time};
use testkit::{Project, Value, wait_until};

pub type Counts = BTreeMap<String, u64>;

const FILE_SET: [&str; 3] = ["--hidden", "--glob", "!.git"];

pub struct Peers<'a> {
    project: &'a Project,
    rg: PathBuf,
}

impl<'a> Peers<'a> {
    pub fn new(project: &'a Project, rg: PathBuf) -> Self {
        let peers = Self { project, rg };
        let major = peers
            .version()
            .split([' ', '.'])
            .nth(1)
            .and_then(|major| major.parse::<u32>().ok());
        assert!(
            major >= Some(15),
            "{} is not the peer at its best: pass --rg with ripgrep 15",
            peers.version()
        );
        peers
    }

    pub fn version(&self) -> String {
        String::from_utf8_lossy(&capture(Command::new(&self.rg).arg("--version")))
            .lines()
            .next()
            .unwrap_or_default()
            .to_owned()
    }

    /// Returns the absolute paths of the tree's files, sorted.
    pub fn files(&self) -> Vec<PathBuf> {
        let listed = capture(self.project.command(&self.rg).args(FILE_SET).arg("--files"));
        let mut files: Vec<_> = String::from_utf8_lossy(&listed)
            .lines()
            .map(|path| self.project.path(path))
            .collect();
        files.sort();
        files
    }

    /// Fills the page cache, and returns the time of one scan.
    pub fn warm_up(&self) -> Duration {
        (0..4)
            .map(|_| self.ripgrep("a_text_that_stands_nowhere").0)
            .min()
            .unwrap()
    }

    pub fn ripgrep(&self, pattern: &str) -> (Duration, Counts) {
        counted(
            self.project
                .command(&self.rg)
                .args(FILE_SET)
                .args(["-c", "-e", pattern]),
        )
    }

    /// Returns the hits that ours must equal. They differ from the timed run's only at a CR.
    pub fn ripgrep_crlf(&self, pattern: &str) -> Counts {
        counted(
            self.project
                .command(&self.rg)
                .args(FILE_SET)
                .args(["--crlf", "-c", "-e", pattern]),
        )
        .1
    }

    pub fn git_grep(&self, pattern: &str) -> (Duration, Counts) {
        counted(
            self.project
                .command("git")
                .args(["grep", "-I", "-P", "-c", "-e", pattern]),
        )
    }
}

/// Runs tgrep with its server, which is its fastest form.
pub struct Tgrep<'a> {
    project: &'a Project,
    program: &'a Path,
    server: Child,
}

impl<'a> Tgrep<'a> {
    pub fn start(project: &'a Project, program: &'a Path) -> Self {
        let command = |verb| {
            let mut command = project.command(program);
            command
                .args([verb, ".", "--index-path"])
                .arg(project.scratch.join("tgrep"));
            command
        };
        capture(&mut command("index"));
        let server = command("serve")
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        wait_until("tgrep serves", || {
            project.scratch.join("tgrep/serve.json").exists()
        });
        // The server goes over the tree once more after it starts.
        std::thread::sleep(Duration::from_secs(5));
        Self {
            project,
            program,
            server,
        }
    }

    pub fn count(&self, pattern: &str) -> (Duration, Counts) {
        counted(
            self.project
                .command(self.program)
                .arg("--index-path")
                .arg(self.project.scratch.join("tgrep"))
                .args(["-c", "--", pattern, "."]),
        )
    }
}

impl Drop for Tgrep<'_> {
    fn drop(&mut self) {
        self.server.kill().and_then(|()| self.server.wait()).ok();
    }
}

fn counted(command: &mut Command) -> (Duration, Counts) {
    let (took, output) = time(|| capture(command));
    let entry = |line: &str| {
        line.rsplit_once(':').and_then(|(path, count)| {
            Some((
                path.trim_start_matches("./").to_owned(),
                count.parse().ok()?,
            ))
        })
    };
    (
        took,
        String::from_utf8_lossy(&output)
            .lines()
            .filter_map(entry)
            .collect(),
    )
}

pub fn counts_of(result: &Value) -> Counts {
    assert_eq!(result["truncated"], false, "{}", result["total"]);
    result["files"]
        .as_array()
        .unwrap()
        .iter()
        .map(|file| {
            (
                file["path"].as_str().unwrap().to_owned(),
                file["count"].as_u64().unwrap(),
            )
        })
        .collect()
}

/// Counts the hits in `truth` that `found` lacks.
pub fn missed(truth: &Counts, found: &Counts) -> u64 {
    truth
        .iter()
        .map(|(path, count)| count.saturating_sub(found.get(path).copied().unwrap_or(0)))
        .sum()
}
