//! A client for one long-running MCP server on stdio. Its calls run concurrently.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};
use serde_json::{Map, Value, json};

use super::{MAX_OUTPUT_BYTES, RelayReply};

const PROTOCOL_VERSION: &str = "2024-11-05";
const INITIALIZE_ID: u64 = 0;
const STDERR_TAIL_BYTES: usize = 2000;

/// Dropping a connection closes the server's stdin.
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
    /// Once the server can answer no more, this holds the reason.
    ended: Option<String>,
    last_id: u64,
    /// These are the calls that someone waits for, with their answers once they come.
    waiting: HashMap<u64, Option<Value>>,
    stderr: Vec<u8>,
}

impl State {
    /// Explains a missing answer by the server's end, or else by `timeout_message`.
    fn failure(&self, timeout_message: &str) -> RelayReply {
        Err(self.ended.as_deref().unwrap_or(timeout_message).to_owned())
    }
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
        let write = move |mut message: Value| {
            message["jsonrpc"] = "2.0".into();
            stdin.write_all(format!("{message}\n").as_bytes())
        };
        thread().spawn(move || outgoing.iter().try_for_each(write))?;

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
            // The end of the server's stderr usually says why it stopped.
            let _ = stderr_closed.recv_timeout(Duration::from_millis(500));
            let mut state = listening.state.lock();
            let stderr = String::from_utf8_lossy(&state.stderr);
            let explanation = format!("{reason}\n{}", stderr.trim());
            state.ended = Some(explanation.trim_end().to_owned());
            listening.changed.notify_all();
        })?;

        let client = json!({"name": "mcp-cli", "version": env!("CARGO_PKG_VERSION")});
        let params =
            json!({"protocolVersion": PROTOCOL_VERSION, "capabilities": {}, "clientInfo": client});
        let _ = outbox.send(json!({"id": INITIALIZE_ID, "method": "initialize", "params": params}));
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
        let starting = |state: &mut State| !state.initialized && state.ended.is_none();
        changed.wait_while_until(&mut state, starting, deadline);
        if !state.initialized {
            return state.failure("the MCP server is still starting");
        }
        state.last_id += 1;
        let id = state.last_id;
        state.waiting.insert(id, None);
        let params = json!({"name": tool, "arguments": arguments});
        let request = json!({"id": id, "method": "tools/call", "params": params});
        let _ = self.outbox.send(request);
        let pending = |state: &mut State| state.waiting[&id].is_none() && state.ended.is_none();
        changed.wait_while_until(&mut state, pending, deadline);
        match state.waiting.remove(&id).flatten() {
            Some(answer) => text_of(&answer),
            None => {
                let cancel =
                    json!({"method": "notifications/cancelled", "params": {"requestId": id}});
                let _ = self.outbox.send(cancel);
                state.failure("the MCP server did not answer in time")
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
            let mut limited = (&mut stdout).take(MAX_OUTPUT_BYTES as u64);
            match limited.read_until(b'\n', &mut line) {
                Ok(0) | Err(_) => return "the MCP server exited".into(),
                Ok(MAX_OUTPUT_BYTES) => {
                    let limit = MAX_OUTPUT_BYTES >> 20;
                    return format!("the MCP server sent a message of over {limit} MiB");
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
                (Some("ping"), _) => send(json!({"id": id, "result": {}})),
                (Some(_), _) => {
                    send(json!({"id": id, "error": {"code": -32601, "message": "not supported"}}))
                }
                (None, Some(INITIALIZE_ID)) => {
                    if let Some(error) = message.get("error") {
                        return format!("the MCP server refused to start: {}", error["message"]);
                    }
                    send(json!({"method": "notifications/initialized"}));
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

/// Returns the text of every content block, because servers send a list as one block per item.
fn text_of(answer: &Value) -> RelayReply {
    if let Some(error) = answer.get("error").filter(|error| !error.is_null()) {
        let message = error["message"].as_str();
        return Err(message.map_or_else(|| error.to_string(), str::to_owned));
    }
    let result = &answer["result"];
    let block = |block: &Value| {
        let text = block["text"].as_str();
        let text = text.or(block["resource"]["text"].as_str());
        let kind = block["type"].as_str().unwrap_or("other");
        text.map_or_else(|| format!("[{kind} content, not shown]"), str::to_owned)
    };
    let content = result["content"].as_array().into_iter().flatten();
    let blocks: Vec<_> = content.map(block).collect();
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
