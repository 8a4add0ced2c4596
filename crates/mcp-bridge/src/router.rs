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
use crate::names;

/// The parts of a split read share this budget, so that together they fit one reply.
const SPLIT_READ_TOKENS: u64 = 8000;

pub(crate) struct Router {
    pub own: Arc<Daemon>,
    endpoint: Endpoint,
    session: SessionParams,
    tools_changed: Arc<Notify>,
    others: Mutex<Vec<Arc<Daemon>>>,
    /// The edits that have not been undone, oldest first. An undo that names none goes to the last one's daemon.
    edits: Mutex<Vec<(Arc<Daemon>, String)>>,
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

    /// Makes a router for the same caller in another project.
    pub(crate) fn moved_to(&self, root: &Path) -> Arc<Self> {
        Self::new(
            self.endpoint_at(root),
            self.session.clone(),
            self.tools_changed.clone(),
        )
    }

    pub(crate) async fn call(
        &self,
        name: &str,
        arguments: Map<String, Value>,
    ) -> Result<ToolReply, Error> {
        let tool = tools::find(name);
        let method_schema;
        let (schema, arguments) = match tool.map(|tool| (tool, tool.normalize(arguments.clone()))) {
            Some((tool, Ok(normal))) => (&tool.schema, normal),
            // Our own daemon refuses bad arguments, and runs every registry tool.
            Some((_, Err(_))) => (&Value::Null, arguments),
            None => {
                method_schema =
                    tools::find_rpc(name).map_or(Value::Null, |method| (method.params)());
                (&method_schema, arguments)
            }
        };
        let mut arguments = Value::Object(arguments);
        let mut daemons: Vec<Arc<Daemon>> = Vec::new();
        for named in names::named_in(schema, &mut arguments) {
            // To a method, all that lies inside the root is the root's.
            let is_own = tool.is_none() && Path::new(&named).starts_with(self.own.root());
            let daemon = if is_own {
                self.own.clone()
            } else {
                self.daemon_for(&named)
            };
            if !daemons.iter().any(|known| Arc::ptr_eq(known, &daemon)) {
                daemons.push(daemon);
            }
        }
        let is_undo = name == "fs_undo" || name == "edit" && arguments["undo"] == true;
        let daemon = match &daemons[..] {
            [] if is_undo => self
                .edits
                .lock()
                .last()
                .map_or(&self.own, |(daemon, _)| daemon)
                .clone(),
            [] => self.own.clone(),
            [only] => only.clone(),
            _ if name == "read" => {
                return Ok(self.read_from_each(&daemons, schema, arguments).await);
            }
            [first, second, ..] => {
                let (first, second) = (first.root().display(), second.root().display());
                let message = format!(
                    "this call spans two worktrees, {first} and {second}. Nothing was written. Send one call for each"
                );
                return Err(Error::new(Kind::BadParams, message));
            }
        };
        let reply = self.send(&daemon, name, schema, arguments).await?;
        match (&reply.details.undid, &reply.details.transaction) {
            (Some(undone), _) => self.edits.lock().retain(|(_, id)| id != undone),
            (None, Some(id)) => self.edits.lock().push((daemon, id.clone())),
            (None, None) => {}
        }
        Ok(reply)
    }

    async fn send(
        &self,
        daemon: &Arc<Daemon>,
        name: &str,
        schema: &Value,
        mut arguments: Value,
    ) -> Result<ToolReply, Error> {
        if !Arc::ptr_eq(daemon, &self.own) {
            names::make_ids_local(schema, &mut arguments, daemon.root());
        }
        let arguments = arguments.as_object_mut().map(std::mem::take);
        let params = CallParams {
            name: name.to_owned(),
            arguments,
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
        schema: &Value,
        mut arguments: Value,
    ) -> ToolReply {
        let targets = arguments["targets"].take();
        let max = arguments["max"]
            .as_u64()
            .map_or(SPLIT_READ_TOKENS, |max| max.min(SPLIT_READ_TOKENS));
        arguments["max"] = max.div_ceil(daemons.len() as u64).into();
        let mut joined = ToolReply {
            is_error: true,
            ..ToolReply::default()
        };
        for daemon in daemons {
            let all = targets
                .as_array()
                .into_iter()
                .flatten()
                .filter_map(Value::as_str);
            arguments["targets"] = all
                .filter(|it| Arc::ptr_eq(&self.daemon_for(it), daemon))
                .collect();
            let part = self.send(daemon, "read", schema, arguments.clone()).await;
            joined.append(part.unwrap_or_else(ToolReply::error));
        }
        joined
    }

    fn daemon_for(&self, target: &str) -> Arc<Daemon> {
        let Some(root) = self.sibling_worktree(names::root_of_id(target).unwrap_or(target)) else {
            return self.own.clone();
        };
        let mut others = self.others.lock();
        if let Some(known) = others.iter().find(|daemon| daemon.root() == root) {
            return known.clone();
        }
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
    }

    /// Finds the other worktree that holds `target`. It may lie inside our own root, where agents often make them.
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
