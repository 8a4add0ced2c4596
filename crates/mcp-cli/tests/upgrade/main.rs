//! User data that an earlier release wrote must keep working.
//!
//! `0.1.0.json` holds the files that release 0.1.0 left after the steps in `record.py`. Never edit
//! or regenerate it. When a release changes a stored format, run
//! `python3 record.py FOLDER_OF_ITS_PROGRAMS > VERSION.json`, and add that file to `RECORDINGS`.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use testkit::{Project, Value, json};
use xxhash_rust::xxh3::{xxh3_64, xxh3_128};

const RECORDINGS: &[&str] = &[include_str!("0.1.0.json")];
/// The folder that held `project`, `home` and `state` in `record.py`.
const RECORDED_IN: &str = "/tmp/mcp-cli-recorded";

/// The texts in stored data that depend on where the project is.
///
/// The two hashes are computed here rather than by the product, so that a change to either fails.
fn location_dependent_texts(folder: &str) -> [String; 3] {
    let root = format!("{folder}/project");
    [
        folder.to_owned(),
        format!("{:024x}", xxh3_128(root.as_bytes()) >> 32),
        format!("@{:016x}", xxh3_64(root.as_bytes())),
    ]
}

fn lay_out(recording: &str) -> Project {
    let project = Project::new();
    let recorded = location_dependent_texts(RECORDED_IN);
    let current = location_dependent_texts(project.scratch.to_str().unwrap());
    let mut recording = recording.to_owned();
    for (recorded, current) in recorded.iter().zip(&current) {
        assert!(recording.contains(recorded), "nothing is named {recorded}");
        recording = recording.replace(recorded, current);
    }
    let files: Value = serde_json::from_str(&recording).unwrap();
    for (name, file) in files.as_object().unwrap() {
        let path = project.scratch.join(name);
        project.write(&path, file["text"].as_str().unwrap());
        let mode = u32::from_str_radix(file["mode"].as_str().unwrap(), 8).unwrap();
        fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
    }
    project
}

fn upgraded_projects() -> impl Iterator<Item = Project> {
    RECORDINGS.iter().copied().map(lay_out)
}

#[test]
fn the_config_applies() {
    for project in upgraded_projects() {
        let library = project.home.join("library/a.txt");
        let writable = project.home.join("writable/a.txt");
        project.write(&library, "text");
        project.write(&writable, "");
        project.write("key.pem", "text");
        project.write(".env.test", "text");

        let mut agent = project.agent("a");
        for path in [json!(library), json!(".env.test")] {
            let file = agent.call("fs.read", json!({"path": path}));
            assert_eq!(file["content"], "text");
        }
        let refusal = agent.fail("fs.read", json!({"path": "key.pem"}));
        assert_eq!(refusal.kind, "denied");
        agent.call("tool.run", json!({"cmd": "echo new > ~/writable/a.txt"}));
        assert_eq!(project.read(writable), "new\n");

        let status = project.indexed().call("daemon.status", json!({}));
        assert!(status["watcher"]["degraded"].is_string(), "{status}");
        let servers = status["language_servers"].as_array().unwrap();
        let has_server = |name: &str| servers.iter().any(|server| server["name"] == name);
        assert!(has_server("toy") && !has_server("gopls"), "{status}");
    }
}

#[test]
fn tools_keep_their_secrets_and_state() {
    for project in upgraded_projects() {
        for (tool, secret) in [("installed", "installed.SHOP_KEY"), ("own", "SHOP_KEY")] {
            let call = |words: &[&str]| project.cli(&[&["tool", "call", tool], words].concat());
            // The marker names the stored value that the handler printed.
            assert_eq!(call(&["key"]).ok(), format!("[masked:{secret}]\n"));
            assert_eq!(call(&["memo"]).ok(), format!("memo of {tool}"));
            let list = call(&["add", "second"]).ok();
            assert_eq!(list, format!("first of {tool}\nsecond\n"));
        }
    }
}

#[test]
fn an_installed_tool_keeps_its_source_and_grants() {
    for project in upgraded_projects() {
        // No answer can be given here, so a question about a lost grant would fail the command.
        let report = project.cli(&["tool", "update"]).ok();
        let source = project.scratch.join("source");
        let expected = format!("Updated installed from {}", source.display());
        assert!(report.starts_with(&expected), "{report}");
    }
}

#[test]
fn an_update_keeps_changes_that_an_old_record_cannot_show() {
    for project in upgraded_projects() {
        project.write(project.state.join("tools/installed/notes"), "mine");
        let report = project.cli(&["tool", "update"]).ok();
        let backup = project.state.join("tools/.backups/installed.1");
        assert!(report.contains(backup.to_str().unwrap()), "{report}");
        assert_eq!(project.read(backup.join("notes")), "mine");
    }
}

#[test]
fn trust_holds_and_covers_no_more_than_it_did() {
    for project in upgraded_projects() {
        project.write("a.toy", "");
        let reply = project.cli(&["code", "diagnostics", "a.toy"]).ok();
        assert!(reply.contains("toy started"), "{reply}");

        let manifest = ".mcp-cli/tools/own/folder.yaml";
        project.write(manifest, project.read(manifest) + "network: true\n");
        let refusal = project.cli(&["tool", "call", "own", "key"]).stderr;
        assert!(refusal.contains("mcp-cli trust"), "{refusal}");
    }
}

#[test]
fn doctor_reports_the_missing_hook_and_install_adds_it() {
    for project in upgraded_projects() {
        let settings = project.home.join(".claude/settings.json");
        let bridge = testkit::program("mcp-cli-bridge");
        let entry = testkit::json!({"mcpServers": {"mcp-cli": {"command": bridge}}});
        project.write(project.home.join(".claude.json"), entry.to_string());
        let has_hook = project.read(&settings).contains("--claude-hook");
        let lacks_hook = || {
            project
                .cli(&["doctor"])
                .stdout
                .contains("hook for this mcp-cli is missing")
        };
        assert!(has_hook || lacks_hook());
        project.cli(&["install", "--target", "claude-code"]).ok();
        assert!(!lacks_hook());
        project.cli(&["uninstall", "--target", "claude-code"]).ok();
        assert!(!settings.exists());
    }
}

#[test]
fn uninstall_restores_the_agents_files() {
    for project in upgraded_projects() {
        // A file that the user has changed since is restored key by key, not from its backup.
        let codex = project.home.join(".codex/config.toml");
        project.write(&codex, project.read(&codex) + "\n[mine]\nkept = 1\n");
        project.cli(&["uninstall", "--target", "all"]).ok();
        let restored = "# Mine.\n[features]\nshell_tool = true\n\n[mine]\nkept = 1\n";
        assert_eq!(project.read(codex), restored);
        let claude = project.read(project.home.join(".claude.json"));
        assert_eq!(claude, "{\n  \"theme\": \"dark\"\n}\n");
        assert!(!project.home.join(".claude").exists());

        let in_project = ["uninstall", "--target", "cursor", "--scope", "project"];
        project.cli(&in_project).ok();
        assert!(!project.path(".cursor").exists());
    }
}

#[test]
fn undo_restores_the_projects_files() {
    for project in upgraded_projects() {
        // The recording ends with transaction 4, which undid transaction 3.
        for undone in ["undid transaction 2\n", "undid transaction 1\n"] {
            let reply = project.cli(&["edit", "--undo"]).ok();
            assert!(reply.starts_with(undone), "{reply}");
        }
        assert_eq!(project.read("edited.txt"), "one\ntwo\nthree\n");
        assert_eq!(project.read("moved.txt"), "moved\n");
        assert_eq!(project.read("deleted.sh"), "echo deleted\n");
        let permissions = project.path("deleted.sh").metadata().unwrap().permissions();
        assert_eq!(permissions.mode() & 0o777, 0o755);
        assert!(!project.path("renamed.txt").exists() && !project.path("new").exists());
    }
}
