//! Installs, builds, tests, commits and pushes real projects, confined, with one grant at most.
//!
//! Usage: `bench/run projects FOLDER...`. Each folder is a git repository, and is cloned, not changed.
//! With `MAVEN_REPOSITORY`, Maven's files come from that folder instead of from Maven Central.

mod mirror;

use std::path::Path;
use std::process::{Command, ExitCode};

use mcp_cli_bench::{show_time, table, time};
use testkit::{Output, Project};

use self::mirror::Mirror;

/// Each row has a file that marks the kind of project, its name, and how to install, build and test.
const KINDS: [(&str, &str, [&str; 3]); 6] = [
    (
        "Cargo.toml",
        "cargo",
        ["cargo fetch", "cargo build", "cargo test"],
    ),
    (
        "pnpm-lock.yaml",
        "pnpm",
        ["pnpm install", "pnpm build", "CI=1 pnpm test"],
    ),
    (
        "pom.xml",
        "Maven",
        [
            "mvn -B process-test-resources",
            "mvn -B test-compile",
            "mvn -B test",
        ],
    ),
    (
        "uv.lock",
        "uv",
        [
            "uv venv && uv pip install -e . pytest freezegun",
            "uv build --wheel",
            ".venv/bin/pytest",
        ],
    ),
    (
        "pyproject.toml",
        "pip",
        [
            "python3 -m venv .venv && .venv/bin/pip install -e . pytest",
            ".venv/bin/pip wheel --no-deps -w dist .",
            ".venv/bin/pytest",
        ],
    ),
    ("Makefile", "make", ["true", "make", "make test"]),
];
const COMMIT: &str =
    "git checkout -b trial && echo trial >TRIAL && git add TRIAL && git commit -m Trial";
/// The remote lies in the project, so that it needs no grant.
const PUSH: &str = "git init --bare .git/remote && git remote add trial \"$PWD/.git/remote\" && git push -u trial trial && git rev-parse '@{u}'";

/// Clones a project, for a new user whose package managers use the mirror.
fn prepare(source: &Path, mirror: &Mirror) -> Project {
    let project = Project::new();
    Output::of(
        project
            .command("git")
            .args(["clone", "-q"])
            .arg(source)
            .arg("."),
        b"",
    )
    .ok();
    let url = format!("http://{}", mirror.address);
    for (name, text) in [
        (
            ".cargo/config.toml",
            format!(
                "source.crates-io.replace-with = 'mirror'\nsource.mirror.registry = 'sparse+{url}/index.crates.io/'"
            ),
        ),
        (
            ".npmrc",
            format!("registry={url}/registry.npmjs.org/\nupdate-notifier=false"),
        ),
        (
            ".config/pip/pip.conf",
            format!("[global]\nindex-url = {url}/pypi.org/simple"),
        ),
        (
            ".config/uv/uv.toml",
            format!("index-url = '{url}/pypi.org/simple'"),
        ),
        (
            ".m2/settings.xml",
            format!(
                "<settings><mirrors><mirror><id>m</id><mirrorOf>*</mirrorOf><url>{url}/repo.maven.apache.org/maven2</url></mirror></mirrors></settings>"
            ),
        ),
        (".cache/.keep", String::new()),
    ] {
        project.write(project.home.join(name), text);
    }
    project
}

/// Returns the step's time, or prints its output and returns `None`.
fn attempt(project: &Project, command: &mut Command, script: &str) -> Option<String> {
    // Java takes its home folder from the user database.
    command.env_remove("CARGO_HOME").env(
        "MAVEN_OPTS",
        format!("-Duser.home={}", project.home.display()),
    );
    let (took, output) = time(|| Output::of(command.arg(script), b""));
    if output.code != Some(0) {
        eprintln!("`{script}` failed:\n{}{}", output.stdout, output.stderr);
    }
    (output.code == Some(0)).then(|| show_time(took))
}

fn main() -> ExitCode {
    let (mirror, mut status) = (Mirror::start(), ExitCode::SUCCESS);
    table(&[
        "Project", "Tool", "Grants", "Install", "Build", "Test", "Commit", "Push",
    ]);
    for source in std::env::args_os()
        .skip(1)
        .map(|it| Path::new(&it).canonicalize().unwrap())
    {
        let (_, tool, steps) = KINDS
            .iter()
            .find(|it| source.join(it.0).exists())
            .expect("the project's kind is not known");
        mirror.seal(false);
        let filling = prepare(&source, &mirror);
        let works = steps
            .iter()
            .all(|step| attempt(&filling, filling.command("bash").arg("-c"), step).is_some());
        assert!(works, "{} fails even without a sandbox", source.display());
        mirror.seal(true);

        let (project, needs_host) = (prepare(&source, &mirror), steps[0] != "true");
        if needs_host {
            project
                .cli(&["allow", "host", &mirror.address.to_string()])
                .ok();
        }
        let confined = |step: &&str| attempt(&project, project.cli_command().arg("run"), step);
        let results = Vec::from_iter(steps.iter().chain(&[COMMIT, PUSH]).map(confined));
        if results.contains(&None) {
            status = ExitCode::FAILURE;
        }
        let cells = Vec::from_iter(results.into_iter().map(|it| it.unwrap_or("failed".into())));
        let grants = if needs_host { "its host" } else { "none" };
        println!(
            "| {} | {tool} | {grants} | {} |",
            source.file_name().unwrap().display(),
            cells.join(" | ")
        );
    }
    status
}
