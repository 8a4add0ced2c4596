//! One server process and the messages to and from it.
//!
//! Only this module's own threads touch the pipes, so a server that hangs blocks no caller.

use std::io::{self, BufRead, BufReader, BufWriter, Read};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicI32, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use lsp_server::{ErrorCode, Message, Notification, Request, RequestId, Response, ResponseError};
use parking_lot::{Condvar, Mutex, MutexGuard};
use serde_json::{Value, json};
use vfs::Cancel;

use crate::error::one_line;
use crate::state::{Ended, State};
use crate::{Dialect, Reason, Spec, handshake};

const INITIALIZE: i32 = 0;
/// No server knows this method, and every live one must say so.
const PING: &str = "$/mcp-cli/ping";

/// When to stop waiting.
#[derive(Clone, Copy)]
pub(crate) struct Deadline<'a> {
    pub at: Instant,
    pub cancel: &'a Cancel,
}

impl Deadline<'_> {
    pub fn has_passed(&self) -> bool {
        Instant::now() >= self.at || self.cancel.is_cancelled()
    }

    /// The next moment to look at the flag again.
    pub fn next_look(&self) -> Instant {
        self.at.min(Instant::now() + Duration::from_millis(50))
    }
}

/// Dropping it ends the server.
pub(crate) struct Connection {
    shared: Arc<Shared>,
    next_id: AtomicI32,
}

struct Shared {
    state: Mutex<State>,
    changed: Condvar,
    /// `None` ends the writer.
    outbox: Sender<Option<Message>>,
    child: Mutex<exec::Child>,
    killer: exec::Killer,
}

impl Connection {
    /// Begins the handshake. The server is stopped once nothing has been sent to it for `idle`.
    pub fn open(
        mut child: exec::Child,
        spec: &Spec,
        root: PathBuf,
        idle: Duration,
    ) -> io::Result<Connection> {
        let (Some(stdin), Some(stdout), Some(stderr)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            return Err(io::Error::other("its standard streams are not piped"));
        };
        let (outbox, outgoing) = mpsc::channel();
        let state = State {
            loading: spec.dialect == Dialect::RustAnalyzer,
            silent_since: Some(Instant::now()),
            ..State::default()
        };
        let shared = Arc::new(Shared {
            state: Mutex::new(state),
            changed: Condvar::new(),
            outbox,
            killer: child.killer(),
            child: Mutex::new(child),
        });
        let connection = Connection {
            shared: shared.clone(),
            next_id: AtomicI32::new(INITIALIZE + 1),
        };
        shared.send(Request::new(
            INITIALIZE.into(),
            "initialize".into(),
            handshake::initialize_params(spec, &root),
        ));

        let thread = |name: &str| std::thread::Builder::new().name(format!("lsp-{name}"));
        let (writer, listener, spec) = (shared.clone(), shared.clone(), spec.clone());
        thread("write").spawn(move || writer.write(stdin, &outgoing, idle))?;
        let stderr = thread("stderr").spawn(move || listener.listen(stderr))?;
        thread("read").spawn(move || {
            let problem = shared.read(stdout, &spec, &root).err();
            shared.bury(problem, &stderr);
        })?;
        Ok(connection)
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.shared.state.lock()
    }

    pub fn memory(&self) -> Option<u64> {
        self.shared.child.try_lock()?.memory()
    }

    pub fn notify(&self, method: &str, params: Value) {
        self.shared.send(Notification::new(method.into(), params));
    }

    fn send_request(&self, method: &str, params: &Value, awaited: bool) -> RequestId {
        let id = RequestId::from(self.next_id.fetch_add(1, Ordering::Relaxed));
        if awaited {
            self.state().answers.insert(id.clone(), None);
        }
        self.shared
            .send(Request::new(id.clone(), method.into(), params));
        id
    }

    /// Asks again whenever the server drops the request because its state moved on.
    pub fn request(
        &self,
        method: &str,
        params: Value,
        deadline: Deadline,
    ) -> Result<Value, Reason> {
        const TRANSIENT: [ErrorCode; 3] = [
            ErrorCode::ContentModified,
            ErrorCode::ServerCancelled,
            ErrorCode::RequestCanceled,
        ];
        loop {
            match self.exchange(method, &params, deadline)? {
                Ok(result) => return Ok(result),
                Err(error) if !TRANSIENT.iter().any(|&code| code as i32 == error.code) => {
                    return Err(Reason::Failed(format!(
                        "could not answer: {}",
                        one_line(&error.message, 200)
                    )));
                }
                Err(_) if deadline.has_passed() => return Err(Reason::Busy),
                Err(_) => std::thread::sleep(Duration::from_millis(20)),
            }
        }
    }

    /// Returns once the server has read all that was sent, and we have read all that it had sent.
    pub fn round_trip(&self, deadline: Deadline) -> Result<(), Reason> {
        self.exchange(PING, &json!({}), deadline).map(drop)
    }

    fn exchange(
        &self,
        method: &str,
        params: &Value,
        deadline: Deadline,
    ) -> Result<Result<Value, ResponseError>, Reason> {
        let id = self.send_request(method, params, true);
        let answer = self.wait(deadline, |state| state.answers.get_mut(&id)?.take());
        self.state().answers.remove(&id);
        if answer.is_err() {
            self.notify("$/cancelRequest", json!({ "id": id }));
        }
        answer
    }

    /// Waits until `look` finds something.
    pub fn wait<T>(
        &self,
        deadline: Deadline,
        mut look: impl FnMut(&mut State) -> Option<T>,
    ) -> Result<T, Reason> {
        let mut state = self.state();
        loop {
            if let Some(ended) = &state.ended {
                return Err(Reason::Ended {
                    how: ended.how.clone().unwrap_or("it was idle".into()),
                    retry_in: Duration::ZERO,
                });
            }
            if let Some(found) = look(&mut state) {
                return Ok(found);
            }
            if deadline.has_passed() {
                return Err(Reason::Busy);
            }
            self.shared
                .changed
                .wait_until(&mut state, deadline.next_look());
        }
    }

    /// After a wait in vain: starts the clock that any message from the server stops.
    pub fn demand_sign_of_life(&self) {
        let mut state = self.state();
        if state.initialized && state.silent_since.is_none() {
            state.silent_since = Some(Instant::now());
            drop(state);
            self.send_request(PING, &json!({}), false);
        }
    }

    /// Ends the server, and every wait for it.
    pub fn stop(&self, why: &str) {
        self.shared.end(Some(why.into()));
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

    fn end(&self, how: Option<String>) {
        self.state.lock().ended.get_or_insert(Ended {
            at: Instant::now(),
            how,
        });
        self.killer.kill();
        let _ = self.outbox.send(None);
        self.changed.notify_all();
    }

    fn write(&self, stdin: impl io::Write, outgoing: &Receiver<Option<Message>>, idle: Duration) {
        let mut stdin = BufWriter::new(stdin);
        loop {
            match outgoing.recv_timeout(idle) {
                Ok(Some(message)) if message.write(&mut stdin).is_ok() => {}
                Err(RecvTimeoutError::Timeout) => return self.end(None),
                _ => return,
            }
        }
    }

    fn listen(&self, stderr: impl Read) {
        let mut stderr = BufReader::new(stderr);
        let mut line = Vec::new();
        let names_error = |text: &str| text.to_lowercase().contains("error");
        while stderr
            .by_ref()
            .take(4096)
            .read_until(b'\n', &mut line)
            .is_ok_and(|read| read > 0)
        {
            let text = one_line(&String::from_utf8_lossy(&line), 200);
            let mut state = self.state.lock();
            // What a running server logs is rarely why it dies; what a starting one says usually is.
            if !state.initialized && !text.is_empty() && !names_error(&state.last_words) {
                state.last_words = text;
            }
            line.clear();
        }
    }

    fn read(&self, stdout: impl Read, spec: &Spec, root: &std::path::Path) -> io::Result<()> {
        let mut stdout = BufReader::new(stdout);
        while let Some(message) = Message::read(&mut stdout)? {
            let mut state = self.state.lock();
            match message {
                Message::Notification(note) => state.notified(&note.method, note.params),
                Message::Request(request) => {
                    self.send(handshake::answer(&mut state, spec, root, request))
                }
                Message::Response(Response {
                    id,
                    response_result,
                }) if id == INITIALIZE.into() => {
                    let result =
                        response_result.map_err(|error| io::Error::other(error.message))?;
                    self.send(Notification::new("initialized".into(), json!({})));
                    handshake::initialized(&mut state, &result);
                    state.last_words.clear();
                }
                Message::Response(Response {
                    id,
                    response_result,
                }) => {
                    state
                        .answers
                        .entry(id)
                        .and_modify(|slot| *slot = Some(response_result));
                }
            }
            // The answer to `initialize` is owed until it comes, whatever else is said.
            state.silent_since = (!state.initialized).then(Instant::now);
            self.changed.notify_all();
        }
        Ok(())
    }

    /// Records how the server ended, once its output has.
    fn bury(&self, problem: Option<io::Error>, stderr: &std::thread::JoinHandle<()>) {
        let patience =
            Instant::now() + Duration::from_millis(if problem.is_some() { 0 } else { 500 });
        let exit = loop {
            let exit = self.child.lock().try_wait().ok().flatten();
            if (exit.is_some() && stderr.is_finished()) || Instant::now() >= patience {
                break exit;
            }
            std::thread::sleep(Duration::from_millis(5));
        };
        let mut how = match (problem, exit) {
            (Some(problem), _) => one_line(&problem.to_string(), 200),
            (None, Some(exit)) => exit.to_string(),
            (None, None) => "it closed its output".into(),
        };
        let last_words = self.state.lock().last_words.clone();
        if !last_words.is_empty() {
            how = format!("{how}: {last_words}");
        }
        self.end(Some(how));
    }
}
