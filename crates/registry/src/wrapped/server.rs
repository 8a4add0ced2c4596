//! A client for one long-running MCP server on stdio. Its calls run concurrently.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};
use serde_json::{Value, json};

use super::{MAX_OUTPUT_BYTES, RelayReply, ToolCall, schemas};
use crate::error::choices;

const PROTOCOL_VERSION: &str = "2024-11-05";
const INITIALIZE_ID: u64 = 0;
const STDERR_TAIL_BYTES: usize = 2000;
const MAX_PAGES: usize = 100;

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
    /// These definitions hold until the server says that they have changed.
    tools: Option<Arc<[Value]>>,
    stderr: Vec<u8>,
}

impl State {
    /// Explains a missing answer by the server's end, or else by `timeout_message`.
    fn failure(&self, timeout_message: &str) -> String {
        self.ended.as_deref().unwrap_or(timeout_message).to_owned()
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

    pub(crate) fn call(&self, call: ToolCall, deadline: Instant) -> RelayReply {
        self.wait_for_handshake(deadline)?;
        let ToolCall {
            tool,
            json: mut arguments,
            text,
        } = call;
        let is_ambiguous = text
            .iter()
            .any(|(_, value)| schemas::as_json(value).is_some());
        let known = if is_ambiguous {
            self.known_tools(deadline)
        } else {
            Arc::default()
        };
        let definition = known.iter().find(|it| it["name"] == tool);
        for (key, value) in text {
            let value = schemas::typed(definition.unwrap_or(&Value::Null), &key, value);
            arguments.insert(key, value);
        }
        let params = json!({"name": tool, "arguments": arguments});
        let result = self.request("tools/call", params, deadline);
        result
            .and_then(|result| text_of(&result))
            .map_err(|mut message| {
                let known = self.known_tools(deadline);
                if !known.is_empty() && !known.iter().any(|it| it["name"] == tool) {
                    let names = choices(known.iter().filter_map(|it| it["name"].as_str()));
                    message += &format!("\nthe server lists no tool `{tool}`; {names}");
                }
                message
            })
    }

    /// Asks the server for the definitions of all its tools.
    pub(crate) fn list(&self, deadline: Instant) -> Result<Vec<Value>, String> {
        self.wait_for_handshake(deadline)?;
        let (mut tools, mut params) = (Vec::new(), json!({}));
        for _ in 0..MAX_PAGES {
            let page = self.request("tools/list", params, deadline)?;
            tools.extend(page["tools"].as_array().into_iter().flatten().cloned());
            match page["nextCursor"].as_str().filter(|it| !it.is_empty()) {
                Some(cursor) => params = json!({"cursor": cursor}),
                None => return Ok(tools),
            }
        }
        Err(format!(
            "the MCP server lists its tools in over {MAX_PAGES} pages"
        ))
    }

    /// Returns the last list of tools, which is empty if the server gives none.
    fn known_tools(&self, deadline: Instant) -> Arc<[Value]> {
        if let Some(tools) = &self.shared.state.lock().tools {
            return Arc::clone(tools);
        }
        // Half of the time is left for the call, in case the server never answers this.
        let now = Instant::now();
        let listed = self.list(now + deadline.saturating_duration_since(now) / 2);
        let Ok(tools) = listed.map(Arc::<[Value]>::from) else {
            return Arc::default();
        };
        self.shared.state.lock().tools = Some(Arc::clone(&tools));
        tools
    }

    fn wait_for_handshake(&self, deadline: Instant) -> Result<(), String> {
        let mut state = self.shared.state.lock();
        let starting = |state: &mut State| !state.initialized && state.ended.is_none();
        self.shared
            .changed
            .wait_while_until(&mut state, starting, deadline);
        match state.initialized {
            true => Ok(()),
            false => Err(state.failure("the MCP server is still starting")),
        }
    }

    fn request(&self, method: &str, params: Value, deadline: Instant) -> Result<Value, String> {
        let mut state = self.shared.state.lock();
        state.last_id += 1;
        let id = state.last_id;
        state.waiting.insert(id, None);
        let _ = self
            .outbox
            .send(json!({"id": id, "method": method, "params": params}));
        let pending = |state: &mut State| state.waiting[&id].is_none() && state.ended.is_none();
        self.shared
            .changed
            .wait_while_until(&mut state, pending, deadline);
        let Some(mut answer) = state.waiting.remove(&id).flatten() else {
            let cancel = json!({"method": "notifications/cancelled", "params": {"requestId": id}});
            let _ = self.outbox.send(cancel);
            return Err(state.failure("the MCP server did not answer in time"));
        };
        match &answer["error"] {
            Value::Null => Ok(answer["result"].take()),
            error => Err(error["message"]
                .as_str()
                .map_or_else(|| error.to_string(), str::to_owned)),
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
            if message["method"] == "notifications/tools/list_changed" {
                self.state.lock().tools = None;
            }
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
fn text_of(result: &Value) -> RelayReply {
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
