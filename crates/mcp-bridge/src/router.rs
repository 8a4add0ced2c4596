//! Sends each call to the daemon of the worktree that it names.
//!
//! An absolute path in another worktree of the same repository goes to that
//! worktree's daemon. Everything else goes to our own, which guards its root.

use std::path::Path;
use std::sync::Arc;

use client::Endpoint;
use parking_lot::Mutex;
use protocol::methods::daemon::SessionParams;
use protocol::methods::mcp::{CallParams, McpCall, ToolReply};
use protocol::tools;
use protocol::{Error, Kind};
use serde_json::{Map, Value};
use tokio::sync::Notify;

use crate::daemon::Daemon;
use crate::edits::Edits;
use crate::{ids, paths};

type Arguments = Map<String, Value>;

/// What the parts of a split read share, so that together they fit one reply.
const SPLIT_READ_TOKENS: u64 = 8000;

pub(crate) struct Router {
    pub own: Arc<Daemon>,
    endpoint: Endpoint,
    session: SessionParams,
    tools_changed: Arc<Notify>,
    others: Mutex<Vec<Arc<Daemon>>>,
    edits: Mutex<Edits>,
}

impl Router {
    pub(crate) fn new(
        endpoint: Endpoint,
        session: SessionParams,
        tools_changed: Arc<Notify>,
    ) -> Arc<Self> {
        let own = Daemon::new(
            endpoint.clone(),
            SessionParams {
                notify: true,
                ..session.clone()
            },
            tools_changed.clone(),
        );
        Arc::new(Self {
            own,
            endpoint,
            session,
            tools_changed,
            others: Mutex::default(),
            edits: Mutex::default(),
        })
    }

    /// A router for the same caller in another project.
    pub(crate) fn moved_to(&self, root: &Path) -> Arc<Self> {
        Self::new(
            self.endpoint_at(root),
            self.session.clone(),
            self.tools_changed.clone(),
        )
    }

    pub(crate) async fn call(&self, name: &str, arguments: Arguments) -> Result<ToolReply, Error> {
        let mut arguments = match tools::find(name).map(|tool| tool.normalize(arguments.clone())) {
            Some(Ok(normal)) => normal,
            None if tools::rpc_tools().any(|(tool, _)| tool == name) => arguments,
            // The daemon is the one to refuse bad arguments, and a registry tool's mean nothing here.
            _ => return self.send(&self.own, name, arguments).await,
        };
        let mut daemons: Vec<Arc<Daemon>> = Vec::new();
        for path in
            ids::named_in(&arguments).map_or_else(|| paths::named_in(&arguments), |id| vec![id])
        {
            // To a method, all that lies inside the root is the root's.
            let is_own =
                tools::find(name).is_none() && Path::new(path).starts_with(self.own.root());
            let daemon = if is_own {
                self.own.clone()
            } else {
                self.daemon_for(path)
            };
            if !daemons.iter().any(|known| Arc::ptr_eq(known, &daemon)) {
                daemons.push(daemon);
            }
        }
        let is_undo = name == "fs_undo" || arguments.get("undo") == Some(&Value::Bool(true));
        let daemon = match &daemons[..] {
            [] if is_undo => self.edits.lock().last_daemon().unwrap_or(&self.own).clone(),
            [] => self.own.clone(),
            [only] => only.clone(),
            _ if name == "read" => return Ok(self.read_from_each(&daemons, &mut arguments).await),
            [first, second, ..] => {
                let (first, second) = (first.root().display(), second.root().display());
                let message = format!(
                    "this call spans two worktrees, {first} and {second}. Nothing was written. Send one call for each"
                );
                return Err(Error::new(Kind::BadParams, message));
            }
        };
        let named = ids::named_in(&arguments).map(str::to_owned);
        let reply = self.send(&daemon, name, arguments).await?;
        match is_undo {
            _ if reply.is_error => {}
            true => self.edits.lock().note_undo(&daemon, named.as_deref()),
            false => self.edits.lock().note_call(daemon, name, &reply),
        }
        Ok(reply)
    }

    async fn send(
        &self,
        daemon: &Arc<Daemon>,
        name: &str,
        mut arguments: Arguments,
    ) -> Result<ToolReply, Error> {
        if !Arc::ptr_eq(daemon, &self.own) {
            ids::make_local(&mut arguments, daemon.root());
        }
        let params = CallParams {
            name: name.to_owned(),
            arguments: Some(arguments),
            meta: None,
        };
        daemon
            .call::<McpCall>(&params, tools::only_reads(name))
            .await
    }

    /// Splits a batch by worktree, and joins the replies. It fails only if every part does.
    async fn read_from_each(
        &self,
        daemons: &[Arc<Daemon>],
        arguments: &mut Arguments,
    ) -> ToolReply {
        let Some(Value::Array(targets)) = arguments.remove("targets") else {
            return ToolReply::error("read needs targets");
        };
        let max = arguments
            .get("max")
            .and_then(Value::as_u64)
            .map_or(SPLIT_READ_TOKENS, |max| max.min(SPLIT_READ_TOKENS));
        arguments.insert("max".into(), max.div_ceil(daemons.len() as u64).into());
        let mut joined = ToolReply {
            is_error: true,
            ..ToolReply::default()
        };
        for daemon in daemons {
            let is_here = |target: &&Value| {
                target
                    .as_str()
                    .is_some_and(|target| Arc::ptr_eq(&self.daemon_for(target), daemon))
            };
            arguments.insert(
                "targets".into(),
                targets.iter().filter(is_here).cloned().collect(),
            );
            let part = self
                .send(daemon, "read", arguments.clone())
                .await
                .unwrap_or_else(ToolReply::error);
            joined.is_error &= part.is_error;
            joined.content.extend(part.content);
        }
        joined
    }

    fn daemon_for(&self, target: &str) -> Arc<Daemon> {
        let mut others = self.others.lock();
        let Some(root) = self.sibling_worktree(ids::root_in(target).unwrap_or(target)) else {
            return self.own.clone();
        };
        others
            .iter()
            .find(|daemon| daemon.root() == root)
            .cloned()
            .unwrap_or_else(|| {
                let session = SessionParams {
                    full_paths: true,
                    full_ids: true,
                    ..self.session.clone()
                };
                others
                    .push_mut(Daemon::new(
                        self.endpoint_at(&root),
                        session,
                        Arc::default(),
                    ))
                    .clone()
            })
    }

    /// It may lie inside our own root, where agents often make them.
    fn sibling_worktree(&self, target: &str) -> Option<std::path::PathBuf> {
        let path =
            Some(Path::new(target.trim_start_matches('"'))).filter(|path| path.is_absolute())?;
        let own = self.own.root();
        let top = worktree::top(path)
            .filter(|top| *top != own)?
            .canonicalize()
            .ok()?;
        // A root that is only part of a worktree has no repository here, and so gains nothing.
        (top != own && worktree::main_git_dir(&top)? == worktree::main_git_dir(own)?).then_some(top)
    }

    fn endpoint_at(&self, root: &Path) -> Endpoint {
        Endpoint {
            daemon_args: self.endpoint.daemon_args.clone(),
            ..Endpoint::new(self.endpoint.home.clone(), root.to_owned())
        }
    }
}
