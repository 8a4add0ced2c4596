//! A root, with a temporary `HOME` and `MCP_CLI_HOME` of its own.

use std::ffi::OsStr;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{Bridge, Rpc, program, wait_until};

/// Dropping a project stops its daemon.
pub struct Project {
    pub root: PathBuf,
    pub home: PathBuf,
    pub state: PathBuf,
    /// This folder holds the three above, and whatever a test wants outside the root.
    pub scratch: PathBuf,
    _folder: TempDir,
}

#[derive(Debug)]
pub struct Output {
    pub stdout: String,
    pub stderr: String,
    pub code: Option<i32>,
}

impl Output {
    pub fn of(command: &mut Command, input: &[u8]) -> Self {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
        let mut stdin = child.stdin.take().unwrap();
        let output = std::thread::scope(|scope| {
            scope.spawn(move || stdin.write_all(input));
            child.wait_with_output().unwrap()
        });
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self {
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
            code: output.status.code(),
        }
    }

    /// Returns the standard output of a program that succeeded.
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.code, Some(0), "{self:#?}");
        self.stdout
    }
}

impl Default for Project {
    fn default() -> Self {
        Self::new()
    }
}

impl Project {
    /// Makes an empty root that is no repository.
    pub fn new() -> Self {
        let folder = tempfile::Builder::new()
            .prefix("mcp-cli-test-")
            .tempdir()
            .unwrap();
        let scratch = folder.path().canonicalize().unwrap();
        let [root, home, state] = ["project", "home", "state"].map(|name| scratch.join(name));
        fs::create_dir(&root)
            .and_then(|()| fs::create_dir(&home))
            .unwrap();
        Self {
            root,
            home,
            state,
            scratch,
            _folder: folder,
        }
    }

    pub fn with_files(files: &[(&str, &str)]) -> Self {
        let project = Self::new();
        for (path, content) in files {
            project.write(path, content);
        }
        project
    }

    /// Uses an existing tree, with fresh state.
    pub fn at(root: &Path) -> Self {
        let mut project = Self::new();
        project.root = root.canonicalize().unwrap();
        project
    }

    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.root.join(path)
    }

    /// Creates the folders too.
    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap())
            .and_then(|()| fs::write(path, content))
            .unwrap();
    }

    pub fn read(&self, path: impl AsRef<Path>) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    pub fn configure(&self, toml: &str) {
        self.write(self.state.join("config.toml"), toml);
    }

    /// Prepares any program to run in the root, cut off from the user's configuration.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(if self.root.is_dir() {
                &self.root
            } else {
                &self.scratch
            })
            .env_clear();
        command.envs(
            ["PATH", "TMPDIR"]
                .into_iter()
                .filter_map(|name| Some((name, std::env::var_os(name)?))),
        );
        // Version managers find their programs through the real home.
        for (name, folder) in [
            ("RUSTUP_HOME", ".rustup"),
            ("CARGO_HOME", ".cargo"),
            ("PYENV_ROOT", ".pyenv"),
        ] {
            command.envs(
                std::env::var_os(name)
                    .map(PathBuf::from)
                    .or_else(|| Some(std::env::home_dir()?.join(folder)))
                    .map(|path| (name, path)),
            );
        }
        command
            .env("HOME", &self.home)
            .env("MCP_CLI_HOME", &self.state)
            .env("LANG", "C.UTF-8")
            .env("GIT_CONFIG_NOSYSTEM", "1");
        for role in ["AUTHOR", "COMMITTER"] {
            command
                .env(format!("GIT_{role}_NAME"), "test")
                .env(format!("GIT_{role}_EMAIL"), "test@example.invalid");
        }
        command
    }

    #[track_caller]
    pub fn git(&self, arguments: &[&str]) -> String {
        Output::of(self.command("git").args(arguments), b"").ok()
    }

    /// Makes the root a repository if it is none, and commits everything.
    pub fn commit(&self, message: &str) {
        if !self.path(".git").exists() {
            self.git(&["init", "-q", "-b", "main"]);
        }
        self.git(&["add", "-A"]);
        self.git(&["commit", "-q", "--allow-empty", "-m", message]);
    }

    /// Prepares `mcp-cli --root ROOT`.
    pub fn cli_command(&self) -> Command {
        let mut command = self.command(program("mcp-cli"));
        command.arg("--root").arg(&self.root);
        command
    }

    pub fn cli(&self, arguments: &[&str]) -> Output {
        Output::of(self.cli_command().args(arguments), b"")
    }

    /// Opens a connection with no session, to a daemon that is started if need be.
    pub fn rpc(&self) -> Rpc {
        Rpc::connect(&self.socket()).unwrap_or_else(|_| {
            self.cli(&["call", "ping"]).ok();
            Rpc::connect(&self.socket()).unwrap()
        })
    }

    /// Opens a connection with a session, and our commands' environment, as a bridge opens it.
    pub fn agent(&self, id: &str) -> Rpc {
        let command = self.command("sh");
        let text = |text: &OsStr| text.to_string_lossy().into_owned();
        let env: Value = command
            .get_envs()
            .filter_map(|(name, value)| Some((text(name), text(value?))))
            .collect();
        let mut rpc = self.rpc();
        rpc.call("session.open", json!({"id": id, "env": env}));
        rpc
    }

    /// Like [`Project::rpc`], but waits until the index is ready.
    pub fn indexed(&self) -> Rpc {
        let mut rpc = self.rpc();
        wait_until("the index is ready", || {
            rpc.call("daemon.status", json!({}))["index"] == "ready"
        });
        rpc
    }

    /// Waits until the daemon has parsed ahead what it will. An agent must have connected.
    pub fn wait_until_parsed(&self) {
        let mut rpc = self.indexed();
        wait_until("the code is parsed", || {
            rpc.call("daemon.status", json!({}))["parsing_ahead"] == false
        });
    }

    /// Starts a bridge in the root, and completes its handshake.
    pub fn bridge(&self, arguments: &[&str]) -> Bridge {
        let mut bridge = Bridge::spawn(self.command(program("mcp-cli-bridge")).args(arguments));
        bridge.initialize(json!({}));
        bridge
    }

    /// Starts a bridge in `folder` for a client of this name, whose only root is that folder.
    pub fn client(&self, name: &'static str, folder: impl AsRef<Path>) -> Bridge {
        let folder = self.path(folder);
        let mut bridge =
            Bridge::spawn(self.command(program("mcp-cli-bridge")).current_dir(&folder));
        bridge.client_name = name;
        bridge.roots = Some(vec![format!("file://{}", folder.display())]);
        bridge.initialize(json!({"roots": {}}));
        bridge
    }

    pub fn socket(&self) -> PathBuf {
        config::Home::at(self.state.clone()).socket(&self.root)
    }

    /// Returns the daemon's own folder under `MCP_CLI_HOME`.
    pub fn project_state(&self) -> PathBuf {
        config::Home::at(self.state.clone()).project_dir(&self.root)
    }

    /// Lists the files of the index that the root shares with the rest of its repository.
    pub fn index_files(&self, extension: &str) -> Vec<PathBuf> {
        let folder = config::Home::at(self.state.clone()).index_dir(&self.root);
        let paths = folder
            .read_dir()
            .into_iter()
            .flatten()
            .flatten()
            .map(|it| it.path());
        let mut paths =
            Vec::from_iter(paths.filter(|it| it.extension().is_some_and(|it| it == extension)));
        paths.sort();
        paths
    }

    pub fn daemon_pid(&self) -> u32 {
        self.rpc().call("ping", json!({}))["pid"].as_u64().unwrap() as u32
    }

    pub fn kill_daemon(&self) {
        crate::kill(self.daemon_pid());
    }

    pub fn stop(&self) {
        self.cli(&["stop"]).ok();
    }
}

impl Drop for Project {
    fn drop(&mut self) {
        let home = config::Home::at(self.state.clone());
        for root in home.known_roots().iter().chain([&self.root]) {
            if home.lock_file(root).exists() || home.socket(root).exists() {
                fs::create_dir_all(root).ok();
                self.command(program("mcp-cli"))
                    .arg("--root")
                    .arg(root)
                    .arg("stop")
                    .output()
                    .ok();
                fs::remove_file(home.socket(root)).ok();
                fs::remove_file(home.socket(root).with_extension("lock")).ok();
            }
        }
    }
}
