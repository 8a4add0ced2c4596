//! The MCP side: both lifecycles, cancellation and progress.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use client::Endpoint;
use protocol::methods::daemon::SessionParams;
use protocol::methods::mcp::{Content, ListParams, McpList, ToolReply};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, ProgressNotificationParam, ServerCapabilities,
    ServerConfig, SubscriptionFilter,
};
use rmcp::service::{NotificationContext, Peer, RequestContext, SubscriptionContext};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use tokio::sync::{Mutex, Notify};
use tokio::time::{sleep, timeout};

use crate::catalog::Catalog;
use crate::roots;
use crate::router::Router;

/// Codex waits about a second for a server's tools.
const LIST_TIMEOUT: Duration = Duration::from_millis(300);
const PROGRESS_INTERVAL: Duration = Duration::from_secs(2);
/// A model pays for these words on every turn.
const INSTRUCTIONS: &str = "Prefer these tools to the shell for reading, searching and git.";

#[derive(Clone)]
pub(crate) struct Server(Arc<Shared>);

struct Shared {
    project: Mutex<Project>,
    /// Whether the client's roots decide the project.
    follows_roots: bool,
    catalog: Catalog,
    tools_changed: Arc<Notify>,
}

struct Project {
    router: Arc<Router>,
    /// False while the client has still to be asked for its roots.
    is_settled: bool,
}

impl Server {
    pub(crate) fn start(endpoint: Endpoint, session: SessionParams, follows_roots: bool) -> Self {
        let tools_changed = Arc::<Notify>::default();
        let catalog = Catalog::new(session.tools, session.read_only);
        let router = Router::new(endpoint, session, tools_changed.clone());
        if !follows_roots {
            // The daemon can index while the model reads its prompt. A failure comes again with the first call.
            let daemon = router.own.clone();
            tokio::spawn(async move { daemon.connect().await.ok() });
        }
        let project = Mutex::new(Project {
            router,
            is_settled: !follows_roots,
        });
        let shared = Arc::new(Shared {
            project,
            follows_roots,
            catalog,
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
        let daemon = self.project.lock().await.router.own.clone();
        if let Ok(listed) = daemon.call::<McpList>(&ListParams::default(), true).await {
            self.catalog.update(listed.tools);
        }
    }

    /// The project's router. `root` is awaited only if the project is not settled.
    async fn settle(&self, root: impl Future<Output = Option<PathBuf>>) -> Arc<Router> {
        let mut project = self.project.lock().await;
        if !project.is_settled {
            if let Some(root) = root.await.filter(|root| root != project.router.own.root()) {
                project.router = project.router.moved_to(&root);
                self.tools_changed.notify_one();
            }
            project.is_settled = true;
        }
        project.router.clone()
    }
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
            .with_instructions(INSTRUCTIONS)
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
                if !is_stateless(&context.peer) {
                    shared.settle(roots::ask(&context.peer)).await;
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
        let router = match &request.input_responses {
            Some(responses) => self.0.settle(async { roots::answered_in(responses) }).await,
            None if is_stateless(&context.peer)
                && !self.0.project.lock().await.is_settled
                && roots::are_offered(&context) =>
            {
                return Ok(CallToolResponse::InputRequired(roots::request()));
            }
            None => self.0.settle(roots::ask(&context.peer)).await,
        };
        let reply = tokio::select! {
            biased;
            () = context.ct.cancelled() => ToolReply::error("cancelled"),
            result = router.call(&request.name, request.arguments.unwrap_or_default()) => result.unwrap_or_else(ToolReply::error),
            never = report_progress(&context) => match never {},
        };
        let content = reply.content.into_iter().map(|content| match content {
            Content::Text { text } => ContentBlock::text(text),
            Content::Image { data, mime_type } => ContentBlock::image(data, mime_type),
        });
        let result = if reply.is_error {
            CallToolResult::error
        } else {
            CallToolResult::success
        };
        Ok(result(content.collect()).into())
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

    async fn on_roots_list_changed(&self, _: NotificationContext<RoleServer>) {
        self.0.project.lock().await.is_settled = !self.0.follows_roots;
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
