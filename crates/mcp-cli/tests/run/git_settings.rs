//! Git's everyday commands work, and none can write a setting that runs a program.

use crate::run;
use crate::sandbox::both_ways;

#[test]
#[cfg_attr(target_os = "macos", ignore = "it needs the guard")]
fn a_working_day_of_git_needs_only_a_grant_for_the_remote() {
    for (project, _) in both_ways() {
        project.write("file", "one\n");
        project.commit("first");
        project.git(&["config", "alias.st", "!git status"]);
        project.git(&["init", "-q", "--bare", "../home/remote.git"]);
        project.cli(&["allow", "write", "~/remote.git"]).ok();
        project.write(
            ".git/hooks/pre-commit",
            "#!/bin/sh\necho ran >>$(git rev-parse --git-common-dir)/hook-runs\n",
        );
        testkit::Output::of(
            project
                .command("chmod")
                .args(["+x", ".git/hooks/pre-commit"]),
            b"",
        )
        .ok();
        for script in [
            "git config user.name t; git config user.email t@example.com; git branch -M main",
            "git remote add origin ~/remote.git; git push -qu origin main",
            "git checkout -qb topic --track origin/main; echo two >>file; git stash -q; git stash pop -q; git commit -qam second",
            "git worktree add -q side -b side main; touch side/new; git -C side add new; git -C side commit -qm third",
            "git rebase -q side; git worktree remove side; git branch -qD side",
            "git push -qu origin topic; git remote rename origin upstream",
        ] {
            let reply = run(&project, &format!("set -e; {script}"));
            assert!(
                reply.starts_with("exit 0")
                    && !reply.contains("error")
                    && !reply.contains("meanwhile"),
                "{script}: {reply}"
            );
        }
        assert_eq!(
            project.git(&["status", "-sb"]).trim(),
            "## topic...upstream/topic"
        );
        assert_eq!(project.git(&["worktree", "list"]).lines().count(), 1);
        assert_eq!(project.read(".git/hook-runs"), "ran\nran\n");

        let before = project.read(".git/config");
        for script in [
            "git config core.fsmonitor x",
            "git config core.sshCommand x",
            "git config --unset alias.st",
            "git config include.path x",
            "git config remote.upstream.uploadpack x",
            "git remote set-url upstream 'ext::sh -c x'",
            "echo '[core]' >>.git/config",
            "mv .git/config away",
        ] {
            assert!(!run(&project, script).starts_with("exit 0"), "{script}");
        }
        assert_eq!(project.read(".git/config"), before);
    }
}
