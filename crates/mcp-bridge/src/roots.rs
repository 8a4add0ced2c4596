//! Asks the client for its roots.
//!
//! Claude Code changes its first root without a notification when it enters a worktree, so the
//! client is asked for every call.
#![expect(deprecated, reason = "clients still name their folders with roots")]

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use rmcp::RoleServer;
use rmcp::model::{InputRequest, InputRequiredResult, InputResponses, ListRootsResult};
use rmcp::service::{Peer, RequestContext};

/// A client that has never answered gets this long. Claude Code takes 20 ms at worst.
const FIRST_TIMEOUT: Duration = Duration::from_millis(500);
/// A client that has answered before is probably only busy, and may have moved.
const LATER_TIMEOUT: Duration = Duration::from_secs(2);
/// Without a project of our own, a call is of no use until the client names one.
const NO_PROJECT_TIMEOUT: Duration = Duration::from_secs(5);
const REQUEST_KEY: &str = "roots";

#[derive(Default)]
pub(crate) struct Roots(Mutex<State>);

#[derive(Default)]
struct State {
    /// The client's last answer, with the folder that it works in first.
    folders: Option<Vec<PathBuf>>,
    /// Whether a request has timed out and is still open. No call waits meanwhile.
    is_overdue: bool,
}

impl Roots {
    pub fn folders(&self) -> Vec<PathBuf> {
        self.0.lock().folders.clone().unwrap_or_default()
    }

    /// Asks a client that began with `initialize`. A late answer is still taken.
    pub async fn ask(self: &Arc<Self>, peer: &Peer<RoleServer>, has_project: bool) {
        let timeout = match &*self.0.lock() {
            State {
                is_overdue: true, ..
            } => return,
            _ if peer
                .peer_info()
                .is_none_or(|it| it.capabilities.roots.is_none()) =>
            {
                return;
            }
            State {
                folders: Some(_), ..
            } => LATER_TIMEOUT,
            _ if has_project => FIRST_TIMEOUT,
            _ => NO_PROJECT_TIMEOUT,
        };
        let (roots, peer) = (self.clone(), peer.clone());
        let request = tokio::spawn(async move {
            let answer = peer.list_roots().await;
            roots.0.lock().is_overdue = false;
            answer.into_iter().for_each(|listed| roots.update(listed));
        });
        if tokio::time::timeout(timeout, request).await.is_err() {
            self.0.lock().is_overdue = true;
        }
    }

    /// Takes the answer of a client that sent a call again after [`request`].
    pub fn take_answer(&self, responses: &InputResponses) {
        let listed = responses
            .get(REQUEST_KEY)
            .and_then(|it| serde_json::from_value(it.clone()).ok());
        listed.into_iter().for_each(|listed| self.update(listed));
    }

    /// A root that is no folder here is passed over, unless the agent was working in it. Then it
    /// has been deleted, and the next root must not silently take its place.
    fn update(&self, listed: ListRootsResult) {
        let mut state = self.0.lock();
        let earlier = state.folders.as_ref().and_then(|it| it.first());
        let usable = |path: PathBuf| match path.canonicalize() {
            Ok(real) => real.is_dir().then_some(real),
            Err(_) => policy::follow_links("/".into(), &path).filter(|real| Some(real) == earlier),
        };
        let folders = listed
            .roots
            .iter()
            .filter_map(|root| local_path(&root.uri))
            .filter_map(usable);
        state.folders = Some(folders.collect());
    }
}

pub(crate) fn are_offered(context: &RequestContext<RoleServer>) -> bool {
    context
        .client_capabilities()
        .is_some_and(|it| it.roots.is_some())
}

/// Makes the result that has a client without `initialize` send its call again, with its roots.
pub(crate) fn request() -> InputRequiredResult {
    let request = InputRequest::ListRoots(Default::default());
    InputRequiredResult::from_input_requests([(REQUEST_KEY.to_owned(), request)].into())
}

/// Reads a `file://` URI, or the bare path that some editors send.
fn local_path(uri: &str) -> Option<PathBuf> {
    let path = match uri.strip_prefix("file://") {
        Some(encoded) => {
            let bytes =
                percent_encoding::percent_decode_str(encoded.trim_start_matches("localhost"));
            PathBuf::from(OsString::from_vec(bytes.collect()))
        }
        None => expand_home(uri),
    };
    path.is_absolute().then_some(path)
}

pub(crate) fn expand_home(path: &str) -> PathBuf {
    match (Path::new(path).strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path.into(),
    }
}
