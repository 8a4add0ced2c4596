//! The engine against real shell commands and the real `git`, with no daemon.

mod random;
mod reports;
mod restoring;
mod storage;

use std::cell::Cell;
use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use mcp_cli_checkpoint::{Checkpoints, Limits, Recording, Report, Restored, Result, Scope, Source};
use testkit::{Output, Project};
use vfs::Vfs;
use vfs::watch::Backend;

/// A repository with two branches, and one of every kind of uncommitted work.
const WORK: &str = r"
    git init -q -b main; mkdir -p src/deep
    printf '.env\n!.env/\nbuild/\n*.local\n' > .gitignore
    for name in a b c src/d src/deep/e; do echo $name > $name; done
    echo run > tool; chmod 755 tool; ln -s a link
    git add -A; git commit -qm one
    git checkout -qb other; echo other > a; echo more > f; git add -A; git commit -qm two
    git checkout -q main; echo three >> c; git commit -qam three; git tag -a v1 -m v1
    echo stashed > src/d; git stash -q
    echo modified > a; echo staged > b; git add b; echo 'staged, then modified' > b
    echo new > new.txt; echo KEY=1 > .env; chmod 600 .env; mkdir empty; ln -s nowhere dangling
    printf x > 'odd name'; printf y > $'odd\n\xff'
";

struct Fixture {
    project: Project,
    checkpoints: Arc<Checkpoints>,
    limits: Limits,
    backend: Backend,
    git_dir: Option<PathBuf>,
    last_id: Cell<u64>,
}

impl Fixture {
    fn new(script: &str) -> Self {
        Self::with(script, Limits::default(), Backend::Native)
    }

    fn with(script: &str, limits: Limits, backend: Backend) -> Self {
        let project = Project::new();
        shell(&project, &format!("set -e\n{script}")).ok();
        let checkpoints = open(&project, limits, backend);
        Self {
            project,
            checkpoints,
            limits,
            backend,
            git_dir: None,
            last_id: Cell::new(0),
        }
    }

    fn restart(&mut self) {
        self.checkpoints = open(&self.project, self.limits, self.backend);
    }

    fn store(&self) -> PathBuf {
        self.project.state.join("checkpoints")
    }

    fn next_id(&self) -> u64 {
        self.last_id.set(self.last_id.get() + 1);
        self.last_id.get()
    }

    /// Runs a script as a person would, outside any job.
    fn sh(&self, script: &str) -> String {
        shell(&self.project, script).ok()
    }

    fn start(&self) -> (u64, Recording) {
        let (id, recording) = (self.next_id(), self.checkpoints.begin(self.git_dir.clone()));
        recording.set_job(id);
        (id, recording)
    }

    fn run(&self, script: &str) -> (u64, Report) {
        let (id, recording) = self.start();
        shell(&self.project, script);
        (
            id,
            recording.finish(script, &|path| path.file_name() == b".env"),
        )
    }

    fn restore(&self, source: Source, scope: Scope) -> Result<Restored> {
        self.checkpoints
            .restore(source, scope, || Ok(self.next_id()))
    }

    fn undo(&self, job: u64) -> Result<Restored> {
        self.restore(Source::Job(job), Scope::All)
    }

    /// Describes the bytes and modes of all files, the index, the refs and the stashes.
    fn state(&self) -> BTreeMap<String, String> {
        let mut state = BTreeMap::new();
        describe(&self.project, &self.project.root, &mut state);
        state
    }
}

fn open(project: &Project, limits: Limits, backend: Backend) -> Arc<Checkpoints> {
    let vfs = Vfs::open(&project.root, backend).unwrap();
    Checkpoints::open(
        vfs,
        project.state.join("checkpoints"),
        project.state.clone(),
        backend,
        limits,
    )
}

fn shell(project: &Project, script: &str) -> Output {
    let mut command = project.command("bash");
    command.env("GIT_CEILING_DIRECTORIES", &project.scratch);
    Output::of(command.args(["-c", script]), b"")
}

fn describe(project: &Project, folder: &Path, state: &mut BTreeMap<String, String>) {
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        let metadata = path.symlink_metadata().unwrap();
        let content = if path.ends_with(".git") {
            let script = "git ls-files -s; git for-each-ref; git symbolic-ref HEAD; git rev-parse HEAD
                git stash list --format=%H; git rev-list --all --objects | wc -l; git status --porcelain";
            let mut command = project.command("bash");
            command.current_dir(folder).env("GIT_OPTIONAL_LOCKS", "0");
            format!("{:?}", Output::of(command.args(["-c", script]), b""))
        } else if metadata.is_dir() {
            describe(project, &path, state);
            String::new()
        } else if metadata.is_symlink() {
            format!("{:?}", fs::read_link(&path).unwrap())
        } else {
            fs::read(&path).unwrap().escape_ascii().to_string()
        };
        state.insert(
            format!("{:?}", path.strip_prefix(&project.root).unwrap()),
            format!("{:o} {content}", metadata.mode()),
        );
    }
}

#[track_caller]
fn assert_same(
    actual: &BTreeMap<String, String>,
    expected: &BTreeMap<String, String>,
    context: &str,
) {
    let differs = |path: &&String| actual.get(*path) != expected.get(*path);
    if let Some(path) = actual.keys().chain(expected.keys()).find(differs) {
        panic!(
            "{context}\n{path} is\n{:?}\nand not\n{:?}",
            actual.get(path),
            expected.get(path)
        );
    }
}
