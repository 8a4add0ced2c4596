use std::path::PathBuf;

use mcp_cli_exec::{Guarded, Level, ProjectCommands};
use policy::{Grants, Policy, Rules};

use crate::Site;

const GIT: &str = "git() { command git -c user.name=t -c user.email=t@example.com \
                   -c protocol.file.allow=always -c maintenance.auto=false \"$@\"; }; ";

impl Site {
    fn prepare(&self, script: &str) {
        let mut shell = std::process::Command::new("sh");
        shell
            .args(["-ec", &format!("{GIT}{script}")])
            .current_dir(self.top.path());
        let output = shell.env("HOME", self.top.path()).output().unwrap();
        assert!(output.status.success(), "{output:?}");
    }

    /// Whether the script succeeded, and the protected paths that it touched.
    fn work(&self, root: &str, grants: Grants, script: &str) -> (bool, Vec<PathBuf>) {
        let rules = Rules {
            state_dir: Some(self.path("home")),
            grants,
            ..Rules::default()
        };
        let commands = ProjectCommands::new(self.path("home/cache"), self.path("sockets"));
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
            .command(&policy.with_environment(env.collect()), "sh")
            .unwrap()
            .args(["-ec", &format!("{GIT}{script}")]);
        let guarded = Guarded::before(&command, self.sandbox.isolation().level);
        let output = self.sandbox.output(command, b"", 1 << 20).unwrap();
        eprintln!("{script}: {}", String::from_utf8_lossy(&output.stderr));
        (output.exit.success(), guarded.touched())
    }

    fn works(&self, root: &str, script: &str) -> bool {
        self.work(root, Grants::default(), script).0
    }
}

const REPOSITORY: &str = "git init -q project; git -C project commit -q --allow-empty -m first; ";
const COMMIT: &str = "echo $$ >>file; git add file; git commit -qm next";

#[test]
fn commits_work_but_config_and_hooks_are_fixed_in_every_layout() {
    let Some(site) = Site::at(Level::Full) else {
        return;
    };
    site.prepare(&format!(
        "{REPOSITORY} git clone -q project library; cd project; mkdir folder; \
         git worktree add -q ../linked; git submodule -q add ../library deps/library"
    ));
    for root in [
        "project",
        "project/folder",
        "linked",
        "project/deps/library",
    ] {
        assert!(site.works(root, COMMIT), "{root}");
        assert!(
            !site.works(root, "git config core.fsmonitor true"),
            "{root}"
        );
        assert!(
            !site.works(
                root,
                "touch \"$(git rev-parse --git-path hooks)/pre-commit\""
            ),
            "{root}"
        );
    }
    assert!(!site.works("project", "git -C deps/library config core.fsmonitor true"));
    assert!(!site.works("project", "echo >deps/library/.git"));
    assert!(!site.works("linked", "echo >.git"));
    assert!(!site.works("linked", "touch ../project/new"));
}

#[test]
fn hooks_and_includes_that_the_config_names_are_fixed_too() {
    let Some(site) = Site::at(Level::Full) else {
        return;
    };
    site.prepare(&format!(
        "{REPOSITORY} cd project; mkdir .githooks; touch shared; \
         git config core.hooksPath .githooks; git config include.path ../shared"
    ));
    assert!(site.works("project", COMMIT));
    assert!(!site.works("project", "touch .githooks/pre-commit"));
    assert!(!site.works("project", "echo >shared"));
}

#[test]
fn a_git_file_written_by_a_command_grants_nothing() {
    for site in Site::confined() {
        site.prepare("git init -q outside");
        let (_, touched) = site.work(
            "project",
            Grants::default(),
            "echo 'gitdir: ../outside/.git' >.git",
        );
        assert_eq!(touched, [site.path("project/.git")]);
        assert!(!site.works("project", "touch ../outside/.git/new"));
    }
}

#[test]
fn settings_are_fixed_or_else_named() {
    for site in Site::confined() {
        site.prepare(REPOSITORY);
        let existing = site.write("project/.claude/settings.json", "{}");
        let script = "echo >.mcp.json; echo changed >.claude/settings.json";
        let (worked, touched) = site.work("project", Grants::default(), script);
        let mut expected = vec![site.path("project/.mcp.json")];
        if site.sandbox.isolation().level == Level::Partial {
            expected.insert(0, existing);
        } else {
            assert!(!worked);
        }
        assert_eq!(touched, expected);
    }
}

#[test]
fn a_grant_opens_a_folder_or_lifts_a_protection() {
    for site in Site::confined() {
        site.prepare(REPOSITORY);
        let grants = Grants {
            write: vec![site.path("outside"), site.path("project/.git/config")],
            ..Grants::default()
        };
        assert_eq!(
            site.work("project", grants, "touch ../outside/new; git config a.b c"),
            (true, vec![])
        );
    }
}

#[test]
fn commands_get_a_temporary_folder_and_caches_but_no_keys_or_secrets() {
    for site in Site::confined() {
        site.write("home/secrets.env", "A=1");
        assert!(site.works(
            "project",
            "mktemp; mkdir -p \"$GOCACHE/a\"; test -z \"$OPENAI_API_KEY\""
        ));
        assert!(site.path("home/cache/go-build/a").exists());
        assert!(!site.works("project", "cat ../home/secrets.env"));
    }
}
