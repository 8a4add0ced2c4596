//! One root's daemon, started and reconnected to as needed.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use client::Endpoint;
use protocol::methods::daemon::SessionParams;
use protocol::{Error, Kind, Method};
use tokio::sync::{Mutex, Notify};

use crate::link::{Failure, Link};

const STOP_TIMEOUT: Duration = Duration::from_secs(10);

pub(crate) struct Daemon {
    endpoint: Endpoint,
    session: SessionParams,
    state: Mutex<State>,
    tools_changed: Arc<Notify>,
}

#[derive(Default)]
struct State {
    link: Option<Arc<Link>>,
    /// When and why connecting last failed. The calls that waited for that attempt share its error.
    failure: Option<(Instant, Error)>,
}

impl Daemon {
    /// `tools_changed` is notified whenever this daemon's tools may differ from before.
    pub(crate) fn new(
        endpoint: Endpoint,
        session: SessionParams,
        tools_changed: Arc<Notify>,
    ) -> Arc<Self> {
        Arc::new(Self {
            endpoint,
            session,
            state: Mutex::default(),
            tools_changed,
        })
    }

    pub(crate) fn root(&self) -> &Path {
        &self.endpoint.root
    }

    /// Only a call that is `repeatable` is sent again after it may have been carried out.
    pub(crate) async fn call<M: Method>(
        &self,
        params: &M::Params,
        repeatable: bool,
    ) -> Result<M::Reply, Error> {
        for _ in 0..client::ATTEMPTS {
            let link = self.connect().await?;
            match link.call::<M>(params).await {
                Ok(reply) => return Ok(reply),
                // We never await a call that we cancelled, so the daemon is stopping.
                Err(Failure::Error(error)) if error.kind == Kind::Cancelled => {
                    if !repeatable {
                        return Err(client::outcome_unknown());
                    }
                    tokio::time::timeout(STOP_TIMEOUT, link.closed()).await.ok();
                }
                Err(Failure::Error(error)) => return Err(error),
                Err(Failure::Lost) if !repeatable => return Err(client::outcome_unknown()),
                Err(Failure::Hung(hang)) if !repeatable => return Err(hang.outcome_unknown()),
                Err(Failure::Hung(hang)) if !hang.allows_retry() => return Err(hang.unavailable()),
                Err(Failure::Lost | Failure::Hung(_) | Failure::NotSent) => {}
            }
        }
        Err(client::keeps_stopping(&self.endpoint.log_file()))
    }

    pub(crate) async fn connect(&self) -> Result<Arc<Link>, Error> {
        let asked = Instant::now();
        let mut state = self.state.lock().await;
        if let Some(link) = state.link.as_ref().filter(|link| link.is_open()) {
            return Ok(link.clone());
        }
        if let Some((_, error)) = state.failure.as_ref().filter(|(at, _)| *at > asked) {
            return Err(error.clone());
        }
        let resumed = state.link.is_some();
        let (endpoint, session) = (
            self.endpoint.clone(),
            SessionParams {
                resumed,
                ..self.session.clone()
            },
        );
        let opened = tokio::task::spawn_blocking(move || endpoint.open(&session)).await;
        let connection = opened
            .map_err(|error| Error::new(Kind::Internal, error))?
            .inspect_err(|error| state.failure = Some((Instant::now(), error.clone())))?;
        let link = Link::new(connection, self.tools_changed.clone())
            .map_err(|error| Error::new(Kind::Unavailable, error))?;
        if resumed {
            self.tools_changed.notify_one();
        }
        Ok(state.link.insert(Arc::new(link)).clone())
    }
}
