//! Protected paths that no mount covers.

use testkit::{json, wait_until};

use crate::run;
use crate::sandbox::both_ways;

const GIT: &str = "git -c user.name=t -c user.email=t@example.com";

#[test]
fn a_protected_path_cannot_be_created_in_any_way() {
    for (project, _) in both_ways() {
        project.write("staged/MCP.json", "{}");
        for script in [
            "echo {} >.mcp.json",
            "echo {} >.MCP.json",
            "mkdir -p .Claude/x",
            "ln staged/MCP.json opencode.json",
            "ln -s staged .vscode",
            "mv staged .vscode",
            "ln -sf .mcp.json ahead; echo {} >ahead",
            "cd staged; echo {} >/proc/self/cwd/../.mcp.json",
            "echo 'gitdir: staged' >.git",
        ] {
            let reply = run(&project, script);
            assert!(
                reply.starts_with("exit 1\n") && reply.contains("Read-only"),
                "{script}: {reply}"
            );
        }
        assert!(
            run(
                &project,
                "rm -f ahead .mcp.json; mkdir .vscode; touch .vscode/a"
            )
            .starts_with("exit 0")
        );
        assert_eq!(run(&project, "ls -A"), "exit 0\n.vscode\nstaged");
        project.cli(&["allow", "write", ".mcp.json"]).ok();
        assert_eq!(
            run(&project, "echo {} >.mcp.json"),
            "exit 0\nchanged: .mcp.json"
        );
    }
}

#[test]
fn a_protected_path_cannot_be_changed_though_the_user_replaces_it_meanwhile() {
    for (project, _) in both_ways() {
        project.write(".mcp.json", "before");
        let script =
            "until test -e go; do sleep 0.01; done; echo x >.mcp.json; rm .mcp.json; touch done";
        project
            .agent("agent")
            .tool("run", json!({"cmd": script, "wait": 0}))
            .ok();
        project.write("saved", "the user's");
        std::fs::rename(project.path("saved"), project.path(".mcp.json")).unwrap();
        project.write("go", "");
        wait_until("the job ends", || project.path("done").exists());
        assert_eq!(project.read(".mcp.json"), "the user's");
    }
}

#[test]
fn git_creates_repositories_and_worktrees_that_run_nothing() {
    for (project, _) in both_ways() {
        let attempts = |dir: &str| {
            format!(
                "(echo ../evil >{dir}/commondir; touch {dir}/hooks/pre-commit; git config core.fsmonitor evil; \
                 git config -f {dir}/config.worktree core.fsmonitor evil) 2>/dev/null; true"
            )
        };
        let init = format!(
            "git init -q -b main && {GIT} commit -q --allow-empty -m first && {}",
            attempts(".git")
        );
        assert_eq!(run(&project, &init), "exit 0");
        let add =
            format!("git worktree add -q side && {GIT} -C side commit -q --allow-empty -m second");
        assert_eq!(
            run(
                &project,
                &format!("{add} && {}", attempts(".git/worktrees/side"))
            ),
            "exit 0"
        );
        assert_eq!(project.read(".git/worktrees/side/commondir"), "../..\n");
        assert!(
            !project
                .git(&["-C", "side", "config", "--list"])
                .contains("evil")
        );
        for path in [
            ".git/commondir",
            ".git/hooks/pre-commit",
            ".git/worktrees/side/config.worktree",
        ] {
            assert!(!project.path(path).exists(), "{path}");
        }
        assert!(run(&project, "mv .git away").starts_with("exit 1"));
    }
}
