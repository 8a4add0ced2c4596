//! The root, and the deny list.

use std::os::unix::fs::symlink;

use testkit::{Project, json};

use crate::{grep, hits, scan};

#[test]
fn nothing_outside_the_root_is_served_unless_configured() {
    let project = Project::with_files(&[("inside", "needle\n")]);
    let outside = project.scratch.join("outside");
    project.write(outside.join("file"), "needle outside\n");
    symlink(&outside, project.path("out")).unwrap();
    symlink("inside", project.path("alias")).unwrap();
    let mut rpc = project.rpc();
    let absolute = outside.join("file").display().to_string();
    for path in [
        "../outside/file",
        "out/file",
        "out/../outside/file",
        "missing/../../outside/file",
        &absolute,
    ] {
        assert_eq!(
            rpc.fail("fs.read", json!({"path": path})).kind,
            "outside_root",
            "{path}"
        );
        assert_eq!(
            rpc.fail("search.grep", json!({"pattern": "needle", "path": path}))
                .kind,
            "outside_root",
            "{path}"
        );
    }
    assert_eq!(grep(&mut rpc, "needle"), ["inside:1:needle"]);
    assert_eq!(
        hits(&mut rpc, json!({"pattern": "needle", "path": "alias"})),
        ["alias:1:needle"]
    );

    project.configure(&format!("read_roots = [{:?}]", project.scratch));
    assert_eq!(
        hits(&mut rpc, json!({"pattern": "needle", "path": outside})),
        [format!("{absolute}:1:needle outside")]
    );
    assert_eq!(
        hits(
            &mut rpc,
            json!({"pattern": "needle", "path": project.scratch, "glob": "outside/*"})
        )
        .len(),
        1
    );
    assert_eq!(
        rpc.fail("fs.read", json!({"path": "a\0b"})).kind,
        "bad_params"
    );
    assert_eq!(
        rpc.fail(
            "fs.read",
            json!({"path": project.state.join("config.toml")})
        )
        .kind,
        "denied"
    );
    assert_eq!(
        rpc.call(
            "search.grep",
            json!({"pattern": "read_roots", "path": project.scratch})
        )["total"],
        0
    );
}

#[test]
fn denied_files_are_neither_listed_searched_nor_read() {
    let denied = [
        ".env",
        ".env.local",
        "deep/.env",
        "keys/id_rsa",
        "id_ed25519",
    ];
    let project = Project::with_files(&[(".env.example", "secret\n")]);
    denied
        .iter()
        .for_each(|path| project.write(path, "secret\n"));
    symlink(".env", project.path("innocent")).unwrap();
    let mut rpc = project.indexed();
    assert_eq!(scan(&mut rpc), [".env.example"]);
    let found = rpc.call("search.grep", json!({"pattern": "secret"}));
    assert_eq!(
        (&found["total"], &found["skipped"]["denied"]),
        (&json!(1), &json!(5))
    );
    assert_eq!(
        rpc.call("search.grep", json!({"pattern": "secret", "path": "keys"}))["total"],
        0
    );
    for path in denied.iter().chain(&["innocent", "deep/../.env"]) {
        assert_eq!(
            rpc.fail("fs.read", json!({"path": path})).kind,
            "denied",
            "{path}"
        );
        assert_eq!(
            rpc.fail("search.grep", json!({"pattern": "secret", "path": path}))
                .kind,
            "denied",
            "{path}"
        );
    }
}

#[test]
fn the_deny_list_follows_claudes_settings_and_our_config_at_once() {
    let project = Project::with_files(&[
        ("secrets/a", "needle\n"),
        ("sub/key.pem", "needle\n"),
        ("plain", "needle\n"),
        (".env", "needle\n"),
    ]);
    let mut rpc = project.indexed();
    assert_eq!(grep(&mut rpc, "needle").len(), 3);
    let rules = r#"{"permissions": {"allow": ["Read(plain)"], "deny": ["Bash(rm:*)", "Read(./secrets/**)", "Read(*.pem)"]}}"#;
    for settings in [rules, &rules[..rules.len() - 1]] {
        project.write(".claude/settings.local.json", settings);
        assert_eq!(
            rpc.fail("fs.read", json!({"path": "sub/key.pem"})).kind,
            "denied"
        );
        assert_eq!(grep(&mut rpc, "needle"), ["plain:1:needle"]);
    }
    project.configure("deny = [\"plain\"]\nallow = [\".env\"]\n");
    assert_eq!(grep(&mut rpc, "needle"), [".env:1:needle"]);
}

#[test]
fn a_fault_in_the_config_is_named_and_never_ignored() {
    let project = Project::with_files(&[("a", "text")]);
    project.configure("\ndenny = [\"a\"]\n");
    let failure = project.rpc().fail("fs.read", json!({"path": "a"}));
    assert!(
        failure.kind == "bad_config"
            && failure
                .message
                .contains("config.toml:2: unknown key `denny`"),
        "{failure:?}"
    );
    let doctor = project.cli(&["doctor"]);
    assert!(
        doctor.code == Some(1) && doctor.stdout.contains("Did you mean `deny`?"),
        "{doctor:?}"
    );
}

#[test]
fn a_home_folder_is_read_but_never_crawled() {
    let mut project = Project::new();
    project.root = project.home.clone();
    project.write("notes/a", "needle\n");
    let mut rpc = project.rpc();
    assert_eq!(rpc.call("daemon.status", json!({}))["index"], "off");
    assert_eq!(
        rpc.call("fs.read", json!({"path": "notes/a"}))["content"],
        "needle\n"
    );
    assert!(
        rpc.fail("search.grep", json!({"pattern": "needle"}))
            .message
            .contains("Name a folder")
    );
    assert_eq!(
        hits(&mut rpc, json!({"pattern": "needle", "path": "notes"})),
        ["notes/a:1:needle"]
    );
}

#[test]
fn a_repository_of_dotfiles_does_not_make_the_home_folder_the_root() {
    let mut project = Project::new();
    project.root = project.home.clone();
    project.commit("dotfiles");
    project.root = project.home.join("notes");
    project.write("a", "needle\n");
    let mut grep = project.command(testkit::program("mcp-cli"));
    let found = testkit::Output::of(grep.args(["grep", "needle"]), b"").ok();
    assert!(found.starts_with("a\n"), "{found}");
}
