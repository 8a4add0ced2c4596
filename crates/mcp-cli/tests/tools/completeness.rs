//! A search or a list finds what is there, or says what it left out.

use std::os::unix::fs::symlink;

use testkit::{Project, Value, json};

fn grep(project: &Project, arguments: Value) -> String {
    project.agent("agent").tool("grep", arguments).ok()
}

fn read(project: &Project, target: &str) -> String {
    project
        .agent("agent")
        .tool("read", json!({"targets": [target]}))
        .ok()
}

#[test]
fn a_link_that_is_not_followed_is_named_unless_its_target_was_searched() {
    let project = Project::with_files(&[("lib/real/a.py", "needle\n"), ("pkg/b.py", "")]);
    assert!(!read(&project, "pkg/").contains("link"));
    project.write(project.home.join("outside/c.py"), "needle outside\n");
    for target in [
        "../lib/real".into(),
        "../lib/real/a.py".into(),
        project.home.join("outside"),
    ] {
        symlink(&target, project.path("pkg/link")).unwrap();
        for reply in [
            grep(&project, json!({"pattern": "needle", "path": "pkg"})),
            read(&project, "pkg/"),
            read(&project, "pkg/**"),
        ] {
            assert!(
                reply.contains("1 symbolic link (pkg/link; not followed")
                    && !reply.contains("outside"),
                "{reply}"
            );
        }
        assert_eq!(
            grep(&project, json!({"pattern": "needle"})).contains("pkg/link"),
            target.is_absolute()
        );
        let omitted = &project
            .rpc()
            .call("search.grep", json!({"pattern": "x", "path": "pkg"}))["omitted"];
        assert_eq!(
            *omitted,
            json!([{"reason": "link", "count": 1, "examples": ["pkg/link"]}])
        );
        std::fs::remove_file(project.path("pkg/link")).unwrap();
    }
    assert!(!read(&project, "pkg/").contains("link"));
}

#[test]
fn a_folder_that_cannot_be_listed_is_named() {
    let project = Project::with_files(&[("a", "")]);
    // Even root cannot open a path that is longer than the kernel's limit.
    let script =
        "n=$(printf %0200d 0); for i in $(seq 22); do mkdir $n; cd -P $n; done; echo needle >a";
    testkit::Output::of(project.command("bash").args(["-c", script]), b"").ok();
    let reply = grep(&project, json!({"pattern": "needle"}));
    assert!(reply.contains("1 unreadable folder"), "{reply}");
}

#[test]
fn brackets_in_a_glob_are_a_name_where_one_exists() {
    let files = [
        "app/[id]/page.tsx",
        "app/i/other.tsx",
        "app/[[...all]]/page.tsx",
        "pages/[slug].tsx",
        "lib/d/a.tsx",
    ];
    let project = Project::with_files(&files.map(|path| (path, "needle\n")));
    let globs = [
        "app/[id]/*.tsx",
        "app/[hi]/*.tsx",
        "**/[[...all]]/*",
        "[slug].*",
        "lib/[cd]/*.tsx",
    ];
    for (glob, file) in globs.into_iter().zip(files) {
        let hits = grep(&project, json!({"pattern": "needle", "glob": glob}));
        assert!(
            hits.starts_with(file) && hits.ends_with("1 hit in 1 file"),
            "{glob}: {hits}"
        );
        assert_eq!(
            read(&project, glob).trim_end(),
            format!("==> {glob} (1 path)\n==> {file}:1-1\nneedle")
        );
    }
    assert!(read(&project, "lib/[id]/*.tsx").contains("lib/d/a.tsx"));
    assert!(
        !grep(
            &project,
            json!({"pattern": "needle", "glob": "!app/[id]/**"})
        )
        .contains("[id]")
    );
}

#[test]
fn the_projects_rules_do_not_apply_inside_an_ignored_folder_that_is_named() {
    let project = Project::with_files(&[
        (".gitignore", "node_modules\ndist\nout/*\n!.gitkeep\n"),
        ("node_modules/pkg/package.json", "{}"),
        ("node_modules/pkg/dist/index.js", "needle\n"),
        ("out/.gitkeep", ""),
        ("out/app.js", "needle\n"),
    ]);
    project.git(&["init", "-q"]);
    for reply in [
        grep(
            &project,
            json!({"pattern": "needle", "path": "node_modules/pkg"}),
        ),
        read(&project, "node_modules/pkg/"),
        read(&project, "node_modules/pkg/**/*.js"),
    ] {
        assert!(reply.contains("dist/index.js"), "{reply}");
    }
    assert!(grep(&project, json!({"pattern": "needle", "path": "out"})).contains("out/app.js"));
}

#[test]
fn a_pattern_that_was_meant_literally_is_found_or_explained() {
    let project = Project::with_files(&[("a.svelte", "{$store.name}\nlast(x)\n")]);
    for pattern in ["$store", "$page|$store", r"\$store", r"name\}$"] {
        assert!(
            grep(&project, json!({"pattern": pattern})).contains("1: {$store.name}"),
            "{pattern}"
        );
    }
    assert!(grep(&project, json!({"pattern": "store$"})).starts_with("no hits"));
    assert!(
        grep(&project, json!({"pattern": "last(x)"}))
            .ends_with("1 hit with fixed, which takes the pattern literally")
    );
}

#[test]
fn a_pattern_or_glob_that_is_too_large_is_refused() {
    let project = Project::with_files(&[("a", &"A".repeat(6000))]);
    for (arguments, reason) in [
        (
            json!({"pattern": r"[\w+/]{30000,}"}),
            "error: the pattern is valid, but",
        ),
        (
            json!({"pattern": format!("{}A{}", "(".repeat(300), ")".repeat(300))}),
            "error: the pattern is valid, but",
        ),
        (
            json!({"pattern": "A", "glob": "a*".repeat(500_000)}),
            "error: the globs are too long",
        ),
    ] {
        assert_eq!(
            project.rpc().fail("search.grep", arguments.clone()).kind,
            "too_large"
        );
        assert!(
            project
                .agent("agent")
                .tool("grep", arguments)
                .err()
                .starts_with(reason)
        );
    }
}

#[test]
fn a_root_that_has_gone_is_an_error_until_it_is_back() {
    let project = Project::with_files(&[("a", "needle\n")]);
    let (mut agent, moved) = (project.agent("agent"), project.scratch.join("moved"));
    agent.tool("grep", json!({"pattern": "needle"})).ok();
    std::fs::rename(&project.root, &moved).unwrap();
    for (tool, arguments) in [
        ("grep", json!({"pattern": "needle"})),
        ("read", json!({"targets": ["*"]})),
        ("read", json!({"targets": ["#name"]})),
        ("read", json!({"targets": ["changes:"]})),
        ("run", json!({"cmd": "true"})),
    ] {
        let reply = agent.tool(tool, arguments).err();
        assert!(reply.contains("was moved or deleted"), "{tool}: {reply}");
    }
    std::fs::rename(&moved, &project.root).unwrap();
    assert!(
        agent
            .tool("grep", json!({"pattern": "needle"}))
            .ok()
            .contains("1 hit")
    );
}
