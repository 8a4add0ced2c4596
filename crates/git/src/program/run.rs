//! Starts `git` with hooks and other configured commands turned off, and collects its output.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::io::{Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{env, thread};

use bstr::ByteSlice;
use rustix::process::{Pid, Signal, kill_process_group};

use crate::backend::Caller;
use crate::error::{Error, Result};
use crate::layout::RELOCATING_VARIABLES;
use crate::paths;

const MAX_OUTPUT_BYTES: usize = 256 << 20;
const MAX_MESSAGE_BYTES: usize = 2000;
const ATTEMPTS: usize = 20;
const CANCEL_POLL: Duration = Duration::from_millis(20);

/// These variables would change the form of a diff or the meaning of a path.
const FORMAT_VARIABLES: [&str; 4] = [
    "GIT_DIFF_OPTS",
    "GIT_GLOB_PATHSPECS",
    "GIT_NOGLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
];

/// These settings stop the repository's commands and any write, and restore the default output.
const SETTINGS: [&str; 11] = [
    "core.fsmonitor=false",
    "core.hooksPath=/dev/null",
    "core.quotePath=true",
    "core.safecrlf=false",
    "diff.autoRefreshIndex=false",
    "diff.suppressBlankEmpty=false",
    "i18n.logOutputEncoding=UTF-8",
    "log.follow=false",
    "log.mailmap=true",
    "log.showRoot=true",
    "log.showSignature=false",
];

pub struct GitCommand<'a> {
    caller: &'a Caller<'a>,
    /// The program's path is empty if git is not installed.
    command: Command,
    subcommand: &'static str,
    input: Option<Vec<u8>>,
    allows_exit_code_1: bool,
}

/// Prepares a command. `words` holds the subcommand and its fixed options, separated by spaces.
pub fn git<'a>(caller: &'a Caller<'a>, words: &'static str) -> GitCommand<'a> {
    let top = &caller.layout.top;
    let mut command = Command::new(locate().unwrap_or_default());
    // Naming the worktree keeps `core.worktree` from leading git out of the root.
    command.arg("-C").arg(top).arg("--work-tree").arg(top);
    command
        .args(["--no-pager", "--no-optional-locks"])
        .args(SETTINGS.iter().flat_map(|setting| ["-c", setting]))
        .args(words.split(' '))
        .env("GIT_LITERAL_PATHSPECS", "1")
        .env("LC_ALL", "C")
        .env("GIT_TERMINAL_PROMPT", "0")
        .env("GIT_FLUSH", "0")
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .process_group(0);
    for name in RELOCATING_VARIABLES.into_iter().chain(FORMAT_VARIABLES) {
        command.env_remove(name);
    }
    // A partial clone fetches missing objects with commands that its configuration names.
    if !(caller.trusted)() {
        command.envs([("GIT_NO_LAZY_FETCH", "1"), ("GIT_ALLOW_PROTOCOL", "none")]);
    }
    GitCommand {
        caller,
        command,
        subcommand: words.split(' ').next().unwrap_or(words),
        input: None,
        allows_exit_code_1: false,
    }
}

/// Repeats a command that git gave up because a file went between its listing and its reading.
pub fn retry_while_files_vanish<T>(run: impl Fn() -> Result<T>) -> Result<T> {
    for _ in 1..ATTEMPTS {
        match run() {
            Err(error) if error.is_vanished_file() => tracing::debug!("running git again: {error}"),
            result => return result,
        }
    }
    run()
}

/// Finds git on the PATH, since a full path lets std use `posix_spawn`. Relative entries are
/// skipped, because they could name a file in the repository.
fn locate() -> Option<PathBuf> {
    let folders = env::var_os("PATH").unwrap_or_else(|| "/usr/local/bin:/usr/bin:/bin".into());
    env::split_paths(&folders)
        .filter(|folder| folder.is_absolute())
        .map(|folder| folder.join("git"))
        .find(|file| {
            file.metadata()
                .is_ok_and(|meta| meta.is_file() && meta.permissions().mode() & 0o111 != 0)
        })
}

impl GitCommand<'_> {
    pub fn args<S: AsRef<OsStr>>(mut self, args: impl IntoIterator<Item = S>) -> Self {
        self.command.args(args);
        self
    }

    /// Ends the options, and adds a literal path. An empty path is the whole worktree.
    pub fn path(self, path: &[u8]) -> Self {
        self.args(["--"])
            .args((!path.is_empty()).then(|| paths::os(path)))
    }

    /// Ends the options, and adds literal paths. There must be at least one.
    pub fn paths(self, list: &[impl AsRef<[u8]>]) -> Self {
        self.args(["--"])
            .args(list.iter().map(|it| paths::os(it.as_ref())))
    }

    /// Ends the options, and adds pathspecs that may use magic such as `:(glob)`.
    pub fn pathspecs(self, specs: &[Vec<u8>]) -> Self {
        self.env("GIT_LITERAL_PATHSPECS", "0")
            .args(["--"])
            .args(specs.iter().map(|spec| paths::os(spec)))
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    /// Overrides configuration, at most once for a command. It uses the environment, where a key
    /// may hold any character, and which submodules inherit.
    pub fn config(mut self, overrides: &BTreeMap<Vec<u8>, Vec<u8>>) -> Self {
        let inherited = env::var("GIT_CONFIG_COUNT").unwrap_or_default();
        let first: usize = inherited.parse().unwrap_or(0);
        for (number, (key, value)) in (first..).zip(overrides) {
            self.command
                .env(format!("GIT_CONFIG_KEY_{number}"), paths::os(key))
                .env(format!("GIT_CONFIG_VALUE_{number}"), paths::os(value))
                .env("GIT_CONFIG_COUNT", (number + 1).to_string());
        }
        self
    }

    pub fn input(mut self, input: Vec<u8>) -> Self {
        self.command.stdin(Stdio::piped());
        self.input = Some(input);
        self
    }

    /// Counts exit code 1 as success. Git uses it for "nothing found" and "the files differ".
    pub fn allow_exit_code_1(mut self) -> Self {
        self.allows_exit_code_1 = true;
        self
    }

    /// Runs the command, and returns the lines of its output.
    pub fn lines(self) -> Result<Vec<String>> {
        let output = self.run()?;
        Ok(output.to_str_lossy().lines().map(str::to_owned).collect())
    }

    /// Runs the command, and returns its output. Cancelling the call kills it.
    pub fn run(mut self) -> Result<Vec<u8>> {
        if self.command.get_program().is_empty() {
            return Err(Error::NoProgram);
        }
        let failed = |message: &dyn ToString| Error::Program {
            command: self.subcommand.to_owned(),
            message: message.to_string(),
        };
        let mut child = self.command.spawn().map_err(|error| failed(&error))?;
        if let Some((mut pipe, input)) = child.stdin.take().zip(self.input) {
            thread::spawn(move || pipe.write_all(&input));
        }
        let (output, message) = (collect(child.stdout.take()), collect(child.stderr.take()));
        let wait = |pipe: mpsc::Receiver<Vec<u8>>| loop {
            self.caller.check_cancelled()?;
            match pipe.recv_timeout(CANCEL_POLL) {
                Err(RecvTimeoutError::Timeout) => {}
                Ok(bytes) if bytes.len() > MAX_OUTPUT_BYTES => {
                    return Err(Error::TooLarge {
                        what: format!("the output of git {}", self.subcommand),
                        limit: MAX_OUTPUT_BYTES,
                        remedy: "narrow it with a path",
                    });
                }
                bytes => return Ok(bytes.unwrap_or_default()),
            }
        };
        let output = wait(output).inspect_err(|_| kill(&mut child))?;
        let status = child.wait().map_err(|error| failed(&error))?;
        if status.success() || self.allows_exit_code_1 && status.code() == Some(1) {
            return Ok(output);
        }
        let message = wait(message)?;
        let message = message[..message.len().min(MAX_MESSAGE_BYTES)].to_str_lossy();
        Err(match message.trim() {
            "" => failed(&status),
            message => failed(&explain(message)),
        })
    }
}

/// Rewrites git's error message where it lacks a remedy or could leak a file.
fn explain(message: &str) -> String {
    if message.contains("promisor remote") || message.contains("lazy fetching") {
        return format!(
            "{message}\nThis partial clone lacks objects; it may fetch them once the user runs `mcp-cli trust`"
        );
    }
    // Git would quote a line of whatever file `blame.ignoreRevsFile` names, denied or not.
    if message.contains("invalid object name: ") {
        return "blame.ignoreRevsFile has a line that is not a full commit id".to_owned();
    }
    message.to_owned()
}

/// Reads a pipe on another thread, and stops one byte past [`MAX_OUTPUT_BYTES`].
fn collect(pipe: Option<impl Read + Send + 'static>) -> mpsc::Receiver<Vec<u8>> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let (mut bytes, limit) = (Vec::new(), MAX_OUTPUT_BYTES as u64 + 1);
        pipe?.take(limit).read_to_end(&mut bytes).ok()?;
        sender.send(bytes).ok()
    });
    receiver
}

/// Kills git and any filter that it started. Either may have exited already.
fn kill(child: &mut Child) {
    kill_process_group(Pid::from_child(child), Signal::KILL).ok();
    child.wait().ok();
}
