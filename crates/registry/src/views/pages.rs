//! The synthesized pages of the mount's layout.

use std::borrow::Cow;
use std::sync::Arc;

use serde_json::{Value, json};

use crate::catalog::Tool;
use crate::manifest::{Endpoint, EndpointKind, InputKind, Manifest};

pub const GUIDE: &str = include_str!("guide.md");
pub const CREATE_TOOL: &str = include_str!("create_tool.md");

/// `index.md`.
pub fn index(tools: &[Arc<Tool>]) -> String {
    let lines: String = tools
        .iter()
        .map(|tool| format!("- **{}**{}\n", tool.name, dashed(summary(tool))))
        .collect();
    format!("# LiveFolders Tools\n\n{lines}\nRead `tools/NAME/how_to.md` to use a tool.\n")
}

/// `system_prompt.md`, for a registry mounted at `mount`.
pub fn system_prompt(tools: &[Arc<Tool>], mount: &str) -> String {
    let mut page = format!(
        "Tools are files under {mount}/tools: run the commands below, with your input for NAME, and reply with the answer only.\n"
    );
    for tool in tools {
        page += &format!("\n{}{}\n", tool.name, dashed(summary(tool)));
        for endpoint in tool.manifest.actions() {
            let path = format!("{mount}/tools/{}/{}", tool.name, endpoint.name);
            let path = shell_word(&path);
            page += &match endpoint.kind {
                EndpointKind::WriteInvoke => format!("  echo NAME > {path} && cat {path}"),
                _ => format!("  cat {path}"),
            };
            if let Some(description) = &endpoint.description {
                page += &format!("  # {}", one_line(description));
            }
            page.push('\n');
        }
    }
    page
}

/// A tool's `how_to.md`: the author's if there is one, else one made from the manifest.
pub fn how_to(tool: &Tool) -> String {
    if let Some(page) = authored_how_to(tool) {
        return page;
    }
    let manifest = &tool.manifest;
    let mut sections = vec![format!(
        "# {}",
        manifest.name.as_ref().unwrap_or(&tool.name)
    )];
    sections.extend(
        manifest
            .description
            .as_deref()
            .map(|text| text.trim().to_owned()),
    );
    let mut section = |title: &str, lines: Vec<String>| {
        if !lines.is_empty() {
            sections.push(format!("## {title}\n\n{}", lines.join("\n")));
        }
    };
    section(
        "Files",
        manifest
            .visible()
            .map(|endpoint| endpoint_line(manifest, endpoint))
            .collect(),
    );
    let secrets = manifest.env.iter().map(|variable| {
        let note = match &variable.default {
            _ if variable.required => " *(required)*".to_owned(),
            Some(default) => format!(" (default: `{default}`)"),
            None => String::new(),
        };
        format!(
            "- `{}`{}{note}",
            variable.name,
            dashed(variable.description.as_deref().map(one_line))
        )
    });
    section("Required secrets", secrets.collect());
    sections.push("`schema.json` describes these endpoints for programs.\n".into());
    sections.join("\n\n")
}

fn authored_how_to(tool: &Tool) -> Option<String> {
    let bytes = crate::files::read(tool, "how_to.md").ok()??;
    Some(vfs::text::decode(&bytes).text.into_owned())
}

fn endpoint_line(manifest: &Manifest, endpoint: &Endpoint) -> String {
    let mut line = format!("- **{}** (`{}`)", endpoint.name, endpoint.kind.as_str());
    if let Some(handler) = &endpoint.handler {
        line += &format!(" — handler: `{}`", one_line(handler));
    }
    let mut facts = Vec::new();
    if let Some(input) = manifest.input_of(endpoint) {
        let kind = match input.kind {
            InputKind::String => "plain text",
            InputKind::Json => "JSON",
            InputKind::None => "no payload",
        };
        let hint = input
            .description
            .as_deref()
            .map(|text| format!(" ({})", one_line(text)));
        facts.push(format!("input: {kind}{}", hint.unwrap_or_default()));
        facts.extend(input.min_length.map(|min| format!("min_length: {min}")));
        facts.extend(input.max_length.map(|max| format!("max_length: {max}")));
        facts.extend(
            input
                .pattern
                .as_ref()
                .map(|pattern| format!("pattern: `{pattern}`")),
        );
        facts.extend(
            input
                .schema
                .as_ref()
                .map(|schema| format!("schema: `{}`", json!(schema))),
        );
    }
    facts.extend(
        endpoint
            .state_file
            .as_ref()
            .map(|path| format!("state_file: `{}`", path.display())),
    );
    facts.extend(
        listed_pipe(manifest, endpoint).map(|stages| format!("pipe: [{}]", stages.join(", "))),
    );
    line.extend(facts.iter().map(|fact| format!(", {fact}")));
    if endpoint.kind.is_invokable() {
        line += &format!(" → its last run is in `{}.log`", endpoint.name);
    }
    line
}

/// A pipe's stages, unless that would name a hidden one.
fn listed_pipe<'a>(manifest: &Manifest, endpoint: &'a Endpoint) -> Option<&'a Vec<String>> {
    let visible = |name: &String| manifest.endpoint(name).is_some_and(|stage| !stage.hidden);
    endpoint
        .pipe
        .as_ref()
        .filter(|stages| stages.iter().all(visible))
}

/// A tool's `schema.json`.
pub fn schema_json(tool: &Tool) -> String {
    let manifest = &tool.manifest;
    let describe = |endpoint: &Endpoint| {
        let fields = [
            ("name", json!(endpoint.name)),
            ("kind", json!(endpoint.kind)),
            ("description", json!(endpoint.description)),
            ("input", json!(manifest.input_of(endpoint))),
            ("state_file", json!(endpoint.state_file)),
            ("pipe", json!(listed_pipe(manifest, endpoint))),
        ];
        fields
            .into_iter()
            .filter(|(_, value)| !value.is_null())
            .collect::<Value>()
    };
    super::pretty(json!({
        "name": manifest.name.as_deref().unwrap_or("unknown"),
        "description": manifest.description.as_deref().unwrap_or_default(),
        "endpoints": manifest.actions().map(describe).collect::<Value>(),
    }))
}

fn summary(tool: &Tool) -> Option<String> {
    match &tool.manifest.description {
        Some(description) => Some(one_line(description)),
        None => authored_how_to(tool)?
            .lines()
            .map(one_line)
            .find(|line| !line.is_empty()),
    }
}

fn dashed(text: Option<String>) -> String {
    text.map(|text| format!(" — {text}")).unwrap_or_default()
}

fn one_line(text: &str) -> String {
    text.trim()
        .lines()
        .map(str::trim)
        .collect::<Vec<_>>()
        .join(" ")
}

/// These commands get pasted into a shell, where a name must stay a name.
fn shell_word(text: &str) -> Cow<'_, str> {
    if text
        .chars()
        .all(|character| character.is_alphanumeric() || "_-./+@:,".contains(character))
    {
        text.into()
    } else {
        format!("'{}'", text.replace('\'', r"'\''")).into()
    }
}
