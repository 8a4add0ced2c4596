//! Tools that wrap an MCP server.
//!
//! ```text
//! handler: livefolders mcp call …  ⇄  relay (one a handler)  ⇄  server (one a tool, resident)
//! ```
//!
//! The handler inherits one end of a socket pair, which leads to its own
//! tool's server and nowhere else. Each `livefolders` writes a byte there and
//! is sent a private socket, so that several can run at once.

pub(crate) mod command;
pub(crate) mod relay;
pub(crate) mod server;
pub mod shim;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// Holds the number of the inherited socket.
pub(crate) const SOCKET_VARIABLE: &str = "MCP_CLI_SERVER_FD";

/// What the shim sends, as JSON. It is answered with a [`RelayReply`].
#[derive(Deserialize, Serialize)]
pub(crate) struct RelayRequest {
    pub(crate) server: String,
    pub(crate) tool: String,
    pub(crate) args: Map<String, Value>,
}

/// The result's text, or what went wrong.
pub(crate) type RelayReply = Result<String, String>;
