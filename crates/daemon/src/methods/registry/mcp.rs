//! The registry's part of `mcp.list` and `mcp.call`.

use protocol::methods::mcp::ToolReply;
use protocol::tools::{MAX_REPLY_BYTES, ToolSet};
use registry::Catalog;
use registry::views::{self, Definition, Style};
use serde_json::{Map, Value, json};
use tools::{Error, Kind, Result};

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
            Ok(output) => ToolReply::text(fitted(&vfs::text::decode(&output).text)),
            Err(failure) => ToolReply::error(failure),
        },
    )
}

/// Cuts between lines, since half of one can read as a different value.
fn fitted(text: &str) -> String {
    const NOTICE_BYTES: usize = 200;
    if text.is_empty() {
        return "(no output)".into();
    }
    if text.len() <= MAX_REPLY_BYTES {
        return text.into();
    }
    let head = &text[..text.floor_char_boundary(MAX_REPLY_BYTES - NOTICE_BYTES)];
    let head = head.rsplit_once('\n').map_or(head, |(lines, _)| lines);
    format!(
        "{head}\n[{} of {} bytes. The rest is not kept: narrow the input, or have the user run `mcp-cli tool call`]",
        head.len(),
        text.len()
    )
}

#[cfg(test)]
mod tests {
    #[test]
    fn long_output_is_cut_between_lines() {
        let reply = super::fitted(&"1234567\n".repeat(10_000));
        let (lines, notice) = reply.rsplit_once('\n').unwrap();
        assert!(
            reply.len() <= super::MAX_REPLY_BYTES && lines.lines().all(|line| line == "1234567")
        );
        assert!(notice.contains("of 80000 bytes"));
    }
}
