//! The `registry` methods, and the registry's MCP tools.

mod files;
mod listing;
mod mcp;
mod overflow;

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use protocol::frame::{self, MAX_PAYLOAD_BYTES};
use protocol::methods::registry::{
    CallParams, CallReply, RegistryCall, RegistryEntries, RegistryList, RegistryRead,
    RegistryRemove, RegistrySchema, RegistryWrite,
};
use registry::{Caller, Outcome, Places, Registry, Tool};
use serde_json::Value;
use tools::{Error, Kind, Result, Service, Workspace};

use crate::dispatch::{Context, Methods};

pub(super) use mcp::{call_tool, definitions};

/// The most bytes whose base64 fits a frame.
const MAX_BINARY_BYTES: usize = MAX_PAYLOAD_BYTES / 4 * 3;
/// Stands for the mount point when the caller names none.
const DEFAULT_MOUNT: &str = ".livefolders";

pub(super) fn register(methods: &mut Methods) {
    methods
        .add::<RegistryList>(listing::list)
        .add::<RegistrySchema>(listing::schema)
        .add::<RegistryCall>(call)
        .add::<RegistryEntries>(files::entries)
        .add::<RegistryRead>(files::read)
        .add::<RegistryWrite>(files::write)
        .add::<RegistryRemove>(files::remove);
}

pub(crate) struct Engine {
    registry: Arc<Registry>,
}

impl Engine {
    /// `on_change` tells open bridges that the tool list changed.
    pub(crate) fn open(
        workspace: &Workspace,
        on_change: impl Fn() + Send + Sync + 'static,
    ) -> Self {
        let (home, root) = (&workspace.home, workspace.root());
        let places = Places::new(home.path(), root, &home.trust_file(root));
        let registry = Arc::new(Registry::new(
            places,
            std::env::current_exe().unwrap_or_default(),
        ));
        if let Err(error) = registry.watch(on_change) {
            tracing::warn!("changes to tools will not be announced: {error}");
        }
        Self { registry }
    }
}

impl Service for Engine {
    fn shut_down(&self) {
        self.registry.shut_down();
    }
}

fn engine<'a>(context: &Context<'a>) -> &'a Registry {
    &context.daemon.registry.registry
}

fn call(context: &Context, params: CallParams) -> Result<CallReply> {
    let input = match params.input {
        Some(Value::String(text)) if params.base64 => Some(from_base64("input", &text)?),
        Some(Value::String(text)) => Some(text.into_bytes()),
        other => other.map(|value| value.to_string().into_bytes()),
    };
    let tool = engine(context).tool(&params.tool).map_err(convert)?;
    let outcome = run(context, &tool, &params.endpoint, input.as_deref())?;
    let ok = outcome.is_ok();
    let bytes = outcome.unwrap_or_else(|failure| failure.to_string().into_bytes());
    let (output, truncated) =
        if let Some(notice) = overflow::of_rpc_tool(context, &bytes, params.base64) {
            (notice, true)
        } else if params.base64 {
            to_base64(&bytes)
        } else {
            let text = String::from_utf8_lossy(&bytes);
            let fitting = frame::fitting_prefix(&text, MAX_PAYLOAD_BYTES);
            (fitting.to_owned(), fitting.len() < text.len())
        };
    Ok(CallReply {
        ok,
        output,
        truncated,
    })
}

fn run(context: &Context, tool: &Tool, endpoint: &str, input: Option<&[u8]>) -> Result<Outcome> {
    let caller = Caller {
        policy: context.vfs.policy(),
        cancel: context.cancel,
        timeout: context.config.registry.timeout,
        sandbox: &context.sandbox,
    };
    engine(context)
        .call(tool, endpoint, input, caller)
        .map_err(convert)
}

/// The names of the built-in tools, which a folder's tool must not take.
fn reserved_names() -> Vec<String> {
    let built_in = protocol::tools::all()
        .iter()
        .map(|tool| tool.name.to_owned());
    built_in
        .chain(protocol::tools::rpc_tools().map(|(name, _)| name))
        .collect()
}

fn from_base64(parameter: &str, text: &str) -> Result<Vec<u8>> {
    (BASE64_STANDARD.decode(text)).map_err(|error| {
        Error::new(
            Kind::BadParams,
            format!("{parameter} is not base64: {error}"),
        )
    })
}

/// As much as fits a frame, and whether more was left.
fn to_base64(bytes: &[u8]) -> (String, bool) {
    (
        BASE64_STANDARD.encode(&bytes[..bytes.len().min(MAX_BINARY_BYTES)]),
        bytes.len() > MAX_BINARY_BYTES,
    )
}

fn convert(error: registry::Error) -> Error {
    use registry::Error as E;
    let kind = match error {
        E::NotFound(_) => Kind::NotFound,
        E::Denied(_) => Kind::Denied,
        E::Invalid(_) => Kind::BadParams,
        E::TooLarge(_) => Kind::TooLarge,
        E::Manifest(_) => Kind::BadConfig,
        E::Cancelled => Kind::Cancelled,
        E::Fetch { .. } | E::Io { .. } => Kind::Io,
    };
    Error::new(kind, error)
}
