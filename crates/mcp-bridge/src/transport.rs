//! MCP messages, one on each line.
//!
//! rmcp's own transport drops a line that it cannot parse, which leaves its sender waiting for ever.
//! This one answers every such request with an error.

use std::io;

use rmcp::model::{CallToolRequest, ClientRequest, JsonRpcMessage};
use rmcp::service::{RxJsonRpcMessage, TxJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::{ErrorData, RoleServer};
use serde_json::json;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::sync::{mpsc, oneshot};

use crate::envelope::Envelope;
use crate::stdio::{Input, Output};

/// This is well over a frame, so that a call that is too large gets the error that says what to do.
const MAX_LINE_BYTES: usize = 4 * protocol::frame::MAX_BYTES;
/// Of a longer line, this much of the end is kept too, since the id may come last.
const TAIL_BYTES: usize = 1024;
const KEPT_BUFFER_BYTES: usize = 64 << 10;
const CLOSE_TIMEOUT: std::time::Duration = std::time::Duration::from_secs(5);

type Incoming = RxJsonRpcMessage<RoleServer>;
/// A line to write, and where to say that it has been.
type Outgoing = (Vec<u8>, oneshot::Sender<()>);

pub(crate) struct Lines {
    input: BufReader<Input>,
    /// The part of the next line that has arrived. It outlives a read that is cancelled.
    line: Vec<u8>,
    /// One task writes, so that a send that is cancelled never leaves half a line.
    outbox: mpsc::UnboundedSender<Outgoing>,
    /// The last error that was sent. Nothing more is read until it has been written.
    refusal: Option<oneshot::Receiver<()>>,
}

impl Lines {
    pub(crate) fn new(input: Input, mut output: Output) -> Self {
        let (outbox, mut queued) = mpsc::unbounded_channel::<Outgoing>();
        tokio::spawn(async move {
            while let Some((line, written)) = queued.recv().await
                && output.write_all(&line).await.is_ok()
                && output.flush().await.is_ok()
            {
                written.send(()).ok();
            }
        });
        Self {
            input: BufReader::new(input),
            line: Vec::new(),
            outbox,
            refusal: None,
        }
    }

    /// Queues bytes. The receiver fails if they could not be written.
    fn write(&self, bytes: Vec<u8>) -> oneshot::Receiver<()> {
        let (written, receiver) = oneshot::channel();
        self.outbox.send((bytes, written)).ok();
        receiver
    }

    /// Completes `self.line`. Returns `None` at the end of the input.
    async fn read_line(&mut self) -> Option<()> {
        while !self.line.ends_with(b"\n") {
            let available = self.input.fill_buf().await.ok()?;
            if available.is_empty() {
                return (!self.line.is_empty()).then_some(());
            }
            let newline = available.iter().position(|&byte| byte == b'\n');
            let length = newline.map_or(available.len(), |at| at + 1);
            self.line.extend_from_slice(&available[..length]);
            self.input.consume(length);
            if self.line.len() > MAX_LINE_BYTES + TAIL_BYTES {
                self.line
                    .drain(MAX_LINE_BYTES..self.line.len() - TAIL_BYTES);
            }
        }
        Some(())
    }

    /// Deals with a line that is no message. Returns the error to pass on, if it was a response.
    fn refuse(&mut self, envelope: Envelope, error: ErrorData) -> Option<Incoming> {
        let id = match envelope {
            Envelope::Request(id) => id,
            Envelope::Response(id) => {
                return Some(Incoming::error(error, serde_json::from_value(id).ok()));
            }
            Envelope::Notification => return None,
        };
        let reply = json!({"jsonrpc": "2.0", "id": id, "error": error});
        self.refusal = Some(self.write(format!("{reply}\n").into_bytes()));
        None
    }
}

fn parse(line: &[u8]) -> Result<Incoming, ErrorData> {
    let refusal = |cause: &str| format!("{cause}. Nothing was done");
    if line.len() > MAX_LINE_BYTES {
        let message = refusal("the request is over the limit of 16 MiB");
        return Err(ErrorData::invalid_request(message, None));
    }
    let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
    // rmcp would try a dozen other kinds of request first, and word an error for each.
    type OnlyCalls = JsonRpcMessage<CallToolRequest, (), ()>;
    if let Ok(OnlyCalls::Request(call)) = serde_json::from_slice(line) {
        let request = ClientRequest::CallToolRequest(call.request);
        return Ok(Incoming::request(request, call.id));
    }
    match serde_json::from_slice(line) {
        // rmcp takes a request whose id is of the wrong type for a notification.
        Ok(Incoming::Notification(_)) if matches!(Envelope::of(line), Envelope::Request(id) if !id.is_null()) =>
            {}
        Ok(message) => return Ok(message),
        Err(error) if error.is_data() => {}
        Err(error) => {
            let message = refusal(&format!("the request's JSON cannot be read: {error}"))
                + ". Send valid UTF-8 JSON on one line, with whole surrogate pairs, finite numbers \
                   and under 128 levels of nesting";
            return Err(ErrorData::parse_error(message, None));
        }
    }
    let message =
        refusal("this is not one JSON-RPC 2.0 request with a string or a whole number as its id");
    Err(ErrorData::invalid_request(message, None))
}

impl Transport<RoleServer> for Lines {
    type Error = io::Error;

    fn send(
        &mut self,
        message: TxJsonRpcMessage<RoleServer>,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let queued = sonic_rs::to_vec(&message)
            .map_err(io::Error::other)
            .map(|mut line| {
                line.push(b'\n');
                self.write(line)
            });
        async move { queued?.await.map_err(|_| io::ErrorKind::BrokenPipe.into()) }
    }

    async fn receive(&mut self) -> Option<Incoming> {
        loop {
            if let Some(refusal) = &mut self.refusal {
                let written = refusal.await;
                self.refusal = None;
                written.ok()?;
            }
            self.read_line().await?;
            let message = match parse(&self.line) {
                Ok(message) => Some(message),
                Err(_) if self.line.trim_ascii().is_empty() => None,
                Err(error) => self.refuse(Envelope::of(&self.line), error),
            };
            self.line.clear();
            self.line.shrink_to(KEPT_BUFFER_BYTES);
            if message.is_some() {
                return message;
            }
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        let flushed = self.write(Vec::new());
        tokio::time::timeout(CLOSE_TIMEOUT, flushed).await.ok();
        Ok(())
    }
}
