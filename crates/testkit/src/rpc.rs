//! A raw connection to the daemon.

use std::io::{self, BufReader, Read, Write};
use std::os::unix::net::UnixStream;
use std::path::Path;

use serde_json::{Value, json};

pub struct Rpc {
    stream: BufReader<UnixStream>,
    last_id: u64,
}

#[derive(Debug)]
pub struct Failure {
    pub kind: String,
    pub message: String,
}

/// An MCP tool's reply.
#[derive(Debug)]
pub struct ToolText {
    pub text: String,
    pub is_error: bool,
}

impl ToolText {
    pub fn of(result: &Value) -> Self {
        let content = result["content"]
            .as_array()
            .unwrap_or_else(|| panic!("not a tool's reply: {result}"));
        let texts: Vec<_> = content
            .iter()
            .filter_map(|block| block["text"].as_str())
            .collect();
        Self {
            text: texts.join("\n"),
            is_error: result["isError"] == true,
        }
    }

    #[track_caller]
    pub fn ok(self) -> String {
        assert!(!self.is_error, "the tool failed: {}", self.text);
        self.text
    }

    #[track_caller]
    pub fn err(self) -> String {
        assert!(
            self.is_error && self.text.starts_with("error:"),
            "the tool did not fail: {}",
            self.text
        );
        self.text
    }
}

impl Rpc {
    pub fn connect(socket: &Path) -> io::Result<Self> {
        Ok(Self {
            stream: BufReader::with_capacity(256 << 10, UnixStream::connect(socket)?),
            last_id: 0,
        })
    }

    #[track_caller]
    pub fn call(&mut self, method: &str, params: Value) -> Value {
        match self.try_call(method, params) {
            Ok(result) => result,
            Err(failure) => panic!("{method} failed: {failure:?}"),
        }
    }

    #[track_caller]
    pub fn fail(&mut self, method: &str, params: Value) -> Failure {
        self.try_call(method, params)
            .expect_err("the call should fail")
    }

    /// A broken connection is the kind `disconnected`.
    pub fn try_call(&mut self, method: &str, params: Value) -> Result<Value, Failure> {
        let broken = |error: io::Error| Failure {
            kind: "disconnected".into(),
            message: error.to_string(),
        };
        self.send(method, params).map_err(broken)?;
        let mut response = self.receive().map_err(broken)?;
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        match response.get("error") {
            Some(error) => Err(Failure {
                kind: text(&error["data"]["kind"]),
                message: text(&error["message"]),
            }),
            None => Ok(response["result"].take()),
        }
    }

    /// Calls an MCP tool, as the bridge would.
    #[track_caller]
    pub fn tool(&mut self, name: &str, arguments: Value) -> ToolText {
        ToolText::of(&self.call("mcp.call", json!({"name": name, "arguments": arguments})))
    }

    /// Sends a request without waiting, and returns its id.
    pub fn send(&mut self, method: &str, params: Value) -> io::Result<u64> {
        self.last_id += 1;
        let request = format!(
            r#"{{"jsonrpc":"2.0","id":{},"method":"{method}","params":{params}}}"#,
            self.last_id
        );
        self.send_frame(request.as_bytes()).map(|()| self.last_id)
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send_frame(
            json!({"jsonrpc": "2.0", "method": method, "params": params})
                .to_string()
                .as_bytes(),
        )
        .unwrap();
    }

    pub fn send_frame(&mut self, body: &[u8]) -> io::Result<()> {
        self.socket()
            .write_all(&[&(body.len() as u32).to_be_bytes(), body].concat())
    }

    pub fn receive(&mut self) -> io::Result<Value> {
        Ok(serde_json::from_slice(&self.receive_frame()?)?)
    }

    pub fn receive_frame(&mut self) -> io::Result<Vec<u8>> {
        let mut header = [0; 4];
        self.stream.read_exact(&mut header)?;
        let mut body = vec![0; u32::from_be_bytes(header) as usize];
        self.stream.read_exact(&mut body).map(|()| body)
    }

    pub fn socket(&mut self) -> &mut UnixStream {
        self.stream.get_mut()
    }
}
