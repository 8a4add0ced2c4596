//! One index for all the worktrees of a repository.

use std::fs;
use std::path::PathBuf;

use fastrand::Rng;
use testkit::{Project, json, wait_until};

use crate::{hits, ripgrep};

const FILES: usize = 60;
const WORDS: [&str; 4] = ["needle", "thimble", "bobbin", "été"];

/// Returns several blocks of noise, with a word in a few lines.
fn text(rng: &mut Rng) -> String {
    let line = |_| match rng.usize(..150) {
        word @ ..4 => format!("{} {}\n", WORDS[word], rng.u8(..)),
        _ => String::from_iter((0..40).map(|_| rng.lowercase())) + "\n",
    };
    (0..150).map(line).collect()
}

fn write_all(project: &Project, rng: &mut Rng) {
    (0..FILES).for_each(|index| project.write(format!("f{index}.txt"), text(rng)));
}

fn repository() -> (Project, Rng) {
    let (project, mut rng) = (Project::new(), Rng::with_seed(19));
    write_all(&project, &mut rng);
    project.commit("first");
    (project, rng)
}

/// Adds a worktree, and makes it the project's root.
fn enter_new(project: &mut Project, name: &str, git_options: &[&str]) -> PathBuf {
    let root = project.scratch.join(name);
    project.git(
        &[
            git_options,
            &["worktree", "add", "-q", "--detach", root.to_str().unwrap()],
        ]
        .concat(),
    );
    std::mem::replace(&mut project.root, root)
}

/// Waits until every file is indexed, and returns the repository's segments.
fn settle(project: &Project) -> Vec<PathBuf> {
    let mut rpc = project.indexed();
    wait_until("all is indexed", || {
        rpc.call("daemon.status", json!({}))["unindexed_files"] == 0
    });
    project.index_files("seg")
}

#[track_caller]
fn check(project: &Project) {
    for word in WORDS {
        let ours = hits(&mut project.rpc(), json!({"pattern": word, "cache": false}));
        assert_eq!(
            ours,
            ripgrep::hits(project, &[word]),
            "{word} in {:?}",
            project.root
        );
    }
}

#[test]
fn a_second_worktree_indexes_only_what_is_its_own_and_that_goes_with_it() {
    let (mut project, mut rng) = repository();
    let shared = settle(&project);
    let main = enter_new(&mut project, "same", &[]);
    assert_eq!(settle(&project), shared);
    check(&project);

    enter_new(&mut project, "other", &[]);
    project.write("f0.txt", text(&mut rng));
    fs::rename(project.path("f1.txt"), project.path("moved.txt")).unwrap();
    fs::copy(project.path("f2.txt"), project.path("copy.txt")).unwrap();
    let own = Vec::from_iter(
        settle(&project)
            .into_iter()
            .filter(|it| !shared.contains(it)),
    );
    let size = |path: &PathBuf| path.metadata().unwrap().len();
    assert!(
        own.len() == 1 && size(&own[0]) < size(&shared[0]) / 2,
        "{own:?}"
    );
    check(&project);

    project.stop();
    fs::remove_dir_all(std::mem::replace(&mut project.root, main)).unwrap();
    project.stop();
    wait_until("its segment is removed", || settle(&project) == shared);
    wait_until("the lost worktree's manifest is removed", || {
        project.index_files("files").len() == 2
    });
}

#[test]
fn a_branch_that_comes_back_is_indexed_already() {
    let (project, mut rng) = repository();
    settle(&project);
    project.git(&["switch", "-qc", "other"]);
    write_all(&project, &mut rng);
    project.commit("second");
    let both = settle(&project);
    for branch in ["main", "other"] {
        project.git(&["switch", "-q", branch]);
        assert_eq!(settle(&project), both);
        check(&project);
    }
}

#[test]
fn one_blob_is_not_taken_for_the_bytes_that_a_checkout_made_of_it() {
    let (mut project, _) = repository();
    project.write(".gitattributes", "*.txt filter=swap\n");
    project.commit("filter");
    settle(&project);
    // The filter keeps each file's size, and is configured for this checkout alone.
    enter_new(
        &mut project,
        "filtered",
        &["-c", "filter.swap.smudge=sed s/needle/bobbin/"],
    );
    assert!(ripgrep::hits(&project, &["needle"]).is_empty());
    settle(&project);
    check(&project);
    enter_new(&mut project, "crlf", &["-c", "core.autocrlf=true"]);
    settle(&project);
    check(&project);
}

#[test]
fn a_file_that_one_worktree_denies_stays_denied_there() {
    let (mut project, _) = repository();
    project.write("keys.pem", "hidden_value\n");
    project.commit("keys");
    let segments = settle(&project);
    let holds_text =
        |path: &PathBuf| String::from_utf8_lossy(&fs::read(path).unwrap()).contains("keys.pem");
    assert!(
        !segments
            .iter()
            .chain(&project.index_files("files"))
            .any(holds_text)
    );
    enter_new(&mut project, "strict", &[]);
    project.write(
        ".claude/settings.json",
        r#"{"permissions": {"deny": ["Read(*.pem)"]}}"#,
    );
    settle(&project);
    let result = project
        .rpc()
        .call("search.grep", json!({"pattern": "hidden_value"}));
    assert_eq!(
        (&result["total"], &result["skipped"]["denied"]),
        (&json!(0), &json!(1))
    );
}

#[test]
fn daemons_that_start_together_build_one_index() {
    let (mut project, _) = repository();
    let mut roots = Vec::from_iter(["a", "b", "c"].map(|name| enter_new(&mut project, name, &[])));
    roots.push(project.root.clone());
    // A file with a racy stamp would be left for a second segment.
    let newest = project.path(format!("f{}.txt", FILES - 1));
    wait_until("the stamps are settled", || {
        newest
            .metadata()
            .unwrap()
            .modified()
            .unwrap()
            .elapsed()
            .is_ok_and(|it| it.as_millis() > 100)
    });
    let mut starting = Vec::new();
    for root in &roots {
        project.root = root.clone();
        let mut command = project.cli_command();
        starting.push(
            command
                .args(["call", "ping"])
                .stdout(std::process::Stdio::null())
                .spawn()
                .unwrap(),
        );
    }
    starting.iter_mut().for_each(|it| drop(it.wait()));
    for root in roots {
        project.root = root;
        assert_eq!(settle(&project).len(), 1);
        check(&project);
    }
}

#[test]
fn answers_equal_ripgreps_through_edits_switches_kills_and_lost_files() {
    let (mut project, mut rng) = repository();
    write_all(&project, &mut rng);
    project.commit("second");
    let commits = project.git(&["rev-list", "HEAD"]);
    let mut roots = Vec::from_iter(["a", "b"].map(|name| enter_new(&mut project, name, &[])));
    roots.push(project.root.clone());
    for _ in 0..45 {
        project.root = rng.choice(&roots).unwrap().clone();
        let name = |rng: &mut Rng| format!("f{}.txt", rng.usize(..FILES + 10));
        match rng.u8(..8) {
            0 | 1 => {
                (0..rng.usize(1..50)).for_each(|_| project.write(name(&mut rng), text(&mut rng)))
            }
            2 => drop(project.git(&[
                "checkout",
                "-qf",
                rng.choice(Vec::from_iter(commits.lines())).unwrap(),
            ])),
            3 => {
                let other = rng.choice(&roots).unwrap();
                for _ in 0..40 {
                    let bytes = fs::read(other.join(name(&mut rng))).unwrap_or_default();
                    project.write(name(&mut rng), bytes);
                }
            }
            4 => (0..20).for_each(|_| drop(fs::remove_file(project.path(name(&mut rng))))),
            5 => {
                let files = project.index_files(["seg", "uses", "files"][rng.usize(..3)]);
                files.get(rng.usize(..=files.len())).map(fs::remove_file);
            }
            _ => {
                // The next daemon is killed too, somewhere in its start.
                project.kill_daemon();
                project.kill_daemon();
            }
        }
        if rng.bool() {
            project.indexed();
        }
        check(&project);
    }
}
