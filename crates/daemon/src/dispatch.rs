//! Leads from a method's name and JSON to its handler, and back.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

use protocol::Method;
use protocol::methods::Effect;
use protocol::methods::mcp::{CallContext, McpCall};
use serde::Serialize;
use serde::de::DeserializeOwned;
use vfs::Cancel;
use workspace::{Error, Kind, Meter, Request, Result};

use crate::sessions::Session;
use crate::state::Daemon;

/// These methods work whatever `config.toml` holds. See [`Request::begin`].
const ABOUT_THE_DAEMON: [&str; 5] = [
    "ping",
    "daemon.status",
    "daemon.memory",
    "metrics",
    "mcp.list",
];

/// What the few handlers get that need more than the workspace.
pub(crate) struct Context<'a> {
    pub daemon: &'a Daemon,
    pub session: &'a Session,
    pub request: Request<'a>,
    methods: &'a Methods,
}

impl Context<'_> {
    /// Returns this context for a tool's call from the place that `caller` describes.
    pub fn of_tool(&self, caller: &CallContext) -> Result<Self> {
        Ok(Self {
            request: self.request.in_context(caller)?,
            ..*self
        })
    }

    /// Calls another method for `--tools rpc`, under the rules that `caller` describes.
    pub fn call_as_tool(
        &self,
        method: &str,
        params: &str,
        caller: &CallContext,
        reply: &mut Vec<u8>,
    ) -> Result<()> {
        let call = Call {
            method,
            params,
            cancel: self.request.cancel,
            tool_caller: Some(caller),
        };
        self.methods.call(self.daemon, self.session, call, reply)
    }
}

pub(crate) struct Call<'a> {
    pub method: &'a str,
    pub params: &'a str,
    pub cancel: &'a Cancel,
    /// This is given when the method is called as a tool.
    pub tool_caller: Option<&'a CallContext>,
}

type Handler = Box<dyn Fn(&Context, &str, &mut Vec<u8>) -> Result<()> + Send + Sync>;

#[derive(Default)]
pub(crate) struct Methods(HashMap<&'static str, Handler>);

impl Methods {
    pub fn add<M: Method + 'static>(
        &mut self,
        handler: fn(&Request, M::Params) -> Result<M::Reply>,
    ) -> &mut Self {
        self.insert::<M>(move |context, params| handler(&context.request, params))
    }

    pub fn add_with_context<M: Method + 'static>(
        &mut self,
        handler: fn(&Context, M::Params) -> Result<M::Reply>,
    ) -> &mut Self {
        self.insert::<M>(handler)
    }

    fn insert<M: Method>(
        &mut self,
        handler: impl Fn(&Context, M::Params) -> Result<M::Reply> + Send + Sync + 'static,
    ) -> &mut Self {
        let typed = move |context: &Context, params: &str, reply: &mut Vec<u8>| {
            if M::EFFECT == Effect::Writes {
                context.request.check_may_write(M::NAME)?;
            }
            let start = reply.len();
            append_result(reply, &handler(context, parse_params(M::NAME, params)?)?)?;
            match M::NAME {
                // A tool's reply is masked before it is cut to size.
                McpCall::NAME => Ok(()),
                _ => context.request.mask_json(reply, start),
            }
        };
        self.0.insert(M::NAME, Box::new(typed));
        self
    }

    #[cfg(test)]
    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    /// Appends the method's result to `reply` as JSON. It blocks, and a panic fails this call alone.
    pub fn call(
        &self,
        daemon: &Daemon,
        session: &Session,
        call: Call,
        reply: &mut Vec<u8>,
    ) -> Result<()> {
        let Call {
            method,
            params,
            cancel,
            tool_caller,
        } = call;
        let handler = self.0.get(method).ok_or_else(|| unknown_method(method))?;
        let (meter, started, workspace) = (Meter::default(), Instant::now(), &daemon.workspace);
        let run = || {
            let about_the_daemon = ABOUT_THE_DAEMON.contains(&method);
            let request =
                Request::begin(workspace, &session.caller, cancel, &meter, about_the_daemon)?;
            request.check_cancelled()?;
            let context = Context {
                daemon,
                session,
                request,
                methods: self,
            };
            match tool_caller {
                Some(caller) => handler(&context.of_tool(caller)?, params, reply),
                None => handler(&context, params, reply),
            }
        };
        let result = catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|_| {
            let log = workspace.home.log_file(workspace.root());
            let message = format!(
                "{method} hit a bug in mcp-cli. Please report it, with {}",
                log.display()
            );
            Err(Error::new(Kind::Internal, message))
        });
        daemon.metrics.record(
            method,
            started.elapsed(),
            result.as_ref().err().map(|it| it.kind),
            &meter,
        );
        if let Some((name, succeeded)) = meter.endpoint.get() {
            let (name, failure) = (
                format!("registry.call {name}"),
                (!succeeded).then_some(Kind::Io),
            );
            daemon
                .metrics
                .record(&name, started.elapsed(), failure, &meter);
        }
        result.map_err(|error| workspace.masked_error(error))
    }
}

/// Results are mostly long texts, which sonic-rs escapes about three times as fast as serde_json.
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
    use protocol::methods::fs::{FsScan, FsSnapshot, SnapshotReply};

    use super::*;

    #[test]
    fn a_panic_fails_its_own_call_and_no_other() {
        let (state, root) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let home = config::Home::at(state.path().into());
        let daemon = Daemon::open(home, &root.path().canonicalize().unwrap()).unwrap();
        let mut methods = Methods::default();
        methods.add::<FsScan>(|request, _| {
            let _held_while_unwinding = request.view()?;
            panic!("a bug")
        });
        methods.add::<FsSnapshot>(|request, _| {
            Ok(SnapshotReply {
                cursor: request.view()?.cursor().to_string(),
            })
        });
        let call = |method| {
            let call = Call {
                method,
                params: "{}",
                cancel: &Cancel::new(),
                tool_caller: None,
            };
            methods.call(&daemon, &Session::anonymous(), call, &mut Vec::new())
        };
        let error = call("fs.scan").unwrap_err();
        assert_eq!(error.kind, Kind::Internal);
        assert!(
            error.message.starts_with("fs.scan hit a bug") && error.message.ends_with("daemon.log")
        );
        call("fs.snapshot").unwrap();
        assert_eq!(daemon.metrics.report()["fs.scan"].errors, 1);
    }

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
