//! The `grep` tool.

use testkit::{Project, Value, json};

use crate::{after, project};

fn grep(project: &Project, arguments: Value) -> String {
    project.rpc().tool("grep", arguments).ok()
}

#[test]
fn definitions_come_first_then_source_tests_and_vendored_code() {
    let expected = "\
src/z_rules.rs
#is_ignored
1: pub fn is_ignored(entry: &Entry) -> bool {
notes.pl
1: is_ignored(
src/walk.rs
1: use crate::rules::is_ignored;
#Walker.next
9: is_ignored(&entry)
a/tests/check.py
#test_walk
2: assert is_ignored(1)
a/vendor/old.go
#next
3: is_ignored()
6 hits in 5 files";
    assert_eq!(
        grep(
            &project(),
            json!({ "pattern": "is_ignored", "body": false })
        ),
        expected
    );
}

#[test]
fn context_keeps_indentation_and_repeats_no_line() {
    let project = Project::with_files(&[("a.txt", "1\n  hit\n3\nhit\n5\n6\n")]);
    assert_eq!(
        grep(&project, json!({ "pattern": "hit", "-C": "1" })),
        "a.txt\n1- 1\n2:   hit\n3- 3\n4: hit\n5- 5\n2 hits in 1 file"
    );
    assert_eq!(
        grep(&project, json!({ "pattern": "5", "-A": 9 })),
        "a.txt\n5: 5\n6- 6\n1 hit in 1 file"
    );
}

#[test]
fn context_that_does_not_fit_says_so() {
    let project = Project::with_files(&[("a.txt", &format!("hit\n{}", "other\n".repeat(5000)))]);
    let text = grep(&project, json!({ "pattern": "hit", "context": 100_000 }));
    assert!(
        text.contains("[context cut to fit; read a.txt:1-5001]"),
        "{text}"
    );
}

#[test]
fn body_gives_each_symbol_once() {
    let text = grep(
        &project(),
        json!({ "pattern": "entry", "path": "src/walk.rs#next", "body": true }),
    );
    let body = "    pub fn next(&self) -> bool {\n        let entry = self.read_the_next_entry();\n        is_ignored(&entry)\n    }\n";
    assert_eq!(
        text,
        format!("==> src/walk.rs:7-10 #Walker.next\n{body}2 hits")
    );
}

#[test]
fn modes_and_habits_work() {
    let project = project();
    let files = json!({ "pattern": "IS_IGNORED", "-i": true, "type": "rust", "output_mode": "files_with_matches" });
    assert_eq!(
        grep(&project, files),
        "src/z_rules.rs (1)\nsrc/walk.rs (2)\n2 files with 3 hits"
    );
    assert_eq!(
        grep(
            &project,
            json!({ "pattern": "is_ignored", "path": "a/**/*.py", "mode": "count" })
        ),
        "1 hit in 1 file"
    );
    assert!(
        grep(
            &project,
            json!({ "pattern": "is_ignored", "head_limit": 2 })
        )
        .contains("\n2 of 6 hits in 5 files; skip=2 ")
    );
}

#[test]
fn a_pattern_that_is_no_regex_is_searched_as_a_literal() {
    let project = project();
    let text = grep(&project, json!({ "pattern": "is_ignored(1" }));
    assert!(
        text.starts_with("a/tests/check.py") && text.ends_with("searched as a literal"),
        "{text}"
    );
    assert!(grep(&project, json!({ "pattern": "\\{\\n +true" })).contains("2 hits in 1 file"));
}

#[test]
fn no_hits_says_what_was_left_out_and_what_would_hit() {
    let project = Project::with_files(&[
        ("nul.c", "\"needle\0\"\n"),
        (".env", "needle\n"),
        ("a.txt", "Needle\n"),
    ]);
    let text = grep(&project, json!({ "pattern": "needle" }));
    assert!(
        [
            "no hits",
            "1 binary file",
            "1 denied file",
            "ignored",
            "1 hit with ignore_case"
        ]
        .iter()
        .all(|it| text.contains(it)),
        "{text}"
    );
    assert!(grep(&project, json!({ "pattern": "x\\|Needle" })).contains("1 hit with |"));
    assert!(
        grep(&project, json!({ "pattern": "Needle", "glob": "*.rs" }))
            .contains("No file is in scope")
    );
}

#[test]
fn a_hit_in_a_huge_line_gets_a_window() {
    let half = "€".repeat(850_000);
    let project = Project::with_files(&[("one.js", &format!("{half}needle{half}"))]);
    for context in [0, 2] {
        let text = grep(&project, json!({ "pattern": "needle", "context": context }));
        assert!(
            text.contains("€needle€") && text.contains("of 5100006]") && text.len() < 400,
            "{text}"
        );
    }
}

#[test]
fn following_skip_gives_every_hit_once() {
    let project = Project::new();
    for file in 0..12 {
        let lines = (0..file * 2)
            .map(|n| format!("def f{n}():\n    hit_{file}_{n}()\nhit_{file}_top{n} = 1\n"));
        project.write(format!("f{file}.py"), lines.collect::<String>());
    }
    let mut rpc = project.rpc();
    let (mut skip, mut hits) = (Some(0), Vec::new());
    while let Some(next) = skip {
        let text = rpc
            .tool(
                "grep",
                json!({ "pattern": "hit_", "max": 150, "skip": next }),
            )
            .ok();
        hits.extend(
            text.lines()
                .filter(|line| line.contains(": hit_"))
                .map(str::to_owned),
        );
        skip = after(&text, "skip=").map(|skip| skip.parse().unwrap());
    }
    assert_eq!(hits.len(), 264);
    hits.sort();
    hits.dedup();
    assert_eq!(hits.len(), 264);
}

#[test]
fn a_log_is_read_and_searched_like_a_file() {
    let project = Project::new();
    project.write("log", "a file of that name\n");
    let mut rpc = project.agent("agent");
    let ran = rpc.call("tool.run", json!({ "cmd": "seq 10 20" }));
    let log = format!("log:{}", ran["job"].as_str().unwrap());
    assert_eq!(
        rpc.tool("grep", json!({ "pattern": "15", "path": log }))
            .ok(),
        format!("{log}\n6: 15\n1 hit")
    );
    assert_eq!(
        rpc.tool("read", json!({ "targets": format!("{log}:6") }))
            .ok(),
        format!("==> {log}:6-6 of 11\n15\n")
    );
}

#[test]
fn a_broad_search_passes_over_imports_and_generated_files_first() {
    let project = Project::with_files(&[
        (
            "a/banner.go",
            "// Code generated by stringer. DO NOT EDIT.\nvar a = widget()\n",
        ),
        ("a/only_import.py", "from lib import widget\n"),
        ("a/yarn.lock", "widget\n"),
        ("z/lib.py", "def widget():\n    pass\n"),
    ]);
    for index in 0..60 {
        let call = format!("widget({})", "argument, ".repeat(12));
        project.write(
            format!("m/{index}.py"),
            format!("from lib import widget\n{call}\n"),
        );
    }
    let (mut rpc, mut listed) = (project.rpc(), Vec::new());
    while listed.len() < 124 {
        let arguments =
            json!({"pattern": "widget", "skip": listed.len(), "body": false, "max": 500});
        let (page, mut path) = (rpc.tool("grep", arguments).ok(), "");
        assert!(page.contains(" 124 hits in 64 files"), "{page}");
        for line in page.lines().filter(|it| !it.starts_with('#')) {
            match line.split_once(": ") {
                Some((number, _)) => listed.push(format!("{path}:{number}")),
                None => path = line,
            }
        }
    }
    let all_at = |hits: &[String], line: &str| hits.iter().all(|it| it.ends_with(line));
    assert_eq!(listed[0], "z/lib.py:1");
    assert!(
        all_at(&listed[1..61], ".py:2") && all_at(&listed[61..122], ".py:1"),
        "{listed:?}"
    );
    assert_eq!(listed[122..], ["a/banner.go:2", "a/yarn.lock:1"]);
    assert_eq!(
        std::collections::HashSet::<&String>::from_iter(&listed).len(),
        124
    );
}
