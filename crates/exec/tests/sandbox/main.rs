//! Real commands in the real sandbox, against files and listeners made here.

mod guards;
mod jobs;
mod processes;
mod project;

use std::fs;
use std::path::PathBuf;

use mcp_cli_exec::{Command, Error, Level, Output, Profile, Sandbox};
use policy::{SandboxMode, SandboxOptions};

mcp_cli_exec::launcher_in_tests!();

/// Asks another program, so that a bug in our own probe cannot skip the tests.
fn has_namespaces() -> bool {
    let trial = [
        "--map-root-user",
        "--net",
        "--pid",
        "--fork",
        "--mount-proc",
        "true",
    ];
    let output = std::process::Command::new("unshare").args(trial).output();
    output.expect("unshare, from util-linux").status.success()
}

/// A sandbox with a writable `project` folder and a readable `outside` folder.
struct Fixture {
    top: tempfile::TempDir,
    sandbox: Sandbox,
    profile: Profile,
}

impl Fixture {
    /// Returns `None` where this machine cannot give the level, as inside another sandbox.
    fn at(level: Level) -> Option<Self> {
        if level == Level::Partial && cfg!(target_os = "macos") {
            return None;
        }
        let sandbox = Sandbox::default().with_options(SandboxOptions {
            mode: if level == Level::Unconfined {
                SandboxMode::Disabled
            } else {
                SandboxMode::Strict
            },
            namespaces: level == Level::Full,
        });
        if sandbox.isolation().level != level {
            assert!(
                level == Level::Full && cfg!(target_os = "linux") && !has_namespaces(),
                "wanted {level:?}, got {}",
                sandbox.isolation()
            );
            testkit::skip("user namespaces");
            return None;
        }
        let mut fixture = Self {
            top: tempfile::tempdir().unwrap(),
            sandbox,
            profile: Profile::read_anywhere(),
        };
        fs::create_dir(fixture.path("project")).unwrap();
        fixture.write("outside/file", "outside\n");
        fixture.profile.write.push(fixture.path("project"));
        Some(fixture)
    }

    fn confined() -> impl Iterator<Item = Self> {
        [Level::Full, Level::Partial]
            .into_iter()
            .filter_map(Self::at)
    }

    fn every() -> impl Iterator<Item = Self> {
        Self::confined().chain(Self::at(Level::Unconfined))
    }

    fn path(&self, name: &str) -> PathBuf {
        self.top.path().canonicalize().unwrap().join(name)
    }

    fn write(&self, name: &str, text: &str) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        path
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn shell(&self, script: &str) -> Command {
        Command::new("/bin/sh", self.profile.clone())
            .args(["-c", script])
            .env("PATH", "/usr/bin:/bin")
            .cwd(self.path("project"))
    }

    fn output(&self, command: Command, input: &[u8], limit: usize) -> Result<Output, Error> {
        self.sandbox
            .spawn(command.piped())?
            .communicate(input, limit)
    }

    /// Returns the script's stdout, or its stderr if it failed.
    fn run(&self, script: &str) -> Result<String, String> {
        let output = self.output(self.shell(script), b"", 1 << 20).unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        match output.exit.success() {
            true => Ok(text(output.stdout)),
            false => Err(text(output.stderr)),
        }
    }

    fn python(&self, program: &str) -> Result<String, String> {
        self.write("project/program.py", program);
        self.run("python3 -S program.py")
    }
}
