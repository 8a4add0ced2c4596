//! Starts, shares, restarts and stops the servers of one project.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use vfs::{Cancel, Location, RelPath, Vfs};

use crate::connection::{Connection, Deadline};
use crate::documents::{Documents, Session};
use crate::server::Server;
use crate::{Checked, Edited, Reason, References, Spec, Unavailable, diagnostics, references};

/// A server that ran this long was not crashing in a loop.
const HEALTHY_RUN: Duration = Duration::from_secs(60);
const MAX_BACK_OFF: Duration = Duration::from_secs(300);

#[derive(Debug, Clone, Copy)]
pub struct Timing {
    /// How long references wait for a server that is loading.
    pub loading: Duration,
    /// How long a call waits in all.
    pub answer: Duration,
    /// How long an edit's reply waits for new errors.
    pub edit: Duration,
    /// How long a server that owes an answer may be silent before it is restarted.
    pub hung: Duration,
    pub idle: Duration,
}

/// The user's settings and the caller's surroundings, read afresh for each call.
pub struct Setup {
    /// The first that takes a file's extension serves it.
    pub specs: Vec<Spec>,
    pub timing: Timing,
    pub trusted: bool,
    /// The caller's PATH.
    pub search_path: OsString,
}

/// What one call may use.
pub struct Call<'a> {
    pub vfs: &'a Vfs,
    pub setup: &'a Setup,
    /// Runs this program with the server's arguments: confined, and with all three streams piped.
    pub launch: &'a (dyn Fn(&Spec, &Path) -> exec::Result<exec::Child> + Sync),
    pub cancel: &'a Cancel,
}

impl Call<'_> {
    fn spec_for(&self, file: &Location) -> Option<&Spec> {
        self.setup
            .specs
            .iter()
            .find(|spec| spec.language_of(&file.real).is_some())
    }

    fn deadline(&self, wait: Duration) -> Deadline<'_> {
        Deadline {
            at: Instant::now() + wait,
            cancel: self.cancel,
        }
    }
}

#[derive(Debug, Clone)]
pub struct Status {
    pub name: String,
    /// `missing`, `untrusted`, `stopped`, `loading`, `ready`, `silent` or `failed`.
    pub state: &'static str,
    pub detail: String,
    /// Resident bytes, with its child processes.
    pub memory: Option<u64>,
}

/// Dropping it ends them all.
#[derive(Default)]
pub struct Servers {
    slots: Mutex<BTreeMap<String, Slot>>,
}

#[derive(Default)]
struct Slot {
    server: Option<Arc<Server>>,
    /// What the rest is about. A change of settings starts afresh.
    spec: Option<Spec>,
    /// In a row, without a healthy run between.
    crashes: u32,
    /// How the last one ended, and when the next may start.
    last_crash: Option<(String, Instant)>,
}

impl Slot {
    /// Takes note of a server that has ended, and ends one that has hung.
    fn reap(&mut self, timing: &Timing) {
        let Some(server) = &self.server else { return };
        let hung = server.connection.state().has_hung(timing.hung);
        if hung {
            server.connection.stop("it stopped answering");
        }
        let Some((at, how)) = server
            .connection
            .state()
            .ended
            .as_ref()
            .map(|ended| (ended.at, ended.how.clone()))
        else {
            return;
        };
        if at.saturating_duration_since(server.started) >= HEALTHY_RUN || how.is_none() {
            self.crashes = 0;
        }
        tracing::info!(
            "{} ended: {}",
            server.spec.name,
            how.as_deref().unwrap_or("idle")
        );
        self.server = None;
        self.last_crash = None;
        if let Some(how) = how {
            self.crashed(how, at);
        }
    }

    /// The first restart is at once; then the wait doubles.
    fn crashed(&mut self, how: String, at: Instant) {
        let back_off = if self.crashes == 0 {
            Duration::ZERO
        } else {
            Duration::from_secs(1 << self.crashes.min(16))
        };
        self.crashes += 1;
        self.last_crash = Some((how, at + back_off.min(MAX_BACK_OFF)));
    }

    fn ended(&self) -> Option<Reason> {
        let (how, retry_at) = self.last_crash.clone().filter(|_| self.server.is_none())?;
        Some(Reason::Ended {
            how,
            retry_in: retry_at.saturating_duration_since(Instant::now()),
        })
    }

    fn start(&mut self, call: &Call, spec: &Spec) -> Result<Arc<Server>, Reason> {
        if let Some(reason) = self.ended().filter(|reason| {
            !matches!(
                reason,
                Reason::Ended {
                    retry_in: Duration::ZERO,
                    ..
                }
            )
        }) {
            return Err(reason);
        }
        let program = spec
            .program(&call.setup.search_path)
            .ok_or_else(|| Reason::NotInstalled(spec.install_hint.clone()))?;
        if !call.setup.trusted {
            return Err(Reason::Untrusted);
        }
        let cursor = call.vfs.sync()?.cursor();
        let open = |child| {
            Connection::open(child, spec, call.vfs.root().into(), call.setup.timing.idle)
                .map_err(|error| error.to_string())
        };
        let connection = (call.launch)(spec, &program)
            .map_err(|error| error.to_string())
            .and_then(open)
            .map_err(|error| Reason::Failed(format!("could not start: {error}")))?;
        let server = Server {
            spec: spec.clone(),
            connection,
            documents: Mutex::new(Documents::new(cursor)),
            started: Instant::now(),
        };
        Ok(self.server.insert(Arc::new(server)).clone())
    }
}

impl Servers {
    /// Where the name at byte `offset` of `file` is used. `mentions` lists the files in which the name occurs at all.
    pub fn references(
        &self,
        call: &Call,
        file: &Location,
        offset: usize,
        mentions: &dyn Fn() -> Vec<RelPath>,
    ) -> Result<References, Unavailable> {
        let spec = call.spec_for(file).ok_or_else(no_server)?;
        let (loaded_by, deadline) = (
            call.deadline(call.setup.timing.loading.min(call.setup.timing.answer)),
            call.deadline(call.setup.timing.answer),
        );
        let server = self.running(call, spec, true)?;
        self.ask(call, &server, loaded_by, deadline, |session| {
            references::find(session, file, offset, mentions, loaded_by, deadline)
        })
    }

    /// One result for each file, in order.
    pub fn diagnostics(
        &self,
        call: &Call,
        files: &[Location],
    ) -> Vec<Result<Checked, Unavailable>> {
        let deadline = call.deadline(call.setup.timing.answer);
        let results = by_server(
            call,
            files,
            |file| file,
            |spec, files| {
                let server = self.running(call, spec, true)?;
                self.ask(call, &server, deadline, deadline, |session| {
                    diagnostics::check(session, files, deadline)
                })
            },
        );
        results
            .into_iter()
            .map(|result| result.unwrap_or_else(|| Err(no_server())))
            .collect()
    }

    /// For each file that a warm server covers, the errors that its edit brought in. Starts no server.
    pub fn new_errors(
        &self,
        call: &Call,
        files: &[Edited],
    ) -> Vec<Option<Result<Checked, Unavailable>>> {
        let deadline = call.deadline(call.setup.timing.edit);
        let results = by_server(
            call,
            files,
            |file| file.location,
            |spec, files| {
                let server = self.running(call, spec, false)?;
                self.ask(
                    call,
                    &server,
                    call.deadline(Duration::ZERO),
                    deadline,
                    |session| diagnostics::brought_in(session, files, deadline),
                )
            },
        );
        let was_warm = |result: &Result<_, Unavailable>| {
            !matches!(
                result,
                Err(Unavailable {
                    reason: Reason::NoServer | Reason::Loading(_),
                    ..
                })
            )
        };
        results
            .into_iter()
            .map(|result| result.filter(was_warm))
            .collect()
    }

    /// Whether any server is running, which is cheap to ask.
    pub fn any_running(&self) -> bool {
        self.slots
            .try_lock()
            .is_none_or(|slots| slots.values().any(|slot| slot.server.is_some()))
    }

    pub fn status(&self, setup: &Setup) -> Vec<Status> {
        let mut slots = self.slots.lock();
        let mut status = |spec: &Spec| {
            let slot = slots.entry(spec.name.clone()).or_default();
            slot.reap(&setup.timing);
            let (state, detail) = match (
                &slot.server,
                &slot.last_crash,
                spec.program(&setup.search_path),
            ) {
                (Some(server), ..) => {
                    let state = server.connection.state();
                    let name = match (state.is_loaded(), state.silent_since) {
                        (true, Some(_)) => "silent",
                        (true, None) if state.progress.is_empty() => "ready",
                        _ => "loading",
                    };
                    (
                        name,
                        state.trouble.clone().map_or_else(
                            || state.activity().trim_matches([' ', '(', ')']).into(),
                            |(message, _)| message,
                        ),
                    )
                }
                (None, Some((how, _)), _) => ("failed", how.clone()),
                (None, None, None) => ("missing", spec.install_hint.clone()),
                (None, None, Some(_)) if !setup.trusted => {
                    ("untrusted", "run `mcp-cli trust` to let it start".into())
                }
                (None, None, Some(_)) => ("stopped", "starts when a call needs it".into()),
            };
            Status {
                name: spec.name.clone(),
                state,
                detail,
                memory: slot
                    .server
                    .as_ref()
                    .and_then(|server| server.connection.memory()),
            }
        };
        setup.specs.iter().map(&mut status).collect()
    }

    pub fn stop_all(&self) {
        let slots = std::mem::take(&mut *self.slots.lock());
        slots
            .values()
            .flat_map(|slot| &slot.server)
            .for_each(|server| server.connection.stop("the daemon is stopping"));
    }

    fn running(
        &self,
        call: &Call,
        spec: &Spec,
        may_start: bool,
    ) -> Result<Arc<Server>, Unavailable> {
        let unavailable = |reason| Unavailable {
            server: spec.name.clone(),
            reason,
        };
        let view = call.vfs.sync().map_err(|error| unavailable(error.into()))?;
        let mut slots = self.slots.lock();
        slots.retain(|name, _| {
            call.setup.trusted && call.setup.specs.iter().any(|spec| spec.name == *name)
        });
        let slot = slots.entry(spec.name.clone()).or_default();
        slot.reap(&call.setup.timing);
        let behind = |server: &Server| {
            server
                .documents
                .try_lock()
                .is_some_and(|documents| documents.too_far_behind(&view, spec, &server.connection))
        };
        slot.server.take_if(|server| behind(server));
        if slot.spec.as_ref() != Some(spec) {
            *slot = Slot {
                spec: Some(spec.clone()),
                ..Slot::default()
            };
        }
        drop(view);
        match &slot.server {
            Some(server) => Ok(server.clone()),
            None if may_start => slot.start(call, spec).map_err(unavailable),
            None => Err(no_server()),
        }
    }

    fn ask<T>(
        &self,
        call: &Call,
        server: &Server,
        loaded_by: Deadline,
        deadline: Deadline,
        work: impl FnOnce(&mut Session) -> Result<T, Reason>,
    ) -> Result<T, Unavailable> {
        let silence = || {
            let state = server.connection.state();
            let since = state.silent_since.filter(|_| state.is_loaded())?;
            Some(Reason::Silent {
                restart_in: call.setup.timing.hung.saturating_sub(since.elapsed()),
            })
        };
        // A server that has been silent since an earlier call is not waited for again.
        let result = match silence() {
            Some(reason) => Err(reason),
            None => server
                .session(call.vfs, loaded_by, deadline)
                .and_then(|mut session| work(&mut session)),
        };
        let explain = |reason| match reason {
            Reason::Busy | Reason::Loading(_) => {
                server.connection.demand_sign_of_life();
                let grace = call.deadline(Duration::from_millis(100));
                let _ = server.connection.wait(grace, |state| {
                    (!state.initialized || state.silent_since.is_none()).then_some(())
                });
                silence()
                    .filter(|_| matches!(reason, Reason::Busy))
                    .unwrap_or(reason)
            }
            Reason::Ended { .. } => {
                let mut slots = self.slots.lock();
                let slot = slots.entry(server.spec.name.clone()).or_default();
                slot.reap(&call.setup.timing);
                slot.ended().unwrap_or(reason)
            }
            other => other,
        };
        result.map_err(|reason| Unavailable {
            server: server.spec.name.clone(),
            reason: explain(reason),
        })
    }
}

fn no_server() -> Unavailable {
    Unavailable {
        server: "no language server".into(),
        reason: Reason::NoServer,
    }
}

/// Gives each server its files, side by side, and puts the results back in order. `None` has no server.
fn by_server<'f, F: Sync>(
    call: &Call,
    files: &'f [F],
    location: impl Fn(&F) -> &Location,
    work: impl Fn(&Spec, &[&'f F]) -> Result<Vec<Result<Checked, Reason>>, Unavailable> + Sync,
) -> Vec<Option<Result<Checked, Unavailable>>> {
    let mut results = vec![None; files.len()];
    std::thread::scope(|scope| {
        let start = |spec| {
            let indexes: Vec<usize> = (0..files.len())
                .filter(|&index| call.spec_for(location(&files[index])) == Some(spec))
                .collect();
            let (own, work): (Vec<&F>, _) =
                (indexes.iter().map(|&index| &files[index]).collect(), &work);
            (!own.is_empty()).then(|| (spec, indexes, scope.spawn(move || work(spec, &own))))
        };
        for (spec, indexes, thread) in call
            .setup
            .specs
            .iter()
            .filter_map(start)
            .collect::<Vec<_>>()
        {
            let answers = thread
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            for (at, index) in indexes.into_iter().enumerate() {
                let named = |reason| Unavailable {
                    server: spec.name.clone(),
                    reason,
                };
                results[index] = Some(
                    answers
                        .as_ref()
                        .map_err(Clone::clone)
                        .and_then(|answers| answers[at].clone().map_err(named)),
                );
            }
        }
    });
    results
}
