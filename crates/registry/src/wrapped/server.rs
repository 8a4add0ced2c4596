//! A client for one resident MCP server on stdio. Calls run side by side.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};
use serde_json::{Map, Value, json};

use super::RelayReply;
use crate::call::MAX_OUTPUT_BYTES;

const PROTOCOL_VERSION: &str = "2024-11-05";
const INITIALIZE_ID: u64 = 0;
const STDERR_TAIL_BYTES: usize = 2000;

/// Dropping it closes the server's stdin.
pub(crate) struct Connection {
    outbox: Arc<mpsc::Sender<Value>>,
    shared: Arc<Shared>,
}

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    initialized: bool,
    /// Why the server can answer no more.
    ended: Option<String>,
    last_id: u64,
    /// Calls that someone waits for, with their answers once they come.
    waiting: HashMap<u64, Option<Value>>,
    stderr: Vec<u8>,
}

impl Connection {
    /// Returns at once. The handshake goes on whether or not anyone waits for it,
    /// so a server that is slow to start is ready for a later call.
    pub(crate) fn open(
        mut stdin: impl Write + Send + 'static,
        stdout: impl Read + Send + 'static,
        stderr: impl Read + Send + 'static,
    ) -> io::Result<Self> {
        let shared = Arc::new(Shared::default());
        let (outbox, outgoing) = mpsc::channel::<Value>();
        let outbox = Arc::new(outbox);
        let thread = || thread::Builder::new().name("registry-server".into());
        thread().spawn(move || {
            outgoing
                .iter()
                .try_for_each(|message| stdin.write_all(format!("{message}\n").as_bytes()))
        })?;

        let (stderr_open, stderr_closed) = mpsc::channel::<()>();
        let logged = Arc::clone(&shared);
        thread().spawn(move || {
            logged.keep_tail(stderr);
            drop(stderr_open);
        })?;

        let (listening, answers) = (Arc::clone(&shared), Arc::downgrade(&outbox));
        thread().spawn(move || {
            let reason = listening.listen(stdout, |message| {
                let _ = answers.upgrade().map(|outbox| outbox.send(message));
            });
            // Its last words usually say why.
            let _ = stderr_closed.recv_timeout(Duration::from_millis(500));
            let mut state = listening.state.lock();
            let last_words = String::from_utf8_lossy(&state.stderr).into_owned();
            state.ended = Some(
                format!("{reason}\n{}", last_words.trim())
                    .trim_end()
                    .to_owned(),
            );
            listening.changed.notify_all();
        })?;

        let client = json!({"name": "mcp-cli", "version": env!("CARGO_PKG_VERSION")});
        let params =
            json!({"protocolVersion": PROTOCOL_VERSION, "capabilities": {}, "clientInfo": client});
        let _ = outbox.send(json!({"jsonrpc": "2.0", "id": INITIALIZE_ID, "method": "initialize", "params": params}));
        Ok(Self { outbox, shared })
    }

    pub(crate) fn has_ended(&self) -> bool {
        self.shared.state.lock().ended.is_some()
    }

    pub(crate) fn call(
        &self,
        tool: &str,
        arguments: Map<String, Value>,
        deadline: Instant,
    ) -> RelayReply {
        let Shared { state, changed } = &*self.shared;
        let mut state = state.lock();
        changed.wait_while_until(
            &mut state,
            |state| !state.initialized && state.ended.is_none(),
            deadline,
        );
        if !state.initialized {
            return Err(state
                .ended
                .clone()
                .unwrap_or_else(|| "the MCP server is still starting".into()));
        }
        state.last_id += 1;
        let id = state.last_id;
        state.waiting.insert(id, None);
        let params = json!({"name": tool, "arguments": arguments});
        let _ = self
            .outbox
            .send(json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params}));
        changed.wait_while_until(
            &mut state,
            |state| state.waiting[&id].is_none() && state.ended.is_none(),
            deadline,
        );
        match state.waiting.remove(&id).flatten() {
            Some(answer) => text_of(&answer),
            None => {
                let params = json!({"requestId": id});
                let _ = self.outbox.send(json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": params}));
                Err(state
                    .ended
                    .clone()
                    .unwrap_or_else(|| "the MCP server did not answer in time".into()))
            }
        }
    }
}

impl Shared {
    /// Delivers the server's messages, and says why they stopped.
    fn listen(&self, stdout: impl Read, send: impl Fn(Value)) -> String {
        let mut stdout = BufReader::new(stdout);
        loop {
            let mut line = Vec::new();
            match (&mut stdout)
                .take(MAX_OUTPUT_BYTES as u64)
                .read_until(b'\n', &mut line)
            {
                Ok(0) | Err(_) => return "the MCP server exited".into(),
                Ok(MAX_OUTPUT_BYTES) => {
                    return format!(
                        "the MCP server sent a message of over {} MiB",
                        MAX_OUTPUT_BYTES >> 20
                    );
                }
                Ok(_) => {}
            }
            // Many servers print a banner on stdout.
            let Ok(message) = serde_json::from_slice::<Value>(&line) else {
                continue;
            };
            let Some(id) = message.get("id") else {
                continue;
            };
            match (message["method"].as_str(), id.as_u64()) {
                (Some("ping"), _) => send(json!({"jsonrpc": "2.0", "id": id, "result": {}})),
                (Some(_), _) => send(
                    json!({"jsonrpc": "2.0", "id": id, "error": {"code": -32601, "message": "not supported"}}),
                ),
                (None, Some(INITIALIZE_ID)) => {
                    if let Some(error) = message.get("error") {
                        return format!("the MCP server refused to start: {}", error["message"]);
                    }
                    send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
                    self.state.lock().initialized = true;
                }
                (None, Some(id)) => {
                    if let Some(answer) = self.state.lock().waiting.get_mut(&id) {
                        *answer = Some(message);
                    }
                }
                (None, None) => {}
            }
            self.changed.notify_all();
        }
    }

    fn keep_tail(&self, mut stderr: impl Read) {
        let mut buffer = [0; 4096];
        while let Ok(length @ 1..) = stderr.read(&mut buffer) {
            let tail = &mut self.state.lock().stderr;
            tail.extend(&buffer[..length]);
            tail.drain(..tail.len().saturating_sub(STDERR_TAIL_BYTES));
        }
    }
}

/// Servers send a list as one block an item, so every block counts.
fn text_of(answer: &Value) -> RelayReply {
    if let Some(error) = answer.get("error").filter(|error| !error.is_null()) {
        return Err(error["message"]
            .as_str()
            .map_or_else(|| error.to_string(), str::to_owned));
    }
    let result = &answer["result"];
    let block = |block: &Value| match block["text"]
        .as_str()
        .or(block["resource"]["text"].as_str())
    {
        Some(text) => text.to_owned(),
        None => format!(
            "[{} content, not shown]",
            block["type"].as_str().unwrap_or("other")
        ),
    };
    let blocks: Vec<_> = result["content"]
        .as_array()
        .into_iter()
        .flatten()
        .map(block)
        .collect();
    let text = match result.get("structuredContent") {
        Some(structured) if blocks.is_empty() => structured.to_string(),
        _ => blocks.join("\n"),
    };
    if result["isError"] == true {
        Err(text)
    } else {
        Ok(text)
    }
}
