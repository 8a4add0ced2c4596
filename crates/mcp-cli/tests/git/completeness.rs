//! "Clean", "no changes" and "no commits" are bare only when nothing was left out.

use testkit::{Project, json};

use crate::{assert_has, both_backends, sh, tool};

const DIVERGED: &str = "git init -q; for f in a b c d e; do echo 1 > $f; done; save Start
    git checkout -qb side; for f in a b c d; do echo 2 > $f; done; rm e; save Side; echo more > f; save More
    git checkout -q main; for f in a b c d e; do echo 3 > $f; done; save Main";

#[test]
fn unmerged_files_are_named_and_so_is_the_operation() {
    for (command, operation) in [
        ("git merge side", "merge"),
        ("git cherry-pick side~ side", "cherry-pick"),
        ("git rebase side", "rebase 1/1 of main"),
    ] {
        for project in both_backends(&format!(
            "{DIVERGED}; {command} || true; git checkout -q --ours a"
        )) {
            let mut rpc = project.rpc();
            let in_progress = format!("{operation} in progress");
            let staged = tool(&mut rpc, json!({"op": "diff", "staged": true}));
            for file in ["a", "b", "c", "d", "e"] {
                assert_has(&staged, &[&format!("U {file} (unmerged)\n"), &in_progress]);
            }
            let reply = rpc.call("git.diff", json!({"staged": true, "path": "b"}));
            assert_eq!(reply["files"][0]["status"], "U");
            assert_eq!(
                reply["omitted"],
                json!([{"reason": "unmerged", "count": 1, "examples": ["b"]}])
            );
            assert_eq!(
                (&reply["truncated"], &reply["operation"]),
                (&json!(false), &json!(operation))
            );
            let worktree = tool(&mut rpc, json!({"op": "diff"}));
            assert_has(
                &worktree,
                &["U a (unmerged)", "M b +4 (unmerged)", &in_progress],
            );
            assert_has(&tool(&mut rpc, json!({"op": "log"})), &[&in_progress]);
        }
    }
}

#[test]
fn a_cherry_pick_that_waits_between_two_commits_is_in_progress() {
    for project in both_backends(&format!(
        "{DIVERGED}; git cherry-pick side~ side || true; save Resolved"
    )) {
        let status = tool(&mut project.rpc(), json!({"op": "status"}));
        assert_has(&status, &["cherry-pick in progress"]);
    }
}

#[test]
fn changes_inside_a_submodule_are_not_called_none() {
    let script = "git init -q ../lib; (cd ../lib; echo 1 > a; save Inner)
        git init -q; git submodule -q add ../lib lib; save Outer";
    for project in both_backends(script) {
        let mut rpc = project.rpc();
        assert_eq!(tool(&mut rpc, json!({"op": "diff"})), "no changes");
        for step in [
            "touch lib/new",
            "rm lib/new; echo 2 > lib/a",
            "git config submodule.lib.ignore dirty",
            "git config submodule.lib.ignore all",
        ] {
            sh(&project, step);
            for op in ["status", "diff"] {
                assert_has(
                    &tool(&mut rpc, json!({"op": op})),
                    &["skipped 1 submodule (lib;"],
                );
            }
        }
    }
}

#[test]
fn files_that_git_does_not_look_at_are_named() {
    let script = "git init -q; mkdir in out; for f in a b in/c out/d; do echo 1 > $f; done
        echo '*.log' > .gitignore; save Start; echo 1 > x.log";
    for project in both_backends(script) {
        let mut rpc = project.rpc();
        let mut check = |path: &str, expected: &str| {
            for op in ["status", "diff"] {
                let reply = tool(&mut rpc, json!({"op": op, "path": path}));
                assert!(reply.ends_with(expected), "{reply}");
            }
        };
        check("x.log", "skipped 1 path that git ignores (x.log)");
        sh(
            &project,
            "git update-index --assume-unchanged a; git update-index --skip-worktree b; echo 2 | tee a b",
        );
        check(
            "",
            "skipped 2 files marked assume-unchanged or skip-worktree (a, b)",
        );
        check("in", " in in");
        sh(
            &project,
            "git update-index --no-assume-unchanged a; git update-index --no-skip-worktree b
            git checkout -q .; git sparse-checkout set in",
        );
        check("", "skipped 1 file outside the sparse checkout");
        check("out/d", "skipped 1 file outside the sparse checkout");
    }
}

#[test]
fn a_shallow_clone_says_where_its_history_ends() {
    let script = "git init -q ../full; (cd ../full; echo old > a; save First; echo 1 > b; save Second; echo 2 >> b; save Third)
        git clone -q --depth 2 \"file://$PWD/../full\" .";
    for project in both_backends(script) {
        let mut rpc = project.rpc();
        for (arguments, is_cut) in [
            (json!({"op": "log"}), true),
            (json!({"op": "log", "find": "absent"}), true),
            (json!({"op": "log", "rev": "HEAD~..HEAD"}), false),
            (json!({"op": "show", "rev": "HEAD~"}), true),
            (json!({"op": "show"}), false),
            (json!({"op": "blame", "path": "a"}), true),
            (json!({"op": "blame", "path": "b:2"}), false),
        ] {
            let reply = tool(&mut rpc, arguments);
            assert_eq!(reply.contains("shallow clone"), is_cut, "{reply}");
        }
        assert_eq!(
            rpc.call("git.log", json!({}))["omitted"],
            json!([{"reason": "shallow_history", "count": 1}])
        );
        for arguments in [
            json!({"op": "show", "rev": "HEAD~2"}),
            json!({"op": "log", "path": "gone"}),
        ] {
            assert_has(&rpc.tool("git", arguments).err(), &["shallow clone"]);
        }
    }
}

#[test]
fn a_file_that_only_a_merge_changed_is_not_said_to_have_no_commits() {
    for project in both_backends(&format!(
        "{DIVERGED}; git merge side || true; echo new > g; save Merge"
    )) {
        let reply = tool(&mut project.rpc(), json!({"op": "log", "path": "g"}));
        assert_has(&reply, &["skipped 1 merge", &crate::id(&project, "HEAD")]);
    }
}

#[test]
fn a_denied_file_is_among_what_a_diff_omits() {
    let project = Project::with_files(&[("a", "1\n")]);
    project.commit("Start");
    project.write(".env", "A=1\n");
    assert_eq!(
        project.rpc().call("git.diff", json!({}))["omitted"],
        json!([{"reason": "denied", "count": 1, "examples": [".env"]}])
    );
}
