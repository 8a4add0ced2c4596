//! The `code` tool and subcommand.

use testkit::{Project, json};

use crate::project;

#[test]
fn refs_takes_each_form_of_target() {
    let project = project();
    let mut rpc = project.rpc();
    let listed = "src/parser.rs\n1: use crate::text::trim;\n#Parser.next\n10: let trimmed = trim(\"next\");\n\
                  2 references to trim in 1 file (matched by name, not by type";
    for target in [
        "#trim",
        "trim",
        "text::trim",
        "src/text.rs#trim",
        "src/text.rs:3",
    ] {
        let text = rpc
            .tool("code", json!({ "op": "refs", "target": target }))
            .ok();
        assert!(text.starts_with(listed), "{target}: {text}");
    }
    for (target, hint) in [
        ("#trimm", "Nearest: #trim"),
        ("src/text.rs", "rdeps"),
        ("", "needs a target"),
    ] {
        let text = rpc
            .tool("code", json!({ "op": "refs", "target": target }))
            .err();
        assert!(text.contains(hint), "{target}: {text}");
    }
}

#[test]
fn following_skip_lists_everything_once() {
    let project = Project::with_files(&[("base.py", "def used(): pass\n")]);
    (0..70).for_each(|n| project.write(format!("user{n}.py"), "from base import used\n"));
    let mut rpc = project.rpc();
    for (op, target) in [("refs", "#used"), ("rdeps", "base.py")] {
        let (mut skip, mut files) = (Some(0), Vec::new());
        while let Some(next) = skip {
            let text = rpc
                .tool(
                    "code",
                    json!({ "op": op, "target": target, "max": 100, "skip": next }),
                )
                .ok();
            files.extend(
                text.lines()
                    .map(str::trim)
                    .filter(|line| line.starts_with("user"))
                    .map(str::to_owned),
            );
            skip = text
                .split_once("skip=")
                .map(|(_, rest)| rest.split(' ').next().unwrap().parse().unwrap());
        }
        assert!(
            files.len() == 70 && files.is_sorted_by(|a, b| a < b),
            "{op}: {files:?}"
        );
    }
}

#[test]
fn deps_shows_cycles_and_what_it_could_not_resolve() {
    let expected = "\
src/lib.rs imports
 src/parser.rs
 src/text.rs
src/parser.rs imports
 src/text.rs
src/text.rs imports
 src/parser.rs
cycle: src/parser.rs > src/text.rs > src/parser.rs
external: std
unresolved: gone at src/lib.rs:3
";
    assert_eq!(
        project()
            .cli(&["code", "deps", "src/lib.rs", "--depth", "2"])
            .ok(),
        expected
    );
}

#[test]
fn graphs_quote_their_paths_and_mark_cycles() {
    let project = Project::with_files(&[
        ("a.js", "import './b';"),
        ("b.js", "import './a';"),
        ("say \"#\".js", "import './a';"),
    ]);
    let drawn = |format| project.cli(&["code", "deps", ".", "--format", format]).ok();
    let edges = "  \"b.js\" -> \"a.js\" [color=red];\n  \"say \\\"#\\\".js\" -> \"a.js\";\n}\n";
    assert!(drawn("dot").starts_with("digraph") && drawn("dot").ends_with(edges));
    assert!(
        drawn("mermaid")
            .ends_with("  n2[\"say #34;#35;#34;.js\"]\n  n0 ==> n1\n  n1 ==> n0\n  n2 --> n0\n")
    );
}
