//! The six MCP tools: targets in, text within a budget out.
//!
//! Each area's module sets up its engine, turns that engine's errors into
//! ours, and holds its tool. The daemon's RPC handlers share the same engines.

pub mod budget;
mod call;
pub mod code;
mod document;
pub mod edit;
mod error;
pub mod git;
pub mod grep;
pub mod lsp;
pub mod read;
pub mod run;
pub mod seen;
mod session;
mod settings;
pub mod target;
pub mod text;
mod workspace;

use protocol::methods::mcp::{Content, ToolReply};
use protocol::tools::{MAX_REPLY_BYTES, Tool};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

pub use call::{Call, Meter};
pub use error::{Error, Result};
pub use protocol::Kind;
pub use session::{Memory, Session};
pub use workspace::{Project, Service, Workspace};

/// Runs a built-in tool on the arguments as a model sent them.
pub fn call_tool(call: &Call, tool: &Tool, arguments: Map<String, Value>) -> Result<ToolReply> {
    if !tool.read_only {
        call.session.check_may_write(tool.name)?;
    }
    let arguments = Value::Object(tool.normalize(arguments)?);
    match tool.name {
        "read" => invoke(read::tool, call, arguments),
        "grep" => invoke(grep::tool, call, arguments),
        "git" => invoke(git::tool, call, arguments),
        "code" => invoke(code::tool, call, arguments),
        "edit" => invoke(edit::tool, call, arguments),
        "run" => invoke(run::tool, call, arguments),
        other => Err(Error::new(
            Kind::Internal,
            format!("the tool {other} is declared, but has no handler"),
        )),
    }
}

fn invoke<A: DeserializeOwned, R: Into<ToolReply>>(
    tool: fn(&Call, A) -> Result<R>,
    call: &Call,
    arguments: Value,
) -> Result<ToolReply> {
    let arguments =
        serde_json::from_value(arguments).map_err(|error| Error::new(Kind::BadParams, error))?;
    tool(call, arguments).map(Into::into)
}

/// The last guard on a reply's size. Tools make their own, better cuts.
pub fn clamp(reply: &mut ToolReply) {
    let mut room = MAX_REPLY_BYTES;
    for content in &mut reply.content {
        let Content::Text { text } = content else {
            continue;
        };
        let total = text.len();
        if total > room {
            text.truncate(text.floor_char_boundary(room.saturating_sub(100)));
            text.push_str(&format!(
                "\n[cut at {} of {total} bytes; ask for less at once]",
                text.len()
            ));
        }
        room = room.saturating_sub(text.len());
    }
}
