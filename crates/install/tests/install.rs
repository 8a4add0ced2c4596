//! Installs into a scratch home folder, and reads the files back with other parsers.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::PathBuf;

use mcp_cli_install::{
    AGENTS, Agent, Cleanup, Error, Machine, Mode, Options, Plan, Registration, Scope, State,
    registrations, remove_unused_copy,
};
use serde_json::{Value, json};

const CODEX: &str = ".codex/config.toml";
const CLAUDE: &str = ".claude.json";
const PERMISSIONS: &str = ".claude/settings.json";
const OPENCODE: &str = ".config/opencode/opencode.json";
const GEMINI: &str = ".gemini/settings.json";
const POLICY: &str = ".gemini/policies/mcp-cli.toml";

const COPY: &str = ".local/share/mcp-cli/bin/mcp-cli-bridge";
const NPX: &str = ".npm/_npx/1f/node_modules/a/bin";

const PLAIN: Options = Options {
    scope: Scope::User,
    mode: Mode::Plain,
    read_only: false,
};
const PREFER: Options = Options {
    mode: Mode::PreferMcp,
    ..PLAIN
};
const ONLY: Options = Options {
    mode: Mode::OnlyMcp,
    ..PLAIN
};
const READ_ONLY: Options = Options {
    read_only: true,
    ..PLAIN
};

struct Home {
    machine: Machine,
    _folder: tempfile::TempDir,
}

fn agent(id: &str) -> &'static Agent {
    mcp_cli_install::AGENTS
        .iter()
        .find(|agent| agent.id == id)
        .unwrap()
}

impl Home {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let [home, project, bin] =
            ["home", "project", "b\"i n"].map(|name| folder.path().join(name));
        for each in [&home, &project, &bin] {
            fs::create_dir(each).unwrap();
        }
        let bridge = bin.join("mcp-cli-bridge");
        fs::write(&bridge, "").unwrap();
        let machine = Machine {
            home,
            state: folder.path().join("state"),
            working_folder: project.clone(),
            project,
            bridge,
            path: Vec::new(),
            variable: |_| None,
        };
        Self {
            machine,
            _folder: folder,
        }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.machine.home.join(name)
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    fn text(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn value(&self, name: &str) -> Value {
        let text = self.text(name);
        let text = text.trim_start_matches('\u{feff}');
        if name.ends_with(".toml") {
            toml_edit::de::from_str(text).unwrap()
        } else {
            jsonc_parser::parse_to_serde_value(text, &Default::default()).unwrap()
        }
    }

    fn try_install(&self, id: &str, options: Options) -> Result<Plan, Error> {
        let mut plan = Plan::install(&self.machine, agent(id), options)?;
        plan.commit().map(|()| plan)
    }

    fn install(&self, id: &str, options: Options) -> Plan {
        self.try_install(id, options).unwrap()
    }

    fn refusal(&self, id: &str) -> String {
        self.try_install(id, PLAIN)
            .err()
            .expect("a refusal")
            .to_string()
    }

    fn uninstall(&self, id: &str, scope: Scope) -> Plan {
        let mut plan = Plan::uninstall(&self.machine, agent(id), scope).unwrap();
        plan.commit().unwrap();
        plan
    }

    fn registration(&self) -> Registration {
        registrations(&self.machine).remove(0)
    }

    fn move_bridge(&mut self) {
        let moved = self.path("mcp-cli-bridge");
        fs::rename(&self.machine.bridge, &moved).unwrap();
        self.machine.bridge = moved;
    }

    /// Makes this `mcp-cli` one whose programs lie in `folder`, and each hold `build`.
    fn run_from(&mut self, folder: &str, build: &str) {
        for name in ["mcp-cli", "mcp-cli-bridge", "mcp-cli-daemon"] {
            self.write(&format!("{folder}/{name}"), build);
        }
        self.machine.bridge = self.path(folder).join("mcp-cli-bridge");
        self.machine.path = vec![self.path(folder)];
    }

    fn lose_receipts(&self) {
        fs::remove_dir_all(&self.machine.state).unwrap();
    }
}

/// Configurations as people keep them: an agent, a file and its text.
const SAMPLES: &[(&str, &str, &str)] = &[
    ("codex", CODEX, ""),
    ("codex", CODEX, "# only a comment\n"),
    (
        "codex",
        CODEX,
        "model = 'x' # mine\n\n[mcp_servers.other]\ncommand = \"y\"\n# args = [\"z\"]\n",
    ),
    (
        "codex",
        CODEX,
        "mcp_servers = { other = { command = \"y\" } }\nfeatures = { a = true }\n",
    ),
    (
        "codex",
        CODEX,
        "mcp_servers.other.command = \"y\"\nfeatures.shell_tool = true\n",
    ),
    (
        "codex",
        CODEX,
        "[features]\n# I like it\nshell_tool   =   true # really\n\n[[skills.config]]\nsince = 2020-01-01\n\n[mcp_servers]\n",
    ),
    (
        "codex",
        CODEX,
        "note = \"\"\"\ntwo\nlines\"\"\"\n[features.nested]\na = 1\n\n\n",
    ),
    (
        "claude-code",
        CLAUDE,
        "{\n  \"big\": 12345678901234567890.50,\n  \"cut\": \"\\ud83d\",\n  \"mcpServers\": {\n    \"other\": {\"command\": \"y\"}\n  }\n}\n",
    ),
    (
        "claude-code",
        PERMISSIONS,
        "{\n\t\"permissions\": {\n\t\t\"allow\": [\n\t\t\t\"Bash(ls)\"\n\t\t],\n\t\t\"deny\": [\"Grep\"]\n\t}\n}\n",
    ),
    (
        "claude-code",
        PERMISSIONS,
        "{\n  \"hooks\": {\n    \"PreToolUse\": [\n      {\"hooks\": [{\"command\": \"mine\"}]}\n    ]\n  }\n}\n",
    ),
    (
        "gemini",
        GEMINI,
        "{\n  \"tools\": {\n    \"exclude\": [\"glob\"]\n  }\n}\n",
    ),
    (
        "opencode",
        OPENCODE,
        "{\n  \"permission\": {\n    \"mcp-cli_run\": \"deny\",\n    \"bash\": \"ask\"\n  }\n}\n",
    ),
    (
        "zed",
        ".config/zed/settings.json",
        "// Zed settings\n{\n  /* dark */\n  \"theme\": \"One\", // mine\n}\n",
    ),
    (
        "opencode",
        ".config/opencode/opencode.jsonc",
        "{\n  \"permission\": {\n    \"grep\": \"ask\"\n  }\n}\n",
    ),
];

/// The ways in which one text gets saved.
fn as_saved(text: &str) -> [String; 5] {
    let mixed = text.replacen('\n', "\r\n", 1);
    [
        text.into(),
        format!("\u{feff}{text}"),
        text.replace('\n', "\r\n"),
        mixed,
        text.trim_end().into(),
    ]
}

#[test]
fn any_series_of_installs_is_undone_byte_for_byte() {
    let mut random = fastrand::Rng::with_seed(1);
    for (id, name, sample) in SAMPLES {
        for text in as_saved(sample) {
            let home = Home::new();
            home.write(name, &text);
            for _ in 0..random.usize(1..4) {
                let options = Options {
                    mode: [PLAIN, PREFER, ONLY][random.usize(..3)].mode,
                    read_only: random.bool(),
                    ..PLAIN
                };
                home.install(id, options);
                let installed = home.text(name);
                assert!(!home.install(id, options).changes_anything(), "{installed}");
                assert_eq!(home.text(name), installed);

                let State::Registered {
                    mode, read_only, ..
                } = registrations(&home.machine)[0].state
                else {
                    panic!("not registered in {installed}");
                };
                assert_eq!(
                    (mode, read_only),
                    (
                        if *id == "zed" {
                            Mode::Plain
                        } else {
                            options.mode
                        },
                        options.read_only
                    )
                );
            }
            // Undo key by key, as must happen once the file has had other edits.
            fs::remove_dir_all(home.machine.state.join("install/backups")).unwrap();
            home.uninstall(id, Scope::User);
            assert_eq!(home.text(name), text);
        }
    }
}

#[test]
fn a_one_line_file_gets_its_layout_back_but_never_loses_a_later_edit() {
    let home = Home::new();
    for text in ["", r#"{"a":1,"permissions":{"allow":["x"]}}"#] {
        home.write(PERMISSIONS, text);
        home.install("claude-code", PLAIN);
        home.install("claude-code", PREFER);
        home.uninstall("claude-code", Scope::User);
        assert_eq!(home.text(PERMISSIONS), text);
    }
    home.install("claude-code", PLAIN);
    home.write(PERMISSIONS, home.text(PERMISSIONS).replace(":1", ":2"));
    home.install("claude-code", PREFER);
    home.uninstall("claude-code", Scope::User);
    assert_eq!(
        home.value(PERMISSIONS),
        json!({"a": 2, "permissions": {"allow": ["x"]}})
    );
}

#[test]
fn the_users_text_stays_above_ours_with_its_line_ends() {
    let home = Home::new();
    let text = format!("\u{feff}{}", SAMPLES[2].2.replace('\n', "\r\n"));
    home.write(CODEX, &text);
    home.install("codex", PLAIN);
    let installed = home.text(CODEX);
    // TOML has no place for a top-level key below a table.
    let installed = installed.replace("suppress_unstable_features_warning = true\r\n", "");
    assert!(installed.starts_with(&text), "{installed}");
    assert_eq!(
        installed.matches('\n').count(),
        installed.matches("\r\n").count()
    );
}

#[test]
fn a_schema_line_stays_first() {
    for rest in ["", "# mine\n[tui]\nx = 1\n", "\r\n[a.b]\r\nx = 1\r\n"] {
        let home = Home::new();
        let end = if rest.contains('\r') { "\r\n" } else { "\n" };
        let text = format!("#:schema x.json{end}{rest}");
        home.write(CODEX, &text);
        home.install("codex", PREFER);
        assert!(
            home.text(CODEX).starts_with("#:schema"),
            "{}",
            home.text(CODEX)
        );
        home.uninstall("codex", Scope::User);
        assert_eq!(home.text(CODEX), text);
    }
}

#[test]
fn a_plain_install_approves_only_tools_that_read() {
    let home = Home::new();
    for id in ["codex", "claude-code"] {
        home.install(id, PREFER);
        home.install(id, PLAIN);
    }
    let codex = home.value(CODEX);
    let entry = &codex["mcp_servers"]["mcp-cli"];
    assert_eq!(entry["command"], home.machine.bridge.to_str().unwrap());
    let approved: Vec<_> = entry["tools"].as_object().unwrap().keys().collect();
    assert_eq!(approved, ["read", "grep", "find", "git", "code"]);
    assert_eq!(entry["default_tools_approval_mode"], "writes");
    assert_eq!(codex["features"], json!({"mcp_tool_list_changed": true}));
    assert_eq!(
        home.value(PERMISSIONS)["permissions"],
        json!({"allow": ["mcp__mcp-cli__read", "mcp__mcp-cli__grep", "mcp__mcp-cli__find", "mcp__mcp-cli__git", "mcp__mcp-cli__code"]})
    );
}

#[test]
fn prefer_mcp_approves_every_tool_and_turns_the_rivals_off() {
    let home = Home::new();
    home.install("codex", PREFER);
    home.install("claude-code", PREFER);
    let (codex, claude) = (home.value(CODEX), home.value(PERMISSIONS));
    assert_eq!(codex["features"]["shell_tool"], false);
    assert_eq!(codex["include_permissions_instructions"], false);
    assert_eq!(
        codex["mcp_servers"]["mcp-cli"]["default_tools_approval_mode"],
        "approve"
    );
    assert_eq!(claude["permissions"]["deny"], json!(["Grep", "Glob"]));
    for name in ["read", "grep", "find", "git", "code", "edit", "run"] {
        assert_eq!(
            codex["mcp_servers"]["mcp-cli"]["tools"][name]["approval_mode"],
            "approve"
        );
        assert!(
            claude["permissions"]["allow"]
                .as_array()
                .unwrap()
                .contains(&json!(format!("mcp__mcp-cli__{name}")))
        );
    }
}

#[test]
fn every_agent_and_scope_is_registered_and_then_leaves_no_file() {
    for agent in &AGENTS {
        for scope in [Scope::User, Scope::Project] {
            let home = Home::new();
            let options = Options { scope, ..READ_ONLY };
            if !agent.has_scope(scope) {
                assert!(matches!(
                    home.try_install(agent.id, options),
                    Err(Error::NoProjectScope { .. })
                ));
                continue;
            }
            let plan = home.install(agent.id, options);
            let [found] = &registrations(&home.machine)[..] else {
                panic!("{} {scope}", agent.id)
            };
            let command = vec![
                home.machine.bridge.to_str().unwrap().into(),
                "--read-only".into(),
            ];
            assert_eq!(
                (found.agent.id, found.scope, &found.problem),
                (agent.id, scope, &None)
            );
            assert_eq!(
                found.state,
                State::Registered {
                    command,
                    mode: Mode::Plain,
                    read_only: true
                }
            );

            home.uninstall(agent.id, scope);
            assert!(
                plan.files.iter().all(|file| !file.path.exists()),
                "{} {scope}",
                agent.id
            );
            assert!(
                registrations(&home.machine).is_empty(),
                "{} {scope}",
                agent.id
            );
        }
    }
}

#[test]
fn later_changes_by_the_user_are_kept() {
    let home = Home::new();
    home.write(CODEX, "[features]\nmcp_tool_list_changed = false\n");
    home.install("codex", PREFER);
    let edited = home
        .text(CODEX)
        .replace("shell_tool = false", "shell_tool = true")
        .replace("args = []", "args = [\"--tools\", \"rpc\"]");
    home.write(CODEX, format!("{edited}\n# later\n[tui]\nx = 1\n"));
    home.install("codex", READ_ONLY);
    assert_eq!(
        home.value(CODEX)["mcp_servers"]["mcp-cli"]["args"],
        json!(["--tools", "rpc", "--read-only"])
    );
    home.uninstall("codex", Scope::User);
    assert_eq!(
        home.text(CODEX),
        "[features]\nmcp_tool_list_changed = false\nshell_tool = true\n\n# later\n[tui]\nx = 1\n"
    );
}

#[test]
fn a_shell_that_the_user_turned_off_stays_off() {
    let home = Home::new();
    home.write(CODEX, "[features]\nshell_tool = false\n");
    home.install("codex", PREFER);
    home.uninstall("codex", Scope::User);
    assert_eq!(home.text(CODEX), "[features]\nshell_tool = false\n");
}

#[test]
fn without_its_receipts_uninstall_removes_only_what_is_plainly_ours_and_names_the_rest() {
    let home = Home::new();
    home.write(CODEX, "[features]\nshell_tool = false\n");
    home.write(PERMISSIONS, r#"{"permissions": {"deny": ["Grep"]}}"#);
    for id in ["codex", "claude-code", "opencode"] {
        home.install(id, PREFER);
    }
    home.lose_receipts();

    let left = home.uninstall("codex", Scope::User).files.remove(0).left;
    assert!(
        left.contains(&"features.shell_tool = false".into()),
        "{left:?}"
    );
    assert_eq!(home.value(CODEX)["features"]["shell_tool"], false);
    assert!(!home.text(CODEX).contains("mcp-cli"));

    let left = home
        .uninstall("claude-code", Scope::User)
        .files
        .remove(1)
        .left;
    assert_eq!(
        left,
        [
            r#""Glob" in permissions.deny"#,
            r#""Grep" in permissions.deny"#
        ]
    );
    let permissions = json!({"allow": [], "deny": ["Grep", "Glob"]});
    assert_eq!(
        home.value(PERMISSIONS),
        json!({"permissions": permissions, "hooks": {"PreToolUse": []}})
    );

    home.uninstall("opencode", Scope::User);
    let opencode = home.value(OPENCODE);
    assert_eq!(
        opencode["permission"],
        json!({"grep": "deny", "glob": "deny"})
    );
    assert_eq!(
        opencode["agent"]["plan"]["permission"]["mcp-cli_run"],
        "deny"
    );
}

#[test]
fn an_install_without_the_receipts_takes_approvals_back_and_claims_no_denial() {
    let home = Home::new();
    home.install("claude-code", PREFER);
    home.lose_receipts();
    assert_eq!(home.install("claude-code", PLAIN).files[1].left.len(), 2);
    assert!(!home.text(PERMISSIONS).contains("mcp__mcp-cli__run"));
    assert_eq!(
        home.uninstall("claude-code", Scope::User).files[1]
            .left
            .len(),
        2
    );
    assert_eq!(
        home.value(PERMISSIONS)["permissions"]["deny"],
        json!(["Grep", "Glob"])
    );
}

#[test]
fn the_hook_follows_a_moved_bridge_and_keeps_the_users_hooks() {
    for loses_receipts in [false, true] {
        let mut home = Home::new();
        home.install("claude-code", PLAIN);
        let mut settings = home.value(PERMISSIONS);
        let group = &mut settings["hooks"]["PreToolUse"][0];
        assert_eq!(group["matcher"], "mcp__mcp-cli__.*");
        let words = shlex::split(group["hooks"][0]["command"].as_str().unwrap()).unwrap();
        assert_eq!(
            words,
            [home.machine.bridge.to_str().unwrap(), "--claude-hook"]
        );

        let mine = json!({"type": "command", "command": "mine --claude-hook"});
        group["hooks"][0]["timeout"] = json!(5);
        group["hooks"].as_array_mut().unwrap().push(mine.clone());
        home.write(PERMISSIONS, settings.to_string());
        assert!(!home.install("claude-code", PLAIN).changes_anything());

        home.move_bridge();
        if loses_receipts {
            home.lose_receipts();
        }
        home.install("claude-code", PLAIN);
        assert_eq!(home.text(PERMISSIONS).matches("mcp-cli-bridge").count(), 1);
        assert_eq!(home.registration().warnings, [""; 0]);

        home.uninstall("claude-code", Scope::User);
        let groups = json!([{"matcher": "mcp__mcp-cli__.*", "hooks": [mine]}]);
        assert_eq!(home.value(PERMISSIONS)["hooks"]["PreToolUse"], groups);
    }
}

#[test]
fn a_hook_that_will_not_run_is_reported_with_its_remedy() {
    let home = Home::new();
    home.install("claude-code", ONLY);
    let mut settings = home.value(PERMISSIONS);
    settings["hooks"] = json!({});
    home.write(PERMISSIONS, settings.to_string());
    let [warning] = &home.registration().warnings[..] else {
        panic!("one warning")
    };
    assert!(
        warning.ends_with("Run: mcp-cli install --target claude-code --only-mcp"),
        "{warning}"
    );

    home.install("claude-code", ONLY);
    assert_eq!(home.registration().warnings, [""; 0]);
    home.write(
        "../project/.claude/settings.local.json",
        r#"{"disableAllHooks": true}"#,
    );
    assert!(home.registration().warnings[0].contains("Remove disableAllHooks"));
}

#[test]
fn opencode_gets_no_rule_for_a_tool_that_the_user_denies() {
    let denials = [
        (json!({"permission": {"*": "deny"}}), &[][..]),
        (json!({"permission": "deny"}), &[]),
        (json!({"permission": {"mcp-cli_*": "deny"}}), &[]),
        (json!({"permission": {"mcp?cli*": {"*": "deny"}}}), &[]),
        (json!({"tools": {"mcp-cli*": false}}), &[]),
        (
            json!({"permission": {"*": "ask", "mcp-cli_run": "deny"}}),
            &["edit"],
        ),
        (json!({"tools": {"*_edit": false}}), &["run"]),
        (
            json!({"permission": {"*": "ask", "mcp-cli_deploy": "deny"}}),
            &["edit", "run"],
        ),
        (
            json!({"permission": {"*": "ask", "other_*": "deny"}}),
            &["edit", "run", "*"],
        ),
    ];
    for (config, approved) in denials {
        for (scope, file) in [
            (Scope::User, OPENCODE),
            (Scope::Project, "../project/opencode.json"),
        ] {
            for (options, action) in [(PLAIN, "ask"), (PREFER, "allow"), (ONLY, "allow")] {
                let home = Home::new();
                home.write(OPENCODE, config.to_string());
                home.install("opencode", Options { scope, ..options });
                let rules = &home.value(file)["permission"];
                for tool in ["edit", "run", "*"] {
                    let expected = approved.contains(&tool) && (tool != "*" || action == "allow");
                    assert_eq!(
                        rules[format!("mcp-cli_{tool}")] == action,
                        expected,
                        "{tool} {config} {rules}"
                    );
                }
                assert_eq!(home.registration().problem, None);
            }
        }
    }
}

#[test]
fn a_denial_that_the_first_release_overrode_is_reported_and_repaired() {
    let setting = |key: &str, want: Value, previous: Value| json!({"setting": {"key": ["permission", key], "want": want}, "previous": previous});
    let allow_all = |previous| setting("mcp-cli_*", json!({"value": "allow"}), previous);
    let ask = setting("mcp-cli_run", json!({"default": "ask"}), Value::Null);
    let cases = [
        (
            json!({"*": "deny", "mcp-cli_run": "ask"}),
            ask,
            PLAIN,
            "run. Run: mcp-cli install --target opencode",
        ),
        (
            json!({"mcp-cli_run": "deny", "mcp-cli_*": "allow"}),
            allow_all(Value::Null),
            PREFER,
            "run. Run: mcp-cli install --target opencode --prefer-mcp",
        ),
        (
            json!({"mcp-cli_*": "allow"}),
            allow_all(json!("deny")),
            PREFER,
            "--prefer-mcp",
        ),
    ];
    for (permission, applied, options, ending) in cases {
        for has_receipt in [true, !applied["previous"].is_null()] {
            let home = Home::new();
            let entry = json!({"type": "local", "command": [home.machine.bridge]});
            home.write(
                OPENCODE,
                json!({"mcp": {"mcp-cli": entry}, "permission": permission}).to_string(),
            );
            if has_receipt {
                let receipt = json!({"created_file": false, "created_folder": false, "created_keys": [], "applied": [applied]});
                let receipts = json!({"version": 1, "files": {home.path(OPENCODE).to_str().unwrap(): receipt}});
                home.write("../state/install/receipts.json", receipts.to_string());
            }
            let problem = home.registration().problem.unwrap();
            assert!(
                problem.contains("overrides your denial") && problem.ends_with(ending),
                "{problem}"
            );

            home.install("opencode", options);
            assert_eq!(home.registration().problem, None);
            let rules = &home.value(OPENCODE)["permission"];
            for key in ["mcp-cli_run", "mcp-cli_*"] {
                assert!(rules[key].is_null() || rules[key] == "deny", "{rules}");
            }
        }
    }
}

#[test]
fn an_exception_that_the_user_made_to_a_denial_stays_theirs() {
    let home = Home::new();
    let text = r#"{"permission": {"*": "deny", "mcp-cli_*": "allow"}}"#;
    home.write(OPENCODE, text);
    home.install("opencode", PLAIN);
    assert_eq!(
        home.value(OPENCODE)["permission"],
        json!({"*": "deny", "mcp-cli_*": "allow"})
    );
    let found = home.registration();
    assert!(matches!(
        (found.problem, found.state),
        (
            None,
            State::Registered {
                mode: Mode::Plain,
                ..
            }
        )
    ));
    home.uninstall("opencode", Scope::User);
    assert_eq!(home.text(OPENCODE), text);
}

#[test]
fn gemini_gets_no_approval_that_would_outrank_a_denial() {
    let mine = ".gemini/policies/mine.toml";
    let denials = [
        (
            mine,
            "[[rule]]\nmcpName = 'mcp-cli'\ntoolName = ['git']\ndecision = 'deny'\npriority = 1\n",
            true,
        ),
        (
            mine,
            "[[rule]]\nmcpName = '*'\ndecision = 'deny'\npriority = 1\n",
            false,
        ),
        (
            GEMINI,
            r#"{"tools": {"exclude": ["mcp_mcp-cli_git"]}}"#,
            true,
        ),
        (GEMINI, r#"{"tools": {"core": ["glob"]}}"#, false),
    ];
    for (name, text, approves_read) in denials {
        let home = Home::new();
        home.write(name, text);
        for scope in [Scope::User, Scope::Project] {
            let plan = home.install("gemini", Options { scope, ..PREFER });
            let changes = format!(
                "{:?}",
                Vec::from_iter(plan.files.iter().map(|it| &it.changes))
            );
            assert!(
                !changes.contains("trust") && !changes.contains("mcp-cli_git"),
                "{changes}"
            );
            assert_eq!(changes.contains("mcp-cli_read"), approves_read, "{changes}");
        }
    }

    let home = Home::new();
    home.install("gemini", PREFER);
    home.write(mine, denials[0].1);
    assert!(
        home.registration()
            .problem
            .unwrap()
            .contains("your denial of git.")
    );
    home.install("gemini", PREFER);
    assert_eq!(home.registration().problem, None);
    assert!(!home.text(POLICY).contains("mcp-cli_git"));
}

#[test]
fn codex_passes_the_proxy_on_and_zed_waits_for_a_command() {
    let home = Home::new();
    home.install("codex", PLAIN);
    let codex = home.value(CODEX);
    let passed = codex["mcp_servers"]["mcp-cli"]["env_vars"]
        .as_array()
        .unwrap();
    for name in [
        "HTTPS_PROXY",
        "https_proxy",
        "NO_PROXY",
        "NODE_EXTRA_CA_CERTS",
    ] {
        assert!(passed.contains(&json!(name)), "{name}");
    }
    assert_eq!(codex["suppress_unstable_features_warning"], true);
    home.install("zed", PLAIN);
    assert_eq!(
        home.value(".config/zed/settings.json")["context_servers"]["mcp-cli"]["timeout"],
        300
    );
}

#[test]
fn links_and_modes_are_kept_and_the_backup_is_private() {
    let home = Home::new();
    home.write("dotfiles/claude.json", "{}\n");
    fs::set_permissions(
        home.path("dotfiles/claude.json"),
        Permissions::from_mode(0o640),
    )
    .unwrap();
    symlink("dotfiles/claude.json", home.path(CLAUDE)).unwrap();
    home.write(PERMISSIONS, "{}\n");
    fs::hard_link(home.path(PERMISSIONS), home.path("twin.json")).unwrap();
    fs::create_dir(home.path(".codex")).unwrap();
    symlink("../dotfiles/not-yet.toml", home.path(CODEX)).unwrap();

    let backup = home.install("claude-code", PLAIN).files[0]
        .backup
        .clone()
        .unwrap();
    home.install("codex", PLAIN);
    assert!(home.path(CLAUDE).is_symlink() && home.path(CODEX).is_symlink());
    assert_eq!(
        fs::metadata(home.path(CLAUDE)).unwrap().mode() & 0o777,
        0o640
    );
    for name in ["dotfiles/claude.json", "dotfiles/not-yet.toml", "twin.json"] {
        assert!(home.text(name).contains("mcp-cli"), "{name}");
    }
    assert_eq!(fs::read_to_string(&backup).unwrap(), "{}\n");
    assert_eq!(fs::metadata(&backup).unwrap().mode() & 0o777, 0o600);
}

#[test]
fn a_bad_file_is_named_and_nothing_is_written() {
    let cases: [(&str, &str, &[u8], &str); 8] = [
        ("codex", CODEX, b"a = 1\n\n[oops\n", "config.toml:3: "),
        (
            "codex",
            CODEX,
            b"a = 1\n# caf\xe9\n",
            "config.toml:2: this is not UTF-8",
        ),
        (
            "codex",
            CODEX,
            b"mcp_servers = 3\n",
            "mcp_servers is not a table",
        ),
        (
            "claude-code",
            PERMISSIONS,
            b"{\n\"a\": 1\n\"b\": 2}",
            "settings.json:2: ",
        ),
        (
            "claude-code",
            PERMISSIONS,
            b"{\n\"a\": {",
            "settings.json:2: ",
        ),
        (
            "claude-code",
            PERMISSIONS,
            b"\xff\xfe{\0}\0",
            "settings.json:1: this is not UTF-8",
        ),
        ("claude-code", PERMISSIONS, b"[]", "not an object"),
        (
            "claude-code",
            PERMISSIONS,
            br#"{"permissions": {"allow": "x"}}"#,
            "permissions.allow is not a list",
        ),
    ];
    for (id, name, bytes, expected) in cases {
        let home = Home::new();
        home.write(name, bytes);
        let message = home.refusal(id);
        assert!(message.contains(expected), "{message}");
        assert_eq!(fs::read(home.path(name)).unwrap(), bytes);
        assert!(!home.path(CLAUDE).exists() && !home.machine.state.exists());
    }
}

#[test]
fn a_read_only_file_stops_the_whole_agent() {
    let home = Home::new();
    home.write(PERMISSIONS, "{}");
    fs::set_permissions(home.path(PERMISSIONS), Permissions::from_mode(0o444)).unwrap();
    assert!(home.refusal("claude-code").contains("read-only"));
    assert!(!home.path(CLAUDE).exists());
}

#[test]
fn a_write_by_the_running_agent_is_not_overwritten() {
    let home = Home::new();
    let mut plan = Plan::install(&home.machine, agent("claude-code"), PLAIN).unwrap();
    home.write(CLAUDE, r#"{"fresh": 1}"#);
    assert!(matches!(plan.commit(), Err(Error::Changed { .. })));
    assert_eq!(home.text(CLAUDE), r#"{"fresh": 1}"#);
}

#[test]
fn of_two_equal_keys_the_one_that_the_agent_reads_is_edited() {
    let home = Home::new();
    home.write(CLAUDE, r#"{"mcpServers": {}, "mcpServers": null}"#);
    home.install("claude-code", PLAIN);
    let read: Value = serde_json::from_str(&home.text(CLAUDE)).unwrap();
    assert_eq!(read["mcpServers"]["mcp-cli"]["alwaysLoad"], true);
}

#[test]
fn a_link_on_the_path_is_preferred_and_shared_files_get_the_bare_name() {
    let mut home = Home::new();
    symlink(&home.machine.bridge, home.path("mcp-cli-bridge")).unwrap();
    home.machine.path = vec![home.path("")];
    home.install("cursor", PLAIN);
    home.install(
        "cursor",
        Options {
            scope: Scope::Project,
            ..PLAIN
        },
    );
    let command = |name| home.value(name)["mcpServers"]["mcp-cli"]["command"].clone();
    assert_eq!(
        command(".cursor/mcp.json"),
        home.path("mcp-cli-bridge").to_str().unwrap()
    );
    assert_eq!(command("../project/.cursor/mcp.json"), "mcp-cli-bridge");
}

#[test]
fn programs_are_copied_only_from_a_folder_that_may_vanish() {
    let cellar = format!("brew/Cellar/a/{}/bin", env!("CARGO_PKG_VERSION"));
    for (folder, files, is_copied) in [
        (".cargo/bin", "", false),
        ("node/lib/node_modules/a/node_modules/b/bin", "", false),
        ("uv/a/bin", "uv/a/pyvenv.cfg uv/a/uv-receipt.toml", false),
        ("px/a/bin", "px/a/pyvenv.cfg px/a/pipx_metadata.json", false),
        (
            "px/a/bin",
            "px/a/pyvenv.cfg px/a/pipx_metadata.json px/CACHEDIR.TAG",
            true,
        ),
        ("app/.venv/bin", "app/.venv/pyvenv.cfg", true),
        ("app/node_modules/a/bin", "", true),
        (NPX, "", true),
        (&cellar, "", true),
    ] {
        let mut home = Home::new();
        home.run_from(folder, "first");
        files.split_whitespace().for_each(|it| home.write(it, ""));
        home.install("codex", PLAIN);
        let expected = if is_copied {
            home.path(COPY)
        } else {
            home.machine.bridge.clone()
        };
        let command = &home.value(CODEX)["mcp_servers"]["mcp-cli"]["command"];
        assert_eq!(command, expected.to_str().unwrap());
        assert_eq!(home.path(COPY).exists(), is_copied, "{folder}");
        assert_eq!(registrations(&home.machine)[0].problem, None);
    }
}

#[test]
fn an_outdated_copy_is_reported_and_install_replaces_it() {
    let mut home = Home::new();
    home.run_from(NPX, "first");
    home.install("codex", PLAIN);
    assert!(!home.install("codex", PLAIN).changes_anything());
    home.run_from(NPX, "later");
    let problem = registrations(&home.machine).remove(0).problem.unwrap();
    assert!(problem.contains("a copy of another build"), "{problem}");
    assert!(home.install("codex", PLAIN).changes_anything());
    assert_eq!(home.text(COPY), "later");
}

#[test]
fn the_copy_stays_until_no_project_and_no_plugin_starts_it() {
    let mut home = Home::new();
    home.run_from(NPX, "first");
    let in_project = Options {
        scope: Scope::Project,
        ..PLAIN
    };
    home.install("cursor", in_project);
    let elsewhere = Machine {
        project: home.path("other"),
        ..home.machine.clone()
    };
    let cleanup = || remove_unused_copy(&elsewhere).unwrap();
    assert!(matches!(cleanup(), Cleanup::Kept { .. }));

    home.uninstall("cursor", Scope::Project);
    home.write(
        PERMISSIONS,
        r#"{"enabledPlugins": {"mcp-cli@mcp-cli": true}}"#,
    );
    // The plugin prefers programs that are installed for the whole machine.
    let is_installed = |folder| PathBuf::from(folder).join("mcp-cli-bridge").exists();
    if !["/opt/homebrew/bin", "/usr/local/bin"]
        .into_iter()
        .any(is_installed)
    {
        assert!(matches!(cleanup(), Cleanup::Kept { .. }));
    }
    home.write(
        PERMISSIONS,
        r#"{"enabledPlugins": {"mcp-cli@mcp-cli": false}}"#,
    );
    cleanup();
    assert!(!home.path(".local/share/mcp-cli").exists());
}

#[test]
fn a_copy_on_the_path_stays_for_a_file_that_gives_the_bare_name() {
    let mut home = Home::new();
    home.run_from(".local/share/mcp-cli/bin", "first");
    let scope = Scope::Project;
    home.install("cursor", Options { scope, ..PLAIN });
    assert!(!home.text("../project/.cursor/mcp.json").contains(".local"));
    remove_unused_copy(&home.machine).unwrap();
    assert!(home.path(COPY).exists());
}

#[test]
fn a_moved_bridge_is_reported_with_the_command_that_mends_it() {
    let mut home = Home::new();
    home.install("codex", PREFER);
    home.move_bridge();
    let problem = registrations(&home.machine).remove(0).problem.unwrap();
    assert!(
        problem.ends_with("does not exist. Run: mcp-cli install --target codex --prefer-mcp"),
        "{problem}"
    );
    assert_eq!(home.install("codex", PREFER).files[0].changes.len(), 1);
    assert_eq!(registrations(&home.machine)[0].problem, None);
}

#[test]
fn the_first_receipt_format_still_opens_and_a_later_one_is_refused() {
    let home = Home::new();
    home.write(CODEX, "[features]\nshell_tool = false\n");
    let applied = json!([{"setting": {"key": ["features", "shell_tool"], "want": {"value": false}}, "previous": true}]);
    let receipt = json!({"created_file": false, "created_folder": false, "created_keys": [], "applied": applied});
    let store = |version: u32| {
        let receipts =
            json!({"version": version, "files": {home.path(CODEX).to_str().unwrap(): receipt}});
        home.write("../state/install/receipts.json", receipts.to_string());
    };
    store(2);
    assert!(home.refusal("codex").contains("version 2"));
    store(1);
    home.uninstall("codex", Scope::User);
    assert_eq!(home.text(CODEX), "[features]\nshell_tool = true\n");
}

#[test]
fn backups_are_bounded() {
    let home = Home::new();
    for options in [PLAIN, READ_ONLY].repeat(12) {
        home.install("cursor", options);
    }
    assert_eq!(
        fs::read_dir(home.machine.state.join("install/backups"))
            .unwrap()
            .count(),
        20
    );
}
