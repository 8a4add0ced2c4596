//! Asks the client for the project, when we were not started in one.
#![expect(deprecated, reason = "editors still name their project with roots")]

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;
use std::time::Duration;

use rmcp::RoleServer;
use rmcp::model::{InputRequest, InputRequiredResult, InputResponses, ListRootsResult};
use rmcp::service::{Peer, RequestContext};
/// Editors start their servers in `/` or in the home folder.
pub(crate) use worktree::is_too_broad as is_no_project;

const TIMEOUT: Duration = Duration::from_secs(5);
const REQUEST_KEY: &str = "roots";

pub(crate) fn are_offered(context: &RequestContext<RoleServer>) -> bool {
    context
        .client_capabilities()
        .is_some_and(|capabilities| capabilities.roots.is_some())
}

/// For a client that began with `initialize`.
pub(crate) async fn ask(peer: &Peer<RoleServer>) -> Option<PathBuf> {
    peer.peer_info()?.capabilities.roots.as_ref()?;
    project_in(
        tokio::time::timeout(TIMEOUT, peer.list_roots())
            .await
            .ok()?
            .ok()?,
    )
}

/// For any other: a result that has it send the call again, with its roots.
pub(crate) fn request() -> InputRequiredResult {
    InputRequiredResult::from_input_requests(
        [(
            REQUEST_KEY.to_owned(),
            InputRequest::ListRoots(Default::default()),
        )]
        .into(),
    )
}

pub(crate) fn answered_in(responses: &InputResponses) -> Option<PathBuf> {
    project_in(serde_json::from_value(responses.get(REQUEST_KEY)?.clone()).ok()?)
}

/// The first root that is a folder here, or the worktree that holds it.
fn project_in(listed: ListRootsResult) -> Option<PathBuf> {
    let folder = listed.roots.iter().find_map(|root| {
        let encoded = root
            .uri
            .strip_prefix("file://")?
            .trim_start_matches("localhost");
        let path = PathBuf::from(OsString::from_vec(
            percent_encoding::percent_decode_str(encoded).collect(),
        ));
        path.canonicalize()
            .ok()
            .filter(|folder| path.is_absolute() && folder.is_dir())
    })?;
    Some(worktree::project_of(&folder).to_owned())
}
