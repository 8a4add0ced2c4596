//! Where each agent keeps its configuration.

use std::path::PathBuf;

use super::settings::{
    claude_code, claude_code_permissions, codex, gemini, opencode, server, typed_server,
};
use super::{Agent, ConfigFile};
use crate::Machine;

pub static AGENTS: [Agent; 8] = [
    Agent {
        id: "claude-code",
        title: "Claude Code",
        by_default: true,
        program: "claude",
        servers: "mcpServers",
        files: &[
            ConfigFile {
                user: |m| m.folder("CLAUDE_CONFIG_DIR", "").join(".claude.json"),
                project: Some(|m| m.project.join(".mcp.json")),
                settings: claude_code,
            },
            ConfigFile {
                user: |m| {
                    m.folder("CLAUDE_CONFIG_DIR", ".claude")
                        .join("settings.json")
                },
                project: Some(|m| m.project.join(".claude/settings.local.json")),
                settings: claude_code_permissions,
            },
        ],
        plain: Some("Claude Code's own rules decide on the other tools."),
        preferred: Some("Claude Code's own Grep and Glob are denied."),
        project_hint: None,
    },
    Agent {
        id: "codex",
        title: "Codex",
        by_default: true,
        program: "codex",
        servers: "mcp_servers",
        files: &[ConfigFile {
            user: |m| m.folder("CODEX_HOME", ".codex").join("config.toml"),
            project: Some(|m| m.project.join(".codex/config.toml")),
            settings: codex,
        }],
        plain: Some("Codex asks before a tool that writes."),
        preferred: Some(
            "Codex's own shell is off, and so are its instructions on escalating shell commands.",
        ),
        project_hint: Some(
            "Codex reads this file only in a project that you have told it to trust.",
        ),
    },
    Agent {
        id: "cursor",
        title: "Cursor",
        program: "cursor",
        files: &[ConfigFile {
            user: |m| m.home.join(".cursor/mcp.json"),
            project: Some(|m| m.project.join(".cursor/mcp.json")),
            settings: typed_server,
        }],
        ..OTHER
    },
    Agent {
        id: "vscode",
        title: "VS Code",
        program: "code",
        servers: "servers",
        files: &[ConfigFile {
            user: |m| application_settings(m).join("Code/User/mcp.json"),
            project: Some(|m| m.project.join(".vscode/mcp.json")),
            settings: typed_server,
        }],
        ..OTHER
    },
    Agent {
        id: "gemini",
        title: "Gemini CLI",
        program: "gemini",
        files: &[ConfigFile {
            user: |m| {
                m.folder("GEMINI_CLI_HOME", "")
                    .join(".gemini/settings.json")
            },
            project: Some(|m| m.project.join(".gemini/settings.json")),
            settings: gemini,
        }],
        preferred: Some("Gemini CLI keeps its own tools."),
        project_hint: Some(
            "Gemini CLI reads this file only in a folder that you have told it to trust.",
        ),
        ..OTHER
    },
    Agent {
        id: "opencode",
        title: "opencode",
        program: "opencode",
        servers: "mcp",
        files: &[ConfigFile {
            user: |m| opencode_file(xdg_config(m).join("opencode")),
            project: Some(|m| opencode_file(m.project.clone())),
            settings: opencode,
        }],
        plain: Some("opencode asks before edit and run, unless your own rules cover them."),
        preferred: Some("opencode's own grep and glob are denied."),
        ..OTHER
    },
    Agent {
        id: "windsurf",
        title: "Windsurf",
        program: "windsurf",
        files: &[ConfigFile {
            user: |m| m.home.join(".codeium/windsurf/mcp_config.json"),
            project: None,
            settings: server,
        }],
        ..OTHER
    },
    Agent {
        id: "zed",
        title: "Zed",
        program: "zed",
        servers: "context_servers",
        files: &[ConfigFile {
            user: |m| xdg_config(m).join("zed/settings.json"),
            project: Some(|m| m.project.join(".zed/settings.json")),
            settings: server,
        }],
        ..OTHER
    },
];

const OTHER: Agent = Agent {
    id: "",
    title: "",
    by_default: false,
    program: "",
    servers: "mcpServers",
    files: &[],
    plain: None,
    preferred: None,
    project_hint: None,
};

fn opencode_file(folder: PathBuf) -> PathBuf {
    Some(folder.join("opencode.jsonc"))
        .filter(|file| file.exists())
        .unwrap_or_else(|| folder.join("opencode.json"))
}

fn xdg_config(machine: &Machine) -> PathBuf {
    machine.folder("XDG_CONFIG_HOME", ".config")
}

fn application_settings(machine: &Machine) -> PathBuf {
    if cfg!(target_os = "macos") {
        machine.home.join("Library/Application Support")
    } else {
        xdg_config(machine)
    }
}
