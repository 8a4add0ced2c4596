//! One server process, and the messages to and from it.
//!
//! Only this module's own threads touch the pipes, so a server that hangs blocks no caller.

use std::io::{self, BufRead, BufReader, BufWriter, Read};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicI32, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use gen_lsp_types::{self as lsp, LspRequestMethod};
use lsp_server::{ErrorCode, Message, Notification, Request, ResponseError};
use parking_lot::{Condvar, Mutex, MutexGuard};
use serde_json::{Value, json};
use vfs::Cancel;

use crate::error::{Reason, one_line};
use crate::handshake;
use crate::hang_timer::{HangTimer, IDLE_SHARE, MIN_WORK};
use crate::spec::{Dialect, Spec};
use crate::state::{Ended, State};

const INITIALIZE_ID: i32 = 0;
/// No server knows this method, and the protocol requires every live one to answer with an error.
const PING: LspRequestMethod = LspRequestMethod::new("$/mcp-cli/ping");
/// A server gives one of these errors when its state has changed during a request.
const TRANSIENT_ERRORS: [ErrorCode; 3] = [
    ErrorCode::ContentModified,
    ErrorCode::ServerCancelled,
    ErrorCode::RequestCanceled,
];

/// A wait ends at this time, or as soon as its call is cancelled.
#[derive(Clone, Copy)]
pub(crate) struct Deadline<'a> {
    pub at: Instant,
    pub cancel: &'a Cancel,
}

impl Deadline<'_> {
    pub fn has_passed(&self) -> bool {
        Instant::now() >= self.at || self.cancel.is_cancelled()
    }

    /// Returns when a waiter must next wake, since cancelling a call does not wake it.
    pub fn next_check(&self) -> Instant {
        self.at.min(Instant::now() + Duration::from_millis(50))
    }
}

/// A connection to a running server. Dropping it ends the server.
pub(crate) struct Connection {
    shared: Arc<Shared>,
    next_id: AtomicI32,
}

/// The part of a connection that its threads use too.
struct Shared {
    spec: Spec,
    state: Mutex<State>,
    changed: Condvar,
    /// Sending `None` ends the writer thread.
    outbox: Sender<Option<Message>>,
    child: Mutex<exec::Child>,
    killer: exec::Killer,
}

impl Connection {
    /// Begins the handshake. The server is stopped once nothing has been sent to it for `idle`.
    pub fn open(
        mut child: exec::Child,
        spec: &Spec,
        root: &Path,
        idle: Duration,
    ) -> io::Result<Self> {
        let (Some(stdin), Some(stdout), Some(stderr)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            return Err(io::Error::other("its standard streams are not piped"));
        };
        let (outbox, outgoing) = mpsc::channel();
        let shared = Arc::new(Shared {
            spec: spec.clone(),
            state: Mutex::new(State {
                is_loading: spec.dialect == Dialect::RustAnalyzer,
                offers_pull: spec.answers_pull,
                hang_timer: Some(HangTimer::start()),
                ..State::default()
            }),
            changed: Condvar::new(),
            outbox,
            killer: child.killer(),
            child: Mutex::new(child),
        });
        let connection = Self {
            shared: shared.clone(),
            next_id: AtomicI32::new(INITIALIZE_ID + 1),
        };
        let params = handshake::initialize_params(spec, root);
        shared.request(INITIALIZE_ID, LspRequestMethod::Initialize, &params);

        let thread = |name: &str| thread::Builder::new().name(format!("lsp-{name}"));
        let (writer, listener, root) = (shared.clone(), shared.clone(), root.to_owned());
        thread("write").spawn(move || writer.write(stdin, &outgoing, idle))?;
        let stderr = thread("stderr").spawn(move || listener.read_stderr(stderr))?;
        thread("read").spawn(move || shared.record_exit(shared.read(stdout, &root), &stderr))?;
        Ok(connection)
    }

    pub fn spec(&self) -> &Spec {
        &self.shared.spec
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.shared.state.lock()
    }

    pub fn memory(&self) -> Option<u64> {
        self.shared.child.try_lock()?.memory()
    }

    /// Returns whether the server builds each open document unasked, and then publishes its diagnostics.
    pub fn publishes_diagnostics(&self) -> bool {
        let spec = self.spec();
        spec.diagnoses && spec.dialect == Dialect::Standard && !self.state().offers_pull
    }

    pub fn notify<N: lsp::Notification>(&self, params: N::Params) {
        self.state().idle_since = None;
        self.shared.notify::<N>(params);
    }

    /// Returns how long the server has been seen to do nothing. Call this often while waiting.
    pub fn idle_time(&self) -> Duration {
        let activity = self.shared.child.lock().activity();
        let (cpu, mut state) = (activity.map_or(Duration::ZERO, |it| it.cpu), self.state());
        let has_worked = |(since, earlier): (Instant, Duration)| {
            cpu.saturating_sub(earlier) >= MIN_WORK.max(since.elapsed() / IDLE_SHARE)
        };
        if !state.progress.is_empty() || state.idle_since.is_some_and(has_worked) {
            state.idle_since = None;
        }
        state
            .idle_since
            .get_or_insert((Instant::now(), cpu))
            .0
            .elapsed()
    }

    /// Sends a request, and sends it again whenever the server drops it because its state changed.
    pub fn request<R: lsp::Request>(
        &self,
        params: R::Params,
        deadline: Deadline,
    ) -> Result<Value, Reason> {
        let params = json!(params);
        loop {
            let error = match self.exchange(R::METHOD, &params, deadline)? {
                Ok(result) => return Ok(result),
                Err(error) => error,
            };
            if !TRANSIENT_ERRORS.iter().any(|&it| it as i32 == error.code) {
                let message = one_line(&error.message, 200);
                return Err(Reason::Failed(format!("could not answer: {message}")));
            }
            if deadline.has_passed() {
                return Err(Reason::Busy);
            }
            thread::sleep(Duration::from_millis(20));
        }
    }

    /// Returns once the server has read all that was sent to it, and all its earlier messages are in.
    pub fn round_trip(&self, deadline: Deadline) -> Result<(), Reason> {
        self.exchange(PING, &json!({}), deadline).map(drop)
    }

    fn exchange(
        &self,
        method: LspRequestMethod,
        params: &Value,
        deadline: Deadline,
    ) -> Result<Result<Value, ResponseError>, Reason> {
        let id = self.next_id.fetch_add(1, Ordering::Relaxed);
        self.state().answers.insert(id.into(), None);
        self.shared.request(id, method, params);
        let answer = self.wait(deadline, |state| state.answers.get_mut(&id.into())?.take());
        self.state().answers.remove(&id.into());
        if answer.is_err() {
            self.notify::<lsp::CancelNotification>(lsp::CancelParams { id: id.into() });
        }
        answer
    }

    /// Waits until `poll` returns a value. It is called again after each message from the server.
    pub fn wait<T>(
        &self,
        deadline: Deadline,
        mut poll: impl FnMut(&mut State) -> Option<T>,
    ) -> Result<T, Reason> {
        let mut state = self.state();
        loop {
            if let Some(ended) = &state.ended {
                let (how, retry_in) = (ended.how.clone(), Duration::ZERO);
                return Err(Reason::Ended { how, retry_in });
            }
            if let Some(found) = poll(&mut state) {
                return Ok(found);
            }
            if deadline.has_passed() {
                return Err(Reason::Busy);
            }
            (self.shared.changed).wait_until(&mut state, deadline.next_check());
        }
    }

    /// Waits for the project to load. With `indexed`, also waits for all work that the server reports.
    pub fn wait_until_loaded(&self, deadline: Deadline, indexed: bool) -> Result<(), Reason> {
        let problem = self.wait(deadline, |state| {
            let is_done = state.is_loaded() && (!indexed || state.progress.is_empty());
            is_done.then(|| state.problem.clone())
        });
        match problem {
            Ok(Some(problem)) if problem.is_fatal => {
                let message = format!("could not load the project: {}", problem.message);
                Err(Reason::Failed(message))
            }
            Err(Reason::Busy) => {
                let activity = self.state().activity().map(|title| format!(" ({title})"));
                Err(Reason::Loading(activity.unwrap_or_default()))
            }
            other => other.map(drop),
        }
    }

    /// Call this after a wait times out. It pings the server and starts the hang timer, which any
    /// message from the server clears. It then waits until `grace` for such a message.
    pub fn start_hang_timer(&self, grace: Deadline) {
        let mut state = self.state();
        if !state.is_initialized {
            return;
        }
        if state.hang_timer.is_none() {
            state.hang_timer = Some(HangTimer::start());
            let id = self.next_id.fetch_add(1, Ordering::Relaxed);
            self.shared.request(id, PING, &json!({}));
        }
        drop(state);
        let _ = self.wait(grace, |state| state.hang_timer.is_none().then_some(()));
        self.observe();
    }

    /// Tells the hang timer, if it runs, what the server's processes are doing now.
    pub fn observe(&self) {
        let is_silent = self.state().hang_timer.is_some();
        if is_silent
            && let Some(activity) = self.shared.child.try_lock().and_then(|it| it.activity())
            && let Some(timer) = &mut self.state().hang_timer
        {
            timer.observe(activity);
        }
    }

    /// Ends the server, and every wait for it.
    pub fn stop(&self, why: &str) {
        self.shared.end(why, why.into(), false);
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.stop("it was stopped");
    }
}

impl Shared {
    fn send(&self, message: impl Into<Message>) {
        // This fails only once the server has ended, which waiters learn from the state.
        let _ = self.outbox.send(Some(message.into()));
    }

    fn request(&self, id: i32, method: LspRequestMethod, params: &Value) {
        self.send(Request::new(id.into(), method.into(), params));
    }

    fn notify<N: lsp::Notification>(&self, params: N::Params) {
        self.send(Notification::new(N::METHOD.into(), params));
    }

    /// Ends the server, and records the first reason given. Callers are told `how`. That may quote
    /// the server, and through it a file or a secret, so the log gets only `cause`.
    fn end(&self, cause: &str, how: String, was_idle: bool) {
        self.state.lock().ended.get_or_insert_with(|| {
            tracing::info!("{} ended: {cause}", self.spec.name);
            let at = Instant::now();
            Ended { at, how, was_idle }
        });
        self.killer.kill();
        let _ = self.outbox.send(None);
        self.changed.notify_all();
    }

    fn write(&self, stdin: impl io::Write, outgoing: &Receiver<Option<Message>>, idle: Duration) {
        const IDLE: &str = "it was idle";
        let mut stdin = BufWriter::new(stdin);
        loop {
            match outgoing.recv_timeout(idle) {
                Ok(Some(message)) if message.write(&mut stdin).is_ok() => {}
                Err(RecvTimeoutError::Timeout) => return self.end(IDLE, IDLE.into(), true),
                _ => return,
            }
        }
    }

    /// Drains stderr. What a starting server prints usually explains its death, so its first error,
    /// or else its last line outside a backtrace, is kept. What a running server logs rarely does.
    fn read_stderr(&self, stderr: impl Read) {
        let (mut stderr, mut line) = (BufReader::new(stderr), Vec::new());
        while let Ok(1..) = stderr.by_ref().take(4096).read_until(b'\n', &mut line) {
            let text = one_line(&String::from_utf8_lossy(&line), 200);
            let mut state = self.state.lock();
            let has_error = state.startup_error.to_lowercase().contains("error");
            let is_frame = ["#", "<", "at ", "from "]
                .iter()
                .any(|it| text.starts_with(it));
            if !state.is_initialized && !text.is_empty() && !has_error && !is_frame {
                state.startup_error = text;
            }
            line.clear();
        }
    }

    fn read(&self, stdout: impl Read, root: &Path) -> io::Result<()> {
        let mut stdout = BufReader::new(stdout);
        while let Some(message) = Message::read(&mut stdout)? {
            let mut state = self.state.lock();
            match message {
                Message::Notification(it) => drop(state.record(&it.method, it.params)),
                Message::Request(it) => {
                    self.send(handshake::answer(&mut state, &self.spec, root, it))
                }
                Message::Response(it) if it.id == INITIALIZE_ID.into() => {
                    let result = it
                        .response_result
                        .map_err(|it| io::Error::other(it.message))?;
                    self.notify::<lsp::InitializedNotification>(lsp::InitializedParams {});
                    handshake::record_capabilities(&mut state, &result);
                }
                Message::Response(it) => {
                    let answer = state.answers.entry(it.id);
                    answer.and_modify(|answer| *answer = Some(it.response_result));
                }
            }
            // The hang timer keeps running until `initialize` is answered, but each message resets it.
            state.hang_timer = (!state.is_initialized).then(HangTimer::start);
            self.changed.notify_all();
        }
        Ok(())
    }

    /// Records how the server ended, given how reading its output ended.
    fn record_exit(&self, output: io::Result<()>, stderr: &JoinHandle<()>) {
        let deadline = Instant::now() + Duration::from_millis(500);
        let cause = loop {
            let exit = self.child.lock().try_wait().ok().flatten();
            let is_late = Instant::now() >= deadline;
            match exit {
                _ if output.is_err() => break "it refused to start or broke the protocol".into(),
                Some(exit) if is_late || stderr.is_finished() => break exit.to_string(),
                None if is_late => break "it closed its output".into(),
                _ => thread::sleep(Duration::from_millis(5)),
            }
        };
        let how = output.map_or_else(|it| one_line(&it.to_string(), 200), |()| cause.clone());
        let how = match self.state.lock().startup_error.as_str() {
            "" => how,
            line => format!("{how}: {line}"),
        };
        self.end(&cause, how, false);
    }
}
