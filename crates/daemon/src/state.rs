//! What all connections share.

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use config::Home;
use protocol::methods::daemon::Identity;
use tokio::sync::watch;
use workspace::Workspace;

use crate::activity::Activity;
use crate::metrics::Metrics;
use crate::sessions::Sessions;

pub(crate) struct Daemon {
    pub(crate) workspace: Workspace,
    pub(crate) sessions: Sessions,
    pub(crate) metrics: Metrics,
    pub(crate) activity: Activity,
    pub(crate) identity: Identity,
    pub(crate) started: Instant,
    pub(crate) tools_changed: watch::Sender<()>,
    pub(crate) stopping: watch::Sender<bool>,
}

impl Daemon {
    pub(crate) fn open(home: Home, root: &Path) -> workspace::Result<Arc<Self>> {
        let identity = Identity {
            version: protocol::VERSION.to_owned(),
            pid: std::process::id(),
            root: vfs::RelPath::from_path(root).to_string(),
            built: std::env::current_exe().map_or(0, |program| config::built_at(&program)),
        };
        let tools_changed = watch::Sender::new(());
        let announce = tools_changed.clone();
        Ok(Arc::new(Self {
            workspace: Workspace::open(home, root, move || announce.send_replace(()))?,
            sessions: Sessions::default(),
            metrics: Metrics::default(),
            activity: Activity::new(),
            identity,
            started: Instant::now(),
            tools_changed,
            stopping: watch::Sender::new(false),
        }))
    }
}
