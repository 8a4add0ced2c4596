//! The launcher: a small, single-threaded copy of the caller's program that forks for it.
//!
//! There is one for each [`LauncherKind`] in use. It pays once for what its commands can share: the
//! user and network namespaces, and the seccomp filter. It exits when its caller hangs up.

mod supervisor;
pub(crate) mod sys;
pub(crate) mod tunnel;

use std::io;
use std::net::Shutdown;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use parking_lot::Mutex;

use crate::child::is_readable;
use crate::error::Context;
use crate::os;
use crate::wire::{self, LauncherKind, LauncherRequest, SpawnError, SpawnReply, StepResult};

const MARKER: &str = "MCP_CLI_INTERNAL_LAUNCHER";
const START_LIMIT: Duration = Duration::from_secs(30);

/// The caller's handle on a launcher.
#[derive(Debug)]
pub(crate) struct Launcher {
    socket: UnixStream,
    process: Child,
    /// This is held from a request to its answer.
    turn: Mutex<()>,
}

impl Launcher {
    pub fn start(kind: LauncherKind) -> Result<Self, String> {
        if std::env::var_os(MARKER).is_some() {
            return Err("this program does not call exec::run_launcher_if_asked".into());
        }
        let (socket, theirs) = UnixStream::pair().during("start the launcher")?;
        let process = Command::new(os::own_program().during("find this program")?)
            .arg0("mcp-cli-launcher")
            // A program that fails to become a launcher refuses this, and does not carry on.
            .arg("--internal-launcher")
            .env_clear()
            .env(MARKER, "1")
            .current_dir("/")
            .process_group(0)
            .stdin(OwnedFd::from(theirs))
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .during("start the launcher")?;
        let launcher = Self {
            socket,
            process,
            turn: Mutex::default(),
        };
        launcher.step(&kind)?;
        os::map_ids(kind, launcher.process.id())?;
        launcher.step(&())?;
        Ok(launcher)
    }

    fn step(&self, message: &impl serde::Serialize) -> StepResult {
        wire::send(&self.socket, message, &[]).during("reach the launcher")?;
        if !is_readable(&self.socket, START_LIMIT) {
            return Err("the launcher does not answer".into());
        }
        wire::receive(&self.socket).during("reach the launcher")?
    }

    /// Asks the launcher to fork a supervisor, and returns the socket to that supervisor.
    pub fn fork(&self) -> io::Result<UnixStream> {
        let (ours, theirs) = UnixStream::pair()?;
        let _turn = self.turn.lock();
        wire::send(&self.socket, &LauncherRequest::Fork, &[theirs.as_fd()])?;
        Ok(ours)
    }

    /// Returns the descriptors that answer `request`. A failure of the request itself is of kind `Other`.
    pub fn ask(&self, request: &LauncherRequest) -> io::Result<Vec<OwnedFd>> {
        let _turn = self.turn.lock();
        wire::send(&self.socket, request, &[])?;
        let (result, fds): (StepResult, _) = wire::receive_with_fds(&self.socket)?;
        result.map(|()| fds).map_err(io::Error::other)
    }
}

impl Drop for Launcher {
    fn drop(&mut self) {
        // Its supervisors go on until their own callers hang up.
        let _ = self.socket.shutdown(Shutdown::Both);
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// Becomes a launcher or SSH's tunnel, never to return, if this process was started as one.
///
/// Call it first in `main`, before any thread is started.
pub fn run_launcher_if_asked() {
    if std::env::var_os(MARKER).is_some() {
        let _ = serve();
        sys::exit(0);
    }
    tunnel::run_if_asked();
}

fn serve() -> io::Result<()> {
    os::close_inherited_fds();
    sys::set_up_signals();
    let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    rustix::stdio::dup2_stdin(io::stdout())?;
    let report = |step: StepResult| {
        wire::send(&socket, &step, &[])?;
        step.map_err(io::Error::other)
    };

    let kind: LauncherKind = wire::receive(&socket)?;
    report(os::unshare_user(kind))?;
    // By now the caller has written the id maps, which only it has the right to.
    wire::receive::<()>(&socket)?;
    report(os::prepare_launcher(kind))?;

    loop {
        let (request, mut fds) = wire::receive_with_fds(&socket)?;
        if !matches!(request, LauncherRequest::Fork) {
            let answer = os::answer(request);
            let fds = Vec::from_iter(answer.iter().flatten().map(AsFd::as_fd));
            wire::send(&socket, &answer.as_ref().map(drop), &fds)?;
            continue;
        }
        let Some(caller) = fds.pop().map(UnixStream::from) else {
            continue;
        };
        match os::fork(kind) {
            Ok(sys::Forked::Parent) => {}
            Ok(sys::Forked::Child) => {
                drop(socket);
                let _ = supervisor::run(kind, &caller);
                sys::exit(0);
            }
            Err(error) => {
                let failure = SpawnError::Setup(format!("fork a supervisor: {error}"));
                let _ = wire::send(&caller, &SpawnReply::Err(failure), &[]);
            }
        }
    }
}
