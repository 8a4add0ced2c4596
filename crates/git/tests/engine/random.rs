//! Runs random file and git operations, and compares the engine with `git` after each.
//!
//! To try more seeds, set `GIT_TEST_SEEDS=500` when the tests are built.

use fastrand::Rng;
use mcp_cli_git::{Backend, BlameQuery, LogQuery};

use crate::sandbox::{Sandbox, patch};

const PATHS: [&str; 12] = [
    "a", "a.txt", "b.o", "d", "d/a", "d/b.o", "d/e", "d/e/f", "d-e", "g/a", "g/x y", "é",
];
const IGNORE_RULES: [&str; 9] = [
    "*.o", "!b.o", "d/", "!d/e", "/a", "d/*", "e", "**/f", "!*.txt",
];

fn seeds(usual: u64) -> std::ops::Range<u64> {
    0..option_env!("GIT_TEST_SEEDS").map_or(usual, |count| count.parse().unwrap())
}

fn pick<'a>(rng: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[rng.usize(..choices.len())]
}

/// Returns a script that deletes whatever is at `path`, and makes each of its parents a folder.
fn clear_path(path: &str) -> String {
    let parents = path.match_indices('/').map(|(end, _)| &path[..end]);
    parents
        .map(|folder| {
            format!(
                "[ -d {folder} ] && [ ! -L {folder} ] || {{ rm -f {folder}; mkdir {folder}; }}; "
            )
        })
        .collect::<String>()
        + &format!("rm -rf '{path}'; ")
}

fn file_operation(rng: &mut Rng) -> String {
    let (path, other) = (pick(rng, &PATHS), pick(rng, &PATHS));
    let if_file = format!("[ -f '{path}' ] && [ ! -L '{path}' ] &&");
    match rng.u8(..14) {
        0..=3 => format!(
            "{}seq {} {} > '{path}'",
            clear_path(path),
            rng.u8(10..25),
            rng.u8(20..45)
        ),
        4 | 5 => format!("{if_file} echo {} >> '{path}'", rng.u8(10..99)),
        6 => format!(
            "{if_file} printf {} | dd of='{path}' conv=notrunc",
            rng.u8(..9)
        ),
        7 => format!("rm -rf '{path}'"),
        8 | 9 => format!(
            "[ -e '{path}' ] && mv '{path}' ../moving && {{ {}mv ../moving '{other}'; }}",
            clear_path(other)
        ),
        10 => format!("{if_file} chmod {} '{path}'", pick(rng, &["+x", "-x"])),
        11 => format!("{}ln -s '{other}' '{path}'", clear_path(path)),
        12 => format!("{if_file} touch '{path}'"),
        _ => {
            let file = pick(rng, &[".gitignore", "d/.gitignore", ".git/info/exclude"]);
            format!(
                "printf '%s\\n' '{}' '{}' > {file}",
                pick(rng, &IGNORE_RULES),
                pick(rng, &IGNORE_RULES)
            )
        }
    }
}

fn git_operation(rng: &mut Rng) -> String {
    let (path, branch) = (pick(rng, &PATHS), pick(rng, &["main", "x", "y"]));
    match rng.u8(..20) {
        0..=4 => "save work".to_owned(),
        5 | 6 => "git add -A".to_owned(),
        7 => format!("git add -f '{path}'"),
        8 => format!("git rm -r --cached '{path}'"),
        9 => "git commit -m staged".to_owned(),
        10..=12 => {
            format!("save work || true; git checkout {branch} || git checkout -b {branch} HEAD~")
        }
        13 | 14 => format!("save work || true; git merge {branch}"),
        15 => format!("git rebase {branch}"),
        16 => format!("git stash {}", pick(rng, &["", "-u", "pop"])),
        17 => format!(
            "git reset {}",
            pick(rng, &["--hard", "--soft HEAD~", "HEAD~"])
        ),
        18 => "git rebase --abort || git merge --abort".to_owned(),
        _ => format!("git checkout -- '{path}'"),
    }
}

/// Runs random operations, and calls `check` after each with the script so far. An operation may
/// fail, as when there is nothing to commit, and that is part of the test.
fn run_random_steps(repo: &Sandbox, seed: u64, steps: usize, check: impl Fn(&str)) {
    let mut rng = Rng::with_seed(seed);
    let mut script = format!("seed {seed}");
    for _ in 0..steps {
        let operation = if rng.u8(..3) == 0 {
            git_operation(&mut rng)
        } else {
            file_operation(&mut rng)
        };
        repo.try_sh(&operation, b"");
        script = format!("{script}\n{operation}");
        check(&script);
    }
}

#[test]
fn status_and_diff_are_gits_after_every_operation() {
    for seed in seeds(4) {
        let repo = Sandbox::new(if seed % 2 == 0 {
            ""
        } else {
            "git config index.version 4"
        });
        run_random_steps(&repo, seed, 70, |script| {
            repo.assert_status(script);
            assert_eq!(
                patch(&repo.diff(None, false)),
                repo.patch_of_everything(),
                "{script}"
            );
        });
        repo.assert_diff_applies("at the end");
        assert_eq!(repo.engine.backend().unwrap(), Backend::Libgit2);
    }
}

#[test]
fn the_program_backend_is_right_after_every_operation() {
    for seed in seeds(1) {
        let repo = Sandbox::new(
            "git config diff.renameLimit 500; git config diff.noprefix true; git config color.ui always",
        );
        run_random_steps(&repo, 1000 + seed, 50, |script| {
            repo.assert_status(script);
            repo.assert_diff_applies(script);
        });
        assert!(matches!(
            repo.engine.backend().unwrap(),
            Backend::Program(_)
        ));
    }
}

/// Builds three branches that edit, rename and merge. The clock sometimes stops or goes back.
fn random_history(rng: &mut Rng) -> Sandbox {
    let repo = Sandbox::new("seq 10 40 > a; save first; git branch x; git branch y");
    for _ in 0..25 {
        repo.clock
            .set(repo.clock.get() - [0, 0, 0, 60, 200][rng.usize(..5)]);
        let edits: String = (0..rng.u8(1..4))
            .map(|_| format!("({}) || true\n", file_operation(rng)))
            .collect();
        if rng.u8(..8) == 0 {
            repo.sh(&format!(
                "git commit-graph write --reachable {}",
                pick(rng, &["", "--split=no-merge"])
            ));
        }
        let branch = pick(rng, &["main", "x", "y"]);
        let last = [
            format!("git checkout -f {branch}"),
            format!("git merge {branch} || save merged"),
            String::new(),
        ];
        repo.try_sh(
            &format!("{edits}save work || true\n{}", last[rng.usize(..3)]),
            b"",
        );
    }
    repo
}

#[test]
fn history_is_gits_on_random_branches() {
    for seed in seeds(3) {
        let mut rng = Rng::with_seed(seed);
        let repo = random_history(&mut rng);
        for rev in ["HEAD", "x..y", "main...x"] {
            let query = LogQuery {
                rev: Some(rev.to_owned()),
                ..LogQuery::default()
            };
            let git = |args: &str| repo.sh(&format!("git log --format=%H {rev} {args}"));
            assert_eq!(git(""), repo.log(query.clone()), "seed {seed}, {rev}");
            let text = rng.u8(10..45).to_string();
            assert_eq!(
                git(&format!("-S{text}")),
                repo.log(LogQuery {
                    find: Some(text),
                    ..query.clone()
                }),
                "seed {seed}, {rev}"
            );
            let tip = rev.rsplit('.').next().unwrap();
            for line in repo
                .sh(&format!("git ls-tree -rt -z {tip}"))
                .to_string()
                .split_terminator('\0')
            {
                let path = line.split_once('\t').unwrap().1;
                let follow = if line.contains(" blob ") {
                    "--follow"
                } else {
                    ""
                };
                let ours = repo.log(LogQuery {
                    path: Some(path.into()),
                    ..query.clone()
                });
                assert_eq!(
                    git(&format!("{follow} -- '{path}'")),
                    ours,
                    "seed {seed}, {rev}, {path}\n{}",
                    git("--raw --graph")
                );
                if rev == "HEAD" && !follow.is_empty() {
                    repo.assert_blame(
                        path,
                        BlameQuery {
                            rev: Some(rev.to_owned()),
                            lines: None,
                        },
                    );
                }
            }
        }
        for range in ["main..x", "x..y", "y..main"] {
            assert_eq!(
                patch(&repo.diff(Some(range), false)),
                repo.sh(&format!("git diff {range}")),
                "seed {seed}, {range}"
            );
        }
    }
}
