//! Measures what a checkpoint adds to a command, in time and on disk, beside `git stash create`.

use std::fs;
use std::path::{Path, PathBuf};

use checkpoint::{Checkpoints, Limits};
use mcp_cli_bench::{capture, median, median_time, show_time, table, time};
use testkit::{Project, json};
use vfs::Vfs;
use vfs::watch::Backend;

const MODIFIED: usize = 50;
const COMMANDS: usize = 1000;
const EDITS: usize = 50;

/// Puts the files' contents back when it is dropped.
struct Originals(Vec<(PathBuf, Vec<u8>)>);

impl Drop for Originals {
    fn drop(&mut self) {
        self.0
            .iter()
            .for_each(|(path, bytes)| drop(fs::write(path, bytes)));
    }
}

impl Originals {
    fn modify(&self, index: usize, line: &str) {
        let (path, bytes) = &self.0[index % self.0.len()];
        fs::write(path, [bytes, line.as_bytes()].concat()).unwrap();
    }
}

fn main() {
    let tree = std::env::args_os().nth(1).expect("usage: checkpoints TREE");
    let project = Project::at(tree.as_ref());
    let tracked =
        String::from_utf8_lossy(&capture(project.command("git").args(["ls-files", "-z"])))
            .into_owned();
    let files: Vec<_> = tracked
        .split('\0')
        .map(|name| project.path(name))
        .filter(|it| it.is_file() && !it.is_symlink())
        .collect();
    let chosen = files.iter().step_by(files.len().div_ceil(MODIFIED));
    let originals = Originals(
        chosen
            .map(|path| (path.clone(), fs::read(path).unwrap()))
            .collect(),
    );
    (0..MODIFIED).for_each(|index| originals.modify(index, "modified\n"));
    println!(
        "{} files, {} of them modified",
        files.len(),
        originals.0.len()
    );
    measure_time(&project, &originals);
    measure_space(&project);
}

/// Times all that the daemon does for a command's checkpoint, before the command and after it.
fn measure_time(project: &Project, originals: &Originals) {
    let vfs = Vfs::open(&project.root, Backend::Native).unwrap();
    vfs.sync().unwrap();
    let open = || {
        Checkpoints::open(
            vfs.clone(),
            project.scratch.join("store"),
            project.state.clone(),
            Backend::Native,
            Limits::default(),
        )
    };
    let mut jobs = 1..;
    let mut command = |checkpoints: &std::sync::Arc<Checkpoints>| {
        let recording = checkpoints.begin(None);
        recording.set_job(jobs.next().unwrap());
        assert_eq!(recording.finish("true", &|_| false).failure, None);
    };
    let first = time(|| command(&open())).0;
    let checkpoints = open();
    let restarted = time(|| command(&checkpoints)).0;
    let warm = median_time(COMMANDS, || command(&checkpoints));
    let after_edit = (0..EDITS).map(|index| {
        originals.modify(index, "edited\n");
        time(|| command(&checkpoints)).0
    });
    let after_edit = median(after_edit.collect());

    // The stash's objects and its refreshed index go elsewhere, so that the tree stays as it is.
    let (objects, index) = (
        project.scratch.join("objects"),
        project.scratch.join("index"),
    );
    fs::create_dir(&objects)
        .and_then(|()| fs::copy(project.path(".git/index"), &index))
        .unwrap();
    let stash = median_time(5, || {
        let mut git = project.command("git");
        git.env(
            "GIT_ALTERNATE_OBJECT_DIRECTORIES",
            project.path(".git/objects"),
        )
        .env("GIT_OBJECT_DIRECTORY", &objects);
        capture(git.env("GIT_INDEX_FILE", &index).args(["stash", "create"]))
    });
    table(&["Added to a command", "Time"]);
    for (name, took) in [
        ("A warm checkpoint", warm),
        ("After one more file was edited", after_edit),
        ("The first after a restart", restarted),
        ("The project's first", first),
        ("`git stash create`", stash),
    ] {
        println!("| {name} | {} |", show_time(took));
    }
}

fn measure_space(project: &Project) {
    let (mut agent, store) = (
        project.agent("bench"),
        project.project_state().join("checkpoints"),
    );
    let mut run = || {
        assert_eq!(
            agent.call("tool.run", json!({"cmd": "true"}))["exit_code"],
            0
        )
    };
    run();
    let first = own_bytes(&store);
    (0..COMMANDS).for_each(|_| run());
    table(&["On disk", "Size"]);
    println!("| The first checkpoint | {:.1} MB |", first as f64 / 1e6);
    println!(
        "| {COMMANDS} commands that change nothing add | {:.2} MB |",
        own_bytes(&store).saturating_sub(first) as f64 / 1e6
    );
}

/// Leaves out the hard links to git's objects, which take no space of their own.
fn own_bytes(path: &Path) -> u64 {
    use std::os::unix::fs::MetadataExt;
    match (fs::read_dir(path), path.metadata().unwrap()) {
        (Ok(entries), _) => entries.map(|entry| own_bytes(&entry.unwrap().path())).sum(),
        (_, file) if file.nlink() == 1 => file.blocks() * 512,
        _ => 0,
    }
}
