//! `search.grep`, against the real `rg`.

use std::fs;

use testkit::{Project, json};

use crate::{grep, hits, ripgrep};

fn corpus() -> Project {
    let project = Project::with_files(&[
        ("plain.rs", "fn foo() {}\n\nlet Bar = foo(1);\nfoobar\n"),
        ("crlf.txt", "foo\r\nBAR foo\r\n\r\n"),
        ("bom.txt", "\u{FEFF}foo first\n"),
        ("no-end.txt", "ends in foo"),
        ("kelvin.txt", "273 \u{212A}\nαβγ été\n"),
        (".hidden/foo", "foo\n"),
        (
            "large.txt",
            &format!(
                "{}deep foo\n",
                "€ filler line that is long enough\n".repeat(100_000)
            ),
        ),
    ]);
    project.write(
        "utf16.txt",
        "\u{FEFF}foo été\r\nbar\r\n"
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<_>>(),
    );
    project
}

#[test]
fn hits_are_ripgreps_while_the_index_builds_and_after() {
    let project = corpus();
    let cases: [(&str, &[&str]); 14] = [
        ("foo", &[]),
        ("(?i)foo|bar", &[]),
        (r"(?i)\d k", &[]),
        ("^foo", &[]),
        ("foo$", &[]),
        ("^$", &[]),
        ("été", &[]),
        (r"\p{Greek}", &[]),
        ("foo", &["-w"]),
        ("BAR", &["-i"]),
        ("foo(", &["-F"]),
        (r"\{\}\n\nlet", &["-U"]),
        (r"foo\r?\nBAR", &["-U"]),
        ("z*", &["-g", "!large.txt"]),
    ];
    for mut rpc in [Project::rpc, Project::indexed]
        .into_iter()
        .map(|connect| connect(&project))
    {
        for (pattern, flags) in cases {
            let has = |flag| flags.contains(&flag);
            let params = json!({
                "pattern": pattern, "word": has("-w"), "ignore_case": has("-i"), "fixed": has("-F"), "multiline": has("-U"),
                "glob": flags.get(1), "cache": false,
            });
            let expected = ripgrep::hits(&project, &[flags, &["-e", pattern]].concat());
            assert!(!expected.is_empty(), "{pattern}");
            assert_eq!(hits(&mut rpc, params), expected, "{pattern} {flags:?}");
        }
    }
}

#[test]
fn what_was_not_searched_is_counted() {
    let project = Project::with_files(&[(
        "late-nul.c",
        &format!("needle\n{}\0", "x\n".repeat(100_000)),
    )]);
    project.write("latin1.txt", b"needle caf\xE9\n");
    for mut rpc in [Project::rpc, Project::indexed]
        .into_iter()
        .map(|connect| connect(&project))
    {
        assert_eq!(grep(&mut rpc, "needle"), ["latin1.txt:1:needle café"]);
        for mode in ["lines", "files", "count"] {
            let found = rpc.call(
                "search.grep",
                json!({"pattern": "café", "mode": mode, "cache": false}),
            );
            assert_eq!(
                (
                    &found["total"],
                    &found["skipped"]["binary"],
                    &found["not_utf8"]
                ),
                (&json!(0), &json!(1), &json!(1))
            );
        }
        assert_eq!(
            hits(&mut rpc, json!({"pattern": "needle", "path": "late-nul.c"})),
            ["late-nul.c:1:needle"]
        );
    }
}

#[test]
fn modes_pages_and_context() {
    let project = Project::with_files(&[("a", "one\nhit 1\nhit 2\n"), ("b", "hit 3\r\nlast\r\n")]);
    let mut rpc = project.indexed();
    let page = rpc.call(
        "search.grep",
        json!({"pattern": "hit", "skip": 1, "limit": 1, "context": 2}),
    );
    assert_eq!(
        page["hits"],
        json!([{"path": "a", "line": 3, "text": "hit 2", "before": ["one", "hit 1"], "after": []}])
    );
    assert_eq!(
        (&page["total"], &page["truncated"]),
        (&json!(3), &json!(true))
    );
    let last = rpc.call(
        "search.grep",
        json!({"pattern": "hit", "skip": 2, "context": 1}),
    );
    assert_eq!(
        (&last["hits"][0]["after"], &last["truncated"]),
        (&json!(["last"]), &json!(false))
    );
    assert_eq!(
        rpc.call("search.grep", json!({"pattern": "hit", "mode": "files"}))["files"],
        json!([{"path": "a", "count": 2}, {"path": "b", "count": 1}])
    );
    assert_eq!(
        rpc.call("search.grep", json!({"pattern": "hit", "compact": true}))["files"][0],
        json!({"path": "a", "count": 2, "line": 2, "text": "hit 1"})
    );
    let count = rpc.call("search.grep", json!({"pattern": "hit", "mode": "count"}));
    assert!(count["total"] == 3 && count.get("hits").is_none() && count.get("files").is_none());
}

#[test]
fn a_result_past_the_frame_limit_is_cut() {
    let project =
        Project::with_files(&[("wide", &format!("{}\n", "x".repeat(1 << 20)).repeat(17))]);
    let found = project.rpc().call("search.grep", json!({"pattern": "^x"}));
    assert_eq!(
        (
            &found["total"],
            &found["truncated"],
            found["hits"].as_array().unwrap().len()
        ),
        (&json!(17), &json!(true), 15)
    );
}

#[test]
fn bad_patterns_name_their_remedy() {
    let project = Project::new();
    let mut rpc = project.rpc();
    for (pattern, kind, remedy) in [
        ("foo(", "bad_pattern", "fixed"),
        ("a\nb", "bad_pattern", "multiline"),
        (&"a".repeat(70_000), "too_large", "limit"),
    ] {
        let failure = rpc.fail("search.grep", json!({"pattern": pattern}));
        assert!(
            failure.kind == kind && failure.message.contains(remedy),
            "{failure:?}"
        );
    }
}

#[test]
fn ignored_files_are_searched_only_by_name() {
    let project = Project::with_files(&[
        (".ignore", "build/\n"),
        ("build/out", "needle\n"),
        (".venv/.ignore", "*\n"),
        (".venv/lib", "needle\n"),
    ]);
    let mut rpc = project.indexed();
    assert!(grep(&mut rpc, "needle").is_empty());
    for (path, hit) in [
        ("build", "build/out:1:needle"),
        ("build/out", "build/out:1:needle"),
        (".venv", ".venv/lib:1:needle"),
    ] {
        assert_eq!(
            hits(&mut rpc, json!({"pattern": "needle", "path": path})),
            [hit]
        );
    }
}

#[test]
fn the_result_cache_is_shared_exact_and_can_be_bypassed() {
    let project = Project::with_files(&[("a", "needle\n"), ("b", "needle\n")]);
    let (mut first, mut second) = (project.indexed(), project.rpc());
    let cache_hits =
        || project.rpc().call("metrics", json!({}))["methods"]["search.grep"]["cache_hits"].clone();
    grep(&mut first, "needle");
    hits(&mut second, json!({"pattern": "needle", "cache": false}));
    assert_eq!(cache_hits(), 0);
    project.write("a", "other\nneedle\n");
    project.write("c", "needle\n");
    fs::remove_file(project.path("b")).unwrap();
    assert_eq!(grep(&mut second, "needle"), ["a:2:needle", "c:1:needle"]);
    assert_eq!(cache_hits(), 1);
    assert!(project.cli(&["stats"]).ok().contains("search.grep"));
}

#[test]
fn a_branch_switch_and_changes_while_no_daemon_ran_are_seen() {
    let project = Project::new();
    let write_all = |word: &str| {
        (0..60).for_each(|index| {
            project.write(
                format!("d{}/f{index}", index % 7),
                format!("{word} {index}\n"),
            )
        })
    };
    write_all("first");
    project.commit("first");
    project.git(&["switch", "-qc", "other"]);
    write_all("other");
    project.write("only/here", "other\n");
    project.commit("other");
    let check = || {
        assert_eq!(
            grep(&mut project.rpc(), "first|other|third"),
            ripgrep::hits(&project, &["first|other|third"])
        )
    };
    project.indexed();
    project.git(&["switch", "-q", "main"]);
    check();
    testkit::wait_until("the switch is indexed", || {
        project.rpc().call("daemon.status", json!({}))["unindexed_files"] == 0
    });
    project.stop();

    // Only the ctime gives this one away.
    let modified = project
        .path("d0/f0")
        .metadata()
        .unwrap()
        .modified()
        .unwrap();
    project.write("d0/f0", "third 0\n");
    fs::File::open(project.path("d0/f0"))
        .unwrap()
        .set_modified(modified)
        .unwrap();
    fs::remove_dir_all(project.path("d1")).unwrap();
    project.write("new", "third\n");
    check();
    assert_eq!(
        grep(&mut project.indexed(), "third"),
        ["d0/f0:1:third 0", "new:1:third"]
    );
}
