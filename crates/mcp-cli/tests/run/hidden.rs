//! Credentials and denied files, and the grants that open them.

use std::fs::hard_link;
use std::os::unix::fs::symlink;

use testkit::{Output, Project, json};

use crate::run;
use crate::sandbox::both_ways;

/// Projects in which `*.key` is denied, with and without namespaces.
fn denying_keys() -> impl Iterator<Item = Project> {
    both_ways().map(|(project, settings)| {
        project.configure(&format!(
            "deny = [\"*.key\", \"~/notes/*.txt\", \"~/vault\"]\n{settings}network = true"
        ));
        project
    })
}

/// The same, with `tracked.key` and `file` committed on `main`, and both changed on `other`.
fn tracking_a_key() -> impl Iterator<Item = Project> {
    denying_keys().inspect(|project| {
        project.git(&["init", "-q", "-b", "other"]);
        project.git(&["config", "user.name", "t"]);
        project.git(&["config", "user.email", "t@example.com"]);
        for text in ["other\n", "first\n"] {
            project.write("tracked.key", text);
            project.write("file", text);
            project.commit(text);
            project.git(&["checkout", "-q", "-B", "main"]);
        }
    })
}

#[test]
#[cfg_attr(target_os = "macos", ignore = "it needs the guard")]
fn credentials_are_unreadable_under_every_name() {
    for project in denying_keys() {
        let home = |name: &str| project.home.join(name);
        for name in [
            ".ssh/deploy",
            ".aws/credentials",
            ".codex/auth.json",
            "moved/auth.json",
            "dotfiles/key",
            "notes/a.txt",
            "vault/a",
        ] {
            project.write(home(name), "hush\n");
        }
        project.write(home(".ssh/known_hosts"), "public\n");
        symlink(home("dotfiles/key"), home(".ssh/linked")).unwrap();
        symlink(home(".aws/credentials"), project.path("soft")).unwrap();
        hard_link(home(".ssh/deploy"), project.path("hard")).unwrap();
        let script =
            "cat soft hard; cd; cat .ssh/* .aws/* .codex/* moved/* dotfiles/* notes/* vault/*";
        let mut command = project.cli_command();
        let reply = Output::of(
            command
                .env("CODEX_HOME", home("moved"))
                .args(["run", script]),
            b"",
        )
        .stdout;
        assert!(
            reply.contains("public") && !reply.contains("hush"),
            "{reply}"
        );
    }
}

#[test]
#[cfg_attr(target_os = "macos", ignore = "it needs the guard")]
fn denied_files_are_unreadable_wherever_and_whenever_they_appear() {
    for project in denying_keys() {
        project.write(".ignore", "build\n");
        project.write(".env", "A=readable\n");
        assert_eq!(run(&project, "true"), "exit 0");
        for name in [
            "id_rsa",
            "build/deep/a.key",
            "node_modules/p/id_ed25519",
            "sub/B.KEY",
        ] {
            project.write(name, "hush\n");
        }
        (0..200).for_each(|number| project.write(format!("many/{number}.key"), "hush\n"));
        hard_link(project.path("id_rsa"), project.path("hard")).unwrap();
        let attempts = "mv sub moved; mv many/99.key plain; ln many/98.key other; cat /proc/self/cwd/many/97.key";
        let reply = run(
            &project,
            &format!("({attempts}; grep -rh hush .) 2>/dev/null; cat .env"),
        );
        assert!(
            reply.contains("readable") && !reply.contains("hush"),
            "{reply}"
        );
        assert!(project.path("sub/B.KEY").exists() && project.path("many/99.key").exists());
        let beside = run(
            &project,
            "mkdir new; cp /bin/echo new/; echo a >b; new/echo $(cat b)",
        );
        assert!(beside.starts_with("exit 0\na\n"), "{beside}");
    }
}

#[test]
fn a_refusal_prints_the_command_that_lifts_it_for_commands_alone() {
    for project in denying_keys() {
        let (key, credentials) = (
            project.path("sub/it's mine.key"),
            project.home.join(".aws/credentials"),
        );
        project.write(&key, "hush\n");
        project.write(&credentials, "hush\n");
        for (path, script) in [
            (key, "cd sub; cat *.key"),
            (credentials, "cat ~/.aws/credentials"),
        ] {
            let reply = run(&project, script);
            let command = reply.split('`').nth(1).unwrap_or_else(|| panic!("{reply}"));
            assert!(project.cli(&["allow"]).ok().contains(command));
            let pasted = command.replacen("mcp-cli", "\"$0\"", 1);
            Output::of(
                project
                    .command("sh")
                    .args(["-c", &pasted])
                    .arg(testkit::program("mcp-cli")),
                b"",
            )
            .ok();
            assert_eq!(run(&project, script), "exit 0\nhush");
            assert_eq!(
                project.rpc().fail("fs.read", json!({"path": path})).kind,
                "denied"
            );
            project
                .cli(&["revoke", "read", path.to_str().unwrap()])
                .ok();
            assert!(!run(&project, script).contains("hush"));
        }
    }
}

#[test]
fn a_grant_of_a_folder_opens_it_to_the_tools_but_opens_no_credential() {
    for project in denying_keys() {
        project.write(project.home.join("data/plain"), "hush, plainly\n");
        project.write(project.home.join(".aws/credentials"), "hush, secretly\n");
        let home = project.home.to_str().unwrap();
        assert!(
            project
                .cli(&["read", &format!("{home}/data/plain")])
                .stderr
                .contains("mcp-cli allow read /")
        );
        project.cli(&["allow", "read", home, "--global"]).ok();
        for reply in [
            project.cli(&["grep", "hush", home]).ok(),
            run(&project, "cat ~/data/* ~/.aws/*"),
        ] {
            assert!(
                reply.contains("plainly") && !reply.contains("secretly"),
                "{reply}"
            );
        }
        assert!(
            project
                .cli(&["revoke", "read", home])
                .stderr
                .contains("with --global")
        );
        assert!(
            project
                .cli(&["allow", "read", "missing"])
                .stderr
                .contains("does not exist")
        );
    }
}

#[test]
fn only_the_user_grants_and_a_later_link_does_not_widen_a_grant() {
    for project in denying_keys() {
        project.write(project.home.join(".aws/credentials"), "hush\n");
        project.write(project.home.join("out/file"), "");
        project.write("plain", "");
        project.cli(&["allow", "read", "plain"]).ok();
        let cli = testkit::program("mcp-cli");
        let reply = run(
            &project,
            &format!(
                "ln -sf ~/.aws/credentials plain; '{}' allow read ~/.aws",
                cli.display()
            ),
        );
        assert!(reply.contains("Only the user"), "{reply}");
        assert!(!run(&project, "cat plain").contains("hush"));
        project.cli(&["allow", "write", "~/out"]).ok();
        assert_eq!(run(&project, "touch ~/out/new"), "exit 0");
    }
}

#[test]
#[cfg_attr(target_os = "macos", ignore = "it needs the guard")]
fn git_sees_no_change_in_a_tracked_file_that_is_hidden() {
    for project in tracking_a_key() {
        project.write("untracked.key", "hush\n");
        assert_eq!(run(&project, "git status --short; git diff"), "exit 0");
        let script = "set -e; echo more >>file; git stash -qu; git stash pop -q; git add -A; git commit -qam next; \
                      git reset -q --hard; git clean -fdq; git show --format= --name-only";
        let reply = run(&project, script);
        assert!(reply.starts_with("exit 0\nfile\nchanged: file"), "{reply}");
        assert!(run(&project, "git checkout -q other").starts_with("exit 0\nchanged"));
        assert_eq!(project.read("tracked.key"), "other\n");
        assert_eq!(
            project.git(&["status", "--short"]).trim(),
            "?? untracked.key"
        );
        assert_eq!(
            project.git(&["ls-files", "-v"]).trim(),
            "H file\nH tracked.key"
        );
    }
}

#[test]
#[cfg_attr(target_os = "macos", ignore = "it needs the guard")]
fn git_neither_shows_nor_loses_the_users_change_to_a_hidden_file() {
    for (project, version) in tracking_a_key().zip(["2", "4"]) {
        project.git(&["update-index", "--index-version", version]);
        project.write("tracked.key", "hush!\n");
        // Once the index is a second newer than the change, git trusts the file's size and time.
        let script = "set -e; sleep 1; echo more >>file; git diff; git stash -q; git stash show -p; git stash pop -q; \
                      git add -A; git commit -qam next; git reset -q --hard; git show";
        let reply = run(&project, script);
        assert!(
            reply.starts_with("exit 0\n") && !reply.contains("hush"),
            "{reply}"
        );
        let reply = run(
            &project,
            "git checkout other; git diff --no-index file tracked.key; git restore .; git rm -f *.key",
        );
        assert!(!reply.contains("hush"), "{reply}");
        assert_eq!(project.read("tracked.key"), "hush!\n");
        assert_eq!(
            project.git(&["status", "--short", "-b"]).trim(),
            "## main\n M tracked.key"
        );
        project.git(&["fsck"]);
    }
}
