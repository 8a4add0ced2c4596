//! Keeps a handler's output that is too long for a reply, and names the call that gets the rest.
//!
//! A handler may have effects, so the rest is never had by running it again.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use protocol::frame::escaped_length;
use protocol::tools::{MAX_REPLY_BYTES, ToolSet};
use tools::text::line_count;

use crate::dispatch::Context;

/// Kept free for a notice, or for what surrounds the output.
const MARGIN_BYTES: usize = 400;
/// `tool.logs` gives whole lines. One of this length fits a reply, however it is escaped.
const MAX_PAGED_LINE_BYTES: usize = 4000;

/// `text` whole, or its start with a notice.
pub(super) fn fitted(context: &Context, text: &str) -> String {
    if text.len() + "error: ".len() <= MAX_REPLY_BYTES {
        return text.into();
    }
    let head = &text[..text.floor_char_boundary(MAX_REPLY_BYTES - MARGIN_BYTES)];
    let total = line_count(text);
    // Between lines if it can be, since half of one can read as a different value.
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
    let remedy = keep(context, text, |id| format!("read log:{id}{rest}"));
    format!("{head}\n[{shown}; {remedy}]")
}

/// What stands in for an output that `--tools rpc` could not pass on.
pub(super) fn of_rpc_tool(context: &Context, output: &[u8], base64: bool) -> Option<String> {
    if context.session.tools != ToolSet::Rpc {
        return None;
    }
    let text = match base64 {
        true => BASE64_STANDARD.encode(output).into(),
        false => String::from_utf8_lossy(output),
    };
    if escaped_length(&text) + MARGIN_BYTES <= MAX_REPLY_BYTES {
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
    let remedy = keep(context, &folded, |id| {
        format!("tool_logs with job {id}, skip and limit gives its {lines} lines{note}")
    });
    Some(format!("[0 of {} bytes shown; {remedy}]", text.len()))
}

fn keep(context: &Context, text: &str, remedy: impl FnOnce(&str) -> String) -> String {
    match context.run.replies.keep(text) {
        Ok(id) => remedy(&id),
        Err(error) => {
            tracing::warn!("cannot keep a tool's output: {error}");
            "the rest could not be stored, and the daemon's log says why. The tool did run".into()
        }
    }
}
