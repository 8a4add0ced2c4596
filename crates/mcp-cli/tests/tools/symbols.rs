//! `#symbol` targets and folding.

use testkit::{Project, json};

use crate::read::read;
use crate::{after, project};

pub fn headers(text: &str) -> Vec<&str> {
    text.lines()
        .filter_map(|line| line.strip_prefix("==> "))
        .collect()
}

#[test]
fn a_symbol_comes_with_its_comment_set_apart() {
    let project = project();
    let text = read(&mut project.rpc(), "src/walk.rs#Walker::next");
    assert_eq!(
        headers(&text),
        ["src/walk.rs:6-6 comment", "src/walk.rs:7-10 #Walker.next"]
    );
    assert!(text.ends_with("        is_ignored(&entry)\n    }\n"));
}

#[test]
fn an_ambiguous_name_gets_all_and_an_unknown_one_the_nearest() {
    let project = project();
    let mut rpc = project.rpc();
    assert_eq!(
        headers(&read(&mut rpc, "#next"))[1..],
        ["src/walk.rs:7-10 #Walker.next", "a/vendor/old.go:2-4 #next"]
    );
    for (target, hint) in [
        ("#is_ignroed", "Nearest: #is_ignored"),
        ("src/walk.rs#nxt", "Nearest: #Walker.next"),
        ("notes.pl#a", "line range"),
    ] {
        assert!(
            rpc.tool("read", json!({ "targets": target }))
                .err()
                .contains(hint),
            "{target}"
        );
    }
}

#[test]
fn a_common_name_is_paged_to_its_end() {
    let project = Project::new();
    (0..60).for_each(|n| project.write(format!("m{n}.py"), "def main():\n    pass\n"));
    let mut rpc = project.rpc();
    let (mut skip, mut places) = (Some(0), 0);
    while let Some(next) = skip {
        let text = rpc
            .tool(
                "read",
                json!({ "targets": "#main", "max": 200, "skip": next }),
            )
            .ok();
        places += text.matches(":1-2 #main").count();
        skip = after(&text, "skip=").map(|skip| skip.parse().unwrap());
    }
    assert_eq!(places, 60);
}

#[test]
fn fold_shows_a_file_once_and_opens_what_was_asked_for() {
    let project = project();
    let mut rpc = project.rpc();
    let mut folded = |targets| {
        rpc.tool("read", json!({ "targets": targets, "fold": true }))
            .ok()
    };
    assert!(!folded(json!("src/walk.rs")).contains("read_the_next_entry"));
    let one = folded(json!("src/walk.rs#next"));
    assert!(
        one.contains("is_ignored(&entry)") && one.contains("pub fn skip(&self) {\n… 13-15\n"),
        "{one}"
    );
    let both = folded(json!(["src/walk.rs#next", "src/walk.rs#skip"]));
    assert_eq!(
        (
            headers(&both).len(),
            both.matches("read_the_next_entry").count()
        ),
        (1, 2)
    );
}

#[test]
fn a_large_file_comes_folded_with_the_ranges_that_open_it() {
    let function = |n| {
        format!(
            "def step{n}(a):\n{}",
            format!("    a = a * {n} + some_other_value\n").repeat(30)
        )
    };
    let project = Project::with_files(&[("large.py", &(0..100).map(function).collect::<String>())]);
    let rpc = &mut project.rpc();
    let folded = read(rpc, "large.py");
    assert!(
        folded.starts_with("==> large.py:1-3100 folded")
            && folded.ends_with("def step99(a):\n… 3071-3100\n")
    );
    assert_eq!(
        read(rpc, "large.py:3071-3100").matches("a * 99").count(),
        30
    );
    let cut = rpc
        .tool("read", json!({ "targets": "large.py", "max": 200 }))
        .ok();
    assert!(cut.ends_with("-3100 with fold]"), "{cut}");
}

#[test]
fn dotted_names_and_stacked_headings_read_as_printed() {
    let project = Project::with_files(&[
        ("a.js", "class A {\n [Symbol.iterator]() {}\n}\n"),
        ("a.md", "# Title\n## Install\n"),
    ]);
    let rpc = &mut project.rpc();
    assert_eq!(
        headers(&read(rpc, "a.js#A.[Symbol.iterator]")),
        ["a.js:2-2 #A.[Symbol.iterator]"]
    );
    assert_eq!(headers(&read(rpc, "a.md#Install")), ["a.md:2-2 #Install"]);
}
