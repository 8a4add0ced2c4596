//! The `registry` methods.

use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use protocol::frame::{self, MAX_PAYLOAD_BYTES};
use protocol::methods::Empty;
use protocol::methods::mcp::ToolSet;
use protocol::methods::registry::*;
use registry::manifest::EndpointKind;
use registry::views;
use serde_json::Value;
use vfs::RelPath;
use workspace::{Error, Request, Result};

use crate::dispatch::{Context, Methods};

/// The base64 of this many bytes fits a frame.
const MAX_BINARY_BYTES: usize = MAX_PAYLOAD_BYTES / 4 * 3;
/// Pages name this as the mount point when the caller gives none.
const DEFAULT_MOUNT: &str = ".livefolders";

pub(super) fn register(methods: &mut Methods) {
    methods
        .add::<RegistryList>(list)
        .add::<RegistrySchema>(schema)
        .add_with_context::<RegistryCall>(call)
        .add::<RegistryServer>(|request, params| {
            let tools = request.server_tools(&*request.registry_tool(&params.tool)?)?;
            Ok(ServerReply { tools })
        })
        .add::<RegistryEntries>(entries)
        .add::<RegistryRead>(read)
        .add::<RegistryWrite>(write)
        .add::<RegistryRemove>(|request, params| {
            request.registry_tree(DEFAULT_MOUNT).remove(&params.path)?;
            Ok(Empty {})
        });
}

fn list(request: &Request, _: Empty) -> Result<ListReply> {
    let catalog = request.registry_catalog();
    let show = |path: &Path| request.show(&RelPath::within(request.root(), path));
    let errors = catalog.errors.iter().map(|error| ManifestError {
        tool: error.tool.clone(),
        path: show(&error.path),
        line: error.line,
        message: error.to_string(),
    });
    let tools = catalog
        .tools
        .iter()
        .map(|tool| describe(tool, show(&tool.dir)));
    Ok(ListReply {
        tools: tools.collect(),
        errors: errors.collect(),
    })
}

fn describe(tool: &registry::Tool, path: String) -> Tool {
    let (origin, record) = match &tool.origin {
        registry::Origin::User => (Origin::User, None),
        registry::Origin::Installed(record) => (Origin::Installed, Some(record)),
        registry::Origin::Project => (Origin::Project, None),
    };
    let endpoints = tool.manifest.visible().map(|endpoint| Endpoint {
        name: endpoint.name.clone(),
        kind: entry_kind(endpoint.kind),
        description: endpoint.description.clone().unwrap_or_default(),
    });
    Tool {
        name: tool.name.clone(),
        description: tool.manifest.description.clone().unwrap_or_default(),
        version: tool.manifest.version.clone(),
        path,
        origin,
        source: record.map(|record| record.shown_source()),
        commit: record.and_then(|record| record.commit.clone()),
        grants: tool.grants.describe(),
        endpoints: endpoints.collect(),
        server: tool.manifest.mcp.as_ref().map(|it| it.name.clone()),
    }
}

fn entry_kind(kind: EndpointKind) -> EntryKind {
    match kind {
        EndpointKind::WriteInvoke => EntryKind::WriteInvoke,
        EndpointKind::ReadInvoke => EntryKind::ReadInvoke,
        EndpointKind::Passthrough => EntryKind::Passthrough,
        EndpointKind::Readonly => EntryKind::Readonly,
    }
}

fn schema(request: &Request, params: SchemaParams) -> Result<SchemaReply> {
    let tools = match &params.tool {
        Some(name) => vec![request.registry_tool(name)?],
        None => request.registry_catalog().tools,
    };
    let definitions =
        |set, key| views::definitions_json(&tools::registry::definitions(&tools, set), key);
    let each = |page: fn(&registry::Tool) -> String| {
        Vec::from_iter(tools.iter().map(|it| page(it))).join("\n")
    };
    let text = match params.format {
        Format::Anthropic => definitions(ToolSet::Agent, "input_schema"),
        Format::Mcp => definitions(ToolSet::Agent, "inputSchema"),
        Format::Unified => definitions(ToolSet::Unified, "input_schema"),
        Format::Manifest => {
            views::system_prompt(&tools, params.mount.as_deref().unwrap_or(DEFAULT_MOUNT))
        }
        Format::HowTo => each(views::how_to),
        Format::Json => each(views::schema_json),
    };
    Ok(SchemaReply { text })
}

fn call(
    Context {
        request, session, ..
    }: &Context,
    params: CallParams,
) -> Result<CallReply> {
    let input = match params.input {
        Some(Value::String(text)) if params.base64 => Some(from_base64("input", &text)?),
        Some(Value::String(text)) => Some(text.into_bytes()),
        other => other.map(|value| value.to_string().into_bytes()),
    };
    let outcome = request.call_endpoint(
        &*request.registry_tool(&params.tool)?,
        &params.endpoint,
        input.as_deref(),
    )?;
    let ok = outcome.is_ok();
    let bytes = outcome.unwrap_or_else(|failure| failure.to_string().into_bytes());
    let text = match params.base64 {
        true => BASE64_STANDARD.encode(&bytes).into(),
        false => String::from_utf8_lossy(&bytes),
    };
    if session.tools == ToolSet::Rpc
        && let Some(output) = tools::registry::overflow_notice(request, &text)
    {
        return Ok(CallReply {
            ok,
            output,
            truncated: true,
        });
    }
    // The limit is a multiple of four, so base64 is cut between its groups.
    let output = frame::fitting_prefix(&text, MAX_PAYLOAD_BYTES / 4 * 4);
    Ok(CallReply {
        ok,
        output: output.to_owned(),
        truncated: output.len() < text.len(),
    })
}

fn entries(request: &Request, params: PathParams) -> Result<EntriesReply> {
    let found = request.registry_tree(DEFAULT_MOUNT).entries(&params.path)?;
    let entries = found.into_iter().map(|it| Entry {
        name: it.name,
        kind: it.kind.map_or(EntryKind::Folder, entry_kind),
        size: it.size,
    });
    Ok(EntriesReply {
        entries: entries.collect(),
    })
}

fn read(request: &Request, params: ReadParams) -> Result<ReadReply> {
    let mount = params.mount.as_deref().unwrap_or(DEFAULT_MOUNT);
    // One byte too many shows that the reply is cut.
    let length = params
        .length
        .unwrap_or(usize::MAX)
        .min(MAX_BINARY_BYTES + 1);
    let bytes = request.registry_read(mount, &params.path, params.offset.unwrap_or(0), length)?;
    let data = BASE64_STANDARD.encode(&bytes[..bytes.len().min(MAX_BINARY_BYTES)]);
    Ok(ReadReply {
        data,
        truncated: bytes.len() > MAX_BINARY_BYTES,
    })
}

fn write(request: &Request, params: WriteParams) -> Result<WriteReply> {
    let data = &from_base64("data", &params.data)?;
    request.check_unmasked(&params.path, data)?;
    let change = registry::FileChange {
        truncate: params.truncate,
        offset: params.offset,
        data,
    };
    Ok(WriteReply {
        size: request
            .registry_tree(DEFAULT_MOUNT)
            .write(&params.path, change)?,
    })
}

fn from_base64(parameter: &str, text: &str) -> Result<Vec<u8>> {
    let decoded = BASE64_STANDARD.decode(text);
    decoded.map_err(|error| Error::bad_params(format!("{parameter} is not base64: {error}")))
}
