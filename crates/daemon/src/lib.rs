//! Socket, lifetime, dispatch and metrics.
//!
//! Data flows one way: frame, typed request, operation, typed result, frame.

mod activity;
mod buffers;
mod connection;
mod detach;
mod dispatch;
mod housekeeping;
mod lock;
mod log;
mod memory;
mod methods;
mod metrics;
mod server;
mod sessions;
mod socket;
mod state;
mod unlink_watch;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context as _;
use config::Home;
use rustix::process::{Resource, getrlimit, setrlimit};

pub use lock::AlreadyRunning;
pub use memory::Allocator;

pub struct Options {
    pub root: Option<PathBuf>,
    pub socket: Option<PathBuf>,
    /// With `None`, the daemon never exits for being idle.
    pub idle_timeout: Option<Duration>,
    /// Whether to leave the starter's session and descriptors behind.
    pub detach: bool,
}

/// macOS starts programs with 256 descriptors, which the proxy alone may use up.
fn raise_descriptor_limit() {
    const ENOUGH: u64 = 1024;
    /// This is macOS's `OPEN_MAX`, above which it may refuse a limit.
    const RAISED: u64 = 10_240;
    let mut limit = getrlimit(Resource::Nofile);
    if limit.current.is_some_and(|it| it < ENOUGH) {
        limit.current = Some(limit.maximum.map_or(RAISED, |it| it.min(RAISED)));
        setrlimit(Resource::Nofile, limit).ok();
    }
}

/// Serves one root until it is idle or told to stop.
pub fn run(options: Options) -> anyhow::Result<()> {
    memory::use_for_tree_sitter();
    if options.detach {
        detach::leave_session();
    }
    raise_descriptor_limit();
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    runtime.block_on(async { server::survive_file_size_limit() })?;
    let home = Home::from_env()?;
    let root = config::find_root(options.root.as_deref())?;
    let socket = std::path::absolute(options.socket.unwrap_or_else(|| home.socket(&root)))?;
    let _lock = lock::acquire(&home, &root, &socket)?;
    log::start(home.log_file(&root));
    // A working directory would keep a deleted root alive, and its filesystem busy.
    std::env::set_current_dir("/")?;

    let result = runtime.block_on(async {
        let stop = server::stop_signal()?;
        let listener = socket::Listener::bind(socket.clone())
            .with_context(|| format!("cannot listen on {}", socket.display()))?;
        let daemon = state::Daemon::open(home.clone(), &root)?;
        tracing::info!("version {} serves {}", protocol::VERSION, root.display());
        if options.detach {
            detach::silence_stderr();
        }
        tokio::spawn(housekeeping::start(home, root));
        tokio::spawn(memory::release_when_idle(daemon.clone()));
        server::serve(daemon, listener, options.idle_timeout, stop).await;
        Ok(())
    });
    runtime.shutdown_background();
    result
}
