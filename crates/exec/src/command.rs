//! The description of one command.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::Profile;

#[derive(Debug, Default)]
pub enum Stdio {
    #[default]
    Null,
    /// A pipe whose other end is in the [`Child`](crate::Child).
    Piped,
    Fd(OwnedFd),
}

/// A command inherits nothing: its environment starts empty, its folder at `/` and its streams at
/// null.
#[derive(Debug)]
pub struct Command {
    pub(crate) program: OsString,
    pub(crate) args: Vec<OsString>,
    pub(crate) env: BTreeMap<OsString, OsString>,
    pub(crate) cwd: PathBuf,
    pub(crate) profile: Profile,
    pub(crate) timeout: Option<Duration>,
    pub(crate) streams: [Stdio; 3],
    pub(crate) passed: Vec<OwnedFd>,
}

impl Command {
    /// A `program` without a slash is looked up on the `PATH` given by [`env`](Self::env).
    pub fn new(program: impl Into<OsString>, profile: Profile) -> Self {
        Self {
            program: program.into(),
            args: Vec::new(),
            env: BTreeMap::new(),
            cwd: "/".into(),
            profile,
            timeout: None,
            streams: Default::default(),
            passed: Vec::new(),
        }
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        self.args.extend(args.into_iter().map(Into::into));
        self
    }

    pub fn env(mut self, name: impl Into<OsString>, value: impl Into<OsString>) -> Self {
        self.env.insert(name.into(), value.into());
        self
    }

    pub fn envs<K: Into<OsString>, V: Into<OsString>>(
        mut self,
        variables: impl IntoIterator<Item = (K, V)>,
    ) -> Self {
        self.env
            .extend(variables.into_iter().map(|(k, v)| (k.into(), v.into())));
        self
    }

    pub fn cwd(mut self, folder: impl Into<PathBuf>) -> Self {
        self.cwd = folder.into();
        self
    }

    /// Takes back the grant to write `folder`.
    pub fn without_writes_to(mut self, folder: &Path) -> Self {
        self.profile.write.retain(|granted| granted != folder);
        self
    }

    /// Ends the whole tree this long after the start.
    pub fn timeout(mut self, timeout: impl Into<Option<Duration>>) -> Self {
        self.timeout = timeout.into();
        self
    }

    /// Pipes stdin, stdout and stderr.
    pub fn piped(mut self) -> Self {
        self.streams = [Stdio::Piped, Stdio::Piped, Stdio::Piped];
        self
    }

    pub fn stdin(mut self, stream: Stdio) -> Self {
        self.streams[0] = stream;
        self
    }

    pub fn stdout(mut self, stream: Stdio) -> Self {
        self.streams[1] = stream;
        self
    }

    pub fn stderr(mut self, stream: Stdio) -> Self {
        self.streams[2] = stream;
        self
    }

    /// Hands the command a descriptor: the first becomes 3, the next 4, and so on.
    pub fn pass_fd(mut self, fd: impl Into<OwnedFd>) -> Self {
        self.passed.push(fd.into());
        self
    }
}
