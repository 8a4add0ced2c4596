//! Servers use the project's own packages and toolchain.

use std::path::Path;

use testkit::{Output, Project, json, skip_unless_installed};

use crate::{LONG_WAITS, assert_has, code, trusted};

/// Makes a real virtual environment, whose only package is `name`.
fn make_environment(project: &Project, prefix: &Path, name: &str) {
    let run = |program: &Path, arguments: &[&str]| {
        Output::of(project.command(program).args(arguments), b"").ok()
    };
    run(
        "python3".as_ref(),
        &["-m", "venv", "--without-pip", prefix.to_str().unwrap()],
    );
    let script = "import site; print(site.getsitepackages()[0])";
    let packages = run(&prefix.join("bin/python"), &["-c", script]);
    project.write(Path::new(packages.trim()).join(format!("{name}.py")), "");
}

#[test]
fn each_part_of_a_project_gets_the_python_environment_that_its_manager_made() {
    let project = trusted(
        &[
            (".ignore", ".venv\n"),
            ("main.py", "import in_venv\n"),
            ("api/pyproject.toml", "[tool.poetry]\nname = 'api'\n"),
            ("api/main.py", "import in_poetry\nimport in_venv\n"),
            ("lab/environment.yml", "name: 'science' # ours\n"),
            ("lab/main.py", "import in_conda\n"),
        ],
        LONG_WAITS,
    );
    let script = "import base64, hashlib, sys; print(base64.urlsafe_b64encode(hashlib.sha256(sys.argv[1].encode()).digest()).decode()[:8])";
    let hash = Output::of(
        project
            .command("python3")
            .args(["-c", script])
            .arg(project.path("api")),
        b"",
    )
    .ok();
    let cache = if cfg!(target_os = "macos") {
        "Library/Caches"
    } else {
        ".cache"
    };
    let poetry = format!("{cache}/pypoetry/virtualenvs/api-{}-py3.11", hash.trim());
    make_environment(&project, &project.path(".venv"), "in_venv");
    make_environment(&project, &project.home.join(poetry), "in_poetry");
    make_environment(
        &project,
        &project.home.join(".conda/envs/science"),
        "in_conda",
    );
    let reply = code(&mut project.agent("a"), "diagnostics", ".");
    assert!(
        reply.starts_with("api/main.py:2 error") && reply.contains("\n1 error in"),
        "{reply}"
    );
    assert_has(
        &project.cli(&["doctor"]).stdout,
        &["uses .venv", "envs/science"],
    );
}

#[test]
fn a_change_to_an_editable_install_reaches_the_environment_that_uses_it() {
    let files = [
        (".gitignore", ".venv\n"),
        ("libs/shared.py", "def helper(x: int): ...\n"),
        ("api/main.py", "from shared import helper\nhelper(1)\n"),
    ];
    let project = trusted(&files, LONG_WAITS);
    project.commit("first");
    make_environment(&project, &project.path("api/.venv"), "own");
    let versions = std::fs::read_dir(project.path("api/.venv/lib")).unwrap();
    let packages = versions
        .flatten()
        .next()
        .unwrap()
        .path()
        .join("site-packages");
    project.write(
        packages.join("shared.pth"),
        project.path("libs").to_str().unwrap(),
    );
    let mut agent = project.agent("a");
    assert!(code(&mut agent, "diagnostics", "api").starts_with("0 errors"));
    project.write("libs/shared.py", "def helper(x: str): ...\n");
    assert_has(
        &code(&mut agent, "diagnostics", "api"),
        &["api/main.py:2 error"],
    );
    project.stop();
    assert_has(
        &code(&mut project.agent("b"), "diagnostics", ""),
        &["api/main.py:2 error"],
    );
}

#[test]
fn a_projects_interpreter_runs_only_after_trust_and_only_in_the_sandbox() {
    let project = Project::with_files(&[
        ("a.py", "import os\n"),
        (".venv/lib/python3/site-packages/p.py", ""),
    ]);
    project.configure(LONG_WAITS);
    let mark = project.home.join("ran");
    let script = format!(
        "#!/bin/sh\ntouch {} ran\nexec python3 \"$@\"\n",
        mark.display()
    );
    project.write(".venv/bin/python", script);
    Output::of(
        project.command("chmod").args(["+x", ".venv/bin/python"]),
        b"",
    )
    .ok();
    let mut agent = project.agent("a");
    assert_has(&code(&mut agent, "diagnostics", "a.py"), &["mcp-cli trust"]);
    project.cli(&["doctor"]);
    project.cli(&["trust", "--yes"]).ok();
    assert_has(&code(&mut agent, "diagnostics", "a.py"), &["(pyright)"]);
    assert!(!mark.exists() && !project.path("ran").exists());
}

#[test]
fn a_folders_own_typescript_serves_it() {
    if skip_unless_installed(&["typescript-language-server", "--version"]) {
        return;
    }
    let project = Project::with_files(&[
        (".ignore", "node_modules\n"),
        ("old/a.ts", ""),
        ("old/node_modules/typescript/lib/tsserver.js", ""),
        ("new/a.ts", ""),
        ("new/node_modules/typescript/bin/tsc", ""),
    ]);
    let servers = project.agent("a").call("code.servers", json!({}))["servers"].take();
    let found = servers
        .as_array()
        .unwrap()
        .iter()
        .map(|it| [&it["name"], &it["environment"]]);
    let expected = json!([
        ["tsc", "new/node_modules/typescript"],
        ["typescript-language-server", "old/node_modules/typescript"],
    ]);
    assert_eq!(json!(Vec::from_iter(found)), expected);
}

#[test]
fn doctor_names_the_missing_servers_of_this_projects_languages_alone() {
    let project = Project::with_files(&[("a.go", ""), ("b.go", "")]);
    project.configure("[lsp.servers.gopls]\ncommand = ['no-such-server']\n");
    let shown = project.cli(&["doctor"]).stdout;
    assert_has(&shown, &["[WARN] gopls — missing, for 2 files"]);
    assert!(!shown.contains("rust-analyzer"), "{shown}");
}

#[test]
fn rust_analyzer_needs_no_download_to_load_the_standard_library() {
    if testkit::skip_unless_installed(&["rust-analyzer", "--version"]) {
        return;
    }
    let package = |name: &str| format!("[package]\nname = '{name}'\nedition = '2021'\n");
    let text = "pub fn old() {}\npub fn f() { core::run!(old) }\n";
    let project = trusted(
        &[("Cargo.toml", &package("a")), ("src/lib.rs", text)],
        LONG_WAITS,
    );
    let library = project.home.join("library");
    for (path, text) in [
        (
            "Cargo.toml",
            "[workspace]\nmembers = ['core', 'std']\n".to_owned(),
        ),
        ("core/Cargo.toml", package("core")),
        (
            "core/src/lib.rs",
            "#[macro_export]\nmacro_rules! run { ($f:ident) => { $f() } }\n".into(),
        ),
        (
            "std/Cargo.toml",
            package("std") + "[dependencies]\nnever-fetched = '1'\n",
        ),
        ("std/src/lib.rs", String::new()),
    ] {
        let path = library.join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    let mut cli = project.command(testkit::program("mcp-cli"));
    cli.env("RUST_SRC_PATH", library)
        .env("CARGO_NET_OFFLINE", "true");
    let reply =
        testkit::Output::of(cli.args(["edit", "src/lib.rs#old", "--rename", "new"]), b"").ok();
    assert_has(&reply, &["in 2 places (by rust-analyzer)"]);
}
