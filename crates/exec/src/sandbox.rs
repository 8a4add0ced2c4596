//! Finds what this machine can enforce, and starts commands under it.

use std::collections::HashMap;
use std::fs::File;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use policy::{SandboxMode, SandboxOptions};
use proxy::{Gateway, InnerSockets, Reach};

use crate::error::Context;
use crate::guard_plan::{GuardPlan, SocketPlan, TrackedFiles};
use crate::launcher::Launcher;
use crate::network::add_proxy_variables;
use crate::overlays::Overlays;
use crate::plan::Plan;
use crate::wire::{self, LauncherKind, LauncherRequest, SpawnError, SpawnReply, SpawnRequest};
use crate::{
    Child, Command, Error, Isolation, Level, Network, Overlay, Ports, Profile, Refusals, Result,
    Stdio, os,
};

/// A failed probe is repeated, since its cause may be a passing shortage of processes or
/// descriptors.
const PROBE_AGAIN_AFTER: Duration = Duration::from_secs(5);

/// Starts commands. It costs nothing until first used, and clones share their launchers.
#[derive(Clone, Default)]
pub struct Sandbox {
    options: SandboxOptions,
    shared: Arc<Shared>,
}

#[derive(Default)]
struct Shared {
    /// This caches what the probe found, for each level that the options can ask for.
    isolations: [OnceLock<Isolation>; 3],
    /// These hold the first probe that found no sandbox, and the time of the latest such probe.
    failure: OnceLock<Isolation>,
    failed_at: Mutex<Option<Instant>>,
    /// The key includes the name of the commands' [`Reach`].
    launchers: Mutex<HashMap<(LauncherKind, String), Launched>>,
    overlays: Mutex<Overlays>,
    tracked: TrackedFiles,
}

struct Launched {
    launcher: Arc<Launcher>,
    gateway: Option<Arc<Gateway>>,
}

/// A new supervisor, with what it shares with the others of its launcher.
struct Forked {
    supervisor: UnixStream,
    gateway: Option<Arc<Gateway>>,
    launcher: i32,
}

impl Sandbox {
    pub fn with_options(&self, options: SandboxOptions) -> Self {
        Self {
            options,
            shared: self.shared.clone(),
        }
    }

    /// Says what confinement commands get here. The first call finds out by trying.
    pub fn isolation(&self) -> &Isolation {
        let options = self.options;
        let wanted = match options.mode {
            SandboxMode::Disabled => Level::Unconfined,
            _ if !options.namespaces && os::LEVELS.contains(&Level::Partial) => Level::Partial,
            _ => Level::Full,
        };
        let known = &self.shared.isolations[wanted as usize];
        let mut failed_at = self.shared.failed_at.lock();
        let failed_lately = wanted != Level::Unconfined
            && failed_at.is_some_and(|at| at.elapsed() < PROBE_AGAIN_AFTER);
        let recent_failure = self.shared.failure.get().filter(|_| failed_lately);
        if let Some(isolation) = known.get().or(recent_failure) {
            return isolation;
        }
        let found = probe(wanted);
        if found.level == Level::Unconfined && wanted != Level::Unconfined {
            *failed_at = Some(Instant::now());
            return self.shared.failure.get_or_init(|| found);
        }
        known.get_or_init(|| found)
    }

    /// Fails exactly when [`spawn`](Self::spawn) would refuse for want of a sandbox.
    pub fn check(&self) -> Result<&Isolation> {
        let isolation = self.isolation();
        if isolation.level == Level::Unconfined && self.options.mode == SandboxMode::Strict {
            let reason = isolation.reason.clone().unwrap_or_default();
            return Err(Error::Unavailable { reason });
        }
        Ok(isolation)
    }

    /// Returns whether commands can have this overlay, which takes namespaces and a suitable filesystem.
    pub fn mount(&self, overlay: &Overlay) -> bool {
        os::HAS_NAMESPACES
            && self.isolation().level == Level::Full
            && self.shared.overlays.lock().mount(overlay)
    }

    /// Returns once the program is running.
    pub fn spawn(&self, mut command: Command) -> Result<Child> {
        let isolation = self.check()?;
        let (level, has_guard) = (isolation.level, isolation.has_guard);
        let program = command.program.to_string_lossy().into_owned();
        let cannot_run = |source| Error::Spawn {
            program: program.clone(),
            source,
        };
        let network = match level {
            Level::Unconfined => Network::Host,
            _ => command.profile.network,
        };
        // The supervisor is requested first, so that it is forked while the request is prepared.
        let reach = command
            .profile
            .reach
            .take()
            .filter(|_| network == Network::Loopback && isolation.has_loopback);
        let kind = LauncherKind {
            level,
            network,
            guards_sockets: level == Level::Partial && reach.is_some(),
        };
        let Forked {
            supervisor,
            gateway,
            launcher,
        } = self.supervisor(kind, reach.as_ref())?;
        let refusals = Arc::new(Refusals::from_now(gateway.clone()));
        let mut sockets = None;
        if let Some((gateway, reach)) = gateway.as_ref().zip(reach) {
            let grants = gateway.update(&reach);
            add_proxy_variables(&mut command.env, gateway.proxy());
            let granted = grants
                .loopback
                .into_iter()
                .chain([gateway.proxy()])
                .collect();
            sockets = Some(SocketPlan {
                is_shared: !gateway.is_private(),
                has_hosts: !grants.hosts.is_empty(),
                granted,
                reserved_ports: grants.reserved_ports,
            });
        }

        let [stdin, stdout, stderr] = command.streams;
        let (stdin, our_stdin) = connect(stdin, io::pipe).map_err(cannot_run)?;
        let outward = || io::pipe().map(|(reader, writer)| (writer, reader));
        let (stdout, our_stdout) = connect(stdout, outward).map_err(cannot_run)?;
        let (stderr, our_stderr) = connect(stderr, outward).map_err(cannot_run)?;
        let mut fds = vec![stdin, stdout, stderr];
        fds.extend(command.passed);
        let overlays = self
            .shared
            .overlays
            .lock()
            .copies(&command.profile.overlays);
        fds.extend(
            overlays
                .during("copy the private layers")
                .map_err(Error::Setup)?,
        );

        os::hide_special_files(level, &mut command.profile);
        let profile = &mut command.profile;
        let guard = has_guard
            .then(|| GuardPlan::new(level, profile, sockets.clone(), &self.shared.tracked))
            .flatten();
        if guard.is_none() {
            profile.hide.append(&mut profile.deny);
        }
        let wrapper = os::wrapper(level, profile, &mut command.env, sockets, launcher);
        let request = SpawnRequest {
            guard,
            wrapper,
            argv: [command.program].into_iter().chain(command.args).collect(),
            env: command.env.into_iter().collect(),
            cwd: command.cwd.into_os_string(),
            plan: Plan::new(&command.profile),
            limits: command.profile.limits,
            timeout: command.timeout,
        };
        match ask(&supervisor, &request, fds).map_err(Error::Lost)? {
            Err(SpawnError::Setup(reason)) => Err(Error::Setup(reason)),
            Err(SpawnError::Exec(errno)) => Err(cannot_run(io::Error::from_raw_os_error(errno))),
            Ok(supervisor_pid) => Ok(Child {
                stdin: our_stdin,
                stdout: our_stdout,
                stderr: our_stderr,
                supervisor: Arc::new(supervisor),
                supervisor_pid,
                exit: None,
                refusals,
                ports: Arc::new(Ports::new(supervisor_pid, gateway)),
            }),
        }
    }

    fn supervisor(&self, kind: LauncherKind, reach: Option<&Reach>) -> Result<Forked> {
        let key = (kind, reach.map(|it| it.name.clone()).unwrap_or_default());
        let mut launchers = self.shared.launchers.lock();
        match launchers.get(&key).map(Launched::fork) {
            Some(Ok(forked)) => return Ok(forked),
            Some(Err(error)) => tracing::info!("restarting a launcher that is gone: {error}"),
            None => tracing::debug!("starting a launcher for {kind:?}"),
        }
        let launched = Launched::start(kind, reach).map_err(Error::Setup)?;
        let forked = launched.fork().during("start a supervisor");
        launchers.insert(key, launched);
        forked.map_err(Error::Setup)
    }
}

impl Launched {
    fn start(kind: LauncherKind, reach: Option<&Reach>) -> std::result::Result<Self, String> {
        let launcher = Arc::new(Launcher::start(kind)?);
        let source = launcher.clone();
        let inner: InnerSockets = Arc::new(move |is_ipv6| {
            source
                .ask(&LauncherRequest::Socket { is_ipv6 })?
                .pop()
                .ok_or(io::ErrorKind::InvalidData.into())
        });
        let inner = (os::HAS_NAMESPACES && kind.level == Level::Full).then_some(inner);
        let gateway = reach.map(|reach| Gateway::start(inner, reach.clone()));
        Ok(Self {
            launcher,
            gateway: gateway.transpose().during("start the proxy")?.map(Arc::new),
        })
    }

    fn fork(&self) -> io::Result<Forked> {
        Ok(Forked {
            supervisor: self.launcher.fork()?,
            gateway: self.gateway.clone(),
            launcher: self.launcher.pid(),
        })
    }
}

/// Returns the command's end of a stream, and our end if it is piped.
fn connect<Theirs: Into<OwnedFd>, Ours>(
    stream: Stdio,
    pipe: impl Fn() -> io::Result<(Theirs, Ours)>,
) -> io::Result<(OwnedFd, Option<Ours>)> {
    match stream {
        Stdio::Null => {
            let null = File::options().read(true).write(true).open("/dev/null")?;
            Ok((null.into(), None))
        }
        Stdio::Piped => pipe().map(|(theirs, ours)| (theirs.into(), Some(ours))),
        Stdio::Fd(fd) => Ok((fd, None)),
    }
}

fn ask(
    supervisor: &UnixStream,
    request: &SpawnRequest,
    fds: Vec<OwnedFd>,
) -> io::Result<SpawnReply> {
    let borrowed: Vec<_> = fds.iter().map(AsFd::as_fd).collect();
    // The descriptors stay open until the reply, since macOS may close a socket that is in transit.
    match wire::send(supervisor, request, &borrowed) {
        // A launcher that cannot fork hangs up without reading, and leaves its reason.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error),
        _ => wire::receive(supervisor),
    }
}

fn probe(wanted: Level) -> Isolation {
    if wanted == Level::Unconfined {
        let reason = "[sandbox] mode is \"disabled\"".to_owned();
        return Isolation::new(Level::Unconfined, Some(reason), false);
    }
    let mut reason = None;
    for &level in os::LEVELS {
        if level == Level::Full && wanted == Level::Partial {
            reason = Some("[sandbox] namespaces is false".to_owned());
            continue;
        }
        // A lower level is kept for good, so one failure is not enough to settle for it.
        let retry = |failure| {
            tracing::debug!("trying the sandbox at level {level:?} again: {failure}");
            try_out(level, false)
        };
        let try_guard = || {
            try_out(level, true)
                .inspect_err(|failure| tracing::info!("no guard at level {level:?}: {failure}"))
        };
        let has_guard = os::may_guard(level) && (try_guard().is_ok() || try_guard().is_ok());
        let tried = if has_guard {
            Ok(())
        } else {
            try_out(level, false).or_else(retry)
        };
        let Err(failure) = tried else {
            return Isolation::new(level, reason, has_guard);
        };
        tracing::info!("the sandbox falls back from level {level:?}: {failure}");
        reason = Some(failure);
    }
    Isolation::new(Level::Unconfined, reason, false)
}

fn try_out(level: Level, with_guard: bool) -> std::result::Result<(), String> {
    let network = Network::Loopback;
    let launcher = Launcher::start(LauncherKind {
        level,
        network,
        guards_sockets: false,
    })?;
    let request = SpawnRequest {
        plan: Plan::new(&Profile::read_anywhere()),
        guard: with_guard.then(GuardPlan::default),
        cwd: "/".into(),
        ..SpawnRequest::default()
    };
    let supervisor = launcher.fork().during("start a supervisor")?;
    match ask(&supervisor, &request, Vec::new()).during("reach the supervisor")? {
        Err(SpawnError::Setup(reason)) => Err(reason),
        _ => Ok(()),
    }
}
