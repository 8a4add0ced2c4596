//! Implements opening, writing, reading and closing an endpoint.
//!
//! Invariant: no FUSE thread ever waits for a handler. A read that must wait is answered from
//! a thread of its own, or by an interrupt.

use std::collections::{HashMap, VecDeque};
use std::ops::Range;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use fuser::{Errno, ReplyData, Request, RequestId};
use parking_lot::Mutex;

use super::ancestry::Ancestry;
use super::invocation::Invocation;
use super::remote::RegistryClient;
use super::slots::{Slot, Slots};

const REAP_INTERVAL: Duration = Duration::from_secs(30);
const EARLY_INTERRUPTS: usize = 64;

pub(crate) struct Endpoints {
    remote: Arc<RegistryClient>,
    slots: Mutex<Slots>,
    waiting: Mutex<Waiting>,
}

#[derive(Default)]
struct Waiting {
    reads: HashMap<RequestId, ReplyData>,
    /// Interrupts may overtake their read, as several threads serve the kernel.
    early: VecDeque<RequestId>,
}

/// An endpoint as one process has it open.
pub(crate) struct OpenEndpoint {
    path: Arc<str>,
    runs_on_read: bool,
    /// This is the opener, if it may write. In `cmd >file`, the actual writer is often its child.
    writer: Option<Ancestry>,
    writing: Option<Arc<Invocation>>,
    /// This is the offset at which the last write ended.
    input_end: u64,
    reading: Option<Reading>,
}

struct Reading {
    slot: Option<Slot>,
    call: Arc<Invocation>,
    /// The result starts at this offset, so that one descriptor can write and then read.
    start: u64,
    /// This is how far into the result the reader has got.
    furthest: Arc<Mutex<usize>>,
}

impl Endpoints {
    pub fn new(remote: Arc<RegistryClient>) -> std::io::Result<Arc<Self>> {
        let endpoints = Arc::new(Self {
            remote,
            slots: Mutex::default(),
            waiting: Mutex::default(),
        });
        let weak: Weak<Self> = Arc::downgrade(&endpoints);
        std::thread::Builder::new().spawn(move || {
            while let Some(endpoints) = weak.upgrade() {
                endpoints.slots.lock().reap(Instant::now());
                drop(endpoints);
                std::thread::sleep(REAP_INTERVAL);
            }
        })?;
        Ok(endpoints)
    }

    pub fn open(&self, path: Arc<str>, runs_on_read: bool, writer: Option<u32>) -> OpenEndpoint {
        let writer = writer.map(Ancestry::of);
        if let Some(writer) = &writer {
            self.slots.lock().reset(&path, writer);
        }
        OpenEndpoint {
            path,
            runs_on_read,
            writer,
            writing: None,
            input_end: 0,
            reading: None,
        }
    }

    pub fn write(&self, open: &mut OpenEndpoint, offset: u64, bytes: &[u8]) -> Result<(), Errno> {
        let writer = open.writer.as_ref().ok_or(Errno::EBADF)?;
        // The slot is made now: the kernel reports a close only after the writer has moved on.
        let call = open.writing.get_or_insert_with(|| {
            let call = Invocation::new(Arc::clone(&open.path));
            self.slots.lock().put(Slot {
                writer: writer.clone(),
                written: Instant::now(),
                call: Arc::clone(&call),
            });
            call
        });
        open.reading = None;
        open.input_end = offset + bytes.len() as u64;
        call.append(bytes)
    }

    pub fn read(
        self: &Arc<Self>,
        open: &mut OpenEndpoint,
        request: &Request,
        offset: u64,
        size: usize,
        reply: ReplyData,
    ) {
        if open.reading.is_none() {
            open.reading = self.find_call(open, request.pid(), offset);
        }
        let Some(Reading {
            call,
            start,
            furthest,
            ..
        }) = &open.reading
        else {
            return reply.data(&[]);
        };
        let from = offset.saturating_sub(*start) as usize;
        let range = from..from.saturating_add(size);
        if let Some(result) = call.result() {
            return send(&result, range, furthest, reply);
        }
        let id = request.request_id();
        {
            let mut waiting = self.waiting.lock();
            if waiting.early.contains(&id) {
                return reply.error(Errno::EINTR);
            }
            waiting.reads.insert(id, reply);
        }
        let (this, call, furthest) = (Arc::clone(self), Arc::clone(call), Arc::clone(furthest));
        let answer = move || {
            let result = call.complete(&this.remote);
            if let Some(reply) = this.take_read(id) {
                send(&result, range, &furthest, reply);
            }
        };
        if std::thread::Builder::new().spawn(answer).is_err()
            && let Some(reply) = self.take_read(id)
        {
            reply.error(Errno::EAGAIN);
        }
    }

    pub fn interrupt(&self, id: RequestId) {
        let mut waiting = self.waiting.lock();
        if let Some(reply) = waiting.reads.remove(&id) {
            return reply.error(Errno::EINTR);
        }
        waiting.early.push_front(id);
        waiting.early.truncate(EARLY_INTERRUPTS);
    }

    pub fn close(&self, open: OpenEndpoint) {
        if let Some(call) = open.writing {
            call.end_input();
            if !open.runs_on_read {
                // If no thread can be started, the first reader runs the handler.
                let remote = Arc::clone(&self.remote);
                let _ = std::thread::Builder::new().spawn(move || call.complete(&remote));
            }
        }
        // A result stays until it has been read to its end, unless reading again makes a new one.
        if let Some(reading) = open.reading
            && let Some(slot) = reading.slot
            && !open.runs_on_read
            && (reading.call.result()).is_none_or(|it| *reading.furthest.lock() < it.len())
        {
            self.slots.lock().put(slot);
        }
    }

    fn take_read(&self, id: RequestId) -> Option<ReplyData> {
        self.waiting.lock().reads.remove(&id)
    }

    fn find_call(&self, open: &mut OpenEndpoint, reader: u32, offset: u64) -> Option<Reading> {
        let (slot, call) = if let (Some(own), Some(writer)) = (open.writing.take(), &open.writer) {
            self.slots.lock().reset(&open.path, writer);
            own.end_input();
            (None, own)
        } else {
            let reader = Ancestry::of(reader);
            let slot = self.slots.lock().take(&open.path, &reader);
            let without_input = || {
                let call = Invocation::new(Arc::clone(&open.path));
                call.end_input();
                call
            };
            let written = slot.as_ref().map(|slot| Arc::clone(&slot.call));
            let call = written.or_else(|| open.runs_on_read.then(without_input))?;
            (slot, call)
        };
        Some(Reading {
            slot,
            call,
            // A writer that has rewound expects the result at the start of the file.
            start: if offset < open.input_end {
                0
            } else {
                open.input_end
            },
            furthest: Arc::default(),
        })
    }
}

fn send(result: &[u8], range: Range<usize>, furthest: &Mutex<usize>, reply: ReplyData) {
    let end = range.end.min(result.len());
    let mut furthest = furthest.lock();
    *furthest = end.max(*furthest);
    reply.data(&result[range.start.min(end)..end]);
}
