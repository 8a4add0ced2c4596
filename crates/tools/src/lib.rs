//! The MCP tools. Each calls the workspace's operations, and words their results within a budget.
//!
//! This crate also forgives a model's slips, ranks what is shown, and remembers what each agent
//! has seen. It reaches no engine except through a [`workspace::Request`].

mod budget;
pub mod checkpoints;
pub mod code;
mod edit;
mod failed_batches;
mod find;
pub mod git;
mod grep;
mod instructions;
mod jobs;
mod line_marks;
mod listing;
mod mask;
mod memory;
mod numbering;
mod omissions;
mod quote;
mod read;
pub mod registry;
mod related;
pub mod run;
mod seen;
mod styled;

use protocol::methods::mcp::{Content, ToolReply};
use protocol::tools::{MAX_REPLY_BYTES, Tool};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use workspace::{Error, Kind, Request, Result};

pub use self::edit::refactored::lines as refactoring_notes;
pub use mask::mask;
pub use memory::Memory;

/// Runs a built-in tool on the arguments as a model sent them.
pub fn call_tool(
    request: &Request,
    memory: &Memory,
    tool: &Tool,
    arguments: Map<String, Value>,
) -> Result<ToolReply> {
    if !tool.is_read_only() {
        request.check_may_write(tool.name)?;
    }
    let arguments = tool.normalize(arguments)?;
    let mut reply = match tool.name {
        "read" => read::tool(request, memory, &typed(arguments)?),
        "grep" => grep::tool(request, memory, &typed(arguments)?).map(Into::into),
        "find" => find::tool(request, memory, &typed(arguments)?).map(Into::into),
        "git" => git::tool(request, typed(arguments)?).map(Into::into),
        "code" => code::tool(request, memory, &typed(arguments)?).map(Into::into),
        "edit" => edit::tool(request, memory, typed(arguments)?),
        "run" => run::tool(request, memory, typed(arguments)?),
        other => Err(Error::new(
            Kind::Internal,
            format!("the tool {other} is declared, but has no handler"),
        )),
    }?;
    if !request.caller.command_line {
        reply.details.spans.clear();
    }
    Ok(reply)
}

fn typed<A: DeserializeOwned>(arguments: Map<String, Value>) -> Result<A> {
    serde_json::from_value(arguments.into()).map_err(Error::bad_params)
}

/// Enforces the limit on a reply's size, as a last resort. Tools make their own, better cuts.
pub fn clamp(reply: &mut ToolReply) {
    let mut remaining = MAX_REPLY_BYTES;
    for content in &mut reply.content {
        let Content::Text { text } = content else {
            continue;
        };
        let total = text.len();
        if total > remaining {
            text.truncate(text.floor_char_boundary(remaining.saturating_sub(100)));
            text.push_str(&format!(
                "\n[cut at {} of {total} bytes; ask for less at once]",
                text.len()
            ));
            reply.details.spans.clear();
        }
        remaining = remaining.saturating_sub(text.len());
    }
}
