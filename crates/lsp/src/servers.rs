//! Shares the servers of one project between calls, and routes each file to its server.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use vfs::{Location, RelPath};

use crate::connection::Deadline;
use crate::diagnostics::{self, Edited, PerFile};
use crate::environment;
use crate::error::{Reason, Unavailable};
use crate::meanings::{self, Meaning, Mention};
use crate::references::{self, References};
use crate::report::Checked;
use crate::server::Server;
use crate::session::Session;
use crate::setup::{Call, Setup};
use crate::slot::{Slot, Status};
use crate::spec::{Key, Spec, Toolchain};

/// After a timeout, a server has this long to answer a ping before it is reported as silent.
const PING_GRACE: Duration = Duration::from_millis(100);

/// The servers of one project. Dropping this ends them all.
#[derive(Default)]
pub struct Servers {
    slots: Mutex<BTreeMap<Key, Slot>>,
}

impl Servers {
    /// Finds the uses of the name at byte `offset` of `file`. `mentions` must list the files in
    /// which the name occurs at all.
    pub fn references(
        &self,
        call: &Call,
        file: &Location,
        offset: usize,
        mentions: &dyn Fn() -> Vec<RelPath>,
    ) -> Result<References, Unavailable> {
        let (spec, timing) = (
            &*call.spec_for(&file.real).ok_or_else(no_server)?,
            call.setup.timing,
        );
        let loaded_by = call.deadline(timing.loading.min(timing.answer));
        let deadline = call.deadline(timing.answer);
        let found = self.ask(call, spec, true, [loaded_by, deadline], |session| {
            references::find(session, file, offset, mentions, loaded_by)
        });
        found.map_err(|reason| Unavailable::new(&spec.name, reason))
    }

    /// Says what each of `mentions` means, given that `symbols` are definitions of `name`. This
    /// never starts a server, and takes at most a third of the time that an answer may.
    pub fn meanings(
        &self,
        call: &Call,
        name: &str,
        symbols: &[Mention],
        mentions: &[Mention],
    ) -> Vec<Meaning> {
        let files = Vec::from_iter(symbols.iter().map(|it| it.file));
        self.meanings_to(
            call,
            call.setup.timing.answer / 3,
            &files,
            name,
            symbols,
            mentions,
        )
    }

    /// Works as [`Self::meanings`] does, but asks the servers of `files` for up to `wait`.
    /// `symbols` may be empty.
    pub fn meanings_to(
        &self,
        call: &Call,
        wait: Duration,
        files: &[&Location],
        name: &str,
        symbols: &[Mention],
        mentions: &[Mention],
    ) -> Vec<Meaning> {
        let mut meanings = vec![Meaning::Unknown; mentions.len()];
        let deadline = call.deadline(wait);
        let specs = files.iter().filter_map(|it| call.spec_for(&it.real));
        for spec in BTreeMap::from_iter(specs.map(|it| (it.name.clone(), it))).values() {
            let is_served = |it: &Mention| spec.serves(&it.file.real);
            let symbols = Vec::from_iter(symbols.iter().copied().filter(is_served));
            let served = mentions.iter().copied().zip(&mut meanings);
            let mut served = Vec::from_iter(served.filter(|(it, _)| is_served(it)));
            if served.is_empty() {
                continue;
            }
            served.iter_mut().for_each(|it| *it.1 = Meaning::NotAsked);
            // After a failure, the remaining mentions stay as not asked about.
            let _ = self.ask(call, spec, false, [deadline; 2], |session| {
                meanings::resolve(session, name, &symbols, &mut served)
            });
        }
        meanings
    }

    /// Returns one result for each file, in order.
    pub fn diagnostics(
        &self,
        call: &Call,
        files: &[Location],
    ) -> Vec<Result<Checked, Unavailable>> {
        let deadlines = [call.deadline(call.setup.timing.answer); 2];
        let check = |spec: &Spec, files: &[&Location]| {
            self.ask(call, spec, true, deadlines, |it| {
                diagnostics::check(it, files)
            })
        };
        by_server(call, files, |file| file, check)
    }

    /// Returns the errors that an edit introduced in each file, or `None` for a file whose server
    /// is not running and loaded. This never starts a server.
    pub fn new_errors(
        &self,
        call: &Call,
        files: &[Edited],
        wait: Duration,
    ) -> Vec<Option<Result<Checked, Unavailable>>> {
        let deadlines = [Duration::ZERO, wait].map(|it| call.deadline(it));
        let check = |spec: &Spec, files: &[&Edited]| {
            self.ask(call, spec, false, deadlines, |it| {
                diagnostics::new_errors(it, files)
            })
        };
        let if_warm = |result: Result<_, Unavailable>| match &result {
            Err(why) if matches!(why.reason, Reason::NoServer | Reason::Loading(_)) => None,
            _ => Some(result),
        };
        let results = by_server(call, files, |file| file.location, check);
        results.into_iter().map(if_warm).collect()
    }

    /// Returns whether the server of `file` is running and has loaded the project.
    pub fn is_ready_for(&self, call: &Call, file: &Location) -> bool {
        let spec = call.spec_for(&file.real);
        let server = spec.and_then(|it| self.running(call, &it, false).ok());
        server.is_some_and(|it| it.connection.state().is_loaded())
    }

    /// Returns whether any server may be running. This never blocks.
    pub fn any_running(&self) -> bool {
        let slots = self.slots.try_lock();
        slots.is_none_or(|slots| slots.values().any(|slot| slot.server.is_some()))
    }

    /// Describes each server that is set up, once for each environment that it has been used in.
    pub fn status(&self, setup: &Setup) -> Vec<Status> {
        let (mut slots, mut all) = (self.slots.lock(), Vec::new());
        for spec in &setup.specs {
            let used = slots.iter_mut().filter(|((name, _), _)| *name == spec.name);
            let used = Vec::from_iter(used.map(|(_, slot)| {
                let fitted = slot.spec.clone().filter(|it| it.environment.is_some());
                slot.status(fitted.as_ref().unwrap_or(spec), setup)
            }));
            if used.is_empty() && spec.toolchain != Toolchain::NativeTypeScript {
                all.push(Slot::default().status(spec, setup));
            }
            all.extend(used);
        }
        all
    }

    /// Describes the servers that `files` need, each with the number of files that it serves.
    pub fn needed_by<'a>(
        &self,
        call: &Call,
        files: impl Iterator<Item = &'a RelPath>,
    ) -> Vec<(Status, usize)> {
        let mut needed = BTreeMap::new();
        for spec in files.filter_map(|it| call.spec_for(&call.vfs.root().join(it.as_path()))) {
            needed.entry(spec.key()).or_insert((spec, 0)).1 += 1;
        }
        let mut slots = self.slots.lock();
        let status = |(key, (spec, files)): (Key, (Arc<Spec>, usize))| {
            let slot = slots.entry(key).or_default();
            (slot.status(&spec, call.setup), files)
        };
        needed.into_iter().map(status).collect()
    }

    pub fn stop_all(&self) {
        let slots = std::mem::take(&mut *self.slots.lock());
        for server in slots.values().flat_map(|slot| &slot.server) {
            server.connection.stop("the daemon is stopping");
        }
    }

    /// Returns the server for `spec`, after dropping every server that should no longer run.
    fn running(&self, call: &Call, spec: &Spec, may_start: bool) -> Result<Arc<Server>, Reason> {
        let (view, setup) = (call.vfs.sync()?, call.setup);
        let mut slots = self.slots.lock();
        let is_allowed = |name: &str| setup.trusted && setup.specs.iter().any(|it| it.name == name);
        for ((name, _), slot) in slots.extract_if(.., |(name, _), _| !is_allowed(name)) {
            if slot.server.is_some() {
                tracing::info!("stopping {name}: it is no longer enabled or trusted");
            }
        }
        let slot = slots.entry(spec.key()).or_default();
        slot.reap(setup.timing.hung);
        if slot
            .server
            .take_if(|it| it.is_far_behind(&view.unrestricted()))
            .is_some()
        {
            tracing::info!("restarting {}: too many files have changed", spec.name);
        }
        if slot.spec.as_ref() != Some(spec) {
            if std::mem::take(slot).server.is_some() {
                tracing::info!("restarting {}: its settings have changed", spec.name);
            }
            slot.spec = Some(spec.clone());
        }
        drop(view);
        let packages = environment::stamps(spec, call.vfs, &setup.search_path);
        if std::mem::replace(&mut slot.packages, packages) != slot.packages
            && slot.server.take().is_some()
        {
            tracing::info!(
                "restarting {}: packages were installed or removed",
                spec.name
            );
        }
        if slot.hidden != call.hidden && !may_start {
            return Err(Reason::NoServer);
        }
        if slot.hidden != call.hidden && slot.server.take().is_some() {
            tracing::info!(
                "restarting {}: other files are hidden from this call",
                spec.name
            );
        }
        match &slot.server {
            Some(server) => Ok(server.clone()),
            None if may_start => slot.start(call, spec),
            None => Err(Reason::NoServer),
        }
    }

    /// Runs `work` once the server has loaded. If that times out, finds out whether it has hung.
    pub(crate) fn ask<T>(
        &self,
        call: &Call,
        spec: &Spec,
        may_start: bool,
        [loaded_by, deadline]: [Deadline; 2],
        work: impl FnOnce(&mut Session) -> Result<T, Reason>,
    ) -> Result<T, Reason> {
        let (server, hung) = (self.running(call, spec, may_start)?, call.setup.timing.hung);
        let silence = || server.connection.state().silence(hung);
        // A server that has been silent since an earlier call is not waited for again.
        silence().map_or(Ok(()), Err)?;
        let session = Session::begin(&server, call.vfs, loaded_by, deadline);
        let result = session.and_then(|mut session| work(&mut session));
        if let Err(Reason::Busy | Reason::Loading(_)) = result {
            server
                .connection
                .start_hang_timer(call.deadline(PING_GRACE));
        }
        result.map_err(|reason| match reason {
            Reason::Busy => silence().unwrap_or(reason),
            Reason::Ended { .. } => {
                let mut slots = self.slots.lock();
                let slot = slots.entry(spec.key()).or_default();
                slot.reap(hung);
                slot.crash().unwrap_or(reason)
            }
            other => other,
        })
    }
}

pub(crate) fn no_server() -> Unavailable {
    Unavailable::new("no language server", Reason::NoServer)
}

/// Gives each server its files, on a thread of its own, and returns the results in the files' order.
pub(crate) fn by_server<F: Sync>(
    call: &Call,
    files: &[F],
    location: impl Fn(&F) -> &Location,
    work: impl Fn(&Spec, &[&F]) -> PerFile + Sync,
) -> Vec<Result<Checked, Unavailable>> {
    let mut results = vec![None; files.len()];
    let mut groups = BTreeMap::new();
    for (file, result) in files.iter().zip(&mut results) {
        let spec = call.spec_for(&location(file).real);
        if let Some(spec) = spec.filter(|it| it.diagnoses) {
            let (_, group) = groups.entry(spec.key()).or_insert((spec, Vec::new()));
            group.push((file, result));
        }
    }
    std::thread::scope(|scope| {
        for (spec, group) in groups.into_values() {
            let (files, results): (Vec<_>, Vec<_>) = group.into_iter().unzip();
            let work = &work;
            scope.spawn(move || {
                let answers = work(&spec, &files).unwrap_or_else(|it| vec![Err(it); files.len()]);
                for (result, answer) in results.into_iter().zip(answers) {
                    *result = Some(answer.map_err(|reason| Unavailable::new(&spec.name, reason)));
                }
            });
        }
    });
    let or_no_server = |result: Option<_>| result.unwrap_or_else(|| Err(no_server()));
    results.into_iter().map(or_no_server).collect()
}
