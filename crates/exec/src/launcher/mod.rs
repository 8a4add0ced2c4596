//! The launcher: a small, single-threaded copy of the caller's program that forks for it.
//!
//! There is one for each [`LauncherKind`] in use. It pays once for what its commands can share: the
//! user and network namespaces, and the seccomp filter. It exits when its caller hangs up.

pub(crate) mod attempts;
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
        request_fork(&self.socket, theirs, os::LOSES_SOCKETS_IN_TRANSIT)?;
        Ok(ours)
    }

    pub fn pid(&self) -> i32 {
        self.process.id() as i32
    }

    /// Returns the descriptors that answer `request`. A failure of the request itself is of kind `Other`.
    pub fn ask(&self, request: &LauncherRequest) -> io::Result<Vec<OwnedFd>> {
        let _turn = self.turn.lock();
        wire::send(&self.socket, request, &[])?;
        let (result, fds): (StepResult, _) = wire::receive_with_fds(&self.socket)?;
        result.map(|()| fds).map_err(io::Error::other)
    }
}

/// With `acknowledge`, this keeps `theirs` open until the launcher has it.
fn request_fork(launcher: &UnixStream, theirs: UnixStream, acknowledge: bool) -> io::Result<()> {
    let request = LauncherRequest::Fork { acknowledge };
    wire::send(launcher, &request, &[theirs.as_fd()])?;
    if acknowledge {
        wire::receive::<StepResult>(launcher)?.map_err(io::Error::other)?;
    }
    Ok(())
}

impl Drop for Launcher {
    fn drop(&mut self) {
        // Its supervisors go on until their own callers hang up.
        let _ = self.socket.shutdown(Shutdown::Both);
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// Becomes a launcher, SSH's tunnel or a trial of the sandbox, never to return, if this process was started as one.
///
/// Call it first in `main`, before any thread is started.
pub fn run_launcher_if_asked() {
    if std::env::var_os(MARKER).is_some() {
        let _ = serve();
        sys::exit(0);
    }
    tunnel::run_if_asked();
    attempts::run_if_asked();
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
        let LauncherRequest::Fork { acknowledge } = request else {
            let answer = os::answer(request);
            let fds = Vec::from_iter(answer.iter().flatten().map(AsFd::as_fd));
            wire::send(&socket, &answer.as_ref().map(drop), &fds)?;
            continue;
        };
        if acknowledge {
            report(Ok(()))?;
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

#[cfg(test)]
mod tests {
    use std::io::Read;

    use super::*;
    use crate::wire::SpawnRequest;
    use crate::{Level, Network};

    crate::launcher_in_tests!();

    #[test]
    fn a_sent_socket_stays_open_until_it_is_acknowledged() {
        let (caller, launcher) = UnixStream::pair().unwrap();
        let (mut ours, theirs) = UnixStream::pair().unwrap();
        let sender = std::thread::spawn(move || request_fork(&caller, theirs, true));
        // This drops the copy that was in transit.
        wire::receive::<LauncherRequest>(&launcher).unwrap();
        assert!(!is_readable(&ours, Duration::from_millis(50)));
        wire::send(&launcher, &StepResult::Ok(()), &[]).unwrap();
        sender.join().unwrap().unwrap();
        assert_eq!(ours.read(&mut [0]).unwrap(), 0);
    }

    #[test]
    fn a_supervisor_runs_a_wrapper_with_or_without_an_acknowledgement() {
        let launcher = Launcher::start(LauncherKind {
            level: Level::Unconfined,
            network: Network::Host,
            guards_sockets: false,
        })
        .unwrap();
        for (acknowledge, program) in [(true, "sh"), (false, "sh"), (true, "no-such-program")] {
            let (ours, theirs) = UnixStream::pair().unwrap();
            request_fork(&launcher.socket, theirs, acknowledge).unwrap();
            let request = SpawnRequest {
                wrapper: vec!["/usr/bin/env".into(), "CODE=7".into()],
                argv: [program, "-c", "exit $CODE"].map(Into::into).into(),
                env: vec![("PATH".into(), "/usr/bin:/bin".into())],
                cwd: "/".into(),
                ..SpawnRequest::default()
            };
            wire::send(&ours, &request, &[]).unwrap();
            let reply: SpawnReply = wire::receive(&ours).unwrap();
            if program == "sh" {
                let (exit, _): (crate::Exit, Vec<policy::Grant>) = wire::receive(&ours).unwrap();
                assert_eq!(exit.code, Some(7));
            } else {
                assert!(matches!(reply, Err(SpawnError::Exec(libc::ENOENT))));
            }
        }
    }
}
