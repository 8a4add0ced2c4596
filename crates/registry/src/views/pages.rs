//! Generates the pages that a mount shows.

use std::sync::Arc;

use serde_json::{Value, json};

use policy::shell_word;

use crate::files;
use crate::manifest::{Endpoint, EndpointKind, InputKind, Manifest};
use crate::tool::Tool;

pub const GUIDE: &str = include_str!("guide.md");
pub const CREATE_TOOL: &str = include_str!("create_tool.md");

/// Generates `index.md`.
pub fn index(tools: &[Arc<Tool>]) -> String {
    let line = |tool: &Arc<Tool>| format!("- **{}**{}\n", tool.name, dashed(summary(tool)));
    let lines: String = tools.iter().map(line).collect();
    format!("# LiveFolders Tools\n\n{lines}\nRead `tools/NAME/how_to.md` to use a tool.\n")
}

/// Generates `system_prompt.md` for a registry mounted at `mount`.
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

/// Returns the author's `how_to.md` if there is one, or else generates one from the manifest.
pub fn how_to(tool: &Tool) -> String {
    if let Some(page) = authored_how_to(tool) {
        return page;
    }
    let manifest = &tool.manifest;
    let title = manifest.name.as_ref().unwrap_or(&tool.name);
    let mut sections = vec![format!("# {title}")];
    sections.extend(manifest.description.as_ref().map(|it| it.trim().to_owned()));
    let mut section = |title: &str, lines: Vec<String>| {
        if !lines.is_empty() {
            sections.push(format!("## {title}\n\n{}", lines.join("\n")));
        }
    };
    let endpoints = manifest.visible().map(|it| endpoint_line(manifest, it));
    section("Files", endpoints.collect());
    let secrets = manifest.env.iter().map(|variable| {
        let note = match &variable.default {
            _ if variable.required => " *(required)*".to_owned(),
            Some(default) => format!(" (default: `{default}`)"),
            None => String::new(),
        };
        let about = dashed(variable.description.as_deref().map(one_line));
        format!("- `{}`{about}{note}", variable.name)
    });
    section("Required secrets", secrets.collect());
    sections.push("`schema.json` describes these endpoints for programs.\n".into());
    sections.join("\n\n")
}

/// Many manifests declare a readonly `how_to.md` and ship none. This returns the page for that file.
pub(crate) fn declared_how_to(tool: &Tool, name: &str) -> Option<String> {
    let is_readonly = || files::kind_of_file(tool, name) == Some(EndpointKind::Readonly);
    (name == "how_to.md" && is_readonly()).then(|| how_to(tool))
}

fn authored_how_to(tool: &Tool) -> Option<String> {
    let bytes = files::read(tool, "how_to.md").ok()??;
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
        let hint = input.description.as_deref().map(one_line);
        let hint = hint.map(|text| format!(" ({text})")).unwrap_or_default();
        facts.push(format!("input: {kind}{hint}"));
        facts.extend(input.min_length.map(|min| format!("min_length: {min}")));
        facts.extend(input.max_length.map(|max| format!("max_length: {max}")));
        facts.extend(input.pattern.as_ref().map(|it| format!("pattern: `{it}`")));
        if let Some(schema) = &input.schema {
            facts.push(format!("schema: `{}`", json!(schema)));
        }
    }
    if let Some(path) = &endpoint.state_file {
        facts.push(format!("state_file: `{}`", path.display()));
    }
    if let Some(stages) = listed_pipe(manifest, endpoint) {
        facts.push(format!("pipe: [{}]", stages.join(", ")));
    }
    line.extend(facts.iter().map(|fact| format!(", {fact}")));
    if endpoint.kind.is_invokable() {
        line += &format!(" → its last run is in `{}.log`", endpoint.name);
    }
    for text in endpoint.description.iter().flat_map(|it| it.trim().lines()) {
        line += format!("\n  {text}").trim_end_matches(' ');
    }
    line
}

/// Returns a pipe's stages, unless one of them is hidden.
fn listed_pipe<'a>(manifest: &Manifest, endpoint: &'a Endpoint) -> Option<&'a Vec<String>> {
    let visible = |name: &String| manifest.endpoint(name).is_some_and(|stage| !stage.hidden);
    endpoint.pipe.as_ref().filter(|it| it.iter().all(visible))
}

/// Generates a tool's `schema.json`.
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
        Value::from_iter(fields.into_iter().filter(|(_, value)| !value.is_null()))
    };
    super::schema::pretty(json!({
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
    Vec::from_iter(text.trim().lines().map(str::trim)).join(" ")
}
