//! What each agent's files should hold.

use serde_json::json;

use super::{Request, Scope};
use crate::SERVER;
use crate::setting::Setting;

/// Codex gives a server little more than HOME and PATH. `run` passes the
/// bridge's environment on, so builds need these too. None holds a credential.
#[rustfmt::skip]
const CODEX_FORWARDS: &[&str] = &[
    "MCP_CLI_HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME",
    "CARGO_HOME", "CARGO_TARGET_DIR", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN", "RUSTFLAGS",
    "GOPATH", "GOROOT", "GOMODCACHE", "GOFLAGS",
    "VIRTUAL_ENV", "CONDA_PREFIX", "PYENV_ROOT", "PYENV_VERSION", "PYTHONPATH",
    "NODE_PATH", "NODE_OPTIONS", "JAVA_HOME", "GEM_HOME", "GEM_PATH", "DOTNET_ROOT",
    "CC", "CXX", "CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS", "PKG_CONFIG_PATH", "LD_LIBRARY_PATH", "SDKROOT",
];

pub fn server(request: &Request) -> Vec<Setting> {
    let args = request.key("args");
    let mut settings = vec![
        Setting::value(&request.key("command"), request.command),
        Setting::default(&args, json!([])),
    ];
    settings.extend(request.flags().map(|flag| Setting::item(&args, flag)));
    settings
}

pub fn typed_server(request: &Request) -> Vec<Setting> {
    [
        vec![Setting::value(&request.key("type"), "stdio")],
        server(request),
    ]
    .concat()
}

pub fn claude_code(request: &Request) -> Vec<Setting> {
    // Without `alwaysLoad`, the tools hide behind a search step and go unused.
    [
        typed_server(request),
        vec![Setting::value(&request.key("alwaysLoad"), true)],
    ]
    .concat()
}

pub fn claude_code_permissions(request: &Request) -> Vec<Setting> {
    let allow = |tool: &str| Setting::item("permissions.allow", format!("mcp__{SERVER}__{tool}"));
    let mut settings: Vec<_> = request.approved().map(allow).collect();
    if request.options.prefer_mcp {
        settings.push(allow("*"));
        settings.extend(["Grep", "Glob"].map(|tool| Setting::item("permissions.deny", tool)));
    }
    if request.options.scope == Scope::Project {
        settings.push(Setting::item("enabledMcpjsonServers", SERVER));
    }
    settings
}

pub fn codex(request: &Request) -> Vec<Setting> {
    let mut settings = server(request);
    settings.extend(
        CODEX_FORWARDS
            .iter()
            .map(|name| Setting::item(&request.key("env_vars"), *name)),
    );
    // Without this, the tools hide behind a search step and go unused.
    settings.push(Setting::value(
        &request.key("omit_tools_from"),
        json!(["deferred", "code_mode"]),
    ));
    let later_tools = if request.options.prefer_mcp {
        "approve"
    } else {
        "writes"
    };
    settings.push(Setting::value(
        &request.key("default_tools_approval_mode"),
        later_tools,
    ));
    settings.extend(request.approved().map(|tool| {
        Setting::value(
            &request.key(&format!("tools.{tool}.approval_mode")),
            "approve",
        )
    }));
    settings.push(Setting::value("features.mcp_tool_list_changed", true));
    if request.options.prefer_mcp {
        settings.push(Setting::value("features.shell_tool", false));
        // They tell the model how to escalate shell commands, in some 800 tokens a turn.
        settings.push(Setting::value("include_permissions_instructions", false));
    }
    settings
}

pub fn gemini(request: &Request) -> Vec<Setting> {
    let mut settings = server(request);
    if request.options.prefer_mcp {
        settings.push(Setting::value(&request.key("trust"), true));
    }
    settings
}

pub fn opencode(request: &Request) -> Vec<Setting> {
    let command: Vec<&str> = [request.command]
        .into_iter()
        .chain(request.flags())
        .collect();
    let mut settings = vec![
        Setting::value(&request.key("type"), "local"),
        Setting::value(&request.key("command"), command),
    ];
    let rule = |tool: &str| format!("permission.{SERVER}_{tool}");
    if request.options.prefer_mcp {
        settings.push(Setting::value(&rule("*"), "allow"));
        settings
            .extend(["permission.grep", "permission.glob"].map(|key| Setting::value(key, "deny")));
    } else {
        // opencode runs any tool unasked, unless a rule says otherwise.
        let writers = request.offered().filter(|tool| !tool.is_read_only());
        settings.extend(writers.map(|tool| Setting::default(&rule(tool.name), "ask")));
    }
    settings
}
