//! Starts `git`, tamed, and collects its output.

use std::ffi::OsStr;
use std::io::{Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{env, thread};

use bstr::ByteSlice;
use rustix::process::{Pid, Signal, kill_process_group};

use super::Program;
use super::filters::Filters;
use crate::backend::Walk;
use crate::{Error, Result, paths};

const MAX_OUTPUT_BYTES: usize = 256 << 20;
const MAX_MESSAGE_BYTES: usize = 2000;
const LITERAL_PATHS: &str = "GIT_LITERAL_PATHSPECS";
const CANCEL_POLL: Duration = Duration::from_millis(20);

/// A daemon that a hook started has these, and they would point git at other files.
pub const RELOCATING_VARIABLES: [&str; 8] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_COMMON_DIR",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_NAMESPACE",
    "GIT_CONFIG",
];

/// No command of the repository's, no write, and the default forms of output.
const SETTINGS: [&str; 10] = [
    "core.fsmonitor=false",
    "core.hooksPath=/dev/null",
    "core.quotePath=true",
    "core.safecrlf=false",
    "diff.autoRefreshIndex=false",
    "diff.suppressBlankEmpty=false",
    "i18n.logOutputEncoding=UTF-8",
    "log.follow=false",
    "log.showRoot=true",
    "log.showSignature=false",
];

pub struct Call<'a> {
    program: &'a Program<'a>,
    /// `None` if git is not installed.
    command: Option<Command>,
    name: String,
    input: Option<Vec<u8>>,
    may_find_nothing: bool,
}

impl<'a> Program<'a> {
    pub(super) fn git<'s>(&'a self, args: impl IntoIterator<Item = &'s str>) -> Call<'a> {
        let args: Vec<_> = args.into_iter().collect();
        let command = locate().map(|git| {
            let mut command = Command::new(git);
            // Naming the worktree keeps `core.worktree` from leading git out of the root.
            command
                .arg("-C")
                .arg(&self.layout.top)
                .arg("--work-tree")
                .arg(&self.layout.top);
            command.args(["--no-pager", "--no-optional-locks"]);
            command
                .args(SETTINGS.iter().flat_map(|setting| ["-c", setting]))
                .args(&args);
            for name in RELOCATING_VARIABLES.into_iter().chain([
                "GIT_DIFF_OPTS",
                "GIT_GLOB_PATHSPECS",
                "GIT_NOGLOB_PATHSPECS",
                "GIT_ICASE_PATHSPECS",
            ]) {
                command.env_remove(name);
            }
            command
                .env(LITERAL_PATHS, "1")
                .env("LC_ALL", "C")
                .env("GIT_TERMINAL_PROMPT", "0")
                .env("GIT_FLUSH", "0");
            // A partial clone fetches what it lacks, by commands that its configuration names.
            if !(self.caller.trusted)() {
                command
                    .env("GIT_NO_LAZY_FETCH", "1")
                    .env("GIT_ALLOW_PROTOCOL", "none");
            }
            command
        });
        Call {
            program: self,
            command,
            name: args[0].to_owned(),
            input: None,
            may_find_nothing: false,
        }
    }
}

/// A full path lets std use `posix_spawn`; a relative PATH entry could name the repository's own file.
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

impl Call<'_> {
    pub fn args<S: AsRef<OsStr>>(mut self, args: impl IntoIterator<Item = S>) -> Self {
        if let Some(command) = &mut self.command {
            command.args(args);
        }
        self
    }

    /// Ends the arguments. An empty path is the whole worktree.
    pub fn path(self, path: &[u8]) -> Self {
        self.args(["--"])
            .args((!path.is_empty()).then(|| paths::os(path)))
    }

    /// Ends the arguments with a walk's path, or its glob.
    pub fn paths_of(self, walk: &Walk) -> Self {
        let Some(glob) = &walk.glob else {
            return self.path(&walk.path);
        };
        let specs = glob.pathspecs(&walk.path);
        self.env(LITERAL_PATHS, "0")
            .args(["--"])
            .args(specs.iter().map(|spec| paths::os(spec)))
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        if let Some(command) = &mut self.command {
            command.env(name, value);
        }
        self
    }

    /// Through the environment, where a key may hold any character, and submodules inherit it.
    pub fn filters(mut self, filters: &Filters) -> Self {
        if let Some(command) = self
            .command
            .as_mut()
            .filter(|_| !filters.overrides.is_empty())
        {
            let first = env::var("GIT_CONFIG_COUNT")
                .ok()
                .and_then(|count| count.parse().ok())
                .unwrap_or(0);
            for (number, (key, value)) in (first..).zip(&filters.overrides) {
                command.env(format!("GIT_CONFIG_KEY_{number}"), OsStr::from_bytes(key));
                command.env(
                    format!("GIT_CONFIG_VALUE_{number}"),
                    OsStr::from_bytes(value),
                );
            }
            command.env(
                "GIT_CONFIG_COUNT",
                (first + filters.overrides.len()).to_string(),
            );
        }
        self
    }

    pub fn input(self, input: Vec<u8>) -> Self {
        Self {
            input: Some(input),
            ..self
        }
    }

    /// Takes exit code 1 for an answer.
    pub fn may_find_nothing(self) -> Self {
        Self {
            may_find_nothing: true,
            ..self
        }
    }

    pub fn run(self) -> Result<Vec<u8>> {
        let failed = |message: String| Error::Program {
            command: self.name.clone(),
            message,
        };
        let mut command = self.command.ok_or(Error::NoProgram)?;
        command.stdin(if self.input.is_some() {
            Stdio::piped()
        } else {
            Stdio::null()
        });
        command
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .process_group(0);
        let mut child = command.spawn().map_err(|error| failed(error.to_string()))?;
        if let Some((mut pipe, input)) = child.stdin.take().zip(self.input) {
            thread::spawn(move || pipe.write_all(&input));
        }
        let (output, message) = (collect(child.stdout.take()), collect(child.stderr.take()));
        let wait = |pipe: mpsc::Receiver<Vec<u8>>| loop {
            crate::error::check(self.program.caller.cancel)?;
            match pipe.recv_timeout(CANCEL_POLL) {
                Err(RecvTimeoutError::Timeout) => {}
                Ok(bytes) if bytes.len() > MAX_OUTPUT_BYTES => {
                    let what = format!("the output of git {}", self.name);
                    return Err(Error::TooLarge {
                        what,
                        limit: MAX_OUTPUT_BYTES,
                        remedy: "narrow it with a path",
                    });
                }
                bytes => return Ok(bytes.unwrap_or_default()),
            }
        };
        let output = wait(output).inspect_err(|_| stop(&mut child))?;
        let status = child.wait().map_err(|error| failed(error.to_string()))?;
        if status.success() || self.may_find_nothing && status.code() == Some(1) {
            return Ok(output);
        }
        let message = wait(message)?;
        let message = message[..message.len().min(MAX_MESSAGE_BYTES)].to_str_lossy();
        Err(failed(
            explain(message.trim()).unwrap_or_else(|| status.to_string()),
        ))
    }
}

fn explain(message: &str) -> Option<String> {
    if message.contains("promisor remote") || message.contains("lazy fetching") {
        return Some(format!(
            "{message}\nThis partial clone lacks objects; it may fetch them once the user runs `mcp-cli trust`"
        ));
    }
    // Git would quote a line of whatever file `blame.ignoreRevsFile` names, denied or not.
    if message.contains("invalid object name: ") {
        return Some("blame.ignoreRevsFile has a line that is not a full commit id".to_owned());
    }
    (!message.is_empty()).then(|| message.to_owned())
}

fn collect(pipe: Option<impl Read + Send + 'static>) -> mpsc::Receiver<Vec<u8>> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let mut bytes = Vec::new();
        pipe?
            .take(MAX_OUTPUT_BYTES as u64 + 1)
            .read_to_end(&mut bytes)
            .ok()?;
        sender.send(bytes).ok()
    });
    receiver
}

/// Ends git and any filter that it started. Either may have ended already.
fn stop(child: &mut Child) {
    kill_process_group(Pid::from_child(child), Signal::KILL).ok();
    child.wait().ok();
}
