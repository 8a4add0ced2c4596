//! Where each agent keeps its configuration.

use std::path::PathBuf;

use super::agent::{Agent, ConfigFile};
use super::server::{server, typed_server, zed_server};
use super::{claude_code, codex, gemini, opencode};
use crate::Machine;
use crate::tool_rules::ToolRules;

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
                settings: claude_code::entry,
            },
            ConfigFile {
                user: |m| claude_code::folder(m).join("settings.json"),
                project: Some(|m| m.project.join(".claude/settings.local.json")),
                settings: claude_code::settings,
            },
        ],
        effects: Some(claude_code::EFFECTS),
        unenforced: claude_code::unenforced,
        plugin: claude_code::plugin,
        ..OTHER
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
            settings: codex::settings,
        }],
        effects: Some(codex::EFFECTS),
        project_hint: Some(
            "Codex reads this file only in a project that you have told it to trust.",
        ),
        ..OTHER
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
        files: &[
            ConfigFile {
                user: |m| gemini::user_folder(m).join("settings.json"),
                project: Some(|m| m.project.join(".gemini/settings.json")),
                settings: gemini::settings,
            },
            ConfigFile {
                user: |m| gemini::user_folder(m).join("policies/mcp-cli.toml"),
                project: None,
                settings: gemini::policy,
            },
        ],
        effects: Some(gemini::EFFECTS),
        tool_rules: gemini::tool_rules,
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
            user: |m| opencode::file_in(&opencode::user_folder(m)),
            project: Some(|m| opencode::file_in(&m.project)),
            settings: opencode::settings,
        }],
        effects: Some(opencode::EFFECTS),
        tool_rules: opencode::tool_rules,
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
            user: |m| m.xdg_config().join("zed/settings.json"),
            project: Some(|m| m.project.join(".zed/settings.json")),
            settings: zed_server,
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
    effects: None,
    tool_rules: |_, _, _| Ok(ToolRules::default()),
    unenforced: |_| Vec::new(),
    plugin: |_| None,
    project_hint: None,
};

fn application_settings(machine: &Machine) -> PathBuf {
    if cfg!(target_os = "macos") {
        machine.home.join("Library/Application Support")
    } else {
        machine.xdg_config()
    }
}
