//! Tools that wrap an MCP server.
//!
//! ```text
//! handler: livefolders mcp call …  ⇄  relay (one per handler)  ⇄  server (one per tool)
//! ```
//!
//! The handler inherits one end of a socket pair, which leads to its own
//! tool's server and nowhere else. Each `livefolders` writes a byte there and
//! is sent a private socket, so that several can run at once.

pub(crate) mod command;
pub(crate) mod relay;
pub(crate) mod schemas;
pub(crate) mod server;
pub mod shim;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// This variable holds the number of the inherited socket.
pub(crate) const SOCKET_VARIABLE: &str = "MCP_CLI_SERVER_FD";

/// The shim sends this as JSON, and is answered with a [`RelayReply`].
#[derive(Deserialize, Serialize)]
pub(crate) enum RelayRequest {
    Call { server: String, call: ToolCall },
    List { server: Option<String> },
}

#[derive(Default, Deserialize, Serialize)]
pub(crate) struct ToolCall {
    pub(crate) tool: String,
    /// These arguments are sent as they are.
    pub(crate) json: Map<String, Value>,
    /// These arguments take the types that the server's schema gives them.
    pub(crate) text: Vec<(String, String)>,
}

/// This limits what one stage may write, to stdout and stderr together, and one server message.
pub(crate) const MAX_OUTPUT_BYTES: usize = 64 << 20;

/// The result's text, or what went wrong.
pub(crate) type RelayReply = Result<String, String>;
