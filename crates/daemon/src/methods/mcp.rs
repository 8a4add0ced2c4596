//! `mcp.list` and `mcp.call`: the built-in tools, the RPC methods as tools, and the registry's.

use std::time::Instant;

use protocol::methods::mcp::{CallParams, ListParams, McpCall, McpList, ToolList, ToolReply};
use protocol::tools::{MAX_REPLY_BYTES, ToolSet};
use serde_json::{Map, Value};
use tools::{Error, Kind, Result};

use super::{in_full, registry};
use crate::dispatch::{self, Context, Methods};

pub(super) fn register(methods: &mut Methods) {
    methods.add::<McpList>(list).add::<McpCall>(call);
}

fn list(context: &Context, _: ListParams) -> Result<ToolList> {
    let session = context.session;
    let mut tools = protocol::tools::definitions(session.tools, session.read_only);
    if session.tools != ToolSet::Rpc && !session.read_only {
        tools.extend(registry::definitions(context));
    }
    Ok(ToolList { tools })
}

fn call(
    context: &Context,
    CallParams {
        name, arguments, ..
    }: CallParams,
) -> Result<ToolReply> {
    let mut reply = match call_tool(context, &name, arguments.unwrap_or_default()) {
        Err(error) if error.kind == Kind::Cancelled => return Err(error),
        result => result.unwrap_or_else(ToolReply::error),
    };
    tools::clamp(&mut reply);
    Ok(reply)
}

fn call_tool(context: &Context, name: &str, arguments: Map<String, Value>) -> Result<ToolReply> {
    if let Some(tool) = protocol::tools::find(name) {
        let started = Instant::now();
        let reply = tools::call_tool(context, tool, arguments);
        let succeeded = reply.as_ref().is_ok_and(|reply| !reply.is_error);
        context.daemon.metrics.record(
            &format!("mcp.call {name}"),
            started.elapsed(),
            succeeded,
            context.meter,
        );
        return reply;
    }
    if let Some((_, method)) = protocol::tools::rpc_tools().find(|(tool, _)| tool == name) {
        return call_method(context, method.name, arguments);
    }
    let from_registry = (!context.session.read_only)
        .then(|| registry::call_tool(context, name, arguments))
        .flatten();
    from_registry.unwrap_or_else(|| {
        let known = list(context, ListParams::default())?.tools;
        let names: Vec<_> = known
            .iter()
            .filter_map(|tool| tool["name"].as_str())
            .collect();
        let why = if context.session.read_only {
            " in this read-only session"
        } else {
            ""
        };
        Err(Error::new(
            Kind::NotFound,
            format!(
                "there is no tool {name}{why}. There are: {}",
                names.join(", ")
            ),
        ))
    })
}

fn call_method(
    context: &Context,
    method: &str,
    arguments: Map<String, Value>,
) -> Result<ToolReply> {
    let mut json = Vec::new();
    dispatch::call(
        context.daemon,
        context.session,
        context.cancel,
        method,
        &Value::Object(arguments).to_string(),
        &mut json,
    )?;
    if context.session.full_ids
        && let Ok(mut result) = serde_json::from_slice(&json)
    {
        in_full::rename(context, "", &mut result);
        json = result.to_string().into_bytes();
    }
    // Cut JSON is of no use to anyone.
    if json.len() > MAX_REPLY_BYTES {
        let advice = "Ask for less, with a range, a path or a limit";
        let message = format!(
            "{method} succeeded, but its result of {} bytes is over a tool's limit of {MAX_REPLY_BYTES}. {advice}",
            json.len()
        );
        return Err(Error::new(Kind::TooLarge, message));
    }
    Ok(ToolReply::text(String::from_utf8_lossy(&json)))
}
