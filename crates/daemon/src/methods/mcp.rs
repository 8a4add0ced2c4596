//! `mcp.list` and `mcp.call`, for the built-in tools, the RPC methods as tools, and the registry's.

use std::time::Instant;

use protocol::methods::edit::EditReply;
use protocol::methods::mcp::{
    CallContext, CallParams, McpCall, McpList, ToolList, ToolReply, ToolSet,
};
use protocol::methods::{Declaration, Effect};
use protocol::tools::MAX_REPLY_BYTES;
use serde_json::{Map, Value, json};
use workspace::{Error, Kind, Result};

use crate::dispatch::{Context, Methods};

pub(super) fn register(methods: &mut Methods) {
    methods
        .add_with_context::<McpList>(|context, _| {
            Ok(ToolList {
                tools: definitions(context),
            })
        })
        .add_with_context::<McpCall>(call);
}

fn definitions(
    Context {
        request, session, ..
    }: &Context,
) -> Vec<Value> {
    let mut definitions = protocol::tools::definitions(session.tools, request.caller.read_only);
    if session.tools != ToolSet::Rpc && !request.caller.read_only {
        let of_registry =
            tools::registry::definitions(&request.registry_catalog().tools, session.tools);
        definitions.extend(of_registry.into_iter().map(
            |it| json!({"name": it.name, "description": it.description, "inputSchema": it.schema}),
        ));
    }
    definitions
}

fn call(context: &Context, params: CallParams) -> Result<ToolReply> {
    let mut caller = params.context.unwrap_or_default();
    caller.full_paths |= context.session.full_paths;
    caller.full_ids |= context.session.full_ids;
    let mut reply = match call_tool(
        context,
        caller,
        &params.name,
        params.arguments.unwrap_or_default(),
    ) {
        Err(error) if error.kind == Kind::Cancelled => return Err(error),
        result => result.unwrap_or_else(ToolReply::error),
    };
    tools::mask(&context.request.masker(), &mut reply);
    tools::clamp(&mut reply);
    context
        .daemon
        .workspace
        .parse_ahead(&context.session.caller);
    Ok(reply)
}

fn call_tool(
    context: &Context,
    caller: CallContext,
    name: &str,
    arguments: Map<String, Value>,
) -> Result<ToolReply> {
    let context = &context.of_tool(&caller)?;
    let Context {
        daemon,
        session,
        request,
        ..
    } = context;
    request.check_tool_allowed(name)?;
    if let Some(tool) = protocol::tools::find(name) {
        let started = Instant::now();
        let reply = tools::call_tool(request, &session.memory, tool, arguments);
        let failure = reply.as_ref().err().map(|error| error.kind);
        daemon.metrics.record(
            &format!("mcp.call {name}"),
            started.elapsed(),
            failure,
            request.meter,
        );
        return reply;
    }
    if let Some(method) = protocol::tools::find_rpc(name) {
        // A method's paths start at the root, wherever its caller is.
        return call_method(
            context,
            &CallContext {
                folder: None,
                ..caller
            },
            method,
            arguments,
        );
    }
    let read_only = request.caller.read_only;
    let from_registry =
        (!read_only).then(|| tools::registry::call_tool(request, session.tools, name, arguments));
    from_registry.flatten().unwrap_or_else(|| {
        let known = definitions(context);
        let names =
            Vec::from_iter(known.iter().filter_map(|tool| tool["name"].as_str())).join(", ");
        let why = if read_only {
            " in this read-only session"
        } else {
            ""
        };
        Err(Error::new(
            Kind::NotFound,
            format!("there is no tool {name}{why}. There are: {names}"),
        ))
    })
}

fn call_method(
    context: &Context,
    caller: &CallContext,
    method: &Declaration,
    arguments: Map<String, Value>,
) -> Result<ToolReply> {
    let mut json = Vec::new();
    context.call_as_tool(
        method.name,
        &Value::Object(arguments).to_string(),
        caller,
        &mut json,
    )?;
    // The result is refused whole, since cut JSON is of no use to anyone.
    if json.len() > MAX_REPLY_BYTES {
        let message = format!(
            "{} succeeded, but its result of {} bytes is over a tool's limit of {MAX_REPLY_BYTES}. \
             Ask for less, with a range, a path or a limit",
            method.name,
            json.len()
        );
        return Err(Error::new(Kind::TooLarge, message));
    }
    let mut reply = ToolReply::text(String::from_utf8_lossy(&json));
    if method.effect == Effect::Writes
        && let Ok(edit) = serde_json::from_slice::<EditReply>(&json)
    {
        (reply.details.transaction, reply.details.undid) = (edit.transaction, edit.undid);
    }
    Ok(reply)
}
