//! Reaches, replaces and stops one root's daemon.

use std::ffi::OsString;
use std::fs::File;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::time::Duration;

use config::Home;
use protocol::methods::Empty;
use protocol::methods::daemon::{Ping, SessionOpen, SessionParams};
use protocol::{Error, Kind, Method};
use rustix::process::Signal;

use crate::error::unavailable;
use crate::watchdog::{self, Watchdog};
use crate::{Connection, launch, process};

const QUERY_TIMEOUT: Duration = Duration::from_secs(5);
const ATTEMPTS: usize = 4;

#[derive(Clone, Debug)]
pub struct Endpoint {
    pub home: Home,
    pub root: PathBuf,
    pub socket: PathBuf,
    /// These are passed to a daemon that we start.
    pub daemon_args: Vec<OsString>,
}

impl Endpoint {
    /// Finds the endpoint of the named root, or of the one that holds the current directory.
    pub fn find(root: Option<&Path>) -> Result<Self, Error> {
        let root = config::find_root(root).map_err(|error| Error::new(Kind::NotFound, error))?;
        Ok(Self::new(Home::from_env().map_err(unavailable)?, root))
    }

    pub fn new(home: Home, root: PathBuf) -> Self {
        Self {
            socket: home.socket(&root),
            home,
            root,
            daemon_args: Vec::new(),
        }
    }

    /// Opens a session, starting a daemon if none answers and replacing one that hangs or is
    /// older than ours.
    pub fn open(&self, session: &SessionParams) -> Result<Connection, Error> {
        let mut failure = unavailable(
            "the daemon keeps being replaced by an older one. Remove the older installation",
        );
        for _ in 0..ATTEMPTS {
            let mut connection = self.connect_running().map_or_else(|| self.start(), Ok)?;
            let handshake = connection.call::<SessionOpen>(session);
            // An older daemon may refuse a parameter that it does not know.
            let identity = match &handshake {
                Err(error) if error.kind == Kind::BadParams => connection.call::<Ping>(&Empty {}),
                other => other.clone(),
            };
            match identity {
                Ok(identity) if launch::supersedes(&identity) => {
                    let pid = identity.pid;
                    let reason = format!("a client has a newer build than this daemon, pid {pid}");
                    watchdog::log_restart(&self.log_file(), &reason);
                    terminate(self, &connection)?
                }
                Ok(_) => return handshake.map(|_| connection),
                Err(error) if connection.hang().is_some_and(|it| !it.is_ended) => {
                    return Err(error);
                }
                Err(error) if error.kind == Kind::Unavailable => failure = error,
                Err(error) => return Err(error),
            }
        }
        Err(failure)
    }

    /// Connects without starting anything, also to a daemon that was given another socket.
    pub fn connect_running(&self) -> Option<Connection> {
        self.connect_to_own(&self.socket).or_else(|| {
            let advertised = std::fs::read(self.home.lock_file(&self.root))
                .ok()
                .filter(|_| self.is_locked())?;
            self.connect_to_own(Path::new(&OsString::from_vec(advertised)))
        })
    }

    /// Asks a daemon that runs already, and gives up soon on one that hangs. Returns `None` if none runs.
    pub fn ask_running<M: Method>(&self, params: &M::Params) -> Option<Result<M::Reply, Error>> {
        let mut connection = self.connect_running()?;
        connection.set_timeout(QUERY_TIMEOUT);
        Some(connection.call::<M>(params))
    }

    /// Returns once the daemon is gone, with whether there was one.
    pub fn stop(&self) -> Result<bool, Error> {
        let Some(connection) = self.connect_running() else {
            return Ok(false);
        };
        terminate(self, &connection).map(|()| true)
    }

    pub fn log_file(&self) -> PathBuf {
        self.home.log_file(&self.root)
    }

    fn start(&self) -> Result<Connection, Error> {
        let mut command = launch::command(&self.home, &self.root, &self.socket);
        let started = launch::start(command.args(&self.daemon_args), || self.connect_running())?;
        started.ok_or_else(|| {
            let (socket, log) = (self.socket.display(), self.log_file());
            unavailable(format!(
                "no daemon answered at {socket}. See {}",
                log.display()
            ))
        })
    }

    /// Another user's socket at our path must not be sent our environment.
    fn connect_to_own(&self, socket: &Path) -> Option<Connection> {
        let is_own = socket.metadata().ok()?.uid() == rustix::process::geteuid().as_raw();
        let stream = UnixStream::connect(is_own.then_some(socket)?).ok()?;
        let watchdog = Watchdog {
            socket: socket.to_owned(),
            pid: process::peer(&stream),
            log_file: self.log_file(),
        };
        Some(Connection::new(stream, watchdog))
    }

    fn is_locked(&self) -> bool {
        File::open(self.home.lock_file(&self.root))
            .is_ok_and(|lock| lock.try_lock_shared().is_err())
    }
}

fn terminate(endpoint: &Endpoint, connection: &Connection) -> Result<(), Error> {
    let no_process = || {
        unavailable(format!(
            "cannot tell which process serves {}. End it by hand",
            endpoint.socket.display()
        ))
    };
    let pid = process::peer(connection.stream()).ok_or_else(no_process)?;
    if process::end(pid, Signal::TERM) || process::end(pid, Signal::KILL) {
        return Ok(());
    }
    Err(unavailable(format!(
        "the daemon (pid {}) does not end, even when killed",
        pid.as_raw_nonzero()
    )))
}
