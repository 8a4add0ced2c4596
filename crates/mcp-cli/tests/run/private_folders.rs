//! `/tmp` and the package caches show the user's files, and keep each project's changes apart.

use std::path::Path;

use testkit::{Output, Project, json};

use crate::sandbox::has_namespaces;

/// Runs a command with Cargo's home in the test's own.
fn run(project: &Project, script: &str) -> String {
    let output = Output::of(
        project
            .cli_command()
            .env_remove("CARGO_HOME")
            .args(["run", script]),
        b"",
    );
    let lines = output
        .stdout
        .lines()
        .filter(|it| !it.starts_with("warning: this machine"));
    Vec::from_iter(lines).join("\n")
}

/// Runs a command in a second project with the same home folder.
fn run_elsewhere(project: &mut Project, script: &str) -> String {
    let own = std::mem::replace(&mut project.root, project.scratch.join("second"));
    project.write("file", "");
    let reply = run(project, script);
    project.stop();
    project.root = own;
    reply
}

fn check_private_tmp(mut project: Project) {
    let name = format!("/tmp/{}-", project.scratch.file_name().unwrap().display());
    let (ours, users) = (format!("{name}ours"), format!("{name}users"));
    assert_eq!(
        run(
            &project,
            &format!("! test -e {users}; mkdir {ours}; echo private >{ours}/a")
        ),
        "exit 0"
    );
    assert!(!Path::new(&ours).exists());
    for text in ["first", "second"] {
        project.write("staged", text);
        std::fs::rename(project.path("staged"), &users).unwrap();
        assert_eq!(
            run(&project, &format!("cat {ours}/a {users}")),
            format!("exit 0\nprivate\n{text}")
        );
    }
    std::fs::remove_file(&users).unwrap();

    let temporary =
        run(&project, "echo private >$TMPDIR/b; echo $TMPDIR/b").replace("exit 0\n", "");
    let mut agent = project.agent("agent");
    for path in [format!("{ours}/a"), temporary.clone()] {
        assert_eq!(
            agent.tool("read", json!({"targets": [path]})).ok(),
            format!("==> {path}:1-1\nprivate\n")
        );
    }
    assert!(
        agent
            .tool("grep", json!({"pattern": "private", "path": ours}))
            .ok()
            .starts_with(&format!("{ours}/a\n"))
    );
    project.write(project.home.join("outside"), "hush");
    run(&project, &format!("ln -s ~/outside {ours}/link"));
    assert!(
        agent
            .tool("read", json!({"targets": [format!("{ours}/link")]}))
            .err()
            .contains("outside the project")
    );
    assert!(!run_elsewhere(&mut project, &format!("cat {ours}/a {temporary}")).contains("private"));
}

#[test]
fn tmp_is_private_and_shows_the_machines_files_as_they_are_now() {
    let project = Project::new();
    if !has_namespaces(&project) {
        return testkit::skip("user namespaces");
    }
    check_private_tmp(project);
}

#[test]
fn tmp_is_private_where_a_mount_in_it_rules_out_an_overlay() {
    let project = Project::new();
    if !has_namespaces(&project) {
        return testkit::skip("user namespaces");
    }
    let script = "mkdir ../mounted; mount -t tmpfs none ../mounted; exec \"$0\" call ping";
    let mut start = project.command("unshare");
    Output::of(
        start
            .args([
                "--map-current-user",
                "--keep-caps",
                "--mount",
                "sh",
                "-c",
                script,
            ])
            .arg(testkit::program("mcp-cli")),
        b"",
    )
    .ok();
    check_private_tmp(project);
}

#[test]
fn a_cache_shows_the_users_downloads_and_no_other_project_sees_its_changes() {
    let mut project = Project::with_files(&[("pnpm-lock.yaml", "")]);
    if !has_namespaces(&project) {
        return testkit::skip("user namespaces");
    }
    let caches = [
        ".cargo/registry",
        ".npm",
        ".local/share/pnpm/store",
        ".cache/pip",
        ".cache/uv",
        "go/pkg/mod",
        ".m2/repository",
        ".gradle",
        ".cache/pre-commit",
        ".cache/ccache",
    ];
    caches
        .iter()
        .for_each(|it| project.write(project.home.join(it).join("package"), "sound\n"));
    let each = |script: &str| {
        format!(
            "set -e; for cache in {}; do cd ~/$cache; {script}; done | uniq",
            caches.join(" ")
        )
    };
    assert_eq!(
        run(
            &project,
            &each("cat package; echo poison >package; touch new")
        ),
        "exit 0\nsound"
    );
    project.stop();
    assert_eq!(run(&project, &each("cat package new")), "exit 0\npoison");
    assert_eq!(
        run_elsewhere(&mut project, &each("cat package; ! test -e new")),
        "exit 0\nsound"
    );
    assert!(
        caches
            .iter()
            .all(|it| project.read(project.home.join(it).join("package")) == "sound\n")
    );
}

#[test]
fn a_cache_that_is_missing_or_cannot_be_overlaid_moves_to_the_projects_own() {
    for (project, _) in crate::sandbox::both_ways() {
        let script = "set -e; for folder in $CARGO_HOME $GOMODCACHE $GRADLE_USER_HOME $MAVEN_USER_HOME $npm_config_cache $XDG_CACHE_HOME; do mkdir -p $folder; echo made; done | wc -l";
        assert_eq!(run(&project, script), "exit 0\n6");
        assert!(!project.home.join(".cargo").exists() && !project.home.join(".cache").exists());
    }
}
