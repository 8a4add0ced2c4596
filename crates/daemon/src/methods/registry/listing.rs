//! `registry.list` and `registry.schema`.

use protocol::methods::Empty;
use protocol::methods::registry::{
    Endpoint, EntryKind, Format, ListReply, ManifestError, Origin, SchemaParams, SchemaReply, Tool,
};
use registry::manifest::EndpointKind;
use registry::views::{self, Style};
use tools::Result;
use vfs::RelPath;

use super::{DEFAULT_MOUNT, convert, engine, reserved_names};
use crate::dispatch::Context;

pub(super) fn list(context: &Context, _: Empty) -> Result<ListReply> {
    let catalog = engine(context).catalog();
    let show = |path: &std::path::Path| {
        RelPath::from_path(path.strip_prefix(context.root()).unwrap_or(path)).to_string()
    };
    let errors = catalog.faults.iter().map(|fault| ManifestError {
        tool: fault.tool.clone(),
        path: show(&fault.path),
        line: fault.line,
        message: fault.to_string(),
    });
    Ok(ListReply {
        tools: catalog
            .tools
            .iter()
            .map(|tool| describe(tool, show(&tool.dir)))
            .collect(),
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
    }
}

pub(super) fn entry_kind(kind: EndpointKind) -> EntryKind {
    match kind {
        EndpointKind::WriteInvoke => EntryKind::WriteInvoke,
        EndpointKind::ReadInvoke => EntryKind::ReadInvoke,
        EndpointKind::Passthrough => EntryKind::Passthrough,
        EndpointKind::Readonly => EntryKind::Readonly,
    }
}

pub(super) fn schema(context: &Context, params: SchemaParams) -> Result<SchemaReply> {
    let tools = match &params.tool {
        Some(name) => vec![engine(context).tool(name).map_err(convert)?],
        None => engine(context).catalog().tools,
    };
    let definitions = |style, key| {
        views::definitions_json(&views::definitions(&tools, style, &reserved_names()), key)
    };
    let each = |page: fn(&registry::Tool) -> String| {
        tools
            .iter()
            .map(|tool| page(tool))
            .collect::<Vec<_>>()
            .join("\n")
    };
    let text = match params.format {
        Format::Anthropic => definitions(Style::Native, "input_schema"),
        Format::Mcp => definitions(Style::Native, "inputSchema"),
        Format::Unified => definitions(Style::Unified, "input_schema"),
        Format::Manifest => {
            views::system_prompt(&tools, params.mount.as_deref().unwrap_or(DEFAULT_MOUNT))
        }
        Format::HowTo => each(views::how_to),
        Format::Json => each(views::schema_json),
    };
    Ok(SchemaReply { text })
}
