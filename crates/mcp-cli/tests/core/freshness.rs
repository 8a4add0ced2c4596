//! Random changes, each followed at once by queries, against a fresh `rg`.

use std::collections::BTreeMap;
use std::fs;

use fastrand::Rng;
use testkit::Project;

use crate::watching::Feed;
use crate::{grep, ripgrep, scan};

fn path(rng: &mut Rng) -> String {
    let parts: Vec<_> = (0..rng.usize(1..4))
        .map(|_| ["a", "b", "c.log", "d"][rng.usize(..4)])
        .collect();
    parts.join("/")
}

/// Many of these fail, as when a file stands where a folder should. That is a step too.
fn change(project: &Project, rng: &mut Rng, step: usize) -> std::io::Result<()> {
    let (target, other) = (project.path(path(rng)), project.path(path(rng)));
    let rules = |rng: &mut Rng| {
        (0..rng.usize(..3))
            .map(|_| {
                [
                    "*.log\n", "!c.log\n", "/a/b\n", "d/\n", "b/*\n", "!a\n", "/d\n",
                ][rng.usize(..7)]
            })
            .collect::<String>()
    };
    match rng.u8(..16) {
        0..=5 => fs::create_dir_all(target.parent().unwrap())
            .and_then(|()| fs::write(&target, format!("line\nneedle {step:05}\n"))),
        6 | 7 => fs::rename(target, other),
        8 => fs::remove_file(&target).or_else(|_| fs::remove_dir_all(&target)),
        9 => fs::hard_link(target, other),
        10 => fs::rename(&target, project.scratch.join("away"))
            .or_else(|_| fs::rename(project.scratch.join("away"), &target)),
        11 | 12 => fs::write(
            target.with_file_name([".gitignore", ".ignore"][rng.usize(..2)]),
            rules(rng),
        ),
        13 => fs::write(project.path(".git/info/exclude"), rules(rng)),
        14 => fs::create_dir(target.join(".git")).or_else(|_| fs::remove_dir(target.join(".git"))),
        _ => fs::remove_file(target.with_file_name(".gitignore")),
    }
}

fn run(mode: &str, seed: u64, steps: usize) {
    let (project, mut rng) = (Project::new(), Rng::with_seed(seed));
    project.commit("start");
    project.configure(&format!("watch = {mode:?}"));
    let mut feed = Feed::open(&project);
    let mut known = BTreeMap::<String, Vec<u8>>::new();
    let mut changed = 0;
    for step in 0..steps {
        for _ in 0..rng.usize(1..4) {
            change(&project, &mut rng, step).ok();
        }
        let (hits, files, changes) = (
            grep(&mut feed.rpc, "needle"),
            scan(&mut feed.rpc),
            feed.next(),
        );
        assert_eq!(files, ripgrep::files(&project, &[]), "step {step}");
        assert_eq!(hits, ripgrep::hits(&project, &["needle"]), "step {step}");

        let now: BTreeMap<_, _> = files
            .into_iter()
            .map(|path| (path.clone(), fs::read(project.path(path)).unwrap()))
            .collect();
        for path in known
            .keys()
            .chain(now.keys())
            .filter(|path| known.get(*path) != now.get(*path))
        {
            let kind = match (known.contains_key(path), now.contains_key(path)) {
                (true, true) => "modified",
                (true, false) => "removed",
                (false, _) => "created",
            };
            assert!(
                changes.contains(&format!("{kind} {path}")),
                "step {step}: {kind} {path} is not in {changes:?}"
            );
            changed += 1;
        }
        known = now;
    }
    assert!(
        changed > steps / 3,
        "the steps changed only {changed} files"
    );
}

#[test]
fn with_the_native_watcher() {
    run("native", 1, 300);
}

#[test]
fn with_the_portable_watcher() {
    run("portable", 2, 100);
}

#[test]
fn with_no_watcher() {
    run("off", 3, 60);
}
