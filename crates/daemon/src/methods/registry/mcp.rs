//! The registry's part of `mcp.list` and `mcp.call`.

use protocol::methods::mcp::ToolReply;
use protocol::tools::ToolSet;
use registry::Catalog;
use registry::views::{self, Definition, Style};
use serde_json::{Map, Value, json};
use tools::{Error, Kind, Result};

use super::overflow::fitted;
use super::{convert, engine, reserved_names, run};
use crate::dispatch::Context;

fn offered(context: &Context, catalog: &Catalog) -> Vec<Definition> {
    let style = if context.session.tools == ToolSet::Unified {
        Style::Unified
    } else {
        Style::Native
    };
    views::definitions(&catalog.tools, style, &reserved_names())
}

/// The MCP definitions of the registry's tools, for this session's tool set.
pub(crate) fn definitions(context: &Context) -> Vec<Value> {
    let as_json = |it: Definition| json!({"name": it.name, "description": it.description, "inputSchema": it.schema});
    offered(context, &engine(context).catalog())
        .into_iter()
        .map(as_json)
        .collect()
}

/// `None` if the registry has no tool of that name.
pub(crate) fn call_tool(
    context: &Context,
    name: &str,
    arguments: Map<String, Value>,
) -> Option<Result<ToolReply>> {
    let catalog = engine(context).catalog();
    if let Some(definition) = offered(context, &catalog)
        .iter()
        .find(|definition| definition.name == name)
    {
        return Some(call(context, definition, arguments));
    }
    // An agent may still know a tool that has stopped loading.
    let folder = name.split("__").next()?;
    let fault = catalog
        .faults
        .iter()
        .find(|fault| fault.tool == folder && catalog.tool(folder).is_err())?;
    Some(Err(Error::new(
        Kind::NotFound,
        format!("{name} is not loaded: {fault}"),
    )))
}

fn call(
    context: &Context,
    definition: &Definition,
    arguments: Map<String, Value>,
) -> Result<ToolReply> {
    let (endpoint, input) = definition.request(arguments).map_err(convert)?;
    Ok(
        match run(context, &definition.tool, &endpoint, Some(&input))? {
            Ok(output) if vfs::text::looks_binary(&output) => ToolReply::text(format!(
                "[{} of binary output, not shown]",
                tools::text::size(output.len() as u64)
            )),
            Ok(output) if output.is_empty() => ToolReply::text("(no output)"),
            Ok(output) => ToolReply::text(fitted(context, &vfs::text::decode(&output).text)),
            Err(failure) => ToolReply::error(fitted(context, &failure.to_string())),
        },
    )
}
