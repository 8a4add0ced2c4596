//! The MCP side: both lifecycles, cancellation and progress.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use client::Endpoint;
use parking_lot::Mutex;
use protocol::Error;
use protocol::methods::daemon::SessionParams;
use protocol::methods::mcp::{Client, Content, ListParams, McpList, ToolReply};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, ProgressNotificationParam, ServerCapabilities,
    ServerConfig, SubscriptionFilter,
};
use rmcp::service::{NotificationContext, Peer, RequestContext, SubscriptionContext};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use tokio::sync::Notify;
use tokio::time::{sleep, timeout};

use crate::catalog::Catalog;
use crate::consent::Consent;
use crate::hook::HookCaller;
use crate::locator::Locator;
use crate::roots::{self, Roots};
use crate::router::Router;

/// Codex waits about a second for a server's tools.
const LIST_TIMEOUT: Duration = Duration::from_millis(300);
/// A user who is away gets the command to run instead, before the client gives up on the call.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(120);
const PROGRESS_INTERVAL: Duration = Duration::from_secs(2);
/// Codex describes its turn under this key of a call's `_meta`.
const CODEX_TURN: &str = "x-codex-turn-metadata";
/// A model keeps to the shell unless it is told what replaces each habit, and why. It pays for these
/// words on every turn, and Codex shows only 250 characters of them while tools are deferred.
const INSTRUCTIONS: &str = "Do all work with these tools, not Bash, Read, Edit or Write: these hide \
    secrets and can undo commands. Use read for cat, sed and ls, grep for rg, edit to change files, \
    and run for every other command. Send several calls in one turn.";
/// This is for a server that lacks those tools.
const BRIEF_INSTRUCTIONS: &str = "Prefer these tools to the shell for reading, searching and git.";

#[derive(Clone)]
pub(crate) struct Server(Arc<Shared>);

struct Shared {
    locator: Locator,
    roots: Arc<Roots>,
    router: Router,
    /// The project whose registry tools are listed, which is the one that the session is in.
    listed_root: Mutex<PathBuf>,
    catalog: Catalog,
    consent: Consent,
    tools_changed: Arc<Notify>,
}

impl Server {
    pub(crate) fn start(endpoint: Endpoint, session: SessionParams, locator: Locator) -> Self {
        let tools_changed = Arc::<Notify>::default();
        let catalog = Catalog::new(session.tools, session.read_only);
        let consent = Consent::new(endpoint.home.clone());
        let router = Router::new(endpoint, session, tools_changed.clone());
        if locator.has_project() {
            // The daemon can index while the model reads its prompt. A failure comes again with the first call.
            let daemon = router.daemon(&locator.root);
            tokio::spawn(async move { daemon.connect().await.ok() });
        }
        let listed_root = Mutex::new(locator.root.clone());
        let shared = Arc::new(Shared {
            locator,
            roots: Arc::default(),
            router,
            listed_root,
            catalog,
            consent,
            tools_changed,
        });
        if shared.catalog.can_grow {
            let shared = shared.clone();
            tokio::spawn(async move {
                loop {
                    shared.tools_changed.notified().await;
                    shared.refresh_tools().await;
                }
            });
        }
        Self(shared)
    }
}

impl Shared {
    async fn refresh_tools(&self) {
        let daemon = self.router.daemon(&self.listed_root.lock());
        if let Ok(listed) = daemon.call::<McpList>(&ListParams::default(), true).await {
            self.catalog.update(listed.tools);
        }
    }

    /// Lists the tools of the project that the client's first root is in, if that has changed.
    fn follow_first_root(&self) {
        if let Ok(session) = self
            .locator
            .locate(Client::Other, &self.roots.folders(), None)
            && std::mem::replace(&mut *self.listed_root.lock(), session.root.clone())
                != session.root
        {
            self.tools_changed.notify_one();
        }
    }

    async fn call(
        &self,
        request: CallToolRequestParams,
        context: &RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, Error> {
        if let Some(state) = &request.request_state {
            return Ok(response(
                self.consent.resume(state, request.input_responses.as_ref()),
            ));
        }
        match &request.input_responses {
            Some(responses) => self.roots.take_answer(responses),
            None => {
                self.roots
                    .ask(&context.peer, self.locator.has_project())
                    .await
            }
        }
        if !self.roots.folders().is_empty() {
            self.follow_first_root();
        }
        let mut arguments = request.arguments.unwrap_or_default();
        let client = context
            .client_info()
            .map_or(Client::Other, |it| Client::named(&it.name));
        let mut caller = self.locator.locate(
            client,
            &self.roots.folders(),
            HookCaller::take_from(&mut arguments),
        )?;
        caller.context.read_only = context
            .meta
            .get(CODEX_TURN)
            .is_some_and(|turn| turn["sandbox_mode"] == "read-only");
        let (root, mut reply) = self.router.call(&caller, &request.name, arguments).await?;
        match self.consent.question(context, root, &reply) {
            Some(question) if is_stateless(&context.peer) => {
                return Ok(self
                    .consent
                    .defer(question, reply)
                    .map_or_else(|reply| response(*reply), CallToolResponse::InputRequired));
            }
            Some(question) => drop(
                timeout(
                    ANSWER_TIMEOUT,
                    self.consent.ask(&context.peer, &question, &mut reply),
                )
                .await,
            ),
            None => {}
        }
        Ok(response(reply))
    }
}

fn response(reply: ToolReply) -> CallToolResponse {
    let content = reply.content.into_iter().map(|content| match content {
        Content::Text { text } => ContentBlock::text(text),
        Content::Image { data, mime_type } => ContentBlock::image(data, mime_type),
    });
    let result = if reply.is_error {
        CallToolResult::error
    } else {
        CallToolResult::success
    };
    result(content.collect()).into()
}

/// Whether the client did without `initialize`, and so cannot be sent requests.
fn is_stateless(peer: &Peer<RoleServer>) -> bool {
    peer.peer_info().is_none()
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        let capabilities = ServerCapabilities::builder()
            .enable_tools()
            .enable_tool_list_changed()
            .build();
        ServerConfig::new(capabilities)
            .with_server_info(Implementation::new("mcp-cli", protocol::VERSION))
            .with_instructions(match self.0.catalog.can_grow {
                true => INSTRUCTIONS,
                false => BRIEF_INSTRUCTIONS,
            })
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        if self.0.catalog.can_grow {
            let shared = self.0.clone();
            // It goes on after the time-out, and then announces what it found.
            let refresh = tokio::spawn(async move {
                if !shared.locator.has_project() {
                    shared.roots.ask(&context.peer, false).await;
                    shared.follow_first_root();
                }
                shared.refresh_tools().await;
            });
            timeout(LIST_TIMEOUT, refresh).await.ok();
        }
        let tools = self
            .0
            .catalog
            .hand_out()
            .into_iter()
            .filter_map(|tool| serde_json::from_value(tool).ok());
        Ok(ListToolsResult::with_all_items(tools.collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        if request.input_responses.is_none()
            && request.request_state.is_none()
            && is_stateless(&context.peer)
            && roots::are_offered(&context)
        {
            return Ok(CallToolResponse::InputRequired(roots::request()));
        }
        Ok(tokio::select! {
            biased;
            () = context.ct.cancelled() => response(ToolReply::error("cancelled")),
            // rmcp moves this future several times, so its large part is boxed.
            result = Box::pin(self.0.call(request, &context)) => result.unwrap_or_else(|error| response(ToolReply::error(error))),
            never = report_progress(&context) => match never {},
        })
    }

    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        let mut changes = self.0.catalog.changes();
        tokio::spawn(async move {
            while changes.changed().await.is_ok()
                && context.peer.notify_tool_list_changed().await.is_ok()
            {}
        });
    }

    fn accepted_subscription_filter(
        &self,
        requested: &SubscriptionFilter,
    ) -> Option<SubscriptionFilter> {
        // rmcp narrows this to what `get_info` offers.
        Some(requested.clone())
    }

    async fn listen(&self, context: SubscriptionContext) -> Result<(), ErrorData> {
        let mut changes = self.0.catalog.changes();
        let announce = async {
            while changes.changed().await.is_ok() {
                context.sink().notify_tool_list_changed().await.ok();
            }
        };
        tokio::select! {
            () = context.cancelled() => {}
            () = announce => {}
        }
        Ok(())
    }

    async fn on_roots_list_changed(&self, context: NotificationContext<RoleServer>) {
        let shared = self.0.clone();
        tokio::spawn(async move {
            shared.roots.ask(&context.peer, true).await;
            shared.follow_first_root();
        });
    }
}

/// Tells the client that the call is alive, in seconds since it began.
async fn report_progress(context: &RequestContext<RoleServer>) -> std::convert::Infallible {
    let Some(token) = context.meta.get_progress_token() else {
        return std::future::pending().await;
    };
    let mut elapsed = Duration::ZERO;
    loop {
        sleep(PROGRESS_INTERVAL).await;
        elapsed += PROGRESS_INTERVAL;
        let progress = ProgressNotificationParam::new(token.clone(), elapsed.as_secs_f64());
        context
            .peer
            .notify_progress(progress.with_message(format!("running for {} s", elapsed.as_secs())))
            .await
            .ok();
    }
}
