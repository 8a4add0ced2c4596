//! The registry's tools, as MCP tools.
//!
//! A handler may have effects, so an output that is too long for a reply is stored, and the reply
//! names the call that gets the rest. The rest is never had by running the handler again.

use std::sync::Arc;

use protocol::frame::escaped_length;
use protocol::methods::mcp::{ToolReply, ToolSet};
use protocol::tools::MAX_REPLY_BYTES;
use registry::Tool;
use registry::views::{self, Definition, Style};
use serde_json::{Map, Value};
use workspace::text::line_count;
use workspace::{Error, Kind, Request, Result};

use crate::budget;

/// This much of a reply is kept free for a notice, or for what surrounds the output.
const MARGIN_BYTES: usize = 400;
/// `tool.logs` gives whole lines. One of this length fits a reply, however it is escaped.
const MAX_PAGED_LINE_BYTES: usize = 4000;

/// Defines `tools` for a model, under names that no built-in tool has.
pub fn definitions(tools: &[Arc<Tool>], set: ToolSet) -> Vec<Definition> {
    let built_in = protocol::tools::all()
        .iter()
        .map(|tool| tool.name.to_owned());
    let reserved: Vec<_> = built_in
        .chain(protocol::tools::rpc_tools().map(|(name, _)| name))
        .collect();
    let style = if set == ToolSet::Unified {
        Style::Unified
    } else {
        Style::Native
    };
    views::definitions(tools, style, &reserved)
}

/// Returns `None` if the registry has no tool of that name.
pub fn call_tool(
    request: &Request,
    set: ToolSet,
    name: &str,
    arguments: Map<String, Value>,
) -> Option<Result<ToolReply>> {
    let catalog = request.registry_catalog();
    if let Some(definition) = definitions(&catalog.tools, set)
        .iter()
        .find(|it| it.name == name)
    {
        return Some(call(request, definition, arguments));
    }
    // An agent may still know a tool that has stopped loading.
    let folder = name.split("__").next()?;
    let error = catalog
        .errors
        .iter()
        .find(|it| it.tool == folder && catalog.tool(folder).is_err())?;
    Some(Err(Error::new(
        Kind::NotFound,
        format!("{name} is not loaded: {error}"),
    )))
}

fn call(
    request: &Request,
    definition: &Definition,
    arguments: Map<String, Value>,
) -> Result<ToolReply> {
    let (endpoint, input) = definition.request(arguments)?;
    Ok(
        match request.call_endpoint(&definition.tool, &endpoint, Some(&input))? {
            Ok(output) if vfs::text::looks_binary(&output) => ToolReply::text(format!(
                "[{} of binary output, not shown]",
                budget::size(output.len() as u64)
            )),
            Ok(output) if output.is_empty() => ToolReply::text("(no output)"),
            Ok(output) => ToolReply::text(fitted(request, &vfs::text::decode(&output).text)),
            Err(failure) => ToolReply::error(fitted(request, &failure.to_string())),
        },
    )
}

/// Returns `text` whole, or its start with a notice.
fn fitted(request: &Request, text: &str) -> String {
    if text.len() + "error: ".len() <= MAX_REPLY_BYTES {
        return text.into();
    }
    let head = &text[..text.floor_char_boundary(MAX_REPLY_BYTES - MARGIN_BYTES)];
    let total = line_count(text);
    // The cut falls between lines if it can, since half of one can read as a different value.
    let (head, shown, rest) = match head.rsplit_once('\n') {
        Some((lines, _)) => {
            let last = lines.matches('\n').count() + 1;
            let shown = format!("cut after line {last} of {total}");
            (lines, shown, format!(":{}-{total}", last + 1))
        }
        None => {
            let shown = format!("cut at {} of {} bytes", head.len(), text.len());
            (head, shown, format!(":1-{total} with skip={}", head.len()))
        }
    };
    let remedy = store(request, text, |id| format!("read log:{id}{rest}"));
    format!("{head}\n[{shown}; {remedy}]")
}

/// Returns the notice that replaces an output which is too long for `--tools rpc` to pass on.
pub fn overflow_notice(request: &Request, text: &str) -> Option<String> {
    if escaped_length(text) + MARGIN_BYTES <= MAX_REPLY_BYTES {
        return None;
    }
    let mut folded = String::with_capacity(text.len());
    for mut line in text.split_inclusive('\n') {
        while line.len() > MAX_PAGED_LINE_BYTES {
            let (piece, rest) = line.split_at(line.floor_char_boundary(MAX_PAGED_LINE_BYTES - 2));
            folded.extend([piece, "\\\n"]);
            line = rest;
        }
        folded += line;
    }
    let note = if folded.len() > text.len() {
        ". Long lines are broken by a backslash and a line end"
    } else {
        ""
    };
    let lines = line_count(&folded);
    let remedy = store(request, &folded, |id| {
        format!("tool_logs with job {id}, skip and limit gives its {lines} lines{note}")
    });
    Some(format!("[0 of {} bytes shown; {remedy}]", text.len()))
}

fn store(request: &Request, text: &str, remedy: impl FnOnce(&str) -> String) -> String {
    match request.store_reply(text) {
        Ok(id) => remedy(&request.show_id(id)),
        Err(error) => {
            tracing::warn!("cannot keep a tool's output: {error}");
            "the rest could not be stored, and the daemon's log says why. The tool did run".into()
        }
    }
}
