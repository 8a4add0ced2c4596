//! One client's frames: read in order, answered side by side.
//!
//! Whatever a client does, be it a bad frame or never reading, stalls or ends
//! its own connection only.

use std::collections::HashMap;
use std::io;
use std::sync::Arc;

use parking_lot::Mutex;
use protocol::message::{self, Request};
use protocol::methods::Empty;
use protocol::methods::daemon::{CancelParams, CancelRequest, SessionOpen, SessionParams};
use protocol::{Error, Method, frame};
use rustix::event::{PollFd, PollFlags, Timespec};
use serde_json::value::RawValue;
use tokio::io::{AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::UnixStream;
use tokio::net::unix::{OwnedReadHalf, OwnedWriteHalf};
use tokio::sync::Semaphore;
use tokio::task::{JoinSet, block_in_place};
use tools::Session;
use vfs::Cancel;

use crate::buffers::Buffer;
use crate::dispatch;
use crate::sessions::Sessions;
use crate::state::Daemon;

/// Further requests wait their turn, and can be cancelled meanwhile.
const MAX_RUNNING: usize = 64;
/// Past this many bytes of unanswered requests, a connection's frames are left unread.
const MAX_UNANSWERED_BYTES: usize = 2 * frame::MAX_BYTES;
/// What keeping a request costs beside its text.
const REQUEST_OVERHEAD_BYTES: usize = 4 << 10;

struct Connection {
    daemon: Arc<Daemon>,
    writer: tokio::sync::Mutex<OwnedWriteHalf>,
    running: Semaphore,
    /// By a serial number, since a client may reuse an id.
    in_flight: Mutex<HashMap<u64, (Box<RawValue>, Cancel)>>,
}

pub(crate) async fn serve(daemon: Arc<Daemon>, stream: UnixStream) {
    let admitted = crate::socket::check_peer(&stream);
    let (reader, writer) = stream.into_split();
    let connection = Arc::new(Connection {
        daemon,
        writer: writer.into(),
        running: Semaphore::new(MAX_RUNNING),
        in_flight: Mutex::default(),
    });
    if let Err(refusal) = admitted {
        return connection
            .answer(Some(RawValue::NULL), |_| Err(refusal))
            .await;
    }
    let mut reader = BufReader::with_capacity(16 << 10, reader);
    let mut stopping = connection.daemon.stopping.subscribe();
    let still_listens = tokio::select! {
        biased;
        ended = connection.read_requests(&mut reader) => ended.kind() == io::ErrorKind::UnexpectedEof && !has_hung_up(reader.get_ref()),
        _ = stopping.wait_for(|stopping| *stopping) => false,
    };
    if !still_listens {
        connection
            .in_flight
            .lock()
            .values()
            .for_each(|(_, cancel)| cancel.cancel());
    }
}

impl Connection {
    /// Returns what ended the connection.
    async fn read_requests(self: &Arc<Self>, reader: &mut BufReader<OwnedReadHalf>) -> io::Error {
        let backlog = Arc::new(Semaphore::new(MAX_UNANSWERED_BYTES));
        let mut session = Arc::new(Sessions::anonymous());
        // Dropped with the connection, which ends the task.
        let mut announcer = JoinSet::new();
        let mut serial = 0;
        loop {
            let request = match self.read_request(reader).await {
                Ok(Ok(request)) => request,
                Ok(Err(error)) => {
                    self.answer(Some(RawValue::NULL), |_| Err(error)).await;
                    continue;
                }
                Err(error) => return error,
            };
            match request.method.as_str() {
                CancelRequest::NAME => self.cancel(&request).await,
                SessionOpen::NAME => {
                    if self.open_session(&request, &mut session).await && announcer.is_empty() {
                        announcer.spawn(self.clone().announce_tool_changes());
                    }
                }
                _ => {
                    let bytes = request.params().len() + REQUEST_OVERHEAD_BYTES;
                    let room = backlog.clone().acquire_many_owned(bytes as u32).await;
                    serial += 1;
                    let cancel = Cancel::new();
                    self.in_flight.lock().insert(
                        serial,
                        (request.id.clone().unwrap_or_default(), cancel.clone()),
                    );
                    let (connection, session) = (self.clone(), session.clone());
                    tokio::spawn(async move {
                        connection.run(&request, &session, &cancel).await;
                        connection.in_flight.lock().remove(&serial);
                        drop(room);
                    });
                }
            }
        }
    }

    /// The outer error ends the connection; the inner one is a bad frame in a sound stream.
    async fn read_request(
        &self,
        reader: &mut BufReader<OwnedReadHalf>,
    ) -> io::Result<Result<Request, Error>> {
        let mut header = [0; frame::HEADER_BYTES];
        reader.read_exact(&mut header).await?;
        let length = match frame::body_length(header) {
            Ok(length) => length,
            Err(error) => {
                self.answer(Some(RawValue::NULL), |_| Err(error)).await;
                return Err(io::ErrorKind::InvalidData.into());
            }
        };
        // Grows with what arrives, not with what the header claims.
        let mut body = Buffer::take();
        if reader.take(length as u64).read_to_end(&mut body).await? < length {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        Ok(Request::parse(&body))
    }

    /// The work stays on this thread and the thread's other tasks move away, which saves two wake-ups a call.
    async fn run(&self, request: &Request, session: &Session, cancel: &Cancel) {
        let _turn = self.running.acquire().await;
        let work = |reply: &mut Vec<u8>| {
            let _running = self.daemon.activity.begin();
            Ok(block_in_place(|| {
                dispatch::call(
                    &self.daemon,
                    session,
                    cancel,
                    &request.method,
                    request.params(),
                    reply,
                )
            })?)
        };
        self.answer(request.id.as_deref(), work).await;
    }

    /// Returns whether the caller wants to hear of changed tools.
    async fn open_session(&self, request: &Request, session: &mut Arc<Session>) -> bool {
        let mut notify = false;
        let open = |reply: &mut Vec<u8>| {
            let _running = self.daemon.activity.begin();
            let params: SessionParams =
                dispatch::parse_params(SessionOpen::NAME, request.params())?;
            notify = params.notify;
            *session = Arc::new(block_in_place(|| {
                self.daemon
                    .sessions
                    .open(params, session, &self.daemon.workspace.vfs)
            }));
            frame::append_json(reply, &self.daemon.identity)
        };
        self.answer(request.id.as_deref(), open).await;
        notify
    }

    async fn cancel(&self, request: &Request) {
        let cancel = |reply: &mut Vec<u8>| {
            let CancelParams { id } =
                dispatch::parse_params(CancelRequest::NAME, request.params())?;
            let is_meant = |other: &RawValue| {
                serde_json::from_str::<serde_json::Value>(other.get())
                    .is_ok_and(|other| other == id)
            };
            self.in_flight
                .lock()
                .values()
                .filter(|(other, _)| is_meant(other))
                .for_each(|(_, cancel)| cancel.cancel());
            frame::append_json(reply, &Empty {})
        };
        self.answer(request.id.as_deref(), cancel).await;
    }

    /// Does the work, and sends its result unless it was a notification's.
    async fn answer(
        &self,
        id: Option<&RawValue>,
        work: impl FnOnce(&mut Vec<u8>) -> Result<(), Error>,
    ) {
        let mut frame = Buffer::take();
        message::encode_response(&mut frame, id.unwrap_or(RawValue::NULL), work);
        if id.is_some() {
            self.send(&frame).await;
        }
    }

    fn announce_tool_changes(self: Arc<Self>) -> impl Future<Output = ()> {
        let mut changes = self.daemon.tools_changed.subscribe();
        async move {
            let mut frame = Vec::new();
            while changes.changed().await.is_ok()
                && message::encode_request(&mut frame, None, message::TOOLS_CHANGED, &Empty {})
                    .is_ok()
            {
                self.send(&frame).await;
            }
        }
    }

    /// A client that is gone is noticed by the reader.
    async fn send(&self, frame: &[u8]) {
        self.writer.lock().await.write_all(frame).await.ok();
    }
}

/// A client may close only its sending side, as `nc` does, and still wait for its replies.
fn has_hung_up(reader: &OwnedReadHalf) -> bool {
    let mut socket = [PollFd::new(reader.as_ref(), PollFlags::OUT)];
    rustix::event::poll(&mut socket, Some(&Timespec::default())).is_err()
        || socket[0].revents().contains(PollFlags::HUP)
}
