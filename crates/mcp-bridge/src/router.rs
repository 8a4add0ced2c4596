//! Sends each call to the daemon of the worktree that it is about.
//!
//! That is the caller's own project, unless an absolute path or an id names another worktree of the
//! same repository. Each daemon guards its own root.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use client::Endpoint;
use parking_lot::Mutex;
use protocol::methods::daemon::SessionParams;
use protocol::methods::mcp::{CallContext, CallParams, McpCall, ToolReply};
use protocol::{Error, Kind, Role, tools};
use serde_json::{Map, Value};
use tokio::sync::Notify;

use crate::daemon::Daemon;
use crate::locator::Whereabouts;
use crate::{names, roots};

/// The parts of a split read share this budget, so that together they fit one reply.
const SPLIT_READ_TOKENS: u64 = 8000;

pub(crate) struct Router {
    endpoint: Endpoint,
    session: SessionParams,
    tools_changed: Arc<Notify>,
    daemons: Mutex<Vec<Arc<Daemon>>>,
    /// The project of the first call. Its ids are bare numbers, and every other's end in `@ROOT`.
    first_root: OnceLock<PathBuf>,
    /// The bare ids of the jobs that were started, which still lead there after the agent has moved.
    bare_jobs: Mutex<HashSet<String>>,
    /// The edits that have not been undone, oldest first.
    edits: Mutex<Vec<Edit>>,
}

struct Edit {
    /// The project that the agent was in. An undo there that names no transaction takes this back.
    made_from: PathBuf,
    made_in: PathBuf,
    transaction: String,
}

/// One call, on its way to a daemon.
struct Call<'a> {
    caller: &'a Whereabouts,
    name: &'a str,
    schema: &'a Value,
    /// Whether the call's id is a transaction's. Any other id is a job's.
    names_transaction: bool,
}

impl Router {
    pub fn new(endpoint: Endpoint, session: SessionParams, tools_changed: Arc<Notify>) -> Self {
        Self {
            endpoint,
            session,
            tools_changed,
            daemons: Mutex::default(),
            first_root: OnceLock::new(),
            bare_jobs: Mutex::default(),
            edits: Mutex::default(),
        }
    }

    pub fn daemon(&self, root: &Path) -> Arc<Daemon> {
        let mut daemons = self.daemons.lock();
        if let Some(known) = daemons.iter().find(|daemon| daemon.root() == root) {
            return known.clone();
        }
        let mut endpoint = self.endpoint.clone();
        if root != endpoint.root {
            (endpoint.socket, endpoint.root) = (endpoint.home.socket(root), root.to_owned());
        }
        daemons
            .push_mut(Daemon::new(
                endpoint,
                self.session.clone(),
                self.tools_changed.clone(),
            ))
            .clone()
    }

    /// Also returns the root of the project that answered.
    pub async fn call(
        &self,
        caller: &Whereabouts,
        name: &str,
        arguments: Map<String, Value>,
    ) -> Result<(PathBuf, ToolReply), Error> {
        let method_schema;
        let (schema, arguments) =
            match tools::find(name).map(|tool| (tool, tool.normalize(arguments.clone()))) {
                Some((tool, Ok(normal))) => (&tool.schema, normal),
                // The caller's own daemon refuses bad arguments, and runs every registry tool.
                Some((_, Err(_))) => (&Value::Null, arguments),
                None => {
                    method_schema =
                        tools::find_rpc(name).map_or(Value::Null, |method| (method.params)());
                    (&method_schema, arguments)
                }
            };
        let (call, mut arguments) = (
            Call {
                caller,
                name,
                schema,
                names_transaction: arguments
                    .get("transaction")
                    .is_some_and(|it| !it.is_null() && it != ""),
            },
            Value::Object(arguments),
        );
        let mut roots = Vec::new();
        for (role, named) in names::named_in(schema, &mut arguments) {
            roots.extend(Some(self.root_for(&call, role, &named)).filter(|it| !roots.contains(it)));
        }
        let root = match &roots[..] {
            [] if name == "fs_undo" || name == "edit" && arguments["undo"] == true => {
                let edits = self.edits.lock();
                edits
                    .iter()
                    .rfind(|it| it.made_from == caller.root)
                    .map_or(&caller.root, |it| &it.made_in)
                    .clone()
            }
            [] => caller.root.clone(),
            [only] => only.clone(),
            _ if name == "read" => {
                return Ok((
                    caller.root.clone(),
                    self.read_from_each(&call, &roots, arguments).await,
                ));
            }
            [first, second, ..] => {
                let (first, second) = (first.display(), second.display());
                let message = format!(
                    "this call spans two worktrees, {first} and {second}. Nothing was written. Send one call for each"
                );
                return Err(Error::new(Kind::BadParams, message));
            }
        };
        let reply = self.send(&call, &root, arguments).await?;
        self.bare_jobs
            .lock()
            .extend(reply.details.job.clone().filter(|id| !id.contains('@')));
        match (&reply.details.undid, reply.details.transaction.clone()) {
            (Some(undone), _) => self.edits.lock().retain(|it| it.transaction != *undone),
            (None, Some(transaction)) => self.edits.lock().push(Edit {
                made_from: caller.root.clone(),
                made_in: root.clone(),
                transaction,
            }),
            (None, None) => {}
        }
        Ok((root, reply))
    }

    async fn send(
        &self,
        call: &Call<'_>,
        root: &Path,
        mut arguments: Value,
    ) -> Result<ToolReply, Error> {
        let first_root = self.first_root.get_or_init(|| call.caller.root.clone());
        names::make_ids_local(call.schema, &mut arguments, root);
        let is_elsewhere = root != call.caller.root;
        let context = CallContext {
            folder: call.caller.context.folder.clone().filter(|_| !is_elsewhere),
            full_paths: is_elsewhere,
            full_ids: root != first_root,
            ..call.caller.context.clone()
        };
        let arguments = arguments.as_object_mut().map(std::mem::take);
        let params = CallParams {
            name: call.name.to_owned(),
            arguments,
            context: Some(context),
            meta: None,
        };
        self.daemon(root)
            .call::<McpCall>(&params, tools::only_reads(call.name))
            .await
    }

    /// Splits a batch by worktree, and joins the replies. It fails only if every part does.
    async fn read_from_each(
        &self,
        call: &Call<'_>,
        roots: &[PathBuf],
        mut arguments: Value,
    ) -> ToolReply {
        let targets = arguments["targets"].take();
        let max = arguments["max"]
            .as_u64()
            .map_or(SPLIT_READ_TOKENS, |max| max.min(SPLIT_READ_TOKENS));
        arguments["max"] = max.div_ceil(roots.len() as u64).into();
        let mut joined = ToolReply {
            is_error: true,
            ..ToolReply::default()
        };
        for root in roots {
            let all = targets
                .as_array()
                .into_iter()
                .flatten()
                .filter_map(Value::as_str);
            arguments["targets"] = all
                .filter(|it| self.root_for(call, Role::Target, it) == *root)
                .collect();
            joined.append(
                self.send(call, root, arguments.clone())
                    .await
                    .unwrap_or_else(ToolReply::error),
            );
        }
        joined
    }

    fn root_for(&self, call: &Call, role: Role, named: &str) -> PathBuf {
        let own = &call.caller.root;
        let log = named
            .strip_prefix("log:")
            .and_then(|rest| rest.split(':').next());
        let was_issued_bare = match role {
            Role::Id if call.names_transaction => {
                !named.contains('@') && self.edits.lock().iter().any(|it| it.transaction == named)
            }
            Role::Id => self.bare_jobs.lock().contains(log.unwrap_or(named)),
            _ => log.is_some_and(|job| self.bare_jobs.lock().contains(job)),
        };
        let path = roots::expand_home(
            names::root_of_id(named)
                .unwrap_or(named)
                .trim_start_matches('"'),
        );
        let other = match self.first_root.get() {
            first if was_issued_bare => first.cloned(),
            // To a method, every path inside the root is the root's.
            _ if role != Role::Id && tools::find(call.name).is_none() && path.starts_with(own) => {
                None
            }
            _ => self.other_worktree(own, &path, names::root_of_id(named).is_some()),
        };
        other.unwrap_or_else(|| own.clone())
    }

    /// Finds the other worktree that holds `path`. It may lie inside `own`, where agents often make them.
    fn other_worktree(&self, own: &Path, path: &Path, is_id: bool) -> Option<PathBuf> {
        // An id may also be from an unrelated project that the agent has worked in.
        if is_id
            && self
                .daemons
                .lock()
                .iter()
                .any(|daemon| daemon.root() == path)
        {
            return Some(path.to_owned());
        }
        let top = worktree::top(path.is_absolute().then_some(path)?).filter(|top| *top != own)?;
        // A root that is only part of a worktree has no repository here, and so gains nothing.
        (worktree::main_git_dir(top)? == worktree::main_git_dir(own)?)
            .then(|| top.canonicalize().ok())?
    }
}
