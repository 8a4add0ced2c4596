//! A temporary repository, with the engine and the real `git` side by side.

use std::cell::Cell;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::{Arc, Once};

use bstr::{BString, ByteSlice};
use mcp_cli_git::{BlameQuery, Diff, DiffQuery, Git, LogQuery, Status};
use vfs::{Cancel, RelPath, Vfs, watch};

/// The first setup script leaves a repository to libgit2, and the second sends it to the program.
pub const BOTH_BACKENDS: [&str; 2] = ["true", "git config diff.renameLimit 99"];

const USER_CONFIG: &str = "[user]\nname = Tester\nemail = tester@example.com\n[init]\ndefaultBranch = main\n\
    [gc]\nauto = 0\n[maintenance]\nauto = false\n[core]\nfsync = none\neditor = true\n[protocol \"file\"]\nallow = always\n\
    [filter \"upper\"]\nclean = tr a-z A-Z\n";

/// Gives this process a home folder of its own, before libgit2 or git looks for one.
#[allow(unsafe_code)]
fn isolate() {
    static DONE: Once = Once::new();
    DONE.call_once(|| {
        let home = Path::new(env!("CARGO_TARGET_TMPDIR")).join("git-home");
        fs::create_dir_all(&home).unwrap();
        fs::write(home.join(".gitconfig"), USER_CONFIG).unwrap();
        // SAFETY: every test waits for this `Once` before it does anything that reads the environment.
        unsafe {
            std::env::vars()
                .filter(|(name, _)| name.starts_with("GIT_"))
                .for_each(|(name, _)| std::env::remove_var(name));
            std::env::remove_var("XDG_CONFIG_HOME");
            std::env::set_var("HOME", home);
            std::env::set_var("GIT_CONFIG_NOSYSTEM", "1");
        }
    });
}

/// All tests share one queue of file events. Those that overflow it, or mind that, hold this lock.
pub static EVENT_QUEUE: std::sync::Mutex<()> = std::sync::Mutex::new(());

pub struct Sandbox {
    /// This folder holds the root, and whatever a test puts beside it.
    folder: Arc<tempfile::TempDir>,
    pub root: PathBuf,
    pub engine: Git,
    /// The date of the next commit.
    pub clock: Cell<i64>,
}

impl Sandbox {
    pub fn empty() -> Self {
        isolate();
        Self::open(
            Arc::new(tempfile::tempdir().unwrap()),
            "repo",
            watch::Backend::Native,
        )
    }

    /// Creates a repository, and runs `script` in it.
    pub fn new(script: &str) -> Self {
        let sandbox = Self::empty();
        sandbox.sh(&format!(
            "git init -q --template=\nmkdir .git/info\n{script}"
        ));
        sandbox
    }

    /// Opens another engine on `root`, which is relative to the folder that holds `repo`.
    pub fn beside(&self, root: &str, watch: watch::Backend) -> Self {
        Self::open(self.folder.clone(), root, watch)
    }

    fn open(folder: Arc<tempfile::TempDir>, root: &str, watch: watch::Backend) -> Self {
        let root = folder.path().canonicalize().unwrap().join(root);
        fs::create_dir_all(&root).unwrap();
        let trust_file = root.with_extension("trusted");
        let rules = policy::Rules {
            trust_file: Some(trust_file),
            ..Default::default()
        };
        let vfs = Vfs::open(&root, watch).unwrap();
        let engine = Git::new(
            vfs.with_policy(policy::Policy::new(&root, rules).unwrap()),
            watch,
        );
        Self {
            folder,
            root,
            engine,
            clock: Cell::new(1_700_000_000),
        }
    }

    pub fn trust(&self) {
        fs::write(self.root.with_extension("trusted"), "").unwrap();
    }

    /// Runs a script, in which `save MESSAGE` commits everything.
    pub fn try_sh(&self, script: &str, input: &[u8]) -> Output {
        let date = format!("{} +0130", self.clock.replace(self.clock.get() + 60));
        let mut child = Command::new("sh")
            .args([
                "-ec",
                &format!("save() {{ git add -A && git commit -qm \"$1\"; }}\n{script}"),
            ])
            .envs([
                ("GIT_AUTHOR_DATE", date.as_str()),
                ("GIT_COMMITTER_DATE", &date),
                ("GIT_OPTIONAL_LOCKS", "0"),
            ])
            .current_dir(&self.root)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        child.stdin.take().unwrap().write_all(input).unwrap();
        child.wait_with_output().unwrap()
    }

    #[track_caller]
    pub fn sh(&self, script: &str) -> BString {
        let output = self.try_sh(script, b"");
        assert!(
            output.status.success(),
            "{script}: {}",
            output.stderr.as_bstr()
        );
        output.stdout.into()
    }

    pub fn status(&self) -> Status {
        self.engine.status(None, &Cancel::new()).unwrap()
    }

    pub fn diff(&self, rev: Option<&str>, staged: bool) -> Diff {
        self.engine
            .diff(
                &DiffQuery {
                    rev: rev.map(str::to_owned),
                    path: None,
                    staged,
                },
                &Cancel::new(),
            )
            .unwrap()
    }

    /// Returns the log as one commit id on each line.
    pub fn log(&self, query: LogQuery) -> String {
        let log = self
            .engine
            .log(
                &LogQuery {
                    limit: 1000,
                    ..query
                },
                &Cancel::new(),
            )
            .unwrap();
        log.commits
            .iter()
            .map(|commit| format!("{}\n", commit.id))
            .collect()
    }

    #[track_caller]
    pub fn assert_status(&self, context: &str) {
        let mut ours = BString::default();
        for entry in self.status().entries {
            ours.extend([&entry.xy[..], b" ", entry.path.as_bytes(), b"\0"].concat());
            ours.extend(
                entry
                    .from
                    .iter()
                    .flat_map(|from| [from.as_bytes(), b"\0"].concat()),
            );
        }
        assert_eq!(
            ours,
            self.sh("git status --porcelain -uall -z"),
            "{context}"
        );
    }

    /// Runs each step, and compares the status after it.
    #[track_caller]
    pub fn assert_status_after_each(&self, steps: &[&str]) {
        self.assert_status("at the start");
        for step in steps {
            self.sh(step);
            self.assert_status(step);
        }
    }

    /// Returns git's patch from HEAD to the worktree, untracked files included.
    pub fn patch_of_everything(&self) -> BString {
        self.sh(&format!("{ADD_TO_A_COPY}\ngit diff --cached"))
    }

    /// Checks that the engine's diff turns HEAD into what `git add -A` would store.
    #[track_caller]
    pub fn assert_diff_applies(&self, context: &str) {
        let wanted = self.sh(&format!("{ADD_TO_A_COPY}\ngit write-tree"));
        let script = "export GIT_INDEX_FILE=\"$PWD/../applied\"; rm -f ../applied; git read-tree HEAD || true
            git apply --cached --allow-empty --whitespace=nowarn; git write-tree";
        let patch = patch(&self.diff(None, false));
        let output = self.try_sh(script, &patch);
        assert_eq!(
            output.stdout.as_bstr(),
            wanted,
            "{context}\n{}\n{patch}",
            output.stderr.as_bstr()
        );
    }

    #[track_caller]
    pub fn assert_blame(&self, path: &str, query: BlameQuery) {
        let range = query
            .lines
            .as_ref()
            .map(|lines| format!("-L{},{}", lines.start(), lines.end()))
            .unwrap_or_default();
        let theirs = self.sh(&format!(
            "git blame --root -ls {range} {} -- '{path}'",
            query.rev.as_deref().unwrap_or("")
        ));
        let id = |line: &[u8]| {
            line.fields()
                .next()
                .unwrap()
                .to_str()
                .unwrap()
                .trim_start_matches('0')
                .to_owned()
        };
        let hunks = self
            .engine
            .blame(&RelPath::from(path), &query, &Cancel::new())
            .unwrap()
            .hunks;
        assert!(hunks.windows(2).all(|pair| pair[0].commit != pair[1].commit
            && pair[0].lines.end() + 1 == *pair[1].lines.start()));
        let ours = hunks.iter().flat_map(|hunk| {
            hunk.lines.clone().map(|_| {
                hunk.commit
                    .as_ref()
                    .map_or_else(String::new, |commit| id(commit.id.as_bytes()))
            })
        });
        assert_eq!(
            ours.collect::<Vec<_>>(),
            theirs.lines().map(id).collect::<Vec<_>>(),
            "{path} {query:?}"
        );
    }
}

/// This script stages everything in a copy of the index, and leaves the real one alone.
const ADD_TO_A_COPY: &str =
    "rm -f ../index; cp -p \"$(git rev-parse --git-path index)\" ../index || true
    export GIT_INDEX_FILE=\"$PWD/../index\"; git add -A";

pub fn patch(diff: &Diff) -> BString {
    diff.files
        .iter()
        .filter_map(|file| file.patch.clone().ok())
        .flatten()
        .collect::<Vec<u8>>()
        .into()
}
