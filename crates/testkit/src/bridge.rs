//! A real bridge process, spoken to as an MCP client would.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

use crate::ToolText;

pub struct Bridge {
    pub process: Child,
    input: Option<ChildStdin>,
    output: BufReader<ChildStdout>,
    last_id: u64,
    /// What arrived while a response was awaited.
    pub others: Vec<Value>,
    /// The name that the handshake gives for this client.
    pub client_name: &'static str,
    /// With these, each `roots/list` is answered as it arrives.
    pub roots: Option<Vec<String>>,
}

impl Bridge {
    /// Starts the program without a handshake.
    pub fn spawn(command: &mut Command) -> Self {
        let mut process = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let (input, output) = (
            process.stdin.take(),
            BufReader::with_capacity(64 << 10, process.stdout.take().unwrap()),
        );
        Self {
            process,
            input,
            output,
            last_id: 0,
            others: Vec::new(),
            client_name: "testkit",
            roots: None,
        }
    }

    pub fn initialize(&mut self, capabilities: Value) -> Value {
        let client = json!({"name": self.client_name, "version": "0"});
        let result = self.request("initialize", json!({"protocolVersion": "2025-11-25", "capabilities": capabilities, "clientInfo": client}));
        self.write(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        result
    }

    #[track_caller]
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        self.result_of(id)
    }

    #[track_caller]
    pub fn tool(&mut self, name: &str, arguments: Value) -> ToolText {
        ToolText::of(&self.request("tools/call", json!({"name": name, "arguments": arguments})))
    }

    pub fn tool_names(&mut self) -> Vec<String> {
        let listed = self.request("tools/list", json!({}));
        listed["tools"]
            .as_array()
            .unwrap()
            .iter()
            .map(|tool| tool["name"].as_str().unwrap().to_owned())
            .collect()
    }

    /// Sends a request without waiting, and returns its id.
    pub fn send(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        self.write(
            &json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}),
        );
        self.last_id
    }

    #[track_caller]
    pub fn result_of(&mut self, id: u64) -> Value {
        let mut response =
            self.wait_for(|message| message["id"] == id && message.get("method").is_none());
        assert!(response.get("error").is_none(), "{response}");
        response["result"].take()
    }

    /// Takes the first such message, past or future.
    pub fn wait_for(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            if let Some(index) = self.others.iter().position(&is_wanted) {
                return self.others.remove(index);
            }
            let mut line = String::new();
            assert!(
                self.output.read_line(&mut line).unwrap() > 0,
                "the bridge closed its output"
            );
            let message: Value = serde_json::from_str(&line).unwrap();
            match self
                .roots
                .as_ref()
                .filter(|_| message["method"] == "roots/list")
            {
                Some(roots) => {
                    let roots = Vec::from_iter(roots.iter().map(|uri| json!({"uri": uri})));
                    self.write(
                        &json!({"jsonrpc": "2.0", "id": message["id"], "result": {"roots": roots}}),
                    );
                }
                None => self.others.push(message),
            }
        }
    }

    pub fn write(&mut self, message: &Value) {
        self.write_line(message.to_string().as_bytes());
    }

    pub fn write_line(&mut self, line: &[u8]) {
        let input = self.input.as_mut().unwrap();
        input.write_all(&[line, b"\n"].concat()).unwrap();
    }

    pub fn close_input(&mut self) {
        self.input = None;
    }
}

impl Drop for Bridge {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}
