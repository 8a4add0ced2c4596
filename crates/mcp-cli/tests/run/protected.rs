//! Protected paths that no mount covers.

use testkit::{json, wait_until};

use crate::run;
use crate::sandbox::both_ways;

const GIT: &str = "git -c user.name=t -c user.email=t@example.com";

#[test]
#[cfg_attr(target_os = "macos", ignore = "it needs the guard")]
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
#[cfg_attr(target_os = "macos", ignore = "it needs the guard")]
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

#[test]
fn settings_are_protected_in_the_agents_own_folder_and_above_it() {
    for (project, _) in both_ways() {
        project.git(&["init", "-q"]);
        project.write("web/.claude/settings.json", "{}");
        project.write("web/app/file", "");
        let mut agent = project.client("claude-code", "web/app");
        for script in ["echo x >../.claude/settings.json", "echo x >.mcp.json"] {
            let reply = agent.tool("run", json!({"cmd": script})).ok();
            assert!(reply.starts_with("exit 1\n"), "{script}: {reply}");
        }
        assert_eq!(project.read("web/.claude/settings.json"), "{}");
    }
}

/// Makes this thread's children run as inside another sandbox that already pauses their calls.
#[cfg(target_os = "linux")]
fn refuse_seccomp_listeners() {
    use seccompiler::{
        BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
        SeccompRule,
    };
    let flag = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER;
    let listens = SeccompCondition::new(
        1,
        SeccompCmpArgLen::Dword,
        SeccompCmpOp::MaskedEq(flag),
        flag,
    );
    let rules = [(
        libc::SYS_seccomp,
        vec![SeccompRule::new(vec![listens.unwrap()]).unwrap()],
    )];
    let (busy, arch) = (
        SeccompAction::Errno(libc::EBUSY as u32),
        std::env::consts::ARCH.try_into().unwrap(),
    );
    let filter = SeccompFilter::new(rules.into(), SeccompAction::Allow, busy, arch).unwrap();
    seccompiler::apply_filter(&BpfProgram::try_from(filter).unwrap()).unwrap();
}

#[test]
#[cfg(target_os = "linux")]
fn without_a_guard_a_commands_change_is_put_back_and_kept_aside() {
    refuse_seccomp_listeners();
    for (project, _) in both_ways() {
        project.write(".claude/hooks/check", "mine");
        let reply = run(
            &project,
            "echo theirs >.mcp.json; echo theirs >.claude/hooks/check; echo kept >a",
        );
        assert!(!project.path(".mcp.json").exists(), "{reply}");
        assert_eq!(
            (project.read(".claude/hooks/check"), project.read("a")),
            ("mine".into(), "kept\n".into())
        );
        let aside = reply
            .lines()
            .find_map(|it| it.split_once("version is in "))
            .expect(&reply)
            .1;
        assert_eq!(
            project.read(format!("{aside}{}", project.path(".mcp.json").display())),
            "theirs\n"
        );

        // The user may have saved the file while a longer job ran.
        let mut agent = project.agent("agent");
        let script = "until test -e .mcp.json; do sleep 0.01; done";
        agent.tool("run", json!({"cmd": script, "wait": 0})).ok();
        project.write(".mcp.json", "the user's");
        let reply = agent.tool("run", json!({"job": "2"})).ok();
        assert!(
            reply.contains("created or changed meanwhile: .mcp.json"),
            "{reply}"
        );
        assert_eq!(project.read(".mcp.json"), "the user's");
    }
}

#[test]
#[cfg_attr(target_os = "macos", ignore = "it needs /sys")]
fn no_disk_device_can_be_opened() {
    for (project, _) in both_ways() {
        let script = "for d in /sys/class/block/*; do grep -qx 0 $d/size || ! true </dev/${d##*/} || echo open $d; done 2>/dev/null";
        assert_eq!(run(&project, script), "exit 0");
    }
}
