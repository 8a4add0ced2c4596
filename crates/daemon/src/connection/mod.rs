//! Reads one client's frames in order, and answers them side by side.
//!
//! A connection has threads of its own. The one that reads a frame answers it,
//! while another stands by for the next. So whatever a client does, be it a
//! slow call, a bad frame or never reading, stalls or ends its own connection only.

mod read_lock;
mod workers;

use std::collections::HashMap;
use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use parking_lot::Mutex;
use protocol::message::{self, Request};
use protocol::methods::Empty;
use protocol::methods::daemon::{
    CancelParams, CancelRequest, Heartbeat, SessionOpen, SessionParams,
};
use protocol::{Error, Method, frame};
use rustix::event::{PollFd, PollFlags, Timespec};
use serde_json::value::RawValue;
use tokio::sync::{Notify, watch};
use vfs::Cancel;

use crate::buffers::Buffer;
use crate::dispatch::{self, Call};
use crate::log;
use crate::methods::METHODS;
use crate::sessions::Session;
use crate::state::Daemon;
use read_lock::ReadLock;
use workers::{Next, Workers};

struct Connection {
    daemon: Arc<Daemon>,
    socket: UnixStream,
    read_lock: ReadLock,
    workers: Workers<Task>,
    writing: Mutex<()>,
    session: Mutex<Arc<Session>>,
    wants_announcements: AtomicBool,
    /// The key is a serial number, since a client may reuse an id.
    in_flight: Mutex<HashMap<u64, (Box<RawValue>, Cancel)>>,
    serials: AtomicU64,
    has_ended: AtomicBool,
    ended: Notify,
}

struct Task {
    serial: u64,
    request: Request,
    session: Arc<Session>,
    cancel: Cancel,
}

/// Starts the connection's first thread, then passes on the daemon's news until it ends.
///
/// Once `drain` changes, the client can send no more, and what it has sent is still answered. `drain`
/// is dropped when all of that has been read.
pub(crate) async fn serve(
    daemon: Arc<Daemon>,
    stream: tokio::net::UnixStream,
    mut drain: watch::Receiver<()>,
) {
    let (mut stopping, mut tools_changed) = (
        daemon.stopping.subscribe(),
        daemon.tools_changed.subscribe(),
    );
    let admitted = crate::socket::check_peer(&stream);
    let connection = match Connection::new(daemon, stream) {
        Ok(connection) => connection,
        Err(error) => return tracing::warn!("cannot serve a connection: {error}"),
    };
    if let Err(refusal) = admitted {
        // A new socket's buffer holds this, so it does not block.
        return connection.answer(Some(RawValue::NULL), |_| Err(refusal));
    }
    if !connection.spawn_worker() {
        return;
    }
    let announce = async {
        while tools_changed.changed().await.is_ok() {
            let connection = connection.clone();
            tokio::task::spawn_blocking(move || connection.announce_tool_change())
                .await
                .ok();
        }
    };
    let refuse_more = async {
        while drain.changed().await.is_ok() {
            connection.socket.shutdown(Shutdown::Read).ok();
        }
        std::future::pending().await
    };
    tokio::select! {
        () = refuse_more => {}
        () = announce => {}
        () = connection.ended.notified() => {}
        _ = stopping.wait_for(|stopping| *stopping) => connection.end(false),
    }
}

impl Connection {
    fn new(daemon: Arc<Daemon>, stream: tokio::net::UnixStream) -> io::Result<Arc<Self>> {
        let socket = stream.into_std()?;
        socket.set_nonblocking(false)?;
        Ok(Arc::new(Self {
            daemon,
            read_lock: ReadLock::new(&socket)?,
            socket,
            workers: Workers::new(),
            writing: Mutex::default(),
            session: Mutex::new(Arc::new(Session::anonymous())),
            wants_announcements: AtomicBool::new(false),
            in_flight: Mutex::default(),
            serials: AtomicU64::new(0),
            has_ended: AtomicBool::new(false),
            ended: Notify::new(),
        }))
    }

    fn spawn_worker(self: &Arc<Self>) -> bool {
        let connection = self.clone();
        let thread = std::thread::Builder::new()
            .name("connection".into())
            .stack_size(parallel::STACK_BYTES);
        thread
            .spawn(move || connection.work())
            .inspect_err(|error| tracing::warn!("cannot start a thread: {error}"))
            .is_ok()
    }

    fn work(self: &Arc<Self>) {
        let mut next = Next::Read;
        loop {
            next = match next {
                Next::Exit => return,
                Next::Run(task) => {
                    self.run(task);
                    self.workers.next()
                }
                Next::Read => {
                    let task = self.read_lock.acquire().and_then(|()| self.read_task());
                    if let Err(error) = &task {
                        self.end(
                            error.kind() == io::ErrorKind::UnexpectedEof
                                && !has_hung_up(&self.socket),
                        );
                    }
                    self.read_lock.release(&self.socket);
                    task.map_or(Next::Exit, |task| task.map_or(Next::Read, Next::Run))
                }
            }
        }
    }

    /// Stops reading. The socket then stays readable, which wakes each free thread in turn to exit.
    fn end(&self, client_still_listens: bool) {
        let is_first = !self.has_ended.swap(true, Relaxed);
        self.socket.shutdown(Shutdown::Read).ok();
        self.ended.notify_one();
        if is_first && !client_still_listens {
            self.in_flight
                .lock()
                .values()
                .for_each(|(_, cancel)| cancel.cancel());
        }
    }

    /// Reads a frame, under the read lock. What later frames depend on is done at once, and gives no task.
    fn read_task(self: &Arc<Self>) -> io::Result<Option<Task>> {
        let request = self.read_request()?;
        self.daemon.activity.touch();
        match request {
            Err(error) => self.answer(Some(RawValue::NULL), |_| Err(error)),
            Ok(request) if request.method == CancelRequest::NAME => self.cancel(&request),
            Ok(request) if request.method == SessionOpen::NAME => self.open_session(&request),
            Ok(request) => {
                let (serial, cancel, bytes) = (
                    self.serials.fetch_add(1, Relaxed),
                    Cancel::new(),
                    request.params().len(),
                );
                self.in_flight.lock().insert(
                    serial,
                    (request.id.clone().unwrap_or_default(), cancel.clone()),
                );
                let task = Task {
                    serial,
                    request,
                    session: self.session.lock().clone(),
                    cancel,
                };
                return Ok(self.workers.admit(task, bytes, || self.spawn_worker()));
            }
        }
        Ok(None)
    }

    /// The outer error ends the connection; the inner one is a bad frame in a sound stream.
    /// Nothing is read ahead, since the read lock goes by what the socket holds.
    fn read_request(&self) -> io::Result<Result<Request, Error>> {
        if self.has_ended.load(Relaxed) {
            return Err(io::ErrorKind::NotConnected.into());
        }
        let mut header = [0; frame::HEADER_BYTES];
        (&self.socket).read_exact(&mut header)?;
        let length = frame::body_length(header).map_err(|error| {
            self.answer(Some(RawValue::NULL), |_| Err(error));
            io::ErrorKind::InvalidData
        })?;
        // Grows with what arrives, not with what the header claims.
        let mut body = Buffer::take();
        if (&self.socket).take(length as u64).read_to_end(&mut body)? < length {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        Ok(Request::parse(&body))
    }

    fn run(&self, task: Task) {
        let Task {
            serial,
            request,
            session,
            cancel,
        } = task;
        self.answer(request.id.as_deref(), |reply| {
            if request.method == Heartbeat::NAME {
                self.daemon.workspace.wait_for_shared_locks();
                return frame::append_json(reply, &Empty {});
            }
            let _running = self.daemon.activity.begin();
            let call = Call {
                method: &request.method,
                params: request.params(),
                cancel: &cancel,
                tool_caller: None,
            };
            Ok(METHODS.call(&self.daemon, &session, call, reply)?)
        });
        self.in_flight.lock().remove(&serial);
    }

    fn open_session(&self, request: &Request) {
        self.answer(request.id.as_deref(), |reply| {
            let _running = self.daemon.activity.begin();
            let params: SessionParams =
                dispatch::parse_params(SessionOpen::NAME, request.params())?;
            if let Some(filter) = params
                .env
                .as_ref()
                .and_then(|it| it.get(log::FILTER_VARIABLE))
            {
                log::set_filter(filter);
            }
            self.wants_announcements.store(params.notify, Relaxed);
            let mut session = self.session.lock();
            *session = Arc::new(self.daemon.sessions.open(
                params,
                &session,
                &self.daemon.workspace,
            ));
            frame::append_json(reply, &self.daemon.identity)
        });
    }

    fn cancel(&self, request: &Request) {
        self.answer(request.id.as_deref(), |reply| {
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
        });
    }

    /// Does the work, and sends its result unless it was a notification's.
    fn answer(&self, id: Option<&RawValue>, work: impl FnOnce(&mut Vec<u8>) -> Result<(), Error>) {
        let mut frame = Buffer::take();
        message::encode_response(&mut frame, id.unwrap_or(RawValue::NULL), work);
        if id.is_some() {
            self.send(&frame);
        }
    }

    fn announce_tool_change(&self) {
        let mut frame = Vec::new();
        if self.wants_announcements.load(Relaxed)
            && message::encode_request(&mut frame, None, message::TOOLS_CHANGED, &Empty {}).is_ok()
        {
            self.send(&frame);
        }
    }

    /// A client that is gone is noticed by the reader.
    fn send(&self, frame: &[u8]) {
        let _whole_frame = self.writing.lock();
        (&self.socket).write_all(frame).ok();
    }
}

/// A client may close only its sending side, as `nc` does, and still wait for its replies.
fn has_hung_up(socket: &UnixStream) -> bool {
    let mut polled = [PollFd::new(socket, PollFlags::OUT)];
    rustix::event::poll(&mut polled, Some(&Timespec::default())).is_err()
        || polled[0].revents().contains(PollFlags::HUP)
}
