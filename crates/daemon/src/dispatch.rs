//! From a method's name and JSON to its handler, and back.

use std::collections::HashMap;
use std::ops::Deref;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

use protocol::Method;
use protocol::methods::Effect;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tools::{Call, Error, Kind, Meter, Result, Session};
use vfs::Cancel;

use crate::state::Daemon;

/// What a handler gets. It derefs to the call, the workspace and the project.
pub(crate) struct Context<'a> {
    pub(crate) daemon: &'a Daemon,
    pub(crate) call: Call<'a>,
}

impl<'a> Deref for Context<'a> {
    type Target = Call<'a>;

    fn deref(&self) -> &Call<'a> {
        &self.call
    }
}

type Handler = Box<dyn Fn(&Context, &str, &mut Vec<u8>) -> Result<()> + Send + Sync>;

#[derive(Default)]
pub(crate) struct Methods(HashMap<&'static str, Handler>);

impl Methods {
    pub(crate) fn add<M: Method + 'static>(
        &mut self,
        handler: fn(&Context, M::Params) -> Result<M::Reply>,
    ) -> &mut Self {
        let typed = move |context: &Context, params: &str, reply: &mut Vec<u8>| {
            if M::EFFECT == Effect::Writes {
                context.session.check_may_write(M::NAME)?;
            }
            append_result(reply, &handler(context, parse_params(M::NAME, params)?)?)
        };
        self.0.insert(M::NAME, Box::new(typed));
        self
    }

    #[cfg(test)]
    pub(crate) fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }
}

/// Results are mostly long texts, which this escapes about three times as fast as serde_json.
fn append_result(reply: &mut Vec<u8>, result: &impl Serialize) -> Result<()> {
    sonic_rs::to_writer(reply, result)
        .map_err(|error| Error::new(Kind::Internal, format!("cannot encode JSON: {error}")))
}

pub(crate) fn parse_params<P: DeserializeOwned>(method: &str, params: &str) -> Result<P> {
    let bad = |reason: &dyn std::fmt::Display| {
        Error::new(
            Kind::BadParams,
            format!("bad parameters for {method}: {reason}"),
        )
    };
    match params {
        "[]" => parse_params(method, "{}"),
        _ if !params.starts_with('{') => Err(bad(&"they must be an object")),
        _ => serde_json::from_str(params).map_err(|error| {
            // A position in the parameters' JSON means nothing to the caller.
            let reason = error.to_string();
            bad(&reason
                .rsplit_once(" at line ")
                .map_or(&*reason, |(reason, _)| reason))
        }),
    }
}

/// These work whatever `config.toml` holds, so that a fault in it can be found. Being quick, and
/// often polled, they do not hold up the index's build either.
const ABOUT_THE_DAEMON: [&str; 4] = ["ping", "daemon.status", "metrics", "mcp.list"];

/// Appends the method's result to `reply` as JSON. Blocks; a panic fails this call alone.
pub(crate) fn call(
    daemon: &Daemon,
    session: &Session,
    cancel: &Cancel,
    method: &str,
    params: &str,
    reply: &mut Vec<u8>,
) -> Result<()> {
    let handler = daemon
        .methods
        .0
        .get(method)
        .ok_or_else(|| unknown_method(method))?;
    let (meter, started) = (Meter::default(), Instant::now());
    let run = || {
        let is_about_the_daemon = ABOUT_THE_DAEMON.contains(&method);
        let _before_indexing = (!is_about_the_daemon).then(|| daemon.workspace.search.urgent());
        let workspace = &daemon.workspace;
        let (config, policy) = workspace.settings(!is_about_the_daemon)?;
        let vfs = workspace
            .vfs
            .with_policy(policy.with_environment(session.env.clone()));
        let call = Call {
            workspace: &daemon.workspace,
            session,
            cancel,
            meter: &meter,
            config,
            git: workspace.git.with_vfs(vfs.clone()),
            sandbox: workspace.run.sandbox.with_options(vfs.policy().sandbox()),
            vfs,
        };
        call.check_cancelled()?;
        handler(&Context { daemon, call }, params, reply)
    };
    let result = catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|_| {
        let log = daemon.workspace.home.log_file(daemon.workspace.root());
        Err(Error::new(
            Kind::Internal,
            format!(
                "{method} hit a bug in mcp-cli. Please report it, with {}",
                log.display()
            ),
        ))
    });
    daemon
        .metrics
        .record(method, started.elapsed(), result.is_ok(), &meter);
    result
}

fn unknown_method(method: &str) -> Error {
    let names = || protocol::methods::all().map(|known| known.name);
    let hint = match protocol::nearest(&method[..method.floor_char_boundary(100)], names()) {
        Some(name) => format!("Did you mean {name}?"),
        None => format!("There are: {}", names().collect::<Vec<_>>().join(", ")),
    };
    Error::new(
        Kind::UnknownMethod,
        format!("there is no method {method}. {hint}"),
    )
}

#[cfg(test)]
mod tests {
    /// Frames are cut to fit by serde_json's lengths.
    #[test]
    fn results_are_encoded_exactly_as_serde_json_does() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let length = random.usize(..100);
            let letter = |_| match random.u8(..4) {
                0 => random.char(..),
                _ => random.char(..'\u{80}'),
            };
            let text: String = (0..length).map(letter).collect();
            let result = serde_json::json!({ &text: [&text, null, 0.25, u64::MAX, -1] });
            let mut ours = Vec::new();
            super::append_result(&mut ours, &result).unwrap();
            assert_eq!(ours, serde_json::to_vec(&result).unwrap());
        }
    }
}
