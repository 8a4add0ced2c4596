//! What Codex's file should hold.

use serde_json::json;

use super::request::{Mode, Request};
use super::server::server;
use crate::setting::Setting;

pub const EFFECTS: [&str; 3] = [
    "Codex asks before a tool that writes.",
    "Codex's own shell is off, and so are its instructions on escalating shell commands.",
    "Codex's own shell and view_image are off, and so are its instructions on escalating shell \
     commands. It keeps apply_patch, which no setting turns off.",
];

/// Codex gives a server little more than HOME and PATH. `run` passes the
/// bridge's environment on, so builds need these too.
#[rustfmt::skip]
const FORWARDED: &[&str] = &[
    "MCP_CLI_HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME",
    "CARGO_HOME", "CARGO_TARGET_DIR", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN", "RUSTFLAGS",
    "GOPATH", "GOROOT", "GOMODCACHE", "GOFLAGS",
    "VIRTUAL_ENV", "CONDA_PREFIX", "PYENV_ROOT", "PYENV_VERSION", "PYTHONPATH",
    "NODE_PATH", "NODE_OPTIONS", "JAVA_HOME", "GEM_HOME", "GEM_PATH", "DOTNET_ROOT",
    "CC", "CXX", "CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS", "PKG_CONFIG_PATH", "LD_LIBRARY_PATH", "SDKROOT",
    "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "all_proxy", "no_proxy",
    "SSL_CERT_FILE", "SSL_CERT_DIR", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "CARGO_HTTP_CAINFO",
    "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "PIP_CERT",
];

pub fn settings(request: &Request) -> Vec<Setting> {
    let mut settings = server(request);
    settings.extend(
        FORWARDED
            .iter()
            .map(|name| Setting::item(&request.key("env_vars"), *name)),
    );
    // Without this, the tools hide behind a search step and go unused.
    settings.push(Setting::value(
        &request.key("omit_tools_from"),
        json!(["deferred", "code_mode"]),
    ));
    let later_tools = if request.includes(Mode::PreferMcp) {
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
            &request.key(&format!("tools.{}.approval_mode", tool.name)),
            "approve",
        )
    }));
    settings.push(Setting::value("features.mcp_tool_list_changed", true));
    // That feature would otherwise print a warning at each start.
    settings.push(Setting::default("suppress_unstable_features_warning", true));
    if request.includes(Mode::PreferMcp) {
        settings.push(Setting::value("features.shell_tool", false));
        // They tell the model how to escalate shell commands, in some 800 tokens a turn.
        settings.push(Setting::value("include_permissions_instructions", false));
    }
    if request.includes(Mode::OnlyMcp) {
        settings.push(Setting::value("features.view_image", false));
    }
    settings
}
