//! One connection to a daemon, carrying many calls at once.

use std::collections::HashMap;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use client::{Connection, Hang, Watchdog};
use parking_lot::Mutex;
use protocol::message::{self, Incoming};
use protocol::{Error, Kind, Method, frame};
use serde_json::json;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::net::UnixStream;
use tokio::sync::{Notify, mpsc, oneshot};
use tokio::task::JoinHandle;
use tokio::time::{sleep, timeout};

/// Once the connection has closed, a check that is under way has this long to give the reason.
const VERDICT_TIMEOUT: Duration = Duration::from_millis(500);

pub(crate) enum Failure {
    /// The daemon never got the request, so it is safe to send again.
    NotSent,
    /// The connection broke after the request was sent.
    Lost,
    /// The daemon stopped answering after the request was sent.
    Hung(Hang),
    Error(Error),
}

/// This takes a response's frame, which only its caller knows how to parse.
type Answer = oneshot::Sender<Result<Vec<u8>, Failure>>;
type Awaited = Mutex<HashMap<u64, Answer>>;
/// The watchdog's check that is under way.
type Check = tokio::sync::Mutex<Option<JoinHandle<Result<(), Hang>>>>;

struct Outgoing {
    frame: Vec<u8>,
    /// A notification awaits nothing.
    awaited: Option<(u64, Answer)>,
}

/// Dropping a link closes the connection.
pub(crate) struct Link {
    queue: mpsc::UnboundedSender<Outgoing>,
    next_id: AtomicU64,
}

impl Link {
    /// `tools_changed` is notified whenever the daemon says so.
    pub(crate) fn new(connection: Connection, tools_changed: Arc<Notify>) -> io::Result<Self> {
        let (socket, unread, watchdog) = connection.into_parts();
        socket.set_nonblocking(true)?;
        let (reader, writer) = UnixStream::from_std(socket)?.into_split();
        let reader = BufReader::with_capacity(64 << 10, io::Cursor::new(unread).chain(reader));
        let (queue, mut queued) = mpsc::unbounded_channel();
        tokio::spawn(async move {
            let (awaited, was_sent, check) = (Awaited::default(), Notify::new(), Check::default());
            let mut hang = tokio::select! {
                // A write that the daemon refused must be seen to fail before the connection ends.
                biased;
                () = send(writer, &mut queued, &awaited, &was_sent) => None,
                _ = receive(reader, &awaited, &tools_changed) => None,
                hang = watch(&watchdog, &check, &awaited, &was_sent) => Some(hang),
            };
            queued.close();
            // A check that kills the daemon closes the connection before it can say why.
            if let Some(running) = check.into_inner()
                && let Ok(Ok(result)) = timeout(VERDICT_TIMEOUT, running).await
            {
                hang = result.err();
            }
            for (_, answer) in awaited.into_inner() {
                answer
                    .send(Err(hang.clone().map_or(Failure::Lost, Failure::Hung)))
                    .ok();
            }
            while let Some(unsent) = queued.recv().await {
                let failure = match hang.as_ref().filter(|it| !it.is_ended) {
                    Some(hang) => Failure::Error(hang.unavailable()),
                    None => Failure::NotSent,
                };
                unsent.awaited.map(|(_, answer)| answer.send(Err(failure)));
            }
        });
        Ok(Self {
            queue,
            next_id: AtomicU64::new(1),
        })
    }

    pub(crate) fn is_open(&self) -> bool {
        !self.queue.is_closed()
    }

    pub(crate) async fn closed(&self) {
        self.queue.closed().await;
    }

    /// Dropping the future cancels the call in the daemon.
    pub(crate) async fn call<M: Method>(&self, params: &M::Params) -> Result<M::Reply, Failure> {
        let id = self.next_id.fetch_add(1, Ordering::Relaxed);
        let mut frame = Vec::new();
        message::encode_request(&mut frame, Some(id), M::NAME, params).map_err(Failure::Error)?;
        let (answer, answered) = oneshot::channel();
        self.queue
            .send(Outgoing {
                frame,
                awaited: Some((id, answer)),
            })
            .map_err(|_| Failure::NotSent)?;

        let cancel = CancelOnDrop(self, id);
        let result = answered.await;
        std::mem::forget(cancel);
        let body = result.map_err(|_| Failure::Lost)??;
        let unreadable = |error| {
            Error::new(
                Kind::Internal,
                format!("cannot read the daemon's reply: {error}"),
            )
        };
        serde_json::from_slice(&body)
            .map_err(unreadable)
            .and_then(Incoming::into_result)
            .map_err(Failure::Error)
    }
}

struct CancelOnDrop<'a>(&'a Link, u64);

impl Drop for CancelOnDrop<'_> {
    fn drop(&mut self) {
        let mut frame = Vec::new();
        if message::encode_request(&mut frame, None, "cancel", &json!({"id": self.1})).is_ok() {
            self.0
                .queue
                .send(Outgoing {
                    frame,
                    awaited: None,
                })
                .ok();
        }
    }
}

/// Returns once the link is dropped. Noticing that the daemon is gone is `receive`'s job.
async fn send(
    mut writer: impl AsyncWrite + Unpin,
    queued: &mut mpsc::UnboundedReceiver<Outgoing>,
    awaited: &Awaited,
    was_sent: &Notify,
) {
    while let Some(outgoing) = queued.recv().await {
        let id = outgoing.awaited.as_ref().map(|(id, _)| *id);
        awaited.lock().extend(outgoing.awaited);
        was_sent.notify_one();
        // A daemon acts only on a whole frame.
        if writer.write_all(&outgoing.frame).await.is_err() {
            queued.close();
            if let Some(answer) = id.and_then(|id| awaited.lock().remove(&id)) {
                answer.send(Err(Failure::NotSent)).ok();
            }
        }
    }
}

/// Checks on the daemon whenever a call has waited a while. Returns once the daemon hangs.
async fn watch(watchdog: &Watchdog, check: &Check, awaited: &Awaited, was_sent: &Notify) -> Hang {
    loop {
        let Some(oldest) = awaited.lock().keys().min().copied() else {
            was_sent.notified().await;
            continue;
        };
        sleep(client::CHECK_INTERVAL).await;
        if awaited.lock().contains_key(&oldest) {
            let (watchdog, mut check) = (watchdog.clone(), check.lock().await);
            let running = tokio::task::spawn_blocking(move || watchdog.check());
            let result = check.insert(running).await;
            *check = None;
            if let Ok(Err(hang)) = result {
                return hang;
            }
        }
    }
}

async fn receive(
    mut reader: impl AsyncRead + Unpin,
    awaited: &Awaited,
    tools_changed: &Notify,
) -> io::Result<()> {
    loop {
        let mut header = [0; frame::HEADER_BYTES];
        reader.read_exact(&mut header).await?;
        let mut body = vec![0; frame::body_length(header).map_err(io::Error::other)?];
        reader.read_exact(&mut body).await?;
        let id = match message::response_id(&body) {
            id @ Some(_) => id,
            None => {
                let incoming: Incoming = serde_json::from_slice(&body)?;
                if incoming.method.as_deref() == Some(message::TOOLS_CHANGED) {
                    tools_changed.notify_one();
                }
                incoming.id
            }
        };
        if let Some(answer) = id.and_then(|id| awaited.lock().remove(&id)) {
            answer.send(Ok(body)).ok();
        }
    }
}
