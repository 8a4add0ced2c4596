use std::path::PathBuf;

use mcp_cli_exec::{Level, ProjectCommands, ProtectedSnapshot};
use policy::{Grants, Policy, Rules};

use crate::Fixture;

const GIT: &str = "git() { command git -c user.name=t -c user.email=t@example.com \
                   -c protocol.file.allow=always -c maintenance.auto=false \"$@\"; }; ";

impl Fixture {
    fn prepare(&self, script: &str) {
        let mut shell = std::process::Command::new("sh");
        shell
            .args(["-ec", &format!("{GIT}{script}")])
            .current_dir(self.top.path());
        let output = shell.env("HOME", self.top.path()).output().unwrap();
        assert!(output.status.success(), "{output:?}");
    }

    /// Returns whether the script succeeded, and the protected paths that it touched.
    fn work(&self, root: &str, grants: Grants, script: &str) -> (bool, Vec<PathBuf>) {
        let rules = Rules {
            state_dir: Some(self.path("home")),
            grants,
            ..Rules::default()
        };
        let commands = ProjectCommands::new(
            &self.path("home/cache"),
            self.path("sockets"),
            Grants::default,
        );
        let env = [
            ("PATH", "/usr/bin:/bin"),
            ("OPENAI_API_KEY", "key"),
            ("GOCACHE", "/nowhere"),
        ];
        let env = env
            .into_iter()
            .map(|(name, value)| (name.into(), value.into()));
        let policy = Policy::new(&self.path(root), rules).unwrap();
        let command = commands
            .command(&self.sandbox, &policy.with_environment(env.collect()), "sh")
            .unwrap()
            .args(["-ec", &format!("{GIT}{script}")]);
        let snapshot = ProtectedSnapshot::before(&command, self.sandbox.isolation());
        let output = self.output(command, b"", 1 << 20).unwrap();
        eprintln!("{script}: {}", String::from_utf8_lossy(&output.stderr));
        (output.exit.success(), snapshot.finish(None).remaining)
    }

    fn works(&self, root: &str, script: &str) -> bool {
        self.work(root, Grants::default(), script).0
    }
}

const REPOSITORY: &str = "git init -q project; git -C project commit -q --allow-empty -m first; ";
const COMMIT: &str = "echo $$ >>file; git add file; git commit -qm next";

#[test]
fn commits_work_but_config_and_hooks_are_fixed_in_every_layout() {
    let Some(fixture) = Fixture::at(Level::Full) else {
        return;
    };
    fixture.prepare(&format!(
        "{REPOSITORY} git clone -q project library; cd project; mkdir folder; \
         git worktree add -q ../linked; git submodule -q add ../library deps/library"
    ));
    for root in [
        "project",
        "project/folder",
        "linked",
        "project/deps/library",
    ] {
        assert!(fixture.works(root, COMMIT), "{root}");
        assert!(
            !fixture.works(root, "git config core.fsmonitor true"),
            "{root}"
        );
        assert!(
            !fixture.works(
                root,
                "touch \"$(git rev-parse --git-path hooks)/pre-commit\""
            ),
            "{root}"
        );
    }
    assert!(!fixture.works("project", "git -C deps/library config core.fsmonitor true"));
    assert!(!fixture.works("project", "echo >deps/library/.git"));
    assert!(!fixture.works("linked", "echo >.git"));
    assert!(!fixture.works("linked", "touch ../project/new"));
}

#[test]
fn hooks_and_includes_that_the_config_names_are_fixed_too() {
    let Some(fixture) = Fixture::at(Level::Full) else {
        return;
    };
    fixture.prepare(&format!(
        "{REPOSITORY} cd project; mkdir .githooks; touch shared; \
         git config core.hooksPath .githooks; git config include.path ../shared"
    ));
    assert!(fixture.works("project", COMMIT));
    assert!(!fixture.works("project", "touch .githooks/pre-commit"));
    assert!(!fixture.works("project", "echo >shared"));
}

#[test]
fn a_git_file_that_its_target_does_not_name_grants_nothing() {
    for fixture in Fixture::confined() {
        fixture.prepare("git init -q outside");
        fixture.write("project/.git", "gitdir: ../outside/.git");
        assert!(!fixture.works("project", "touch ../outside/.git/new"));
    }
}

#[test]
fn settings_can_be_neither_created_nor_changed() {
    for fixture in Fixture::confined() {
        fixture.prepare(REPOSITORY);
        fixture.write("project/.claude/settings.json", "{}");
        for script in [
            "echo >.mcp.json",
            "echo >.claude/settings.json",
            "rm -r .claude",
            "chmod 777 .git/config",
            "chmod 777 ../outside",
        ] {
            assert_eq!(
                fixture.work("project", Grants::default(), script),
                (false, vec![]),
                "{script}"
            );
        }
    }
}

#[test]
fn a_grant_opens_a_folder_or_lifts_a_protection() {
    for fixture in Fixture::confined() {
        fixture.prepare(REPOSITORY);
        let grants = Grants {
            write: vec![fixture.path("outside"), fixture.path("project/.git/config")],
            ..Grants::default()
        };
        assert_eq!(
            fixture.work("project", grants, "touch ../outside/new; git config a.b c"),
            (true, vec![])
        );
    }
}

#[test]
fn commands_get_a_temporary_folder_and_caches_but_no_keys_or_secrets() {
    for fixture in Fixture::confined() {
        fixture.write("home/secrets.env", "A=1");
        assert!(fixture.works(
            "project",
            "mktemp; mkdir -p \"$GOCACHE/a\"; test -z \"$OPENAI_API_KEY\""
        ));
        assert!(fixture.path("home/cache/build/go-build/a").exists());
        assert!(!fixture.works("project", "cat ../home/secrets.env"));
    }
}
